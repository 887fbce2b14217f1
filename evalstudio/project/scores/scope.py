"""Which layers and items of a dataset are scored, and why the other items are left out."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from operator import attrgetter, getitem

import numpy as np

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Settings
from evalstudio.core.distinct import distinct_objects, distinct_rows
from evalstudio.core.errors import InputError
from evalstudio.core.results import counted
from evalstudio.metrics.measure import Case
from evalstudio.project.scores.scored_layers import ScoredLayers
from evalstudio.project.scores.selection import (
    NO_GOLD,
    Names,
    NothingToScore,
    as_gold,
    listed,
    names,
    select_layers,
    settings_for,
    with_derived_fields,
    without_gold,
)
from evalstudio.project.scores.slices import Indices, SliceFields, Where, describe
from evalstudio.tasks.task import ScoringInput, Task


class ScoringScope:
    """Items go by their position in the corpus, and systems by theirs in `systems`."""

    def __init__(
        self,
        task: Task,
        corpus: Corpus,
        gold: Names,
        systems: Names,
        settings: Settings | None,
        metrics: Names,
    ) -> None:
        corpus = with_derived_fields(task, corpus, gold, settings)
        self.task, self.items = task, corpus.items
        self.noun = task.noun(corpus.items)
        self.settings = settings_for(task, corpus, settings)
        self.fields = SliceFields(corpus.items)
        layers = select_layers(task, corpus, gold, systems)
        systems_alone = without_gold(task, corpus, layers, names(metrics), self.settings)
        if task.needs_gold and not (layers.golds or systems_alone):
            raise NothingToScore(NO_GOLD)
        if not layers.systems:
            raise NothingToScore("There is no system to score. Import a system's answers, or run a model.")
        self.lacks_gold = bool(systems_alone)
        """The task's own metrics and findings need gold, and there is none."""
        self._layers = layers = systems_alone or layers
        self.layer_notes = layers.notes
        self.golds = [gold.layer.name for gold in layers.golds]
        self.systems = [system.layer.name for system in layers.systems]
        self._gold = [[as_gold(task, a, self.settings) for a in gold.answers] for gold in layers.golds]
        self._answers = [system.answers for system in layers.systems]
        golds = [LayerAnswers(g.layer, answers) for g, answers in zip(layers.golds, self._gold, strict=True)]
        self._scored = ScoredLayers([*golds, *layers.systems])
        scored, first = self._scored.layers, len(golds)
        self.scoring = ScoringInput(corpus, scored[:first], scored[first:], self.settings, names(metrics))
        # Gold that does not count has become `NO_ANSWER`.
        done = self._scored.where(attrgetter("done"))
        self._has_gold, self._finished = np.asarray(done[:first].any(axis=0) | (not golds)), done[first:]
        complete = [not system.may_be_partial for system in layers.systems]
        self._included = self._finished.T | np.array(complete, dtype=np.bool_)
        """By item and system, whether the answer counts. A partial system's unfinished answers do not."""
        for column in np.flatnonzero(complete).tolist():
            gaps = np.flatnonzero(~self._finished[column]).tolist()
            self._included[gaps, column] = list(map(layers.systems[column].is_scored_on, gaps))

    def refresh(self, indices: Sequence[int]) -> None:
        """Take in edits that were made to the corpus's answers to these items."""
        for index in indices:
            for answers, gold in zip(self._gold, self._layers.golds, strict=True):
                answers[index] = as_gold(self.task, gold.answers[index], self.settings)
            self._has_gold[index] = not self._gold or any(gold[index] is not NO_ANSWER for gold in self._gold)
            self._finished[:, index] = [answers[index].done for answers in self._answers]
            self._included[index] = [system.is_scored_on(index) for system in self._layers.systems]
        self._scored.refresh(indices)

    def cases(self, index: int) -> list[Case]:
        """The item at this position, as each system answered it."""
        return self.cases_at([index] * len(self.systems), range(len(self.systems)))

    def case(self, index: int, system: int) -> Case:
        return self.cases_at([index], [system])[0]

    def cases_at(self, indices: Sequence[int], systems: Sequence[int]) -> list[Case]:
        """For each item in turn, as the system beside it answered it."""
        golds = zip(*[map(gold.__getitem__, indices) for gold in self._gold], strict=True)
        answers = map(getitem, map(self._answers.__getitem__, systems), indices)
        items = map(self.items.__getitem__, indices)
        return list(map(Case, items, golds if self._gold else repeat(()), answers))

    def distinct_cases(self, indices: Indices, systems: Indices, whole_item: bool) -> tuple[Indices, Indices]:
        """As `distinct_rows`, for cases that are the same where they are made of the same objects.

        Unless `whole_item`, only an item's tokens count.
        """
        golds, answers = np.split(self._scored.numbers, [len(self.golds)])
        items = indices if whole_item else self._tokenisations[indices]
        return distinct_rows([items, *golds[:, indices], answers[systems, indices]])

    @cached_property
    def _tokenisations(self) -> Indices:
        return distinct_objects([item.tokens for item in self.items])[1]

    def position(self, system: str) -> int:
        if system not in self.systems:
            raise InputError(
                f"{system!r} is not among the systems scored", remedy=f"Choose from {listed(self.systems)}."
            )
        return self.systems.index(system)

    def selected(self, where: Where | None = None) -> Indices:
        """The positions of the scored items that pass the filter."""
        return np.flatnonzero(self._has_gold & self.fields.passing(where))

    def shared(self, systems: Sequence[str], indices: Indices) -> Indices:
        """Those of these items on which all these systems are scored: fewer, if one is partial."""
        included = np.asarray(self._included.T[list(map(self.position, systems))].all(axis=0))
        return indices if included.all() else np.compress(included[indices], indices)

    def left_out(self, where: Where | None = None) -> dict[str, list[int]]:
        """The positions of the items that are not scored, by the status of their gold."""
        reasons: dict[str, list[int]] = {}
        for index in np.flatnonzero(~self._has_gold & self.fields.passing(where)).tolist():
            status = self._layers.golds[0].answers[index].status
            reasons.setdefault("absent" if status == "done" else str(status), []).append(index)
        return reasons

    def unfinished(self, system: str, where: Where | None = None) -> Indices:
        """The positions of the scored items that this system has not answered, or not finished."""
        indices = self.selected(where)
        return np.compress(~self._finished[self.position(system), indices], indices)

    def coverage(self, where: Where | None = None) -> str:
        """Which items were scored, and which were left out and why, as a sentence or two."""
        scored, total = len(self.selected(where)), counted(len(self.items), self.noun)
        text = f"Scored {'all' if scored == len(self.items) > 1 else f'{scored:,} of'} {total}"
        text += f" against {listed(self.golds)}" if self.golds else ""
        partial = len(self.shared(self.systems, self.selected(where))) < scored
        text += ", or as many as a partial system has finished." if partial else "."
        reasons = [f"{len(items):,} whose gold is {status}" for status, items in self.left_out(where).items()]
        if outside := int((~self.fields.passing(where)).sum()):
            reasons.append(f"{outside:,} outside the filter {describe(where)}")
        return f"{text} Left out: {', '.join(reasons)}." if reasons else text

    def require_items(self, where: Where | None) -> None:
        if not len(self.selected(where)):
            raise NothingToScore(f"{self.coverage(where)} Only items whose gold is done are scored.")

    def missing_answers(self, where: Where | None) -> Iterator[str]:
        """A warning for each system that has not finished every scored item."""
        indices = self.selected(where)
        of = f"of the {counted(len(indices), 'scored ' + self.noun)}"
        for system, answers in zip(self.systems, self._answers, strict=True):
            if (done := len(self.shared([system], indices))) < len(indices):
                yield f"{system} is partial: it has finished {done:,} {of}, and is scored on those."
                continue
            gaps = self.unfinished(system, where).tolist()
            missing = sum(not self.task.answered(answers[index]) for index in gaps)
            if missing:
                yield f"{system} has no answer for {missing:,} {of}; a missing answer counts as empty."
            if len(gaps) > missing:
                yield f"{system} has not finished {len(gaps) - missing:,} {of}; they count as they stand."
