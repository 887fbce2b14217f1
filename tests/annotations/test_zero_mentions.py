"""A zero mention that was made in the window, from saving through export to scoring."""

import pytest

import evalstudio
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import chained, link
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.items import Item
from evalstudio.metrics.mentions import CorefRules, align_chains
from evalstudio.project.annotation.mentions import zero_mention
from evalstudio.project.exports.exporting import export
from evalstudio.project.imports.importing import apply_import, plan_import
from tests.formats.treebanks.samples import SPANISH, source

RULES = [CorefRules("corefud", match) for match in ("exact", "partial", "head")]


def matched(item, gold, answer, rules):
    """How many mentions the gold has, the answer has, and both have."""
    aligned = align_chains(item, gold, answer, rules)
    key, response = (
        {number for chain in side for number, _ in chain} for side in (aligned.gold, aligned.answer)
    )
    return len(key), len(response), len(key & response)


def through_a_file(project, item, answer, path):
    project.add_layer("d", Layer("ana", Role.ANNOTATOR))
    project.put_answer("d", "ana", item.id, answer)
    export(project.store, "d", path, layer="ana", format="corefud")
    project.import_files([path], dataset="d", layer="file", role="system")
    project.store.answers.forget()
    return project.answer("d", "ana", item.id), project.answer("d", "file", item.id)


@pytest.mark.parametrize("rules", RULES)
def test_in_plain_text_a_layer_matches_its_own_export(tmp_path, rules):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "coref"))
        [item] = project.add_items("d", [Item("Ana  llegó. Dijo que volvería.")])
        answer = chained(Answer(spans=(Span(0, 3), Span(17, 29))))
        for offset in (12, 21):
            answer = link(answer, [zero_mention(item, answer, offset, before=True)], 1)
        assert [span.start for span in answer.spans if span.start == span.end] == [12, 20]
        held, read = through_a_file(project, item, answer, tmp_path / "out.conllu")
    assert matched(item, held, read, rules) == matched(item, read, held, rules) == (4, 4, 4)
    verb = Answer(spans=(Span(12, 16, chain=1),))
    assert matched(item, held, verb, rules) == (4, 1, 0)


@pytest.mark.parametrize("rules", RULES)
def test_in_a_treebank_new_nodes_take_their_places_among_the_rows(tmp_path, rules):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        apply_import(project.store, plan_import(project.store, [source(SPANISH)], dataset="d", task="coref"))
        [item] = project.items("d")
        gold = answer = project.answer("d", "gold", item.id)
        assert zero_mention(item, gold, item.text.index("Vieron"), before=True) in gold.spans
        for word in ("Ana", "del", "puerto"):
            answer = link(answer, [zero_mention(item, answer, item.text.index(word), before=True)], 1)
        held, read = through_a_file(project, item, answer, tmp_path / "out.conllu")
    numbers = [word.number for word in read.words if word.sentence == 0]
    assert numbers == ["0.1", "1", "2", "3", "4", "4.1", "5-6", "5", "6", "6.1", "7", "8"]
    assert "newdoc" in read.words[0].comments
    assert [span.fragments for span in read.spans] == [span.fragments for span in held.spans]
    assert matched(item, held, read, rules) == (9, 9, 9)
