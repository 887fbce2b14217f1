import pytest

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.formats.spans.conll_tags_writer import write_tags
from tests.formats.reading import marked, read


def tagged(*columns, words="Ada Byron King Anne in Kent"):
    return "".join(" ".join(row) + "\n" for row in zip(words.split(), *map(str.split, columns), strict=True))


@pytest.mark.parametrize(
    ("tags", "malformed"),
    [
        ("B-PER I-PER I-PER B-PER O B-LOC", 0),
        ("I-PER I-PER I-PER B-PER O I-LOC", 2),
        ("B-PER I-PER E-PER S-PER O S-LOC", 0),
        ("B-PER I-PER L-PER U-PER O U-LOC", 0),
        ("B-PER M-PER E-PER S-PER O S-LOC", 0),
        ("I-PER I-PER E-PER E-PER O E-LOC", 0),
        ("PER-B PER-I PER-I PER-B O LOC-B", 0),
        ("PER_B PER_I PER_I PER_B - LOC_B", 0),
        ("PER_B PER_I PER_L PER_U O LOC_U", 0),
        ("B-PER I-PER I-PER S-PER O E-LOC", 2),
    ],
)
def test_every_scheme(tags, malformed):
    corpus = read(tagged(tags))
    assert marked(corpus) == [[("Ada Byron King", "PER"), ("Anne", "PER"), ("Kent", "LOC")]]
    assert sum(span.malformed for span in corpus.layers[0].answers[0].spans) == malformed


def test_labels_without_prefixes():
    assert marked(read(tagged("PER PER PER O O LOC"))) == [[("Ada Byron King", "PER"), ("Kent", "LOC")]]


def test_awkward_tokens_comments_and_separators():
    first = 'token\ttag\n\n# sent_id = a\n#\tO\n"\tO\nNew York\tB-big-city\n\t\n'
    corpus = read(first + "-DOCSTART-\tO\n\n#tag\tB-X\n\u00a0 O\r\n")
    assert [(item.key, item.text, item.meta) for item in corpus.items] == [
        ("a", '# " New York', {}),
        ("", "#tag \u00a0", {"document": "1"}),
    ]
    assert marked(corpus) == [[("New York", "big-city")], [("#tag", "X")]]
    assert list(corpus.lines) == [4, 10]


def test_offsets_count_characters_of_any_size_throughout_a_long_file():
    corpus = read("né\tO\n𠮷田\tB-PER\n😀\tO\n#\tO\nŁódź\tB-LOC\n\n" * 2000)
    assert {(item.text, tuple(item.tokens)) for item in corpus.items} == {
        ("né 𠮷田 😀 # Łódź", ((0, 2), (3, 5), (6, 7), (8, 9), (10, 14)))
    }
    assert marked(corpus) == [[("𠮷田", "PER"), ("Łódź", "LOC")]] * 2000


def test_odd_lines_and_a_very_long_sentence_throughout_a_large_file():
    short = "# a remark\nSão Tomé\tB-LOC\nis \tO\n#far\tO\n \n" + "a\tO\n" * 20 + "\n"
    corpus = read(short * 3000 + "é\tO\n" * 70_000 + "Åsa\tB-PER\n\n" + short)
    pair = [[("São Tomé", "LOC")], []]
    assert marked(corpus) == [*pair * 3000, [("Åsa", "PER")], *pair]
    assert (corpus.items[-2].text, corpus.items[-2].tokens) == (
        "São Tomé is #far",
        ((0, 8), (9, 11), (12, 16)),
    )
    assert corpus.lines[-2] == 26 * 3000 + 70_002 + 2


def test_conll_2003_chunks_are_not_entities():
    corpus = read(tagged("NNP NNP NNP NNP IN NNP", "B-NP I-NP I-NP I-NP B-PP B-NP", "O O O O O B-LOC"))
    assert (len(corpus.layers), marked(corpus)) == (1, [[("Kent", "LOC")]])
    assert corpus.notes == ["Left out: other columns (2)."]


def test_a_filler_column_is_not_gold():
    corpus = read((tagged("O O O O O O", "O O O O O B-LOC") + "\n") * 4, role=Role.GOLD)
    assert marked(corpus) == [[("Kent", "LOC")]] * 4


