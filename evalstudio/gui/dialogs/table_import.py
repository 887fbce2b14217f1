"""A dialog that reads one table, and asks what the table leaves open."""

from pathlib import Path

from evalstudio.core.errors import Question, Reply
from evalstudio.formats.files.options import ReadOptions
from evalstudio.gui.dialogs.question import QuestionBox
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session


class TableImportDialog(WorkingDialog):
    """Put `question` in the body. `submit` reads `path` with `options`, and is called after each reply."""

    def __init__(self, session: Session, path: Path, verb: str, hint: str) -> None:
        super().__init__(session, f"Import {path.name}", verb, hint)
        self.path, self.options = path, ReadOptions()
        self.question = QuestionBox()
        self.question.replied.connect(self._reply)

    def show_problem(self, error: BaseException) -> None:
        if isinstance(error, Question):
            self.question.ask(error)
        else:
            super().show_problem(error)

    def _reply(self, reply: Reply) -> None:
        self.options = self.options.with_option(reply.option, reply.value)
        self.submit()
