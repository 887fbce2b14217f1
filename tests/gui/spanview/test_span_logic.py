from collections import Counter
from dataclasses import replace
from itertools import pairwise

import regex
from hypothesis import given
from hypothesis import strategies as st

from evalstudio.annotations.spans import Span
from evalstudio.core.sequences import difference
from evalstudio.core.text.tokens import Graphemes, Tokens
from evalstudio.gui.spanview.chunks import LIMIT, cut
from evalstudio.gui.spanview.edits import reshaped
from evalstudio.gui.spanview.marks import Mark, MarkIndex
from evalstudio.gui.spanview.selection import Edge, Selection, drag_edge, move_edge, tidy
from tests.core.texts import awkward_texts

TEXT = "The Bank of England, and York"
TOKENS = Tokens(TEXT)
BANK, BANK_OF, YORK = (4, 8), (4, 11), (25, 29)


def test_a_selection_grows_shrinks_and_turns_around_its_anchor():
    selection = Selection(BANK, BANK).moved(TOKENS, True, extend=True)
    assert selection.pieces(TEXT) == (BANK_OF,)
    assert selection.moved(TOKENS, True).pieces(TEXT) == ((12, 19),)
    for _ in range(5):
        selection = selection.moved(TOKENS, False, extend=True)
    assert selection.pieces(TEXT) == ((0, 8),)


def test_fragments_stay_apart_unless_only_spaces_part_them():
    held = Selection(BANK, BANK).holding(TEXT)
    assert held.at(YORK).pieces(TEXT) == (BANK, YORK)
    assert held.moved(TOKENS, True).pieces(TEXT) == (BANK_OF,)


def test_edges_move_by_one_unit_and_never_empty_a_span():
    assert move_edge((BANK,), TOKENS, Edge.END, True) == (BANK_OF,)
    assert move_edge((BANK_OF,), TOKENS, Edge.END, False) == (BANK,)
    assert move_edge((BANK_OF,), TOKENS, Edge.START, True) == ((9, 11),)
    assert move_edge((BANK,), TOKENS, Edge.START, False) == ((0, 8),)
    assert move_edge((BANK,), TOKENS, Edge.END, False) == (BANK,)
    assert move_edge((YORK,), TOKENS, Edge.END, True) == (YORK,)
    assert move_edge((BANK, YORK), TOKENS, Edge.END, False) == (BANK,)
    assert move_edge((BANK,), Graphemes(TEXT), Edge.END, True) == ((4, 10),)


def test_a_dragged_edge_snaps_and_stops_at_the_other_edge():
    assert drag_edge((BANK,), TOKENS, 0, Edge.END, 14) == ((4, 19),)
    assert drag_edge((BANK_OF,), TOKENS, 0, Edge.END, 0) == (BANK,)
    assert drag_edge((BANK, YORK), TOKENS, 1, Edge.START, 22) == (BANK, (21, 29))


@given(awkward_texts, st.lists(st.tuples(st.sampled_from(Edge), st.booleans(), st.booleans()), max_size=12))
def test_no_move_cuts_a_grapheme(text, moves):
    text = f"{text} a {text}"
    middle = len(text) // 2
    pieces = (Tokens(text).near(middle),)
    # A space with an accent on it is one grapheme, and trimming takes the space.
    edges = (
        {0}
        | {match.end() for match in regex.finditer(r"\X", text)}
        | {m.end() for m in regex.finditer(r"[\s\ufeff\u200f]", text)}
    )
    for edge, forward, by_character in moves:
        pieces = move_edge(pieces, Graphemes(text) if by_character else Tokens(text), edge, forward)
        assert set(pieces[0]) <= edges
        assert pieces == tidy(text, pieces) != ()


def test_a_moved_span_forgets_its_old_words():
    span = Span(4, 8, "ORG", note="kept", malformed=True, words=(1,), head=1)
    assert reshaped(span, (BANK, YORK)) == Span(4, 29, "ORG", (BANK, YORK), note="kept")


@given(st.lists(st.integers(0, 5)), st.lists(st.integers(0, 5)), st.booleans())
def test_the_difference_of_two_lists_of_spans(before, after, shared):
    known = [Span(number, 9) for number in range(6)]
    old = [known[number] for number in before]
    new = [known[number] if shared else replace(known[number]) for number in after]
    went, came = difference(old, new)
    assert (Counter(went), Counter(came)) == (Counter(old) - Counter(new), Counter(new) - Counter(old))


@given(st.lists(st.tuples(st.integers(0, 9000), st.integers(0, 5000))), st.integers(0, 9000))
def test_the_index_finds_what_a_scan_finds(extents, offset):
    marks = [Mark(((start, start + length),)) for start, length in extents]
    index = MarkIndex(marks[::2])
    for mark in marks[1::2]:
        index.add(mark)
    for mark in marks[:3]:
        index.remove(mark)
    expected = [mark for mark in marks[3:] if mark.start <= offset + 50 and mark.end >= offset]
    assert sorted(index.touching(offset, offset + 50)) == sorted(expected)


def test_stepping_goes_outer_first_past_twins_and_around():
    outer, twin, other_twin = Mark((BANK_OF,)), Mark((BANK,)), Mark((BANK,))
    index = MarkIndex([twin, other_twin, outer])
    assert index.step(0, True) is outer
    assert index.step(twin, True) is other_twin
    assert index.step(other_twin, True) is outer
    assert index.step(20, False) is other_twin
    assert index.step(0, True, lambda mark: False) is None


@given(awkward_texts, st.integers(1, 400))
def test_chunks_hold_the_text_and_cut_no_grapheme(part, times):
    text = part * times
    chunks = cut(text)
    edges = {0} | {match.end() for match in regex.finditer(r"\X", text)}
    assert (chunks[0].start, chunks[-1].end) == (0, len(text))
    assert all(chunk.end - chunk.start <= LIMIT and chunk.start in edges for chunk in chunks)
    assert all(text[a.end : b.start] in ("", "\n", "\r", "\r\n", "\u2028") for a, b in pairwise(chunks))
