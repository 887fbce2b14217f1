"""Where each system agrees with the gold and where it departs, item by item."""

from collections.abc import Callable, Hashable, Sequence
from itertools import product
from typing import Any, TypeVar

from evalstudio.core.progress import Progress, silent
from evalstudio.core.scores import MATCH, Finding
from evalstudio.metrics.links import SpanLinks
from evalstudio.metrics.measure import Case
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.selection import NO_GOLD, NothingToScore
from evalstudio.project.scores.slices import Indices
from evalstudio.tasks.relation_scoring import relation_findings

T = TypeVar("T")

NOTHING = "(nothing)"

_SYSTEMS_KEPT = 3
_DERIVED_KEPT = 8
_BEFORE, _AFTER = 22, 90
"""Characters around a finding: few before it, so that a narrow column still shows it."""


class Findings:
    """Each item's findings are worked out when first asked for, and kept until it is edited."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self._undirected = comparison.scoring.corpus.undirected
        self._kept: dict[str | None, list[Sequence[Finding] | None]] = {}
        self._link_measures: list[SpanLinks] = []
        self._field_measures: list[Hashable] = []
        """The identities of those that the kept findings came from."""
        self._derived: dict[tuple[Hashable, str], dict[int, Any]] = {}

    def forget(self, indices: Sequence[int]) -> None:
        for kept, index in product(self._kept.values(), indices):
            kept[index] = None
        for derived, index in product(self._derived.values(), indices):
            derived.pop(index, None)

    def derived(
        self,
        key: Hashable,
        system: str,
        indices: Sequence[int],
        make: Callable[[Case], T],
        progress: Progress,
    ) -> list[T]:
        """What `make` gives for a system's answer to each item. It is kept under `key` as findings are."""
        kept = self._derived[key, system] = self._derived.pop((key, system), {})
        if len(self._derived) > _DERIVED_KEPT:
            del self._derived[next(iter(self._derived))]
        position, missing = self.comparison.position(system), [i for i in indices if i not in kept]
        for done, index in enumerate(missing):
            progress(done, len(missing), f"Reading the answers of {system}")
            kept[index] = make(self.comparison.case(index, position))
        return [kept[index] for index in indices]

    def of(
        self, system: str | None, indices: Indices, progress: Progress = silent
    ) -> list[tuple[int, Finding]]:
        """A system's findings, each with its item's position.

        With None, the errors that every system makes alike, where it may be the gold that is wrong.
        """
        comparison = self.comparison
        if comparison.lacks_gold:
            raise NothingToScore(NO_GOLD)
        self._link_measures = [each for each in comparison.measures if isinstance(each, SpanLinks)]
        identities = [each.identity for each in (*comparison.field_measures, *self._link_measures)]
        if identities != self._field_measures:
            self._field_measures, self._kept = identities, {}
        position = None if system is None else comparison.position(system)
        kept = self._kept[system] = self._kept.pop(system, []) or [None] * len(comparison.items)
        if len(self._kept) > _SYSTEMS_KEPT:
            del self._kept[next(iter(self._kept))]
        wanted = comparison.shared(comparison.systems if system is None else [system], indices).tolist()
        missing = [index for index in wanted if kept[index] is None]
        for done, index in enumerate(missing):
            progress(done, len(missing), "Finding errors")
            kept[index] = self._shared(index) if position is None else self._find(index, position)
        return [(index, finding) for index in wanted for finding in kept[index] or ()]

    def _find(self, index: int, position: int) -> Sequence[Finding]:
        comparison = self.comparison
        case, system = comparison.case(index, position), comparison.systems[position]
        return (
            *comparison.task.findings(case, comparison.settings),
            *relation_findings(case, self._undirected),
            *(finding for each in self._link_measures for finding in each.findings(case)),
            *(
                f
                for each in comparison.field_measures
                if system not in each.unscored
                for f in each.findings(case)
            ),
        )

    def _shared(self, index: int) -> Sequence[Finding]:
        shared: Sequence[Finding] | None = None
        for position in range(len(self.comparison.systems)):
            case = self.comparison.case(index, position)
            if not self.comparison.task.answered(case.answer):
                return ()  # A missing answer does not suggest that the gold is wrong.
            errors = [finding for finding in self._find(index, position) if finding.kind != MATCH]
            shared = errors if shared is None else list(filter(set(errors).__contains__, shared))
            if not shared:
                return ()
        return shared or ()


def confusion_cell(gold_label: str, answer_label: str, kind: str) -> tuple[str, str]:
    """The row and the column. Only matches lie on the diagonal: other errors get a column for their kind."""
    if gold_label and gold_label == answer_label and kind != MATCH:
        return gold_label, f"({kind})"
    return gold_label or NOTHING, answer_label or NOTHING


def labelled_sides(finding: Finding) -> list[str]:
    """The gold and the answer. The label goes first, so that sorting gathers each label's errors."""
    sides = ((finding.gold_label, finding.gold), (finding.answer_label, finding.answer))
    return [(f"{label}: {text}" if label and not finding.field else text)[:2000] for label, text in sides]


def in_context(text: str, finding: Finding) -> str:
    """The finding in brackets among the words around it; the item's text if it has no place."""
    start, end = finding.start, finding.end
    if start is None or end is None:
        return text[:2000]
    before, after = text[max(0, start - _BEFORE) : start], text[end : end + _AFTER]
    if start > _BEFORE:
        before = "…" + before[before.find(" ") + 1 :]
    if end + _AFTER < len(text):
        after = (after[: after.rfind(" ")] if " " in after else after) + "…"
    return f"{before}⟦{text[start:end]}⟧{after}"
