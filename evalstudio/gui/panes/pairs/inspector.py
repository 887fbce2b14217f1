"""Gets a model's surprisal and alternatives for sentences from the worker process, and caches them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal

from evalstudio.core.inspection import Position
from evalstudio.gui.jobs import Job
from evalstudio.gui.models.runs import Runs
from evalstudio.gui.session import Session
from evalstudio.gui.workers import model_work
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import NotDownloaded

_CACHE_SIZE = 200


@dataclass(frozen=True, slots=True)
class Inspection:
    positions: Sequence[Sequence[Position]] = ()
    """For each text; empty while they are awaited, or if they cannot be had."""
    revision: str = ""
    note: str = ""
    missing: bool = False
    """The model could be downloaded."""


class Inspector(QObject):
    """Inspects texts with one of the models shown. While it is busy, further requests are dropped."""

    answered = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._cache: dict[tuple[Probe, tuple[str, ...]], Inspection] = {}
        self._job: Job | None = None
        self._asking: tuple[Probe, tuple[str, ...]] | None = None
        self._waiting = Inspection()
        self._runs = Runs.of(session)
        self._runs.queue_ended.connect(self.answered)

    def inspect(self, probe: Probe, texts: tuple[str, ...]) -> Inspection:
        """What is known now. If more is to come, `answered` will say so."""
        if (probe, texts) in self._cache:
            return self._cache[probe, texts]
        if self._runs.in_queue:
            return Inspection(note="The model can be asked when all the queued ones have run.")
        if self._job is None:
            self._ask(probe, texts, download=False)
        return self._waiting

    def retry(self, probe: Probe, texts: tuple[str, ...]) -> None:
        """Ask again after a failure. A model that was reported missing is downloaded."""
        failed = self._cache.get((probe, texts), Inspection())
        self._cache = {asked: inspection for asked, inspection in self._cache.items() if inspection.positions}
        if self._job is None:
            self._ask(probe, texts, download=failed.missing)

    def _ask(self, probe: Probe, texts: tuple[str, ...], *, download: bool) -> None:
        self._asking, self._waiting = (probe, texts), Inspection(note="Asking the model…")
        asked = replace(probe, model=replace(probe.model, download=download))
        self._job = self._runs.worker.submit(model_work.inspect, asked, texts)
        self._job.then(self._finish, self._fail).progress.connect(self._progress)

    def _progress(self, done: int, total: int, doing: str) -> None:
        self._waiting = Inspection(note=f"{doing}: {done:,} of {total:,}" if total else f"{doing}…")
        self.answered.emit()

    def _finish(self, result: tuple[str, Sequence[Sequence[Position]]]) -> None:
        self._remember(Inspection(result[1], result[0]))

    def _fail(self, error: BaseException) -> None:
        assert self._asking is not None
        missing = isinstance(error, NotDownloaded)
        name = self._asking[0].model.name
        note = f"{name} is not on this machine." if missing else self._session.explain(error)
        self._remember(Inspection(note=note, missing=missing))

    def _remember(self, inspection: Inspection) -> None:
        assert self._asking is not None
        if len(self._cache) >= _CACHE_SIZE:
            del self._cache[next(iter(self._cache))]
        self._cache[self._asking], self._job = inspection, None
        self.answered.emit()
