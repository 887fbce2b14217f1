"""The window: the welcome page or one open project."""

import gc
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from evalstudio.core.changes import Change
from evalstudio.core.errors import EvalStudioError, SaveError
from evalstudio.core.flags import write_for_window
from evalstudio.core.shortages import shortage
from evalstudio.gui import alerts, files, jobs, theme
from evalstudio.gui.conditions import offer_what_applies
from evalstudio.gui.dialogs.damaged import DamagedDialog
from evalstudio.gui.dialogs.projects import (
    CopyDialog,
    NameDialog,
    NewProjectDialog,
    RestoreDialog,
)
from evalstudio.gui.dialogs.saving import choose_copy
from evalstudio.gui.file_drops import FileDrops
from evalstudio.gui.keyguard import key_guard
from evalstudio.gui.pane import Pane
from evalstudio.gui.preferences import preference, remember
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import column
from evalstudio.gui.widgets.layout import panel, stack
from evalstudio.gui.window.commands import WindowCommands
from evalstudio.gui.window.handout import are_own_handouts, notify_of_flagged_gold
from evalstudio.gui.window.menus import Menus
from evalstudio.gui.window.safety import SaveMonitor
from evalstudio.gui.window.welcome import Welcome, note_recent
from evalstudio.gui.window.workspace import Workspace
from evalstudio.gui.workers import work
from evalstudio.project.project import Project
from evalstudio.project.user import user_name
from evalstudio.store.damage import DamagedError
from evalstudio.store.file import needs_upgrade

_TIMEOUT = 1.5
"""Seconds to wait for another program's lock. The window is frozen meanwhile, so it is short."""
_UPGRADED_AT_ONCE = 2_000_000
"""Bytes. The upgrade of a larger file would hold up the window."""


