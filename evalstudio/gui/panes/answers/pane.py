"""A question, the answers that the gold accepts, and what each system said."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.choices import choice_letter, choice_texts
from evalstudio.annotations.corpus import LayerAnswers
from evalstudio.annotations.not_scored import unanswerable_reason
from evalstudio.core.datasets import Role
from evalstudio.core.scores import MATCH
from evalstudio.gui import theme
from evalstudio.gui.actions import Command, bind
from evalstudio.gui.pane import Pane
from evalstudio.gui.panes.answers.choices import choice_cards, pick_view
from evalstudio.gui.panes.answers.responses import VerdictSettings, compared_part, marked_part, response_view
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.cards import Card, scrolling
from evalstudio.gui.widgets import ActionButton, Text, TextField, button, column, row
from evalstudio.gui.widgets.layout import empty, panel
from evalstudio.metrics.measure import Case
from evalstudio.project.annotation.accepting import accepting_layer, set_accepted

_KEYED = 9


class AnswersPane(Pane):
    title = "Answers"
    icon = "comment-question-outline"
    annotates = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.question, self.passage = Card("Question", "surface"), Card("Passage", "surface", 0.85)
        self.fields: list[TextField] = []
        """One for each accepted answer, and an empty one for the next."""
        self._accepted: tuple[str, ...] = ()
        self._given: list[str] = []
        self._item = 0
        self._settings = VerdictSettings(session, self)
        self._has_choices = False
        add = bind(self, "answers.add", lambda: self._focus(len(self._accepted)))
        self._typing_actions = add, bind(self, "answers.correct", lambda: self._focus(0))
        self._heading, self._add = Text("", "heading"), ActionButton(add, "Add", "flat")
        judge = bind(self, "answers.judge", lambda: session.show_tab("judge"))
        self._accepts = [
            bind(
                self,
                Command(f"answers.accept_{n}", f"Accept answer {n}", (str(n),), section="Short answers"),
                partial(self._accept, n - 1),
            )
            for n in range(1, _KEYED + 1)
        ]
        self._worked, self._fields, self._systems = (column(spacing=6) for _ in range(3))
        self._hint = Text("", "muted", wrap=True)
        lower = column(
            row(self._heading, None, self._add),
            self._worked,
            self._fields,
            self._hint,
            6,
            row(Text("Systems", "heading"), None, ActionButton(judge, "Judge blind", "flat")),
            self._systems,
            margins=(14, 0, 14, 0),
        )
        self.setLayout(
            column(scrolling(column(self.passage, self.question, lower, None, margins=(14, 4, 14, 14))))
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        theme.on_change(self._set_fonts)

    def show_item(self) -> None:
        session, item = self.session, self.session.item
        assert item is not None
        if item.id != self._item and any(field.hasFocus() for field in self.fields):
            self.setFocus()
        typing = item.id == self._item and any(field.isModified() for field in self.fields)
        self._item, self._has_choices = item.id, bool(choice_texts(item))
        self._heading.setText("Choices" if self._has_choices else "Accepted answers")
        self._add.setVisible(not self._has_choices)
        for action in self._typing_actions:
            action.setEnabled(not self._has_choices)
        self.question.show_text(item.text, blank="The question has not been imported.")
        self.passage.show_text(item.meta.get("context", ""))
        self.passage.setVisible("context" in item.meta)
        gold = session.answer_in(accepting_layer(session.store, session.dataset_name))
        if not typing:
            self._accepted = gold.texts
            self._show_fields()
        if self._has_choices:
            self._hint.say("" if gold.texts else "Until you accept one, this question is not scored.")
        elif gold.texts:
            self._hint.say("Enter saves. To remove an answer, empty its line.")
        else:
            self._hint.say(
                "Without one, this question is not scored. Type one, or judge the systems' answers."
            )
        with session.guard():
            self._show_systems(gold)

    def entered(self) -> None:
        self.session.set_blind(False)

    def leaving(self) -> None:
        self._save()

    def _show_fields(self) -> None:
        while len(self.fields) <= len(self._accepted):
            field = TextField()
            field.setAccessibleName(f"Accepted answer {len(self.fields) + 1}")
            field.editingFinished.connect(self._save)
            field.returnPressed.connect(self.setFocus)
            self.fields.append(field)
            self._fields.addWidget(field)
        for index, field in enumerate(self.fields):
            present = index < len(self._accepted)
            field.setText(self._accepted[index] if present else "")
            field.setPlaceholderText("(no answer is right)" if present else "Type an answer to accept")
            field.setVisible(index <= len(self._accepted) and not self._has_choices)
        self._set_fonts()

    def _show_systems(self, gold: Answer) -> None:
        session, item = self.session, self.session.item
        assert item is not None
        empty(self._worked)
        empty(self._systems)
        settings = self._settings()
        if marked_part(gold, settings)[1]:
            self._worked.addWidget(response_view(gold, settings))
            self.fields[0].setVisible(self.fields[0].hasFocus())
        answers = [(name, session.answer_in(name)) for name in session.systems()]
        # Where answers are still to be judged, neither names nor order may give the systems away.
        if not gold.texts:
            answers = [("", answer) for answer in sorted((a for _, a in answers), key=lambda a: a.text)]
        self._given = [compared_part(answer, settings) for _, answer in answers]
        for action in self._accepts:
            action.setEnabled(False)
        named = {name: answer for name, answer in answers if name}
        for card in choice_cards(item, gold, named, self._accepts, self._accept):
            self._worked.addWidget(card)
        unfinished = {layer.name for layer in session.layers() if LayerAnswers(layer, ()).may_be_partial}
        for index, (name, answer) in enumerate(answers):
            kinds = [finding.kind for finding in session.task.findings(Case(item, (gold,), answer), settings)]
            if (name in unfinished and not answer.done) or unanswerable_reason(answer):
                why = f"{name}: {answer.note}" * bool(answer.note)
                why = why or f"{name} has not answered this, and is not scored on it."
                self._systems.addWidget(Text(why, "muted", wrap=True))
            else:
                self._systems.addWidget(self._line(index, name, answer, next(iter(kinds), "")))
        if not answers:
            self._systems.addWidget(
                button("Import answers…", lambda: session.start_import(Role.SYSTEM), "import")
            )

    def _line(self, index: int, name: str, answer: Answer, verdict: str) -> QWidget:
        item, settings, text = self.session.item, self._settings(), self._given[index]
        label = (
            pick_view(item, answer, settings)
            if item and self._has_choices
            else response_view(answer, settings)
        )
        mark = Text(
            "✓ right" if verdict == MATCH else verdict and f"✗ {verdict}",
            "good" if verdict == MATCH else "bad",
        )
        line = row(
            column(row(Text(name or f"Answer {index + 1}", "muted"), mark, None), label, spacing=2),
            margins=(12, 8, 8, 8),
        )
        line.setStretch(0, 1)
        if text.strip() and verdict != MATCH and not self._has_choices:
            if index < _KEYED:
                self._accepts[index].setEnabled(True)
                line.addWidget(ActionButton(self._accepts[index], "Accept", "flat"))
            else:
                line.addWidget(button("Accept", partial(self._accept, index), kind="flat"))
        return panel(line, "card")

    def _focus(self, index: int) -> None:
        self.fields[index].show()
        self.fields[index].setFocus()
        self.fields[index].selectAll()

    def _accept(self, index: int) -> None:
        if self._has_choices:
            self._put(sorted({choice_letter(index)} ^ {*self._accepted}))
            return
        # Saving the first accepted answer puts the systems' answers in another order.
        text = self._given[index]
        self._save()
        self._put([*self._accepted, text])

    def _save(self) -> None:
        if not any(field.isModified() for field in self.fields):
            return
        texts = []
        for index, field in enumerate(self.fields):
            # A line that was not touched keeps its stored text, which the widget may have rewritten.
            if field.isModified():
                texts += [field.text().strip()] if field.text().strip() else []
            else:
                texts += self._accepted[index : index + 1]
            field.setModified(False)
        self._put(texts)

    def _put(self, texts: Sequence[str]) -> None:
        with self.session.guard():
            set_accepted(self.session.store, self.session.dataset_name, self._item, texts)
        if self.session.item is not None:
            self.show_item()

    def _set_fonts(self) -> None:
        for field in self.fields:
            field.setFont(theme.text_font(0.9))
