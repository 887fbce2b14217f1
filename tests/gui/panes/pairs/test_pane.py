import csv
import json
import multiprocessing
from types import SimpleNamespace

import pytest
from PySide6.QtWidgets import QAbstractButton

import evalstudio
from evalstudio.core.conditions import condition_texts
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.progress import silent
from evalstudio.gui.alerts import Message
from evalstudio.gui.dashboard.page import Dashboard
from evalstudio.gui.dialogs.exporting import ExportDialog
from evalstudio.gui.models.controls import RunBar
from evalstudio.gui.models.installing import InstallDialog
from evalstudio.gui.models.probing import PerplexityDialog, ProbeDialog
from evalstudio.gui.panes.pairs.editor import PairDialog
from evalstudio.gui.panes.pairs.expectations import spelt
from evalstudio.gui.plots.listing import ListingView
from evalstudio.project.running.perplexity import perplexity
from evalstudio.project.running.runs import begin_run, keep_answers
from evalstudio.resources import resource
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model
from tests.gui.dashboard.driving import scored
from tests.gui.driving import (
    click,
    click_row,
    dialog,
    find_button,
    open_dialogs,
    press,
    type_text,
    wait_until,
)
from tests.runners.tiny import save_tiny

SAMPLE = resource("sample", "pairs")


def project_of(tmp_path, *files):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "pairs"))
        for file in files:
            project.import_files(SAMPLE / file, dataset="d")
    return tmp_path / "p.evalstudio"


def test_run_stop_crash_resume_inspect_and_export(open_window, tmp_path, pick, monkeypatch):
    tiny = save_tiny(tmp_path / "tiny")
    monkeypatch.setattr(
        Probe, "batches", lambda _, items, __: (items[n : n + 8] for n in range(0, len(items), 8))
    )
    # The run begins here, where torch is loaded already, so that only one other process must load it.
    with evalstudio.open(project_of(tmp_path, "pairs.tsv")) as project:
        runner = Probe(Model(tiny))
        run = begin_run(project.store, "d", runner, runner.prepare(silent))
        keep_answers(project.store, run, run.pending[:8], runner.answer(run.pending[:8]))
    window = open_window(project.path)
    pane, project, bar = window.pane, window.session.project, window.findChild(RunBar)

    def stored():
        return len(project.answers("d", "tiny"))

    # The system kills a process that runs out of memory.
    click(pane.resume)
    wait_until(multiprocessing.active_children)[0].kill()
    wait_until(lambda: not pane.runs.running)
    dialog(Message).close()
    assert (window.isVisible(), stored()) == (True, 8)

    press("R")
    pick(tmp_path / "tiny")
    click(dialog(ProbeDialog).model.browse)
    pane.runs.changed.connect(
        lambda: pane.runs.running and pane.runs.done == 16 == stored() and not stops and stop()
    )
    stops = []

    def stop():
        stops.append(bar.doing.text())
        bar.stop.click()

    click(dialog(ProbeDialog).ok)
    wait_until(lambda: stops and not pane.runs.worker.busy, 240)
    assert (stops, stored()) == (["Running tiny: 16 of 48"], 16)
    assert "32 not run" in pane.summary.text()

    click(pane.resume)
    wait_until(lambda: stored() == 48 and not pane.runs.running, 240)
    assert [layer.name for layer in project.layers("d")] == ["tiny"]
    assert not pane.resume.isVisible()

    differences = [row[1] for row in pane.table.table.rows]
    assert differences == sorted(differences)
    click_row(pane.table, 2)
    item = window.session.item
    assert item.id == pane.table.outcomes[2].item_id
    assert tuple(line.text for line in pane.detail.sentences.lines) == condition_texts(item)
    press("T", "Right")
    panel = pane.detail.expectations[0]
    wait_until(lambda: panel.bars.alternatives, 240)
    assert panel.figures["Surprisal"].text() == f"{pane.detail.sentences.selection[1].surprisal:.2f} bits"

    press("S")
    type_text("The keys are here.\nThe keys is here.")
    lines = wait_until(
        lambda: (
            (found := pane.detail.sentences.lines)[-1].text == "The keys is here."
            and found[-1].tokens
            and found
        )
    )
    assert lines[0].surprisal == pytest.approx(perplexity("The keys are here.", tiny)[0].bits, abs=1e-3)
    press("Esc", "P")
    click(dialog(PerplexityDialog).ok)
    expected = perplexity([each.text for each in project.items("d")], tiny)[0]
    shown = wait_until(dialog(PerplexityDialog).figure.text).replace(",", "").split()
    assert float(shown[1]) == pytest.approx(expected.value, abs=0.02)
    dialog(PerplexityDialog).reject()

    pick(tmp_path / "items.csv")
    press("Ctrl+E")
    click(dialog(ExportDialog).what.buttons["items"])
    click(dialog(ExportDialog).ok)
    wait_until(lambda: (tmp_path / "items.csv").exists() and not open_dialogs(ExportDialog))
    rows = list(csv.DictReader((tmp_path / "items.csv").read_text("utf-8-sig").splitlines()))
    assert sorted(float(row["surprisal_difference"]) for row in rows) == pytest.approx(differences)


