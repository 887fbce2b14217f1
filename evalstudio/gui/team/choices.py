"""The panel beside the text: what can be decided about the dispute in hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import SPANS, Span
from evalstudio.annotations.team.adjudication import Adjudication, AnyDispute
from evalstudio.annotations.team.attributes import attributes_as_values
from evalstudio.annotations.team.chain_details import ANTECEDENTS, chain_detail
from evalstudio.annotations.team.disputes import Alternative, Dispute
from evalstudio.annotations.team.links import LinkDispute
from evalstudio.annotations.team.record import credits_of
from evalstudio.core.datasets import FieldType
from evalstudio.gui import theme
from evalstudio.gui.actions import Action
from evalstudio.gui.team.marks import caption, disputed_span
from evalstudio.gui.team.wording import AnswerWording, quoted
from evalstudio.gui.widgets import ActionButton, Choice, KeyCap, Text, column, row
from evalstudio.gui.widgets.layout import VerticalScroll
from evalstudio.gui.widgets.text import Picture

_LONGEST_VALUE = 600
_CONTEXT = 36


@dataclass(frozen=True, slots=True)
class Offer:
    action: Action
    title: str
    detail: str
    chosen: bool
    context: str = ""


class OfferCard(QFrame):
    def __init__(self, offer: Offer) -> None:
        super().__init__()
        self.offer = offer
        theme.styled(self, "card")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(f"{offer.title}: {offer.detail}")
        lines = [Text(offer.title, "strong", wrap=True), Text(offer.detail, "muted", wrap=True)]
        lines += [Text(offer.context, "muted", wrap=True)] if offer.context else []
        for line in lines:
            line.setMinimumWidth(1)
        words = column(*lines, spacing=1)
        tick = [Picture("check-circle", 18, "good")] if offer.chosen else []
        self.setLayout(row(KeyCap(offer.action.key), words, *tick, spacing=10, margins=9, grow=words))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and self.rect().contains(event.position().toPoint()):
            self.offer.action.trigger()


class ChoicePanel(VerticalScroll):
    def __init__(self, actions: Mapping[str, Action], takes: Sequence[Action], own_value: QWidget) -> None:
        super().__init__("The dispute")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._actions, self._takes = actions, takes
        self.heading, self.hint = Text("", "heading"), Text("", "muted", wrap=True)
        self.cards: list[OfferCard] = []
        self._cards = column(spacing=6)
        self.label = Choice("Label")
        self._editing = [
            ActionButton(actions["confirm"], "Use this", "primary"),
            ActionButton(actions["cancel"]),
        ]
        self._edit = ActionButton(actions["edit"], "Something else", "flat")
        self._give = ActionButton(actions["edit"], "Give the value", "primary")
        page = theme.styled(QWidget(), "panel")
        controls = (self.label, own_value, *self._editing, self._edit, self._give)
        page.setLayout(column(self.heading, self.hint, self._cards, *controls, None, margins=12))
        self.setWidget(page)

    def show_words(self, heading: str, hint: str, *, editing: bool = False, labelled: bool = False) -> None:
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = []
        self.heading.setText(heading)
        self.hint.say(hint)
        self.label.setVisible(labelled)
        self._edit.hide()
        self._give.hide()
        for widget in self._editing:
            widget.setVisible(editing)

    def offer_value(self, offered: bool) -> None:
        """For a required field that is empty."""
        self._give.setVisible(offered)

    def show_dispute(self, work: Adjudication, dispute: AnyDispute, wording: AnswerWording) -> None:
        same_kind = [other for other in work.disputes if other.kind is dispute.kind]
        progress = f"· {sum(not other.decided for other in same_kind):,} left"
        if dispute.decided:
            progress = f"{same_kind.index(dispute) + 1:,} of {len(same_kind):,}, decided"
        heading = f"{noun_for(dispute).capitalize()} {progress}"
        if isinstance(dispute, LinkDispute):
            self.show_words(heading, f"Which chain is {quoted(dispute.mention, wording.text_of())} in?")
            offers = self._links(dispute, wording.text_of())
        else:
            asked = question(work, dispute, wording)
            self.show_words(heading, "\n".join(filter(None, [asked, _remarks(dispute)])))
            offers = self._versions(work, dispute, wording)
        self.cards = [OfferCard(offer) for offer in offers]
        for card in self.cards:
            self._cards.addWidget(card)
        self._edit.setVisible(can_edit(dispute))

    def _versions(self, work: Adjudication, dispute: Dispute, wording: AnswerWording) -> list[Offer]:
        kind, taken = dispute.kind, dispute.option_for(dispute.chosen)
        offers = [
            Offer(
                action,
                _title(option, wording),
                ", ".join(option.supporters) or "nobody",
                option is taken,
                _shared_values(option, wording),
            )
            for action, option in zip(self._takes, dispute.options, strict=False)
        ]
        if dispute.chosen and not taken:
            credit = credits_of(attributes_as_values(work.agreed)).get(dispute.chosen.id, "")
            offers.append(
                Offer(self._actions["edit"], _title(Alternative(dispute.chosen), wording), credit, True)
            )
        nothing = "Nothing here" if kind is SPANS else f"No {kind.noun}"
        if (field := work.field_of(dispute)) and field.type is FieldType.CHOICES:
            nothing = f"Not {dispute.options[0].annotation.value}"
        if chain_detail(dispute) == ANTECEDENTS:
            nothing = "No split antecedents"
        absent, rejected = ", ".join(dispute.absent) or "nobody", dispute.decided and not dispute.chosen
        return [*offers, Offer(self._actions["reject"], nothing, absent, rejected)]

    def _links(self, link: LinkDispute, text: str) -> list[Offer]:
        offers = []
        for index, option in enumerate(link.options):
            names = list(dict.fromkeys(quoted(span, text) for span in option.earlier))
            title = ", ".join(names if len(names) < 4 else [names[0], "…", *names[-2:]]) or "A new chain"
            if names and index >= len(self._takes):
                continue
            action = self._takes[index] if names else self._actions["reject"]
            context = _in_context(option.earlier[-1], text) if names else ""
            who = ", ".join(option.supporters) or "nobody"
            offers.append(Offer(action, title, who, index == link.chosen, context))
        return offers


def can_edit(dispute: AnyDispute | None) -> bool:
    """Whether the page lets the adjudicator decide for something that no annotator offers."""
    if chain_detail(dispute) == ANTECEDENTS:
        return False
    return dispute is not None and (dispute.kind is not SPANS or disputed_span(dispute) is not None)


def question(work: Adjudication, dispute: Dispute, wording: AnswerWording) -> str:
    """For a dispute about a value: the field, what it is about, and its description."""
    if (field := work.field_of(dispute)) is None:
        return ""
    subject = wording.subject(dispute.options[0].annotation)
    return "\n".join(
        filter(None, [f"{field.name.strip()} of {subject}" if subject else field.name, field.description])
    )


def noun_for(dispute: AnyDispute) -> str:
    if isinstance(dispute, LinkDispute):
        return "link"
    return "mention" if (span := disputed_span(dispute)) and span.chain is not None else dispute.kind.noun


def _title(option: Alternative, wording: AnswerWording) -> str:
    annotation = option.annotation
    if isinstance(annotation, Relation):
        return wording.relation(annotation)
    if isinstance(annotation, FieldValue):
        return wording.value(annotation.field, annotation.value)[:_LONGEST_VALUE]
    label = caption(annotation) if annotation.chain is None else ""
    where = annotation.output and f"in the output of {annotation.output}"
    return " ".join(filter(None, [wording.span(annotation), label, where]))


def _shared_values(option: Alternative, wording: AnswerWording) -> str:
    """The values that come with a span, since all who marked it gave them."""
    given = [set(span.attributes) for _, span in option.votes if isinstance(span, Span)]
    shared = sorted(set.intersection(*given)) if given else []
    return "\n".join(f"{field}: {wording.value(field, value)[:_LONGEST_VALUE]}" for field, value in shared)


def _in_context(span: Span, text: str) -> str:
    """A chain's last mention may be screens away."""
    before, after = text[max(span.start - _CONTEXT, 0) : span.start], text[span.end : span.end + _CONTEXT]
    if span.start > _CONTEXT:
        before = "… " + (before.partition(" ")[2] or before)
    if span.end + _CONTEXT < len(text):
        after = (after.rpartition(" ")[0] or after) + " …"
    return " ".join(f"{before}[{quoted(span, text).strip('“”')}]{after}".split())


def _remarks(dispute: Dispute) -> str:
    """What the annotators noted about their own versions."""
    remarks = []
    for name, annotation in (vote for option in dispute.options for vote in option.votes):
        note, unsure = getattr(annotation, "note", ""), getattr(annotation, "unsure", False)
        if note or unsure:
            remarks.append(f"{name}{' was unsure' if unsure else ''}{f': {note[:300]}' if note else ''}")
    return "\n".join(remarks)
