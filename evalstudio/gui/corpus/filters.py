"""The right-hand side of the Corpus tab: which layer is searched, and what a hit must have."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from evalstudio.annotations.answers import Status
from evalstudio.annotations.chains import CHAIN_TYPE, CHAINS
from evalstudio.annotations.relations import RELATIONS
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.spans import SPANS
from evalstudio.gui.actions import Action
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Choice, Text, TextField, column, row
from evalstudio.gui.widgets.layout import VerticalScroll, panel
from evalstudio.project.concordance.query import HitKind, Pairs, SearchQuery, kinds_of

# The options that stand for a name or a value start with `=`, so that none is taken for these.
_ANY, _EVERY, _UNMARKED = "", "every", "unmarked"
_OFFERED_VALUES = 500


def _options(names: Sequence[str]) -> dict[str, str]:
    return {f"={name}": name for name in names}


def _name(choice: Choice) -> str | None:
    return choice.value[1:] if choice.value.startswith("=") else None


def _show(choice: Choice, name: str | None) -> None:
    """A count can lead to a value that the list does not offer."""
    if name is not None and choice.findData(f"={name}") < 0:
        choice.addItem(name or "(none)", f"={name}")
    choice.set_value(_ANY if name is None else f"={name}")


class _PairFilter(QWidget):
    """A name, and then one of its values."""

    changed = Signal()

    def __init__(self, noun: str, values_of: Callable[[str], Sequence[str]]) -> None:
        super().__init__()
        self._values_of = values_of
        self.name, self.value = Choice(noun), Choice(f"{noun}: its value")
        self.setLayout(column(self.name, self.value, spacing=4))
        self.name.chosen.connect(self._offer_values)
        self.name.chosen.connect(self.changed)
        self.value.chosen.connect(self.changed)

    @property
    def pairs(self) -> Pairs:
        name, value = _name(self.name), _name(self.value)
        return () if name is None or value is None else ((name, value),)

    def offer(self, names: Sequence[str]) -> None:
        pairs = self.pairs
        self.name.set_options({_ANY: "Any"} | _options(names))
        self._offer_values()
        if pairs and pairs[0][0] in names:
            _show(self.value, pairs[0][1])

    def show_pairs(self, pairs: Pairs) -> None:
        name, value = pairs[-1] if pairs else (None, None)
        _show(self.name, name)
        self._offer_values()
        _show(self.value, value)

    def _offer_values(self) -> None:
        name = _name(self.name)
        values = {} if name is None else _options(self._values_of(name))
        self.value.set_options({_ANY: "Choose a value", **values, "=": "(none)"}, _ANY)
        self.value.setVisible(name is not None)


class Filters(VerticalScroll):
    changed = Signal()

    def __init__(self, session: Session, unfilter: Action) -> None:
        super().__init__("Filters")
        self._session = session
        self._metadata: Mapping[str, Sequence[str]] = {}
        self._scheme, self._counting = Scheme(()), False
        self._narrowed = SearchQuery()
        """Holds the string and the length that a count was opened with. No control sets them."""
        self.layer, self.kind, self.by = Choice("Layer"), Choice("List"), Choice("Count by")
        self.label, self.relation = Choice("Label"), Choice("Relation")
        self.status = Choice("Status", {_ANY: "Any"} | {f"={each}": each.capitalize() for each in Status})
        self.field = _PairFilter("Field", self._field_values)
        self.meta = _PairFilter("Metadata", lambda name: self._metadata.get(name, ()))
        self.chain, self.note = TextField(hint="Words in its name"), TextField(hint="Words in a note")
        self.noted, self.unsure = QCheckBox("Has a note"), QCheckBox("Marked unsure")
        self._only = Text("", wrap=True)
        controls: dict[str, QWidget] = {
            **{"Layer": self.layer, "Count by": self.by, "List": self.kind, "Label": self.label},
            **{"Field": self.field, "Chain": self.chain, "Relation": self.relation, "Status": self.status},
            **{"Metadata": self.meta, "Note": self.note, "Only": self._only},
        }
        self._rows: dict[QWidget, QWidget] = {}
        for title, control in controls.items():
            heading = Text(title, "muted")
            heading.setFixedSize(68, 30)
            control.setAccessibleName(title)
            self._rows[control] = panel(row(column(heading, None), control, spacing=4, grow=control))
        for box in (self.noted, self.unsure):
            self._rows[box] = panel(row(72, box, spacing=0))
            box.clicked.connect(self.changed)
        self._rows[self._only] = self._rows.pop(self._only)  # Moves it below the boxes.
        self._unfilter = ActionButton(unfilter, kind="flat")
        self.setWidget(
            panel(column(*self._rows.values(), self._unfilter, None, spacing=6, margins=12), "panel")
        )
        for choice in (self.layer, self.kind, self.by, self.label, self.relation, self.status):
            choice.chosen.connect(self.changed)
        for words in (self.chain, self.note):
            words.textEdited.connect(self.changed)
        for pair in (self.field, self.meta):
            pair.changed.connect(self.changed)
        self.setFocusProxy(self.layer)

    def offer(self, scheme: Scheme, nouns: Mapping[HitKind, str], layer: str | None = None) -> None:
        """Follow the dataset's scheme and layers, keeping the choices that are still there."""
        session, self._scheme = self._session, scheme
        names = [each.name for each in session.layers()]
        layers = _options(
            list(dict.fromkeys([*names, session.layer] if session.layer or not names else names))
        )
        every = {_EVERY: "Every layer"} if len(names) > 1 and not self._counting else {}
        chosen = self.layer.value if layer is None else f"={layer}"
        self.layer.set_options({key: name or "Your own" for key, name in layers.items()} | every, chosen)
        kinds = [*kinds_of(scheme)[1:], HitKind.ITEM, HitKind.WORD, HitKind.TOKEN]
        self.kind.set_options(
            {HitKind.TEXT.value: "Matches"} | {k.value: f"{nouns[k].capitalize()}s" for k in kinds}
        )
        labels = [each.name for each in scheme.span_labels]
        if CHAINS in scheme:
            labels += filter(None, session.store.fields.value_counts(session.dataset_name, CHAIN_TYPE))
        none = {"=": f"({nouns[HitKind.SPAN]} without one)", _UNMARKED: "(not marked)"}
        self.label.set_options({_ANY: "Any"} | _options(labels) | none)
        self.relation.set_options({_ANY: "Any"} | _options([each.name for each in scheme.relations]))
        self.field.offer([each.name for each in scheme.fields])
        self._arrange()

    def offer_metadata(self, metadata: Mapping[str, Sequence[str]]) -> None:
        self._metadata = metadata
        self.meta.offer(list(metadata))
        self.by.set_options({_ANY: "Nothing"} | _options(list(metadata)))
        self._arrange()

    def set_counting(self, counting: bool) -> None:
        """Statistics take one layer, a status, and metadata to divide by. Call `offer` afterwards."""
        self._counting = counting

    @property
    def counted_by(self) -> str:
        return _name(self.by) or ""

    def scope(self) -> SearchQuery:
        every = tuple(each.name for each in self._session.layers())
        status = _name(self.status)
        return SearchQuery(
            layers=every if self.layer.value == _EVERY else (_name(self.layer) or "",),
            status=Status(status) if status else None,
        )

    def query(self) -> SearchQuery:
        return replace(
            self.scope(),
            kind=HitKind(self.kind.value),
            label=_name(self.label),
            unmarked=self.label.value == _UNMARKED,
            values=self.field.pairs,
            chain=self.chain.text().strip(),
            relation=_name(self.relation),
            note=self.note.text().strip() or ("" if self.noted.isChecked() else None),
            unsure=self.unsure.isChecked(),
            meta=self.meta.pairs,
            string=self._narrowed.string,
            length=self._narrowed.length,
        )

    def show_query(self, query: SearchQuery) -> None:
        """All but its layer."""
        self._narrowed = query
        self.kind.set_value(query.kind.value)
        _show(self.label, query.label)
        _show(self.relation, query.relation)
        _show(self.status, query.status and query.status.value)
        self.field.show_pairs(query.values)
        self.meta.show_pairs(query.meta)
        self.chain.setText(query.chain)
        self.note.setText(query.note or "")
        self.noted.setChecked(query.note is not None)
        self.unsure.setChecked(query.unsure)
        only = "" if query.string is None else f"“{query.string[:60]}”"
        if query.length:
            lengths = " to ".join(f"{n:,}" for n in dict.fromkeys(query.length))
            only = f"Length in {'mentions' if query.kind is HitKind.CHAIN else 'tokens'}: {lengths}"
        self._only.setText(only)
        self._arrange()

    def _field_values(self, name: str) -> list[str]:
        session = self._session
        listed = [value for field in self._scheme.fields if field.name == name for value in field.values]
        used = session.store.fields.value_counts(session.dataset_name, name).most_common(_OFFERED_VALUES)
        return [*listed, *(value for value, _ in used if value)]

    def _arrange(self) -> None:
        scheme, counting = self._scheme, self._counting
        always: tuple[QWidget, ...] = (self.layer, self.status)
        applies: dict[QWidget, bool] = {
            self.label: SPANS in scheme,
            self.unsure: SPANS in scheme,
            self.field: bool(scheme.fields),
            self.chain: CHAINS in scheme,
            self.relation: RELATIONS in scheme,
            self.meta: bool(self._metadata),
            self.by: bool(self._metadata),
            self._only: bool(self._only.text()),
        }
        for control, line in self._rows.items():
            line.setVisible(
                control in always or (applies.get(control, True) and (control is self.by) == counting)
            )
        self._unfilter.setVisible(not counting)
