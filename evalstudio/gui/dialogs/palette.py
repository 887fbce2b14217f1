"""Finding any command, or a dataset, by typing part of its name."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from evalstudio.gui import theme
from evalstudio.gui.actions import available, commands
from evalstudio.gui.keyguard import ENTER
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import SearchField, Text, column
from evalstudio.gui.widgets.rows import ListRow, RowDelegate, add_row

_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_ROW, _ROWS = 32, 11
_Entry = tuple[ListRow, Callable[[], object]]


class CommandPalette(QDialog):
    def __init__(self, window: QWidget, session: Session | None) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Find a command")
        theme.styled(self, "palette")
        self._window = window
        order = {name: place for place, name in enumerate(commands())}
        actions = [action for action in available(window) if action.isEnabled()]
        actions.sort(key=lambda action: (action.owner is window, order.get(action.command.name, len(order))))
        self._entries: list[_Entry] = [
            (
                ListRow(action.title, "", action.command.icon, note=action.command.menu, key=action.key),
                action.trigger,
            )
            for action in actions
            if action.command.name != "window.palette"
        ]
        if session is not None:
            self._entries += [
                (
                    ListRow(f"Go to {dataset.name}", note="Dataset"),
                    partial(session.open_dataset, dataset.name),
                )
                for dataset in session.project.datasets()
            ]
        self._shown: list[_Entry] = []
        self.search = SearchField("Find a command")
        self.search.textChanged.connect(self._filter)
        self.list = theme.styled(QListWidget(), "bare")
        self.list.setAccessibleName("Commands")
        self.list.setItemDelegate(RowDelegate(self.list, height=_ROW))
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setMouseTracking(True)
        self.list.clicked.connect(self._run)
        self.nothing = Text("  No command on this page has that name.", "muted")
        self.setLayout(column(self.search, self.list, self.nothing, margins=10))
        self.setFixedWidth(580)
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 80)))
        self._filter("")
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _MOVES:
            self.list.keyPressEvent(event)
            event.accept()
        elif event.key() in ENTER:
            self._run()
        else:
            super().keyPressEvent(event)

    def _filter(self, query: str) -> None:
        words = query.casefold().split()
        self._shown = [
            entry
            for entry in self._entries
            if all(word in f"{entry[0].title} {entry[0].note}".casefold() for word in words)
        ]
        if words:
            self._shown.sort(key=lambda entry: (entry[0].title.casefold() + words[0]).index(words[0]) > 0)
        self.list.clear()
        for shown, _ in self._shown:
            add_row(self.list, shown)
        self.list.setCurrentRow(0)
        self.list.setVisible(bool(self._shown))
        self.nothing.setVisible(not self._shown)
        self.setFixedHeight(60 + _ROW * min(max(len(self._shown), 1), _ROWS))

    def _run(self) -> None:
        if self._shown:
            # Once this has closed, so that the focus is back where the command expects it.
            QTimer.singleShot(0, self._window, self._shown[self.list.currentRow()][1])
            self.accept()
