"""Coreference: mentions grouped in chains."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import chain_titles, chained, entities, tidy_pieces, wording
from evalstudio.annotations.chains import CHAINS
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.dependency_trees import Trees
from evalstudio.annotations.spans import SPANS, Span, ordered, placed
from evalstudio.annotations.words import WORDS
from evalstudio.core.datasets import Settings
from evalstudio.core.items import Item
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.coref.conll2012 import CONLL2012
from evalstudio.formats.coref.corefud import COREFUD
from evalstudio.formats.coref.documents import name_and_part
from evalstudio.formats.coref.jsonlines import JSONLINES
from evalstudio.formats.coref.mention_table import (
    MENTION_COLUMNS,
    MENTION_TABLE,
    MISSED,
    mention_cells,
    mention_fields,
    no_mention_cells,
)
from evalstudio.formats.coref.token_columns import has_columns
from evalstudio.formats.field_cells import FieldCellWriter
from evalstudio.formats.format import Format
from evalstudio.formats.spans.brat import BRAT_CHAINS
from evalstudio.formats.spans.label_studio import LABEL_STUDIO_CHAINS
from evalstudio.formats.spans.plain_text import TEXT_FORMATS
from evalstudio.formats.spans.relation_table import RELATION_TABLE_CHAINS
from evalstudio.formats.spans.webanno import WEBANNO_CHAINS
from evalstudio.metrics.coref import ChainDifferences, CorefMeasure, chain_differences
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.mentions import CorefRules, align_chains
from evalstudio.tasks.aligning.alignment import Alignment, align_items
from evalstudio.tasks.aligning.offset_mapping import AlignmentError, carry_spans, token_texts
from evalstudio.tasks.chain_findings import chain_findings
from evalstudio.tasks.relation_scoring import relation_measures, relation_warnings
from evalstudio.tasks.task import Option, ScoringInput, Task

EXTRA, SPLIT, JOINED = "extra", "split chain", "wrongly joined"

_AUTO = "auto"
_VERDICT_COLUMNS = ("verdict", "gold_chain", "gold_chain_name")


def rules_for(settings: Settings) -> CorefRules:
    """The scorer's own matching and treatment of singletons, unless others were chosen."""
    scorer = settings.get("scorer") or "conll"
    match, singletons = (settings.get(name) or _AUTO for name in ("match", "singletons"))
    return CorefRules(
        scorer,
        ("head" if scorer == "corefud" else "exact") if match == _AUTO else match,
        scorer == "conll" if singletons == _AUTO else singletons == "yes",
        settings.get("heads") or "tree",
        settings.get("zeros") or "dependency",
    )


