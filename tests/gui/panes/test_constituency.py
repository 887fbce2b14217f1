from dataclasses import replace

import pytest

import evalstudio
from evalstudio.gui.dialogs.datasets import DatasetDialog
from tests.gui.driving import click, press, settle
from tests.tasks.test_constituency import GOLD, LOW, SHORT


@pytest.fixture
def open_pane(open_window, tmp_path):
    def open_(gold, **systems):
        with evalstudio.create(tmp_path / "p.evalstudio") as project:
            for name, text in {"gold": gold, **systems}.items():
                (tmp_path / f"{name}.mrg").write_text(text, "utf-8")
                role = "gold" if name == "gold" else "system"
                project.import_files(tmp_path / f"{name}.mrg", dataset="d", task="constituency", role=role)
        window = open_window(tmp_path / "p.evalstudio")
        window.resize(1366, 768)
        settle()
        return window.pane

    return open_


def differences(pane):
    return [pane.differences.item(row).text() for row in range(pane.differences.count())]


def label_at(pane, part):
    return pane.trees.label_box(pane.trees.diagram.nodes[part]).center().toPoint()


def test_differing_brackets_are_listed_and_stepped_through(open_pane):
    wrong = LOW.replace("(PP", "(SBAR").replace("VBD", "VBN")
    pane = open_pane(
        f"{SHORT}\n{GOLD}\n{SHORT}", parser=f"{SHORT}\n{wrong}\n(())", perfect=f"{SHORT}\n{GOLD}"
    )
    assert pane.details.text() == "No differences from the gold."
    press(">")
    assert differences(pane) == [
        "ate, wrong tag: VBN for VBD",
        "soup with spoons, spurious: NP",
        "with spoons, wrong label: SBAR for PP",
    ]
    assert pane.scores.text().split() == ["F1", "77", "Precision", "71", "Recall", "83"]
    press(">")
    spurious = pane.trees.current
    assert pane.details.text() == "parser: NP over “soup with spoons”\nThe gold has no such bracket."
    press(">")
    click(pane.trees, label_at(pane, spurious))
    assert pane.differences.currentRow() == 1
    pane.reveal(12, 23)
    assert pane.details.text() == "parser: SBAR over “with spoons”\ngold: PP"
    press(">")
    assert pane.scores.text() == "parser has no parse of it."
    press(",", "S")
    assert differences(pane) == []


def test_the_gold_of_a_failed_parse_is_not_called_unscored(open_pane):
    pane = open_pane(f"{SHORT}\n{GOLD}", parser=f"(())\n{GOLD}")
    assert not any("Not scored" in pane.trees.describe(part) for part in range(len(pane.trees.diagram.nodes)))
    press(".")
    assert pane.trees.describe(0).endswith("Not scored.")


def test_a_long_sentence_fits_once_what_agrees_is_folded(open_pane):
    phrase = f"(NP {'(NN chrysanthemum) ' * 20})"
    pane = open_pane(f"(S {phrase * 3})", parser=f"(S {phrase} (VP {phrase * 2}))")
    scrollbar = pane.area.horizontalScrollBar()
    assert (pane.trees.folded, scrollbar.maximum()) == ([(0, 20), (20, 40), (40, 60)], 0)
    first = next(part for part, node in enumerate(pane.trees.diagram.nodes) if node.extent == (0, 20))
    click(pane.trees, label_at(pane, first))
    assert pane.trees.folded == [(20, 40), (40, 60)]
    press("F")
    assert pane.trees.folded == []
    assert scrollbar.maximum() > 0


def test_a_tree_runs_the_way_of_its_script(open_pane):
    pane = open_pane("(S (NN הילד) (VB ישן))")
    assert label_at(pane, 1).x() > label_at(pane, 2).x()


def test_a_parse_of_other_words_is_drawn_but_not_compared(open_pane):
    pane = open_pane(SHORT, parser=SHORT.replace("(VBD rained)", "(VBD rained) (RB hard)"))
    assert (pane.trees.diagram.words, differences(pane)) == (["It", "rained", "hard", "."], [])
    assert "counts as a failed parse" in pane.scores.text()


def test_the_marks_follow_a_parameter_file_chosen_in_the_window(open_pane, pick, tmp_path):
    pane = open_pane(GOLD, parser=LOW)
    (tmp_path / "no-np.prm").write_text("DELETE_LABEL NP\n")
    dialog = DatasetDialog(pane.session)
    pick(tmp_path / "no-np.prm")
    dialog.options.fields["parameters"].choice.choose("browse")
    (tmp_path / "no-np.prm").unlink()
    dialog.submit()
    settle()
    pane = pane.session.window.pane
    assert differences(pane) == []
    # As the dashboard does.
    pane.session.choices = replace(pane.session.choices, settings={"parameters": ""})
    pane.entered()
    assert differences(pane) == ["soup with spoons, spurious: NP"]
