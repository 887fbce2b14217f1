"""Adjudication's decisions to accept or reject an annotation, and who had marked it."""

from dataclasses import dataclass
from operator import attrgetter

from evalstudio.annotations.kind import Author, Authors, Kind, Reference
from evalstudio.core.bulk import quick_to_make


@quick_to_make
@dataclass(frozen=True, slots=True)
class Decision:
    """Why a gold answer holds an annotation, or holds it among the rejected ones."""

    subject: Reference
    supporters: Authors = ()
    """The annotators who had marked it when it was decided."""
    proposers: Authors = ()
    """The systems or layers from whose suggestions any of them had taken it."""
    adjudicator: Author = ""
    """Who chose it, if no annotator had."""
    edited: bool = False
    """The adjudicator made it, rather than keeping one that the annotators had withdrawn."""
    chain: int | None = None
    """For a mention, the chain that adjudication left it in, so that later edits by hand can be told."""

    @property
    def credit(self) -> str:
        """As in "ana, ben" or "edited by dee"."""
        by_adjudicator = self.adjudicator and f"{'edited' if self.edited else 'kept'} by {self.adjudicator}"
        return ", ".join(self.supporters) or by_adjudicator


DECISIONS = Kind("decisions", Decision, "decision", order=attrgetter("subject", "supporters"))
