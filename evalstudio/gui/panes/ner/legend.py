"""The line above the text that says which layer is compared with which, and how often they agree."""

from collections.abc import Mapping

from PySide6.QtWidgets import QFrame

from evalstudio.core.scores import MATCH
from evalstudio.gui import theme
from evalstudio.gui.actions import Action
from evalstudio.gui.panes.ner.comparison import LOOKS, LayerComparison
from evalstudio.gui.widgets import ActionButton, ElidedText, Text, row, tooltip
from evalstudio.metrics.span_matching import MISSED, SPURIOUS, WRONG_BOUNDARY, WRONG_LABEL

_MEANINGS = {
    MATCH: "Both layers have the same label on the same words.",
    MISSED: "{reference} has an entity that {judged} lacks.",
    SPURIOUS: "{judged} has an entity that {reference} lacks.",
    WRONG_LABEL: "The same words have another label in {judged} than in {reference}.",
    WRONG_BOUNDARY: "The label is the same, but the entity starts or ends elsewhere.",
}


class Legend(QFrame):
    def __init__(self, step: Action) -> None:
        super().__init__()
        theme.styled(self, "top-bar")
        self.title = ElidedText("", "muted")
        self.counts = {
            verdict: Text("", "doubtful" if colour == "warning" else colour)
            for verdict, (_, colour) in LOOKS.items()
        }
        self.relations = Text("", "doubtful")
        self.relations.setToolTip(
            tooltip("Relations that one layer lacks, or has with another label or direction.")
        )
        self._step = ActionButton(step, "Next", "flat")
        pieces = (self.title, *self.counts.values(), self.relations, self._step)
        self.setLayout(row(*pieces, spacing=12, margins=(16, 2, 8, 2), grow=self.title))
        self.hide()

    def show_comparison(
        self, overlay: str, comparison: LayerComparison | None, verdicts: Mapping[str, int]
    ) -> None:
        self.setVisible(bool(overlay))
        judged = comparison is not None and comparison.judged
        self._step.setVisible(judged)
        names = {"judged": overlay, "reference": ""}
        if comparison is None:
            self.title.setText(f"{overlay} has no answer to this document.")
        elif not judged:
            self.title.setText(f"The dashed spans are those of {overlay}. Yours will be compared with them.")
        else:
            names["reference"] = comparison.edited_name
            if comparison.other_is_gold:
                names = {"judged": comparison.edited_name, "reference": overlay}
            self.title.setText("{judged} against {reference}".format_map(names))
        for verdict, text in self.counts.items():
            count = verdicts.get(verdict, 0)
            text.say(
                f"{LOOKS[verdict][0]} {count:,} {verdict}" if judged and (count or verdict == MATCH) else ""
            )
            text.setToolTip(tooltip(_MEANINGS[verdict].format_map(names)))
