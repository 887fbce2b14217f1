"""Imports in the wrong order, twice over, or over other work."""

import json
import shutil
from dataclasses import replace

import pytest

import evalstudio
from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.importing import apply_import, plan_import
from tests.team import annotate, news

GOLD = "Thanks O\n\nAda B-PER\nran O\nhome O\n\nBob B-PER\nsat O\ndown O\n"
# One of two entities, and nothing else: precision 1, recall 1/2.
SYSTEM = GOLD.replace("Bob B-PER", "Bob O")


def scores(project, metric, **choices):
    rows = project.score("d", metrics=metric, **choices).query("slice == 'all'")
    return {row.system: (row.value, row.n) for row in rows.itertuples()}


def test_the_file_named_gold_is_the_gold_wherever_a_glob_puts_it(project, file):
    project.import_files([file("crf.conll", SYSTEM), file("gold.conll", GOLD)], task="ner", dataset="d")
    assert scores(project, "recall") == {"crf": (1 / 2, 3)}


def test_a_layer_with_no_answers_does_not_make_the_gold_a_system(project, file):
    project.import_files(file("t.csv", "text\nThanks\nAda ran home\nBob sat down\n"), task="ner", dataset="d")
    project.add_layer("d", Layer("ana"))
    project.import_files(file("test.conll", GOLD), dataset="d")
    project.import_files(file("crf.conll", SYSTEM), dataset="d")
    assert scores(project, "recall") == {"crf": (1 / 2, 3)}


def test_gold_may_follow_a_system_unless_that_altered_the_texts(project, file):
    altered = file("crf.conll", SYSTEM.replace("home", "hom"))
    project.import_files(altered, task="ner", dataset="altered", role="system")
    with pytest.raises(InputError, match="differ from this gold's in 1 item"):
        project.import_files(file("g.conll", GOLD), dataset="altered", role="gold")
    project.import_files(file("crf.conll", SYSTEM), task="ner", dataset="d", role="system")
    project.import_files(file("g.conll", GOLD + "\nOslo B-LOC\n"), dataset="d", role="gold")
    assert scores(project, "recall") == {"crf": (1 / 3, 4)}


def test_two_parts_of_a_corpus_that_share_a_sentence_count_as_their_concatenation(project, file):
    more = "Oslo B-LOC\n\nAda B-PER\nran O\nhome O\n\nLima B-LOC\n"
    project.import_files([file("dev.conll", GOLD), file("test.conll", more)], task="ner", dataset="d")
    project.import_files(file("crf.conll", f"{SYSTEM}\n{more}"), dataset="d")
    assert scores(project, "recall") == {"crf": (4 / 5, 6)}


def test_the_gold_imported_again_is_no_system_and_spares_corrections(project, file):
    gold = file("test.conll", GOLD)
    for _ in range(2):
        project.import_files(gold, task="ner", dataset="d")
    assert [layer.name for layer in project.layers("d")] == ["gold"]
    corrected = Answer(spans=(Span(0, 6, "X"),))
    project.put_answer("d", "gold", project.items("d")[0].id, corrected)
    with pytest.raises(InputError, match="would replace 1 answer in the layer gold"):
        project.import_files(gold, dataset="d")
    project.import_files(file("oracle.conll", GOLD), dataset="d")
    assert scores(project, "recall") == {"oracle": (2 / 3, 3)}


def test_a_model_s_table_never_replaces_the_gold_unasked(project, file):
    project.import_files(file("q.csv", "question,answer\nA?,x\nB?,y\n"), task="answers", dataset="d")
    model = file("m.csv", "question,answer\nA?,x\nB?,z\n")
    with pytest.raises(InputError, match="would replace 1 answer"):
        project.import_files(model, dataset="d")
    both = file("both.csv", "question,answer,prediction\nA?,x,x\nB?,z,z\n")
    assert "which stayed" in project.import_files(both, dataset="d")[0]
    assert scores(project, "exact_match") == {"both": (1 / 2, 2)}
    project.import_files(model, dataset="d", role="gold")
    assert scores(project, "exact_match") == {"both": (1, 2)}


def test_one_table_as_both_gold_and_system_is_one_system(file):
    both = file("m.csv", "question,answer,prediction\nA?,x,x\nB?,y,z\n")
    rows = evalstudio.evaluate("answers", gold=both, systems=both, metrics="exact_match")
    assert list(zip(rows.system, rows.value, strict=True)) == [("m", 1 / 2)]


def test_corrected_metadata_reaches_the_slices(project, file):
    def gold(domain):
        record = {"id": "a", "text": "Ada ran", "label": [[0, 3, "PER"]], "domain": domain}
        return file("g.jsonl", json.dumps(record))

    project.import_files(gold("nwes"), task="ner", dataset="d")
    notes = project.import_files(gold("news"), dataset="d", role="gold")
    project.import_files(gold("other"), dataset="d", role="system")
    assert notes == ["g.jsonl: It changes the domain of 1 item."]
    assert scores(project, "f1", where={"domain": "news"}) == {"g": (1, 1)}


@pytest.mark.parametrize("earlier", [SYSTEM, "Thanks O\n"])
def test_a_replaced_run_takes_its_signature_with_it(project, file, earlier):
    project.import_files([file("gold.conll", GOLD), file("crf.conll", earlier)], task="ner", dataset="d")
    project.update_layer("d", "crf", Layer("crf", Role.SYSTEM, {"signature": "model:old"}))
    project.import_files(file("new.conll", GOLD), dataset="d", layer="crf")
    assert not project.score("d").signature.str.contains("model:old").any()


