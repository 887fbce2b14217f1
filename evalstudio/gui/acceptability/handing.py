"""The dialog that hands sentences out for ratings or forced choice."""

import re

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSpinBox

from evalstudio.core.errors import InputError
from evalstudio.core.rating_studies import is_study
from evalstudio.formats.files.source import Source
from evalstudio.gui import files, jobs
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.team.dealing import (
    typed_names,
    what_to_send,
)
from evalstudio.gui.widgets import Choice, Segmented, Text, TextField, tooltip
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.gui.workers.work import on_store
from evalstudio.project.acceptability.handing_out import (
    STEPS,
    StudyPlan,
    add_raters,
    preview_study,
    start_study,
    usual_instructions,
)
from evalstudio.project.acceptability.studies import CHOICE, RATING, studies_of
from evalstudio.project.teamwork.handing_out import Handout

_FILE, _CHOOSE = "\nfile", "\nchoose"
"""Options for the fillers that no dataset can be named."""
_USUAL_ITEMS = 100
"""As many as one sitting allows."""


class StudyDialog(WorkingDialog):
    def __init__(self, session: Session) -> None:
        hint = (
            "Each rater gets a file with one version of every item, in an order of their own. "
            "It shows no conditions and no models."
        )
        super().__init__(session, "Hand out for ratings", "Write the files…", hint)
        self.setMinimumWidth(540)
        store, name = session.store, session.dataset_name
        earlier = {
            one.name: f"More raters for {one.name}"
            for one in studies_of(store, name)
            if store.shares.rounds(one.name)
        }
        self._others = {
            one.name: one.name for one in store.datasets.all() if one.name != name and not is_study(one)
        }
        self._file: Source | None = None
        self._previewer = jobs.Worker(self)
        self.study = self.add_field(
            "Study", Choice("Study", {**dict(reversed(earlier.items())), "": "A new study"})
        )
        self.form.setRowVisible(self.study, bool(earlier))
        self.raters = self.add_field("Raters", TextField(hint="Names with commas between them, or how many"))
        self.method = self.add_field(
            "Ask for", Segmented("Ask for", {RATING: "Ratings", CHOICE: "Forced choice"}, RATING)
        )
        self.steps = self.add_field("Scale", QSpinBox(minimum=STEPS[0], maximum=STEPS[-1], prefix="1 to "))
        self.steps.setValue(7)
        size = store.items.count(name)
        self.count = self.add_field(
            "Items", QSpinBox(minimum=1, maximum=max(size, 1), suffix=f" of {size:,}")
        )
        self.count.setValue(min(size, _USUAL_ITEMS))
        self.count.setToolTip(tooltip("Fewer than all are a random sample."))
        self.fillers = self.add_field("Fillers", Choice("Fillers"))
        self._offer_fillers("")
        self.filler_count = self.add_field("At most", QSpinBox(maximum=100_000, suffix=" fillers"))
        self.filler_count.setSpecialValueText("Two fillers for each item")
        self._usual = ""
        self.instructions = self.add_field("Instructions", TextEditor("Instructions"))
        self.instructions.setFixedHeight(84)
        self.preview = Text("", "strong", wrap=True)
        self.add_body(self.preview, self.progress)
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(self._request_preview)
        self.fillers.chosen.connect(self._choose_fillers)
        for choice in (self.study, self.method):
            choice.chosen.connect(self._changed)
        for box in (self.steps, self.count, self.filler_count):
            box.valueChanged.connect(self._changed)
        self._changed()
        self.raters.setFocus()

    @property
    def plan(self) -> StudyPlan:
        fillers = self._file if self._file and self.fillers.value == _FILE else self.fillers.value
        rest = (self.count.value(), self.filler_count.value(), self.instructions.value)
        return StudyPlan(self.session.dataset_name, self.method.value, self.steps.value(), fillers, *rest)

    def _offer_fillers(self, value: str) -> None:
        file = {_FILE: self._file.path.name} if self._file else {}
        self.fillers.set_options({"": "None", **file, _CHOOSE: "A file of sentences…", **self._others}, value)

    def _choose_fillers(self, value: str) -> None:
        if value == _CHOOSE:
            if path := files.choose_file(self, "Choose a file with a filler on each line"):
                self._file = Source(path)
            self._offer_fillers(_FILE if self._file else "")
        self._changed()

    def _changed(self) -> None:
        new = not self.study.value
        for field in (self.method, self.count, self.fillers, self.instructions):
            self.form.setRowVisible(field, new)
        self.form.setRowVisible(self.steps, new and self.method.value == RATING)
        self.form.setRowVisible(self.filler_count, new and bool(self.fillers.value))
        if self.instructions.value == self._usual:
            self._usual = usual_instructions(self.method.value, self.steps.value())
            self.instructions.set_value(self._usual)
        self._pause.start()

    def _request_preview(self) -> None:
        self._previewer.cancel(timeout=None)
        path, study = self.session.project.path, self.study.value or self.plan
        job = self._previewer.submit(on_store, path, preview_study, study)
        job.then(self._show_preview, self._preview_failed)

    def _show_preview(self, words: str) -> None:
        self.problem.hide()
        self.preview.say(words)

    def _preview_failed(self, error: Exception) -> None:
        self.preview.say("")
        self.show_problem(error)

    def _names(self) -> list[str]:
        """A number stands for so many codes, which go on from those of the project's earlier raters."""
        typed, store = self.raters.text().strip(), self.session.store
        if not (typed.isdecimal() and len(typed) < 4):
            return typed_names(typed)
        layers = (layer.name for one in store.datasets.all() for layer in store.layers.all(one.name))
        last = max((int(name[6:]) for name in layers if re.fullmatch("Rater [0-9]{1,6}", name)), default=0)
        return [f"Rater {last + number}" for number in range(1, int(typed) + 1)]

    def submit(self) -> bool:
        if not (names := self._names()):
            raise InputError("There are no raters", remedy="Type their names, or how many there are.")
        if folder := files.choose_folder(self, "Where to put the raters' files"):
            verb = add_raters if self.study.value else start_study
            self.work("Writing the files", self._written, verb, self.study.value or self.plan, names, folder)
        return False

    def _written(self, handouts: list[Handout]) -> None:
        self.session.catch_up()
        self.session.show_tab("people")
        self.session.notify(what_to_send(handouts, "rater"))
        self.done(self.DialogCode.Accepted)
