"""The files of an acceptability study: a survey tool's ratings, fillers, and word frequencies."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evalstudio.core.errors import Question
from evalstudio.core.text.unicode_forms import in_form
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, peek_rows, read_table
from evalstudio.formats.human.judgments import unify_names

_RATINGS = {
    "rater": ("participant", "participant id", "subject", "subj", "subject id", "worker id", "annotator"),
    "item": ("item id", "item number", "pair id", "lexicalisation", "lexicalization"),
    "condition": ("cond", "condition name", "condition 1", "first condition"),
    "other_condition": ("condition 2", "second condition"),
    "chosen": ("choice", "chosen condition", "chosen sentence", "preferred", "selected"),
    "rating": ("response", "judgment", "judgement", "acceptability", "score", "value"),
    "sentence": (),
    "type": ("item type", "trial type"),
}
_FREQUENCIES = {
    "word": ("form", "token", "word form", "spelling"),
    "frequency": ("count", "freq", "freq count", "occurrences", "per million"),
}
_FILLERS = {
    "sentence": ("filler", "text", "sentence 1", "good", "sentence good", "grammatical"),
    "other": ("sentence 2", "bad", "sentence bad", "ungrammatical", "foil"),
}
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?")


class SurveyRating(NamedTuple):
    rater: str
    item: str
    condition: str
    other_condition: str
    value: float | str
    """The rating; or of a forced choice, what was chosen: a number, a condition or a sentence."""
    sentence: str
    type: str
    """Such as `filler` or `practice`, where the table has a column for it."""
    line: int


def read_survey_ratings(source: Source) -> list[SurveyRating]:
    """A row for each rating, or for each forced choice."""
    ratings, sheet = [], read_table(source, _RATINGS, ("rater", "item"))
    unify_names(sheet, "rater")
    is_choice = sheet.has("other_condition") or (sheet.has("chosen") and not sheet.has("rating"))
    answer = "chosen" if is_choice and (sheet.has("chosen") or not sheet.has("rating")) else "rating"
    if not is_choice:
        sheet.require("condition")
    sheet.require(answer)
    for row in sheet.rows:
        if (value := (in_form(row[answer]).strip() or None) if is_choice else row.number(answer)) is None:
            source.leave_out("rows without a rating")
            continue
        cells = {key: in_form(row[key]).strip() for key in _RATINGS if key not in ("rating", "chosen")}
        if empty := [key for key in ("rater", "item") if not cells[key]]:
            raise row.error(f"This rating has no {empty[0]}", "Fill the cell in, or remove the row.")
        ratings.append(SurveyRating(value=value, line=row.line, **cells))
    if not ratings:
        raise source.error("The table holds no ratings", remedy="Check that this is the file you meant.")
    return ratings


def word_form(word: str) -> str:
    """As a word is looked up among frequencies."""
    return in_form(word.strip().casefold()).replace("’", "'")


def read_frequencies(source: Source) -> dict[str, float]:
    """Counts or rates, by `word_form`. A word's rows add up, as those for its parts of speech should."""
    top = peek_rows(source, _FREQUENCIES, quoted=False)
    if top and len(top[0]) == 1:
        # Lists from subtitles and from `uniq -c` have only a space between word and count.
        lines = ["\t".join(line.split()) for line in source.lines]
        source = Source(source.path, source.options, "\n".join(lines))
        top = peek_rows(source, _FREQUENCIES, quoted=False)
    numeric = [cell.strip().replace(".", "", 1).isdecimal() for cell in top[0]] if top else []
    headers = {(False, True): list(_FREQUENCIES), (True, False): list(_FREQUENCIES)[::-1]}
    # A word of a list may be a lone quotation mark, but R puts them round its headers too.
    quoted = not source.is_workbook and source.head.lstrip().startswith('"')
    given = headers.get((numeric[0], numeric[1])) if len(numeric) == 2 else None
    counts: defaultdict[str, float] = defaultdict(float)
    rows = read_table(source, _FREQUENCIES, _FREQUENCIES, quoted=quoted, headers=given).rows
    _check_points(rows)
    for row in rows:
        frequency = row.number("frequency")
        if row is rows[-1] and _is_total(row["word"], frequency, counts):
            source.leave_out("rows of totals")
            continue
        if frequency is not None and not 0 <= frequency < 1e18:
            raise row.error(
                f"A frequency cannot be {frequency:g}", "Give counts or rates, not their logarithms."
            )
        if frequency and (word := word_form(row["word"])):
            counts[word] += frequency
        else:
            source.leave_out("rows without a word or a frequency")
    if not counts:
        raise source.error("The table holds no frequencies", remedy="Give a word and its count in each row.")
    return dict(counts)


def _is_total(word: str, frequency: float | None, counts: Mapping[str, float]) -> bool:
    is_sum = math.isclose(frequency or 0, math.fsum(counts.values()), rel_tol=1e-3)
    return is_sum and (len(counts) > 3 or word_form(word) in ("total", "sum"))


def _check_points(rows: Sequence[Row]) -> None:
    """Among whole numbers or decimal commas, 22.000 may as well be 22 thousand."""
    pointed = [row for row in rows if "." in row["frequency"]]
    grouped = all(_THOUSANDS.fullmatch(row["frequency"].strip()) for row in pointed)
    if grouped and 0 < len(pointed) < len(rows) and not rows[0].sheet.source.is_workbook:
        cause = f"{pointed[0]['frequency']!r} has a point that could mark decimals or thousands"
        raise pointed[0].error(cause, "Save the numbers without separators of thousands.")


def _unquoted(cell: str) -> str:
    """A spreadsheet's text file has quotation marks round any cell with a comma."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")+"', cell) else cell


def read_fillers(source: Source, size: int) -> list[tuple[str, ...]]:
    """Each filler's `size` sentences, from a table, or from lines with a tab between two sentences.

    Where a row has two sentences and one is wanted, the first and the second take turns.
    """
    if source.suffix in TABLE_SUFFIXES:
        try:
            sheet = read_table(source, _FILLERS, list(_FILLERS)[:size])
        except Question as question:
            headers = "its column sentence" if size == 1 else "its columns sentence 1 and sentence 2"
            remedy = f"Keep one sheet and head {headers}, or save the sentences as lines of plain text."
            raise source.error("It is not plain where the sentences are", question.line, remedy) from None
        rows = [(row.line, [row.text(key) for key in _FILLERS]) for row in sheet.rows]
    else:
        rows = [
            (number, list(map(_unquoted, line.split("\t")))) for number, line in enumerate(source.lines, 1)
        ]
        if rows and rows[0][1][0].strip().casefold() in ("sentence", *_FILLERS["sentence"]):
            del rows[0]
    fillers: list[tuple[str, ...]] = []
    for line, cells in rows:
        if not (sentences := tuple(cell.strip() for cell in cells if cell.strip())):
            continue
        if not size <= len(sentences) <= 2 or any(sentence.isdecimal() for sentence in sentences):
            wanted = "two sentences, with a tab between them" if size == 2 else "one sentence"
            raise source.error("This is no filler", line, f"Give each line {wanted}, and nothing else.")
        fillers.append(sentences if size == 2 else (sentences[len(fillers) % len(sentences)],))
    if not fillers:
        raise source.error("The file holds no sentences", remedy="Put a filler on each line.")
    return fillers
