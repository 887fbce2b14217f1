"""What a search reads: texts in batches, and which items are worth a closer look."""

from collections.abc import Iterator, Sequence

from evalstudio.annotations.answers import Status
from evalstudio.core.items import Extent
from evalstudio.store.cells import SOME, pack, unpack_rows
from evalstudio.store.store import Store


def texts_of(store: Store, item_ids: Sequence[int]) -> dict[int, tuple[str, str, str | None]]:
    """Each item's key, text and packed metadata."""
    query = f"""SELECT items.id, key, texts.text, meta FROM items JOIN texts ON texts.id = items.text
        WHERE items.id {SOME}"""
    return {row[0]: row[1:] for row in store.file.rows(query, pack(item_ids))}


def tokens_of(store: Store, item_ids: Sequence[int]) -> dict[int, tuple[Extent, ...]]:
    """For those items whose file gave tokens."""
    query = f"""SELECT items.id, tokens FROM items JOIN texts ON texts.id = items.text
        WHERE items.id {SOME} AND tokens IS NOT NULL"""
    return {item: unpack_rows(cell) for item, cell in store.file.rows(query, pack(item_ids))}


def has_answers(store: Store, layer: int) -> bool:
    return bool(store.file.value("SELECT 1 FROM answers WHERE layer = ? LIMIT 1", layer))


_COMMON = 5000
"""What has more rows than this is soon met with, so the items that have it are not listed."""
_LABELLED = "SELECT answer FROM {} WHERE label IN (SELECT id FROM labels WHERE name = ?2)"


def shortlist(
    store: Store,
    layer: int,
    *,
    label: str = "",
    relation: str = "",
    values: Sequence[str] = (),
    status: Status | None = None,
    noted: bool = False,
    unsure: bool = False,
) -> set[int] | None:
    """Items among which are all those whose answer has these things, or None if any item may be one."""

    def conditions() -> Iterator[tuple[str, str]]:
        """Each is a query for answers' ids, with the value of `?2`, which every query must use."""
        if label:
            yield f"{_LABELLED.format('spans')} UNION ALL SELECT answer FROM chains WHERE type = ?2", label
        if relation:
            yield _LABELLED.format("relations"), relation
        for value in values:
            on_spans = "SELECT answer FROM spans WHERE instr(attributes, json_quote(?2))"
            yield f"{on_spans} UNION ALL SELECT answer FROM field_values WHERE value = ?2", value
        if status not in (None, Status.NOT_STARTED):
            yield "SELECT id AS answer FROM answers WHERE status = ?2", str(status)
        if noted:
            tables = (("answer", "spans"), ("answer", "relations"), ("id", "answers"))
            yield " UNION ALL ".join("SELECT {} FROM {} WHERE note != ?2".format(*t) for t in tables), ""
        if unsure:
            yield "SELECT answer FROM spans WHERE unsure AND ?2 = ''", ""

    for answers, value in conditions():
        query = f"""SELECT item FROM ({answers}) CROSS JOIN answers ON answers.id = answer
            WHERE layer = ?1 LIMIT {_COMMON}"""
        if len(rows := store.file.rows(query, layer, value)) < _COMMON:
            return {item for (item,) in rows}
    return None
