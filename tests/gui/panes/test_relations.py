from dataclasses import replace
from itertools import combinations

import pytest
from PySide6.QtCore import QPointF, Qt

import evalstudio
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import entities, wording
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span, ordered
from evalstudio.annotations.team.record import proposers
from evalstudio.core.datasets import Dataset, Field, Label, Layer, Role, Subject
from evalstudio.core.items import Item
from evalstudio.gui.spanview.marks import Style
from evalstudio.gui.spanview.targets import letter_codes
from evalstudio.project.annotation.occurrences import find_occurrences, label_occurrences
from evalstudio.project.exports.exporting import export
from tests.gui.driving import click, press, settle, type_text
from tests.gui.spanview.pointing import caption_point, drag, point

TEXT = "Ada works for Acme in Oslo. Bo married Ada."
ENTITIES = "Ada/PER Acme/ORG Oslo/LOC Bo/PER"
WORKS = Label("works for", kind="relation", sources=("PER",), targets=("ORG",))
OWNS = Label("owns", kind="relation", sources=("PER", "ORG"), targets=("ORG",))
BASED = Label("based in", kind="relation", sources=("ORG",), targets=("LOC",))
SPOUSE = Label("spouse", kind="relation", directed=False, sources=("PER",), targets=("PER",))
KNOWS = Label("knows", kind="relation")
SCHEME = (WORKS, OWNS, BASED, SPOUSE)


def marked(spans=ENTITIES, *relations, text=TEXT):
    """Spans as `words/label`, or `words/chain`, and relations as `(source, label, target)`."""
    by_words = {}
    for entry in spans.split():
        words, label = entry.replace("_", " ").split("/")
        start = text.index(words)
        by_words[words] = Span(
            start, start + len(words), **{"chain": int(label)} if label.isdigit() else {"label": label}
        )
    arcs = tuple(Relation(by_words[a].id, by_words[b].id, label) for a, label, b in relations)
    return Answer(spans=ordered(by_words.values()), relations=arcs)


@pytest.fixture
def open_pane(open_window, tmp_path):
    def open_(answer, labels=SCHEME, text=TEXT, task="ner", system=None, locked=False):
        with evalstudio.create(tmp_path / "p.evalstudio") as project:
            project.add_dataset(Dataset("d", task))
            [item] = project.add_items("d", [Item(text)])
            for label in (*(map(Label, ("PER", "ORG", "LOC")) if task == "ner" else ()), *labels):
                project.put_label("d", label)
            for name, role, given in (("tester", Role.ANNOTATOR, answer), ("model", Role.SYSTEM, system)):
                if given:
                    project.add_layer("d", Layer(name, role))
                    project.put_answer("d", name, item.id, given)
            if locked:
                with project.step("Lock"):
                    project.store.shares.lock_schemes([project.store.datasets.id("d")])
        pane = open_window(tmp_path / "p.evalstudio").pane
        pane.session.set_layer("tester")
        pane.session.set_overlay("model" if system else "")
        pane.notices = []
        pane.session.notify = pane.notices.append
        settle()
        return pane

    return open_


def stored(pane):
    session = pane.session
    session.store.answers.forget()
    answer = session.project.answer("d", "tester", session.item.id)
    words = {span.id: wording(span, session.item.text) for span in answer.spans}
    return sorted((words[r.source], r.label, words[r.target]) for r in answer.relations)


def mark(pane, words):
    return next(each for each in pane.view.marks if each.text(pane.view.text) == words and not each.fixed)


def choose(pane, words):
    pane.view.set_current(mark(pane, words))


def hints(pane):
    return {each.text(pane.view.text): letters for each, letters in pane.view.targets.hints()}


def parts(view):
    return [(row, part) for row in view.page.rows() for part in row.line.arcs]


def plain(words):
    return words.translate(dict.fromkeys(map(ord, "\u200e\u2068\u2069")))


def test_three_keys_make_a_relation_among_those_that_the_scheme_allows(open_pane):
    pane = open_pane(marked())
    press("Tab", ";")
    assert hints(pane) == {"Acme": "A", "Bo": "S"}
    press("A")
    assert [label.name for label in pane.picker.rows.values] == ["works for", "owns"]
    press("2")
    assert stored(pane) == [("Ada", "owns", "Acme")]
    assert (pane.relation.label, pane.span) == ("owns", None)
    press("Ctrl+Z")
    assert (stored(pane), len(pane.view.arcs), pane.relation) == ([], 0, None)


