"""Generated code: programs, and which tests each passed."""

import re
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.code.fenced_code import AS_GIVEN, EXTRACT, FENCED
from evalstudio.annotations.code.problems import (
    ALL_TESTS,
    TEST,
    outcome,
    passes,
    trials_by_sample,
    whole_program,
)
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.texts import TEXTS
from evalstudio.annotations.trials import TRIALS, Result, Trial
from evalstudio.core.datasets import Layer, Role, Settings
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.code.programs import COMPLETIONS, PROBLEMS, SAMPLES
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.programs import PassRates
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.aligning.offset_mapping import AlignmentError
from evalstudio.tasks.task import Option, ScoringInput, Task

_USUAL_KS = "1,10,100"


def _ks(scoring: ScoringInput) -> tuple[list[int], list[int]]:
    """The values of k for which some system has enough samples on every problem, and the others."""
    words = scoring.settings["k"].replace(",", " ").split()
    if not all(re.fullmatch(r"[1-9][0-9]{0,5}", word) for word in words):
        raise InputError(f"k cannot be {scoring.settings['k']!r}", remedy="Write whole numbers, as in 1,10.")
    fewest = [min((len(a.texts) for a in system.answers if a.texts), default=0) for system in scoring.systems]
    wanted, most = sorted(set(map(int, words))), max(fewest, default=0)
    return [k for k in wanted if k <= most], [k for k in wanted if k > most]


def _test_code(item: Item, trial: Trial) -> str:
    tests = item.parts_of(TEST)
    return tests[trial.test].text if 0 <= trial.test < len(tests) else ""


class Code(Task):
    name = "code"
    title = "Generated code"
    icon = "code-braces"
    goal = "Test a model's code"
    description = "Run generated Python programs against tests, in a sandbox."
    inputs = "problems with their tests, such as HumanEval's or MBPP's"
    item_noun = "problem"
    kinds = (TEXTS, TRIALS)
    formats = (PROBLEMS, SAMPLES)
    options = (
        Option("k", "k for pass@k", "The values of k for pass@k, with commas.", _USUAL_KS),
        Option(
            EXTRACT,
            "Extract code",
            "Whether code is taken out of a reply's Markdown fences when tests are run. "
            "With none, samples run as they are, as in HumanEval's harness.",
            FENCED,
            (FENCED, AS_GIVEN),
        ),
    )
    headline = "all_pass_rate"
    needs_gold = False

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        named = [re.fullmatch(r"pass@([1-9][0-9]{0,5})", name) for name in scoring.metrics]
        return [PassRates(sorted({*_ks(scoring)[0], *(int(match[1]) for match in named if match)}))]

    def warnings(self, scoring: ScoringInput) -> list[str]:
        left_out = [] if scoring.settings["k"] == _USUAL_KS else _ks(scoring)[1]
        notes = [f"pass@{k} is left out: it needs {k} samples for every problem." for k in left_out]
        for system in scoring.systems:
            # Results from elsewhere have no signature.
            signature, wanted = system.layer.meta.get("signature", ""), scoring.settings[EXTRACT]
            used = FENCED if f"{EXTRACT}:{FENCED}" in signature else AS_GIVEN
            if (
                signature
                and used != wanted
                and any(answer.trials for answer in system.answers)
                and any("```" in text for a in system.answers for text in a.texts)
            ):
                notes.append(
                    f"{system.layer.name} has Markdown fences, and was run with {EXTRACT} set to {used}. For "
                    f"{wanted}, keep that in the dataset's settings, "
                    f"and run the tests again{flag('--again')}."
                )
        return notes

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        if any(item.parts for item in incoming.items):
            return self._align_problems(items, incoming)
        alignment = super().align(items, incoming)
        strays = [incoming.items[index].key for index in alignment.unmatched]
        if not strays:
            return alignment
        note = f"Left out the samples for {counted(len(strays), 'problem')} not in the dataset ({strays[0]})."
        return replace(alignment, unmatched=(), notes=[*alignment.notes, note])

    def _align_problems(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        """A problem that comes again, with corrected tests or a reworded prompt, takes its old place."""
        if not any(item.parts for item in items):
            raise InputError(
                "The dataset holds samples that were imported without their problems",
                incoming.file,
                remedy="Import the problems into a new dataset, and then the samples.",
            )
        # A layer whose notes are the problems' indices shows, once aligned, which of them went where.
        numbered = [Answer(note=str(index)) for index in range(len(incoming.items))]
        marks = LayerAnswers(Layer(role=Role.GOLD), numbered)
        alignment = super().align(items, replace(incoming, layers=[*incoming.layers, marks]))
        revised = list(items)
        for place, mark in enumerate(alignment.layers[-1].answers):
            if mark.note:
                new = incoming.items[int(mark.note)]
                revised[place] = replace(items[place], text=new.text, parts=new.parts)
        notes = list(alignment.notes)
        if changed := sum(old != new for old, new in zip(items, revised, strict=True)):
            notes.append(f"It changes {counted(changed, 'problem')}, whose samples must be run again.")
        return replace(alignment, layers=alignment.layers[:-1], items=revised, notes=notes)

    def carry(self, answer: Answer, source: Item, target: Item) -> Answer:
        tests = list(range(len(target.parts_of(TEST))))
        for trials in trials_by_sample(answer):
            numbers = [trial.test for trial in trials]
            if tests and numbers not in ([], [ALL_TESTS], tests):
                raise AlignmentError(
                    f"a sample has results for {len(numbers)} tests, but the problem has {len(tests)}"
                )
        if COMPLETIONS not in answer.meta:
            return answer
        return replace(answer, texts=tuple(whole_program(target, text) for text in answer.texts), meta={})

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        findings = []
        for number, trials in enumerate(trials_by_sample(case.answer), 1):
            if bad := next((trial for trial in trials if trial.result is not Result.PASSED), None):
                message = f"Sample {number}: {bad.message or bad.result}"
                findings.append(Finding(str(bad.result), gold=_test_code(case.item, bad), answer=message))
            elif trials:
                findings.append(Finding(MATCH, answer=f"Sample {number}: {outcome(trials)}"))
        return findings if case.answer.texts else [Finding("unanswered")]

    def show(self, item: Item, answer: Answer) -> str:
        samples = trials_by_sample(answer)
        if len(samples) == 1:
            return f"# {outcome(samples[0])}\n{answer.text}"
        if not all(samples):
            return f"{counted(len(samples), 'sample')}, not run"
        correct = sum(passes(trials) == len(trials) for trials in samples)
        return f"{correct} of {len(samples)} samples pass" if samples else ""

    def item_columns(self, case: Case) -> dict[str, Cell]:
        return {"samples": len(case.answer.texts), "tests": len(case.item.parts_of(TEST))}

    def answer_table(self, scoring: ScoringInput) -> Table:
        rows: list[tuple[Cell, ...]] = []
        for system in scoring.systems:
            for item, answer in zip(scoring.corpus.items, system.answers, strict=True):
                for sample, trials in enumerate(trials_by_sample(answer)):
                    start = (item.key, system.layer.name, sample + 1, answer.texts[sample])
                    rows += [
                        (
                            *start,
                            trial.test + 1 or None,
                            _test_code(item, trial),
                            str(trial.result),
                            trial.message,
                        )
                        for trial in trials
                    ] or [(*start, None, "", "not run", "")]
        return Table(("id", "system", "sample", "program", "test_number", "test", "result", "message"), rows)


TASK = Code()
