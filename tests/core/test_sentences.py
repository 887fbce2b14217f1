from itertools import pairwise

import pytest

from evalstudio.core.text.sentences import sentence_ends


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Berg met J. Smith.| “Go!”| He went, etc. and so on.",
        "A heading\n|The first line of a paragraph that is long runs on to\nOslo and ends.| Next.",
        "so we went there\n|and then we left\n|yes",
        "ANA: We had to leave the house\n|IVO: I know that you had to.",
        "One paragraph without a stop\n\n|and another.",
        "他走了。|她留在北京，没有\n离开。",
    ],
)
def test_sentences_end_at_the_bars(marked):
    text = marked.replace("|", "")
    sentences = [text[a:b].strip() for a, b in pairwise([0, *sentence_ends(text)])]
    assert list(filter(None, sentences)) == [sentence.strip() for sentence in marked.split("|")]
