"""A HIPE-2022 submission against the official scorer's counts."""

import csv
import json

import pytest

from tests.formats.reading import read


def test_the_official_counts_need_no_option(cli, data):
    folder = data / "links"
    with (folder / "official-entities.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["Label"] == "ALL"]
    (official,) = (row for row in rows if row["Evaluation"].startswith("NE-COARSE-LIT-micro-strict"))
    right, wrong, missed = (int(official[name]) for name in ("TP", "FP", "FN"))
    assert (right, right + wrong, right + missed) == (277, 444, 449)
    result = cli("evaluate", "ner", "--gold", folder / "gold.tsv", "--system", folder / "team2.tsv", "--json")
    ours = {row["metric"]: row["value"] for row in json.loads(result.stdout) if row["slice"] == "all"}
    assert (ours["precision"], ours["recall"]) == pytest.approx((277 / 444, 277 / 449))
    for name, count in (("gold.tsv", 449), ("team2.tsv", 444)):
        assert sum(len(answer.spans) for answer in read(folder / name).layers[0].answers) == count


def test_its_comments_name_the_documents(data):
    documents = [item.meta["document"] for item in read(data / "links/gold.tsv").items]
    assert (documents[0], len(set(documents))) == ("sn83030483-1790-01-02-a-i0004", 46)
