"""Minimal pairs: does a language model prefer the grammatical sentence to its foils?"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from statistics import fmean

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.reading_pieces import split_reading
from evalstudio.annotations.readings import READINGS, Reading
from evalstudio.core.conditions import PHENOMENON, condition_texts, conditions_of, prediction_of
from evalstudio.core.conventions import CHOICES, recorded_settings
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item, item_name
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.pairs.grew_tse import GREW_TSE
from evalstudio.formats.pairs.lines import PAIR_LINES
from evalstudio.formats.pairs.scores import PAIR_SCORES
from evalstudio.formats.pairs.table import BLIMP, MULTIBLIMP, PAIR_TABLE, foil_cells
from evalstudio.formats.pairs.token_table import TOKEN_COLUMNS, TOKEN_TABLE, WORD_COLUMNS
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.pairs import FURTHER, PairMeasure, PairVerdict, preference
from evalstudio.tasks.aligning.alignment import Alignment, align_items, at_places
from evalstudio.tasks.task import Option, ScoringInput, Task


class Pairs(Task):
    name = "pairs"
    title = "Minimal pairs"
    icon = "scale-balance"
    goal = "Test a model on sentence pairs"
    description = "See where it prefers the ungrammatical one, word by word."
    inputs = "pairs of a grammatical and an ungrammatical sentence"
    item_noun = "pair"
    kinds = (READINGS,)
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
        chance = fmean([prediction_of(item).chance for item in scoring.corpus.items] or [0.5])
        further = scoring.asks_for(*FURTHER)
        return [
            PairMeasure(chance, skip_identical=scoring.settings.get("identical") == "skip", further=further)
        ]

    def warnings(self, scoring: ScoringInput) -> list[str]:
        targets = any(system.layer.meta.get("method") == "target" for system in scoring.systems)
        return convention_warnings(scoring, [n for n in (*CHOICES, "top") if targets or n != "boundary"])

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        """Scores belong to exact sentences, and one sentence can have many foils, so all must be equal."""
        if not any(item.text for item in incoming.items):
            return _align_scores(items, incoming)
        places: dict[int, int] = {}
        identities: tuple[Callable[[Item], Hashable], ...] = (
            lambda item: (item.key, condition_texts(item)),
            lambda item: (condition_texts(item), item.meta.get(PHENOMENON), item.meta.get("paradigm")),
            condition_texts,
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
        outcome = preference(case.item, case.answer)
        if outcome.verdict is PairVerdict.IDENTICAL and settings.get("identical") == "skip":
            return []
        conditions = conditions_of(case.item)
        good = conditions[prediction_of(case.item).favoured]
        preferred = "" if outcome.preferred is None else conditions[outcome.preferred].form
        kind = MATCH if outcome.credited else "prefers the foil" if preferred else str(outcome.verdict)
        start, end = good.target or (None, None)
        return [Finding(kind, start, end, good.form, good.form if outcome.credited else preferred)]

    def show(self, item: Item, answer: Answer) -> str:
        """The sentence that the model prefers."""
        outcome = preference(item, answer)
        if outcome.preferred is not None:
            return condition_texts(item)[outcome.preferred]
        return "" if outcome.verdict is PairVerdict.NOT_RUN else f"({outcome.verdict})"

    def item_columns(self, case: Case) -> dict[str, Cell]:
        outcome = preference(case.item, case.answer)
        return {
            **foil_cells(case.item, case.answer),
            "surprisal_grammatical": outcome.grammatical,
            "surprisal_ungrammatical": outcome.ungrammatical,
            "verdict": str(outcome.verdict),
            "problem": outcome.problem,
        }

    def answer_table(self, scoring: ScoringInput) -> Table:
        """A row for each token of each sentence, or for the sentence where its tokens are not known."""
        rows: list[tuple[Cell, ...]] = []
        for index, item in enumerate(scoring.corpus.items):
            conditions, (favoured, rivals) = conditions_of(item), prediction_of(item)
            for system in scoring.systems:
                answer = system.answers[index]
                verdict = str(preference(item, answer).verdict)
                readings = answer.readings or [Reading(None)] * len(conditions)
                for place, (condition, reading) in enumerate(zip(conditions, readings, strict=False)):
                    text = condition.text
                    role = ("yes", None) if place == favoured else ("no", rivals.index(place) + 1)
                    named = (item_name(item, index), system.layer.name, text, *role, condition.form)
                    tokens = _token_cells(text, reading) or [(None,) * (4 + len(WORD_COLUMNS))]
                    rows += [(*named, reading.surprisal, verdict, *token) for token in tokens]
        return Table((*TOKEN_COLUMNS, *WORD_COLUMNS), rows)


def _token_cells(text: str, reading: Reading) -> list[tuple[Cell, ...]]:
    """A word's surprisal stands beside its first token only, so that the column adds up."""
    boundary = "corrected" if reading.boundaries else "none"
    words = [
        (number, word.text, None if later or word.surprisal is None else round(word.surprisal, 6), boundary)
        for number, word in enumerate(split_reading(text, reading, words=True))
        for later in range(word.tokens)
    ]
    both = zip(reading.tokens, words, strict=True)
    return [(text[start:end], start, end, bits, *word) for (start, end, bits), word in both]


def convention_warnings(scoring: ScoringInput, settings: Sequence[str]) -> list[str]:
    """Where runs cannot be compared, since they differ in one of these settings or in their kind of model."""
    runs = [recorded_settings(system.layer.meta) for system in scoring.systems]
    differing = [name for name in settings if len({run[name] for run in runs if name in run}) > 1]
    # Each model has a start token of its own.
    starts = {(run.get("model"), run["start_token"]) for run in runs if "start_token" in run}
    differing += ["start_token"] if len(starts) > len(dict(starts)) else []
    warning = f"These runs differ in convention ({', '.join(differing)}), which alone changes scores."
    warnings = [warning] if differing else []
    if len({run["kind"] for run in runs if "kind" in run}) > 1:
        warnings.append("A masked model's surprisal is not on a causal model's scale: compare accuracy only.")
    return warnings


def _align_scores(items: Sequence[Item], incoming: Corpus) -> Alignment:
    alignment = align_items(items, incoming, lambda answer, source, target: answer)
    if alignment.unmatched:
        index = alignment.unmatched[0]
        cause = f"The dataset has no pair with the id {incoming.items[index].key!r}, or the id comes twice"
        raise InputError(cause, incoming.file, incoming.line(index), "Correct the id, or add the sentences.")
    for system in alignment.layers:
        for item, answer in zip(items, system.answers, strict=True):
            if answer.readings and len(answer.readings) != len(condition_texts(item)):
                cause = (
                    f"The pair {item.key} does not have {len(answer.readings)} sentences, one for each score"
                )
                remedy = "Number the foils' columns: surprisal_ungrammatical_1, surprisal_ungrammatical_2."
                raise InputError(cause, incoming.file, remedy=remedy)
    return alignment


TASK = Pairs()
