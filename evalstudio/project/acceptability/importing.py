"""Importing a survey tool's ratings or forced choices as a study, and a table of word frequencies."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.field_values import FieldValue
from evalstudio.core.conditions import is_suite_item
from evalstudio.core.datasets import Field, FieldType, Subject
from evalstudio.core.items import Item
from evalstudio.core.rating_studies import CONDITION, ITEM, OTHER_CONDITION
from evalstudio.core.results import counted
from evalstudio.core.text.unicode_forms import in_form
from evalstudio.formats.acceptability import SurveyRating, read_frequencies, read_survey_ratings
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.marked_texts import left_out_note
from evalstudio.project.acceptability import studies
from evalstudio.project.acceptability.responses import study_answers
from evalstudio.project.acceptability.studies import FILLER, GRAMMATICAL, UNGRAMMATICAL
from evalstudio.store.store import Store
from evalstudio.store.word_frequencies import put_frequencies

_QUESTIONS = {
    studies.RATING: Field("acceptability", subject=Subject.ITEM, type=FieldType.NUMBER),
    studies.CHOICE: Field("better sentence", ("1", "2"), subject=Subject.ITEM),
}
_PAIR_CONDITIONS = {
    **dict.fromkeys(("good", "gram", "acceptable", "sentencegood"), GRAMMATICAL),
    **dict.fromkeys(
        ("bad", "ungram", "unacceptable", "sentencebad", "foil", "ungrammatical1"), UNGRAMMATICAL
    ),
}

_META = (ITEM, CONDITION, OTHER_CONDITION)
_Trial = tuple[str, ...]
"""The text and the values of `_META`. A filler has no item, and only a choice has another condition."""


def import_frequencies(store: Store, dataset: str, source: Source) -> list[str]:
    """Replace the dataset's table of word frequencies. Returns notes."""
    studies.rated_items(store, dataset)
    counts = read_frequencies(source)
    put_frequencies(store, dataset, source.path.name, counts)
    return [f"Imported the frequencies of {counted(len(counts), 'word')}.", *left_out_note(source.left_out)]


def import_ratings(store: Store, dataset: str, source: Source) -> list[str]:
    """Add a table as a study, in place of an earlier download of the same survey. Returns notes."""
    items, rows = studies.rated_items(store, dataset), read_survey_ratings(source)
    method = studies.CHOICE if isinstance(rows[0].value, str) else studies.RATING
    (ratings, notes), question = _matched(items, rows, source), _QUESTIONS[method]
    new = {(rater, trial, value) for (rater, trial), value in ratings.items()}
    with store.step(f"Import {source.path.name}"):
        for study in studies.studies_of(store, dataset):
            if store.fields.all(study.name) != [question]:
                continue
            old = {
                (rater, (trial.text, *(trial.meta.get(name, "") for name in _META)), value)
                for rater, trial, value in study_answers(store, study.name)[0]
            }
            if new <= old:
                raise source.error(
                    f"These ratings are all in {study.name} already", remedy="Nothing was added."
                )
            if old <= new:
                store.datasets.remove(study.name)
                notes.append(f"They replace {study.name}, all of whose ratings they repeat.")
            elif again := {rating[0] for rating in old} & {rating[0] for rating in new}:
                notes.append(
                    f"{study.name} also has raters such as {min(again)}, who count as other people. "
                    "If this file corrects that one, remove that dataset."
                )
        trials = list(dict.fromkeys(trial for _, trial in ratings))
        items = [
            Item(text, meta={name: value for name, value in zip(_META, values, strict=True) if value})
            for text, *values in trials
        ]
        name, stored = studies.add_study(store, dataset, source.path.stem, method, question, items)
        ids = {trial: item.id for trial, item in zip(trials, stored, strict=True)}
        answers: defaultdict[str, dict[int, Answer]] = defaultdict(dict)
        for (rater, trial), value in ratings.items():
            spelt = repr(value).removesuffix(".0")
            answers[rater][ids[trial]] = Answer(field_values=(FieldValue(question.name, spelt),))
        for rater, own in answers.items():
            store.answers.put_many(name, rater, own)
    fillers = sum(not trial[1] for _, trial in ratings)
    done = f"Imported {counted(len(ratings), method)} by {counted(len(answers), 'rater')}"
    done += f", {fillers:,} of them of fillers." if fillers else "."
    return [done, *notes, *left_out_note(source.left_out)]


