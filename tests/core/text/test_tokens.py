import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from evalstudio.core.text.offsets import Utf16
from evalstudio.core.text.tokens import Graphemes, Tokens, tokenize, trim
from tests.core.texts import awkward_texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Obama's New-York trip cost $1,200.50.", "Obama|'s|New|-|York|trip|cost|$|1,200.50|."),
        ("l'homme", "l|'|homme"),
        ("北京大学 in 2020年", "北|京|大|学|in|2020|年"),
        ("ジョンはロンドンへ", "ジョン|は|ロンドン|へ"),
        ("சென்னை நகரம்", "சென்னை|நகரம்"),
        ("زَارَ مُحَمَّد، القاهرة", "زَارَ|مُحَمَّد|،|القاهرة"),
        ('צה"ל \u200fאמר', 'צה"ל|אמר'),
        ("hi👩‍👩‍👧🇫🇷🇩🇪!", "hi|👩‍👩‍👧|🇫🇷|🇩🇪|!"),
        ("cafe\u0301\r\nbar", "cafe\u0301|bar"),
    ],
)
def test_tokens_by_rule(text, expected):
    assert [text[start:end] for start, end in tokenize(text)] == expected.split("|")


@given(awkward_texts, st.integers(0, 60), st.integers(1, 20))
def test_a_window_has_the_same_tokens_as_the_whole(text, start, length):
    graphemes = [match.span() for match in regex.finditer(r"\X", text)]
    for units, whole in [(Tokens(text), tokenize(text)), (Graphemes(text), graphemes)]:
        assert units.within(start, start + length) == [
            (a, b) for a, b in whole if b > start and a < start + length
        ]
        assert units.after(start) == next(((a, b) for a, b in whole if b > start), None)
        assert units.before(start) == next(((a, b) for a, b in reversed(whole) if a < start), None)


@given(awkward_texts)
def test_no_token_cuts_a_grapheme(text):
    edges = {0} | {match.end() for match in regex.finditer(r"\X", text)}
    assert {edge for token in tokenize(text) for edge in token} <= edges


def test_snapping():
    text = "Ada  Lovelace wrote"
    assert Tokens(text).snap(1, 7) == (0, 13)
    assert Tokens(text).snap(3, 14) == (5, 13)
    assert Tokens(text).snap(3, 5) is None
    assert Graphemes(text).snap(3, 7) == (5, 7)
    assert trim("\u200f a\n", 0, 4) == (2, 3)


def test_the_tokens_of_a_file_win_over_the_rules():
    assert Tokens("New-York is", [(0, 8), (8, 8), (9, 11)]).snap(0, 2) == (0, 8)


@given(awkward_texts)
def test_utf16_agrees_with_the_codec(text):
    offsets = Utf16(text)
    for point in range(len(text) + 1):
        unit = len(text[:point].encode("utf-16-le")) // 2
        assert (offsets.to_units(point), offsets.to_points(unit)) == (unit, point)
        assert not offsets.splits_character(unit)
    assert offsets.length == unit


def test_half_a_character():
    assert Utf16("a😀b").to_points(2) == 1
    assert Utf16("a😀b").splits_character(2)


def test_words_are_found_only_where_they_are_whole_tokens():
    text = "an ant, an’s plan an1 an"
    assert list(Tokens(text).occurrences("an")) == [(0, 2), (8, 10), (22, 24)]
    assert list(Tokens(text, [(0, 2), (3, 5), (5, 6)]).occurrences("an")) == [(0, 2), (3, 5)]
