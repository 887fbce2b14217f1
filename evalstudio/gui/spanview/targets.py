"""Choosing a mark by typing the letters that appear on it."""

from collections.abc import Callable
from string import ascii_uppercase
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from evalstudio.gui.keyguard import ENTER
from evalstudio.gui.spanview.marks import Mark, MarkTest

if TYPE_CHECKING:
    from evalstudio.gui.spanview.view import SpanView

Key = Qt.Key
_LETTERS = "ASDFGHJKLERUIWOTYCVNMBPQXZ"
_STEPS: dict[int, bool] = {
    Key.Key_Tab: True,
    Key.Key_Right: True,
    Key.Key_Backtab: False,
    Key.Key_Left: False,
}
_SCROLLS: dict[int, float] = {
    Key.Key_Down: 0.25,
    Key.Key_Up: -0.25,
    Key.Key_PageDown: 0.8,
    Key.Key_PageUp: -0.8,
}
_CHORDS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)


def letter_codes(count: int) -> list[str]:
    """As many as possible of one letter, and the rest of two. None is the start of another."""
    prefixes = min(-(-max(count - len(_LETTERS), 0) // (len(_LETTERS) - 1)), len(_LETTERS))
    singles, firsts = _LETTERS[: len(_LETTERS) - prefixes], _LETTERS[len(_LETTERS) - prefixes :]
    return [*singles, *(first + second for first in firsts for second in _LETTERS)][:count]


class TargetChoice(QObject):
    """While it is active it takes the view's plain keys, so that a letter labels nothing by mistake."""

    changed = Signal()
    """It has begun or ended."""

    def __init__(self, view: "SpanView") -> None:
        super().__init__(view)
        self._view = view
        self.source: Mark | None = None
        self.pointed: Mark | None = None
        """The mark that Tab has reached, which Enter takes."""
        self.fits: MarkTest = bool
        self._then: Callable[[Mark], object] = bool
        self._search: Callable[[], object] = bool
        self._typed = ""

    def begin(
        self, source: Mark, fits: MarkTest, then: Callable[[Mark], object], search: Callable[[], object]
    ) -> None:
        """`search` takes over at `/`."""
        self.source, self.fits, self._then, self._search = source, fits, then, search
        self._view.setFocus()
        self._view.installEventFilter(self)
        self._view.viewport().installEventFilter(self)
        self._view.viewport().update()
        self.changed.emit()

    def end(self) -> None:
        if self.source is not None:
            self.source, self.pointed, self._typed = None, None, ""
            self._view.removeEventFilter(self)
            self._view.viewport().removeEventFilter(self)
            self._view.viewport().update()
            self.changed.emit()

    def hints(self) -> list[tuple[Mark, str]]:
        """The marks in sight that fit, the nearest first, each with the letters that are still to type."""
        if (source := self.source) is None:
            return []
        page = self._view.page
        seen = {
            id(tag.mark): tag.mark
            for row in page.rows()
            for tag in row.line.tags
            if -page.typeface.em < row.lane_top(tag) < page.height - 4 and self.fits(tag.mark)
        }
        marks = sorted(seen.values(), key=lambda mark: abs(mark.start - source.start))
        coded = zip(marks, letter_codes(len(marks)), strict=False)
        return [(mark, code[len(self._typed) :]) for mark, code in coded if code.startswith(self._typed)]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.FocusOut:
            self.end()
        elif kind == QEvent.Type.MouseButtonPress and isinstance(event, QMouseEvent):
            mark = self._view.mark_at(event.position())
            self._take(mark) if mark and self.fits(mark) else self.end()
            return True
        elif isinstance(event, QKeyEvent) and not event.modifiers() & _CHORDS:
            if kind == QEvent.Type.KeyPress:
                self._press(event)
            event.accept()
            return kind != QEvent.Type.KeyRelease
        return False

    def _press(self, event: QKeyEvent) -> None:
        view, key = self._view, event.key()
        if key == Key.Key_Escape:
            source = self.source
            self.end()
            if source and not view.in_sight(source.start, source.end):
                view.reveal(source.start)
        elif key == Key.Key_Slash:
            self.end()
            self._search()
        elif key in ENTER and self.pointed:
            self._take(self.pointed)
        elif key in _STEPS:
            self._typed, self.pointed = (
                "",
                view.marks.step(self.pointed or self.source or 0, _STEPS[key], self.fits),
            )
            if self.pointed:
                view.reveal(self.pointed.start)
        elif key in _SCROLLS:
            self._typed = ""
            view.scroll_by(_SCROLLS[key] * view.page.height)
        elif key == Key.Key_Backspace:
            self._typed = ""
        elif key < 128 and chr(key) in ascii_uppercase and not event.isAutoRepeat():
            self._type(chr(key))
        view.viewport().update()

    def _type(self, letter: str) -> None:
        matches = [(mark, code) for mark, code in self.hints() if code[0] == letter]
        if matches and matches[0][1] == letter:
            self._take(matches[0][0])
        elif matches:
            self._typed = letter

    def _take(self, mark: Mark) -> None:
        self.end()
        self._then(mark)
