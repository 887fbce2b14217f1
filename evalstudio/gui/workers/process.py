"""The part of a job that runs in the other process. It imports no Qt, and so starts quickly."""

import os
import pickle
import signal
import threading
import time
import traceback
from pathlib import Path
from typing import Any

from evalstudio.core.errors import EvalStudioError
from evalstudio.core.flags import write_for_window
from evalstudio.core.shortages import shortage
from evalstudio.store.history import before_commit
from evalstudio.store.notices import after_commit

_PROGRESS_INTERVAL = 0.05


class Cancelled(BaseException):
    """Raised inside work that was asked to stop. Not an `Exception`, so that no handler swallows it."""


class JobBug(Exception):
    """Work raised something unexpected. The message is its traceback."""


class Context:
    """What work in another process can do."""

    def __init__(self, pipe: Any, number: int, cancelled: set[int], state: dict[str, Any]) -> None:
        self.state = state
        """Kept from one job to the next in the same worker."""
        self._pipe = pipe
        self._number = number
        self._cancelled = cancelled
        self._reported = (0.0, "")
        self._committed = False

    @property
    def cancelled(self) -> bool:
        return self._number in self._cancelled and not self._committed

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def progress(self, done: int, total: int, doing: str) -> None:
        """Cheap enough to call for every item."""
        self.check()
        when, what = self._reported
        if done == total or doing != what or time.monotonic() - when > _PROGRESS_INTERVAL:
            self._reported = (time.monotonic(), doing)
            self._pipe.send(("progress", (done, total, doing)))

    def send(self, partial: object) -> None:
        """Hand over a partial result. It is delivered even if the job has been cancelled meanwhile."""
        self._pipe.send(("partial", partial))
        self.check()

    def commit(self, project: Path) -> None:
        """Called before an edit is committed, after which the job cannot be cancelled."""
        # A project that is being built under a scratch name leaves no trace if it is stopped.
        if not self._committed and project.suffix != ".part":
            self._committed = True
            self._pipe.send(("committing", None))
            self._pipe.recv()


def serve(pipe: Any, control: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    write_for_window()
    cancelled: set[int] = set()
    state: dict[str, Any] = {}
    threading.Thread(target=_receive_cancellations, args=(control, cancelled), daemon=True).start()
    while True:
        try:
            number, request = pipe.recv()
        except (EOFError, OSError):
            return
        try:
            work, args, keywords = pickle.loads(request)
            context = Context(pipe, number, cancelled, state)
            before_commit.set(context.commit)
            after_commit.set(lambda change: pipe.send(("changed", change)))
            pipe.send(("finished", work(context, *args, **keywords)))
        except Cancelled:
            pipe.send(("cancelled", None))
        except EvalStudioError as error:
            pipe.send(("failed", error))
        except Exception as error:
            pipe.send(("failed", shortage(error) or JobBug(traceback.format_exc())))


def _receive_cancellations(control: Any, cancelled: set[int]) -> None:
    """Collect the numbers of cancelled jobs, and exit if the window's process has ended."""
    try:
        while True:
            cancelled.add(control.recv())
    except (EOFError, OSError):
        os._exit(0)
