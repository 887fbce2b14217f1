"""What a run is not scored on stays so when it is exported and read back."""

from dataclasses import replace

import pytest

import evalstudio
from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.not_scored import unanswerable
from evalstudio.annotations.readings import Reading
from evalstudio.annotations.trials import Result, Trial
from evalstudio.core.conditions import conditions_of
from evalstudio.core.datasets import Layer, Role
from evalstudio.project.running.pair_outcomes import pair_outcomes
from evalstudio.project.views.suites import suite_views

REASON = "it has 400 tokens, and the model takes 128"
SUITE = "item,condition,subject,verb,formula\n" + "".join(
    f"{n},right,Dog {n},barks.,(2;%wrong%) > (2;%right%)\n{n},wrong,Dog {n},bark.,\n" for n in (1, 2, 3)
)
CODE = "task_id,prompt,test\n" + "".join(f"{n},Return {n}.,assert f() == {n}\n" for n in (1, 2, 3))


def readings(item, is_right):
    """The first condition is the grammatical one."""
    answers = []
    for condition, bits in zip(conditions_of(item), (1.0, 2.0) if is_right else (2.0, 1.0), strict=True):
        extents = [region[1:] for region in condition.regions] or [(0, len(condition.text))]
        answers.append(Reading(bits * len(extents), tokens=tuple((*each, bits) for each in extents)))
    return Answer(readings=tuple(answers))


def text(right):
    return lambda item, is_right: Answer(texts=(right if is_right else "B",))


def program(item, is_right):
    return Answer(texts=("pass",), trials=(Trial(0, 0, Result.PASSED if is_right else Result.FAILED),))


DATASETS = {
    "pairs": ("pairs", "good,bad\nA is.,A are.\nB is.,B are.\nC is.,C are.\n", readings, "accuracy"),
    "suites": ("suites", SUITE, readings, "accuracy"),
    "answers": ("answers", "question,answer\nOne?,x\nTwo?,x\nThree?,x\n", text("x"), "exact_match"),
    "choices": (
        "answers",
        "question,choice_A,choice_B,answer\nOne?,x,y,A\nTwo?,x,y,A\nSix?,x,y,A\n",
        text("A"),
        "accuracy",
    ),
    "translation": ("translation", "source,reference\nOne.,x\nTwo.,x\nSix.,x\n", text("x"), "exact_match"),
    "code": ("code", CODE, program, "pass@1"),
}
EXPORTS = [
    *((name, "t.csv", {"table": "answers"}) for name in DATASETS),
    ("pairs", "t.xlsx", {"table": "answers"}),
    ("pairs", "t.csv", {"table": "items"}),
    *(("pairs", "t.csv", {"format": format}) for format in ("pairs", "grew-tse")),
    ("pairs", "t.jsonl", {"format": "pair-scores"}),
    ("suites", "t.json", {"format": "syntaxgym"}),
    *((name, "t.jsonl", {"format": "jsonl"}) for name in ("answers", "choices")),
    ("code", "t.jsonl", {"format": "samples"}),
]


@pytest.fixture
def project(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        yield project


def add_run(project, tmp_path, name, third):
    """A run with one right answer, one wrong one, and a third."""
    task, table, answer, _ = DATASETS[name]
    (tmp_path / "d.csv").write_text(table)
    project.import_files(tmp_path / "d.csv", dataset="d", task=task)
    project.add_layer("d", Layer("run", Role.SYSTEM, {"model": "tiny"}))
    first, second, last = project.items("d")
    for item, given in ((first, answer(first, True)), (second, answer(second, False)), (last, third)):
        project.put_answer("d", "run", item.id, given)


def score(project, name, system):
    row = project.score("d", systems=system, metrics=DATASETS[name][3]).iloc[0]
    return row.value, row.n


@pytest.mark.parametrize("third", [unanswerable(REASON), NO_ANSWER], ids=["too long", "stopped"])
@pytest.mark.parametrize(("name", "file", "how"), EXPORTS, ids=str)
def test_an_export_reads_back_to_the_same_score(project, tmp_path, name, file, how, third):
    add_run(project, tmp_path, name, third)
    meta = [item.meta for item in project.items("d")]
    for source, copy in (("run", "copy"), ("copy", "again")):
        notes = project.export("d", tmp_path / f"{copy}-{file}", layer=source, **how)
        assert not [note for note in notes if "Unfinished" in note or "wrong" in note]
        project.import_files(tmp_path / f"{copy}-{file}", dataset="d", layer=copy, role="system")
        assert score(project, name, copy) == score(project, name, source) == (0.5, 2)
    assert [item.meta for item in project.items("d")] == meta


@pytest.mark.parametrize("format", ["pair-scores", "pairs"])
def test_a_run_of_release_0_1_0_keeps_its_score(project, tmp_path, format):
    add_run(project, tmp_path, "pairs", Answer(readings=(Reading(None, problem=REASON),) * 2))
    file = tmp_path / ("t.csv" if format == "pairs" else "t.jsonl")
    project.export("d", file, layer="run", format=format)
    project.import_files(file, dataset="d", layer="copy", role="system")
    assert score(project, "pairs", "copy") == score(project, "pairs", "run") == (pytest.approx(1 / 3), 3)


def test_the_table_of_pairs_says_left_out(project, tmp_path):
    add_run(project, tmp_path, "pairs", unanswerable(REASON))
    verdicts = [pair.preferences[0].verdict for pair in pair_outcomes(project.store, "d", ["run"])]
    assert verdicts == ["correct", "wrong", "left out"]


def test_the_table_of_a_suites_items_says_left_out(project, tmp_path):
    add_run(project, tmp_path, "suites", unanswerable(REASON))
    rows = suite_views(project.store, "d", ["run"]).items.rows
    assert [row[1] for row in rows] == ["holds", "fails", f"left out: {REASON}"]


def test_an_answer_that_a_person_marks_as_done_counts(project, tmp_path):
    add_run(project, tmp_path, "answers", replace(unanswerable(REASON), status=Answer().status, texts=("x",)))
    assert score(project, "answers", "run") == (pytest.approx(2 / 3), 3)
