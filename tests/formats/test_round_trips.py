"""Texts of any kind come back from the formats that hold no spans, and from the tables of answers."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.readings import Reading
from evalstudio.core.conditions import Condition, condition_texts, make_pair
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.formats.files.table_writer import write_table, write_written
from evalstudio.formats.treebanks import conllu
from evalstudio.project.exports.tables import answer_table
from evalstudio.tasks import get_task
from tests.core.texts import awkward_texts
from tests.formats.reading import read

KEYS = ("007", "NA", "Zoë")
TABLES = ("csv", "tsv", "xlsx")
quick = settings(max_examples=12)
# Each starts and ends visibly, since a sentence's outer spaces are not kept.
texts = st.builds("{}{}.".format, st.sampled_from(["NA", "007", "=1", "-", '"', "'", "a,b;"]), awkward_texts)
threes = st.lists(texts, min_size=3, max_size=3)


def again(task, items, answers, format):
    """The items and answers of a system, written and read again."""
    corpus = Corpus(items, [LayerAnswers(Layer("ours", Role.SYSTEM), answers)])
    with tempfile.TemporaryDirectory() as folder:
        if format in TABLES:
            write_table(answer_table(get_task(task), corpus), path := Path(folder, f"t.{format}"))
        else:
            [writer] = (each for each in get_task(task).formats if each.name == format)
            write_written(path := Path(folder, f"t{writer.suffixes[0]}"), writer.write(corpus))
        back = read(path, task, role=Role.SYSTEM, format=format if format == "lines" else "")
    return back.items, back.layers[0].answers


@pytest.mark.parametrize(
    ("task", "format"),
    [
        *((task, format) for task in ("translation", "answers", "code") for format in TABLES),
        *[("translation", "lines"), ("answers", "lines"), ("answers", "jsonl"), ("code", "samples")],
    ],
)
@quick
@given(inputs=threes, outputs=threes)
def test_written_answers(task, format, inputs, outputs):
    if format == "lines":
        outputs = [text.replace("\n", " ") for text in outputs]
    items, answers = again(task, list(map(Item, inputs, KEYS)), [Answer(texts=(t,)) for t in outputs], format)
    assert [answer.text for answer in answers] == outputs
    if format != "lines":
        assert [item.key for item in items] == list(KEYS)
        assert [item.text for item in items] == (inputs if task != "code" else [""] * 3)


@pytest.mark.parametrize("format", ["pairs", "grew-tse", "pair-scores", *TABLES])
@quick
@given(starts=threes, bits=st.integers(0, 10**6))
def test_pairs(format, starts, bits):
    sentences = [
        [Condition.around(f"{start} ", form, " here.") for form in ("is", "are")] for start in starts
    ]
    pairs = list(map(make_pair, sentences, KEYS))
    run = Answer(readings=(Reading(bits / 1024), Reading(40.25)))
    items, answers = again("pairs", pairs, [run] * 3, format)
    assert [(item.key, condition_texts(item)) for item in items] == [
        (p.key, condition_texts(p)) for p in pairs
    ]
    assert {tuple(reading.surprisal for reading in a.readings) for a in answers} == {(bits / 1024, 40.25)}


@pytest.mark.parametrize("format", ["conllu", *TABLES])
@quick
@given(forms=threes, misc=st.sampled_from(["_", "SpaceAfter=No"]))
def test_parses(format, forms, misc):
    rows = [
        [str(number), " ".join(form.split()), *"____", str(number - 1), "dep", "_", misc]
        for number, form in enumerate(forms, 1)
    ]
    passage = conllu.lay_out([conllu.ConlluSentence(["# sent_id = 007"], rows, [2, 3, 4])], "007")
    items, answers = again("dependencies", [passage.item], [Answer(words=passage.words)], format)
    assert (items, answers[0].words) == ([passage.item], passage.words)
