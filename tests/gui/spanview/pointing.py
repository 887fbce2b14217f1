"""Pointing at the words of a span view with the mouse."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from tests.gui.driving import settle

PLAIN = Qt.KeyboardModifier.NoModifier


def point(view, words, share=0.5, after=0):
    """A point in the viewport, a share of the way across some words."""
    start = view.text.index(words, after)
    rect = view.extent_rect(start, start + len(words))
    return QPoint(round(rect.left() + share * rect.width()), round(rect.center().y()))


def caption_point(view, mark):
    """The middle of a mark's first caption in the viewport, or None if that is out of sight."""
    for row in view.page.rows():
        for tag in row.line.tags:
            if tag.mark == mark:
                middle = QPointF(
                    sum(tag.caption_box) / 2, row.lane_top(tag) + row.layout.typeface.tag_height / 2
                )
                return (middle - view.to_column(QPointF())).toPoint()
    return None


def drag(view, start, end, modifiers=PLAIN):
    QTest.mousePress(view.viewport(), Qt.MouseButton.LeftButton, modifiers, start)
    QTest.mouseMove(view.viewport(), (start + end) / 2)
    QTest.mouseMove(view.viewport(), end)
    QTest.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, modifiers, end)
    settle()


def sweep(view, words, modifiers=PLAIN, after=0):
    """Drag over some words as carelessly as a person would."""
    drag(view, point(view, words, 0.15, after), point(view, words, 0.85, after), modifiers)


def selected(view):
    return [view.text[start:end] for start, end in view.pieces]
