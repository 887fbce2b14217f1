"""Informing the user: a brief notice, a banner that stays, a message, and the dialog and log for bugs."""

import platform
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QDesktopServices
from PySide6.QtWidgets import QApplication, QFrame, QPlainTextEdit, QWidget

from evalstudio.gui import theme
from evalstudio.gui.fonts import code_font
from evalstudio.gui.widgets import Dialog, Text, button, row
from evalstudio.gui.widgets.text import Picture
from evalstudio.home import home

_LARGEST_LOG = 1_000_000
_ABOVE_BARS = 108
"""Pixels. A notice clears the two bars at the foot of a pane, which hold its hint and its buttons."""


class Notice(Text):
    """A sentence that floats near the foot of the window for a few seconds."""

    def __init__(self, window: QWidget) -> None:
        super().__init__("", "notice")
        self.setParent(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def announce(self, text: str) -> None:
        self.say(text)
        self.place()
        self.raise_()
        self._timer.start(min(12_000, 2000 + 50 * len(text)))
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def place(self) -> None:
        window = self.window()
        self.setWordWrap(False)
        width = min(self.sizeHint().width() + 2, 640, window.width() - 40)
        self.setWordWrap(True)
        height = self.heightForWidth(width)
        self.setGeometry((window.width() - width) // 2, window.height() - height - _ABOVE_BARS, width, height)


class Banner(QFrame):
    """Says that edits cannot be saved, or that one was not."""

    dismissed = Signal()

    def __init__(self, save_copy: Callable[[], object]) -> None:
        super().__init__()
        theme.styled(self, "banner")
        self.setAccessibleName("Saving problem")
        self.text = Text(wrap=True)
        self.copy = button("Save a copy and go on there…", save_copy, "content-save-outline")
        self.dismiss = button("Dismiss", self.dismissed.emit)
        parts = Picture("alert-circle-outline", 22, "bad"), self.text, self.copy, self.dismiss
        self.setLayout(row(*parts, spacing=12, margins=(16, 8, 16, 8), grow=self.text))
        self.hide()

    def say(self, text: str) -> None:
        if text and text != self.text.text():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))
        self.text.setText(text)
        self.setVisible(bool(text))


class Message(Dialog):
    def __init__(self, parent: QWidget | None, title: str, text: str) -> None:
        super().__init__(parent, title)
        self.text = Text(text[:3000], wrap=True, selectable=True)
        self.body.addWidget(self.text)
        self.cancel.setDefault(True)


class ExportedDialog(Message):
    """Says where a file went, and what its reader should know."""

    def __init__(self, parent: QWidget, path: Path, notes: Sequence[str]) -> None:
        super().__init__(parent, f"Exported {path.name if path.exists() else path.stem}", "\n\n".join(notes))
        self.hint.say(f"It is in {path.parent}")
        self.buttons.insertWidget(
            0, button("Show the folder", lambda: show_in_system(path.parent), "folder-outline")
        )
        self.cancel.setFocus()


class BugDialog(Dialog):
    def __init__(self, parent: QWidget | None, details: str) -> None:
        hint = "This is a fault in EvalStudio. Every edit that you have seen is saved, and you can go on."
        super().__init__(parent, "Something went wrong", hint=hint)
        self.details = QPlainTextEdit(details, readOnly=True)
        self.details.setAccessibleName("Details")
        self.details.document().setDefaultFont(code_font())
        self.add_body(
            self.details, Text(f"The details are also in {log_file()}", "muted", wrap=True, selectable=True)
        )
        self.buttons.insertWidget(
            0, button("Copy the details", lambda: QApplication.clipboard().setText(details), "content-copy")
        )
        self.cancel.setDefault(True)
        self.resize(720, 440)


def log_file() -> Path:
    return home() / "errors.log"


def log(error: BaseException) -> str:
    """Add an error to the log, if that can be written, and return the entry."""
    entry = (
        f"{datetime.now():%Y-%m-%d %H:%M:%S}, Python {platform.python_version()} on {platform.platform()}\n"
        + "".join(traceback.format_exception(error))
    )
    with suppress(OSError):
        file = log_file()
        if file.exists() and file.stat().st_size > _LARGEST_LOG:
            file.replace(file.with_suffix(".old.log"))
        with file.open("a", encoding="utf-8", errors="backslashreplace") as out:
            out.write(entry + "\n")
    return entry


def show_in_system(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))
