"""The marks beside the annotator's own: the comparison and the suggestions. No widget is involved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span, starting_within
from evalstudio.core.items import Extent
from evalstudio.core.text.tokens import Tokens
from evalstudio.gui.panes.ner.comparison import LayerComparison, label_and_values
from evalstudio.gui.spanview.marks import Colour, Mark, MarkIndex, Style
from evalstudio.project.annotation.suggestions import Gazetteer, open_suggestions, proposed_by, why_suggested


class Suggested(NamedTuple):
    """The payload of a suggestion's mark."""

    span: Span


@dataclass(frozen=True, slots=True)
class ExtraMarks:
    """What the extra marks of one item are made from."""

    tokens: Tokens
    colours: Mapping[str, Colour]
    comparison: LayerComparison | None = None
    compared: Sequence[Span] = ()
    system: str = ""
    proposed: Sequence[Span] = ()
    gazetteer: Gazetteer | None = None
    learned: Sequence[Span] = ()
    probabilities: Mapping[Span, float] = field(default_factory=dict)
    nested: bool = False

    def __bool__(self) -> bool:
        return bool(self.comparison or self.proposed or self.gazetteer or self.learned)

    def marks(self, answer: Answer, start: int, end: int) -> Iterator[Mark]:
        """The marks of a region, which no span may reach into or out of."""
        if not self:
            return
        edited = starting_within(answer.spans, start, end)
        if self.comparison:
            yield from self.comparison.marks(
                self.tokens.text, edited, starting_within(self.compared, start, end)
            )
        for span in open_suggestions(
            self._proposals(start, end), edited, starting_within(answer.rejected, start, end), self.nested
        ):
            why = why_suggested(span.origin, self.probabilities.get(span))
            colour = self.colours.get(span.label, "muted")
            yield Mark(
                span.pieces, f"{label_and_values(span)}?", colour, Style.SUGGESTED, Suggested(span), why, True
            )

    def _proposals(self, start: int, end: int, reaching: int = 0) -> list[Span]:
        proposals = [proposed_by(self.system, span) for span in starting_within(self.proposed, start, end)]
        proposals += starting_within(self.learned, start, end)
        proposals += self.gazetteer.find(self.tokens, start, end + 1, reaching) if self.gazetteer else ()
        return [span for span in proposals if span.end >= reaching]

    def regions(self, changed: Iterable[Extent], shown: MarkIndex, reach: int) -> list[Extent]:
        """Widen changed extents to regions that can be marked again by themselves.

        `reach` is the length of the longest proposed or learned span, since hidden ones have no mark.
        """
        reach = max(reach, self.gazetteer.longest if self.gazetteer else 0)
        regions: list[Extent] = []
        for extent in sorted(changed):
            if regions and extent[1] <= regions[-1][1]:
                continue
            narrow = None
            wide = extent
            while wide != narrow:
                narrow = start, end = wide
                near: list[Mark | Span] = [*shown.touching(start, end)]
                near += self._proposals(max(start - reach, 0), end, reaching=start)
                wide = min([start, *(mark.start for mark in near)]), max([end, *(mark.end for mark in near)])
            while regions and wide[0] <= regions[-1][1]:
                wide = (min(regions.pop()[0], wide[0]), wide[1])
            regions.append(wide)
        return regions
