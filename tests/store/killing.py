"""Kill a process at random moments of its edits, imports, merges and migrations, and check what is left.

    python -m tests.store.killing ROUNDS [SEED [KIND...]]

The writer reports each step once it has returned, as the window would show it. Afterwards the file must be
sound and hold exactly the steps reported, or those and the one that was under way.
"""

import json
import os
import random
import select
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing
from pathlib import Path

import evalstudio
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span
from evalstudio.store import schema
from tests.released import format_1

KINDS = ("edit", "import", "merge", "migration")
ITEMS, STEPS = 150, 6


def spans(number):
    return tuple(Span(start, start + 1, f"L{number}") for start in range(5))


def prepare(folder):
    """A project, and for each step a file of predictions and an annotator's returned file."""
    texts = [f"text number {index}" for index in range(ITEMS)]
    with evalstudio.create(folder / "lead.evalstudio") as project:
        (folder / "texts.csv").write_text("\n".join(["text", *texts]))
        project.import_files(folder / "texts.csv", task="ner", dataset="d")
        project.save_copy(folder / "start.evalstudio")
        for number in range(STEPS):
            labels = [[span.start, span.end, span.label] for span in spans(number)]
            records = (json.dumps({"text": text, "label": labels}) for text in texts)
            (folder / f"{number}.jsonl").write_text("\n".join(records))
            project.hand_out(str(number), folder / f"{number}.evalstudio")
            with evalstudio.open(folder / f"{number}.evalstudio") as theirs:
                answers = {item.id: Answer(spans=spans(number)) for item in theirs.items("d")}
                theirs.put_answers("d", str(number), answers)


def old_file(path, number):
    return path.with_name(f"format-1-{number}.evalstudio")


def write(kind, folder, path, shown):
    project = evalstudio.open(path)
    items = project.items("d")
    os.write(shown, b"!")
    for number in range(STEPS):
        if kind == "edit":
            project.put_answer("d", str(number), items[0].id, Answer(spans=spans(number)))
        elif kind == "import":
            project.import_files(folder / f"{number}.jsonl", dataset="d", role="system", offsets="codepoints")
        elif kind == "merge":
            project.merge(folder / f"{number}.evalstudio")
        else:
            evalstudio.open(old_file(path, number)).close()
        os.write(shown, b".")


def format_of(path):
    with closing(sqlite3.connect(path)) as sql:
        assert sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert sql.execute("PRAGMA foreign_key_check").fetchall() == []
        return sql.execute("PRAGMA user_version").fetchone()[0]


def upgrades_beside(path):
    """How many of the old files have been upgraded. Each must open whole, whether it has or not."""
    files = [old_file(path, number) for number in range(STEPS)]
    upgraded = sum(format_of(file) == schema.FORMAT for file in files)
    for file in files[max(0, upgraded - 1) : upgraded + 1]:
        with evalstudio.open(file) as project:
            for task, content in format_1.CONTENT.items():
                assert format_1.layers_in(project, task) == content.layers
    return upgraded


def steps_in(kind, path):
    """How many whole steps the file holds. Fails on anything half done."""
    if kind == "migration":
        return upgrades_beside(path)
    assert format_of(path) == schema.FORMAT
    with evalstudio.open(path) as project:
        corpus = project.corpus("d")
        assert len(corpus.items) == ITEMS
        for number, found in enumerate(corpus.layers):
            answered = [answer.spans for answer in found.answers if answer.done]
            assert answered == [spans(number)] * (1 if kind == "edit" else ITEMS)
        if corpus.layers:
            project.undo()
            assert len(project.layers("d")) == len(corpus.layers) - 1
    return len(corpus.layers)


def run_once(kind, folder, delay):
    """Returns the seconds that the writer ran, the steps it showed, and whether it died in a transaction."""
    path = Path(shutil.copy(folder / "start.evalstudio", folder / "victim.evalstudio"))
    for number in range(STEPS if kind == "migration" else 0):
        shutil.copy(format_1.FILE, old_file(path, number))
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            write(kind, folder, path, writing)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    assert select.select([reading], [], [], 120)[0]
    started = time.monotonic()
    if delay is not None:
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL)
    seconds = time.monotonic() - started
    with os.fdopen(reading, "rb") as reports:
        shown = reports.read().count(b".")
    journals = list(folder.glob("*-journal"))
    assert steps_in(kind, path) in (shown, shown + 1), f"{kind}: {shown} steps were shown"
    for journal in journals:
        journal.unlink(missing_ok=True)
    return seconds, shown, bool(journals)


def main(rounds, seed=0, kinds=KINDS):
    chance, counts = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["EVALSTUDIO_HOME"] = name
        prepare(folder)
        lasts = {kind: run_once(kind, folder, None)[0] for kind in kinds}
        while counts["killed at work"] < rounds:
            kind = kinds[counts["killed at work"] % len(kinds)]
            _, shown, torn = run_once(kind, folder, chance.uniform(0, lasts[kind]))
            counts.update({"killed at work": shown < STEPS, "inside a transaction": torn})
            lasts[kind] *= 1.02 if shown < STEPS else 0.8
    print(json.dumps({name: int(count) for name, count in counts.items()}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]), kinds=sys.argv[3:] or KINDS)
