"""Pass rates of generated programs."""

from collections.abc import Mapping, Sequence
from math import comb

import numpy as np

from evalstudio.annotations.code.problems import ALL_TESTS, passes, trials_by_sample
from evalstudio.core.results import counted
from evalstudio.core.scores import Metric
from evalstudio.metrics.measure import Array, Case, CaseMeasure, ratio

_NOT_RUN = "some samples have not been run"
_PROBLEMS, _UNRUN, _UNSPLIT, _TESTS, _SOLVED, _FIRST_K = range(6)
"""The places of the counts. `_UNSPLIT` marks a failure that does not say which tests failed. From `_FIRST_K`
on, each k has two: its pass@k, and whether there are fewer samples than k."""


def pass_at_k(samples: int, correct: int, k: int) -> float:
    """The unbiased chance that one of k samples is correct (Chen et al. 2021); NaN if there are fewer."""
    if not 0 < k <= samples:
        return float("nan")
    return (comb(samples, k) - comb(samples - correct, k)) / comb(samples, k)


class PassRates(CaseMeasure):
    """Means over problems. A problem with no sample counts as failed."""

    signature = "mean:problems|estimator:unbiased"

    def __init__(self, ks: Sequence[int]) -> None:
        self._ks = tuple(ks)
        self.width = _FIRST_K + 2 * len(ks)
        self.metrics = (
            Metric(
                "all_pass_rate",
                "All tests passed",
                "The share of problems with all tests passed. With several samples, a problem counts "
                "as the share of its samples that pass.",
                undefined=_NOT_RUN,
            ),
            Metric(
                "test_pass_rate",
                "Tests passed",
                "The mean over problems of the share of tests passed, averaged over each problem's samples.",
                undefined=f"{_NOT_RUN}, or their imported results do not say which tests failed",
            ),
            *(
                Metric(
                    f"pass@{k}",
                    f"pass@{k}",
                    f"The chance that at least one of {counted(k, 'sample')} passes all tests.",
                    undefined=f"{_NOT_RUN}, or a problem has fewer than {k}",
                )
                for k in ks
            ),
        )

    def count_case(self, case: Case) -> list[float]:
        row, samples = [0.0] * self.width, trials_by_sample(case.answer)
        row[_PROBLEMS], row[_UNRUN] = 1, sum(not trials for trials in samples)
        if not samples or row[_UNRUN]:
            return row
        shares = [passes(trials) / len(trials) for trials in samples]
        correct = shares.count(1.0)
        row[_UNSPLIT] = any(trials[0].test == ALL_TESTS and not passes(trials) for trials in samples)
        row[_TESTS], row[_SOLVED] = sum(shares) / len(samples), correct / len(samples)
        for index, k in enumerate(self._ks):
            short = k > len(samples)
            row[_FIRST_K + 2 * index + short] = 1 if short else pass_at_k(len(samples), correct, k)
        return row

    def score(self, totals: Array) -> Mapping[str, Array]:
        def mean(column: int, undefined_by: int = _UNRUN) -> Array:
            known = (totals[..., _UNRUN] == 0) & (totals[..., undefined_by] == 0)
            return np.where(known, ratio(totals[..., column], totals[..., _PROBLEMS]), np.nan)

        return {
            "all_pass_rate": mean(_SOLVED),
            "test_pass_rate": mean(_TESTS, _UNSPLIT),
            **{f"pass@{k}": mean(_FIRST_K + 2 * i, _FIRST_K + 2 * i + 1) for i, k in enumerate(self._ks)},
        }

    def remarks(self, totals: Array) -> list[str]:
        unrun = round(totals[_UNRUN])
        advice = "Choose Run tests in the window, or use `evalstudio run`."
        return [f"{counted(unrun, 'sample')} not yet run. {advice}"] if unrun else []
