from pathlib import Path

import pytest

import evalstudio
from evalstudio.core.datasets import Role
from evalstudio.gui.dialogs.importing import ImportDialog
from evalstudio.gui.dialogs.testsets import parallel_inputs, target_language
from tests.gui.driving import click, dialog, press, wait_until


def test_roles_and_names_come_from_the_files_names():
    names = ["t.2022.en-de.hyp.Online-A.de", "ours.de", "t.2022.en-de.ref.A.de", "t.2022.en-de.src.en"]
    found = [(each.path.name, each.options.role, each.layer) for each in parallel_inputs([*map(Path, names)])]
    assert found == [
        (names[3], None, ""),
        (names[2], Role.GOLD, ""),
        (names[0], Role.SYSTEM, "Online-A"),
        (names[1], Role.SYSTEM, ""),
    ]


@pytest.mark.parametrize(
    "names",
    [
        "src.en",
        "ref.de hyp.de",
        "source.txt letter.txt",
        "src.en src.fr ref.de",
        "src.conll ref.conll",
        "src.en a.md",
    ],
)
def test_other_files_are_not_taken_for_a_test_set(names):
    assert parallel_inputs([Path(name) for name in names.split()]) == []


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
    click(importing.ok)
    wait_until(lambda: window.session.dataset_name == "en-de", 60)
    layers = {layer.name: layer.role for layer in window.session.project.layers("en-de")}
    assert layers == {"ref.A": Role.GOLD, "one": Role.SYSTEM, "two": Role.SYSTEM}
    assert window.session.dataset.settings["lang"] == "de"
    assert {card.view.text[:-1] for card in window.pane.sheet.cards} == {"Doch", "Jawohl"}


@pytest.mark.parametrize(
    ("names", "language"),
    [
        ("src.en ref.zh hyp.A.zh", "zh"),
        ("src.txt ref.txt", ""),
        ("src.en ref.de a.fr", ""),
        ("src.en hyp.en", ""),
    ],
)
def test_the_target_language_is_the_ending_that_all_translations_share(names, language):
    assert target_language(parallel_inputs([Path(name) for name in names.split()])) == language
