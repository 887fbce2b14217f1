"""A script that follows the manual of 0.1.0 works with every later version. These tests pass on 0.1.0 too."""

import inspect
import re
import shutil
import sqlite3
import tomllib
from contextlib import closing
from operator import attrgetter
from pathlib import Path

import pytest

import evalstudio
import evalstudio.metrics
from evalstudio.tasks import get_task
from evalstudio.values import Answer, Span
from tests.released import format_1

SHOWN = {
    section: {name: words.split() for name, words in entries.items()}
    for section, entries in tomllib.loads(Path(__file__).with_name("interface-1.toml").read_text()).items()
}
SAMPLE = Path(__file__).parents[2] / "resources" / "sample" / "ner"
RESAMPLING = evalstudio.Resampling(100, 100, 1)


@pytest.fixture
def project(tmp_path):
    with evalstudio.open(shutil.copy(format_1.FILE, tmp_path)) as project:
        yield project


def missing(section, present):
    """What the section lists for each name, and `present(name)` lacks."""
    lacking = {name: set(words).difference(present(name)) for name, words in SHOWN[section].items()}
    return {name: words for name, words in lacking.items() if words}


def test_functions_and_methods_take_the_arguments_shown(project):
    for owner, section in ((evalstudio, "functions"), (project, "methods")):
        for name, arguments in SHOWN[section].items():
            keywords = {word[:-1]: None for word in arguments if word.endswith("=")}
            signature = inspect.signature(attrgetter(name)(owner))
            signature.bind(*arguments[: len(arguments) - len(keywords)], **keywords)


def test_whatever_scores_takes_the_choices_shown(project, tmp_path):
    choices = {
        "gold": "gold",
        "systems": "system",
        "metrics": "f1",
        "settings": {"strict": False},
        "resampling": RESAMPLING,
    }
    slicing = {"by": "length", "where": {"domain": "NA"}, "baseline": "system", "test": "bootstrap"}
    for method in (project.score, project.table):
        assert method("ner", **choices, **slicing).value[0] == pytest.approx(format_1.SCORES["ner", "f1"])
    project.report(tmp_path / "report.html", "ner", **choices, **slicing)
    project.export("ner", tmp_path / "rows.csv", table="summary", verbatim=True, **choices, **slicing)
    project.export("ner", tmp_path / "gold.txt", layer="gold", format="jsonl")
    assert '"PER"' in (tmp_path / "gold.txt").read_text("utf-8")
    choices["systems"] = ["gold", "system"]
    assert project.compare("ner", **choices).difference("gold", "system", "f1").value == pytest.approx(1 / 3)


def test_files_are_scored_without_a_project(tmp_path):
    gold = SAMPLE / "gold.jsonl"
    rows = evalstudio.evaluate("ner", gold=gold, systems=gold, metrics="f1", resampling=RESAMPLING)
    assert rows.value[0] == 1
    assert {"notes", "verdicts"} <= set(rows.attrs)
    (tmp_path / "ratings.csv").write_text("a,b\nlow,low\nhigh,high\n")
    rows = evalstudio.agree(tmp_path / "ratings.csv", scale="low,high", raters=["a", "b"], encoding="utf-8")
    assert set(rows.value) == {1}


def test_the_example_of_a_team(tmp_path):
    with evalstudio.create(tmp_path / "study.evalstudio") as project:
        for name, file in (("first", "gold.jsonl"), ("second", "bert-base-NER.jsonl")):
            project.import_files(SAMPLE / file, task="ner", dataset="news", role="annotator", layer=name)
        project.hand_out_shares(["third", "fourth"], tmp_path / "shares", overlap=0.2)
        assert project.merge(tmp_path / "shares").summary()
        assert len(project.agree())
        project.accept_agreed("news", by_majority=True)
        assert project.unsettled_items("news")
        for item in project.unsettled_items("news"):
            while not (work := project.adjudication("news", item)).gold.done:
                gold = work.take(work.open[0], 0) if work.open else work.accept_agreed()
                project.put_decision("news", item, gold)
        assert not project.unsettled_items("news")


def test_what_methods_return_keeps_its_fields(project, tmp_path):
    item = project.items("ner")[1].id
    project.put_answer("ner", "annotator", item, Answer(spans=(Span(0, 4, "PER"),)))
    returned = {
        "undo": project.undo(),
        "corpus": project.corpus("ner"),
        "corpus.layers": project.corpus("ner").layers[0],
        "conflicts": project.conflicts()[0],
        "find_occurrences": project.find_occurrences("ner", "annotator", "Ada")[0],
        "hand_out": project.hand_out("newcomer", tmp_path / "newcomer.evalstudio"),
        "merge": (report := project.merge(shutil.copy(format_1.RETURNED, tmp_path))),
        "merge.arrivals": report.arrivals[0],
        "backups": project.backups()[0],
        "workloads": project.workloads()[0],
        "accept_agreed": project.accept_agreed("ner"),
        "adjudication": project.adjudication("ner", item),
    }
    assert missing("returned", lambda name: dir(returned[name])) == {}


def test_errors_keep_their_kinds_and_fields(project, tmp_path):
    with pytest.raises(evalstudio.InputError) as raised:
        project.import_files(tmp_path / "absent.jsonl", dataset="ner")
    assert {"file", "line", "cause", "remedy"} <= set(dir(raised.value))
    for kind in (evalstudio.InputError, evalstudio.ProjectError, evalstudio.SaveError):
        assert issubclass(kind, evalstudio.EvalStudioError)


def test_commands_keep_their_options(cli):
    assert missing("commands", lambda name: re.findall(r"[\w-]+", cli(name, "--help").output)) == {}


def test_tasks_keep_their_formats_settings_metrics_and_columns(project):
    assert missing("formats", lambda task: [format.name for format in get_task(task).formats]) == {}
    assert missing("settings", lambda task: [option.name for option in get_task(task).options]) == {}
    assert missing("metrics", lambda task: project.score(task).metric) == {}
    assert missing("columns", lambda name: project.table(*name.split()).columns) == {}


def test_queries_keep_their_tables_and_columns(project):
    with closing(sqlite3.connect(project.path)) as sql:
        for table, columns in SHOWN["sql"].items():
            assert sql.execute(f"SELECT {', '.join(columns)} FROM {table}").fetchall()
        query = "SELECT label, count(*) AS n FROM all_spans WHERE layer = 'gold' GROUP BY label"
        assert sql.execute(query).fetchall() == [(None, 3), ("LOC", 1), ("PER", 1)]
