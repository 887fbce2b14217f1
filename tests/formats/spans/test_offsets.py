"""What offsets count: read on evidence, and otherwise asked."""

import json

import pytest

from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, Question
from tests.formats.reading import marked, read
from tests.formats.spans.test_span_records import lines

WORDS = ["Nora", "Berg", "left", "Oslo", "today"]
NAMES = [["Nora Berg", "Oslo"]]


def words(corpus):
    return [[text for text, _ in spans] for spans in marked(corpus)]


def readings(content, **options):
    """What each reply to the file's question makes of it."""
    with pytest.raises(Question) as asked:
        read(content, **options)
    return {r.value: words(read(content, offsets=r.value, **options)) for r in asked.value.replies}


SHIFTED = [
    ("Nora Berg left Oslo today", [(0, 8), (15, 18)], "inclusive"),
    ("Nora Berg left Oslo today", [(1, 10), (16, 20)], "from-1"),
    ("Nora Berg left Oslo today", [(1, 9), (16, 19)], "from-1+inclusive"),
    ("Éé Nora Berg left Oslo today", [(5, 14), (20, 24)], "bytes"),
    ("Ёжик ёжик Nora Berg left Oslo", [(18, 27), (33, 37)], "bytes"),
    ("e\u0301e\u0301 Nora Berg left Oslo", [(3, 12), (18, 22)], "nfc"),
    ("a\nb\nNora Berg left Oslo today", [(6, 15), (21, 25)], "lf-as-two"),
    ("Nora Berg left Oslo today", [(0, 2), (3, 4)], "tokens"),
    ("Nora Berg left Oslo today", [(0, 1), (3, 3)], "tokens+inclusive"),
]


@pytest.mark.parametrize(("text", "extents", "count"), SHIFTED)
def test_offsets_that_cut_words_are_asked_about(text, extents, count):
    assert readings(lines({"text": text, "label": [[*extent, "X"] for extent in extents]}))[count] == NAMES


@pytest.mark.parametrize(("text", "extents", "count"), SHIFTED)
def test_quoted_words_need_no_question(text, extents, count):
    spans = [{"start": a, "end": b, "text": name} for (a, b), name in zip(extents, NAMES[0], strict=True)]
    assert words(read(lines({"text": text, "spans": spans}))) == NAMES


def test_bytes_are_noticed_where_few_texts_have_accents():
    plain = [{"text": f"Ada left {n}", "label": [[0, 3, "X"]]} for n in range(300)]
    content = lines(*plain, {"text": "Zoë met Ada today", "label": [[9, 12, "X"]]})
    assert readings(content)["bytes"][-1] == ["Ada"]


def test_a_few_spans_inside_words_are_no_question():
    whole = [{"text": f"Ada left {n}", "label": [[0, 3, "X"]]} for n in range(5)]
    assert words(read(lines(*whole, {"text": "Adas hat", "label": [[0, 3, "X"]]})))[-1] == ["Ada"]


def test_spans_that_no_count_puts_on_words_must_be_confirmed():
    content = lines({"text": "unbelievable unthinkable", "label": [[5, 8, "X"], [16, 20, "X"]]})
    assert readings(content) == {"codepoints": [["iev", "hink"]]}


def test_two_plausible_counts_are_a_question():
    emoji = lines({"text": "😀😀 a b c", "label": [[5, 6, "X"]]})
    assert readings(emoji) == {"codepoints": [["b"]], "utf-16": [["a"]]}
    unspaced = lines({"text": "你好\r\n北京很大", "label": [[4, 6, "X"]]})
    assert readings(unspaced) == {"codepoints": [["北京"]], "crlf-as-one": [["京很"]]}


def test_given_tokens_show_token_offsets_in_a_script_without_spaces():
    record = {"text": "我们喜欢北京大学", "tokens": ["我们", "喜欢", "北京", "大学"], "spans": [[2, 3, "X"]]}
    assert readings(lines(record))["tokens"] == [["北京"]]


