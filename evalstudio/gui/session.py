"""The open project as the window sees it, with the one way to edit an answer."""

import time
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.required import in_words, missing_values, reopened_if_incomplete
from evalstudio.core.changes import Change
from evalstudio.core.datasets import Role
from evalstudio.core.errors import EvalStudioError
from evalstudio.core.items import Item
from evalstudio.core.rating_studies import is_study
from evalstudio.gui.navigator import Navigator
from evalstudio.project.project import Project
from evalstudio.store.long_steps import unfinished_steps

_LONGEST_PAUSE = 120.0
"""Seconds. A longer gap between edits is a break, and counts as this much."""


class Session(Navigator):
    saved = Signal()
    """The user's edit of an answer, undo or redo has reached the disk. Not sent for the edits of jobs."""
    value_missing = Signal(object)
    """The item cannot be done before this `MissingValue` is given, so the pane should go to it."""
    share_counted = Signal()
    """`share_judged` has changed."""

    def __init__(self, project: Project, window: QWidget, ask_name: Callable[[], str]) -> None:
        super().__init__(project, window)
        self._ask_name = ask_name
        self._judged_datasets: set[int] = set()

    @property
    def share_judged(self) -> bool:
        """Whether the judge has given every verdict here. Items' statuses cannot tell."""
        return self.dataset_id in self._judged_datasets

    def set_share_judged(self, judged: bool) -> None:
        if judged != self.share_judged:
            self._judged_datasets ^= {self.dataset_id}
            self.share_counted.emit()

    @property
    def scheme_locked(self) -> bool:
        return self.store.shares.is_locked(self.dataset_id)

    @property
    def is_rater(self) -> bool:
        """Whether sentences are being rated in a hand-out, where the later ones must stay out of sight."""
        return bool(self.annotator and self.dataset and is_study(self.dataset))

    def sending_advice(self, finished: bool) -> str:
        """What the owner of a hand-out should do next, having `finished` the open dataset or not."""
        name = self.project.path.name
        if not finished:
            return f"When your whole share is done, send back {name}."
        if len(self.project.datasets()) > 1:
            return f"This dataset is done. When the others on the left are too, send back {name}."
        return f"Your share is done. Now send back {name}."

    def claim_layer(self) -> str:
        """The layer to write to, asking for the user's name if it is not known. Empty if they decline."""
        if not self.layer and (name := self._ask_name()):
            self._load(self._item_id, name, self.overlay)
        return self.layer

    def read_only(self) -> str:
        """Why the layer in view may not be edited, or nothing. Check it before a verb writes to the layer."""
        if self.layer in self.systems():
            return "This is a system's output, and editing it would change its scores. Choose another layer."
        return ""

    def edit(self, answer: Answer, description: str) -> bool:
        """Save the current item's answer as one undo step, and only then send `answer_changed`.

        Adds the time spent, and moves an answer that was not started to in progress. Returns False,
        having told the user why, if nothing was saved.
        """
        if answer.status is Status.NOT_STARTED:
            answer = replace(answer, status=Status.IN_PROGRESS)
        elif answer.done:
            answer = reopened_if_incomplete(answer, self.answer, self.store.fields.all(self.dataset_name))
        return self._write(answer, description)

    def set_status(self, status: Status) -> bool:
        if status is Status.DONE and not self._has_required_values():
            return False
        if status is self.answer.status:
            return True
        return self._write(replace(self.answer, status=status), f"Mark as {status}")

    def done_and_next(self) -> None:
        if self.item is None:
            return
        self.leaving.emit()
        if self.set_status(Status.DONE) and not self._step(1, quietly=True):
            if (unfinished := self.listing.first_unfinished(or_first=False)) is not None:
                self.go_to(unfinished)
            else:
                self.notify(f"That was the last {self.item_noun} in the list. {self._next_step_hint()}")

    def toggle_flag(self) -> None:
        self.set_status(Status.IN_PROGRESS if self.answer.status is Status.FLAGGED else Status.FLAGGED)

    def remove_items(self, item_ids: list[int]) -> None:
        with self.guard():
            self.project.remove_items(item_ids)
            self.notify(f"Removed {len(item_ids):,} of the items. Undo brings them back, with their answers.")

    def remove_dataset(self) -> None:
        name = self.dataset_name
        with self.guard():
            self.project.remove_dataset(name)
            self.notify(f"Removed {name}. Undo brings it back.")

    def undo(self) -> None:
        self.leaving.emit()
        nothing = "There is nothing to undo."
        if unfinished_steps(self.project.path):
            nothing = "There is no edit to undo. The run can be undone once it has ended, or you stop it."
        self._undo_or_redo(self.project.undo, "Undone", nothing)

    def redo(self) -> None:
        self._undo_or_redo(self.project.redo, "Redone", "There is nothing to redo.")

    def _has_required_values(self) -> bool:
        """If not, say what is missing and go to the first."""
        if self.item is None or self.read_only():
            return True
        if missing := missing_values(self.answer, self.store.fields.all(self.dataset_name)):
            self.value_missing.emit(missing[0])
            self.notify(f"Not done yet: {in_words(missing, self.item.text, self.item_noun)}.")
        return not missing

    def _next_step_hint(self) -> str:
        if self.annotator:
            return self.sending_advice(self.listing.counts[Status.DONE] == self.listing.total)
        if self.systems():
            return "The Dashboard has the scores."
        return "You can now export your work, or import a system's answers to score them."

    def _write(self, answer: Answer, description: str) -> bool:
        before, item = self.answer, self.item
        if item is None or not self.claim_layer():
            return False
        now = time.monotonic()
        answer = replace(
            answer, seconds=before.seconds + round(min(now - self._timed_since, _LONGEST_PAUSE), 3)
        )
        try:
            with self.project.step(description):
                if not (refusal := self._refusal(item, before)):
                    self.project.put_answer(self.dataset_name, self.layer, item.id, answer, description)
                    self._writing = True
        except EvalStudioError as error:
            self.report(error)
            self.answer_changed.emit()
            return False
        finally:
            self._writing = False
        if refusal:
            self.notify(refusal)
            self._load(item.id, self.layer, self.overlay)
            self.item_changed.emit()
            return False
        self._timed_since = now
        self.saved.emit()
        return True

    def _refusal(self, item: Item, before: Answer) -> str:
        if refusal := self.read_only():
            return refusal
        stored = self._read_answer(item, self.layer)
        if stored is not before and stored != before:
            return "This answer was changed elsewhere. Here it is as it stands; please make that edit again."
        return ""

    def _undo_or_redo(self, move: Callable[[], Change | None], done: str, nothing: str) -> None:
        with self.guard():
            change = move()
            if change is None:
                self.notify(nothing)
                return
            self.saved.emit()
            self._go_to_change(change)
            self.notify(f"{done}: {self.masked(change.description)}")

    def _go_to_change(self, change: Change) -> None:
        """Go to what an undo touched, unless it is in view or is many items."""
        if len(change.answers) != 1 or (self.dataset_name, self.layer, self._item_id) in change.answers:
            return
        ((dataset, layer, item_id),) = change.answers
        if dataset != self.dataset_name and dataset in {known.name for known in self.project.datasets()}:
            self.open_dataset(dataset)
        if dataset == self.dataset_name and item_id in self.listing:
            people = {known.name for known in self.layers() if known.role is not Role.SYSTEM}
            self.go_to(item_id, layer if layer in people else None)
