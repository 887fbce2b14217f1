from dataclasses import replace

import pytest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.judgments import ErrorSpan, Outcome, Protocol
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError, ProjectError, SaveError
from evalstudio.core.items import Item
from evalstudio.project.judgments.ranking import correlate, judgments, rank
from evalstudio.project.judgments.rules import Rules, set_rules, set_weights
from evalstudio.project.judgments.session import JudgingSession
from evalstudio.store.store import Store
from tests.judged import build, given, quality, values


@pytest.fixture
def sit(tmp_path):
    stores = []

    def sit_(**how):
        stores.append(Store(build(tmp_path / "p.evalstudio", **how)))
        return JudgingSession(stores[0], "de", "tester")

    yield sit_
    stores[0].close()


def prefer(sitting, turns=1000):
    while sitting.current and (turns := turns - 1) >= 0:
        left, right = map(quality, sitting.current.texts)
        assert left != right
        sitting.prefer(Outcome.FIRST if left > right else Outcome.SECOND, 2)


def test_identical_outputs_are_tied_without_asking(sit):
    sitting = sit(same=range(0, 12, 3))
    prefer(sitting)
    tied = [judgment for judgment in given(sitting.store) if judgment.automatic]
    assert [judgment.outcome for judgment in tied] == [Outcome.TIE] * 12
    assert sitting.progress() == (sitting.total, 0) == (36, 0)
    assert values(rank(sitting.store), "win_rate") == {"alpha": 20 / 24, "beta": 0.5, "gamma": 4 / 24}
    assert sitting.store.status_counts("de", "tester")[Status.DONE] == 12


def test_stopping_early_leaves_the_pairs_balanced_ties_and_all(sit):
    sitting = sit(segments=60, same=range(0, 60, 2))
    prefer(sitting, 10)
    sizes = [row.n for row in rank(sitting.store).rows if row.metric == "win_rate"]
    assert max(sizes) - min(sizes) <= 1
    assert sum(judgment.automatic for judgment in given(sitting.store)) < 45


def test_repeats_swap_sides_and_stay_out_of_the_ranking(sit):
    sitting = sit(repeats=100)
    prefer(sitting)
    for answer in sitting.store.answers("de", "tester").values():
        first, again = (
            {(j.first, j.second) for j in answer.judgments if j.repeat is r} for r in (False, True)
        )
        assert again == {(b, a) for a, b in first}
    assert {row.n for row in rank(sitting.store).rows} == {24}
    assert sum(row[-1] == "yes" for row in judgments(sitting.store, "de").rows) == 36


def test_going_back_changes_a_judgment_and_resumes(sit):
    sitting = sit()
    first = sitting.current
    assert not sitting.back()
    prefer(sitting, 2)
    third = sitting.current
    assert sitting.back() and sitting.back()
    assert sitting.current.texts == first.texts
    sitting.prefer(Outcome.BOTH_BAD, 3)
    assert sitting.current == third == JudgingSession(sitting.store, "de", "tester").current
    assert sorted((j.outcome is Outcome.BOTH_BAD, j.seconds) for j in given(sitting.store)) == [
        (False, 2),
        (True, 5),
    ]


def test_a_skipped_pair_does_not_count_and_can_be_found_again(sit):
    sitting = sit(segments=1)
    skipped = sitting.current.texts
    sitting.skip()
    prefer(sitting)
    assert sitting.progress() == (2, 1)
    assert sum(row.n for row in rank(sitting.store).rows if row.metric == "win_rate") == 4
    assert sitting.to_skipped()
    assert sitting.current.texts == skipped
    prefer(sitting)
    assert sitting.progress() == (3, 0)


def test_names_decide_neither_order_nor_sides(sit):
    sitting = sit()
    prefer(sitting, 5)
    for layer in sitting.store.layers("de")[1:4]:
        sitting.store.update_layer("de", layer.name, replace(layer, name=layer.name[::-1]))
    assert JudgingSession(sitting.store, "de", "tester").current.texts == sitting.current.texts


def test_one_rating_serves_identical_outputs(sit):
    sitting = sit(segments=2, same=[0], protocol=Protocol.LIKERT)
    asked = 0
    while sitting.current:
        sitting.rate(quality(sitting.current.texts[0]) + 2)
        asked += 1
    assert asked == 4
    assert values(rank(sitting.store), "likert") == {"alpha": 5, "beta": 4.5, "gamma": 4}


def test_errors_are_saved_at_once_but_count_only_when_closed(sit):
    sitting = sit(segments=1, systems=["beta"], protocol=Protocol.ERRORS)
    errors = (ErrorSpan(0, 4, "major"), ErrorSpan(None, None, "minor"))
    sitting.mark(errors)
    assert not rank(sitting.store).rows
    sitting = JudgingSession(sitting.store, "de", "tester")
    assert sitting.current.judgment.errors == errors
    for bad in (None, 101, float("nan")):
        with pytest.raises(InputError):
            sitting.rate(bad)
    sitting.rate(40)
    assert [(row.metric, row.value) for row in rank(sitting.store).rows] == [("esa", 40), ("mqm", 6)]
    set_weights(sitting.store, "de", "major=10")
    assert values(rank(sitting.store), "mqm") == {"beta": 11}


def test_references_can_be_judged_among_the_systems(sit):
    store = sit(systems=["gamma"]).store
    assert JudgingSession(store, "de", "tester").total == 0
    set_rules(store, "de", Rules(references=True))
    prefer(JudgingSession(store, "de", "tester"))
    assert values(rank(store), "win_rate") == {"ref": 1, "gamma": 0}


def test_a_verdict_that_could_not_be_saved_is_asked_again(sit, monkeypatch):
    sitting = sit()
    turn = sitting.current

    def fail(*arguments):
        raise SaveError("The disk is full.")

    monkeypatch.setattr(sitting.store, "put_answers", fail)
    with pytest.raises(SaveError):
        sitting.prefer(Outcome.TIE)
    sitting.resume()
    assert sitting.current == turn


def test_a_judge_cannot_write_into_a_system(sit):
    with pytest.raises(ProjectError, match="another name"):
        JudgingSession(sit().store, "de", "alpha")


def test_a_partial_run_has_no_point_among_the_systems(sit):
    sitting = sit()
    prefer(sitting)
    store = sitting.store
    (added,) = store.add_items("de", [Item("One more.", "13")])
    store.put_answer("de", "ref", added.id, Answer(texts=("Noch einer.",)))
    store.update_layer("de", "beta", Layer("beta", Role.SYSTEM, {"model": "beta"}))
    table = correlate(store, "de", metrics=["chrf"])
    rows = {row[2]: dict(zip(table.columns, row, strict=True)) for row in table.rows if row[1] == "win_rate"}
    assert rows["systems"]["pairs"] == 1


def test_a_metric_where_lower_is_better_still_agrees_positively(sit):
    sitting = sit()
    prefer(sitting)
    table = correlate(sitting.store, "de", metrics=["ter"])
    rows = {row[2]: dict(zip(table.columns, row, strict=True)) for row in table.rows if row[1] == "win_rate"}
    assert rows["systems"]["kendall"] == pytest.approx(1)
    assert (rows["segments"]["pairwise_accuracy"], rows["segments"]["pairs"]) == (1, 36)