def test_a_single_fitting_label_is_not_asked_for_and_an_undirected_one_starts_early(open_pane):
    pane = open_pane(marked())
    for _ in range(2):
        choose(pane, "Bo")
        press(";")
        press(hints(pane)["Ada"])
        assert stored(pane) == [("Ada", "spouse", "Bo")]
    assert pane.notices == ["Those two already have that relation."]
    choose(pane, "Oslo")
    press(";")
    assert "no other span" in pane.notices[-1]


def test_no_key_labels_or_deletes_while_a_target_is_wanted(open_pane):
    pane = open_pane(marked())
    before = pane.session.answer
    press("Tab", ";", "3", "Del", "Return", "Esc")
    assert (pane.session.answer, hints(pane), pane.span.label) == (before, {}, "PER")
    press(";", "Tab", "Tab", "Return")
    assert stored(pane) == [("Ada", "spouse", "Bo")]


def test_the_first_relation_label_is_named_on_the_way(open_pane):
    pane = open_pane(marked(), labels=())
    assert pane.view.may_join is None
    press("Tab", ";", "A")
    type_text("founded\n")
    assert stored(pane) == [("Ada", "founded", "Acme")]
    assert [arc.caption for arc in pane.view.arcs] == ["founded"]
    press("Ctrl+Z")
    assert pane.session.store.labels.all("d", "relation") == []


def test_a_locked_scheme_gains_no_relation_label(open_pane):
    pane = open_pane(marked(), labels=(), locked=True)
    press("Tab", ";")
    assert (hints(pane), pane.relations.commands["add"].isVisible()) == ({}, False)
    pane.relations.start()
    assert (hints(pane), "locked" in pane.notices[-1]) == ({}, True)


def test_dragging_makes_a_relation_and_says_why_not(open_pane):
    pane = open_pane(marked())
    view = pane.view
    drag(view, caption_point(view, mark(pane, "Oslo")), point(view, "Acme"))
    assert pane.notices == ["The scheme has no relation from LOC to ORG. Drag the other way."]
    drag(view, caption_point(view, mark(pane, "Acme")), point(view, "Oslo"))
    assert stored(pane) == [("Acme", "based in", "Oslo")]


def test_a_relation_is_clicked_relabelled_reversed_and_deleted_and_keeps_its_fields(open_pane):
    answer = marked(ENTITIES, ("Ada", "works for", "Acme"))
    answer = replace(answer, field_values=(FieldValue("since", "1990", answer.relations[0].id),))
    pane = open_pane(answer, (*SCHEME, KNOWS))
    [(row, part)] = parts(pane.view)
    place = QPointF(sum(part.caption_box) / 2, row.arc_middle(part)) - pane.view.to_column(QPointF())
    click(pane.view.viewport(), place.toPoint())
    assert pane.strip.relation.text() == "works for from “Ada” to “Acme”"
    press("<")
    assert pane.notices == ["The scheme has no works for from ORG to PER."]
    press("/", "5", "<")
    assert stored(pane) == [("Acme", "knows", "Ada")]
    assert [value.subject for value in pane.session.answer.field_values] == [pane.relation.id]
    press("Del", "Del")
    assert (stored(pane), len(pane.session.answer.spans)) == ([], 4)
    press("Ctrl+Z", ")")
    assert pane.relation.label == "knows"


def test_a_field_is_answered_for_the_chosen_relation(open_pane):
    pane = open_pane(marked(ENTITIES, ("Ada", "works for", "Acme")))
    with pane.session.project.step("Add a field"):
        pane.session.store.fields.put("d", [Field("tense", ("past", "present"), "T", Subject.RELATION)])
    press(")", "T")
    assert pane.session.answer.field_values == (FieldValue("tense", "past", pane.relation.id),)


def test_beyond_ten_labels_shift_and_a_letter_choose_one(open_pane):
    labels = [Label(f"kind {number}", kind="relation") for number in range(1, 18)]
    pane = open_pane(marked(), labels)
    press("Tab", ";", "A", "Shift+B")
    assert stored(pane) == [("Ada", "kind 12", "Acme")]
    press("/")
    type_text("kind 17\n")
    assert stored(pane) == [("Ada", "kind 17", "Acme")]


def test_keys_step_through_the_relations(open_pane):
    pane = open_pane(
        marked(ENTITIES, ("Ada", "owns", "Acme"), ("Acme", "based in", "Oslo"), ("Ada", "spouse", "Bo"))
    )
    seen = []
    for key in "))))(":
        press(key)
        seen.append(pane.relation.label)
    assert seen == ["owns", "spouse", "based in", "owns", "based in"]


