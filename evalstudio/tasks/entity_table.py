"""The table of answers for named entities: a row for each span, with its verdict where there is gold."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import SPANS, Span
from evalstudio.annotations.team.record import credits_of
from evalstudio.core.datasets import Field, Subject
from evalstudio.core.tables import Cell, StreamedRows, Table
from evalstudio.formats.field_cells import FieldCellWriter
from evalstudio.formats.spans import span_table
from evalstudio.metrics.ner import scored_spans
from evalstudio.metrics.span_matching import SpanVerdict, compare_spans
from evalstudio.tasks.task import ScoringInput

_CONTEXT = 40
"""How many characters are exported on each side of a span. Excel spills more into the rows below."""
_REMEMBERED = 10_000
_UNMARKED = Span(0, 0)
_NOWHERE: tuple[Cell, ...] = (None, None, "", "", "", "")
_NO_ENTITIES = SpanVerdict("no entities", None, None)


def entity_verdicts(gold: Answer, answer: Answer, strict: bool) -> list[SpanVerdict]:
    if not (gold.spans or answer.spans):
        return []
    return compare_spans(*scored_spans(gold.spans, answer.spans, strict))


def entity_table(scoring: ScoringInput, strict: bool) -> Table:
    spans = [span for layer in scoring.systems for span in layer.annotations(SPANS)]
    used = sorted({name for span in spans if span.attributes for name, _ in span.attributes})
    declared = {f.name: f for f in scoring.corpus.all_fields if f.subject in (Subject.ITEM, Subject.SPAN)}
    declared |= {name: Field(name) for name in used if name not in declared}
    fields = FieldCellWriter(declared.values(), Subject.SPAN, span_table.TAKEN_NAMES)
    scored = any(span.probability is not None for span in spans)
    scored &= span_table.PROBABILITY not in fields.headers
    headers = [*fields.headers, *[span_table.PROBABILITY] * scored]
    rows = StreamedRows(partial(_rows, scoring, strict, fields, scored))
    return Table([*span_table.COLUMNS, *headers, *span_table.CLOSING_COLUMNS], rows)


def _rows(
    scoring: ScoringInput, strict: bool, fields: FieldCellWriter, scored: bool
) -> Iterator[Sequence[Cell]]:
    gold_layer = scoring.golds[0] if scoring.golds else None
    layers = [
        (each.answers, each.layer.name, str(each.layer.role or ""), each.may_be_partial)
        for each in scoring.systems
    ]
    gold_name = gold_layer and gold_layer.layer.name
    has_values, statuses = bool(fields.fields or scored), {status: str(status) for status in Status}
    # Answers recur, and so do their verdicts.
    remembered: dict[tuple[int, int], list[SpanVerdict]] = {}
    for index, item in enumerate(scoring.corpus.items):
        # Only an item's first row holds its text: that is enough to read the table back.
        key, text, whole_text = item.key, item.text, item.text
        gold = gold_layer.answers[index] if gold_layer and gold_layer.answers[index].done else None
        # By the object's id, each span's place and context. Layers share the spans that they agree on.
        shown, spaced = {id(None): _NOWHERE}, _spacing(text)
        if len(remembered) > _REMEMBERED:
            remembered.clear()
        for answers, name, role, may_be_partial in layers:
            answer = answers[index]
            against = None if name == gold_name or (may_be_partial and not answer.done) else gold
            if (verdicts := remembered.get(pair := (id(against), id(answer)))) is None:
                verdicts = remembered[pair] = _verdicts(against, answer, strict)
            status, supporters = statuses[answer.status], credits_of(answer) if answer.decisions else None
            for kind, expected, span in verdicts:
                own = shown.get(id(span)) or shown.setdefault(id(span), _shown(text, span, spaced))
                other = own
                if expected is not span:
                    other = shown.get(id(expected)) or shown.setdefault(
                        id(expected), _shown(text, expected, spaced)
                    )
                marks, around = span or _UNMARKED, own if span else other
                row: tuple[Cell, ...] = (
                    key, name, role, status, own[0], own[1], own[2], own[3], kind,
                    other[0], other[1], other[2], other[3],
                    span_table.fragments_text(marks) if marks.fragments else "",
                    "yes" if marks.unsure else "", "yes" if marks.malformed else "", marks.origin, marks.note,
                    supporters.get(marks.id, "") if supporters else "", around[4], around[5], whole_text,
                )  # fmt: skip
                if has_values:
                    row = (*row[:-3], *fields.cells(answer, span), *[marks.probability] * scored, *row[-3:])
                yield row
                whole_text = ""


def _verdicts(gold: Answer | None, answer: Answer, strict: bool) -> list[SpanVerdict]:
    """An answer with no spans has a row too, or it could not be told from one that was never given."""
    if gold:
        verdicts = entity_verdicts(gold, answer, strict)
        if len(scored := [span for _, _, span in verdicts if span]) < len(answer.spans):
            rest = Counter(answer.spans) - Counter(scored)
            verdicts += [SpanVerdict("not scored", None, span) for span in rest.elements()]
    else:
        verdicts = [SpanVerdict("", None, span) for span in answer.spans]
    return verdicts or ([] if answer.status is Status.NOT_STARTED else [_NO_ENTITIES])


def _shown(text: str, span: Span | None, spaced: Callable[[str], str]) -> tuple[Cell, ...]:
    """Its start, end, text and label, and the words before and after it."""
    assert span
    start, end = span.start, span.end
    before, after = text[start - _CONTEXT if start > _CONTEXT else 0 : start], text[end : end + _CONTEXT]
    words = span.text(text) if span.fragments else text[start:end]
    return start, end, words, span.label, spaced(before), spaced(after)


def _spacing(text: str) -> Callable[[str], str]:
    """What leaves a part of this text with single spaces between its words, and none around them."""
    # The space is the only printable one of the characters that `split` splits at.
    return str.strip if text.isprintable() and "  " not in text else lambda part: " ".join(part.split())
