"""What to do with a project file that is damaged. The file itself is left as it is."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evalstudio.gui import alerts, files
from evalstudio.gui.dialogs.projects import backup_table
from evalstudio.gui.dialogs.saving import choose_new_project
from evalstudio.gui.widgets import Dialog, Text, button
from evalstudio.store.copies import recover, write_copy
from evalstudio.store.damage import DamagedError
from evalstudio.store.file import ProjectFile


class DamagedDialog(Dialog):
    rescued = Signal(object)
    """Carries the path of a new project to open."""

    def __init__(self, parent: QWidget, error: DamagedError) -> None:
        hint = f"{error.cause.capitalize()}. If there is an original, copy that again."
        verb = "Open the backup as a new file…" if error.backups else ""
        super().__init__(parent, f"{error.path.name} is damaged", verb, hint)
        self.setMinimumWidth(660)
        self._error, self._window = error, parent
        self.table = backup_table(error.backups)
        self.table.row_opened.connect(self.accept)
        self.body.addWidget(self.table if error.backups else Text("This computer has no backups of it."))
        self.recover = button("Recover what is left…", self._recover)
        self.buttons.insertWidget(0, self.recover)

    def submit(self) -> bool:
        place = self.table.current_row
        if place is None or not (target := self._choose("restored")):
            return False
        with ProjectFile(self._error.backups[place].path, upgrade=False) as backup:
            write_copy(backup, target)
        self.rescued.emit(target)
        return True

    def _recover(self) -> None:
        with self.showing_errors():
            if not (target := self._choose("recovered")):
                return
            gaps = recover(self._error.path, target)
            self.done(self.DialogCode.Accepted)
            self.rescued.emit(target)
            text = "The last edits may be missing, or only half there, so look them over. Undo starts afresh."
            lost = f" Rows were lost from: {', '.join(gaps).replace('_', ' ')}." if gaps else ""
            alerts.Message(self._window, f"Recovered as {target.name}", text + lost).open()

    def _choose(self, how: str) -> Path | None:
        return choose_new_project(self, f"{self._error.path.stem} {how}{files.SUFFIX}")
