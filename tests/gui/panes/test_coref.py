from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import evalstudio
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import Entity, entities, wording
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.items import Item
from evalstudio.gui.panes.coref.choosing import likely_chains, matching
from evalstudio.project.exports.exporting import export
from evalstudio.project.imports.importing import apply_import, plan_import
from evalstudio.project.scores.scoring import score
from tests.formats.treebanks.samples import SPANISH, source
from tests.gui.driving import click, click_row, press, settle, type_text
from tests.gui.spanview.pointing import caption_point

IROH = "Uncle Iroh went inside the tea shop. Then he closed it."
STORY = "Ann met the old mayor. She liked him. The mayor of Hollin thanked Ann, and he left."


def at(text, words, chain=None, after=""):
    start = text.index(words, text.index(after))
    return Span(start, start + len(words), chain=chain)


def story(*groups):
    spans = (at(STORY, w, n, "and" if w == "he" else "") for n, group in enumerate(groups, 1) for w in group)
    return Answer(spans=ordered(spans))


@pytest.fixture
def open_pane(open_window, tmp_path):
    def open_(text=STORY, file=None, **layers):
        project = evalstudio.create(tmp_path / "p.evalstudio")
        if file:
            apply_import(project.store, plan_import(project.store, [source(file)], dataset="d", task="coref"))
        else:
            project.add_dataset(Dataset("d", "coref"))
            [item] = project.add_items("d", [Item(text)])
            for name, answer in layers.items():
                project.add_layer("d", Layer(name, Role.GOLD if name == "gold" else Role.ANNOTATOR))
                project.put_answer("d", name, item.id, answer, "Set up")
        project.close()
        pane = open_window(tmp_path / "p.evalstudio").pane
        pane.session.set_layer("tester")
        return pane

    return open_


def stored(pane):
    session = pane.session
    answer = session.project.answer("d", session.layer, session.item.id)
    return [[wording(span, session.item.text) for span in entity.mentions] for entity in entities(answer)]


def select(pane, words, after=""):
    pane.view.select(at(pane.view.text, words, after=after).pieces)


def current(pane):
    return pane.view.current.text(pane.view.text)


def test_two_chains_by_keyboard_alone(open_pane):
    pane = open_pane(IROH)
    press("Right", "Shift+Right", "N")
    press("Right", "Right", "Right", "Shift+Right", "Shift+Right", "N")
    press("Right", "Right", "Right", "A")
    press("Right", "Right", "S")
    assert stored(pane) == [["Uncle Iroh", "he"], ["the tea shop", "it"]]
    assert [(mark.caption, mark.colour) for mark in pane.view.marks] == [
        ("1", 0),
        ("2", 1),
        ("1", 0),
        ("2", 1),
    ]
    assert [key.entity and key.entity.number for key in pane.bar.keys[:3]] == [1, 2, None]
    press("Return")
    assert pane.session.answer.done


def test_a_chain_is_found_by_a_few_letters(open_pane):
    pane = open_pane(tester=story(["Ann", "She"], ["the old mayor"]))
    select(pane, "him")
    press("/")
    type_text("may\n")
    assert stored(pane) == [["Ann", "She"], ["the old mayor", "him"]]
    assert pane.view.hasFocus()
    press("/", "Esc")
    assert (pane.picker.isVisible(), current(pane)) == (False, "him")


@pytest.mark.parametrize(
    ("words", "keys", "typed", "expected"),
    [
        ("him", ["S"], "", [["Ann", "She"], ["the old mayor", "him"]]),
        ("She", ["N"], "", [["Ann", "him"], ["the old mayor"], ["She"]]),
        ("She", ["X"], "", [["Ann"], ["the old mayor"], ["She", "him"]]),
        ("the old mayor", ["M"], "ann\n", [["Ann", "the old mayor", "She", "him"]]),
        ("the old mayor", ["Del"], "", [["Ann", "She", "him"]]),
        ("She", ["Alt+Right"], "", [["Ann", "She liked", "him"], ["the old mayor"]]),
    ],
)
def test_each_edit_is_one_undo_step(open_pane, words, keys, typed, expected):
    pane = open_pane(tester=story(["Ann", "She", "him"], ["the old mayor"]))
    before = stored(pane)
    pane.reveal(*at(STORY, words).pieces[0])
    press(*keys)
    type_text(typed)
    assert stored(pane) == expected
    assert sorted(mark.caption for mark in pane.view.marks) == [str(s.chain) for s in by_chain(pane)]
    press("Ctrl+Z")
    assert stored(pane) == before


def by_chain(pane):
    return sorted(pane.session.answer.spans, key=lambda span: span.chain)