def test_a_span_keeps_its_relations_through_edits_and_says_when_they_go(open_pane):
    pane = open_pane(marked(ENTITIES, ("Ada", "works for", "Acme"), ("Acme", "based in", "Oslo")))
    choose(pane, "Acme")
    press("]", "~", "3")
    assert stored(pane) == [("Acme in", "based in", "Oslo"), ("Ada", "works for", "Acme in")]
    assert [arc.caption for arc in pane.view.arcs] == ["works for !", "based in !"]
    press("Del")
    assert stored(pane) == []
    assert pane.notices == ["2 relations went with the span. Undo brings all back."]
    press("Ctrl+Z")
    assert len(stored(pane)) == len(pane.view.arcs) == 2


def test_labelling_everywhere_keeps_relations_and_copies_none(open_pane):
    text = "Ada owns Acme. Acme pays Acme."
    answer = marked("Ada/PER Acme/LOC", ("Ada", "knows", "Acme"), text=text)
    pane = open_pane(answer.with_spans(add=[Span(15, 19, "ORG")]), (KNOWS,), text)
    store = pane.session.store
    label_occurrences(store, "d", "tester", find_occurrences(store, "d", "tester", "Acme"), "ORG")
    after = pane.session.project.answer("d", "tester", pane.session.item.id)
    assert [span.label for span in after.spans] == ["PER", "ORG", "ORG", "ORG"]
    assert len({span.id for span in after.spans}) == 4
    assert after.relations == (Relation(after.spans[0].id, after.spans[1].id, "knows"),)


def test_an_undirected_relation_turns_when_its_spans_change_places(open_pane):
    pane = open_pane(marked("works_for_Acme/PER for/PER", ("works for Acme", "spouse", "for")))
    choose(pane, "works for Acme")
    press("{", "{")
    assert stored(pane) == [("for", "spouse", "Acme")]


def test_a_systems_differing_relations_show_and_are_accepted(open_pane):
    mine = marked(
        "Ada/PER Acme/ORG Bo/PER", ("Ada", "owns", "Acme"), ("Ada", "spouse", "Bo"), ("Bo", "owns", "Acme")
    )
    theirs = marked(
        ENTITIES, ("Ada", "works for", "Acme"), ("Bo", "spouse", "Ada"), ("Acme", "based in", "Oslo")
    )
    pane = open_pane(mine, system=theirs)
    assert sorted((arc.caption, arc.style is Style.DASHED) for arc in pane.view.arcs) == [
        ("+ spurious: based in", True),
        ("owns", False),
        ("spouse", False),
        ("− missed: owns", False),
        ("≠ wrong label: works for", True),
    ]
    assert pane.legend.relations.text() == "≠ 3 relations"
    press(">", ">", "Space", ">", ">", "Space")
    assert stored(pane) == [
        ("Acme", "based in", "Oslo"),
        ("Ada", "spouse", "Bo"),
        ("Ada", "works for", "Acme"),
        ("Bo", "owns", "Acme"),
    ]
    assert pane.notices == ["Accepted, with 1 span that the relation needs."]


def test_accepting_a_systems_boundary_keeps_the_spans_relations(open_pane):
    pane = open_pane(
        marked("Ada/PER Acme_in/ORG", ("Ada", "owns", "Acme in")), system=marked("Ada/PER Acme/ORG")
    )
    press(">", "Space")
    assert stored(pane) == [("Ada", "owns", "Acme")]


def test_an_end_out_of_sight_is_named_and_reached_and_nothing_between_is_laid_out(open_pane):
    text = "Ada is here.\n" + "Nothing happens.\n" * 5000 + "Acme is there."
    pane = open_pane(marked("Ada/PER Acme/ORG", text=text), (WORKS,), text)
    press("Tab", ";", "/")
    type_text("acm\n")
    assert [plain(part.caption) for _, part in parts(pane.view)] == ["works for → Acme"]
    press(":")
    assert [plain(part.caption) for _, part in parts(pane.view)] == ["Ada → works for"]
    assert len(pane.view.page._layouts) < 100


