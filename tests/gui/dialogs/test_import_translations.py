from tests.formats.translation.layers import CASES, SEEDS
from tests.gui.dialogs.test_import_export import finish, previewed
from tests.gui.driving import click, drop, find_button


def test_the_preview_asks_for_the_target_language(open_window, small_project):
    window = open_window(small_project)
    drop(window, CASES / "nested-translation.jsonl")
    click(find_button(previewed().question, "Translations into en"))
    finish(previewed())
    assert window.session.dataset.settings["lang"] == "en"
    assert window.session.item.text == "Die alte Fähre verließ mittags den Hafen."


def test_wmt_s_xml_brings_its_settings(open_window, small_project):
    window = open_window(small_project)
    drop(window, SEEDS / "test-set.xml")
    finish(previewed())
    assert [window.session.dataset.settings[name] for name in ("lang", "unicode")] == ["de", "none"]
