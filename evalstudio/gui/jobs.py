"""Long work in another process, so that it can neither stall the window nor take it down.

    def count(context: Context, path: Path) -> int:    # at the top level of a module
        context.progress(1, 10, "Reading")               # a `Progress`; raises `Cancelled` when asked to stop
        context.send(some_rows)                          # arrives as `job.partial`
        return 42                                        # arrives as `job.finished`

    job = start(self, count, path)                       # a process for this job alone
    job = self.worker.submit(count, path)                # or a `Worker`, which keeps `context.state`
    job.finished.connect(self.show_count)

Functions, arguments and results must pickle. The process imports the function's module, so keep Qt out of it;
`gui/workers/` is the place for such modules, and has `Context`. Signals arrive in the window's
thread, never before control returns to the event loop. Work stops when its parent is destroyed.
What work changes in a project reaches the window before its result does.
"""

import atexit
import multiprocessing
import multiprocessing.util
import pickle
import threading
import traceback
from collections.abc import Callable, Collection
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from evalstudio.core.changes import Change
from evalstudio.core.errors import EvalStudioError
from evalstudio.gui.workers.process import Cancelled, Context, JobBug, serve

__all__ = ["Cancelled", "Context", "Job", "JobBug", "JobCrashed", "Worker", "start", "stop_all"]

_Work = Callable[..., object]
_lines: set["_Line"] = set()


class JobCrashed(EvalStudioError):
    """The other process died."""


class FollowsJobs:
    """An object that is told what the jobs of its descendants change in a project."""

    def follow_job(self, change: Change) -> None:
        raise NotImplementedError


class Job(QObject):
    """One request. It ends with exactly one of `finished`, `failed` and `cancelled`, then `ended`."""

    progress = Signal(object, object, str)
    """The work done, the total (0 if unknown) and what is being done."""
    partial = Signal(object)
    finished = Signal(object)
    failed = Signal(object)
    """An `EvalStudioError` to show as it stands, or a `JobBug`. `session.report` takes either."""
    cancelled = Signal()
    ended = Signal()

    def __init__(self, line: "_Line", number: int) -> None:
        super().__init__()
        self.running = True
        self._line = line
        self._number = number
        self._stopped = False

    def cancel(self, timeout: float | None = 3.0) -> None:
        """Stop at the work's next report. If it makes none in `timeout` seconds, its process is killed.

        With None it is never killed, so that a worker's state survives. Either way no result is delivered,
        unless the work has committed an edit: then it goes on to its end, and finishes or fails as usual.
        """
        if self.running:
            line, number = self._line, self._number
            line.cancel(number)
            if timeout is not None:
                QTimer.singleShot(round(timeout * 1000), lambda: line.kill_unless_committed([number]))

    def stop(self) -> None:
        """The user's Stop. Work that ends before it hears of it, and may have written a file, finishes."""
        self._stopped = True
        self.cancel()

    def _deliver(self, kind: str, value: Any) -> None:
        if kind == "progress":
            self.progress.emit(*value)
        elif kind == "partial":
            self.partial.emit(value)
        else:
            self.running = False
            if kind == "cancelled" or (self._number in self._line.unwanted and not self._stopped):
                self.cancelled.emit()
            else:
                (self.finished if kind == "finished" else self.failed).emit(value)
            self.ended.emit()


class Worker(QObject):
    """A process that does jobs one after another and keeps `context.state` between them.

    It starts with the first job. After a crash the next job starts another, with an empty state.
    """

    _heard = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs: dict[int, Job] = {}
        self._count = 0
        line = self._line = _Line(self._heard.emit)
        self._heard.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.destroyed.connect(lambda: line.close())  # noqa: PLW0108 - the lambda keeps the line alive

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, work: _Work, *args: object, **keywords: object) -> Job:
        """Queue `work(context, *args, **keywords)`."""
        self._count += 1
        job = self._jobs[self._count] = Job(self._line, self._count)
        self._line.submit(self._count, (work, args, keywords))
        return job

    def abandon(self) -> bool:
        """Close, unless a job has committed an edit and has yet to say so. Returns whether it closed."""
        if not self._line.kill_unless_committed(self._jobs):
            return False
        self.close()
        return True

    def close(self) -> None:
        """End the process at once. Its jobs say nothing more. A later job starts another process."""
        for job in self._jobs.values():
            job.running = False
        self._jobs.clear()
        self._line.close()

    def _deliver(self, message: tuple[int, str, object]) -> None:
        number, kind, value = message
        if kind == "changed":
            owner: QObject | None = self
            while owner is not None and not isinstance(owner, FollowsJobs):
                owner = owner.parent()
            if owner is not None and isinstance(value, Change):
                owner.follow_job(value)
            return
        job = self._jobs.get(number) if kind in ("progress", "partial") else self._jobs.pop(number, None)
        if job is not None:
            job._deliver(kind, value)


