"""Which columns of a table hold labels, for which field, and whose they are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from evalstudio.core.datasets import FieldType, Role, Subject
from evalstudio.formats.collector import UNNAMED, Author
from evalstudio.formats.files.columns import METADATA, plain_name
from evalstudio.formats.files.sheet import Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.labels.cells import TYPE_KEYS, is_label_studio_cell
from evalstudio.formats.labels.item_fields import UNNAMED_FIELD

LABEL_NAMES = ("label", "labels", "class", "classes", "cats", "choice", "y")
"""Headers that say neither what is asked nor whose answers they are."""
QUESTION_NAMES = (
    *("sentiment", "emotion", "emotions", "polarity", "stance", "intent"),
    *("topic", "topics", "category", "categories", "rating"),
)
GOLD_NAMES = ("gold", "true", "truth", "groundtruth", "ytrue", "actual", "expected", "target", "reference")
PREDICTION_NAMES = (
    "prediction",
    "predictions",
    "predicted",
    "pred",
    "preds",
    "ypred",
    "output",
    "modeloutput",
)
TOOL_COLUMNS = ("annotation_id", "created_at", "updated_at", "lead_time", "Comments", "was_cancelled")
"""What Label Studio and doccano add to their exports."""

_GOLD = re.compile(r"(?i)(?:gold|true|actual|expected)[_ .-]+(.+)|(.+?)[_ .-]+(?:gold|true)")
_PREDICTED = re.compile(r"(?i)pred(?:icted|iction)?[_ .-]+(.+)|(.+?)[_ .-]+pred(?:icted|ictions?|s)?")
_CERTAINTY = re.compile(r"(?i)prob|score|conf|logit|time")
_SAMPLE_ROWS = 200
_GOLD_AUTHOR, _SYSTEM = ("", Role.GOLD), ("", Role.SYSTEM)


@dataclass(frozen=True, slots=True)
class LabelColumn:
    index: int
    field: str
    author: Author = UNNAMED
    type: FieldType | None = None
    """As the user chose."""


def asked_names(source: Source) -> list[str]:
    return [field.name for field in source.options.fields if field.subject is Subject.ITEM]


def label_columns(sheet: Sheet) -> list[LabelColumn]:
    """As the user chose, or else by their headers. Asks about any other that looks like one."""
    chosen = {index for index, use in sheet.columns.uses.items() if use not in ("id", "text", "layer")}
    free = {
        header: index
        for header, index in sheet.others.items()
        if index not in chosen and header not in TOOL_COLUMNS and not _is_inner_copy(sheet, header)
    }
    given = _chosen_labels(sheet)
    if not (sheet.chosen("label") or sheet.chosen("labels")):
        # Saying which type one column has does not set aside those that their headers show.
        fields = [column.field for column in given]
        given += [column for column in _named_labels(sheet, free, bool(given)) if column.field not in fields]
    free = {header: index for header, index in free.items() if all(c.index != index for c in given)}
    fields = [column.field for column in given] or asked_names(sheet.source)
    predicted = _predictions(sheet, free, fields)
    field = fields[0] if len(fields) == 1 else UNNAMED_FIELD
    raters = [LabelColumn(i, field, (sheet.headers[i], Role.ANNOTATOR)) for i in sheet.chosen("raters")]
    if predicted or raters:
        given = [replace(column, author=_GOLD_AUTHOR) for column in given]
    elif sheet.source.options.role is Role.SYSTEM and any(c.author == _GOLD_AUTHOR for c in given):
        # Scoring a copy of the gold would give a perfect score.
        raise sheet.ask("Which column holds the system's labels?", "prediction")
    columns = [*given, *predicted, *raters]
    _ask_about_others(sheet, columns, [i for i in free.values() if all(c.index != i for c in columns)])
    for column in columns:
        use = "labels" if column in given else "systems" if column.author[0] else "prediction"
        sheet.columns.uses.setdefault(column.index, use)
    return columns


def _is_inner_copy(sheet: Sheet, header: str) -> bool:
    """Label Studio gives one choice as a text and several as an object, which makes a second column."""
    return header.endswith(".choices") and header.removesuffix(".choices") in sheet.headers


def _column(sheet: Sheet, index: int) -> LabelColumn:
    header = sheet.headers[index].removesuffix(".choices")
    gold = _GOLD.fullmatch(header) if header not in asked_names(sheet.source) else None
    is_gold = bool(gold) or plain_name(header) in GOLD_NAMES
    name = (gold[1] or gold[2]) if gold else header
    is_unnamed = plain_name(name) in (*LABEL_NAMES, *GOLD_NAMES) or sheet.columns.has_header is False
    if is_unnamed and name not in asked_names(sheet.source):
        name = UNNAMED_FIELD
    return LabelColumn(index, name, _GOLD_AUTHOR if is_gold else UNNAMED)


def _chosen_labels(sheet: Sheet) -> list[LabelColumn]:
    types = {
        index: TYPE_KEYS.get(key) for key in ("label", "labels", *TYPE_KEYS) for index in sheet.chosen(key)
    }
    columns = [replace(_column(sheet, i), author=UNNAMED, type=types[i]) for i in sorted(types)]
    if len({column.field for column in columns}) < len(columns):
        return [replace(column, field=sheet.headers[column.index]) for column in columns]
    return columns


def _named_labels(sheet: Sheet, free: dict[str, int], has_some: bool) -> list[LabelColumn]:
    """Those named after the dataset's fields, or as gold, or as labels; or else one like `sentiment`."""
    columns = [_column(sheet, index) for header, index in free.items() if not _PREDICTED.fullmatch(header)]
    asked = set(map(plain_name, asked_names(sheet.source)))
    predicted = {plain_name(m[1] or m[2]) for header in free if (m := _PREDICTED.fullmatch(header))}
    sure = [
        column
        for column in columns
        if plain_name(column.field) in (*asked, *predicted, UNNAMED_FIELD)
        or column.author == _GOLD_AUTHOR
        or any(map(is_label_studio_cell, _cells(sheet, column.index)))
    ]
    likely = [column for column in columns if plain_name(column.field) in QUESTION_NAMES]
    if "annotation_id" in sheet.headers:
        sure += [column for column in likely if column not in sure]
    if has_some:
        return [column for column in sure if column.field != UNNAMED_FIELD]
    named = sure or likely
    if len({column.field for column in named}) < len(named) or (not sure and likely[1:]):
        indices = [column.index for column in named]
        replies = [
            *sheet.columns.replies("label", indices),
            sheet.adding("Each is a field", "labels", indices),
        ]
        raise sheet.question("Several columns could hold the labels. Which one does?", replies)
    return named


