"""Users' own goodness functions, which are averaged over the items like any other metric."""

import inspect
import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

from evalstudio.annotations.answers import Answer
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.scores import Metric
from evalstudio.metrics.measure import Array, Case, Measure, ratio

ENTRY_POINTS = "evalstudio.goodness"

Function = Callable[[Any, Any, Any], float | None]
F = TypeVar("F", bound=Function)


@dataclass(frozen=True, slots=True)
class Goodness:
    function: Function
    metric: Metric
    tasks: tuple[str, ...]
    objects: bool
    version: str


_registered: dict[str, Goodness] = {}


def register_goodness(
    function: F,
    name: str = "",
    *,
    tasks: str | Collection[str] = (),
    higher_is_better: bool | None = True,
    proportion: bool = False,
    objects: bool = False,
    version: str = "",
) -> F:
    """Add `function(input, prediction, expected or None) -> number` to the metrics. Also a decorator.

    The arguments are plain text, or with `objects` an `Item` and two `Answer`s. A missing prediction
    is empty. The metric is the mean over the items, without those for which the function returns
    None. It applies to the `tasks` named, or to all. `version` goes into the signature.
    """
    name = name or getattr(function, "__name__", "")
    if not re.fullmatch(r"\w[\w@+.-]*", name):
        raise InputError(
            f"{name!r} cannot name a metric", remedy="Give a name of letters, digits and underscores."
        )
    description = (inspect.getdoc(function) or "Your own goodness function.").split("\n\n")[0]
    metric = Metric(
        name,
        name,
        f"{' '.join(description.split())} The mean over the items.",
        higher_is_better,
        proportion,
        "the function failed, or gave no number",
    )
    names = (tasks,) if isinstance(tasks, str) else tuple(tasks)
    _registered[name] = Goodness(function, metric, names, objects, version)
    return function


def goodness_for(task: str) -> list[Goodness]:
    load_entry_points()
    return [goodness for goodness in _registered.values() if not goodness.tasks or task in goodness.tasks]


@cache
def load_entry_points() -> list[str]:
    """Register the functions of installed packages, and say which could not be loaded."""
    from importlib.metadata import entry_points

    problems = []
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            function = entry.load()
            # A module that registers its function itself has chosen the options.
            if all(goodness.function is not function for goodness in _registered.values()):
                register_goodness(function, entry.name, version=entry.dist.version if entry.dist else "")
        except Exception as error:
            problems.append(
                f"The goodness function {entry.name} ({entry.value}) could not be loaded: {error}"
            )
    return problems


class GoodnessMeasure(Measure):
    """Counts: the sum of the values, how many there are, and on how many items the function failed."""

    width = 3

    def __init__(self, goodness: Goodness, show: Callable[[Item, Answer], str]) -> None:
        self._goodness = goodness
        self._show = show
        self.metrics = (goodness.metric,)
        version = f"|version:{goodness.version}" if goodness.version else ""
        self.signature = f"goodness:{goodness.metric.name}{version}"
        self._error: InputError | None = None

    def count(self, cases: Sequence[Case]) -> Array:
        counts = np.zeros((len(cases), self.width))
        first: InputError | None = None
        for row, case in zip(counts, cases, strict=True):
            try:
                value = self._value(case)
            except InputError as error:
                first = first or error
                row[2] = 1
            else:
                row[:2] = (0, 0) if math.isnan(value) else (value, 1)
        self._error = first or self._error
        return counts

    def failure(self, totals: Array) -> InputError | None:
        """An error of the function, if it failed on any item that went into these sums."""
        return self._error if totals[..., 2].any() else None

    def _value(self, case: Case) -> float:
        item = case.item
        gold = next((gold for gold in case.golds if gold.done), None)
        arguments: tuple[object, object, object] = (item, case.answer, gold)
        if not self._goodness.objects:
            arguments = (item.text, self._show(item, case.answer), gold and self._show(item, gold))
        place = f"The goodness function {self.metrics[0].name}, on the item {item.key or item.text[:40]!r},"
        try:
            result = self._goodness.function(*arguments)
            value = math.nan if result is None else float(result)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{place} failed with {type(error).__name__}: {error}",
                remedy="It must return a number, or None to leave the item out.",
            ) from error
        if math.isinf(value):
            raise InputError(f"{place} returned {value}", remedy="A mean needs finite numbers.")
        return value

    def score(self, totals: Array) -> dict[str, Array]:
        # A mean without the items that made it fail could pass for the whole.
        return {
            self.metrics[0].name: np.where(totals[..., 2] > 0, np.nan, ratio(totals[..., 0], totals[..., 1]))
        }

    def size(self, metric: str, totals: Array) -> int:
        return int(totals[1])
