"""The dashboard's views of a dataset that has several fields, as its answers change."""

import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Field, FieldType, Layer, Role, Subject
from evalstudio.core.figures import HeatMap, Listing
from evalstudio.core.items import Item
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.views.dashboard import respond
from evalstudio.project.views.query import AUTOMATIC_VIEWS, EVERYTHING, Query
from tests.project.viewing import cache_of
from tests.projects import building


def answer(gender="", **values):
    span = Span(0, 3, "PER", attributes=(("gender", gender),) if gender else ())
    return Answer(spans=(span,), field_values=tuple(FieldValue(*pair) for pair in sorted(values.items())))


@pytest.fixture
def project(tmp_path):
    with building(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        stars = Field("stars", subject=Subject.ITEM, type=FieldType.NUMBER)
        tone = Field("tone", ("f", "PER"), subject=Subject.ITEM)
        project.store.fields.put("d", [Field("gender", ("f", "m")), tone, stars])
        items = project.add_items("d", [Item("Ada sang", "a"), Item("Bob sang", "b")])
        layers = {
            "gold": [answer("f", tone="f", stars="1"), answer("m", tone="PER", stars="3")],
            "bare": [answer(), answer()],
            "full": [answer("f", tone="f", stars="2"), answer("f", tone="f", stars="3")],
        }
        for name, answers in layers.items():
            project.add_layer("d", Layer(name, Role.GOLD if name == "gold" else Role.SYSTEM))
            for item, given in zip(items, answers, strict=True):
                project.put_answer("d", name, item.id, given)
        yield project


@pytest.fixture
def cache(project):
    return cache_of(project, "d")


def shown(cache, sort, *arguments, **query):
    *_, content = respond(cache, Query(*arguments, **query))
    return [block for block in content.blocks if isinstance(block, sort)]


@pytest.mark.parametrize("view", AUTOMATIC_VIEWS)
@pytest.mark.parametrize("metric", ["f1", "gender.mcc", "tone.accuracy", "stars.mae"])
@pytest.mark.parametrize("system", ["bare", "full"])
def test_every_view_shows_something_for_every_field(cache, view, metric, system):
    assert shown(cache, object, view, metric=metric, system=system)


@pytest.mark.parametrize(
    ("metric", "rows", "cells"),
    [
        ("f1", ["PER", "(nothing)"], ["match", "match"]),
        ("gender.accuracy", ["f", "m"], ["match", "wrong gender"]),
        ("tone.accuracy", ["f", "PER"], ["match", "wrong tone"]),
    ],
)
def test_fields_that_share_values_have_matrices_of_their_own(cache, metric, rows, cells):
    matrix = shown(cache, HeatMap, "labels", metric=metric, system="full")[-1]
    assert list(matrix.rows) == rows
    kinds = []
    for subset in (tile.target for tile in matrix.tiles if tile.target):
        query = {"metric": subset.metric, "system": "full", "kind": EVERYTHING, "subset": subset}
        kinds += [row[1] for row in shown(cache, Listing, "errors", **query)[0].table.rows]
    assert kinds == cells


def test_scores_follow_a_systems_first_value(project, cache):
    def accuracies():
        rows = cache.comparison(Choices()).rows(metrics="gender.accuracy", intervals=False)
        return [row.value for row in rows]

    assert accuracies() == [None, 0.5]
    first = project.store.items.ids("d")[0]
    for given, expected in ((answer("x"), 0), (answer("f"), 0.5), (answer(), None)):
        project.put_answer("d", "bare", first, given)
        assert accuracies() == [expected, 0.5]
