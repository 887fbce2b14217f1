import json

import pytest

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from tests.formats.reading import marked, read

TEXT = "Ada left Kent"
TOKENS = [{"start": 0, "end": 3}, {"start": 4, "end": 8}, {"start": 9, "end": 13}]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "label": [[9, 13, "LOC"]]},
        {"data": TEXT, "labels": [["9", 13.0, "LOC"]]},
        {"Text": TEXT, "entities": [{"start_offset": 9, "end_offset": 13, "label": "LOC"}], "label": "news"},
        {
            "text": TEXT,
            "spans": [{"start": 9, "end": 13, "token_end": 2, "label": "LOC"}],
            "answer": "accept",
        },
        {"text": TEXT, "tokens": TOKENS, "spans": [{"token_start": 2, "token_end": 2, "label": "LOC"}]},
        {"text": TEXT, "ents": [{"start": 9, "end": 13, "label": "LOC"}], "spans": {}, "tokens": TOKENS},
        {"text": TEXT, "ents": [], "spans": {"sc": [{"start": 9, "end": 13, "label": "LOC"}]}},
        {"text": TEXT, "entities": [{"entity_group": "LOC", "word": "kent", "start": 9, "end": 13}]},
        {"tokens": TEXT.split(), "ner_tags": ["O", "O", "B-LOC"]},
        [TEXT, {"entities": [[9, 13, "LOC"]]}],
        [[TEXT, {"entities": [[9, 13, "LOC"]]}]],
        {"classes": ["LOC"], "annotations": [[TEXT, {"entities": [[9, 13, "LOC"]]}], None]},
    ],
)
def test_each_tools_spelling(record):
    assert marked(read(lines(record))) == [[("Kent", "LOC")]]


def test_other_fields_are_metadata():
    corpus = read(lines({"id": "007", "text": TEXT, "meta": {"page": 1}, "domain": "NA", "_task_hash": 5}))
    assert (corpus.items[0].key, corpus.items[0].meta, corpus.layers) == (
        "007",
        {"page": "1", "domain": "NA"},
        [],
    )


def test_prodigy_gives_each_annotator_a_layer_and_drops_what_was_not_accepted():
    def answer(who, verdict, text=TEXT, spans=()):
        return {"text": text, "_input_hash": 1, "_annotator_id": who, "answer": verdict, "spans": spans}

    corpus = read(
        lines(
            answer("a", "accept", spans=[[0, 3, "PER"]]),
            answer("b", "accept"),
            answer("a", "reject", "Other", [[0, 5, "PER"]]),
            answer("b", "ignore", "Other"),
        )
    )
    assert [(part.layer.name, part.layer.role) for part in corpus.layers] == [
        ("a", "annotator"),
        ("b", "annotator"),
    ]
    assert (marked(corpus, 0), marked(corpus, 1)) == ([[("Ada", "PER")]], [[]])
    assert corpus.notes == ["Left out: rejected or ignored answers (2)."]


def test_no_spans_differs_from_no_answer():
    answers = read(lines({"text": "a", "spans": []}, {"text": "b"})).layers[0].answers
    assert answers[0].done
    assert answers[1] is NO_ANSWER


def test_utf16_offsets_are_proved_by_one_record_for_all():
    corpus = read(
        lines({"text": "😀 Ada", "label": [[3, 6, "P"]]}, {"text": "😀 a b c", "label": [[3, 4, "P"]]})
    )
    assert marked(corpus) == [[("Ada", "P")], [("a", "P")]]


def test_ids_or_a_systems_order_may_stand_for_texts():
    assert read(lines({"id": "d1", "spans": [[0, 3, "PER"]]})).items[0].key == "d1"
    assert len(read(lines({"spans": []}, {"spans": []}), role=Role.SYSTEM).items) == 2
    for record in ({"spans": []}, {"id": "d1", "words": "Ada left"}):
        with pytest.raises(InputError, match="no text"):
            read(lines(record))


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": TEXT, "label": [[9, 14, "LOC"]]}, "does not fit the text"),
        (
            {"text": TEXT, "spans": [{"start": 0, "end": 2, "text": "Ada"}]},
            "should be 'Ada', but the text has 'Ad'",
        ),
        ({"text": TEXT, "label": [[3, 0, "LOC"]]}, "not a start and an end"),
        ({"text": TEXT, "label": [[-1, 3, "LOC"]]}, "not a start and an end"),
        ({"label": [[0, 1, "LOC"]]}, "no text"),
        ({"tokens": ["a"], "ner_tags": [3]}, "numbers"),
        ({"tokens": ["a"], "ner_tags": ["O", "O"]}, "1 tokens but 2 tags"),
        (5, "not a JSON object"),
    ],
)
def test_a_bad_record_is_named(record, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        read(lines({"text": "fine", "label": []}, record))


@pytest.mark.parametrize("wrapping", ["```json\n{}```\n", "// exported today\n{}"])
def test_fences_and_comments_round_the_records(wrapping):
    corpus = read(wrapping.format(lines({"id": 12.0, "text": TEXT, "label": [[9, 13, "LOC"]]})))
    assert (corpus.items[0].key, marked(corpus)) == ("12", [[("Kent", "LOC")]])


@pytest.mark.parametrize(("field", "role"), [("model", "system"), ("annotator", "annotator")])
def test_several_authors_of_one_text_become_layers(field, role):
    corpus = read(
        lines({"text": TEXT, field: "a", "spans": [[0, 3, "PER"]]}, {"text": TEXT, field: "b", "spans": []})
    )
    assert [(part.layer.name, part.layer.role) for part in corpus.layers] == [("a", role), ("b", role)]
    assert (marked(corpus, 0), marked(corpus, 1)) == ([[("Ada", "PER")]], [[]])


def test_the_model_that_wrote_a_text_is_metadata():
    corpus = read(
        lines({"text": "One", "model": "a", "spans": []}, {"text": "Two", "model": "b", "spans": []})
    )
    assert ([item.meta for item in corpus.items], len(corpus.layers)) == ([{"model": "a"}, {"model": "b"}], 1)


@pytest.mark.parametrize("at_once", [1, 2, 200])
def test_records_of_one_text_are_joined_wherever_a_batch_ends(monkeypatch, at_once):
    monkeypatch.setattr("evalstudio.formats.spans.record_batches._RECORDS", at_once)
    ada, kent = {"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 13, "label": "LOC"}
    records = [
        {"text": TEXT, "_input_hash": 1, "spans": [kent]},
        {"text": "Bo", "_input_hash": 2, "spans": [[0, 2, "PER"]], "answer": "reject"},
        {"text": " ", "_input_hash": 3, "spans": []},
        {"text": "Oslo", "_input_hash": 4, "answer": "accept", "genre": "news"},
        {"text": TEXT, "_input_hash": 1, "spans": [ada, kent], "status": "flagged"},
    ]
    corpus = read(lines(*records))
    assert marked(corpus) == [[("Ada", "PER"), ("Kent", "LOC")], []]
    assert [answer.status for answer in corpus.first_answers] == ["flagged", "done"]
    assert [dict(item.meta) for item in corpus.items] == [{}, {"genre": "news"}]
    assert corpus.lines == [1, 4]


def test_a_user_who_is_named_in_two_fields_keeps_the_spans_of_both():
    ada, kent = {"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 13, "label": "LOC"}
    corpus = read(lines({"text": TEXT, "spans": [ada | {"user": "bo"}], "pred": [kent | {"user": "bo"}]}))
    assert marked(corpus) == [[("Ada", "PER"), ("Kent", "LOC")]]
