"""Relations in each format, in and out."""

import csv
import json
from dataclasses import replace

import pytest

import evalstudio
from evalstudio import Project
from evalstudio.annotations.edits import canonical
from evalstudio.core.datasets import Label, Role
from evalstudio.core.errors import InputError
from evalstudio.formats.coref.corefud import COREFUD
from tests.formats.reading import read

TEXT = "Ann Lee joined Acme"
WORDS = TEXT.split()
WORKS = [("Ann Lee", "works", "Acme")]
ANN, ACME = {"start": 0, "end": 7, "label": "PER"}, {"start": 15, "end": 19, "label": "ORG"}


def arcs(corpus, layer=0):
    triples = []
    for item, answer in zip(corpus.items, corpus.layers[layer].answers, strict=True):
        words = {span.id: span.text(item.text) for span in answer.spans}
        triples += [(words[each.source], each.label, words[each.target]) for each in answer.relations]
    return sorted(triples)


def label_studio(*relations):
    regions = [
        {"id": s["label"], "type": "labels", "value": {**s, "labels": [s["label"], "X"]}} for s in (ANN, ACME)
    ]
    results = [{"type": "relation", "from_id": "PER", "to_id": "ORG", **more} for more in relations]
    return [{"data": {"text": TEXT}, "annotations": [{"result": [*results, *regions]}]}]


SPERT = {
    "tokens": WORDS,
    "entities": [{"start": 3, "end": 4, "type": "ORG"}, {"start": 0, "end": 2, "type": "PER"}],
}
DYGIE = {"doc_key": "d", "sentences": [["Hi"], WORDS], "ner": [[], [[1, 2, "PER"], [4, 4, "ORG"]]]}
DOCCANO = {"text": TEXT, "entities": [{"id": 1, **ANN}, {"id": 0, **ACME}]}
PRODIGY = {"text": TEXT, "tokens": WORDS, "spans": [ANN, ACME], "answer": "accept"}


@pytest.mark.parametrize(
    "record",
    [
        {**SPERT, "relations": [{"head": 1, "tail": 0, "type": "works"}]},
        {**SPERT, "relations": {"head": [1], "tail": [0], "type": ["works"]}},
        {**DYGIE, "relations": [[], [[1, 2, 4, 4, "works"]]]},
        {**DYGIE, "ner": [[], [[0, 1, "PER"], [3, 3, "ORG"]]], "relations": [[], [[0, 1, 3, 3, "works"]]]},
        {**DOCCANO, "relations": [{"id": 0, "from_id": 1, "to_id": 0, "type": "works"}] * 2},
        {
            **PRODIGY,
            "relations": [{"head": 1, "child": 3, "head_span": ANN, "child_span": ACME, "label": "works"}],
        },
        {**PRODIGY, "relations": [{"head": 1, "child": 3, "label": "works"}]},
        label_studio({"labels": ["works"], "direction": "right"}),
        label_studio({"labels": ["works"], "from_id": "ORG", "to_id": "PER", "direction": "left"}),
    ],
)
def test_json_layouts(record):
    corpus = read(json.dumps(record))
    assert arcs(corpus) == WORKS
    assert corpus.relation_labels == [Label("works", kind="relation")]
    assert not [note for note in corpus.notes if "relations" in note]


@pytest.mark.parametrize(
    "record",
    [
        {**SPERT, "relations": [{"head": 2, "tail": 0, "type": "works"}]},
        {**DYGIE, "relations": [[], [[1, 1, 4, 4, "works"]]]},
        {**DOCCANO, "relations": [{"from_id": 1, "to_id": 7, "type": "works"}]},
        label_studio({"to_id": "gone"}),
    ],
)
def test_a_missing_argument_is_an_error(record):
    with pytest.raises(InputError, match=r"file\.txt, line 1: A relation's"):
        read(json.dumps(record))


def test_prodigy_s_bare_tokens_are_counted():
    relation = {"head_span": {"start": 8, "end": 14, "label": None}, "child_span": ACME, "label": "x"}
    corpus = read(json.dumps({**PRODIGY, "relations": [relation]}))
    assert corpus.notes == ["Left out: relations of tokens that are not marked as spans (1)."]


