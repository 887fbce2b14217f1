"""Goodness functions need no gold, and fail alone."""

import json

import pytest

import evalstudio
from evalstudio.annotations.answers import Answer, Status
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.items import Item
from evalstudio.project.scores.selection import NothingToScore
from evalstudio.project.views.query import Query
from evalstudio.tasks import get_task
from tests.project.viewing import cache_of, content_of, options_of

OUTPUTS = {"terse": ["ein", "zwei", ""], "wordy": ["ein Wort", "zwei Worte", "gar drei Worte"]}


def add(project, name, task="translation", gold=()):
    project.add_dataset(Dataset(name, task))
    items = project.add_items(name, [Item(text) for text in ("one", "two", "three")])
    for layer, texts in [*OUTPUTS.items(), *([("gold", gold)] if gold else [])]:
        project.add_layer(name, Layer(layer, Role.GOLD if layer == "gold" else Role.SYSTEM))
        project.put_answers(
            name, layer, {item.id: Answer(texts=(text,)) for item, text in zip(items, texts, strict=True)}
        )
    return items


@pytest.fixture
def project(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        yield project


def words(source, prediction, expected):
    return len(prediction.split()) if expected is None else -1


def values(scores, metric):
    return scores[scores.metric == metric].value.tolist()


@pytest.mark.parametrize("metrics", [(), ["words"]])
def test_it_scores_every_item_with_no_gold(project, metrics):
    evalstudio.register_goodness(words)
    add(project, "d")
    scores = project.score("d", metrics=metrics)
    assert (scores.value.tolist(), scores.n.tolist()) == ([2 / 3, 7 / 3], [3, 3])
    with pytest.raises(NothingToScore, match="There is no gold"):
        project.score("d", metrics=["bleu"])


@pytest.mark.parametrize("task", ["ner", "coref", "dependencies", "translation", "answers"])
def test_every_view_table_and_the_report_work_with_no_gold(project, task, tmp_path):
    evalstudio.register_goodness(lambda source, prediction, expected: len(source), "letters")
    add(project, "d", task)
    assert get_task(task).needs_gold
    cache = cache_of(project, "d")
    assert options_of(cache).views == ["leaderboard", "slices", "duel", "items"]
    assert all(content_of(cache, Query(view)).blocks for view in options_of(cache).views)
    assert project.table("d", "items").letters.tolist() == [3, 3, 3, 3, 5, 5]
    project.report(tmp_path / "report.html")
    assert "goodness:letters" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_dashboard_turns_to_the_gold_once_some_is_done(project):
    evalstudio.register_goodness(words)
    first = add(project, "d")[0]
    project.add_layer("d", Layer("gold", Role.GOLD))
    cache = cache_of(project, "d")
    for status, golds, count in ((Status.IN_PROGRESS, [], 1), (Status.DONE, ["gold"], 5)):
        project.put_answer("d", "gold", first.id, Answer(status, ("ein",)))
        options = options_of(cache)
        assert (options.golds, len(options.counted)) == (golds, count)


@pytest.mark.parametrize("function", [lambda *_: None, lambda source, prediction, expected: len(expected)])
def test_a_function_that_needs_gold_does_not_hide_that_there_is_none(project, function):
    evalstudio.register_goodness(function, "own")
    add(project, "d")
    with pytest.raises(NothingToScore, match="There is no gold"):
        project.score("d")


def test_one_that_raises_fails_alone(project):
    evalstudio.register_goodness(lambda source, prediction, expected: 1 / len(prediction), "fragile")
    evalstudio.register_goodness(words)
    evalstudio.register_goodness(words, "chrf")
    for name in ("first", "second"):
        add(project, name, gold=OUTPUTS["wordy"])
    scores = project.score()
    assert values(scores, "exact_match") == [0, 1, 0, 1]
    assert values(scores, "chrf")[1] == 100
    assert values(scores, "words") == [-1] * 4
    terse, wordy = values(scores, "fragile")[:2]
    assert terse != terse
    assert wordy == pytest.approx((1 / 8 + 1 / 10 + 1 / 14) / 3)
    notes = " ".join(scores.attrs["notes"])
    assert "fragile, on the item '3', failed with ZeroDivisionError" in notes
    assert "Your goodness function chrf is left out" in notes


def test_evaluate_needs_no_gold_file(cli, tmp_path):
    (both := tmp_path / "both.csv").write_text("id,question,answer,prediction\n1,Two?,2,2\n2,Three?,3,4\n")
    (table := tmp_path / "table.csv").write_text(
        "source,reference,translation\none,eins,eins\ntwo,zwei,drei\n"
    )
    for task, file in (("answers", both), ("translation", table)):
        printed = cli("evaluate", task, "--system", file, "--metric", "exact_match", "--json").stdout
        assert [row["value"] for row in json.loads(printed)] == [0.5]
    (lines := tmp_path / "out.txt").write_text("ein Wort\nzwei\n")
    assert "--gold" in cli("evaluate", "translation", "--system", lines, code=1).output
    evalstudio.register_goodness(words)
    printed = cli("evaluate", "translation", "--system", lines, "--json").stdout
    assert [(row["metric"], row["value"]) for row in json.loads(printed)] == [("words", 1.5)]
