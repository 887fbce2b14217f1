"""Asking about a dataset without reading all its items or answers."""

import pytest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.items import Item, Part
from evalstudio.store.tallies import done_only_by
from tests.projects import building


@pytest.fixture
def store(tmp_path):
    items = [
        Item("one", "a", {"document": ""}),
        Item("two", "b"),
        Item("three", "c", {"document": "x"}),
        Item("four", "d", {"document": "y"}, parts=(Part("choice", "yes"), Part("choice", "no"))),
        Item("five", "e", {"document": "z"}, parts=(Part("choice", "yes"),)),
        Item("six", "f", {'né "1".x': "1"}),
        Item("seven", "g"),
    ]
    with building(tmp_path / "p.evalstudio") as project:
        for name, own in (("other", [Item("", "o", {"o": "o"}, parts=(Part("test", ""),))]), ("d", items)):
            project.add_dataset(Dataset(name, "answers"))
            project.add_items(name, own)
        yield project.store


@pytest.mark.parametrize(("parts", "keys"), [(False, "abcf"), (True, "abcdf")])
def test_the_first_item_of_each_shape_is_read(store, parts, keys):
    assert [item.key for item in store.items.of_each_shape("d", parts=parts)] == list(keys)


def test_parts_keys_and_lengths_are_those_of_one_dataset(store):
    assert [store.items.has_part("d", kind) for kind in ("choice", "test")] == [True, False]
    assert store.items.keys("d") == set("abcdefg")
    assert store.items.characters("d", 3) == len("onetwothree")


def test_an_empty_text_is_an_output_and_no_text_is_none(store):
    first, second, third, *_ = store.items.ids("d")
    store.layers.add("d", Layer("m", Role.SYSTEM))
    answers = {first: Answer(texts=("b", "a")), second: Answer(texts=("",)), third: Answer()}
    store.answers.put_many("d", "m", answers)
    assert store.answers.texts("d", "m") == {first: "b", second: ""}


def test_what_is_done_in_some_layers_and_not_in_another(store):
    a, b, c, d, *_ = store.items.ids("d")
    done, flagged = Answer(), Answer(status=Status.FLAGGED)
    layers = {"ana": {c: done, d: flagged}, "ben": {a: done, b: done}, "cy": {a: flagged, b: done}}
    for name, answers in layers.items():
        store.layers.add("d", Layer(name, Role.ANNOTATOR))
        store.answers.put_many("d", name, answers)
    assert done_only_by(store, "d", ["ana", "ben"], "cy") == [a, c]
    assert done_only_by(store, "d", ["ana", "ben"], "no such layer") == [a, b, c]
