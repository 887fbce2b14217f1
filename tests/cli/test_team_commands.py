import csv
import json
import os
import sys

import pytest

from evalstudio.project.project import Project
from tests.team import annotate, ids, news, work


def test_hand_out_merge_and_agree(cli, tmp_path):
    project, stick = tmp_path / "study.evalstudio", tmp_path / "stick"
    news(project).close()
    assert (
        "4 items for ben"
        in cli("handout", project, "--annotator", "ana", "--annotator", "ben", "-o", stick).stdout
    )
    annotate(stick / "study-ana.evalstudio", "ana", {1: ["Accra/LOC", "Lyon/LOC"]})
    annotate(stick / "study-ben.evalstudio", "ben", {1: ["Lyon/LOC"]})
    assert "Preview only. 2 answers will be added" in cli("merge", project, stick, "--preview").stdout
    assert "finished by two people" in cli("agree", project, code=1).stderr
    assert "2 answers added" in cli("merge", project, *stick.iterdir()).stdout
    assert "Nothing new" in cli("merge", project, stick).stdout
    assert "66.67" in cli("agree", project, "-o", tmp_path / "agreement.csv").stdout
    with (tmp_path / "agreement.csv").open(encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["system"], row["metric"], float(row["value"])) == ("ana vs ben", "f1", 2 / 3)
    assert "would overwrite a project" in cli("agree", project, "-o", project, code=1).stderr
    with Project(project) as merged:
        assert work(merged, "ben") == {"1": ["Lyon/LOC"]}


def test_shares_handed_out_one_by_one_fit_together(cli, tmp_path):
    project, shares = tmp_path / "study.evalstudio", []
    news(project, [f"Text {number}" for number in range(10)]).close()
    for number, name in enumerate(("ana", "ben"), 1):
        path = tmp_path / f"{name}.evalstudio"
        cli("handout", project, "--annotator", name, "--share", f"{number}/2", "--overlap", "20%", "-o", path)
        with Project(path) as copy:
            shares.append(set(ids(copy)))
    assert (len(shares[0] & shares[1]), len(shares[0] | shares[1])) == (2, 10)


def test_a_missing_project_is_not_created(cli, tmp_path):
    for command in (("agree",), ("merge", tmp_path), ("handout", "--annotator", "ana", "-o", tmp_path / "a")):
        assert "no project" in cli(command[0], tmp_path / "none.evalstudio", *command[1:], code=1).stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev/fd")
def test_agreement_reads_a_pipe_whole(cli):
    reading, writing = os.pipe()
    os.write(writing, b"ana,ben\nyes,yes\nyes,no\nno,no\nno,no\n")
    os.close(writing)
    try:
        (row,) = json.loads(cli("agree", f"/dev/fd/{reading}", "--metric", "cohen_kappa", "--json").stdout)
    finally:
        os.close(reading)
    # They agree on 3/4, and by chance would on 1/2 * 1/4 + 1/2 * 3/4.
    assert (row["n"], row["value"]) == (4, pytest.approx(0.5))


def test_no_output_replaces_a_project_that_has_another_ending(cli, tmp_path):
    project, ratings = tmp_path / "study.db", tmp_path / "ratings.csv"
    news(project).close()
    ratings.write_text("ana,ben\nyes,yes\nno,no\n")
    before = project.read_bytes()
    assert "would overwrite a project" in cli("agree", ratings, "-o", project, code=1).stderr
    assert project.read_bytes() == before


def test_agreement_takes_a_scale_of_words(cli, tmp_path):
    (tmp_path / "ratings.csv").write_text("ana,ben\nbad,bad\nfair,good\ngood,good\n")
    printed = cli("agree", tmp_path / "ratings.csv", "--scale", "bad,fair,good", "--json").stdout
    values = {row["metric"]: row["value"] for row in json.loads(printed)}
    # They lie 1/3 of a step apart, and by chance would lie 9/9 apart.
    assert values["cohen_kappa_linear"] == pytest.approx(1 - 1 / 3)
