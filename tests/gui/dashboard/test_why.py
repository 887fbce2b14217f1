import json

import evalstudio
from evalstudio.gui.plots.listing import ListingView
from tests.gui.dashboard.driving import click_cell, column, scored
from tests.gui.driving import click, press
from tests.project.translated import translated_project


def test_a_finding_opens_its_segments_and_a_glossary_stays_with_the_dataset(open_window, tmp_path):
    window = open_window(translated_project(tmp_path))
    board = scored(window.tab("dashboard"))
    press("H")
    scored(board)
    press("W")
    assert column(board, "Word")[0] == "Buch"
    click_cell(board, 0, "Word")
    assert column(board, "Gold") == ["Das ⟦Buch⟧ kostet 25 Euro.", "Ich lese ein ⟦Buch⟧."]
    shown = board.blocks.of_kind(ListingView)[0].details.document()
    assert shown.find("⟦Buch⟧").charFormat().font().bold()
    assert not shown.find("kostet").charFormat().font().bold()
    press("Backspace")
    assert column(board, "Word")[0] == "Buch"

    click(board.toolbar.aspect.buttons["checks"])
    assert "Glossary terms" not in column(board, "Check")
    (tmp_path / "terms.csv").write_text("source,target\nbook,Buch\n")
    board.controls.settings["glossary"].choose_file(str(tmp_path / "terms.csv"))
    assert (column(board, "Check")[-1], column(board, "poor")[-1]) == ("Glossary terms", "2")
    assert "Buch" in window.session.project.dataset("mt").settings["glossary"]
    press("Ctrl+Z")
    assert "Glossary terms" not in column(board, "Check")


def test_a_kind_of_coreference_error_opens_its_places(open_window, tmp_path):
    words = ["Anna", "said", "she", "liked", "her", "job"]
    layers = {"gold": [[0, 2, 4]], "keen": [[0, 2, 4]], "shy": [[0, 2]]}
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        for name, chains in layers.items():
            clusters = [[[word, word] for word in chain] for chain in chains]
            record = {"doc_key": "d", "sentences": [words], "clusters": clusters}
            (tmp_path / f"{name}.jsonl").write_text(json.dumps(record))
            role = "gold" if name == "gold" else "system"
            project.import_files(tmp_path / f"{name}.jsonl", task="coref", dataset="c", role=role)
    board = scored(open_window(tmp_path / "p.evalstudio").tab("dashboard"))
    press("H")
    scored(board)
    press("W")
    # MUC is 2/3, B-cubed 8/13 and CEAF-e 4/5.
    gain = f"+{100 - 100 * (2 / 3 + 8 / 13 + 4 / 5) / 3:.2f}"
    assert column(board, "shy: gain")[1] == gain
    click_cell(board, 1, "shy")
    assert (column(board, "Kind"), column(board, "Gold")) == (["missing mention"], ["“Anna”: her"])
    assert board.blocks.blocks[0].text.endswith(f"CoNLL F1: missing mention {gain}.")
