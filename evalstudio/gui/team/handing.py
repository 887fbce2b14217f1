"""Choosing who gets what, and writing their files."""

import re

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from evalstudio.core.datasets import Dataset
from evalstudio.core.errors import InputError
from evalstudio.core.results import counted
from evalstudio.gui import files
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Choice, Text, row
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.project.teamwork.blinding import holds_pairs, is_blind, is_judged, optional_fields
from evalstudio.project.teamwork.dividing import Split
from evalstudio.project.teamwork.team import Handout, hand_out_shares, items_to_divide

_HINT = (
    "Each person gets a file with their share, the labels and the guidelines. It holds no gold and nobody "
)
_HINT += "else's answers"


class HandOutDialog(WorkingDialog):
    def __init__(self, session: Session) -> None:
        assert session.dataset is not None
        judged = is_judged(session.dataset)
        hint = _HINT + (", and the systems in it have no names." if judged else ".")
        super().__init__(session, "Hand out", "Choose a folder…", hint)
        self.setMinimumWidth(560)
        project = session.project
        self._items = {session.dataset_name: project.items(session.dataset_name)}
        self._left = {
            session.dataset_name: items_to_divide(project.store, session.dataset_name, only_unassigned=True)
        }
        self.names = QLineEdit(placeholderText="Names, with commas between them")
        everything = {"": "All datasets"} if len(project.datasets()) > 1 else {}
        self.dataset = Choice("Dataset", {session.dataset_name: session.dataset_name, **everything})
        self.dataset.set_value(session.dataset_name)
        self.overlap = QSpinBox(suffix="%", minimum=0, maximum=100, singleStep=5)
        self.overlap.setValue(100)
        self.overlap.setAccessibleName("Overlap")
        fields = sorted({field for item in self._items[session.dataset_name] for field in item.meta})
        self.together = Choice(
            "Keep together", {"": "Nothing", **{f: f"Items with the same {f}" for f in fields}}
        )
        self.suggestions = QCheckBox("Let them turn on suggestions from their own earlier labels")
        self.suggestions.setChecked(True)
        self.lock = QCheckBox("Lock the scheme: they can add or change no label, relation or field")
        self.unassigned = QCheckBox()
        self.metadata = CheckList("Metadata to send", 5)
        self._sent: list[str] = []
        self.grammatical = QCheckBox("Show which sentence of a pair is grammatical")
        self.outcome = Text("", "strong", wrap=True)

        self.add_field("Judges" if judged else "Annotators", self.names)
        self.add_field("Dataset", self.dataset)
        self.add_field(
            "Overlap", row(self.overlap, Text("goes to everyone; the rest is split", "muted"), None)
        )
        if fields:
            self.add_field("Keep together", self.together)
        self.add_field("", self.unassigned)
        self.add_field("Send metadata", self.metadata)
        self.add_field("", self.grammatical)
        if not is_blind(session.dataset):
            self.add_field("", self.suggestions)
        self.add_field("", self.lock)
        self.add_body(self.outcome, self.progress)
        self.dataset.chosen.connect(self._offer)
        self.metadata.chosen.connect(self._send)
        for signal in (
            self.unassigned.toggled,
            self.names.textChanged,
            self.overlap.valueChanged,
            self.dataset.chosen,
            self.together.chosen,
        ):
            signal.connect(self._describe)
        self._offer()
        self._describe()
        self.names.setFocus()

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, re.split("[,;，、،]", self.names.text())))))

    def submit(self) -> bool:
        if not self.people:
            raise InputError("Name at least one person.")
        if folder := files.choose_folder(self, "Where to put the files"):
            self.work(
                "Writing the files",
                self._written,
                hand_out_shares,
                self.people,
                folder,
                dataset=self.dataset.value or None,
                overlap=self.overlap.value() / 100,
                together=self._together,
                only_unassigned=self.unassigned.isChecked(),
                suggestions=self.suggestions.isChecked(),
                lock_scheme=self.lock.isChecked(),
                metadata=self._sent,
                show_grammatical=self.grammatical.isChecked(),
            )
        return False

    @property
    def _together(self) -> str:
        return self.together.value if self.dataset.value else ""

    @property
    def _datasets(self) -> list[Dataset]:
        return [
            dataset for dataset in self.session.project.datasets() if self.dataset.value in ("", dataset.name)
        ]

    def _offer(self) -> None:
        """Show the choices that the chosen datasets call for. Nothing of a blind one starts ticked."""
        project, datasets = self.session.project, self._datasets
        for name in {dataset.name for dataset in datasets} - self._items.keys():
            self._items[name] = project.items(name)
            self._left[name] = items_to_divide(project.store, name, only_unassigned=True)
        fields = {dataset.name: optional_fields(dataset, self._items[dataset.name]) for dataset in datasets}
        offered = sorted(set().union(*fields.values()))
        withheld = {field for dataset in datasets if is_blind(dataset) for field in fields[dataset.name]}
        self._send([field for field in offered if field not in withheld])
        self.metadata.show_values(offered, self._sent)
        left, total = (
            sum(len(items[dataset.name]) for dataset in datasets) for items in (self._left, self._items)
        )
        self.unassigned.setText(f"Only what nobody has been given yet ({left:,} of {total:,})")
        self.unassigned.setChecked(False)
        self.form.setRowVisible(self.unassigned, 0 < left < total)
        self.form.setRowVisible(self.lock, any(project.scheme(each.name).subjects for each in datasets))
        self.form.setRowVisible(self.metadata, bool(offered))
        self.form.setRowVisible(self.grammatical, any(map(holds_pairs, datasets)))

    def _send(self, fields: list[str]) -> None:
        self._sent = fields

    def _describe(self) -> None:
        project, people = self.session.project, len(self.people)
        self.together.setEnabled(bool(self.dataset.value))
        sizes, common, total = [0] * people, 0, 0
        for name in (dataset.name for dataset in self._datasets):
            items = (self._left if self.unassigned.isChecked() else self._items)[name]
            total += len(items)
            if people:
                together = self._together if any(self._together in item.meta for item in items) else ""
                split = Split(people, self.overlap.value() / 100, together)
                shares = split.shares(project.store, name, items, range(people)).items
                sizes = [size + len(share) for size, share in zip(sizes, shares, strict=True)]
                common += len(set.intersection(*map(set, shares)))
        whole = counted(total, self.session.task.item_noun if self.dataset.value else "item")
        if people < 2 or common == total:
            text = f"{self.people[0] if people == 1 else 'Everyone'} gets all {whole}."
        else:
            size = f"{min(sizes):,}" + (f" to {max(sizes):,}" if max(sizes) > min(sizes) else "")
            shared = f"{common:,} in common" if common else "none in common, so no agreement can be measured"
            text = f"Each gets {size} of the {whole}, with {shared}."
        self.outcome.setText(text)

    def _written(self, handouts: list[Handout]) -> None:
        self.done(self.DialogCode.Accepted)
        self.session.show_tab("team")
        first = handouts[0]
        what, whom = (
            (counted(len(handouts), "file"), "each to its person")
            if handouts[1:]
            else (first.path.name, f"it to {first.annotator}")
        )
        self.session.notify(
            f"Wrote {what} to {first.path.parent}. Send {whom}, and merge it when it is back."
        )