@pytest.mark.parametrize("word", ["word", "كلمة"])
def test_in_dense_text_no_captions_collide_and_each_stem_meets_its_span(open_pane, word):
    text = f"{word} " * 60
    spans = [Span(5 * n, 5 * (n + width) - 1, "PER") for n in range(0, 56, 4) for width in (1, 2, 3)]
    relations = tuple(Relation(a.id, b.id, "knows") for a, b in zip(spans, spans[4::2], strict=False))
    view = open_pane(Answer(spans=ordered(spans), relations=relations), (KNOWS,), text).view
    assert len(parts(view)) > 5
    for (row, one), (other_row, other) in combinations(parts(view), 2):
        if row.line is other_row.line and one.lane == other.lane:
            assert one.reach[1] < other.reach[0] or other.reach[1] < one.reach[0]
    for row, part in parts(view):
        for stem in part.stems:
            end = part.arc.source if stem.is_source else part.arc.target
            [tag] = [tag for tag in row.line.tags if tag.mark.payload == end.payload]
            assert (tag.lane, tag.reach[0] - 1 <= stem.x <= tag.reach[1] + 1) == (stem.lane, True)


@pytest.mark.parametrize("count", [1, 26, 27, 51, 52, 312])
def test_every_target_has_its_own_one_or_two_letters(count):
    codes = letter_codes(count)
    assert (len(set(codes)), max(map(len, codes))) == (count, 1 + (count > 26))
    assert not {code[0] for code in codes if len(code) == 2} & set(codes)


HOUSE = "Ann saw a house. The door was red. Opened it."


def chains(pane):
    return [[wording(span, HOUSE) for span in entity.mentions] for entity in entities(pane.session.answer)]


def test_bridging_takes_two_keys_and_follows_its_mentions_between_chains(open_pane):
    pane = open_pane(marked("Ann/1 a_house/2 it/3", text=HOUSE), (), HOUSE, "coref")
    pane.view.select(((17, 25),))
    press("B")
    press(hints(pane)["a house"])
    assert stored(pane) == [("The door", "bridging", "a house")]
    choose(pane, "The door")
    press("D", "M")
    type_text("1\n")
    assert chains(pane) == [["Ann", "The door", "it"], ["a house"]]
    press("X")
    view = pane.view
    drag(view, caption_point(view, mark(pane, "it")), point(view, "Ann"), Qt.KeyboardModifier.ShiftModifier)
    assert stored(pane) == [("The door", "bridging", "a house"), ("it", "bridging", "Ann")]


def test_a_systems_bridging_is_accepted_with_the_mention_that_it_needs(open_pane):
    theirs = marked("a_house/1 The_door/2", ("The door", "bridging", "a house"), text=HOUSE)
    pane = open_pane(marked("a_house/1", text=HOUSE), (), HOUSE, "coref", theirs)
    assert pane.panel.relations.text() == "≠ 1 relation"
    press(")", "Space")
    assert (chains(pane), stored(pane)) == (
        [["a house"], ["The door"]],
        [("The door", "bridging", "a house")],
    )
    assert not pane.panel.relations.isVisible()
    press("/")
    type_text("part\n")
    assert stored(pane) == [("The door", "part", "a house")]


def test_two_mentions_that_become_one_keep_the_relations_of_both(open_pane):
    answer = marked("Ann/1 a_house/2 The_door/3", ("The door", "bridging", "a house"), text=HOUSE)
    pane = open_pane(answer.with_spans(add=[Span(8, 15, chain=1)]), (), HOUSE, "coref")
    pane.choose(Span(8, 15, chain=2))
    press("M")
    type_text("1\n")
    assert chains(pane) == [["Ann", "a house"], ["The door"]]
    assert stored(pane) == [("The door", "bridging", "a house")]


def test_a_zero_mention_is_made_by_keys_and_exported(open_pane, tmp_path):
    pane = open_pane(marked("Ann/1", text=HOUSE), (), HOUSE, "coref")
    pane.view.select(((35, 41),))
    press("Z", "A")
    assert (chains(pane), pane.span.pieces) == ([["Ann", "∅"]], ((35, 35),))
    pane.view.select(((35, 41),))
    press("Z")
    assert (chains(pane), pane.notices[-1]) == ([["Ann", "∅"]], "There is a zero mention there already.")
    pane.view.select(((35, 41),))
    press("Shift+Z")
    export(pane.session.store, "d", tmp_path / "out.conllu", layer="tester", format="corefud")
    last = (tmp_path / "out.conllu").read_text().split("# text = Opened it.\n")[1]
    rows = [(row[0], row[1], row[9]) for row in (line.split("\t") for line in last.splitlines()[:3])]
    assert rows == [("0.1", "_", "Entity=(e1)"), ("1", "Opened", "_"), ("1.1", "_", "Entity=(e2)")]


