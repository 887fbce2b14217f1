"""A dataset's scheme, and not what its answers happen to hold, decides how they are treated."""

from dataclasses import replace

import pytest

import evalstudio
from evalstudio.values import (
    Answer,
    Dataset,
    Field,
    Item,
    Judgment,
    Label,
    Layer,
    Protocol,
    Role,
    Span,
    Subject,
)

ANN, BO = Span(0, 3, "PER"), Span(8, 10, "PER")
RATING = Judgment(Protocol.LIKERT, "tagger", value=4)


@pytest.fixture
def project(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        project.add_items("d", [Item("Ann met Bo"), Item("Ann saw Bo")])
        project.add_layer("d", Layer("gold", Role.GOLD))
        project.add_layer("d", Layer("tagger", Role.SYSTEM))
        yield project


def put(project, layer, *answers):
    project.put_answers("d", layer, dict(zip((item.id for item in project.items("d")), answers, strict=True)))


def test_a_task_is_a_preset_that_labels_fields_and_kinds_add_to(project):
    assert project.scheme("d").kinds == ("spans",)
    project.put_label("d", Label("meets", kind="relation"))
    project.put_attribute("d", Field("tone", ("warm", "cold"), subject=Subject.ITEM))
    project.update_dataset("d", replace(project.dataset("d"), kinds=("judgments",)))
    assert project.scheme("d").kinds == ("spans", "judgments", "relations", "field_values")
    assert (project.labels("d"), project.attributes("d")) == ([], [])
    with pytest.raises(evalstudio.InputError, match="no kind named 'arcs'"):
        project.update_dataset("d", replace(project.dataset("d"), kinds=("arcs",)))


def test_a_rating_does_not_take_an_entity_answer_out_of_the_gold(project):
    put(project, "gold", Answer(spans=(ANN,)), Answer(spans=(ANN, BO), judgments=(RATING,)))
    put(project, "tagger", Answer(spans=(ANN,)), Answer(spans=(ANN,)))
    assert project.score("d", metrics="recall").value[0] == pytest.approx(2 / 3)


def test_a_rating_does_not_replace_the_agreement_on_entities(project):
    put(project, "ana", Answer(spans=(ANN,), judgments=(RATING,)), Answer(spans=(ANN, BO)))
    put(project, "ben", Answer(spans=(ANN,), judgments=(RATING,)), Answer(spans=(ANN,)))
    assert project.agree("d", metrics="f1").value[0] == pytest.approx(2 * 2 / (3 + 2))
    on_spans = set(project.agree("d").signature)
    project.update_dataset("d", replace(project.dataset("d"), kinds=("judgments",)))
    assert set(project.agree("d").signature) > on_spans


def test_a_span_on_an_output_must_fit_that_output(project):
    on_output = Answer(spans=(Span(0, 12, "error", output="tagger"),))
    with pytest.raises(evalstudio.InputError, match="has no outputs"):
        put(project, "gold", on_output, Answer())
    put(project, "tagger", Answer(texts=("Ann traf den Bo",)), Answer(texts=("Ann sah Bo",)))
    with pytest.raises(evalstudio.InputError, match="does not fit the output of tagger"):
        put(project, "gold", Answer(), on_output)
    put(project, "gold", on_output, Answer())
    with pytest.raises(evalstudio.ProjectError, match="has been judged"):
        put(project, "tagger", Answer(texts=("Anders",)), Answer())
