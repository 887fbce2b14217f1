"""How each kind of figure is laid on a pyqtgraph plot."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QTransform

from evalstudio.core.figures import Figure, HeatMap, Histogram, Intervals, Line, Scatter, padded
from evalstudio.gui import theme

_SYMBOLS = ("o", "s", "t1", "d", "t", "p", "star")
TITLE = 34
"""Pixels left free at the top, where the widget writes the title."""
_FRAME = 84
"""Pixels for the title and the lower axis."""
_LONGEST_NAME = 230
_ALIGN = Qt.AlignmentFlag

ToPixels = Callable[[float, float], QPointF]


@dataclass(frozen=True, slots=True)
class Spot:
    """A part of a plot that answers to the pointer, in the plot's own units. It may be a point or a line."""

    area: QRectF
    tip: str
    target: object


@dataclass(slots=True)
class Drawn:
    height: int
    spots: list[Spot] = field(default_factory=list)
    paint: Callable[[QPainter, ToPixels], None] | None = None
    """Paints text and tiles in pixels, which is far quicker than an item for each."""


def draw(plot: Any, figure: Figure, font: QFont, width: int, density: float) -> Drawn:
    """Fill an empty `PlotItem` that is to be `width` pixels wide, each of `density` device pixels."""
    plot.setProperty("density", density)
    colours = theme.colours()
    plot.layout.setContentsMargins(8, TITLE, 16, 6)
    for side in ("left", "bottom", "top"):
        axis = plot.getAxis(side)
        axis.setPen(_pen(plot, colours.border))
        axis.setTickPen(_pen(plot, colours.border))
        axis.setTextPen(colours.muted)
        axis.setStyle(tickFont=font, maxTickLevel=0, tickLength=0, tickTextOffset=6, tickAlpha=150)
        axis.enableAutoSIPrefix(False)
        axis.setTickDensity(1.6)
        axis.setZValue(-1000)
    if isinstance(figure, Intervals):
        return _intervals(plot, figure, font, width)
    if isinstance(figure, HeatMap):
        return _heat_map(plot, figure, font, width)
    return _scatter(plot, figure, font) if isinstance(figure, Scatter) else _histogram(plot, figure)


