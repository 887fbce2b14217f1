import csv
import json

import docx
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import evalstudio
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Layer, Role
from evalstudio.gui.dialogs.exporting import ExportDialog
from evalstudio.gui.dialogs.importing import ImportDialog
from evalstudio.gui.dialogs.projects import NewProjectDialog
from tests.gui.driving import (
    click,
    click_row,
    dialog,
    drop,
    find_button,
    open_dialogs,
    press,
    settle,
    type_text,
    wait_until,
)

GOLD = "Ada B-PER\nmet O\nGrace B-PER\n\nOslo B-LOC\nsleeps O\n"
GUESS = "Ada B-PER\nmet O\nGrace O\n\nOslo B-LOC\nsleeps O\n"


def previewed():
    importing = dialog(ImportDialog)
    wait_until(lambda: importing.preview)
    return importing


def finish(importing):
    wait_until(lambda: importing.preview)
    click(importing.ok)
    wait_until(lambda: not open_dialogs(ImportDialog))


def export(pick, target, what, format="csv"):
    press("Ctrl+E")
    exporting = dialog(ExportDialog)
    click(exporting.what.buttons[what])
    exporting.format.choose(format)
    pick(target)
    click(exporting.ok)
    return exporting


def write(path, text, encoding="utf-8"):
    path.write_text(text, encoding=encoding)
    return path


def test_from_files_dropped_on_the_welcome_page_to_exported_scores(open_window, tmp_path, pick):
    window = open_window()
    drop(window, write(tmp_path / "crf.conll", GUESS), write(tmp_path / "test.gold.conll", GOLD))
    dialog(NewProjectDialog).folder.setText(str(tmp_path))
    press("Return")
    importing = previewed()
    assert list(importing.table.table.columns) == ["id", "text", "gold", "crf"]
    assert window.session.project.datasets() == []
    finish(importing)
    layers = window.session.project.layers(window.session.dataset_name)
    assert [(each.name, each.role) for each in layers] == [("gold", Role.GOLD), ("crf", Role.SYSTEM)]

    export(pick, tmp_path / "scores.csv", "summary")
    wait_until(lambda: not open_dialogs(ExportDialog))
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        scores = {row["metric"]: float(row["value"]) for row in csv.DictReader(file) if row["slice"] == "all"}
    # Two of three entities found, and none invented.
    assert (scores["precision"], scores["recall"], scores["f1"]) == pytest.approx((1, 2 / 3, 0.8))


def test_each_file_can_have_its_own_role_and_layer(open_window, small_project, tmp_path):
    window = open_window(small_project)
    drop(window, write(tmp_path / "a.conll", GUESS), write(tmp_path / "b.conll", GOLD))
    importing = previewed()
    importing.into.dataset.choose("")
    importing.into.name.setFocus()
    type_text("tags")
    click_row(importing.files, 1)
    importing.reading.role.choose("gold")
    click(importing.reading.layer)
    type_text("key")
    finish(importing)
    layers = window.session.project.layers("tags")
    assert [(each.name, each.role, each.meta["file"]) for each in layers] == [
        ("key", Role.GOLD, "b.conll"),
        ("a", Role.SYSTEM, "a.conll"),
    ]
    press("Ctrl+Z")
    assert [each.name for each in window.session.project.datasets()] == ["news", "notes"]


def test_the_preview_follows_the_choice_of_column_and_encoding(open_window, small_project, tmp_path):
    window = open_window(small_project)
    drop(window, write(tmp_path / "t.csv", "id;text;russian\n007;Hello;Привет\n", "koi8-r"))
    importing = previewed()
    assert "t.csv, line 2: The file is not valid UTF-8" in importing.question.text.text()
    assert not importing.ok.isEnabled()
    importing.reading.encoding.choose("cp1251")
    assert previewed().columns.grid.item(1, 2).text() == "рТЙЧЕФ"
    importing.reading.encoding.choose("koi8-r")
    assert previewed().table.table.rows[0][1] == "Hello"
    assert [choice.currentText() for choice in importing.columns.choices] == ["Id", "Text", "Metadata"]
    importing.columns.choices[2].choose("text")
    finish(importing)
    assert (window.session.item.key, window.session.item.text) == ("007", "Привет")


