import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.core.errors import InputError
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.scores.selection import NothingToScore
from evalstudio.project.teamwork.agreement import agree, compare_annotators
from evalstudio.project.teamwork.file_agreement import compare_raters
from tests.team import TEXTS, chained, ids, marked, news, translations

STORY = "Mira met Lena . She smiled at her ."


def values(results):
    return {(row.system, row.metric, row.slice): row.value for row in results.rows}


@pytest.fixture
def table(tmp_path):
    def read(text, scale="", raters=None, metrics=None, columns=None, missing="", **reading):
        (tmp_path / "ratings.csv").write_text(text, encoding="utf-8")
        source = Source(tmp_path / "ratings.csv", ReadOptions.of(columns, {"missing": missing}, **reading))
        return compare_raters(source, scale, raters, metrics)[0].results

    return read


def test_a_worked_example_with_labels(table):
    results = table("item,a,b\n1,yes,yes\n2,yes,yes\n3,yes,no\n4,no,no\n")
    # They agree on 3/4. Chance is 1/2 for Cohen and 34/64 for Fleiss; alpha is 1 - 7 * 2 / (2 * 5 * 3).
    assert values(results) == pytest.approx(
        {
            ("a vs b", "cohen_kappa", "all"): 1 / 2,
            ("all", "fleiss_kappa", "all"): 7 / 15,
            ("all", "alpha_nominal", "all"): 8 / 15,
        }
    )


def test_weights_are_distances_between_the_values(table):
    text = "item,a,b\n1,1,2\n2,2,2\n3,5,5\n"
    seen, declared = table(text), table(text, scale="1-5")
    # One miss of 1. The nine chance pairings are 15 apart in all, though nobody chose 3 or 4.
    for results in (seen, declared, table(text, scale="1,2,5")):
        assert values(results)["a vs b", "cohen_kappa_linear", "all"] == pytest.approx(1 - 3 / 15)
        assert not results.notes
    words = text.replace(",1", ",bad").replace(",2", ",poor").replace(",5", ",best")
    assert values(table(words, scale="bad,poor,fair,good,best")) == pytest.approx(values(declared))
    with pytest.raises(InputError, match=r"ratings\.csv: The rating '5' is not on the scale 1\.\.4"):
        table(text, scale="1-4")


def test_missing_ratings_leave_alpha_defined_but_not_fleiss(table):
    results = table("item,a,b,c\n1,1,1,1\n2,2,2,NA\n3,1,,2\n4,,,2\n")
    # Seven pairable values, four 1s and three 2s, with one unlike pair.
    assert values(results)["all", "alpha_nominal", "all"] == pytest.approx(1 - 6 * 2 / (2 * 4 * 3))
    (fleiss,) = [row for row in results.rows if row.metric == "fleiss_kappa"]
    assert (fleiss.value, "only alpha" in fleiss.reason, fleiss.n) == (None, True, 3)


@pytest.mark.parametrize("rating", ["0.1", "yes"])
def test_one_label_is_undefined(table, rating):
    assert set(values(table("a,b\n" + f"{rating},{rating}\n" * 7)).values()) == {None}


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,1\n2,1\n2,2\n1,1\n",
        ",a,b\n0,1,1\n1,2,1\n2,2,2\n3,1,1\n",
        "Satz;a;b;Comment\nw;1;1,0;\nx;2;1;hard\ny;2;2;\nz;1;1;\n",
        "item,a,b,Checked by\nw,1,1,me\nx,2,1,me\ny,2,2,\nz,1,1,\nTotal,6,5,\n",
        "a,b\nyes,yes\nno,yes\nno,no\nyes,yes\n",
        "Pilot study\n\nitem,a,b\nw,1,1\nx,2,1\ny,2,2\nz,1,1\n",
        "item,rater,rating\nw,a,1\nw,b,1\nx,a,2\nx,b,1\ny,b,2\ny,a,2\nz,a,1\nz,b,1\n",
        "segment_id,system,a,b\n101,x,1,1\n101,y,2,1\n102,x,2,2\n102,y,1,1\n",
        "Nr.,Satz,a,b\n17,Es regnet.,ja,ja\n18,Wir gehen.,nein,ja\n19,Gut.,nein,nein\n20,Nun?,ja,ja\n",
        "item,system,judge,score\n1,x,a,1\n1,x,b,1\n1,y,a,2\n1,y,b,1\n2,x,a,2\n2,x,b,2\n2,y,a,1\n2,y,b,1\n",
    ],
)
def test_layouts(table, text):
    assert values(table(text))["a vs b", "cohen_kappa", "all"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,a,b\n", "has no ratings"),
        ("item,a\n1,1\n", "needs two raters"),
        ("item,a,b\n1,1,\n2,,1\n", "Nothing was rated by two"),
        ("item,rater,rating\n1,a,1\n1,b,1\n1,a,2\n", "line 4: a already rated '1' on line 2"),
    ],
)
def test_bad_tables(table, text, message):
    with pytest.raises(InputError, match=message):
        table(text)


