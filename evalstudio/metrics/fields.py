"""Scores for a field's values, by the type of the field, whatever it is about.

A system that never gives a field a value gets no score, since its blanks would pass for right answers where
most values are blank.
"""

import math
from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as default

import numpy as np

from evalstudio.annotations.answers import Status
from evalstudio.annotations.field_pairing import paired_subjects
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, FieldType, Subject
from evalstudio.core.scores import MATCH, Finding, Metric
from evalstudio.core.text.unicode_forms import NFC, in_form
from evalstudio.metrics.measure import (
    Array,
    Breakdown,
    Case,
    CaseMeasure,
    Measure,
    precision_recall_f1,
    ratio,
)

_MACRO_F1 = Metric(
    "macro_f1",
    "Macro F1",
    "The mean of the labels' F1, so that a rare label weighs like a common one. As in scikit-learn, a label "
    "that only the system uses counts too, with an F1 of 0.",
)
_ONE_CHOICE = (
    Metric("accuracy", "Accuracy", "The share that have the gold's label."),
    _MACRO_F1,
    Metric("weighted_f1", "Weighted F1", "The mean of the labels' F1, each by how often the gold has it."),
    Metric(
        "mcc",
        "MCC",
        "Matthews correlation: 1 if all are right, and 0 for guessing or always giving one label.",
        proportion=False,
        limits=(-1, 1),
    ),
)
_SEVERAL_CHOICES = (
    Metric("exact_match", "Exact match", "The share that have all the gold's labels, and no other."),
    Metric("micro_f1", "Micro F1", "The harmonic mean of precision and recall, over all labels given."),
    _MACRO_F1,
)
_OF_EACH_LABEL = (
    Metric("f1", "F1", "The harmonic mean of a label's precision and recall."),
    Metric("precision", "Precision", "Of those that the system gives a label, the share that have it."),
    Metric("recall", "Recall", "Of those that have a label in the gold, the share that the system finds."),
)
_ERROR = Metric("", "", "", higher_is_better=False, proportion=False, limits=(0, math.inf))
_NUMBERS = (
    replace(_ERROR, name="mae", title="MAE", description="The mean distance from the gold's number."),
    replace(_ERROR, name="rmse", title="RMSE", description="The root of the mean squared distance from it."),
    Metric(
        "pearson",
        "Pearson's r",
        "The correlation with the gold's numbers.",
        proportion=False,
        undefined="the numbers do not vary",
        limits=(-1, 1),
    ),
)
_TEXTS = (
    Metric("exact_match", "Exact match", "The share whose text is the gold's, but for spaces around it."),
)

Values = tuple[str, ...]
Compared = tuple[Values, Values, Sequence[Span]]
"""The gold's values and the system's for one subject, and the gold's spans for it."""


@dataclass(frozen=True, slots=True)
class ScoredField:
    """A field, with what its scores depend on beyond a single item."""

    field: Field
    is_named: bool = True
    """Whether its metrics bear its name, as in `gender.accuracy`."""
    usual_labels: frozenset[str] = frozenset()
    """The labels of the subjects to which the gold ever gives a value."""
    spelling: Mapping[str, str] = default(default_factory=dict)
    """What to take a value for, where the user has said that it is another's spelling."""
    unscored: frozenset[str] = frozenset()
    """The systems that never give it a value."""

    @property
    def may_be_blank(self) -> bool:
        """Whether giving no value is an answer, as where no topic applies or a span is not negated."""
        field = self.field
        is_flag = field.type is FieldType.CHOICE and field.subject is not Subject.ITEM
        return not field.required and (is_flag or field.type is FieldType.CHOICES)

    def spelt(self, values: Values) -> Values:
        """Several values for a field that takes one are a single wrong value."""
        if self.spelling:
            values = tuple(sorted({self.spelling.get(value, value) for value in values}))
        return (" | ".join(values),) if values[1:] and self.field.type is not FieldType.CHOICES else values

    def compared(self, case: Case) -> Iterator[Compared]:
        """The subjects that both sides have, and for which the gold has an answer."""
        field = self.field
        if field.subject is Subject.ITEM:
            expected, given = (
                tuple([value.value for value in side.field_values if value.field == field.name])
                for side in (case.gold, case.answer)
            )
            if expected or self.may_be_blank:
                yield self.spelt(expected), self.spelt(given), ()
            return
        for paired in paired_subjects(field, (case.gold, case.answer)):
            if len(paired) == 2 and field.applies_to((gold := paired[0]).label):
                answer = paired[1]
                # Agreeing that places have no gender must not raise the accuracy of gender.
                is_asked = bool(answer.values) or gold.label in self.usual_labels
                if gold.values or (self.may_be_blank and is_asked):
                    yield self.spelt(gold.values), self.spelt(answer.values), gold.spans


