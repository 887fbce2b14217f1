import pytest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Field, FieldType, Layer, Role
from evalstudio.core.items import Item
from evalstudio.core.vocabularies import VocabularyEntry
from evalstudio.gui import files
from evalstudio.gui.vocabularies.choosing import VocabularyChooser, VocabularyImportDialog
from evalstudio.project.project import Project
from tests.gui.driving import click, dialog, press, type_text, wait_until

ENTRIES = [
    VocabularyEntry("Q90", "Paris", (), "Capital of <b>France</b>"),
    VocabularyEntry("Q830149", "Paris, Texas", (), "Seat of Lamar County"),
    VocabularyEntry("Q174", "São Paulo", ("Sampa",), "City in Brazil"),
]


@pytest.fixture
def window(open_window, tmp_path):
    with Project.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        (item,) = project.add_items("d", [Item("Paris is not PARIS or Xanadu.")])
        project.store.vocabularies.put("places", ENTRIES)
        project.store.fields.put("d", [Field("place", key="K", type=FieldType.ENTRY, vocabulary="places")])
        project.add_layer("d", Layer("tester", Role.ANNOTATOR))
        spans = (Span(0, 5, "LOC"), Span(13, 18, "LOC"), Span(22, 28, "LOC"))
        project.put_answer("d", "tester", item.id, Answer(Status.IN_PROGRESS, spans=spans))
    return open_window(tmp_path / "p.evalstudio")


def links(window):
    return [dict(span.attributes).get("place") for span in window.session.answer.spans]


def test_linking_by_keys(window):
    pane = window.pane
    press("Tab", "K")
    assert [entry.id for entry in pane.picker.rows.values] == ["Q90", "Q830149", "NIL"]
    press("Down", "Return", "Tab", "K", "Return", "Tab", "K")
    type_text("sao")
    assert pane.picker.rows.values[0].id == "Q174"
    press("Shift+Return")
    assert links(window) == ["Q830149", "Q830149", "NIL"]
    mark = next(iter(pane.view.marks))
    assert mark.caption == "LOC · Paris, Texas"
    assert "Seat of Lamar County" in mark.tooltip
    press("K", "Backspace", "Return")
    assert links(window) == ["Q830149", "Q830149", None]
    window.session.project.remove_vocabulary("places")
    wait_until(lambda: next(iter(pane.view.marks)).caption == "LOC · Q830149")


def test_importing_asks_what_the_table_does_not_say(window, tmp_path, monkeypatch):
    (path := tmp_path / "verbs.csv").write_text("sense,lemma,gloss\nrun.01,run,operate\n")
    monkeypatch.setattr(files, "pick", lambda *_: [path])
    chooser = VocabularyChooser(window.session, "places")
    chooser.setParent(window)
    chooser.import_file()
    importing = dialog(VocabularyImportDialog)
    click(importing.ok)
    wait_until(lambda: importing.question.buttons)
    click(importing.question.buttons[0])
    wait_until(lambda: chooser.value == "verbs")
    assert window.session.project.search_vocabulary("verbs", "ru") == [("run.01", "run", (), "operate")]


def test_without_a_vocabulary_any_id_can_be_typed(window):
    window.session.project.remove_vocabulary("places")
    press("Tab", "K")
    type_text("Paris")
    press("Return")
    assert links(window) == ["Paris", None, None]
