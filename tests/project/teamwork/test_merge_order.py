"""Random edits, copies, hand-outs and merges, against a model that knows each edit's ancestors."""

import shutil
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Label
from evalstudio.project.project import Project
from evalstudio.project.teamwork.choosing import choose_version, conflicts
from evalstudio.project.teamwork.handing_out import hand_out
from evalstudio.project.teamwork.merging import merge
from evalstudio.store.backups import Backups
from evalstudio.store.file import ProjectFile
from tests.team import TEXTS, ids, news

PEOPLE = ("ana", "ben")
files, people, items = st.integers(0, 9), st.sampled_from(PEOPLE), st.integers(0, 1)
edits = st.tuples(st.just("edit"), files, people, items, st.integers(0, 3), st.booleans())
moves = st.one_of(
    st.tuples(st.just("hand_out"), people, st.sets(items, min_size=1)),
    st.tuples(st.sampled_from(["copy", "reopen", "merge", "merge_and_undo"]), files),
    st.tuples(st.just("pass_on"), files, files),
    st.tuples(st.just("rename"), st.integers(0, 2)),
    st.tuples(st.just("choose"), st.integers(0, 3)),
)
relabellings = st.tuples(st.just("relabel"), files, st.integers(0, 4), st.integers(0, 4), st.booleans())
histories = st.lists(st.tuples(moves, st.lists(edits | relabellings, max_size=4)), min_size=4, max_size=10)


class Team:
    """Every edit has a number, which it writes in its note. File 0 is the lead's."""

    def __init__(self, folder, stack):
        self.folder, self.stack, self.numbers = folder, stack, count(1)
        self.files = [stack.enter_context(news(folder / "lead.evalstudio", TEXTS[:2]))]
        self.items = ids(self.files[0])
        self.ancestors = {}
        self.written = {}
        # For each file and answer, the edits that the file holds.
        self.held = [defaultdict(set)]
        # The edits whose label was renamed or merged somewhere, other than by the lead's renaming.
        self.relabelled = set()

    def open(self, path, held):
        self.files.append(self.stack.enter_context(Project(path)))
        self.held.append(defaultdict(set, {key: set(found) for key, found in held.items()}))

    def path(self):
        return self.folder / f"{next(self.numbers)}.evalstudio"

    def label(self, project, label):
        """One of the lead's three labels, known by its key, or else one of the file's own making."""
        return next((one for one in project.labels("news") if one.key == "plo-"[label]), Label("NEW"))

    def latest(self, found):
        return found - {old for edit in found for old in self.ancestors[edit]}

    def in_use(self, file, key):
        note = self.files[file].answer("news", *key).note
        return {edit for edit in self.held[file][key] if self.written[edit][0] == note}

    def supersede(self, file, key, parents, note, label):
        edit = next(self.numbers)
        self.ancestors[edit] = parents.union(*(self.ancestors[parent] for parent in parents))
        self.written[edit] = (note, label)
        self.held[file][key] = self.held[file][key] - parents | {edit}

    def edit(self, file, person, item, label, done):
        file %= len(self.files)
        project = self.files[file]
        key = (project.store.file.annotator or person, self.items[item])
        if key[1] in ids(project):
            name = self.label(project, label).name
            answer = Answer(Status.DONE if done else Status.FLAGGED, spans=(Span(0, 3, name),))
            parents, note = self.in_use(file, key), str(next(self.numbers))
            project.put_answer("news", *key, Answer(answer.status, spans=answer.spans, note=note))
            self.supersede(file, key, parents, note, 3 if name == "NEW" else label)

    def hand_out(self, person, share):
        chosen = [self.items[index] for index in share]
        path = hand_out(self.files[0].store, person, self.path(), items=chosen).path
        self.open(path, {(person, item): self.in_use(0, (person, item)) for item in chosen})

    def copy(self, file):
        file %= len(self.files)
        self.open(shutil.copy(self.files[file].path, self.path()), self.held[file])

    def reopen(self, file):
        file %= len(self.files)
        self.files[file] = self.stack.enter_context(Project(self.files[file].path))

    def pass_on(self, source, target):
        source, target = source % len(self.files), target % len(self.files)
        if source != target and not self.files[target].store.file.annotator:
            merge(self.files[target].store, self.files[source].path)
            for key, found in self.held[source].items():
                self.held[target][key] = self.latest(self.held[target][key] | found)

    def merge(self, file):
        self.pass_on(file, 0)

    def merge_and_undo(self, file):
        if (file := file % len(self.files)) and merge(self.files[0].store, self.files[file].path).changed:
            self.files[0].undo()

    def rename(self, label):
        lead = self.files[0]
        self.give_new_name(lead, self.label(lead, label))

    def give_new_name(self, project, label):
        project.put_label("news", replace(label, name=f"L{next(self.numbers)}"), was=label.name)

    def relabel(self, file, which, into, undo):
        """In any file but the lead's, rename a label or merge it into another."""
        project = self.files[1 + file % (len(self.files) - 1)]
        names = [label.name for label in reversed(project.labels("news"))]
        old = names[which % len(names)]
        answers = [answer for versions in state(project).values() for answer in versions]
        self.relabelled.update(answer.note for answer in answers if answer.spans[0].label == old)
        if into < len(names) and names[into] != old:
            project.merge_labels("news", old, names[into])
        else:
            self.give_new_name(project, next(one for one in project.labels("news") if one.name == old))
        if undo:
            project.undo()

    def choose(self, which):
        for conflict in conflicts(self.files[0].store)[:1]:
            key, version = (
                (conflict.layer, conflict.item_id),
                conflict.versions[which % len(conflict.versions)],
            )
            choose_version(self.files[0].store, conflict, version)
            (label,) = {label for note, label in self.written.values() if note == version.note}
            self.supersede(0, key, set(self.held[0][key]), version.note, label)


