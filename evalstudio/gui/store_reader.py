"""Reading that is over at once in a small project, and would hold up the window in a large one."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject

from evalstudio.core.errors import EvalStudioError
from evalstudio.gui.jobs import Worker
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import JobProgress
from evalstudio.gui.workers.work import on_store

READ_HERE = 3_000_000
"""Bytes. A smaller file is read sooner than another process starts."""


class StoreReader(Worker):
    def __init__(
        self, parent: QObject, session: Session, progress: JobProgress, failed: Callable[[Exception], object]
    ) -> None:
        super().__init__(parent)
        self._session, self._progress, self._failed = session, progress, failed

    def read(
        self, doing: str, then: Callable[[Any], object], verb: Callable[..., object], *args: Any
    ) -> bool:
        """Give `then` the result of `verb(store, ...)`, and return whether that is over already.

        Earlier jobs are cancelled.
        """
        self.cancel()
        store = self._session.store
        if store.file.size() > READ_HERE:
            job = self.submit(on_store, store.path, verb, *args)
            self._progress.follow(job.then(then, self._failed), doing)
            return False
        try:
            result = verb(store, *args)
        except EvalStudioError as error:
            self._failed(error)
        else:
            then(result)
        return True
