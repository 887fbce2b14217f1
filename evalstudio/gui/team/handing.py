"""Choosing who gets what in a round, and writing their files."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from evalstudio.core.datasets import Dataset
from evalstudio.core.documents import document_names
from evalstudio.core.errors import EvalStudioError, InputError
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.core.tables import Table
from evalstudio.gui import files, jobs
from evalstudio.gui.conditions import is_rated
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.team.dealing import (
    NO_FIELD,
    MetadataChoice,
    metadata_names,
    strata_options,
    typed_names,
    what_to_send,
)
from evalstudio.gui.widgets import Choice, TableView, Text, row
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.gui.window.sidebar import Sidebar
from evalstudio.gui.workers.work import on_store
from evalstudio.project.teamwork.blinding import holds_pairs, is_blind, is_judged, optional_fields
from evalstudio.project.teamwork.dividing import PlannedShare
from evalstudio.project.teamwork.handing_out import Handout, hand_out_shares, preview_shares

_HINT = "Each person gets a file with their share and the guidelines, with no gold and nobody else's answers"
_UNASKED_HINT = (
    "These files ask for no answers: each person can look their share over. "
    "To have speakers judge the sentences, use Team > Hand out for ratings instead."
)
_PREVIEWED_HERE = 200_000
"""Datasets with more characters are previewed in another process."""
_ITEM_COST = 50
"""Beside its text, an item counts as so many characters."""


class HandOutDialog(WorkingDialog):
    def __init__(self, session: Session) -> None:
        assert session.dataset is not None
        judged, name = is_judged(session.dataset), session.dataset_name
        hint = _HINT + (". The systems in it have no names." if judged else ".")
        if is_rated(session):
            hint = _UNASKED_HINT
        title = f"Hand out round {session.store.shares.next_number(name)}"
        super().__init__(session, title, "Choose a folder…", hint)
        self.setMinimumWidth(720)
        self._ids: dict[str, list[int]] = {}
        self._shapes: dict[str, list[Item]] = {}
        self._sizes: dict[str, int] = {}
        self._free: set[int] = set()
        self._subsets = self._listed_subsets()
        self._previewer = jobs.Worker(self)
        self._pause = QTimer(self, singleShot=True, interval=300)
        self._pause.timeout.connect(self._preview_in_worker)

        self.names = QLineEdit(placeholderText="Names, with commas between them")
        everything = {"": "All datasets"} if len(session.project.datasets()) > 1 else {}
        self.dataset = Choice("Dataset", {name: name, **everything}, name)
        self.source = Choice("Items")
        self.unassigned = QCheckBox()
        self.amount = Choice("How many", {"": "All of them", "next": "The next", "sample": "A sample of"})
        self.count = QSpinBox(minimum=1, maximum=9_999_999, value=100, singleStep=10)
        self.count.setAccessibleName("Number of items")
        self.overlap = QSpinBox(suffix="%", minimum=0, maximum=100, singleStep=5, value=100)
        self.overlap.setAccessibleName("Overlap")
        self.together, self.strata = MetadataChoice("Keep together"), MetadataChoice("Mix evenly")
        self.suggestions = QCheckBox("Allow suggestions")
        self.suggestions.setChecked(True)
        self.suggestions.setToolTip("They are learned from each person's own work, and can raise agreement.")
        self.lock = QCheckBox("Lock the scheme")
        self.lock.setToolTip("They can add or change no label, relation or field.")
        self.grammatical = QCheckBox("Show which sentence is grammatical")
        self.metadata = CheckList("Metadata to send", 3)
        self.shares = TableView("What each person gets")
        self.shares.setFixedHeight(128)
        self.outcome = Text("", "strong", wrap=True)

        self._dividing = row(self.together, Text("Mix evenly", "muted"), self.strata, None)
        self.add_field("Judges" if judged else "Annotators", self.names)
        self.add_field("Items", row(self.dataset, self.source, self.unassigned, None))
        self.add_field("How many", row(self.amount, self.count, None))
        self.add_field(
            "Overlap", row(self.overlap, Text("goes to everyone; the rest is split", "muted"), None)
        )
        self.add_field("Keep together", self._dividing)
        self.add_field("Send metadata", self.metadata)
        self.add_field("", row(self.suggestions, self.lock, self.grammatical, None, spacing=18))
        self.add_body(self.shares, self.outcome, self.progress)
        self.dataset.setVisible(bool(everything))
        self.dataset.chosen.connect(self._offer)
        self.source.chosen.connect(self._offer_unassigned)
        self._offer()
        self._continue_last_round()
        choices = (self.dataset, self.source, self.amount, self.together, self.strata)
        numbers = (self.overlap.valueChanged, self.count.valueChanged)
        for signal in (
            self.unassigned.toggled,
            self.names.textChanged,
            *numbers,
            *(c.chosen for c in choices),
        ):
            signal.connect(self._preview)
        self._preview()
        self.names.setFocus()
        self.names.selectAll()

    @property
    def people(self) -> list[str]:
        return typed_names(self.names.text())

    def submit(self) -> bool:
        if not self.people:
            raise InputError("Name at least one person.")
        if folder := files.choose_folder(self, "Where to put the files"):
            self._pause.stop()
            self.work(
                "Writing the files",
                self._written,
                hand_out_shares,
                self.people,
                folder,
                suggestions=self.suggestions.isChecked(),
                lock_scheme=self.lock.isChecked(),
                metadata=self.metadata.checked,
                show_grammatical=self.grammatical.isChecked(),
                **self._choices,
            )
        return False

    @property
    def _choices(self) -> dict[str, Any]:
        return {
            "dataset": self.dataset.value or None,
            "items": self._subsets.get(self.source.value),
            "only_unassigned": self.unassigned.isChecked(),
            "count": self.count.value() if self.amount.value else None,
            "sample": self.amount.value == "sample",
            "overlap": self.overlap.value() / 100,
            "together": self.together.field,
            "strata": self.strata.field,
        }

    @property
    def _datasets(self) -> list[Dataset]:
        return [each for each in self.session.project.datasets() if self.dataset.value in ("", each.name)]

    @property
    def _all_ids(self) -> list[int]:
        return [item for dataset in self._datasets for item in self._ids[dataset.name]]

    @property
    def _all_shapes(self) -> list[Item]:
        return [item for dataset in self._datasets for item in self._shapes[dataset.name]]

    def _listed_subsets(self) -> dict[str, list[int]]:
        """The items that the list on the left has selected or narrowed to, the likelier choice first."""
        listing, sidebar = self.session.listing, self.session.window.findChild(Sidebar)
        selected, subsets = sidebar.selected_ids() if sidebar else [], {}
        if len(selected) > 1:
            subsets["selected"] = selected
        if listing.filtered and listing.rowCount():
            subsets["shown"] = [listing.item_id(place) for place in range(listing.rowCount())]
        return subsets | ({"open": selected} if len(selected) == 1 else {})

    def _continue_last_round(self) -> None:
        """The same people, overlap and options, until they are changed."""
        rounds = [each for each in self.session.store.shares.rounds(self.session.dataset_name) if each.given]
        for last in rounds[-1:]:
            self.names.setText(", ".join(dict.fromkeys(share.annotator for share in last.given)))
            if len(last.given) > 1 and last.items:
                fives = max(round(20 * len(last.common) / len(last.items)), bool(last.common))
                self.overlap.setValue(5 * fives)
            self.suggestions.setChecked(last.options.suggestions)
            self.lock.setChecked(last.options.lock_scheme)
            if last.options.metadata is not None:
                # A field that was withheld stays so, and nothing of a blind dataset starts ticked.
                offered = optional_fields(self._datasets[0], self._all_shapes)
                self.metadata.show_values(offered, set(self.metadata.checked) & set(last.options.metadata))

    def _offer(self) -> None:
        """Show the choices that the chosen datasets call for. Nothing of a blind one starts ticked."""
        project, datasets = self.session.project, self._datasets
        for name in {dataset.name for dataset in datasets} - self._ids.keys():
            stored = project.store.items
            self._ids[name], self._shapes[name] = stored.ids(name), stored.of_each_shape(name)
            characters = stored.characters(name, _PREVIEWED_HERE // _ITEM_COST)
            self._sizes[name] = characters + _ITEM_COST * len(self._ids[name])
            self._free.update(project.store.shares.unassigned(name))
        fields = {dataset.name: optional_fields(dataset, self._shapes[dataset.name]) for dataset in datasets}
        offered = sorted(set().union(*fields.values()))
        withheld = {field for dataset in datasets if is_blind(dataset) for field in fields[dataset.name]}
        self.metadata.show_values(offered, set(offered) - withheld)
        self.form.setRowVisible(self.metadata, bool(offered))
        self.suggestions.setVisible(not all(map(is_blind, datasets)))
        self.lock.setVisible(any(project.scheme(each.name).subjects for each in datasets))
        self.grammatical.setVisible(any(map(holds_pairs, datasets)))

        items = self._all_shapes
        known = metadata_names(items)
        documents = {"": "Documents", NO_FIELD: "Nothing"} if any(document_names(items)) else {"": "Nothing"}
        self.together.set_options(documents | {field: f"Items with the same {field}" for field in known}, "")
        self.strata.set_options(strata_options(items), "")
        self.form.setRowVisible(self._dividing, bool(known))
        titles = {
            "selected": "The {:,} selected",
            "shown": "The {:,} shown in the list",
            "open": "The selected one",
        }
        subsets = {
            key: titles[key].format(len(ids)) for key, ids in self._subsets.items() if self.dataset.value
        }
        first = next((key for key in subsets if key != "open"), "")
        self.source.set_options({"": f"All {len(self._all_ids):,}", **subsets}, first)
        self._offer_unassigned()

    def _offer_unassigned(self) -> None:
        ids = self._subsets.get(self.source.value) or self._all_ids
        left = len(self._free.intersection(ids))
        self.unassigned.setText(f"Only the {left:,} that nobody has")
        self.unassigned.setChecked(0 < left < len(ids))
        self.unassigned.setVisible(0 < left < len(ids))

    def _preview(self) -> None:
        self.count.setVisible(bool(self.amount.value))
        self._pause.stop()
        self._previewer.cancel(timeout=None)
        if not self.people:
            self._show_shares([], "Name the people, to see what each would get.")
        elif sum(self._sizes[dataset.name] for dataset in self._datasets) > _PREVIEWED_HERE:
            self._show_shares([], "Dividing…")
            self._pause.start()
        else:
            try:
                self._previewed(preview_shares(self.session.store, self.people, **self._choices))
            except EvalStudioError as error:
                self._preview_failed(error)

    def _preview_in_worker(self) -> None:
        path = self.session.project.path
        job = self._previewer.submit(on_store, path, preview_shares, self.people, **self._choices)
        job.then(self._previewed, self._preview_failed)

    def _preview_failed(self, error: Exception) -> None:
        self._show_shares([], self.session.explain(error))

    def _previewed(self, planned: list[PlannedShare]) -> None:
        dealt = {item for share in planned for ids in share.items.values() for item in ids}
        common, repeated = max(share.common for share in planned), len(dealt - self._free)
        left = len(self._free.intersection(self._all_ids) - dealt)
        text = counted(len(dealt), "item")
        if len(planned) > 1:
            text += (
                f", {common:,} in common" if common else ", none in common, so no agreement can be measured"
            )
        text += f". Somebody has {repeated:,} of them already." if repeated else "."
        self._show_shares(planned, text + (f" That leaves {left:,} for later rounds." if left else ""))

    def _show_shares(self, planned: list[PlannedShare], outcome: str) -> None:
        rows = [(share.annotator, share.size, share.words, share.common) for share in planned]
        self.shares.set_table(Table(("Person", "Items", "Words", "In common"), rows))
        self.outcome.setText(outcome)

    def _written(self, handouts: list[Handout]) -> None:
        self.done(self.DialogCode.Accepted)
        self.session.show_tab("team")
        self.session.notify(what_to_send(handouts, "person"))
