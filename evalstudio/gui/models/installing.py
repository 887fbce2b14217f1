"""Installing what local models need."""

from PySide6.QtWidgets import QWidget

from evalstudio.gui import jobs
from evalstudio.gui.widgets import Dialog, JobProgress
from evalstudio.gui.workers import work
from evalstudio.runners.installing import has_nvidia_gpu


class InstallDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        size = "3 GB, for your graphics card" if has_nvidia_gpu() else "300 MB"
        hint = (
            f"This downloads the libraries that run models, PyTorch and transformers: about {size}. "
            "It needs the internet, and is done only once."
        )
        super().__init__(parent, "Run models on this machine", "Install", hint)
        self.progress = JobProgress()
        self.body.addWidget(self.progress)
        self.ok.setFocus()

    def submit(self) -> bool:
        if self.ok.isEnabled():
            self.ok.setEnabled(False)
            self.problem.hide()
            job = jobs.start(self, work.install_models).then(self._installed, self._failed)
            job.cancelled.connect(self.reject)
            self.progress.follow(job, "Installing")
        return False

    def _installed(self, _: None) -> None:
        self.done(Dialog.DialogCode.Accepted)

    def _failed(self, error: Exception) -> None:
        self.show_problem(error)
        self.ok.setEnabled(True)
