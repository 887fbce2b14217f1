"""Compared systems: a pair with its winner, or up to five with their ranks, as WMT published them."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations, count

from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import Judgment, Outcome, Protocol
from evalstudio.core.errors import Reply
from evalstudio.core.items import Item
from evalstudio.core.text.languages import language_code
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.human.judgment_table import is_judgment_table
from evalstudio.formats.human.judgments import JudgmentCollector, filled, unify_names


def _named(side: str, letter: str, number: int, ordinal: str, axis: str) -> tuple[str, ...]:
    stems = [f"{noun}{mark}" for mark in (letter, number, axis, side) for noun in ("system", "model", "sys")]
    return (side, f"system{number}Id", f"{side} system", f"{side} model", *stems, ordinal, letter)


_COLUMNS = {
    "left": _named("left", "a", 1, "first", "x"),
    "right": _named("right", "b", 2, "second", "y"),
    "winner": ("winner", "preference", "preferred", "outcome", "choice", "result", "better", "verdict"),
    "winning_system": (),
    "winning_side": (),
    "left_rank": ("system1rank", "rank1", "rank a", "left rank"),
    "right_rank": ("system2rank", "rank2", "rank b", "right rank"),
    "segment": ("segment", "srcIndex", "segmentId", "seg id", "sentence id",
                "prompt", "prompt id", "question id", "item", "item id", "id"),
    "judge": ("judge", "judgeId", "worker", "rater", "annotator", "user"),
    "source": ("source", "src"),
    "document": ("document", "doc", "doc id", "document id"),
}  # fmt: skip
_FURTHER = {
    **{f"system{n}{part}": () for n in (3, 4, 5) for part in ("Id", "rank")},
    **dict.fromkeys(("srclang", "trglang", "repeat", "automatic", "protocol"), ()),
}
_WINNERS = ("winning_system", "winning_side", "winner")
_NUMBERING = ("document", "trglang", "srclang", "segment")
_TIES = {
    **dict.fromkeys(("tie", "draw", "equal", "same", "both", "bothgood", "="), Outcome.TIE),
    **dict.fromkeys(("bothbad", "tie(bothbad)", "neither"), Outcome.BOTH_BAD),
}
_SIDES = {
    **dict.fromkeys(("left", "a", "1", "first", "x", "modela", "systema", "system1"), Outcome.FIRST),
    **dict.fromkeys(("right", "b", "2", "second", "y", "modelb", "systemb", "system2"), Outcome.SECOND),
}


def _evidence(source: Source) -> Evidence:
    columns = *((key,) for key in _WINNERS), ("left_rank", "right_rank")
    fits = any(has_columns(source, _COLUMNS, ("left", "right", *verdict)) for verdict in columns)
    return Evidence.FORMAT if fits and not is_judgment_table(source) else Evidence.NONE


def _readings(row: Row, column: str) -> tuple[Outcome | None, Outcome | None]:
    """The winner, if its cell is a system's name; and if it is a side."""
    cell, names = row[column].strip(), (row["left"].strip(), row["right"].strip())
    if cell not in names:
        cell, names = cell.casefold(), (names[0].casefold(), names[1].casefold())
    named = (Outcome.FIRST, Outcome.SECOND)[names.index(cell)] if cell and cell in names else None
    if names[0] == names[1] and row["left"].strip() != row["right"].strip():
        named = None
    return named, None if cell.startswith("-") else _SIDES.get(plain_name(cell))


def _goes_by_name(sheet: Sheet, column: str) -> bool:
    """Systems may be called A and B, or 1 and 2, and so may the sides. The whole column has to show which."""
    if column != "winner":
        return column == "winning_system"
    readings = list(sheet.by_cells(lambda row: (row, *_readings(row, column)), "left", "right", column))
    if not (doubtful := [row for row, named, side in readings if named and side and named is not side]):
        return True
    only_names = sum(bool(named and not side) for _, named, side in readings)
    only_sides = sum(bool(side and not named) for _, named, side in readings)
    # One stray cell must not decide for all the others.
    if not (only_names and only_sides) and max(only_names, only_sides) >= min(3, len(doubtful)):
        return only_names > 0
    spelt_as_names = sum(
        row[column].strip() in (row["left"].strip(), row["right"].strip()) for row in doubtful
    )
    marks = {
        plain_name(sheet.headers[sheet.indices[side]]).removesuffix("id")[-1:] for side in ("left", "right")
    }
    as_headers = any(plain_name(row[column]) in marks for row in doubtful)
    if not (only_sides or as_headers) and 2 * spelt_as_names > len(doubtful):
        return True
    header = sheet.columns.name(sheet.indices[column])
    replies = [
        Reply("The system of that name", "column", f"winning_system={header}"),
        Reply("The first or second of the row", "column", f"winning_side={header}"),
    ]
    cause = f"The winner {doubtful[0][column].strip()!r} could be a system or a side. Which is meant?"
    raise sheet.source.ask(cause, replies, doubtful[0].line)


