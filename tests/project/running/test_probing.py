import csv
import json
from dataclasses import replace
from statistics import fmean

import pytest

import evalstudio
from evalstudio.core.conditions import condition_texts
from evalstudio.core.datasets import Dataset
from evalstudio.core.errors import ProjectError
from evalstudio.project.running.pair_edits import put_pair
from evalstudio.project.running.perplexity import perplexity
from evalstudio.project.running.probing import convention_for, probe
from evalstudio.project.running.runs import begin_run, keep_answers
from evalstudio.project.treebank.foils import Alteration
from evalstudio.project.treebank.pair_maker import PairMaker, keep_pairs
from evalstudio.resources import resource
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model
from tests.runners.tiny import save_tiny

PAIRS = resource("sample", "pairs", "pairs.tsv")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture
def project(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(PAIRS, dataset="d", task="pairs")
        yield project


def test_a_convention_takes_a_scripts_numbers_and_switches():
    convention = convention_for(chosen={"top": 0, "start": False})
    assert (convention.top, convention.start) == (0, "no")


def test_an_interrupted_run_keeps_its_batches_and_resumes_with_the_rest(project, tiny, monkeypatch):
    monkeypatch.setattr(
        Probe, "batches", lambda _, items, __: (items[n : n + 10] for n in range(0, len(items), 10))
    )

    def interrupt(done, total, doing):
        if done == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        probe(project.store, "d", tiny, progress=interrupt)
    assert len(project.answers("d", "tiny")) == 20
    accuracy = project.score("d").iloc[0]
    assert accuracy.n == 20
    assert "|partial:20/48|" in accuracy.signature
    read = [answer.readings for answer in project.answers("d", "tiny").values()]
    right = [good.surprisal < min(foil.surprisal for foil in foils) for good, *foils in read]
    assert accuracy.value == sum(right) / 20
    seen = []
    assert (
        probe(project.store, "d", tiny, progress=lambda done, total, doing: total and seen.append(done))
        == "tiny"
    )
    assert seen == [20, 30, 40]
    assert len(project.answers("d", "tiny")) == 48
    project.undo()
    assert len(project.answers("d", "tiny")) == 20
    project.undo()
    assert project.layers("d") == []


def test_another_convention_never_continues_a_run(project, tiny):
    assert probe(project.store, "d", tiny) == "tiny"
    assert probe(project.store, "d", tiny, preset="minicons") == "tiny (2)"
    with pytest.raises(ProjectError, match="another start"):
        probe(project.store, "d", tiny, preset="minicons", layer="tiny")
    frame = project.score("d")
    signatures = dict(zip(frame.system, frame.signature, strict=True))
    assert f"model:{tiny}|revision:sha256-" in signatures["tiny"]
    assert "reduction:sum" in signatures["tiny"]
    assert "reduction:mean" in signatures["tiny (2)"]
    assert any("differ in convention" in note for note in frame.attrs["notes"])


def test_a_run_survives_edits_and_renaming_but_not_the_removal_of_its_layer(project, tiny):
    runner = Probe(Model(tiny))
    run = begin_run(project.store, "d", runner, runner.prepare())
    batch = run.pending[:3]
    edited = put_pair(project.store, "d", "Cats nap.", ["Cats naps."], instead_of=batch[0])
    project.update_layer("d", "tiny", replace(run.layer, name="renamed"))
    keep_answers(project.store, run, batch, runner.answer(batch))
    assert set(project.answers("d", "renamed")) == {batch[1].id, batch[2].id}
    assert edited in begin_run(project.store, "d", runner, runner.prepare()).pending
    project.remove_layer("d", "renamed")
    with pytest.raises(ProjectError, match="was removed"):
        keep_answers(project.store, run, batch, runner.answer(batch))
    assert project.layers("d") == []


def test_other_start_tokens_for_one_model_make_other_layers_and_a_warning(project, tiny):
    probe(project.store, "d", tiny)
    assert probe(project.store, "d", tiny, settings={"start_token": "<s>"}) == "tiny"
    assert probe(project.store, "d", tiny, settings={"start_token": "</s>"}) == "tiny (2)"
    assert any("convention (start_token)" in note for note in project.score("d").attrs["notes"])


def test_treebank_pairs_are_scored_whole_however_they_arrive(cli, tiny, tmp_path):
    """What makes a form wrong may come after it, where a causal model does not look from the target."""
    treebank, file = resource("sample", "dependencies", "gold.conllu"), tmp_path / "pairs.csv"
    query, change = "pattern { V [VerbForm=Fin, Person=3] }", "Number=Sing|Plur"
    cli("pairs", treebank, "--query", query, "--change", change, "-o", file)
    alteration = Alteration.parse([change])
    candidates = PairMaker(treebank).find(query, "V", alteration).candidates
    with evalstudio.create(tmp_path / "t.evalstudio") as project:
        keep_pairs(project.store, "window", [one.pair(alteration, "") for one in candidates if one.foils])
        project.import_files(file, dataset="imported", task="pairs")
        project.add_dataset(Dataset("released", "pairs", {"method": "target"}))
        project.import_files(file, dataset="released")
        rows = [json.loads(cli("probe", file, "--model", tiny, "--json").stdout)[1]]
        for dataset in ("window", "imported", "released"):
            probe(project.store, dataset, tiny)
            rows.append(project.score(dataset).iloc[1])
        pairs = [condition_texts(item) for item in project.items("window")]
    differences = [perplexity(bad, tiny)[0].bits - perplexity(good, tiny)[0].bits for good, bad in pairs]
    for row in rows:
        assert (row["metric"], row["value"]) == (
            "surprisal_difference",
            pytest.approx(fmean(differences), abs=1e-3),
        )
        assert "method:sentence" in row["signature"]


def test_lm_eval_counts_a_tie_as_correct(cli, tiny, tmp_path):
    (tmp_path / "same.csv").write_text("good,bad\nIt rains.,It rains.\n")
    for preset, accuracy in (("default", 0), ("lm-eval", 1)):
        run = cli("probe", tmp_path / "same.csv", "--model", tiny, "--preset", preset, "--json")
        assert json.loads(run.stdout)[0]["value"] == accuracy


def test_the_command_gives_the_same_rows_for_files_and_for_a_project(cli, project, tiny, tmp_path):
    loose = json.loads(cli("probe", PAIRS, "--model", tiny, "--json", "-o", tmp_path / "items.csv").stdout)
    kept = json.loads(cli("probe", project.path, "--model", tiny, "--json").stdout)
    assert [row | {"dataset": ""} for row in loose] == [row | {"dataset": ""} for row in kept]
    rows = list(csv.DictReader((tmp_path / "items.csv").read_text("utf-8-sig").splitlines()))
    wins = [float(row["surprisal_grammatical"]) < float(row["surprisal_ungrammatical"]) for row in rows]
    assert sum(wins) / 48 == loose[0]["value"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--model", "evalstudio-tests/absent"], "--download"),
        (["--model", "/no/such/folder"], "There is no folder"),
        (["--model", "x", "--method", "word"], "sentence, target"),
        (["--model", "x", "--preset", "other"], "minicons"),
    ],
)
def test_bad_choices_leave_the_project_unchanged(cli, project, tiny, flags, said):
    assert said in cli("probe", project.path, *flags, code=1).stderr
    assert project.layers("d") == []


