"""Short answers: a question is answered by a text, and the gold lists the texts that it accepts."""

from collections.abc import Collection, Sequence

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.choices import choice_texts
from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.core.scores import MATCH, Finding, Metric
from evalstudio.core.tables import Cell, Table
from evalstudio.core.text.extraction import PATTERN, RULES, WHOLE, Extraction, number_value
from evalstudio.formats.choices.table import RECORDS, TABLE
from evalstudio.formats.files.source import Source
from evalstudio.formats.harness.finding import LOG_FORMATS, by_benchmark, log_format, with_logs_listed
from evalstudio.formats.human.judgment_table import JUDGMENT_TABLE
from evalstudio.formats.human.preferences import PREFERENCES
from evalstudio.formats.human.rating_table import RATING_TABLE
from evalstudio.formats.questions import ANSWER_LINES, accepted_cell
from evalstudio.formats.squad import SQUAD
from evalstudio.metrics import short_answers
from evalstudio.metrics.choices import ACCURACY
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.short_answers import AnswerMatch, compare_answer
from evalstudio.metrics.worked_answers import (
    NOTHING_EXTRACTED,
    NUMBER_MATCH,
    NumberMatch,
    accepted_numbers,
    accepted_parts,
    gold_rule,
    number_place,
)
from evalstudio.tasks import choices
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.task import UNICODE, Option, ScoringInput
from evalstudio.tasks.writing import WritingTask

_NUMERIC = "numeric"
"""Among the settled settings: answers are right or wrong by their number."""


def extraction_of(settings: Settings) -> Extraction:
    rule, pattern = settings.get("extract"), settings.get(PATTERN, "")
    if rule == PATTERN and not pattern:
        raise InputError("The rule pattern has no pattern", remedy=r"Give one, such as Answer: (\w+)")
    return Extraction(rule or (PATTERN if pattern else WHOLE), pattern)


def answer_place(text: str, settings: Settings) -> tuple[int, int] | None:
    """The part of a response that decides its verdict, under settled settings."""
    extraction = extraction_of(settings)
    return number_place(text, extraction) if settings.get(_NUMERIC) else extraction.place(text)