class Coreference(Task):
    name = "coref"
    title = "Coreference"
    icon = "link-variant"
    goal = "Link mentions of the same thing"
    description = "Mark mentions, and group those that corefer in chains."
    item_noun = "document"
    running_text = True
    kinds = (SPANS, CHAINS, WORDS)
    formats = (
        CONLL2012,
        COREFUD,
        JSONLINES,
        MENTION_TABLE,
        RELATION_TABLE_CHAINS,
        BRAT_CHAINS,
        LABEL_STUDIO_CHAINS,
        WEBANNO_CHAINS,
        *TEXT_FORMATS,
    )
    headline = "conll_f1"
    options = (
        Option(
            "scorer",
            "Scorer",
            "Whose rules to follow: conll (exact match, with singletons) or corefud (head match, without). "
            "The first file's format sets it.",
            "conll",
            ("conll", "corefud"),
        ),
        Option(
            "match",
            "Matching",
            "When two mentions count as one: the same words (exact), part of the gold's with its head "
            "(partial), or the same head. Auto follows the scorer.",
            _AUTO,
            (_AUTO, "exact", "partial", "head"),
        ),
        Option(
            "singletons",
            "Singletons",
            "Whether chains of one mention count. Auto follows the scorer.",
            _AUTO,
            (_AUTO, "yes", "no"),
        ),
        Option(
            "heads",
            "Missing heads",
            "Where a mention's head comes from if none is given: the dependency tree, "
            "or its first word as in the CorefUD scorer.",
            "tree",
            ("tree", "first"),
        ),
        Option(
            "zeros",
            "Zero mentions",
            "What zero mentions are aligned by: their dependencies, or their position alone.",
            "dependency",
            ("dependency", "position"),
        ),
    )

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        return [CorefMeasure(rules_for(scoring.settings)), *relation_measures(scoring)]

    def warnings(self, scoring: ScoringInput) -> list[str]:
        rules = rules_for(scoring.settings)
        warnings = [
            note
            for layer in (*scoring.golds, *scoring.systems)
            for note in _repeat_warnings(scoring, layer, rules)
        ]
        for gold in scoring.golds:
            for system in scoring.systems:
                warnings += _head_warnings(gold, system, rules)
                names = [layer.layer.name for layer in (gold, system) if _has_singletons(layer)]
                if rules.singletons and len(names) == 1 and any(answer.spans for answer in system.answers):
                    warnings.append(
                        f"Of {gold.layer.name} and {system.layer.name}, only {names[0]} has singletons, and "
                        "they count. To leave them out, set singletons to no."
                    )
        return list(dict.fromkeys([*warnings, *relation_warnings(scoring)]))

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        by_key = {item.key: item for item in items}
        # Resolvers that read jsonlines call part 2 of a document `name_2`.
        aliases = {"{}_{}".format(*name_and_part(key)): key for key in by_key}
        sources = []
        for source in incoming.items:
            key = source.key
            if key and key not in by_key:
                suffixed = "{}_{}".format(*name_and_part(key))
                key = suffixed if suffixed in by_key else aliases.get(key, key)
            target = by_key.get(key)
            is_partial = target and not source.tokens and _is_partial_text(source.text, target.text)
            sources.append(target if target and is_partial else replace(source, key=key))
        alignment = align_items(items, replace(incoming, items=sources), self.carry)
        if any(map(has_columns, incoming.items)) and not (
            alignment.unmatched or any(map(has_columns, items))
        ):
            note = "Left out: speakers, tags and parses, which only the file that brings a document can give."
            return replace(alignment, notes=[note, *alignment.notes])
        return alignment

    def carry(self, answer: Answer, source: Item, target: Item) -> Answer:
        if source.tokens and target.tokens and len(source.tokens) != len(target.tokens):
            pairs = enumerate(zip([*token_texts(source), ""], [*token_texts(target), ""], strict=False), 1)
            number, (in_file, in_dataset) = next((n, pair) for n, pair in pairs if pair[0] != pair[1])
            raise AlignmentError(
                f"it has {len(source.tokens):,} tokens where the dataset has {len(target.tokens):,}; "
                f"they part at token {number:,} ({in_file[:40]!r} for {in_dataset[:40]!r})"
            )
        return _with_empty_nodes_placed(carry_spans(answer, source, target), target)

    def compare(self, case: Case, settings: Settings) -> ChainDifferences:
        return chain_differences(align_chains(case.item, case.gold, case.answer, rules_for(settings)))

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        return chain_findings(case, rules_for(settings))

    def show(self, item: Item, answer: Answer) -> str:
        chains = ([wording(span, item.text) for span in entity.mentions] for entity in entities(answer))
        return "; ".join(" = ".join(chain) for chain in chains)

    def item_columns(self, case: Case) -> dict[str, Cell]:
        return {
            "gold_mentions": len(case.gold.spans),
            "gold_chains": len(chained(case.gold).chains),
            "mentions": len(case.answer.spans),
            "chains": len(chained(case.answer).chains),
        }

    def answer_table(self, scoring: ScoringInput) -> Table:
        fields = mention_fields(scoring.corpus)
        columns = (*MENTION_COLUMNS, *fields.headers, *(_VERDICT_COLUMNS if scoring.golds else ()))
        texts = {index: item.text for index, item in enumerate(scoring.corpus.items)}
        rows: list[list[Cell]] = []
        for index, lead, given in scoring.table_cases():
            if self.answered(given.answer) or given.gold.done:
                case = Case(given.item, (chained(given.gold),), chained(given.answer))
                # A document without mentions has a row too, and its text is given once.
                blank = [*no_mention_cells(case.answer, fields), None, None, None]
                for cells in list(self._verdicts(case, scoring.settings, fields)) or [blank]:
                    rows.append([*lead, *cells[: len(columns)], texts.pop(index, "")])
        return Table(("document", "layer", "role", *columns, "document_text"), rows)

    def unwritten(self, answers: Sequence[Answer], format: Format | None) -> list[str]:
        parsed = sum(bool(a.words) or any(span.head is not None for span in a.spans) for a in answers)
        if format is COREFUD or not parsed:
            return []
        return [
            f"Answers whose trees and mentions' heads were left out: {parsed:,}. "
            "Only a CorefUD file keeps them, so scores from this file can differ."
        ]

    def _verdicts(self, case: Case, settings: Settings, fields: FieldCellWriter) -> Iterator[list[Cell]]:
        if not case.gold.done:
            yield from (
                [*cells, None, None, None] for _, cells in mention_cells(case.item, case.answer, fields)
            )
            return
        diff = self.compare(case, settings)
        gold_chains = {span: gold.chain for piece in diff.pieces for gold, span in piece}
        titles = chain_titles(case.gold, case.item.text)
        verdicts = dict.fromkeys(gold_chains, MATCH) | dict.fromkeys(diff.extra, EXTRA)
        for kind, groups in ((SPLIT, diff.split), (JOINED, diff.joined)):
            verdicts |= {span: kind for group in groups for minor in group[1:] for _, span in minor}
        for span, cells in mention_cells(case.item, case.answer, fields):
            chain = gold_chains.get(span)
            yield [*cells, verdicts.get(span, "not scored"), chain, titles.get(chain)]
        missed = set(diff.missed)
        for span, cells in mention_cells(case.item, case.gold, fields):
            if span in missed:
                verdict = MISSED, span.chain, titles[span.chain]
                yield [None, *cells[1 : len(MENTION_COLUMNS)], *fields.cells(case.answer), *verdict]