def test_a_chain_gets_a_name_and_a_type(open_pane):
    pane = open_pane(tester=story(["Ann", "She"]))
    press("Tab", "R")
    type_text("<b>Ann</b> S.\n")
    press("T")
    type_text("pe\n")
    assert pane.session.answer.chains == (Chain(1, "<b>Ann</b> S.", "person"),)
    assert pane.panel.chains.row(0).title == "<b>Ann</b> S."


def test_a_discontinuous_mention(open_pane):
    pane = open_pane()
    press("Right", "+", "Right", "Right", "Shift+Right", "N")
    assert stored(pane) == [["Ann … the old"]]


def test_a_chosen_chain_is_lit_and_stepped_through(open_pane):
    pane = open_pane(tester=story(["Ann", "She"], ["the old mayor", "him", "he"]))
    click_row(pane.panel.chains, 1)
    assert [pane.panel.mentions.row(n).title for n in range(3)] == ["the old mayor", "him", "he"]
    assert pane.panel.mentions.row(1).before.endswith("She liked ")
    visited = [current(pane)]
    for key in ("Space", "Space", "Space", "Shift+Space", "Alt+Up"):
        press(key)
        visited.append(current(pane))
    assert visited == ["the old mayor", "him", "he", "the old mayor", "he", "Ann"]
    assert [mark.text(STORY) for mark in pane.view.marks if pane.view._lit(mark)] == ["Ann", "She"]
    press("Esc")
    assert pane.view._lit is None


def test_mentions_picked_in_the_list_leave_together(open_pane):
    pane = open_pane(tester=story(["Ann", "the old mayor", "She", "him"]))
    click_row(pane.panel.chains, 0)
    click_row(pane.panel.mentions, 1)
    click_row(pane.panel.mentions, 3, Qt.KeyboardModifier.ControlModifier)
    press("X")
    assert stored(pane) == [["Ann", "She"], ["the old mayor", "him"]]


@pytest.mark.parametrize("onto", ["mention", "row", "key"])
def test_a_mention_is_dragged_to_another_chain(open_pane, onto):
    pane = open_pane(tester=story(["Ann", "She", "him"], ["the old mayor"]))
    settle()
    viewport, marks, rows = pane.view.viewport(), list(pane.view.marks), pane.panel.chains
    widget, point = {
        "mention": (viewport, caption_point(pane.view, marks[1])),
        "row": (rows.viewport(), rows.visualRect(rows.model().index(1, 0)).center()),
        "key": (pane.bar.keys[1], pane.bar.keys[1].rect().center()),
    }[onto]
    end = viewport.mapFromGlobal(widget.mapToGlobal(point))
    QTest.mousePress(viewport, Qt.MouseButton.LeftButton, pos=caption_point(pane.view, marks[3]))
    QTest.mouseMove(viewport, end)
    QTest.mouseRelease(viewport, Qt.MouseButton.LeftButton, pos=end)
    assert stored(pane) == [["Ann", "She"], ["the old mayor", "him"]]


def test_spans_that_came_without_chains_can_be_linked(open_pane):
    pane = open_pane(tester=Answer(spans=(at(STORY, "Ann"), at(STORY, "She"), at(STORY, "him"))))
    press("Tab", "Tab")
    click(pane.bar.keys[0])
    assert stored(pane) == [["Ann", "She"], ["him"]]


def test_differences_from_another_layer(open_pane):
    gold = story(["Ann", "She"], ["the old mayor", "him", "he"])
    pane = open_pane(gold=gold, tester=story(["Ann"], ["the old mayor", "She", "him"], ["Hollin"]))
    pane.session.set_overlay("gold")
    found = [(mark.text(STORY), mark.payload.kind) for mark in pane.panel.differences.values]
    assert found == [("She", "split chain"), ("She", "wrongly joined"), ("Hollin", "extra"), ("he", "missed")]
    press(">", ">", ">")
    assert pane.panel.heading.text() == "3 · Hollin"
    press(">", "S")
    assert stored(pane)[1] == ["the old mayor", "She", "him", "he"]
    assert len(pane.panel.differences.values) == 3


def test_starting_from_an_entity_layer(open_pane):
    pane = open_pane()
    project = pane.session.project
    project.add_dataset(Dataset("names", "ner"))
    [twin] = project.add_items("names", [Item(f"  {STORY}")])
    spans = (replace(at(twin.text, "Ann"), label="PER"), replace(at(twin.text, "Hollin"), label="LOC"))
    project.put_answer("names", "tagger", twin.id, Answer(spans=spans), "Set up")
    press("E", "Return")
    assert stored(pane) == [["Ann"], ["Hollin"]]
    assert [chain.type for chain in pane.session.answer.chains] == ["PER", "LOC"]
    assert [key.entity.type for key in pane.bar.keys if key.entity] == ["PER", "LOC"]
    press("Ctrl+Z")
    assert stored(pane) == []
    project.add_layer("d", Layer("resolver", Role.SYSTEM))
    pane.session.set_layer("resolver")
    press("E", "Return")
    assert stored(pane) == []


