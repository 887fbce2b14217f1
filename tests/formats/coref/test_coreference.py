import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalstudio.annotations import chain_edits
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.formats.coref.conll2012 import CONLL2012
from evalstudio.formats.coref.corefud import COREFUD
from evalstudio.formats.coref.documents import document_name, heading
from evalstudio.formats.coref.jsonlines import JSONLINES
from evalstudio.formats.coref.mention_table import MENTION_TABLE
from evalstudio.project.imports.recognising import read_source
from evalstudio.tasks.coref import TASK
from tests.formats.treebanks.samples import SPANISH, conllu, source

FORMATS = [CONLL2012, COREFUD, JSONLINES, MENTION_TABLE]


def read(text, **options):
    return read_source(TASK, source(text).with_options(**options))[1]


def shown(corpus):
    return [TASK.show(*pair) for pair in zip(corpus.items, corpus.layers[0].answers, strict=True)]


def alone(item, answer):
    return Corpus([item], [LayerAnswers(Layer(), [answer])])


def conll(row, cells=("(7", "7)", "-", "(7)")):
    words = ("Her", "aunt", "said", "she")
    rows = [
        row.format(n=n, word=word, cell=cell) for n, (word, cell) in enumerate(zip(words, cells, strict=True))
    ]
    return "\n".join(["#begin document (d); part 000", *rows, "", "#end document", ""])


@pytest.mark.parametrize(
    "text",
    [
        conll("d\t0\t{n}\t{word}\tNN\t(NP*)\t-\t-\t-\tSpeaker#1\t*\t{cell}"),
        conll("d   0   {n}   {word}   NN   {cell}  "),
        conll("d\t0\t{n}\t{word}\t(ARG0*)\t{cell}", ("(7", "7)", "", "(7)")),
        conll("d\t0\t{n}\t{word}\t{cell}\t"),
        conll("d 0 {n} {word}\t{cell}"),
        conll("{n}\t{word}\t{cell}", ("(person-7", "person-7)", "_", "(person-7)")),
        conll("{n}\t{word}\tlemma\tNOUN\t{cell}"),
        conll("{word}\t{cell}"),
        conll("{word} {cell}", ("(x", "x)", "-", "(x)")),
        conll("{word}\t{cell}").replace("#end document\n", ""),
        "Her (7\naunt 7)\nsaid -\nshe (7)\n",
    ],
)
def test_conll_dialects(text):
    corpus = read(text)
    assert (corpus.items[0].text, shown(corpus)) == ("Her aunt said she", ["Her aunt = she"])


def test_a_hash_may_be_a_token():
    assert shown(read("#begin document d\n# a comment\n#\t(1\n5\t1)\n#end document")) == ["# 5"]


def test_parts_are_documents_whose_headings_are_written_back_as_spelt():
    text = conll("{word} {cell}").replace("000", "0") + conll("{word} {cell}").replace("000", "001")
    corpus = read(text)
    assert [item.key for item in corpus.items] == ["d", "d; part 1"]
    headings = [line for line in CONLL2012.write(corpus).text.splitlines() if line.startswith("#begin")]
    assert headings == ["#begin document (d); part 0", "#begin document (d); part 001"]


def record(**fields):
    return json.dumps({"doc_key": "d", "sentences": [["Ann", "sang"], ["She", "bowed"]], **fields}) + "\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            conll("{word} {cell}", ("(7", "-", "-", "-")),
            r"line 2: The mention \(7 in the document 'd' is never",
        ),
        (
            conll("{word} {cell}", ("-", "7)", "-", "-")),
            "line 3: .*'d' closes a mention that was never opened",
        ),
        (conll("{word} {cell}", ("-", "-", "7", "-")), "line 4: '7' in the document 'd' is not a list"),
        (
            conll("d 0 {n} {word} {cell}", ("-", "-", "", "-")).replace(" \n", "\n"),
            "line 4: .*too few columns",
        ),
        (conll("{word} {cell}") * 2, "line 8: The document 'd' was already given on line 1"),
        (conll("{word} {cell}") + "stray (1)\n", "line 8: This row lies outside"),
        (SPANISH.replace("Entity=e3)|", ""), r"line 10: The mention \(e3 in the document 'puerto' is never"),
        (SPANISH.replace("(e3-place-2", "(e9-place-1)"), "line 11: e3.* never opened"),
        (SPANISH.replace("(e3-place-2", "(e3-place-3"), "line 10: .*has 2 words and the head '3'"),
        (SPANISH.replace("/2]", "/3]"), "line 17: A piece .* is missing"),
        (SPANISH.replace("e2<e4", "e8<e4"), "line 15: SplitAnte=e8<e4 names a chain"),
        (conllu("1 a 0 ClusterId=c1"), "line 1: .*before version 1.0"),
        (
            record(clusters=[]) + record(clusters=[[[3, 4]]]),
            r"line 2: The mention \[3, 4\] .* 4 tokens of the doc",
        ),
        (record(clusters=[[["Ann", "She"]]]), "line 1: The mention"),
        (record(clusters=[]) + record(), "line 2: There are no clusters"),
        ("document,chain,start,end,mention,text\nd,1,0,2,Ann,Ann sang\n", "line 2: .*is 'An', not 'Ann'"),
        (
            "document,chain,start,end,text\nd,1,0,1,I\nTotal,1,0,1,\n",
            "line 3: The document 'Total' has no text",
        ),
        pytest.param(
            f"# global.Entity = eid-etype-head\n1\tI\t_\t_\t_\t_\t0\troot\t_\tEntity=(e1-x-{'9' * 5000})\n",
            "line 2: .*head",
            id="endless head",
        ),
        ("document,chain,start,end\nd,1,5,2\n", "line 2: .*do not make a range"),
    ],
)
def test_faults_are_named_with_document_and_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_systems_predictions_are_read_and_not_the_gold_beside_them():
    text = record(clusters=[[[0, 0], [2, 2]]], predicted_clusters=[[[1, 1], [3, 3]]])
    assert shown(read(text, role=Role.SYSTEM)) == ["sang = bowed"]
    assert shown(read(text, role=Role.GOLD)) == ["Ann = She"]


