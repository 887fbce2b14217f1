import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item, item_of_words
from evalstudio.core.text.tokens import tokenize
from evalstudio.tasks.aligning.offset_mapping import carry_spans, letters
from evalstudio.tasks.ner import TASK
from tests.core.texts import awkward_texts
from tests.formats.reading import marked, read


def items(*texts, keys=None):
    keys = keys or [str(number + 1) for number in range(len(texts))]
    return [item_of_words(text.split(), key, {}) for text, key in zip(texts, keys, strict=True)]


def align(ours, *texts, keys=None, role=Role.SYSTEM):
    """For each of our items, the index of the text that it was matched with; and the alignment."""
    theirs = items(*texts, keys=keys or [""] * len(texts))
    answers = [Answer(note=str(index)) for index in range(len(texts))]
    layers = [LayerAnswers(Layer(role=role), answers)]
    alignment = TASK.align(ours, Corpus(theirs, layers, file="f", lines=range(10, 10 + len(texts))))
    return [int(answer.note) if answer.note else None for answer in alignment.layers[0].answers], alignment


def test_texts_beat_row_numbers():
    order, alignment = align(items("a b", "c d", "e f"), "c d", "e f", "a b", keys="123")
    assert (order, alignment.method) == ([2, 0, 1], "text")
    assert "id belongs to another text" in alignment.notes[0]


def test_row_numbers_do_not_join_different_texts():
    order, alignment = align(items("Ada left", "Anne came"), "It rains", "Go home", keys="12")
    assert (order, alignment.unmatched) == ([None, None], [0, 1])


def test_ids_tell_duplicates_apart():
    order, alignment = align(items("same", "same", keys="xy"), "same", "same", keys="yx")
    assert (order, alignment.method, alignment.notes) == ([1, 0], "id", [])


def test_duplicates_pair_in_order():
    assert align(items("a", "a", "b"), "b", "a", "a")[0] == [1, 2, 0]


def test_one_of_several_duplicates_follows_its_neighbour():
    order, alignment = align(items("x", "a", "y", "a"), "y", "a")
    assert order == [None, None, 0, 1]
    assert "more copies" in alignment.notes[0]


def test_altered_tokens_go_by_position_with_a_warning():
    order, alignment = align(items("thanks all", "c d", "thanks all"), "thank <unk>", "c d", "thanks all")
    assert (order, alignment.method) == ([0, 1, 2], "position")
    assert "2 tokens differ from the dataset's (first on line 10)" in alignment.notes[0]


def test_a_missing_sentence_shifts_nothing():
    ours = items("one a", "two b", "three c", "the fourth d", "five e")
    assert align(ours, "one a", "three c", "the forth d", "five e")[0] == [0, None, 1, 2, 3]


def test_altered_sentences_beside_a_missing_one_still_line_up():
    ours = items("one a", "Ada left Kent", "it is gone", "Anne came too", "five e")
    assert align(ours, "one a", "Ada <unk> Kent", "Anne came <unk>", "five e")[0] == [0, 1, None, 2, 3]


def test_a_dropped_token_is_an_error_with_its_line():
    with pytest.raises(InputError, match=r"line 11.*2 tokens where the dataset has 3.*'Kent' for 'left'"):
        align(items("a b", "Ada left Kent", "c d"), "a b", "Ada Kent", "c d")


def test_a_second_gold_file_adds_its_own_texts():
    ours = items("Ada lives in Kent", "the same")
    order, alignment = align(ours, "Ann lives in Kent", "the same", keys="12", role=Role.GOLD)
    assert (order, alignment.unmatched) == ([None, 1], [0])


def test_a_file_of_unstated_role_needs_more_than_likeness():
    assert align(items("Ada lives in Kent"), "Ann lives in Kent", role=None)[1].unmatched == [0]


def test_answers_without_texts():
    ours = items("a", "b")
    assert align(ours, "", "", keys="21")[0] == [1, 0]
    assert align(ours, "_", "_")[0] == [0, 1]
    order, alignment = align(ours, "", "", keys="01")
    assert order == [0, 1]
    assert "count from 0" in alignment.notes[0]
    with pytest.raises(InputError, match="has 1 item, but the dataset has 2"):
        align(ours, "")
    with pytest.raises(InputError, match="not the dataset's"):
        align(ours, "", "", keys="xy")


def aligned(ours, text):
    corpus = read(text, role=Role.SYSTEM)
    alignment = TASK.align(
        ours, replace(corpus, layers=[replace(corpus.layers[0], layer=Layer(role=Role.SYSTEM))])
    )
    return marked(Corpus(ours, alignment.layers)), alignment


def test_normal_forms_line_up_and_the_user_is_told():
    spans, alignment = aligned([Item("Zoe\u0308 loves Malmo\u0308")], "Zoë B-PER\nloves O\nMalmö B-LOC\n")
    assert spans == [[("Zoe\u0308", "PER"), ("Malmo\u0308", "LOC")]]
    assert "normal form" in alignment.notes[0]


def test_tokens_attach_to_raw_text_even_in_lower_case():
    spans, _ = aligned([Item("Ada's  cat,\r\nTom.")], "ada B-PER\n's O\ncat O\n, O\ntom B-PER\n. O\n")
    assert spans == [[("Ada", "PER"), ("Tom", "PER")]]


def test_sentences_attach_to_documents():
    ours = [Item("Ada left. Anne came."), Item("Unseen"), Item("Kent won.")]
    text = "Ada B-PER\nleft O\n. O\n\nAnne B-PER\ncame O\n. O\n\nStray O\n\nKent B-ORG\nwon O\n. O\n"
    spans, alignment = aligned(ours, text)
    assert spans == [[("Ada", "PER"), ("Anne", "PER")], [], [("Kent", "ORG")]]
    assert (alignment.layers[0].answers[1], alignment.unmatched) == (NO_ANSWER, [2])


def test_a_document_attaches_to_sentences():
    ours = items("Ada left .", "Anne came .")
    record = '{"text": "Ada left. Anne came.", "label": [[%d, 14, "PER"]]}'
    assert aligned(ours, record % 10)[0] == [[], [("Anne", "PER")]]
    with pytest.raises(InputError, match="across two items"):
        aligned(ours, record % 4)


@given(awkward_texts, st.sampled_from(["NFC", "NFD", "NFKC"]), st.sampled_from([" ", "\r\n", "  "]))
def test_spans_keep_their_letters_through_any_respelling(text, form, space):
    tokens = [extent for extent in tokenize(text) if letters(text[slice(*extent)])]
    words = [unicodedata.normalize(form, text[start:end]) for start, end in tokens]
    target = replace(item_of_words(words, "", {}), text=space.join(words), tokens=())
    carried = carry_spans(Answer(spans=tuple(Span(*extent) for extent in tokens)), Item(text), target)
    assert [letters(span.text(target.text)) for span in carried.spans] == list(map(letters, words))


def test_the_words_that_spans_quote_are_checked_even_without_a_text():
    record = '{"id": "a", "spans": [{"start": 0, "end": %d, "label": "PER", "text": "Ada"}]}'
    assert aligned([Item("Ada left", "a")], record % 3)[0] == [[("Ada", "PER")]]
    with pytest.raises(InputError, match="should be 'Ada', but the text has 'Ad'"):
        aligned([Item("Ada left", "a")], record % 2)