def _matched(
    items: Sequence[Item], rows: Sequence[SurveyRating], source: Source
) -> tuple[dict[tuple[str, _Trial], float], list[str]]:
    sentences = {in_form(item.key): (item.key, studies.sentences_of(item)) for item in items}
    spellings = {} if is_suite_item(items[0]) else _PAIR_CONDITIONS
    ratings: dict[tuple[str, _Trial], float] = {}
    lines: dict[tuple[str, _Trial], int] = {}
    unknown: dict[str, None] = {}
    for row in rows:
        key, own = sentences.get(row.item) or sentences.get(row.item.removesuffix(".0")) or ("", {})
        given = row.condition or str(row.value) * isinstance(row.value, str)
        name, value = _condition(given, own, spellings), row.value
        # A suite's own condition may have such a name, as in a study of fillers and gaps.
        marks = f"{row.type} {'' if name else given}".casefold()
        if "practice" in marks:
            source.leave_out("practice trials")
            continue
        if row.type.casefold().startswith("fill") or (not name and "fill" in marks) or not key:
            if "fill" not in marks:
                unknown[row.item] = None
            if isinstance(value, str):
                source.leave_out("choices between fillers")
                continue
            trial: _Trial = (row.sentence or f"Filler {row.item}, {row.condition}", "", FILLER, "")
        elif isinstance(value, str):
            shown, value = _choice(row, own, spellings, source)
            trial = (studies.trial_text([own[each] for each in shown]), key, *shown)
        elif not name:
            remedy = f"Write one of {', '.join(own)}, or filler."
            raise source.error(f"The item {key} has no condition {row.condition!r}", row.line, remedy)
        elif row.sentence and row.sentence.split() != in_form(own[name]).split():
            cause = f"The dataset's item {key}, {name}, is another sentence: {own[name][:80]!r}"
            raise source.error(cause, row.line, "Correct the item or the condition.")
        else:
            trial = (own[name], key, name, "")
        first = lines.setdefault((row.rater, trial), row.line)
        if (row.rater, trial) in ratings:
            cause = f"{row.rater} rated this sentence on line {first} too"
            raise source.error(cause, row.line, "Keep one rating, or give different people different names.")
        ratings[row.rater, trial] = value
    if not any(key for _, (_, key, *_) in ratings):
        remedy = f"Name items by the dataset's ids, such as {items[0].key}."
        raise source.error("None of its items is in the dataset", remedy=remedy)
    named = ", ".join(list(unknown)[:5]) + ("…" if len(unknown) > 5 else "")
    return ratings, [f"Taken for fillers, since the dataset has no such items: {named}."] if unknown else []


def _choice(
    row: SurveyRating, own: Mapping[str, str], spellings: Mapping[str, str], source: Source
) -> tuple[list[str], float]:
    """The two conditions between which the rater chose, and the number of the chosen one."""
    sides = bool(row.condition and row.other_condition)
    shown = (
        [_condition(name, own, spellings) for name in (row.condition, row.other_condition)]
        if sides
        else [*own]
    )
    if "" in shown or len(set(shown)) != 2:
        remedy = f"Give two of {', '.join(own)}, in the columns condition and other condition."
        raise source.error("It is not plain which two sentences were shown", row.line, remedy)
    texts = [in_form(own[name]) for name in shown]
    if row.sentence and row.sentence.split() not in [
        text.split() for text in (*texts, studies.trial_text(texts))
    ]:
        cause = f"The dataset's item {row.item} has other sentences, such as {texts[0][:80]!r}"
        raise source.error(cause, row.line, "Correct the item or the conditions.")
    answer = str(row.value)
    named = _condition(answer, own, spellings)
    numbers = [
        n for n, name in enumerate(shown, 1) if name == named or (sides and answer in (f"{n}", f"{n}.0"))
    ]
    if len(numbers) != 1:
        remedy = f"Write {' or '.join(shown)}, or the sentence. 1 or 2 needs both conditions' columns."
        raise source.error(f"It is not plain which sentence {answer[:80]!r} stands for", row.line, remedy)
    return shown, float(numbers[0])


def _condition(given: str, own: Mapping[str, str], spellings: Mapping[str, str]) -> str:
    """The item's condition of that name, however it is spelt, or sentence; empty if there is not just one."""
    if given in own:
        return given
    wanted = spellings.get(plain_name(given), plain_name(given))
    alike = [
        name for name in own if plain_name(name) == wanted or in_form(own[name]).split() == given.split()
    ]
    return alike[0] if len(alike) == 1 else ""
