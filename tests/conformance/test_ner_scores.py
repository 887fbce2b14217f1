"""Our counts against those of conlleval, seqeval and nervaluate."""

import json
from dataclasses import replace
from functools import cache

import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.metrics.measure import Case
from evalstudio.metrics.ner import ExactSpans, SemEvalSpans
from evalstudio.tasks.ner import TASK
from tests.formats.reading import read

SYSTEMS = [
    "arcada",
    "drexel_cci",
    "flytxt",
    "mic-cis.txt",
    "sjtu_adapt.txt",
    "spinningbytes.txt",
    "uh_ritual",
]
read_once = cache(read)


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "ner/expected.json").read_text())


def cases_of(items, gold, system):
    return [Case(item, (a,), b) for item, a, b in zip(items, gold.answers, system.answers, strict=True)]


def exact(cases, strict=False):
    labels = {span.label for case in cases for span in (*case.gold.spans, *case.answer.spans)}
    measure = ExactSpans(labels, strict)
    return measure, measure.count(cases).sum(0)


def counts(cases, strict=False):
    return tuple(exact(cases, strict)[1].reshape(-1, 3).sum(0))


def recorded(entry):
    return entry["gold"], entry["pred"], entry["correct"]


def check_semeval(cases, overall):
    totals = SemEvalSpans().count(cases).sum(0)
    assert list(totals[2:]) == [
        overall["exact"]["correct"],
        overall["partial"]["partial"],
        overall["ent_type"]["correct"],
    ]
    scores = SemEvalSpans().score(totals)
    for ours, theirs in {"boundary_f1": "exact", "partial_f1": "partial", "type_f1": "ent_type"}.items():
        assert not totals.any() or scores[ours] == pytest.approx(overall[theirs]["f1"])


@pytest.mark.parametrize("system", SYSTEMS)
def test_wnut_submission(data, expected, system):
    entry = expected["wnut17"][system]
    gold = read_once(data / "ner" / entry["gold_file"])
    alignment = TASK.align(gold.items, read(data / "ner" / entry["pred_file"], role=Role.SYSTEM))
    assert not alignment.unmatched
    altered = entry["quirks"]["tokens_differing"]
    assert [f"{altered:,} tokens differ" in note for note in alignment.notes] == [True] * bool(altered)
    cases = cases_of(gold.items, gold.layers[0], alignment.layers[0])
    assert counts(cases) == recorded(entry["conlleval"])
    for strict, reading in ((False, "seqeval_default"), (True, "seqeval_strict")):
        assert counts(cases, strict) == recorded(entry[reading])
        measure, totals = exact(cases, strict)
        report, scores = entry[reading]["report"], measure.score(totals)
        assert scores["macro_f1"] == pytest.approx(report["macro avg"]["f1-score"])
        by_label = {label: breakdown.values for label, breakdown in measure.by_label(totals).items()}
        for name, values in (by_label | {"micro avg": scores}).items():
            ours = [values["precision"], values["recall"], values["f1"]]
            assert ours == pytest.approx([report[name][key] for key in ("precision", "recall", "f1-score")])
    check_semeval(cases, entry["nervaluate"]["overall"])


def test_tag_edge_cases(data, expected):
    # Where the scorers cannot read a file, or misread it, the counts are worked by hand.
    mended = {"bilou": (3, 3, 3), "raw_tabs": (1, 1, 1), "raw_crlf": (1, 1, 1), "raw_docstart": (1, 2, 1)}
    for name, entry in expected["edge"].items():
        corpus = read(data / "ner" / entry["file"])
        cases = cases_of(corpus.items, *corpus.layers)
        assert counts(cases) == (mended.get(name) or recorded(entry["seqeval_default"])), name
        if "gold" in entry.get("seqeval_strict", {}):
            assert counts(cases, strict=True) == recorded(entry["seqeval_strict"]), name
        if "overall" in entry.get("nervaluate", {}):
            check_semeval(cases, entry["nervaluate"]["overall"])


def test_span_edge_cases(expected):
    item = Item("w " * 300)
    item = replace(item, tokens=tuple((start, start + 1) for start in range(0, 600, 2)))

    def answer(spans):
        return Answer(spans=ordered(Span(2 * s["start"], 2 * s["end"] + 1, s["label"]) for s in spans))

    for name, entry in expected["span_edge"].items():
        # nervaluate's result depends on the order of the predictions; ours never does.
        overall = expected["span_edge"][name.replace("second", "first")]["nervaluate"]["overall"]
        check_semeval([Case(item, (answer(entry["gold"][0]),), answer(entry["pred"][0]))], overall)


@pytest.mark.parametrize("route", ["evaluate", "score"])
def test_wnut_on_the_command_line(data, expected, cli, tmp_path, route):
    gold, project = data / "ner/wnut17/emerging.test.annotated", tmp_path / "wnut.evalstudio"
    files = [data / "ner/wnut17/submissions" / name for name in SYSTEMS]
    if route == "score":
        cli("import", project, gold, "--task", "ner", "--dataset", "wnut", "--role", "gold")
        cli("import", project, *files, "--task", "ner", "--dataset", "wnut", "--role", "system")
        result = cli("score", project, "--json")
    else:
        result = cli("evaluate", "ner", "--gold", gold, *(f"--system={file}" for file in files), "--json")
    rows = {(row["system"], row["metric"]): row for row in json.loads(result.stdout) if row["slice"] == "all"}
    for file in files:
        wanted, predicted, correct = recorded(expected["wnut17"][file.name]["conlleval"])
        values = [rows[file.stem, metric]["value"] for metric in ("precision", "recall", "f1")]
        assert values == pytest.approx(
            [correct / predicted, correct / wanted, 2 * correct / (wanted + predicted)]
        )
        assert rows[file.stem, "f1"]["n"] == 1287
