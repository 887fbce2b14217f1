"""How each part of an answer becomes rows of its table, and comes back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import Any

from evalstudio.annotations.chains import Chain
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.annotations.readings import Reading
from evalstudio.annotations.spans import Span, ordered
from evalstudio.annotations.trials import Result, Trial
from evalstudio.annotations.words import Word
from evalstudio.store.cells import pack, unpack, unpack_rows
from evalstudio.store.file import Row


@dataclass(frozen=True, slots=True)
class Ids:
    """Answers name labels and layers, and rows point at them, so that renaming changes one row."""

    label: Callable[[str], int]
    layer: Callable[[str], int]


Names = Mapping[int | None, str]
"""The name of each label and layer by its id; None stands for no name."""


@dataclass(frozen=True, slots=True)
class AnswerPart:
    table: str
    field: str
    """The field of `Answer` that the table holds."""
    encode: Callable[[Any, Ids], Iterable[Row]]
    """The field's value as rows, without their id, answer and position."""
    decode: Callable[[Sequence[Row], Names, Any], tuple[Any, ...]]
    """Those rows, with what earlier parts made of the same field, as the field's value."""
    sorted_by: str = "position"
    """Where this is not `position`, order follows from the values, so single rows can come and go."""


def _span_rows(spans: Iterable[Span], ids: Ids) -> Iterable[Row]:
    return [
        (
            s.start,
            s.end,
            ids.label(s.label) if s.label else None,
            pack(s.fragments),
            pack(s.attributes),
            s.note,
            s.unsure,
            s.origin,
            s.malformed,
            s.chain,
            pack(s.words),
            s.head,
        )
        for s in spans
    ]


def _spans(rows: Sequence[Row], names: Names, _: object) -> tuple[Span, ...]:
    return ordered(
        Span(
            start,
            end,
            names[label],
            unpack_rows(pieces) if pieces else (),
            unpack_rows(values) if values else (),
            note,
            unsure == 1,
            origin,
            malformed == 1,
            chain,
            unpack(words) if words else (),
            head,
        )
        for start, end, label, pieces, values, note, unsure, origin, malformed, chain, words, head in rows
    )


def _judgment_rows(judgments: Iterable[Judgment], ids: Ids) -> Iterable[Row]:
    for j in judgments:
        layers = (ids.layer(j.first), ids.layer(j.second) if j.second else None)
        yield (
            j.protocol,
            *layers,
            j.outcome,
            j.value,
            j.comment,
            j.seconds,
            j.skipped,
            j.automatic,
            j.repeat,
        )


def _judgments(rows: Sequence[Row], names: Names, _: object) -> tuple[Judgment, ...]:
    return tuple(
        Judgment(
            Protocol(protocol),
            names[first],
            names[second],
            Outcome(outcome) if outcome else None,
            value,
            (),
            comment,
            seconds,
            *map(bool, flags),
        )
        for protocol, first, second, outcome, value, comment, seconds, *flags in rows
    )


def _error_rows(judgments: Iterable[Judgment], _: Ids) -> Iterable[Row]:
    for index, judgment in enumerate(judgments):
        for e in judgment.errors:
            yield (index, e.start, e.end, e.severity, e.category, e.in_source, e.comment)


def _with_errors(rows: Sequence[Row], _: Names, judgments: Sequence[Judgment]) -> tuple[Judgment, ...]:
    errors: list[list[ErrorSpan]] = [[] for _judgment in judgments]
    for index, start, end, severity, category, in_source, comment in rows:
        errors[index].append(ErrorSpan(start, end, severity, category, bool(in_source), comment))
    return tuple(replace(j, errors=tuple(own)) for j, own in zip(judgments, errors, strict=True))


_word_row = attrgetter(*(field.name for field in fields(Word)))

PARTS = (
    AnswerPart(
        "answer_texts",
        "texts",
        lambda texts, _: [(text,) for text in texts],
        lambda rows, *_: tuple(text for (text,) in rows),
    ),
    AnswerPart("spans", "spans", _span_rows, _spans, "start"),
    AnswerPart("rejected_spans", "rejected", _span_rows, _spans, "start"),
    AnswerPart(
        "chains",
        "chains",
        lambda chains, _: [(c.number, c.name, c.type, c.key, pack(c.antecedents)) for c in chains],
        lambda rows, *_: tuple(
            Chain(n, name, kind, key, unpack(parts)) for n, name, kind, key, parts in rows
        ),
        "number",
    ),
    AnswerPart(
        "words",
        "words",
        lambda words, _: map(_word_row, words),
        lambda rows, *_: tuple(Word(*row) for row in rows),
    ),
    AnswerPart("judgments", "judgments", _judgment_rows, _judgments),
    AnswerPart("error_spans", "judgments", _error_rows, _with_errors),
    AnswerPart(
        "readings",
        "readings",
        lambda readings, _: [
            (r.surprisal, r.entropy, r.certainty, pack(r.tokens), r.problem) for r in readings
        ],
        lambda rows, *_: tuple(
            Reading(bits, entropy, certainty, unpack_rows(tokens), problem)
            for bits, entropy, certainty, tokens, problem in rows
        ),
    ),
    AnswerPart(
        "trials",
        "trials",
        lambda trials, _: [(t.sample, t.test, t.result, t.message) for t in trials],
        lambda rows, *_: tuple(
            Trial(sample, test, Result(result), why) for sample, test, result, why in rows
        ),
    ),
)
