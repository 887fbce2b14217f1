"""A short, seeded run of the simulation in `benchmarks/intervals.py`."""

import numpy as np
import pytest

from benchmarks.intervals import accuracy, bradley_terry, f1, f1_by_randomization, kappa, mean, mqm, simulate


@pytest.mark.parametrize("documents", [10, 30, 100])
def test_intervals_cover_and_equal_systems_seldom_differ(documents):
    trials = (mean, accuracy, f1_by_randomization, mqm, bradley_terry, kappa)
    covered, rejected = np.array([simulate(trial, documents, 250, resamples=200) for trial in trials]).T
    assert 93 <= covered.mean() <= 97
    assert 2.5 <= rejected[:-1].mean() <= 6.5  # Kappa has no test.
    # Each alone is three standard errors of 250 runs from 95% and 5% at these limits.
    assert covered.min() >= 90.8
    assert rejected.max() <= 9.2


@pytest.mark.parametrize("documents", [2, 3, 4])
def test_very_few_documents_err_on_the_safe_side(documents):
    covered, rejected = simulate(f1, documents, 400, resamples=200)
    assert covered >= 93
    assert rejected <= 6


def test_resampling_items_would_not_cover():
    covered, rejected = simulate(f1, 30, 200, "item", 200)
    assert covered < 75
    assert rejected > 25
