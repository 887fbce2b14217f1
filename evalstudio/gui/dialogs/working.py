"""A dialog whose work runs in another process."""

from collections.abc import Callable
from typing import Any

from evalstudio.core.errors import EvalStudioError
from evalstudio.gui import jobs
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Dialog, JobProgress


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
        work: Callable[..., object],
        *args: object,
        **keywords: object,
    ) -> None:
        """Run `work` on the project's file. `then` must be a method of the dialog."""
        self.problem.hide()
        self.ok.setEnabled(False)
        job = self._worker.submit(work, self.session.project.path, *args, **keywords)
        job.finished.connect(then)
        job.failed.connect(self._failed)
        job.cancelled.connect(self.reject)
        self.progress.follow(job, doing)

    def failed(self) -> None:
        """The work has failed, and the dialog says why."""
        self.ok.setEnabled(True)

    def done(self, result: int) -> None:
        self._worker.close()
        super().done(result)

    def _failed(self, error: Exception) -> None:
        if isinstance(error, EvalStudioError):
            self.problem.say(str(error))
        else:
            self.session.report(error)
        self.failed()