class FieldMeasure(Measure):
    """Its first count is that of the subjects compared."""

    def __init__(self, scored: ScoredField, metrics: Iterable[Metric], rules: str) -> None:
        self.scored, self.field, self.unscored = scored, scored.field, scored.unscored
        self.metrics = tuple(map(self._own, metrics))
        subject = self.field.subject
        parts = [
            f"field:{self.field.name}",
            "" if subject is Subject.ITEM else f"on:shared-{subject}s",
            rules,
        ]
        if scored.spelling:
            parts.append("read:" + ",".join(map("=".join, sorted(scored.spelling.items()))))
        self.signature = "|".join(filter(None, parts))

    def _own(self, metric: Metric) -> Metric:
        name, subject = self.field.name, self.field.subject
        metric = replace(metric, field=name)
        if subject is not Subject.ITEM:
            shared = f"{metric.description} Over the {subject}s that both the gold and the system marked."
            undefined = f"the system has none of the gold's {subject}s, or {metric.undefined}"
            metric = replace(metric, description=shared, undefined=undefined, noun=f"shared {subject}")
        if not self.scored.is_named:
            return metric
        return replace(metric, name=f"{name}.{metric.name}", title=f"{metric.title} of {name}")

    @property
    def identity(self) -> Hashable:
        return super().identity, self.field, self.scored.usual_labels

    def size(self, metric: str, totals: Array) -> int:
        return int(totals[0])

    def findings(self, case: Case) -> Iterator[Finding]:
        """Where the system's values agree with the gold's and where they differ."""
        name = self.field.name
        for expected, given, spans in self.scored.compared(case):
            start, end = (spans[0].start, spans[0].end) if spans else (None, None)
            if self.field.subject is Subject.RELATION:
                start, end = min(span.start for span in spans), max(span.end for span in spans)
            for gold, answer in self._value_pairs(expected, given):
                fault = "missing" if not answer else "wrong" if gold else "extra"
                kind = MATCH if self._same(gold, answer) else f"{fault} {name}"
                labels = (gold, answer) if self.label_metrics else ("", "")
                yield Finding(kind, start, end, gold, answer, *labels, field=name)

    def _value_pairs(self, expected: Values, given: Values) -> list[tuple[str, str]]:
        if self.field.type is not FieldType.CHOICES:
            return [("".join(expected), "".join(given))]
        return [
            (value * (value in expected), value * (value in given)) for value in sorted({*expected, *given})
        ]

    @abstractmethod
    def _same(self, gold: str, answer: str) -> bool: ...


class ChoiceMeasure(FieldMeasure):
    """Counts the subjects, and those whose values are all right; then for each label, how often the gold has
    it, the system, and both. `labels` must hold every value that the cases use."""

    def __init__(self, scored: ScoredField, labels: Sequence[str]) -> None:
        self._several = scored.field.type is FieldType.CHOICES
        metrics = _SEVERAL_CHOICES if self._several else _ONE_CHOICE
        super().__init__(scored, metrics, "macro:gold-or-system")
        self.label_metrics = tuple(map(self._own, _OF_EACH_LABEL))
        self.labels = labels
        self.width = 2 + 3 * len(labels)

    def _same(self, gold: str, answer: str) -> bool:
        return gold == answer

    def count(self, cases: Sequence[Case]) -> Array:
        column = {label: 2 + 3 * index for index, label in enumerate(self.labels)}
        cells: list[int] = []
        for row, case in zip(range(0, len(cases) * self.width, self.width), cases, strict=True):
            for expected, given, _ in self.scored.compared(case):
                cells.append(row)
                if expected == given and case.answer.status is not Status.NOT_STARTED:
                    cells.append(row + 1)
                for value in expected:
                    cells.append(row + column[value])
                for value in given:
                    cells.append(row + column[value] + 1)
                    if value in expected:
                        cells.append(row + column[value] + 2)
        counts = np.zeros(len(cases) * self.width)
        np.add.at(counts, np.array(cells, dtype=np.intp), 1.0)
        return counts.reshape(len(cases), self.width)

    def score(self, totals: Array) -> Mapping[str, Array]:
        size, right = totals[..., 0], totals[..., 1]
        gold, given, both = (totals[..., 2 + part :: 3] for part in range(3))
        label_f1 = ratio(2 * both, gold + given, 0.0)
        macro = ratio(label_f1.sum(-1), (gold + given > 0).sum(-1))
        if self._several:
            values = [ratio(right, size), ratio(2 * both.sum(-1), (gold + given).sum(-1)), macro]
        else:
            weighted = ratio((label_f1 * gold).sum(-1), gold.sum(-1))
            values = [ratio(right, size), macro, weighted, _matthews(size, right, gold, given)]
        return dict(zip((metric.name for metric in self.metrics), values, strict=True))

    def score_each(self, counts: Array) -> Mapping[str, Array]:
        scores = dict(self.score(counts))
        if not self._several:  # One label correlates with nothing.
            name = self.metrics[-1].name
            scores[name] = np.where(counts[..., 0] > 1, scores[name], np.nan)
        return scores

    def by_label(self, totals: Array) -> Mapping[str, Breakdown]:
        gold, given, both = (totals[..., 2 + part :: 3] for part in range(3))
        precision, recall, f1 = precision_recall_f1(gold, given, both)
        named = list(
            zip((metric.name for metric in self.label_metrics), (f1, precision, recall), strict=True)
        )
        return {
            label: Breakdown({name: value[..., index] for name, value in named}, gold[..., index])
            for index, label in enumerate(self.labels)
        }


