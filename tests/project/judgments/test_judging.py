import csv
from dataclasses import replace

import pytest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError, ProjectError, SaveError
from evalstudio.core.items import Item
from evalstudio.project.judgments.correlations import correlate
from evalstudio.project.judgments.ranking import judgments, rank
from evalstudio.project.judgments.rules import Rules, set_rules, set_weights
from evalstudio.project.judgments.session import JudgingSession
from evalstudio.project.teamwork.workloads import workloads
from evalstudio.store.store import Store
from tests.judged import build, given, quality, values


@pytest.fixture
def start(tmp_path):
    stores = []

    def start_(**how):
        stores.append(Store(build(tmp_path / "p.evalstudio", **how)))
        return JudgingSession(stores[0], "de", "tester")

    yield start_
    stores[0].close()


def prefer(judging, turns=1000):
    while judging.current and (turns := turns - 1) >= 0:
        left, right = map(quality, judging.current.texts)
        assert left != right
        judging.prefer(Outcome.FIRST if left > right else Outcome.SECOND, 2)


def test_identical_outputs_are_tied_without_asking(start):
    judging = start(same=range(0, 12, 3))
    prefer(judging)
    tied = [judgment for judgment in given(judging.store) if judgment.automatic]
    assert [judgment.outcome for judgment in tied] == [Outcome.TIE] * 12
    assert judging.progress() == (judging.total, 0, 12) == (36, 0, 12)
    assert values(rank(judging.store), "win_rate") == {"alpha": 20 / 24, "beta": 0.5, "gamma": 4 / 24}
    assert judging.store.answers.status_counts("de", "tester")[Status.DONE] == 12


def test_stopping_early_leaves_the_pairs_balanced_ties_and_all(start):
    judging = start(segments=60, same=range(0, 60, 2))
    prefer(judging, 10)
    sizes = [row.n for row in rank(judging.store).rows if row.metric == "win_rate"]
    assert max(sizes) - min(sizes) <= 1
    assert sum(judgment.automatic for judgment in given(judging.store)) < 45


def test_repeats_swap_sides_and_stay_out_of_the_ranking(start):
    judging = start(repeats=100)
    prefer(judging)
    for answer in judging.store.answers.all("de", "tester").values():
        first, again = (
            {(j.first, j.second) for j in answer.judgments if j.repeat is r} for r in (False, True)
        )
        assert again == {(b, a) for a, b in first}
    assert {row.n for row in rank(judging.store).rows} == {24}
    table = judgments(judging.store, "de")
    assert sum(row[table.columns.index("repeat")] == "yes" for row in table.rows) == 36


def test_going_back_changes_a_judgment_and_resumes(start):
    judging = start()
    first = judging.current
    assert not judging.back()
    prefer(judging, 2)
    third = judging.current
    assert judging.back() and judging.back()
    assert judging.current.texts == first.texts
    judging.prefer(Outcome.BOTH_BAD, 3)
    assert judging.current == third == JudgingSession(judging.store, "de", "tester").current
    assert sorted((j.outcome is Outcome.BOTH_BAD, j.seconds) for j in given(judging.store)) == [
        (False, 2),
        (True, 5),
    ]


def test_a_skipped_pair_does_not_count_and_can_be_found_again(start):
    judging = start(segments=1)
    skipped = judging.current.texts
    judging.skip()
    prefer(judging)
    assert judging.progress() == (2, 1, 0)
    assert sum(row.n for row in rank(judging.store).rows if row.metric == "win_rate") == 4
    assert judging.to_skipped()
    assert judging.current.texts == skipped
    prefer(judging)
    assert judging.progress() == (3, 0, 0)


def test_names_decide_neither_order_nor_sides(start):
    judging = start()
    prefer(judging, 5)
    for layer in judging.store.layers.all("de")[1:4]:
        judging.store.layers.update("de", layer.name, replace(layer, name=layer.name[::-1]))
    assert JudgingSession(judging.store, "de", "tester").current.texts == judging.current.texts