class ShortAnswers(WritingTask):
    name = "answers"
    title = "Short answers"
    icon = "comment-question-outline"
    goal = "Score a model's answers"
    description = "Check its answers to questions against the accepted ones, or judge them side by side."
    inputs = "a table of questions and answers, or lm-eval's logs"
    item_noun = "question"
    formats = (TABLE, RECORDS, SQUAD, ANSWER_LINES, PREFERENCES, RATING_TABLE, JUDGMENT_TABLE, *LOG_FORMATS)
    options = (
        Option(
            "normalise",
            "Normalise",
            "plain works in any language; squad follows that benchmark, and drops a, an and the.",
            short_answers.PLAIN,
            (short_answers.PLAIN, short_answers.SQUAD),
        ),
        UNICODE,
        Option(
            "extract",
            "Extract",
            "The rule that takes the answer out of a worked response, and out of worked gold. Unless one is "
            "chosen, it follows the gold's form: a number, #### or \\boxed{}.",
            choices=(WHOLE, *RULES, PATTERN),
        ),
        Option(
            PATTERN,
            "Pattern",
            "A regular expression that finds the answer. Its last match counts, or that match's first group.",
        ),
    )
    headline = "normalised_match"
    extra_metrics = (NUMBER_MATCH,)
    log_format = staticmethod(log_format)
    with_logs_listed = staticmethod(with_logs_listed)
    by_benchmark = staticmethod(by_benchmark)

    def settled(self, scoring: ScoringInput) -> Settings:
        settings = dict(scoring.settings)
        accepted = [answer.texts for gold in scoring.golds for answer in gold.answers if answer.texts]
        if not (settings.get("extract") or settings.get(PATTERN)):
            settings["extract"] = gold_rule([texts[0] for texts in accepted])
        extraction = extraction_of(settings)
        parts = (extraction.answer(text) or text for texts in accepted for text in texts)
        numeric = accepted and all(number_value(part) is not None for part in parts)
        return settings | {_NUMERIC: "yes" if numeric else ""}

    def headline_among(self, metrics: Collection[str]) -> str:
        first = next(iter(metrics))
        return first if first in (NUMBER_MATCH.name, ACCURACY.name) else super().headline_among(metrics)

    def offered_extras(self, scoring: ScoringInput) -> Sequence[Metric]:
        items = scoring.corpus.items
        return () if items and all(map(choice_texts, items)) else self.extra_metrics

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        settings = self.settled(scoring)
        extraction = extraction_of(settings)
        of_choices = choices.choice_measures(scoring, extraction)
        if of_choices and all(map(choice_texts, scoring.corpus.items)):
            return of_choices
        words = AnswerMatch(settings["normalise"], settings[UNICODE.name], extraction)
        numeric = settings[_NUMERIC] or scoring.asks_for(NUMBER_MATCH)
        return [*of_choices, NumberMatch(extraction), words] if numeric else [*of_choices, words]

    def warnings(self, scoring: ScoringInput) -> list[str]:
        bare = sum(answer.done and not answer.texts for gold in scoring.golds for answer in gold.answers)
        return [f"Left out, since they have no accepted answer: {counted(bare, 'question')}."] if bare else []

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        extraction = extraction_of(settings)
        if choice_texts(case.item):
            return choices.choice_findings(case, extraction)
        if not (accepted := accepted_parts(case, extraction)):
            return []
        place = answer_place(case.answer.text, settings)
        given = case.answer.text[slice(*place)] if place else case.answer.text
        if not (case.answer.texts and place):
            kind = NOTHING_EXTRACTED if case.answer.texts else "unanswered"
        elif settings.get(_NUMERIC):
            kind = MATCH if number_value(given) in accepted_numbers(case, extraction) else "wrong"
        else:
            _, same, overlap = compare_answer(accepted, given, settings["normalise"], settings[UNICODE.name])
            kind = MATCH if same else "partly right" if overlap else "wrong"
        return [Finding(kind, gold=" | ".join(accepted), answer=given)]

    def show(self, item: Item, answer: Answer) -> str:
        return " | ".join(choices.shown_choice(item, text) for text in answer.texts)

    def align_file(self, source: Source, items: Sequence[Item], incoming: Corpus) -> Alignment:
        return choices.align_choices(source, items, incoming, self.align)

    def text_table(self, scoring: ScoringInput) -> Table:
        writers, settings = scoring.systems, self.settled(scoring)
        if any(map(choice_texts, scoring.corpus.items)):
            return choices.choice_table(
                scoring, extraction_of(settings), lambda case: self.findings(case, settings)
            )
        most = max((len(answer.texts) for gold in scoring.golds for answer in gold.answers), default=0)
        rows: list[tuple[Cell, ...]] = []
        for index, item in enumerate(scoring.corpus.items):
            golds = tuple(gold.answers[index] for gold in scoring.golds)
            texts = list(map(accepted_cell, golds[0].texts)) if golds else []
            expected = (*texts, *[None] * most)[:most]
            if not writers:
                rows.append((item.key, item.text, *expected))
            for system in writers:
                case = Case(item, golds if system.is_scored_on(index) else (), system.answers[index])
                verdict = next((finding.kind for finding in self.findings(case, settings)), None)
                text = self.show(item, case.answer) if case.answer.texts else None
                rows.append((item.key, system.layer.name, item.text, *expected, text, verdict))
        names = [f"expected_{number}" if number > 1 else "expected" for number in range(1, most + 1)]
        if not writers:
            return Table(("id", "question", *names), rows)
        return Table(("id", "system", "question", *names, "prediction", "verdict"), rows)


TASK = ShortAnswers()
