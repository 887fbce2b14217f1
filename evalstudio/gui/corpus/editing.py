"""The commands that change the chosen hits."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QRect, Signal
from PySide6.QtWidgets import QWidget

from evalstudio.annotations.chains import CHAIN_TYPE, CHAINS
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.scheme_checks import CHOICE_TYPES
from evalstudio.core.datasets import FieldType, Role
from evalstudio.core.results import counted
from evalstudio.gui import jobs
from evalstudio.gui.actions import Action, Command, bind
from evalstudio.gui.corpus.table import HitTable
from evalstudio.gui.fields.keys import chosen_value_keys
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.label_set import LabelSet
from evalstudio.gui.spanview.picker import Picker, PickerQuestion
from evalstudio.gui.spanview.rows import BadgeRow
from evalstudio.gui.workers.work import on_store
from evalstudio.project.concordance import editing
from evalstudio.project.concordance.editing import HitEdit, subjects_of, takes_labels
from evalstudio.project.concordance.query import HitKind

_EDITED_HERE = 200
"""More hits than this are edited in another process."""


class _Offer(NamedTuple):
    value: str
    field: str = ""
    """Empty for a label."""
    new: bool = False


class HitEditing(QObject):
    started = Signal(object)
    """An edit of many hits has begun, as this job."""

    def __init__(self, session: Session, view: QWidget, table: HitTable) -> None:
        super().__init__(view)
        self._session, self._view, self._table = session, view, table
        self._scheme, self._labels = Scheme(()), LabelSet()
        self._label_keys: list[Action] = []
        self._job: jobs.Job | None = None
        self.parts_of_words = False
        """Whether a hit inside a word may become a span."""
        self.picker = Picker(table)
        self.label = bind(view, "corpus.label", self._ask_label)
        self.link = bind(view, "corpus.link", self._link)
        self.clear = bind(table, "corpus.clear", self._clear)
        table.selectionModel().selectionChanged.connect(self.refresh)
        table.model().modelReset.connect(self.refresh)

    def follow(self, scheme: Scheme) -> None:
        if scheme == self._scheme:
            return
        self._scheme = scheme
        own_keys = {label.key.upper() for label in scheme.span_labels}
        self._labels = LabelSet(scheme.span_labels, reserved=chosen_value_keys(scheme.fields) - own_keys)
        for action in self._label_keys:
            action.unbind()
        # A letter that the pane gives a label depends on the pane's own keys, so it might differ here.
        self._label_keys = [
            bind(
                self._view,
                Command(f"corpus.labels.{label.name}", f"Label as {label.name}", (key,), section="Labels"),
                partial(self._give, _Offer(label.name)),
            )
            for label, key in self._labels.keys.items()
            if CHAINS not in scheme and (key.isdigit() or key == label.key.upper())
        ]
        self.refresh()

    @property
    def _kind(self) -> HitKind:
        return self._table.hits[0].kind if self._table.hits else HitKind.TEXT

    def refresh(self) -> None:
        chosen, kind, scheme = self._table.selectionModel().hasSelection(), self._kind, self._scheme
        labels = chosen and takes_labels(kind, scheme)
        fields = chosen and any(field.subject in subjects_of(kind) for field in scheme.fields)
        self.label.setEnabled(labels or fields)
        self.clear.setEnabled(labels or fields)
        self.link.setEnabled(labels and CHAINS in scheme and kind is not HitKind.RELATION)
        for action in self._label_keys:
            action.setEnabled(labels and kind is not HitKind.RELATION)

    def _offers(self, chain_types: list[str], typed: str) -> list[_Offer]:
        scheme, kind, wanted = self._scheme, self._kind, typed.strip()
        offers, typed_offers = [], []
        if takes_labels(kind, scheme):
            labels = scheme.relations if kind is HitKind.RELATION else scheme.span_labels
            names = [label.name for label in labels] + chain_types * (kind is not HitKind.RELATION)
            offers = list(map(_Offer, dict.fromkeys(names)))
            if wanted and wanted not in names and not (labels and self._session.scheme_locked):
                typed_offers.append(_Offer(wanted, new=True))
        for field in (field for field in scheme.fields if field.subject in subjects_of(kind)):
            offers += [_Offer(value, field.name) for value in (*field.values, "")]
            if (
                wanted
                and not field.values
                and field.type in (*CHOICE_TYPES, FieldType.TEXT, FieldType.NUMBER)
            ):
                typed_offers.append(_Offer(wanted, field.name))
        wanted = wanted.casefold()
        matching = [each for each in offers if wanted in f"{each.field} {each.value}".casefold()]
        if wanted:
            matching.sort(
                key=lambda each: (
                    each.value.casefold() != wanted,
                    not each.value.casefold().startswith(wanted),
                )
            )
        return matching + typed_offers

    def _row(self, offer: _Offer) -> BadgeRow:
        if offer.field:
            return BadgeRow(offer.value or "(no value)", colour="text", after=f"  {offer.field}")
        keys = {action.command.title: action.key for action in self._label_keys if action.isEnabled()}
        return BadgeRow(
            offer.value,
            colour=self._labels.colours.get(offer.value, "text"),
            after="  a new label" * offer.new,
            trailing=keys.get(f"Label as {offer.value}", ""),
        )

    def _ask_label(self) -> None:
        session = self._session
        types = (
            session.store.fields.value_counts(session.dataset_name, CHAIN_TYPE)
            if CHAINS in self._scheme
            else ()
        )
        closed = session.scheme_locked and self._scheme.span_labels
        self._ask("Label", partial(self._offers, [] if closed else sorted(filter(None, types))))

    def _ask(self, verb: str, offers: Callable[[str], list[_Offer]]) -> None:
        if not self._may_edit():
            return
        hits, table = self._table.chosen(), self._table
        title = f"{verb} {counted(len(hits), 'hit')} in {hits[0].layer or 'your layer'}"
        line = table.visualRect(table.currentIndex()).translated(0, table.horizontalHeader().height())
        beside = QRect(table.width() // 3, min(max(line.top(), 0), table.height()), 1, 8)
        self.picker.ask(
            PickerQuestion(title, "Type a few letters", offers, self._row, self._give, tall=True), beside
        )

    def _give(self, offer: _Offer) -> None:
        field, value = offer.field, offer.value
        if field:
            did = f"Set {field} to {value}" if value else f"Cleared {field}"
            self._run(lambda hits: f"{did} at {hits}", editing.answer_hits, field, value)
        else:
            parts = self.parts_of_words
            self._run(
                lambda hits: f"Labelled {hits} as {value}", editing.label_hits, value, parts_of_words=parts
            )

    def _link(self) -> None:
        done = "Put {} in one chain for each document".format
        self._run(done, editing.link_hits, parts_of_words=self.parts_of_words)

    def _clear(self) -> None:
        fields = [field.name for field in self._scheme.fields if field.subject in subjects_of(self._kind)]
        if takes_labels(self._kind, self._scheme):
            self._run("Cleared {}".format, editing.clear_hits)
        elif len(fields) == 1:
            self._give(_Offer("", fields[0]))
        else:
            self._ask(
                "Clear", lambda typed: [_Offer("", f) for f in fields if typed.casefold() in f.casefold()]
            )

    def _may_edit(self) -> bool:
        """If not, say why."""
        session, layers = self._session, {hit.layer for hit in self._table.chosen()}
        roles = {layer.name: layer.role for layer in session.layers()}
        layer, refusal = min(layers, default=""), ""
        if self._job is not None and self._job.running:
            refusal = "Wait for the last edit to end."
        elif len(layers) != 1:
            refusal = "Choose the hits of one layer."
        elif roles.get(layer) is Role.SYSTEM:
            refusal = (
                "This is a system's output, and editing it would change its scores. Choose another layer."
            )
        elif roles.get(layer) is Role.ANNOTATOR and layer not in (session.layer, session.own_layer):
            refusal = f"This is the work of {layer}. To change it, choose it above the text first."
        if refusal:
            session.notify(refusal)
        return not refusal

    def _run(
        self, done: Callable[[str], str], verb: Callable[..., HitEdit], *arguments: Any, **keywords: Any
    ) -> None:
        """`done` says what was done, given a count such as `3 hits`."""
        if not self._may_edit():
            return
        session, hits = self._session, self._table.chosen()
        if not hits[0].layer:
            if not (layer := session.claim_layer()):
                return
            hits = [hit._replace(layer=layer) for hit in hits]
        arguments, tell = (session.dataset_name, hits, *arguments), partial(_tell, session, done)
        if len(hits) <= _EDITED_HERE:
            with session.guard():
                tell(verb(session.store, *arguments, **keywords))
        else:
            self._job = jobs.start(session, on_store, session.project.path, verb, *arguments, **keywords)
            self.started.emit(self._job.then(tell, session.report))


def _tell(session: Session, done: Callable[[str], str], edit: HitEdit) -> None:
    said = f"{done(counted(edit.changed, 'hit'))}." if edit.changed else "Nothing was changed."
    session.notify(" ".join([said, *edit.remarks()]))
