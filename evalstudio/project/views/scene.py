"""What a view is asked to show, and what every view needs to show it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evalstudio.core.figures import Block, Line
from evalstudio.core.progress import Progress, silent
from evalstudio.core.scores import ALL, Metric
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.findings import Findings
from evalstudio.project.scores.lineup import system_colours
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.scores.slices import Indices

ERRORS = "*errors"
EVERYTHING = "*everything"


@dataclass(frozen=True, slots=True)
class Drill:
    """The part of a system's answers that lies behind one number."""

    system: str = ""
    metric: str = ""
    label: str | None = None
    group: tuple[str, str] | None = None
    """A field and its value."""
    cell: tuple[str, str] | None = None
    """The gold's label and the system's."""
    between: tuple[float, float] | None = None
    """The range of the items' own scores, with both ends."""
    about: str = ""
    """The part in words; empty for the whole."""

    @staticmethod
    def of_slice(system: str, metric: str, name: str, field: str, labels: bool) -> "Drill":
        if name == ALL:
            return Drill(system, metric)
        value = name[len(field) + 1 :]
        if labels:
            return Drill(system, metric, label=value, about=name)
        return Drill(system, metric, group=(field, value), about=name)


@dataclass(frozen=True, slots=True)
class Place:
    """An item to open in its pane."""

    item: int
    system: str
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True, slots=True)
class Query:
    """Whatever is empty, or no longer exists, is chosen by the view."""

    view: str = "leaderboard"
    choices: Choices = field(default_factory=Choices)
    metric: str = ""
    system: str = ""
    rival: str = ""
    by: str = ""
    plot: str = ""
    """For slices, `intervals` or `heat`."""
    kind: str = ERRORS
    search: str = ""
    order: tuple[str, bool] | None = None
    """The column that a long listing is sorted by, and whether downwards."""
    drill: Drill = Drill()


@dataclass(frozen=True, slots=True)
class Panel:
    blocks: Sequence[Block]
    query: Query
    """As the view completed it."""
    kinds: Sequence[tuple[str, int]] = ()
    """For errors, how many findings there are of each kind."""


@dataclass(frozen=True)
class Scene:
    comparison: Comparison
    findings: Findings
    query: Query
    intervals: bool = True
    progress: Progress = silent

    @cached_property
    def indices(self) -> Indices:
        return self.comparison.selected(self.query.choices.where)

    @cached_property
    def drilled(self) -> Indices:
        """The items behind the number that was clicked."""
        group = self.query.drill.group
        if group is None or group[0] not in self.comparison.fields.names:
            return self.indices
        return self.comparison.fields.groups(group[0], self.indices).get(group[1], np.empty(0, dtype=np.intp))

    @property
    def metric(self) -> Metric:
        metrics = self.comparison.metrics
        return metrics.get(self.query.metric) or metrics[self.comparison.headline]

    @property
    def noun(self) -> str:
        return self.comparison.noun

    @cached_property
    def ranking(self) -> list[str]:
        """The systems, best first, and the partial ones after the rest."""
        values = (
            self.comparison.counts(self.metric.name).estimate(self.indices, [self.metric.name]).values[:, 0]
        )
        systems = self.comparison.systems
        partial = [
            len(self.comparison.shared([system], self.indices)) < len(self.indices) for system in systems
        ]
        return [systems[index] for index in np.lexsort((-self.metric.sign * values, np.array(partial)))]

    @property
    def system(self) -> str:
        return self.query.system if self.query.system in self.comparison.systems else self.ranking[0]

    @cached_property
    def colours(self) -> dict[str, int]:
        return system_colours(self.comparison.scoring.corpus)


def chance(metric: Metric) -> Line | None:
    return None if metric.chance is None else Line(metric.chance * metric.scale, "chance")
