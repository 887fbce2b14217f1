"""Which columns of a table hold raters' ratings."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from evalstudio.core.errors import Reply
from evalstudio.formats.files.columns import join_names, plain_name
from evalstudio.formats.files.headers import MISSING
from evalstudio.formats.files.sheet import Sheet, are_row_numbers

SUMMARIES = {"total", "totals", "sum", "mean", "average", "median"}
_DESCRIBING = {
    *("text", "sentence", "source", "target", "reference", "translation", "output", "word", "token"),
    *("subject", "case", "nr", "#", "item", "id", "unit", "segment", "key", "index", "rownames"),
    *("system", "model", "condition", "list", "block", "trial", "order", "domain", "language", "length"),
    *("comment", "comments", "note", "notes", "remark", "remarks", "date", "time", "timestamp"),
    *("sd", "std", "min", "max", "mode", "majority", "agreement", "difference", *SUMMARIES),
}
_ID = re.compile(r"(?i:.+[ _.-](?:id|no|nr|number|index))|.*[a-z]I[Dd]")
_PERHAPS_RATERS = re.compile(r"gold|final|adjudicated|consensus|truth|label|pred")
_RATER = re.compile("rater|annotator|judge|coder|observer|worker")
_FIGURE = re.compile(r"[-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?")


def rater_columns(sheet: Sheet) -> list[int]:
    """The columns that draw on the same values. Where other columns might be meant, the user is asked."""
    cells = {
        index: [cell for row in sheet.rows if (cell := row[index].strip().casefold())]
        for header, index in sheet.others.items()
        if plain_name(header) not in _DESCRIBING and not _ID.fullmatch(header)
    }
    # Among words, NA may be a label.
    cells = {
        i: [cell for cell in column if cell not in MISSING] or column for i, column in cells.items() if column
    }
    if plain_name(sheet.headers[0]) in ("column1", "no") and sheet.columns.has_header:
        # Under no name stands pandas's index. `No` is a number here, and elsewhere a label.
        cells.pop(0, None)
    if len(cells) < 2:
        return list(cells)
    if layout := _other_layout(sheet, cells):
        cause = f"{layout}. Give each rater a column and each item a row, or say that these are raters"
        replies = [_reply(sheet, [i for i in cells if _content(cells[i]) == _content(cells[max(cells)])])]
        raise sheet.question(cause, replies)
    groups = _alike_groups(cells)
    raters = groups[0]
    # Two raters of numbers, or of a few labels, may disagree throughout.
    if (
        len(cells) == 2
        and not _counts_rows(cells.get(0, ()))
        and len({_content(column) for column in cells.values()}) == 1
    ):
        raters, groups = list(cells), [list(cells)]
    numbers = _content(cells[raters[0]]) == "numbers"
    doubtful = [
        index
        for group in groups[1:]
        for index in group
        if len(group) > 1
        or (numbers and _content(cells[index]) == "numbers" and not _names_rows(index, cells[index]))
    ]
    suspect = [
        index
        for index in raters
        if (index == 0 and len(raters) > 2 and _counts_rows(cells[0]))
        or _PERHAPS_RATERS.fullmatch(plain_name(sheet.headers[index]))
    ]
    questions = _by_question(sheet, raters)
    if len(raters) > 1 and not (doubtful or suspect or questions):
        return raters
    candidates = [
        *questions,
        [i for i in raters if i not in suspect],
        *groups,
        sorted({*raters, *doubtful}),
        list(cells),
    ]
    replies = [_reply(sheet, group) for group in dict.fromkeys(map(tuple, candidates)) if len(group) > 1]
    raise sheet.question("Which columns are the raters' answers to one question?", replies)


def _other_layout(sheet: Sheet, cells: dict[int, list[str]]) -> str:
    """Why the columns may be no raters though they hold similar values; empty if there is no such sign."""
    sides = [plain_name(row[0]) for row in sheet.rows]
    tops = [name for name in map(plain_name, sheet.headers[1:]) if name not in SUMMARIES]
    if len(tops) > 1 and sorted(sides) == sorted(tops):
        return "The rows and the columns have the same names, as in a table of counts"
    named = _RATER.match(plain_name(sheet.headers[0])) and _content(sides) != "numbers"
    below = {plain_name(cell) for index, column in cells.items() if index for cell in column}
    if (named or all(map(_RATER.match, sides))) and len(set(sides) - below) == len(sides):
        return "Each row seems to be one rater"
    numbers = [
        column for column in cells.values() if len(column) == len(sides) and all(map(str.isdecimal, column))
    ]
    sums = {sum(map(float, row)) for row in zip(*numbers, strict=True)}
    varied = len({cell for column in numbers for cell in column}) > 2
    if len(numbers) > 1 and len(sides) > 3 and varied and len(sums) == 1:
        return f"Each row adds up to {sums.pop():g}, as if it counted the votes for each label"
    return ""


def _reply(sheet: Sheet, indices: Sequence[int]) -> Reply:
    names = join_names([sheet.columns.name(index) for index in indices])
    label = ", ".join(sheet.headers[index] for index in indices)
    return Reply(f"{len(indices)} raters", "column", f"raters={names}", label=label)


def _content(cells: Sequence[str]) -> str:
    if 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells):
        return "numbers"
    return "texts" if 2 * sum(len(cell.split()) > 4 for cell in cells) > len(cells) else "labels"


def _alike_groups(cells: dict[int, list[str]]) -> list[list[int]]:
    """Columns joined by shared values, the largest group first."""
    groups: list[tuple[list[int], list[str]]] = []
    for index, column in cells.items():
        joined = [group for group in groups if _are_alike(column, group[1])]
        groups = [group for group in groups if group not in joined]
        values = {*column, *(value for _, values in joined for value in values)}
        groups.append((sorted([index, *(i for members, _ in joined for i in members)]), list(values)))
    return sorted((members for members, _ in groups), key=len, reverse=True)


def _are_alike(cells: Sequence[str], values: Sequence[str]) -> bool:
    """Whether each holds a good part of the other's values. Numbers need only lie in the same range."""
    if _content(cells) != _content(values):
        return False
    if _content(cells) != "numbers":
        shared = set(cells).intersection(values)
        return 3 * sum(cell in shared for cell in cells) >= len(cells) or 2 * len(shared) >= len(values)
    ranges = [_range(cells), _range(values)]
    lows, highs = zip(*ranges, strict=True)
    widths = sorted(high - low for low, high in ranges)
    # A careful rater may use little of the scale, but ids run far beyond it.
    return max(lows) - min(highs) <= 1 and widths[1] <= max(4 * widths[0], 6)


def _range(cells: Sequence[str]) -> tuple[float, float]:
    numbers = [float(cell.replace(",", ".")) for cell in cells if _FIGURE.fullmatch(cell)]
    return min(numbers), max(numbers)


def _counts_rows(cells: Sequence[str]) -> bool:
    return len(cells) > 2 and are_row_numbers(cells)


def _names_rows(index: int, cells: Sequence[str]) -> bool:
    return index == 0 and len(set(cells)) == len(cells)


def _by_question(sheet: Sheet, raters: Sequence[int]) -> list[list[int]]:
    """For headers such as `fluency Ana`, `adequacy Ana`, `fluency Ben`: the columns that share each word."""
    words = {index: set(re.findall(r"[^\W_]+", sheet.headers[index].casefold())) for index in raters}
    counts = Counter(word for header in words.values() for word in header)
    groups = {
        tuple(i for i in raters if word in words[i]): None
        for word, n in sorted(counts.items())
        if 1 < n < len(raters)
    }
    crossed = any(len(set(a).intersection(b)) == 1 for a, b in combinations(groups, 2))
    return list(map(list, groups)) if crossed else []
