"""What `format-1.evalstudio` holds: every task, and a row in every table. Neither may ever change.

The file was written by `write` with the EvalStudio that released format 1. Its labels are model-labelled.
"""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import evalstudio
from evalstudio.values import (
    Answer,
    Attribute,
    Chain,
    Dataset,
    ErrorSpan,
    Item,
    Judgment,
    Label,
    Layer,
    Outcome,
    Part,
    Protocol,
    Reading,
    Result,
    Role,
    Span,
    Status,
    Trial,
    Word,
)

FILE = Path(__file__).with_name("format-1.evalstudio")
RETURNED = Path(__file__).with_name("format-1-returned.evalstudio")
"""A blind hand-out of it, in which `visitor` has marked Oslo and preferred the better translation."""
NO_ANSWER = Answer(Status.NOT_STARTED)


@dataclass
class Content:
    items: list[Item]
    layers: list[tuple[Layer, list[Answer]]]
    labels: list[Label] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)


def layers_in(project, dataset):
    """As `Content` has them."""
    return [(column.layer, column.answers) for column in project.corpus(dataset).layers]


def gold(*answers):
    return Layer("gold", Role.GOLD, {"description": "Model-labelled."}), list(answers)


def system(*answers, name="system"):
    return Layer(name, Role.SYSTEM, {"file": "out.txt"}), list(answers)


def person(*answers, name="annotator"):
    return Layer(name, Role.ANNOTATOR), list(answers)


def tree(relation):
    return Answer(
        words=(
            Word(
                0,
                "1",
                "Dogs",
                "dog",
                "NOUN",
                "NNS",
                "Number=Plur",
                "2",
                relation,
                "_",
                "_",
                0,
                4,
                "# sent_id = 1",
            ),
            Word(0, "2", "bark", "bark", "VERB", "VBP", "_", "0", "root", "_", "_", 5, 9),
        )
    )


def mentions(*chains):
    spans = tuple(
        Span(start, end, chain=n)
        for (start, end), n in zip(((0, 3), (10, 13), (19, 21)), chains, strict=True)
    )
    return Answer(
        spans=spans, chains=tuple(Chain(n, f"chain {n}", "thing", f"e{n}") for n in sorted(set(chains)))
    )


ADA, OSLO = Span(2, 5, "PER", attributes=(("kind", "name"),)), Span(10, 14, "LOC")
DOUBTFUL = Span(2, 14, "PER", ((2, 5), (10, 14)), note="<b>Why?</b>", unsure=True, origin="system")
FLAGGED = Answer(Status.FLAGGED, spans=(DOUBTFUL,), rejected=(OSLO,), note="Mine", seconds=12.5)
JUDGMENTS = (
    Judgment(Protocol.PREFERENCE, "system", "other", Outcome.FIRST, comment="Closer.", seconds=2.5),
    Judgment(Protocol.LIKERT, "system", value=4),
    Judgment(
        Protocol.ERRORS,
        "other",
        value=50,
        errors=(ErrorSpan(0, 4, "major", "Accuracy"), ErrorSpan(None, None, "minor")),
    ),
)
TESTS = (Part("entry point", "f"), Part("test", "assert f(1) == 2"), Part("test", "assert f(2) == 4"))

