from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QFileOpenEvent, QFont
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QComboBox, QLineEdit, QWidget

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Layer, Role
from evalstudio.gui import alerts, theme
from evalstudio.gui.app import OpenRequests
from evalstudio.gui.dialogs.datasets import DatasetDialog, NewDatasetDialog
from evalstudio.gui.dialogs.item import ItemDialog
from evalstudio.gui.dialogs.layers import LayersDialog
from evalstudio.gui.dialogs.projects import NameDialog, NewProjectDialog
from evalstudio.project.project import Project
from evalstudio.project.user import user_name
from tests.gui.driving import (
    click,
    click_row,
    dialog,
    drop,
    find_button,
    open_dialogs,
    press,
    type_text,
    wait_until,
)


@pytest.fixture
def window(open_window, small_project):
    return open_window(small_project)


def stored_statuses(path, layer="tester"):
    with Project(path) as project:
        return [project.answer("news", layer, item.id).status for item in project.items("news")]


def listed(window):
    listing = window.session.listing
    return [listing.entry(row).key for row in range(listing.rowCount())]


def menu_action(window, menu, title):
    window.menus.menus[menu].aboutToShow.emit()
    return next(each for each in window.menus.menus[menu].actions() if each.text().startswith(title))


def test_a_new_project_is_offered_again_on_the_welcome_page(open_window, tmp_path):
    window = open_window()
    press("Ctrl+N")
    dialog(NewProjectDialog).folder.setText(str(tmp_path))
    type_text("Sámi: texts\n")
    assert window.session.project.path == tmp_path / "Sámi_ texts.evalstudio"
    press("Ctrl+W")
    assert window.session is None
    click_row(window.welcome.recent, 0)
    assert window.session.project.path.name == "Sámi_ texts.evalstudio"


def test_a_new_project_never_replaces_a_file(open_window, small_project):
    before = small_project.read_bytes()
    open_window()
    press("Ctrl+N")
    dialog(NewProjectDialog).folder.setText(str(small_project.parent))
    type_text("small\n")
    assert "already exists" in dialog(NewProjectDialog).problem.text()
    assert small_project.read_bytes() == before


def test_a_dropped_project_opens_and_another_file_of_that_name_is_refused(
    open_window, small_project, tmp_path
):
    window = open_window()
    drop(window, small_project)
    (tmp_path / "fake.evalstudio").write_text("not a database at all, but long enough to be looked at")
    drop(window, tmp_path / "fake.evalstudio")
    assert "not an EvalStudio project" in dialog(alerts.Message).text.text()
    assert window.session.project.path == small_project


def test_a_project_opens_when_the_system_asks(open_window, small_project):
    window = open_window()
    assert OpenRequests(window).eventFilter(window, QFileOpenEvent(str(small_project)))
    assert window.session.project.path == small_project


def test_done_and_flag_are_on_disk_at_once(window, small_project):
    press("Return", "!")
    assert window.session.item.key == "two"
    assert stored_statuses(small_project) == [Status.DONE, Status.FLAGGED, Status.NOT_STARTED]
    assert window.workspace.sidebar.tally.text() == "1 of 3 done"
    assert window.session.answer.seconds > 0


def test_done_on_the_last_item_goes_back_to_what_is_unfinished(window):
    press(".", ".", "Return")
    assert window.session.item.key == "one"


def test_work_resumes_at_the_first_unfinished_item(window, open_window, small_project):
    press("Return", "Ctrl+Q")
    assert open_window(small_project).session.item.key == "two"


def test_undo_and_redo_go_to_the_item_concerned(window, small_project):
    press("Return", "Return", "Ctrl+D")
    assert window.session.dataset_name == "notes"
    press("Ctrl+Z")
    assert (window.session.dataset_name, window.session.item.key) == ("news", "two")
    assert stored_statuses(small_project) == [Status.DONE, Status.NOT_STARTED, Status.NOT_STARTED]
    press(".", "Ctrl+Shift+Z")
    assert (window.session.item.key, window.session.answer.status) == ("two", Status.DONE)


def test_undoing_a_layers_first_edit_goes_to_its_item(window):
    press("Return", ".", "Ctrl+Z")
    assert (window.session.item.key, window.session.answer) == ("one", NO_ANSWER)


def test_moving_with_ctrl_held_selects_one_row(window):
    press("Ctrl+.", "Ctrl+.")
    assert [index.row() for index in window.workspace.sidebar.items.selectedIndexes()] == [2]


def test_the_name_is_asked_at_the_first_edit_only(open_window, small_project):
    window = open_window(small_project, user="")

    def give_name():
        (asking,) = open_dialogs(NameDialog)
        asking.name.setText("Reader")
        asking.accept()

    QTimer.singleShot(0, give_name)
    window.session.done_and_next()
    press("Return")
    assert user_name() == "Reader"
    assert stored_statuses(small_project, "Reader") == [Status.DONE, Status.DONE, Status.NOT_STARTED]


