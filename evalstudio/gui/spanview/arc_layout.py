"""Packs the arcs that meet a line into lanes beneath its marks.

An arc between two lines has a part on each, which runs out to the margin and names the far end. So a line
is laid out without looking at any other.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from evalstudio.gui.spanview.arcs import Arc, ArcAnchor

if TYPE_CHECKING:
    from evalstudio.gui.spanview.layout import Box, ChunkLayout, TextLine

_STEM_GAP = 9
_QUOTED = 22
"""The most characters of a far end that a caption shows."""


class Stem(NamedTuple):
    """The upright stroke from an arc to the mark at one of its ends."""

    x: float
    lane: int
    """The mark's, or -1 for words that have none."""
    is_source: bool


@dataclass(slots=True)
class ArcPart:
    """The part of an arc that lies beneath one line."""

    arc: Arc
    stems: list[Stem]
    side: int
    """The margin that it runs out to: 1 for the right, -1 for the left, or 0 if it stays on this line."""
    caption: str
    caption_box: "Box"
    reach: "Box"
    lane: int = 0


def arc_parts(
    layout: "ChunkLayout", line: "TextLine", anchors: Sequence[ArcAnchor], text: str
) -> list[ArcPart]:
    """Short arcs lie nearer to the text."""
    here = {(anchor.arc, anchor.is_source) for anchor in anchors}
    # Arcs that lead down the page share the right margin, and those that lead up it the left.
    sides = {
        anchor.arc: 0
        if (anchor.arc, not anchor.is_source) in here
        else 1
        if (anchor.offset < anchor.other_offset) == anchor.is_source
        else -1
        for anchor in anchors
    }
    stems = _stems(layout, line, anchors, sides)
    parts = [_part(layout, arc, stems[arc], side, text) for arc, side in sides.items()]
    parts.sort(
        key=lambda part: (abs(part.side), -part.side * part.stems[0].x or part.reach[1] - part.reach[0])
    )
    for index, part in enumerate(parts):
        left, right = part.reach
        taken = {
            other.lane for other in parts[:index] if other.reach[0] < right + 4 and left < other.reach[1] + 4
        }
        part.lane = next(lane for lane in count() if lane not in taken)
    return parts


def _stems(
    layout: "ChunkLayout", line: "TextLine", anchors: Sequence[ArcAnchor], sides: dict[Arc, int]
) -> dict[Arc, list[Stem]]:
    """The stems of one mark stand side by side, in the order in which their arcs do not cross."""
    crowds = Counter(anchor.end.pieces for anchor in anchors)
    places = {anchor: _place(layout, line, anchor, crowds[anchor.end.pieces]) for anchor in anchors}
    middles = {(anchor.arc, anchor.is_source): sum(box) / 2 for anchor, (_, box) in places.items()}

    def turn(anchor: ArcAnchor) -> tuple[bool, float]:
        side = sides[anchor.arc]
        far = side * 2 * layout.width if side else middles[anchor.arc, not anchor.is_source]
        return far > middles[anchor.arc, anchor.is_source], -far

    groups = defaultdict(list)
    for anchor, place in places.items():
        groups[place].append(anchor)
    stems: dict[Arc, list[Stem]] = defaultdict(list)
    used: list[float] = []
    for (lane, (left, right)), group in sorted(groups.items()):
        gap = min(_STEM_GAP, (right - left) / len(group))
        first = (left + right - gap * (len(group) - 1)) / 2
        wanted = [first + gap * index for index in range(len(group))]
        shifts = (0, 6, -6, 12, -12)
        clear = (s for s in shifts if all(abs(x + s - other) > 4 for x in wanted for other in used))
        shift = next((s for s in clear if left <= wanted[0] + s and wanted[-1] + s <= right), 0)
        for x, anchor in zip(wanted, sorted(group, key=turn), strict=True):
            stems[anchor.arc].append(Stem(round(x + shift) + 0.5, lane, anchor.is_source))
            used.append(x + shift)
    return stems


def _place(layout: "ChunkLayout", line: "TextLine", anchor: ArcAnchor, stems: int) -> tuple[int, "Box"]:
    """An end's lane, and a stretch of its mark from which stems can pass the captions of outer marks."""
    end = anchor.end
    tags = [tag for tag in line.tags if tag.mark.pieces == end.pieces]
    if not tags:
        boxes = [box for piece in end.pieces for box in layout.line_boxes(line, *piece)]
        return -1, boxes[0] if boxes else (layout.x(line, anchor.offset),) * 2
    tag = next((tag for tag in tags if end.is_on(tag.mark)), tags[0])
    # Another layer's mark on the same words lies beneath, and would hide the arrowhead.
    tag = max([tag, *(other for other in tags if other.mark.fixed)], key=lambda each: each.lane)
    stretches = [tag.caption_box if tag.caption else tag.reach, tag.reach]
    for other in line.tags:
        if other.lane > tag.lane and other.caption and other not in tags:
            start, stop = other.caption_box
            stretches = [box for a, b in stretches for box in ((a, min(b, start)), (max(a, stop), b))]
            stretches = [(a, b) for a, b in stretches if b - a >= _STEM_GAP]
    roomy = (box for box in stretches if box[1] - box[0] >= stems * _STEM_GAP)
    return tag.lane, next(roomy, None) or max(stretches, key=lambda box: box[1] - box[0], default=tag.reach)


def _part(layout: "ChunkLayout", arc: Arc, stems: list[Stem], side: int, text: str) -> ArcPart:
    stems.sort()
    left, right = stems[0].x, stems[-1].x
    words = _naming_far_end(arc, stems[0].is_source, text) if side else arc.caption
    caption, width = layout.typeface.caption(words, 20 * layout.typeface.em)
    begin = (left + right - width) / 2 + side * (width / 2 + 8)
    if side and not 0 <= begin <= layout.width - width:
        begin = left - width / 2 - side * (width / 2 - 3)
    begin = max(min(begin, layout.width - width), 0)
    reach = (
        0 if side < 0 else min(left, begin),
        layout.width if side > 0 else max(right, begin + width),
    )
    return ArcPart(arc, stems, side, caption, (begin, begin + width), reach)


def _naming_far_end(arc: Arc, at_source: bool, text: str) -> str:
    start, end = (arc.target if at_source else arc.source).pieces[0]
    words = text[start : min(end, start + _QUOTED)].strip() + "…" * (end - start > _QUOTED) or "∅"
    # Isolated, so that the arrow keeps its meaning between words that run right to left.
    near, far = (f"\u2068{part}\u2069" for part in (arc.caption, words))
    if not arc.directed:
        return f"\u200e{near} ↔ {far}"
    return f"\u200e{near} → {far}" if at_source else f"\u200e{far} → {near}"
