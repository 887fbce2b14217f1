"""A table with a row for each item and a column for each field: our own export, or anyone's."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.field_edits import value_origins, values_of
from evalstudio.core.datasets import FieldType, Layer, Role, Subject
from evalstudio.core.errors import Reply
from evalstudio.core.items import Item, item_name
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.collector import UNNAMED, Author, CorpusCollector
from evalstudio.formats.field_columns import (
    GOLD_PREFIX,
    META_PREFIX,
    ORIGIN_PREFIX,
    field_cell,
    field_header,
    field_of_header,
)
from evalstudio.formats.files.columns import METADATA, plain_name
from evalstudio.formats.files.headers import Columns
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.sheet import Row, Sheet, are_row_numbers
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, peek_rows, read_table
from evalstudio.formats.files.table_writer import table_text
from evalstudio.formats.format import Evidence, Format, Written, role_named
from evalstudio.formats.labels.cells import TYPE_KEYS, TYPE_TITLES, listed_labels, read_cells, type_key
from evalstudio.formats.labels.columns import (
    GOLD_NAMES,
    LABEL_NAMES,
    PREDICTION_NAMES,
    QUESTION_NAMES,
    TOOL_COLUMNS,
    LabelColumn,
    asked_names,
    holds_sentences,
    label_columns,
)
from evalstudio.formats.labels.item_fields import FieldEvidence, Values, item_values, with_item_fields
from evalstudio.formats.spans.marked_texts import annotator
from evalstudio.formats.spans.plain_text import ID_NAMES, TEXT_NAMES

_OWN_COLUMNS = ("id", "layer", "role", "status", "text")
"""Our own export starts with these."""
_OWN_NAMES = (*_OWN_COLUMNS, "note")
_COLUMNS = {
    "id": (*ID_NAMES, "idx", "tweet_id"),
    "text": (*TEXT_NAMES, "review", "data"),
    "layer": ("layer", "annotator", "username", "rater", "coder", "system", "model"),
}
_ID_HEADER = re.compile(r"(?i:[_ .-]id|^[gu]?uid)$|[a-z]I[dD]$")
_SCORES = re.compile(r"\[|[-+]?[0-9]*[.,][0-9]+(?:[eE][-+]?[0-9]+)?$")
_SYSTEM_NAMES = ("system", "model")
_LABEL_HEADERS = (
    *LABEL_NAMES,
    *QUESTION_NAMES,
    *GOLD_NAMES,
    *PREDICTION_NAMES,
    "goldlabel",
    "predictedlabel",
)


def _header_names(source: Source) -> list[str]:
    """Without those that are as likely to be labels."""
    return [name for name in (*_LABEL_HEADERS, *asked_names(source)) if name not in ("true", "y")]


def is_label_header(source: Source, header: str) -> bool:
    return plain_name(header) in map(plain_name, _header_names(source))


def _known_headers(source: Source) -> Columns:
    """They show which row is the header."""
    return {**_COLUMNS, **{f"?{name}": (name,) for name in _header_names(source)}}


def _is_own(headers: Sequence[str]) -> bool:
    names = [header.lower() for header in headers]
    # A table of spans has these columns too.
    return set(_OWN_COLUMNS) <= set(names) and "start" not in names[:5]


def _evidence(source: Source) -> Evidence:
    headers, *rows = peek_rows(source, _known_headers(source)) or [[]]
    names = [plain_name(header[:200]) for header in headers]
    if _is_own(headers):
        return Evidence.TASK
    if not is_table(source):
        is_headed = len(names) == 1 and is_label_header(source, names[0]) and headers not in rows
        return Evidence.PARTIAL if is_headed else Evidence.NONE
    places = [
        index for index, name in enumerate(names) if name in (*LABEL_NAMES, *QUESTION_NAMES, "goldlabel")
    ]
    cells = [row[index] for row in rows for index in places[:1] if index < len(row)]
    are_labels = any(cells) and all(listed_labels(c) is not None or c[:1] not in ("[", "{") for c in cells)
    # Tables of spans, tokens, translations and pairs may have a label or a topic too.
    has_more = any(name not in _COLUMNS["id"] + _COLUMNS["text"] + _LABEL_HEADERS for name in names)
    if (
        are_labels
        and not set(names).isdisjoint(TEXT_NAMES)
        and set(names).isdisjoint(("target", "reference"))
    ):
        return Evidence.PARTIAL if has_more else Evidence.FITTING
    return Evidence.TABLE


def _read(source: Source) -> Corpus:
    own = _is_own((peek_rows(source, _COLUMNS) or [[]])[0])
    sheet = read_table(source, dict.fromkeys(_OWN_NAMES, ()) if own else _known_headers(source))
    return _read_own(sheet) if own else _read_any(_without_label_keys(sheet))


def _without_label_keys(sheet: Sheet) -> Sheet:
    """The keys that only served to find the header are given up, as is an author who is mere metadata."""
    unused = [key for key in sheet.indices if key.startswith("?")]
    if sheet.has("layer") and "layer" not in sheet.source.options.columns:
        authors: dict[tuple[str, str], str] = {}
        rows = ((row["id"], row["text"], row["layer"]) for row in sheet.rows)
        recur = any(authors.setdefault((key, text), name) != name for key, text, name in rows)
        unused += ["layer"] * (not recur or not (sheet.has("id") or sheet.has("text")))
    sheet.release(*unused)
    return sheet


def _read_own(sheet: Sheet) -> Corpus:
    named = {index: field_of_header(header, Subject.ITEM) for header, index in sheet.others.items()}
    fields = {index: field for index, field in named.items() if field}
    sheet.columns.uses |= dict.fromkeys(fields, "labels")
    meta = {
        header: index for header, index in sheet.spare.items() if not header.lower().startswith(GOLD_PREFIX)
    }
    origins = {f.name: meta.pop(h) for f in fields.values() if (h := ORIGIN_PREFIX + f.name) in meta}
    meta = {
        re.sub(f"(?i)^{META_PREFIX}", "", header): index
        for header, index in meta.items()
        if index not in fields
    }
    several = len({row["layer"] for row in sheet.rows}) > 1
    collector = CorpusCollector()
    for row in sheet.rows:
        item = Item(row["text"], row["id"].strip(), {name: row[i] for name, i in meta.items() if row[i]})
        key = _add_item(collector, row, item, item.key or row.line)
        values = {field.name: [row[index]] for index, field in fields.items() if row[index].strip()}
        status = next((s for s in Status if s == row["status"].strip().lower()), Status.DONE)
        # Someone may have filled in the empty rows of an export.
        if values and status is Status.NOT_STARTED:
            status = Status.DONE
        if status is not Status.NOT_STARTED:
            suggested = {name: row[index] for name, index in origins.items()}
            author = (row["layer"].strip(), role_named(row["role"])) if several else UNNAMED
            _add_answer(collector, row, author, key, Answer(status, note=row["note"]), values, suggested)
    evidence = {field.name: FieldEvidence(field.type, False, True) for field in fields.values()}
    return with_item_fields(sheet.source, collector.corpus(), evidence)


def _read_any(sheet: Sheet) -> Corpus:
    source, columns = sheet.source, label_columns(sheet)
    read = {column.index for column in columns}
    if not sheet.has("id"):
        _find_ids(sheet, [index for index in sheet.others.values() if index not in read])
    texts = [i for i in sheet.others.values() if i not in read and holds_sentences(sheet, i)]
    if not sheet.has("text") and (not columns or (texts and source.options.role is not Role.SYSTEM)):
        replies = sheet.columns.replies("text", texts or None)
        replies += [sheet.adding("None does", METADATA, texts)] * bool(columns)
        raise sheet.question("Which column holds the texts?", replies)
    values, evidence = _column_values(sheet, columns)
    hidden = {sheet.headers[index] for index in read} | set(TOOL_COLUMNS)
    hidden |= {f"{header}.choices" for header in hidden}
    collector = CorpusCollector(column.author for column in columns if not sheet.has("layer"))
    for number, (row, key, name) in enumerate(_keyed_rows(sheet)):
        meta = {header: cell for header, cell in row.meta.items() if header not in hidden}
        if row["id"].strip() != name:
            meta["source_id"] = row["id"].strip()
        _add_item(collector, row, Item(row.text("text"), name, meta), key)
        by_author: dict[Author, dict[str, Sequence[str]]] = {}
        for column in columns:
            by_author.setdefault(_author(row, column), {})[column.field] = values[column.index][number]
        for author, given in by_author.items():
            _add_answer(collector, row, author, key, Answer(), given)
    return without_blank_answers(with_item_fields(source, collector.corpus(), evidence))


def _find_ids(sheet: Sheet, spare: Sequence[int]) -> None:
    """Rows with neither ids nor texts go by their order, which is wrong if a column tells them apart."""
    size, distinct = len(sheet.rows), []
    for index in spare:
        cells = [row.cells[index].strip() for row in sheet.rows]
        if len(set(cells) - {""}) < size or holds_sentences(sheet, index) or size < 2:
            continue
        may_be_ids = not (sheet.has("text") or are_row_numbers(cells) or any(map(_SCORES.match, cells)))
        if may_be_ids or _ID_HEADER.search(sheet.headers[index]):
            distinct.append(index)
    if len(distinct) == 1 and _ID_HEADER.search(sheet.headers[distinct[0]]):
        sheet.use_as("id", distinct[0])
    elif distinct and not sheet.has("text"):
        replies = sheet.columns.replies("id", distinct)
        replies.append(sheet.adding("None does: the rows are in order", METADATA, distinct))
        raise sheet.question("Which column says which item a row is for?", replies)


def _column_values(
    sheet: Sheet, columns: Sequence[LabelColumn]
) -> tuple[dict[int, list[Values]], dict[str, FieldEvidence]]:
    """Each column's values, row by row. The columns of one field are read together, by one rule."""
    values: dict[int, list[Values]] = {}
    evidence, size = {}, len(sheet.rows)
    for name in dict.fromkeys(column.field for column in columns):
        own = [column for column in columns if column.field == name]
        cells = [(row.line, row[column.index]) for column in own for row in sheet.rows]
        reply = partial(_type_reply, sheet, own[0].index)
        read, evidence[name] = read_cells(sheet.source, cells, own[0].type, reply)
        values |= {column.index: read[n * size : (n + 1) * size] for n, column in enumerate(own)}
    return values, evidence


