"""A table on screen that explains its numbers, leads to what is behind them, and can be copied."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from html import escape

from PySide6.QtCore import QEvent, QModelIndex, Qt, Signal
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QTextEdit, QToolTip, QWidget

from evalstudio.core.figures import Listing
from evalstudio.core.tables import Table
from evalstudio.core.text.direction import runs_right_to_left
from evalstudio.gui import theme
from evalstudio.gui.widgets import ElidedText, TableView, button, column, row, tooltip
from evalstudio.gui.widgets.names import elided_among

_TALLEST_DETAILS = 230


class _ListingTable(TableView):
    listing = Listing("", Table((), ()))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (index := self.indexAt(event.pos())).isValid():
            cell = (self.shown_rows[index.row()], self.table.columns[index.column()])
            if tip := self.listing.cell_tips.get(cell):
                QToolTip.showText(event.globalPos(), tooltip(tip), self)
                return True
        return super().viewportEvent(event)


def _marked(text: str, reference: str) -> str:
    """The text as HTML, with the words highlighted that differ from the reference's."""
    ours, theirs = (re.findall(r"\s*(?:\w+|\S)", side) for side in (text, reference))
    matcher = SequenceMatcher(None, [word.strip() for word in theirs], [word.strip() for word in ours])
    runs = ((kind, escape("".join(ours[start:end]))) for kind, _, _, start, end in matcher.get_opcodes())
    return "".join(run if kind == "equal" else _highlighted(r"\S.*", run) for kind, run in runs)


def _highlighted(pattern: str, html: str) -> str:
    return re.sub(pattern, rf'<b style="background:{theme.colours().accent_soft.name()}">\g<0></b>', html)


class _Details(QTextEdit):
    """The selected row's texts, one above another."""

    def __init__(self) -> None:
        super().__init__(readOnly=True)
        self.setAccessibleName("The selected row")
        self._texts: Mapping[str, str] = {}
        self._reference = ""
        theme.on_change(self._write)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def show_texts(self, texts: Mapping[str, str], reference: str) -> None:
        self._texts, self._reference = texts, reference
        self.setVisible(bool(texts))
        self._write()

    def _write(self) -> None:
        colours, rows, reference = theme.colours(), [], None
        for name, text in self._texts.items():
            body = escape(text) if reference is None else _marked(text, reference)
            body = body if self._reference else _highlighted("⟦.*?⟧", body)
            reference = text if name == self._reference else reference
            short = elided_among(name, list(self._texts), self.font(), 200, Qt.TextElideMode.ElideMiddle)
            heading = f'<td style="color:{colours.muted.name()}; white-space:pre">{escape(short)}   </td>'
            way = "rtl" if runs_right_to_left(text) else "ltr"
            rows.append(f'<tr>{heading}<td width="100%"><p dir="{way}">{body or "(nothing)"}</p></td></tr>')
        self.setHtml(f'<table cellspacing="2">{"".join(rows)}</table>')

    def _fit(self) -> None:
        self.setFixedHeight(min(int(self.document().size().height()) + 14, _TALLEST_DETAILS))


class ListingView(QWidget):
    """A table of scores is as tall as its rows. One of items, with `details`, takes the room there is."""

    opened = Signal(object, str)
    """A row's target and the column: after a click on a number, or a double click or Enter on an item."""

    def __init__(self) -> None:
        super().__init__()
        self.title = ElidedText("", "strong")
        self.view = _ListingTable("Table")
        self.view.clicked.connect(self._clicked)
        self.view.row_opened.connect(self._opened)
        self.view.row_selected.connect(self._show_details)
        self._copy = button("", self._offer, "content-copy", "flat")
        self._copy.setAccessibleName("Copy or save the table")
        self._copy.setToolTip("Copy the table as LaTeX, Markdown or CSV, or save it")
        self.details = _Details()
        self.details.hide()
        top = row(self.title, self._copy, grow=self.title, margins=(12, 0, 2, 0))
        self.setLayout(column(top, self.view, self.details, spacing=4, grow=self.view))

    @property
    def listing(self) -> Listing:
        return self.view.listing

    def show_listing(self, listing: Listing) -> None:
        view, before, current = self.view, self.listing, self.view.current_row
        view.listing = listing
        view.setAccessibleName(listing.title)
        view.set_table(listing.table, listing.formats, listing.tips)
        rows = len(listing.table.rows)
        self.title.setText(
            listing.title + (f" (the first {rows:,} are shown)" if listing.total > rows else "")
        )
        if listing.details:
            view.setMinimumHeight(150)
            view.setMaximumHeight(16_777_215)
        else:
            view.setFixedHeight(
                view.horizontalHeader().sizeHint().height() + 28 * min(rows, listing.rows_in_view) + 16
            )
        self.details.hide()
        if listing.details and rows:
            # Stay on the same item after an edit, or else start at the top.
            same = current is not None and before.table.columns == listing.table.columns
            target = before.targets[current or 0] if same and before.targets else None
            view.select_row(
                listing.targets.index(target) if target in listing.targets else view.shown_rows[0]
            )

    def _offer(self) -> None:
        self.view.offer_menu(self._copy.mapToGlobal(self._copy.rect().bottomLeft()))

    def _clicked(self, index: QModelIndex) -> None:
        place, name = self.view.shown_rows[index.row()], self.listing.table.columns[index.column()]
        plain = QApplication.keyboardModifiers() == Qt.KeyboardModifier.NoModifier
        if plain and not self.listing.details and (place, name) in self.listing.cell_tips:
            self._opened(place)

    def _opened(self, place: int) -> None:
        listing = self.listing
        name = listing.table.columns[max(0, self.view.currentIndex().column())]
        target = listing.cell_targets.get((place, name), listing.targets[place] if listing.targets else None)
        if target is not None:
            self.opened.emit(target, name)

    def _show_details(self, place: int) -> None:
        listing = self.listing
        cells = dict(zip(listing.table.columns, listing.text(listing.table.rows[place]), strict=True))
        self.details.show_texts({name: cells[name] for name in listing.details}, listing.reference)
