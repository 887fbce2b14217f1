"""Regenerate the manual's pictures from the sample project: `python packaging/screenshots.py [NAME...]`."""

import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QFont, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from evalstudio.annotations.judgments import Protocol
from evalstudio.gui import jobs, theme
from evalstudio.gui.widgets import Choice
from evalstudio.gui.window import Window
from evalstudio.project.judgments.rules import Rules
from evalstudio.project.sample import build_sample
from evalstudio.project.user import set_user_name
from evalstudio.resources import resource

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
_SIZE = (1366, 768)
_LARGEST = 150_000
_TIMEOUT = 120


def entities(window: Window) -> None:
    show(window, "Named entities", "radium", "gold", "bert-base-NER")
    theme.set_zoom(1.25)


def coreference(window: Window) -> None:
    show(window, "Who is who", "The Beagle", "gold")


def judging(window: Window) -> None:
    show(window, "English to German", "26")
    press(window, "D", "R")


def documents(window: Window) -> None:
    show(window, "English to German")
    rules = Rules(Protocol.ERRORS, categories=True, documents=True, side_by_side=3)
    assert window.session is not None
    window.session.project.set_rules("English to German", rules)
    show(window, "English to German", "1", "reader")
    press(window, "W", "9", "0", "Return", "Right", "Right", "Shift+Right", "Shift+M", "4", "0", "Return")
    press(window, "U", "Right", "Shift+Right", "M")


def pairs(window: Window) -> None:
    show(window, "English grammar")
    beside = next(each for each in window.findChildren(Choice) if each.currentText() == "no other model")
    beside.choose("gpt2")


def dashboard(window: Window) -> None:
    show(window, "English to German")
    window.tab("dashboard")


def overview(window: Window) -> None:
    show(window, "Sentiment", "r3", "gold")


def relations(window: Window) -> None:
    show(window, "Relations", "s1", "gold")
    theme.set_zoom(1.25)


def concordance(window: Window) -> None:
    show(window, "Named entities", "radium", "gold")
    press(window, "Ctrl+Shift+F", "Alt+W", "T", "H", "E")


def results_table(window: Window) -> None:
    show(window, "English to German")
    press(window, "Alt+Shift+R")


def treebank(window: Window) -> None:
    show(window, "Short parses")
    press(window, "Ctrl+Shift+B")


def suite(window: Window) -> None:
    show(window, "Garden paths")


def prediction(window: Window) -> None:
    show(window, "Short answers")
    press(window, "F5")


def answers(window: Window) -> None:
    show(window, "Multiple choice", "c2")


def programs(window: Window) -> None:
    show(window, "Small Python functions")


def parses(window: Window) -> None:
    show(window, "Short parses")
    press(window, ">")


def adjudication(window: Window) -> None:
    assert window.session is not None
    for name, file in (("first", "gold.jsonl"), ("second", "bert-base-NER.jsonl")):
        window.session.project.import_files(
            resource("sample") / "ner" / file, task="ner", dataset="News", role="annotator", layer=name
        )
    show(window, "News", "radium")
    window.tab("adjudicate")


SCENES: dict[Callable[[Window], None], str] = {
    entities: "light",
    coreference: "dark",
    judging: "light",
    pairs: "dark",
    dashboard: "light",
    documents: "light",
    overview: "light",
    relations: "light",
    concordance: "light",
    results_table: "light",
    treebank: "light",
    suite: "light",
    prediction: "light",
    answers: "light",
    programs: "dark",
    parses: "light",
    adjudication: "light",
}


def show(window: Window, dataset: str, key: str = "", layer: str = "", overlay: str = "") -> None:
    session = window.session
    assert session is not None
    session.open_dataset(dataset)
    if key:
        item = next(item for item in session.project.items(dataset) if item.key == key)
        session.go_to(item.id, layer or session.own_layer, overlay)
    settle(window)


def press(window: Window, *keys: str) -> None:
    for key in keys:
        QTest.keySequence(window.focusWidget(), QKeySequence(key))
        settle(window)


def settle(window: Window) -> None:
    """Wait until no work has been under way for half a second."""
    start = quiet = time.monotonic()
    while time.monotonic() - quiet < 0.5:
        QTest.qWait(20)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if any(worker.busy for worker in window.findChildren(jobs.Worker)):
            quiet = time.monotonic()
        if time.monotonic() - start > _TIMEOUT:
            raise SystemExit("The window is still working.")


def palette(pixels: Counter[int]) -> list[int]:
    """The commonest colours exactly, then the commonest of each kind, so that small marks keep their hue."""
    colours = [colour for colour, _ in pixels.most_common()]
    kinds: dict[int, int] = {}
    for colour in colours:
        kinds.setdefault(colour & 0xF0F0F0, colour)
    return list(dict.fromkeys([*colours[:48], *kinds.values()]))[:256]


def save(window: Window, path: Path) -> None:
    """Save the open dialog and close it, or else save the window."""
    window.notice.hide()
    dialog = QApplication.activeModalWidget()
    image = (dialog or window).grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    if dialog:
        dialog.close()
        window.activateWindow()
    pixels = Counter(memoryview(image.constBits()).cast("I"))
    image = image.convertToFormat(QImage.Format.Format_Indexed8, palette(pixels))
    if not image.save(str(path), quality=0) or path.stat().st_size > _LARGEST:
        raise SystemExit(f"{path} was not written, or is over {_LARGEST:,} bytes.")
    print(f"{path.name}: {path.stat().st_size:,} bytes")


def main(names: list[str]) -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["EVALSTUDIO_HOME"] = home
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        app = QApplication(sys.argv[:1])
        font = app.font()
        # Coloured fringes look wrong on any other screen, and would use up the palette.
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        app.setFont(font)
        set_user_name("reader")
        window = Window()
        window.open_project(build_sample())
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(*_SIZE)
        window.show()
        window.activateWindow()
        for scene, look in SCENES.items():
            if not names or scene.__name__ in names:
                theme.set_theme(look)
                theme.set_zoom(1.0)
                scene(window)
                settle(window)
                save(window, IMAGES / f"{scene.__name__}.png")
        window.close()
        app.quit()


if __name__ == "__main__":
    main(sys.argv[1:])
