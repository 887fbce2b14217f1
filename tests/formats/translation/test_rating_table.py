import json
import re

import pytest

from evalstudio import Project
from evalstudio.core.datasets import Role
from evalstudio.core.errors import Question

HEADER = "segment,system,judge,score\n"


def table(*scores):
    """Ada and Ben both rate `ours` on segment 1. Ada alone rates it on segment 2, and `theirs` on 1."""
    return HEADER + "1,ours,Ada,{}\n1,ours,Ben,{}\n2,ours,Ada,{}\n1,theirs,Ada,{}\n".format(*scores)


def means(cli, *arguments):
    rows = json.loads(cli("rank", *arguments, "--json").stdout)
    return {(row["metric"], row["system"]): row["value"] for row in rows}


@pytest.mark.parametrize(
    ("scores", "scale", "metric"),
    [
        ((4, 2, 5, 1), "1-5", "likert"),
        ((80, 60, 95, 10), "0-100", "rating"),
        ((4, 2, 5, 1), "0-100", "rating"),
        ((4, 2, 5, 1), "higher-better", "points"),
        ((0.5, -1.25, 2, -0.5), "lower-better", "points"),
    ],
)
def test_judges_are_averaged_and_then_segments(cli, write, scores, scale, metric):
    a, b, c, d = scores
    expected = {(metric, "ours"): ((a + b) / 2 + c) / 2, (metric, "theirs"): d}
    assert means(cli, write("r.csv", table(*scores)), "--scale", scale) == pytest.approx(expected)


def test_ratings_join_a_datasets_outputs_also_where_judges_are_numbered(cli, load, write, tmp_path):
    load(write("t.csv", "id,source,reference,ours,theirs\n1,Hi.,Hallo.,Hallo.,Tag.\n2,Go.,Geh.,Los.,Geh.\n"))
    numbered = table(7, 2, 5, 1).replace("Ada", "1").replace("Ben", "2")
    corpus = load(write("r.csv", numbered), "--scale=higher-better")
    assert [each.layer.name for each in corpus.with_role(Role.ANNOTATOR)] == ["1", "2"]
    load(write("later.csv", HEADER + "2,theirs,Cy,4\n"))
    assert means(cli, tmp_path / "p.evalstudio") == {("points", "ours"): 4.75, ("points", "theirs"): 2.5}


def test_a_table_of_outputs_with_a_score_for_each_is_still_one(load, write):
    rows = "id,system,source,translation,annotator,score\n1,ours,Hi.,Hallo.,Ada,4\n2,ours,Go.,Los.,Ada,3\n"
    assert [each.layer.name for each in load(write("t.csv", rows)).layers] == ["ours"]


def test_outputs_that_several_judges_rated_keep_their_texts(load, write):
    rows = "id,system,source,translation,judge,score\n1,ours,Hi.,Hallo.,Ada,4\n1,ours,Hi.,Hallo.,Ben,3\n"
    corpus = load(write("t.csv", rows), "--scale=1-5")
    assert corpus.layer("ours").answers[0].text == "Hallo."
    assert [judgment.value for judgment in corpus.layer("Ben").answers[0].judgments] == [3]


def test_a_second_rating_by_one_judge_is_refused(cli, write):
    file = write("r.csv", table(4, 2, 5, 1) + "1,ours,Ben,3\n")
    assert "line 6: Ben already rated this on line 3" in cli("rank", file, "--scale=1-5", code=1).stderr


def test_full_width_digits_name_the_same_segment(cli, write):
    file = write("r.csv", table(4, 2, 5, 1).replace("1,ours,Ben", "\uff11,ours,Ben"))
    assert means(cli, file, "--scale=1-5")["likert", "ours"] == ((4 + 2) / 2 + 5) / 2


@pytest.mark.parametrize(
    ("scores", "offered"),
    [((4, 2, 5, 1), ["1-5", "0-100"]), ((80, 60, 95, 10), ["0-100"]), ((4, 2, 5, -1), [])],
)
def test_the_scale_is_asked_and_never_guessed(cli, load, write, scores, offered):
    file = write("r.csv", table(*scores))
    for error in (cli("rank", file, code=1).stderr, load(file, code=1)):
        assert re.findall(r"--scale (\S+)", error) == [*offered, "higher-better", "lower-better"]


def test_a_script_gives_the_scale_as_a_keyword(write, tmp_path):
    file = write("r.csv", table(4, 2, 5, 1))
    with Project.create(tmp_path / "s.evalstudio") as project:
        with pytest.raises(Question, match="Which scale"):
            project.import_files(file, dataset="d", task="translation")
        project.import_files(file, dataset="d", task="translation", scale="1-5")
        assert list(project.rank("d").value) == [4, 1]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("scale", "metric", "top"), [("higher-better", "points", 7), ("0-100", "rating", 90)]
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_harsh_judges_file_is_on_the_studys_scale(
    cli, load, write, tmp_path, together, scale, metric, top, order
):
    harsh = write("ada.csv", HEADER + "1,ours,Ada,5\n1,theirs,Ada,1\n")
    first, second = [harsh, write("ben.csv", HEADER + f"1,ours,Ben,{top}\n1,theirs,Ben,2\n")][::order]
    load(first, *[second] * together, "--scale", scale)
    if not together:
        load(second)
    expected = {(metric, "ours"): (5 + top) / 2, (metric, "theirs"): 1.5}
    assert means(cli, tmp_path / "p.evalstudio") == expected


def test_penalties_rank_the_lowest_first_in_later_files_too(cli, load, write, tmp_path):
    load(write("r.csv", table(4, 2, 5, 1)), "--scale=lower-better")
    later = write("later.csv", HEADER + "2,theirs,Cy,2\n")
    assert "of which higher is better" in load(later, "--scale=higher-better", code=1)
    load(later)
    assert list(means(cli, tmp_path / "p.evalstudio").items()) == [
        (("points", "theirs"), 1.5),
        (("points", "ours"), 4),
    ]


def test_a_score_off_the_datasets_scale_is_refused(load, write):
    load(write("r.csv", table(4, 2, 5, 1)), "--scale=1-5")
    error = load(write("later.csv", HEADER + "2,theirs,Cy,2\n2,ours,Cy,7\n"), code=1)
    assert "line 3: The score 7 is not a rating on the scale 1-5" in error


def test_a_dataset_with_two_scales_settles_nothing(load, write):
    load(write("r.csv", table(4, 2, 5, 1)), "--scale=1-5")
    load(write("second.csv", HEADER + "2,theirs,Cy,70\n"), "--scale=0-100")
    assert "Which scale" in load(write("third.csv", HEADER + "2,theirs,Di,3\n"), code=1)


def test_lower_is_better_is_not_ignored(load, write):
    error = load(write("r.csv", table(4, 2, 5, 1)), "--scale=1-5", "--better=lower", code=1)
    assert "--scale lower-better" in error


def test_segments_numbered_with_a_point_are_the_same_segments(cli, load, write, tmp_path):
    load(write("r.csv", table(4, 2, 5, 1)), write("cy.csv", HEADER + "2.0,ours,Cy,1\n"), "--scale=1-5")
    assert means(cli, tmp_path / "p.evalstudio")["likert", "ours"] == ((4 + 2) / 2 + (5 + 1) / 2) / 2
