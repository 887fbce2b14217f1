"""What adjudication has decided, and on whose word, outlasts later changes to the project."""

import json
from dataclasses import replace

import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.team.record import changed_by, settled_from
from evalstudio.core.datasets import Layer, Role
from tests.team import at, chained, chains_of, ids, marked, news

TYPO = "Th girl Mira met Lena . She smiled at Tom . He left ."
STORY = TYPO.replace("Th ", "The ")


def settle(project, decide):
    (item,) = ids(project)
    project.put_decision("news", item, decide(project.adjudication("news", item)))
    return project.adjudication("news", item)


@pytest.fixture
def story(tmp_path):
    """The two differ on She and on He."""
    with news(tmp_path / "story.evalstudio", [TYPO], "coref") as project:
        (item,) = ids(project)
        project.put_answer("news", "ana", item, chained(TYPO, "Mira, She", "Lena", "Tom, He"))
        project.put_answer("news", "ben", item, chained(TYPO, "Mira", "Lena, She", "Tom", "He"))
        yield project


def correct_typo(project):
    (item,) = project.items("news")
    project.replace_item(item.id, replace(item, text=STORY))


def test_correcting_a_typo_settles_no_dispute(story):
    story.accept_agreed("news")
    correct_typo(story)
    work = settle(story, lambda work: work.take(work.open[1], 0))
    assert not work.gold.done
    assert [link.mention.text(STORY) for link in work.open] == ["She"]


def test_a_decision_on_a_link_follows_a_corrected_text(story):
    settle(story, lambda work: work.reject(work.open[1]))
    correct_typo(story)
    work = story.adjudication("news", ids(story)[0])
    assert [link.mention.text(STORY) for link in work.open] == ["She"]
    work = settle(story, lambda work: work.take(work.open[0], 1))
    assert (chains_of(STORY, work.gold), work.gold.done) == (["Mira", "Lena, She", "Tom", "He"], True)


def test_a_mention_added_to_the_gold_by_hand_settles_no_dispute(story):
    work = settle(story, lambda work: work.accept_agreed())
    story.put_answer("news", "gold", ids(story)[0], work.gold.with_spans([at(TYPO, "girl", chain=1)]))
    work = settle(story, lambda work: work.accept_agreed())
    assert chains_of(TYPO, work.gold)[0] == "girl, Mira"
    assert [link.mention.text(TYPO) for link in work.open] == ["She", "He"]


@pytest.mark.parametrize(
    "origins", [("keen", "keen"), ("", "keen"), ("keen", ""), ("", "", "keen"), ("other", "other", "keen")]
)
def test_gold_that_any_supporter_took_from_a_system_is_said_to_favour_it(tmp_path, origins):
    with news(tmp_path / "news.evalstudio", [STORY]) as project:
        (item,) = ids(project)
        project.add_layer("news", Layer("keen", Role.SYSTEM))
        project.put_answer("news", "keen", item, marked(STORY, "Mira/PER"))
        for number, origin in enumerate(origins):
            spans = at(STORY, "Mira", "PER", origin=origin), at(STORY, "Lena", "PER")
            project.put_answer("news", f"person {number}", item, Answer(spans=spans))
        project.accept_agreed("news")
        warning = "1 of the gold's 2 spans were accepted from keen, which favours it."
        assert warning in project.compare("news").notes()
        proposer = next(filter(None, origins))
        assert [span.origin for span in project.answer("news", "gold", item).spans] == [proposer, ""]


def test_gold_is_said_to_favour_the_annotators_that_it_was_settled_from(tmp_path):
    with news(tmp_path / "news.evalstudio", [STORY]) as project:
        (item,) = ids(project)
        for name in ("ana", "ben"):
            project.put_answer("news", name, item, marked(STORY, "Mira/PER"))
        project.accept_agreed("news")
        project.put_answer("news", "trainee", item, marked(STORY, "Mira/PER"))
        (note,) = (note for note in project.compare("news").notes() if "settled from" in note)
        assert "ana" in note and "ben" in note and "trainee" not in note
        assert "settled from" not in " ".join(project.compare("news", systems=["trainee"]).notes())


def test_decisions_follow_an_annotators_new_name_into_the_exports(tmp_path):
    with news(tmp_path / "news.evalstudio", [STORY]) as project:
        (item,) = ids(project)
        for name in ("ana", "ben"):
            project.put_answer("news", name, item, marked(STORY, "Mira/PER"))
        project.accept_agreed("news")
        project.update_layer("news", "ana", Layer("Osei, Ana"))
        gold = project.answer("news", "gold", item)
        assert (gold.done, settled_from(gold)) == (True, {"Osei, Ana", "ben"})
        table = project.table("news", "answers", systems="gold")
        assert list(table.supporters) == ["Osei, Ana, ben"]
        project.export("news", path := tmp_path / "gold.jsonl", layer="gold")
        assert json.loads(path.read_text("utf-8"))["spans"][0]["supporters"] == "Osei, Ana, ben"


def test_answers_without_spans_are_adjudicated_and_flag_their_gold(tmp_path):
    with news(tmp_path / "news.evalstudio", [STORY]) as project:
        (item,) = ids(project)
        for name in ("ana", "ben"):
            project.put_answer("news", name, item, Answer(field_values=(FieldValue("tone", "calm"),)))
        assert project.accept_agreed("news").settled == 1
        project.put_answer("news", "ben", item, Answer(field_values=(FieldValue("tone", "angry"),)))
        assert changed_by(project.answer("news", "gold", item)) == ["ben"]
        assert settle(project, lambda work: work.take(work.open[0], 0)).gold.field_values[0].value == "angry"
