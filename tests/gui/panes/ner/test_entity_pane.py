import csv
import json
import random
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest
from PySide6.QtCore import Qt

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.datasets import Dataset, Field, Label, Layer, Role
from evalstudio.core.items import Item
from evalstudio.core.text.tokens import tokenize
from evalstudio.gui.dialogs.exporting import ExportDialog
from evalstudio.gui.dialogs.importing import ImportDialog
from evalstudio.gui.panes.ner.occurrence_dialogs import EverywhereDialog
from evalstudio.gui.scheme.editor import SchemeEditor
from evalstudio.gui.spanview.label_set import LabelSet
from evalstudio.project.project import Project
from tests.gui.driving import click, dialog, drop, find_button, open_dialogs, press, type_text, wait_until
from tests.gui.spanview.pointing import drag, point, sweep

FIRST = "Ada Byron left the Bank of England for York. York suited Ada."
SECOND = "In York, and in New York."


def span(words, label, text=FIRST):
    return Span(text.index(words), text.index(words) + len(words), label)


@pytest.fixture
def annotate(open_window, tmp_path):
    def open_(texts=(FIRST, SECOND), settings=None, **layers):
        with Project.create(tmp_path / "p.evalstudio") as project:
            project.add_dataset(Dataset("d", "ner", settings or {}))
            first, *_ = project.add_items("d", map(Item, texts))
            for name in ("PER", "ORG", "LOC"):
                project.put_label("d", Label(name))
            for name, spans in layers.items():
                role = {"gold": Role.GOLD, "tester": Role.ANNOTATOR}.get(name, Role.SYSTEM)
                project.add_layer("d", Layer(name, role))
                project.put_answer("d", name, first.id, Answer(Status.IN_PROGRESS, spans=ordered(spans)))
        return open_window(tmp_path / "p.evalstudio")

    return open_


def saved(window, index=0):
    """What another program would read from the file."""
    with Project(window.session.project.path) as project:
        item = project.items("d")[index]
        return [(s.text(item.text), s.label) for s in project.answer("d", "tester", item.id).spans]


def extra_marks(window):
    view = window.pane.view
    return [(mark.text(view.text), mark.caption) for mark in view.marks if mark.fixed]


def import_files(window, *paths):
    drop(window, *paths)
    importing = dialog(ImportDialog)
    wait_until(lambda: importing.preview)
    click(importing.ok)
    wait_until(lambda: not open_dialogs(ImportDialog))


