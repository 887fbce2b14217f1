"""A problem, one of its samples, and each test's result."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPlainTextEdit, QSplitter, QWidget

from evalstudio.annotations.code.problems import ALL_TESTS, TEST, outcome, passes, trials_by_sample
from evalstudio.annotations.trials import Result, Trial
from evalstudio.core.datasets import Role
from evalstudio.gui import actions, theme
from evalstudio.gui.fonts import code_font
from evalstudio.gui.pane import Pane
from evalstudio.gui.panes.code.running import RunTestsDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets.buttons import ActionButton, button
from evalstudio.gui.widgets.layout import column, panel
from evalstudio.gui.widgets.text import Text, tooltip

_LOOKS = {
    Result.PASSED: ("check-circle-outline", "good"),
    Result.FAILED: ("close-circle-outline", "bad"),
    Result.TIMED_OUT: ("timer-alert-outline", "warning"),
    Result.CRASHED: ("alert-octagon-outline", "bad"),
    None: ("circle-outline", "faint"),
}
_TEST_LINES = 6


@dataclass(frozen=True, slots=True)
class _ListedSample:
    layer: str
    name: str
    program: str
    trials: list[Trial]


def _code_view(name: str) -> QPlainTextEdit:
    view = QPlainTextEdit(readOnly=True)
    view.setAccessibleName(name)
    view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    view.document().setDocumentMargin(10)
    return view


def _titled(heading: Text, body: QWidget) -> QWidget:
    return panel(column(heading, body, spacing=6, grow=body))


def _entry(text: str, result: Result | None) -> QListWidgetItem:
    entry = QListWidgetItem(theme.icon(*_LOOKS[result]), text)
    entry.setToolTip(tooltip(text))
    return entry


class CodePane(Pane):
    title = "Programs"
    icon = "code-braces"
    annotates = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._samples: list[_ListedSample] = []
        self.problem, self.program = _code_view("Problem"), _code_view("Program")
        self.tests, self.samples = QListWidget(), theme.styled(QListWidget(), "bare")
        self.tests.setWordWrap(True)
        self.tests.setAccessibleName("Tests")
        self.samples.setAccessibleName("Samples")
        for listing in (self.tests, self.samples):
            listing.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.samples.currentRowChanged.connect(self._show_sample)
        self._tests_heading = Text("", "heading")
        texts = QSplitter(childrenCollapsible=False, handleWidth=12)
        self._problem_box = _titled(Text("Problem", "heading"), self.problem)
        texts.addWidget(self._problem_box)
        texts.addWidget(_titled(Text("Program", "heading"), self.program))
        texts.setSizes([400, 600])
        split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=12)
        split.addWidget(texts)
        split.addWidget(_titled(self._tests_heading, self.tests))
        split.setSizes([600, 400])
        split.setStyleSheet("QSplitter::handle { background: transparent; }")
        self.setLayout(column(split, margins=16))
        self.setFocusProxy(self.tests)

        run = actions.bind(self, "code.run", lambda: RunTestsDialog(session).show())
        actions.bind(self, "code.next", lambda: self._step(1))
        actions.bind(self, "code.previous", lambda: self._step(-1))
        self._hint = Text("", "muted", wrap=True)
        self._import = button("Import samples…", lambda: session.start_import(Role.SYSTEM), "import")
        pieces = (Text("Samples", "heading"), self.samples, self._hint, self._import)
        self.side = panel(column(*pieces, ActionButton(run, kind="primary"), margins=12, grow=self.samples))
        theme.on_change(self._set_fonts)
        self._set_fonts()

    def show_item(self) -> None:
        session, item = self.session, self.session.item
        assert item is not None
        shown = self._samples[self.samples.currentRow()] if self._samples else None
        self._samples = []
        layers = sorted(session.layers(), key=lambda layer: layer.role is not Role.SYSTEM)
        for layer in layers:
            answer = session.answer_in(layer.name)
            for index, trials in enumerate(trials_by_sample(answer)):
                name = f"{layer.name}, sample {index + 1}" if len(answer.texts) > 1 else layer.name
                self._samples.append(_ListedSample(layer.name, name, answer.texts[index], trials))
        if self.problem.toPlainText() != item.text:
            self.problem.setPlainText(item.text)
        self.samples.clear()
        for sample in self._samples:
            good = passes(sample.trials) == len(sample.trials)
            result = (Result.PASSED if good else Result.FAILED) if sample.trials else None
            self.samples.addItem(_entry(f"{sample.name}\n{outcome(sample.trials)}", result))
        self._import.setVisible(not any(layer.role is Role.SYSTEM for layer in layers))
        keys = f"{actions.key_for('code.previous')} and {actions.key_for('code.next')} step through them."
        self._hint.say(keys if self._samples else "There are no samples for this problem yet.")
        wanted = [n for n, sample in enumerate(self._samples) if sample.layer == session.overlay]
        same = [n for n, sample in enumerate(self._samples) if shown and sample.name == shown.name]
        self.samples.setCurrentRow(next(iter([n for n in same if n in wanted] or wanted or same), 0))
        self._show_sample(self.samples.currentRow())

    def _step(self, by: int) -> None:
        if self._samples:
            self.samples.setCurrentRow((self.samples.currentRow() + by) % len(self._samples))

    def _show_sample(self, row: int) -> None:
        sample = self._samples[row] if 0 <= row < len(self._samples) else _ListedSample("", "", "", [])
        self.program.setPlainText(sample.program)
        # A program that continues its prompt shows the problem already.
        self._problem_box.setVisible(not sample.program.startswith(self.problem.toPlainText()))
        self._tests_heading.setText(
            outcome(sample.trials).capitalize() if sample.trials else "Tests, not run"
        )
        tests = (
            dict(enumerate(part.text for part in self.session.item.parts_of(TEST)))
            if self.session.item
            else {}
        )
        trials = {trial.test: trial for trial in sample.trials}
        self.tests.clear()
        for number in trials or tests:
            trial, lines = trials.get(number), tests.get(number, "").split("\n")
            name = "All tests" if number == ALL_TESTS else f"Test {number + 1}"
            heading = f"{name} {trial.result}{': ' * bool(trial.message)}{trial.message}" if trial else name
            code = "\n".join(line[:300] for line in lines[:_TEST_LINES]) + "\n…" * (len(lines) > _TEST_LINES)
            self.tests.addItem(_entry(f"{heading}\n{code}".strip(), trial.result if trial else None))

    def _set_fonts(self) -> None:
        for view in (self.problem, self.program, self.tests):
            view.setFont(code_font())
