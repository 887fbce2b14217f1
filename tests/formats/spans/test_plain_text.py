import pytest

from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, Question
from evalstudio.formats.files import limits
from tests.formats.reading import marked, read


def test_a_folder_of_texts(tmp_path):
    (tmp_path / "news").mkdir()
    (tmp_path / "news/007.txt").write_bytes("Zoë\r\nleft.".encode("cp1252"))
    (tmp_path / "a.txt").write_text("First, text, and more.")
    (tmp_path / "empty.txt").write_text("")
    (tmp_path / "scan.pdf").write_text("")
    corpus = read(tmp_path, encoding="cp1252")
    assert [(item.key, item.text, item.meta) for item in corpus.items] == [
        ("a", "First, text, and more.", {}),
        ("news/007", "Zoë\r\nleft.", {"folder": "news"}),
    ]
    assert corpus.notes[0] == "Left out: .pdf files (1), empty files (1)."


@pytest.mark.parametrize(
    "text",
    [
        "First, text, and then some more.\nThen, less.",
        "Vitamin B\nVitamin E\nPlan B",
        "O\nRomeo, Romeo",
        "Hi Anne\nSo do I\nThank U",
        "[1] A footnote\n{in braces}",
    ],
)
def test_pasted_prose_is_one_document(text):
    corpus = read(text)
    assert ([item.text for item in corpus.items], corpus.layers) == ([text], [])


def test_a_document_on_each_line():
    assert [item.text for item in read("One.\n\nTwo.\n", format="lines").items] == ["One.", "Two."]


def test_a_text_column_with_metadata():
    corpus = read("Domain;Sentence;ID\nNA;Ada left.;007\nweb;;008\n")
    assert [(item.key, item.text, item.meta) for item in corpus.items] == [
        ("007", "Ada left.", {"Domain": "NA"})
    ]
    assert corpus.notes == ["Left out: rows without text (1)."]


@pytest.mark.parametrize("header", ["Entity", "A-offset", "ner_tags"])
def test_answers_that_cannot_be_read_do_not_pass_for_metadata(header):
    text = f"Sentence,{header},tags\nAda ran.,7,sport\n"
    with pytest.raises(Question, match=rf"seems to hold answers \('{header}'\)") as asked:
        read(text)
    kept, ignored = (read(text, columns=dict([reply.value.split("=")])) for reply in asked.value.replies)
    assert (kept.items[0].meta, ignored.items[0].meta) == ({header: "7", "tags": "sport"}, {"tags": "sport"})


def test_a_table_of_spans_made_by_hand():
    corpus = read("text,start,end,type\nAda left Kent,0,3,PER\nAda left Kent,9,13,LOC\n")
    assert marked(corpus) == [[("Ada", "PER"), ("Kent", "LOC")]]


def test_plain_text_is_not_a_systems_answer():
    with pytest.raises(InputError, match="no answers"):
        read("Ada left.", role=Role.SYSTEM)


def test_the_limit_on_a_documents_length(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 5)
    with pytest.raises(InputError, match="longer than 5 characters"):
        read("Ada left.")


def test_a_table_of_spans_takes_the_usual_ways_to_say_yes():
    cells = ["yes", "Y", "TRUE", "1", "x", "no", ""]
    rows = "".join(f"{number},Ada left,0,3,PER,{cell}\n" for number, cell in enumerate(cells))
    answers = read(f"id,item_text,start,end,label,unsure\n{rows}").first_answers
    assert [answer.spans[0].unsure for answer in answers] == [True] * 5 + [False] * 2


@pytest.mark.parametrize(("row", "message"), [("a,,,LOC", "do not make a span"), (",0,3,PER", "which text")])
def test_a_row_of_spans_that_lacks_something(row, message):
    with pytest.raises(InputError, match=f"line 3.*{message}"):
        read(f"id,start,end,label\na,0,3,PER\n{row}\n")
