"""The pane of a task that has none of its own: the item, and every layer's answer as text."""

from PySide6.QtWidgets import QPlainTextEdit

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.core.tables import Table
from evalstudio.core.text.direction import directed
from evalstudio.gui import theme
from evalstudio.gui.pane import Pane
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import TableView, column


class PlainPane(Pane):
    title = "Items"
    icon = "text"
    annotates = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.text = theme.styled(QPlainTextEdit(readOnly=True), "text")
        self.text.setAccessibleName("Text")
        self.answers = TableView("Answers")
        self.setLayout(column(self.text, self.answers, margins=16))
        self.setFocusProxy(self.text)

    def show_item(self) -> None:
        session, item = self.session, self.session.item
        assert item is not None
        self.text.setPlainText(directed(item.text))
        answers = {layer.name: session.answer_in(layer.name) for layer in session.layers()}
        rows = [
            (name, session.task.show(item, given)) for name, given in answers.items() if given != NO_ANSWER
        ]
        self.answers.set_table(Table(("Layer", "Answer"), rows))
