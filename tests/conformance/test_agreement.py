import json

import pytest

NAMES = {
    "cohen": "cohen_kappa",
    "cohen_linear": "cohen_kappa_linear",
    "cohen_quadratic": "cohen_kappa_quadratic",
    "fleiss": "fleiss_kappa",
    "nltk_multi_kappa": "cohen_kappa",
    **{f"alpha_{level}": f"alpha_{level}" for level in ("nominal", "ordinal", "interval", "ratio")},
}
CASES = [
    *("cohen_wikipedia_a", "cohen_wikipedia_b", "cohen_wikipedia_c", "cohen_sas"),
    *("fleiss_wikipedia", "fleiss_1971_diagnoses", "alpha_wikipedia", "alpha_krippendorff_2011"),
    "edge_total_disagreement",
]


@pytest.fixture
def expected(data):
    return json.loads((data / "agreement" / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def overall(cli, data):
    """Each metric's last row, which is over all raters."""

    def run(case, *options):
        metrics = [word for name in sorted(set(NAMES.values())) for word in ("--metric", name)]
        path = data / "agreement" / f"{case}.csv"
        rows = json.loads(cli("agree", path, "--json", "--resamples", 100, *metrics, *options).stdout)
        return {row["metric"]: row["value"] for row in rows}

    return run


@pytest.mark.parametrize("case", CASES)
def test_published_and_computed_values(case, expected, overall):
    values = overall(case)
    for name, value in expected[case]["computed"].items():
        if "full_scale" not in name:
            assert values[NAMES[name]] == pytest.approx(value, abs=1e-12), name
    for name, value in expected[case]["published"].items():
        assert round(values[NAMES[name]], len(str(value).partition(".")[2])) == value, name


def test_ordered_labels_are_equal_steps(cli, data, expected, tmp_path):
    """The published figures for these ratings take no account of the 5 that nobody chose."""
    rows = [
        line.split(",") for line in (data / "agreement" / "cohen_anxiety_gap.csv").read_text().split()[1:]
    ]
    (tmp_path / "words.csv").write_text("a,b\n" + "".join(f"g{a},g{b}\n" for _, a, b in rows))
    printed = cli("agree", tmp_path / "words.csv", "--json", "--scale", "g1,g2,g3,g4,g6").stdout
    values = {row["metric"]: row["value"] for row in json.loads(printed)}
    for name, value in expected["cohen_anxiety_gap"]["published"].items():
        assert round(values[NAMES[name]], len(str(value).partition(".")[2])) == value, name


@pytest.mark.parametrize("scale", [(), ("--scale", "1-6"), ("--scale", "1,2,3,4,5,6")])
def test_weights_follow_the_values(scale, expected, overall):
    values, computed = overall("cohen_anxiety_gap", *scale), expected["cohen_anxiety_gap"]["computed"]
    for name, metric in NAMES.items():
        reference = computed.get(f"{name}_full_scale_1_6", computed[name])
        assert values[metric] == pytest.approx(reference, abs=1e-12), name


def test_one_label_is_undefined(overall):
    assert set(overall("edge_one_label").values()) == {None}
