import pytest

import evalstudio
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Field
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item


def annotate(project, place, note=""):
    answer = Answer(note=note, spans=(Span(0, 3, "PER", attributes=(("gender", "fem"),)),))
    project.put_answer("d", "ana", project.store.items.ids("d")[place], answer)


def values(project):
    return [span.attributes for answer in project.answers("d", "ana").values() for span in answer.spans]


@pytest.fixture
def project(tmp_path):
    """Ana's hand-out has an edit of her one answer, and a second answer."""
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        project.add_items("d", [Item("Ada one"), Item("Ada two")])
        project.store.fields.put("d", [Field("gender", ("fem", "masc"))])
        annotate(project, 0)
        project.hand_out("ana", tmp_path / "ana.evalstudio")
        with evalstudio.open(tmp_path / "ana.evalstudio") as hers:
            annotate(hers, 0, "looked again")
            annotate(hers, 1)
        yield project


def test_work_that_comes_back_takes_the_new_names_without_conflict(project, tmp_path):
    project.put_attribute("d", Field("gender", ("female", "masc")), "gender")
    project.put_attribute("d", Field("sex", ("f", "masc")), "gender")
    assert not project.merge(tmp_path / "ana.evalstudio").conflicts
    assert values(project) == [(("sex", "f"),)] * 2
    assert project.attributes("d") == [Field("sex", ("f", "masc"))]


def test_a_renaming_that_was_undone_does_not_touch_work_that_comes_back(project, tmp_path):
    project.put_attribute("d", Field("sex", ("f", "masc")), "gender")
    project.undo()
    project.merge(tmp_path / "ana.evalstudio")
    assert values(project) == [(("gender", "fem"),)] * 2


def test_a_copy_s_renaming_carries_over(project, tmp_path):
    project.save_copy(tmp_path / "copy.evalstudio")
    with evalstudio.open(tmp_path / "copy.evalstudio") as copy:
        copy.put_attribute("d", Field("gender", ("female", "masc")), "gender")
    project.merge(tmp_path / "copy.evalstudio")
    assert values(project) == [(("gender", "female"),)]


def test_several_new_values_are_not_matched_by_guessing(project):
    with pytest.raises(InputError, match="'fem'"):
        project.put_attribute("d", Field("gender", ("m", "f")), "gender")
    project.put_attribute("d", Field("gender", ("m", "f")), "gender", renamed={"fem": "f", "masc": "m"})
    assert values(project) == [(("gender", "f"),)]


def test_a_name_that_was_handed_out_cannot_come_to_mean_another_value(project):
    def rename(values, **renamed):
        project.put_attribute("d", Field("gender", values), "gender", renamed=renamed)

    with pytest.raises(InputError, match="means something else"):
        rename(("masc", "fem"), fem="masc", masc="fem")
    rename(("fem", "m"), masc="m")
    with pytest.raises(InputError, match="'masc' means something else"):
        rename(("masc", "m"), fem="masc")
    rename(("fem", "masc"), m="masc")
    assert values(project) == [(("gender", "fem"),)]


def test_a_stray_value_whose_removal_was_undone_survives_a_merge(project, tmp_path):
    project.store.fields.put("d", [Field("gender", ("masc",))])
    project.put_attribute("d", Field("gender", ("masc",)), "gender", renamed={"fem": ""})
    project.undo()
    project.merge(tmp_path / "ana.evalstudio")
    assert values(project) == [(("gender", "fem"),)] * 2


def test_a_merge_renames_nothing_in_answers_that_it_did_not_bring(project, tmp_path):
    project.put_attribute("d", Field("gender", ("female", "masc")), "gender")
    later = Answer(spans=(Span(0, 3, "PER", attributes=(("gender", "fem"),)),))
    project.put_answer("d", "ben", item := project.store.items.ids("d")[0], later)
    project.merge(tmp_path / "ana.evalstudio")
    assert project.answer("d", "ben", item) == later
