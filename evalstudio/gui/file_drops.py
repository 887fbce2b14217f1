"""Files that are dropped on a text field go to its window. Qt would type their addresses into the field."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QDragEnterEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTextEdit, QWidget

from evalstudio.gui import files

_REFUSING = "refusing_files"


class FileDrops(QObject):
    """It watches the system's window, which hears of a drag before Qt chooses the widget that takes it."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, QWidget):
            # The system's window is made when the widget is first shown.
            if event.type() == QEvent.Type.Show:
                watched.windowHandle().installEventFilter(self)
                watched.removeEventFilter(self)
        elif isinstance(event, QDragEnterEvent):
            refusing = bool(files.dropped(event.mimeData()))
            for field in self._fields():
                if field.acceptDrops() or field.property(_REFUSING):
                    field.setProperty(_REFUSING, refusing)
                    field.setAcceptDrops(not refusing)
        return False

    def _fields(self) -> list[QWidget]:
        window = self.parent()
        assert window is not None
        editors = [*window.findChildren(QTextEdit), *window.findChildren(QPlainTextEdit)]
        return [*window.findChildren(QLineEdit), *editors, *(editor.viewport() for editor in editors)]
