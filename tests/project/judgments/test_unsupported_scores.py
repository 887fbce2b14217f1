"""Human scores and tests that the judgments cannot support are not given."""

import json


def test_mqm_is_undefined_until_every_severity_has_a_weight(cli, tmp_path):
    rows = [("A", "Severe"), ("B", "Minor")]
    lines = [
        f"{system}\t{n}\tr\tx\t<v>y</v>\tAccuracy\t{severity}\n"
        for n in range(12)
        for system, severity in rows
    ]
    path = tmp_path / "mqm.tsv"
    path.write_text(
        "system\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n" + "".join(lines), encoding="utf-8"
    )
    printed = cli("rank", path, "--json", "--by", "category")
    assert {(row["value"], row["ci_low"], row["p_value"]) for row in json.loads(printed.stdout)} == {
        (None,) * 3
    }
    assert "no rule for the severity 'severe'; add one, as in severe=1" in printed.stderr
    assert "prefer" not in cli("rank", path).stdout
    judgments = json.loads(cli("rank", path, "--json", "--table", "judgments").stdout)
    assert {row["system"]: row["mqm"] for row in judgments} == {"A": None, "B": 1}
    weighted = json.loads(cli("rank", path, "--json", "--weights", "severe=7").stdout)
    assert {row["system"]: row["value"] for row in weighted} == {"A": 7, "B": 1}


def test_systems_judged_in_other_language_pairs_are_not_tested_against_each_other(cli, tmp_path):
    scores = [("A", "deu", 90), ("B", "deu", 70), ("C", "hin", 40)]
    lines = [
        f"u,{system},{n},TGT,eng,{to},{score + n % 5},d{n},False,[],1,2\n"
        for n in range(20)
        for system, to, score in scores
    ]
    (tmp_path / "esa.csv").write_text("".join(lines), encoding="utf-8")
    rows = json.loads(
        cli("rank", tmp_path / "esa.csv", "--json", "--metric", "esa", "--baseline", "A").stdout
    )
    p = {row["system"]: row["p_value"] for row in rows if row["slice"] == "all"}
    assert (p["B"] < 0.001, p["C"]) == (True, None)
