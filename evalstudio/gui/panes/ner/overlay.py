"""Updates the comparison's and the suggestions' marks after an edit, only where the answer changed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.core.changes import Change
from evalstudio.core.items import Extent, Item
from evalstudio.core.sequences import difference
from evalstudio.core.text.tokens import Tokens
from evalstudio.gui.panes.ner.comparison import Compared, LayerComparison
from evalstudio.gui.panes.ner.extras import ExtraMarks, Suggested
from evalstudio.gui.reference_layer import has_overlay, overlay_is_reference
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.marks import Colour, Mark, MarkIndex
from evalstudio.gui.suggestions import Suggestions
from evalstudio.project.annotation.suggestions import Gazetteer

_FEW = 400
"""With more changed places than this, it is quicker to make all marks again."""


class EntityOverlay:
    def __init__(self, session: Session, suggestions: Suggestions) -> None:
        self.verdicts: Counter[str] = Counter()
        self.suggested = 0
        """How many suggestions are on show."""
        self.extras = ExtraMarks(Tokens(""), {})
        self._session, self._suggestions = session, suggestions
        self._arrived: list[Extent] = []
        self._item: Item | None = None
        self._answer = NO_ANSWER
        self._longest = 0
        """The length of the longest proposed or learned span."""
        self._gazetteer: tuple[str, Gazetteer] | None = None

    def note_learned(self, spans: Sequence[Span]) -> None:
        """More learned spans have arrived, which `changed_marks` will add."""
        self.extras = replace(self.extras, nested=self._suggestions.learned.nested)
        if spans:
            self._arrived.append((spans[0].start, max(span.end for span in spans)))
            self._longest = max(self._longest, *(span.end - span.start for span in spans))

    def stale_after(self, change: Change) -> bool:
        """Whether all marks must be made again.

        So it is if the suggesting system has answered anew, or if the gazetteer's other items have changed.
        """
        session, system = self._session, self._suggestions.system
        item_id = self._item.id if self._item else 0
        edited = change.answers_in(session.dataset_name)
        elsewhere = any(layer == session.layer and item != item_id for layer, item in edited)
        if self._gazetteer and (elsewhere or change.outdates(session.dataset_id)):
            self._gazetteer = None
            return True
        return system != session.layer and (system, item_id) in edited

    def all_marks(self, tokens: Tokens, colours: Mapping[str, Colour]) -> list[Mark]:
        session, learned = self._session, self._suggestions.learned
        if session.item is self._item:
            self._follow_edit(session.answer)
        self._item, self._answer = session.item, session.answer
        self.extras = ExtraMarks(
            tokens,
            colours,
            self._comparison(),
            session.overlay_answer.spans,
            self._suggestions.system,
            self._proposed(),
            self._current_gazetteer(),
            learned.spans,
            learned.probabilities,
            learned.nested,
        )
        proposed, self._arrived = (*self.extras.proposed, *learned.spans), []
        self._longest = max((span.end - span.start for span in proposed), default=0)
        marks = list(self.extras.marks(self._answer, 0, len(tokens.text)))
        self.verdicts, self.suggested = _verdicts(marks), _suggested(marks)
        return marks

    def changed_marks(self, shown: MarkIndex) -> tuple[list[Mark], list[Mark]] | None:
        """The marks to add and to remove after an edit, or None if all must be made again."""
        extras, answer = self.extras, self._session.answer
        compared = self._session.overlay_answer.spans
        sources = (self._comparison(), compared, self._current_gazetteer())
        if sources != (extras.comparison, extras.compared, extras.gazetteer):
            return None
        # Spans that were read again are only equal, and would be compared one by one after every edit.
        self.extras = replace(extras, compared=compared)
        if extras.learned is not self._suggestions.learned.spans:
            return None
        changed, self._arrived = [*self._follow_edit(answer), *self._arrived] if extras else [], []
        if len(changed) > _FEW:
            return None
        self._answer = answer
        add: list[Mark] = []
        remove: list[Mark] = []
        for start, end in extras.regions(changed, shown, self._longest):
            remove += [mark for mark in shown.touching(start, end) if mark.fixed]
            add += extras.marks(answer, start, end)
        self.verdicts.update(_verdicts(add))
        self.verdicts.subtract(_verdicts(remove))
        self.suggested += _suggested(add) - _suggested(remove)
        return add, remove

    def _follow_edit(self, answer: Answer) -> list[Extent]:
        """Update the gazetteer after an edit. Returns where marks may have to change."""
        removed, added = difference(self._answer.spans, answer.spans)
        unrejected, rejected = difference(self._answer.rejected, answer.rejected)
        self._answer = answer
        touched = [*removed, *added, *unrejected, *rejected]
        changed = [(span.start, span.end) for span in touched]
        if self._gazetteer and self._item and self._gazetteer[0] == self._session.layer:
            gazetteer, text = self._gazetteer[1], self._item.text
            before = {words: gazetteer.label(words) for words in {span.text(text) for span in touched}}
            gazetteer.count(text, removed, unrejected, by=-1)
            gazetteer.count(text, added, rejected)
            for words, label in before.items():
                if gazetteer.label(words) != label:
                    changed += _occurrences(self.extras.tokens, words)
        return changed

    def _comparison(self) -> LayerComparison | None:
        session = self._session
        if not has_overlay(session):
            return None
        other_is_gold = overlay_is_reference(session)
        judged = other_is_gold or session.answer.status is not Status.NOT_STARTED
        strict = session.dataset is not None and session.dataset.settings.get("strict") == "yes"
        return LayerComparison(session.layer or "Your layer", session.overlay, other_is_gold, judged, strict)

    def _proposed(self) -> tuple[Span, ...]:
        session, system = self._session, self._suggestions.system
        if not (system and self._suggestions.allowed) or system == session.layer:
            return ()
        return session.answer_in(system).spans

    def _current_gazetteer(self) -> Gazetteer | None:
        session = self._session
        if not self._suggestions.uses("earlier"):
            self._gazetteer = None
        elif self._gazetteer is None or self._gazetteer[0] != session.layer:
            self._gazetteer = (
                session.layer,
                Gazetteer.of_layer(session.store, session.dataset_name, session.layer),
            )
            self._answer = session.answer
        return self._gazetteer[1] if self._gazetteer else None


@lru_cache(8)
def _occurrences(tokens: Tokens, words: str) -> list[Extent]:
    """One edit after another is to the same words, and each search reads the whole text."""
    return list(tokens.occurrences(words))


def _verdicts(marks: list[Mark]) -> Counter[str]:
    return Counter(mark.payload.verdict for mark in marks if isinstance(mark.payload, Compared))


def _suggested(marks: list[Mark]) -> int:
    return sum(isinstance(mark.payload, Suggested) for mark in marks)
