"""Minimal pairs: does a language model prefer the grammatical sentence to its foils?"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from statistics import fmean

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.readings import Reading
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item, item_name
from evalstudio.core.pairs import CHOICES, PHENOMENON, pair_sentences, pair_texts
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.pairs.grew_tse import GREW_TSE
from evalstudio.formats.pairs.lines import PAIR_LINES
from evalstudio.formats.pairs.scores import PAIR_SCORES
from evalstudio.formats.pairs.table import BLIMP, MULTIBLIMP, PAIR_TABLE, foil_cells
from evalstudio.formats.pairs.token_table import TOKEN_COLUMNS, TOKEN_TABLE
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.pairs import FURTHER, PairMeasure, Verdict, preference
from evalstudio.tasks.aligning.alignment import Alignment, align_items, at_places
from evalstudio.tasks.task import Option, ScoringInput, Task


class Pairs(Task):
    name = "pairs"
    title = "Minimal pairs"
    icon = "scale-balance"
    description = "See where a language model prefers an ungrammatical sentence, word by word."
    item_noun = "pair"
    formats = (PAIR_TABLE, GREW_TSE, BLIMP, MULTIBLIMP, PAIR_SCORES, TOKEN_TABLE, PAIR_LINES)
    options = (
        Option(
            "identical",
            "Identical pairs",
            "Whether a pair whose sentences are the same counts as a tie, or is left out.",
            "count",
            ("count", "skip"),
        ),
    )
    headline = "accuracy"
    needs_gold = False
    slices = (PHENOMENON, "paradigm")
    extra_metrics = FURTHER
    spread = "surprisal_difference"

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        chance = fmean([1 / len(pair_texts(item)) for item in scoring.corpus.items] or [0.5])
        further = any(metric.name in scoring.metrics for metric in FURTHER)
        return [
            PairMeasure(chance, skip_identical=scoring.settings.get("identical") == "skip", further=further)
        ]

    def warnings(self, scoring: ScoringInput) -> list[str]:
        runs = [found.layer.meta for found in scoring.systems]
        differing = [
            name for name in (*CHOICES, "top") if len({run[name] for run in runs if name in run}) > 1
        ]
        # Each model has a start token of its own.
        starts = {(run.get("model"), run["start_token"]) for run in runs if "start_token" in run}
        differing += ["start_token"] if len(starts) > len(dict(starts)) else []
        warnings = [f"These runs differ in convention ({', '.join(differing)}), which alone changes scores."]
        warnings = warnings if differing else []
        if len({run["kind"] for run in runs if "kind" in run}) > 1:
            warnings.append(
                "A masked model's surprisal is not on a causal model's scale: compare accuracy only."
            )
        return warnings

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        """Scores belong to exact sentences, and one sentence can have many foils, so all must be equal."""
        if not any(item.text for item in incoming.items):
            return _align_scores(items, incoming)
        places: dict[int, int] = {}
        identities: tuple[Callable[[Item], Hashable], ...] = (
            lambda item: (item.key, pair_texts(item)),
            lambda item: (pair_texts(item), item.meta.get(PHENOMENON), item.meta.get("paradigm")),
            pair_texts,
        )
        # Without scores a file may bring a known pair under another heading, which is a new item.
        for identity in identities if incoming.layers else identities[:2]:
            free: defaultdict[Hashable, list[int]] = defaultdict(list)
            for place in sorted(set(range(len(items))) - set(places.values()), reverse=True):
                free[identity(items[place])].append(place)
            for index, item in enumerate(incoming.items):
                if index not in places and (waiting := free.get(identity(item))):
                    places[index] = waiting.pop()
        alignment = at_places(incoming, places, len(items), "text" if places else "")
        unmatched = alignment.unmatched
        notes = []
        if unmatched and incoming.layers:
            notes.append(
                f"{len(unmatched):,} of its pairs are not in the dataset as written (the first on line "
                f"{incoming.line(unmatched[0])}). They were added, and other models have no scores for them."
            )
        return replace(alignment, notes=notes)

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        chosen = preference(case.item, case.answer)
        if chosen.verdict is Verdict.IDENTICAL and settings.get("identical") == "skip":
            return []
        sentences = pair_sentences(case.item)
        good = sentences[0]
        preferred = sentences[chosen.foil].form if chosen.verdict is Verdict.WRONG else ""
        kind = MATCH if chosen.credited else "prefers the foil" if preferred else str(chosen.verdict)
        start, end = good.target or (None, None)
        return [Finding(kind, start, end, good.form, good.form if chosen.credited else preferred)]

    def show(self, item: Item, answer: Answer) -> str:
        """The sentence that the model prefers."""
        chosen = preference(item, answer)
        if chosen.verdict in (Verdict.CORRECT, Verdict.WRONG):
            return pair_texts(item)[0 if chosen.credited else chosen.foil]
        return "" if chosen.verdict is Verdict.NOT_RUN else f"({chosen.verdict})"

    def item_columns(self, case: Case) -> dict[str, Cell]:
        chosen = preference(case.item, case.answer)
        return {
            **foil_cells(case.item, case.answer),
            "surprisal_grammatical": chosen.grammatical,
            "surprisal_ungrammatical": chosen.ungrammatical,
            "verdict": str(chosen.verdict),
            "problem": chosen.problem,
        }

    def answer_table(self, scoring: ScoringInput) -> Table:
        """A row for each token of each sentence, or for the sentence where its tokens are not known."""
        rows: list[tuple[Cell, ...]] = []
        for index, item in enumerate(scoring.corpus.items):
            sentences = pair_sentences(item)
            for found in scoring.systems:
                answer = found.answers[index]
                verdict = str(preference(item, answer).verdict)
                readings = answer.readings or [Reading(None)] * len(sentences)
                for number, (one, reading) in enumerate(zip(sentences, readings, strict=False)):
                    named = (
                        item_name(item, index),
                        found.layer.name,
                        one.text,
                        "no" if number else "yes",
                        number or None,
                    )
                    tokens: list[tuple[Cell, ...]] = [
                        (one.text[start:end], start, end, bits) for start, end, bits in reading.tokens
                    ]
                    rows += [
                        (*named, one.form, reading.surprisal, verdict, *token)
                        for token in tokens or [(None, None, None, None)]
                    ]
        return Table(TOKEN_COLUMNS, rows)


def _align_scores(items: Sequence[Item], incoming: Corpus) -> Alignment:
    alignment = align_items(items, incoming, lambda answer, source, target: answer)
    if alignment.unmatched:
        index = alignment.unmatched[0]
        cause = f"The dataset has no pair with the id {incoming.items[index].key!r}, or the id comes twice"
        raise InputError(cause, incoming.file, incoming.line(index), "Correct the id, or add the sentences.")
    for found in alignment.layers:
        for item, answer in zip(items, found.answers, strict=True):
            if answer.readings and len(answer.readings) != len(pair_texts(item)):
                cause = (
                    f"The pair {item.key} does not have {len(answer.readings)} sentences, one for each score"
                )
                remedy = "Number the foils' columns: surprisal_ungrammatical_1, surprisal_ungrammatical_2."
                raise InputError(cause, incoming.file, remedy=remedy)
    return alignment


TASK = Pairs()