def test_word_pieces_become_words():
    pieces = [["[CLS]", "I", "##roh", "sat", "[SEP]"], ["[CLS]", "He", "[SEP]"]]
    maps = {"subtoken_map": [0, 0, 0, 1, 1, 2, 2, 2], "sentence_map": [0, 0, 0, 0, 1, 1, 1, 2]}
    corpus = read(record(sentences=pieces, clusters=[[[1, 2], [6, 6]]], **maps))
    assert (corpus.items[0].text, shown(corpus)) == ("Iroh sat\nHe", ["Iroh = He"])


def test_corefud_keeps_zeros_split_antecedents_pieces_and_its_other_columns():
    corpus = read(SPANISH)
    assert shown(corpus) == ["Ana; Luis; l puerto = allí; ∅; un barco … que ardía"]
    assert corpus.layers[0].answers[0].chains[3] == Chain(4, "", "person", "e4", (1, 2))
    written = COREFUD.write(corpus)
    assert (written.text, written.notes) == (SPANISH, [])


def test_an_edited_corefud_document_is_written_with_heads_names_and_sound_links():
    corpus = read(SPANISH)
    item, answer = corpus.items[0], corpus.layers[0].answers[0]
    answer = chain_edits.unlink(answer, [span for span in answer.spans if span.chain == 3])
    start = item.text.index("Vieron")
    answer = chain_edits.rename(
        chain_edits.link(answer, [Span(start - 12, start - 2)], 9), 9, "El puerto (50%), a-b"
    )
    written = COREFUD.write(alone(item, answer))
    assert "Bridge" not in written.text
    assert written.notes == ["Relations left out with their mentions: 1."]
    again = read(written.text).layers[0].answers[0]
    [made] = [span for span in again.spans if span.start == start - 12]
    assert (made.text(item.text), again.words[made.head].form) == ("del puerto", "puerto")
    assert again.chains[made.chain - 1].name == "El puerto (50%), a-b"


def test_what_a_format_cannot_hold_is_said():
    assert CONLL2012.write(read(SPANISH)).notes == JSONLINES.write(read(SPANISH)).notes
    notes = " ".join(CONLL2012.write(read(SPANISH)).notes)
    assert all(loss in notes for loss in ("Zero mentions left out: 1", "gaps filled: 1", "antecedents"))
    crossing = Answer(spans=(Span(0, 5, chain=1), Span(2, 7, chain=1)))
    assert "cross another" in CONLL2012.write(alone(Item("a b c d"), crossing)).notes[0]


def test_the_table_keeps_names_types_pieces_and_antecedents():
    corpus = read(SPANISH)
    again = read(MENTION_TABLE.write(corpus).text)
    assert shown(again) == shown(corpus)
    assert again.layers[0].answers[0].chains[3] == Chain(4, "", "person", "", (1, 2))


def test_a_chain_is_the_same_with_a_decimal_point():
    assert shown(read("doc,chain,start,end,text\nd,1,0,1,I me\nd,1.0,2,4,\n")) == ["I = me"]


TEXT = "Mr. Li's 😀 cat\r\nsaw 他们 (twice).  It ran"
EDGES = st.sampled_from([n for n, letter in enumerate(TEXT) if not letter.isspace()])


@pytest.mark.parametrize("chosen", FORMATS, ids=lambda chosen: chosen.name)
@given(st.lists(st.tuples(EDGES, EDGES), max_size=6))
def test_mentions_made_on_plain_text_come_back_to_the_same_characters(chosen, ends):
    spans = ordered(Span(min(pair), max(pair) + 1, chain=n) for n, pair in enumerate(ends, 1))
    item = Item(TEXT, "a doc")
    written = chosen.write(alone(item, Answer(spans=spans)))
    [answer] = TASK.align([item], read(written.text)).layers[0].answers
    assert [replace(span, chain=0, words=()) for span in answer.spans] == [replace(s, chain=0) for s in spans]
    assert not written.notes


def test_an_absurd_part_number_is_only_a_name():
    digits = "9" * 5000
    assert document_name(f"(a); part {digits}") == (f"(a); part {digits}", {})
    assert heading(Item("", meta={"part": digits}), f"a; part {digits}") == f"(a; part {digits}); part 000"
    assert heading(Item("", meta={"part": "02"}), "a; part 2") == "(a); part 02"


def test_a_bare_number_inside_its_mention_marks_nothing():
    row = "d {n} {word} {cell}"
    assert shown(read(conll(row, ("(7", "7", "7)", "(7)")))) == shown(
        read(conll(row, ("(7", "-", "7)", "(7)")))
    )
