"""The dashboard on 100,000 items and ten systems: through the real window, from the click to the paint."""

import multiprocessing
import os
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import figure

ITEMS, SYSTEMS = 100_000, 10
LABELS = ("person", "place", "group", "product")
DOMAINS = ("news", "social", "legal", "medical", "fiction")


def build(path: Path) -> None:
    """Sentences of 4 to 40 words. They have 0.9 entities on average, as WNUT-17's have 0.8."""
    from evalstudio.annotations.answers import Answer
    from evalstudio.annotations.spans import Span
    from evalstudio.core.datasets import Dataset, Layer, Role
    from evalstudio.core.items import Item
    from evalstudio.store.store import Store

    chance = random.Random(1)
    texts = [
        " ".join(f"w{chance.randrange(1000):03}" for _ in range(chance.randint(4, 40))) for _ in range(ITEMS)
    ]
    truth = [
        [(5 * word, chance.choice(LABELS)) for word in range(4) if chance.random() < 0.225] for _ in texts
    ]
    with Store.building(path) as store:
        store.datasets.add(Dataset("large", "ner"))
        items = store.items.add(
            "large", [Item(t, f"s{n}", {"domain": chance.choice(DOMAINS)}) for n, t in enumerate(texts)]
        )
        for number in range(SYSTEMS + 1):
            name, slips = (f"system {number}", 0.05 + 0.02 * number) if number else ("gold", 0)
            store.layers.add("large", Layer(name, Role.SYSTEM if number else Role.GOLD))
            answers = {
                item.id: Answer(
                    spans=tuple(
                        Span(start, start + 4, chance.choice(LABELS) if chance.random() < slips else label)
                        for start, label in entities
                        if chance.random() >= slips
                    )
                )
                for item, entities in zip(items, truth, strict=True)
            }
            store.answers.put_many("large", name, answers)


def peak_megabytes(process: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def measure(path: Path) -> None:
    from PySide6.QtWidgets import QApplication

    from evalstudio.annotations.spans import Span
    from evalstudio.gui import jobs
    from evalstudio.gui.window import Window

    app = QApplication([])
    window = Window()
    window.open_project(path)
    window.resize(1366, 768)
    window.show()

    def until(condition: Callable[[], object]) -> None:
        while not condition():
            app.processEvents()
            time.sleep(0.001)

    start = time.perf_counter()
    board = window.tab("dashboard")
    until(lambda: board.content)
    figure("First scores, reading and counting a million answers", time.perf_counter() - start, "s")
    start = time.perf_counter()
    until(lambda: not board.busy)
    figure("Then their intervals and tests", time.perf_counter() - start, "s")

    def painted(act: Callable[[], object], pause: float) -> float:
        """The pause lets the intervals of the last change get under way, as between a user's clicks."""
        resume = time.perf_counter() + pause
        until(lambda: time.perf_counter() > resume)
        before, start = board.content, time.perf_counter()
        act()
        until(lambda: board.content is not before)
        board.repaint()
        return 1000 * (time.perf_counter() - start)

    def report(name: str, acts: list[Callable[[], object]], target: float | None) -> None:
        times = [painted(act, 0.1 + 0.1 * turn) for turn, act in enumerate(acts)]
        figure(f"{name}, median", statistics.median(times), "ms", at_most=target)
        figure(f"{name}, slowest of {len(times)}", max(times), "ms", at_most=target)

    board.controls.field.choose("domain")
    filters = [lambda domain=domain: board.controls.values.toggle(domain) for domain in DOMAINS * 2]
    report("A change of filter", filters, 300)
    board.show_view("slices")
    until(lambda: board.content.query.view == "slices")
    fields = ("length", "label", "domain") * 3
    report("A change of slice", [lambda field=field: board.toolbar.by.choose(field) for field in fields], 300)
    board.show_view("leaderboard")
    until(lambda: not board.busy)
    session = window.session

    def edit(start: int) -> None:
        answer = session.project.answer("large", "gold", session.item.id)
        spans = (Span(start, start + 2, LABELS[0]),)
        session.project.put_answer("large", "gold", session.item.id, replace(answer, spans=spans))

    report("Scores after an edit to the gold", [lambda start=start: edit(start) for start in range(10)], 200)
    for view in ("labels", "duel", "errors", "gold", "items"):
        figure(f"First opening of the view {view}", painted(lambda view=view: board.show_view(view), 0), "ms")
    processes = [os.getpid(), *(child.pid for child in multiprocessing.active_children())]
    figure(
        "Peak memory of the window and its processes", sum(map(peak_megabytes, processes)), "MB", at_most=1500
    )
    window.close()
    jobs.stop_all()


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVALSTUDIO_HOME"] = folder
        path = Path(folder, "large.evalstudio")
        # In another process, whose memory is not the window's.
        builder = multiprocessing.get_context("spawn").Process(target=build, args=(path,))
        builder.start()
        builder.join()
        measure(path)


if __name__ == "__main__":
    main()
