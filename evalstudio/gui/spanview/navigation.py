"""The arrow keys, Home, End, Page Up and Page Down, which depend on where the lines break."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from evalstudio.core.items import Extent
from evalstudio.gui.spanview.selection import Selection

if TYPE_CHECKING:
    from evalstudio.gui.spanview.view import SpanView

Key = Qt.Key
_ARROWS = (Key.Key_Left, Key.Key_Right, Key.Key_Up, Key.Key_Down)
_PAGES = (Key.Key_PageUp, Key.Key_PageDown)


def navigate(view: "SpanView", event: QKeyEvent) -> bool:
    """Move the selection, or extend it with Shift. Returns whether the key was handled."""
    key, modifiers = event.key(), event.modifiers()
    if (
        key not in (*_ARROWS, *_PAGES, Key.Key_Home, Key.Key_End)
        or modifiers & Qt.KeyboardModifier.AltModifier
    ):
        return False
    extend = bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
    whole_text = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
    page, units, selection = view.page, view.units, view.selection
    if selection and not extend:
        selection = Selection(selection.anchor, selection.focus, view.held)
    offset = selection.focus[0] if selection else view.first_in_sight()
    layout, line = page.line_of(offset)
    unit: Extent | None
    if key == Key.Key_Home:
        unit = units.near(0 if whole_text else line.start)
    elif key == Key.Key_End:
        unit = units.before(len(view.text) if whole_text else line.end)
    elif key in _PAGES:
        before = page.position
        view.scroll_by((page.height - 2 * page.typeface.line_height) * (1 if key == Key.Key_PageDown else -1))
        at_end = page.position == before and key == Key.Key_PageDown
        unit = (
            units.before(len(view.text))
            if at_end
            else units.near(page.row_at(page.typeface.line_height).line.start)
        )
    elif selection is None:
        unit = units.near(offset)
    elif key in (Key.Key_Up, Key.Key_Down):
        unit = _beyond_line(view, selection.focus, forward=key == Key.Key_Down)
    else:
        unit = selection.moved(units, (key == Key.Key_Right) != layout.right_to_left, extend).focus
    if unit:
        view.set_selection(selection.at(unit, extend) if selection else Selection(unit, unit))
        if key not in _PAGES or page.row_of(unit[0]) is None:
            view.reveal(unit[0])
    return True


def _beyond_line(view: "SpanView", focus: Extent, forward: bool) -> Extent | None:
    """The unit straight above or below, on the nearest line that has any."""
    layout, line = view.page.line_of(focus[0])
    boxes = layout.line_boxes(line, *focus)
    x = sum(boxes[0]) / 2 if boxes else 0
    for layout, line in view.page.lines_beyond(focus[0], forward):
        if units := [unit for unit in view.units.within(line.start, line.end) if unit != focus]:
            offset = layout.offset_at(line, x, on_character=True)
            return next((unit for unit in units if unit[1] > offset), units[-1])
    return None
