import pytest

from evalstudio.core.errors import InputError
from evalstudio.formats.treebanks.conllu import (
    is_conllu,
    lay_out,
    read_documents,
    read_sentences,
    write_words,
)
from tests.formats.reading import read
from tests.formats.treebanks.samples import SPANISH, conllu, source


def passage(text):
    return lay_out(list(read_sentences(source(text))))


def test_rows_are_placed_in_a_text_spelt_from_the_tokens():
    laid_out = passage(SPANISH)
    assert laid_out.item.text == "Ana y Luis vuelven del puerto.\nVieron un barco allí que ardía."
    assert [laid_out.item.text[w.start : w.end] for w in laid_out.words[4:10]] == [
        "del",
        "de",
        "l",
        "puerto",
        ".",
        "",
    ]
    assert laid_out.words[9].start == laid_out.item.text.index("Vieron")
    assert (len(laid_out.item.tokens), laid_out.item.sentences) == (15, (0, 8))
    assert (laid_out.lines[0], laid_out.lines[9]) == (4, 15)


def test_words_that_outnumber_their_tokens_letters_share_them():
    laid_out = passage(conllu("1-2 à _\n1 a 0\n2 a 1"))
    assert (laid_out.item.text, laid_out.item.tokens) == ("à", ((0, 1), (0, 1)))


@pytest.mark.parametrize(
    "change",
    [
        str,
        str.strip,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n\n", "\n\n \n\n"),
        lambda text: text.replace("\t", "  "),
        lambda text: text.replace("\n", "\t\n"),
    ],
)
def test_rows_are_written_as_they_were_meant(change):
    assert is_conllu(source(change(SPANISH)))
    assert write_words(passage(change(SPANISH)).words) == SPANISH


def test_documents():
    text = conllu("1 a 0\n\n# newdoc id = x = y\n1 b 0\n\n1 c 0\n\n# newdoc\n1 d 0")
    documents = [(name, len(rows), rows[0].line) for name, rows in read_documents(source(text))]
    assert documents == [("", 1, 1), ("x = y", 2, 3), ("", 1, 8)]


def test_documents_without_ids_are_numbered():
    corpus = read(conllu("# newdoc\n1 a 0\n\n1 b 0\n\n# newdoc\n1 c 0"), "dependencies")
    assert [item.meta["document"] for item in corpus.items] == ["file 1", "file 1", "file 2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (conllu("1 a 0") + "1\tb\t_\n", "line 3: .*this one has 3"),
        (conllu("1 a 0\n1 b 0"), "line 2: .*where word 2 should come"),
        (conllu("1 a 0\n3.1 b _"), "line 2: .*'3.1'"),
        pytest.param(conllu(f"1-{'9' * 5000} ab _\n1 a 0"), "line 1: .*where word 1", id="endless range"),
        pytest.param(conllu(f"{'9' * 5000}.1 a _"), "line 1: .*where word 1", id="endless empty node"),
        (conllu("1-2 ab _\n1 a 0"), "line 1: .*reaches word 2"),
        (conllu("1 a 0\n# text = b\n2 b 1"), "line 2: A comment"),
    ],
)
def test_faults_are_named_with_their_lines(text, message):
    with pytest.raises(InputError, match=message):
        passage(text)
