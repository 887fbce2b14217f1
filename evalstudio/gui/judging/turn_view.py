"""The texts of one turn: the source, the outputs without their names, and the reference on demand."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evalstudio.annotations.judgments import Outcome
from evalstudio.annotations.protocols import ProtocolSpec
from evalstudio.core.items import Item
from evalstudio.core.text.differences import differences
from evalstudio.gui.spanview.cards import Card, SourceCard, scrolling
from evalstudio.gui.widgets import column, row
from evalstudio.project.judgments.session import Turn


class TurnView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.source, self.reference = SourceCard(), Card("Reference", "surface", 0.9)
        self.cards = (Card("Left"), Card("Right"))
        pair = row(spacing=12)
        for card in self.cards:
            pair.addWidget(card, 1)
        self.area = scrolling(
            column(self.source, pair, self.reference, None, spacing=10, margins=(14, 4, 14, 8))
        )
        self.setLayout(column(self.area))
        self.cards[0].view.selection_changed.connect(self._follow_selection)

    def arrange(self, spec: ProtocolSpec) -> None:
        view = self.cards[0].view
        marking = view.edges_draggable = spec.marks_errors
        view.set_spare_lane(marking)
        view.setFocusPolicy(Qt.FocusPolicy.StrongFocus if marking else Qt.FocusPolicy.NoFocus)
        self.cards[0].title.setText("Left" if spec.paired else "Output")
        self.cards[1].setVisible(spec.paired)

    def show_turn(self, turn: Turn, item: Item, neighbours: tuple[Item | None, Item | None]) -> None:
        for card, text, side in zip(self.cards, turn.texts, (Outcome.FIRST, Outcome.SECOND), strict=False):
            card.show_text(text, turn.judgment.errors)
            card.badge.say("✓ Preferred" if turn.judgment.outcome is side else "")
        self.source.show_item(item, *neighbours)

    def reset_view(self) -> None:
        for card in (self.source, *self.cards):
            card.view.set_selection(None)
        self.area.verticalScrollBar().setValue(0)

    def show_comparison(
        self, outputs: Sequence[str], references: Sequence[str] | None, wanted: bool, mode: str
    ) -> None:
        """The references if `wanted`, and differences by `mode`. None means that they must stay hidden."""
        blank = "This file holds no reference for this item."
        if references is None:
            references, blank = [], "The references are being judged, so they stay hidden."
        paired = len(outputs) == 2
        self.reference.show_text("\n".join(references), blank=blank)
        # One output alone can only differ from the reference.
        self.reference.setVisible(wanted or (mode != "none" and not paired))
        other, against = (self.cards[1], outputs[1]) if paired else (self.reference, "".join(references[:1]))
        compared = mode != "none" and against
        ours, theirs = differences(outputs[0], against, mode == "characters") if compared else ([], [])
        self.reference.highlight([])
        self.cards[0].highlight(ours)
        other.highlight(theirs)

    def _follow_selection(self) -> None:
        view = self.cards[0].view
        if view.pieces and (box := view.extent_rect(*view.pieces[-1])):
            place = view.viewport().mapTo(self.area.widget() or self.area, box.center().toPoint())
            self.area.ensureVisible(place.x(), place.y(), 0, round(box.height()))
