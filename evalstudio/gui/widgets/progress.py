"""A job's progress, with a way to stop it."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from evalstudio.gui.jobs import Job
from evalstudio.gui.widgets.buttons import button
from evalstudio.gui.widgets.layout import Margins, column, row
from evalstudio.gui.widgets.text import ElidedText

_STEPS = 1000
_DELAY = 400
"""Milliseconds."""


class JobProgress(QWidget):
    """Hidden except while the job given to `follow` runs."""

    def __init__(self, stop: Callable[[], object] | None = None) -> None:
        """`stop` is for work whose process must survive. By default one that is slow to stop is killed."""
        super().__init__()
        self._job: Job | None = None
        self._stop = stop
        self.doing = ElidedText("", "muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.stop = button("Stop", self.cancel, "stop-circle-outline", "flat")
        left = column(self.doing, self.bar, spacing=3)
        self.setLayout(row(left, self.stop, grow=left))
        self.hide()

    def follow(self, job: Job, doing: str = "Working") -> None:
        if self._job is not None:
            self._job.progress.disconnect(self._show)
            self._job.ended.disconnect(self.hide)
        self._job = job
        job.progress.connect(self._show)
        job.ended.connect(self.hide)
        self._show(0, 0, doing)
        self.stop.setEnabled(True)
        self.show()

    def cancel(self) -> None:
        if self._job is not None:
            self.stop.setEnabled(False)
            (self._stop or self._job.stop)()

    def _show(self, done: int, total: int, doing: str) -> None:
        self.doing.setText(f"{doing}: {done:,} of {total:,}" if total > 1 else f"{doing}…")
        self.bar.setRange(0, _STEPS if total > 1 else 0)
        self.bar.setValue(int(done * _STEPS // total) if total else 0)


class DelayedProgress(QFrame):
    """Appears only once the work has taken a moment, so that quick work causes no flicker."""

    appeared = Signal()

    def __init__(self, stop: Callable[[], object], margins: Margins) -> None:
        super().__init__()
        self.progress = JobProgress(stop)
        self.setLayout(row(self.progress, margins=margins))
        self._timer = QTimer(self, singleShot=True, interval=_DELAY)
        self._timer.timeout.connect(self.show)
        self._timer.timeout.connect(self.appeared)
        self.hide()

    def follow(self, job: Job, doing: str) -> None:
        self.progress.follow(job, doing)
        if self.isHidden():
            self._timer.start()

    def finish(self) -> None:
        self._timer.stop()
        self.hide()
