"""The measures that a dataset's fields add to those of its task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import LayerAnswers
from evalstudio.annotations.field_pairing import subjects_of
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.core.datasets import Field, FieldType, Subject
from evalstudio.core.results import counted
from evalstudio.formats.field_columns import value_order
from evalstudio.formats.labels.spelling import case_twins, respelling
from evalstudio.metrics.fields import (
    ChoiceMeasure,
    FieldMeasure,
    NumberMeasure,
    ScoredField,
    TextMeasure,
    as_number,
)
from evalstudio.tasks.task import ScoringInput, Task

_MOST_LISTED = 8


@dataclass(slots=True)
class _FieldUse:
    """What one layer gives a field."""

    values: dict[tuple[str, ...], None] = field(default_factory=dict)
    labels: set[str] = field(default_factory=set)
    """Of the subjects that have a value."""

    @classmethod
    def of(cls, asked: Field, answers: Sequence[Answer]) -> "_FieldUse":
        use = cls()
        for answer in answers:
            if asked.subject is Subject.ITEM:
                use.values[tuple([v.value for v in answer.field_values if v.field == asked.name])] = None
            elif answer.spans:
                for _, subject in subjects_of(asked, answer):
                    if subject.values:
                        use.values[subject.values] = None
                        use.labels.add(subject.label)
        use.values.pop((), None)
        return use

    def spelt(self, scored: ScoredField) -> set[str]:
        return {value for values in self.values for value in scored.spelt(values)}


def scored_fields(fields: Sequence[Field]) -> list[Field]:
    """Links and judgments of outputs have measures of their own."""
    return [
        each
        for each in fields
        if each.subject is not Subject.OUTPUT and (each.subject, each.type) != (Subject.SPAN, FieldType.ENTRY)
    ]


def _uses(scoring: ScoringInput, alone: bool) -> Iterator[tuple[ScoredField, _FieldUse, list[_FieldUse]]]:
    """Each field that the gold answers, with what the gold gives it and what each system does.

    `alone` is true where fields are all that is scored, so that a single one need not be named.
    """
    fields = scored_fields(scoring.corpus.all_fields) if scoring.golds else []
    for asked in fields:
        if not (gold := _FieldUse.of(asked, scoring.golds[0].answers)).values:
            continue
        systems = [_FieldUse.of(asked, system.answers) for system in scoring.systems]
        given = dict.fromkeys(value for use in (gold, *systems) for values in use.values for value in values)
        spelling = respelling(given, asked.values, scoring.settings) if _has_labels(asked) else {}
        scored = ScoredField(
            asked,
            not alone or len(fields) > 1,
            frozenset(asked.labels or gold.labels),
            {value: name for value, name in spelling.items() if value in given},
            frozenset(
                s.layer.name for s, use in zip(scoring.systems, systems, strict=True) if not use.values
            ),
        )
        yield scored, gold, systems


def _has_labels(asked: Field) -> bool:
    """A choice among no values is free text."""
    return asked.type is FieldType.CHOICES or (asked.type is FieldType.CHOICE and bool(asked.values))


def field_measures(task: Task, scoring: ScoringInput) -> list[FieldMeasure]:
    """One for each field that the gold and a system answer."""
    measures: list[FieldMeasure] = []
    for scored, gold, systems in _uses(scoring, task.kinds == (FIELD_VALUES,)):
        if not any(use.values for use in systems):
            continue
        if _has_labels(scored.field):
            used = set().union(*(use.spelt(scored) for use in (gold, *systems)))
            declared = [value for value in scored.field.values if value in used]
            measures.append(ChoiceMeasure(scored, declared + sorted(used - set(declared), key=value_order)))
        elif scored.field.type is not FieldType.NUMBER:
            as_text = replace(scored.field, type=FieldType.TEXT)
            measures.append(TextMeasure(replace(scored, field=as_text)))
        elif numbers := [number for value in gold.spelt(scored) if (number := as_number(value)) is not None]:
            measures.append(NumberMeasure(scored, numbers))
    return measures


def field_warnings(scoring: ScoringInput) -> list[str]:
    """Systems without values, labels that the gold lacks, and items without a value."""
    warnings = []
    for scored, gold, uses in _uses(scoring, False):
        name, known = scored.field.name, gold.spelt(scored)
        if blank := _blank_items(scored, scoring.golds[0], scoring.golds[0]):
            warnings.append(
                f"The gold gives no {name} for {counted(blank, 'item')}, which its scores leave out."
            )
        for system, use in zip(scoring.systems, uses, strict=True):
            who = system.layer.name
            if not use.values:
                warnings.append(f"{who} gives no value for {name}, and has no score for it.")
                continue
            if _has_labels(scored.field) and (unknown := sorted(use.spelt(scored) - known, key=value_order)):
                warnings.append(_unknown_labels(who, name, unknown, known))
            if scored.field.type is not FieldType.NUMBER and (
                blank := _blank_items(scored, system, scoring.golds[0])
            ):
                warnings.append(f"{who} gives no {name} for {counted(blank, 'item')}; that counts as wrong.")
    return warnings


def _unknown_labels(system: str, name: str, unknown: Sequence[str], known: set[str]) -> str:
    listed = ", ".join(value[:40] for value in unknown[:_MOST_LISTED])
    listed += f" and {len(unknown) - _MOST_LISTED:,} more" * (len(unknown) > _MOST_LISTED)
    warning = f"{system} gives {name} values that the gold never does: {listed}. Each lowers macro F1."
    if twins := case_twins(unknown, known):
        warning += f" {twins[0]} and {twins[1]} differ only in case, and count as two."
    return warning


def _blank_items(scored: ScoredField, layer: LayerAnswers, gold: LayerAnswers) -> int:
    """How many of its finished items need a value and have none."""
    if scored.field.subject is not Subject.ITEM or scored.may_be_blank:
        return 0

    def has_value(answer: Answer) -> bool:
        return any(value.field == scored.field.name for value in answer.field_values)

    pairs = zip(layer.answers, gold.answers, strict=True)
    return sum(a.done and not has_value(a) and (layer is gold or has_value(g)) for a, g in pairs)