def _pen(plot: Any, colour: QColor, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> Any:
    """pyqtgraph's pens count device pixels, and would be hairlines on a dense screen or in print."""
    return pg.mkPen(colour, width=width * plot.property("density"), style=style)


def _name_axis(plot: Any, side: str, name: str) -> None:
    if name:
        plot.setLabel(side, escape(name), color=theme.colours().muted.name())


def _name_rows(plot: Any, rows: Sequence[str], font: QFont, axis_name: str = "") -> int:
    metrics = QFontMetrics(font)
    names = [
        metrics.elidedText(" ".join(row.split()), Qt.TextElideMode.ElideMiddle, _LONGEST_NAME) for row in rows
    ]
    width = max(map(metrics.horizontalAdvance, names), default=0) + (44 if axis_name else 20)
    axis = plot.getAxis("left")
    axis.setTicks([[(index + 0.5, name) for index, name in enumerate(names)]])
    axis.setTextPen(theme.colours().text)
    axis.setWidth(width)
    _name_axis(plot, "left", axis_name)
    plot.invertY(True)
    plot.setYRange(0, max(1, len(rows)), padding=0)
    return width


def _rule(plot: Any, line: Line | None) -> None:
    if line is not None:
        plot.addItem(
            pg.InfiniteLine(line.value, pen=_pen(plot, theme.colours().muted, style=Qt.PenStyle.DashLine))
        )


def _with_line(axis: str, line: Line | None) -> str:
    return f"{axis} (dashed line: {line.name})" if line and line.name else axis


def _dots(points: Sequence[tuple[float, float, int]], size: int, alpha: int = 255) -> Any:
    brushes, pens = {}, {}
    for index in {colour for _, _, colour in points}:
        colour = QColor(theme.system_colour(index))
        colour.setAlpha(alpha)
        brushes[index], pens[index] = pg.mkBrush(colour), pg.mkPen(colour, width=1.5)
    return pg.ScatterPlotItem(
        x=[x for x, _, _ in points],
        y=[y for _, y, _ in points],
        brush=[brushes[colour] for _, _, colour in points],
        symbol=[_SYMBOLS[colour % len(_SYMBOLS)] for _, _, colour in points],
        pen=[pens[colour] for _, _, colour in points],
        size=size,
        # Cached symbols are bitmaps, which would blur in a saved plot.
        useCache=len(points) > 2000,
    )


def _intervals(plot: Any, figure: Intervals, font: QFont, width: int) -> Drawn:
    colours, alone = theme.colours(), figure.crowd == 1
    left, right = figure.extent()
    _name_rows(plot, figure.rows, font)
    _name_axis(plot, "bottom", _with_line(figure.axis, figure.line))
    plot.setXRange(left, right, padding=0)
    plot.getAxis("bottom").setGrid(150)
    _rule(plot, figure.line)
    spots, points = [], []
    whiskers: dict[int, tuple[list[float], list[float]]] = {}
    for mark, y in zip(figure.marks, figure.places(), strict=True):
        # A lone mark answers for its whole row, with the name and the number on either side.
        area = QRectF(left - (right - left), mark.row, 3 * (right - left), 1)
        if mark.value is not None:
            points.append((mark.value, y, mark.colour))
            low, high = (
                (mark.value, mark.value) if mark.low is None or mark.high is None else (mark.low, mark.high)
            )
            xs, ys = whiskers.setdefault(mark.colour, ([], []))
            xs += [low, high]
            ys += [y, y]
            area = area if alone else QRectF(low, y, high - low, 0)
        if alone or mark.value is not None:
            spots.append(Spot(area, mark.tip, mark.target))
    for colour, (xs, ys) in whiskers.items():
        pen = _pen(plot, theme.system_colour(colour), 2 if alone else 1.5)
        plot.addItem(pg.PlotCurveItem(xs, ys, connect="pairs", pen=pen, antialias=True))
    if points:
        plot.addItem(_dots(points, 10 if alone else 7))
    texts = [mark for mark in figure.marks if mark.text and alone]
    room = max((QFontMetrics(font).horizontalAdvance(mark.text) for mark in texts), default=0)
    entries = _legend(figure, font, width)
    legend = int(entries[-1][0].y()) + 16 - TITLE if entries else 0
    plot.layout.setContentsMargins(8, TITLE + legend, room + 20, 6)

    def paint(painter: QPainter, at: ToPixels) -> None:
        painter.setPen(colours.border)
        for row in range(1, 0 if alone else len(figure.rows)):
            painter.drawLine(at(left, row), at(right, row))
        painter.setPen(colours.text)
        for place, name, colour in entries:
            painter.drawText(QRectF(place + QPointF(10, -10), QSizeF(width, 20)), _ALIGN.AlignVCenter, name)
            symbol = QTransform(10, 0, 0, 10, place.x(), place.y()).map(
                Symbols[_SYMBOLS[colour % len(_SYMBOLS)]]
            )
            painter.fillPath(symbol, theme.system_colour(colour))
        for mark in texts:
            box = QRectF(at(right, mark.row), at(right, mark.row + 1) + QPointF(room + 10, 0))
            painter.drawText(box, _ALIGN.AlignRight | _ALIGN.AlignVCenter, mark.text)

    height = _FRAME + len(figure.rows) * (24 if alone else 10 * (figure.crowd + 1))
    if height > 520:
        # The lower axis may be out of view.
        plot.showAxis("top")
        height += 24
    return Drawn(height + legend, spots, paint)


def _legend(figure: Intervals, font: QFont, width: int) -> list[tuple[QPointF, str, int]]:
    """Each name with its place and colour: under the title, where it is seen without scrolling."""
    entries: list[tuple[QPointF, str, int]] = []
    metrics, x, y = QFontMetrics(font), 20, TITLE + 8
    for name, colour in figure.legend.items():
        short = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, _LONGEST_NAME)
        room = metrics.horizontalAdvance(short) + 32
        if x + room > width and entries:
            x, y = 20, y + 20
        entries.append((QPointF(x, y), short, colour))
        x += room
    return entries


