"""The base of tasks whose answer is a text: it aligns parallel files, and scores people's judgments."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import JUDGMENTS
from evalstudio.annotations.texts import TEXTS
from evalstudio.core.datasets import Role, Settings
from evalstudio.core.errors import InputError, Question
from evalstudio.core.items import Item
from evalstudio.core.results import Results, counted
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.files.sheet import are_row_numbers
from evalstudio.formats.human.esa import ESA_CSV
from evalstudio.formats.human.judgment_table import JUDGMENT_TABLE
from evalstudio.formats.human.mqm import MQM_TSV
from evalstudio.formats.human.preferences import PREFERENCES
from evalstudio.formats.human.rating_table import RATING_TABLE
from evalstudio.formats.translation.lines import WHOSE_LINES
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.tasks.aligning.alignment import Alignment, at_places
from evalstudio.tasks.aligning.judgments import join_judgments
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.judgment_tables import judgment_table, output_columns
from evalstudio.tasks.ranking import rank_corpus
from evalstudio.tasks.stopping import with_analysis
from evalstudio.tasks.task import ScoringInput, Task

JUDGMENT_FORMATS = (MQM_TSV, ESA_CSV, PREFERENCES, RATING_TABLE, JUDGMENT_TABLE)


class WritingTask(Task):
    kinds = (TEXTS, JUDGMENTS)
    with_analysis = staticmethod(with_analysis)

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        """Parallel files go by position, and must therefore be of the same length."""
        keys = {item.key: place for place, item in enumerate(items)}
        if any(answer.judgments for layer in incoming.layers for answer in layer.answers):
            # `reconcile` has put the dataset's own items in the place of those that it recognised.
            places = [keys.get(item.key) for item in incoming.items]
            known = {n: p for n, p in enumerate(places) if p is not None and items[p] is incoming.items[n]}
            return _placed(items, incoming, known, "id")
        ours, theirs = (any(item.text for item in side) for side in (items, incoming.items))
        keyed = any(item.key in keys for item in incoming.items)
        if (ours and theirs) or (keyed and not theirs and incoming.layers):
            alignment = super().align(items, incoming)
            if not incoming.layers and len(items) == len(incoming.items) < 2 * len(alignment.unmatched):
                cause = f"It has a line for each {self.item_noun} of the dataset. Whose lines are these?"
                raise Question(cause, incoming.file, None, WHOSE_LINES[:2])
            if not incoming.layers and alignment.unmatched:
                note = f"It was read as more {self.item_noun}s. If it holds outputs, give it a role."
                alignment = replace(alignment, notes=[*alignment.notes, note])
            return alignment
        if keyed and all(item.key in keys for item in incoming.items):
            return _placed(
                items, incoming, {n: keys[item.key] for n, item in enumerate(incoming.items)}, "id"
            )
        if _has_own_ids(items) and _has_own_ids(incoming.items):
            stranger = next(n for n, item in enumerate(incoming.items) if item.key not in keys)
            cause = (
                f"The id {incoming.items[stranger].key!r} is not among the dataset's "
                f"({items[0].key!r}, ...), and there are no texts to go by"
            )
            remedy = "Give the file the dataset's ids, or no ids to line it up by position."
            raise InputError(cause, incoming.file, incoming.line(stranger), remedy)
        if len(incoming.items) != len(items):
            length = counted(len(incoming.items), "line")
            raise InputError(
                f"It has {length}, but there are {len(items):,} {self.item_noun}s",
                incoming.file,
                remedy=f"Give one line for each {self.item_noun}, in the same order; blank lines count.",
            )
        return _placed(items, incoming, {n: n for n in range(len(items))}, "position")

    def carry(self, answer: Answer, source: Item, target: Item) -> Answer:
        return answer

    def reconcile(self, corpus: Corpus, incoming: Corpus) -> Corpus:
        return join_judgments(corpus, incoming)

    def judged(
        self,
        corpus: Corpus,
        dataset: str,
        settings: Settings,
        *,
        by: Sequence[str] = (),
        baseline: str | None = None,
        resampling: Resampling = USUAL,
    ) -> Results:
        # Automatic scores can have a field or a baseline that the judgments lack.
        entries = CorpusJudgments(corpus, settings).counted
        fields = {field for entry in entries for field in corpus.items[entry.segment].meta}
        systems = {name for entry in entries for name in (entry.judgment.first, entry.judgment.second)}
        return rank_corpus(
            corpus,
            dataset,
            settings,
            by=[field for field in by if field in fields],
            baseline=baseline if baseline in systems else None,
            resampling=resampling,
        ).results

    def judged_columns(
        self, corpus: Corpus, settings: Settings
    ) -> Mapping[tuple[int, str], Mapping[str, Cell]]:
        return output_columns(CorpusJudgments(corpus, settings))

    def answer_table(self, scoring: ScoringInput) -> Table:
        """The `text_table`; or, if no layer asked for has texts, a row for each judgment by or about one."""
        writers = [layer for layer in scoring.systems if any(answer.texts for answer in layer.answers)]
        if not writers:
            judged = CorpusJudgments(scoring.corpus, scoring.settings)
            asked = {system.layer.name for system in scoring.systems}
            entries = (e for e in judged.entries if asked & {e.judge, e.judgment.first, e.judgment.second})
            return judgment_table(judged, entries)
        if not scoring.golds:
            # A gold layer that was asked for goes in the gold's column, so that the table reads back.
            scoring = replace(scoring, golds=[w for w in writers if w.layer.role is Role.GOLD])
            writers = [writer for writer in writers if writer.layer.role is not Role.GOLD]
        return self.text_table(replace(scoring, systems=writers))

    @abstractmethod
    def text_table(self, scoring: ScoringInput) -> Table:
        """A row for each item and system, or for each item if there is only gold."""


def _has_own_ids(items: Sequence[Item]) -> bool:
    """Whether the ids say more than the order does."""
    keys = [item.key for item in items]
    return any(keys) and not are_row_numbers(keys)


def _placed(items: Sequence[Item], incoming: Corpus, places: Mapping[int, int], method: str) -> Alignment:
    """The file's answers at these places, and the items with any source or metadata that the file adds."""
    revised = list(items)
    for index, place in places.items():
        old, new = items[place], incoming.items[index]
        if new.meta or (new.text and not old.text):
            revised[place] = replace(old, text=old.text or new.text, meta={**old.meta, **new.meta})
    return replace(at_places(incoming, places, len(items), method), items=revised)
