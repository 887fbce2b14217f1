"""Coreference files keep what they can hold, and count the rest."""

import json

import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.formats.coref.conll2012 import CONLL2012
from evalstudio.formats.coref.corefud import COREFUD
from evalstudio.formats.coref.jsonlines import JSONLINES
from evalstudio.formats.coref.mention_table import MENTION_TABLE
from evalstudio.formats.spans.brat import BRAT_CHAINS
from evalstudio.formats.spans.conll_tags_writer import write_tags
from tests.formats.coref.test_coreference import alone, read, shown

NOTE = "Her aunt? See (2), a-b|c: 100%\nAsk."
DOUBTED = alone(
    Item("Ada said she left", "d"),
    Answer(spans=(Span(0, 3, chain=1), Span(9, 12, note=NOTE, unsure=True, chain=1)), chains=(Chain(1),)),
)
PARSED = (
    "#begin document (d); part 000\n"
    "d\t0\t0\tI\tPRP\t(TOP(S(NP*)\t-\t-\t-\tAda\t*\t(ARG0*)\t(1)\n"
    "d\t0\t1\tleft\tVBD\t(VP*)))\tleave\t01\t1\tAda\t*\t(V*)\t-\n\n"
    "d\t0\t0\tYou\tPRP\t(TOP(NP*))\t-\t-\t-\tIvo\t*\t(1)\n\n"
    "#end document\n"
)


@pytest.mark.parametrize("format", [COREFUD, MENTION_TABLE])
def test_notes_and_doubts_are_written_back(format):
    written = format.write(DOUBTED)
    spans = read(written.text).layers[0].answers[0].spans
    assert [(s.note, s.unsure, s.attributes) for s in spans] == [("", False, ()), (NOTE, True, ())]
    assert not written.notes


@pytest.mark.parametrize("format", [CONLL2012, JSONLINES])
def test_notes_that_a_format_cannot_hold_are_counted(format):
    assert format.write(DOUBTED).notes == ["Mentions whose note, unsure flag or attributes were left out: 1."]


@pytest.mark.parametrize("separator", ["\t", "    "])
def test_speakers_and_parses_go_through_a_project(cli, tmp_path, separator):
    (tmp_path / "in.conll").write_text(PARSED.replace("\t", separator))
    project, dataset = tmp_path / "p.evalstudio", ("--dataset", "d")
    cli("import", project, tmp_path / "in.conll", *dataset, "--task", "coref", "--role", "gold")
    cli("export", project, *dataset, "--layer", "gold", "--format", "conll2012", "-o", tmp_path / "out.conll")
    assert (tmp_path / "out.conll").read_text() == PARSED


def test_other_formats_take_what_they_can_of_the_columns():
    corpus = read(PARSED)
    lines, treebank = JSONLINES.write(corpus), COREFUD.write(corpus)
    assert json.loads(lines.text)["speakers"] == [["Ada", "Ada"], ["Ivo"]]
    assert "# speaker = Ivo\n" in treebank.text
    assert "\tleft\tleave\t_\tVBD\t" in treebank.text
    assert lines.notes == treebank.notes == ["Documents whose tags or parses were left out: 1."]
    for format in (MENTION_TABLE, BRAT_CHAINS):
        assert "speakers" in " ".join(format.write(corpus).notes)


def test_the_speakers_of_jsonlines_are_kept():
    record = {"doc_key": "d", "sentences": [["I"], ["You"]], "speakers": [["A B"], ["C"]], "clusters": []}
    corpus = read(json.dumps(record))
    written = JSONLINES.write(corpus)
    assert (json.loads(written.text), corpus.notes, written.notes) == (record, [], [])
    rows = [row.split() for row in CONLL2012.write(corpus).text.splitlines() if row.startswith("d")]
    assert [row[9] for row in rows] == ["A_B", "C"]


@pytest.mark.parametrize("write", [CONLL2012.write, COREFUD.write, write_tags])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_wrapped_line_is_not_a_sentence(write, line_end):
    text = "Shop\n\nThe baker had shut his shop in\nOslo and then he went straight\nhome. He slept\n"
    written = write(alone(Item(text.replace("\n", line_end), "d"), Answer())).text
    blocks = [[r for r in block.split("\n") if r and r[0] not in "#-"] for block in written.split("\n\n")]
    assert [len(block) for block in blocks if block] == [1, 15, 2]


def test_a_resolvers_copy_of_the_gold_is_not_its_answer():
    record = {"sentences": [["A", "B", "C"]], "clusters": [[[0, 0], [1, 1]]]}
    for field in ("predicted_clusters", "pred_clusters"):
        text = json.dumps({**record, field: [[[0, 0], [2, 2]]]})
        assert (shown(read(text, role=Role.GOLD)), shown(read(text, role=Role.SYSTEM))) == (
            ["A = B"],
            ["A = C"],
        )
        assert [each.layer.role for each in read(text).layers] == ["gold", "system"]


def test_mentions_by_sentence_leave_out_their_end():
    record = {"sentences": [["Ada", "King", "left"], [" "], ["She", "slept"]]}
    assert shown(read(json.dumps({**record, "mention_clusters": [[[0, 0, 2], [2.0, "0", 1]]]}))) == [
        "Ada King = She"
    ]
    with pytest.raises(InputError, match="does not lie in a sentence"):
        read(json.dumps({**record, "mention_clusters": [[[0, 2, 4]]]}))