def test_choosing_a_column_of_a_table_without_a_header_keeps_its_first_row(
    open_window, small_project, tmp_path
):
    window = open_window(small_project)
    drop(window, write(tmp_path / "t.csv", "Ada,Oslo\nBob,Rome\n"))
    click(find_button(previewed().question, "It is data"))
    click(find_button(previewed().question, "column 2: Oslo, Rome"))
    assert not previewed().question.isVisible()
    finish(previewed())
    assert [item.text for item in window.session.project.items("news")[3:]] == ["Oslo", "Rome"]


def test_a_columns_choice_stays_within_its_column(open_window, small_project, tmp_path):
    drop(open_window(small_project), write(tmp_path / "t.csv", "id,text\n1,Ada\n2,Bob\n"))
    columns = previewed().columns
    columns.choices[0].set_options({"id": "A title that is far wider than the column of ids"})
    QTest.qWait(100)
    assert columns.choices[0].width() <= columns.grid.columnWidth(0)


def test_the_preview_asks_which_file_is_the_gold(open_window, small_project, tmp_path):
    window = open_window(small_project)
    drop(window, write(tmp_path / "a.conll", GUESS), write(tmp_path / "b.conll", GOLD))
    previewed().into.dataset.choose("")
    click(find_button(previewed().question, "b.conll is the gold"))
    finish(previewed())
    layers = window.session.project.layers(window.session.dataset_name)
    assert [(each.role, each.meta["file"]) for each in layers] == [("gold", "b.conll"), ("system", "a.conll")]


def test_what_does_not_line_up_is_reported_and_a_bad_file_cannot_be_imported(
    open_window, small_project, tmp_path
):
    window = open_window(small_project)
    rows = [{"text": text, "label": [[0, 3, "person"]]} for text in ("Ada met Grace.", "Bob is elsewhere.")]
    good = "".join(json.dumps(row) + "\n" for row in rows)
    drop(window, write(tmp_path / "run.jsonl", good))
    importing = previewed()
    assert "1 of its 2 items" in importing.notes.toPlainText()
    drop(importing, write(tmp_path / "broken.jsonl", good + '{"text": "cut'))
    assert "broken.jsonl, line 3" in previewed().problem.text()
    assert not importing.ok.isEnabled()
    press("Esc")
    assert window.session.project.store.history.undo_description() == ""


def test_unrelated_answers_join_a_dataset_only_when_asked(open_window, small_project, tmp_path):
    window = open_window(small_project)
    drop(window, write(tmp_path / "other.conll", GOLD))
    importing = previewed()
    assert (importing.preview.target.dataset, importing.into.dataset.value) == ("other", "")
    importing.into.dataset.choose("news")
    finish(importing)
    assert window.session.listing.total == 5


def test_a_tag_column_is_chosen_by_number(open_window, small_project, tmp_path):
    drop(open_window(small_project), write(tmp_path / "two.conll", "Ada B-PER B-ORG\nsleeps O O\n"))
    click(find_button(previewed().question, "Only column 3: B-ORG"))
    assert previewed().table.table.rows[0][2] == "Ada [ORG]"


def test_pasted_text_arrives_unchanged(open_window, small_project):
    window = open_window(small_project)
    text = "<s>Price:\u00a05\u2028€ 👩‍🔬</s>\r\nSecond line."
    QApplication.clipboard().setText(text)
    press("Ctrl+Shift+V")
    finish(dialog(ImportDialog))
    assert window.session.item.text == text


def test_files_of_another_task_go_to_a_new_dataset(open_window, small_project, tmp_path):
    window = open_window(small_project)
    pair = {"sentence_good": "The cats sleep.", "sentence_bad": "The cats sleeps."}
    drop(window, write(tmp_path / "agreement.jsonl", json.dumps(pair)))
    finish(dialog(ImportDialog))
    assert (window.session.dataset_name, window.session.dataset.task) == ("agreement", "pairs")