def _predictions(sheet: Sheet, free: dict[str, int], fields: Sequence[str]) -> list[LabelColumn]:
    """`prediction`, `sentiment_pred` for a field, or `pred_bert` for a system."""
    by_name = {plain_name(name): name for name in fields}
    sole = fields[0] if len(fields) == 1 else UNNAMED_FIELD

    def column(index: int, is_chosen: bool = False) -> LabelColumn:
        match = _PREDICTED.fullmatch(sheet.headers[index])
        rest = (match[1] or match[2]) if match else ""
        if plain_name(rest) in by_name:
            return LabelColumn(index, by_name[plain_name(rest)], _SYSTEM)
        is_unnamed = is_chosen or plain_name(rest) in LABEL_NAMES
        return LabelColumn(index, sole, _SYSTEM if is_unnamed else (rest, Role.SYSTEM))

    columns = [column(index, True) for index in sheet.chosen("prediction")]
    columns += [LabelColumn(i, sole, (sheet.headers[i], Role.SYSTEM)) for i in sheet.chosen("systems")]
    if not columns:
        columns = [
            column(index)
            for header, index in free.items()
            if plain_name(header) in PREDICTION_NAMES or _PREDICTED.fullmatch(header)
        ]
        columns = [c for c in columns if not _CERTAINTY.search(c.author[0])]
    if len({(column.field, column.author) for column in columns}) < len(columns):
        indices = [column.index for column in columns]
        replies = sheet.columns.replies("prediction", indices)
        replies.append(sheet.adding("Each is a system", "systems", indices))
        raise sheet.question("Several columns could hold the system's labels. Which one does?", replies)
    return columns


def _cells(sheet: Sheet, index: int) -> list[str]:
    return [cell for row in sheet.rows[:_SAMPLE_ROWS] if (cell := row.cells[index].strip())]


def holds_sentences(sheet: Sheet, index: int) -> bool:
    cells = _cells(sheet, index)
    is_long = bool(cells) and median(max(len(cell.split()), len(cell.encode()) // 8) for cell in cells) > 3
    return is_long and 2 * len(set(cells)) > len(cells)


def _ask_about_others(sheet: Sheet, columns: Sequence[LabelColumn], others: Sequence[int]) -> None:
    role = sheet.source.options.role
    if not columns:
        likely = [i for i in others if _cells(sheet, i) and not holds_sentences(sheet, i)]
        if role is Role.SYSTEM:
            raise sheet.ask("Which column holds the system's labels?", "prediction")
        if likely:
            replies = sheet.columns.replies("label", likely)[:5]
            replies += [sheet.adding("Each is a field", "labels", likely)] * (len(likely) > 1)
            replies += [sheet.adding("Each is an annotator", "raters", likely)] * (len(likely) > 1)
            replies += [sheet.adding("None does", METADATA, likely)] * (role is None)
            raise sheet.question("Which column holds the labels?", replies)
        return
    # A column of the same labels is somebody's answers, and the one that was read may be a copy of the gold.
    labels = {cell.casefold() for column in columns for cell in _cells(sheet, column.index)}
    words = [label for label in labels if len(label) > 2]

    def are_alike(cells: Sequence[str]) -> bool:
        if not cells or (len(set(cells)) == len(cells) and cells[0].isdecimal()):
            return False
        if role is Role.SYSTEM:
            # A language model's answers may merely contain the labels.
            return 5 * sum(cell in labels or any(word in cell for word in words) for cell in cells) > len(
                cells
            )
        return 5 * sum(cell in labels for cell in cells) > 4 * len(cells)

    alike = [index for index in others if are_alike([cell.casefold() for cell in _cells(sheet, index)])]
    if alike and not (role is Role.SYSTEM and any(c.author[1] is Role.SYSTEM for c in columns)):
        titles = {"systems": "Systems'", "raters": "Annotators'", METADATA: "Nobody's: keep as metadata"}
        names = ", ".join(repr(sheet.headers[index]) for index in alike[:5])
        replies = [sheet.adding(title, key, alike) for key, title in titles.items()]
        raise sheet.question(f"The same labels also stand under {names}. Whose are they?", replies)
