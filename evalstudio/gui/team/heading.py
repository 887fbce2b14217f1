"""What stands above the text being adjudicated: how far it is settled, notes, and ways to accept many."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from evalstudio.annotations.team.adjudication import Adjudication
from evalstudio.annotations.team.record import changed_by
from evalstudio.core.results import counted
from evalstudio.gui.actions import Action
from evalstudio.gui.widgets import ActionButton, ElidedText, Text, column, row
from evalstudio.gui.widgets.layout import panel
from evalstudio.gui.widgets.rows import STATUS_ICONS
from evalstudio.gui.widgets.text import Picture

ACCEPTS = {
    "single": "Accept all single work",
    "unanimous": "Accept unanimous",
    "majority": "Accept majority",
}


class AdjudicationHeading(QWidget):
    def __init__(self, commands: Mapping[str, Action]) -> None:
        super().__init__()
        self.sign, self.name, self.facts = Picture("", 18), ElidedText("", "strong"), ElidedText("", "muted")
        self.name.setMaximumWidth(200)
        self.accepts = {name: ActionButton(commands[name], title) for name, title in ACCEPTS.items()}
        self.warning = Text("", "warning", wrap=True)
        self.notes = Text("", "strong", wrap=True, selectable=True)
        self.notes.setContentsMargins(16, 8, 16, 8)
        pieces = (self.sign, self.name, self.facts, *self.accepts.values())
        bar = panel(row(*pieces, margins=(16, 6, 12, 7), grow=self.facts), "top-bar")
        self.setLayout(column(bar, self.warning, self.notes, spacing=0))

    def show_notes(self, notes: Mapping[str, str]) -> None:
        """Each person's note on the whole item."""
        self.notes.say(
            "\n".join(f"{name} notes: {' '.join(note.split())[:400]}" for name, note in notes.items())
        )

    def show_work(self, key: str, work: Adjudication, team_size: int) -> None:
        self.sign.show_icon(*STATUS_ICONS[work.gold.status])
        self.name.setText(key)
        left = f"{len(work.open):,} to decide" if work.open else "settled" if work.gold.done else ""
        if work.missing:
            left = f"{counted(len(work.missing), 'required value')} missing"
        if work.open and work.waiting:
            left += ", then " + " and ".join(f"{kind.noun}s" for kind in work.waiting)
        self.facts.setText(" · ".join(filter(None, [left, ", ".join(work.answers)])))
        changers = " and ".join(changed_by(work.gold))
        self.warning.say(
            changers
            and f"{changers} changed this, or left the team, after it was settled. Look again, and confirm."
        )
        single = len(work.answers) == 1 and not work.gold.done
        self.accepts["single"].setVisible(single)
        # Of two people, a majority is both.
        self.accepts["majority"].setVisible(team_size > 2 and not single)