def test_zero_mentions_and_split_antecedents_are_shown_and_survive_edits(open_pane, tmp_path):
    pane = open_pane(file=SPANISH)
    pane.session.set_layer("gold")
    [zero] = [mark for mark in pane.view.marks if mark.start == mark.end]
    assert zero.caption == "∅ 4 = 1+2"
    pane.view.set_current(zero)
    press("Alt+Right", "A")
    assert stored(pane)[0] == ["Ana", "∅"]
    export(pane.session.project.store, "d", tmp_path / "out.conllu", layer="gold", format="corefud")
    assert "1:nsubj\tEntity=(e1-person-1)" in (tmp_path / "out.conllu").read_text()


def test_split_antecedents_are_given_exported_and_taken_away(open_pane, tmp_path):
    pane = open_pane(tester=story(["Ann", "She"], ["the old mayor"], ["Hollin"]))
    select(pane, "he", after="and")
    press("=")
    type_text("2\n1\n")
    assert (pane.view.current.caption, pane.picker.isVisible()) == ("4 = 1+2", False)
    assert [chain.antecedents for chain in pane.session.answer.chains] == [(), (), (), (1, 2)]
    press("Return")
    export(pane.session.project.store, "d", tmp_path / "out.conllu", layer="tester", format="corefud")
    assert "SplitAnte=e1<e4,e2<e4" in (tmp_path / "out.conllu").read_text()
    pane.reveal(*at(STORY, "Ann").pieces[0])
    press("=")
    assert {found.entity.number for found in pane.picker.rows.values} == {2, 3}
    press("Esc")
    pane.reveal(*at(STORY, "he", after="and").pieces[0])
    for part in "12":
        press("=")
        type_text(f"{part}\n")
    assert pane.view.current.caption == "4"


def test_new_work_scores_against_a_treebank_and_exports_with_its_columns(open_pane, tmp_path):
    pane = open_pane(file=SPANISH)
    select(pane, "del puerto")
    press("N")
    select(pane, "allí")
    press("A", "Return")
    project = pane.session.project
    assert [row.value for row in score(project.store, "d", metrics="conll_f1").rows] == [1]
    export(project.store, "d", tmp_path / "out.conllu", layer="tester", format="corefud")
    text = (tmp_path / "out.conllu").read_text()
    assert "5\tde\t_\t_\t_\t_\t7\t_\t_\tEntity=(e1--3\n" in text
    assert "# sent_id = 2" in text


def keyed(pane):
    return [key.entity and key.entity.number for key in pane.bar.keys]


def with_chains(open_pane, sizes):
    """Each word is a mention of its own, and the last ten are free."""
    numbers = [number for number, size in enumerate(sizes, 1) for _ in range(size)]
    spans = tuple(Span(2 * n, 2 * n + 1, chain=number) for n, number in enumerate(numbers))
    return open_pane("x " * (len(numbers) + 10), tester=Answer(spans=spans))


def mention(pane, from_end, *keys):
    start = len(pane.view.text) - 2 * from_end
    pane.view.select(((start, start + 1),))
    press(*keys)


def test_new_chains_take_the_keys_of_singletons_and_keys_stay_on_reopening(open_pane, open_window):
    pane = with_chains(open_pane, [5, 4, 3, 2, 2, 2, 1, 1])
    for place in (1, 2, 3):
        mention(pane, place, "N")
    assert keyed(pane) == [1, 2, 3, 4, 5, 6, 10, 11]
    path = pane.session.project.path
    pane.window().close()
    assert keyed(open_window(path).pane) == [1, 2, 3, 4, 5, 6, 10, 11]


def test_a_chain_takes_a_larger_one_s_key_only_when_asked_to(open_pane):
    pane = with_chains(open_pane, [3, 3, 2, 3, 3, 3, 3, 3])
    mention(pane, 1, "N")
    assert keyed(pane) == [1, 2, 3, 4, 5, 6, 7, 8]
    press("N")
    assert keyed(pane) == [1, 2, 9, 4, 5, 6, 7, 8]


def test_likely_chains_come_first():
    text = "The mayor of Hollin, a dog, the old mayor, a cat, Iroh's shop and the old mayor."
    names = ["a dog", "The mayor of Hollin", "Iroh's shop", "the old mayor", "a cat"]
    chains = [Entity(Chain(n), (at(text, words),)) for n, words in enumerate(names, 1)]
    ranked = likely_chains(chains, at(text, "the old mayor", after="and"), text)
    assert [(found.entity.number, found.reason) for found in ranked] == [
        (4, "same words"),
        (2, "same head word"),
        (3, ""),
        (5, ""),
        (1, ""),
    ]
    assert [[found.entity.number for found in matching(ranked, q, text)] for q in ("HO", "5")] == [
        [2, 3],
        [5],
    ]