def test_from_import_to_the_exported_file(open_window, tmp_path, pick):
    text = "😀 Zoe\u0308 Byron left the Bank of England.\r\nزار محمد القاهرة"
    (tmp_path / "a.txt").write_bytes(text.encode())
    (tmp_path / "b.txt").write_text("Nothing is named here.")
    (tmp_path / "c.txt").write_text("Nobody has read about Paris.")
    Project.create(tmp_path / "p.evalstudio").close()
    window = open_window(tmp_path / "p.evalstudio")
    import_files(window, *(tmp_path / name for name in ("a.txt", "b.txt", "c.txt")))
    view = window.pane.view
    assert window.pane.panel.welcome.isVisible()
    press("Ctrl+Shift+P", "Return", "Ctrl+Shift+T")
    dialog(SchemeEditor)
    type_text("mention type\t\t\t\t\tname, nominal\n")

    press("Right", "Right", "Shift+Right", "1", "M")
    sweep(view, "Bank of")
    press("3", "2", "]")
    sweep(view, "England")
    click(window.pane.panel.buttons["LOC"])
    press("~", "#")
    type_text("or 1 part of the name?\n")
    press("Down", "End", "3", "Return", "Return")
    assert window.session.item.key.startswith("c")

    spans = [span("Zoe\u0308 Byron", "PER", text), span("England", "ORG", text), span("محمد", "PER", text)]
    rows = [
        {"text": text, "spans": [{"start": s.start, "end": s.end, "label": s.label} for s in spans]},
        {"text": "Nothing is named here.", "spans": []},
        {"text": "Nobody has read about Paris.", "spans": [{"start": 22, "end": 27, "label": "LOC"}]},
    ]
    (tmp_path / "tagger.jsonl").write_text("\n".join(map(json.dumps, rows)))
    import_files(window, tmp_path / "tagger.jsonl")

    def export(what, layer=""):
        pick(tmp_path / f"{what}.csv")
        press("Ctrl+E")
        exporting = dialog(ExportDialog)
        click(exporting.what.buttons[what])
        exporting.layer.choose(layer)
        click(exporting.ok)
        wait_until(lambda: not open_dialogs(ExportDialog))
        for message in open_dialogs():
            message.close()
        with (tmp_path / f"{what}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    own = [row for row in export("answers", "tester") if row["label"]]
    assert [
        (text[int(row["start"]) : int(row["end"])], row["label"], row["mention type"], row["note"])
        for row in own
    ] == [
        ("Zoe\u0308 Byron", "PER", "name", ""),
        ("Bank of England", "ORG", "", ""),
        ("England", "LOC", "", "or 1 part of the name?"),
        ("القاهرة", "LOC", "", ""),
    ]
    # One of the tagger's three spans is among the four of the gold. The third text is not done.
    scores = {row["metric"]: row for row in export("summary") if row["slice"] == "all"}
    assert [float(scores[name]["value"]) for name in ("precision", "recall")] == pytest.approx([1 / 3, 1 / 4])
    assert scores["f1"]["n"] == "2"


def test_one_key_labels_relabels_moves_an_edge_or_deletes_and_undo_takes_each_back(annotate):
    window = annotate()
    states = [[]]
    press("Right")
    for keys, expected in [
        (["2"], [("Ada", "ORG")]),
        (["1"], [("Ada", "PER")]),
        (["]"], [("Ada Byron", "PER")]),
        (["{"], [("Byron", "PER")]),
        (["Shift+Right", "3"], [("Byron left", "LOC"), ("Byron", "PER")]),
        (["Tab", "Del"], [("Byron left", "LOC")]),
        (["Shift+Tab", "}"], [("Byron", "LOC")]),
    ]:
        press(*keys)
        assert saved(window) == expected
        states.append(expected)
    for expected in reversed(states[:-1]):
        press("Ctrl+Z")
        assert (
            [(mark.text(FIRST), mark.caption) for mark in window.pane.view.marks] == saved(window) == expected
        )


def test_fragments_characters_and_dragged_edges(annotate):
    window = annotate()
    view = window.pane.view
    press("Right", "+", "Right", "Right", "1")
    click(view.viewport(), point(view, "England"))
    press("Ctrl+B", "Left", "Right", "Shift+Right", "Shift+Right", "3", "Ctrl+B")
    sweep(view, "York")
    press("3")
    drag(view, point(view, "York", 0), point(view, "for"))
    assert saved(window) == [("Ada … left", "PER"), ("Eng", "LOC"), ("for York", "LOC")]


def test_a_half_typed_note_or_value_is_kept_on_leaving(annotate):
    window = annotate(tester=[span("Ada", "PER")])
    press("Tab", "#")
    type_text("who?")
    press("Ctrl+.", "Ctrl+,")
    assert window.session.answer.spans[0].note == "who?"
    window.session.project.store.fields.put("d", [Field("wikidata")])
    press("Tab", "W")
    type_text("Q7259")
    press("Ctrl+.", "Ctrl+,")
    assert window.session.answer.spans[0].attributes == (("wikidata", "Q7259"),)


def test_a_half_typed_note_survives_a_click_on_unsure_or_a_label(annotate):
    window = annotate(tester=[span("Ada", "PER")])
    press("Tab", "#")
    type_text("who?")
    click(find_button(window.pane, "Unsure"))
    window.pane.write_note()
    type_text("?")
    window.pane.label("LOC")
    (kept,) = window.session.answer.spans
    assert (kept.label, kept.unsure, kept.note) == ("LOC", True, "who??")


def test_labels_by_name_and_a_second_label(annotate):
    window = annotate()
    press("Right", "/")
    type_text("<b>&\n")
    press("Ctrl+/")
    type_text("pe\n")
    press("Right", "4")
    assert saved(window) == [("Ada", "<b>&"), ("Ada", "PER"), ("Byron", "<b>&")]


def test_renaming_rekeying_recolouring_merging_and_removing_a_label(annotate):
    window = annotate(tester=[span("Ada", "PER"), span("York", "LOC")])

    def edit(name):
        press("F2")
        type_text(f"{name}\n")
        return dialog(SchemeEditor).entry_form

    editing = edit("PER")
    type_text("person\t.\n")
    assert "already runs a command" in dialog(SchemeEditor).problem.text()
    editing.key.setText("p")
    editing.colour.setCurrentIndex(4)
    colour = editing.colour.value
    press("Return", "Right", "Right", "P")
    assert saved(window) == [("Ada", "person"), ("Byron", "person"), ("York", "LOC")]
    assert window.pane.view.current.colour == colour
    edit("LOC").merge.choose("ORG")
    press("Return")
    edit("person")
    press("Alt+R", "Esc")
    assert saved(window) == [("York", "ORG")]
    assert list(window.pane.panel.buttons) == ["ORG"]


def test_keys_are_given_out_without_clashes():
    labels = [Label("a"), Label("b", key="1"), Label("c", key="."), *(Label(f"n{n}") for n in range(9))]
    scheme = LabelSet(labels, [Field("number")], reserved={"."})
    assert list(map(scheme.keys.get, [*labels, Field("number")])) == [*"2134567890ABN"]


def test_every_other_occurrence_is_previewed_and_undone_at_once(annotate):
    window = annotate()
    sweep(window.pane.view, "York")
    press("3", "*")
    assert len(dialog(EverywhereDialog).occurrences) == 3
    press("Down", "Down", "Space", "Return")
    assert (saved(window), saved(window, 1)) == ([("York", "LOC")] * 2, [("York", "LOC")])
    press("Ctrl+Z")
    assert (saved(window), saved(window, 1)) == ([("York", "LOC")], [])


def test_occurrences_are_not_labelled_in_a_systems_layer(annotate):
    window = annotate(tagger=[span("York", "LOC")])
    window.session.set_layer("tagger")
    press("Tab", "*")
    assert not open_dialogs(EverywhereDialog)
    assert "system's output" in window.notice.text()


def test_tab_follows_the_layout_and_a_key_for_a_hidden_choice_says_why(annotate):
    window = annotate(tester=[span("York", "LOC")])
    press("Ctrl+L")
    assert "no other layer" in window.notice.text()
    press("Tab", "F2", "Return")
    editing, visited = dialog(SchemeEditor), []
    assert editing.entry_form.name.text() == "LOC"
    for _ in range(5):
        press("Tab")
        visited.append(editing.focusWidget().accessibleName())
    assert visited == ["Key", "Colour", "Another…", "Meaning", "Merge into"]


def test_an_overlay_names_each_difference_and_follows_edits(annotate):
    gold = [
        span("Ada Byron", "PER"),
        span("Bank of England", "ORG"),
        span("York", "LOC"),
        span("Ada.", "PER"),
    ]
    own = [span("Ada Byron", "PER"), span("Bank", "ORG"), span("York", "ORG"), span("left", "LOC")]
    window = annotate(gold=gold, tester=own)
    window.session.set_overlay("gold")
    assert extra_marks(window) == [
        ("Ada Byron", "✓ match"),
        ("left", "+ spurious"),
        ("Bank of England", "↔ wrong boundary: ORG"),
        ("York", "≠ wrong label: LOC"),
        ("Ada.", "− missed: PER"),
    ]
    press(">", "Del", ">", "Space")
    assert saved(window) == [("Ada Byron", "PER"), ("Bank of England", "ORG"), ("York", "ORG")]
    assert window.pane.legend.counts["match"].text() == "✓ 2 match"


def test_accepting_another_layers_version_keeps_the_values_that_it_has_none_for(annotate):
    theirs = replace(span("Bank of England", "ORG"), attributes=(("kind", "bank"),))
    own = replace(span("Bank", "ORG"), attributes=(("id", "Q183231"), ("kind", "firm")))
    window = annotate(gold=[theirs], tester=[own])
    window.session.set_overlay("gold")
    press(">", "Space")
    (taken,) = window.session.answer.spans
    assert (taken.pieces, taken.attributes) == (theirs.pieces, (("id", "Q183231"), ("kind", "bank")))


def test_suggestions_are_accepted_with_their_origin_or_rejected_for_good(annotate):
    window = annotate(bert=[span("Ada Byron", "PER"), span("left", "LOC"), span("York", "ORG")])
    window.pane.suggestions.choice.choose("bert")
    press("Ctrl+J", "Space", "Space", "-", "3")
    assert [(s.text(FIRST), s.label, s.origin) for s in window.session.answer.spans] == [
        ("Ada Byron", "PER", "bert"),
        ("York", "LOC", "bert"),
    ]
    path = window.session.project.path
    window.close_project()
    assert window.open_project(path)
    assert extra_marks(window) == [("York", "LOC?")]
    window.session.next_item()
    assert extra_marks(window) == [("York", "LOC?")] * 2


def test_suggestions_follow_the_system_when_its_answer_changes(annotate):
    window = annotate(bert=[span("Ada Byron", "PER")])
    session = window.session
    window.pane.suggestions.choice.choose("bert")
    session.project.put_answer("d", "bert", session.item.id, Answer(spans=(span("York", "LOC"),)))
    assert extra_marks(window) == [("York", "LOC?")]
    session.project.undo()
    assert extra_marks(window) == [("Ada Byron", "PER?")]


def test_a_short_word_inside_many_others_does_not_make_every_mark_again(annotate, monkeypatch):
    window = annotate([f"Al met Ada. {'Also ' * 500}Al left."])
    press("Right", "Right", "Right", "1", "Ctrl+J")
    monkeypatch.setattr(window.pane, "redraw", pytest.fail)
    press("Home", "1")
    assert extra_marks(window) == [("Al", "PER?")]


def test_a_dataset_can_forbid_suggestions(annotate):
    window = annotate(settings={"suggestions": "no"}, bert=[span("Ada", "PER")], tester=[span("York", "LOC")])
    window.pane.suggestions.choice.choose("bert")
    press("Ctrl+J")
    assert not window.pane.suggestions.controls.isVisible()
    assert extra_marks(window) == []


def test_marks_kept_up_edit_by_edit_equal_marks_made_afresh(annotate):
    rng = random.Random(1)
    text = " ".join(rng.choices(["Ada", "York", "New", "of", "Bank", "a", "b", "c"], k=120))
    tokens = tokenize(text)

    def anywhere():
        first = rng.randrange(len(tokens) - 3)
        return Span(tokens[first][0], tokens[first + rng.choice([0, 0, 1, 3])][1], rng.choice(["PER", "LOC"]))

    window = annotate(
        [text],
        gold={anywhere() for _ in range(20)},
        bert={anywhere() for _ in range(20)},
        tester=[anywhere()],
    )
    pane, session = window.pane, window.session
    session.set_overlay("gold")
    pane.suggestions.choice.choose("bert")
    press("Ctrl+J")
    for _ in range(90):
        place = anywhere()
        pane.view.select(place.pieces)
        moves = [
            partial(pane.label, place.label),
            pane.delete,
            pane.accept,
            pane.accept,
            pane.reject,
            session.undo,
        ]
        rng.choice([*moves, pane.commands["grow_end"].trigger])()
        kept = Counter(pane.view.marks), +pane.overlay.verdicts
        pane.redraw()
        assert kept == (Counter(pane.view.marks), +pane.overlay.verdicts)
    press("Ctrl+J", "Ctrl+J")
    assert kept[0] == Counter(pane.view.marks)
    assert len(session.answer.spans) > 5


def test_a_click_on_a_label_leaves_the_keys_with_the_text(annotate):
    window = annotate()
    sweep(window.pane.view, "Ada")
    click(window.pane.view.viewport(), point(window.pane.view, "Byron"), Qt.KeyboardModifier.ShiftModifier)
    click(window.pane.panel.buttons["ORG"])
    press("Right", "1")
    assert saved(window) == [("Ada Byron", "ORG"), ("left", "PER")]


def with_gender(annotate, **layers):
    ada = replace(span("Ada", "PER"), attributes=(("gender", "fem"), ("kind", "name")))
    window = annotate(texts=(FIRST, "Ada again."), **dict.fromkeys(layers or ["tester", "gold"], (ada,)))
    window.session.project.store.fields.put("d", [Field("gender", ("fem", "masc")), Field("kind")])
    return window


def attributes(window, layer="tester"):
    answers = window.session.project.answers("d", layer).values()
    return sorted(each.attributes for answer in answers for each in answer.spans)


def test_other_occurrences_get_only_the_attributes_that_are_ticked(annotate):
    window = with_gender(annotate)
    press("Tab", "*")
    asking = dialog(EverywhereDialog)
    find_button(asking, "gender: fem").click()
    click(asking.ok)
    assert attributes(window) == [(("gender", "fem"),)] * 2 + [(("gender", "fem"), ("kind", "name"))]


def test_a_suggestion_shows_the_attributes_that_it_would_bring(annotate):
    window = with_gender(annotate, tagger=True)
    window.pane.suggestions.choice.choose("tagger")
    assert extra_marks(window) == [("Ada", "PER · fem · name?")]


def test_renaming_a_value_reaches_every_layer(annotate):
    window = with_gender(annotate)
    window.pane.forms.edit_wanted.emit("gender")
    dialog(SchemeEditor).entry_form.values.rows[0].name.setText("female")
    press("Return")
    assert attributes(window) == attributes(window, "gold") == [(("gender", "female"), ("kind", "name"))]
    press("Ctrl+Z")
    assert attributes(window, "gold") == [(("gender", "fem"), ("kind", "name"))]


def test_an_import_into_the_open_dataset_shows_its_first_new_text(annotate, tmp_path):
    window = annotate()
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(f"Text {name} is new.")
    import_files(window, *(tmp_path / f"{name}.txt" for name in "abc"))
    assert (window.session.dataset_name, window.pane.view.text) == ("d", "Text a is new.")