def _matthews(size: Array, right: Array, gold: Array, given: Array) -> Array:
    """Gorodkin's form for any number of labels. No value is one more label."""
    gold, given = (np.concatenate([side, (size - side.sum(-1))[..., None]], -1) for side in (gold, given))
    spread = (size**2 - (gold**2).sum(-1)) * (size**2 - (given**2).sum(-1))
    value = ratio(right * size - (gold * given).sum(-1), np.sqrt(np.maximum(spread, 0)), 0.0)
    return np.where(size > 0, value, np.nan)


def as_number(value: str) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if abs(number) < 1e100 else None


class NumberMeasure(FieldMeasure, CaseMeasure):
    """Where a system gives no number, it is taken to give the end of the gold's range that is farther off."""

    width = 9

    def __init__(self, scored: ScoredField, gold: Collection[float]) -> None:
        low, high = min(gold), max(gold)
        self._range = (low, high) if low < high else (low - 1, high + 1)
        super().__init__(scored, _NUMBERS, "missing:farther-of-{:g},{:g}".format(*self._range))

    def _same(self, gold: str, answer: str) -> bool:
        return as_number(gold) == as_number(answer)

    def count_case(self, case: Case) -> Sequence[float]:
        # Sums of squares lose their digits unless the numbers lie around 0.
        (low, high), totals = self._range, [0.0] * self.width
        middle = (low + high) / 2
        for expected, given, _ in self.scored.compared(case):
            if (gold := as_number(expected[0])) is None:
                continue
            answer = as_number("".join(given))
            x, y = gold - middle, ((low if gold > middle else high) if answer is None else answer) - middle
            counts = (1, answer is None, abs(x - y), (x - y) ** 2, x, y, x * x, y * y, x * y)
            totals = [total + count for total, count in zip(totals, counts, strict=True)]
        return totals

    def score(self, totals: Array) -> Mapping[str, Array]:
        size, _, distance, squared, x, y, xx, yy, xy = np.moveaxis(totals, -1, 0)
        spreads = (size * squares - total**2 for squares, total in ((xx, x), (yy, y)))
        # What rounding leaves of a constant's variance is none.
        of_x, of_y = (np.where(s > 1e-12 * size * sq, s, 0) for s, sq in zip(spreads, (xx, yy), strict=True))
        pearson = np.clip(ratio(size * xy - x * y, np.sqrt(of_x) * np.sqrt(of_y)), -1, 1)
        values = ratio(distance, size), np.sqrt(np.maximum(ratio(squared, size), 0)), pearson
        return dict(zip((metric.name for metric in self.metrics), values, strict=True))

    def remarks(self, totals: Array) -> list[str]:
        if not totals[1]:
            return []
        low, high = self._range
        return [
            f"{self.field.name} has no number in {int(totals[1]):,} of {int(totals[0]):,} cases. Each counts "
            f"as whichever of {low:g} and {high:g} is farther from the gold."
        ]


class TextMeasure(FieldMeasure, CaseMeasure):
    width = 2

    def __init__(self, scored: ScoredField) -> None:
        super().__init__(scored, _TEXTS, f"unicode:{NFC}")

    def _same(self, gold: str, answer: str) -> bool:
        return in_form(gold.strip(), NFC) == in_form(answer.strip(), NFC)

    def count_case(self, case: Case) -> Sequence[float]:
        same = [self._same("".join(gold), "".join(given)) for gold, given, _ in self.scored.compared(case)]
        return len(same), sum(same)

    def score(self, totals: Array) -> Mapping[str, Array]:
        return {self.metrics[0].name: ratio(totals[..., 1], totals[..., 0])}
