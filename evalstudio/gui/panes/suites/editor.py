"""Building or changing a suite: its sentences in a grid, and its predictions below."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QTimer

from evalstudio.core.datasets import unused_name
from evalstudio.core.errors import InputError, Question
from evalstudio.core.formulas import parse_formula, renumbered
from evalstudio.core.results import counted
from evalstudio.core.suites import PREDICTIONS, Design
from evalstudio.formats.files.source import Source
from evalstudio.formats.suites.table import read_suite_table
from evalstudio.gui import theme
from evalstudio.gui.actions import bind
from evalstudio.gui.panes.suites.grid import GridContent, SuiteGrid
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Dialog, ElidedText, Text, row
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.project.running.suite_edits import compared_places, put_suite

_HINT = "Type, or paste from a spreadsheet. Each item has a row for each condition; a region may be empty."
_MOST_SHOWN = 4


class SuiteDialog(Dialog):
    def __init__(self, session: Session) -> None:
        super().__init__(session.window, "Edit the suite", "Save", _HINT)
        assert session.dataset is not None
        self._session, self._dataset = session, session.dataset_name
        items = session.store.items.all(self._dataset)
        self._stored_places = set(map(compared_places, items))
        self._meta: dict[str, dict[str, str]] = {}
        """By item, what a pasted table said of it."""
        self.grid = SuiteGrid(GridContent.of(items))
        self.state = ElidedText("", "muted")
        self.formulas = TextEditor("Predictions", session.dataset.settings.get(PREDICTIONS, ""))
        self.formulas.setPlaceholderText("One on each line, such as (2;%wrong%) > (2;%right%)")
        self.formulas.setFixedHeight(80)
        self.verdicts = Text("", "muted", wrap=True, selectable=True)
        self._saved = self.grid.content, self.formulas.value
        self._history, self._undone, self._warned = [self._saved], list[tuple[GridContent, str]](), False
        self._pause = QTimer(self, singleShot=True, interval=0)

        runs = {
            "add_item": self._add_item,
            "add_condition": self._add_condition,
            "add_region": self._add_region,
            "add_factor": self._add_factor,
            "copy_above": self.grid.copy_above,
            "remove_rows": self._remove_rows,
            "remove_column": self._remove_column,
        }
        buttons = [
            ActionButton(bind(self, f"suite_editor.{name}", run), key=False) for name, run in runs.items()
        ]
        self.grid.end_reached.connect(self._add_item)
        self.grid.undo_asked.connect(lambda: self._step(self._history, self._undone))
        self.grid.redo_asked.connect(lambda: self._step(self._undone, self._history))
        insert = ActionButton(bind(self, "suite_editor.insert_region", self._insert_region), kind="flat")
        legend = ElidedText(
            "(region;%condition%), with + − < > = & | and brackets. Region * is all.", "muted"
        )
        heading = row(Text("Predictions", "strong"), legend, insert, grow=legend)
        self.add_body(
            row(*buttons, None), self.grid, self.state, heading, self.formulas, self.verdicts, grow=self.grid
        )
        self.grid.edited.connect(self._edited)
        self.grid.table_pasted.connect(self._paste_table)
        self._pause.timeout.connect(self._check)
        self.formulas.textChanged.connect(self._check_formulas)
        size = session.window.size()
        self.resize(min(size.width() - 60, 1240), min(size.height() - 40, 860))
        self._check()
        self.grid.setFocus()

    def submit(self) -> None:
        self.formulas.setFocus()  # Ends the editing of a cell.
        try:
            items = self.grid.content.items()
        except InputError as error:
            self.grid.setCurrentCell(error.line or 0, 1)
            raise InputError(f"Row {error.line}: {error.cause}", remedy=error.remedy) from None
        if not items:
            raise InputError("The suite has no sentences yet", remedy="Type or paste some.")
        items = [replace(item, meta=self._meta.get(item.key, {})) for item in items]
        put_suite(self._session.store, self._dataset, items, self.formulas.value.split("\n"))

    def reject(self) -> None:
        if self._warned or (self.grid.content, self.formulas.value) == self._saved:
            super().reject()
        else:
            self._warned = True
            self.problem.say("Your changes are not saved. Cancel once more to discard them.")

    def _edited(self) -> None:
        self._follow_renaming(self._history[-1][0], self.grid.content)
        self._history.append((self.grid.content, self.formulas.value))
        self._undone.clear()
        self._warned = False
        self.problem.hide()
        self._pause.start()

    def _follow_renaming(self, before: GridContent, after: GridContent) -> None:
        """A condition that is given a new name in one row gets it in every item, and in the formulas."""
        if len(before.cells) != len(after.cells):
            return
        changed = [
            (a[1].strip(), b[1].strip())
            for a, b in zip(before.cells, after.cells, strict=True)
            if a[1] != b[1]
        ]
        if len(changed) != 1 or not all(changed[0]) or changed[0][1] in before.conditions:
            return
        old, new = changed[0]
        self._note_formulas()
        cells = [
            [row[0], new if n and row[1].strip() == old else row[1], *row[2:]]
            for n, row in enumerate(after.cells)
        ]
        self.grid.show_content(replace(after, cells=cells))
        self.formulas.set_value(self.formulas.value.replace(f"%{old}%", f"%{new}%"))

    def _step(self, source: list[tuple[GridContent, str]], target: list[tuple[GridContent, str]]) -> None:
        """Undo or redo in the grid. The formulas follow only where that step changed them too."""
        kept = 1 if source is self._history else 0  # The history starts with the grid as it was opened.
        if len(source) > kept:
            current = self._history[-1]
            target.append(source.pop())
            content, formulas = self._history[-1]
            self.grid.show_content(content)
            if len(content.regions) != len(current[0].regions) or content.conditions != current[0].conditions:
                self.formulas.set_value(formulas)
            self._check()

    def _check(self) -> None:
        self._content = self.grid.content
        try:
            items = self._content.items()
        except InputError as error:
            theme.styled(self.state, "error").setText(f"Row {error.line}: {error.cause}. {error.remedy}")
        else:
            factors = " × ".join(name for name, _ in Design.of(items).factors)
            parts = [counted(len(items), "item"), f"factors: {factors}" if factors else ""]
            read = self._stored_places
            if read and (new := sum(compared_places(item) not in read for item in items)):
                parts.append(f"{new:,} new or changed, for the models to read")
            parts += [f"the first reads “{item.text}”" for item in items[:1]]
            theme.styled(self.state, "muted").setText(" · ".join(filter(None, parts)))
        self._check_formulas()

    def _check_formulas(self) -> None:
        conditions, regions = self._content.conditions, self._content.regions
        sound, faults = [], []
        for number, text in enumerate(filter(str.strip, self.formulas.value.split("\n")), 1):
            try:
                sound.append(f"{number}. {parse_formula(text, conditions, regions).in_words(regions)}")
            except InputError as error:
                faults.append(f"Prediction {number}: {error}")
        lines = (faults or sound)[-_MOST_SHOWN:] or ["Without predictions there are plots, but no accuracy."]
        theme.styled(self.verdicts, "error" if faults else "muted").setText("\n".join(lines))

    def _paste_table(self, text: str) -> None:
        source = Source(Path("The pasted table"), pasted=text)
        with self.showing_errors():
            try:
                corpus = read_suite_table(source)
            except Question as question:
                # The last reply keeps every column in view, and one too many is quickly removed.
                reply = question.replies[-1]
                corpus = read_suite_table(
                    source.with_options(source.options.with_option(reply.option, reply.value))
                )
            self._meta = {item.key: dict(item.meta) for item in corpus.items}
            self._note_formulas()
            self.grid.show_content(GridContent.of(corpus.items))
            self.formulas.set_value(corpus.settings.get(PREDICTIONS, self.formulas.value))
            self._edited()

    def _note_formulas(self) -> None:
        """Before a change of the grid that rewrites them, so that undo brings back what was typed."""
        self._history[-1] = self._history[-1][0], self.formulas.value

    def _add_item(self) -> None:
        self.grid.finish_typing()
        content = self.grid.content
        levels = {cells[1].strip(): cells[2 : content.first_region] for cells in content.cells[1:]}
        numbers = [
            int(cells[0])
            for cells in content.cells[1:]
            if cells[0].strip().isdecimal() and len(cells[0]) < 10
        ]
        key = str(max(numbers, default=0) + 1)
        with self.grid.changing() as cells:
            cells += [[key, name, *levels.get(name, ())] for name in content.conditions or [""]]
        self._go_to(len(content.cells), content.first_region)

    def _add_condition(self) -> None:
        """Each item gets a copy of its last row, to be changed."""
        name, ends = unused_name("new", self.grid.content.conditions).replace(" (", "").rstrip(")"), {}
        with self.grid.changing() as cells:
            key = ""
            for number, own in enumerate(cells[1:], 1):
                key = own[0].strip() or key
                ends[key] = number
            for key, number in sorted(ends.items(), key=lambda pair: -pair[1]):
                cells.insert(number + 1, [key, name, *cells[number][2:]])
        self._go_to(min(ends.values(), default=0) + 1, 1)

    def _add_region(self) -> None:
        first = self.grid.content.first_region
        column = max(self.grid.currentColumn() + 1, first)
        self._renumber(column - first, inserted=True)
        with self.grid.changing() as cells:
            for own in cells:
                own.insert(column, "")
        self._go_to(0, column)

    def _add_factor(self) -> None:
        column = self.grid.content.first_region
        with self.grid.changing(factors=1) as cells:
            for number, own in enumerate(cells):
                parts = own[1].split("_")[column - 2 :] if number else []
                own.insert(column, parts[0] if parts else "")
        self._go_to(0, column)

    def _remove_rows(self) -> None:
        chosen = {index.row() for index in self.grid.selectedIndexes()} - {0}
        with self.grid.changing() as cells:
            for number in sorted(chosen):
                if number + 1 < len(cells) and not cells[number + 1][0].strip():
                    cells[number + 1][0] = cells[number][0]
            cells[:] = [own for number, own in enumerate(cells) if number not in chosen]

    def _remove_column(self) -> None:
        column, content = self.grid.currentColumn(), self.grid.content
        is_region = column >= content.first_region
        if column < 2 or (is_region and len(content.regions) == 1):
            self.problem.say("Choose a cell of a factor or a region. One region must stay.")
            return
        if is_region:
            self._renumber(column - content.first_region, inserted=False)
        with self.grid.changing(factors=0 if is_region else -1) as cells:
            for own in cells:
                del own[column]

    def _renumber(self, place: int, *, inserted: bool) -> None:
        self._note_formulas()
        self.formulas.set_value(renumbered(self.formulas.value, place, inserted=inserted))

    def _insert_region(self) -> None:
        content, number = self.grid.content, max(1, self.grid.currentRow())
        region = self.grid.currentColumn() - content.first_region + 1
        if number < len(content.cells):
            self.formulas.insertPlainText(
                f"({region if region > 0 else '*'};%{content.cells[number][1].strip()}%)"
            )
            self.formulas.setFocus()

    def _go_to(self, number: int, column: int) -> None:
        self.grid.setCurrentCell(number, column)
        self.grid.setFocus()