def state(project):
    found = {(p, item): (a,) for p in PEOPLE for item, a in project.answers("news", p).items()}
    return found | {(one.layer, one.item_id): one.versions for one in conflicts(project.store)}


def relabelled_in_a_second_copy(label, into):
    """A plain copy uses a label. A copy of that copy then renames it, or merges it into another."""
    return [
        (("copy", 0), [("edit", 2, "ben", 0, label, True)]),
        (("copy", 2), [("relabel", 2, 0, into, False)]),
    ]


@pytest.fixture
def no_waiting(monkeypatch):
    """Most of the time would go on flushing files to the disk, and on backups."""
    connect = ProjectFile._connect

    def connect_unflushed(store):
        connect(store)
        store.sql.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")

    monkeypatch.setattr(ProjectFile, "_connect", connect_unflushed)
    monkeypatch.setattr(Backups, "make", lambda *_: None)


@pytest.mark.usefixtures("no_waiting")
@settings(max_examples=12)
@given(histories, st.randoms(use_true_random=False))
@example(relabelled_in_a_second_copy(3, into=4), Random(0))
@example(relabelled_in_a_second_copy(2, into=1), Random(0))
def test_no_edit_is_lost_and_order_does_not_matter(tmp_path_factory, history, random):
    with ExitStack() as stack:
        team = Team(tmp_path_factory.mktemp("team"), stack)
        team.hand_out("ana", {0, 1})
        for move, some_edits in history:
            for name, *arguments in (move, *some_edits):
                getattr(team, name)(*arguments)
        names = [team.label(team.files[0], label).name for label in range(4)]
        expected = {}

        def seen(note, label):
            return note, "" if note in team.relabelled else label

        for key in {key for held in team.held for key in held}:
            if latest := team.latest(set().union(*(held[key] for held in team.held))):
                expected[key] = {seen(team.written[edit][0], names[team.written[edit][1]]) for edit in latest}

        paths, states, schemes = [project.path for project in team.files[1:]], [], []
        for one_by_one in (False, True):
            lead = stack.enter_context(Project(shutil.copy(team.files[0].path, team.path())))
            order = random.sample(paths, len(paths))
            for batch in [[path] for path in reversed(order)] if one_by_one else [order]:
                merge(lead.store, batch)
            states.append(state(lead))
            schemes.append({label.name for label in lead.labels("news")})
            assert not merge(lead.store, paths).changed
        assert states[0] == states[1]
        assert schemes[0] == schemes[1]
        kept = {
            key: {seen(one.note, one.spans[0].label) for one in versions}
            for key, versions in states[0].items()
        }
        assert kept == expected