def test_recorded_runs_are_shown_side_by_side_with_no_model_loaded(open_window, tmp_path):
    window = open_window(project_of(tmp_path, "distilgpt2.jsonl", "gpt2.jsonl"))
    pane = window.pane
    pane.second.choose("gpt2")

    def by_difference(name):
        records = map(json.loads, (SAMPLE / name).read_text().splitlines())
        bits = {record["id"]: [one["surprisal"] for one in record["sentences"]] for record in records}
        return bits, min(bits, key=lambda key: min(bits[key][1:]) - bits[key][0])

    (first, worst), (second, _) = by_difference("distilgpt2.jsonl"), by_difference("gpt2.jsonl")
    assert window.session.item.key == worst
    assert [line.surprisal for line in pane.detail.sentences.lines] == first[worst] + second[worst]
    right = [sum(bits[0] < min(bits[1:]) for bits in model.values()) for model in (first, second)]
    assert f"distilgpt2: {right[0]} correct" in pane.summary.text()
    assert f" gpt2: {right[1]} correct" in pane.summary.text()
    assert not multiprocessing.active_children()


@pytest.mark.spawned_workers
def test_a_large_dataset_is_read_in_another_process(open_window, tmp_path, monkeypatch):
    monkeypatch.setattr("evalstudio.gui.panes.pairs.table._AT_ONCE", 10)
    pane = open_window(project_of(tmp_path, "gpt2.jsonl")).pane
    assert pane.summary.text() == "Reading the pairs…"
    wait_until(lambda: len(pane.table.outcomes) == 48)


def test_pairs_are_typed_edited_removed_and_brought_back(open_window, tmp_path):
    window = open_window(project_of(tmp_path))
    project = window.session.project
    press("N")
    type_text("Cats <b>nap.")
    click(dialog(PairDialog).ok)
    assert "at least one foil" in dialog(PairDialog).problem.text()
    dialog(PairDialog).foils.setPlainText("Cats <b>naps.\n\nCats <b>napping.")
    click(dialog(PairDialog).ok)
    assert window.pane.table.table.rows == [("Cats <b>nap.", "nap → naps / napping")]
    press("E")
    dialog(PairDialog).phenomenon.setText("agreement")
    click(dialog(PairDialog).ok)
    assert project.items("d")[0].meta == {"phenomenon": "agreement"}
    click_row(window.pane.table, 0)
    press("Del")
    assert project.items("d") == []
    press("Ctrl+Z")
    assert len(window.pane.table.outcomes) == 1


def test_without_torch_the_pane_says_what_to_install(open_window, tmp_path, monkeypatch):
    monkeypatch.setattr("evalstudio.runners.huggingface.runner.find_spec", lambda name: None)
    pane = open_window(project_of(tmp_path, "gpt2.jsonl")).pane
    assert pane.detail.sentences.lines[0].tokens
    assert "add-models" in pane.detail.expectations[0].note.text()
    press("R")
    click(dialog(ProbeDialog).ok)
    assert "add-models" in dialog(ProbeDialog).problem.text()
    assert not pane.runs.running
    click(install := find_button(dialog(ProbeDialog), "Install…"))
    monkeypatch.undo()
    pytest.importorskip("torch", reason="the button goes only once torch is there")
    dialog(InstallDialog).done(InstallDialog.DialogCode.Accepted)
    assert not install.isVisible()


def test_the_windows_key_for_running_a_model_works_for_pairs(open_window, tmp_path):
    open_window(project_of(tmp_path, "pairs.tsv"))
    press("F5")
    assert dialog(ProbeDialog).isVisible()


def test_editing_a_pair_keeps_its_no_break_spaces(open_window, tmp_path):
    session = open_window(project_of(tmp_path)).session
    texts = ("Il dort\u00a0?", "Il dorment\u00a0?")
    adding = PairDialog(session, texts)
    adding.open()
    click(adding.ok)
    assert condition_texts(session.item) == texts


def test_a_second_model_is_shown_beside_the_first(open_window, tmp_path):
    window = open_window(project_of(tmp_path, "pairs.tsv"))
    pane, session = window.pane, window.session
    for name in ("one", "two"):
        session.project.add_layer("d", Layer(name, Role.SYSTEM))
        pane.runs.began.emit(SimpleNamespace(dataset_id=session.dataset.id, layer=Layer(name)))
    assert (pane.first.value, pane.second.value) == ("two", "one")
    assert pane.table.table.columns[1:3] == ["Δ two", "Δ one"]


def test_the_worst_pair_is_shown_when_a_run_ends(open_window, tmp_path):
    window = open_window(project_of(tmp_path, "pairs.tsv"))
    pane, session = window.pane, window.session
    session.project.add_layer("d", Layer("one", Role.SYSTEM))
    pane.table.select_row(30)
    pane.runs.began.emit(SimpleNamespace(dataset_id=session.dataset.id, layer=Layer("one")))
    pane.runs.changed.emit()
    assert session.item.id == pane.table.outcomes[0].item_id


def test_alternatives_that_differ_only_in_a_space_can_be_told_apart():
    assert spelt(["The", " The", " was", "\n"]) == ["The", "␣The", "was", "↵"]


def test_an_empty_dashboard_offers_to_run_a_model(open_window, tmp_path):
    window = open_window(project_of(tmp_path, "pairs.tsv"))
    window.session.show_tab("dashboard")
    buttons = window.findChild(Dashboard).empty.findChildren(QAbstractButton)
    run = next(each for each in buttons if each.text().strip() == "Run a model")
    wait_until(run.isVisible, 60)
    click(run)
    assert dialog(ProbeDialog).isVisible()


def test_the_leaderboard_fits_a_small_screen_and_has_every_metric(open_window, tmp_path):
    window = open_window(project_of(tmp_path, "distilgpt2.jsonl", "gpt2.jsonl"))
    window.resize(1366, 740)
    tables = scored(window.tab("dashboard")).blocks.of_kind(ListingView)
    assert [table.view.horizontalScrollBar().maximum() for table in tables] == [0, 0]
    assert [row[0] for row in tables[1].listing.table.rows][-2:] == ["Entropy", "Certainty"]
