"""Another layer as marks over the edited one, each saying how the two differ. No widget is involved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evalstudio.annotations.spans import Span
from evalstudio.core.scores import MATCH
from evalstudio.gui.spanview.marks import Mark, Style
from evalstudio.metrics.ner import scored_spans
from evalstudio.metrics.span_matching import MISSED, SPURIOUS, WRONG_BOUNDARY, WRONG_LABEL, compare_spans

LOOKS = {
    MATCH: ("✓", "good"),
    MISSED: ("−", "bad"),
    SPURIOUS: ("+", "bad"),
    WRONG_LABEL: ("≠", "warning"),
    WRONG_BOUNDARY: ("↔", "warning"),
}


def label_and_values(span: Span) -> str:
    """The label and the attributes' values, all of which are copied if the span is accepted."""
    return " · ".join([span.label, *(value for _, value in span.attributes)])


class Compared(NamedTuple):
    """The payload of a comparison's mark."""

    verdict: str
    """Empty while the reference has no answer to compare with."""
    edited: Span | None
    other: Span | None


def other_values(compared: Compared) -> list[str]:
    """Where two spans match: the values of fields that only the other layer's has."""
    verdict, edited, other = compared
    if verdict != MATCH or edited is None or other is None:
        return []
    return [pair[1] for pair in other.attributes if pair not in edited.attributes]


@dataclass(frozen=True, slots=True)
class LayerComparison:
    edited_name: str
    other_name: str
    other_is_gold: bool
    """Whether the other layer serves as the gold, or the edited one."""
    judged: bool = True
    """False shows the other layer's spans without verdicts."""
    strict: bool = False

    def marks(self, text: str, edited: Sequence[Span], other: Sequence[Span]) -> Iterator[Mark]:
        """A dashed mark on each of the other layer's spans, and on each edited span that it lacks."""
        if not self.judged:
            for span in other:
                tip = self._describe(text, self.other_name, span)
                yield Mark(
                    span.pieces,
                    label_and_values(span),
                    "muted",
                    Style.DASHED,
                    Compared("", None, span),
                    tip,
                    True,
                )
            return
        gold, answer = (other, edited) if self.other_is_gold else (edited, other)
        for verdict in compare_spans(*scored_spans(gold, answer, self.strict)):
            mine, theirs = (
                (verdict.answer, verdict.gold) if self.other_is_gold else (verdict.gold, verdict.answer)
            )
            sign, colour = LOOKS[verdict.kind]
            named = theirs is not None and verdict.kind != MATCH
            caption = f"{sign} {verdict.kind}" + (f": {label_and_values(theirs)}" if theirs and named else "")
            payload = Compared(verdict.kind, mine, theirs)
            if values := other_values(payload):
                caption, colour = f"{caption}, ≠ {' · '.join(values)}", "warning"
            sides = ((self.edited_name, mine), (self.other_name, theirs))
            tip = "\n".join(self._describe(text, *side) for side in sides)
            yield Mark((theirs or verdict.span).pieces, caption, colour, Style.DASHED, payload, tip, True)

    @staticmethod
    def _describe(text: str, layer: str, span: Span | None) -> str:
        return (
            f"{layer} has {label_and_values(span)} on “{span.text(text)[:80]}”"
            if span
            else f"{layer} has nothing here"
        )
