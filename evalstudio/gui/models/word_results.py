"""Words' surprisals on show: the shaded text or the table, beside a plot against any numeric column."""

import math
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from evalstudio.core.signatures import signature_parts
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.models.shaded_text import ShadedText, ShadeLegend
from evalstudio.gui.plots.plot import Plot
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import (
    Choice,
    Dialog,
    ElidedText,
    Segmented,
    TableView,
    Text,
    column,
    row,
    tooltip,
)
from evalstudio.gui.widgets.layout import stack
from evalstudio.project.running.word_views import DIFFERENCE, WordView

_HINT = "Click a word, or move with the arrow keys, to see its figures."


class WordResults(Dialog):
    def __init__(self, session: Session, name: str, words: WordView, inputs: Sequence[Path] = ()) -> None:
        super().__init__(
            session.window, f"Word surprisal: {name[:70]}", "Save the table…", " ".join(words.notes)
        )
        self._session, self._name, self.words = session, name, words
        self.cancel.setText("Close")
        self.text = ShadedText(words)
        self.table = TableView("Word surprisal")
        self.table.inputs = inputs
        self._pages = stack(self.text, self.table)
        self.page = Segmented("What to show", {"text": "Text", "table": "Table"})
        titles = {shown: "Difference" if shown == DIFFERENCE else shown[-28:] for shown in words.surprisals}
        self.shown = Segmented("Whose surprisal", titles)
        self.shown.setToolTip(tooltip(f"The difference is {words.title(DIFFERENCE)}."))
        self.shown.setVisible(len(titles) > 1)
        self.legend = ShadeLegend(self.text)
        self.figures = ElidedText(_HINT)
        self.against = Choice("Plot against", {name: name for name in words.columns})
        self.plot = Plot()
        self.about = Text("", "muted", wrap=True, selectable=True)
        self.signature = Text("", "muted", wrap=True, selectable=True)
        side = QWidget()
        side.setFixedWidth(400)
        chooser = row(Text("Plot against", "muted"), self.against, grow=self.against)
        side.setLayout(column(chooser, self.plot, self.about, self.signature, None))
        left = column(
            row(self.page, self.shown, None, self.legend), self._pages, self.figures, grow=self._pages
        )
        self.body.addLayout(row(left, side, spacing=16, grow=left))
        example = " ".join("".join(words.like_formulas[:1]).split())[:20].replace("&", "&&")
        self.verbatim = QCheckBox(f"For R: save words such as {example} without an apostrophe before them")
        self.verbatim.setToolTip(tooltip("The apostrophe keeps a spreadsheet from running them as formulas."))
        self.buttons.insertWidget(self.buttons.indexOf(self.cancel), self.verbatim)
        self.verbatim.setVisible(bool(words.like_formulas))
        self.page.chosen.connect(self._turn)
        self.shown.chosen.connect(self._refresh)
        self.shown.chosen.connect(self._list_words)
        self.against.chosen.connect(self._refresh)
        self.text.selection_changed.connect(self._describe)
        self.plot.clicked.connect(self._go_to)
        self.plot.failed.connect(session.report)
        self._refresh()
        self._list_words()
        self.resize(max(900, session.window.width() - 80), max(600, session.window.height() - 70))
        self.text.setFocus()

    def submit(self) -> bool:
        name, verbatim = f"{self._name} surprisal", self.verbatim.isChecked()
        ask_to_save_table(self._session, name, lambda: self.words.table, self.table.inputs, verbatim)
        return False

    def _refresh(self) -> None:
        shown, signatures = self.shown.value, self.words.signatures
        self.text.shade_by(shown)
        self.legend.update()
        figure, about = self.words.plot(shown, self.against.value)
        self.plot.show_figure(figure)
        self.about.say(about)
        if shown == DIFFERENCE:
            first, second = signatures
            self.signature.say(
                f"Above 0, {first} is more surprised; below 0, {second}. Below −1 is underlined."
            )
        else:
            self.signature.say(" | ".join(signature_parts(signatures[shown])))

    def _list_words(self) -> None:
        self.table.set_table(self.words.rows_of(self.shown.value))

    def _turn(self) -> None:
        self._pages.setCurrentWidget(self.text if self.page.value == "text" else self.table)

    def _go_to(self, word: int) -> None:
        self.page.set_value("text")
        self._turn()
        self.text.select_word(word)

    def _describe(self) -> None:
        selection = self.text.selection
        words = self.words.words_within(*selection.extent) if selection else range(0)
        if len(words) > 1:
            totals = {name: self.words.surprisals[name][words].sum() for name in self.words.signatures}
            parts = (
                f"{name}: {bits:.2f} bits" if math.isfinite(bits) else f"{name}: no score"
                for name, bits in totals.items()
            )
            self.figures.setText(f"{len(words):,} words together  {';  '.join(parts)}")
        else:
            self.figures.setText(self.words.describe(words[0]) if words else _HINT)
