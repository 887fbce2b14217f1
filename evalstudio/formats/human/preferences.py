"""Compared systems: a pair with its winner, or up to five with their ranks, as WMT published them."""

from collections.abc import Iterator
from itertools import combinations

from evalstudio.core.corpus import Corpus
from evalstudio.core.items import Item
from evalstudio.core.judgments import Judgment, Outcome, Protocol
from evalstudio.core.text.languages import language_code
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.format import Evidence, Format, ReadOptions
from evalstudio.formats.human.ledger import Ledger, filled


def _named(side: str, letter: str, number: int, ordinal: str, axis: str) -> tuple[str, ...]:
    stems = [f"{noun}{mark}" for mark in (letter, number, axis, side) for noun in ("system", "model", "sys")]
    return (side, f"system{number}Id", f"{side} system", f"{side} model", *stems, ordinal, letter)


_COLUMNS = {
    "left": _named("left", "a", 1, "first", "x"),
    "right": _named("right", "b", 2, "second", "y"),
    "winner": ("winner", "preference", "preferred", "outcome", "choice", "result", "better", "verdict"),
    "left_rank": ("system1rank", "rank1", "rank a", "left rank"),
    "right_rank": ("system2rank", "rank2", "rank b", "right rank"),
    "segment": ("segment", "srcIndex", "segmentId", "seg id", "sentence id",
                "prompt", "prompt id", "question id", "item", "item id", "id"),
    "judge": ("judge", "judgeId", "worker", "rater", "annotator", "user"),
    "source": ("source", "src"),
}  # fmt: skip
_FURTHER = {
    **{f"system{n}{part}": () for n in (3, 4, 5) for part in ("Id", "rank")},
    **dict.fromkeys(("srclang", "trglang", "repeat", "automatic", "protocol"), ()),
}
_TIES = {
    **dict.fromkeys(("tie", "draw", "equal", "same", "both", "bothgood", "="), Outcome.TIE),
    **dict.fromkeys(("bothbad", "tie(bothbad)", "neither"), Outcome.BOTH_BAD),
}
_SIDES = {
    **dict.fromkeys(("left", "a", "1", "first", "x", "modela", "systema", "system1"), Outcome.FIRST),
    **dict.fromkeys(("right", "b", "2", "second", "y", "modelb", "systemb", "system2"), Outcome.SECOND),
}


def _evidence(source: Source) -> Evidence:
    columns = ("winner",), ("left_rank", "right_rank")
    fits = any(has_columns(source, _COLUMNS, ("left", "right", *verdict)) for verdict in columns)
    return Evidence.FORMAT if fits else Evidence.NONE


def _winners(row: Row, by_name: bool) -> Iterator[tuple[str, str, Outcome]]:
    if not (cell := row["winner"].strip()):
        return
    left, right = filled(row, "left"), filled(row, "right")
    names = {left: Outcome.FIRST, right: Outcome.SECOND}
    word = plain_name(cell) if not cell.startswith("-") else cell
    outcome = (names.get(cell) if by_name else _SIDES.get(word)) or _TIES.get(word) or names.get(cell)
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


def _read(source: Source, options: ReadOptions) -> Corpus:
    sheet = read_table(source, options, _COLUMNS | _FURTHER, ("left", "right"))
    if not sheet.has("winner") and not (sheet.has("left_rank") and sheet.has("right_rank")):
        raise source.error(
            "It has neither a winner nor two ranks", remedy="Choose a column (--column winner=HEADER)."
        )
    # Systems may be called A and B, or 1 and 2, and so may the sides: the whole column decides.
    decided = [row for row in sheet.rows if plain_name(row["winner"]) not in ("", *_TIES)]
    by_name = all(row["winner"].strip() in (row["left"].strip(), row["right"].strip()) for row in decided)
    wanted = language_code(options.settings.get("lang", ""))
    ledger, idle = Ledger(), 0
    for row in sheet.rows:
        if wanted and row["trglang"].strip() and language_code(row["trglang"]) != wanted:
            continue
        found = _winners(row, by_name) if sheet.has("winner") else _ranks(row)
        pairs = [pair for pair in found if pair[0] != pair[1]]
        idle += not pairs
        languages = "-".join(filter(None, (row["srclang"].strip(), row["trglang"].strip())))
        key = row["segment"].strip()
        item = Item(row["source"], key, {"languages": languages} if languages else {})
        repeat, automatic = (
            row[flag].strip().lower() in ("yes", "true", "1") for flag in ("repeat", "automatic")
        )
        for left, right, outcome in pairs:
            segment = ledger.segment((languages, key or item.text or row.line), item, row)
            judgment = Judgment(Protocol.PREFERENCE, left, right, outcome, repeat=repeat, automatic=automatic)
            ledger.add(segment, row["judge"].strip() or source.stem, judgment)
    if idle:
        ledger.notes.append(f"Rows that give no verdict on two different systems were left out: {idle:,}.")
    if not sheet.has("segment") and not sheet.has("source"):
        ledger.notes.append("No column names the segment, so every row counts as independent of the others.")
    return ledger.corpus({"protocol": "preference"})


PREFERENCES = Format(
    "preferences",
    "Table of pairs with a winner or ranks",
    TABLE_SUFFIXES,
    _evidence,
    _read,
    columns=tuple(_COLUMNS),
)
