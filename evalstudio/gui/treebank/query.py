"""Writing a query, with its matches and their foils shown as it is typed."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QLineEdit

from evalstudio.core.results import counted
from evalstudio.core.tables import Table
from evalstudio.gui import files, jobs
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.file_drops import FileDrops
from evalstudio.gui.fonts import code_font
from evalstudio.gui.session import Session
from evalstudio.gui.treebank.review import ReviewDialog
from evalstudio.gui.widgets import Choice, ElidedText, Segmented, Text, button, column, row
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.gui.widgets.table import TableView
from evalstudio.gui.workers import treebank_work as work
from evalstudio.project.treebank.foils import Alteration, Candidate, candidate_table
from evalstudio.project.treebank.pair_maker import QueryResult, templates, treebanks_in, unreviewed

_SHOWN = {"all": "All matches", "pairs": "With a pair", "none": "Without"}
_CONTEXT = 45


class QueryDialog(WorkingDialog):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Make pairs from a treebank", "Review the pairs")
        self._origin: work.Origin | None = None
        self._asked: work.Origin | None = None
        self._forms: tuple[Path, ...] = ()
        self._job: jobs.Job | None = None
        self._inflection: dict[str, list[str]] = {}
        self._templates = {template.title: template for template in templates()}
        self._alteration: Alteration | None = None
        self.query_result: QueryResult | None = None
        self._pause = QTimer(self, singleShot=True, interval=200)
        self._pause.timeout.connect(self._search)

        self.choose = button("Choose a treebank…", self._choose, "folder-open-outline")
        treebanks = treebanks_in(session.store)
        self.datasets = Choice(
            "Dataset with trees", {"": "Or a dataset…", **{name: name for name in treebanks}}
        )
        self.file = ElidedText(
            "A CoNLL-U file, such as one of Universal Dependencies. You can drop it here.", "muted"
        )
        self.more = button("More foils…", self._add_forms, "plus")
        self.more.setToolTip("Also take forms from UniMorph tables or further treebanks")
        self.form_files = ElidedText("", "muted")
        self.fewer = button("", lambda: self._take_forms(()), "close", "flat")
        self.fewer.setAccessibleName("Take foils from this treebank alone")
        self.template = Choice("Template", {title: title for title in self._templates})
        self.query = TextEditor("Query")
        self.query.setFont(code_font())
        self.query.setFixedHeight(158)
        self.target, self.feature = Choice("Node to change"), Choice("Feature to change")
        self.values, self.name = QLineEdit(), QLineEdit()
        self.values.setAccessibleName("Values for the foils")
        self.name.setAccessibleName("Dataset for the accepted pairs")
        self._attested = ElidedText("", "muted")
        self.summary, self.mistake = ElidedText("", "strong"), Text("", "error", wrap=True, selectable=True)
        self.shown, self.table = Segmented("Matches to show", _SHOWN), TableView("Matches")
        self._save = button("Save this list…", self._save_list, "tray-arrow-down", "flat")
        self._all = button("Accept all without review", self._accept_all)
        self.buttons.insertWidget(self.buttons.count() - 1, self._all)
        self._lay_out()

        self.template.chosen.connect(self._take_template)
        self.feature.chosen.connect(self._take_feature)
        self.shown.chosen.connect(self._list)
        for signal in (self.query.textChanged, self.target.chosen, self.values.textEdited):
            signal.connect(self._changed)
        self._take_template(self.template.value)
        self._take_forms(())
        self.datasets.chosen.connect(self._take_dataset)
        self.datasets.setVisible(bool(treebanks))
        if session.dataset_name in treebanks:
            self.datasets.choose(session.dataset_name)
        FileDrops(self)
        self.resize(min(1120, session.window.width() - 40), min(700, session.window.height() - 30))

    def _lay_out(self) -> None:
        left = column(
            row(Text("Start from", "muted"), self.template, grow=self.template), self.query, spacing=6
        )
        right = column(
            row(
                Text("Change node", "muted"),
                self.target,
                Text("in", "muted"),
                self.feature,
                grow=self.feature,
            ),
            row(Text("to", "muted"), self.values, grow=self.values),
            self._attested,
            row(self.more, self.form_files, self.fewer, grow=self.form_files),
            None,
            row(Text("Keep the pairs in", "muted"), self.name, grow=self.name),
            spacing=6,
        )
        top = row(left, right, spacing=20)
        top.setStretch(0, 3)
        top.setStretch(1, 2)
        heading = row(self.summary, self.shown, self._save, grow=self.summary)
        pieces = (
            row(self.choose, self.datasets, self.file, grow=self.file),
            top,
            self.mistake,
            heading,
            self.table,
            self.progress,
        )
        self.body.addLayout(column(*pieces, spacing=10, grow=self.table))
        self.mistake.hide()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(files.dropped(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        self.load(files.dropped(event.mimeData())[0])

    def load(self, path: Path, dataset: str = "") -> None:
        origin = self._asked = work.Origin(path, dataset, self._forms)
        self._origin, self._inflection = None, {}
        self.datasets.set_value(dataset)
        self._changed()
        self.file.setText(f"Reading {dataset or path.name}…")
        job = self._worker.submit(work.describe, origin)
        job.then(lambda described: self._loaded(origin, *described), self._fail)
        job.failed.connect(lambda _: self.file.setText(""))

    def submit(self) -> bool:
        assert self.query_result is not None
        assert self._alteration is not None
        waiting = unreviewed(
            self.session.store, self._dataset(), self.query_result.candidates, self._alteration
        )
        ReviewDialog(self.session, self._dataset(), waiting, self._alteration, self._phenomenon()).open()
        return True

    def _choose(self) -> None:
        if path := files.choose_file(
            self, "Choose a treebank", "CoNLL-U (*.conllu *.conllu.gz);;All files (*)"
        ):
            self.load(path)

    def _add_forms(self) -> None:
        if paths := files.choose_files(self, "Choose UniMorph tables or further treebanks"):
            self._take_forms(tuple(dict.fromkeys([*self._forms, *paths])))

    def _take_forms(self, forms: tuple[Path, ...]) -> None:
        self._forms = forms
        self.form_files.setText(", ".join(path.name for path in forms) or "From UniMorph or other treebanks")
        self.fewer.setVisible(bool(forms))
        if self._asked:
            self.load(self._asked.path, self._asked.dataset)

    def _take_dataset(self, name: str) -> None:
        if name:
            self.load(self.session.project.path, name)

    def _loaded(
        self, origin: work.Origin, sentences: int, words: int, inflection: dict[str, list[str]]
    ) -> None:
        if origin != self._asked:
            return
        self._origin, self._inflection = origin, inflection
        name = origin.dataset or origin.path.name
        self.file.setText(f"{name}: {counted(sentences, 'sentence')}, {counted(words, 'word')}")
        self.name.setPlaceholderText(f"Pairs from {origin.dataset or name.partition('.')[0]}")
        self._offer_features(self.feature.value)
        self._search()

    def _take_template(self, title: str) -> None:
        template = self._templates[title]
        feature, _, values = template.change.partition("=")
        self.target.set_options({template.target: template.target})
        self.values.setText(values)
        self._offer_features(feature)
        self.query.set_value(template.query)

    def _offer_features(self, feature: str) -> None:
        self.feature.set_options({name: name for name in sorted({*self._inflection, feature})}, feature)
        attested = ", ".join(self._inflection.get(feature, ()))
        self._attested.setText(f"Attested: {attested}. Put | between several." if attested else "")

    def _take_feature(self, feature: str) -> None:
        self._offer_features(feature)
        self.values.setText("|".join(self._inflection.get(feature, ())))
        self._changed()

    def _changed(self) -> None:
        """The listed matches are those of an earlier query, so they cannot be accepted."""
        if self._job:
            self._job.cancel(None)
        self.query_result = self._job = None
        for control in (self.ok, self._all, self._save):
            control.setEnabled(False)
        self._pause.start()

    def _search(self) -> None:
        self._pause.stop()
        if self._origin is None:
            self.summary.setText("Choose a treebank to see the matches.")
            return
        values = tuple(dict.fromkeys(self.values.text().replace("|", " ").split()))
        self._alteration = Alteration(self.feature.value, values) if values else None
        self._job = self._worker.submit(
            work.find, self._origin, self.query.value, self.target.value, self._alteration
        ).then(self._show, self._fail)

    def _fail(self, error: BaseException) -> None:
        self.mistake.say(self.session.explain(error))
        self.table.setEnabled(False)
        self.summary.setText("")

    def _show(self, result: QueryResult) -> None:
        self.query_result, self._job = result, None
        self.target.set_options({node: node for node in result.nodes}, result.target)
        pairs = sum(bool(match.foils) for match in result.candidates)
        cut = (
            f" among the first {len(result.candidates):,}" if len(result.candidates) < result.matches else ""
        )
        matches = f"{result.matches:,} match{'es' * (result.matches != 1)}"
        self.summary.setText(
            f"{matches} in {counted(result.sentences, 'sentence')}; {counted(pairs, 'pair')}{cut}"
            if result.matches
            else "0 matches. Try another template, or check how this treebank names its features."
        )
        self.mistake.hide()
        for control in (self.table, self._save):
            control.setEnabled(True)
        self.ok.setEnabled(pairs > 0)
        self._all.setEnabled(pairs > 0 or bool(cut and self._alteration))
        self._list()

    def _listed(self) -> list[Candidate]:
        wanted = self.shown.value
        candidates = self.query_result.candidates if self.query_result else ()
        if wanted == "all":
            # Most matches in a real treebank have no pair, and would hide those that do.
            return sorted(candidates, key=lambda match: not match.foils)
        return [match for match in candidates if bool(match.foils) == (wanted == "pairs")]

    def _list(self) -> None:
        rows = [
            (
                m.form,
                m.foil_forms or f"none: {m.reason}" * bool(m.reason),
                *([m.foil_source] if self._forms else []),
                f"{'…' * (len(m.before) > _CONTEXT)}{m.before[-_CONTEXT:]}[{m.form}]{m.after}",
            )
            for m in self._listed()
        ]
        self.table.set_table(Table(("Target", "Foil", *(["From"] if self._forms else []), "Sentence"), rows))

    def _save_list(self) -> None:
        inputs = [self._origin.path, *self._forms] if self._origin else []
        ask_to_save_table(self.session, "matches", lambda: candidate_table(self._listed()), inputs)

    def _dataset(self) -> str:
        return self.name.text().strip() or self.name.placeholderText()

    def _phenomenon(self) -> str:
        """A template names the phenomenon only while its query stands."""
        template = self._templates[self.template.value]
        return (
            template.title
            if self.query.value == template.query and self.feature.value in template.change
            else ""
        )

    def _accept_all(self) -> None:
        assert self.query_result is not None
        asked = (self._origin, self.query.value, self.query_result.target, self._alteration)
        self._allow(False)
        job = self._worker.submit(
            work.accept_all, self.session.project.path, *asked, self._dataset(), self._phenomenon()
        )
        self.follow(job, "Making the pairs", self._accepted)

    def _allow(self, allowed: bool) -> None:
        sources = (self.choose, self.more, self.fewer, self.datasets, self.template)
        for control in (*sources, self.query, self.target, self.feature, self.values, self.name, self._all):
            control.setEnabled(allowed)
        self.setAcceptDrops(allowed)

    def failed(self) -> None:
        self._allow(True)
        self._changed()

    def _accepted(self, pairs: int) -> None:
        session, dataset = self.session, self._dataset()
        self.close()
        session.open_dataset(dataset)
        session.notify(f"Added {counted(pairs, 'pair')}. Now run a model on them.")
