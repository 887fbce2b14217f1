"""Only plain text is read as plain text."""

import re
from pathlib import Path

import pytest

from evalstudio.core.errors import InputError
from evalstudio.formats.files.shapes import shape
from evalstudio.formats.files.source import Source
from tests.formats.reading import read

STRUCTURED = [
    ('<?xml version="1.0"?>\n<corpus><s>Hi</s></corpus>', "XML (<corpus>)"),
    ("<corpus>\nAda ran.\nBob sat.\nIt rained.\n</corpus>\n", "XML (<corpus>)"),
    ('<s id="1">Hi</s>\n<s id="2">Bye</s>\n', "XML (<s>)"),
    ('["Ada ran.", "Bob sat."]', "JSON"),
    ("[1, 2]\n[3, 4]\n", "JSON"),
    ("{'translation_text': 'Hallo'}\n", "lists or records as Python prints them"),
    ("1\n00:00:01,000 --> 00:00:02,000\nHi\n", "subtitles"),
    ("(S (NP Ada) (VP ran))\n", "bracketed trees"),
]


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        *STRUCTURED,
        ('#: a.c:1\nmsgid "Open"\nmsgstr "Öffnen"\n', "a PO file of translations"),
        ('{"a": 1}\n{"a": ', "JSON records"),
        ("Hi there.\tHallo.\nGood night.\tGute Nacht.\n", "columns"),
        ('1,"Hi, there",x\n2,Bye,y\n', "columns"),
        ("Ada NNP\nran VBD\n. .\n\n" * 3, "columns"),
        *(
            (text, "plain text")
            for text in (
                "<b>Stop</b> now.\nIt rained.\nWe left.\n",
                "[Applause] Thank you.\n[1] See above [2]\n",
                "[1] See above.\n[2] See below [3]\n",
                "Yes, we can.\nNo, we cannot.\n",
                "1,000\n2,500\n",
                "New York\nLos Angeles\n" * 6,
                "\tAn indented paragraph.\n\tAnother.\n",
                "One\ttab.\nNone here.\nNor here.\n",
                "{name} left.\n{count} files\n",
            )
        ),
    ],
)
def test_what_a_file_is_seen_to_hold(text, seen):
    assert shape(Source(Path("file.txt"), pasted=text)) == seen


@pytest.mark.parametrize("task", ["ner", "coref", "translation", "answers"])
@pytest.mark.parametrize(("text", "seen"), STRUCTURED)
def test_what_nothing_recognises_is_refused_unless_lines_are_forced(task, text, seen):
    with pytest.raises(InputError, match=rf"{re.escape(seen)}.*--format lines|not a JSON object"):
        read(text, task)
    assert [item.text for item in read(text, task, format="lines").items] == text.splitlines()
