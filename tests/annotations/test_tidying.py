"""Tidying checks only what an edit changed. Here it is compared with rules that read the whole answer."""

import random
from dataclasses import replace

import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.edits import tidied
from evalstudio.annotations.field_values import FIELD_VALUES, FieldValue
from evalstudio.annotations.relation_edits import with_relation, without_relation
from evalstudio.annotations.relations import RELATIONS, Relation
from evalstudio.annotations.spans import REJECTED, Span

NOBODY = 7


def edit(chance, answer):
    start = chance.randrange(1000)
    new = Span(start, start + 1, "A")
    if len(answer.spans) < 3:
        return answer.with_spans(add=[new])
    one, other = chance.sample(answer.spans, 2)
    relation = chance.choice(answer.relations or [Relation(one.id, other.id)])
    value = FieldValue("f", str(start), relation.id)
    edits = [
        lambda: answer.with_spans(add=[new]),
        lambda: answer.with_spans(add=[replace(new, id=one.id)], remove=[one]),
        lambda: answer.with_spans(add=[replace(new, id=one.id)]),
        lambda: answer.with_spans(add=[replace(new, id=relation.id)]),
        lambda: answer.with_spans(add=[new, replace(new, label="B")]),
        lambda: answer.with_spans(remove=[one]),
        lambda: answer.with_spans(remove=[one]).with_spans(remove=[other]),
        lambda: replace(answer, rejected=REJECTED.changed(answer.rejected, [one], [])),
        lambda: with_relation(answer, Relation(one.id, other.id, str(start))),
        lambda: with_relation(answer, Relation(other.id, one.id, str(start))),
        lambda: with_relation(answer, Relation(one.id, NOBODY)),
        lambda: with_relation(answer.with_spans(remove=[one]), Relation(one.id, other.id)),
        lambda: with_relation(answer.with_spans(add=[new]), Relation(new.id, other.id)),
        lambda: without_relation(answer, relation),
        lambda: replace(answer, relations=answer.relations[::-1]),
        lambda: FIELD_VALUES.put(answer, [*answer.field_values, value]),
    ]
    return chance.choice(edits)()


@pytest.mark.parametrize("seed", range(5))
def test_tidying_an_edit_keeps_ids_distinct_and_drops_just_what_refers_to_nothing(seed):
    chance, before, dropped = random.Random(seed), Answer(), 0
    for _ in range(300):
        given = edit(chance, before)
        after = tidied(given, before)
        spans = {span.id for span in given.spans}
        relations = [each for each in given.relations if {each.source, each.target} <= spans]
        subjects = {each.id for each in relations}
        assert (after.spans, after.rejected) == (given.spans, given.rejected)
        assert after.relations == RELATIONS.arranged(relations)
        assert list(after.field_values) == [each for each in given.field_values if each.subject in subjects]
        ids = [each.id for each in (*after.spans, *after.rejected, *after.relations, *after.field_values)]
        assert len(set(ids)) == len(ids)
        dropped += len(given.field_values) - len(after.field_values)
        before = after
    assert dropped
