"""A script written for a release works with every later version."""

import json
from pathlib import Path

from tests.released.interface import breaks, call, interface


def test_all_that_was_released_is_still_there():
    released = json.loads(Path(__file__).with_name("interface-1.json").read_text("utf-8"))
    assert list(breaks(released, interface())) == []


def test_additions_pass_and_each_kind_of_break_is_found():
    def found(function):
        return list(
            breaks({"f": call(lambda a, b=1, *, c=2: None)}, {"f": call(function)} if function else {})
        )

    assert found(lambda a=0, b=1, c=2, *, d=3: None) == []
    assert found(lambda b, a=1, *, c=2: None) == ["f no longer starts with a, b", "f now needs b"]
    assert found(lambda a, b=1, *, d: None) == ["f lost c", "f now needs d"]
    assert found(None) == ["f is gone"]
