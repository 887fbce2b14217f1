"""The scheme editor, locked schemes and required fields, by keys."""

import pytest

from evalstudio.annotations.answers import Status
from evalstudio.gui.scheme.editor import SchemeEditor
from evalstudio.gui.spanview.painting import shade
from evalstudio.gui.team.handing import HandOutDialog
from evalstudio.project.project import Project
from evalstudio.values import Answer, Dataset, Field, FieldType, Item, Label, Relation, Span, Subject
from tests.gui.driving import click, dialog, open_dialogs, press, type_text, wait_until


@pytest.fixture
def opened(open_window, tmp_path):
    def open_(*fields, task="ner", spans=(), relations=()):
        with Project.create(tmp_path / "p.evalstudio") as project:
            project.add_dataset(Dataset("d", task))
            item, _ = project.add_items("d", [Item("Ada joined Acme"), Item("Nobody did")])
            for field in fields:
                project.put_field("d", field)
            if spans:
                answer = Answer(Status.IN_PROGRESS, spans=spans, relations=relations)
                project.put_answer("d", "tester", item.id, answer)
        return open_window(tmp_path / "p.evalstudio")

    return open_


def entries(window):
    return window.session.project.scheme(window.session.dataset_name).entries


def test_a_whole_scheme_is_made_by_keys(opened):
    window = opened()
    press("Ctrl+Shift+A")
    type_text("PER\n")
    assert (entries(window), open_dialogs()) == ((Label("PER"),), [])
    press("Ctrl+Shift+A")
    type_text("ORG\to")
    press("Ctrl+Shift+K")
    type_text("works-for\t\t\t\t\t")
    press("Space", "Tab", "Down", "Space", "Ctrl+Shift+T")
    type_text("tone\t\t")
    press("Down", "Tab", "Tab", "Space", "Tab")
    type_text("warm\tw\tFriendly\tcold, icy\t\t\t\t\t\t \tHow it sounds\n")
    tone = Field(
        "tone",
        ("warm", "cold", "icy"),
        subject=Subject.ITEM,
        description="How it sounds",
        required=True,
        ordered=True,
        value_keys=(("warm", "w"),),
        value_descriptions=(("warm", "Friendly"),),
    )
    works = Label("works-for", kind="relation", sources=("PER",), targets=("ORG",))
    assert entries(window) == (Label("PER"), Label("ORG", key="o"), works, tone)


def test_a_clashing_key_keeps_the_form_open_with_the_reason(opened):
    window = opened(Field("tone", ("warm",), value_keys=(("warm", "w"),)), Field("size"))
    press("Ctrl+Shift+G", "Down", "Tab", "Tab", "W")
    editor = dialog(SchemeEditor)
    editor.entries.setCurrentRow(0)
    assert "belongs to the value warm of tone" in editor.problem.text()
    assert (editor.entries.currentRow(), editor.entry_form.key.text()) == (1, "w")
    editor.entry_form.key.setText("!")
    press("Return")
    assert "already runs a command: Flag" in editor.problem.text()
    press("Esc")
    assert entries(window)[1] == Field("size")


def test_values_are_renamed_merged_and_removed_and_undo_stays_in_the_editor(opened):
    spans = tuple(
        Span(at, at + 3, "X", attributes=(("kind", v),)) for at, v in ((0, "a"), (4, "b"), (11, "c"))
    )
    window = opened(Field("kind", ("a", "b", "c")), spans=spans)
    press("Ctrl+Shift+G", "Down")
    editor = dialog(SchemeEditor)
    for row, name in zip(editor.entry_form.values.rows, ("z", "z", ""), strict=False):
        row.name.setText(name)
    press("Up")
    assert [span.attributes for span in window.session.answer.spans] == [
        (("kind", "z"),),
        (("kind", "z"),),
        (),
    ]
    press("Alt+R")
    assert window.session.answer.spans == ()
    press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert window.session.answer.spans == spans


def test_undo_in_the_editor_does_not_reach_what_was_written_elsewhere(opened):
    window = opened(Field("kind"))
    press("Ctrl+Shift+G")
    with Project(window.session.project.path) as other:
        other.add_items("d", [Item("A third")])
    window.session.catch_up()
    press("Ctrl+Z")
    assert len(window.session.project.items("d")) == 3


def test_two_values_can_swap_their_names_and_their_places(opened):
    window = opened(Field("kind", ("a", "b")), spans=(Span(0, 3, "X", attributes=(("kind", "a"),)),))
    press("Ctrl+Shift+G", "Down")
    rows = dialog(SchemeEditor).entry_form.values
    rows.rows[0].name.setText("b")
    rows.rows[1].name.setText("a")
    rows.rows[0].name.setFocus()
    assert rows.move_focused(1)
    click(dialog(SchemeEditor).ok)
    assert window.session.answer.spans[0].attributes == (("kind", "b"),)


