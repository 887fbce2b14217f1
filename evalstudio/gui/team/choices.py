"""The panel beside the text: what can be decided about the dispute in hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from evalstudio.annotations.spans import Span
from evalstudio.annotations.team.adjudication import Adjudication, Dispute
from evalstudio.annotations.team.disputes import Place, identity
from evalstudio.annotations.team.links import Link
from evalstudio.gui import theme
from evalstudio.gui.actions import Action
from evalstudio.gui.team.marks import caption
from evalstudio.gui.widgets import ActionButton, Choice, KeyCap, Text, column, row
from evalstudio.gui.widgets.text import Picture

_LONGEST = 90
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


class ChoicePanel(QScrollArea):
    def __init__(self, actions: Mapping[str, Action], takes: Sequence[Action]) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("The dispute")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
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
        page = theme.styled(QWidget(), "panel")
        controls = (self.label, *self._editing, self._edit)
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
        for widget in self._editing:
            widget.setVisible(editing)

    def show_dispute(self, work: Adjudication, dispute: Dispute, text: str) -> None:
        kin = [other for other in work.disputes if type(other) is type(dispute)]
        left = sum(not other.decided for other in kin)
        place = (
            f"{kin.index(dispute) + 1:,} of {len(kin):,}, decided" if dispute.decided else f"· {left:,} left"
        )
        if isinstance(dispute, Link):
            self.show_words(f"Link {place}", f"Which chain is {_quoted(dispute.mention, text)} in?")
            offers = self._links(dispute, text)
        else:
            self.show_words(f"{'Mention' if work.has_chains else 'Span'} {place}", _remarks(work, dispute))
            offers = self._spans(dispute, text)
        self.cards = [OfferCard(offer) for offer in offers]
        for card in self.cards:
            self._cards.addWidget(card)
        self._edit.show()

    def _spans(self, place: Place, text: str) -> list[Offer]:
        chosen = identity(place.chosen) if place.chosen else None
        offers = [
            Offer(
                action,
                _title(v.span, text),
                ", ".join(v.supporters),
                identity(v.span) == chosen,
            )
            for action, v in zip(self._takes, place.versions, strict=False)
        ]
        if place.chosen and not any(offer.chosen for offer in offers):
            offers.append(Offer(self._actions["edit"], _title(place.chosen, text), place.chosen.origin, True))
        absent = ", ".join(place.absent) or "nobody"
        return [*offers, Offer(self._actions["reject"], "Nothing here", absent, place.decided and not chosen)]

    def _links(self, link: Link, text: str) -> list[Offer]:
        offers = []
        for index, option in enumerate(link.options):
            names = list(dict.fromkeys(_quoted(span, text) for span in option.earlier))
            title = ", ".join(names if len(names) < 4 else [names[0], "…", *names[-2:]]) or "A new chain"
            if names and index >= len(self._takes):
                continue
            action = self._takes[index] if names else self._actions["reject"]
            context = _in_context(option.earlier[-1], text) if names else ""
            who = ", ".join(option.supporters) or "nobody"
            offers.append(Offer(action, title, who, index == link.chosen, context))
        return offers


def _title(span: Span, text: str) -> str:
    return _quoted(span, text) + (f" {caption(span)}" if span.chain is None else "")


def _quoted(span: Span, text: str) -> str:
    words = " ".join(span.text(text).split())
    return f"“{words if len(words) <= _LONGEST else f'{words[:55]} … {words[-30:]}'}”" if words else "∅"


def _in_context(span: Span, text: str) -> str:
    """A chain's last mention may be screens away."""
    before, after = text[max(span.start - _CONTEXT, 0) : span.start], text[span.end : span.end + _CONTEXT]
    if span.start > _CONTEXT:
        before = "… " + (before.partition(" ")[2] or before)
    if span.end + _CONTEXT < len(text):
        after = (after.rpartition(" ")[0] or after) + " …"
    return " ".join(f"{before}[{_quoted(span, text).strip('“”')}]{after}".split())


def _remarks(work: Adjudication, place: Place) -> str:
    """What the annotators noted about their own versions."""
    wanted = {identity(version.span) for version in place.versions}
    return "\n".join(
        f"{name}{' was unsure' if span.unsure else ''}{f': {span.note[:300]}' if span.note else ''}"
        for name, answer in work.answers.items()
        for span in answer.spans
        if (span.note or span.unsure) and identity(span) in wanted
    )
