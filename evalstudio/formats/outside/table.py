"""Outside scores in any table: with a column for each metric or system, or a row for each score."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalstudio.core.errors import InputError, Reply
from evalstudio.formats.files.columns import IGNORE, join_names, plain_name
from evalstudio.formats.files.sheet import Row, Sheet, are_row_numbers
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import peek_rows, read_table
from evalstudio.formats.outside.scores import IsSystem, ScoreFile, ScoreFormat, ScoreRow

SCORES = "scores"
_COLUMNS = {
    "system": ("sys", "system_name", "system_id", "model", "model_name", "engine", "layer"),
    "segment": (
        *("global_seg_id", "segment", "segment_id", "seg_id", "seg", "id", "item", "item_id", "sentence_id"),
        *("sent_id", "question_id", "task_id", "line", "line_id", "line_no", "index", "idx"),
    ),
    "metric": ("metric_name",),
    "source": ("src", "text"),
    "output": ("hypothesis", "hyp", "mt", "translation", "candidate", "answer"),
    "reference": ("ref", "gold"),
}
SCORE_KEYS = (*_COLUMNS, SCORES)
_NO_METRIC = re.compile(
    r"(?:doc|document|docseg|rater|annotator|seg|segment)(?:id|no)?|unnamed:\d+|year|seed"
)
_ID = re.compile(r"(?![-+]?\d*[.,]\d)\S+")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?")
_JUDGE = re.compile(r"(?:rater|annotator|worker|user)(?:id)?|judgeid")
_SAMPLED_ROWS = 200


def holds_only_scores(source: Source, is_system: IsSystem) -> bool:
    """Whether a table's first rows give numbers for known systems, and neither their texts nor judges."""
    headers, *rows = peek_rows(source, _COLUMNS) or [[]]
    keys = {plain_name(name): key for key, names in _COLUMNS.items() for name in (key, *names)}
    wide, long, numbers = False, False, False
    for index, header in enumerate(name.strip() for name in headers):
        cells = [cell for row in rows if index < len(row) and (cell := row[index].strip())]
        numeric = 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells)
        key = keys.get(plain_name(header))
        if key == "system":
            long = any(map(is_system, cells))
        elif key == "output" or _JUDGE.fullmatch(plain_name(header)) or (cells and not (key or numeric)):
            return False
        wide |= numeric and is_system(header)
        numbers |= numeric and not key
    return wide or (long and numbers)


def read_score_table(source: Source, is_system: IsSystem) -> ScoreFile:
    sheet = read_table(source, _COLUMNS)
    _find_systems(sheet, is_system)
    columns = _score_columns(sheet)
    by_system = not sheet.has("system") and any(is_system(sheet.headers[index]) for index in columns)
    if sheet.has("metric") and len(columns) > 1 and not by_system:
        replies = sheet.columns.replies(SCORES, columns)
        raise sheet.question("Each row names its metric. Which column holds the score?", replies)
    named = sheet.columns.has_header is not False
    if not named and len(columns) > 1:
        raise sheet.question("Which column holds the scores?", sheet.columns.replies(SCORES, columns))
    has_references = any(row["reference"].strip() for row in sheet.rows)
    rows = []
    for row in sheet.rows:
        for key in ("system", "segment", "metric"):
            if sheet.has(key) and not row[key].strip():
                raise row.error(f"This row has no {key}", "Fill in the cell, or remove the row.")
        metric = row["metric"].strip()
        about = ScoreRow(
            row.line,
            {}
            if by_system
            else {metric or (sheet.headers[i] if named else source.stem): row.number(i) for i in columns},
            row["system"].strip(),
            row["segment"].strip(),
            row["source"] if sheet.has("source") else None,
            row["output"] if sheet.has("output") else None,
            row["reference"] if has_references else None,
        )
        if by_system:
            rows += [
                replace(about, system=sheet.headers[i], values={metric or source.stem: row.number(i)})
                for i in columns
            ]
        else:
            rows.append(about)
    return ScoreFile(rows, reference_free=sheet.has("reference") and not has_references)


