"""Tables of spans and of relations that were made by hand."""

import pytest

from evalstudio.core.datasets import Role
from tests.formats.reading import marked, read

SPANS = "id,{},item_text,start,end,label\n1,{},Ada met Bo,0,3,PER\n1,{},Ada met Bo,8,10,PER\n"
RELATIONS = (
    "id,{},item_text,source_start,source_end,target_start,target_end,relation\n"
    "1,{},Ada met Bo,0,3,8,10,met\n1,{},Ada met Bo,8,10,0,3,met\n"
)


def test_roles_alone_tell_the_gold_from_a_system():
    corpus = read(SPANS.format("role", "gold", "System"))
    assert [layer.layer.role for layer in corpus.layers] == [Role.GOLD, Role.SYSTEM]
    assert (marked(corpus, 0), marked(corpus, 1)) == ([[("Ada", "PER")]], [[("Bo", "PER")]])
    layers = read(RELATIONS.format("role", "gold", "system")).layers
    assert [len(layer.answers[0].relations) for layer in layers] == [1, 1]


def test_a_role_that_is_given_once_holds_for_the_only_layer():
    assert marked(read(SPANS.format("role", "gold", ""))) == [[("Ada", "PER"), ("Bo", "PER")]]


@pytest.mark.parametrize("cells", [("role", "agent", "patient"), ("status", "negated", "affirmed")])
def test_other_roles_and_statuses_are_a_field(cells):
    name, first, second = cells
    [answer] = read(SPANS.format(*cells)).first_answers
    assert [span.attributes for span in answer.spans] == [((name, first),), ((name, second),)]
    [answer] = read(RELATIONS.format(*cells)).first_answers
    assert {(value.field, value.value) for value in answer.field_values} == {(name, first), (name, second)}
