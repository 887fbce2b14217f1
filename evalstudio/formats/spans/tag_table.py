"""A table with a row for each token and its tag, as people keep them in a spreadsheet."""

from collections.abc import Iterator

from evalstudio.core.answers import Answer
from evalstudio.core.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.format import Evidence, Format, ReadOptions
from evalstudio.formats.spans.marked_texts import UNNAMED, Author, MarkedTexts
from evalstudio.formats.spans.tags import TagScheme, not_a_tag, odd_tags, sentence_item

_COLUMNS = {
    "token": ("token", "word", "form"),
    "tags": ("ner", "ner_tag", "gold", "tag", "label", "entity", "iob", "bio"),
    "predicted": ("predicted", "prediction", "pred"),
    "sentence": ("sentence_id", "sent_id", "sentence #", "sentence_no", "sentence"),
}


def evidence(source: Source) -> Evidence:
    if source.head_records or not any(
        has_columns(source, _COLUMNS, ["token", key]) for key in ("tags", "predicted")
    ):
        return Evidence.NONE
    # With tabs and blank lines it is a CoNLL file, whose quotation marks are tokens.
    return Evidence.FORMAT if has_columns(source, _COLUMNS, ["sentence"]) else Evidence.PARTIAL


def read(source: Source, options: ReadOptions) -> Corpus:
    sheet = read_table(source, options, _COLUMNS, ["token"], quoted=False)
    texts = MarkedTexts(source, options)
    authors: dict[str, Author] = {"tags": UNNAMED, "predicted": ("", Role.SYSTEM)}
    authors = {key: author for key, author in authors.items() if sheet.has(key)}
    if not authors:
        raise source.error("There is no column of tags", remedy="Choose one (--column tags=HEADER).")
    if len(authors) > 1 and options.role is not None:
        del authors[unread := "tags" if options.role is Role.SYSTEM else "predicted"]
        texts.notes.append(f"The column {sheet.headers[sheet.found[unread]]!r} was left out.")
    elif len(authors) > 1:
        authors["tags"] = ("", Role.GOLD)
    if sheet.others:
        texts.notes.append(f"Columns left out: {', '.join(sheet.others)}.")
    tags = {row[key].strip() for row in sheet.rows for key in authors}
    if odd := odd_tags(tags):
        row, tag = next(
            (row, tag) for row in sheet.rows for key in authors if (tag := row[key].strip()) in odd
        )
        raise not_a_tag(source, tag, row.line)
    scheme = TagScheme(tags)
    for rows in _sentences(sheet):
        item = sentence_item([row["token"].strip() or "_" for row in rows])
        texts.add(item, rows[0].line).answers.update(
            (author, Answer(spans=scheme.spans([row[key].strip() for row in rows], item.tokens)))
            for key, author in authors.items()
        )
    return texts.corpus()


def _sentences(sheet: Sheet) -> Iterator[list[Row]]:
    """A sentence starts at a new id, which its other rows may leave out; with no ids, after an empty row."""
    rows: list[Row] = []
    for row in sheet.rows:
        if rows and (
            row["sentence"].strip() not in ("", rows[0]["sentence"].strip())
            if sheet.has("sentence")
            else row.line > rows[-1].line + 1
        ):
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows


TAG_TABLE = Format(
    "tags", "Table with a row for each token", TABLE_SUFFIXES, evidence, read, columns=tuple(_COLUMNS)
)
