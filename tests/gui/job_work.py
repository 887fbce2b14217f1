"""Work for the tests of jobs, in a module that another process can import quickly."""

import os
import time

from evalstudio.core.datasets import Dataset
from evalstudio.core.errors import InputError
from evalstudio.store.store import Store


def count(context, step):
    context.state["total"] = context.state.get("total", 0) + step
    context.progress(1, 1, "Counting")
    context.send("half")
    return context.state["total"]


def refuse(context):
    raise InputError("No good", "a.csv", 3)


def divide(context):
    return 1 / 0


def crash(context):
    os._exit(9)


def go_on(context, listening):
    context.send(os.getpid())
    while True:
        time.sleep(0.01)
        if listening:
            context.check()


def commit_then_linger(context, path, gate):
    """Saves a dataset, and goes on reporting until the file `gate` appears."""
    with Store(path) as store:
        store.datasets.add(Dataset("saved", "ner"))
    context.send("committed")
    while not gate.exists():
        time.sleep(0.01)
        context.progress(0, 0, "Tidying up")
    return "all done"


def write_file(context, path):
    path.write_text("written")
    return path.name


def fail_with(context, error):
    raise error
