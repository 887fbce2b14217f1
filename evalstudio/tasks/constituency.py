"""Constituency parses: a bracketed tree over each sentence."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from types import MappingProxyType

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.trees import NO_PARSE, TRACE, TREES, ParseTree, tree_of
from evalstudio.core.datasets import Settings
from evalstudio.core.flags import flag
from evalstudio.core.items import Extent, Item
from evalstudio.core.scores import Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.files.source import Source
from evalstudio.formats.treebanks.brackets import BRACKETS, sentence_of
from evalstudio.formats.treebanks.tree_table import BRACKET_COLUMNS, TREE_TABLE, VERDICT_COLUMNS
from evalstudio.metrics.bracket_matching import (
    OTHER_WORDS,
    BracketRules,
    ScoredBracket,
    TreeMatch,
    bare_label,
    match_trees,
    root_label,
    sentence_length,
)
from evalstudio.metrics.constituency import (
    CROSSING_METRICS,
    BracketMeasure,
    is_skipped,
    match_case,
    reported_label,
)
from evalstudio.metrics.evalb_parameters import COLLINS, EvalbParameters, parse_parameters
from evalstudio.metrics.measure import Case, Measure
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.aligning.tree_order import align_trees
from evalstudio.tasks.task import SWITCH, Option, ScoringInput, Task, stored_file

WRONG_TAG = "wrong tag"


def _read_parameters(source: Source) -> EvalbParameters:
    return parse_parameters(source.lines, source.path, source.name)


@lru_cache(maxsize=16)
def _stored_parameters(value: str) -> EvalbParameters:
    return _read_parameters(stored_file(value)) if value else COLLINS


def rules_for(settings: Settings) -> BracketRules:
    skip_failed, skip_root = (settings.get(name) == "yes" for name in ("skip_failed", "skip_root"))
    parameters = settings.get("parameters", "")
    # The Collins settings mean to delete the root, but know it only as TOP. Another would be a free match.
    skip_root = skip_root or not (parameters or skip_failed)
    return BracketRules(_stored_parameters(parameters), skip_failed, skip_root)


def _cutoff(gold: Answer, settings: Settings) -> str:
    parameters = rules_for(settings).parameters
    short = sentence_length(tree_of(gold.trees), parameters) <= parameters.cutoff
    return f"0-{parameters.cutoff}" if short else f"{parameters.cutoff + 1}+"


def _trees(layers: Iterable[LayerAnswers]) -> Iterator[ParseTree]:
    return (tree for layer in layers for answer in layer.answers for tree in answer.trees if tree != NO_PARSE)


def word_extents(words: Iterable[str], text: str) -> list[Extent]:
    """Where each of a row of words lies in the text. One that the text lacks has no width."""
    extents, end = [], 0
    for word in words:
        start = len(text) - len(text[end:].lstrip())
        found_at = text.find(word, start)
        start, end = (found_at, found_at + len(word)) if found_at >= 0 else (start, start)
        extents.append((start, end))
    return extents


def bracket_pairs(match: TreeMatch) -> list[tuple[ScoredBracket | None, ScoredBracket | None, ScoredBracket]]:
    """The gold's bracket, the system's, and whichever of them is there, in the order of the text."""
    pairs: list[tuple[ScoredBracket | None, ScoredBracket | None, ScoredBracket]] = [
        *((bracket, bracket.partner, bracket) for bracket in match.gold),
        *((None, bracket, bracket) for bracket in match.system if bracket.partner is None),
    ]
    return sorted(pairs, key=lambda pair: (pair[2].extent[0], -pair[2].extent[1]))


def _places(tree: ParseTree, match: TreeMatch, text: str) -> list[Extent]:
    """Where each word that counts lies in the text."""
    words = ["" if leaf.tag == TRACE else leaf.text for leaf in tree.leaves]
    extents = word_extents(words, text)
    return [extents[index] for index in match.gold_words]


def _span(bracket: ScoredBracket, places: Sequence[Extent]) -> Extent:
    return places[bracket.extent[0]][0], places[bracket.extent[1] - 1][1]


class Constituency(Task):
    name = "constituency"
    title = "Constituency parses"
    icon = "sitemap-outline"
    goal = "Score a constituency parser"
    description = "Check its bracketed trees against a treebank, as EVALB does."
    inputs = "a treebank of bracketed trees, and then each parser's output"
    item_noun = "sentence"
    kinds = (TREES,)
    formats = (BRACKETS, TREE_TABLE)
    headline = "bracket_f1"
    slices = ("cutoff",)
    derived_fields = MappingProxyType({"cutoff": _cutoff})
    extra_metrics = CROSSING_METRICS
    options = (
        Option(
            "parameters",
            "EVALB parameters",
            "A parameter file of EVALB, which says what is left out. By default the Collins settings.",
            read_file=lambda source: _read_parameters(source).text,
        ),
        Option(
            "skip_failed",
            "Skip failed parses",
            "As EVALB does, leave out the sentences with no parse, other words or mistagged punctuation.",
            "no",
            SWITCH,
        ),
        Option(
            "skip_root",
            "Always leave out the root",
            "Leave out the bracket around each tree also with a parameter file or with skipped failures.",
            "no",
            SWITCH,
        ),
    )

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        rules = rules_for(scoring.settings)
        trees = _trees([*scoring.golds, *scoring.systems])
        labels = {label for tree in trees for label in tree.labels[int(root_label(tree) is not None) :]}
        labels |= _counted_roots(scoring, rules)
        counting = set(map(bare_label, labels)) - rules.parameters.deleted_brackets
        reported = sorted({reported_label(label, rules) for label in counting} - {""})
        with_crossing = scoring.asks_for(*CROSSING_METRICS)
        return [BracketMeasure(rules, reported, with_crossing)]

    def warnings(self, scoring: ScoringInput) -> list[str]:
        rules = rules_for(scoring.settings)
        if not (roots := sorted(_counted_roots(scoring, rules))):
            return []
        return [
            f"The bracket around each tree ({', '.join(root or 'with no label' for root in roots)}) counts, "
            "as in EVALB, since the parameters do not delete it. Published scores usually "
            f"leave it out{flag('--skip-root')}.",
            *(
                f"{name}: Its root is not written as the gold's is, and counts as an error in each such tree."
                for name in _with_other_roots(scoring, rules)
            ),
        ]

    def can_be_gold(self, answer: Answer, settings: Settings) -> bool:
        return bool(tree_of(answer.trees).leaves)

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        return align_trees(items, incoming)

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        rules, text = rules_for(settings), case.item.text
        gold, system, match = tree_of(case.gold.trees), tree_of(case.answer.trees), match_case(case, rules)
        findings = []
        if match.failure:
            words = sentence_of(system).text if match.failure == OTHER_WORDS else ""
            findings.append(Finding(match.failure, gold=sentence_of(gold).text, answer=words))
        if is_skipped(case, match, rules):
            return findings
        places = _places(gold, match, text)
        for *sides, bracket in bracket_pairs(match):
            start, end = _span(bracket, places)
            shown = [text[start:end] if side else "" for side in sides]
            labels = [reported_label(side.label, rules) if side else "" for side in sides]
            findings.append(Finding(bracket.verdict, start, end, *shown, *labels))
        for place in match.wrong_tags:
            leaves = gold.leaves[match.gold_words[place]], system.leaves[match.system_words[place]]
            findings.append(Finding(WRONG_TAG, *places[place], *(f"({tag} {word})" for tag, word in leaves)))
        return sorted(findings, key=lambda finding: finding.start or 0)

    def show(self, item: Item, answer: Answer) -> str:
        return " ".join(tree.bracketed for tree in answer.trees)

    def answer_table(self, scoring: ScoringInput) -> Table:
        rules, rows = rules_for(scoring.settings), list[list[Cell]]()
        columns = [*BRACKET_COLUMNS, *(VERDICT_COLUMNS if scoring.golds else ())]
        for _, lead, case in scoring.table_cases():
            if case.answer.trees or case.gold.trees:
                whole = [case.item.text, self.show(case.item, case.answer)]
                for record in _bracket_records(case, rules) or [{}]:
                    rows.append([*lead, *map(record.get, columns), *whole])
                    whole = ["", ""]
        return Table(["id", "layer", "role", *columns, "text", "tree"], rows)


def _counted_roots(scoring: ScoringInput, rules: BracketRules) -> set[str]:
    return _roots_in([*scoring.golds, *(scoring.systems if rules.skip_failed else ())], rules)


def _with_other_roots(scoring: ScoringInput, rules: BracketRules) -> list[str]:
    """The systems that lose brackets only because each tool writes the root in its own way."""

    def labels(layers: Sequence[LayerAnswers]) -> set[str]:
        return {reported_label(root, rules) for root in _roots_in(layers, rules)}

    if not rules.skip_failed:
        return []
    expected = labels(scoring.golds)
    return [s.layer.name for s in scoring.systems if any(_trees([s])) and labels([s]) != expected]


def _roots_in(layers: Sequence[LayerAnswers], rules: BracketRules) -> set[str]:
    roots = {root_label(tree) for tree in _trees(layers) if not rules.skip_root}
    return {root for root in roots if root is not None} - rules.parameters.deleted_brackets


def _bracket_records(case: Case, rules: BracketRules) -> list[dict[str, Cell]]:
    """A row for each bracket that counts, of the answer or of the gold if there is one."""
    judged = bool(case.gold.trees)
    reference = tree_of((case.gold if judged else case.answer).trees)
    match = match_trees(reference, tree_of(case.answer.trees), rules)
    records: list[dict[str, Cell]] = [{"verdict": match.failure}] if match.failure and judged else []
    places = _places(reference, match, case.item.text)
    for gold, system, bracket in () if is_skipped(case, match, rules) else bracket_pairs(match):
        start, end = _span(bracket, places)
        record: dict[str, Cell] = {"label": system.label if system else None, "start": start, "end": end}
        record["words"] = case.item.text[start:end]
        if judged:
            record |= {"gold_label": gold.label if gold else None, "verdict": bracket.verdict}
        records.append(record)
    return records


TASK = Constituency()