def test_perplexity_weighs_every_token_alike(cli, tiny, tmp_path):
    texts = ["The keys are here.", "We saw a dog that sleeps in the barn all day."]
    whole, (short, long) = perplexity(texts, tiny)
    assert whole.value == pytest.approx(
        (short.value**short.tokens * long.value**long.tokens) ** (1 / whole.tokens)
    )
    (tmp_path / "texts.txt").write_text("\n\n".join(texts))
    (row,) = json.loads(cli("perplexity", tmp_path / "texts.txt", "--model", tiny, "--json").stdout)
    assert (row["metric"], row["value"], row["n"]) == ("perplexity", pytest.approx(whole.value), whole.tokens)


LONG = "x " * 200


@pytest.mark.parametrize(
    ("task", "fitting", "too_long"),
    [
        (
            "pairs",
            "good,bad\nThe dog barks.,The dog bark.\nA cat naps.,A cat nap.\n",
            f"{LONG}is.,{LONG}are.\n",
        ),
        (
            "suites",
            "item,condition,subject,verb,formula\n1,right,The dog,barks.,(2;%wrong%) > (2;%right%)\n"
            "1,wrong,The dog,bark.,\n2,right,A cat,naps.,\n2,wrong,A cat,nap.,\n",
            f"3,right,The key,is.,\n3,wrong,The {LONG},are.,\n",
        ),
    ],
    ids=["pairs", "suites"],
)
def test_an_item_too_long_for_the_model_is_left_out_and_reported(
    project, tiny, tmp_path, task, fitting, too_long
):
    scores = {}
    for name, text in (("short", fitting), ("long", fitting + too_long)):
        (tmp_path / f"{name}.csv").write_text(text)
        project.import_files(tmp_path / f"{name}.csv", dataset=name, task=task)
        probe(project.store, name, tiny)
        scores[name] = project.score(name)
    assert list(scores["long"].value) == pytest.approx(list(scores["short"].value), abs=1e-3, nan_ok=True)
    assert scores["long"].iloc[0].n == 2
    assert "finished 2 of the 3" in " ".join(scores["long"].attrs["notes"])
    assert "the model takes 128" in max(answer.note for answer in project.answers("long", "tiny").values())
    assert project.export("long", tmp_path / "run.csv", layer="tiny") == []
    project.import_files(tmp_path / "run.csv", dataset="back", task=task)
    assert "finished 2 of the 3" in " ".join(project.score("back").attrs["notes"])
