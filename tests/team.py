"""Small projects for the tests of teamwork."""

import re

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.datasets import Dataset, Label, Layer, Role
from evalstudio.core.items import Item
from evalstudio.project.project import Project

TEXTS = (
    "Mira Osei flew from Accra to Lyon .",
    "The Harbour Trust hired Tomas Lind .",
    "Rain closed the road to Bergen .",
    "Nobody came .",
)
SYSTEMS = ("quickbrook", "slowriver", "tallpine")


def at(text, words, label="", **more):
    """The span of the first whole-word occurrence; `she#2` is the second."""
    words, _, which = words.partition("#")
    found = list(re.finditer(rf"\b{re.escape(words)}\b", text))[int(which or 1) - 1]
    return Span(found.start(), found.end(), label, **more)


def marked(text, *spans, status=Status.DONE):
    """An answer from `words/LABEL` pairs."""
    return Answer(status, spans=ordered(at(text, *span.split("/")) for span in spans))


def chained(text, *chains):
    """An answer from chains written as `Mira, she`."""
    spans = [at(text, words, chain=n) for n, chain in enumerate(chains, 1) for words in chain.split(", ")]
    return Answer(spans=ordered(spans), chains=tuple(Chain(n + 1) for n in range(len(chains))))


def spans_of(text, answer):
    return [f"{span.text(text)}/{span.label}" for span in answer.spans]


def chains_of(text, answer):
    chains = {}
    for span in answer.spans:
        chains.setdefault(span.chain, []).append(span.text(text))
    return [", ".join(chain) for chain in chains.values()]


def news(path, texts=TEXTS, task="ner"):
    project = Project.create(path)
    with project.step("Set up"):
        project.add_dataset(Dataset("news", task, guidelines="Mark whole names."))
        project.add_items("news", [Item(text) for text in texts])
        for name in ("PER", "LOC", "ORG") if task == "ner" else ():
            project.put_label("news", Label(name, key=name[0].lower()))
    return project


def translations(path, segments=4, systems=SYSTEMS):
    """Each system's text ends in its own number of exclamation marks, so that a test can tell them apart."""
    project = Project.create(path)
    with project.step("Set up"):
        project.add_dataset(Dataset("mt", "translation", {"protocol": "preference", "repeats": "0"}))
        items = project.add_items("mt", [Item(f"Source {number}") for number in range(segments)])
        project.add_layer("mt", Layer("reference", Role.GOLD))
        project.put_answers("mt", "reference", {item.id: Answer(texts=("Goldene Worte",)) for item in items})
        for rank, name in enumerate(systems, 1):
            project.add_layer("mt", Layer(name, Role.SYSTEM, {"file": f"{name}.txt"}))
            answer = Answer(texts=("Ziel" + "!" * rank,), note=f"by {name}", meta={"model": name})
            project.put_answers("mt", name, dict.fromkeys((item.id for item in items), answer))
    return project


def ids(project, dataset="news"):
    return [item.id for item in project.items(dataset)]


def annotate(path, layer, answers, dataset="news"):
    """Open a file, as its annotator would, and answer the items with these keys."""
    with Project(path) as copy:
        items = {item.key: item for item in copy.items(dataset)}
        for key, spans in answers.items():
            item = items[str(key)]
            answer = spans if isinstance(spans, Answer) else marked(item.text, *spans)
            copy.put_answer(dataset, layer, item.id, answer)


def work(project, layer, dataset="news"):
    """A layer's spans by item key."""
    answers = project.answers(dataset, layer)
    return {i.key: spans_of(i.text, answers[i.id]) for i in project.items(dataset) if i.id in answers}