def _type_reply(sheet: Sheet, index: int, type: FieldType) -> Reply:
    return sheet.adding(TYPE_TITLES[type], type_key(type), [index])


def _keyed_rows(sheet: Sheet) -> Iterator[tuple[Row, Hashable, str]]:
    """Each row with what tells its item from the others, and the item's id."""
    ids = Counter((row["id"].strip(), row["layer"]) for row in sheet.rows)
    repeated = next((key for (key, _), count in ids.items() if key and count > 1), "")
    if repeated and not sheet.has("text"):
        row = [row for row in sheet.rows if row["id"].strip() == repeated][-1]
        raise row.error(f"The id {repeated!r} is used twice", "Give each item its own id.")
    if repeated:
        sheet.source.note(f"Ids repeat ({repeated!r}, for one), so they were kept as metadata instead.")
    copies: Counter[tuple[str, str]] = Counter()
    for row in sheet.rows:
        name = "" if repeated else row["id"].strip()
        copies[row["text"], row["layer"]] += not name
        yield row, name or (row["text"], copies[row["text"], row["layer"]]), name


def _author(row: Row, column: LabelColumn) -> Author:
    name = row["layer"].strip()
    if not name or column.author[0] or column.author[1] is Role.GOLD:
        return column.author
    if column.author[1] or plain_name(row.sheet.headers[row.sheet.indices["layer"]]) in _SYSTEM_NAMES:
        return name, Role.SYSTEM
    return annotator(name)


