"""brat, Label Studio and WebAnno."""

import json
from pathlib import Path

import pytest

from evalstudio.annotations.chain_edits import entities
from evalstudio.core.errors import InputError
from evalstudio.formats.files.source import Source
from tests.formats.reading import marked, read, recognise

TEXT = "Ada met Anne.\nShe liked her."
MENTIONS = "T1\tPER 0 3\tAda\nT2\tPER 8 12\tAnne\nT3\tPER 14 17\tShe\nT4\tPER 24 27\ther\n"
CHAINS = [["Ada", "She"], ["Anne", "her"]]
HEADER = "#FORMAT=WebAnno TSV 3.3\n"


def chains(corpus, layer=0):
    read_entities = entities(corpus.layers[layer].answers[0])
    return [[span.text(corpus.items[0].text) for span in entity.mentions] for entity in read_entities]


@pytest.fixture
def brat(tmp_path):
    def make(standoff, text=TEXT):
        (tmp_path / "doc.txt").write_bytes(text.encode())
        (tmp_path / "doc.ann").write_bytes(standoff.encode())
        return tmp_path / "doc.ann"

    return make


def test_brat_fragments_notes_and_attributes(brat):
    standoff = "T1\tPAIR 0 3;8 12\tAda Anne\n#1\tAnnotatorNotes T1\tboth\nA1\tPlural T1\nA2\tKind T1 name\n"
    corpus = read(brat(standoff + "N1\tReference T1 Wiki:1\tAda\nE1\tMeet:T1\n"))
    (span,) = corpus.layers[0].answers[0].spans
    assert (corpus.items[0].key, span.fragments, span.note) == ("doc", ((0, 3), (8, 12)), "both")
    assert dict(span.attributes) == {"Kind": "name", "Plural": "yes", "Reference": "Wiki:1"}
    assert corpus.notes == ["Left out: events (1)."]


@pytest.mark.parametrize(
    "standoff",
    [
        MENTIONS + "*\tAlias T1 T3\n*\tAlias T4 T2\n",
        MENTIONS
        + "R1\tCoreference Arg1:T3 Arg2:T1\nR2\tAnaphora Arg1:T4 Arg2:T2\nR3\tLikes Arg1:T3 Arg2:T4\n",
        "T1\tAda-1 0 3\tAda\nT2\tAnne-2 8 12\tAnne\nT3\tAda-1 14 17\tShe\nT4\tAnne-2 24 27\ther\n",
    ],
)
def test_brats_three_ways_of_writing_coreference(brat, standoff):
    assert chains(read(brat(standoff), "coref")) == CHAINS


def test_brat_relations_can_be_chosen(brat):
    path = brat(MENTIONS + "R1\tIs Arg1:T3 Arg2:T1\nR2\tIs Arg1:T4 Arg2:T2\n")
    assert chains(read(path, "coref", columns={"links": "is"})) == CHAINS


@pytest.mark.parametrize(
    ("text", "start"),
    [("a\r\nb\r\nAda", 6), ("a\r\nb\r\nAda", 4), ("a\nb\nAda", 6), ("😀😀 Ada", 5), ("\ufeffby Ada", 4)],
)
def test_brat_offsets_are_counted_as_the_quoted_words_show(brat, text, start):
    assert marked(read(brat(f"T1\tPER {start} {start + 3}\tAda\n", text))) == [[("Ada", "PER")]]


def test_a_brat_folder_keeps_texts_that_have_no_spans_yet(brat, tmp_path):
    brat(MENTIONS)
    (tmp_path / "later.txt").write_text("More.")
    assert [answer.status for answer in read(tmp_path).layers[0].answers] == ["done", "not started"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T5\tPER 1 4\tAda", "should be 'Ada'"),
        ("T5\tPER 1\tAda", "not a span"),
        ("T1\tPER 0 3\tAda", "used twice"),
        ("*\tCoref T1 T9", "no span T9"),
        ("hello there", "not a line"),
    ],
)
def test_a_bad_brat_line_is_named(brat, line, message):
    with pytest.raises(InputError, match=rf"doc.ann, line 5.*{message}"):
        read(brat(MENTIONS + line), "coref")


def test_brat_needs_its_text(brat, tmp_path):
    path = brat(MENTIONS)
    (tmp_path / "doc.txt").unlink()
    with pytest.raises(InputError, match=r"doc\.txt, is missing"):
        read(path)


def region(name, start, end, text, label="PER"):
    return {
        "id": name,
        "type": "labels",
        "value": {"start": start, "end": end, "text": text, "labels": [label]},
    }


def test_label_studio_has_a_layer_for_each_author():
    choice = {"id": "a", "from_name": "kind", "value": {"start": 3, "end": 12, "choices": ["name"]}}
    task = {
        "id": 7,
        "data": {"review": "😀 Ada  King", "stars": 5},
        "annotations": [
            {"completed_by": 1, "result": [region("a", 3, 12, "Ada King"), choice]},
            {"completed_by": {"id": 2, "email": "b@example.org"}, "result": []},
            {"completed_by": 3, "was_cancelled": True, "result": []},
        ],
        "predictions": [{"model_version": "v2", "result": [region("b", 3, 6, "Ada")]}],
    }
    corpus = read(json.dumps([task]))
    layers = [(part.layer.name, part.layer.role) for part in corpus.layers]
    assert layers == [("user 1", "annotator"), ("b@example.org", "annotator"), ("v2", "system")]
    assert [marked(corpus, n)[0] for n in range(3)] == [[("Ada  King", "PER")], [], [("Ada", "PER")]]
    assert corpus.layers[0].answers[0].spans[0].attributes == (("kind", "name"),)
    assert (corpus.items[0].key, corpus.items[0].meta) == ("7", {"stars": "5"})


