import pytest

from evalstudio.core.datasets import Role
from evalstudio.core.errors import EvalStudioError
from evalstudio.core.items import Item
from evalstudio.metrics.goodness import load_entry_points, register_goodness
from evalstudio.project.exports.tables import frame, item_table
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.selection import NothingToScore
from evalstudio.project.scores.slices import length
from evalstudio.project.user import set_user_name
from evalstudio.store.store import Store
from tests.project.guessing import Guessing, layer, riddles

GOLD = layer("gold", "aaaaaa..", Role.GOLD)
CORPUS = riddles(GOLD, layer("one", "aaaabAaa"), layer("two", "aa.bbbaa"), domains="xxxyy.yy")


def values(rows):
    return {(row.system, row.slice): (row.value, row.n) for row in rows}


@pytest.fixture
def comparison():
    return Comparison(Guessing(), CORPUS, "riddles")


def test_only_done_gold_is_scored_and_a_missing_answer_is_wrong(comparison):
    assert values(comparison.rows()) == {("one", "all"): (4 / 6, 6), ("two", "all"): (2 / 6, 6)}
    notes = " ".join(comparison.notes())
    assert "Scored 6 of 8 riddles against gold. Left out: 2 whose gold is not started." in notes
    assert "two has no answer for 1 of the 6 scored riddles" in notes
    assert comparison.task.calls == [12]


def test_slices_and_filters(comparison):
    rows = comparison.rows(["domain", "length"], test=None)
    found = values(rows)
    assert found["one", "domain=x"] == (1, 3)
    assert found["one", "domain=y"] == (0.5, 2)
    assert found["two", "length=0-4"] == (0.5, 4)
    assert [(row.n, row.ci_low) for row in rows if row.slice == "domain=(none)"] == [(1, None)] * 2
    narrow = comparison.rows(where={"domain": ["y", "(none)"]})
    assert values(narrow)["one", "all"] == (1 / 3, 3)
    assert "where:domain=y,(none)" in narrow[0].signature


def test_the_baseline_has_no_p_value_and_the_signature_names_the_test(comparison):
    one, two = comparison.rows(baseline="two", test="randomization")
    assert two.p_value is None
    assert one.p_value == one.p_adjusted == pytest.approx(0.5, abs=0.02)  # two items differ
    assert one.signature == (
        "caseless:False|gold:gold|ci:t95|unit:item|resamples:1000|seed:12345"
        "|test:randomization|trials:10000|baseline:two"
    )


def test_settings_reach_the_measure():
    assert Comparison(Guessing(), CORPUS, settings={"caseless": True}).rows()[0].value == 5 / 6


def test_costly_counts_are_kept_under_their_settings(tmp_path):
    task = Guessing()
    with Store.building(tmp_path / "p.evalstudio") as store:
        first = Comparison(task, CORPUS, store=store).rows()
        assert Comparison(task, CORPUS, store=store).rows() == first
        assert task.calls == [9]  # the systems agree on three of the six
        assert Comparison(task, CORPUS, settings={"caseless": "yes"}, store=store).rows()[0].value == 5 / 6


def test_without_gold_the_users_own_layer_stands_in():
    ana, ben = layer("ana", "aab", Role.ANNOTATOR), layer("ben", "abb", Role.ANNOTATOR)
    alone = Comparison(Guessing(), riddles(ana, layer("tagger", "aaa")))
    assert (alone.golds, alone.systems) == (["ana"], ["tagger"])
    with pytest.raises(NothingToScore, match="no gold"):
        Comparison(Guessing(), riddles(ana, ben))
    set_user_name("ben")
    team = Comparison(Guessing(), riddles(ana, ben))
    assert (team.golds, team.systems) == (["ben"], ["ana"])


def test_a_system_with_no_answers_is_named_and_not_scored():
    comparison = Comparison(Guessing(), riddles(GOLD, layer("one", "aaaaaaaa"), layer("mute", "........")))
    assert comparison.systems == ["one"]
    assert "mute" in comparison.notes()[0]