def test_a_slip_among_numbers_is_refused(table):
    with pytest.raises(InputError, match="line 3: '2x' in the column 'b' is not a number"):
        table("a,b\n1,1\n2,2x\n3,3\n")


@pytest.mark.parametrize("name", ["agree-text-column.csv", "agree-segment-id.csv"])
def test_a_text_or_an_id_is_no_rater(cli, name):
    rows = json.loads(cli("agree", Path(__file__).parents[2] / "cases" / name, "--json").stdout)
    assert {(row["system"], row["value"]) for row in rows} == {("Ana vs Ben", 1), ("all", 1)}


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("item,a,b,seconds\nw,1,1,30\nx,2,1,41\ny,2,2,95\nz,1,1,12\n", "raters=a,b"),
        ("item,a,b,gold\nw,1,1,1\nx,2,1,2\ny,2,2,2\nz,1,1,1\n", "raters=a,b"),
        ("a_x,b_x,a_y,b_y\n1,1,2,1\n2,1,1,1\n2,2,1,2\n1,1,2,2\n", "raters=a_x,b_x"),
    ],
)
def test_columns_that_may_or_may_not_be_raters_are_asked_about(cli, tmp_path, text, reply):
    (path := tmp_path / "ratings.csv").write_text(text)
    assert f"--column {reply} " in cli("agree", path, code=1).stderr
    (row,) = json.loads(cli("agree", path, "--column", reply, "--metric=cohen_kappa", "--json").stdout)
    assert row["value"] == pytest.approx(0.5)


def test_na_among_words_is_asked_about(table):
    text = "item,a,b\n1,NA,NA\n2,yes,NA\n3,yes,yes\n4,NA,NA\n"
    with pytest.raises(InputError, match=r"line 2.*--missing NA.*--missing none"):
        table(text)
    assert values(table(text, missing="none"))["a vs b", "cohen_kappa", "all"] == pytest.approx(0.5)
    assert {row.n for row in table(text, missing="NA", metrics="cohen_kappa").rows} == {1}


def test_the_interval_is_as_wide_as_theory_says(table):
    # With even margins and agreement p, kappa is 2p - 1, with a standard error of 2 * sqrt(p (1 - p) / n).
    (row,) = table("a,b\n" + "x,x\ny,y\n" * 160 + "x,y\ny,x\n" * 40, metrics="cohen_kappa").rows
    half = 1.96 * 2 * np.sqrt(0.8 * 0.2 / 400)
    assert (row.ci_low, row.value, row.ci_high) == pytest.approx((0.6 - half, 0.6, 0.6 + half), abs=0.012)


def test_spans_are_compared_on_what_both_finished(tmp_path):
    with news(tmp_path / "p.evalstudio") as project:
        first, second, third, _ = ids(project)
        project.put_answers(
            "news",
            "ana",
            {first: marked(TEXTS[0], "Mira Osei/PER", "Lyon/LOC"), third: marked(TEXTS[2], "Bergen/LOC")},
        )
        with pytest.raises(NothingToScore, match="finished by two people"):
            agree(project.store)
        project.put_answer("news", "ana", second, marked(TEXTS[1], "Tomas/PER"))
        project.put_answers(
            "news",
            "ben",
            {first: marked(TEXTS[0], "Mira/PER", "Lyon/LOC"), third: marked(TEXTS[2], "Bergen/LOC")},
        )
        project.put_answer("news", "ben", second, marked(TEXTS[1], status=Status.IN_PROGRESS))
        project.put_answer("news", "cy", second, marked(TEXTS[1], "Tomas/PER"))
        agreement = compare_annotators(project.store, "news")
    found = values(agreement.results)
    assert [found[pair, "f1", "all"] for pair in ("ana vs ben", "ana vs cy", "all")] == pytest.approx(
        [2 / 3, 1, (2 * 2 / 3 + 1) / 3]
    )
    assert (found["ben vs cy", "f1", "all"], found["ben vs cy", "token_kappa", "all"]) == (None, None)
    assert (found["ana vs ben", "f1", "label=PER"], found["ana vs ben", "f1", "label=LOC"]) == (0, 1)
    # Of 15 tokens they differ on one. ana has 2 PER, 2 LOC and 11 others; ben has 1, 2 and 12.
    assert found["ana vs ben", "token_kappa", "all"] == pytest.approx(1 - 15 / (225 - 2 - 4 - 132))
    assert found["ana vs ben", "token_kappa", "label=PER"] == pytest.approx(1 - 15 / (2 * 14 + 13 * 1))
    assert [(one.key, one.gaps) for one in agreement.disputed] == [("1", {"ana vs ben": 1})]


