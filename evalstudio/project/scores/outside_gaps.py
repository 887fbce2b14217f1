"""What a reader must know where an outside metric has not scored every answer."""

from collections import defaultdict
from collections.abc import Iterator

from evalstudio.core.results import counted
from evalstudio.metrics.outside import OutsideMeasure
from evalstudio.project.scores.counted_scope import CountedScope
from evalstudio.project.scores.selection import listed
from evalstudio.project.scores.slices import Indices


def outside_gaps(scope: CountedScope, indices: Indices) -> Iterator[str]:
    """A warning for each outside metric that lacks scores, which says how many each system lacks and why."""
    for name in scope.metrics:
        counts = scope.counts(name)
        if not isinstance(counts.measure, OutsideMeasure):
            continue
        systems_by_gap = defaultdict(list)
        for system, totals in zip(scope.systems, counts.totals(indices), strict=True):
            answered, scored = (len(scope.shared([system], indices, m)) for m in (None, name))
            if scored < answered:
                systems_by_gap[answered - scored, counts.measure.outdated(totals)].append(system)
        gaps = [
            f"{counted(lacking, scope.noun)} of {listed(systems, 4)}"
            + (f" ({outdated:,} scored when the texts were different)" if outdated else "")
            for (lacking, outdated), systems in sorted(systems_by_gap.items(), reverse=True)
        ]
        if gaps:
            yield (
                f"{name} has no score for {'; '.join(gaps)}. "
                f"Systems are compared on the {scope.noun}s that they share."
            )