def _heat_map(plot: Any, figure: HeatMap, font: QFont, width: int) -> Drawn:
    colours, metrics, count = theme.colours(), QFontMetrics(font), max(1, len(figure.columns))
    for side in ("left", "top"):
        plot.getAxis(side).setPen(colours.surface)
    room = width - _name_rows(plot, figure.rows, font, figure.row_axis) - 24
    names = [
        metrics.elidedText(" ".join(name.split()), Qt.TextElideMode.ElideMiddle, 170)
        for name in figure.columns
    ]
    longest = max(map(metrics.horizontalAdvance, names), default=0)
    each = min(room / count, max(110, longest + 16))
    stacked = [name.rpartition(" ") for name in names]
    slanted = any(metrics.horizontalAdvance(part) + 4 > each for parts in stacked for part in parts)
    above = 22
    if slanted:
        above = int(longest * 0.72) + 16
        each = min(each, (room - above + 16) / count)
    elif longest + 6 > each:
        names, above = [f"{first}\n{last}".strip() for first, _, last in stacked], 40
    # The columns are named above, where they are seen without scrolling.
    plot.layout.setContentsMargins(8, TITLE, 16 + int(room - each * count), 6)
    plot.setXRange(0, count, padding=0)
    plot.hideAxis("bottom")
    plot.showAxis("top")
    _name_axis(plot, "top", figure.column_axis)
    plot.getAxis("top").setTicks([[]])
    plot.getAxis("top").setHeight(above + 20)
    # Deep shades would need a second colour of text.
    shades = [theme.mix(colours.surface, colours.accent, 0.06 + 0.5 * step / 20) for step in range(21)]

    def paint(painter: QPainter, at: ToPixels) -> None:
        origin = at(0, 0)
        step = at(1, 1) - origin
        painter.setPen(colours.text)
        for tile in figure.tiles:
            x, y = origin.x() + tile.column * step.x(), origin.y() + tile.row * step.y()
            box = QRectF(x + 1, y + 1, step.x() - 2, step.y() - 2)
            painter.fillRect(
                box, colours.window if tile.shade is None else shades[round(20 * min(max(tile.shade, 0), 1))]
            )
            fitting = (t for t in (tile.text, tile.short_text) if metrics.horizontalAdvance(t) <= box.width())
            painter.drawText(box, _ALIGN.AlignCenter, next(fitting, ""))
        for column in range(0, len(names), math.ceil(15 / max(step.x(), 1))):
            painter.save()
            painter.translate(at(column + 0.5, 0) - QPointF(0, 3))
            if slanted:
                painter.rotate(-45)
                painter.drawText(QRectF(4, -12, 200, 20), _ALIGN.AlignLeft, names[column])
            else:
                painter.drawText(
                    QRectF(-100, -40, 200, 40), _ALIGN.AlignHCenter | _ALIGN.AlignBottom, names[column]
                )
            painter.restore()

    spots = [Spot(QRectF(tile.column, tile.row, 1, 1), tile.tip, tile.target) for tile in figure.tiles]
    return Drawn(62 + above + len(figure.rows) * (28 if len(figure.rows) < 20 else 21), spots, paint)


def _scatter(plot: Any, figure: Scatter, font: QFont) -> Drawn:
    xs, ys = [dot.x for dot in figure.dots], [dot.y for dot in figure.dots]
    across, up = (padded(xs + ys),) * 2 if figure.diagonal else (padded(xs), padded(ys))
    plot.setRange(xRange=across, yRange=up, padding=0.02)
    _name_axis(plot, "bottom", figure.x_axis)
    _name_axis(plot, "left", figure.y_axis)
    plot.getAxis("left").setWidth(66)
    for side in ("left", "bottom"):
        plot.getAxis(side).setGrid(150)
    if figure.diagonal:
        pen = _pen(plot, theme.colours().muted, style=Qt.PenStyle.DashLine)
        plot.addItem(pg.InfiniteLine((0, 0), angle=45, pen=pen))
    few = len(figure.dots) <= 100
    if figure.dots:
        plot.addItem(
            _dots([(d.x, d.y, d.colour) for d in figure.dots], 11 if few else 6, 255 if few else 120)
        )

    def paint(painter: QPainter, at: ToPixels) -> None:
        painter.setPen(theme.colours().text)
        taken: list[QRectF] = []
        for dot in filter(lambda dot: dot.text, figure.dots[:100]):
            point, width = at(dot.x, dot.y), QFontMetrics(font).horizontalAdvance(dot.text) + 2
            leftwards = point.x() + width + 10 > at(across[1], dot.y).x()
            box = QRectF(point.x() + (-width - 9 if leftwards else 9), point.y() - 9, width, 18)
            if not any(box.intersects(other) for other in taken):
                taken.append(box)
                painter.drawText(box, _ALIGN.AlignCenter, dot.text)

    return Drawn(340, [Spot(QRectF(dot.x, dot.y, 0, 0), dot.tip, dot.target) for dot in figure.dots], paint)


def _histogram(plot: Any, figure: Histogram) -> Drawn:
    top = max((bar.count for bar in figure.bars), default=0) * 1.08 or 1
    plot.setRange(xRange=figure.extent(), yRange=(0, top), padding=0)
    _name_axis(plot, "bottom", _with_line(figure.axis, figure.line))
    _name_axis(plot, "left", figure.count_axis)
    plot.getAxis("left").setWidth(66)
    plot.getAxis("left").setGrid(150)
    if top < 8:
        plot.getAxis("left").setTickSpacing(1, 1)
    if figure.bars:
        plot.addItem(
            pg.BarGraphItem(
                x0=[bar.low for bar in figure.bars],
                x1=[bar.high for bar in figure.bars],
                height=[bar.count for bar in figure.bars],
                brush=theme.tint(theme.system_colour(figure.colour), 0.75),
                pen=theme.colours().surface,
            )
        )
    _rule(plot, figure.line)
    return Drawn(220, [Spot(QRectF(b.low, 0, b.high - b.low, top), b.tip, b.target) for b in figure.bars])