def test_gold_and_predicted_columns():
    text = tagged("B-PER I-PER O O O B-LOC", "B-PER O O O O B-LOC")
    both = read(text)
    assert [part.layer.role for part in both.layers] == [Role.GOLD, Role.SYSTEM]
    assert marked(both, 0) == marked(read(text, role=Role.GOLD)) == [[("Ada Byron", "PER"), ("Kent", "LOC")]]
    assert marked(both, 1) == marked(read(text, role=Role.SYSTEM)) == [[("Ada", "PER"), ("Kent", "LOC")]]
    assert len(marked(read(text, columns={"tags": "2,3"}))[0]) == 4


def test_nested_columns_after_token_numbers():
    corpus = read("# source\t[2009]\n1\tBayern\tB-ORG\tB-LOC\n2\tMünchen\tI-ORG\tB-LOC\n")
    assert marked(corpus) == [[("Bayern München", "ORG"), ("Bayern", "LOC"), ("München", "LOC")]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Kent", "1 column, where"),
        ("Kent B-LOC O", "3 columns"),
        ("Kent 0", "'0' is not"),
        ("Kent LOC", "not a tag"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(InputError, match=f"line 5.*{message}"):
        read(f"Ada B-PER\nis O\n\nin O\n{line}\n. O\n")


def test_the_writer_says_what_it_could_not_hold():
    spans = (
        Span(0, 12, "ORG", note="?"),
        Span(8, 12, "LOC"),
        Span(14, 25, "X", ((14, 17), (21, 25))),
        Span(22, 24, "Y"),
    )
    items = [Item("Bank of Kent.\nAda and Anne"), Item("Later")]
    written = write_tags(Corpus(items, [LayerAnswers(Layer(), [Answer(spans=spans), NO_ANSWER])]))
    assert written.text.split("\n\n") == [
        "-DOCSTART-\tO",
        "Bank\tB-ORG\nof\tI-ORG\nKent\tI-ORG\n.\tO",
        "Ada\tO\nand\tO\nAn\tB-Y\nne\tO",
        "",
    ]
    for loss in ("not started (1)", "inside or across another (1)", "discontinuous spans (1)", "flags (1)"):
        assert loss in written.notes[0]


def test_a_document_of_one_sentence_is_not_written_into_the_one_before():
    items = [Item("Ada wrote.\nBo read."), Item("Cy slept."), Item("Di sang.\nEd left.")]
    corpus = read(write_tags(Corpus(items, [LayerAnswers(Layer(), [Answer()] * 3)])).text)
    assert [item.meta["document"] for item in corpus.items] == ["1", "1", "2", "3", "3"]


@pytest.mark.parametrize(
    "text",
    [
        'Sentence #,Word,POS,Tag\nSentence: 1,Ada,NNP,B-PER\n,",",",",O\nSentence: 2,NA,NNP,I-PER\n',
        "sentence_id\ttoken\tlabel\n1\tAda\tB-PER\n1\t,\tO\n2\tNA\tI-PER\n",
        "Tag;Word\nB-PER;Ada\nO;,\n;\nI-PER;NA\n",
    ],
)
def test_a_table_with_a_row_for_each_token(text):
    corpus = read(text)
    assert [item.text for item in corpus.items] == ["Ada ,", "NA"]
    assert marked(corpus) == [[("Ada", "PER")], [("NA", "PER")]]


def test_conllu_plus_may_name_its_columns_in_lower_case():
    corpus = read("# global.columns = id form ner misc\n1\tAda\tB-PER\tSpaceAfter=No\n2\t!\tO\t_\n")
    assert (corpus.items[0].text, marked(corpus)) == ("Ada!", [[("Ada", "PER")]])


def test_regrouped_sentences_are_said_to_line_up_by_text(cli, tmp_path):
    gold, system = tmp_path / "gold.conll", tmp_path / "pred.conll"
    gold.write_text("Ada B-PER\nleft O\n\nKent B-LOC\nslept O\n", encoding="utf-8")
    system.write_text("Ada B-PER\nleft O\nKent O\nslept O\n", encoding="utf-8")
    result = cli("import", tmp_path / "p.evalstudio", gold, system, "--task", "ner", "--dataset", "d")
    assert "pred.conll: 1 sentence read as conll, lined up by text" in result.output
