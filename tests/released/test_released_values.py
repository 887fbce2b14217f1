"""The values of 0.1.0 are built, compared, copied and stored as they were. These tests pass on 0.1.0 too."""

import pickle
from dataclasses import FrozenInstanceError, asdict, replace

import pytest

import evalstudio
from evalstudio.values import (
    Answer,
    Attribute,
    Chain,
    Dataset,
    ErrorSpan,
    Item,
    Judgment,
    Label,
    Layer,
    Outcome,
    Part,
    Protocol,
    Reading,
    Result,
    Role,
    Rules,
    Span,
    Status,
    Trial,
    Word,
)

# Each value's fields in order. Those before the bar have no default.
FIELDS = {
    Answer: "| status texts spans chains words judgments readings trials rejected note seconds meta",
    Attribute: "name | values key",
    Chain: "number | name type key antecedents",
    Dataset: "name task | settings guidelines id",
    ErrorSpan: "start end severity | category in_source comment",
    Item: "text | key meta tokens sentences parts id",
    Judgment: "protocol first | second outcome value errors comment seconds skipped automatic repeat",
    Label: "name | colour key description",
    Layer: "| name role meta id",
    Part: "kind text | name start end",
    Reading: "surprisal | entropy certainty tokens problem",
    Rules: "| protocol seed repeats categories references steps",
    Span: "start end | label fragments attributes note unsure origin malformed chain words head",
    Trial: "sample test result | message",
    Word: "sentence number form | lemma upos xpos feats head deprel deps misc start end comments",
}
MEMBERS = {
    Outcome: {"FIRST": "first", "SECOND": "second", "TIE": "tie", "BOTH_BAD": "both_bad"},
    Protocol: {"PREFERENCE": "preference", "LIKERT": "likert", "SCORE": "score", "ERRORS": "errors"},
    Result: {"PASSED": "passed", "FAILED": "failed", "TIMED_OUT": "timed out", "CRASHED": "crashed"},
    Role: {"GOLD": "gold", "ANNOTATOR": "annotator", "SYSTEM": "system"},
    Status: {
        "NOT_STARTED": "not started",
        "IN_PROGRESS": "in progress",
        "DONE": "done",
        "FLAGGED": "flagged",
    },
}


@pytest.mark.parametrize("kind", FIELDS)
def test_a_value_is_a_frozen_dataclass_of_its_fields(kind):
    required, optional = map(str.split, FIELDS[kind].split("|"))
    given = {name: f"its {name}" for name in required + optional}
    value = kind(*given.values())
    assert {name: getattr(value, name) for name in given} == given
    assert kind.__match_args__[: len(given)] == tuple(given)
    assert kind(*required) == kind(*required)
    for same in (kind(**given), replace(value), pickle.loads(pickle.dumps(value)), kind(**asdict(value))):
        assert (same, hash(same)) == (value, hash(value))
    for name in given:
        changed = replace(value, **{name: "other"})
        assert changed == kind(**given | {name: "other"})
        assert (changed == value) == (name == "id")
        with pytest.raises((FrozenInstanceError, TypeError)):
            setattr(value, name, "other")


@pytest.mark.parametrize("kind", MEMBERS)
def test_an_enumeration_keeps_its_members(kind):
    assert {name: kind[name] for name in MEMBERS[kind]} == MEMBERS[kind]


def test_copies_of_one_span_or_error_are_all_stored(tmp_path):
    span, error = Span(0, 3, "PER"), ErrorSpan(0, 3, "minor", "Style")
    spans = (span, replace(span, start=4, end=7))
    errors = (error, error, replace(error, severity="major", category=""), ErrorSpan(None, None, ""))
    verdicts = tuple(Judgment(Protocol.ERRORS, name, errors=errors) for name in "ab")
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        for task, answer in (("ner", Answer(spans=spans)), ("translation", Answer(judgments=verdicts))):
            project.add_dataset(Dataset(task, task))
            items = project.add_items(task, [Item("Ada Bob", "1"), Item("Eve Joe", "2")])
            for name in "ab":
                project.add_layer(task, Layer(name, Role.SYSTEM))
                project.put_answers(task, name, {item.id: Answer(texts=("Ada Bob",)) for item in items})
            project.put_answers(task, "me", {item.id: answer for item in items})
            assert project.corpus(task).layer("me").answers == [answer, answer]
