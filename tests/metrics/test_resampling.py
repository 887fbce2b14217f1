from itertools import product

import numpy as np
import pytest
from scipy import stats

from evalstudio.core.scores import Metric
from evalstudio.metrics.intervals import Resampled
from evalstudio.metrics.measure import harmonic_mean, ratio
from evalstudio.metrics.resampling import USUAL, Resampling, bootstrap, holm, resample_weights
from evalstudio.project.scores.inference import Inference


def mean(totals):
    return ratio(totals[..., :1], totals[..., 1:])


def f1(totals):
    correct = totals[..., :1]
    return harmonic_mean(ratio(correct, totals[..., 1:2]), ratio(correct, totals[..., 2:]))


def as_counts(*systems):
    values = np.column_stack(systems).astype(float)
    return np.stack([values, np.ones_like(values)], axis=-1)


def infer(counts, statistic, resampling, test=None, proportion=False):
    items, metric = np.arange(len(counts)), Metric("", "", "", proportion=proportion)
    return Inference(resampling, items, test=test).run(items, counts, statistic, [metric])


def interval(counts, statistic, resampling=USUAL, proportion=False):
    return tuple(infer(counts, statistic, resampling, proportion=proportion)[:2, 0, 0])


def p_value(test, counts, statistic, resampling):
    return infer(counts, statistic, resampling, test)[2, 1, 0]


def tagger(generator, entities):
    """Finds 70% of the entities and invents 0.4 an item. With 2 an item, its true F1 is 2.8 / 3.8."""
    correct = generator.binomial(entities, 0.7)
    return np.column_stack([correct, correct + generator.poisson(0.4, len(entities)), entities])


TESTS = pytest.mark.parametrize("test", ["bootstrap", "randomization"])


@pytest.mark.parametrize("items", [3, 12, 150, 1100])
def test_the_interval_of_a_mean_is_students(items):
    values = np.random.default_rng(1).exponential(size=items)
    theirs = tuple(stats.ttest_1samp(values, 0).confidence_interval())
    ours = interval(as_counts(values), mean, Resampling(resamples=20_000))
    assert ours == pytest.approx(theirs, abs=0.1 * stats.sem(values))


@pytest.mark.parametrize(("right", "items"), [(100, 200), (199, 200), (2, 200), (997, 1000)])
def test_the_interval_of_a_proportion_is_wilsons(right, items):
    low, high = stats.binomtest(right, items).proportion_ci(method="wilson")
    ours = interval(as_counts(np.arange(items) < right), mean, Resampling(20_000), proportion=True)
    assert ours == pytest.approx((low, high), abs=0.02 * (high - low))


@pytest.mark.parametrize(("right", "items"), [(20, 20), (0, 20), (2, 2), (1500, 1500)])
def test_all_or_none_right_gets_the_exact_interval(right, items):
    theirs = tuple(stats.binomtest(right, items).proportion_ci(method="exact"))
    assert interval(as_counts(np.arange(items) < right), mean, proportion=True) == pytest.approx(theirs)


def test_a_constant_with_no_bounds_has_no_interval():
    assert np.isnan(interval(as_counts([7.3] * 20), mean)).all()


@TESTS
def test_p_value_agrees_with_scipy_on_a_mean(test):
    generator = np.random.default_rng(3)
    first = generator.normal(size=200)
    second = first + generator.normal(0.1, size=200)
    theirs = stats.permutation_test(
        [second - first], np.mean, permutation_type="samples", n_resamples=20_000, random_state=4
    ).pvalue
    assert 0.01 < theirs < 0.5
    ours = p_value(test, as_counts(first, second), mean, Resampling(10_000, 10_000))
    assert ours == pytest.approx(theirs, abs=0.015)


def test_randomization_approaches_the_exact_test_on_f1():
    generator = np.random.default_rng(5)
    entities = generator.poisson(2, 10) + 1
    first, second = tagger(generator, entities), tagger(generator, entities)

    def gap(swaps):
        swaps = np.array(swaps)[:, None]
        a, b = np.where(swaps, second, first), np.where(swaps, first, second)
        return abs(f1(a.sum(axis=0).astype(float)) - f1(b.sum(axis=0).astype(float)))[0]

    exact = np.mean([gap(swaps) >= gap([0] * 10) - 1e-12 for swaps in product([0, 1], repeat=10)])
    counts = np.stack([first, second], axis=1).astype(float)
    assert p_value("randomization", counts, f1, Resampling()) == pytest.approx(exact, abs=0.015)


@pytest.mark.parametrize("kind", ["mean", "f1"])
def test_intervals_cover_the_true_value_95_times_in_100(kind):
    generator, covered = np.random.default_rng(6), 0
    for seed in range(600):
        if kind == "mean":
            counts, statistic, truth = as_counts(generator.normal(3, size=150)), mean, 3
        else:
            counts = tagger(generator, generator.poisson(2, 150))[:, None].astype(float)
            statistic, truth = f1, 2.8 / 3.8
        low, high = interval(counts, statistic, Resampling(seed=seed), kind == "f1")
        covered += low <= truth <= high
    assert 0.925 <= covered / 600 <= 0.975


