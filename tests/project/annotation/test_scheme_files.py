"""Saving, loading and copying schemes."""

import pytest
from click.testing import CliRunner

import evalstudio
from evalstudio.cli.commands import handout, import_
from evalstudio.core.errors import InputError
from evalstudio.values import Answer, Dataset, Field, FieldType, FieldValue, Item, Label, Subject
from tests.formats.fuzzing import SEEDS

NEWS = SEEDS / "schemes" / "news.toml"
LABELS = (
    Label("PER", description="A person"),
    Label("ORG", "#1f77b4", "o", "A company or party"),
    Label("works-for", kind="relation", sources=("PER",), targets=("ORG",)),
    Label("married to", kind="relation", directed=False),
)
FIELDS = (
    Field(
        "tone",
        ("cold", "tiède", "warm"),
        subject=Subject.ITEM,
        required=True,
        ordered=True,
        value_keys=(("cold", "c"),),
        value_descriptions=(("tiède", "Neither"),),
    ),
    Field("role", ("agent", "patient"), type=FieldType.CHOICES, labels=("PER",)),
)


@pytest.fixture
def project(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        for name, task in (("d", "ner"), ("e", "ner"), ("l", "labels")):
            project.add_dataset(Dataset(name, task))
        yield project


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_file_is_read_however_it_was_saved(project, tmp_path, encoding, end):
    (tmp_path / "s.toml").write_text(NEWS.read_text("utf-8"), encoding, newline=end)
    assert project.load_scheme("d", tmp_path / "s.toml") == []
    assert project.scheme("d").entries == LABELS + FIELDS
    project.undo()
    assert project.scheme("d").entries == ()


def test_a_saved_scheme_loads_as_it_was(project, tmp_path):
    project.load_scheme("d", NEWS)
    project.put_label("d", Label('a "b".c\\', description="two\nlines \x7f 😀"))
    project.put_field("d", Field("ид", type=FieldType.ENTRY, vocabulary="places", key="i"))
    project.save_scheme("d", tmp_path / "s.toml")
    project.load_scheme("e", tmp_path / "s.toml")
    assert project.scheme("e") == project.scheme("d")


def test_loading_updates_and_drops_nothing(project):
    (item,) = project.add_items("d", [Item("Ada")])
    project.put_label("d", Label("OTHER", key="O"))
    project.put_field("d", Field("tone", ("hot", "cold"), subject=Subject.ITEM))
    project.put_answer("d", "ana", item.id, answer := Answer(field_values=(FieldValue("tone", "hot"),)))
    notes = project.load_scheme("d", NEWS)
    assert project.labels("d") == [Label("OTHER"), *LABELS[:2]]
    assert (project.fields("d")[0].values, project.fields("d")[0].required) == (
        (*FIELDS[0].values, "hot"),
        True,
    )
    assert project.answer("d", "ana", item.id) == answer
    assert ("OTHER gives up its keys" in notes[0], notes[1].endswith("lacks: hot.")) == (True, True)


def test_a_copy_leaves_out_what_the_dataset_cannot_have(project):
    project.load_scheme("d", NEWS)
    assert "The label PER is left out: l has no spans." in project.copy_scheme("l", "d")
    assert project.scheme("l").entries == FIELDS[:1]


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ('"A person"', "“A person”", 2, "straight quotes"),
        ("ORG =", "PER =", 3, "given twice"),
        ("colour", "color", 3, "Did you mean colour"),
        ("#1f77b4", "blue", 3, "not a colour"),
        ('targets = ["ORG"]', 'targets = ["ORGG"]', 5, "'ORGG', which is not among the labels"),
        ("= false", '= "no"', 10, "true or false"),
        ('subject = "item"', "", 12, "does not say what it is about"),
        ('"choices"', '"multi"', 25, "Choose from choice, choices"),
        ('"choices"', '"number"', 23, "lists values"),
        ('key = "c"', 'key = "O"', 12, "belongs to the label ORG"),
        ('key = "c"', 'key = "cc"', 19, "not one key"),
    ],
)
def test_an_error_names_the_line_and_changes_nothing(project, tmp_path, old, new, line, said):
    (path := tmp_path / "s.toml").write_text(NEWS.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=said) as raised:
        project.load_scheme("d", path)
    assert (raised.value.file, raised.value.line, project.scheme("d").entries) == (str(path), line, ())


def test_the_commands_load_a_scheme_and_lock_it(tmp_path):
    (data := tmp_path / "a.jsonl").write_text(
        '{"text": "York Acme", "label": [[0, 4, "LOC"], [5, 9, "ORG"]]}'
    )
    path, hers = str(tmp_path / "new.evalstudio"), str(tmp_path / "ana.evalstudio")
    arguments = [path, str(data), "--task", "ner", "--dataset", "d", "--scheme", str(NEWS)]
    assert "The label LOC is not in the scheme" in CliRunner().invoke(import_.command, arguments).output
    CliRunner().invoke(handout.command, [path, "--annotator", "ana", "-o", hers, "--lock-scheme"])
    with evalstudio.open(hers) as project:
        assert project.labels("d") == [*LABELS[:2], Label("LOC")]
        assert tuple(project.fields("d")) == FIELDS
        with pytest.raises(InputError, match="locked"):
            project.copy_scheme("d", "d")