@pytest.mark.parametrize("entities", [{}, {"predicted_ner": DYGIE["ner"]}])
def test_a_system_s_copy_of_the_gold_is_not_its_own(entities):
    predicted = [[], [[4, 4, 1, 2, "employs", 3.2, 0.9]]]
    text = json.dumps(
        {**DYGIE, **entities, "relations": [[], [[1, 2, 4, 4, "works"]]], "predicted_relations": predicted}
    )
    assert arcs(read(text, role=Role.SYSTEM)) == [("Acme", "employs", "Ann Lee")]
    assert arcs(read(text, role=Role.GOLD)) == WORKS


def test_label_studio_s_two_way_and_unlabelled_relations():
    corpus = read(json.dumps(label_studio({"labels": ["near"], "direction": "bi"}, {"labels": []})))
    assert {label.name: label.directed for label in corpus.relation_labels} == {
        "near": False,
        "related": True,
    }
    assert arcs(read(json.dumps(label_studio({"labels": ["works"]})), "coref")) == WORKS


CONFIGURATION = """[entities]
PER
ORG
[relations]
<BODY>=ORG|PER
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>
works\tWho:PER, Where:<BODY>
near\tArg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric
"""
STANDOFF = """A1\ttense R1 past
T1\tPER 0 7\tAnn Lee
T2\tORG 15 19\tAcme
T3\tAct 8 14\tjoined
E1\tAct:T3 Agent:T1
R1\tworks Where:T2 Who:T1
R2\tnear Arg1:T2 Arg2:T1
R3\tworks Who:E1 Where:T2
A2\ttense T3 past
#1\tAnnotatorNotes R1\tsince May
"""


@pytest.fixture
def brat(tmp_path):
    folder = tmp_path / "corpus"
    (folder / "part").mkdir(parents=True)
    (folder / "annotation.conf").write_text(CONFIGURATION)
    (folder / "part/a.txt").write_text(TEXT)
    (folder / "part/a.ann").write_text(STANDOFF)
    return folder


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "p.evalstudio") as project:
        yield project


def gold(project, dataset):
    return [canonical(answer) for answer in project.store.corpus(dataset).layer("gold").answers]


def imported(project, files, dataset="a", task="ner", **options):
    options = {"role": "gold", "columns": {"links": "none"} if task == "coref" else {}, **options}
    return project.import_files(files, dataset=dataset, task=task, **options)


def test_brat(brat, project):
    assert "relations to events (1)" in read(brat).notes[0]
    imported(project, [brat])
    corpus = project.store.corpus("a")
    assert arcs(corpus) == [("Ann Lee", "near", "Acme"), *WORKS]
    near, works = corpus.relation_labels
    assert (near.directed, works.directed, works.sources, works.targets) == (
        False,
        True,
        ("PER",),
        ("ORG", "PER"),
    )
    (answer,) = corpus.first_answers
    assert {each.note for each in answer.relations} == {"", "since May"}
    assert [(each.field, each.value) for each in answer.field_values] == [("tense of relation", "past")]
    (brat / "part/a.ann").write_text(STANDOFF + "R4\tnear Arg1:T1 Arg2:T9\n")
    with pytest.raises(InputError, match=r"a\.ann, line 11: There is no span T9"):
        read(brat)


def test_brat_s_equivalent_spans(brat):
    (brat / "part/a.ann").write_text(STANDOFF.partition("E1")[0].partition("\n")[2] + "*\tAlias T2 T1 T3\n")
    corpus = read(brat)
    assert arcs(corpus) == [("Ann Lee", "Alias", "joined"), ("joined", "Alias", "Acme")]
    assert "Alias" in corpus.undirected


@pytest.mark.parametrize(
    ("task", "exports"),
    [
        ("ner", {"out": {"format": "brat"}}),
        ("ner", {"out.jsonl": {}}),
        ("ner", {"r.csv": {"table": "relations"}, "s.csv": {"table": "answers"}}),
        ("coref", {"r.csv": {"table": "relations"}, "s.csv": {"table": "answers"}}),
    ],
)
def test_round_trips(brat, project, tmp_path, task, exports):
    imported(project, [brat], task=task)
    for name, how in exports.items():
        project.export("a", tmp_path / name, layer="gold", **how)
    imported(project, [tmp_path / name for name in exports], "b", task, columns={})
    assert gold(project, "b") == gold(project, "a")
    assert project.store.corpus("b").undirected == {"near"}


