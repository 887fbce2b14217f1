"""Files of format 2 open whole in every later version, and hold something of all that a project can."""

import shutil
from contextlib import closing
from dataclasses import asdict, replace

import pytest

import evalstudio
from evalstudio.annotations.answers import KINDS, NO_ANSWER
from evalstudio.annotations.campaigns import Plan
from evalstudio.annotations.checks import CHECKS
from evalstudio.store import schema
from evalstudio.store.backups import read_only
from evalstudio.store.word_frequencies import get_frequencies
from evalstudio.tasks import task_names
from evalstudio.values import Answer, Field, FieldType, Label, Protocol, Role, Subject
from tests.released import format_2
from tests.released.format_2 import CONTENT, FILE, JUDGED, RETURNED, WORK

AGAIN = (
    "Write the files again with `python -m tests.released.format_2`. "
    "If their format is released, raise FORMAT, add a migration, and add files of the new format."
)


@pytest.fixture
def project(tmp_path):
    with evalstudio.open(shutil.copy(FILE, tmp_path)) as project:
        yield project


def layers(project, name, wanted):
    return [(own.layer, own.answers) for own in project.corpus(name, wanted).layers]


def assert_whole(project):
    assert [(d.name, d.task, d.guidelines) for d in project.datasets()] == [
        (name, task, f"Guidelines for {name}.") for name, task in format_2.TASKS.items()
    ]
    for name, content in CONTENT.items():
        corpus = project.corpus(name)
        # An error's category is a label.
        assert list(corpus.all_labels) == ([Label("Accuracy")] if name == "translation" else content.labels)
        assert (list(corpus.items), list(corpus.all_fields)) == (content.items, content.attributes)
        assert layers(project, name, [layer.name for layer, _ in content.layers]) == content.layers
        assert content.settings.items() <= corpus.settings.items()
    (conflict,) = project.conflicts()
    assert {version.note for version in conflict.versions} == {"Mine", "Theirs"}
    assert project.search_vocabulary("people", "adel") == format_2.PEOPLE[:1]
    assert project.store.vocabularies.entry("people", "P2") == format_2.PEOPLE[1]
    assert get_frequencies(project.store, "pairs") == ("counts.csv", format_2.FREQUENCIES)
    ((run, answers),) = layers(project, "prompted", [format_2.RUN])
    assert (format_2.PROMPT.items() <= run.meta.items(), answers) == (True, [Answer(texts=("Nile",))])
    campaign, items = project.corpus("campaign").campaign, [item.id for item in project.items("campaign")]
    assert replace(campaign.plan, strata=None) == format_2.PLAN
    assert sorted((page.judge, *page.items, *sorted(page.systems)) for page in campaign.pages) == [
        ("judge", item, "bad", "good") for item in sorted(items)
    ]
    for name in WORK:
        (handed_out,) = project.store.shares.rounds(name)
        items = tuple(item.id for item in project.items(name))
        assert [(share.annotator, share.items) for share in handed_out.shares] == [("visitor", items)]


def test_it_opens_whole(project):
    assert_whole(project)


def test_it_scores(project):
    rows = project.score(resampling=evalstudio.Resampling(100, 100)).query(
        "system == 'system' and slice == 'all'"
    )
    values = {(row.dataset, row.metric): row.value for row in rows.itertuples()}
    assert {key: values[key] for key in format_2.SCORES} == pytest.approx(format_2.SCORES)


def test_it_keeps_its_history(project):
    assert project.redo().description == "Remove the dataset linked"
    while project.undo():
        pass
    assert (project.datasets(), project.vocabularies()) == ([], [])
    while project.redo():
        pass
    project.undo()
    assert_whole(project)


def test_its_run_resumes(project, script):
    assert (
        project.predict("prompted", "script/chat", layer=format_2.RUN, settings=format_2.PROMPT)
        == format_2.RUN
    )
    assert not script.asked


def test_its_hand_out_merges(project, tmp_path):
    def visitors():
        return {name: project.answer(name, "visitor", project.items(name)[0].id) for name in WORK}

    project.merge(returned := shutil.copy(RETURNED, tmp_path))
    assert visitors() == WORK
    assert not project.merge(returned).changed
    project.undo()
    assert visitors() == dict.fromkeys(WORK, NO_ANSWER)
    assert_whole(project)


def test_its_judges_file_merges(project, tmp_path):
    project.merge(shutil.copy(JUDGED, tmp_path))
    ((_, answers),) = layers(project, "campaign", ["judge"])
    winners = [getattr(verdict, verdict.outcome) for each in answers for verdict in each.judgments]
    assert winners == ["good", "good"]


def test_the_files_hold_every_task_kind_and_table():
    def empty(path, tables):
        with closing(read_only(path)) as sql:
            return [table for table in tables if not sql.execute(f"SELECT 1 FROM {table}").fetchall()]

    assert set(format_2.TASKS.values()) == set(task_names())
    assert empty(FILE, schema.TABLES) == []
    assert empty(RETURNED, [kind.table for kind in KINDS]) == []


def test_the_schema_does_not_change_without_new_files(tmp_path):
    def definitions(path):
        with closing(read_only(path)) as sql:
            rows = sql.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
            return {name: "".join(text.split()) for name, text in rows} | {
                "format": sql.execute("PRAGMA user_version").fetchone()
            }

    evalstudio.create(new := tmp_path / "new.evalstudio").close()
    for file in (FILE, RETURNED, JUDGED):
        assert definitions(file) == definitions(new), AGAIN


@pytest.mark.parametrize(
    ("value", "defaults"),
    [
        (Label("a"), {"directed": True, "sources": (), "targets": ()}),
        (Field("a"), {"type": "choice", "description": "", "vocabulary": ""}),
        (Field("a"), dict.fromkeys(["required", "ordered", "lower_is_better", "tag"], False)),
        (Field("a"), dict.fromkeys(["labels", "value_keys", "value_descriptions"], ())),
        (Plan(), {"hours": 0, "rounds": 4, "documents": 0, "segments": 0, "tutorial": True, "pilot": ""}),
        (Plan(), dict.fromkeys(["strata", "checks", "seconds", "spread", "correlation"])),
    ],
)
def test_details_keep_their_names_and_defaults(value, defaults):
    """A `details` cell omits what is at its default, so another default would change every saved file."""
    assert {name: asdict(value)[name] for name in defaults} == defaults


@pytest.mark.parametrize(
    ("known", "saved"),
    [
        (Protocol, "post_edit, questions"),
        (Role, "model judge"),
        (Subject, "span, item, chain, relation, output"),
        (FieldType, "choice, choices, number, text, entry"),
        (CHECKS, "intact, damaged, damaged left, damaged right, damage found, damage missed"),
        (CHECKS, "tutorial, example"),
    ],
)
def test_saved_words_keep_their_spelling(known, saved):
    assert set(saved.split(", ")) <= set(known)
