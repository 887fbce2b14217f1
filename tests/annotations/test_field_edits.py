import pytest

import evalstudio
from evalstudio.annotations.field_edits import values_of, with_values
from evalstudio.values import Answer, Chain, Dataset, Field, FieldType, Item, Label, Relation, Span, Subject

ANN, BO, CHAIN = Span(0, 3, "PER", chain=1), Span(8, 10, "PER", chain=1), Chain(1)
MET = Relation(ANN.id, BO.id, "met")
ANSWER = Answer(spans=(ANN, BO), chains=(CHAIN,), relations=(MET,))
SUBJECTS = [None, "system", ANN, CHAIN, MET]


@pytest.mark.parametrize("about", SUBJECTS)
def test_values_are_set_for_one_subject_and_can_be_taken_off(about):
    answer = with_values(ANSWER, "topic", ["b", "a", ""], about)
    now = [answer.spans[0] if each is ANN else each for each in SUBJECTS]
    assert [values_of(answer, "topic", each) for each in now] == [("a", "b") * (s is about) for s in SUBJECTS]
    assert with_values(answer, "topic", [], now[SUBJECTS.index(about)]) == ANSWER


def test_all_of_a_field_and_of_a_relation_label_is_kept(tmp_path):
    tone = Field(
        "tone", ("warm", "cold"), "t", Subject.ITEM, FieldType.CHOICES, "?", True, value_keys=(("warm", "w"),)
    )
    met = Label("met", kind="relation", directed=False, sources=("PER",), targets=("ORG",))
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        project.add_items("d", [Item("Ann met Bo")])
        project.put_attribute("d", tone)
        project.put_label("d", met)
        with evalstudio.open(project.hand_out("ann", tmp_path / "ann.evalstudio").path) as theirs:
            corpus = theirs.corpus("d")
    assert (corpus.fields, corpus.relation_labels, corpus.labels) == ([tone], [met], [])
    assert [met.joins(*pair) for pair in (("PER", "ORG"), ("ORG", "PER"), ("PER", "PER"))] == [
        True,
        True,
        False,
    ]
