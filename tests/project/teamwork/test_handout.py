import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.judgments import Judgment, Outcome, Protocol
from evalstudio.core.datasets import Field, Layer, Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.items import Item
from evalstudio.project.project import Project
from evalstudio.project.teamwork.dividing import Division, divide
from evalstudio.project.teamwork.handing_out import hand_out, hand_out_shares
from evalstudio.project.teamwork.merging import merge
from evalstudio.project.teamwork.workloads import Workload, workloads
from tests.team import SYSTEMS, TEXTS, annotate, ids, marked, news, translations, work


@pytest.fixture
def project(tmp_path):
    with news(tmp_path / "study.evalstudio") as made:
        yield made


@pytest.fixture
def mt(tmp_path):
    with translations(tmp_path / "mt.evalstudio") as made:
        yield made


def test_a_hand_out_holds_the_share_and_the_scheme_and_nothing_else(project, tmp_path):
    first = ids(project)[0]
    project.store.fields.put("news", [Field("use", ("literal",))])
    for layer in (Layer("truth", Role.GOLD), Layer("tagger", Role.SYSTEM), Layer("benedikt")):
        project.add_layer("news", layer)
        project.put_answer("news", layer.name, first, replace(marked(TEXTS[0], "Lyon/LOC"), note="hush"))
    path = hand_out(
        project.store, "ana", tmp_path / "ana.evalstudio", items=ids(project)[:2], suggestions=False
    ).path
    for secret in (
        "truth",
        "tagger",
        "benedikt",
        "hush",
        "Bergen",
        project.store.file.get_property("secret"),
    ):
        assert secret.encode() not in path.read_bytes()
    with closing(sqlite3.connect(path)) as sql:
        assert [sql.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("spans", "step_rows")] == [
            0,
            0,
        ]
    with Project(path) as copy:
        assert [item.text for item in copy.items("news")] == list(TEXTS[:2])
        assert (copy.labels("news"), copy.attributes("news")) == (
            project.labels("news"),
            project.attributes("news"),
        )
        assert copy.dataset("news").guidelines == "Mark whole names."
        assert copy.dataset("news").settings == {"suggestions": "no"}
        assert (copy.store.file.annotator, copy.undo()) == ("ana", None)


def test_a_second_hand_out_continues_the_first(project, tmp_path):
    first = hand_out(project.store, "ana", tmp_path / "1.evalstudio").path
    annotate(first, "ana", {1: ["Lyon/LOC"]})
    merge(project.store, first)
    second = hand_out(project.store, "ana", tmp_path / "2.evalstudio").path
    with Project(second) as copy:
        assert work(copy, "ana") == {"1": ["Lyon/LOC"]}
    annotate(second, "ana", {1: ["Accra/LOC"]})
    assert merge(project.store, [second, first]).conflicts == 0
    assert work(project, "ana") == {"1": ["Accra/LOC"]}


def test_nothing_in_a_judges_file_names_a_system(mt, tmp_path):
    item = mt.items("mt")[0]
    mt.replace_item(item.id, replace(item, meta={"best": SYSTEMS[0], SYSTEMS[1]: "0.7", "domain": "news"}))
    earlier = Judgment(Protocol.PREFERENCE, SYSTEMS[0], SYSTEMS[1], Outcome.FIRST)
    mt.put_answer("mt", "ana", item.id, Answer(judgments=(earlier,)))
    path = hand_out(mt.store, "ana", tmp_path / "ana.evalstudio", metadata=mt.item(item.id).meta).path
    for secret in (*SYSTEMS, "Goldene"):
        assert secret.encode() not in path.read_bytes()
    with Project(path) as copy:
        systems = [layer for layer in copy.layers("mt") if layer.role is Role.SYSTEM]
        assert not {layer.id for layer in systems} & {layer.id for layer in mt.layers("mt")}
        assert sorted(copy.answer("mt", layer.name, item.id).text for layer in systems) == [
            "Ziel!",
            "Ziel!!",
            "Ziel!!!",
        ]
        assert copy.item(item.id).meta == {"domain": "news"}