def test_label_studios_annotators_and_models_may_count_differently():
    task = {
        "data": {"text": "😀 Ada left"},
        "annotations": [{"result": [region("a", 3, 6, "Ada")]}],
        "predictions": [{"result": [region("b", 2, 5, "Ada")]}],
    }
    corpus = read(json.dumps(task))
    assert marked(corpus, 0) == marked(corpus, 1) == [[("Ada", "PER")]]


def test_label_studio_relations_make_chains():
    regions = [
        region(word, TEXT.index(word), TEXT.index(word) + len(word), word)
        for chain in CHAINS
        for word in chain
    ]
    links = [{"type": "relation", "from_id": first, "to_id": second} for first, second in CHAINS]
    other = {"type": "relation", "from_id": "She", "to_id": "her", "labels": ["likes"]}
    task = {"data": {"text": TEXT}, "annotations": [{"result": [*regions, *links, other]}]}
    assert chains(read(json.dumps([task]), "coref")) == CHAINS


WEBANNO = (
    f"{HEADER}#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"
    "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n"
    "#T_RL=webanno.custom.Coref|type|BT_de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity\n\n\n"
    "#Text=😀 Ada\\_K\\tKing\n"
    "1-1\t0-2\t😀\tSYM\t_\t_\t_\t_\t\n"
    "1-2\t3-8\tAda\\_K\tNNP\tQ1[1]|*[2]\tPER[1]|a\\|b\\[3\\][2]\t_\t_\t\n"
    "1-3\t9-13\tKing\tNNP\tQ1[1]\tPER[1]\t_\t_\t\n\n"
    "#Text=She\n"
    "2-1\t15-18\tShe\tPRP\t*\tPER\tana\t1-2[1_0]\t\n"
)


def test_webanno_reads_its_columns_from_the_header():
    corpus = read(WEBANNO)
    assert corpus.items[0].text == "😀 Ada_K\tKing\n\nShe"
    assert marked(corpus) == [[("Ada_K\tKing", "PER"), ("Ada_K", "a|b[3]"), ("She", "PER")]]
    assert corpus.layers[0].answers[0].spans[0].attributes == (("identifier", "Q1"),)
    assert "POS" in corpus.notes[0]
    assert chains(read(WEBANNO, "coref")) == [["Ada_K\tKing", "She"], ["Ada_K"]]
    assert marked(read(WEBANNO, columns={"layer": "pos"}))[0][0] == ("😀", "SYM")


def test_an_inception_project_has_a_layer_for_each_annotator(tmp_path):
    for name in (
        "annotation/d.txt/a",
        "annotation/d.txt/b",
        "annotation/d.txt/INITIAL_CAS",
        "curation/d.txt/USER",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.tsv").write_bytes(WEBANNO.encode())
    corpus = read(tmp_path)
    layers = [(part.layer.name, part.layer.role) for part in corpus.layers]
    assert (layers, [item.key for item in corpus.items]) == (
        [("a", "annotator"), ("b", "annotator"), ("", "gold")],
        ["d"],
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("15-18", "15-19", "does not fit"),
        ("1-2[1_0]", "1-2[9_0]", "does not join"),
        ("\tana\t1-2[1_0]\t", "", "not a row"),
    ],
)
def test_a_bad_webanno_row_is_named(old, new, message):
    with pytest.raises(InputError, match=f"line 13.*{message}"):
        read(WEBANNO.replace(old, new), "coref")


@pytest.mark.parametrize(
    ("task", "name", "key", "choices"),
    [
        ("ner", "relations.tsv", "layer", ["POS", "NamedEntity"]),
        ("coref", "relations.tsv", "links", ["ana"]),
        ("coref", "standoff.ann", "links", ["Alias", "Coreference", "label"]),
        ("ner", "tasks.json", "text", ["text"]),
    ],
)
def test_each_choice_that_is_offered_is_the_files_own(task, name, key, choices):
    source = Source(Path(__file__).parents[1] / "seeds" / name)
    assert list(recognise(source, task).column_choices(source, key)) == choices


def test_a_brat_folder_counts_what_is_not_brats(brat, tmp_path):
    brat(MENTIONS)
    others = {"README.txt": "About", "annotation.conf": "[entities]", "stray.ann": "", "list.csv": "a,b"}
    for name, content in {**others, "blank.txt": "", "blank.ann": ""}.items():
        (tmp_path / name).write_text(content)
    corpus = read(tmp_path)
    assert [item.key for item in corpus.items] == ["doc"]
    assert corpus.notes == ["Left out: files that are not brat's texts (3), empty files (1)."]
    (tmp_path / "blank.ann").write_text(MENTIONS)
    with pytest.raises(InputError, match=r"blank\.txt: It is empty"):
        read(tmp_path)


def test_brat_mentions_that_nothing_joins_are_asked_about(brat):
    path = brat("T1\tAda 0 3\tAda\nT2\tAnne 8 12\tAnne\nT3\tAda 14 17\tShe\nT4\tAnne 24 27\ther\n")
    with pytest.raises(InputError, match=r"--column links=label.*--column links=none"):
        read(path, "coref")
    assert chains(read(path, "coref", columns={"links": "label"})) == CHAINS
    assert len(chains(read(path, "coref", columns={"links": "none"}))) == 4