def _is_partial_text(partial: str, text: str) -> bool:
    """Whether this is the text with parts left blank, as a table of mentions gives it."""
    return len(partial) <= len(text) and all(a in (" ", b) for a, b in zip(partial, text, strict=False))


def _with_empty_nodes_placed(answer: Answer, item: Item) -> Answer:
    """Move each empty node to the end of the word before it, so that all layers give it one offset."""
    if not any(word.is_empty for word in answer.words):
        return answer
    words = list(answer.words)
    starts = {word.sentence: word.start for word in reversed(words) if not word.is_empty}
    for index, word in enumerate(words):
        if word.is_empty:
            offset = starts.get(word.sentence, word.start)
            words[index] = replace(word, start=offset, end=offset)
        elif not word.is_multiword:
            starts[word.sentence] = word.end
    spans = (
        placed(span, tidy_pieces(item.text, [(words[n].start, words[n].end) for n in span.words]))
        if span.words
        else span
        for span in answer.spans
    )
    return replace(answer, words=tuple(words), spans=ordered(spans))


def _has_singletons(layer: LayerAnswers) -> bool:
    return any(len(entity.mentions) == 1 for answer in layer.answers for entity in entities(answer))


def _repeat_warnings(scoring: ScoringInput, layer: LayerAnswers, rules: CorefRules) -> Iterator[str]:
    repeated: list[tuple[Item, Span]] = []
    for item, answer in zip(scoring.corpus.items, layer.answers, strict=True):
        places = defaultdict(list)
        for span in answer.spans:
            places[span.start, span.end, span.fragments, span.words].append(span)
        repeated += [(item, spans[0]) for spans in places.values() if len(spans) > 1]
    if repeated:
        item, span = repeated[0]
        rule = "counts in each" if rules.scorer == "corefud" else "that the gold has stays in the first"
        yield (
            f"{layer.layer.name} gives {len(repeated):,} of its mentions more than once (the first: "
            f"{wording(span, item.text)[:40]!r} in {item.key}). A mention in two chains {rule}."
        )


def _head_warnings(gold: LayerAnswers, system: LayerAnswers, rules: CorefRules) -> Iterator[str]:
    for layer in {"exact": (), "partial": (gold,), "head": (gold, system)}[rules.match]:
        lacking = [
            index
            for index, answer in enumerate(layer.answers)
            if any(span.head is None and len(span.words) != 1 for span in answer.spans)
        ]
        if not lacking:
            continue
        parsed = all(any(Trees(side.answers[i].words).parsed for side in (gold, system)) for i in lacking)
        if rules.heads == "tree" and parsed:
            yield (
                f"Mentions in {layer.layer.name} have no heads, so the dependency trees gave them. "
                "The CorefUD scorer would take each one's first word: for that, set heads to first."
            )
        else:
            yield (
                f"Mentions in {layer.layer.name} have no heads, so first words stand in for them, which can "
                f"lower the scores under {rules.match} match a long way. Exact match needs no heads."
            )


TASK = Coreference()