def test_declining_to_give_a_name_saves_nothing(open_window, small_project):
    window = open_window(small_project, user="")
    QTimer.singleShot(0, lambda: open_dialogs(NameDialog)[0].close())  # noqa: PLW0108 - it is not open yet
    window.session.done_and_next()
    assert window.session.item.key == "one"
    assert window.session.project.store.history.undo_description() == ""


def test_search_and_filter_narrow_the_list_and_the_way_through_it(window):
    press("Ctrl+F")
    type_text("oslo\n")
    assert listed(window) == ["two", "three"]
    assert window.session.item.key == "two"
    press("Esc", "!", ",")
    assert window.session.item.key == "two"
    window.workspace.sidebar.filter.choose("flagged")
    assert listed(window) == ["two"]


def test_keys_do_not_steal_typing(window):
    press("Ctrl+F")
    type_text("1.,!?")
    assert window.workspace.sidebar.search.text() == "1.,!?"
    assert (window.session.item.key, window.session.answer) == ("one", NO_ANSWER)
    assert not open_dialogs()


def test_clicks_choose_items_and_datasets_and_leave_the_keyboard_in_the_pane(window):
    click_row(window.workspace.sidebar.items, 2)
    assert window.session.item.key == "three"
    assert window.pane.isAncestorOf(QApplication.focusWidget())
    click_row(window.workspace.sidebar.datasets, 1)
    assert window.session.item.key == "note"
    assert window.pane.isAncestorOf(QApplication.focusWidget())
    click_row(window.workspace.sidebar.datasets, 0)
    assert window.session.item.key == "three"


def test_a_pane_hears_nothing_of_the_next_dataset(window):
    heard = []
    window.pane.show_item = lambda: heard.append(window.session.dataset_name)
    window.session.open_dataset("notes")
    assert heard == []


def test_gold_can_be_edited_but_a_system_cannot(window):
    session, layer = window.session, window.workspace.frame.layer
    layer.choose("tagger")
    assert not session.edit(replace(session.answer, spans=()), "Clear")
    assert "system's output" in window.notice.text()
    layer.choose("gold")
    assert session.edit(replace(session.answer, spans=()), "Clear")
    spans = {name: session.project.answer("news", name, session.item.id).spans for name in ("gold", "tagger")}
    assert spans == {"gold": (), "tagger": (Span(0, 7, "person"),)}


def test_a_blind_pane_is_surrounded_by_no_system_names(window):
    frame = window.workspace.frame

    def names():
        return " ".join(box.itemText(n) for box in (frame.layer, frame.overlay) for n in range(box.count()))

    assert "tagger" in names()
    window.session.set_blind(True)
    assert "tagger" not in names()


def test_a_dataset_on_the_same_texts(window):
    press("Ctrl+Shift+N")
    asking = dialog(NewDatasetDialog)
    press("Down", "Tab")
    assert asking.task.currentItem().text().startswith("Link mentions of the same thing")
    asking.texts.choose("news")
    type_text("chains\n")
    assert (window.session.dataset_name, window.session.dataset.task) == ("chains", "coref")
    assert listed(window) == ["one", "two", "three"]
    press("Ctrl+Z")
    assert window.session.dataset_name == "news"


def test_renaming_a_dataset_and_writing_guidelines(window):
    assert window.workspace.guidelines.text.toPlainText() == "Mark <every> name."
    press(".", "Ctrl+G")
    asking = dialog(DatasetDialog)
    type_text("New. ")
    asking.name.setText("notes")
    click(asking.ok)
    assert "taken" in asking.problem.text()
    asking.name.setText("press")
    click(asking.ok)
    assert (window.session.dataset_name, window.session.item.key) == ("press", "two")
    assert window.workspace.guidelines.text.toPlainText() == "New. Mark <every> name."


def test_layers_are_renamed_given_a_role_and_removed(window):
    project = window.session.project
    press("Ctrl+Shift+Y")
    layers = dialog(LayersDialog)
    click_row(layers.table, 1)
    layers.name.setText("second reader")
    click(layers.rename)
    click(layers.role.buttons["annotator"])
    assert [(each.name, each.role) for each in project.layers("news")][1] == ("second reader", Role.ANNOTATOR)
    click(layers.remove)
    assert [each.name for each in project.layers("news")] == ["gold"]


def test_editing_a_text_moves_its_spans(window):
    press("Ctrl+Shift+E")
    asking = dialog(ItemDialog)
    type_text("Then ")
    asking.facts.setPlainText("domain: fiction")
    click(asking.ok)
    item = window.session.item
    assert (item.key, item.text, item.meta) == ("one", "Then Ada met Grace.", {"domain": "fiction"})
    assert window.session.project.answer("news", "gold", item.id).spans == (Span(5, 8, "person"),)


