from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.items import Item
from evalstudio.metrics.measure import Case
from evalstudio.metrics.ner import ExactSpans, SemEvalSpans
from evalstudio.metrics.span_matching import compare_spans

GOLD = [Span(0, 3, "PER"), Span(4, 8, "LOC"), Span(10, 20, "ORG"), Span(22, 25, "PER")]
FOUND = [Span(0, 3, "PER"), Span(4, 8, "ORG"), Span(10, 15, "ORG"), Span(26, 28, "DAY"), Span(29, 30, "DAY")]
spans = st.lists(
    st.builds(
        lambda a, n, label: Span(a, a + n, label), st.integers(0, 9), st.integers(0, 4), st.sampled_from("AB")
    ),
    max_size=7,
)


def scores(gold, answer, strict=False):
    case = Case(Item("x" * 30), (Answer(spans=ordered(gold)),), Answer(spans=ordered(answer)))
    measures = [ExactSpans([span.label for span in (*gold, *answer)], strict), SemEvalSpans(strict)]
    return {name: float(value) for m in measures for name, value in m.score(m.count([case]).sum(0)).items()}


def test_a_worked_example():
    # Of 4 gold and 5 found: 1 is exact, 2 have the right edges, 1 more overlaps, 2 have the right label.
    assert scores(GOLD, FOUND) == pytest.approx(
        {
            "precision": 1 / 5,
            "recall": 1 / 4,
            "f1": 2 / 9,
            "g_mean": (1 / 20) ** 0.5,
            "macro_f1": (2 / 3) / 4,
            "boundary_f1": 4 / 9,
            "partial_f1": 5 / 9,
            "type_f1": 4 / 9,
        }
    )


def test_f1_is_the_harmonic_mean_and_g_mean_the_geometric():
    values = ExactSpans(["A"]).score(np.array([100.0, 1900.0, 95.0]))
    assert [values[name] for name in ("precision", "recall", "f1", "g_mean")] == pytest.approx(
        [0.05, 0.95, 0.095, 0.218], abs=5e-4
    )


def test_finding_nothing_scores_zero_unless_there_is_nothing_to_find():
    assert set(scores(GOLD, NO_ANSWER.spans).values()) == {0}
    assert np.isnan(list(scores([], []).values())).all()


def test_strict_reading_drops_malformed_spans():
    predicted = [Span(0, 3, "PER"), Span(5, 6, "PER", malformed=True)]
    assert (
        scores(GOLD[:1], predicted)["precision"],
        scores(GOLD[:1], predicted, strict=True)["precision"],
    ) == (
        0.5,
        1,
    )


def test_fragments_count_and_their_gap_does_not():
    gold = [Span(0, 9, "A", ((0, 2), (7, 9)))]
    assert (scores(gold, [Span(0, 9, "A")])["f1"], scores(gold, [Span(0, 9, "A")])["partial_f1"]) == (0, 0.5)
    assert scores(gold, [Span(3, 6, "A")])["partial_f1"] == 0


def test_a_repeated_span_is_right_once():
    assert scores(GOLD[:1], GOLD[:1] * 2)["precision"] == 0.5


def test_a_span_that_the_gold_repeats_counts_once():
    for answer in (GOLD[:1], GOLD[:1] * 2):
        assert set(scores(GOLD[:1] * 2, answer).values()) == {1}


def test_a_nested_span_does_not_take_the_gold_from_the_one_that_matches():
    gold = [Span(4, 8, "LOC")]
    values = scores(gold, [Span(0, 8, "ORG"), *gold])
    assert [values[name] for name in ("f1", "boundary_f1", "partial_f1", "type_f1")] == [2 / 3] * 4


@given(spans, spans)
def test_a_more_lenient_score_is_never_lower(gold, answer):
    if gold or answer:
        values = scores(gold, answer)
        assert values["f1"] <= min(values["type_f1"], values["boundary_f1"])