def _winners(row: Row, column: str, by_name: bool) -> Iterator[tuple[str, str, Outcome]]:
    if not (cell := row[column].strip()):
        return
    left, right = filled(row, "left"), filled(row, "right")
    named, side = _readings(row, column)
    outcome = ((named or side) if by_name else (side or named)) or _TIES.get(plain_name(cell))
    if outcome is None:
        raise row.error(
            f"The winner {cell[:40]!r} is neither of the two systems",
            "Write left, right, tie, both bad or the system's name.",
        )
    yield left, right, outcome


def _ranks(row: Row) -> Iterator[tuple[str, str, Outcome]]:
    keys = [
        ("left", "left_rank"),
        ("right", "right_rank"),
        *((f"system{n}Id", f"system{n}rank") for n in (3, 4, 5)),
    ]
    # The lower rank is the better, and -1 means that none was given.
    ranked = [
        (filled(row, name), rank) for name, key in keys if (rank := row.number(key)) is not None and rank >= 0
    ]
    for (left, a), (right, b) in combinations(ranked, 2):
        yield left, right, Outcome.FIRST if a < b else Outcome.SECOND if b < a else Outcome.TIE


def _numbering(row: Row) -> tuple[str, str, str, str]:
    document = row["document"].strip()
    # WMT writes -1 for no document.
    return "" if document == "-1" else document, row["trglang"], row["srclang"], row["segment"].strip()


def _read(source: Source) -> Corpus:
    sheet = read_table(source, _COLUMNS | _FURTHER, ("left", "right"))
    winner = next(filter(sheet.has, _WINNERS), "")
    if not winner and not (sheet.has("left_rank") and sheet.has("right_rank")):
        raise sheet.ask("No column is named 'winner' or the like. Which one holds that?", "winner")
    unify_names(sheet, "left", "right", *(f"system{n}Id" for n in (3, 4, 5)), winner)
    unify_names(sheet, "judge")
    by_name = bool(winner) and _goes_by_name(sheet, winner)
    wanted = language_code(source.options.settings.get("lang", ""))
    numbers = set(sheet.by_cells(_numbering, *_NUMBERING))
    by_document = len({number[1:] for number in numbers}) < len(numbers)

    @cache
    def fingerprint() -> str:
        """Rows that name no segment get ids from their file, so that importing it again adds nothing."""
        content = [(row["left"], row["right"], row[winner], sorted(row.cells)) for row in sheet.rows]
        return hashlib.sha256(repr(content).encode()).hexdigest()[:6]

    def item_of(row: Row) -> Item:
        document, target, origin, key = _numbering(row)
        languages = "-".join(filter(None, (origin.strip(), target.strip())))
        meta = {name: cell for name, cell in (("languages", languages), ("document", document)) if cell}
        return Item(row["source"], f"{document}:{key}" if by_document and key else key, meta)

    def judgments_of(row: Row) -> list[Judgment] | None:
        if wanted and row["trglang"].strip() and language_code(row["trglang"]) != wanted:
            return None
        repeat, automatic = (
            row[flag].strip().lower() in ("yes", "true", "1") for flag in ("repeat", "automatic")
        )
        return [
            Judgment(Protocol.PREFERENCE, left, right, outcome, repeat=repeat, automatic=automatic)
            for left, right, outcome in (_winners(row, winner, by_name) if winner else _ranks(row))
            if left != right
        ]

    collector = JudgmentCollector()
    for number, row, judgments, item, judge in zip(
        count(1),
        sheet.rows,
        sheet.by_cells(judgments_of, "left", "right", winner, "left_rank", "right_rank", *_FURTHER),
        sheet.by_cells(item_of, "source", *_NUMBERING),
        sheet.by_cells(lambda row: row["judge"].strip() or source.stem, "judge"),
    ):
        if not judgments:
            source.leave_out(
                "rows of other languages"
                if judgments is None
                else "rows without a verdict on two different systems"
            )
            continue
        own = item if item.key or item.text else replace(item, key=f"{fingerprint()}-{number}")
        segment = collector.add(own, row.line, (own.meta.get("languages"), own.key or own.text))
        for judgment in judgments:
            collector.add_judgment(segment, judge, judgment)
    note = "No column names the segment, so every row counts as independent of the others."
    has_segments = sheet.has("segment") or sheet.has("source")
    return collector.corpus({"protocol": "preference"}, [] if has_segments else [note])


PREFERENCES = Format(
    "preferences",
    "Table of pairs with a winner or ranks",
    TABLE_SUFFIXES,
    _evidence,
    _read,
    columns=tuple(_COLUMNS),
)
