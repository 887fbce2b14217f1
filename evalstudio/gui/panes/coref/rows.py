"""How a chain and a mention read in a list."""

from evalstudio.annotations.chain_edits import Entity, wording
from evalstudio.annotations.spans import Span
from evalstudio.gui.spanview.marks import Colour
from evalstudio.gui.spanview.rows import BadgeRow

_CONTEXT = 60


def chain_colour(entity: Entity) -> Colour:
    """Singletons are grey, so that the chains stand out in a text that is mostly mentions."""
    return entity.number - 1 if len(entity.mentions) > 1 else "muted"


def chain_row(entity: Entity, text: str) -> BadgeRow:
    parts = " + ".join(map(str, entity.chain.antecedents))
    after = " ".join(filter(None, [parts and f"= {parts}", entity.type]))
    return BadgeRow(
        entity.title(text),
        str(entity.number),
        chain_colour(entity),
        "",
        f"  {after}",
        f"{len(entity.mentions):,}",
    )


def mention_row(span: Span, text: str, colour: Colour) -> BadgeRow:
    before = text[max(span.start - _CONTEXT, 0) : span.start].replace("\n", " ")
    after = text[span.end : span.end + _CONTEXT].replace("\n", " ")
    return BadgeRow(wording(span, text), "", colour, before, after)
