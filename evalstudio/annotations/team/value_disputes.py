"""What a dataset's fields mean for disputes about their values."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import entities
from evalstudio.annotations.field_values import FIELD_VALUES, FieldValue
from evalstudio.annotations.team.attributes import attributes_as_values, every_value
from evalstudio.annotations.team.disputes import Alternative, Dispute, Vote
from evalstudio.core.datasets import Field, FieldType
from evalstudio.core.errors import InputError
from evalstudio.core.text.typed_numbers import number_spelling

_Question = tuple[str, int | None, str]


def question_of(value: FieldValue) -> _Question:
    """The field, and what it was asked about."""
    return value.field, value.subject, value.output


def comparable(field: Field | None, value: str) -> str:
    """The one spelling of a value: `2.50` is the number `2.5`."""
    if field is None or field.type is not FieldType.NUMBER:
        return value
    try:
        return number_spelling(value)
    except InputError:
        return value


def _labels(answer: Answer) -> dict[int, str]:
    """By id, what decides whether a field applies: a label, or a chain's type."""
    return {
        **{span.id: span.label for span in answer.spans},
        **{relation.id: relation.label for relation in answer.relations},
        **{each.chain.id: each.type for each in (entities(answer) if answer.chains else ())},
    }


class ValueVotes:
    """The annotators' values for the subjects that the gold has settled.

    `gold_ids` leads, for each annotator, from the ids of their annotations to the gold's.
    """

    def __init__(
        self,
        answers: Mapping[str, Answer],
        gold: Answer,
        gold_ids: Mapping[str, Mapping[int, int]],
        fields: Iterable[Field],
    ) -> None:
        self._fields = {field.name: field for field in fields}
        self._everyone = tuple(answers)
        narrowed = any(field.labels for field in self._fields.values())
        self._markers: defaultdict[int, dict[str, str]] = defaultdict(dict)
        """By the gold's id, who marked it, and with which label."""
        self._votes: defaultdict[_Question, dict[str, list[Vote]]] = defaultdict(lambda: defaultdict(list))
        self._several = {name for name, field in self._fields.items() if field.type is FieldType.CHOICES}
        self.some_wait = False
        """Whether any value is about something that is undecided or rejected."""
        gold_labels = _labels(gold) if narrowed else {}
        for name, answer in answers.items():
            ids, labels, seen = gold_ids[name], _labels(answer) if narrowed else {}, set[_Question]()
            for own, number in ids.items():
                self._markers[number][name] = labels.get(own, "")
            for value in every_value(answer):
                if question_of(value) in seen:
                    # An imported file may give several values where the scheme expects one.
                    self._several.add(value.field)
                seen.add(question_of(value))
                field, subject = self._fields.get(value.field), value.subject and ids.get(value.subject)
                if value.subject is not None and subject is None:
                    self.some_wait = True
                elif not (field and subject in gold_labels) or field.applies_to(gold_labels[subject or 0]):
                    text = comparable(field, value.value)
                    vote = FieldValue(value.field, text, subject, value.output, value.id, value.origin)
                    self._votes[question_of(vote)][text].append((name, vote))

    def groups(self) -> list[tuple[Alternative, ...]]:
        """A field's values are rivals, but each of several choices stands or falls by itself."""
        groups: list[tuple[Alternative, ...]] = []
        for (field, *_), by_value in self._votes.items():
            options = [Alternative(same[0][1], tuple(dict(same)), same) for same in by_value.values()]
            options.sort(key=lambda option: (-len(option.supporters), option.annotation.value))
            groups += [(option,) for option in options] if field in self._several else [tuple(options)]
        return groups

    def asked(self, value: FieldValue) -> Collection[str]:
        """Who could have given this value. Someone who did not mark its subject has no view."""
        if value.subject is None:
            return self._everyone
        field = self._fields.get(value.field)
        markers = self._markers[value.subject].items()
        return [name for name, label in markers if field is None or field.applies_to(label)]


def choices_for(
    values: Iterable[str], dispute: Dispute, disputes: Sequence[Dispute], gold: Answer
) -> list[tuple[Dispute, Alternative | None]]:
    """The decisions that leave the gold with just these values for the field and subject of a dispute."""
    model: FieldValue = dispute.options[0].annotation
    question, wanted = question_of(model), dict.fromkeys(filter(None, values))
    held = {v.value: v for v in attributes_as_values(gold).field_values if question_of(v) == question}
    choices: list[tuple[Dispute, Alternative | None]] = []
    decided = set[Hashable]()
    for each in (d for d in disputes if question_of(d.options[0].annotation) == question):
        option = next((o for o in each.options if o.annotation.value in wanted), None)
        choices.append((replace(each, chosen=option and held.get(option.annotation.value)), option))
        decided.update(
            o.annotation.value for o in each.options if o is option or o.annotation.value not in wanted
        )
    for text in (text for text in {**held, **wanted} if text not in decided):
        own = Alternative(replace(model, value=text, origin=""))
        options = () if text in wanted else (own,)
        choices.append((Dispute(FIELD_VALUES, options, (), held.get(text)), own if text in wanted else None))
    return choices
