"""How another layer's chains differ from the edited one's, as marks. No widget is involved."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import chain_titles, chained, entities
from evalstudio.annotations.spans import Span
from evalstudio.core.items import Item
from evalstudio.formats.coref.mention_table import MISSED
from evalstudio.gui.spanview import Mark, Style
from evalstudio.metrics.coref import SharedMentions, chain_differences
from evalstudio.metrics.mentions import CorefRules, align_chains
from evalstudio.tasks.coref import EXTRA, JOINED, SPLIT

_Titles = dict[int | None, str]
"""Those of the gold's chains, by number."""


class DifferencePayload(NamedTuple):
    """The payload of a difference's mark."""

    kind: str
    summary: str
    chains: tuple[int | None, ...]
    """The edited layer's chains that it concerns."""


@dataclass(frozen=True, slots=True)
class ChainOverlay:
    item: Item
    edited_name: str
    other_name: str
    other_is_gold: bool
    """Whether the other layer serves as the gold, or the edited one."""
    rules: CorefRules

    def marks(self, edited: Answer, other: Answer) -> list[Mark]:
        gold, answer = (other, edited) if self.other_is_gold else (edited, other)
        differences = chain_differences(align_chains(self.item, chained(gold), chained(answer), self.rules))
        titles = chain_titles(gold, self.item.text)
        marks = [
            *self._one_sided(differences.missed, MISSED, answer, titles),
            *self._one_sided(differences.extra, EXTRA, gold, titles),
        ]
        for kind, groups in ((SPLIT, differences.split), (JOINED, differences.joined)):
            marks += [self._misplaced(kind, main, part, titles) for main, *parts in groups for part in parts]
        return sorted(marks, key=lambda mark: (mark.start, -mark.end))

    def plain_marks(self, other: Answer) -> list[Mark]:
        """The other layer's mentions without verdicts, while one of the two has no answer to compare with."""
        tip = f"In {self.other_name}"
        spans = chained(other).spans
        return [Mark(span.pieces, str(span.chain), "muted", Style.DASHED, None, tip, True) for span in spans]

    @property
    def _names(self) -> tuple[str, str]:
        return (
            (self.other_name, self.edited_name) if self.other_is_gold else (self.edited_name, self.other_name)
        )

    def _one_sided(self, spans: list[Span], kind: str, opposite: Answer, titles: _Titles) -> Iterator[Mark]:
        """Mentions that count on one side only."""
        has, lacks = self._names if kind == MISSED else self._names[::-1]
        foreign = self.other_is_gold == (kind == MISSED)
        uncounted = () if self.rules.singletons else entities(opposite)
        singletons = {entity.mentions[0].pieces for entity in uncounted if len(entity.mentions) == 1}
        for span in spans:
            why = "has it as a singleton, which does not count" if span.pieces in singletons else "does not"
            of = f" of “{titles[span.chain][:40]}”" if kind == MISSED else ""
            summary = f"{has} has this mention{of}; {lacks} {why}"
            payload = DifferencePayload(kind, summary, () if foreign else (span.chain,))
            caption = f"{'−' if kind == MISSED else '+'} {kind}"
            yield Mark(span.pieces, caption, "bad", Style.DASHED, payload, summary, True)

    def _misplaced(self, kind: str, main: SharedMentions, part: SharedMentions, titles: _Titles) -> Mark:
        side = int(self.other_is_gold)
        gold_name, name = self._names
        anchor, own = (titles[piece[0][0].chain][:40] for piece in (main, part))
        more = f" and {len(part) - 1:,} more" if len(part) > 1 else ""
        if kind == SPLIT:
            caption, summary = (
                "≠ split",
                f"{name} keeps it{more} apart from “{anchor}”; {gold_name} links them",
            )
        else:
            caption, summary = "≠ joined", f"{name} links it{more} to “{anchor}”; {gold_name} has “{own}”"
        payload = DifferencePayload(kind, summary, (part[0][side].chain, main[0][side].chain))
        return Mark(part[0][side].pieces, caption, "warning", Style.DASHED, payload, summary, True)
