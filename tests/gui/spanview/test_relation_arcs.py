import random
from collections import Counter
from dataclasses import replace

import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.edits import tidied
from evalstudio.annotations.relation_direction import oriented
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Label
from evalstudio.gui.spanview.relation_arcs import OtherRelations, RelationArcs

TEXT = "word " * 4
LABELS = [Label("knows", kind="relation"), Label("met", kind="relation", directed=False)]


def edit(chance, answer):
    start = 5 * chance.randrange(4)
    new = Span(start, start + 4, chance.choice("AB"))
    action = chance.choice(["add", "move", "delete", "join", "join", "join", "part"])
    if len(answer.spans) < 3 or action == "add":
        return answer if new in answer.spans else answer.with_spans(add=[new])
    one, other = chance.sample(answer.spans, 2)
    if action == "move":
        return answer if new in answer.spans else answer.with_spans([replace(new, id=one.id)], [one])
    if action == "delete":
        return answer.with_spans(remove=[one])
    if action == "part":
        return replace(answer, relations=answer.relations[1:])
    return replace(
        answer, relations=(*answer.relations, Relation(one.id, other.id, chance.choice(LABELS).name))
    )


def shown(arcs):
    return Counter((arc.source.pieces, arc.target.pieces, arc.caption, arc.style) for arc in arcs)


@pytest.mark.parametrize("seed", range(4))
def test_following_each_edit_gives_the_same_relations_and_arcs_as_starting_afresh(seed):
    chance, states = random.Random(seed), [Answer()]
    for _ in range(200):
        before, given = states[-1], edit(chance, states[-1])
        states.append(oriented(tidied(given, before), {"met"}, before))
        assert states[-1] == oriented(tidied(given), {"met"})
    other = OtherRelations("other", max(states, key=lambda state: len(state.relations)), bool(seed % 2), True)
    following, in_view = RelationArcs(LABELS), set()
    for answer in states:
        fresh = RelationArcs(LABELS)
        fresh.follow(answer, TEXT, other)
        added, removed = following.follow(answer, TEXT, other)
        assert in_view.issuperset(removed)
        in_view = in_view.difference(removed).union(added)
        assert in_view == set(following)
        assert shown(in_view) == shown(fresh)
        assert shown(following.differing) == shown(fresh.differing)
    assert following.differing
