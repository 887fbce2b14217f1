"""Relations in a pane that edits spans: showing them, and what each key, click and drag does to them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from string import ascii_uppercase
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chain_edits import wording
from evalstudio.annotations.relation_edits import relation_between, twin_of, with_relation, without_relation
from evalstudio.annotations.relations import RELATIONS, Relation
from evalstudio.annotations.spans import Span
from evalstudio.annotations.team.disputes import with_rejection
from evalstudio.annotations.team.record import credits_of
from evalstudio.core.datasets import Label
from evalstudio.core.results import counted
from evalstudio.gui.actions import bind, key_text
from evalstudio.gui.keyboard_layouts import DIGITS
from evalstudio.gui.reference_layer import has_overlay, overlay_is_reference
from evalstudio.gui.spanview.arcs import Arc
from evalstudio.gui.spanview.label_set import matching_names
from evalstudio.gui.spanview.marks import Mark, MarkTest
from evalstudio.gui.spanview.picker import PickerQuestion
from evalstudio.gui.spanview.relation_arcs import OtherRelations, ProposedRelation, RelationArcs
from evalstudio.gui.spanview.rows import BadgeRow
from evalstudio.project.annotation.suggestions import proposed_by

if TYPE_CHECKING:
    from evalstudio.gui.panes.spanpane import SpanPane

_KIND = "relation"
_SPARE_KEYS = (*DIGITS, *(f"Shift+{letter}" for letter in ascii_uppercase))
"""Plain letters are left for finding a label by name."""


def label_keys(labels: Sequence[Label]) -> dict[str, str]:
    """By name. They follow from the whole scheme, so a label has one key whatever else is on offer."""
    own = {label.key.upper(): label.name for label in reversed(labels) if label.key}
    keys = {name: key for key, name in own.items()}
    spare = (key for key in _SPARE_KEYS if key not in own)
    return keys | dict(zip([label.name for label in labels if label.name not in keys], spare, strict=False))


class RelationEditor(QObject):
    """Binds the commands of `resources/keys/relations.toml`. `is_own` tells the edited answer's marks."""

    def __init__(self, pane: "SpanPane", is_own: MarkTest) -> None:
        super().__init__(pane)
        self._pane, self._session, self._view, self._is_own = pane, pane.session, pane.view, is_own
        self.shown = RelationArcs()
        runs: dict[str, Callable[[], object]] = {
            "add": self.start,
            "relabel": self._relabel,
            "reverse": self._reverse,
            "delete": self._delete,
            "accept": self._accept,
            "next": partial(self._step, True),
            "previous": partial(self._step, False),
            "other_end": self._show_other_end,
        }
        # On the text, and enabled only with an arc chosen, so that they share keys with the pane's commands.
        self.commands = {name: bind(self._view, f"relations.{name}", run) for name, run in runs.items()}
        self._view.arc_dragged.connect(self._dragged)
        self._view.arc_activated.connect(self._activated)

    # Showing

    def redraw(self) -> None:
        """For another item, or after a change to the scheme."""
        session, view = self._session, self._view
        labels = session.store.labels.all(session.dataset_name, _KIND)
        if labels != list(self.shown.labels.values()):
            self.shown = RelationArcs(labels)
        view.may_join = self._may_join if labels else None
        view.keep_room_for_arcs(bool(labels))
        self.shown.follow(session.answer, view.text, self._other())
        view.set_arcs(self.shown)

    def show_answer(self) -> None:
        self._view.change_arcs(*self.shown.follow(self._session.answer, self._view.text, self._other()))

    def _other(self) -> OtherRelations | None:
        session = self._session
        if not (self.shown.labels and has_overlay(session)):
            return None
        is_gold = overlay_is_reference(session)
        judged = is_gold or session.answer.status is not Status.NOT_STARTED
        return OtherRelations(session.overlay, session.overlay_answer, is_gold, judged)

    def selection_changed(self) -> None:
        arc, own = self._view.current_arc, self._pane.relation is not None
        enabled = {
            "relabel": own,
            "reverse": own and bool(arc and arc.directed),
            "delete": own,
            "accept": bool(arc) and not own,
            "other_end": bool(arc),
            "next": bool(self.shown.labels),
            "previous": bool(self.shown.labels),
        }
        for name, on in enabled.items():
            self.commands[name].setEnabled(on)
        self._pane.strip.show_relation(self._status(), bool(self.shown.labels), self._pane.relation)

    def _status(self) -> str:
        """What the strip says in place of its hint, or nothing."""
        if source := self._view.targets.source:
            return (
                f"From “{self._words(source.payload)}”: type the target's key, or click it. "
                "↑ ↓ scroll, / searches, Esc cancels."
            )
        if arc := self._view.current_arc:
            note = self._pane.relation.note if self._pane.relation else ""
            details = (line for line in arc.tooltip.splitlines() if line != note)
            return " · ".join([self._view.describe_arc(arc), *details])
        return ""

    def arc_actions(self) -> list[QAction]:
        """What can be done to the chosen arc."""
        names = ("accept", "relabel", "reverse", "other_end", "delete")
        return [self.commands[name] for name in names if self.commands[name].isEnabled()]

    def differences(self) -> str:
        """How many relations the two layers differ in, in words, or nothing."""
        return f"≠ {counted(len(self.shown.differing), 'relation')}" if self.shown.differing else ""

    def _words(self, span: Span) -> str:
        words = wording(span, self._view.text)
        return words if len(words) <= 30 else f"{words[:29]}…"

    # Choosing

    def _step(self, forward: bool) -> None:
        view, span = self._view, self._pane.span
        at_span = (lambda arc: span in (arc.source.payload, arc.target.payload)) if span else None
        if arc := view.next_arc(forward, at_span) or view.next_arc(forward):
            view.set_current_arc(arc)
        else:
            self._session.notify(
                f"There is no relation in this text yet. {self.commands['add'].key} makes one."
            )

    def next_difference(self, is_difference: MarkTest) -> Mark | Arc | None:
        """Choose the next differing span, and after the last of them the differing relations."""
        view, differing = self._view, self.shown.differing
        arcs = sorted(differing, key=lambda arc: (arc.order, arc.caption))
        here = view.current_arc if view.current_arc in differing else None
        onward = arcs[arcs.index(here) + 1 :] if here else arcs
        marks = [mark for mark in view.marks if is_difference(mark)] if arcs else []
        if here and not onward and marks:
            view.set_current(marks[0])
            return marks[0]
        if arcs and (here or not marks or view.current is marks[-1]):
            view.set_current_arc(arc := (onward or arcs)[0])
            return arc
        return view.step(only=is_difference)

    def _show_other_end(self) -> None:
        if arc := self._view.current_arc:
            source, target = arc.anchors
            self._view.reveal(source if self._view.in_sight(target, target) else target)

    def _activated(self) -> None:
        self.commands["relabel" if self._pane.relation else "accept"].trigger()

    # Making

    def start(self, first_label: str = "") -> None:
        """Ask for the target, then for the label. `first_label` is for a scheme that has no relation yet."""
        pane, session = self._pane, self._session
        pane.strip.finish_note()
        if refusal := session.read_only():
            session.notify(refusal)
        elif not self.shown.labels and session.scheme_locked:
            session.notify("This hand-out's scheme is locked, and has no relations.")
        elif (span := pane.span) is None or (source := pane.mark_of(span)) is None:
            session.notify(f"Choose the {pane.noun} that the relation starts from.")
        elif not any(self._may_join(source, mark) for mark in self._view.marks):
            which = (
                f"that a relation from {span.label or 'this one'} may lead to" if self.shown.labels else "yet"
            )
            session.notify(f"There is no other {pane.noun} {which}.")
        else:
            self._view.set_current(source, reveal=False)
            fits, then = partial(self._may_join, source), partial(self._join, span, first_label)
            self._view.targets.begin(source, fits, then, partial(self._search_target, source, then))

    def _fitting(self, source: Span, target: Span) -> list[Label]:
        return [label for label in self.shown.labels.values() if label.joins(source.label, target.label)]

    def _may_join(self, source: Mark, target: Mark) -> bool:
        if target is source or not self._is_own(target):
            return False
        return not self.shown.labels or bool(self._fitting(source.payload, target.payload))

    def _search_target(self, source: Mark, then: Callable[[Mark], object]) -> None:
        text = self._view.text
        marks = [mark for mark in self._view.marks if self._may_join(source, mark)]
        marks.sort(key=lambda mark: abs(mark.start - source.start))

        def options(typed: str) -> list[Mark]:
            wanted = typed.strip().casefold()
            return [mark for mark in marks if wanted in f"{mark.text(text)} {mark.caption}".casefold()]

        def row_for(mark: Mark) -> BadgeRow:
            before, after = text[max(mark.start - 40, 0) : mark.start], text[mark.end : mark.end + 60]
            return BadgeRow(wording(mark.payload, text), "", mark.colour, before, after, mark.caption)

        title = f"Relate “{self._words(source.payload)}” to"
        self._pane.ask(PickerQuestion(title, "Type a few letters of the target", options, row_for, then))

    def _dragged(self, source: Mark, target: Mark) -> None:
        if self._may_join(source, target):
            self._join(source.payload, "", target)
        elif self._is_own(target):
            start, end = (mark.payload.label or "an unlabelled one" for mark in (source, target))
            back = " Drag the other way." if self._may_join(target, source) else ""
            self._session.notify(f"The scheme has no relation from {start} to {end}.{back}")

    def _join(self, source: Span, first_label: str, mark: Mark) -> None:
        target: Span = mark.payload
        fitting = self._fitting(source, target)
        if first_label and not self.shown.labels:
            fitting = [Label(first_label, kind=_KIND)]
        if len(fitting) == 1:
            self._put(source, target, None, fitting[0])
        else:
            self._ask_label(source, target, None)

    def _ask_label(self, source: Span, target: Span, old: Relation | None) -> None:
        labels, fitting = self.shown.labels, self._fitting(source, target)
        keys, locked = label_keys(list(labels.values())), self._session.scheme_locked

        def options(typed: str) -> list[Label]:
            name = typed.strip()
            known = [labels[each] for each in matching_names((label.name for label in fitting), typed)]
            return known + [Label(name, kind=_KIND)] * bool(name and name not in labels and not locked)

        def row_for(label: Label) -> BadgeRow:
            if label.name not in labels:
                return BadgeRow(label.name, colour="text", after="  a new relation label")
            colour, key = self.shown.colours[label.name], key_text(keys.get(label.name, ""))
            return BadgeRow(label.name, colour=colour, after=f"  {label.description}", trailing=key)

        self._pane.ask(
            PickerQuestion(
                f"From “{self._words(source)}” to “{self._words(target)}”",
                "Press a label's key, or type a few letters"
                if labels
                else "Name the relation, such as works for",
                options,
                row_for,
                partial(self._put, source, target, old),
                keys={keys[label.name]: label for label in fitting if label.name in keys},
            )
        )

    def _put(self, source: Span, target: Span, old: Relation | None, label: Label) -> None:
        verb = "Relabel the relation" if old else "Relate"
        self._save(
            self._session.answer, relation_between(source, target, label, old), f"{verb} as {label.name}"
        )

    def _save(self, answer: Answer, relation: Relation, description: str) -> None:
        """The store adds a label that is new to the scheme."""
        if twin := twin_of(answer, relation):
            if twin.id != relation.id:
                self._session.notify("Those two already have that relation.")
        elif not self._session.edit(with_relation(answer, relation), description):
            return
        number = (twin or relation).id
        if arc := next((arc for arc in self._view.arcs if arc.key == number), None):
            self._view.set_current_arc(arc, reveal=not any(self._view.in_sight(at, at) for at in arc.anchors))

    # Changing

    def _chosen(self) -> tuple[Span, Span, Relation]:
        self._pane.strip.finish_note()
        arc = self._view.current_arc
        assert arc is not None
        return arc.source.payload, arc.target.payload, arc.payload

    def save_note(self, relation: Relation, note: str) -> None:
        answer = self._session.answer
        if (held := twin_of(answer, relation)) and note != held.note:
            self._session.edit(with_relation(answer, replace(held, note=note)), "Write a note on a relation")

    def _relabel(self) -> None:
        self._ask_label(*self._chosen())

    def _reverse(self) -> None:
        source, target, old = self._chosen()
        label = self.shown.labels.get(old.label) or Label(old.label)
        if label.joins(target.label, source.label):
            self._save(
                self._session.answer, relation_between(target, source, label, old), "Reverse a relation"
            )
        else:
            self._session.notify(f"The scheme has no {label.name} from {target.label} to {source.label}.")

    def _delete(self) -> None:
        relation = self._chosen()[2]
        answer = without_relation(self._session.answer, relation)
        if relation.id in credits_of(answer):
            # Or adjudication would put it straight back.
            answer = with_rejection(answer, RELATIONS, relation)
        self._session.edit(answer, "Delete a relation")

    def _accept(self) -> None:
        """Take the other layer's relation, and whichever of its spans the edited layer lacks."""
        assert self._view.current_arc is not None
        proposal: ProposedRelation = self._view.current_arc.payload
        session, theirs, ends = self._session, proposal.theirs, []
        answer = session.answer
        for span in (theirs.source, theirs.target):
            same = [own for own in answer.spans if own.pieces == span.pieces and own not in ends]
            if not same:
                same = [proposed_by(session.overlay, span)]
                answer = self._pane.with_new(answer, same[0])
            ends.append(max(same, key=lambda own: own.label == span.label))
        added = len(answer.spans) - len(session.answer.spans)
        label = self.shown.labels.get(theirs.relation.label) or Label(theirs.relation.label)
        relation = replace(relation_between(ends[0], ends[1], label, proposal.rival), origin=session.overlay)
        self._save(answer, relation, f"Accept {label.name} from {session.overlay}")
        if added and self._pane.relation:
            session.notify(f"Accepted, with {counted(added, self._pane.noun)} that the relation needs.")