def test_answers_are_exported_for_every_layer(open_window, small_project, tmp_path, pick):
    open_window(small_project)
    press("Ctrl+E")
    exporting = dialog(ExportDialog)
    click(exporting.what.buttons["answers"])
    exporting.layer.choose(exporting.layer.itemData(exporting.layer.findText("Every layer")))
    pick(tmp_path / "answers.csv")
    click(exporting.ok)
    wait_until(lambda: not open_dialogs(ExportDialog))
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["Ada", "Ada met"]


def test_annotators_are_exported_with_verdicts_against_the_gold(open_window, small_project, tmp_path, pick):
    with evalstudio.open(small_project) as project:
        (item,) = project.items("notes")
        for name, role, label in (("gold", Role.GOLD, "thing"), ("Bo", Role.ANNOTATOR, "person")):
            project.add_layer("notes", Layer(name, role))
            project.put_answer("notes", name, item.id, Answer(spans=(Span(2, 6, label),)))
    open_window(small_project).session.open_dataset("notes")
    press("Ctrl+E")
    exporting = dialog(ExportDialog)
    assert exporting.layer.currentText() == "Every layer"
    exporting.layer.choose("")
    assert exporting.layer.currentText() == "All annotators, with verdicts against the gold"
    pick(tmp_path / "answers.csv")
    click(exporting.ok)
    wait_until(lambda: not open_dialogs(ExportDialog))
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["layer"], row["label"], row["gold_label"]) for row in csv.DictReader(file)]
    assert rows == [("Bo", "person", "thing")]


def test_the_choice_of_what_to_export_stays_under_the_pointer(open_window, small_project):
    open_window(small_project)
    press("Ctrl+E")
    exporting, tops = dialog(ExportDialog), set()
    for what in ("answers", "summary", "layer", "errors"):
        click(exporting.what.buttons[what])
        settle()
        tops.add(exporting.what.y())
    assert len(tops) == 1


def test_relations_go_in_and_out_as_a_table(open_window, small_project, tmp_path, pick):
    window = open_window(small_project)
    press("Ctrl+E")
    assert "relations" not in dialog(ExportDialog).what.buttons
    dialog(ExportDialog).reject()
    table = "text,relation,head_start,head_end,tail_start,tail_end\nAnn joined Acme,works,0,3,11,15\n"
    drop(window, write(tmp_path / "staff.csv", table))
    importing = previewed()
    importing.into.dataset.choose("")
    importing.reading.role.choose("gold")
    finish(importing)
    press("Ctrl+E")
    exporting = dialog(ExportDialog)
    click(exporting.what.buttons["relations"])
    exporting.layer.choose("gold")
    pick(tmp_path / "out.csv")
    click(exporting.ok)
    wait_until(lambda: not open_dialogs(ExportDialog))
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["source_text"], row["relation"], row["target_text"]) for row in csv.DictReader(file)]
    assert rows == [("Ann", "works", "Acme")]


def test_an_export_never_replaces_the_project(open_window, small_project, pick):
    open_window(small_project)
    before = small_project.read_bytes()
    exporting = export(pick, small_project, "answers")
    assert "overwrite a project" in wait_until(exporting.problem.text)
    assert small_project.read_bytes() == before


def test_a_folder_of_parallel_files_arrives_ready_to_judge(open_window, tmp_path):
    folder = tmp_path / "en-de"
    folder.mkdir()
    files = {"src.en": "Yes", "ref.A.de": "Ja", "hyp.one.de": "Doch", "hyp.two.de": "Jawohl"}
    for name, word in files.items():
        (folder / name).write_text(f"{word}.\n{word}!\n", encoding="utf-8")
    evalstudio.create(tmp_path / "p.evalstudio").close()
    window = open_window(tmp_path / "p.evalstudio")
    press("Ctrl+I")
    importing = dialog(ImportDialog)
    importing.add([folder])
    wait_until(lambda: importing.preview, 60)
    assert importing.files.count() == 4
    assert importing.into.options.fields["lang"].value == "de"
    click(importing.ok)
    wait_until(lambda: window.session.dataset_name == "en-de", 60)
    layers = {layer.name: layer.role for layer in window.session.project.layers("en-de")}
    assert layers == {"ref.A": Role.GOLD, "hyp.one": Role.SYSTEM, "hyp.two": Role.SYSTEM}
    assert window.session.dataset.settings["lang"] == "de"
    assert {card.view.text[:-1] for card in window.pane.page_view.cards} == {"Doch", "Jawohl"}


