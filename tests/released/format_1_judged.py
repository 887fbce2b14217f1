"""What `format-1-judged.evalstudio` and its hand-out hold: errors in a conflict and in the undo history.

`write` made them with the EvalStudio that released format 1. Neither may ever change. The errors are
model-labelled.
"""

import shutil
import tempfile
from pathlib import Path

import evalstudio
from evalstudio.values import Answer, Dataset, ErrorSpan, Item, Judgment, Layer, Protocol, Role

FILE = Path(__file__).with_name("format-1-judged.evalstudio")
RETURNED = Path(__file__).with_name("format-1-judged-returned.evalstudio")
"""A hand-out of it, in which `visitor` has marked `WRONG` in the output of `cat`."""

OUTPUTS = {"cat": "Die Katze bellt.", "dog": "Der Hund bellt."}
WRONG = ErrorSpan(4, 9, "major", "Accuracy", comment="Not a cat.")
OTHERS = (ErrorSpan(0, 3, "minor", "Style", in_source=True), ErrorSpan(None, None, "minor"))


def verdicts(**errors):
    return Answer(judgments=tuple(Judgment(Protocol.ERRORS, name, errors=e) for name, e in errors.items()))


MILD, HARSH = verdicts(cat=(WRONG,), dog=()), verdicts(cat=(WRONG, *OTHERS))
"""Two versions of the answer of `judge`. The first is in use, since it has more verdicts."""
REMOVED = verdicts(dog=(ErrorSpan(9, 14, "minor", "Terminology"),))
"""The answer of `trainee`, whose layer the last step removed."""


def write():
    with tempfile.TemporaryDirectory() as folder, evalstudio.create(FILE) as project:
        project.add_dataset(Dataset("de", "translation", {"lang": "de", "protocol": "errors"}))
        (item,) = project.add_items("de", [Item("The dog barks.", "1")])
        for name, text in OUTPUTS.items():
            project.add_layer("de", Layer(name, Role.SYSTEM))
            project.put_answer("de", name, item.id, Answer(texts=(text,)))
        project.hand_out("visitor", RETURNED)
        with evalstudio.open(shutil.copy(FILE, folder)) as copy:
            copy.put_answer("de", "judge", item.id, HARSH)
        project.put_answer("de", "judge", item.id, MILD)
        project.merge(copy.path)
        project.put_answer("de", "trainee", item.id, REMOVED)
        project.remove_layer("de", "trainee")
    with evalstudio.open(RETURNED) as theirs:
        names = {column.answers[0].text: column.layer.name for column in theirs.corpus("de").layers}
        answer = verdicts(**{names[OUTPUTS["cat"]]: (WRONG,)})
        theirs.put_answer("de", "visitor", theirs.items("de")[0].id, answer)
