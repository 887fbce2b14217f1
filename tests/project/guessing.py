"""A task small enough to score by hand: the answer is one word, right or wrong."""

import numpy as np

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.texts import TEXTS
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.core.scores import MATCH, Finding, Metric
from evalstudio.core.tables import Table
from evalstudio.metrics.measure import Measure, ratio
from evalstudio.tasks.task import SWITCH, Option, Task


class Accuracy(Measure):
    metrics = (Metric("accuracy", "accuracy", "The share of right guesses."),)
    width = 2
    costly = True

    def __init__(self, caseless, calls):
        self.fold = str.lower if caseless else str
        self.signature = f"caseless:{caseless}"
        self.calls = calls

    def count(self, cases):
        self.calls.append(len(cases))
        return np.array([[self.fold(c.answer.text) == self.fold(c.gold.text), 1] for c in cases], dtype=float)

    def score(self, totals):
        return {"accuracy": ratio(totals[..., 0], totals[..., 1])}


class Guessing(Task):
    kinds = (TEXTS,)
    name = "guessing"
    title = "Guessing"
    description = "Guess a word."
    item_noun = "riddle"
    formats = ()
    options = (Option("caseless", "Ignore case", "", "no", SWITCH),)
    headline = "accuracy"

    def __init__(self):
        self.calls = []

    def measures(self, scoring):
        return [Accuracy(scoring.settings["caseless"] == "yes", self.calls)]

    def findings(self, case, settings):
        kind = MATCH if case.answer.text == case.gold.text else "wrong"
        return [Finding(kind, gold=case.gold.text, answer=case.answer.text)]

    def show(self, item, answer):
        return answer.text

    def answer_table(self, scoring):
        return Table(["answer"], [[answer.text] for system in scoring.systems for answer in system.answers])


def layer(name, letters, role=Role.SYSTEM):
    """An answer for each letter; a dot is none."""
    return LayerAnswers(Layer(name, role), [NO_ANSWER if c == "." else Answer(texts=(c,)) for c in letters])


def riddles(*layers, domains=""):
    count = len(layers[0].answers)
    metas = [{"domain": letter} if letter != "." else {} for letter in domains.ljust(count, ".")]
    return Corpus([Item("word " * (n + 1), f"r{n}", metas[n]) for n in range(count)], layers)