def test_one_rating_serves_identical_outputs(start):
    judging = start(segments=2, same=[0], protocol=Protocol.LIKERT)
    asked = 0
    while judging.current:
        judging.rate(quality(judging.current.texts[0]) + 2)
        asked += 1
    assert asked == 4
    assert values(rank(judging.store), "likert") == {"alpha": 5, "beta": 4.5, "gamma": 4}


def test_errors_are_saved_at_once_but_count_only_when_closed(start):
    judging = start(segments=1, systems=["beta"], protocol=Protocol.ERRORS)
    errors = (ErrorSpan(0, 4, "major"), ErrorSpan(None, None, "minor"))
    judging.mark(errors)
    assert not rank(judging.store).rows
    judging = JudgingSession(judging.store, "de", "tester")
    assert judging.current.judgment.errors == errors
    for bad in (None, 101, float("nan")):
        with pytest.raises(InputError):
            judging.rate(bad)
    judging.rate(40)
    assert [(row.metric, row.value) for row in rank(judging.store).rows] == [("esa", 40), ("mqm", 6)]
    set_weights(judging.store, "de", "major=10")
    assert values(rank(judging.store), "mqm") == {"beta": 11}


@pytest.mark.parametrize(
    ("protocol", "accepted", "refused"),
    [
        (Protocol.LIKERT, (1, 5.0), (None, 0, 2.5, 6, float("nan"))),
        (Protocol.SCORE, (0, 2.5, 100), (None, -1, 100.5, float("inf"))),
        (Protocol.PREFERENCE, (), (None, 1)),
    ],
)
def test_a_value_must_be_on_the_protocols_scale(start, protocol, accepted, refused):
    judging = start(protocol=protocol)
    for value in refused:
        with pytest.raises(InputError):
            judging.rate(value)
    for value in accepted:
        judging.rate(value)
    assert sorted(judgment.value for judgment in given(judging.store)) == list(accepted)


def test_several_imported_verdicts_on_one_pair_do_not_finish_a_segment(start):
    store = start(segments=1).store
    (item,) = store.items.ids("de")
    twice = [
        Judgment(Protocol.PREFERENCE, "alpha", "beta", outcome) for outcome in (Outcome.FIRST, Outcome.TIE)
    ]
    store.layers.add("de", Layer("tester", Role.ANNOTATOR))
    store.answers.put_many("de", "tester", {item: Answer(Status.IN_PROGRESS, judgments=tuple(twice))})
    judging = JudgingSession(store, "de", "tester")
    prefer(judging, 1)
    assert (judging.progress().judged, judging.total) == (2, 3)
    assert store.answers.get("de", "tester", item).status is Status.IN_PROGRESS
    assert [workload.to_judge for workload in workloads(store)] == [1]


@pytest.mark.parametrize(
    ("marks", "left"),
    [({"skipped": True, "seconds": 2.0}, 2), ({"skipped": True}, 3), ({"check": "tutorial"}, 3)],
    ids=["skip", "draft", "check"],
)
def test_a_workload_has_as_many_verdicts_left_as_the_judge_is_asked_for(start, marks, left):
    store = start(segments=1).store
    (item,) = store.items.ids("de")
    given = Judgment(Protocol.PREFERENCE, "alpha", "beta", **marks)
    store.answers.put("de", "tester", item, Answer(Status.IN_PROGRESS, judgments=(given,)))
    assert [workload.to_judge for workload in workloads(store)] == [left]
    judging = JudgingSession(store, "de", "tester")
    prefer(judging, left)
    assert (judging.current, workloads(store)[0].to_judge) == (None, 0)


def test_references_can_be_judged_among_the_systems(start):
    store = start(systems=["gamma"]).store
    assert JudgingSession(store, "de", "tester").total == 0
    set_rules(store, "de", Rules(references=True))
    prefer(JudgingSession(store, "de", "tester"))
    assert values(rank(store), "win_rate") == {"ref": 1, "gamma": 0}


