"""What the task of short answers does with questions that have choices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.choices import choice_letter, choice_letters, choice_texts
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.core.text.extraction import Extraction
from evalstudio.formats.choices.naming import Pick, picked_letters
from evalstudio.formats.choices.table import system_cells
from evalstudio.formats.files.source import Source
from evalstudio.metrics.choices import (
    NORMALISED_ACCURACY,
    ChoiceAccuracy,
    NormalisedAccuracy,
    picked_choice,
    right_choices,
)
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.worked_answers import NOTHING_EXTRACTED
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.task import ScoringInput


def choice_measures(scoring: ScoringInput, extraction: Extraction) -> list[Measure]:
    if not (sizes := [len(texts) for texts in map(choice_texts, scoring.corpus.items) if texts]):
        return []
    chance = fmean(1 / size for size in sizes)
    without = [each.layer.name for each in scoring.systems if not any(a.likelihoods for a in each.answers)]
    normalised = len(without) < len(scoring.systems) or scoring.asks_for(NORMALISED_ACCURACY)
    return [ChoiceAccuracy(extraction, chance), *[NormalisedAccuracy(without, chance)] * normalised]


def shown_choice(item: Item, text: str) -> str:
    """A bare letter with its choice's text, and anything else as it is."""
    choices = dict(zip(choice_letters(item), choice_texts(item), strict=True))
    return f"{text}. {choices[text]}" if text in choices else text


def choice_findings(case: Case, extraction: Extraction) -> list[Finding]:
    if not (right := right_choices(case)):
        return []
    gold = " | ".join(shown_choice(case.item, choice_letter(index)) for index in right)
    if not (picked := picked_choice(case.item, case.answer.text, extraction)):
        return [
            Finding(
                NOTHING_EXTRACTED if case.answer.texts else "unanswered", gold=gold, answer=case.answer.text
            )
        ]
    answer = shown_choice(case.item, choice_letter(picked[0]))
    return [Finding(MATCH if picked[0] in right else "wrong", gold=gold, answer=answer)]


def choice_table(
    scoring: ScoringInput, extraction: Extraction, findings: Callable[[Case], list[Finding]]
) -> Table:
    """A row for each question and system, with a column for each choice."""
    items = scoring.corpus.items
    letters = max(map(choice_letters, items), key=len)
    records: list[dict[str, Cell]] = []
    for index, item in enumerate(items):
        golds = tuple(gold.answers[index] for gold in scoring.golds)
        asked: dict[str, Cell] = {"question": item.text, **{f"choice_{letter}": None for letter in letters}}
        asked |= {f"choice_{choice_letter(n)}": text for n, text in enumerate(choice_texts(item))}
        asked |= {"answer_letter": "|".join(golds[0].texts)} if golds else {}
        if not scoring.systems:
            records.append({"id": item.key, **asked})
        for system in scoring.systems:
            case = Case(item, golds if system.is_scored_on(index) else (), system.answers[index])
            picked = picked_choice(item, case.answer.text, extraction)
            verdict = next((finding.kind for finding in findings(case)), None)
            outcome = {"picked": picked and choice_letter(picked[0]), "verdict": verdict}
            records.append(
                {
                    "id": item.key,
                    "system": system.layer.name,
                    **asked,
                    **outcome,
                    **system_cells(item, case.answer),
                }
            )
    return Table.of_records(records)


def align_choices(
    source: Source,
    items: Sequence[Item],
    incoming: Corpus,
    align: Callable[[Sequence[Item], Corpus], Alignment],
) -> Alignment:
    """Line a file up by `align`, and turn its answers into the letters that the dataset's choices have."""
    has_choices = [any(map(choice_texts, side)) for side in (items, incoming.items)]
    if not any(has_choices) or any(answer.judgments for layer in incoming.layers for answer in layer.answers):
        return align(items, incoming)
    # Each answer is replaced by its item's index, to see where that goes.
    indices = [Answer(texts=(str(index),)) for index in range(len(incoming.items))]
    marked = replace(incoming, layers=[replace(layer, answers=indices) for layer in incoming.layers])
    if all(has_choices):
        alignment = align(
            list(map(_with_choices, items)), replace(marked, items=list(map(_with_choices, marked.items)))
        )
        alignment = replace(alignment, items=())
    else:
        alignment = align(items, marked)
    places = {
        int(a.text): place for each in alignment.layers[:1] for place, a in enumerate(each.answers) if a.texts
    }
    revised = list(alignment.items or items)
    for index, place in places.items():
        if not choice_texts(revised[place]):
            revised[place] = replace(revised[place], parts=incoming.items[index].parts)
    layers = []
    for layer in incoming.layers:
        answers = [NO_ANSWER] * len(items)
        for index, place in places.items():
            answers[place] = _reordered(layer.answers[index], incoming, index, revised[place])
        if not has_choices[1]:
            gold = layer.layer.role is Role.GOLD
            given = [(place, incoming.line(n)) for n, place in places.items() if choice_texts(items[place])]
            cells = {place: "|".join(answers[place].texts) for place, _ in given}
            picks = {
                place: Pick(cells[place], items[place], line) for place, line in given if cells[place].strip()
            }
            for place, letters in zip(picks, picked_letters(source, list(picks.values()), gold), strict=True):
                if letters:
                    answers[place] = replace(answers[place], texts=letters if gold else letters[:1])
        layers.append(LayerAnswers(layer.layer, answers))
    return replace(alignment, layers=layers, items=revised)


def _with_choices(item: Item) -> Item:
    """Many questions read `Which is true?`, so only their choices tell them apart."""
    return replace(item, text="\n".join([item.text, *sorted(choice_texts(item))])) if item.text else item


def _reordered(answer: Answer, incoming: Corpus, index: int, target: Item) -> Answer:
    """The answer to a file's item, for the dataset's item, whose choices may be in another order."""
    theirs, ours = choice_texts(incoming.items[index]), choice_texts(target)
    if not (theirs and answer.texts) or theirs == ours:
        return answer
    if sorted(theirs) != sorted(ours):
        if len(theirs) == len(ours) and all(
            text == ours[n] or text not in ours for n, text in enumerate(theirs)
        ):
            return answer
        cause = f"Its choices are not those of the dataset's question {target.key!r}"
        raise InputError(
            cause, incoming.file, incoming.line(index), "Check that the file is for this dataset."
        )
    ranked = (sorted(range(len(texts)), key=texts.__getitem__) for texts in (theirs, ours))
    moved = dict(zip(*ranked, strict=True))
    picks = (picked_choice(incoming.items[index], text, Extraction()) for text in answer.texts)
    texts = (
        choice_letter(moved[pick[0]]) if pick else text
        for pick, text in zip(picks, answer.texts, strict=True)
    )
    likelihoods = sorted(
        (replace(each, choice=moved[each.choice]) for each in answer.likelihoods),
        key=lambda each: each.choice,
    )
    return replace(answer, texts=tuple(texts), likelihoods=tuple(likelihoods))