def test_a_question_about_one_part_of_a_folder_is_settled_for_that_part(open_window, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    write(folder / "a.tsv", "genre\ttext\nnews\tThe cat sleeps.\nnews\tIt rains today.\n")
    write(folder / "b.tsv", "We go home now.\tweb\nThey stay here.\tweb\n")
    drop(open_window(), folder)
    dialog(NewProjectDialog).folder.setText(str(tmp_path))
    press("Return")
    importing = previewed()
    click(importing.question.buttons[0])
    wait_until(lambda: importing.preview)
    texts = [row[1] for row in importing.table.table.rows]
    assert texts == ["The cat sleeps.", "It rains today.", "We go home now.", "They stay here."]


def test_a_choice_is_offered_only_where_it_bears_on_the_files(open_window, small_project, tmp_path):
    window = open_window(small_project)

    def offered(*paths):
        drop(window, *paths)
        importing = previewed()
        settle()
        reading = importing.reading
        fields = (reading.role, reading.layer, reading.encoding, importing.into.options.fields["strict"])
        shown = [field.accessibleName() for field in fields if field.isVisible()]
        assert importing.into.scoring.isVisible() == ("Strict tags" in shown)
        importing.reject()
        return shown

    (folder := tmp_path / "interviews").mkdir()
    document = docx.Document()
    document.add_paragraph("Ines works in Oslo.")
    document.save(folder / "one.docx")
    assert offered(folder / "one.docx") == offered(folder) == []
    assert offered(folder, write(tmp_path / "two.txt", "Nobody came today.")) == ["Role", "Encoding"]
    assert offered(write(tmp_path / "a.conll", GOLD)) == ["Role", "Layer", "Encoding"]
    broken = write(tmp_path / "b.conll", GOLD.replace("Grace B-", "Grace I-"))
    assert offered(broken) == ["Role", "Layer", "Encoding", "Strict tags"]


def test_the_preview_tells_new_layers_from_those_that_exist(open_window, tmp_path):
    with evalstudio.create(path := tmp_path / "p.evalstudio") as project:
        outputs = write(tmp_path / "de.csv", "id,source,alpha,beta\n1,Es regnet.,It rains.,It rain.\n")
        project.import_files(outputs, dataset="de", task="translation")
    window = open_window(path)
    verdicts = "id,judge,left,right,winner\n1,Ann,alpha,beta,left\n1,Bo,alpha,beta,right\n"
    drop(window, write(tmp_path / "verdicts.csv", verdicts))
    assert previewed().preview.outcome == "2 new layers"
    finish(previewed())
    drop(window, write(tmp_path / "more.csv", verdicts.replace("Bo", "Cy")))
    assert previewed().preview.outcome == "the layer Cy and answers in the layer Ann"


def test_a_file_dropped_on_a_text_field_is_imported_and_text_is_typed(open_window, small_project, tmp_path):
    window = open_window(small_project)
    field = window.workspace.sidebar.search
    place = QPointF(field.mapTo(window, field.rect().center()))

    def drop_on_field(data):
        how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        for event in (QDragEnterEvent(place, *how), QDropEvent(place, *how)):
            QApplication.sendEvent(window.windowHandle(), event)

    file, words = QMimeData(), QMimeData()
    file.setUrls([QUrl.fromLocalFile(str(write(tmp_path / "a.conll", GOLD)))])
    drop_on_field(file)
    assert field.text() == ""
    previewed().reject()
    words.setText("Oslo")
    drop_on_field(words)
    assert field.text() == "Oslo"
