"""A figure on screen: it explains itself on hover, answers a click, and saves as PNG or SVG."""

import re
from functools import cache
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFontMetricsF,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QToolTip, QWidget

from evalstudio.core.errors import EvalStudioError, InputError
from evalstudio.core.figures import Figure
from evalstudio.gui import theme
from evalstudio.gui.dialogs.saving import choose_output
from evalstudio.gui.widgets import button, tooltip
from evalstudio.project.exports.saving import save_picture
from evalstudio.report.plotting import draw
from evalstudio.report.svg import Drawing, Hotspot

_PRINT_SCALE = 3


class Plot(QWidget):
    """As tall as its figure needs, so put it in a scroll area if there may be many rows."""

    clicked = Signal(object)
    """Carries the target of what was clicked."""
    failed = Signal(object)
    """Saving failed. Connect it to `session.report`."""

    def __init__(self, figure: Figure | None = None) -> None:
        super().__init__()
        self.figure: Figure | None = None
        self._drawing = Drawing("", 0)
        self._renderer = QSvgRenderer(self)
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._save = button("", self.ask_to_save, "download-outline", "flat")
        self._save.setParent(self)
        self._save.setAccessibleName("Save the plot")
        self._save.setToolTip("Save the plot as PNG or SVG")
        self._save.setCursor(Qt.CursorShape.ArrowCursor)
        theme.on_change(self._draw)
        if figure is not None:
            self.show_figure(figure)

    def show_figure(self, figure: Figure) -> None:
        if figure != self.figure:
            self.figure = figure
            self.setAccessibleName(figure.title)
            self._draw()

    @property
    def spots(self) -> list[Hotspot]:
        return self._drawing.hotspots

    def place_of(self, spot: Hotspot) -> QPoint:
        """Its middle."""
        return QPoint(round(spot.x + spot.width / 2), round(spot.y + spot.height / 2))

    def spot_at(self, position: QPoint) -> Hotspot | None:
        """Where several overlap, the one whose middle is nearest."""
        x, y = position.x(), position.y()
        under = [
            spot for spot in self.spots if 0 <= x - spot.x < spot.width and 0 <= y - spot.y < spot.height
        ]
        return min(under, key=lambda spot: (self.place_of(spot) - position).manhattanLength(), default=None)

    def image(self) -> QImage:
        """At a higher resolution than the screen's, for print."""
        image = QImage(self.size() * _PRINT_SCALE, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            painter.setFont(QApplication.font())
            self._renderer.render(painter)
        return image

    def save(self, path: Path) -> None:
        if path.suffix.lower() == ".svg":
            content = self._drawing.svg(font=f"{self.fontInfo().family()}, sans-serif").encode()
        elif path.suffix.lower() == ".png":
            buffer = QBuffer()
            self.image().save(buffer, "PNG")  # type: ignore[call-overload]
            content = bytes(buffer.data().data())
        else:
            raise InputError("A plot is saved as PNG or SVG", path, remedy="End the name in .png or .svg.")
        save_picture(content, path)

    def ask_to_save(self) -> None:
        name = re.sub(r"\W+", "-", self.accessibleName()).strip("-").lower()[:60] or "plot"
        kinds = "PNG image (*.png);;SVG drawing (*.svg)"
        try:
            if path := choose_output(self, "Save the plot", f"{name}.png", kinds):
                self.save(path)
        except EvalStudioError as error:
            self.failed.emit(error)

    def _draw(self) -> None:
        if self.figure is not None:
            measure = cache(QFontMetricsF(QApplication.font()).horizontalAdvance)
            self._drawing = draw(self.figure, self.width(), theme.current(), measure)
            self._renderer.load(self._drawing.svg().encode())
            self.setFixedHeight(self._drawing.height)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._renderer.render(painter, QRectF(self.rect()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._save.adjustSize()
        self._save.move(self.width() - self._save.width() - 2, 2)
        if self.width() != self._drawing.width:
            self._draw()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position().toPoint())
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(spot.tip if spot else ""), self)
        clickable = spot is not None and spot.target is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()  # or the release would go to the parent

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position().toPoint())
        if event.button() is Qt.MouseButton.LeftButton and spot and spot.target is not None:
            QToolTip.hideText()
            self.clicked.emit(spot.target)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Save as PNG or SVG…").triggered.connect(self.ask_to_save)
        menu.addAction("Copy as an image").triggered.connect(self._copy)
        menu.popup(event.globalPos())

    def _copy(self) -> None:
        QApplication.clipboard().setImage(self.image())
