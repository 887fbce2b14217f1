from tests.formats.spans.test_span_records import lines
from tests.gui.dialogs.test_import_export import finish, previewed, write
from tests.gui.driving import click, drop, find_button


def test_the_preview_asks_what_offsets_count(open_window, small_project, tmp_path):
    window = open_window(small_project)
    record = {"text": "Nora Berg left Oslo", "label": [[0, 8, "PER"], [15, 18, "LOC"]]}
    drop(window, write(tmp_path / "gold.jsonl", lines(record)))
    previewed().into.dataset.choose("")
    click(find_button(previewed().question, "Characters, end included: 'Nora Berg'"))
    finish(previewed())
    corpus = window.session.project.corpus(window.session.dataset_name)
    assert [(span.start, span.end) for span in corpus.layer("gold").answers[0].spans] == [(0, 9), (15, 19)]
