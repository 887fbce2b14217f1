"""The commands that work everywhere in the window."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from evalstudio import __version__
from evalstudio.gui import alerts, files, theme
from evalstudio.gui.actions import bind
from evalstudio.gui.dialogs.datasets import DatasetDialog, NewDatasetDialog
from evalstudio.gui.dialogs.keys import KeysDialog
from evalstudio.gui.dialogs.layers import LayersDialog
from evalstudio.gui.dialogs.palette import CommandPalette
from evalstudio.gui.dialogs.projects import ForgetHistoryDialog
from evalstudio.gui.window.workspace import Workspace
from evalstudio.home import home
from evalstudio.project.user import user_name
from evalstudio.store.long_steps import unfinished_steps

if TYPE_CHECKING:
    from evalstudio.gui.window.main import Window

_TABS = 7


class WindowCommands:
    """Binds those of `resources/keys/window.toml`."""

    def __init__(self, window: "Window") -> None:
        self._window = window
        anywhere: dict[str, Callable[[], object]] = {
            "new": window.new_project,
            "open": self._choose_project,
            "sample": window.open_sample,
            "import": window.import_files,
            "paste": lambda: window.import_files(pasted=QApplication.clipboard().text()),
            "ratings": self._measure_ratings,
            "quit": window.close,
            "name": self._change_name,
            "zoom_in": partial(self._zoom, 1),
            "zoom_out": partial(self._zoom, -1),
            "zoom_reset": partial(theme.set_zoom, 1.0),
            "theme": lambda: theme.set_theme("light" if theme.colours().dark else "dark"),
            "system_theme": partial(theme.set_theme, "system"),
            "palette": lambda: CommandPalette(window, window.session).show(),
            "keys": lambda: KeysDialog(window).open(),
            "log": self._show_log,
            "about": self._about,
        }
        in_workspace: dict[str, Callable[[Workspace], object]] = {
            "close": lambda _: window.close_project(),
            "copy": lambda _: window.save_copy(),
            "restore": window.restore,
            "forget": lambda space: ForgetHistoryDialog(space.session).open(),
            "undo": lambda space: space.session.undo(),
            "redo": lambda space: space.session.redo(),
            "dataset": lambda space: NewDatasetDialog(space.session).open(),
            "sidebar": Workspace.arrange,
            "side": Workspace.arrange,
            "export": lambda space: space.after_unblinding(partial(self._export, space)),
            "search": self._search,
            "settings": lambda space: DatasetDialog(space.session).open(),
            "layers": lambda space: space.after_unblinding(lambda: LayersDialog(space.session).open()),
            "remove": lambda space: space.session.remove_dataset(),
            "next_dataset": lambda space: space.session.step_dataset(1),
            "previous_dataset": lambda space: space.session.step_dataset(-1),
            **{f"tab{index + 1}": partial(Workspace.show_tab_at, index=index) for index in range(_TABS)},
        }
        anywhere |= {name: partial(self._in_workspace, run) for name, run in in_workspace.items()}
        self.actions = {name: bind(window, f"window.{name}", run) for name, run in anywhere.items()}
        for name in ("sidebar", "side"):
            self.actions[name].setCheckable(True)
            self.actions[name].setChecked(True)

    def follow_project(self) -> None:
        if self._window.session is None:
            for index in range(_TABS):
                self.actions[f"tab{index + 1}"].setVisible(False)
        else:
            self.show_history()

    def show_history(self) -> None:
        assert self._window.session is not None
        project = self._window.session.project
        for name, step in (
            ("undo", project.store.history.undo_description()),
            ("redo", project.store.history.redo_description()),
        ):
            title = name.capitalize()
            title = f"{title}: {self._window.session.masked(step)[:60]}" if step else title
            if title != self.actions[name].title:
                self.actions[name].set_title(title)
            self.actions[name].setEnabled(bool(step or (name == "undo" and unfinished_steps(project.path))))

    def _in_workspace(self, run: Callable[[Workspace], object]) -> None:
        if self._window.workspace is not None:
            with self._window.workspace.session.guard():
                run(self._window.workspace)

    def _choose_project(self) -> None:
        if path := files.choose_file(self._window, "Open a project", files.PROJECTS):
            self._window.open_project(path)

    def _measure_ratings(self) -> None:
        from evalstudio.gui.team.ratings import choose_ratings

        choose_ratings(self._window)

    def _export(self, workspace: Workspace) -> None:
        from evalstudio.gui.dialogs.exporting import ExportDialog

        ExportDialog(workspace.session).open()

    def _search(self, workspace: Workspace) -> None:
        self.actions["sidebar"].setChecked(True)
        workspace.arrange()
        workspace.sidebar.search.setFocus()
        workspace.sidebar.search.selectAll()

    def _change_name(self) -> None:
        before = user_name()
        if (
            self._window.ask_name() != before
            and self._window.session
            and self._window.session.layer == before
        ):
            self._window.session.set_layer("")

    def _zoom(self, by: int) -> None:
        index = min(range(len(theme.ZOOMS)), key=lambda index: abs(theme.ZOOMS[index] - theme.zoom()))
        theme.set_zoom(theme.ZOOMS[min(max(index + by, 0), len(theme.ZOOMS) - 1)])
        self._window.notice.announce(f"Text size {theme.zoom():.0%}")

    def _show_log(self) -> None:
        if alerts.log_file().exists():
            alerts.show_in_system(alerts.log_file())
        else:
            self._window.notice.announce("The log is empty: nothing has gone wrong.")

    def _about(self) -> None:
        text = (
            "Annotate, judge and score language data offline. Free software under the MIT licence; "
            f"the window uses Qt under the LGPL.\n\nYour settings, backups and log are in {home()}"
        )
        alerts.Message(self._window, f"EvalStudio {__version__}", text).open()
