"""Files that can be read, but not as their authors meant."""

import json
from pathlib import Path

import openpyxl
import pytest

from evalstudio.core.conditions import condition_texts
from evalstudio.core.errors import InputError
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.recognising import read_source
from evalstudio.tasks import get_task
from tests.formats.reading import marked


def read(text, task, name="file.txt"):
    return read_source(get_task(task), Source(Path(name), pasted=text))[1]


def spans(text, *extents):
    return json.dumps({"text": text, "label": [[start, end, "X"] for start, end in extents]})


@pytest.mark.parametrize(
    ("task", "name", "text", "note"),
    [
        ("translation", "a.csv", "source,ref\nsize,GrÃ¶ÃŸe\n", "accents look garbled"),
    ],
)
def test_the_user_is_warned(task, name, text, note):
    assert note in " ".join(read(text, task, name).notes)


@pytest.mark.parametrize(
    ("name", "text", "reply"),
    [
        ("a.jsonl", spans("Ada met Grace", (0, 2), (8, 12)), "--offsets inclusive"),
        ("a.jsonl", spans("Zoë née Müller won it", (0, 4), (10, 17)), "--offsets bytes"),
        ("a.csv", "sentence,start,end,label\nAda ran,1,3,X\n", "from 1, end included: 'Ada'"),
    ],
)
def test_shifted_offsets_are_asked_about(name, text, reply):
    with pytest.raises(InputError, match=reply):
        read(text, "ner", name)


@pytest.mark.parametrize(
    "text", [spans("Ada's kin 在北京住", (0, 3), (11, 13)), "NÃO, IRMÃ. 1 < 2 > 0", "T1 was 4 5 times"]
)
def test_sound_files_get_no_warning(text):
    assert read(text, "ner").notes == []


def test_a_linguist_s_marks_are_not_scored():
    corpus = read("good,bad\nI ran.,*Me ran.\nWho left?,?? Who did left?\n#a b,#b a\n", "pairs", "a.csv")
    assert [condition_texts(item)[1] for item in corpus.items] == ["Me ran.", "Who did left?", "#b a"]
    assert corpus.notes == ["Marks such as * and ? before a foil were removed."]


def test_a_human_translation_is_a_reference_and_a_reviewer_no_system():
    corpus = read("Source,Human translation,DeepL,Reviewer\nYes,Ja,Doch,Ana\n", "translation", "a.csv")
    assert [(f.layer.name, f.layer.role) for f in corpus.layers] == [
        ("Human translation", "gold"),
        ("DeepL", "system"),
    ]


def test_clusters_never_become_metadata():
    record = {"document": ["Ada", "said", "she", "won"], "clusters": [[[0, 0], [2, 2]]]}
    assert marked(read(json.dumps(record), "coref")) == [[("Ada", ""), ("she", "")]]
    with pytest.raises(InputError, match="no sentences"):
        read(json.dumps({"text": "Ada said she won", "clusters": [[[0, 3], [9, 12]]]}), "coref")


@pytest.mark.parametrize("text", ['"news"\t"é1"\n' * 2, "news\té1 \nnews\té1\t\n\n \n"])
def test_a_list_of_documents_as_an_editor_leaves_it(text):
    items = read(text, "translation", "docs.tsv").items
    assert [item.meta for item in items] == [{"domain": "news", "document": "é1"}] * 2


def test_text_that_a_script_stored_as_a_formula(tmp_path):
    book = openpyxl.Workbook()
    for row in (["source", "ref"], ["Smile", "=) ja"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="line 2: The column 'ref' has a formula with no saved value"):
        read_source(get_task("translation"), Source(tmp_path / "a.xlsx"))


@pytest.mark.parametrize(
    ("task", "header"), [("translation", "source,ref"), ("answers", "question,prediction")]
)
def test_a_text_that_a_spreadsheet_destroyed_is_not_scored(task, header):
    with pytest.raises(InputError, match=r"line 2: '#NAME\?' in the column .* is a spreadsheet's error"):
        read(f"{header}\n- Hi,#NAME?\n", task, "a.csv")


@pytest.mark.parametrize("cell", ["{'text': 'Ja'}", "[{'translation_text': 'Ja'}]", "['Ja', 'Doch']"])
@pytest.mark.parametrize(
    ("task", "table"),
    [
        ("translation", "source\treference\tmt\nYes\tJa\t{}\n"),
        ("translation", "source\treference\tmt\nYes\t{}\tJa\n"),
        ("answers", "question\tanswer\tprediction\nYes?\tJa\t{}\n"),
        ("pairs", "good\tbad\nJa\t{}\n"),
    ],
)
def test_a_column_of_printed_lists_or_objects_is_not_scored(task, table, cell):
    with pytest.raises(InputError, match=r"line 2.*is a list or an object"):
        read(table.format(cell), task, "a.tsv")


def test_a_pair_of_token_lists_is_not_scored():
    with pytest.raises(InputError, match="is a list or an object"):
        read('{"good": ["I", "ran"], "bad": ["Me", "ran"]}', "pairs", "a.jsonl")


def test_one_output_that_looks_like_an_object_is_a_text():
    corpus = read("source\tmt\nYes\t{'text': 'Ja'}\nNo\tNein\nWhy\tWarum\n", "translation", "a.tsv")
    assert corpus.layers[0].answers[0].text == "{'text': 'Ja'}"


@pytest.mark.parametrize("text", ["['Ja']\n['Nein']\n", "['Ja', 'Nein']", '"Gr\\u00fc\\u00dfe"\n"Ja"\n'])
def test_lines_that_a_program_printed_are_not_segments(text):
    with pytest.raises(InputError, match="no format for translation recognises"):
        read(text, "translation")


@pytest.mark.parametrize("text", ['"Ja."\n"Nein."\n', "['Beifall']\nJa.\n", "[Beifall]\n[Musik]\n"])
def test_lines_in_quotation_marks_or_brackets_are_segments(text):
    assert [item.text for item in read(text, "translation").items] == text.splitlines()


def test_a_short_text_among_the_first_rows_is_no_header():
    table = (
        "Open the file.\tDatei öffnen.\nClose it now.\tJetzt schließen.\nSource\tQuelle\nGo on.\tWeiter.\n"
    )
    options = ReadOptions(columns={"source": "1"})
    corpus = read_source(get_task("translation"), Source(Path("a.tsv"), options, table))[1]
    assert [item.text for item in corpus.items] == ["Open the file.", "Close it now.", "Source", "Go on."]
