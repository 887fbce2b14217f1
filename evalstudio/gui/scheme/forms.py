"""The form for one label, relation or field. Saving it is one undo step."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QColorDialog, QFormLayout, QLayout, QLineEdit, QWidget

from evalstudio.annotations.scheme import Scheme, noun
from evalstudio.annotations.scheme_checks import CHOICE_TYPES
from evalstudio.core.datasets import Field, FieldType, Label, Subject
from evalstudio.core.errors import InputError
from evalstudio.gui import theme
from evalstudio.gui.actions import key_for
from evalstudio.gui.scheme.keys import check_keys, shown_keys
from evalstudio.gui.scheme.value_rows import ValueRows
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.painting import shade
from evalstudio.gui.vocabularies.choosing import VocabularyChooser
from evalstudio.gui.widgets import Choice, Text, TextField, button, column, row
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.gui.widgets.layout import panel
from evalstudio.gui.widgets.text import FieldTitle

_ROW_HEIGHT = 32
TYPE_TITLES = {
    FieldType.CHOICE: "One choice",
    FieldType.CHOICES: "Several choices",
    FieldType.NUMBER: "A number",
    FieldType.TEXT: "Text",
    FieldType.ENTRY: "An entry of a vocabulary",
}


class LabelChoices(QWidget):
    """Some labels, where none ticked stands for all."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.list = CheckList(name, 4)
        self.ticked: tuple[str, ...] = ()
        self._summary = Text("", "muted")
        self.setLayout(column(self.list, self._summary, spacing=2))
        self.list.chosen.connect(self._tick)

    def offer(self, names: Sequence[str], ticked: Sequence[str]) -> None:
        self.list.show_values(list(dict.fromkeys([*names, *ticked])), ticked)
        self._tick(ticked)

    def _tick(self, names: Sequence[str]) -> None:
        self.ticked = tuple(names)
        unticked = "Any label will do, unless you tick some."
        self._summary.setText(f"{len(names)} of {self.list.count()}" if names else unticked)


class EntrySettings(QWidget):
    """The name, key and meaning that everything in a scheme has. `old` has no name if it is new."""

    def __init__(self, session: Session, scheme: Scheme, old: Label | Field, automatic_key: str) -> None:
        super().__init__()
        self._session, self._scheme, self.old = session, scheme, old
        self.form = QFormLayout()
        self.setLayout(column(self.form, None, spacing=0))
        self.form.setContentsMargins(0, 2, 8, 2)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.form.setVerticalSpacing(6)
        self.name = TextField(old.name)
        self.key = QLineEdit(old.key, maxLength=1, placeholderText=f"Automatic {automatic_key}".strip())
        self.key.setAccessibleName("Key")
        self.key.setFixedWidth(110)
        self.name.setAccessibleName("Name")
        self.description = TextField(old.description, "What annotators should know about it")
        self.description.setCursorPosition(0)
        self._peers = [entry.name for entry in scheme.entries if noun(entry) == noun(old) and entry != old]
        self.merge = Choice("Merge into", {"": "Keep it apart", **{name: name for name in self._peers}})
        self._add("Name", row(self.name, 6, Text("Key", "muted"), self.key))

    def entry(self) -> Label | Field:
        """What the form now says."""
        raise NotImplementedError

    def save(self) -> Label | Field:
        """Returns the entry that now stands for the old one."""
        old, new = self.old, self.entry()
        if self._state() == self._initial:
            return old
        if into := self.merge.value:
            self._merge(into)
            return replace(old, name=into)
        if new.name in self._peers:
            remedy = "Choose another name, or use “Merge into”." if old.name else "Choose another name."
            raise InputError(f"There is already a {noun(old)} named {new.name}", remedy=remedy)
        check_keys(self._session, self._scheme, new, old)
        self._put()
        return new

    def remove(self) -> None:
        raise NotImplementedError

    def _put(self) -> None:
        raise NotImplementedError

    def _merge(self, into: str) -> None:
        raise NotImplementedError

    def _state(self) -> tuple[object, ...]:
        return self.entry(), self.merge.value

    def _add(self, title: str, control: QWidget | QLayout) -> None:
        if isinstance(control, QWidget) and not control.accessibleName():
            control.setAccessibleName(title)
        if isinstance(control, QCheckBox):
            control.setMinimumHeight(_ROW_HEIGHT)
        heading = FieldTitle(title)
        heading.setFixedHeight(_ROW_HEIGHT)
        self.form.addRow(heading, control)

    def _finish(self) -> None:
        """To be called once a subclass has added its rows."""
        self._add("Meaning", self.description)
        if self.old.name and self._peers:
            self._add("Merge into", self.merge)
        self._initial = self._state()

    def _common(self) -> tuple[str, str, str]:
        return self.name.text().strip(), self.key.text().strip(), self.description.text().strip()


