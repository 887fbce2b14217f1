"""Entities in the brackets of a CoNLL-2012 file."""

import re
from pathlib import Path

import pytest

from evalstudio.core.errors import InputError
from tests.formats.reading import marked, read

NEWS = (Path(__file__).parents[1] / "seeds" / "brackets.conll").read_text(encoding="utf-8")


@pytest.mark.parametrize("text", [NEWS, re.sub(" +", "\t", NEWS), NEWS.replace("\n", "\r\n")])
def test_entities_are_read_whatever_columns_follow(text):
    corpus = read(text)
    assert [item.text for item in corpus.items] == ["Ada King left Kent", "Bank of Wales"]
    assert [item.meta for item in corpus.items] == [{"document": "news/1"}] * 2
    assert marked(corpus) == [
        [("Ada King", "PERSON"), ("Kent", "GPE")],
        [("Bank of Wales", "ORG"), ("Wales", "GPE")],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NEWS.replace("(GPE*))", "(GPE*)"), r"line 7: The entity \(ORG is never closed"),
        (NEWS.replace("(PERSON*", "*"), "line 3: The brackets .* unpaired"),
        (NEWS.replace("Ben        *  -", "Ben"), "line 8: The brackets .* missing"),
        (re.sub(r"Ben +\S+", "Ben *", NEWS), "marks no entities"),
    ],
)
def test_faulty_brackets_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
