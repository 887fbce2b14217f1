"""Named entities: labelled spans, which may nest, overlap or have several fragments."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.spans import SPANS
from evalstudio.core.datasets import Settings
from evalstudio.core.items import Item
from evalstudio.core.scores import Finding
from evalstudio.core.tables import Table
from evalstudio.formats.spans import span_table
from evalstudio.formats.spans.brat import BRAT
from evalstudio.formats.spans.conll_tags import CONLL_TAGS
from evalstudio.formats.spans.label_studio import LABEL_STUDIO
from evalstudio.formats.spans.plain_text import TEXT_FORMATS
from evalstudio.formats.spans.pubtator import PUBTATOR
from evalstudio.formats.spans.relation_table import RELATION_TABLE
from evalstudio.formats.spans.span_lists import SPAN_LISTS
from evalstudio.formats.spans.span_records import SPAN_RECORDS
from evalstudio.formats.spans.tag_table import TAG_TABLE
from evalstudio.formats.spans.webanno import WEBANNO
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.ner import NO_LABEL, ExactSpans, SemEvalSpans
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.aligning.item_boundaries import with_dataset_boundaries
from evalstudio.tasks.aligning.offset_checks import with_checked_offsets
from evalstudio.tasks.entity_table import entity_table, entity_verdicts
from evalstudio.tasks.link_scoring import link_measures, link_warnings
from evalstudio.tasks.relation_scoring import relation_measures, relation_warnings
from evalstudio.tasks.task import SWITCH, Option, ScoringInput, Task


class Entities(Task):
    name = "ner"
    title = "Named entities"
    icon = "tag-text-outline"
    goal = "Mark names or stretches of text"
    description = "Give them labels of your own, relate or link them, and score taggers."
    item_noun = "document"
    running_text = True
    kinds = (SPANS,)
    formats = (
        CONLL_TAGS,
        SPAN_RECORDS,
        BRAT,
        LABEL_STUDIO,
        WEBANNO,
        PUBTATOR,
        span_table.SPAN_TABLE,
        RELATION_TABLE,
        SPAN_LISTS,
        TAG_TABLE,
        *TEXT_FORMATS,
    )
    options = (
        Option(
            "strict",
            "Strict tags",
            "Drop entities whose tags break their scheme, such as I- after O. "
            "By default they count, as in conlleval.",
            "no",
            SWITCH,
            bears_on=lambda answer: any(span.malformed for span in answer.spans),
        ),
    )
    headline = "f1"

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        strict = _is_strict(scoring.settings)
        labels = {label for layer in (*scoring.golds, *scoring.systems) for label in layer.labels(SPANS)}
        measures = [ExactSpans(labels, strict), SemEvalSpans(strict), *relation_measures(scoring)]
        measures += link_measures(scoring, strict)
        asked = [m for m in measures if scoring.asks_for(*m.metrics)]
        return asked or measures

    def warnings(self, scoring: ScoringInput) -> list[str]:
        if not scoring.golds:
            return []
        gold = scoring.golds[0]
        known = gold.labels(SPANS)
        warnings = relation_warnings(scoring) + link_warnings(scoring, _is_strict(scoring.settings))
        for system in (system for system in scoring.systems if system.labels(SPANS) - known):
            is_scored = (answer.done for answer in gold.answers)
            used = {span.label for answer in compress(system.answers, is_scored) for span in answer.spans}
            if known and (unknown := sorted(used - known)):
                listed = ", ".join(label or NO_LABEL for label in unknown[:8])
                warnings.append(f"{system.layer.name} uses labels that the gold never does: {listed}.")
        malformed = (span.malformed for answer in gold.answers for span in answer.spans)
        if _is_strict(scoring.settings) and (dropped := sum(malformed)):
            warnings.append(
                f"Strict reading drops {dropped:,} of the gold's own entities. "
                "If its tags are IOB1, where an entity may start with I-, turn strict reading off."
            )
        return warnings

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        incoming = with_checked_offsets(items, incoming)
        alignment = super().align(items, incoming)
        if not (alignment.unmatched and incoming.layers):
            return alignment
        cut, origins = with_dataset_boundaries(items, incoming)
        if cut is incoming:
            return alignment
        alignment = super().align(items, cut)
        unmatched = dict.fromkeys(index for left in alignment.unmatched for index in origins[left])
        note = "The file divides its text into other items than the dataset does, and was regrouped."
        return replace(alignment, unmatched=list(unmatched), method="text", notes=[note, *alignment.notes])

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        text = case.item.text
        return [
            Finding(
                verdict.kind,
                verdict.span.start,
                verdict.span.end,
                verdict.gold.text(text) if verdict.gold else "",
                verdict.answer.text(text) if verdict.answer else "",
                (verdict.gold.label or NO_LABEL) if verdict.gold else "",
                (verdict.answer.label or NO_LABEL) if verdict.answer else "",
            )
            for verdict in entity_verdicts(case.gold, case.answer, _is_strict(settings))
        ]

    def show(self, item: Item, answer: Answer) -> str:
        return "; ".join(f"{span.text(item.text)} [{span.label or NO_LABEL}]" for span in answer.spans)

    def answer_table(self, scoring: ScoringInput) -> Table:
        return entity_table(scoring, _is_strict(scoring.settings))


def _is_strict(settings: Settings) -> bool:
    return settings.get("strict") == "yes"


TASK = Entities()