def test_an_import_does_not_overwrite_work_done_since_its_preview(project, file):
    project.import_files(file("gold.conll", GOLD), task="ner", dataset="d")
    plan = plan_import(
        project.store, [Source(file("v2.conll", SYSTEM)).with_options(role=Role.GOLD)], dataset="d"
    )
    item, edit = project.items("d")[0].id, Answer(spans=(Span(0, 6, "X"),))
    with evalstudio.open(project.path) as other:
        other.put_answer("d", "gold", item, edit)
    with pytest.raises(ProjectError, match="changed while"):
        apply_import(project.store, plan)
    assert project.answer("d", "gold", item) == edit


PROBLEMS = "id,prompt,tests\na,Double.,assert f(1) == 2\nb,Negate.,assert f(1) == -1\n"
RESULTS = "id,solution,passed\na,f = lambda n: 2,true\nb,f = abs,false\n"


def test_samples_wait_for_their_problems(project, file):
    files = [file("model.csv", RESULTS), file("problems.csv", PROBLEMS)]
    project.import_files(files, task="code", dataset="d")
    assert scores(project, "pass@1") == {"model": (1 / 2, 2)}
    project.import_files(files[0], task="code", dataset="late")
    with pytest.raises(InputError, match="without their problems"):
        project.import_files(files[1], dataset="late")


def test_results_outlive_the_same_samples_but_not_corrected_tests(project, file):
    project.import_files([file("p.csv", PROBLEMS), file("model.csv", RESULTS)], task="code", dataset="d")
    bare = file("bare.csv", "id,solution\na,f = lambda n: 2\nb,f = abs\n")
    project.import_files(bare, dataset="d", layer="model")
    assert scores(project, "pass@1") == {"model": (1 / 2, 2)}
    project.import_files(file("p.csv", PROBLEMS.replace("f(1) == 2", "f(2) == 4")), dataset="d")
    first, second = project.items("d")
    assert first.parts[0].text == "assert f(2) == 4"
    assert [len(project.answer("d", "model", item.id).trials) for item in (first, second)] == [0, 1]


MENTIONS = (
    "document,chain,start,end,text\na,1,0,3,Ada said she won\na,1,9,12,\n"
    "b,1,0,3,Bob said he lost\nb,1,9,11,\nc,1,0,2,We ran\n"
)


@pytest.mark.parametrize("format", ["conll2012", "corefud", "jsonlines", "csv"])
def test_exported_chains_do_not_turn_an_unstarted_document_into_gold(project, file, tmp_path, format):
    project.import_files(file("g.csv", MENTIONS), task="coref", dataset="d")
    _, second, third = (item.id for item in project.items("d"))
    project.put_answer(
        "d", "gold", second, replace(project.answer("d", "gold", second), status=Status.FLAGGED)
    )
    project.put_answer("d", "gold", third, NO_ANSWER)
    notes = project.export("d", tmp_path / "out", layer="gold", format=format, unfinished=True)
    assert "Unfinished documents, which will read as done: 1." in notes
    project.import_files(tmp_path / "out", task="coref", dataset="back")
    assert [item.key for item in project.items("back")] == ["a", "b"]


def test_the_table_of_mentions_reads_back_by_system_and_without_the_missed_ones(project, file, tmp_path):
    few = file("few.csv", "document,chain,start,end,mention\na,1,0,3,Ada\n")
    files = [file("gold.csv", MENTIONS), few, file("all.csv", MENTIONS)]
    project.import_files(files, task="coref", dataset="d")
    project.export("d", tmp_path / "out.csv", table="answers")
    rows = evalstudio.evaluate("coref", gold=files[0], systems=tmp_path / "out.csv", metrics="mention_recall")
    assert dict(zip(rows.system, rows.value, strict=True)) == {"few": 1 / 5, "all": 1}


def test_an_item_with_versions_to_choose_from_cannot_lose_them_to_an_edit(tmp_path):
    with news(tmp_path / "study.evalstudio") as study:
        copies = [tmp_path / "ana.evalstudio", tmp_path / "laptop.evalstudio"]
        study.hand_out("ana", copies[0])
        shutil.copy(*copies)
        for copy, label in zip(copies, ("LOC", "ORG"), strict=True):
            annotate(copy, "ana", {1: [f"Lyon/{label}"]})
        study.merge(copies)
        item = study.items("news")[0]
        with pytest.raises(ProjectError, match="several versions"):
            study.replace_item(item.id, replace(item, text=f"{item.text}!"))
        assert len(study.conflicts()) == 1


def test_judgments_never_pass_to_another_text(project, file):
    files = [
        file("t.csv", "id,source,A,B\n1,Yes,Ja,Nie\n2,No,Nein,Ne\n"),
        file("votes.csv", "segment,judge,left,right,winner\n1,ana,A,B,left\n"),
    ]
    project.import_files(files, task="translation", dataset="d")
    with pytest.raises(InputError, match="texts of the layer B that have 1 judgment"):
        project.import_files(file("b.txt", "Ja\nNe\n"), dataset="d", layer="B", role="system")
    project.import_files(file("b.txt", "Nie\nNein\n"), dataset="d", layer="B", role="system")
    assert [answer.text for answer in project.answers("d", "B").values()] == ["Nie", "Nein"]