def test_verdicts():
    assert [(verdict.kind, verdict.span.start) for verdict in compare_spans(GOLD, FOUND)] == [
        ("match", 0),
        ("wrong label", 4),
        ("wrong boundary", 10),
        ("missed", 22),
        ("spurious", 26),
        ("spurious", 29),
    ]


@given(spans, spans)
def test_each_span_has_one_verdict_and_matches_are_what_f1_counts(gold, answer):
    gold = list(dict.fromkeys(gold))
    verdicts = compare_spans(gold, answer)
    assert Counter(verdict.gold for verdict in verdicts if verdict.gold) == Counter(gold)
    assert Counter(verdict.answer for verdict in verdicts if verdict.answer) == Counter(answer)
    matches = sum(verdict.kind == "match" for verdict in verdicts)
    assert matches == (Counter(gold) & Counter(answer)).total()
    if verdicts:
        assert scores(gold, answer)["f1"] == pytest.approx(2 * matches / (len(gold) + len(answer)))


def test_a_lone_pair_keeps_its_verdict_beside_spans_that_compete() -> None:
    gold = [Span(0, 3, "A"), Span(5, 8, "A"), Span(10, 13, "A"), Span(20, 30, "A"), Span(22, 25, "A")]
    answer = [Span(0, 3, "B"), Span(6, 9, "A"), Span(15, 17, "A"), Span(22, 25, "A"), Span(40, 41, "B")]
    assert [(verdict.kind, verdict.span.start) for verdict in compare_spans(gold, answer)] == [
        ("wrong label", 0),
        ("wrong boundary", 6),
        ("missed", 10),
        ("spurious", 15),
        ("missed", 20),
        ("match", 22),
        ("spurious", 40),
    ]


@given(spans, spans)
def test_spans_that_compete_elsewhere_in_the_text_change_nothing(gold, answer):
    gold, answer = (
        [Span(3 * s.start + 9, 3 * s.start + 9 + s.end - s.start, s.label) for s in side]
        for side in (gold, answer)
    )
    nested = [Span(0, 2, "A"), Span(0, 4, "A")]
    assert compare_spans(nested + gold, nested + answer)[2:] == compare_spans(gold, answer)
    alone, beside = SemEvalSpans().count(
        [
            Case(Item("x" * 50), (Answer(spans=ordered(more + gold)),), Answer(spans=ordered(more + answer)))
            for more in ([], nested)
        ]
    )
    # Two in the gold, two given, both with the right edges and label.
    assert (beside - alone).tolist() == [2, 2, 2, 0, 2]


def test_a_repeated_span_does_not_take_the_gold_from_one_that_matches():
    gold = [Span(0, 5, "A"), Span(3, 5, "B")]
    # Both of the gold's are found, and the copy is spurious: 2 x 2 / (2 + 3).
    values = scores(gold, [gold[0], *gold])
    assert [values[name] for name in ("f1", "boundary_f1", "partial_f1", "type_f1")] == [0.8] * 4


def test_an_empty_span_does_not_take_the_gold_from_one_that_matches():
    gold = [Span(2, 2, "B"), Span(2, 3, "B")]
    # Both of the gold's are found, and the third is spurious: 2 x 2 / (2 + 3).
    values = scores(gold, [Span(2, 2, "A"), *gold])
    assert [values[name] for name in ("f1", "boundary_f1", "partial_f1", "type_f1")] == [0.8] * 4


def test_of_two_golds_in_one_token_a_span_takes_the_identical_one():
    gold, answer = (Span(0, 4, "A"), Span(1, 2, "A")), (Span(1, 2, "A"), Span(3, 4, "A"))
    case = Case(Item("word", tokens=((0, 4),)), (Answer(spans=gold),), Answer(spans=answer))
    # Two on each side. One has the right edges, the other overlaps the outer gold, and both have its label.
    assert SemEvalSpans().count([case]).tolist() == [[2, 2, 1, 1, 2]]
