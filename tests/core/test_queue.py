from collections import Counter
from itertools import combinations

import pytest

from evalstudio.core.judging_queue import JudgingQueue
from evalstudio.core.text.differences import differences


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(("segments", "systems"), [(1, 2), (6, 3), (7, 4), (9, 4), (4, 6)])
def test_everything_comes_once_and_every_prefix_is_balanced(segments, systems, paired):
    queue = JudgingQueue(range(segments), range(100, 100 + systems), paired, "1")
    groups = list(combinations(range(100, 100 + systems), 1 + paired))
    turns = [(segment, tuple(sorted(shown))) for segment, shown in queue]
    assert sorted(turns) == [(segment, group) for segment in range(segments) for group in groups]
    seen = Counter(dict.fromkeys(groups, 0))
    for _, group in turns:
        seen[group] += 1
        assert max(seen.values()) - min(seen.values()) <= 1
    for segment in range(segments):
        assert queue.positions(segment) == [n for n, turn in enumerate(turns) if turn[0] == segment]


def test_pairs_go_round_the_segments_before_one_returns():
    assert len({segment for segment, _ in list(JudgingQueue(range(60), range(4), True, "1"))[:60]}) == 60


def test_two_judges_get_the_same_pairs_on_sides_of_their_own():
    one, other = (list(JudgingQueue(range(1000), [1, 2], True, "1", judge)) for judge in ("first", "second"))
    assert [segment for segment, _ in one] == [segment for segment, _ in other]
    assert 450 < sum(a == b for a, b in zip(one, other, strict=True)) < 550


def test_sides_are_even_and_follow_the_seed():
    turns = list(JudgingQueue(range(1000), [1, 2], True, "1"))
    assert 450 < sum(shown == (1, 2) for _, shown in turns) < 550
    assert turns == list(JudgingQueue(reversed(range(1000)), [2, 1], True, "1"))
    assert dict(turns) != dict(iter(JudgingQueue(range(1000), [1, 2], True, "2")))


def test_differences_in_words_and_in_whole_characters():
    assert differences("Die alte Brücke.", "Die alten Brücke") == ([(4, 8), (15, 16)], [(4, 9)])
    assert differences("Die alte", "Die alten", by_character=True) == ([], [(8, 9)])
    assert differences("कि", "की", by_character=True) == ([(0, 2)], [(0, 2)])