def test_importing_the_same_relations_again_replaces_nothing(brat, project, tmp_path):
    imported(project, [brat])
    before = gold(project, "a")
    project.export("a", tmp_path / "r.csv", table="relations")
    for file in (brat, tmp_path / "r.csv"):
        notes = imported(project, [file])
        assert not [note for note in notes if "replaces" in note or "adds" in note]
        assert gold(project, "a") == before


def test_an_edited_table_changes_only_the_relations(brat, project, tmp_path):
    imported(project, [brat])
    path = tmp_path / "r.csv"
    project.export("a", path, table="relations")
    path.write_text(path.read_text("utf-8-sig").replace(",works,", ",founded,"))
    imported(project, [path])
    corpus = project.store.corpus("a")
    assert [label for _, label, _ in arcs(corpus)] == ["founded", "near"]
    assert len(corpus.first_answers[0].spans) == 3


def test_a_system_s_table_has_verdicts_and_reads_back_without_the_missed(brat, project, tmp_path):
    imported(project, [brat])
    (tmp_path / "s.csv").write_text(
        "id,relation,head_start,head_end,tail_start,tail_end\npart/a,near,15,19,0,7\n"
    )
    imported(project, [tmp_path / "s.csv"], role="system")
    project.export("a", tmp_path / "r.csv", table="relations")
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        rows = {(row["relation"], row["verdict"], row["gold_relation"]) for row in csv.DictReader(file)}
    assert rows == {("near", "wrong argument label", "near"), ("", "missed relation", "works")}
    assert arcs(read(tmp_path / "r.csv")) == [("Ann Lee", "near", "Acme")]


@pytest.mark.parametrize("how", [{"format": "conll"}, {"table": "answers"}])
def test_a_file_without_relations_says_so(brat, project, tmp_path, how):
    imported(project, [brat])
    assert any("Relations left out: 2" in note for note in project.export("a", tmp_path / "out.csv", **how))


def test_a_row_without_a_relation_is_an_error():
    with pytest.raises(InputError, match="line 3: This row has spans but no relation"):
        read("id,relation,head_start,head_end,tail_start,tail_end\na,near,0,3,4,7\nTotal,,0,3,4,7\n")


def test_corefud_s_bridges(project, tmp_path):
    marks = ["Entity=(e1)", "Entity=(e1)", "Bridge=e1<e2:part|Entity=(e2)", "Entity=(e1)"]
    rows = (
        f"{n}\t{word}\t_\t_\t_\t_\t0\t_\t_\t{mark}\n"
        for n, (word, mark) in enumerate(zip(WORDS, marks, strict=True), 1)
    )
    text = "# newdoc id = d\n# global.Entity = eid\n" + "".join(rows) + "\n"
    (tmp_path / "in.conllu").write_text(text)
    imported(project, [tmp_path / "in.conllu"], task="coref", columns={})
    assert arcs(project.store.corpus("a")) == [("joined", "part", "Lee")]
    assert project.export("a", tmp_path / "out.conllu") == []
    assert (tmp_path / "out.conllu").read_text() == text
    # A project from before there were relations holds the link in its word's MISC.
    corpus = read(text, "coref")
    (answer,) = corpus.first_answers
    words = tuple(replace(w, misc="Bridge=e1<e2:part") if w.form == "joined" else w for w in answer.words)
    older = replace(corpus.layers[0], answers=[replace(answer, words=words, relations=())])
    assert COREFUD.write(replace(corpus, layers=[older])).text == text
    (tmp_path / "stale.conllu").write_text(text.replace("e1<", "e9<"))
    rows = evalstudio.evaluate("coref", gold=tmp_path / "in.conllu", systems=tmp_path / "stale.conllu")
    assert any("bridging links whose chains are not there" in note for note in rows.attrs["notes"])


def test_webanno():
    text = (
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=x.Entity|value\n#T_RL=x.Link|tense|label|BT_x.Entity\n\n\n"
        f"#Text={TEXT}\n1-1\t0-3\tAnn\tPER[1]\t_\t_\t_\n1-2\t4-7\tLee\tPER[1]\t_\t_\t_\n"
        "1-3\t8-14\tjoined\t_\t_\t_\t_\n1-4\t15-19\tAcme\tORG\tpast\tworks\t1-1[1_0]\n"
    )
    for task in ("ner", "coref"):
        corpus = read(text, task)
        assert arcs(corpus) == WORKS
        assert [(field.name, field.values) for field in corpus.fields] == [("tense", ("past",))]
