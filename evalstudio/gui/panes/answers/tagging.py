"""Going through one system's wrong answers, and tagging each with the user's own fields."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtWidgets import QWidget

from evalstudio.annotations.choices import choice_letter, choice_texts
from evalstudio.annotations.field_edits import About, values_of, with_values
from evalstudio.core.datasets import Field
from evalstudio.core.results import counted
from evalstudio.core.scores import MATCH
from evalstudio.gui.actions import bind
from evalstudio.gui.fields.choices import ChoiceControl
from evalstudio.gui.fields.control import FormHost
from evalstudio.gui.fields.form import FieldForm, FormSubject
from evalstudio.gui.fields.form_area import FormArea
from evalstudio.gui.fields.keys import keys_in_use
from evalstudio.gui.fields.typed import TypedControl
from evalstudio.gui.pane import Page, Tab
from evalstudio.gui.panes.answers.choices import pick_view
from evalstudio.gui.panes.answers.responses import GoldReader, VerdictSettings, response_view
from evalstudio.gui.scheme import edit_field, edit_scheme
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.cards import scrolling
from evalstudio.gui.spanview.picker import Picker, PickerQuestion
from evalstudio.gui.spanview.rows import ROW_HEIGHT
from evalstudio.gui.widgets import ActionButton, Choice, ElidedText, Text, column, row
from evalstudio.gui.widgets.layout import empty, panel
from evalstudio.metrics.measure import Case
from evalstudio.project.annotation.accepting import accepting_layer
from evalstudio.project.scores.wrong_answers import has_verdicts, wrong_answers


class TaggingPage(Page):
    guided = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.wrong: list[int] | None = None
        """The ids of the items that the chosen system got wrong. None while they are looked for."""
        self.current = ""
        """The field that the keys answer."""
        self._fields: list[Field] = []
        self._settings = VerdictSettings(session, self)
        self._reader = GoldReader(session, self)
        self._item = 0
        self.system, self.position = Choice("System"), ElidedText("", "muted")
        self.picker = Picker(self)
        self.form = FieldForm(FormHost(session, self, self._ask, roomy=True))
        self.area = FormArea(self.form)
        runs: dict[str, Callable[[], object]] = {
            "next_wrong": partial(self._go, 1),
            "previous_wrong": partial(self._go, -1),
            "next_system": self._next_system,
            "confirm": self._go_on,
            "next_field": self._next_field,
            "find": self._find,
            "add": partial(edit_scheme, session, add="tag"),
            "clear": lambda: self._save(self.system.value, self.form.rows[self.current].control.field, ()),
        }
        self.commands = {name: bind(self, f"tagging.{name}", run) for name, run in runs.items()}
        self.hint = Text("", "muted", wrap=True)
        self._add = ActionButton(self.commands["add"], "Add a field", "flat")
        self._body = column(spacing=6)
        steps = [
            ActionButton(self.commands[f"{way}_wrong"], way.capitalize(), "flat")
            for way in ("previous", "next")
        ]
        body = scrolling(column(self._body, None, margins=(22, 4, 22, 14)))
        top = row(self.system, self.position, *steps, margins=(22, 10, 14, 6), grow=self.position)
        bottom = row(self.hint, self._add, margins=(22, 4, 14, 6), grow=self.hint)
        self.setLayout(column(top, body, self.area, bottom, spacing=0, grow=body))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.system.chosen.connect(self._start)
        self.form.edited.connect(self._save)
        self.form.answered.connect(self._answered)
        self.form.edit_wanted.connect(partial(edit_field, session))
        session.item_changed.connect(self._follow)
        session.answer_changed.connect(self._follow)
        session.leaving.connect(self.leaving)

    def entered(self) -> None:
        self.session.set_blind(False)
        self._start()

    def leaving(self) -> None:
        self.picker.dismiss()
        self.form.finish_typing()

    def _start(self) -> None:
        """Find the system's wrong answers, and go to one."""
        session, systems = self.session, self.session.systems()
        chosen = self.system.value if self.system.value in systems else systems[0]
        self.system.set_options(systems, chosen)
        self.wrong = None
        with session.guard():
            self._reader.read(self._found, wrong_answers, chosen, session.choices.settings)
        if self.wrong is None:
            self._show()

    def _found(self, wrong: list[int]) -> None:
        session, self.wrong = self.session, wrong
        listed = [item for item in self.wrong if item in session.listing]
        if listed and self.isVisible() and not (session.item and session.item.id in listed):
            session.go_to(listed[0])
        self._show()

    @property
    def _has_verdicts(self) -> bool:
        return has_verdicts(self.session.store, self.session.dataset_name)

    @property
    def _noun(self) -> str:
        return "wrong answer" if self._has_verdicts else "answer"

    def _follow(self) -> None:
        if self.isVisible() and (systems := self.session.systems()):
            if self.system.value in systems:
                self._show()
            else:
                self._start()

    def _show(self) -> None:
        session, item, system = self.session, self.session.item, self.system.value
        fields = [each for each in session.store.fields.all(session.dataset_name) if each.tag]
        if changed := fields != self._fields:
            self._fields = fields
            self.form.set_fields(fields, {}, keys_in_use(self))
        self.area.setVisible(bool(fields and item))
        self._add.setVisible(not session.scheme_locked)
        self.commands["add"].setEnabled(not session.scheme_locked)
        for name in ("next_field", "find", "clear"):
            self.commands[name].setEnabled(bool(fields and item))
        empty(self._body)
        if item is None:
            return
        if self.wrong is None:
            self.position.setText(f"Finding its {self._noun}s…")
        else:
            place = f"{self.wrong.index(item.id) + 1:,} of " if item.id in self.wrong else "Not among its "
            self.position.setText(f"{place}{counted(len(self.wrong), self._noun)} · question {item.key}")
        with session.guard():
            self._show_texts()
        self.form.show_subject(FormSubject(session.answer, system))
        if changed or item.id != self._item:
            self._item = item.id
            self._make_current(fields[0].name if fields else "")

    def _show_texts(self) -> None:
        session, item, settings = self.session, self.session.item, self._settings()
        assert item is not None
        gold = session.answer_in(accepting_layer(session.store, session.dataset_name))
        answer, choices = session.answer_in(self.system.value), choice_texts(item)
        lines = [item.meta.get("context", ""), item.text]
        lines += [f"{choice_letter(index)}. {text}" for index, text in enumerate(choices)]
        accepted = Text(session.task.show(item, gold) or "(none)", "text", wrap=True, selectable=True)
        scores = [f"{score.metric} {score.value:g}" for score in answer.outside_scores]
        findings = session.task.findings(Case(item, (gold,), answer), settings)
        verdicts = [each.kind for each in findings if each.kind != MATCH]
        remark = ", ".join([*verdicts, *scores])
        cards: dict[str, QWidget] = {
            "Question": Text("\n".join(filter(None, lines)), "text", wrap=True, selectable=True),
            "Answer": pick_view(item, answer, settings) if choices else response_view(answer, settings),
            "Accepted": accepted if choices or len(gold.texts) != 1 else response_view(gold, settings),
        }
        if not self._has_verdicts:
            del cards["Accepted"]
        for title, text in cards.items():
            heading = row(Text(title, "heading"), None, ElidedText(remark * (title == "Answer"), "muted"))
            self._body.addWidget(panel(column(heading, text, spacing=4, margins=(12, 8, 12, 8)), "card"))

    def _make_current(self, name: str) -> None:
        self.current = name
        for each, line in self.form.rows.items():
            line.set_current(each == name, marked=len(self._fields) > 1)
        control = self.form.rows[name].control if name else None
        if control:
            self.form.bring_into_sight(name)
        if isinstance(control, TypedControl):
            control.start()
        else:
            self.setFocus()
        keys = {each: action.key for each, action in self.commands.items()}
        self.hint.setText(
            f"Press a value's key. {keys['confirm']} goes on, {keys['clear']} clears, {keys['next_system']} "
            "takes the next system. The Dashboard slices by these fields."
            if control
            else "To tag these answers, add a field, such as error with the values knowledge and reasoning."
        )

    def _ask(self, question: PickerQuestion) -> None:
        self.picker.ask(question, QRect(36, self.area.y() - ROW_HEIGHT, 1, 1))

    def _find(self) -> None:
        control = self.form.rows[self.current].control
        if isinstance(control, ChoiceControl):
            control.search()
        else:
            control.start()

    def _next_system(self) -> None:
        self.leaving()
        self.system.choose_next()

    def _next_field(self) -> None:
        names = list(self.form.rows)
        self._make_current(names[(names.index(self.current) + 1) % len(names)])

    def _go_on(self) -> None:
        """To the next field, and after the last to the next wrong answer."""
        if self.current in list(self.form.rows)[:-1]:
            self._next_field()
        else:
            self._go(1)

    def _go(self, by: int) -> None:
        session, wrong = self.session, set(self.wrong or ())
        item = session.item.id if session.item else None
        while item and (item := session.listing.beside(item, by)):
            if item in wrong:
                session.go_to(item)
                return
        if self.wrong is not None:
            session.notify(f"There is no {'later' if by > 0 else 'earlier'} {self._noun} in the list.")

    def _save(self, system: About, field: Field, values: Sequence[str]) -> bool:
        session = self.session
        if not session.claim_layer():
            return False
        if set(values) == set(values_of(session.answer, field.name, system)):
            return True
        said = f"Set {field.name} to {', '.join(values)[:60]}" if values else f"Leave {field.name} empty"
        return session.edit(with_values(session.answer, field.name, values, system), said)

    def _answered(self, system: About, field: Field, values: Sequence[str]) -> None:
        if self._save(system, field, values):
            self.current = field.name
            self._go_on()


def _can_be_tagged(session: Session) -> bool:
    store, dataset = session.store, session.dataset_name
    asked = has_verdicts(store, dataset) or any(field.tag for field in store.fields.all(dataset))
    return asked and bool(session.systems())


TAGGING_TAB = Tab(
    "tagging",
    "Tags",
    TaggingPage,
    icon="tag-outline",
    applies=_can_be_tagged,
    order=60,
    follows_item=True,
)