def test_entries_and_values_are_reordered(opened):
    window = opened(Field("x", ("a", "b")), Field("y"))
    press("Ctrl+Shift+G", "Ctrl+Down")
    dialog(SchemeEditor).entry_form.values.rows[0].name.setFocus()
    press("Ctrl+Down", "Return")
    assert entries(window) == (Field("y"), Field("x", ("b", "a")))


def test_a_scheme_is_saved_loaded_and_copied(opened, pick, tmp_path):
    tone = Field("tone", ("a", "b"), subject=Subject.ITEM)
    window = opened(tone, task="labels")
    press("Ctrl+Shift+G")
    pick(tmp_path / "s.toml")
    press("Alt+S", "Alt+R")
    assert entries(window) == ()
    pick(tmp_path / "s.toml")
    press("Alt+L", "Esc")
    assert entries(window) == (tone,)
    window.session.project.add_dataset(Dataset("c", "coref"))
    press("Ctrl+D", "Ctrl+Shift+G", "Alt+C", "Return", "Esc")
    assert (window.session.dataset_name, entries(window)) == ("c", (tone,))


def test_a_link_field_is_given_a_vocabulary(opened, tmp_path):
    window = opened(Field("link", type=FieldType.ENTRY))
    (tmp_path / "firms.csv").write_text("id,name\nQ1,Acme\n")
    window.session.project.import_vocabulary(tmp_path / "firms.csv")
    press("Ctrl+Shift+G")
    dialog(SchemeEditor).entry_form.vocabulary.setFocus()
    press("Down", "Return")
    assert entries(window)[0].vocabulary == "firms"


def test_a_locked_hand_out_offers_no_way_to_a_new_label(opened, open_window, pick, tmp_path):
    opened(spans=(Span(0, 3, "PER"),))
    press("Ctrl+Shift+H")
    handing = dialog(HandOutDialog)
    type_text("ana")
    handing.lock.setChecked(True)
    pick(tmp_path)
    click(handing.ok)
    wait_until(lambda: not open_dialogs())
    press("Ctrl+Q")
    window = open_window(tmp_path / "p-ana.evalstudio")
    press("Ctrl+Shift+A", "Ctrl+Shift+T", "Ctrl+Shift+P")
    assert not open_dialogs()
    press("Right", "/")
    type_text("LOC\n")
    press("Esc", "Ctrl+Shift+G", "Alt+R")
    assert not dialog(SchemeEditor).entry_form.isEnabled()
    assert (entries(window), window.session.answer.spans) == ((Label("PER"),), ())


def test_done_goes_to_each_missing_value_in_turn(opened):
    ada, acme = Span(0, 3, "PER"), Span(11, 15, "ORG")
    window = opened(
        Field("tone", ("warm",), subject=Subject.ITEM, required=True, value_keys=(("warm", "w"),)),
        Field("size", type=FieldType.NUMBER, labels=("ORG",), required=True),
        Field("since", subject=Subject.RELATION, type=FieldType.TEXT, required=True),
        spans=(ada, acme),
        relations=(Relation(ada.id, acme.id, "works-for"),),
    )
    session, first = window.session, window.session.item
    press("Return")
    assert window.notice.text() == "Not done yet: “Ada” → “Acme” needs its since. Also missing: size, tone."
    type_text("May\n\n")
    assert window.pane.span.label == "ORG"
    type_text("12\n\n")
    assert "this document needs its tone" in window.notice.text()
    press("W", "Return")
    assert session.project.answer("d", "tester", first.id).status is Status.DONE
    press(",", "W")
    assert session.answer.status is Status.DONE
    press("T")
    assert session.answer.status is Status.IN_PROGRESS


def test_done_goes_to_a_chain_that_lacks_a_value(opened):
    real = Field("real", subject=Subject.CHAIN, type=FieldType.TEXT, required=True)
    window = opened(real, task="coref", spans=(Span(0, 3, chain=1), Span(11, 15, chain=2)))
    press("Return")
    assert "the chain of “Ada” needs its real. Also missing: real" in window.notice.text()
    type_text("yes\n\n")
    assert window.notice.text() == "Not done yet: the chain of “Acme” needs its real."


def test_the_other_labels_keep_their_keys_and_colours_when_one_is_merged_away(opened):
    window = opened()
    session = window.session
    for name in "ABC":
        session.project.put_label(session.dataset_name, Label(name))
    before = window.pane.scheme

    def look(labels, name):
        return labels.keys[labels.labels[name]], shade(labels.colours[name]).name()

    press("Ctrl+Shift+G", *["Down"] * list(before.labels).index("A"))
    dialog(SchemeEditor).entry_form.merge.set_value("C")
    press("Return")
    assert "A" not in window.pane.scheme.labels
    assert [look(window.pane.scheme, name) for name in "BC"] == [look(before, name) for name in "BC"]
    press("Ctrl+Z")
    assert window.pane.scheme == before
