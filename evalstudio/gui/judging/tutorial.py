"""What a judge is told after each page of the tutorial."""

from collections.abc import Callable

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

from evalstudio.gui.widgets import Dialog, Text
from evalstudio.project.judgments.tutorial import Feedback

_LONGEST = 900


class FeedbackDialog(Dialog):
    def __init__(
        self, parent: QWidget, feedback: Feedback, is_last: bool, go_on: Callable[[], object]
    ) -> None:
        hint = "That was the tutorial. From now on your judgments count, and get no feedback." * is_last
        title = "Correct" if feedback.right else "Not quite"
        super().__init__(parent, title, "Start judging" if is_last else "Go on", hint)
        text = feedback.explanation
        self.add_body(Text(text[:_LONGEST] + "…" * (len(text) > _LONGEST), wrap=True, selectable=True))
        self.cancel.setText("Try again")
        self.accepted.connect(go_on)
        self.ok.setFocus()
        self.setMinimumWidth(640)
        self.ensurePolished()
        self.resize(640, self.heightForWidth(640))
        # Low in the window, so that the outputs stay in view.
        self.move(
            parent.mapToGlobal(
                QPoint((parent.width() - self.width()) // 2, parent.height() - self.height() - 48)
            )
        )
