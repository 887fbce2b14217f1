"""Word, PDF and ELAN files as texts."""

from pathlib import Path

import docx
import pytest

from evalstudio.core.errors import InputError, Question
from evalstudio.formats.files import limits
from tests.formats.documents import pdf_file, word_file
from tests.formats.reading import read

TALK = (Path(__file__).parents[1] / "seeds/talk.eaf").read_text(encoding="utf-8")


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def texts(corpus):
    return [item.text for item in corpus.items]


@pytest.mark.parametrize("task", ["ner", "coref"])
def test_paragraphs_and_tables_come_in_order(tmp_path, task):
    document = docx.Document()
    document.add_heading("Zoë's trip")
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Stops"
    table.cell(1, 0).text, table.cell(1, 1).text = "Oslo", "May"
    document.add_comment(document.add_paragraph("She\tleft.").runs, "Who?")
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.save(tmp_path / "trip.docx")
    corpus = read(tmp_path / "trip.docx", task)
    assert [(item.key, item.text) for item in corpus.items] == [
        ("trip", "Zoë's trip\nStops\nOslo\tMay\nShe\tleft.")
    ]
    assert corpus.notes == ["Left out: comments (1), headers and footers (1)."]


def test_tracked_changes_are_accepted_and_links_keep_their_words(tmp_path):
    body = (
        "<p><pPr><tabs><tab/></tabs><rPr><del/></rPr></pPr><r><t>Ada </t></r><ins><r><t>King </t></r></ins>"
        "<del><r><delText>Byron </delText></r></del></p>"
        "<p><r><t>left </t></r><hyperlink><r><t>Kent</t></r></hyperlink><r><footnoteReference/></r>"
        "<r><instrText>PAGE</instrText></r><r><drawing/></r><r><rPr><vanish/></rPr><t>secret</t></r></p>"
        "<sdt><sdtContent><p><r><t>Yes</t><br/><t>no</t></r></p></sdtContent></sdt>"
    )
    corpus = read(saved(tmp_path / "a.docx", word_file(body)))
    assert texts(corpus) == ["Ada King left Kent\nYes\nno"]
    assert corpus.notes == [
        "Left out: tracked deletions (1), footnotes (1), pictures (1), pieces of hidden text (1)."
    ]


def test_a_pdfs_broken_words_are_joined(tmp_path):
    lines = ["An inter-", "national and well-", "known Anglo-", "Saxon café,", "well-known."]
    corpus = read(saved(tmp_path / "a.pdf", pdf_file(lines, [], ["The end."])))
    assert texts(corpus) == ["An international and well-known Anglo-Saxon café,\nwell-known.\n\nThe end."]
    assert corpus.notes == ["Left out: pages without text (1)."]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scan.pdf", pdf_file([]), "no text, as a scan"),
        ("cut.pdf", pdf_file(["Ada"])[:40], "damaged"),
        ("long.pdf", pdf_file(["Ada left Kent."], ["Ada left Kent."]), "longer than 20 characters"),
        ("cut.docx", word_file("<p>"), "damaged"),
        ("lost.eaf", TALK.replace('ANNOTATION_REF="a2"', 'ANNOTATION_REF="a9"'), "damaged, at 'a9'"),
        ("cut.eaf", TALK[:900], "not valid XML"),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_what_cannot_be_read_says_why(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 20)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(saved(tmp_path / name, content))


def test_utterances_come_in_order_of_time(tmp_path):
    corpus = read(saved(tmp_path / "talk.eaf", TALK))
    assert [(item.key, item.text, item.meta) for item in corpus.items] == [
        ("talk-1", "¿Y Nora?", {"document": "talk", "speaker": "Ana", "start": "0.000", "end": "1.250"}),
        ("talk-2", "En Oslo.", {"document": "talk", "speaker": "Ben", "start": "1.250", "end": "2.000"}),
        ("talk-3", "Qué bien.", {"document": "talk", "speaker": "Ana", "end": "10.500"}),
    ]
    assert corpus.notes == ["Left out: annotations on other tiers (3)."]


def test_tiers_are_asked_about_where_they_are_not_evident(tmp_path):
    file = saved(tmp_path / "talk.eaf", TALK.replace("tx@A", "es@A").replace("ft@A", "en@A"))
    with pytest.raises(Question, match="Which tiers hold the text") as asked:
        read(file)
    readings = [texts(read(file, columns=dict([reply.value.split("=")]))) for reply in asked.value.replies]
    assert ["And Nora?"] in readings
    assert texts(read(file, columns={"tiers": "es,Ben"})) == ["¿Y Nora?", "En Oslo.", "Qué bien."]
    with pytest.raises(Question, match="no tier 'fr'"):
        read(file, columns={"tiers": "fr,Ben"})


def test_a_folder_may_mix_them_with_plain_text(cli, tmp_path):
    folder, project = tmp_path / "texts", tmp_path / "p.evalstudio"
    folder.mkdir()
    saved(folder / "a.txt", "Plain.")
    saved(folder / "a.docx", word_file("<p><r><t>Word.</t><footnoteReference/></r></p>"))
    saved(folder / "b.pdf", pdf_file(["Printed."]))
    saved(folder / "c.eaf", TALK)
    saved(folder / "speakers.csv", "name,age\nAna,30\nBen,40\n")
    saved(folder / "sizes.csv", "name,words\na,1\nb,1\n")
    result = cli("import", project, folder, "--dataset", "d", "--task", "ner")
    assert ".csv files (2), footnotes (1), annotations on other tiers (3)" in result.output
    corpus = read(folder)
    assert [item.key for item in corpus.items] == ["a.docx", "a.txt", "b", "c-1", "c-2", "c-3"]
    assert texts(corpus)[:3] == ["Word.", "Plain.", "Printed."]


def test_guidelines_beside_annotated_files_are_no_text(cli, tmp_path):
    folder = tmp_path / "corpus"
    folder.mkdir()
    saved(folder / "guidelines.pdf", pdf_file(["Mark names."]))
    saved(folder / "manual.pdf", pdf_file(["Mark names."]))
    saved(folder / "test.conll", "Ada B-PER\nleft O\n")
    result = cli("import", tmp_path / "p.evalstudio", folder, "--dataset", "d", "--task", "ner")
    assert "Left out of corpus: guidelines.pdf" in result.output


def test_a_lone_tier_called_text_is_no_speaker(tmp_path):
    file = saved(tmp_path / "talk.eaf", TALK.replace(' PARTICIPANT="Ben"', "").replace('"Ben"', '"text"'))
    (item,) = read(file, columns={"tiers": "text"}).items
    assert item.meta == {"document": "talk", "start": "1.250", "end": "2.000"}
