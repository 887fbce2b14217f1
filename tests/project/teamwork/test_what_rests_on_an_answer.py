"""Judgments rest on the texts that were judged, and adjudicated gold on the annotators' answers."""

import shutil
from dataclasses import replace

import pytest

from evalstudio import Project, ProjectError
from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.judgments import Judgment, Outcome, Protocol
from tests.team import TEXTS, ids, marked, news, translations


def judge(project, item, other):
    verdict = Judgment(Protocol.PREFERENCE, "quickbrook", other, Outcome.FIRST)
    project.put_answer("mt", "ana", item, Answer(judgments=(verdict,)))


@pytest.mark.parametrize("new", [Answer(texts=("Neu",)), NO_ANSWER])
@pytest.mark.parametrize("layer", ["slowriver", "reference"])
def test_a_judged_text_cannot_be_rewritten(tmp_path, layer, new):
    with translations(tmp_path / "mt.evalstudio") as project:
        judged, unjudged, *_ = ids(project, "mt")
        judge(project, judged, layer)
        old = project.answer("mt", layer, judged)
        with pytest.raises(ProjectError, match="item '1' has been judged"):
            project.put_answer("mt", layer, judged, new)
        assert project.answer("mt", layer, judged) == old
        project.put_answer("mt", layer, judged, replace(old, note="A note is no part of the text"))
        project.put_answer("mt", layer, unjudged, new)
        project.put_answer("mt", "tallpine", judged, new)


def test_a_merge_does_not_rewrite_a_judged_text(tmp_path):
    with translations(tmp_path / "mt.evalstudio") as project:
        judged, unjudged, *_ = ids(project, "mt")
        with Project(shutil.copy(project.path, tmp_path / "copy.evalstudio")) as copy:
            copy.put_answers("mt", "reference", dict.fromkeys((judged, unjudged), Answer(texts=("Neu",))))
        judge(project, judged, "reference")
        (note,) = project.merge(copy.path).notes
        assert "1 of reference's texts that were judged here" in note
        assert [project.answer("mt", "reference", i).text for i in (judged, unjudged)] == [
            "Goldene Worte",
            "Neu",
        ]


@pytest.fixture
def settled(tmp_path):
    """All agree on the first item. Ana and Ben outvote Cy on the second, and Ana did the third alone."""
    with news(tmp_path / "p.evalstudio", [TEXTS[0]] * 3) as project:
        labels = {"ana": ("LOC", "LOC", "LOC"), "ben": ("LOC", "LOC"), "cy": ("LOC", "ORG")}
        for name, given in labels.items():
            for item, label in zip(ids(project), given, strict=False):
                project.put_answer("news", name, item, marked(TEXTS[0], f"Lyon/{label}"))
        assert project.accept_agreed("news", by_majority=True).settled == 3
        yield project


def flags(project):
    return [project.answer("news", "gold", item).status is Status.FLAGGED for item in ids(project)]


@pytest.mark.parametrize(
    "drop",
    [
        lambda project: project.remove_layer("news", "ana"),
        lambda project: project.choose_annotators("news", ["ben", "cy"]),
    ],
)
def test_gold_that_needed_someones_work_is_flagged_when_that_goes(settled, drop):
    drop(settled)
    assert flags(settled) == [False, True, True]
    settled.undo()
    assert flags(settled) == [False, False, False]


def test_gold_stands_when_only_the_outvoted_go(settled):
    settled.remove_layer("news", "cy")
    assert flags(settled) == [False, False, False]


def test_gold_is_flagged_when_someone_who_differs_comes_to_count(tmp_path):
    with news(tmp_path / "p.evalstudio", [TEXTS[0]]) as project:
        for name, label in (("ana", "LOC"), ("cy", "ORG")):
            project.put_answer("news", name, ids(project)[0], marked(TEXTS[0], f"Lyon/{label}"))
        project.choose_annotators("news", ["ana"])
        project.accept_agreed("news")
        project.choose_annotators("news", ["ana", "cy"])
        assert flags(project) == [True]