def _find_systems(sheet: Sheet, is_system: IsSystem) -> None:
    """A column of the dataset's systems is known by its cells, whatever its header."""
    for index in () if sheet.has("system") else sheet.others.values():
        names = {row.cells[index].strip() for row in sheet.rows}
        if 2 * sum(map(is_system, names)) > len(names) and not _holds_numbers(sheet, index):
            sheet.use_as("system", index)
            return


def _score_columns(sheet: Sheet) -> list[int]:
    """Those that the user chose, or else those of numbers. The others are left out."""
    headers, chosen = sheet.headers, sheet.chosen(SCORES)
    numeric = chosen or [index for index in sheet.others.values() if _holds_numbers(sheet, index)]
    if not numeric:
        raise sheet.ask("No column holds numbers. Which one has the scores?", SCORES)
    candidates = [i for i in sheet.others.values() if i not in chosen and numeric != [i]]
    counters = [index for index in candidates if _counts_rows(sheet, index)]
    columns = chosen or [
        index
        for index in numeric
        if index not in counters and not _NO_METRIC.fullmatch(plain_name(headers[index]))
    ]
    if not columns:
        raise sheet.ask("Which column holds the scores?", SCORES)
    sheet.columns.uses |= dict.fromkeys(columns, SCORES)
    # The rows would otherwise go by their order, which such a column may contradict.
    for index in () if sheet.has("segment") or sheet.has("source") else candidates:
        if index not in counters and _may_hold_ids(sheet, index):
            scores = join_names(list(map(sheet.columns.name, columns)))
            replies = [
                Reply("Yes", "column", f"segment={sheet.columns.name(index)}"),
                Reply("No, it holds scores", "column", f"{SCORES}={scores}")
                if index in columns
                else sheet.adding("No, leave it out", IGNORE, [index]),
            ]
            raise sheet.question(f"Does the column {headers[index]!r} name the items?", replies)
    if unused := [headers[index] for index in sheet.others.values() if index not in columns]:
        sheet.source.note(f"Columns that are not read as scores: {', '.join(unused)}.")
    return columns


def _blocks(sheet: Sheet, index: int) -> Iterable[list[str]]:
    """A column's cells, for each system and metric that the rows name."""
    blocks = defaultdict(list)
    for row in sheet.rows:
        blocks[row["system"], row["metric"]].append(row.cells[index].strip())
    return blocks.values()


def _counts_rows(sheet: Sheet, index: int) -> bool:
    """Whether a column only numbers the rows of the table, or of each system, in order."""

    def counts(cells: Sequence[str]) -> bool:
        return len(cells) > 2 and are_row_numbers(cells)

    return counts([row.cells[index].strip() for row in sheet.rows]) or all(map(counts, _blocks(sheet, index)))


def _may_hold_ids(sheet: Sheet, index: int) -> bool:
    return all(
        len(set(cells)) == len(cells) and all(map(_ID.fullmatch, cells)) for cells in _blocks(sheet, index)
    )


def _holds_numbers(sheet: Sheet, index: int) -> bool:
    """Whether most of the first filled cells do. A stray word among them is then an error."""
    verdicts: list[bool] = []
    for row in sheet.rows:
        if (verdict := _is_number(row, index)) is not None:
            verdicts.append(verdict)
            if len(verdicts) == _SAMPLED_ROWS:
                break
    return bool(verdicts) and 2 * sum(verdicts) >= len(verdicts)


def _is_number(row: Row, index: int) -> bool | None:
    try:
        return None if row.number(index) is None else True
    except InputError:
        return bool(re.fullmatch(r"[\d\s.,+-]+", row.cells[index])) and "," in row.cells[index]


SCORE_TABLE = ScoreFormat("score-table", "A table of scores", read_score_table)
