import json

import pytest

from evalstudio.core.datasets import Role

HEADER = "segment,system,judge,score\n"


def table(*scores):
    """Ada and Ben both rate `ours` on segment 1. Ada alone rates it on segment 2, and `theirs` on 1."""
    return HEADER + "1,ours,Ada,{}\n1,ours,Ben,{}\n2,ours,Ada,{}\n1,theirs,Ada,{}\n".format(*scores)


def means(cli, *arguments):
    rows = json.loads(cli("rank", *arguments, "--json").stdout)
    return {(row["metric"], row["system"]): row["value"] for row in rows}


@pytest.mark.parametrize(
    ("scores", "metric"),
    [
        ((4, 2, 5, 1), "likert"),
        ((80, 60, 95, 10), "rating"),
        ((7, 2, 5, 1), "points"),
        ((0.5, -1.25, 2, -0.5), "points"),
    ],
)
def test_judges_are_averaged_and_then_segments(cli, write, scores, metric):
    a, b, c, d = scores
    expected = {(metric, "ours"): ((a + b) / 2 + c) / 2, (metric, "theirs"): d}
    assert means(cli, write("r.csv", table(*scores))) == pytest.approx(expected)


def test_ratings_join_a_datasets_outputs_also_where_judges_are_numbered(cli, load, write, tmp_path):
    load(write("t.csv", "id,source,reference,ours,theirs\n1,Hi.,Hallo.,Hallo.,Tag.\n2,Go.,Geh.,Los.,Geh.\n"))
    corpus = load(write("r.csv", table(7, 2, 5, 1).replace("Ada", "1").replace("Ben", "2")))
    assert [each.layer.name for each in corpus.with_role(Role.ANNOTATOR)] == ["1", "2"]
    load(write("later.csv", HEADER + "2,theirs,Cy,4\n"))
    assert means(cli, tmp_path / "p.evalstudio") == {("points", "ours"): 4.75, ("points", "theirs"): 2.5}


def test_a_table_of_outputs_with_a_score_for_each_is_still_one(load, write):
    rows = "id,system,source,translation,annotator,score\n1,ours,Hi.,Hallo.,Ada,4\n2,ours,Go.,Los.,Ada,3\n"
    assert [each.layer.name for each in load(write("t.csv", rows)).layers] == ["ours"]


def test_outputs_that_several_judges_rated_keep_their_texts(load, write):
    rows = "id,system,source,translation,judge,score\n1,ours,Hi.,Hallo.,Ada,4\n1,ours,Hi.,Hallo.,Ben,3\n"
    corpus = load(write("t.csv", rows))
    assert corpus.layer("ours").answers[0].text == "Hallo."
    assert [judgment.value for judgment in corpus.layer("Ben").answers[0].judgments] == [3]


def test_a_second_rating_by_one_judge_is_refused(cli, write):
    file = write("r.csv", table(4, 2, 5, 1) + "1,ours,Ben,3\n")
    assert "line 6: Ben already rated this on line 3" in cli("rank", file, code=1).stderr


def test_full_width_digits_name_the_same_segment(cli, write):
    file = write("r.csv", table(4, 2, 5, 1).replace("1,ours,Ben", "\uff11,ours,Ben"))
    assert means(cli, file)["likert", "ours"] == ((4 + 2) / 2 + 5) / 2
