"""Files of pairs and of scores, through the importer, to result rows. Nothing here needs torch."""

import csv
import json
import math
import subprocess
import sys

import pytest

import evalstudio
from evalstudio.core.conditions import Condition, condition_texts, conditions_of, differing_words, make_pair
from evalstudio.core.errors import InputError
from evalstudio.project.running.probing import read_pairs
from evalstudio.resources import resource

PAIRS = """id,phenomenon,good,bad,bad_2
a,number,Dogs bark.,Dogs barks.,
b,number,I am.,I is.,I are.
c,case,We left.,Us left.,
d,case,She sang.,She sang.,
e,case,He ran.,Him ran.,
f,case,They hid.,Them hid.,
"""
SCORES = """id,good,bad,bad_2,surprisal_good,surprisal_bad,surprisal_bad_2,entropy
a,Dogs bark.,Dogs barks.,,10,14,,2
b,I am.,I is.,I are.,6,9,5,4
c,We left.,Us left.,,8,8,,
d,She sang.,She sang.,,7,7,,
e,He ran.,Him ran.,,3,,,
"""


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def project(tmp_path, file):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(file("pairs.csv", PAIRS), dataset="d", task="pairs")
        yield project


def values(frame, where="all"):
    return {row.metric: (row.value, row.n) for row in frame.itertuples() if row.slice == where}


def forms(item):
    return [sentence.form for sentence in conditions_of(item)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["The dogs bark.", "The dogs barks."], ["bark", "barks"]),
        (["Who left?", "Who that left?"], ["left", "that left"]),
        (["Stop it", "Stop it it"], ["it", "it it"]),
        (["猫が好き", "猫を好き"], ["が", "を"]),
    ],
)
def test_the_target_is_the_words_that_differ(texts, expected):
    assert [
        text[slice(*found)] for text, found in zip(texts, differing_words(texts), strict=True)
    ] == expected


def test_a_named_target_is_dropped_once_the_text_no_longer_has_it():
    from dataclasses import replace

    item = make_pair([Condition.around("A cat ", form) for form in ("naps", "nap")])
    assert forms(replace(item, text="One cat naps")) == ["One cat naps", "A cat nap"]


def test_worked_scores_count_ties_and_gaps_against_the_model(project, file):
    project.import_files(file("m.csv", SCORES), dataset="d")
    frame = project.score("d")
    found = values(frame)
    assert found["accuracy"] == (1 / 6, 6)
    assert found["surprisal_difference"] == ((4 - 1 + 0 + 0) / 4, 4)
    assert found["normalised_surprisal_difference"] == (3 / (10 + 6 + 8 + 7), 4)
    assert found["entropy"] == (3, 2)
    assert math.isnan(found["certainty"][0])
    assert values(frame, "phenomenon=number")["accuracy"] == (0.5, 2)
    notes = " ".join(frame.attrs["notes"])
    for apart in ("Without scores", "Could not be scored", "Tied", "Identical sentences"):
        assert apart in notes
    apart = values(project.score("d", metrics=["ties", "identical", "unscored"]))
    assert apart == {"ties": (1 / 6, 6), "identical": (1 / 6, 6), "unscored": (2 / 6, 6)}
    assert values(project.score("d", settings={"identical": "skip"}))["accuracy"] == (1 / 5, 5)
    assert project.compare("d").metrics["accuracy"].chance == pytest.approx((5 / 2 + 1 / 3) / 6)


@pytest.mark.parametrize(
    "text",
    [
        "id,p_good,p_bad\na,0.25,0.03125\n",
        f"id,good_logprob,bad_logprob\na,{math.log(0.25)},{math.log(0.03125)}\n",
        "id;I_grammatical;I_ungrammatical\na;2,0;5,0\n",
    ],
)
def test_scores_alone_line_up_by_id_in_any_unit(project, file, text):
    project.import_files(file("m.csv", text), dataset="d")
    assert values(project.score("d"))["surprisal_difference"] == (pytest.approx(3), 1)


def test_a_probability_of_zero_decides_the_pair_and_leaves_the_mean_undefined(project, file):
    project.import_files(file("m.csv", "id,p_good,p_bad\na,0.5,0\nc,0.5,0.25\n"), dataset="d")
    frame = project.score("d")
    assert values(frame)["accuracy"] == (2 / 6, 6)
    assert math.isnan(values(frame)["surprisal_difference"][0])
    assert values(frame, "phenomenon=case")["surprisal_difference"] == (1, 1)


def test_scores_go_to_the_pair_with_the_same_foil(project, file):
    project.import_files(file("more.csv", "good,bad\nDogs bark.,Dogs barking.\n"), dataset="d")
    text = "good,bad,surprisal_good,surprisal_bad\nDogs bark.,Dogs barking.,1,2\n"
    project.import_files(file("m.csv", text), dataset="d")
    (scored,) = project.answers("d", "m")
    assert condition_texts(project.item(scored)) == ("Dogs bark.", "Dogs barking.")
    assert project.store.items.count("d") == 7


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,p_good,p_bad\na,-3.2,-4\n", "line 2.*cannot hold -3.2"),
        ("id,surprisal_good,surprisal_bad\na,-3.2,-4\n", "line 2.*logprob_"),
        ("id,p_good,p_bad\na,0.5,0.1\nzz,0.5,0.1\n", "line 3.*'zz'"),
        ("id,p_good,p_bad\nb,0.5,0.1\n", "surprisal_ungrammatical_1"),
        ("good,bad\nA b.,A c.\n,A d.\n", "line 3.*no grammatical"),
        ("one,two\nA b.,A c.\n", "--column good="),
        ("masked_text,form_grammatical,form_ungrammatical\nNo mask.,a,b\n", "line 2.*0 masks"),
        (
            '{"sentences": [{"text": "a", "tokens": [[0, 9, 1]], "surprisal": 1}, {"text": "b"}]}',
            "line 1.*within",
        ),
    ],
)
def test_bad_files_are_refused_by_line(project, file, text, said):
    with pytest.raises(InputError, match=said):
        project.import_files(file("bad.csv", text), dataset="d")
    assert (project.store.items.count("d"), project.layers("d")) == (6, [])


