from contextlib import nullcontext
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalstudio
from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.datasets import Dataset, Role
from evalstudio.metrics.sacre import SacrebleuMetric
from evalstudio.project.scores.scoring import Choices
from tests.judged import build
from tests.project.guessing import Accuracy, Guessing, layer, riddles
from tests.project.tagged import tagged_project
from tests.project.viewing import cache_of

CORPUS = riddles(layer("gold", "aaaaaa..", Role.GOLD), layer("one", "aaaabAaa"), layer("two", "aa.bbbaa"))


@pytest.fixture
def task(monkeypatch):
    task = Guessing()
    monkeypatch.setattr("evalstudio.project.scores.cache.get_task", lambda name: task)
    monkeypatch.setattr(Accuracy, "costly", False)  # So that the project's file keeps no counts.
    return task


@pytest.fixture
def project(tmp_path, task):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "answers"))
        items = project.add_items("d", CORPUS.items)
        for added in CORPUS.layers:
            project.add_layer("d", added.layer)
            answers = zip(items, added.answers, strict=True)
            project.put_answers("d", added.layer.name, {item.id: a for item, a in answers if a.done})
        yield project


def accuracy(cache, **keywords):
    return {row.system: row.value for row in cache.comparison(Choices(), **keywords).rows(intervals=False)}


def test_an_edit_counts_only_the_answers_that_it_bears_on(project, task):
    cache, ids = cache_of(project, "d"), [item.id for item in project.items("d")]
    assert accuracy(cache) == {"one": 4 / 6, "two": 2 / 6}
    project.put_answer("d", "gold", ids[6], Answer(texts=("a",)))
    project.put_answer("d", "gold", ids[0], Answer(Status.FLAGGED, ("a",)))
    project.put_answer("d", "two", ids[2], Answer(texts=("a",)))
    assert accuracy(cache) == {"one": 4 / 6, "two": 3 / 6}
    assert task.calls == [12, 3]
    assert cache.comparison(Choices()).left_out() == {"flagged": [0], "not started": [7]}


def test_new_names_and_guidelines_discard_no_counts(project, task):
    cache = cache_of(project, "d")
    accuracy(cache)
    project.update_dataset("d", replace(project.dataset("d"), name="renamed", guidelines="Guess."))
    assert accuracy(cache) == {"one": 4 / 6, "two": 2 / 6}
    project.update_layer("renamed", "one", replace(project.layers("renamed")[1], name="first"))
    assert accuracy(cache) == {"first": 4 / 6, "two": 2 / 6}
    assert task.calls == [12]
    project.put_answer("renamed", "first", project.items("renamed")[4].id, Answer(texts=("a",)))
    assert (accuracy(cache)["first"], task.calls) == (5 / 6, [12, 1])


def test_other_settings_items_and_programs_are_followed(project):
    cache, ids = cache_of(project, "d"), [item.id for item in project.items("d")]
    accuracy(cache)
    project.update_dataset("d", replace(project.dataset("d"), settings={"caseless": "yes"}))
    assert accuracy(cache) == {"one": 5 / 6, "two": 2 / 6}
    project.remove_items(ids[:1])
    assert accuracy(cache) == {"one": 4 / 5, "two": 1 / 5}
    with evalstudio.open(project.path) as other:
        other.put_answer("d", "two", ids[3], Answer(texts=("a",)))
    project.store.notices.poll()
    assert accuracy(cache) == {"one": 4 / 5, "two": 2 / 5}
    project.remove_layer("d", "one")
    assert accuracy(cache) == {"two": 2 / 5}


@pytest.mark.parametrize(("costly", "same_cache"), [(False, True), (True, True), (True, False)])
def test_a_slow_measure_reports_progress_and_keeps_its_counts_when_cancelled(
    project, task, monkeypatch, costly, same_cache
):
    def one_at_a_time(self, cases, progress):
        progress(0, 0, "Loading the model")
        for position in reversed(range(len(cases))):
            yield [position], self.count([cases[position]])

    def cancel_at_four(done, total, doing):
        reports.append((done, total, doing))
        if len(task.calls) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(Accuracy, "count_in_steps", one_at_a_time)
    monkeypatch.setattr(Accuracy, "costly", costly)
    cache, reports = cache_of(project, "d"), []
    with pytest.raises(KeyboardInterrupt):
        accuracy(cache, progress=cancel_at_four)
    assert (0, 0, "Loading the model") in reports
    # A costly measure counts equal cases once: both systems answer the fifth item with b.
    assert [report[:2] for report in reports[-4:]] == [
        (n, 12) for n in ([1, 2, 4, 5] if costly else [1, 2, 3, 4])
    ]
    assert accuracy(cache if same_cache else cache_of(project, "d")) == {"one": 4 / 6, "two": 2 / 6}
    assert sum(task.calls) == (9 if costly else 12)


spans = st.builds(Span, st.integers(0, 3), st.integers(4, 6), st.sampled_from(["person", "place", "new"]))
answers = st.builds(Answer, st.sampled_from(Status), spans=st.lists(spans, max_size=2).map(ordered))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["gold", "shy"]), st.integers(0, 3), answers), max_size=6))
def test_following_edits_gives_what_scoring_afresh_does(tmp_path_factory, edits):
    with evalstudio.open(tagged_project(tmp_path_factory.mktemp("edits") / "p.evalstudio")) as project:
        cache, items, chosen = (
            cache_of(project, "names"),
            project.items("names"),
            Choices("gold", ["keen", "shy"]),
        )
        cache.comparison(chosen)
        for name, index, answer in edits:
            project.put_answer("names", name, items[index].id, answer)
            live, fresh = (
                cache.comparison(chosen),
                project.compare("names", gold="gold", systems=chosen.systems),
            )
            quickly = {"by": "all", "usual": False, "intervals": False}
            assert live.rows(**quickly) == fresh.rows(**quickly)
        if edits:
            assert (live.rows(), live.notes()) == (fresh.rows(), fresh.notes())


def test_a_command_that_is_interrupted_keeps_the_ter_that_it_counted(tmp_path, monkeypatch, cli):
    reports = []

    def interrupt(done, total, doing):
        reports.append((done, total, doing))
        if done == 20:
            raise KeyboardInterrupt

    monkeypatch.setattr("evalstudio.cli.output.progress_bar", lambda: nullcontext(interrupt))
    path = build(tmp_path / "de.evalstudio", 50, ["beta"])
    cli("score", path, "--metric", "ter", code=1)
    assert reports[-1] == (20, 50, "Counting TER")
    counted, statistics = [], SacrebleuMetric.statistics
    monkeypatch.setattr(
        SacrebleuMetric, "statistics", lambda self, batch: counted.extend(batch) or statistics(self, batch)
    )
    with evalstudio.open(path) as project:
        # Two of each reference's six words are replaced.
        assert project.score(metrics="ter").value.tolist() == [pytest.approx(100 * 2 / 6)]
    assert len(counted) == 30


def test_a_new_name_or_another_dataset_makes_nothing_be_read_again(project, monkeypatch):
    cache = cache_of(project, "d")
    before = accuracy(cache)
    monkeypatch.setattr(cache.store, "corpus", lambda *_: pytest.fail("it was read again"))
    project.update_dataset("d", replace(project.dataset("d"), name="renamed"))
    project.add_dataset(Dataset("another", "ner"))
    assert accuracy(cache) == before
    project.put_answer("renamed", "one", project.items("renamed")[4].id, Answer(texts=("a",)))
    assert (accuracy(cache)["one"], cache.dataset.name) == (5 / 6, "renamed")
