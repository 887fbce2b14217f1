"""What the tables of spans and of relations share: several rows about one text, by one or more authors."""

from collections.abc import Iterator
from dataclasses import replace

from evalstudio.annotations.answers import Status
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.formats.collector import UNNAMED, Author
from evalstudio.formats.field_columns import META_PREFIX
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.format import role_named
from evalstudio.formats.spans.marked_texts import MarkedText, MarkedTexts


class ItemRows:
    def __init__(self, sheet: Sheet, text_column: str) -> None:
        """A column named `role` or `status` that holds other things than an answer's is made spare."""
        self.texts = MarkedTexts(sheet.source)
        self.known: dict[str, MarkedText] = {}
        """By its id, or else by its text."""
        self._sheet, self._text_column = sheet, text_column
        for key, ours in (("role", Role), ("status", Status)):
            cells = {row[key].strip().lower() for row in sheet.rows} - {""}
            if cells and cells.isdisjoint(ours):
                sheet.release(key)
        spare = sheet.spare.items()
        self._meta = {
            name[len(META_PREFIX) :]: i for name, i in spare if name.lower().startswith(META_PREFIX)
        }

    def started(self) -> Iterator[tuple[Row, str, Author, Status]]:
        """Add every row's item. Gives the rows of started answers, with what their items are `known` by."""
        rows = self._sheet.rows
        authors = [(row["layer"].strip(), role_named(row["role"])) for row in rows]
        several = len({name for name, _ in authors}) > 1 or len({role for _, role in authors if role}) > 1
        for row, author in zip(rows, authors, strict=True):
            name = self._add_item(row)
            status = next((s for s in Status if s == row["status"].strip().lower()), Status.DONE)
            if status is not Status.NOT_STARTED:
                yield row, name, author if several else UNNAMED, status

    def _add_item(self, row: Row) -> str:
        key, content = row["id"].strip(), row[self._text_column]
        if not (name := key or content):
            raise row.error("Nothing says which text this row belongs to", "Give it an id, or remove it.")
        if name not in self.known:
            self.known[name] = self.texts.add(Item(content, key), row.line)
        item = self.known[name].item
        if content and item.text not in ("", content):
            raise row.error(f"The item {key!r} has another text on an earlier line", "Give each its own id.")
        meta = {field: row[index] for field, index in self._meta.items() if row[index]}
        if meta or (content and not item.text):
            self.known[name].item = replace(item, text=item.text or content, meta={**meta, **item.meta})
        return name
