"""How the gold's relations, and every annotator's disputed ones, are drawn over one text."""

from collections.abc import Iterator, Sequence

from evalstudio.annotations.kind import Target
from evalstudio.annotations.relations import RELATIONS, Relation
from evalstudio.annotations.team.adjudication import Adjudication, AnyDispute
from evalstudio.annotations.team.disputes import Dispute
from evalstudio.core.datasets import Label
from evalstudio.gui.spanview.arcs import Arc, ArcEnd
from evalstudio.gui.spanview.marks import Style
from evalstudio.gui.team.marks import label_colours

_Look = tuple[Relation, str, Style, Dispute | None]


def dispute_arcs(work: Adjudication, current: AnyDispute | None, labels: Sequence[Label]) -> list[Arc]:
    """`labels` are those of relations. An arc's payload is its dispute, if it has one."""
    colours, undirected = label_colours(labels), {label.name for label in labels if not label.directed}
    ends = {span.id: ArcEnd(span.pieces) for span in work.agreed.spans if not span.output} if labels else {}
    return [
        Arc(
            ends[relation.source],
            ends[relation.target],
            caption,
            "muted" if style is Style.STRUCK else colours.get(relation.label, "muted"),
            style,
            relation.label not in undirected,
            dispute,
        )
        for relation, caption, style, dispute in _looks(work, current)
        if relation.source in ends and relation.target in ends
    ]


def _looks(work: Adjudication, current: AnyDispute | None) -> Iterator[_Look]:
    disputes = [each for each in work.disputes if isinstance(each, Dispute) and each.kind is RELATIONS]
    for dispute in disputes:
        for number, option in enumerate(dispute.options, 1):
            taken, in_hand = option is dispute.option_for(dispute.chosen), dispute is current
            text = " · ".join(filter(None, [option.annotation.label, ", ".join(option.supporters)]))
            style = Style.STRUCK if dispute.decided and not taken else Style.LIT if in_hand else Style.DASHED
            if in_hand or not taken:
                yield option.annotation, f"{number}: {text}" if in_hand else text, style, dispute
    settled = {dispute.chosen.id: dispute for dispute in disputes if dispute.chosen}
    concerned = set()
    if isinstance(current, Dispute):
        columns = current.kind.referring(Target.ANNOTATION)
        concerned = {getattr(current.options[0].annotation, column.name) for column in columns}
    for relation in work.agreed.relations:
        its_dispute = settled.get(relation.id)
        if not (its_dispute and its_dispute is current and its_dispute.option_for(relation)):
            yield (
                relation,
                relation.label,
                Style.LIT if relation.id in concerned else Style.SOLID,
                its_dispute,
            )
