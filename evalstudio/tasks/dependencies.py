"""Dependency parses: a tree over each sentence."""

from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.words import WORDS, Word
from evalstudio.core.datasets import Role, Settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.treebanks.parses import PARSES
from evalstudio.formats.treebanks.word_table import WORD_COLUMNS, WORD_TABLE
from evalstudio.metrics.dependencies import (
    CONTINUES,
    PARTS,
    DependencyMeasure,
    Node,
    align_words,
    relation_of,
    verdicts,
)
from evalstudio.metrics.measure import Case, Measure
from evalstudio.tasks.aligning.alignment import Alignment, align_items
from evalstudio.tasks.aligning.offset_mapping import AlignmentError
from evalstudio.tasks.aligning.resegmenting import CharacterStream, first_difference, resegment
from evalstudio.tasks.task import ScoringInput, Task

WRONG_HEAD, WRONG_RELATION, MISSED, EXTRA = "wrong head", "wrong relation", "missed word", "extra word"

_TAGS = {"upos": "upos", "xpos": "xpos", "ufeats": "feats", "lemmas": "lemma"}
"""The scores of single columns, and the column of each."""
_COMPARED = WORD_COLUMNS[:8]


def attachment(node: Node) -> str:
    """`nsubj of sleep`."""
    if node.word.head == "0":
        return node.word.deprel
    return f"{node.word.deprel} of {node.parent.word.form if node.parent else 'a word in another sentence'}"


def arc_verdict(gold: Node) -> str:
    correct = verdicts(gold)
    if not correct:
        return MISSED
    return MATCH if correct["las"] else WRONG_RELATION if correct["uas"] else WRONG_HEAD


def wrong_columns(gold: Node) -> list[str]:
    correct = verdicts(gold)
    return [column for name, column in _TAGS.items() if correct and not correct[name]]


class Dependencies(Task):
    name = "dependencies"
    title = "Dependency parses"
    icon = "file-tree-outline"
    goal = "Score a dependency parser"
    description = "Check its trees and tags against a treebank."
    inputs = "a treebank in CoNLL-U, and then each parser's output"
    item_noun = "sentence"
    kinds = (WORDS,)
    formats = (PARSES, WORD_TABLE)
    headline = "las"
    extra_metrics = PARTS

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        for gold in scoring.golds:
            if any(CONTINUES in answer.meta for answer in gold.answers) or any(
                answer.words and answer.words[-1].end > len(item.text)
                for item, answer in zip(scoring.corpus.items, gold.answers, strict=True)
            ):
                raise InputError(
                    f"The sentences of {gold.layer.name} cross the dataset's, so it cannot be the gold",
                    remedy="Import it first, into a new dataset.",
                )
        answers = (answer for layer in (*scoring.golds, *scoring.systems) for answer in layer.answers)
        relations = sorted({relation_of(word) for answer in answers for word in answer.words} - {"_"})
        return [DependencyMeasure(relations, scoring.asks_for(*PARTS))]

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        alignments, unmatched = [], set[int]()
        for layer in incoming.layers:
            answered = [index for index, answer in enumerate(layer.answers) if answer is not NO_ANSWER]
            alignments.append(self._align_layer(items, replace(incoming, layers=[layer]).subset(answered)))
            unmatched.update(answered[index] for index in alignments[-1].unmatched)
        notes = list(dict.fromkeys(note for alignment in alignments for note in alignment.notes))
        return Alignment(
            [alignment.layers[0] for alignment in alignments], sorted(unmatched), alignments[0].method, notes
        )

    def _align_layer(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        source, target = CharacterStream(incoming.items), CharacterStream(items)
        [layer] = incoming.layers
        if (shift := target.find(source)) is not None:
            return Alignment(
                [replace(layer, answers=resegment(layer.answers, source, target, shift))], (), "text"
            )
        # Whole sentences may be left out or reordered. Only gold may bring others.
        known = set(target.texts)
        fitting = [text in known for text in source.texts]
        role = layer.layer.role
        if not all(fitting) and (role is Role.SYSTEM or (role is None and 2 * sum(fitting) > len(fitting))):
            raise first_difference(incoming, source, target)
        if all(fitting):
            return align_items(items, incoming, self.carry)
        # The file adds sentences. Treebanks repeat short ones, so a known text under a new id is new too.
        keys = {"", *(item.key for item in items)}
        old = [index for index, item in enumerate(incoming.items) if fitting[index] and item.key in keys]
        alignment = align_items(items, incoming.subset(old), self.carry)
        matched = set(old).difference(old[index] for index in alignment.unmatched)
        return replace(alignment, unmatched=[index for index in range(len(fitting)) if index not in matched])

    def carry(self, answer: Answer, source: Item, target: Item) -> Answer:
        source_stream, target_stream = CharacterStream([source]), CharacterStream([target])
        if source_stream.text != target_stream.text:
            raise AlignmentError("its characters are not the dataset's")
        return resegment([answer], source_stream, target_stream, 0)[0]

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        gold, answer = align_words(case.gold, case.answer)
        findings = []
        for node in gold:
            word, aligned = node.word, node.aligned
            findings.append(
                Finding(
                    arc_verdict(node),
                    word.start,
                    word.end,
                    f"{word.form}: {attachment(node)}",
                    f"{aligned.word.form}: {attachment(aligned)}" if aligned else "",
                    node.relation,
                    aligned.relation if aligned else "",
                )
            )
            for column in wrong_columns(node) if aligned else ():
                values = (f"{word.form}: {getattr(side.word, column)}" for side in (node, aligned) if side)
                findings.append(Finding(f"wrong {column}", word.start, word.end, *values))
        for node in answer:
            if node.aligned is None:
                start, end = (min(offset, len(case.item.text)) for offset in (node.word.start, node.word.end))
                shown = f"{node.word.form}: {attachment(node)}"
                findings.append(Finding(EXTRA, start, end, answer=shown, answer_label=node.relation))
        return sorted(findings, key=lambda finding: finding.start or 0)

    def show(self, item: Item, answer: Answer) -> str:
        words = (word for word in answer.words if word.number.isdigit())
        return " ".join(f"{word.form}/{word.upos}/{word.head}/{word.deprel}" for word in words)

    def answer_table(self, scoring: ScoringInput) -> Table:
        rows: list[list[Cell]] = []
        for _, lead, case in scoring.table_cases():
            expected, predicted = align_words(case.gold, case.answer)
            gold_of = {id(node.word): node.aligned for node in predicted}
            pairs = [(word, gold_of.get(id(word))) for word in case.answer.words]
            text = case.item.text
            for word, gold_node in [*pairs, *((None, node) for node in expected if node.aligned is None)]:
                row = [*lead, *_cells(word, WORD_COLUMNS)]
                if scoring.golds:
                    extra = case.gold.done and id(word) in gold_of
                    row += _cells(gold_node.word if gold_node else None, _COMPARED)
                    row.append(arc_verdict(gold_node) if gold_node else EXTRA if extra else None)
                    row.append(" ".join(wrong_columns(gold_node)) if gold_node else None)
                rows.append([*row, text])
                text = ""
        judged = (
            [*(f"gold_{name}" for name in _COMPARED), "verdict", "wrong_columns"] if scoring.golds else []
        )
        return Table(["sentence", "layer", "role", *WORD_COLUMNS, *judged, "text"], rows)


def _cells(word: Word | None, columns: Sequence[str]) -> list[Cell]:
    return [getattr(word, column) if word else None for column in columns]


TASK = Dependencies()
