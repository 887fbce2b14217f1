"""Adjudication that was begun in format 1 goes on where it stood."""

import json
import shutil

import pytest

import evalstudio
from evalstudio.annotations.team.record import changed_by, credits_of
from tests.released.format_1_adjudicated import (
    ANA,
    BEN,
    CY,
    EXPECTED,
    FILE,
    NEWS,
    STAGES,
    finished,
    open_disputes,
)
from tests.team import chains_of

STATES = json.loads(EXPECTED.read_text("utf-8"))
CORRECTED = "story: corrected"


@pytest.fixture
def project(tmp_path):
    with evalstudio.open(shutil.copy(FILE, tmp_path)) as project:
        yield project


def item_of(project, name):
    dataset, key = name.split(": ")
    return project.items(dataset)[STAGES[dataset].index(key)]


def work_on(project, name):
    return project.adjudication(name.partition(":")[0], item_of(project, name).id)


def test_the_same_disputes_are_open_and_lead_to_the_same_gold(project):
    for name in STATES.keys() - {CORRECTED}:
        work = work_on(project, name)
        state = {"status": work.gold.status, "open": open_disputes(work), "gold": finished(work)}
        assert (name, state, work.gold.meta) == (name, STATES[name], {})


def test_a_link_that_a_correction_had_displaced_stands_and_the_open_one_stays_open(project):
    work, text = work_on(project, CORRECTED), item_of(project, CORRECTED).text
    assert [link.mention.text(text) for link in work.open] == ["He"]
    assert chains_of(text, work.take(work.open[0], 0)) == ["Mira, She", "Lena", "Tom, He"]


def test_supporters_become_rows_and_the_proposer_is_recovered(project):
    gold = work_on(project, "news: finished").gold
    assert [(span.text(NEWS), span.origin, credits_of(gold)[span.id]) for span in gold.spans] == [
        ("Mira Osei", "keen", f"{BEN}, {ANA}, {CY}"),
        ("Bank of Accra", "", f"{BEN}, {ANA}"),
        ("for Lyon", "", "edited by dee"),
        ("May", "", BEN),
    ]
    assert [d.supporters for d in gold.decisions if d.subject == gold.spans[0].id] == [(BEN, ANA, CY)]
    assert changed_by(work_on(project, "news: flagged").gold) == [CY]
    assert any("accepted from keen" in note for note in project.compare("news").notes())


def test_a_rival_version_keeps_its_decisions(project):
    (conflict,) = project.conflicts()
    project.choose_version(conflict, 1)
    work = work_on(project, "news: rivals")
    assert [(span.text(NEWS), span.origin) for span in work.gold.spans] == [
        ("Mira Osei", "keen"),
        ("the Bank of Accra", ""),
    ]
    assert (open_disputes(work), work.gold.meta) == ([[[ANA, CY]], [[ANA], [BEN], [CY]], [[BEN]]], {})


def test_history_reaches_up_to_the_steps_that_hold_the_old_record(project):
    def golds():
        return [project.answers(dataset, "gold") for dataset in STAGES]

    before = golds()
    assert [change.description for change in iter(project.undo, None)] == ["Adjudicate", "Set the label DATE"]
    assert not work_on(project, "news: late").gold.decisions
    assert project.redo() and project.redo()
    assert golds() == before
    assert len(list(iter(project.redo, None))) == 2
    assert golds() == [before[0], {}]
    project.undo()
    assert golds() == before
