"""Which of a model's tokens make up one word.

A tokenizer's own words will not do: XLM-R's end only at spaces, and GPT-2's at every combining mark.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from evalstudio.core.items import Extent
from evalstudio.core.text.tokens import trim


def word_numbers(text: str, words: Sequence[Extent], encoding: Any) -> list[int | None]:
    """For each token of an encoded text, a number that the tokens of one word share; None for special ones.

    Words that a token straddles count as one.
    """
    offsets, chunks = encoding.offsets, encoding.word_ids
    numbers: list[int | None] = []
    number, last_word, after_space = -1, -1, False
    for index, part in enumerate(encoding.sequence_ids):
        if part is None:
            numbers.append(None)
            continue
        start, end = trim(text, *offsets[index])
        covered = range(
            bisect_right(words, start, key=itemgetter(1)), bisect_left(words, end, key=itemgetter(0))
        )
        if start < end and covered:
            # A space that is a token by itself is the first piece of the word that follows it.
            spaced = after_space and chunks[index] == chunks[index - 1]
            number += covered[0] > last_word and not spaced
            last_word = covered[-1]
        elif not covered:
            number += 1
        after_space = text[slice(*offsets[index])] in ("", " ")
        numbers.append(number)
    return numbers
