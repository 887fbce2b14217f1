"""What the window does differently for the files that a team passes around."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFrame

from evalstudio.annotations.answers import Status
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.team.record import changed_by
from evalstudio.core.changes import Change
from evalstudio.core.datasets import Role
from evalstudio.core.results import counted
from evalstudio.gui import alerts, theme
from evalstudio.gui.actions import key_for
from evalstudio.gui.conditions import annotates, holds, is_judged, is_rated
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ElidedText, Text, button, column, row
from evalstudio.gui.widgets.text import Picture
from evalstudio.store.backups import read_owner

_TEAM_CHANGES = ("Remove the layer", "Choose whose work counts")


class HandoutBar(QFrame):
    """Tells an annotator whose file this is, how to begin, and what to do with it in the end."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        theme.styled(self, "top-bar")
        self._session = session
        path = session.project.path
        self.owner = Text(f"For {session.annotator[:40]}", "strong")
        self.advice = ElidedText("", "muted")
        self.steps = Text(wrap=True)
        self.steps.setContentsMargins(0, 0, 8, 8)
        show = button("Show the file", lambda: alerts.show_in_system(path.parent), "folder-outline", "flat")
        pieces = (Picture("account-outline"), self.owner, self.advice, show)
        self.setLayout(column(row(*pieces, grow=self.advice), self.steps, spacing=2, margins=(16, 2, 8, 3)))
        for signal in (session.listing.counted, session.share_counted, session.dataset_changed):
            signal.connect(self._advise)
        # Not at the first edit, when the text would jump from under the pointer.
        session.item_changed.connect(self._show_steps)

    def _advise(self) -> None:
        session, listing = self._session, self._session.listing
        advice = f"Your work is saved as you go. Afterwards, send back {session.project.path.name}."
        item_by_item = session.dataset is not None and (annotates(session) or session.is_rater)
        if session.share_judged or (item_by_item and 0 < listing.counts[Status.DONE] == listing.total):
            advice = session.sending_advice(finished=True)
        if session.store.file.trouble():
            advice = "First save a copy, with the button above. Work in the copy, and send that back."
        self.advice.setText(advice)

    def _show_steps(self) -> None:
        listing = self._session.listing
        untouched = self._session.item is not None and listing.counts[Status.NOT_STARTED] == listing.total
        self.steps.say(first_steps(self._session) if untouched else "")


def first_steps(session: Session) -> str:
    """What someone who has only this file and the program should do."""
    assert session.dataset is not None
    noun = session.item_noun
    if is_judged(session) and session.systems():
        reading = f"You are judging answers. Read each {noun}, and what was answered."
        if session.task.name == "translation":
            reading = "You are judging translations of the source in large type. Grey lines are its context."
        work = [reading, "Give your verdict at the bottom. The panel on the right says how."]
    elif session.task.kinds[0] is FIELD_VALUES:
        work = [f"Read each {noun}, and answer with the buttons or keys beneath it."]
    elif is_rated(session) and not session.is_rater:
        adding = f"To propose a pair, press Add a pair ({key_for('pairs.add')}), and send the file back."
        return _numbered(
            f"Look the {noun}s over. This file asks for no answers.",
            *[adding] * (session.task.name == "pairs"),
            "If you were asked to rate sentences, the sender needs Team > Hand out for ratings.",
        )
    elif annotates(session):
        relating = f"To draw a relation, click a marked span, press Relate ({key_for('relations.add')}), and "
        work = [
            "Select words in the text. The line at the bottom says which key marks them.",
            *[relating + "click the other."] * holds("relations", session),
            f"Press Done ({key_for('item.done')}) after each {noun}, even if it has nothing to mark.",
        ]
    else:
        return ""
    return _numbered(
        *["Read the guidelines, on the right."] * bool(session.dataset.guidelines),
        *work,
        f"{key_for('window.undo')} takes a slip back. You can close the window at any time, and go on later.",
    )


def _numbered(*steps: str) -> str:
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))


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
