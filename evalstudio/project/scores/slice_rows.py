"""One slice's estimates as result rows, each with its signature."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product

from evalstudio.core.scores import Score
from evalstudio.metrics.outside import OutsideMeasure
from evalstudio.project.scores.counted_scope import CountedScope
from evalstudio.project.scores.counting import Estimates
from evalstudio.project.scores.inference import Inference
from evalstudio.project.scores.slices import Indices, Where, describe


def slice_rows(
    scope: CountedScope,
    name: str,
    indices: Indices,
    metrics: Sequence[str],
    where: Where | None,
    inference: Inference,
    intervals: bool,
    *,
    whole: bool = True,
    labels: bool = False,
) -> list[Score]:
    """For the items at `indices`, which make up the slice `name`: as a whole, for each label, or both."""
    shared = [f"gold:{','.join(scope.golds)}" if scope.golds else ""]
    shared += [f"where:{describe(where)}" if where else ""]
    tested = []
    if inference.test and len(scope.systems) > 1:
        tested = [
            scope.resampling.test_signature(inference.test),
            f"baseline:{scope.systems[inference.baseline]}",
        ]
    units = scope.units(indices)

    @cache
    def described(row: int, metric: str | None) -> tuple[int, list[str | None]]:
        """How many items a system is scored on, and its part of the signature."""
        done = scope.shared([scope.systems[row]], indices, metric)
        partial = len(done) < len(indices)
        share = f"partial:{len(done)}/{len(indices)}" * partial
        how = scope.resampling.signature(scope.units(done) if partial else units)
        # A model's layer records the settings with which it was run.
        return len(done), [scope.scoring.systems[row].layer.meta.get("signature"), share, *shared, how]

    columns: dict[str | None, dict[str, tuple[Estimates, int]]] = {}
    for counts in dict.fromkeys(map(scope.counts, metrics)):
        its_metrics = [metric for metric in metrics if scope.counts(metric) is counts]
        estimates = counts.estimate(
            indices, its_metrics, inference if intervals else None, whole=whole, labels=labels
        )
        for column, (label, metric) in enumerate(estimates.columns):
            columns.setdefault(label, {})[metric] = estimates, column
    rows = []
    for (label, by_metric), (row, system) in product(columns.items(), enumerate(scope.systems)):
        for metric in filter(by_metric.__contains__, metrics):
            estimates, column = by_metric[metric]
            part = name if label is None else f"{scope.task.label_noun}={label}"
            measure = scope.counts(metric).measure
            size, parts = described(row, metric if isinstance(measure, OutsideMeasure) else None)
            signature = "|".join(filter(None, [measure.signature, *parts, *tested]))
            score = estimates.score(
                row, column, scope.dataset, system, part, signature=signature, partial=size < len(indices)
            )
            meaning = scope.metrics.get(metric) or scope.label_metrics[metric]
            reason = meaning.undefined if size else "no item is scored"
            if system in measure.unscored:
                reason = f"{system} gives no value for {meaning.field}"
            rows.append(replace(score, reason=reason) if score.value is None else score)
    return rows
