"""How every annotator's spans, and the dispute in hand, are drawn over one text."""

from collections.abc import Iterator, Mapping, Sequence

from evalstudio.annotations.spans import Span
from evalstudio.annotations.team.adjudication import Adjudication, Dispute
from evalstudio.annotations.team.disputes import Place, identity
from evalstudio.annotations.team.links import Link
from evalstudio.core.datasets import Label
from evalstudio.gui.spanview import Mark, Style
from evalstudio.gui.spanview.marks import Colour

__all__ = ["Colour", "caption", "dispute_marks", "label_colours", "span_colour"]


def label_colours(labels: Sequence[Label]) -> dict[str, Colour]:
    return {label.name: label.colour or index for index, label in enumerate(labels)}


def caption(span: Span) -> str:
    if span.chain is not None:
        return f"#{span.chain}" if span.chain else ""
    return " · ".join([span.label or "unlabelled", *(value for _, value in span.attributes)])


def span_colour(span: Span, colours: Mapping[str, Colour]) -> Colour:
    if span.chain is None:
        return colours.get(span.label, "muted")
    return span.chain - 1 if span.chain else "accent"


def dispute_marks(work: Adjudication, current: Dispute | None, colours: Mapping[str, Colour]) -> list[Mark]:
    """A mark's payload is its dispute, or else its span."""
    disputes: dict[object, Dispute] = {}
    marks: list[Mark] = []
    for dispute in work.disputes:
        if isinstance(dispute, Link):
            disputes[identity(dispute.mention)] = dispute
        else:
            marks += () if isinstance(current, Link) else _versions(dispute, dispute is current, colours)
            if dispute.chosen:
                disputes.setdefault(identity(dispute.chosen), dispute)
    options = current.options if isinstance(current, Link) else ()
    offered = {identity(span): n for n, option in enumerate(options) for span in option.earlier}
    shown = {identity(v.span) for v in current.versions} if isinstance(current, Place) else set()
    linking = all(place.decided for place in work.disputes if isinstance(place, Place))
    for span in work.agreed.spans:
        key = identity(span)
        if key in shown:
            continue
        own, text, style = disputes.get(key), caption(span), Style.SOLID
        colour = span_colour(span, colours)
        if own is not None and own is current and options:
            text, colour, style = "which chain?", "accent", Style.LIT
        elif key in offered:
            supporters = ", ".join(options[offered[key]].supporters)
            text, style = f"{offered[key] + 1}: {supporters or 'yours'}", Style.LIT
        elif isinstance(own, Link) and not own.decided:
            text, colour, style = "?", "warning", Style.DASHED
        elif options:
            style = Style.DIMMED
        elif work.has_chains and not linking:
            text, colour, style = "✓", "muted", Style.DIMMED
        marks.append(Mark(span.pieces, text, colour, style, own or span, f"From {span.origin}", True))
    return marks


def _versions(place: Place, current: bool, colours: Mapping[str, Colour]) -> Iterator[Mark]:
    for number, version in enumerate(place.versions, 1):
        span, names = version.span, ", ".join(version.supporters)
        taken = place.chosen is not None and identity(place.chosen) == identity(span)
        text = " · ".join(filter(None, [caption(span), names]))
        style = Style.STRUCK if place.decided and not taken else Style.LIT if current else Style.DASHED
        colour = "muted" if style is Style.STRUCK else span_colour(span, colours)
        if current or not taken:
            tip = f"Nothing here from {', '.join(place.absent)}" if place.absent else ""
            yield Mark(span.pieces, f"{number}: {text}" if current else text, colour, style, place, tip, True)
