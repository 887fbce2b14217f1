"""Marking entities: what the keys of labels and suggestions do."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.field_edits import About, values_of, with_values
from evalstudio.annotations.spans import Span, combined_attributes
from evalstudio.annotations.team.record import credits_of
from evalstudio.core.changes import Change
from evalstudio.core.datasets import Field, Subject
from evalstudio.core.scores import MATCH
from evalstudio.gui.actions import Action, Command, bind, commands, keys_of
from evalstudio.gui.corpus import search_action
from evalstudio.gui.fields.keys import chosen_value_keys
from evalstudio.gui.panes.ner.comparison import Compared, other_values
from evalstudio.gui.panes.ner.extras import Suggested
from evalstudio.gui.panes.ner.legend import Legend
from evalstudio.gui.panes.ner.occurrence_dialogs import EverywhereDialog
from evalstudio.gui.panes.ner.overlay import EntityOverlay
from evalstudio.gui.panes.ner.side import LabelPanel
from evalstudio.gui.panes.spanpane import SpanPane, is_own
from evalstudio.gui.scheme import edit_scheme, scheme_action
from evalstudio.gui.session import Session
from evalstudio.gui.spanview import Mark, Style
from evalstudio.gui.spanview.edits import span_at
from evalstudio.gui.spanview.label_set import LabelSet, matching_names
from evalstudio.gui.spanview.picker import PickerQuestion
from evalstudio.gui.spanview.rows import BadgeRow
from evalstudio.gui.suggestions import Suggestions
from evalstudio.gui.vocabularies.entries import LinkNames
from evalstudio.project.annotation.suggestions import proposed_by, rejecting

_AREAS = ("window.", "item.", "spans.", "relations.", "ner.", "suggestions.")
_SUBJECTS = (Subject.ITEM, Subject.SPAN, Subject.RELATION)
_SELECT_FIRST = "Select some words first: drag over them, or use the arrow keys."


def _is_suggestion(mark: Mark) -> bool:
    return isinstance(mark.payload, Suggested)


def _is_difference(mark: Mark) -> bool:
    compared = mark.payload
    return isinstance(compared, Compared) and (compared.verdict != MATCH or bool(other_values(compared)))


class EntityPane(SpanPane):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.scheme, self._links = LabelSet(), LinkNames(session)
        self._reserved = {key for name in commands() if name.startswith(_AREAS) for key in keys_of(name)}
        self.suggestions = Suggestions(session, self, spans=True)
        self.overlay = EntityOverlay(session, self.suggestions)
        self._scheme_actions: list[Action] = []
        runs: dict[str, Callable[[], object]] = {
            "choose": partial(self._pick, "Label these words", self.label),
            "second": partial(self._pick, "Give these words a second label", self._add),
            "everywhere": self._label_everywhere,
            "accept": self.accept,
            "reject": self.reject,
            "difference": self._next_difference,
            "edit_label": self._pick_label_to_edit,
        }
        self.commands |= {name: bind(self, f"ner.{name}", run) for name, run in runs.items()}
        self.commands |= {
            name: scheme_action(session, name) for name in ("add_label", "add_field", "presets")
        }
        self.commands["search"] = search_action(session)
        self.legend = Legend(self.commands["difference"])
        self.body.insertWidget(0, self.legend)
        self.side = self.panel = LabelPanel(self.commands, self.forms.sections, self.suggestions.controls)
        self.panel.labelled.connect(self.label)
        self.panel.label_edit_wanted.connect(self._edit_label)
        self.strip.offer(self.commands["accept"], self.commands["reject"])
        self.view.describe = self._describe
        self.view.mark_activated.connect(self._activated)
        self.view.selection_made.connect(self._ask_for_first_label)
        session.changed.connect(self._project_changed)
        self.suggestions.changed.connect(self.show_item)
        self.suggestions.learned.arrived.connect(self._show_learned)
        self._item_form = self.forms.forms[Subject.ITEM]
        self._item_form.rejected.connect(self.suggestions.reject_values)

    # Showing

    def show_item(self) -> None:
        project, dataset = self.session.project, self.session.dataset_name
        labels = project.labels(dataset)
        fields = [field for field in project.store.fields.all(dataset) if field.subject in _SUBJECTS]
        of_values = chosen_value_keys(fields) - {label.key.upper() for label in labels}
        scheme = LabelSet(labels, fields, self._reserved | of_values)
        self._links = LinkNames(self.session, fields)
        if scheme != self.scheme:
            self.scheme = scheme
            self.panel.show_scheme(scheme)
            self._bind_scheme()
        self.suggestions.refresh(fields)
        super().show_item()
        self.panel.relations.show_labels(list(self.relations.shown.labels.values()))
        self._show_legend()

    def show_answer(self) -> None:
        self.suggestions.learned.follow_item()
        super().show_answer()
        self._show_legend()

    def _show_learned(self, spans: Sequence[Span]) -> None:
        self.overlay.note_learned(spans)
        super().show_answer()

    def mark_for(self, span: Span) -> Mark:
        caption = span.label or "unlabelled"
        if span.attributes or span.unsure or span.note:
            shown = [
                self._links.caption(*pair) for pair in span.attributes if pair[0] in self.scheme.attributes
            ]
            caption = " · ".join([caption, *shown]) + self.flags(span)
        colour = self.scheme.colours.get(span.label, "muted")
        return Mark(span.pieces, caption, colour, Style.SOLID, span, self._links.tip(span))

    def other_marks(self) -> Iterable[Mark]:
        return self.overlay.all_marks(self.view.tokens, self.scheme.colours)

    def changed_other_marks(self) -> tuple[list[Mark], list[Mark]] | None:
        return self.overlay.changed_marks(self.view.marks)

    def hint(self) -> str:
        keys = self.commands
        if (current := self.view.current) and current.fixed:
            return current.tooltip.replace("\n", "; ")
        if not self.view.pieces:
            if self.overlay.suggested:
                return f"{keys['accept'].key} goes to the first suggestion. Or drag over words."
            return super().hint()
        if not self.scheme.labels:
            return f"Press {keys['choose'].key} to name your first label, or choose a set on the right."
        find, fragment = keys["choose"].key, keys["fragment"].key
        return f"Press a label's key, or {find} to find a label by name. {fragment} adds a fragment."

    def selection_changed(self) -> None:
        super().selection_changed()
        proposal, suggested = self._proposal(), self._suggestion() is not None
        values = self.suggestions.values()
        field = self._field_in_turn(values)
        self._item_form.show_suggestions(values, field, self.commands)
        self.commands["reject"].setEnabled(suggested or bool(field))
        if suggested or self._spurious():
            self.commands["delete"].setEnabled(True)
        self.strip.show_offers(proposal is not None)
        self.panel.show_span(self.span)

    def menu_actions(self, menu: QMenu) -> list[QAction]:
        labels = [action for action in self._scheme_actions if action.command.group == "labels"]
        names = ["choose", "everywhere", *(["accept", "reject"] if self._proposal() else [])]
        return [*labels[:12], *(self.commands[name] for name in names)]

    def _bind_scheme(self) -> None:
        for action in self._scheme_actions:
            action.unbind()
        self._scheme_actions = []
        scheme = self.scheme
        for name, label in scheme.labels.items():
            keys = (scheme.keys[label],) if label in scheme.keys else ()
            command = Command(
                f"ner.labels.{name}", f"Label as {name}", keys, group="labels", section="Labels"
            )
            self._scheme_actions.append(bind(self, command, partial(self.label, name)))
        fields = list(scheme.attributes.values())
        of_fields = {field.name: scheme.keys[field] for field in fields if field in scheme.keys}
        self.forms.set_fields(fields, of_fields, {*self._reserved, *scheme.keys.values()})

    def _show_legend(self) -> None:
        overlay = self.session.overlay if self.session.overlay != self.session.layer else ""
        self.legend.show_comparison(overlay, self.overlay.extras.comparison, self.overlay.verdicts)
        self.legend.relations.say(self.relations.differences())
        self.commands["difference"].setEnabled(bool(overlay))

    def _describe(self, mark: Mark) -> str:
        lines = [mark.caption, mark.text(self.view.text)[:160], mark.tooltip]
        if is_own(mark):
            span: Span = mark.payload
            lines += [f"{name}: {value}" for name, value in span.attributes]
            lines += [
                "Unsure" if span.unsure else "",
                span.note,
                f"Accepted from {span.origin}" if span.origin else "",
                f"Adjudicated: {who}" if (who := credits_of(self.session.answer).get(span.id)) else "",
            ]
        return "\n".join(filter(None, lines))

    def _project_changed(self, change: Change) -> None:
        if self.overlay.stale_after(change) and self.session.item is not None:
            self.show_item()

    # Labels

    def label(self, name: str) -> None:
        """Label the selected words, or relabel the span that has exactly those."""
        self.strip.finish_note()
        mark = self.view.target(is_own, exact=True)
        if mark:
            span = mark.payload
            self.change(span, replace(span, label=name), f"Relabel as {name}")
            self.choose(replace(span, label=name), reveal=False)
        elif self.view.current and (proposal := self._proposal()):
            self._take(replace(proposal, label=name))
        else:
            self._add(name)

    def _add(self, name: str) -> None:
        if not (pieces := self.view.pieces):
            self.session.notify(_SELECT_FIRST)
        elif all(mark.payload.label != name for mark in self.own_marks_on(pieces)):
            span = span_at(pieces, name)
            self.save(self.session.answer.with_spans(add=[span]), f"Label as {name}", span)

    def _pick(self, title: str, then: Callable[[str], None]) -> None:
        locked = self.session.scheme_locked

        def names(typed: str) -> list[str]:
            new = "" if locked else typed.strip()
            return list(dict.fromkeys(filter(None, [*matching_names(self.scheme.labels, typed), new])))

        if self.view.pieces:
            hint = "Type a few letters" if locked else "Type a few letters, or a new name"
            question = PickerQuestion(title, hint, names, self._label_row, then)
            if not (locked or self.scheme.labels):
                question = replace(question, hint="Such as person", when_empty="Type its name, then Enter.")
            self.ask(question)
        else:
            self.session.notify(_SELECT_FIRST)

    def _ask_for_first_label(self) -> None:
        if not (self.scheme.labels or self.session.scheme_locked or self.session.read_only()):
            self._pick("Name your first label", self.label)

    def _label_row(self, name: str) -> BadgeRow:
        if (label := self.scheme.labels.get(name)) is None:
            return BadgeRow(name, colour="text", after="  a new label")
        colour, key = self.scheme.colours[name], self.scheme.keys.get(label, "")
        return BadgeRow(name, colour=colour, after=f"  {label.description}", trailing=key)

    def _activated(self, mark: Mark) -> None:
        self.commands["accept" if mark.fixed else "choose"].trigger()

    def _pick_label_to_edit(self) -> None:
        chosen = self.span.label if self.span else ""

        def names(typed: str) -> list[str]:
            return sorted(
                matching_names(self.scheme.labels, typed), key=lambda name: bool(typed) or name != chosen
            )

        self.ask(
            PickerQuestion(
                "Edit which label?", "Type a few letters", names, self._label_row, self._edit_label
            )
        )

    def _edit_label(self, name: str) -> None:
        edit_scheme(self.session, self.scheme.labels.get(name))

    # Across documents and layers

    def _label_everywhere(self) -> None:
        span, item = self.span, self.session.item
        if refusal := self.session.read_only():
            self.session.notify(refusal)
        elif span is None or item is None:
            self.session.notify("Label some words first, or choose a span.")
        elif span.fragments or span.start == span.end:
            self.session.notify("Only a span in one piece can be looked for elsewhere.")
        else:
            EverywhereDialog(self.session, item, span).open()

    def _next_difference(self) -> None:
        if self.relations.next_difference(_is_difference) is None:
            self.session.notify("The two layers do not differ in this document.")

    # Suggestions

    def accept(self) -> None:
        """Take the suggestion or the other layer's span that is chosen, and go to the next suggestion.

        Once no span is suggested, the keys turn to the item's fields.
        """
        suggested, proposal = self._suggestion(), self._proposal()
        if proposal is None:
            if field := self._field_in_turn(self.suggestions.values()):
                self._item_form.accept(field)
            elif self.view.step(only=_is_suggestion) is None:
                yet = " yet" if self.suggestions.learned.reading else ""
                self.session.notify(f"There are no suggestions in this document{yet}.")
        elif self._take(proposal) and suggested:
            self.view.step(only=_is_suggestion)

    def reject(self) -> None:
        if field := self._field_in_turn(self.suggestions.values()):
            self.suggestions.reject_values(field)
        else:
            self._reject_span()

    def _field_in_turn(self, suggested: Collection[str]) -> str:
        """The field whose suggestion the keys act on, if any."""
        if not suggested or self._proposal() or self.overlay.suggested:
            return ""
        return next(iter(suggested))

    def save_field(self, about: About, field: Field, values: tuple[str, ...]) -> None:
        if about is not None:
            super().save_field(about, field, values)
        elif set(values) != set(values_of(self.session.answer, field.name)):
            self.strip.finish_note()
            answer = with_values(self.session.answer, field.name, values)
            self.session.edit(self.suggestions.credited(answer), f"Set {field.name}")

    def _reject_span(self) -> None:
        if (span := self._suggestion()) and self.save(
            rejecting(self.session.answer, span), "Reject a suggestion"
        ):
            self.view.step(only=_is_suggestion)

    def delete(self) -> None:
        if span := self.span or self._spurious():
            self.save(self.without(span), "Delete a span")
        else:
            self._reject_span()

    def without(self, span: Span) -> Answer:
        """An accepted span that is deleted would otherwise be suggested, or adjudicated, straight back."""
        answer = super().without(span)
        return rejecting(answer, span) if span.origin or span.id in credits_of(answer) else answer

    def _spurious(self) -> Span | None:
        """The edited span under the chosen mark of a comparison, if the other layer lacks it."""
        compared = self.view.current.payload if self.view.current else None
        return compared.edited if isinstance(compared, Compared) and compared.other is None else None

    def _suggestion(self) -> Span | None:
        mark = self.view.target(_is_suggestion)
        return mark.payload.span if mark else None

    def _proposal(self) -> Span | None:
        current = self.view.current
        if current and isinstance(current.payload, Compared):
            other = current.payload.other if current.payload.verdict != MATCH else None
            return proposed_by(self.session.overlay, other) if other else None
        return self._suggestion()

    def _take(self, span: Span) -> bool:
        current = self.view.current
        replaced = current.payload.edited if current and isinstance(current.payload, Compared) else None
        if replaced:
            attributes = combined_attributes(span, replaced)
            span = replace(span, attributes=attributes, note=replaced.note, id=replaced.id)
        answer = self.session.answer.with_spans(add=[span], remove=[replaced] if replaced else [])
        return self.save(answer, f"Accept {span.label} from {span.origin}", span)
