import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.judgments import Judgment, Protocol
from evalstudio.project.teamwork.agreement import agree
from evalstudio.project.teamwork.handing_out import hand_out_shares
from evalstudio.store.store import Store
from tests.judged import build


@pytest.mark.parametrize(
    ("number", "segments", "expected"), [(None, 3, 1 - 5 / 6 / 9.5), (1, 2, 1 - 3 / 4 / 2.75)]
)
def test_editors_are_compared_by_how_much_they_changed(tmp_path, number, segments, expected):
    """HTER is in proportion to the words replaced: 0, 1, 3 and 0, 2, 3.

    Alpha is 1 - (n - 1) / n * (the pairs' squared differences) / (the squares about the mean), which for
    all three is 1 - 5/6 * 1 / 9.5, and for the first two 1 - 3/4 * 1 / 2.75.
    """
    with Store(build(tmp_path / "p.evalstudio", 3, protocol=Protocol.POST_EDIT)) as store:
        ids = store.items.ids("de")
        hand_out_shares(store, ["Ana", "Ben"], tmp_path, items=ids[:2])
        for judge, replaced in {"Ana": (0, 1, 3), "Ben": (0, 2, 3)}.items():
            for item, count in zip(ids, replaced, strict=True):
                words = store.answers.get("de", "alpha", item).text.split()
                edit = " ".join([*"xyz"[:count], *words[count:]])
                judgment = Judgment(Protocol.POST_EDIT, "alpha", post_edit=edit)
                store.answers.put("de", judge, item, Answer(judgments=(judgment,)))
        (row,) = agree(store, "de", metrics="alpha_interval", round=number).rows
    assert (row.n, row.value) == (segments, pytest.approx(expected))
    assert row.signature.startswith("protocol:hter|")