def _swatch(colour: QColor) -> QIcon:
    pixmap = QPixmap(14, 14)
    pixmap.fill(colour)
    return QIcon(pixmap)


class LabelSettings(EntrySettings):
    """For a label of spans, or for a relation."""

    old: Label

    def __init__(self, session: Session, scheme: Scheme, old: Label, automatic_key: str) -> None:
        super().__init__(session, scheme, old, automatic_key)
        self.colour = Choice("Colour", {"": "Automatic"})
        peers = [label for label in scheme.labels if label.kind == old.kind]
        self.colour.setItemIcon(0, _swatch(shade(peers.index(old) if old in peers else len(peers))))
        for number, colour in enumerate(theme.colours().series, 1):
            self.colour.addItem(_swatch(colour), f"Colour {number}", colour.name())
        if old.colour:
            self._use_colour(QColor(old.colour))
        self._add("Colour", row(self.colour, button("Another…", self._pick_colour), None))
        self.directed = QCheckBox("It has a direction, from one span to the other")
        self.directed.setChecked(old.directed)
        self.sources, self.targets = LabelChoices("From"), LabelChoices("To")
        labels = [label.name for label in scheme.span_labels]
        self.sources.offer(labels, old.sources)
        self.targets.offer(labels, old.targets)
        if old.kind == "relation":
            self._add("Direction", self.directed)
            if labels:
                self._add("From", self.sources)
                self._add("To", self.targets)
        self._finish()

    def entry(self) -> Label:
        name, key, description = self._common()
        joins = (self.directed.isChecked(), self.sources.ticked, self.targets.ticked)
        return Label(name, self.colour.value, key, description, self.old.kind, *joins)

    def remove(self) -> None:
        with self._session.project.step(f"Remove the {noun(self.old)} {self.old.name}"):
            self._fix_later_labels()
            self._session.project.remove_label(self._session.dataset_name, self.old.name, self.old.kind)

    def _put(self) -> None:
        self._session.project.put_label(self._session.dataset_name, self.entry(), self.old.name or None)

    def _merge(self, into: str) -> None:
        with self._session.project.step(f"Merge the {noun(self.old)} {self.old.name} into {into}"):
            self._fix_later_labels()
            self._session.project.merge_labels(self._session.dataset_name, self.old.name, into, self.old.kind)

    def _fix_later_labels(self) -> None:
        """Automatic keys and colours go by position, and must not shift when an earlier label goes."""
        session, keys = self._session, shown_keys(self._session, self._scheme)
        peers = [label for label in self._scheme.labels if label.kind == self.old.kind]
        for index, label in list(enumerate(peers))[peers.index(self.old) + 1 :]:
            key = keys[label] if len(keys[label]) == 1 else label.key
            fixed = replace(label, key=key, colour=label.colour or shade(index).name())
            session.project.put_label(session.dataset_name, fixed)

    def _pick_colour(self) -> None:
        picker = QColorDialog(shade(self.colour.value or "accent"), self)
        picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        picker.colorSelected.connect(self._use_colour)
        picker.open()

    def _use_colour(self, colour: QColor) -> None:
        if self.colour.findData(colour.name()) < 0:
            self.colour.addItem(_swatch(colour), colour.name(), colour.name())
        self.colour.set_value(colour.name())


