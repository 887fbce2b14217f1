from dataclasses import replace

import pytest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.field_edits import values_of
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, FieldType, Label, Subject
from tests.gui.driving import click, press, type_text
from tests.gui.spanview.pointing import sweep

TEXTS = ["Ada left York, and she wept.", "Nothing."]
LABELS = [Label("PER"), Label("LOC")]
ADA, YORK, SHE = Span(0, 3, "PER"), Span(9, 13, "LOC"), Span(19, 22, "PER")
BEGUN = Answer(Status.IN_PROGRESS, spans=(ADA, YORK))
GENDER = Field("gender", ("fem", "masc"), labels=("PER",))


def attributes(window):
    return [span.attributes for span in window.session.answer.spans]


def test_each_type_of_field_on_a_span_by_keys(with_fields):
    fields = [
        replace(GENDER, value_keys=(("masc", "x"),)),
        Field("roles", ("agent", "theme", "goal"), type=FieldType.CHOICES),
        Field("age", type=FieldType.NUMBER),
        Field("sense", tuple(f"sense {number}" for number in range(30))),
    ]
    window = with_fields("ner", TEXTS, fields, LABELS, tester=BEGUN)
    press("Tab", "X", "R", "1", "3", "Return", "A")
    type_text("036,50\n")
    press("S")
    type_text("21\n")
    given = (
        ("age", "36.5"),
        ("gender", "masc"),
        ("roles", "agent"),
        ("roles", "goal"),
        ("sense", "sense 21"),
    )
    assert attributes(window) == [given, ()]
    assert (window.session.answer.status, window.pane.span.label) == (Status.IN_PROGRESS, "PER")
    press("A")
    type_text("old")
    press("Ctrl+.", "Ctrl+,")
    assert attributes(window) == [given, ()]
    assert "age was not changed" in window.notice.text()


def test_a_field_shows_only_where_it_applies(with_fields):
    window = with_fields("ner", TEXTS, [GENDER], LABELS, tester=BEGUN)
    gender = window.pane.forms.forms[Subject.SPAN].rows["gender"]
    press("Tab", "G", "Tab", "G")
    assert (attributes(window), gender.isVisible()) == ([(("gender", "fem"),), ()], False)
    assert window.notice.text() == "gender applies only to PER."
    press("Shift+Tab", "2")
    click(gender.control.buttons["fem"])
    assert (attributes(window), gender.isVisible()) == ([(), ()], False)


def test_what_is_typed_goes_to_the_span_that_it_was_typed_for(with_fields):
    window = with_fields("ner", TEXTS, [Field("lemma")], LABELS, tester=BEGUN)
    press("Tab", "L")
    type_text("ada")
    window.pane.choose(YORK)
    type_text("york")
    sweep(window.pane.view, "wept")
    assert attributes(window) == [(("lemma", "ada"),), (("lemma", "york"),)]
    window.pane.choose(window.session.answer.spans[0])
    press("L")
    type_text("mistake")
    press("Esc", "Tab", "Del")
    assert attributes(window) == [(("lemma", "ada"),)]


def test_the_items_fields_stand_beside_spans_and_differences_show(with_fields):
    tagger = Answer(
        spans=(replace(ADA, attributes=(("gender", "masc"),)), YORK),
        field_values=(FieldValue("tone", "sad"),),
    )
    fields = [Field("tone", ("glad", "sad"), subject=Subject.ITEM), GENDER]
    window = with_fields("ner", TEXTS, fields, LABELS, tester=BEGUN, tagger=tagger)
    press("T", "Tab", "G")
    assert values_of(window.session.answer, "tone") == ("glad",)
    window.session.set_overlay("tagger")
    forms = window.pane.forms.forms
    tone, gender = forms[Subject.ITEM].rows["tone"].other, forms[Subject.SPAN].rows["gender"].other
    assert (tone.text(), gender.text()) == ("≠ tagger: sad", "≠ tagger: masc")
    assert [mark.caption for mark in window.pane.view.marks if mark.fixed] == ["✓ match, ≠ masc", "✓ match"]
    press("T", "G")
    assert not (tone.isVisible() or gender.isVisible())


def test_fields_on_mentions_and_chains(with_fields):
    fields = [
        Field("information", ("new", "given")),
        Field("living", ("yes", "no"), subject=Subject.CHAIN, labels=("PER",)),
        Field("comment", subject=Subject.CHAIN, type=FieldType.TEXT),
    ]
    mentions = (replace(ADA, chain=1), replace(YORK, chain=2), replace(SHE, chain=1))
    begun = replace(BEGUN, spans=mentions, chains=(Chain(1, type="PER"), Chain(2, type="LOC")))
    window = with_fields("coref", TEXTS, fields, tester=begun)
    press("Tab", "I", "L", "Tab", "L", "C")
    type_text("a city\n")
    press("Tab", "I", "I", "L")
    answer = window.session.answer
    assert attributes(window) == [(("information", "new"),), (), (("information", "given"),)]
    assert [values_of(answer, "living", chain) for chain in answer.chains] == [("no",), ()]
    assert [values_of(answer, "comment", chain) for chain in answer.chains] == [(), ("a city",)]
    press("M", "Return")
    merged = window.session.answer
    assert [value.value for value in merged.field_values] == ["a city", "no"]
    assert {value.subject for value in merged.field_values} == {merged.chains[0].id}


@pytest.mark.parametrize("task", ["ner", "coref"])
def test_fields_on_the_chosen_relation(with_fields, task):
    fields = [Field("past", ("yes", "no"), subject=Subject.RELATION)]
    begun = replace(BEGUN, relations=(Relation(ADA.id, YORK.id, "left"),))
    window = with_fields(task, TEXTS, fields, [*LABELS, Label("left", kind="relation")], tester=begun)
    section = window.pane.forms.sections[Subject.RELATION]
    press("P")
    assert (section.isVisible(), window.notice.text()) == (False, "Choose a relation first, to set its past.")
    press(")", "P", "P")
    answer = window.session.answer
    assert (section.isVisible(), values_of(answer, "past", answer.relations[0])) == (True, ("no",))


def test_no_key_goes_to_a_hidden_box(with_fields):
    window = with_fields("ner", TEXTS, [Field("lemma")], LABELS, tester=BEGUN)
    press("Shift+F9", "Tab", "L")
    assert window.pane.view.hasFocus()
    assert "right-hand panel" in window.notice.text()


def test_a_plain_dataset_shows_no_form(with_fields):
    window = with_fields("coref", TEXTS, [])
    assert not any(section.isVisible() for section in window.pane.forms.sections.values())