@pytest.mark.parametrize(
    ("header", "context", "form", "expected"),
    [
        ("masked_text", "The cats [MASK] here.", " are", "The cats are here."),
        ("masked_text", "The cats[MASK] here.", " are", "The cats are here."),
        ("masked_text", "[MASK] you here?", " Are", "Are you here?"),
        ("prompt_text", "The cats ", " are", "The cats are"),
        ("prompt_text", "The cats", "are", "The cats are"),
        ("prompt_text", "", " Are", "Are"),
        ("prompt_text", "Je l'", "aime", "Je l'aime"),
        ("prompt_text", "猫", "が", "猫が"),
    ],
)
def test_grew_tse_forms_get_exactly_one_space(file, header, context, form, expected):
    corpus = read_pairs(
        [file("g.csv", f"{header},form_grammatical,form_ungrammatical\n{context},{form},x\n")]
    )
    assert (corpus.items[0].text, forms(corpus.items[0])) == (expected, [form.strip(), "x"])
    assert corpus.settings == {}


def test_blimp_names_its_targets(file):
    record = {
        "sentence_good": "No cat has ever flown.",
        "sentence_bad": "The cat has ever flown.",
        "UID": "npi",
    }
    record |= {"two_prefix_prefix_good": "No cat has", "two_prefix_prefix_bad": "The cat has"}
    record |= {"two_prefix_word": " ever", "pairID": 7, "linguistics_term": "licensing"}
    (item,) = read_pairs([file("b.jsonl", json.dumps(record))]).items
    assert (item.key, item.meta) == ("npi-7", {"phenomenon": "licensing", "paradigm": "npi"})
    assert [sentence.target for sentence in conditions_of(item)] == [(11, 15), (12, 16)]


@pytest.mark.parametrize(
    "how", [{"format": "pairs"}, {"format": "grew-tse"}, {"format": "pair-scores"}, {"table": "items"}]
)
def test_what_is_exported_imports_again_with_the_same_scores(tmp_path, how):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(resource("sample", "pairs", "gpt2.jsonl"), dataset="first", task="pairs")
        layer = {"layer": "gpt2"} if "format" in how else {}
        project.export("first", tmp_path / "out.csv", **how, **layer)
        project.import_files(tmp_path / "out.csv", dataset="second", task="pairs")
        first, second = (
            [
                (
                    item.key,
                    item.meta,
                    condition_texts(item),
                    [reading.surprisal for reading in answer.readings],
                )
                for item, answer in zip(corpus.items, corpus.layers[0].answers, strict=True)
            ]
            for corpus in map(project.corpus, ("first", "second"))
        )
    assert len(first) == 48
    assert first == second


def test_the_table_of_answers_has_a_row_for_each_token(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(resource("sample", "pairs", "gpt2.jsonl"), dataset="d", task="pairs")
        project.export("d", tmp_path / "tokens.csv", table="answers")
    rows = list(csv.DictReader((tmp_path / "tokens.csv").read_text("utf-8-sig").splitlines()))
    first = [row for row in rows if (row["id"], row["grammatical"]) == ("agr-1", "yes")]
    assert "".join(row["token"] for row in first) == first[0]["sentence"]
    assert sum(float(row["token_surprisal"]) for row in first) == pytest.approx(float(first[0]["surprisal"]))
    assert [row["word"] for row in first[:4]] == ["The", "ferries", "ferries", "leave"]
    lines = resource("sample", "pairs", f"{first[0]['system']}.jsonl").read_text().splitlines()
    tokens, boundaries = map(json.loads(lines[0])["sentences"][0].get, ("tokens", "boundaries"))
    ferries = tokens[1][2] + tokens[2][2] + boundaries[3] - boundaries[1]
    assert (float(first[1]["word_surprisal"]), first[2]["word_surprisal"]) == (pytest.approx(ferries), "")


def test_without_torch_scores_import_and_a_run_says_what_to_install(file):
    script = "import sys; sys.modules.update(torch=None, transformers=None)\n"
    script += "from evalstudio.cli import main; main()"

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False
        )

    scored = run("evaluate", "pairs", "--system", file("m.csv", SCORES), "--json")
    assert json.loads(scored.stdout)[0]["value"] == 1 / 5
    refused = run("probe", file("pairs.csv", PAIRS), "--model", "openai-community/gpt2")
    assert (refused.returncode, "add-models" in refused.stderr) == (1, True)


def test_metadata_that_only_begins_like_a_column_of_scores_is_kept(file):
    text = "good,bad,grammatical_person,foil_id,bad_logprob,p_good\nI am.,I is.,first,f7,-3,0.5\n"
    (item,) = read_pairs([file("m.csv", text)]).items
    assert item.meta == {"grammatical_person": "first", "foil_id": "f7"}