class FieldSettings(EntrySettings):
    old: Field

    def __init__(self, session: Session, scheme: Scheme, old: Field, automatic_key: str) -> None:
        super().__init__(session, scheme, old, automatic_key)
        nouns = {Subject.ITEM: session.item_noun, Subject.SPAN: scheme.span_noun}
        subjects = {str(each): f"Each {nouns.get(each, each)}" for each in (*scheme.subjects, old.subject)}
        self.subject = Choice("About", subjects, str(old.subject))
        self.type = Choice("Answer", {str(each): title for each, title in TYPE_TITLES.items()}, str(old.type))
        uses = session.store.fields.value_counts(session.dataset_name, old.name) if old.name else Counter()
        self.values = ValueRows(old, uses)
        self.ordered = QCheckBox("The values are steps of a scale, in this order")
        self.ordered.setChecked(old.ordered)
        ends = {"higher": "Higher numbers, or later steps", "lower": "Lower numbers, or earlier steps"}
        self.better = Choice("Better", ends, "lower" if old.lower_is_better else "higher")
        self.required = QCheckBox(f"The {session.item_noun} is not done until this is answered")
        self.required.setChecked(old.required)
        self.tag = QCheckBox("It tags wrong answers, and judges are not asked it")
        self.tag.setChecked(old.tag)
        self.labels = LabelChoices("Only for")
        self.vocabulary = VocabularyChooser(session, old.vocabulary)
        moves = f"{key_for('scheme.up')} and {key_for('scheme.down')} move a value."
        advice = "Retype a value to rename it in every layer, give it another's name to merge the two, or "
        advice = f"{advice}empty it to remove it. {moves}" if uses else f"Type several with commas. {moves}"
        self._choices = panel(column(self.values, Text(advice, "muted", wrap=True), self.ordered, spacing=4))
        self._add("About", self.subject)
        self._add("Answer", self.type)
        self._add("Tag", self.tag)
        self._add("Required", self.required)
        self._add("Values", self._choices)
        self._add("Better", self.better)
        self._add("Vocabulary", self.vocabulary)
        self._add("Only for", self.labels)
        self.form.setRowVisible(self.subject, len(subjects) > 1)
        self.form.setRowVisible(self.tag, session.task.name == "answers")
        self.tag.toggled.connect(self._show_type)
        self.subject.chosen.connect(self._offer_labels)
        self.subject.chosen.connect(self._show_type)
        self.type.chosen.connect(self._show_type)
        self._offer_labels()
        self._show_type()
        self._finish()

    def entry(self) -> Field:
        name, key, description = self._common()
        type_ = FieldType(self.type.value)
        typed = [value for value in self.values.values() if value.name and type_ in CHOICE_TYPES]
        # Of rows that are merged, the one that had the name comes last, and so keeps its key and meaning.
        merged = sorted(typed, key=lambda value: value.name == value.was)
        return Field(
            name,
            tuple(dict.fromkeys(value.name for value in typed)),
            key,
            Subject(self.subject.value),
            type_,
            description,
            self.required.isChecked(),
            self.labels.ticked,
            self.ordered.isChecked() and bool(typed),
            tuple({value.name: value.key for value in merged if value.key}.items()),
            tuple({value.name: value.description for value in merged if value.description}.items()),
            self.vocabulary.value if type_ is FieldType.ENTRY else "",
            self._can_rank() and self.better.value == "lower",
            self.tag.isChecked(),
        )

    def _can_rank(self) -> bool:
        judged = self.subject.value == Subject.OUTPUT and not self.tag.isChecked()
        return judged and self.type.value in (FieldType.CHOICE, FieldType.NUMBER)

    def remove(self) -> None:
        self._session.project.remove_field(self._session.dataset_name, self.old.name)

    def _state(self) -> tuple[object, ...]:
        """Two values that swap their names and their places leave the field as it was."""
        return *super()._state(), self._renamed()

    def _renamed(self) -> dict[str, str]:
        if self.type.value not in CHOICE_TYPES:
            return {}
        return {value.was: value.name for value in self.values.values() if value.was not in ("", value.name)}

    def _put(self) -> None:
        session, was = self._session, self.old.name or None
        session.project.put_field(session.dataset_name, self.entry(), was, renamed=self._renamed())

    def _merge(self, into: str) -> None:
        self._session.project.merge_fields(self._session.dataset_name, self.old.name, into)

    def _offer_labels(self) -> None:
        subject, scheme = Subject(self.subject.value), self._scheme
        labels = scheme.relations if subject is Subject.RELATION else scheme.span_labels
        names = [label.name for label in labels if subject not in (Subject.ITEM, Subject.OUTPUT)]
        self.labels.offer(names, self.old.labels if subject is self.old.subject else ())
        self.form.setRowVisible(self.labels, self.labels.list.count() > 0)

    def _show_type(self) -> None:
        self.form.setRowVisible(self._choices, self.type.value in CHOICE_TYPES)
        self.form.setRowVisible(self.required, not self.tag.isChecked())
        self.form.setRowVisible(self.better, self._can_rank())
        self.form.setRowVisible(self.vocabulary, self.type.value == FieldType.ENTRY)