def _add_item(collector: CorpusCollector, row: Row, item: Item, key: Hashable) -> Hashable:
    collector.add(item, row.line, key)
    if collector.items[key].text != item.text:
        cause = f"The id {item.key!r} has another text on line {collector.lines[key]}"
        raise row.error(cause, "Give each item its own id.")
    return key


def _add_answer(
    collector: CorpusCollector,
    row: Row,
    author: Author,
    key: Hashable,
    blank: Answer,
    values: Mapping[str, Sequence[str]],
    origins: dict[str, str] | None = None,
) -> None:
    answer = replace(blank, field_values=item_values(values, origins))
    if collector.answers[author].setdefault(key, answer) != answer:
        cause = f"Line {collector.lines[key]} gives this item other labels, by the same author"
        raise row.error(cause, "Correct or remove one of the rows.")


def without_blank_answers(corpus: Corpus) -> Corpus:
    """An empty cell is no answer, except to several choices, of which none may apply."""
    if any(field.type is FieldType.CHOICES for field in corpus.fields):
        return corpus
    layers = [
        replace(layer, answers=[answer if answer.field_values else NO_ANSWER for answer in layer.answers])
        for layer in corpus.layers
    ]
    return replace(corpus, layers=[each for each in layers if any(a.field_values for a in each.answers)])


def label_table(corpus: Corpus, layers: Sequence[LayerAnswers], gold: LayerAnswers | None = None) -> Table:
    """A row for each item and layer, with the gold's values after the layer's."""
    fields = [field for field in corpus.fields if field.subject is Subject.ITEM]
    headers = [field_header(field, Subject.ITEM, _OWN_NAMES) for field in fields]
    meta = list(dict.fromkeys(name for item in corpus.items for name in item.meta))
    layers = layers or [LayerAnswers(Layer(), [NO_ANSWER] * len(corpus.items))]
    suggested = sorted({name for layer in layers for each in layer.answers for name in value_origins(each)})
    rows: list[list[Cell]] = []
    for index, item in enumerate(corpus.items):
        for layer in layers:
            answer, author = layer.answers[index], (layer.layer.name, str(layer.layer.role or ""))
            sides = [answer, gold.answers[index]] if gold else [answer]
            cells = [field_cell(field, values_of(side, field.name)) for side in sides for field in fields]
            cells += [value_origins(answer).get(name, "") for name in suggested]
            lead = [item_name(item, index), *author, answer.status.value, item.text]
            rows.append([*lead, *cells, answer.note, *(item.meta.get(name, "") for name in meta)])
    headers += [GOLD_PREFIX + header for header in headers if gold]
    headers += [ORIGIN_PREFIX + name for name in suggested]
    return Table([*_OWN_COLUMNS, *headers, "note", *(META_PREFIX + name for name in meta)], rows)


LABEL_TABLE = Format(
    "table",
    "Table with a column of labels (CSV, Excel, JSON Lines, doccano)",
    TABLE_SUFFIXES,
    _evidence,
    _read,
    lambda corpus: Written(table_text(label_table(corpus, corpus.layers[:1]))),
    columns=(*_COLUMNS, "label", "labels", *TYPE_KEYS, "prediction", "systems", "raters"),
    statuses=True,
    fields=True,
)