def start(parent: QObject, work: _Work, *args: object, **keywords: object) -> Job:
    """Run `work(context, *args, **keywords)` in a process of its own."""
    worker = Worker(parent)
    job = worker.submit(work, *args, **keywords)
    job.ended.connect(worker.close)
    job.ended.connect(worker.deleteLater)
    return job


def stop_all() -> None:
    """End every process, as the application quits."""
    for line in list(_lines):
        line.close()


# Registered after multiprocessing's own hook, so run before it: that one would wait for our processes.
atexit.register(stop_all)


class _Line:
    """The thread that talks to the process. It only waits on pipes, so it does not hold up painting."""

    def __init__(self, tell: Callable[[object], None]) -> None:
        self.unwanted: set[int] = set()
        self._committed = self._killed = 0
        self._tell = tell
        self._requests: SimpleQueue[tuple[int, object] | None] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._lock = threading.RLock()
        self._process: multiprocessing.process.BaseProcess | None = None
        self._current = 0
        self._closing = False

    def submit(self, number: int, request: object) -> None:
        if self._thread is None:
            self._closing = False
            self._requests = SimpleQueue()
            self._thread = threading.Thread(target=self._run, name="job", daemon=True)
            self._thread.start()
            _lines.add(self)
        self._requests.put((number, request))

    def cancel(self, number: int) -> None:
        with self._lock, suppress(OSError):
            if number == self._committed:
                return
            self.unwanted.add(number)
            if number == self._current and self._process is not None:
                self._control.send(number)

    def kill(self, number: int) -> None:
        with self._lock:
            if number == self._current and self._process is not None:
                self._killed = number
                self._process.kill()

    def kill_unless_committed(self, numbers: Collection[int]) -> bool:
        with self._lock:
            if self._committed in numbers:
                return False
            for number in numbers:
                self.kill(number)
            return True

    def close(self) -> None:
        if self._thread is None:
            return
        with self._lock:
            self._closing = True
            self.kill(self._current)
        self._requests.put(None)
        if self._thread is not threading.current_thread():
            self._thread.join()
        self._thread = None
        _lines.discard(self)

    def _run(self) -> None:
        while (request := self._requests.get()) is not None and not self._closing:
            number = request[0]
            try:
                ending = self._do(number, request[1])
            except (EOFError, OSError):
                self._reap()
                cause = "The work stopped unexpectedly, perhaps because memory ran out. The project is safe."
                ending = "failed", JobCrashed(cause)
            except Exception:
                self._reap()
                ending = "failed", JobBug(traceback.format_exc())
            with self._lock:
                self._current = 0
            if number in self.unwanted and ending[0] == "failed":
                ending = "cancelled", None
            self._say(number, *ending)
        self._reap()

    def _do(self, number: int, request: object) -> tuple[str, object]:
        with self._lock:
            if self._closing or number in self.unwanted:
                return "cancelled", None
            if self._process is None or not self._process.is_alive():
                self._spawn()
            self._current = number
        self._pipe.send((number, pickle.dumps(request)))
        while True:
            assert self._process is not None
            # The process's own children may hold the pipe open after it has died.
            while not self._pipe.poll(0.1):
                if not self._process.is_alive() and not self._pipe.poll():
                    raise EOFError
            kind, value = self._pipe.recv()
            if kind == "committing":
                self._allow_commit(number)
            elif kind in ("progress", "partial", "changed"):
                self._say(number, kind, value)
            else:
                return kind, value

    def _allow_commit(self, number: int) -> None:
        with self._lock:
            if number == self._killed:
                raise EOFError
            self._committed = number
            self.unwanted.discard(number)
            self._pipe.send(None)

    def _say(self, number: int, kind: str, value: object) -> None:
        if not self._closing:
            with suppress(RuntimeError):  # The worker has just been destroyed.
                self._tell((number, kind, value))

    def _spawn(self) -> None:
        self._reap()
        spawning = multiprocessing.get_context("spawn")
        self._pipe, far_pipe = spawning.Pipe()
        far_control, self._control = spawning.Pipe(duplex=False)
        # Not a daemon, which could not start processes of its own. It leaves when `_control` closes.
        process = spawning.Process(target=serve, args=(far_pipe, far_control))
        process.start()
        self._process = process
        far_pipe.close()
        far_control.close()

    def _reap(self) -> None:
        with self._lock:
            if self._process is not None:
                self._process.kill()
                self._process.join()
                self._pipe.close()
                self._control.close()
                self._process = None
