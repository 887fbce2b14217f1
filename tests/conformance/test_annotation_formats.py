"""Other tools' own files. The expected spans are read off the files by eye, or by a second route."""

import json

import pytest

from evalstudio.annotations.chain_edits import entities
from evalstudio.core.errors import InputError
from tests.formats.reading import marked, read

SPANS = {
    "doccano/export_spans.jsonl": [
        ("EU", "ORG"),
        ("German", "MISC"),
        ("Peter Blackburn", "PERSON"),
        ("Obama", "PERSON"),
    ],
    "label_studio/ner_annotations.json": [("February 22", "Date")],
    "label_studio/ner_tasks.json": [("February 22", "Date")],
    "webanno_tsv/inception_testSentenceWithEmoji.tsv": [("😊", "")],
    "webanno_tsv/inception_testZeroLengthSpansWithFeatureValues.tsv": [("", "PERSON"), ("", "ORG")],
    "webanno_tsv/inception_testTokenBoundedSpanWithUnderscoreFeatureValue.tsv": [
        (word, "_") for word in ("This", "is", "a", "test", ".")
    ],
}
CHAINS = {
    "MultiToken": [["This is", "a test"]],
    "Stacked": [["This", "is", "a"], ["This", "is", "a"]],
    "Subtoken": [["hi", "", "es"]],
}
COREFERENCE_FOLDERS = ("conll2012", "corefud", "jsonlines")


def all_spans(path):
    return [span for spans in marked(read(path)) for span in spans]


def chains(path):
    corpus = read(path, "coref")
    read_chains = entities(corpus.layers[0].answers[0])
    return [[span.text(corpus.items[0].text) for span in entity.mentions] for entity in read_chains]


def unspaced(groups):
    return sorted(sorted("".join(mention.split()) for mention in group) for group in groups)


def test_every_file_imports(data, cli, tmp_path):
    files = [file for file in sorted(data.glob("formats/*/*")) if file.suffix != ".txt"]
    assert len(files) == 30
    for file in files:
        task = "coref" if file.parent.name in COREFERENCE_FOLDERS else "ner"
        code = int(file.name in ("import_missing_text.jsonl", "import_overlapping.jsonl"))
        result = cli(
            "import", tmp_path / "p.evalstudio", file, "--task", task, "--dataset", file.name, code=code
        )
        assert code or "answered in" in result.output


@pytest.mark.parametrize("name", SPANS)
def test_spans(data, name):
    assert all_spans(data / "formats" / name) == SPANS[name]


def test_spans_that_all_cut_a_word_are_read_once_confirmed(data):
    path = data / "formats/doccano/import_overlapping.jsonl"
    with pytest.raises(InputError, match="--offsets codepoints"):
        read(path)
    assert marked(read(path, offsets="codepoints")) == [[("e", "LOC")] * 2]


def test_the_record_without_a_text_is_named(data):
    with pytest.raises(InputError, match="line 3: This record has no text"):
        read(data / "formats/doccano/import_missing_text.jsonl")


def test_prodigy(data):
    path = data / "formats/prodigy/emerson_annotated_text.jsonl"
    records = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    assert all_spans(path) == [
        (span["text"], span["label"]) for record in records for span in record["spans"]
    ]


@pytest.mark.parametrize("name", ["brat_tutorial_equiv", "litbank_alice_entities", "medkit_discontinuous"])
def test_brat_spans_lie_on_the_words_that_they_quote(data, name):
    path = data / f"formats/brat/{name}.ann"
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines() if line[0] == "T"]
    ours = [(text.replace(" … ", " "), label) for text, label in all_spans(path)]
    assert sorted(ours) == sorted((quote, place.split()[0]) for _, place, quote in rows)


def test_litbanks_nested_columns_hold_the_same_entities_as_its_brat(data):
    columns = all_spans(data / "formats/conll_ner/litbank_alice_nested_bio.tsv")
    assert columns == all_spans(data / "formats/brat/litbank_alice_entities.ann")


def test_litbanks_brat_holds_the_same_chains_as_its_conll(data):
    read_chains = chains(data / "formats/brat/litbank_alice_coref.ann")
    assert sum(map(len, read_chains)) == 226
    assert unspaced(read_chains) == unspaced(chains(data / "formats/conll2012/litbank_alice.conll"))


def test_iodine_is_the_same_in_three_formats(data):
    names = (
        "webanno_tsv/GUM_news_iodine.tsv",
        "conll2012/gum_iodine.conll",
        "corefud/GUM_news_iodine.conllu",
    )
    first, *others = (unspaced(chains(data / "formats" / name)) for name in names)
    assert (sum(map(len, first)), len(first)) == (312, 149)
    assert others == [first, first]


@pytest.mark.parametrize("name", CHAINS)
def test_webanno_chains(data, name):
    assert chains(data / f"formats/webanno_tsv/inception_test{name}Chain.tsv") == CHAINS[name]


def test_webanno_parts_of_tokens(data):
    path = data / "formats/webanno_tsv/inception_testStackedSubMultiTokenSpanWithFeatureValue.tsv"
    extents = [
        (0, 6),
        (0, 13),
        (9, 10),
        (7, 10),
        (9, 13),
        (3, 13),
        (0, 10),
        (3, 10),
        (3, 17),
        (10, 10),
        (7, 7),
        (13, 13),
    ]
    assert {span.label: (span.start, span.end) for span in read(path).layers[0].answers[0].spans} == {
        f"{number}{letter}": extent for number, extent in enumerate(extents, 1) for letter in "ab"
    }
