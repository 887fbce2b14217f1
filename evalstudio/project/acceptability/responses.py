"""What raters said about a dataset's sentences, gathered from its studies and standardised."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from evalstudio.annotations.field_edits import values_of
from evalstudio.core.datasets import Dataset, Role
from evalstudio.core.items import Item
from evalstudio.core.rating_studies import (
    CONDITION,
    ITEM,
    OTHER_CONDITION,
)
from evalstudio.core.results import counted
from evalstudio.metrics.acceptability import z_scores
from evalstudio.metrics.human.questions import as_number
from evalstudio.project.acceptability import studies
from evalstudio.project.acceptability.studies import CHOICE, METHOD
from evalstudio.store.store import Store


@dataclass(frozen=True, slots=True)
class RaterResponse:
    study: str
    rater: str
    trial: Item
    value: float
    """The rating, or the number of the sentence that was chosen."""
    z: float | None
    """None for a choice, and for a rater whose ratings do not vary."""
    item: int | None
    """The index of the dataset's item. None for a filler, and for a sentence that is no longer there."""
    conditions: tuple[int, ...]
    """The index of each sentence's condition, as they were shown."""


def study_answers(store: Store, study: str) -> tuple[list[tuple[str, Item, float]], list[str]]:
    """Rater, trial and value of each finished answer, and notes on the others."""
    corpus, fields = store.corpus(study), store.fields.all(study)
    answers, unfinished = [], 0
    for layer in corpus.layers if fields else ():
        rater = layer.layer.name
        for trial, answer in zip(corpus.items, layer.answers, strict=True):
            if layer.layer.role is Role.ANNOTATOR and (values := values_of(answer, fields[0].name)):
                if answer.done and (value := as_number(values[:1])) is not None:
                    answers.append((rater, trial, value))
                else:
                    unfinished += 1
    notes = corpus.undecided_notes(corpus.layers)
    if unfinished:
        notes.append(f"Left out of {study}: {counted(unfinished, 'answer')}, flagged or not marked done.")
    return answers, notes


def gather_responses(
    store: Store, chosen: Sequence[Dataset], items: Sequence[Item]
) -> tuple[list[RaterResponse], list[str]]:
    """With notes on what does not count. A rater is standardised within each study, fillers included."""
    sentences = list(map(studies.sentences_of, items))
    is_choice = chosen[0].settings.get(METHOD) == CHOICE
    by_key = {item.key: index for index, item in enumerate(items)}
    by_text = {
        studies.trial_text([text for _, text in shown]): (index, tuple(place for place, _ in shown))
        for index, own in enumerate(sentences)
        for shown in permutations(enumerate(own.values()), 2 if is_choice else 1)
    }

    def place(trial: Item) -> tuple[int | None, tuple[int, ...]]:
        """Only the very sentences that were rated will do.

        They alone must serve where an item was renamed, or where the study was undone and a merge has
        brought its trials back without metadata.
        """
        names = [trial.meta[name] for name in (CONDITION, OTHER_CONDITION) if name in trial.meta]
        if (index := by_key.get(trial.meta.get(ITEM, ""))) is not None and {*names} <= {*sentences[index]}:
            own = sentences[index]
            if studies.trial_text([own[name] for name in names]) == trial.text:
                return index, tuple(map(list(own).index, names))
        is_filler = bool(names) and ITEM not in trial.meta
        return (None, ()) if is_filler else by_text.get(trial.text, (None, ()))

    responses, flat, notes, outdated = [], [], [], 0
    for study in chosen:
        answers, remarks = study_answers(store, study.name)
        notes += remarks
        by_rater = defaultdict(list)
        for rater, trial, value in answers:
            by_rater[rater].append((trial, value))
        for rater, own in by_rater.items():
            scores = None if is_choice else z_scores([value for _, value in own])
            flat += [rater] * (scores is None and not is_choice)
            for index, (given, value) in enumerate(own):
                trial, (item, conditions) = given, place(given)
                if item is None and ITEM in trial.meta:
                    outdated += 1
                if item is not None:
                    names = (list(sentences[item])[at] for at in conditions)
                    meta = dict(zip((CONDITION, OTHER_CONDITION), names, strict=False))
                    trial = replace(given, meta={ITEM: items[item].key, **meta})
                z = scores[index] if scores else None
                responses.append(RaterResponse(study.name, rater, trial, value, z, item, conditions))
    if outdated:
        notes.append(f"Left out: {counted(outdated, 'answer')} about sentences since edited or removed.")
    if flat:
        notes.append(f"Left out, since ratings that never vary cannot be standardised: {', '.join(flat)}.")
    return responses, notes
