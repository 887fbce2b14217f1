"""The dialog: labels, relations and fields on the left, and the chosen one's form on the right."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget

from evalstudio.annotations.scheme import Scheme, joined_labels, noun
from evalstudio.core.changes import Change
from evalstudio.core.datasets import Field, Label, Subject
from evalstudio.gui import files
from evalstudio.gui.actions import bind, key_for
from evalstudio.gui.dialogs.saving import choose_output
from evalstudio.gui.scheme.forms import TYPE_TITLES, EntrySettings, FieldSettings, LabelSettings
from evalstudio.gui.scheme.keys import shown_keys
from evalstudio.gui.scheme.sources import CopySchemeDialog, PresetDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Dialog, Text, column, row
from evalstudio.gui.widgets.layout import VerticalScroll, order_tabs, panel
from evalstudio.gui.widgets.rows import ListRow, RowDelegate, add_row
from evalstudio.project.annotation.scheme_transfer import reorder

Entry = Label | Field

_FILES = "Schemes (*.toml);;All files (*)"
_ICONS = {"label": "label-outline", "relation": "arrow-right-thin", "field": "form-select"}
_LOCKED = "Whoever handed this file out has locked its scheme, so it can only be read."
_NOTES_SHOWN = 4


def _summary(entry: Entry) -> str:
    if isinstance(entry, Field):
        return ", ".join([TYPE_TITLES[entry.type], f"per {entry.subject}", *["required"] * entry.required])
    return entry.description if entry.kind == "span" else joined_labels(entry)


class SchemeEditor(Dialog):
    """The form is saved when the user moves on from it, and stays with the reason if it cannot be."""

    def __init__(self, session: Session, entry: Entry | None = None, add: str = "") -> None:
        self._locked = session.scheme_locked
        self._adds_tags = add == "tag" or (isinstance(entry, Field) and entry.tag)
        hint = f"Each change is saved as you move on, and {key_for('window.undo')} takes it back."
        title = f"The scheme of {session.dataset_name[:60]}"
        super().__init__(session.window, title, *(("", _LOCKED) if self._locked else ("Done", hint)))
        self._session, self._scheme = session, session.project.scheme(session.dataset_name)
        self._steps = 0
        """How many undo steps were made here, since undo must not reach what lies hidden behind."""
        self.entries = QListWidget()
        self.entries.setAccessibleName("Labels, relations and fields")
        self.entries.setItemDelegate(RowDelegate(self.entries, height=42))
        self.entries.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.entries.currentRowChanged.connect(self._row_chosen)
        self.heading, self.notes = Text("", "heading"), Text("", "muted", wrap=True, selectable=True)
        self._scroll = VerticalScroll("Settings")
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.entry_form: EntrySettings
        self._bind()
        self._lay_out()
        session.changed.connect(self._count_step)
        self._show(self._new(add) if add and not self._locked else entry)
        if (entry or add or not self._scheme.entries) and not self._locked:
            self._focus_name()
        else:
            self.entries.setFocus()

    def _bind(self) -> None:
        runs: dict[str, Callable[[], object]] = {
            **{f"add_{each}": partial(self._add, each) for each in self._scheme.nouns},
            **({"presets": self._add_preset} if Subject.SPAN in self._scheme.subjects else {}),
            "load": self._load,
            "copy": self._copy,
            "save": self._save_file,
            "up": partial(self._move, -1),
            "down": partial(self._move, 1),
            "remove": self._remove,
        }
        self.commands = {
            name: bind(self, f"scheme.{name}", partial(self._guarded, run)) for name, run in runs.items()
        }
        bind(self, "window.undo", partial(self._guarded, self._undo))
        for name, action in self.commands.items():
            action.setEnabled(name == "save" or not self._locked)

    def _lay_out(self) -> None:
        def buttons(titles: dict[str, str]) -> list[ActionButton]:
            offered = (name for name in titles if name in self.commands and self.commands[name].isEnabled())
            return [ActionButton(self.commands[name], titles[name], "flat", key=False) for name in offered]

        adding = buttons({f"add_{each}": each.capitalize() for each in self._scheme.nouns})
        left = panel(column(row(*adding, None, spacing=0), self.entries, spacing=4, grow=self.entries))
        left.setFixedWidth(280)
        tools = buttons({"up": "", "down": "", "remove": "Remove"})
        for tool in tools:
            tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top = row(self.heading, None, *tools, spacing=0)
        right = panel(column(top, self._scroll, spacing=4, grow=self._scroll))
        both = panel(row(left, right, spacing=20, grow=right))
        self.add_body(both, self.notes, grow=both)
        self.notes.hide()
        titles = {"presets": "Ready-made…", "copy": "Copy from…", "load": "Load…", "save": "Save as…"}
        for place, each in enumerate(buttons(titles)):
            self.buttons.insertWidget(place, each)
        self.resize(QSize(940, 640).boundedTo(self._session.window.size()))

    def focusNextPrevChild(self, forward: bool) -> bool:
        # Rows come and go as the user types.
        order_tabs(self)
        return super().focusNextPrevChild(forward)

    def submit(self) -> None:
        self.entry_form.save()

    def _guarded(self, run: Callable[[], object]) -> None:
        self.notes.hide()
        with self.showing_errors():
            run()

    def _count_step(self, change: Change) -> None:
        """What a run or another program writes meanwhile is no step of this dialog."""
        self._steps += change is self._session.store.notices.latest

    # The list and the form

    def _new(self, what: str) -> Entry:
        if what in ("field", "tag"):
            return Field("", subject=self._scheme.subjects[0], tag=self._adds_tags)
        return Label("", kind="span" if what == "label" else what)

    def _place(self, entry: Entry | None) -> int:
        """Its row, or -1."""
        names = [(noun(each), each.name) for each in self._scheme.entries]
        return names.index((noun(entry), entry.name)) if entry and (noun(entry), entry.name) in names else -1

    def _show(self, entry: Entry | None) -> None:
        """Read the scheme again, and show the form of this entry; if it is gone, of its neighbour."""
        session, near = self._session, max(self.entries.currentRow(), 0)
        scheme = self._scheme = session.project.scheme(session.dataset_name)
        place, keys = self._place(entry), shown_keys(session, scheme)
        if place < 0 and (entry is None or entry.name):
            place, entry = min(near, len(scheme.entries) - 1), None
        shown = scheme.entries[place] if place >= 0 else entry or self._new(scheme.nouns[0])
        self._fill(scheme, keys, place)
        key = "" if shown.key else keys.get(shown, "")
        if isinstance(shown, Field):
            self.entry_form = FieldSettings(session, scheme, shown, key)
        else:
            self.entry_form = LabelSettings(session, scheme, shown, key)
        self.entry_form.setEnabled(not self._locked)
        if old := self._scroll.takeWidget():
            old.deleteLater()
        self._scroll.setWidget(self.entry_form)
        self.heading.setText(noun(shown).capitalize() if shown.name else f"New {noun(shown)}")
        for name in ("up", "down", "remove"):
            self.commands[name].setEnabled(not self._locked and (name != "remove" or bool(shown.name)))

    def _fill(self, scheme: Scheme, keys: dict[Entry, str], place: int) -> None:
        rows = [
            ListRow(entry.name, _summary(entry), _ICONS[noun(entry)], key=keys.get(entry, ""))
            for entry in scheme.entries
        ]
        self.entries.blockSignals(True)
        # The items are kept where they can be, since this may run while the list handles a click on one.
        while self.entries.count() > len(rows):
            self.entries.takeItem(len(rows))
        for number, each in enumerate(rows):
            item = self.entries.item(number) or add_row(self.entries, each)
            item.setText(each.title)
            item.setData(Qt.ItemDataRole.UserRole, each)
        self.entries.setCurrentRow(place)
        self.entries.blockSignals(False)
        self.entries.setFocusPolicy(Qt.FocusPolicy.StrongFocus if rows else Qt.FocusPolicy.NoFocus)

    def _row_chosen(self, place: int) -> None:
        if place < 0:
            return
        wanted, form = self._scheme.entries[place], self.entry_form
        with self.showing_errors():
            form.save()
            self._show(wanted)
        if self.entry_form is form:
            self._fill(self._scheme, shown_keys(self._session, self._scheme), self._place(form.old))
            form.name.setFocus()

    def _focus_name(self) -> None:
        self.entry_form.name.setFocus()
        self.entry_form.name.selectAll()

    def _save_form(self) -> None:
        self._show(self.entry_form.save())
        self.entries.setFocus()

    # Commands

    def _add(self, what: str) -> None:
        self.entry_form.save()
        self._show(self._new(what))
        self._focus_name()

    def _remove(self) -> None:
        name = self.entry_form.old.name
        self.entry_form.remove()
        self._show(None)
        self.entries.setFocus()
        self.notes.say(f"Removed {name}, from every layer. {key_for('window.undo')} brings it back.")

    def _move(self, by: int) -> None:
        form = self.entry_form
        if isinstance(form, FieldSettings) and form.values.move_focused(by):
            return
        self._save_form()
        entries, place = list(self._scheme.entries), self._place(self.entry_form.old)
        alike = [number for number, each in enumerate(entries) if noun(each) == noun(self.entry_form.old)]
        if place in alike and place + by in alike:
            entries.insert(place + by, entries.pop(place))
            reorder(self._session.store, self._session.dataset_name, entries)
            self._show(self.entry_form.old)

    def _undo(self) -> None:
        if left := self._steps:
            change = self._session.project.undo()
            self._steps = left - 1
            self._show(self.entry_form.old if self.entry_form.old.name else None)
            self.entries.setFocus()
            self.notes.say(f"Undone: {change.description}" if change else "")

    def _add_preset(self) -> None:
        self._save_form()
        asking = PresetDialog(self, self._session)
        asking.accepted.connect(self._show_loaded)
        asking.open()

    def _copy(self) -> None:
        self._save_form()
        project, own = self._session.project, self._session.dataset_name
        schemes = {each.name: project.scheme(each.name) for each in project.datasets() if each.name != own}
        if not (offered := {name: each for name, each in schemes.items() if each.entries and each.subjects}):
            self.notes.say("No other dataset in this project has a scheme.")
            return
        asking = CopySchemeDialog(self, self._session, offered)
        asking.accepted.connect(lambda: self._show_loaded(*asking.notes))
        asking.open()

    def _load(self) -> None:
        self._save_form()
        if path := files.choose_file(self, "Load a scheme", _FILES):
            self._show_loaded(f"Loaded {path.name}.", *self._session.project.load_scheme(self._dataset, path))

    def _save_file(self) -> None:
        self._save_form()
        if path := choose_output(self, "Save the scheme", f"{self._dataset}.toml", _FILES):
            self._session.project.save_scheme(self._dataset, path, overwrite=True)
            self.notes.say(f"Saved {path.name}.")

    @property
    def _dataset(self) -> str:
        return self._session.dataset_name

    def _show_loaded(self, *notes: str) -> None:
        self._show(None)
        self.entries.setFocus()
        more = len(notes) - _NOTES_SHOWN
        self.notes.say(" ".join([*notes[:_NOTES_SHOWN], *[f"And {more} more."] * (more > 0)]))
