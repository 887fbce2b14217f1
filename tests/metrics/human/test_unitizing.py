"""Unitizing alpha against Krippendorff's worked examples, as DKPro Agreement's tests cite them."""

import random
from itertools import permutations, product

import numpy as np
import pytest

from evalstudio.metrics.human.unitizing import Unitizing, disjoint


def disagreement(people, lengths, weights=None):
    """Observed and expected, from each person's starts and lengths."""
    spans = [np.array([(b, b + n) for b, n in own], np.intp).reshape(-1, 2) for own in people]
    study = Unitizing(spans, np.array(lengths), np.arange(len(lengths)), len(lengths))
    weights = np.array([weights or [1] * len(lengths)], float)
    return study.disagreement(weights)[:, 0] / (weights @ lengths) ** 2


def test_the_example_of_2004():
    """Content Analysis, page 254. Its continuum runs from 150 to 450."""
    c = disagreement([[(75, 70), (220, 30)], [(70, 80), (205, 20), (250, 20)]], [300])
    k = disagreement([[(30, 60), (150, 50)]] * 2, [300])
    assert [*c, *k] == pytest.approx([0.0144, 0.0532, 0, 0.0490], abs=1e-4)
    assert 1 - c[0] / c[1] == pytest.approx(0.7286, abs=1e-4)
    assert 1 - (c[0] + k[0]) / (c[1] + k[1]) == pytest.approx(0.8591, abs=5e-4)


@pytest.mark.parametrize(
    ("first", "second", "observed", "alpha"),
    [
        ([(2, 8), (14, 6)], [(4, 4), (15, 2)], 0.03125, 0.553),
        ([(0, 18)], [(0, 2), (2, 1), (3, 1), (4, 1), (5, 1), (6, 3), (9, 1)], 2.26736, -0.926),
        ([(2, 6), (10, 2), (14, 4), (20, 2)], [(0, 2), (4, 4), (10, 4), (16, 2), (20, 2)], 0.02777, 0.679),
        (
            [(0, 2), (2, 8), (10, 4), (14, 6), (20, 4)],
            [(0, 4), (4, 4), (8, 7), (15, 2), (17, 7)],
            0.38715,
            0.066,
        ),
    ],
)
def test_the_examples_of_1995(first, second, observed, alpha):
    """Page 57, on a finely divided continuum. That paper's expected disagreement differs a little."""
    people = [[(50_000 * b, 50_000 * n) for b, n in own] for own in (first, second)]
    seen, expected = disagreement(people, [1_200_000])
    assert seen == pytest.approx(observed, abs=1e-5)
    assert 1 - seen / expected == pytest.approx(alpha, abs=0.02)


def by_the_definition(people, length):
    """Every section is held against every other, and every span is tried at each place in each gap."""

    def sections(own):
        edges = [0, *(edge for b, n in own for edge in (b, b + n)), length]
        return [(edges[i], edges[i + 1], i % 2) for i in range(len(edges) - 1) if edges[i] < edges[i + 1]]

    def distance(a, b):
        if a[2] and b[2]:
            return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 if a[0] < b[1] and b[0] < a[1] else 0
        span, gap = (a, b) if a[2] else (b, a)
        return (span[1] - span[0]) ** 2 if span[2] and gap[0] <= span[0] and span[1] <= gap[1] else 0

    m, cut = len(people), [sections(own) for own in people]
    observed = sum(distance(*pair) for one, other in permutations(cut, 2) for pair in product(one, other))
    sizes = [n for own in people for _, n in own]
    gaps = [section for own in cut for section in own if not section[2]]
    chance = sum(
        (len(sizes) - 1) * 2 * sum(shift**2 for shift in range(n))
        + sum(distance((b, b + n, 1), gap) for gap in gaps for b in range(length))
        for n in sizes
    )
    pairings = m * length * (m * length - 1) - sum(n * (n - 1) for n in sizes)
    return observed / (m * (m - 1) * length**2), 2 / length * chance / pairings


@pytest.mark.parametrize("seed", range(20))
def test_random_spans_by_the_definition(seed):
    chance, people = random.Random(seed), []
    for _ in range(2 + seed % 3):
        edges = sorted(chance.choices(range(61), k=2 * chance.randrange(6)))
        people.append([(b, e - b) for b, e in zip(edges[::2], edges[1::2], strict=True) if b < e])
    assert list(disagreement(people, [20, 0, 25, 15])) == pytest.approx(by_the_definition(people, 60))


def test_an_item_drawn_twice_counts_as_two_copies_of_it():
    once = [[(2, 3), (10, 5), (16, 4)], [(2, 4), (16, 4)]]
    twice = [own + [(b + 20, n) for b, n in own] for own in once]
    assert list(disagreement(once, [20], [2])) == pytest.approx(by_the_definition(twice, 40))


def test_overlapping_spans_become_one_and_neighbours_do_not():
    assert disjoint(np.array([(9, 12), (0, 9), (2, 4), (5, 6), (11, 14)])).tolist() == [[0, 9], [9, 14]]