def test_a_verdict_that_could_not_be_saved_is_asked_again(start, monkeypatch):
    judging = start()
    turn = judging.current

    def fail(*arguments):
        raise SaveError("The disk is full.")

    monkeypatch.setattr(judging.store.answers, "put_many", fail)
    with pytest.raises(SaveError):
        judging.prefer(Outcome.TIE)
    judging.resume()
    assert judging.current == turn


def test_a_judge_cannot_write_into_a_system(start):
    with pytest.raises(ProjectError, match="another name"):
        JudgingSession(start().store, "de", "alpha")


def test_a_partial_run_has_no_point_among_the_systems(start):
    judging = start()
    prefer(judging)
    store = judging.store
    (added,) = store.items.add("de", [Item("One more.", "13")])
    store.answers.put("de", "ref", added.id, Answer(texts=("Noch einer.",)))
    store.layers.update("de", "beta", Layer("beta", Role.SYSTEM, {"model": "beta"}))
    table = correlate(store, "de", metrics=["chrf"])
    rows = {row[2]: dict(zip(table.columns, row, strict=True)) for row in table.rows if row[1] == "win_rate"}
    assert rows["systems"]["pairs"] == 1


def test_an_outside_metric_is_tested_against_the_others(start, tmp_path, cli):
    judging = start()
    prefer(judging)
    corpus = judging.store.corpus("de")
    rows = [
        f"{system.layer.name},{item.key},{quality(answer.text)}"
        for system in corpus.with_role(Role.SYSTEM)
        for item, answer in zip(corpus.items, system.answers, strict=True)
    ]
    (scores := tmp_path / "scores.csv").write_text("\n".join(["system,id,contrary", *rows]))
    project, output = judging.store.path, tmp_path / "tests.csv"
    cli("import", project, scores, "--dataset", "de", "--role", "metric", "--better", "lower")
    cli("rank", project, "--table", "metric-tests", "--metric", "contrary", "--metric", "chrf", "-o", output)
    tests = list(csv.DictReader(output.read_text("utf-8-sig").splitlines()))
    assert {row["statistic"] for row in tests} == {"acc_eq", "soft_pairwise_accuracy"}
    for row in tests:
        assert (row["better"], row["worse"]) == ("chrf", "contrary")
        assert float(row["difference"]) == pytest.approx(1, abs=0.01)
        assert float(row["p_adjusted"]) < 0.05


def test_a_metric_where_lower_is_better_still_agrees_positively(start):
    judging = start()
    prefer(judging)
    table = correlate(judging.store, "de", metrics=["ter"])
    rows = {row[2]: dict(zip(table.columns, row, strict=True)) for row in table.rows if row[1] == "win_rate"}
    assert rows["systems"]["kendall"] == pytest.approx(1)
    assert (rows["segments"]["pairwise_accuracy"], rows["segments"]["pairs"]) == (1, 36)


def test_a_system_that_lacks_one_outside_score_keeps_its_point(start, tmp_path, cli):
    judging = start()
    prefer(judging)
    corpus = judging.store.corpus("de")
    rows = [
        f"{system.layer.name},{item.key},{quality(answer.text)}"
        for system in corpus.with_role(Role.SYSTEM)
        for item, answer in zip(corpus.items, system.answers, strict=True)
    ]
    (scores := tmp_path / "scores.csv").write_text("\n".join(["system,id,comet", *rows[1:]]))
    cli("import", judging.store.path, scores, "--dataset", "de")
    printed = cli("rank", judging.store.path, "--table", "metrics", "--metric", "comet").stdout
    header, *lines = (line.split() for line in printed.splitlines() if "comet" in line or "level" in line)
    assert header[:8] == ["metric", "human", "level", "pearson", "kendall", "pairwise_accuracy", "n", "pairs"]
    assert {line[6] for line in lines if line[1:3] == ["win_rate", "systems"]} == {"3"}
