"""What the window does differently for the files that a team passes around."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFrame

from evalstudio.annotations.answers import Status
from evalstudio.annotations.team.record import changed_by
from evalstudio.core.changes import Change
from evalstudio.core.datasets import Role
from evalstudio.core.results import counted
from evalstudio.gui import alerts, theme
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ElidedText, Text, button, row
from evalstudio.gui.widgets.text import Picture
from evalstudio.store.backups import read_owner

_TEAM_CHANGES = ("Remove the layer", "Choose whose work counts")


class HandoutBar(QFrame):
    """Tells an annotator whose file this is, and what to do with it in the end."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        theme.styled(self, "top-bar")
        path = session.project.path
        self.owner = Text(f"For {session.annotator[:40]}", "strong")
        self.advice = ElidedText(f"Your work is saved as you go. Afterwards, send back {path.name}.", "muted")
        show = button("Show the file", lambda: alerts.show_in_system(path.parent), "folder-outline", "flat")
        pieces = (Picture("account-outline"), self.owner, self.advice, show)
        self.setLayout(row(*pieces, margins=(16, 2, 8, 3), grow=self.advice))


def notify_of_flagged_gold(session: Session, change: Change) -> None:
    """Say when a change has flagged gold that was settled from an annotator's answer."""
    if change.description.startswith(_TEAM_CHANGES) and session.dataset is not None:
        golds = [layer.name for layer in session.layers() if layer.role is Role.GOLD]
        counts = (session.store.answers.status_counts(session.dataset_name, gold) for gold in golds)
        if flagged := sum(count[Status.FLAGGED] for count in counts):
            session.notify(
                f"Flagged in the gold, and not scored until you confirm: {counted(flagged, 'item')}. "
                "Undo takes the change back."
            )
    elif len(change.answers) > 1 and session.item:
        dataset, item = session.dataset_name, session.item.id
        layers = {layer for name, layer, item_id in change.answers if (name, item_id) == (dataset, item)}
        for gold in layers - {session.layer} if session.layer in layers else ():
            if session.layer in changed_by(session.answer_in(gold)):
                session.notify(
                    f"This was already settled, so it is flagged in {gold}. Confirm it under Adjudicate."
                )


def are_own_handouts(session: Session, paths: Sequence[Path]) -> bool:
    """Whether these are all hand-outs of the open project, which its owner will want merged."""
    project = session.store.file.get_property("id")
    owners = [read_owner(path, timeout=0.2) for path in paths]
    return not session.annotator and all(owner and owner[0] == project and owner[1] for owner in owners)
