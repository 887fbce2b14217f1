"""The scrolling surface under the span view: a column of text with its marks."""

from collections.abc import Sequence
from math import ceil, floor

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QRegion, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QWidget

from evalstudio.gui import theme
from evalstudio.gui.spanview.arc_painting import ArcPainter
from evalstudio.gui.spanview.layout import Typeface
from evalstudio.gui.spanview.marks import Colour
from evalstudio.gui.spanview.page import ScrollingText, VisibleLine
from evalstudio.gui.spanview.painting import Emphasis, RowPainter
from evalstudio.gui.spanview.scrollbar import TickedScrollBar

_WIDEST_COLUMN = 52
"""In ems: a longer line is hard to read."""
_MARGIN, _ARC_MARGIN = 24, 44
_INTO_GAP = 2
_OVERHANG = 3
"""How many pixels a letter may reach beyond its row."""

_RowPlace = tuple[float, float, int]
"""A row's top, its height, and the offset at which its text starts."""


def _place(row: VisibleLine) -> _RowPlace:
    return row.y, row.line.height, row.line.start


class Canvas(QAbstractScrollArea):
    """Follows the theme and the zoom. `scale` is the size of its text beside that of the main text."""

    laid_out = Signal()
    """`text_rect` may have changed."""

    def __init__(self, parent: QWidget | None = None, *, fitted: bool = False, scale: float = 1.0) -> None:
        super().__init__(parent)
        self._fitted = fitted
        self._scale = scale
        self._spare_lane = True
        self._margin = 10 if fitted else _MARGIN
        self._top = 6 if fitted else 16
        self._scrolling = False
        self._painted: dict[_RowPlace, object] = {}
        """How each row looked when it was last painted."""
        self._painted_shared: object = None
        self._bar = TickedScrollBar()
        theme.styled(self, "surface")
        self.setVerticalScrollBar(self._bar)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar that came and went would change the width, and with it every line.
        self.setVerticalScrollBarPolicy(
            Qt.ScrollBarPolicy.ScrollBarAlwaysOff if fitted else Qt.ScrollBarPolicy.ScrollBarAlwaysOn
        )
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._typeface = Typeface(theme.text_font(self._scale), self._spare_lane)
        self.page = ScrollingText("", self._typeface, self._column_width(), self._column_height())
        self._bar.valueChanged.connect(self._bar_moved)
        theme.on_change(self._change_typeface)

    @property
    def text(self) -> str:
        return self.page.text

    def set_spare_lane(self, spare: bool) -> None:
        """Without it, lines that have no marks lie closer together, for plain reading."""
        self._spare_lane = spare
        self._change_typeface()

    def set_scale(self, scale: float) -> None:
        if scale != self._scale:
            self._scale = scale
            self._change_typeface()

    def keep_room_for_arcs(self, keep: bool) -> None:
        """Wider margins, in which arcs run from line to line."""
        if (margin := _ARC_MARGIN if keep else _MARGIN) != self._margin:
            self._margin = margin
            self.page.reshape(self._typeface, self._column_width())
            self.refresh()

    def keep_room_below(self, height: int) -> None:
        """For a widget that stands beneath the text."""
        if height != self.viewportMargins().bottom():
            self.setViewportMargins(0, 0, 0, height)

    def text_rect(self) -> QRect:
        """The part of the viewport that the column of text fills."""
        page = self.page
        return QRect(
            self._origin().toPoint(), QSize(round(page.width), round(min(page.total_height, page.height)))
        )

    def set_ticks(self, offsets: Sequence[int], colour: Colour = "accent") -> None:
        """Show places on the scroll bar, until the text changes."""
        self._bar.set_ticks(self.page, offsets, colour)

    def reveal(self, offset: int) -> None:
        self.page.reveal(offset)
        self._sync_scrolling()
        self._update_rows()

    def in_sight(self, start: int, end: int) -> bool:
        return any(row.line.start <= end and start <= row.line.end for row in self.page.rows())

    def scroll_by(self, distance: float) -> None:
        self.page.scroll_by(round(distance))
        self.refresh()

    def to_column(self, point: QPointF) -> QPointF:
        return point - self._origin()

    def extent_rect(self, start: int, end: int) -> QRectF | None:
        """Where an extent begins in the viewport: its first box, if that is in sight."""
        row = self.page.row_of(start)
        if row is None:
            return None
        boxes = row.layout.line_boxes(row.line, start, end)
        left, right = boxes[0] if boxes else (row.layout.x(row.line, start),) * 2
        return QRectF(left, row.y, right - left, row.line.text_height).translated(self._origin())

    def refresh(self) -> None:
        """Bring the scroll position and the scroll bar up to date after a change, and paint again."""
        self._sync_scrolling()
        self.viewport().update()

    def _update_rows(self) -> None:
        """Paint again only the rows that now look different, which after an edit are few."""
        emphasis, rows = self._emphasis(), list(self.page.rows(self._top))
        viewport = self.viewport()
        if self._painted_shared != emphasis.shared_appearance(rows):
            viewport.update()
            return
        if moved := self._painted.keys() ^ set(map(_place, rows)):
            top = floor(min(moved)[0] + self._top) - _OVERHANG
            viewport.update(viewport.rect().adjusted(0, max(top, 0), 0, 0))
        for row in rows:
            if emphasis.appearance(row) != self._painted.get(_place(row)):
                viewport.update(self._row_rect(row))

    def _row_rect(self, row: VisibleLine) -> QRect:
        """Its edges lie in the gaps between rows, since on a scaled screen they can cut a pixel in two."""
        top = row.y + self._top - _INTO_GAP
        return QRect(0, floor(top), self.viewport().width(), ceil(top + row.line.height) - floor(top))

    def _sync_scrolling(self) -> None:
        page = self.page
        if self._fitted:
            height = sum(page.layout(index).height for index in range(len(page.chunks)))
            page.height = max(height, self._typeface.line_height)
            self.setFixedHeight(round(page.height) + self._top + 2 * self.frameWidth())
            # Inside a resize, Qt does not lay the viewport out again.
            self.viewport().resize(self.viewport().width(), self.contentsRect().height())
        page.scroll_by(0)
        self._scrolling = True
        self._bar.setRange(0, max(round(page.total_height - page.height), 0))
        self._bar.setPageStep(round(page.height))
        self._bar.setSingleStep(self._typeface.line_height)
        if not self._bar.isSliderDown():
            self._bar.setValue(round(page.position))
        self._scrolling = False
        self.laid_out.emit()

    def _open(self, text: str, right_to_left: bool | None) -> None:
        self.page = ScrollingText(
            text, self._typeface, self._column_width(), self._column_height(), right_to_left
        )
        self.set_ticks(())

    def _emphasis(self) -> Emphasis:
        return Emphasis()

    def _paint_under(self, painter: QPainter, row: VisibleLine) -> None:
        """Whatever lies behind a line's text."""

    def _paint_over(self, painter: RowPainter) -> None:
        """Whatever floats above the text."""

    def _change_typeface(self) -> None:
        typeface = Typeface(theme.text_font(self._scale), self._spare_lane)
        if (typeface.font, typeface.spare_lane) != (self._typeface.font, self._typeface.spare_lane):
            self._typeface = typeface
            self.page.reshape(typeface, self._column_width())
        self.refresh()

    def _column_width(self) -> int:
        room = self.viewport().width() - 2 * self._margin
        return max(
            room if self._fitted else min(room, _WIDEST_COLUMN * self._typeface.em), 2 * self._typeface.em
        )

    def _column_height(self) -> int:
        return max(self.viewport().height() - self._top, 1)

    def _origin(self) -> QPointF:
        return QPointF((self.viewport().width() - self.page.width) // 2, self._top)

    def _bar_moved(self, value: int) -> None:
        if self._scrolling:
            return
        if value == self._bar.maximum():
            self.page.scroll_to_end()
        else:
            self.page.scroll_to(value)
        self.refresh()

    def sizeHint(self) -> QSize:
        return QSize(480, self.minimumHeight() if self._fitted else 320)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """Nothing to do: the page holds the scroll position, and the bar only mirrors it."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.page.height = self._column_height()
        if self.page.width != self._column_width():
            self.page.reshape(self._typeface, self._column_width())
        self.refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._fitted or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
            return
        self.scroll_by(-(event.pixelDelta().y() or event.angleDelta().y() / 60 * self._typeface.line_height))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setBackground(theme.colours().surface)
            painter.fillRect(event.rect(), painter.background())
            painter.translate(self._origin())
            emphasis, before, self._painted = self._emphasis(), self._painted, {}
            rows = RowPainter(painter, self._typeface, emphasis)
            lines = list(self.page.rows(self._top))
            arcs = ArcPainter(painter, lines, emphasis, self._origin().x(), self.page.height)
            arcs.paint_lines()
            region, visible = event.region(), self.viewport().rect()
            for row in lines:
                place, rect = _place(row), self._row_rect(row)
                if region.intersects(rect):
                    self._paint_under(painter, row)
                    rows.paint_marks(row)
                if region.intersects(rect.adjusted(0, -_OVERHANG, 0, _OVERHANG)):
                    rows.paint_text(row)
                whole = QRegion(rect & visible).subtracted(region).isEmpty()
                self._painted[place] = emphasis.appearance(row) if whole else before.get(place)
            arcs.paint_captions(lambda row: region.intersects(self._row_rect(row)))
            shared = emphasis.shared_appearance(lines)
            everything = QRegion(visible).subtracted(region).isEmpty()
            self._painted_shared = shared if everything or shared == self._painted_shared else None
            for row in lines if emphasis.hints else ():
                rows.paint_hints(row)
            self._paint_over(rows)
