"""Using the window as a person does: keys go to whatever has the focus, and clicks to what is on screen."""

import time

from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QMainWindow

from evalstudio.gui.dialogs.saving import ReplaceDialog


def settle():
    """Let pending events run, and give the keyboard to the topmost dialog or window, as a desktop would."""
    QApplication.processEvents()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    shown = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    front = QApplication.activeModalWidget() or QApplication.activeWindow()
    if front not in shown:
        front = next((each for each in shown if isinstance(each, QMainWindow)), None)
    if front is not None and QApplication.activeWindow() is not front:
        front.activateWindow()
        QTest.qWaitForWindowActive(front, 2000)
    QApplication.processEvents()


def wait_until(condition, seconds=60):
    """Run the event loop until `condition()` is true, and return what it gave."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        QApplication.processEvents()
        time.sleep(0.005)
    settle()
    return result


def _focus():
    popup = QApplication.activePopupWidget()
    return (
        (popup and (popup.focusWidget() or popup))
        or QApplication.focusWidget()
        or QApplication.activeWindow()
    )


def press(*keys):
    """Press keys in Qt's spelling: `press("Ctrl+Z", "Shift+Right", "1", "P")`. `P` is the plain key."""
    for key in keys:
        settle()
        combination = QKeySequence(key)[0]
        assert combination.key() != Qt.Key.Key_unknown, f"no such key: {key}"
        QTest.keyClick(_focus(), combination.key(), combination.keyboardModifiers())
    settle()


_clock = 1000


def pause():
    """Let ten seconds go by on the clock of `strike`."""
    global _clock  # noqa: PLW0603
    _clock += 10_000


def strike(key, after=300, times=1, flagged=False):
    """A key with a time, `after` so many milliseconds. With `times` it is held, and repeats as under X11.

    Qt has `flagged` the repeats as such, or has missed them, as it does on a busy machine.
    """
    global _clock  # noqa: PLW0603
    combination = QKeySequence(key)[0]
    _clock += after
    for repeat in range(times):
        for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            settle()
            text = key.lower() * (len(key) == 1)
            event = QKeyEvent(
                kind, combination.key(), combination.keyboardModifiers(), text, flagged and repeat > 0
            )
            _clock += 30 * (kind is QEvent.Type.KeyRelease)
            event.setTimestamp(_clock)
            QApplication.sendEvent(_focus(), event)
    settle()


def type_text(text):
    settle()
    for letter in text:
        if letter == "\n":
            QTest.keyClick(_focus(), Qt.Key.Key_Return)
        elif letter.isascii():
            QTest.keyClicks(_focus(), letter)
        else:
            QTest.sendKeyEvent(
                QTest.KeyAction.Click, _focus(), Qt.Key.Key_A, letter, Qt.KeyboardModifier.NoModifier
            )
    settle()


def click(widget, point=None, modifiers=Qt.KeyboardModifier.NoModifier):
    settle()
    assert widget.isVisible()
    assert widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, modifiers, point or widget.rect().center())
    settle()


def click_row(view, row, modifiers=Qt.KeyboardModifier.NoModifier):
    index = view.model().index(row, 0)
    view.scrollTo(index)
    click(view.viewport(), view.visualRect(index).center(), modifiers)


def find_button(parent, title):
    (found,) = [
        each for each in parent.findChildren(QAbstractButton) if each.isVisible() and each.text() == title
    ]
    return found


def open_dialogs(kind=QDialog):
    return [each for each in QApplication.topLevelWidgets() if isinstance(each, kind) and each.isVisible()]


def dialog(kind=QDialog):
    """The open dialog of a class, waiting for it if need be."""
    return wait_until(lambda: open_dialogs(kind), 30)[-1]


def when_asked(window, answer):
    """Call `answer` with the next dialog that opens: for one that holds up the key that opened it."""

    def look():
        if asking := open_dialogs():
            answer(asking[-1])
        else:
            QTimer.singleShot(10, window, look)

    look()


def answer_next_question(window, replace):
    """Say whether a file may be replaced. Returns a list that gains the question's title."""
    asked = []

    def look():
        if not (questions := open_dialogs(ReplaceDialog)):
            QTimer.singleShot(10, window, look)
            return
        asked.append(questions[0].windowTitle())
        click(questions[0].replace) if replace else press("Return")

    look()
    return asked


def drop(widget, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    entering = QDragEnterEvent(QPointF(20, 20), *how)
    QApplication.sendEvent(widget, entering)
    assert entering.isAccepted()
    QApplication.sendEvent(widget, QDropEvent(QPointF(20, 20), *how))
    settle()