def test_chains_get_the_coreference_metrics(tmp_path):
    with news(tmp_path / "p.evalstudio", [STORY], "coref") as project:
        (item,) = ids(project)
        project.put_answer("news", "ana", item, chained(STORY, "Mira, She, her", "Lena"))
        project.put_answer("news", "ben", item, chained(STORY, "Mira, her", "Lena, She"))
        agreement = compare_annotators(project.store, "news")
    found = {metric: value for (_, metric, _), value in values(agreement.results).items()}
    # Each has two links, and keeps one of the other's. B³ is 2/3 one way and 3/4 the other.
    assert [found[name] for name in ("mention_f1", "muc_f1", "b3_f1")] == pytest.approx([1, 1 / 2, 12 / 17])
    assert not [name for name in found if "recall" in name or "kappa" in name]


def test_preferences_agree_whichever_side_they_were_shown_on(tmp_path):
    def prefer(first, second, outcome, **flags):
        return Judgment(Protocol.PREFERENCE, first, second, Outcome(outcome), **flags)

    with translations(tmp_path / "p.evalstudio", systems="xyz") as project:
        ana = (prefer("x", "y", "first"), prefer("x", "z", "second"), prefer("y", "z", "tie", automatic=True))
        ben = (
            prefer("y", "x", "second"),
            prefer("z", "x", "first"),
            ana[2],
            prefer("x", "y", "second", repeat=True),
        )
        for judge, judgments in (("ana", ana), ("ben", ben)):
            project.put_answer(
                "mt", judge, ids(project, "mt")[0], Answer(Status.IN_PROGRESS, judgments=judgments)
            )
        (row,) = agree(project.store, metrics="cohen_kappa").rows
    assert (row.value, row.n) == (1, 2)


def test_ratings_and_error_penalties_are_measured_apart(tmp_path, cli):
    errors = Judgment(Protocol.ERRORS, "x", errors=(ErrorSpan(0, 1, "major"),))
    with translations(tmp_path / "p.evalstudio", 3, "x") as project:
        for judge, ratings in (("ana", (1, 2, 5)), ("ben", (2, 2, 5))):
            for item, rating in zip(ids(project, "mt"), ratings, strict=True):
                marks = errors if rating < 5 else replace(errors, errors=())
                project.put_answer(
                    "mt", judge, item, Answer(judgments=(Judgment(Protocol.LIKERT, "x", value=rating), marks))
                )
    rows = json.loads(
        cli("agree", tmp_path / "p.evalstudio", "--json", "--metric", "cohen_kappa_linear").stdout
    )
    assert {row["slice"]: row["value"] for row in rows} == pytest.approx(
        {"protocol=likert": 0.8, "protocol=mqm": 1}
    )


@pytest.mark.parametrize("slip", ["Yes", "yes.", "ｙｅｓ"])
def test_labels_that_look_alike_are_one(table, slip):
    assert values(table(f"a,b\nyes,{slip}\nno,no\n"))["a vs b", "cohen_kappa", "all"] == 1


def test_a_crowd_whose_pairs_hardly_meet_is_pointed_to_alpha(table):
    results = table("item,a,b,c,d\ns1,1,1,,\ns2,,2,2,\ns3,,,1,2\n")
    # With one rating in common, chance predicts exactly what is seen, and kappa would be 0.
    (pooled,) = [row for row in results.rows if (row.system, row.metric) == ("all", "cohen_kappa")]
    assert (pooled.value, "only alpha" in pooled.reason) == (None, True)
    assert values(results)["a vs d", "cohen_kappa", "all"] is None
    assert values(results)["all", "alpha_nominal", "all"] == pytest.approx(1 - 5 * 2 / (2 * 3 * 3))


def test_a_third_rater_does_not_move_a_pairs_interval(table):
    rows = ["x,x"] * 24 + ["y,y"] * 3 + ["x,y", "y,x", "x,y"]
    alone = table("a,b\n" + "".join(f"{row}\n" for row in rows))
    beside = table("a,b,c\n" + "".join(f"{row},{'xy'[n % 2]}\n" for n, row in enumerate(rows)))
    first, second = (next(row for row in each.rows if row.system == "a vs b") for each in (alone, beside))
    assert first.ci_low < first.value < first.ci_high
    assert (second.ci_low, second.ci_high) == pytest.approx((first.ci_low, first.ci_high))
