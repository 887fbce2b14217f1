"""Minimal pairs with a sentence on each line."""

from pathlib import Path

import pytest

import evalstudio
from evalstudio.core.conditions import condition_texts
from evalstudio.core.errors import InputError, Question
from tests.formats.reading import read

CASES = Path(__file__).parents[1] / "cases"
PAIRS = [("the pilot laughs", "the pilot laugh"), ("the pilots swim", "the pilots swims")]


def pairs(content, **options):
    return [condition_texts(item) for item in read(content, "pairs", **options).items]


def test_lines_marked_true_and_false(cli, tmp_path):
    cli("import", tmp_path / "p.evalstudio", CASES / "true-false-pairs.txt", "--task=pairs", "--dataset=d")
    with evalstudio.open(tmp_path / "p.evalstudio") as project:
        assert [condition_texts(item) for item in project.items("d")] == PAIRS


@pytest.mark.parametrize(
    "layout", ["FALSE\t{1}\nTRUE\t{0}\n", "{0}\tgood\n{1}\tbad\n\n", "{0}\n*{1}\n\n", "* {1}\n{0}\n"]
)
def test_other_marks_say_the_same(layout):
    assert pairs("".join(layout.format(*pair) for pair in PAIRS)) == PAIRS


def test_each_foil_makes_a_pair_and_a_sentence_with_none_is_counted():
    corpus = read("True\tI am\nFalse\tI is\nFalse\tI are\nTrue\tWe are\n", "pairs")
    assert [condition_texts(item) for item in corpus.items] == [("I am", "I is"), ("I am", "I are")]
    assert corpus.notes == ["Left out: sentences with no foil (1)."]


def test_unmarked_lines_are_asked_about_since_both_orders_are_in_use():
    text = "".join(f"{bad}\n{good}\n" for good, bad in PAIRS)
    with pytest.raises(Question, match=r"good=odd \(the pilot laugh\) or --column good=even"):
        pairs(text)
    assert pairs(text, columns={"good": "even"}) == PAIRS


def test_a_lost_line_does_not_shift_the_pairs():
    with pytest.raises(InputError, match=r"line 1.*number is odd"):
        pairs("Rain fell.\nthe pilots swim\nthe pilots swims\n", format="lines", columns={"good": "odd"})


def test_a_paradigm_does_not_make_a_table_blimp():
    content = '{"ID": 4, "good_sentence": "We left.", "bad_sentence": "Us left.", "paradigm": "case"}'
    (item,) = read(content, "pairs").items
    assert (item.key, item.meta) == ("4", {"paradigm": "case"})


@pytest.mark.parametrize(
    "content",
    [
        'TRUE,"Yes, I am."\nFALSE,I is.\n',
        '"True";"Yes, I am."\n"False";"I is."\n',
        '"True"\t"Yes, I am."\n"False"\t"I is."\n',
    ],
)
def test_marked_lines_as_a_spreadsheet_saves_them(content):
    assert [tuple(condition_texts(item)) for item in read(content, "pairs").items] == [
        ("Yes, I am.", "I is.")
    ]
