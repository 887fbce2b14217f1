"""Exporting the open dataset's scores, items or answers."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from evalstudio.annotations.answers import Status
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.relations import RELATIONS
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.formats.files.table_writer import TABLE_FORMATS
from evalstudio.gui.dialogs.saving import choose_output, may_replace
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Choice, Segmented, Text, row, tooltip
from evalstudio.gui.widgets.layout import panel
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.exports.exporting import TABLES_OF_ITEMS, export, usual_layer, writable_formats
from evalstudio.project.exports.metric_input import COMET_FORMAT, can_write_metric_input
from evalstudio.project.exports.splits import SPLITS, USUAL_SHARES, parse_shares, split_path
from evalstudio.project.exports.tables import answer_table
from evalstudio.project.scores.slices import describe

_WHAT = {
    "summary": ("Scores", "A row for each system, metric and slice, with intervals and signatures."),
    "items": ("Items", "A row for each item, with its text, its metadata, the answers and their scores."),
    "answers": ("Answers", "The answers in full, such as a row for each span."),
    "relations": ("Relations", "A row for each relation, with its two spans."),
    "errors": ("Errors", "A row for each error of each system, in its context."),
    "layer": ("For another tool", "The texts with one layer's answers, in a format that other tools read."),
    COMET_FORMAT: (
        "For COMET",
        "A folder with the source, the reference and each system's lines, and the same for MetricX. "
        "Import the scores that they write.",
    ),
}
_EVERY = "\0"
"""No layer can have this name."""


class ExportDialog(WorkingDialog):
    """Scores are exported as the dashboard shows them: with its gold, baseline, settings and filter."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, f"Export {session.dataset_name}", "Export…")
        self.setMinimumWidth(600)
        layers = session.project.layers(session.dataset_name)
        self._layers = [layer for layer in layers if layer.role is not Role.MODEL_JUDGE]
        self._formats = {format.name: format for format in writable_formats(session.task)}
        self._scored = bool(session.systems())
        possible = {"layer": bool(self._formats), "errors": self._scored}
        possible["relations"] = RELATIONS in scheme_of(session.project.store, session.dataset_name)
        possible[COMET_FORMAT] = self._scored and can_write_metric_input(session.task)
        offered = {name: title for name, (title, _) in _WHAT.items() if possible.get(name, True)}
        self.what = Segmented("What to export", offered, "summary" if self._scored else "answers")
        self._about = Text("", "muted", wrap=True)
        self._about.setMinimumHeight(38)
        self.layer = Choice("Layer")
        self.unfinished = QCheckBox("Include items that are not done")
        self.format = Choice("Format")
        self.verbatim = QCheckBox("Leave text that starts with =, +, - or @ exactly as it is")
        self.verbatim.setToolTip(
            tooltip("For R or Python. Otherwise it gets an apostrophe if a spreadsheet would run it.")
        )
        self.split = QCheckBox("Split into train, dev and test files, by document")
        self.split.setToolTip(
            tooltip("A document keeps its split as more is finished. Splits in the items' metadata are kept.")
        )
        self.shares = QLineEdit(USUAL_SHARES)
        self.shares.setAccessibleName("Shares of train, dev and test")
        self.seed = QSpinBox(minimum=0, maximum=2**31 - 1, value=1)
        self.seed.setAccessibleName("Seed")
        self._split_choices = panel(row(self.shares, 8, Text("Seed", "muted"), self.seed, None))
        self.add_field("What", self.what)
        self.add_field("", self._about)
        self.add_field("Layer", self.layer)
        self.add_field("", self.unfinished)
        self.add_field("Format", self.format)
        self.add_field("", self.verbatim)
        self.add_field("", self.split)
        self.add_field("Shares", self._split_choices)
        where = session.choices.where
        self.filtered = QCheckBox(f"Only where {describe(where)}"[:70].replace("&", "&&") if where else "")
        if where:
            self.filtered.setChecked(True)
            self.add_field("", self.filtered)
        self.body.addWidget(self.progress)
        self.what.chosen.connect(self._arrange)
        self.layer.chosen.connect(self._offer_unfinished)
        self.split.toggled.connect(self._arrange_split)
        self._arrange()
        self.what.buttons[self.what.value].setFocus()

    def submit(self) -> bool:
        session, what, chosen = self.session, self.what.value, self.format.value
        if what == COMET_FORMAT:
            self._export_for_comet()
            return False
        layer = "" if self.layer.value == _EVERY else self.layer.value
        if what == "layer" and self._layers and not layer:
            raise InputError("There is no gold yet, so choose whose answers the file is to hold.")
        format = self._formats[chosen] if what == "layer" else None
        suffix = f".{chosen}" if format is None else "" if format.folders else format.suffixes[0]
        shares = self.shares.text() if self._splits else None
        if shares is not None:
            parse_shares(shares)
        unfinished = self.unfinished.isChecked()
        finished = self.form.isRowVisible(self.unfinished) and not (unfinished or (format and format.bare))
        table = "" if what == "layer" else _WHAT[what][0].lower()
        name = " ".join(filter(None, [session.dataset_name, layer, table]))
        target = choose_output(self, "Export", name + suffix, f"{self.format.currentText()} (*{suffix})")
        if target and (shares is None or may_replace(self, (split_path(target, s) for s in SPLITS))):
            self.export(
                export,
                target,
                table=None if what == "layer" else what,
                layer=layer or None,
                format=chosen,
                unfinished=unfinished,
                finished=finished,
                split=shares,
                seed=self.seed.value(),
                verbatim=self.verbatim.isChecked(),
                **self._choices(),
            )
        return False

    def _export_for_comet(self) -> None:
        dataset, gold = self.session.dataset_name, self.session.choices.gold
        if target := choose_output(self, "Export", f"{dataset} for COMET", "A new folder (*)"):
            self.export(export, target, format=COMET_FORMAT, gold=gold)

    def _choices(self) -> dict[str, object]:
        chosen = self.session.choices.keywords()
        if self.layer.value == _EVERY:
            chosen["systems"] = [layer.name for layer in self._layers]
        return chosen if self.filtered.isChecked() else {**chosen, "where": None}

    def _arrange(self) -> None:
        what = self.what.value
        self._about.setText(_WHAT[what][1])
        names = {layer.name: layer.name for layer in self._layers}
        if what == "layer":
            self.format.set_options({name: format.title for name, format in self._formats.items()})
            usual = usual_layer(self.session.task, self._layers)
            unchosen = {} if usual else {"": "Choose a layer" if names else "None: the texts alone"}
            self.layer.set_options(unchosen | names, usual.name if usual else "")
        elif what in ("answers", "relations"):
            self.format.set_options(TABLE_FORMATS)
            groups = {_EVERY: "Every layer"}
            if self._scored:
                groups = {"": "All systems, with verdicts"} | groups
            elif {Role.GOLD, Role.ANNOTATOR} <= {layer.role for layer in self._layers}:
                groups[""] = "All annotators, with verdicts against the gold"
            self.layer.set_options(groups | names, self.session.layer or next(iter(groups)))
        else:
            self.format.set_options(TABLE_FORMATS)
            self.layer.set_options({"": "All"})
        self.form.setRowVisible(self.layer, what in ("layer", "answers", "relations"))
        self.form.setRowVisible(self.verbatim, what not in ("layer", COMET_FORMAT))
        self.form.setRowVisible(self.format, what != COMET_FORMAT)
        if self.session.choices.where:
            self.form.setRowVisible(self.filtered, what != COMET_FORMAT)
        self.form.setRowVisible(self.split, what in ("layer", *TABLES_OF_ITEMS))
        self._arrange_split()

    @property
    def _splits(self) -> bool:
        return self.split.isChecked() and self.form.isRowVisible(self.split)

    def _arrange_split(self) -> None:
        what = self.what.value
        self.form.setRowVisible(self._split_choices, self._splits)
        # Unfinished items go by default only into a table that says which they are.
        shows_status = what in ("items", "relations") or (
            what == "answers" and "status" in answer_table(self.session.task, Corpus()).columns
        )
        self.unfinished.setChecked(shows_status and not self._splits)
        self._offer_unfinished()

    def _offer_unfinished(self) -> None:
        project, dataset = self.session.project, self.session.dataset_name
        people = [layer.name for layer in self._layers if layer.role is not Role.SYSTEM]
        of_everyone = self.what.value in TABLES_OF_ITEMS and not (self._scored or self.layer.value)
        counts = [
            project.store.answers.status_counts(dataset, name)
            for name in people
            if self.layer.value in (name, _EVERY) or of_everyone
        ]
        count = sum(sum(by_status.values()) - by_status[Status.DONE] for by_status in counts)
        self.form.setRowVisible(self.unfinished, bool(count))
