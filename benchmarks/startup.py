"""How soon the window is usable on a project of 100,000 items, and how much memory it then holds."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import EVALSTUDIO, figure, whole_process

ITEMS = 100_000
RUNS = 5

# Runs the real command line. It reports once the first item has been painted and the event loop is idle.
_WINDOW = """
import sys, time
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from evalstudio.cli import main
from evalstudio.gui import window

def timed(work):
    start = time.perf_counter()
    work()
    QApplication.processEvents()
    return time.perf_counter() - start

def measure(shown):
    shown.repaint()
    assert shown.pane.isVisible() and shown.session.item is not None
    print("usable", flush=True)
    QTimer.singleShot(2000, lambda: idle(shown))

def idle(shown):
    status = dict(line.split(":") for line in open("/proc/self/status"))
    session = shown.session
    step = min(timed(session.next_item) for _ in range(20))
    search = timed(lambda: session.listing.narrow("number 9999", None))
    print(int(status["VmRSS"].split()[0]) / 1024, step, search, flush=True)
    shown.close()

show = window.Window.show
window.Window.show = lambda self: (show(self), QTimer.singleShot(0, lambda: measure(self)))
main()
"""
_BARE_QT = """
from PySide6.QtWidgets import QApplication, QMainWindow
app = QApplication([])
window = QMainWindow()
window.show()
app.processEvents()
"""


def build(path: Path) -> None:
    from evalstudio.annotations.answers import Answer
    from evalstudio.annotations.spans import Span
    from evalstudio.core.datasets import Dataset
    from evalstudio.core.items import Item
    from evalstudio.store.store import Store

    texts = (
        f"Marta Kovač took train number {n} from Ljubljana to Trieste, and was late." for n in range(ITEMS)
    )
    answer = Answer(spans=(Span(0, 11, "person"),))
    with Store.building(path) as store:
        store.datasets.add(Dataset("large", "ner"))
        items = store.items.add("large", map(Item, texts))
        store.answers.put_many("large", "reader", {item.id: answer for item in items[: ITEMS // 2]})


def start(path: Path) -> tuple[float, ...]:
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", _WINDOW, path], stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout is not None
        if process.stdout.readline().strip() != "usable":
            sys.exit("The window did not open.")
        return (time.perf_counter() - began, *map(float, process.stdout.readline().split()))


def main() -> None:
    from evalstudio.project.user import set_user_name

    with tempfile.TemporaryDirectory() as folder:
        before = dict(os.environ)
        # An installed program has its bytecode. The first run writes it, outside the checkout.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(EVALSTUDIO_HOME=folder, PYTHONPYCACHEPREFIX=str(Path(folder, "bytecode")))
        os.environ["QT_LOGGING_RULES"] = "default.warning=false"
        os.environ.setdefault("QT_QPA_PLATFORM", "xcb" if "DISPLAY" in os.environ else "offscreen")
        try:
            path = Path(folder, "large.evalstudio")
            set_user_name("reader")
            build(path)
            usable, memory, step, search = map(min, zip(*(start(path) for _ in range(RUNS)), strict=True))
            bare = whole_process([sys.executable, "-c", _BARE_QT], RUNS)[0]
            helping = whole_process([*EVALSTUDIO, "--help"], RUNS)[0]
        finally:
            os.environ.clear()
            os.environ.update(before)
    figure(f"Window usable on {ITEMS:,} items, from the start of the process", usable, "s", at_most=1.5)
    figure("An empty Qt window", bare, "s")
    figure("Memory of the idle window", memory, "MB", at_most=250)
    figure("Going to the next item", step * 1000, "ms")
    figure(f"Searching {ITEMS:,} items", search * 1000, "ms")
    figure("evalstudio --help", helping, "s", at_most=0.15)
    figure("Python doing nothing", whole_process([sys.executable, "-c", ""], RUNS)[0], "s")


if __name__ == "__main__":
    main()