@pytest.mark.parametrize(
    ("making", "asking", "message"),
    [
        ({"metrics": ["blue"]}, {}, "no metric 'blue'. Choose from accuracy"),
        ({"settings": {"strict": "yes"}}, {}, "no option 'strict'. Its options are: caseless"),
        ({"settings": {"caseless": "maybe"}}, {}, "Choose from no, yes"),
        ({"gold": "silver"}, {}, "no layer named 'silver'"),
        ({"gold": ["gold", "one"]}, {}, "one gold layer"),
        ({}, {"by": "genre"}, "no field 'genre'. Choose from domain, length"),
        ({}, {"where": {"domain": "z"}}, "No item has domain=z"),
        ({}, {"baseline": "three"}, "Choose from one, two"),
        ({}, {"test": "t"}, "Choose from bootstrap, randomization"),
    ],
)
def test_unknown_names_are_explained(making, asking, message):
    with pytest.raises(EvalStudioError, match=message):
        Comparison(Guessing(), CORPUS, **making).rows(**asking)


def test_the_verdict_says_whether_the_items_can_tell():
    close = Comparison(Guessing(), CORPUS).verdict()
    assert close.startswith("one is ahead of two by 33.33 points of accuracy, but 6 riddles cannot tell them")
    clear = riddles(layer("gold", "a" * 100, Role.GOLD), layer("weak", "ab" * 50), layer("strong", "a" * 100))
    assert Comparison(Guessing(), clear).results().verdicts == [
        "strong is ahead of weak by 50.00 points of accuracy, "
        "and 100 riddles are enough to tell them apart (p < 0.001)."
    ]


def test_head_to_head(comparison):
    difference = comparison.difference("one", "two")
    assert difference.value == pytest.approx(2 / 6)
    assert -1 < difference.ci_low < 0 < difference.value < difference.ci_high < 1
    influence = comparison.influence("one", "two", "accuracy", comparison.selected())
    assert influence == pytest.approx([0, 0, 1 / 6, 1 / 6, 0, 0])


def test_item_table(comparison):
    data = frame(item_table(comparison, {"domain": "x"}))
    assert list(data.columns) == ["dataset", "id", "system", "text", "domain", "gold", "answer", "accuracy"]
    assert data.accuracy.tolist() == [1, 1, 1, 1, 1, 0]
    assert data.answer.isna().tolist() == [False] * 5 + [True]


@pytest.fixture
def goodness():
    return lambda function, **options: register_goodness(function, "own", **options)


def test_a_goodness_function_is_a_metric_like_any_other(goodness):
    goodness(
        lambda text, prediction, expected: (
            len(text.split()) * (prediction == expected) if prediction else None
        )
    )
    comparison = Comparison(Guessing(), CORPUS, metrics="own")
    rows = comparison.rows("domain")
    assert values(rows)["one", "all"] == (10 / 6, 6)
    assert values(rows)["two", "domain=x"] == (1.5, 2)
    assert rows[1].ci_low < rows[1].value < rows[1].ci_high
    assert rows[1].p_value is not None


def test_a_goodness_function_may_take_objects_and_apply_to_one_task(goodness):
    goodness(lambda item, answer, gold: item.meta.get("domain") == "x" and answer.done, objects=True)
    assert [row.value for row in Comparison(Guessing(), CORPUS, metrics="own").rows()] == [3 / 6, 2 / 6]
    goodness(lambda *_: 1, tasks="ner")
    assert list(Comparison(Guessing(), CORPUS).metrics) == ["accuracy"]


def test_a_failing_goodness_function_names_the_item(goodness):
    goodness(lambda text, prediction, expected: 1 / len(prediction))
    with pytest.raises(EvalStudioError, match="'r2', failed with ZeroDivisionError"):
        Comparison(Guessing(), CORPUS, systems="two", metrics="own")


def test_length_counts_characters_of_unspaced_scripts():
    assert [length(Item(text)) for text in ("one  two", "größer als", "我爱 New York")] == [2, 2, 4]


def test_an_installed_packages_goodness_function_is_found(tmp_path, monkeypatch):
    (tmp_path / "my_metrics.py").write_text(
        "def brevity(source, prediction, expected): return len(prediction)"
    )
    (folder := tmp_path / "my_metrics-2.0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: my-metrics\nVersion: 2.0\n")
    points = "[evalstudio.goodness]\nown = my_metrics:brevity\nlost = my_metrics:absent\n"
    (folder / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    load_entry_points.cache_clear()
    try:
        results = Comparison(Guessing(), CORPUS, metrics="own").results()
    finally:
        load_entry_points.cache_clear()
    assert [row.value for row in results.rows] == [1, 5 / 6]
    assert results.rows[0].signature.startswith("goodness:own|version:2.0|")
    assert "lost (my_metrics:absent) could not be loaded" in " ".join(results.notes)
