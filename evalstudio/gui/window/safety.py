"""Watching over the open project: can it be saved, has another program changed it, is a backup due."""

from contextlib import suppress
from datetime import datetime

from PySide6.QtCore import QObject, QTimer

from evalstudio.core.errors import EvalStudioError, SaveError
from evalstudio.gui import jobs
from evalstudio.gui.alerts import Banner
from evalstudio.gui.session import Session
from evalstudio.gui.workers import work
from evalstudio.store.damage import DamagedError

_LOOK_MS = 700
_BACKUP_MS = 60_000
_LOCKED_LOOKS = 3
"""A lock counts once it has outlasted an edit's timeout: every writer holds one for a moment."""
_QUICK_BACKUP = 20_000_000
"""Bytes. A smaller project is copied sooner than a process starts."""


class Watch(QObject):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__(session)
        self._session = session
        self._banner = banner
        self._failure = self._reason = self._known = self._lock = ""
        self._locked_looks = 0
        self._backup: jobs.Job | None = None
        self._warned = False
        self._timers = [QTimer(self, interval=_LOOK_MS), QTimer(self, interval=_BACKUP_MS)]
        for timer, check in zip(self._timers, (self.look, self.back_up), strict=True):
            timer.timeout.connect(check)
            timer.start()
        session.saved.connect(self._forgive)
        banner.dismissed.connect(self._forgive)
        self._show()

    def look(self) -> None:
        self._lock = self._session.store.file.lock()
        # The window's own jobs take locks too, and say so themselves if they meet another's.
        if self._lock and any(each.busy for each in self._session.window.findChildren(jobs.Worker)):
            self._lock = ""
        self._locked_looks = self._locked_looks + 1 if self._lock else 0
        if not self._show():
            self._session.catch_up()
            self._session.save_bookmarks()

    def failed(self, error: SaveError) -> None:
        self._failure = f"Your change at {datetime.now():%H:%M} was not made."
        self._reason, self._known = str(error), self._session.store.file.trouble()
        self._show()

    def back_up(self) -> None:
        project = self._session.project
        with suppress(EvalStudioError):
            if not (self._backup and self._backup.running) and project.store.file.backup_due():
                self._backup = jobs.start(self, work.on_store, project.path, work.back_up)
                self._backup.failed.connect(self._not_backed_up)

    def stop(self) -> None:
        """Make the last backup: in another process if that takes a while and the window stays."""
        for timer in self._timers:
            timer.stop()
        self._banner.dismissed.disconnect(self._forgive)
        self._banner.say("")
        project, window = self._session.project, self._session.window
        with suppress(EvalStudioError):
            if not project.store.file.backup_due():
                return
            if window.isVisible() and project.path.stat().st_size > _QUICK_BACKUP:
                jobs.start(window, work.on_store, project.path, work.back_up)
            else:
                project.back_up()

    def _forgive(self) -> None:
        if self._failure:
            self._failure = ""
            self._show()

    def _show(self) -> bool:
        """Update the banner, and say whether the file is gone."""
        project = self._session.project
        trouble = project.store.file.trouble()
        cause = trouble or (self._lock if self._locked_looks >= _LOCKED_LOOKS else "")
        lasting = f"Edits cannot be saved to {project.path.name}: {cause}." if cause else ""
        # Trouble that has arisen since matters more than why an earlier edit failed.
        reason = lasting if cause and cause != self._known else self._reason
        self._banner.say(f"{self._failure} {reason}" if self._failure else lasting)
        self._banner.dismiss.setVisible(not lasting)
        return bool(trouble) and not project.path.exists()

    def _not_backed_up(self, error: Exception) -> None:
        if isinstance(error, DamagedError):
            # Once is enough: the check would fail again every minute.
            self._timers[1].stop()
            self._session.report(error)
        elif not self._warned:
            self._warned = True
            self._session.notify(f"No backup could be made. {str(error).strip().splitlines()[-1]}")
