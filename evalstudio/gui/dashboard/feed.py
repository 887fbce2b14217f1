"""The window's end of the process that keeps a dataset's scores."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from evalstudio.core.changes import Change
from evalstudio.gui.jobs import Job, Worker
from evalstudio.gui.session import Session
from evalstudio.gui.workers import scorekeeper
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.views.scene import Query


class Feed(QObject):
    """Only the latest query is answered. Jobs are never killed, since that would lose the counts."""

    outlined = Signal(object)
    shown = Signal(object)
    """A `Panel`, perhaps twice for a query: without its intervals, and then with them."""
    failed = Signal(object)
    progress = Signal(object, object, str)
    rested = Signal()
    outdated = Signal(bool)
    """The dataset changed; True if more than its answers did."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._worker = Worker(self)
        self._edits: set[tuple[str, int]] | None = set()
        self._prepared: Choices | None = None
        self._preparing: Job | None = None
        self._showing: Job | None = None
        session.changed.connect(self._note)

    @property
    def busy(self) -> bool:
        return self._showing is not None

    def ask(self, query: Query) -> None:
        session, worker = self._session, self._worker
        if self._showing is not None:
            self._showing.cancel(None)
        counted = replace(query.choices, by=(), where=None, baseline=None, test="bootstrap", resampling=None)
        edited = self._edits is None or bool(self._edits)
        if self._preparing is not None and (counted != self._prepared or self._edits is None):
            self._preparing.cancel(None)
        if edited:
            worker.submit(scorekeeper.follow, self._edits and list(self._edits)).failed.connect(self._fail)
            self._edits = set()
        if edited or counted != self._prepared:
            self._prepared = counted
            job = self._preparing = worker.submit(
                scorekeeper.prepare, session.project.path, session.dataset_name, counted
            )
            job.finished.connect(self.outlined)
            job.progress.connect(self.progress)
            job.failed.connect(self._fail)
        job = self._showing = worker.submit(
            scorekeeper.show, session.project.path, session.dataset_name, query
        )
        job.partial.connect(self._deliver)
        job.finished.connect(self._deliver)
        job.progress.connect(self.progress)
        job.failed.connect(self._fail)
        job.ended.connect(self._end)

    def stop(self) -> None:
        for job in (self._preparing, self._showing):
            if job is not None:
                job.cancel(None)
        self._prepared = None

    def _note(self, change: Change) -> None:
        edits = {
            (layer, item) for dataset, layer, item in change.answers if dataset == self._session.dataset_name
        }
        if change.structure:
            self._edits = None
        elif self._edits is not None:
            self._edits |= edits
        if change.structure or edits:
            self.outdated.emit(change.structure)

    def _deliver(self, panel: object) -> None:
        if self.sender() is self._showing:
            self.shown.emit(panel)

    def _fail(self, error: BaseException) -> None:
        self._prepared = None
        if self.sender() is self._preparing and self._showing is not None:
            self._showing.cancel(None)  # It would only fail in the same way.
        self.failed.emit(error)

    def _end(self) -> None:
        if self.sender() is self._showing:
            self._showing = None
            self.rested.emit()