@TESTS
def test_equal_systems_are_told_apart_5_times_in_100(test):
    generator, rejected = np.random.default_rng(7), 0
    for seed in range(600):
        entities = generator.poisson(2, 150)
        counts = np.stack([tagger(generator, entities), tagger(generator, entities)], axis=1).astype(float)
        rejected += p_value(test, counts, f1, Resampling(trials=1000, seed=seed)) < 0.05
    assert 0.025 <= rejected / 600 <= 0.075


@pytest.mark.parametrize("items", [5, 10, 25])
def test_few_items_do_not_make_the_bootstrap_reject_too_often(items):
    generator = np.random.default_rng(11)
    pairs = (as_counts(*generator.normal(size=(2, items))) for _ in range(500))
    assert np.mean([p_value("bootstrap", counts, mean, Resampling(500)) < 0.05 for counts in pairs]) <= 0.07


def test_five_wins_among_many_ties_prove_nothing_though_other_counts_differ():
    first, second = np.zeros(400), np.arange(400) < 5
    counts = np.dstack([as_counts(first, second), np.random.default_rng(12).random((400, 2))])
    p = p_value("bootstrap", counts, lambda totals: mean(totals[..., :2]), Resampling(4000))
    assert p == pytest.approx(2 / 2**5, abs=0.012)


@TESTS
def test_a_system_never_differs_from_itself(test):
    values = np.random.default_rng(8).random(50)
    assert p_value(test, as_counts(values, values), mean, Resampling()) == 1


@TESTS
def test_three_items_prove_nothing(test):
    p = p_value(test, as_counts([0, 0, 0], [1, 1, 1]), mean, Resampling())
    assert p == pytest.approx(2 / 2**3, abs=0.04)


@pytest.mark.parametrize("order", ["sorted", "alternating", "rare"])
def test_many_units_vary_as_much_in_lots_as_one_by_one(order):
    values = {
        "sorted": np.sort(np.random.default_rng(3).exponential(size=30_001)),
        "alternating": np.arange(30_001) % 6,
        "rare": np.arange(30_001) < 3,
    }[order]
    totals = bootstrap(as_counts(values), lambda totals: totals)[:, 0]
    assert totals[:, 1] == pytest.approx(30_001, abs=10)
    # 1,000 resamples give a standard error to within 2.2%, and 5,000 lots to within 1%.
    assert mean(totals).std() == pytest.approx(stats.sem(values), rel=0.07)
    if order == "rare":
        assert (totals[:, 0] == 0).mean() == pytest.approx(np.exp(-3), abs=0.02)


@pytest.mark.parametrize("items", [1200, 12_000])
def test_an_interval_does_not_depend_on_the_other_systems(items):
    values = np.random.default_rng(9).integers(5, size=(3, items))
    alone = bootstrap(as_counts(values[1]), mean)
    assert np.array_equal(alone[:, 0], bootstrap(as_counts(*values), mean)[:, 1])


def test_large_counts_are_summed_without_rounding():
    values = np.random.default_rng(10).integers(2**23, size=40)
    weights = np.concatenate(list(resample_weights(40)))
    assert np.array_equal(bootstrap(as_counts(values), lambda totals: totals)[:, 0, 0], weights @ values)


def test_interval_skips_undefined_resamples():
    samples = np.column_stack([[np.nan, 4, 6], np.full(3, np.nan)])
    low, high = Resampled(np.full(2, 5.0), samples, np.full(2, 2.0), (-np.inf, np.inf)).interval()
    # A standard deviation of 1, times the root of 2/1, times 12.706 for one degree of freedom.
    assert (low[0], high[0]) == pytest.approx((5 - 17.969, 5 + 17.969), abs=1e-3)
    assert np.isnan([low[1], high[1]]).all()


def test_holm():
    # Sorted: 0.005 x 4, 0.01 x 3, 0.03 x 2, and 0.04 x 1 raised to the one before it.
    adjusted = holm(np.array([0.01, np.nan, 0.04, 0.03, 0.005]))
    assert adjusted == pytest.approx([0.03, np.nan, 0.06, 0.06, 0.02], nan_ok=True)
    assert holm(np.array([0.6, 0.9])).tolist() == [1, 1]


def test_a_cancelled_resampling_leaves_the_next_one_whole():
    units, resampling = 5000, Resampling(1000, seed=11)
    assert len(next(resample_weights(units, resampling))) < 1000
    generator = np.random.default_rng(11)
    expected = [np.bincount(generator.integers(units, size=units), minlength=units) for _ in range(1000)]
    for _ in ("drawn", "kept"):
        assert np.array_equal(np.concatenate(list(resample_weights(units, resampling))), expected)
