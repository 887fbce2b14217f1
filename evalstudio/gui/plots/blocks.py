"""A scrolling page of sentences, plots and tables."""

from collections.abc import Sequence
from typing import TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from evalstudio.core.figures import Block, Listing, Paragraph
from evalstudio.gui import theme
from evalstudio.gui.plots.listing import ListingView
from evalstudio.gui.plots.plot import Plot
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Text, column
from evalstudio.gui.widgets.layout import VerticalScroll

W = TypeVar("W", bound=QWidget)


class Blocks(VerticalScroll):
    """Widgets are reused when the blocks change, so sorting and scrolling survive an update."""

    opened = Signal(object)
    """The target of a mark, a tile or a row."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(name)
        self._session = session
        # A bar that came and went would change the plots' width, and with it their height.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().rangeChanged.connect(self._show_handle)
        self._show_handle(0, 0)
        self.blocks: Sequence[Block] = ()
        self.widgets: list[QWidget] = []
        self.column = ""
        """The column of a table in which the user last opened a row."""
        self._pool: list[QWidget] = []
        self._layout = column(spacing=10, margins=(14, 10, 4, 10))
        self._page = theme.styled(QWidget(), "surface")
        self._page.setLayout(self._layout)
        self.setWidget(self._page)

    def of_kind(self, kind: type[W]) -> list[W]:
        return [widget for widget in self.widgets if isinstance(widget, kind)]

    def show_blocks(self, blocks: Sequence[Block]) -> None:
        self.blocks, self.widgets = blocks, []
        while self._layout.takeAt(0):
            pass
        grows = False
        for block in blocks:
            widget, long = self._show(block), isinstance(block, Listing) and bool(block.details)
            self._layout.addWidget(widget, int(long))
            grows |= long
        if not grows:
            self._layout.addStretch(1)
        for widget in self._pool:
            widget.setVisible(widget in self.widgets)

    def _show_handle(self, least: int, most: int) -> None:
        idle = "QScrollBar::handle { background: transparent; }"
        self.verticalScrollBar().setStyleSheet("" if most > least else idle)

    def _show(self, block: Block) -> QWidget:
        if isinstance(block, Paragraph):
            text = self._take(Text)
            text.setText(block.text)
            # Contents margins would replace the padding that a warning has from the style sheet.
            text.setIndent(2 if block.kind == "warning" else 12)
            return theme.styled(text, "title" if block.kind == "verdict" else block.kind)
        if isinstance(block, Listing):
            table = self._take(ListingView)
            table.show_listing(block)
            return table
        plot = self._take(Plot)
        if plot.isHidden():
            plot.resize(self.viewport().width() - 18, plot.height())
        plot.show_figure(block)
        return plot

    def _take(self, kind: type[W]) -> W:
        widget = next((w for w in self._pool if isinstance(w, kind) and w not in self.widgets), None)
        if widget is None:
            widget = kind()
            widget.setParent(self._page)
            self._pool.append(widget)
            self._connect(widget)
        self.widgets.append(widget)
        return widget

    def _connect(self, widget: QWidget) -> None:
        if isinstance(widget, Text):
            widget.setWordWrap(True)
            widget.setMinimumWidth(1)
            widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        elif isinstance(widget, ListingView):
            widget.opened.connect(self._open)
        elif isinstance(widget, Plot):
            widget.clicked.connect(self._open)
            widget.failed.connect(self._session.report)

    def _open(self, target: object, column: str = "") -> None:
        self.column = column
        self.opened.emit(target)
