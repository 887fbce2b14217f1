"""The far side of a job. It imports no Qt, so that the process starts quickly and stays small."""

import os
import pickle
import signal
import threading
import time
import traceback
from pathlib import Path
from typing import Any

from evalstudio.core.errors import EvalStudioError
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

    def __init__(self, pipe: Any, number: int, unwanted: set[int], state: dict[str, Any]) -> None:
        self.state = state
        """Kept from one job to the next in the same worker."""
        self._pipe = pipe
        self._number = number
        self._unwanted = unwanted
        self._reported = (0.0, "")
        self._committed = False

    @property
    def cancelled(self) -> bool:
        return self._number in self._unwanted and not self._committed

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
        """Work that changes a project goes on to its end. Waits until the window has heard so."""
        # A project that is being built under a scratch name leaves no trace if it is stopped.
        if not self._committed and project.suffix != ".part":
            self._committed = True
            self._pipe.send(("committing", None))
            self._pipe.recv()


def serve(pipe: Any, control: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    unwanted: set[int] = set()
    state: dict[str, Any] = {}
    threading.Thread(target=_watch, args=(control, unwanted), daemon=True).start()
    while True:
        try:
            number, request = pipe.recv()
        except (EOFError, OSError):
            return
        try:
            work, args, keywords = pickle.loads(request)
            context = Context(pipe, number, unwanted, state)
            before_commit.set(context.commit)
            after_commit.set(lambda change: pipe.send(("changed", change)))
            pipe.send(("finished", work(context, *args, **keywords)))
        except Cancelled:
            pipe.send(("cancelled", None))
        except EvalStudioError as error:
            pipe.send(("failed", error))
        except Exception as error:
            pipe.send(("failed", shortage(error) or JobBug(traceback.format_exc())))


def _watch(control: Any, unwanted: set[int]) -> None:
    """Hear of cancellations, and leave if the window has gone."""
    try:
        while True:
            unwanted.add(control.recv())
    except (EOFError, OSError):
        os._exit(0)
