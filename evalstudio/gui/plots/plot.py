"""A figure on screen: it explains itself on hover, answers a click, and saves as PNG or SVG."""

import math
import re
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFont,
    QFontMetrics,
    QImage,
    QMouseEvent,
    QPainter,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QSizePolicy, QToolTip

from evalstudio.core.errors import EvalStudioError, InputError
from evalstudio.core.figures import Figure
from evalstudio.gui import theme
from evalstudio.gui.dialogs.saving import choose_output
from evalstudio.gui.plots.drawing import TITLE, Drawn, Spot, draw
from evalstudio.gui.widgets import button, tooltip
from evalstudio.project.exports.saving import save_picture

_REACH = 7
"""How near the pointer must come to a point or a line, in pixels."""


class _Overlay(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, plot: Any, drawn: Drawn, title: str) -> None:
        super().__init__(plot)
        self._drawn, self._title = drawn, title
        self.setZValue(10)

    def boundingRect(self) -> QRectF:
        return QRectF(self.parentItem().boundingRect()) if self.parentItem() else QRectF()

    def paint(self, painter: QPainter, *_: object) -> None:
        font, box = QApplication.font(), QRectF(12, 4, self.boundingRect().width() - 56, TITLE - 8)
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(theme.colours().text)
        title = QFontMetrics(font).elidedText(self._title, Qt.TextElideMode.ElideMiddle, int(box.width()))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, title)
        if self._drawn.paint:
            view = self.parentItem().vb
            painter.setFont(QApplication.font())
            self._drawn.paint(painter, lambda x, y: view.mapFromViewToItem(self, QPointF(x, y)))


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """As tall as its figure needs, so put it in a scroll area if there may be many rows."""

    clicked = Signal(object)
    """Carries the target of what was clicked."""
    failed = Signal(object)
    """Saving failed. Connect it to `session.report`."""

    def __init__(self, figure: Figure | None = None) -> None:
        super().__init__()
        self.figure: Figure | None = None
        self._plot: Any = None
        self._drawn = Drawn(0)
        self._width = 0
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAntialiasing(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._save = button("", self.ask_to_save, "download-outline", "flat")
        self._save.setParent(self)
        self._save.setAccessibleName("Save the plot")
        self._save.setToolTip("Save the plot as PNG or SVG")
        self._save.setCursor(Qt.CursorShape.ArrowCursor)
        theme.on_change(self._draw)
        self.setBackground(theme.colours().surface)
        if figure is not None:
            self.show_figure(figure)

    def show_figure(self, figure: Figure) -> None:
        if figure != self.figure:
            self.figure = figure
            self.setAccessibleName(figure.title)
            self._draw()

    @property
    def spots(self) -> list[Spot]:
        return self._drawn.spots

    def place_of(self, spot: Spot) -> QPoint:
        """The middle of a spot, in the viewport's pixels."""
        return QPoint(self.mapFromScene(self._plot.vb.mapViewToScene(spot.area.center())))

    def spot_at(self, position: QPoint) -> Spot | None:
        if self._plot is None:
            return None
        point = self._plot.vb.mapSceneToView(self.mapToScene(position))
        across, down = self._plot.vb.viewPixelSize()
        x, y = point.x(), point.y()

        def distance(spot: Spot) -> float:
            left, top, right, bottom = (
                spot.area.left(),
                spot.area.top(),
                spot.area.right(),
                spot.area.bottom(),
            )
            return math.hypot(max(left - x, 0, x - right) / across, max(top - y, 0, y - bottom) / down)

        nearest = min(self.spots, key=distance, default=None) if across and down else None
        return nearest if nearest and distance(nearest) <= _REACH else None

    def image(self) -> QImage:
        """At three times the screen's resolution, for print."""
        image = QImage(self.size() * 3, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(3)
        image.fill(theme.colours().surface)
        with QPainter(image) as painter:
            self._render(painter, 3)
        return image

    def save(self, path: Path) -> None:
        buffer = QBuffer()
        if path.suffix.lower() == ".svg":
            svg = QSvgGenerator()
            svg.setOutputDevice(buffer)
            # With any other resolution, the axes are drawn to another scale than the values.
            svg.setResolution(self.logicalDpiX())
            svg.setSize(self.size())
            svg.setViewBox(self.rect())
            svg.setTitle(self.accessibleName())
            svg.setDescription("")
            with QPainter(svg) as painter:
                self._render(painter, 1)
        elif path.suffix.lower() == ".png":
            self.image().save(buffer, "PNG")  # type: ignore[call-overload]
        else:
            raise InputError("A plot is saved as PNG or SVG", path, remedy="End the name in .png or .svg.")
        save_picture(bytes(buffer.data().data()), path)

    def ask_to_save(self) -> None:
        name = re.sub(r"\W+", "-", self.accessibleName()).strip("-").lower()[:60] or "plot"
        kinds = "PNG image (*.png);;SVG drawing (*.svg)"
        try:
            if path := choose_output(self, "Save the plot", f"{name}.png", kinds):
                self.save(path)
        except EvalStudioError as error:
            self.failed.emit(error)

    def _render(self, painter: QPainter, density: float) -> None:
        self._draw(density)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.render(painter, QRectF(self.rect()), self.rect())
        self._draw()

    def _draw(self, density: float = 0) -> None:
        self.setBackground(theme.colours().surface)
        if self.figure is None:
            return
        old, self._plot, self._width = self._plot, pg.PlotItem(enableMenu=False), self.width()
        self._plot.setMouseEnabled(False, False)
        self._plot.hideButtons()
        self.setCentralItem(self._plot)
        if old is not None:
            old.deleteLater()
            old.ctrlMenu.deleteLater()
        density = density or self.devicePixelRatioF()
        self._drawn = draw(self._plot, self.figure, QApplication.font(), self._width, density)
        self._overlay = _Overlay(self._plot, self._drawn, self.figure.title)
        self.setFixedHeight(self._drawn.height)
        self._plot.setGeometry(QRectF(0, 0, self._width, self._drawn.height))
        self._plot.layout.activate()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        # pyqtgraph also calls this itself, without an event, even before the widget is whole.
        if event is not None:
            self._save.adjustSize()
            self._save.move(self.width() - self._save.width() - 2, 2)
            if self.width() != self._width:
                self._draw()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position().toPoint())
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(spot.tip if spot else ""), self)
        leads = spot is not None and spot.target is not None
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if leads else Qt.CursorShape.ArrowCursor)

    def viewportEvent(self, event: QEvent) -> bool:
        # The scene has no tips of its own, and would take ours away as soon as the pointer rests.
        return event.type() is QEvent.Type.ToolTip or bool(super().viewportEvent(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position().toPoint())
        if event.button() is Qt.MouseButton.LeftButton and spot and spot.target is not None:
            QToolTip.hideText()
            self.clicked.emit(spot.target)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # so that the page scrolls

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Save as PNG or SVG…").triggered.connect(self.ask_to_save)
        menu.addAction("Copy as an image").triggered.connect(self._copy)
        menu.popup(event.globalPos())

    def _copy(self) -> None:
        QApplication.clipboard().setImage(self.image())