@pytest.mark.parametrize(
    "record",
    [
        {"tokens": WORDS, "ner": [[0, 1, "X"], [3, 3, "X"]]},
        {"words": WORDS[:4], "entity_mentions": [{"start": 0, "end": 2, "type": "X"}, [3, 4, "X"]]},
        {"tokens": WORDS, "spans": [{"start": 0, "end": 2, "text": "Nora Berg"}, [3, 4, "X"]]},
        {"tokens": WORDS, "entities": {"start": [0, 3], "end": [2, 4], "type": ["X", "X"]}, "relations": []},
        {"sentences": [WORDS[:3], WORDS[3:]], "ner": [[[0, 1, "X"]], [[3, 3, "X"]]]},
        {"doc_key": "d", "sentences": [WORDS[:3], WORDS[3:]], "ner": [[[0, 1, "X"]], [[0, 0, "X"]]]},
        {"tokens": WORDS, "spans": [[0, 9, "X"], [15, 19, "X"]]},
    ],
)
def test_token_spans_are_settled_by_the_file(record):
    assert words(read(lines(record))) == NAMES


def test_token_spans_that_could_end_either_way():
    content = lines({"tokens": WORDS, "ner": [[0, 2, "X"]]})
    assert readings(content) == {"tokens": [["Nora Berg"]], "tokens+inclusive": [["Nora Berg left"]]}
    gold = read(lines({"tokens": WORDS, "ner": [[3, 3, "X"]]}))
    assert words(read(content, settings=gold.settings, role=Role.SYSTEM)) == [["Nora Berg left"]]
    assert words(read(lines({"doc_key": "d", "sentence": WORDS, "ner": [[0, 1, "X"]]}))) == [["Nora Berg"]]


def test_one_empty_span_does_not_make_every_end_inclusive():
    records = [{"tokens": [*WORDS, str(n)], "ner": [[3, 4, "X"]]} for n in range(60)]
    with pytest.raises(Question):
        read(lines(*records, {"tokens": WORDS, "ner": [[1, 1, "X"]]}))


def test_tokens_that_may_count_from_1():
    records = [{"tokens": [*WORDS, str(n)], "ner": [[1, 2, "X"], [4, 4, "X"]]} for n in range(5)]
    assert readings(lines(*records))["tokens+from-1+inclusive"] == NAMES * 5


def test_a_token_span_beyond_its_sentence_is_named():
    with pytest.raises(InputError, match=r"line 1.*from 3 to 99 does not fit the text, which has 5 tokens"):
        read(lines({"tokens": WORDS, "ner": [[3, 99, "X"]]}))


@pytest.mark.parametrize(
    ("gold", "system", "counts"),
    [
        ("crossre/linguist.json", "crossre/NLP-expert.json", (356, 375, 379)),
        ("conll04/gold.json", "conll04/system.json", (967, 1079, 1079)),
    ],
)
def test_published_corpora_of_token_spans(cli, data, gold, system, counts):
    folder = data / "relations"
    result = cli("evaluate", "ner", "--gold", folder / gold, "--system", folder / system, "--json")
    correct, predicted, wanted = counts
    scores = {row["metric"]: row["value"] for row in json.loads(result.stdout) if row["slice"] == "all"}
    assert (scores["precision"], scores["recall"]) == pytest.approx((correct / predicted, correct / wanted))
    assert read(folder / gold).notes == []


def test_a_slip_among_token_spans_is_named_and_not_a_sound_span():
    def record(end):
        spans = [{"text": "Ada King", "label": "PER", "start": 0, "end": 2}]
        spans.append({"text": "Kent", "label": "LOC", "start": 3, "end": end})
        return {"text": "Ada King left Kent.", "tokens": ["Ada", "King", "left", "Kent", "."], "spans": spans}

    with pytest.raises(InputError, match=r"line 2: .* 3 to 5 should be 'Kent', but the text has 'Kent\.'"):
        read("\n".join(json.dumps(record(end)) for end in (4, 5)))
