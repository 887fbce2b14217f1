"""A dialog whose work runs in another process."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from evalstudio.gui import jobs
from evalstudio.gui.alerts import ExportedDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Dialog, JobProgress
from evalstudio.gui.workers.work import on_store


class WorkingDialog(Dialog):
    """Put `progress` in the body. Stopping the work closes the dialog, and closing it stops the work."""

    def __init__(self, session: Session, title: str, verb: str, hint: str = "") -> None:
        super().__init__(session.window, title, verb, hint)
        self.session = session
        self.progress = JobProgress()
        self._worker = jobs.Worker(self)

    def work(
        self,
        doing: str,
        then: Callable[[Any], None],
        verb: Callable[..., object],
        *args: Any,
        **keywords: Any,
    ) -> None:
        """Call `verb(store, ...)` in another process. `then` must be a method of the dialog."""
        self.follow(
            self._worker.submit(on_store, self.session.project.path, verb, *args, **keywords), doing, then
        )

    def follow(self, job: jobs.Job, doing: str, then: Callable[[Any], None]) -> None:
        self.problem.hide()
        self.ok.setEnabled(False)
        job.then(then, self._failed).cancelled.connect(self.reject)
        self.progress.follow(job, doing)

    def export(self, verb: Callable[..., list[str]], target: Path, **keywords: Any) -> None:
        """Write the open dataset with `verb`, close, and show the notes that it returns."""
        self._target = target
        self.work(
            "Exporting", self._exported, verb, self.session.dataset_name, target, overwrite=True, **keywords
        )

    def _exported(self, notes: list[str]) -> None:
        self.done(self.DialogCode.Accepted)
        if notes:
            ExportedDialog(self.session.window, self._target, notes).open()
        else:
            self.session.notify(f"Exported {self._target}")

    def failed(self) -> None:
        """The work has failed, and the dialog says why."""
        self.ok.setEnabled(True)

    def _failed(self, error: Exception) -> None:
        self.show_problem(error)
        self.failed()