def listed_keys(pane, wanted):
    """The keys that someone who reads the list of targets out of sight would press."""
    for row in pane.view.targets.distant.rows:
        if wanted in row.tip.split(", "):
            press(row.badge)
            return [row.badge, *listed_keys(pane, wanted)]
        if row.title == wanted:
            press(row.badge)
            return [row.badge]
    pytest.fail(f"{wanted} is not listed")


@pytest.mark.parametrize(("firms", "presses"), [(8, 3), (120, 4), (700, 4)])
def test_four_presses_reach_a_target_anywhere_in_a_long_document(open_pane, firms, presses):
    names = [f"Firm{number * 37 % 1000:03}" for number in range(firms)]
    text = "Ada is here.\n" + "Nothing happens.\n" * 40 + "".join(f"Then {name} grew.\n" for name in names)
    pane = open_pane(marked(" ".join(["Ada/PER", *(f"{name}/ORG" for name in names)]), text=text), text=text)
    for name in (names[0], names[firms // 2], names[-1]):
        choose(pane, "Ada")
        press(";")
        assert len([";", *listed_keys(pane, name), "2"]) == presses
        press("2")
        assert ("Ada", "owns", name) in stored(pane)
    assert not pane.view.targets.distant.isVisible()


def test_every_target_is_either_lettered_in_sight_or_listed_also_after_scrolling(open_pane):
    text = "Ada met Bo and he met her there.\n" * 100
    spans = [Span(33 * n + a, 33 * n + b, "PER") for n in range(100) for a, b in ((0, 3), (8, 10), (15, 17))]
    pane = open_pane(Answer(spans=ordered(spans)), (KNOWS,), text)
    press("Tab", ";")
    targets = pane.view.targets
    for key in ("Backspace", "PgDown"):
        press(key)
        assert len(targets.hints()) + sum(int(row.trailing) for row in targets.distant.rows) == 299
        for shown, _ in targets.hints():
            assert pane.view.extent_rect(shown.start, shown.end).bottom() < targets.distant.y()


def test_a_relation_takes_a_note_and_an_accepted_one_keeps_its_origin(open_pane):
    pane = open_pane(marked(), system=marked(ENTITIES, ("Ada", "owns", "Acme")))
    press(")", "Space", pane.commands["note"].key)
    type_text("only half\n")
    pane.session.store.answers.forget()
    answer = pane.session.project.answer("d", "tester", pane.session.item.id)
    assert [(each.note, each.origin) for each in answer.relations] == [("only half", "model")]
    assert [arc.caption for arc in pane.view.arcs] == ["owns ✎"]
    assert "Accepted from model" in pane.strip.relation.text()
    assert proposers(answer) == ["model"]


def test_the_coreference_pane_lists_relations_only_once_there_are_some(open_pane):
    pane = open_pane(marked("Ann/1 a_house/2", text=HOUSE), (), HOUSE, "coref")
    assert not pane.panel.relation_list.isVisible()
    press("Tab", "B", "A")
    assert (pane.panel.relation_list.isVisible(), len(pane.panel.relation_list.rows)) == (True, 1)


def test_a_new_relation_that_lacks_a_required_value_reopens_a_done_document(open_pane):
    pane = open_pane(marked())
    pane.session.project.put_field("d", Field("tense", ("past",), subject=Subject.RELATION, required=True))
    press("Tab", "#")
    type_text("still done\n")
    assert pane.session.answer.done
    press(";", "S")
    assert (stored(pane), pane.session.answer.done) == ([("Ada", "spouse", "Bo")], False)


def test_the_chosen_relation_is_described_in_full(open_pane):
    meaning = "Is paid by it, now or in the past. Volunteers and members of its board do not count. " * 2
    scheme = [replace(label, description=meaning) for label in SCHEME]
    pane = open_pane(marked(ENTITIES, ("Ada", "works for", "Acme")), scheme)
    pane.window().resize(900, 600)
    pane.view.set_current_arc(pane.view.next_arc(True))
    settle()
    settle()
    line = pane.strip.relation
    assert line.text() == f"works for from “Ada” to “Acme” · {meaning}"
    assert (
        line.wordWrap() and line.height() >= line.heightForWidth(line.width()) > line.fontMetrics().height()
    )
