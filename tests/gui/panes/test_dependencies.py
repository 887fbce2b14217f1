import pytest

import evalstudio
from evalstudio.core.datasets import Role
from evalstudio.project.imports.importing import apply_import, plan_import
from tests.formats.treebanks.samples import parses, source
from tests.gui.driving import click, press

GOLD = parses("The/2/det cat/3/nsubj slept/0/root here/3/advmod ./3/punct")
PARSED = parses("The/3/det cat/3/obj slept/0/root here./3/advmod")


@pytest.fixture
def open_pane(open_window, tmp_path):
    def open_(gold, **systems):
        project = evalstudio.create(tmp_path / "p.evalstudio")
        for name, text in {"gold": gold, **systems}.items():
            role = Role.GOLD if name == "gold" else Role.SYSTEM
            plan = plan_import(
                project.store,
                [source(text).with_options(layer=name, role=role)],
                dataset="d",
                task="dependencies",
            )
            apply_import(project.store, plan)
        project.close()
        return open_window(tmp_path / "p.evalstudio").pane

    return open_


def labels(pane, side):
    return [arc.label for arc in sorted(pane.arcs.diagram.arcs[side], key=lambda arc: arc.dependent)]


def test_both_trees_are_drawn_with_their_differences_marked(open_pane):
    pane = open_pane(GOLD, parser=PARSED, perfect=GOLD)
    assert labels(pane, 0) == ["det", "nsubj", "root", "advmod", "punct"]
    assert labels(pane, 1) == ["× det", "≠ obj", "root", "× advmod"]
    assert [arc.level for arc in pane.arcs.diagram.arcs[1] if arc.dependent == 0] == [2]
    assert pane.scores.text().split()[:4] == ["LAS", "22", "UAS", "44"]
    press(">", ">")
    assert pane.details.text() == "cat: wrong relation\ngold: nsubj of slept (X)\nparser: obj of slept (X)"
    click(pane.arcs, pane.arcs.centre(0).toPoint())
    assert pane.differences.currentRow() == 0
    press("S")
    assert (labels(pane, 1), pane.differences.count()) == (labels(pane, 0), 0)


def test_a_treebank_alone_is_drawn_in_its_own_direction(open_pane):
    pane = open_pane(parses("הילד/2/nsubj ישן/0/root"))
    assert (labels(pane, 0), labels(pane, 1)) == (["nsubj", "root"], [])
    assert pane.arcs.centre(0).x() > pane.arcs.centre(1).x()


def test_the_next_difference_may_lie_in_a_later_sentence(open_pane):
    pane = open_pane(GOLD * 4, parser=GOLD * 2 + PARSED + GOLD)
    assert pane.details.text() == "No differences from the gold."
    for presses in (1, 9):
        press(*">" * presses)
        assert pane.session.listing.place(pane.session.item.id) == 2
