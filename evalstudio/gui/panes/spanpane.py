"""What the panes that edit spans share. Import it from here: the view itself knows no session."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.edits import tidied
from evalstudio.annotations.field_edits import About, values_of, with_values
from evalstudio.annotations.relation_direction import oriented
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.required import MissingValue
from evalstudio.annotations.spans import Span
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Field, Subject
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.core.sequences import difference
from evalstudio.gui.actions import Action, bind
from evalstudio.gui.fields.control import FormHost
from evalstudio.gui.fields.form import FormSubject
from evalstudio.gui.fields.span_forms import SpanForms
from evalstudio.gui.pane import Pane
from evalstudio.gui.panes.relation_editor import RelationEditor
from evalstudio.gui.scheme import edit_field
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.edits import reshaped
from evalstudio.gui.spanview.marks import Mark, Pieces
from evalstudio.gui.spanview.picker import Picker, PickerQuestion
from evalstudio.gui.spanview.selection import Edge, move_edge
from evalstudio.gui.spanview.strip import SpanStrip
from evalstudio.gui.spanview.view import SpanView
from evalstudio.gui.widgets import column

_FEW = 200
"""More changed marks than this are quicker to index afresh."""


def is_own(mark: Mark) -> bool:
    """Whether a mark stands for a span of the answer being edited."""
    return isinstance(mark.payload, Span) and not mark.fixed


class SpanPane(Pane):
    """Shows `session.answer.spans`, and binds the commands of `resources/keys/spans.toml`.

    A subclass defines `mark_for`, and may override `other_marks` for an overlay, `without` and `exchanged` to
    keep the rest of an answer in step, and `selection_changed`. It adds widgets to `self.body`.
    """

    overlays = True
    noun = "span"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.view = SpanView()
        self._item: Item | None = None
        self._bookmark = ""
        self._spans: tuple[Span, ...] = ()
        self._others: list[Mark] = []
        self._asked_about: tuple[Item | None, str, Answer] | None = None
        self.commands = self._bind_commands()
        self.relations = RelationEditor(self, is_own)
        self.strip = SpanStrip(self.commands, self.view)
        self.strip.offer_relations(self.relations.commands)
        self.view.targets.changed.connect(self.selection_changed)
        self.picker = Picker(self.view)
        self.forms = SpanForms(
            FormHost(session, self, self.ask), self.noun, self.field_subject, self.save_field
        )
        self.body = column(self.view, self.strip, spacing=0, grow=self.view)
        self.setLayout(self.body)
        self.setFocusProxy(self.view)
        self.strip.note.noted.connect(self._save_note)
        self.strip.relation_note.noted.connect(self.relations.save_note)
        self.view.selection_changed.connect(self.selection_changed)
        self.view.edge_dragged.connect(self._edge_dragged)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(self._open_menu)
        session.listing.modelReset.connect(self._show_search)
        session.bookmarking.connect(self._keep_place)
        session.value_missing.connect(self._go_to_missing)
        self.forms.edit_wanted.connect(partial(edit_field, session))

    def _bind_commands(self) -> dict[str, Action]:
        runs: dict[str, Callable[[], object]] = {
            "next": partial(self.step, True),
            "previous": partial(self.step, False),
            "fragment": self.view.hold_fragment,
            "characters": self._toggle_characters,
            "grow_start": partial(self.move_edge, Edge.START, False),
            "shrink_start": partial(self.move_edge, Edge.START, True),
            "shrink_end": partial(self.move_edge, Edge.END, False),
            "grow_end": partial(self.move_edge, Edge.END, True),
            "unsure": self.toggle_unsure,
            "note": self.write_note,
            "delete": self.delete,
        }
        # Tab and Del belong to the text, not to the note field or the lists beside it.
        commands = {name: bind(self.view, f"spans.{name}", run) for name, run in runs.items()}
        commands["characters"].setCheckable(True)
        commands["unsure"].setCheckable(True)
        return commands

    # For a subclass to override

    def mark_for(self, span: Span) -> Mark:
        """The mark of one of the answer's spans, with that span as its payload. `flags` ends its caption."""
        raise NotImplementedError

    def other_marks(self) -> Iterable[Mark]:
        """Marks beside the answer's own, all `fixed`. Asked again after every change to an answer."""
        return ()

    def changed_other_marks(self) -> tuple[list[Mark], list[Mark]] | None:
        """The other marks to add and to remove after an edit, or None to make all marks again."""
        if len(self._others) > _FEW:
            return None
        old, self._others = self._others, list(self.other_marks())
        return self._others, old

    def without(self, span: Span) -> Answer:
        return self.session.answer.with_spans(remove=[span])

    def with_new(self, answer: Answer, span: Span) -> Answer:
        return answer.with_spans(add=[span])

    def exchanged(self, old: Span, new: Span) -> Answer:
        return self.session.answer.with_spans(add=[new], remove=[old])

    def menu_actions(self, menu: QMenu) -> list[QAction]:
        """What the context menu offers above the shared commands."""
        return []

    def hint(self) -> str:
        """What to do next, shown beneath the text while no span is chosen."""
        return "Drag over words, or move with the arrow keys and extend with Shift."

    def selection_changed(self) -> None:
        span = self.span
        for name in ("unsure", "delete"):
            self.commands[name].setEnabled(span is not None)
        self.commands["note"].setEnabled(bool(span or self.relation))
        self.commands["unsure"].setChecked(bool(span and span.unsure))
        self.view.indicate(self.mark_of(span) if span else None)
        self.strip.show_span(span, self.hint())
        self.relations.selection_changed()
        self.forms.refresh()

    def field_subject(self, kind: Subject) -> FormSubject | None:
        """What the fields about this kind of subject are about just now."""
        answer, text = self.session.answer, self.view.text
        if kind is Subject.ITEM:
            return FormSubject(answer, words=text[:200])
        if kind is Subject.SPAN and (span := self.span):
            return FormSubject(answer, span, span.label, span.text(text)[:200])
        if kind is Subject.RELATION and (relation := self.relation):
            return FormSubject(answer, relation, relation.label, relation.label)
        return None

    # Showing

    @staticmethod
    def flags(span: Span) -> str:
        return (" ?" if span.unsure else "") + (" ✎" if span.note else "")

    @property
    def span(self) -> Span | None:
        """The span that a key acts on: the chosen one, or else the innermost around the selection."""
        current = self.view.current
        mark = None if current and not is_own(current) else self.view.target(is_own)
        return mark.payload if mark else None

    @property
    def relation(self) -> Relation | None:
        """The edited answer's relation that is chosen. Then no span is; `selection_changed` follows both."""
        arc = self.view.current_arc
        return arc.payload if arc and isinstance(arc.payload, Relation) else None

    def _dismiss_outdated_question(self) -> None:
        """Close the picker only if the edited answer changed.

        If a change to another layer closed it, the rest of what the user types would act as keys.
        """
        if self._asked_about != (self.session.item, self.session.layer, self.session.answer):
            self.picker.dismiss()

    def show_item(self) -> None:
        self._dismiss_outdated_question()
        item = self.session.item
        fresh = item is not None and item is not self._item
        if item is not None and fresh:
            self._keep_place()
            # By the item's name, which outlasts a correction of its text.
            self._item, self._bookmark = item, self.session.bookmark("place", item.key)
            self.view.set_text(item.text, item.tokens)
            self._show_search()
        self.redraw()
        if fresh:
            self.view.return_to(self.session.bookmarks.get(self._bookmark, []))

    def _keep_place(self) -> None:
        if self._item is not None:
            self.session.bookmarks.put(self._bookmark, self.view.place)

    @in_bulk()
    def redraw(self) -> None:
        """Make every mark again, as when captions or colours have changed."""
        self._spans, self._others = self.session.answer.spans, list(self.other_marks())
        self.view.set_marks([*map(self.mark_for, self._spans), *self._others])
        self.relations.redraw()
        self.selection_changed()

    def show_answer(self) -> None:
        self._dismiss_outdated_question()
        removed, added = difference(self._spans, self.session.answer.spans)
        others = self.changed_other_marks() if len(removed) + len(added) <= _FEW else None
        if others is None:
            self.redraw()
            return
        self._spans = self.session.answer.spans
        gone = [mark for span in removed if (mark := self.mark_of(span))]
        with self.view.changing():
            self.view.change_marks([*map(self.mark_for, added), *others[0]], [*gone, *others[1]])
            self.relations.show_answer()

    def mark_of(self, span: Span) -> Mark | None:
        """Of two equal spans, the one with its id."""
        equal = (mark for mark in self.own_marks_on(span.pieces) if mark.payload == span)
        return max(equal, key=lambda mark: mark.payload.id == span.id, default=None)

    def own_marks_on(self, pieces: Pieces) -> list[Mark]:
        return [mark for mark in self.view.marks.exactly(pieces) if is_own(mark)]

    def _latest_mark(self, span: Span) -> Mark | None:
        """That of the span as it is now, whose values or note may have changed."""
        return next((mark for mark in self.own_marks_on(span.pieces) if mark.payload.id == span.id), None)

    def choose(self, span: Span, reveal: bool = True) -> None:
        if mark := self.mark_of(span):
            self.view.set_current(mark, reveal)

    def reveal(self, start: int, end: int) -> None:
        there = [
            mark for mark in self.view.marks.touching(start, start) if (mark.start, mark.end) == (start, end)
        ]
        if there:
            self.view.set_current(max(there, key=is_own))
        else:
            self.view.select(((start, end),))

    def _go_to_missing(self, missing: MissingValue) -> None:
        if isinstance(relation := missing.about, Relation):
            if arc := next((arc for arc in self.view.arcs if arc.key == relation.id), None):
                self.view.set_current_arc(arc)
        elif missing.spans:
            self.choose(missing.spans[0])
        self.forms.focus_field(missing.field.name)

    def _show_search(self) -> None:
        self.view.highlight_phrase(self.session.listing.search)

    def ask(self, question: PickerQuestion) -> None:
        """Beside the selected words, so that they stay in sight."""
        self.strip.finish_note()
        pieces = self.view.current_arc.source.pieces if self.view.current_arc else self.view.pieces
        place = self.view.extent_rect(*pieces[0]) if pieces else None
        self._asked_about = (self.session.item, self.session.layer, self.session.answer)
        self.picker.ask(question, place.toRect() if place else QRect(60, -12, 1, 1))

    def leaving(self) -> None:
        self._keep_place()
        self.view.targets.end()
        self.picker.dismiss()
        self.strip.finish_note()
        self.forms.finish_typing()

    # Editing

    def save(self, answer: Answer, description: str, choose: Span | None = None) -> bool:
        """One undo step. The span to choose afterwards is brought into sight only if none of it is."""
        before, undirected = self.session.answer, self.relations.shown.undirected
        if undirected and answer.relations:
            # An edge that has moved can change which span comes first.
            answer = oriented(tidied(answer, before), undirected, before)
        with self.view.changing():
            saved = self.session.edit(answer, description)
            if saved and choose is not None:
                self.choose(choose, reveal=not self.view.in_sight(choose.start, choose.end))
        if saved and (lost := len(before.relations) - len(self.session.answer.relations)) > 0:
            self.session.notify(
                f"{counted(lost, 'relation')} went with the {self.noun}. Undo brings all back."
            )
        return saved

    def change(self, old: Span, new: Span, description: str) -> bool:
        if new == old:
            return False
        twins = [mark.payload for mark in self.own_marks_on(new.pieces)]
        if any(twin != old and (twin.label, twin.chain) == (new.label, new.chain) for twin in twins):
            self.session.notify(f"Those words already have that {self.noun}.")
            return False
        return self.save(self.exchanged(old, new), description, new)

    def save_field(self, about: About, field: Field, values: tuple[str, ...]) -> None:
        """Nothing is saved if the subject was deleted while its value was being typed."""
        self.strip.finish_note()
        answer = self.session.answer
        if isinstance(about, Span):
            if (mark := self._latest_mark(about)) is None:
                return
            about = mark.payload
        elif isinstance(about, Relation) and all(each.id != about.id for each in answer.relations):
            return
        if set(values) == set(values_of(answer, field.name, about)):
            return
        chosen = isinstance(about, Span) and self.view.current is not None and about == self.span
        saved = self.session.edit(with_values(answer, field.name, values, about), f"Set {field.name}")
        if saved and chosen and isinstance(about, Span):
            self.view.set_current(self._latest_mark(about), reveal=False)

    def step(self, forward: bool) -> None:
        if self.view.step(forward) is None:
            self.session.notify(f"There is no {self.noun} in this text yet.")

    def delete(self) -> None:
        if span := self.span:
            self.save(self.without(span), f"Delete a {self.noun}")

    def toggle_unsure(self) -> None:
        self.strip.finish_note()
        if span := self.span:
            self.change(
                span,
                replace(span, unsure=not span.unsure),
                "Mark as sure" if span.unsure else "Mark as unsure",
            )
        self.selection_changed()

    def write_note(self) -> None:
        if span := self.span:
            self.choose(span, reveal=False)
        self.strip.start_note()

    def move_edge(self, edge: Edge, forward: bool) -> None:
        """Move an edge of the span by one token, or of the selected words if there is no span."""
        self.strip.finish_note()
        if span := self.span:
            self._reshape(span, move_edge(span.pieces, self.view.units, edge, forward))
        elif pieces := self.view.pieces:
            self.view.select(move_edge(pieces, self.view.units, edge, forward), reveal=False)

    def _reshape(self, span: Span, pieces: Pieces) -> None:
        if pieces != span.pieces:
            self.change(span, reshaped(span, pieces), f"Move the edge of a {self.noun}")

    def _edge_dragged(self, mark: Mark, pieces: Pieces) -> None:
        if is_own(mark):
            self._reshape(mark.payload, pieces)

    def _save_note(self, span: Span, note: str) -> None:
        if self.mark_of(span) and note != span.note:
            noted, chosen = replace(span, note=note), self.span == span
            if self.session.edit(self.exchanged(span, noted), f"Write a note on a {self.noun}") and chosen:
                self.choose(noted, reveal=False)

    def _toggle_characters(self) -> None:
        self.view.set_by_character(not self.view.by_character)
        self.commands["characters"].setChecked(self.view.by_character)

    def _open_menu(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self.view.current_arc:
            menu.addActions([*self.relations.arc_actions(), *[self.commands["note"]] * bool(self.relation)])
            menu.popup(self.view.viewport().mapToGlobal(place))
            return
        menu.addActions([*self.menu_actions(menu), self.relations.commands["add"]])
        menu.addSeparator()
        menu.addActions([self.commands[name] for name in ("unsure", "note", "delete")])
        menu.addSeparator()
        menu.addActions([self.commands[name] for name in ("fragment", "characters")])
        menu.popup(self.view.viewport().mapToGlobal(place))
