"""Asking before any code runs, and running it."""

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSpinBox

from evalstudio.core.results import counted
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.project.running.programs import run_tests
from evalstudio.runners.sandbox import Limits


class RunTestsDialog(WorkingDialog):
    """Stays open, beside the window, for as long as the tests run. Closing it stops them."""

    def __init__(self, session: Session) -> None:
        super().__init__(
            session,
            "Run tests",
            "Run",
            "Each program runs in a sandbox, with no network and no sight of your files. "
            "Results are saved as they come, so you can stop and go on later.",
        )
        self.setModal(False)
        self._dataset, usual = session.dataset_name, Limits()
        self.seconds = QDoubleSpinBox(minimum=0.1, maximum=3600, decimals=1, suffix=" s")
        self.seconds.setValue(usual.seconds)
        self.memory = QSpinBox(minimum=64, maximum=65536, singleStep=256, suffix=" MB")
        self.memory.setValue(usual.memory)
        self.again = QCheckBox("Also run the programs that have results")
        self.add_field("Time for each test", self.seconds)
        self.add_field("Memory", self.memory)
        self.add_body(self.again, self.progress)
        # The tests must not run on after their project is closed.
        session.destroyed.connect(self.deleteLater)

    def submit(self) -> bool:
        limits = Limits(self.seconds.value(), self.memory.value())
        again = self.again.isChecked()
        self.work("Starting the sandbox", self._finish, run_tests, self._dataset, limits=limits, again=again)
        return False

    def _finish(self, ran: int) -> None:
        self.session.notify(
            f"Ran {counted(ran, 'program')}." if ran else "Every program has results already."
        )
        self.close()
