"""Checks at intervals whether the project can be saved, was changed elsewhere, or is due a backup."""

from contextlib import suppress
from datetime import datetime

from PySide6.QtCore import QObject, QTimer

from evalstudio.core.errors import EvalStudioError, SaveError
from evalstudio.gui import jobs
from evalstudio.gui.alerts import Banner
from evalstudio.gui.session import Session
from evalstudio.gui.workers import work
from evalstudio.store.damage import DamagedError

_CHECK_MS = 700
_BACKUP_MS = 60_000
_LOCKED_CHECKS = 3
"""A lock is reported after this many checks in a row, since every writer holds one for a moment."""
_QUICK_BACKUP = 20_000_000
"""Bytes. A smaller project is copied sooner than a process starts."""


class SaveMonitor(QObject):
    def __init__(self, session: Session, banner: Banner) -> None:
        super().__init__(session)
        self._session = session
        self._banner = banner
        self._failure = self._reason = self._trouble_at_failure = self._lock = ""
        self._locked_checks = 0
        self._backup: jobs.Job | None = None
        self._warned = False
        self._timers = [QTimer(self, interval=_CHECK_MS), QTimer(self, interval=_BACKUP_MS)]
        for timer, slot in zip(self._timers, (self.check, self.back_up), strict=True):
            timer.timeout.connect(slot)
            timer.start()
        session.saved.connect(self._clear_failure)
        banner.dismissed.connect(self._clear_failure)
        self._update_banner()

    def check(self) -> None:
        self._lock = self._session.store.file.lock()
        # The window's own jobs take locks too, and report for themselves if another program blocks them.
        if self._lock and any(worker.busy for worker in self._session.window.findChildren(jobs.Worker)):
            self._lock = ""
        self._locked_checks = self._locked_checks + 1 if self._lock else 0
        if not self._update_banner():
            self._session.catch_up()
            self._session.save_bookmarks()

    def failed(self, error: SaveError) -> None:
        self._failure = f"Your change at {datetime.now():%H:%M} was not made."
        self._reason, self._trouble_at_failure = str(error), self._session.store.file.trouble()
        self._update_banner()

    def back_up(self) -> None:
        project = self._session.project
        with suppress(EvalStudioError):
            if not (self._backup and self._backup.running) and project.store.file.backups.is_due():
                self._backup = jobs.start(self, work.on_store, project.path, work.back_up)
                self._backup.failed.connect(self._not_backed_up)

    def stop(self) -> None:
        """Make the last backup: in another process if that takes a while and the window stays."""
        for timer in self._timers:
            timer.stop()
        self._banner.dismissed.disconnect(self._clear_failure)
        self._banner.say("")
        project, window = self._session.project, self._session.window
        with suppress(EvalStudioError):
            if not project.store.file.backups.is_due():
                return
            if window.isVisible() and project.path.stat().st_size > _QUICK_BACKUP:
                jobs.start(window, work.on_store, project.path, work.back_up)
            else:
                project.back_up()

    def _clear_failure(self) -> None:
        if self._failure:
            self._failure = ""
            self._update_banner()

    def _update_banner(self) -> bool:
        """Update the banner, and return whether the file is gone."""
        project = self._session.project
        trouble = project.store.file.trouble()
        cause = trouble or (self._lock if self._locked_checks >= _LOCKED_CHECKS else "")
        lasting = f"Edits cannot be saved to {project.path.name}: {cause}." if cause else ""
        # Trouble that has arisen since matters more than why an earlier edit failed.
        reason = lasting if cause and cause != self._trouble_at_failure else self._reason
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
