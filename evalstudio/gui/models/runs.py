"""A session's model runs, one at a time, and the process in which its models stay loaded."""

from collections import Counter
from collections.abc import Iterator

from PySide6.QtCore import QObject, Signal

from evalstudio.annotations.answers import Answer
from evalstudio.core.errors import EvalStudioError
from evalstudio.core.items import Item
from evalstudio.gui.jobs import Job, Worker
from evalstudio.gui.session import Session
from evalstudio.gui.workers import model_work
from evalstudio.project.running.runs import Run, begin_run, keep_answers
from evalstudio.runners.predictors import Predictor
from evalstudio.store.long_steps import LongStep

_TIMEOUT = 20.0
"""Seconds for which a stopped batch may go on, before its process is killed and the model with it."""


class Runs(QObject):
    """It belongs to the session, so a run goes on while another dataset is open.

    Batches are submitted one by one, so that other questions to the model get their turn between them.
    """

    changed = Signal()
    """`running`, `doing`, `done` or `total` changed."""
    began = Signal(object)
    """The run has its layer. Carries the `Run`."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.worker = Worker(self)
        self.doing = ""
        self.done = self.total = 0
        self._session = session
        self._notes: Counter[str] = Counter()
        self._job: Job | None = None
        self._step = LongStep("")
        self._batches: Iterator[list[Item]] = iter(())

    @classmethod
    def of(cls, session: Session) -> "Runs":
        return session.findChild(cls) or cls(session)

    @property
    def running(self) -> bool:
        return self._job is not None

    def start(self, predictor: Predictor, layer: str = "") -> None:
        """Run a model over the open dataset, or resume the run that it has there."""
        assert self._session.dataset is not None
        if self.running:
            self.stop()
            self._session.notify("The earlier run was stopped for this one. It can be resumed.")
        self._predictor, self._layer, self._dataset = predictor, layer, self._session.dataset.id
        self._job = self.worker.submit(model_work.prepare, predictor).then(self._begin, self._fail)
        self._job.progress.connect(self._show)
        self._show(0, 0, f"Loading {predictor.model.short_name}")

    def stop(self) -> None:
        if self._job is not None:
            self._job.blockSignals(True)
            self._job.cancel(_TIMEOUT)
            self._end()

    def _begin(self, provenance: dict[str, str]) -> None:
        project = self._session.project
        try:
            dataset = next((stored.name for stored in project.datasets() if stored.id == self._dataset), None)
            if dataset is None:
                self._end()
                return
            self._run: Run = begin_run(project.store, dataset, self._predictor, provenance, self._layer)
        except EvalStudioError as error:
            self._fail(error)
            return
        self._notes.clear()
        self._step = self._run.step
        self._batches = self._predictor.batches(self._run.pending, provenance)
        self._show(self._run.done_before, self._run.total, f"Running {self._run.layer.name}")
        self.began.emit(self._run)
        self._submit()

    def _submit(self) -> None:
        self._batch = next(self._batches, [])
        if self._batch:
            self._job = self.worker.submit(model_work.answer, self._predictor, self._batch)
            self._job.then(self._keep, self._fail)
            return
        self._end()
        ending = "has finished." if self._run.pending else "had nothing left to do."
        problems = [f"{note.rstrip('.')} ({count:,})." for note, count in self._notes.items()]
        name = "The model" if self._session.blind else self._run.layer.name
        self._session.notify(" ".join([name, ending, *problems]))

    def _keep(self, answers: list[Answer]) -> None:
        try:
            keep_answers(self._session.store, self._run, self._batch, answers)
        except EvalStudioError as error:
            self._fail(error)
            return
        self._notes.update(answer.note for answer in answers if answer.note)
        self._show(self.done + len(answers), self.total, self.doing)
        if self.running:
            self._submit()

    def _show(self, done: int, total: int, doing: str) -> None:
        self.done, self.total, self.doing = done, total, doing
        self.changed.emit()

    def _fail(self, error: BaseException) -> None:
        self._end()
        self._session.report(error)

    def _end(self) -> None:
        self._job = None
        self._step.close()
        self.changed.emit()
