"""Dialogs that bring a whole scheme in: a ready-made one, or another dataset's."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QWidget

from evalstudio.annotations.scheme import Scheme
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Dialog, Text
from evalstudio.project.annotation.scheme_transfer import label_presets

_NAMES_SHOWN = 30


class _SchemeChoice(Dialog):
    """A list of schemes by title, and under it the names in the chosen one."""

    def __init__(self, parent: QWidget, title: str, verb: str, hint: str, schemes: Mapping[str, Scheme]):
        super().__init__(parent, title, verb, hint)
        self._schemes = list(schemes.values())
        self.sets = QListWidget()
        self.sets.setAccessibleName("Schemes")
        self.sets.ensurePolished()
        self.sets.addItems(list(schemes))
        self.sets.setFixedHeight(130)
        self._names = Text("", wrap=True)
        self._names.setMinimumHeight(60)
        self._names.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.add_body(self.sets, self._names)
        self.sets.currentRowChanged.connect(self._show)
        self.sets.itemDoubleClicked.connect(self.accept)
        self.sets.setCurrentRow(0)
        self.sets.setFocus()

    def _show(self, index: int) -> None:
        names = [entry.name for entry in self._schemes[index].entries]
        self._names.setText(", ".join(names[:_NAMES_SHOWN] + ["…"] * (len(names) > _NAMES_SHOWN)))


class PresetDialog(_SchemeChoice):
    def __init__(self, parent: QWidget, session: Session) -> None:
        hint = "Each label can be renamed, merged or removed afterwards."
        schemes = {preset.title: preset.scheme for preset in label_presets().values()}
        super().__init__(parent, "Add a ready-made set of labels", "Add", hint, schemes)
        self._session = session

    def submit(self) -> None:
        name = list(label_presets())[self.sets.currentRow()]
        self._session.project.add_label_preset(self._session.dataset_name, name)


class CopySchemeDialog(_SchemeChoice):
    def __init__(self, parent: QWidget, session: Session, schemes: Mapping[str, Scheme]) -> None:
        hint = "What has the same name here is updated, the rest is added, and nothing is removed."
        super().__init__(parent, "Copy another dataset's scheme", "Copy", hint, schemes)
        self._session, self._datasets = session, list(schemes)
        self.notes: list[str] = []

    def submit(self) -> None:
        source = self._datasets[self.sets.currentRow()]
        self.notes = self._session.project.copy_scheme(self._session.dataset_name, source)