def test_the_order_of_anonymous_systems_is_not_the_order_of_import(tmp_path):
    with translations(tmp_path / "mt.evalstudio", 1, [f"system {n}" for n in range(14)]) as mt:
        path = hand_out(mt.store, "ana", tmp_path / "ana.evalstudio").path
    with closing(sqlite3.connect(path)) as sql:
        texts = [text for (text,) in sql.execute("SELECT text FROM answer_texts ORDER BY id")]
    assert len(texts) == 14
    assert texts != sorted(texts)


def test_blind_judgments_come_back_under_the_real_names(mt, tmp_path):
    path, item = hand_out(mt.store, "ana", tmp_path / "ana.evalstudio").path, ids(mt, "mt")[0]
    with Project(path) as copy:
        alias = {copy.answer("mt", layer.name, item).text: layer.name for layer in copy.layers("mt")}
        judgment = Judgment(Protocol.PREFERENCE, alias["Ziel!!!"], alias["Ziel!"], Outcome.FIRST, seconds=4.0)
        copy.put_answer("mt", "ana", item, Answer(Status.IN_PROGRESS, judgments=(judgment,)))
    mt.update_layer("mt", "tallpine", Layer("renamed"))
    merge(mt.store, path)
    assert mt.answer("mt", "ana", item).judgments == (
        replace(judgment, first="renamed", second="quickbrook"),
    )
    assert [layer.name for layer in mt.layers("mt")] == [
        "reference",
        "quickbrook",
        "slowriver",
        "renamed",
        "ana",
    ]
    assert workloads(mt.store) == [Workload("mt", "ana", 4, 0, 1, 0, 1, 4.0, to_judge=11)]
    mt.undo()
    mt.remove_layer("mt", "renamed")
    with pytest.raises(InputError, match="judgments of a system that mt no longer has"):
        merge(mt.store, path)


@pytest.mark.parametrize(
    ("overlap", "common", "sizes"), [(0, 0, [33, 33, 34]), (0.25, 25, [50] * 3), (1, 100, [100] * 3)]
)
def test_shares_overlap_by_the_amount_chosen(overlap, common, sizes):
    items = [Item("x", id=number) for number in range(1, 101)]
    shares = [set(share) for share in divide(items, 3, Division(overlap))]
    assert sorted(map(len, shares)) == sizes
    assert len(set.union(*shares)) == 100
    assert len(shares[0] & shares[1]) == len(set.intersection(*shares)) == common


def test_a_document_stays_in_one_share():
    items = [Item("x", meta={"document": str(number % 7)}, id=number) for number in range(1, 71)]
    for share in divide(items, 3, Division(0.1)):
        assert len(share) == 10 * len({number % 7 for number in share})


def test_progress_counts_against_each_share(project, tmp_path):
    ana, _ = hand_out_shares(project.store, ["ana", "b/en"], tmp_path / "out", overlap=0)
    flagged = replace(marked(TEXTS[1], status=Status.FLAGGED), seconds=30.0)
    first, second = (project.item(item).key for item in project.rounds("news")[0].shares[0].items)
    annotate(ana.path, "ana", {first: replace(marked(TEXTS[0]), seconds=12.0), second: flagged})
    merge(project.store, tmp_path / "out")
    assert workloads(project.store) == [
        Workload("news", "ana", 2, 1, 0, 1, 0, 42.0),
        Workload("news", "b/en", 2, 0, 0, 0, 0, 0.0),
    ]


def test_refusals(project, tmp_path):
    path = hand_out(project.store, "ana", tmp_path / "ana.evalstudio").path
    project.add_layer("news", Layer("gold", Role.GOLD))
    with pytest.raises(InputError, match="already exists"):
        hand_out(project.store, "ben", path)
    with pytest.raises(InputError, match="name of a gold layer"):
        hand_out(project.store, "gold", tmp_path / "gold.evalstudio")
    with pytest.raises(InputError, match="would get no items"):
        hand_out_shares(project.store, list("abcdef"), tmp_path, overlap=0)
    with pytest.raises(ProjectError, match="could not be written"):
        hand_out(project.store, "ben", tmp_path / "missing" / "ben.evalstudio")
    with Project(path) as copy, pytest.raises(ProjectError, match="itself a hand-out"):
        hand_out(copy.store, "ben", tmp_path / "ben.evalstudio")
    assert [layer.name for layer in project.layers("news")] == ["ana", "gold"]
