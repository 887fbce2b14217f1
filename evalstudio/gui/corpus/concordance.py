"""The search field, the hits, and the buttons that act on them."""

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from evalstudio.core.results import counted
from evalstudio.core.text.patterns import Matching
from evalstudio.gui.actions import bind
from evalstudio.gui.corpus.editing import HitEditing
from evalstudio.gui.corpus.table import HitTable
from evalstudio.gui.keyguard import ENTER
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Choice, ElidedText, EmptyState, SearchField, column, row
from evalstudio.gui.widgets.layout import panel, stack
from evalstudio.gui.workers.corpus import HitTotals
from evalstudio.project.concordance.query import HitKind, SearchQuery

_MATCHINGS = {
    Matching.WORDS: "Inside words too",
    Matching.WHOLE: "Whole words",
    Matching.REGEX: "Regular expression",
}


class _PatternField(SearchField):
    left = Signal()
    """Enter or Down, which go on to the hits."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER, Qt.Key.Key_Down):
            self.left.emit()
        else:
            super().keyPressEvent(event)


class ConcordanceView(QWidget):
    changed = Signal()
    """The pattern, or how it is matched."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.pattern = _PatternField("Words to find")
        self.matching = Choice("How to match", {way.value: title for way, title in _MATCHINGS.items()})
        self.match_case, self.match_diacritics = QCheckBox("Match case"), QCheckBox("Match diacritics")
        self.match_diacritics.setChecked(True)
        for name, box in (("case", self.match_case), ("diacritics", self.match_diacritics)):
            action = bind(self, f"corpus.{name}", box.click)
            box.setToolTip(action.toolTip())
            box.setAccessibleName(action.command.title)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.clicked.connect(self.changed)
        self.matching.setToolTip(bind(self, "corpus.matching", self.matching.choose_next).toolTip())
        self.table, self.empty = HitTable(), EmptyState("text-box-search-outline", "")
        self._stack = stack(self.empty, self.table)
        self.editing = editing = HitEditing(session, self, self.table)
        self.summary = ElidedText("", "muted")
        self.link_button = ActionButton(editing.link, "Link", "flat")
        buttons = (
            ActionButton(editing.label, "Label", "flat"),
            self.link_button,
            ActionButton(editing.clear, "Clear", "flat"),
        )
        self._bottom = panel(
            row(self.summary, *buttons, spacing=2, margins=(14, 4, 8, 4), grow=self.summary), "bottom-bar"
        )
        controls = (self.pattern, self.matching, self.match_case, self.match_diacritics)
        top = panel(row(*controls, spacing=12, margins=(14, 4, 14, 10), grow=self.pattern), "top-bar")
        self.setLayout(column(top, self._stack, self._bottom, spacing=0, grow=self._stack))
        self.pattern.textChanged.connect(self.changed)
        self.matching.chosen.connect(self._matching_chosen)
        self.table.menu_opening.connect(lambda menu: menu.addActions([editing.label, editing.clear]))

    def completed(self, query: SearchQuery) -> SearchQuery:
        """The query with the pattern."""
        return replace(
            query,
            pattern=self.pattern.text(),
            matching=Matching(self.matching.value),
            match_case=self.match_case.isChecked(),
            match_diacritics=self.match_diacritics.isChecked(),
        )

    def focus(self) -> None:
        (self.table if self._stack.currentWidget() is self.table else self.pattern).setFocus()

    def say(self, title: str, hint: str = "") -> None:
        """In place of the hits."""
        if self.table.hasFocus():
            self.pattern.setFocus()
        self.table.show_hits([], self.table.table.columns)
        self.empty.say(title, hint)
        self._stack.setCurrentWidget(self.empty)
        self._bottom.hide()

    def show_table(self) -> None:
        self._stack.setCurrentWidget(self.table)
        self._bottom.show()

    def show_totals(self, totals: HitTotals, nouns: Mapping[HitKind, str]) -> None:
        hits, kind = self.table.hits, self.table.hits[0].kind
        said = counted(totals.hits, nouns[kind])
        item = "item" if totals.documents and nouns[HitKind.ITEM] == "document" else nouns[HitKind.ITEM]
        said += f" in {counted(totals.items, item)}" * (kind is not HitKind.ITEM)
        said += f" of {counted(totals.documents, 'document')}" * bool(totals.documents)
        said += f", of which the first {len(hits):,} are listed" * (totals.hits > len(hits))
        if any(totals.labels):
            between = "; " if any("," in name for name in totals.labels) else ", "
            said += ": " + between.join(
                f"{name or 'not marked'} {n:,}" for name, n in totals.labels.most_common(30)
            )
        self.summary.setText(said)

    def _matching_chosen(self, way: str) -> None:
        """Case counts in a regular expression unless the user says otherwise, or `[A-Z]` would match `a`."""
        is_regex = way == Matching.REGEX
        if is_regex != self.editing.parts_of_words:
            self.match_case.setChecked(is_regex)
        self.editing.parts_of_words = is_regex
        self.changed.emit()