def test_editing_one_line_of_metadata_leaves_the_others_as_they_were(window):
    session = window.session
    meta = {"context": "First line.\nNote: second line.", "dc:title": " Ada ", "dc:year": "1843"}
    session.project.replace_item(session.item.id, replace(session.item, meta=meta))
    press("Ctrl+Shift+E")
    asking = dialog(ItemDialog)
    asking.facts.setPlainText(asking.facts.toPlainText().replace("1843", "1842"))
    click(asking.ok)
    assert session.item.meta == meta | {"dc:year": "1842"}


def test_removing_everything_leaves_hints_and_can_be_undone(window):
    menu_action(window, "Item", "Remove the item").trigger()
    assert listed(window) == ["two", "three"]
    for _ in range(2):
        menu_action(window, "Dataset", "Remove the dataset").trigger()
    assert window.pane is None
    assert find_button(window, "Import files").isEnabled()
    press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert window.session.project.store.items.count("news") == 3


def test_several_items_are_removed_from_the_list(window):
    items = window.workspace.sidebar.items
    click_row(items, 0)
    click_row(items, 2, Qt.KeyboardModifier.ControlModifier)
    items.customContextMenuRequested.emit(items.rect().center())
    press("Down", "Down", "Return")
    assert listed(window) == ["two"]


def test_the_palette_runs_a_command(window):
    press("Ctrl+K")
    type_text("second look\n")
    wait_until(lambda: window.session.answer.status is Status.FLAGGED, 5)


def test_theme_and_zoom_are_remembered(window, open_window):
    size = theme.text_font().pixelSize()
    press("Ctrl+T", "Ctrl+=", "Ctrl+Q")
    again = open_window()
    assert again.grab().toImage().pixelColor(5, 300).lightness() < 60
    assert theme.text_font().pixelSize() > size


def test_lists_keep_the_size_of_other_text_where_the_system_has_a_font_for_them(window):
    QApplication.setFont(QFont("Sans Serif", 6), "QAbstractItemView")
    press("Ctrl+T")
    assert QApplication.font("QAbstractItemView").pixelSize() == QApplication.font().pixelSize()


class StrayWindows(QObject):
    """A widget that is shown before it has a parent flashes up as a window, and takes the keys."""

    def __init__(self):
        super().__init__()
        self.shown = []

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Show and isinstance(watched, QWidget) and watched.parent() is None:
            self.shown.append(type(watched).__name__)
        return False


def test_the_sample_opens_and_every_page_fits_a_laptop_and_names_its_controls(open_window):
    window = open_window()
    click(find_button(window, "Try the sample project"))
    wait_until(lambda: window.session)
    unnamed, strays = [], StrayWindows()
    QApplication.instance().installEventFilter(strays)
    for dataset in window.session.project.datasets():
        window.session.open_dataset(dataset.name)
        for place in range(window.workspace.tab_bar.count()):
            press(f"Ctrl+{place + 1}")
            least = window.minimumSizeHint()
            assert least.width() <= 1366 and least.height() <= 720, (dataset.name, window.workspace.current)
            unnamed += [
                (dataset.name, window.workspace.current, type(each).__name__, type(each.parent()).__name__)
                for each in window.findChildren(QWidget)
                if isinstance(each, QAbstractButton | QComboBox | QLineEdit | QAbstractItemView)
                and each.isVisible()
                and each.focusPolicy() != Qt.FocusPolicy.NoFocus
                and not (each.accessibleName() or (isinstance(each, QAbstractButton) and each.text()))
                and not each.parent().accessibleName()
            ]
    QApplication.instance().removeEventFilter(strays)
    assert (unnamed, strays.shown) == ([], [])


def test_undo_names_no_system_while_blind(open_window, small_project):
    window = open_window(small_project)
    with window.session.project.step("Import hyp.A.de and Apollo"):
        window.session.project.add_layer("news", Layer("A", Role.SYSTEM))
    assert "hyp.A.de" in window.commands["undo"].text()
    window.session.set_blind(True)
    assert window.commands["undo"].text().startswith("Undo: Import hyp.….de and Apollo")


def test_the_list_says_whose_progress_it_counts_and_how_far_the_gold_is(open_window, small_project):
    window = open_window(small_project)
    session, whose = window.session, window.workspace.sidebar.whose
    assert whose.isVisible() and whose.text() == "In your own layer. Gold: 1 of 3."
    session.project.put_answer("news", "gold", session.listing.at(1), Answer())
    assert whose.text() == "In your own layer. Gold: 2 of 3."
    session.set_layer("gold")
    assert whose.text() == "In the layer gold."
    session.open_dataset("notes")
    assert not whose.isVisible()