class Window(QMainWindow, jobs.FollowsJobs):
    def __init__(self) -> None:
        super().__init__()
        # Opening a long document makes tens of thousands of objects, and by default each such burst sets off
        # a full collection.
        gc.set_threshold(50_000)
        write_for_window()
        theme.apply()
        self.session: Session | None = None
        self.workspace: Workspace | None = None
        self.monitor: SaveMonitor | None = None
        self._bugs: set[str] = set()
        self._commands = WindowCommands(self)
        self.commands = self._commands.actions
        self.menus = Menus(self)
        self.banner = alerts.Banner(partial(self.save_copy, go_there=True))
        self.welcome = Welcome(self.commands, self.open_project, self.take_files)
        self._stack = stack(self.welcome)
        middle = panel(column(self.banner, self._stack, spacing=0, grow=self._stack))
        self.setCentralWidget(middle)
        self.notice = alerts.Notice(self)
        key_guard().refused.connect(self.notice.announce)
        FileDrops(self)
        self.setWindowIcon(theme.app_icon())
        if not self.restoreGeometry(QByteArray.fromHex(preference("geometry", "").encode())):
            self.resize(1366, 740)
            if (
                self.screen().availableGeometry().width() <= 1440
                and QApplication.platformName() != "offscreen"
            ):
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self._show_state()

    @property
    def pane(self) -> Pane | None:
        return self.workspace.frame.pane if self.workspace and self.workspace.frame else None

    def tab(self, name: str) -> QWidget:
        """Bring a tab to the front, and return its page."""
        assert self.workspace is not None
        self.workspace.open_tab(name)
        return self.workspace.page(name)

    def open_project(self, path: Path, dataset: str = "") -> bool:
        """Returns whether it is open now. A large file of an older format opens once it is upgraded."""
        if not needs_upgrade(path):
            return self._open_at_once(path, dataset)

        def open_upgraded() -> bool:
            if is_open := self._open_at_once(path, dataset):
                self.notice.announce(
                    "Upgraded, after a backup. Earlier versions of EvalStudio cannot open it."
                )
            return is_open

        if path.stat().st_size <= _UPGRADED_AT_ONCE:
            return open_upgraded()
        self.close_project()
        job = jobs.start(self, work.upgrade, path).then(
            lambda _: self.session or open_upgraded(), self.report
        )
        self.welcome.progress.follow(job, f"Backing up {path.name}, and upgrading it for this version")
        return False

    def _open_at_once(self, path: Path, dataset: str) -> bool:
        try:
            project = Project(path, timeout=_TIMEOUT)
        except DamagedError as error:
            self.report(error)
            return False
        except EvalStudioError as error:
            alerts.Message(self, "The project cannot be opened", str(error)).open()
            return False
        self.close_project()
        note_recent(project.path)
        session = self.session = Session(project, self, self.ask_name)
        self.workspace = Workspace(session, self.commands)
        self.monitor = SaveMonitor(session, self.banner)
        session.noticed.connect(self.notice.announce)
        session.reported.connect(self.report)
        session.import_wanted.connect(lambda role: self.import_files(role=role))
        session.dataset_changed.connect(self._show_state)
        session.changed.connect(self._follow)
        session.blind_changed.connect(self._commands.show_history)
        session.runs_changed.connect(self._commands.show_history)
        self.workspace.rearranged.connect(self._offer_commands)
        self._stack.addWidget(self.workspace)
        self._stack.setCurrentWidget(self.workspace)
        names = [known.name for known in project.datasets()]
        last_datasets: dict[str, str] = preference("datasets", {})
        wanted = dataset or last_datasets.get(str(project.path))
        with session.guard():
            session.open_dataset(wanted if wanted in names else next(iter(names), None))
        self._show_state()
        if not (user_name() or session.annotator) and self.workspace.guidelines.text.isVisibleTo(self):
            self.notice.announce("New here? Start with the guidelines, on the right.")
        return True

    def close_project(self) -> None:
        session, workspace, monitor = self.session, self.workspace, self.monitor
        if session is None or workspace is None or monitor is None:
            return
        workspace.leave()
        session.bookmarks.save()
        last_datasets: dict[str, str] = preference("datasets", {})
        last_datasets.pop(str(session.project.path), None)
        last_datasets[str(session.project.path)] = session.dataset_name
        remember("datasets", dict(list(last_datasets.items())[-20:]))
        for child in (session, workspace):
            for worker in child.findChildren(jobs.Worker):
                worker.close()
        monitor.stop()
        self.notice.hide()
        session.blockSignals(True)
        workspace.clear()
        self._stack.removeWidget(workspace)
        workspace.hide()
        self.session = self.workspace = self.monitor = None
        # Timers of the pages may still fire before Qt deletes them, so the file closes last.
        workspace.deleteLater()
        session.deleteLater()
        project = session.project
        session.destroyed.connect(lambda: project.close())  # noqa: PLW0108 - Qt would pass the object
        self._show_state()

    def report(self, error: BaseException) -> None:
        """Tell the user of an error of any kind, and keep running."""
        parent = QApplication.activeModalWidget() or self
        error = shortage(error) or error
        if isinstance(error, DamagedError):
            if not any(dialog.isVisible() for dialog in self.findChildren(DamagedDialog)):
                damaged = DamagedDialog(self, error)
                damaged.rescued.connect(self.open_project)
                damaged.open()
        elif isinstance(error, SaveError) and self.monitor is not None:
            self.monitor.failed(error)
        elif isinstance(error, EvalStudioError):
            if not any(dialog.isVisible() for dialog in self.findChildren(alerts.Message)):
                alerts.Message(parent, "That could not be done", str(error)).open()
        else:
            entry = alerts.log(error)
            # A fault in painting or in a timer comes again and again; once is enough.
            if (trace := entry.partition("\n")[2]) in self._bugs:
                self.notice.announce("The same fault happened again. It is in the log.")
            else:
                self._bugs.add(trace)
                alerts.BugDialog(parent, entry).open()

    def import_files(
        self, paths: Sequence[Path] = (), pasted: str | None = None, role: str | None = None
    ) -> None:
        """Open the import dialog, after making a project if none is open."""
        from evalstudio.gui.dialogs.importing import ImportDialog

        if self.session is not None:
            dialog = ImportDialog(self.session, paths, pasted, role)
            dialog.projects_given.connect(self.take_files)
            dialog.open()
        else:
            self.new_project(paths[0].stem if paths else "", lambda: self.import_files(paths, pasted, role))

    def take_files(self, paths: Sequence[Path]) -> None:
        """Import files, open a project, or merge hand-outs that have come back."""
        if paths[0].suffix.lower() != files.SUFFIX:
            self.import_files(paths)
        elif self.session is not None and are_own_handouts(self.session, paths):
            from evalstudio.gui.team.merging import MergeDialog

            MergeDialog(self.session, paths).open()
        else:
            self.open_project(paths[0])

    def save_copy(self, go_there: bool = False) -> None:
        assert self.session is not None
        project, dataset = self.session.project, self.session.dataset_name
        target = choose_copy(self, project)
        if target is None:
            return
        saved = partial(self.notice.announce, f"Saved a copy as {target}.")
        if not (go_there or project.store.file.trouble()):
            dialog = CopyDialog(self.session, target)
            dialog.accepted.connect(saved)
            dialog.open()
            return
        # The file may be gone, and then only this process can still read it.
        try:
            project.save_copy(target, overwrite=True)
        except EvalStudioError as error:
            alerts.Message(self, "The copy was not saved", str(error)).open()
            return
        if go_there and self.open_project(target, dataset):
            self.notice.announce(f"You are now working in {target}.")
        else:
            saved()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if files.dropped(event.mimeData()) or (event.source() is None and event.mimeData().hasText()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = files.dropped(event.mimeData())
        event.acceptProposedAction()
        if not paths:
            self.import_files(pasted=event.mimeData().text())
        else:
            self.take_files(paths)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.notice.place()

    def closeEvent(self, event: QCloseEvent) -> None:
        remember("geometry", bytes(self.saveGeometry().toHex().data()).decode())
        # The last backup of a large project takes a moment, which need not be spent before a frozen window.
        self.hide()
        self.close_project()
        for worker in self.findChildren(jobs.Worker):
            worker.close()
        super().closeEvent(event)

    def _show_state(self) -> None:
        session = self.session
        self._commands.follow_project()
        if session is None:
            self.setWindowTitle("EvalStudio")
            self.welcome.refresh()
            self._stack.setCurrentWidget(self.welcome)
        else:
            self.setWindowTitle(f"{session.project.path.stem} – EvalStudio")
        self._offer_commands()

    def _offer_commands(self) -> None:
        offer_what_applies(self, self.session)
        self.menus.refresh()

    def follow_job(self, change: Change) -> None:
        if self.session is not None:
            self.session.catch_up(change)

    def _follow(self, change: Change) -> None:
        assert self.session is not None
        self._commands.show_history()
        notify_of_flagged_gold(self.session, change)

    def new_project(self, name: str = "", then: Callable[[], object] = lambda: None) -> None:
        dialog = NewProjectDialog(self, name)
        dialog.created.connect(lambda path: self.open_project(path) and then())
        dialog.open()

    def open_sample(self) -> None:
        from evalstudio.project.sample import sample_path

        path = sample_path()
        if path.exists():
            self.open_project(path)
            return
        self.close_project()
        self.commands["sample"].setEnabled(False)
        job = jobs.start(self, work.make_sample, path).then(self.open_project, self.report)
        self.welcome.progress.follow(job, "Making the sample project")
        job.ended.connect(partial(self.commands["sample"].setEnabled, True))

    def restore(self, workspace: Workspace) -> None:
        dialog = RestoreDialog(workspace.session)
        dialog.restored.connect(self._reopen)
        dialog.open()

    def _reopen(self, backup_time: str) -> None:
        if self.session and self.open_project(self.session.project.path, self.session.dataset_name):
            self.notice.announce(f"Restored the backup of {backup_time}.")

    def ask_name(self) -> str:
        NameDialog(self).exec()
        return user_name()
