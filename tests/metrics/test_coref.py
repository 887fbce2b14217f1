from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalstudio.metrics.coref import COUNTED, CorefMeasure, count_chains
from evalstudio.metrics.mentions import CorefRules


def scores(gold, answer):
    return CorefMeasure(CorefRules()).score(np.array(count_chains(gold, answer)))


def test_a_worked_example():
    """Gold {a b c} {d e f g} against {a b} {c d} {f g h i}."""
    computed = scores([[0, 1, 2], [3, 4, 5, 6]], [[0, 1], [2, 3], [5, 6, 7, 8]])
    worked = {
        "mention": (6 / 7, 6 / 8),
        "muc": (2 / 5, 2 / 5),
        "b3": ((4 / 3 + 1 / 3 + 1 / 4 + 4 / 4) / 7, (4 / 2 + 1 / 2 + 1 / 2 + 4 / 4) / 8),
        "ceafm": (4 / 7, 4 / 8),
        "ceafe": ((4 / 5 + 4 / 8) / 2, (4 / 5 + 4 / 8) / 3),
        "lea": ((3 * 1 / 3 + 4 * 1 / 6) / 7, (2 * 1 + 0 + 4 * 1 / 6) / 8),
        "blanc": ((2 / 9 + 8 / 12) / 2, (2 / 8 + 8 / 20) / 2),
    }
    for name, expected in worked.items():
        assert (computed[f"{name}_recall"], computed[f"{name}_precision"]) == pytest.approx(expected), name
    assert computed["blanc_f1"] == pytest.approx((4 / 17 + 16 / 32) / 2)
    assert computed["conll_f1"] == pytest.approx((2 / 5 + 5 / 11 + 0.52) / 3)


def test_blanc_leaves_out_a_kind_of_pair_that_the_gold_lacks():
    assert scores([[0], [1], [2]], [[0, 1], [2]])["blanc_recall"] == pytest.approx(2 / 3)
    assert scores([[0, 1, 2]], [[0, 1], [2]])["blanc_recall"] == pytest.approx(1 / 3)


def test_in_lea_only_a_singleton_resolves_a_singleton():
    assert scores([[0], [1]], [[0], [1, 2]])["lea_recall"] == 0.5


def test_nothing_to_count_gives_zero():
    assert set(map(float, scores([], []).values())) == {0}


@st.composite
def partitions(draw):
    homes = draw(st.dictionaries(st.integers(0, 11), st.integers(0, 4)))
    return [[mention for mention in homes if homes[mention] == chain] for chain in set(homes.values())]


@given(partitions(), partitions())
def test_blancs_counts_are_those_of_the_listed_pairs(gold, answer):
    def pairs(chains):
        linked = {pair for chain in chains for pair in combinations(sorted(chain), 2)}
        return linked, set(combinations(sorted(m for chain in chains for m in chain), 2)) - linked

    counts = np.reshape(count_chains(gold, answer), (len(COUNTED), 4))
    for row, ours, theirs in zip(counts[-2:], pairs(gold), pairs(answer), strict=True):
        assert row.tolist() == [len(ours & theirs), len(ours), len(ours & theirs), len(theirs)]


@given(partitions(), partitions())
def test_swapping_the_sides_swaps_precision_and_recall(gold, answer):
    forth, back = scores(gold, answer), scores(answer, gold)
    for name in COUNTED[:-2]:
        assert forth[f"{name}_recall"] == pytest.approx(back[f"{name}_precision"])


def test_many_sums_are_scored_at_once():
    totals = np.array([count_chains([[0, 1, 2]], answer) for answer in ([[0, 1, 2]], [[0, 1]])])
    assert CorefMeasure(CorefRules()).score(totals[None])["muc_recall"].tolist() == [[1, 0.5]]
