"""What `format-1-adjudicated.evalstudio` holds: items at each stage of adjudication. Neither may ever change.

`write` made the file, and `format-1-adjudicated.json` beside it, with the EvalStudio that released format 1.
The JSON has the disputes that it showed as open, and the gold that it reached from there. The labels are
model-labelled.
"""

import json
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import evalstudio
from evalstudio.values import Answer, Chain, Dataset, Item, Label, Layer, Role, Span

FILE = Path(__file__).with_name("format-1-adjudicated.evalstudio")
EXPECTED = FILE.with_suffix(".json")

ANA, BEN, CY = "ana", "Lind, Ben", "cy"
NEWS = "Mira Osei left the Bank of Accra for Lyon in May ."
STORY = "Th girl Mira met Lena . She smiled at Tom . He left ."
STAGES = {
    "news": ("finished", "half", "flagged", "rivals", "late"),
    "story": ("finished", "half", "flagged", "majority", "by hand", "corrected"),
}


def at(text, words, label="", **more):
    return Span(*re.search(rf"\b{words}\b", text).span(), label, **more)


def marked(*spans):
    """From `words/LABEL`, or `words/LABEL/origin`."""
    parts = (f"{span}/".split("/") for span in spans)
    return Answer().with_spans(at(NEWS, words, label, origin=origin) for words, label, origin, *_ in parts)


def chained(*chains):
    spans = [at(STORY, words, chain=n) for n, chain in enumerate(chains, 1) for words in chain.split(", ")]
    return Answer(chains=tuple(Chain(n + 1) for n in range(len(chains)))).with_spans(spans)


ANSWERS = {
    "news": {
        ANA: marked("Mira Osei/PER", "Bank of Accra/ORG", "Accra/LOC", "Lyon/LOC"),
        BEN: marked("Mira Osei/PER/keen", "Bank of Accra/ORG", "Lyon/ORG", "May/PER"),
        CY: marked("Mira Osei/PER", "the Bank of Accra/ORG", "Accra/LOC", "Lyon/PER"),
    },
    "story": {
        ANA: chained("Mira, She", "Lena", "Tom, He"),
        BEN: chained("Mira", "Lena, She", "Tom", "He"),
        CY: chained("Mira", "Lena, She", "Tom", "He"),
    },
}


def open_disputes(work):
    """For each, who supports each of its options."""
    options = (getattr(dispute, "options", None) or dispute.versions for dispute in work.open)
    return [[list(option.supporters) for option in listed] for listed in options]


def finished(work):
    """The gold's spans after taking the first option of whatever is open."""
    while not work.gold.done:
        work = work.after(work.take(work.open[0], 0) if work.open else work.accept_agreed())
    return [[span.start, span.end, span.label, span.chain] for span in work.gold.spans]


def _decide(project, dataset, key, *moves):
    """Each move is an option of the first open dispute, None to reject it, or a span of one's own."""
    item = project.items(dataset)[STAGES[dataset].index(key)].id
    for move in moves:
        work = replace(project.adjudication(dataset, item), adjudicator="dee")
        if move == "majority":
            gold = work.accept_agreed(by_majority=True)
        elif isinstance(move, Span):
            gold = work.edit(work.open[0], move)
        else:
            gold = work.reject(work.open[0]) if move is None else work.take(work.open[0], move)
        project.put_decision(dataset, item, gold)
    return item


def _adjudicate(project, folder):
    _decide(project, "news", "finished", 0, None, at(NEWS, "for Lyon", "LOC"), 0)
    _decide(project, "news", "half", 1, None)
    item = _decide(project, "news", "flagged", 0, 0, 0, None)
    project.put_answer("news", CY, item, marked("Mira Osei/PER", "the Bank of Accra/ORG", "Lyon/PER"))
    with evalstudio.open(shutil.copy(FILE, folder)) as copy:
        _decide(copy, "news", "rivals", 1)
    _decide(project, "news", "rivals", 0, 0)
    project.merge(copy.path)

    _decide(project, "story", "finished", 1, 0)
    _decide(project, "story", "half", 1)
    item = _decide(project, "story", "flagged", 0, None)
    project.put_answer("story", CY, item, chained("girl, Mira", "Lena, She", "Tom", "He"))
    item = project.items("story")[3].id
    project.put_answer("story", ANA, item, chained("girl, Mira, She", "Lena", "Tom, He"))
    _decide(project, "story", "majority", "majority")
    item = _decide(project, "story", "by hand", 0, None)
    gold = project.answer("story", "gold", item)
    mira, lena = gold.spans[:2]
    project.put_answer("story", "gold", item, gold.with_spans([replace(mira, chain=lena.chain)], [mira]))
    item = project.item(_decide(project, "story", "corrected", 1))
    project.replace_item(item.id, replace(item, text=STORY.replace("Th ", "The ")))


def write():
    """Ends with two steps that can be undone and two that can be redone, whose images hold no record."""
    with tempfile.TemporaryDirectory() as folder, evalstudio.create(FILE) as project:
        for (name, keys), task, text in zip(STAGES.items(), ("ner", "coref"), (NEWS, STORY), strict=True):
            project.add_dataset(Dataset(name, task))
            items = project.add_items(name, [Item(text, key) for key in keys])
            for person, answer in ANSWERS[name].items():
                project.put_answers(name, person, {item.id: answer for item in items})
        project.add_layer("news", Layer("keen", Role.SYSTEM))
        project.put_answers("news", "keen", {i.id: marked("Mira Osei/PER") for i in project.items("news")})
        _adjudicate(project, folder)
        project.put_label("news", Label("DATE"))
        _decide(project, "news", "late", "majority")
        project.put_label("news", Label("TIME"))
        project.remove_layer("story", "gold")
        _decide(project, "news", "late", 0)
        for _ in range(3):
            project.undo()
        expected = {}
        for name in STAGES:
            for item in project.items(name):
                work = project.adjudication(name, item.id)
                state = {"status": work.gold.status, "open": open_disputes(work), "gold": finished(work)}
                expected[f"{name}: {item.key}"] = state
    lines = (f"{json.dumps(key)}: {json.dumps(state)}" for key, state in expected.items())
    EXPECTED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