CONTENT = {
    "ner": Content(
        [Item("🙂 Ada in\r\nOslo", "007", {"domain": "NA"}), Item("שלום", "b")],
        [
            gold(Answer(spans=(ADA, OSLO)), Answer()),
            system(Answer(spans=(Span(2, 5, "PER", malformed=True),)), Answer()),
            person(FLAGGED, NO_ANSWER),
            person(NO_ANSWER, NO_ANSWER, name="visitor"),
        ],
        [Label("PER", "#0072b2", "p", "A person"), Label("LOC")],
        [Attribute("kind", ("name", "pronoun"), "k")],
    ),
    "coref": Content(
        [Item("Ada left. She took it.", "1")], [gold(mentions(1, 1, 2)), system(mentions(1, 1, 1))]
    ),
    "translation": Content(
        [Item("The dog barks.", "1")],
        [
            gold(Answer(texts=("Der Hund bellt.",))),
            system(Answer(texts=("Der Hund bellt.",))),
            system(Answer(texts=("Eine Katze.",)), name="other"),
            person(Answer(judgments=JUDGMENTS)),
            person(NO_ANSWER, name="visitor"),
        ],
        settings={"lang": "de", "protocol": "preference", "judging_seed": "12345"},
    ),
    "pairs": Content(
        [
            Item(
                "Dogs bark.",
                "1",
                parts=(Part("target", "bark", "", 5, 9), Part("foil", "Dogs barks.", "sing", 5, 10)),
            )
        ],
        [system(Answer(readings=(Reading(10.25, 1.5, 0.5, ((0, 4, None), (4, 10, 10.25))), Reading(13.0))))],
    ),
    "answers": Content(
        [Item("Which river?", "1")],
        [gold(Answer(texts=("the Nile", "the river Nile"))), system(Answer(texts=("Nile",)))],
    ),
    "code": Content(
        [Item("def f(n):\n", "1", parts=TESTS)],
        [
            system(
                Answer(
                    texts=("def f(n):\n    return 2",),
                    trials=(Trial(0, 0, Result.PASSED), Trial(0, 1, Result.FAILED, "AssertionError")),
                )
            )
        ],
    ),
    "dependencies": Content(
        [Item("Dogs bark", "1", tokens=((0, 4), (5, 9)), sentences=(0,))],
        [gold(tree("nsubj")), system(tree("obj"))],
    ),
}

# Worked by hand, for the layer named system.
SCORES = {
    ("ner", "f1"): 2 * 1 / (1 + 2),
    ("coref", "muc_precision"): 1 / 2,
    ("translation", "chrf"): 100,
    ("translation", "likert"): 4,
    ("pairs", "surprisal_difference"): 13 - 10.25,
    ("answers", "token_f1"): 2 * 1 / (1 + 2),
    ("code", "test_pass_rate"): 1 / 2,
    ("dependencies", "las"): 1 / 2,
}


def _work_as_visitor():
    with evalstudio.open(RETURNED) as theirs:
        theirs.put_answer("ner", "visitor", theirs.items("ner")[0].id, Answer(spans=(OSLO,)))
        by_text = {answers[0].text: layer.name for layer, answers in layers_in(theirs, "translation")}
        sides = by_text["Eine Katze."], by_text["Der Hund bellt."]
        verdict = Judgment(Protocol.PREFERENCE, *sides, Outcome.SECOND)
        theirs.put_answer(
            "translation", "visitor", theirs.items("translation")[0].id, Answer(judgments=(verdict,))
        )


def write():
    """Ends with one step that can be redone, after a merge that left two versions of one answer."""
    with tempfile.TemporaryDirectory() as folder, evalstudio.create(FILE) as project:
        for task, content in CONTENT.items():
            with project.step(f"Add {task}"):
                project.add_dataset(Dataset(task, task, content.settings, f"Guidelines for {task}."))
                items = project.add_items(task, content.items)
                for label in content.labels:
                    project.put_label(task, label)
                for attribute in content.attributes:
                    project.put_attribute(task, attribute)
                for layer, _ in content.layers:
                    project.add_layer(task, layer)
                for layer, answers in content.layers:
                    project.put_answers(
                        task, layer.name, {i.id: a for i, a in zip(items, answers, strict=True)}
                    )
        project.put_label("ner", Label("PLACE"), was="LOC")
        project.put_label("ner", Label("LOC"), was="PLACE")
        item, final = project.items("ner")[0].id, FLAGGED
        project.put_answer("ner", "annotator", item, Answer(Status.IN_PROGRESS))
        with evalstudio.open(shutil.copy(FILE, folder)) as copy:
            copy.put_answer("ner", "annotator", item, Answer(Status.IN_PROGRESS, note="Theirs"))
        project.put_answer("ner", "annotator", item, final)
        project.merge(copy.path)
        project.score("translation")
        project.hand_out("visitor", RETURNED, ["ner", "translation"], suggestions=False)
        _work_as_visitor()
        project.remove_dataset("code")
        project.undo()
