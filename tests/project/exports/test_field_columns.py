"""The values of every sort of field, exported and imported into a new project."""

import pytest

import evalstudio
from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.field_edits import with_values
from evalstudio.annotations.field_pairing import subjects_of
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Field, FieldType, Layer, Role, Subject
from evalstudio.core.items import Item

VALUES = {
    FieldType.CHOICE: ("1.0 | x",),
    FieldType.CHOICES: ("a|b", "c\\", "d; e"),
    FieldType.NUMBER: ("-3",),
    FieldType.TEXT: ('=["two"\nlines]',),
}
SUBJECTS = {
    "labels": [Subject.ITEM],
    "ner": [Subject.ITEM, Subject.SPAN],
    "coref": [Subject.ITEM, Subject.SPAN, Subject.CHAIN],
}


def answer_with(task, fields):
    chain = Chain(1) if task == "coref" else None
    spans = (
        ()
        if task == "labels"
        else (Span(0, 3, "PER", chain=chain and 1), Span(4, 7, "PER", chain=chain and 1))
    )
    answer = Answer(spans=spans, chains=(chain,) if chain else ())
    for field in fields:
        about = (
            answer.spans[0]
            if field.subject is Subject.SPAN
            else chain
            if field.subject is Subject.CHAIN
            else None
        )
        answer = with_values(answer, field.name, VALUES[field.type], about)
    return answer


def content(project):
    corpus = project.store.corpus("d")
    return {
        (layer.layer.name, field.name, field.subject, field.type): [
            [subject.values for _, subject in subjects_of(field, answer)] for answer in layer.answers
        ]
        for layer in corpus.layers
        for field in corpus.all_fields
    }


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("task", SUBJECTS)
def test_a_round_trip_loses_no_value(tmp_path, task, suffix):
    fields = [
        Field(f"{subject} {type}", VALUES[type] * (type in ("choice", "choices")), subject=subject, type=type)
        for subject in SUBJECTS[task]
        for type in VALUES
    ]
    fields += [
        Field(name, ("1.0 | x",), subject=SUBJECTS[task][-1]) for name in ("text", "meta:x", "a (number)")
    ]
    only_item = answer_with("labels", [field for field in fields if field.subject is Subject.ITEM])
    with (
        evalstudio.create(tmp_path / "a.evalstudio") as first,
        evalstudio.create(tmp_path / "b.evalstudio") as second,
    ):
        store = first.store
        store.datasets.add(Dataset("d", task))
        store.fields.put("d", fields)
        items = store.items.add("d", [Item("Ada she", "one"), Item("Nobody", "two")])
        for name, answers in (("ana", [answer_with(task, fields), only_item]), ("bo", [Answer(), Answer()])):
            store.layers.add("d", Layer(name, Role.ANNOTATOR))
            store.answers.put_many("d", name, {item.id: a for item, a in zip(items, answers, strict=True)})
        first.export("d", tmp_path / f"t{suffix}", table="answers", systems=["ana", "bo"])
        second.import_files(tmp_path / f"t{suffix}", task=task, dataset="d")
        assert content(second) == content(first)


@pytest.mark.parametrize("format", ["table", "jsonl"])
def test_statuses_notes_and_metadata_of_labels_read_back(tmp_path, format):
    field = Field("topics", ("a", "b"), subject=Subject.ITEM, type=FieldType.CHOICES)
    answers = [with_values(Answer(Status.FLAGGED, note="Unsure"), "topics", ["a"]), Answer(), NO_ANSWER]
    path = tmp_path / ("t.csv" if format == "table" else "t.jsonl")
    with evalstudio.create(tmp_path / "a.evalstudio") as project:
        store = project.store
        store.datasets.add(Dataset("d", "labels"))
        store.fields.put("d", [field])
        items = store.items.add("d", [Item(f"Text {n}", f"t{n}", {"label": "x"}) for n in range(3)])
        store.layers.add("d", Layer("ana", Role.ANNOTATOR))
        store.answers.put_many("d", "ana", {item.id: a for item, a in zip(items, answers[:2], strict=False)})
        project.export("d", path, format=format)
        project.import_files(path, task="labels", dataset="again", role="annotator")
        again = store.corpus("again")
    assert (again.items, list(again.first_answers), again.fields[0].type) == (items, answers, field.type)


@pytest.mark.parametrize(("format", "is_lost"), [("conll", True), ("jsonl", False)])
def test_a_format_without_fields_says_what_it_left_out(cli, tmp_path, format, is_lost):
    path, file = tmp_path / "p.evalstudio", tmp_path / "a.jsonl"
    file.write_text('{"text": "To Oslo", "cats": ["flight"], "entities": [[3, 7, "CITY"]]}\n')
    cli("import", path, file, "--task", "ner", "--dataset", "d")
    result = cli("export", path, "--dataset", "d", "--format", format, "-o", tmp_path / f"out.{format}")
    assert ("Values for items or chains left out: 1." in result.stderr) == is_lost
    assert ("flight" in (tmp_path / f"out.{format}").read_text()) != is_lost
