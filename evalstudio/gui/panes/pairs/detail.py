"""One pair, or the scratch box, under one or two models: the sentences, and what was expected in them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from evalstudio.core.conditions import condition_texts, prediction_of
from evalstudio.core.datasets import Layer
from evalstudio.core.inspection import Position
from evalstudio.core.signatures import signature_parts
from evalstudio.gui.models.runs import Runs
from evalstudio.gui.panes.pairs.expectations import AlternativesPanel
from evalstudio.gui.panes.pairs.inspector import Inspection, Inspector
from evalstudio.gui.panes.pairs.lines import ScoredLine
from evalstudio.gui.panes.pairs.sentences import SentenceView
from evalstudio.gui.panes.pairs.table import is_shuffled
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ElidedText, Text, column, tooltip
from evalstudio.gui.widgets.layout import VerticalScroll, panel
from evalstudio.metrics.pairs import PairVerdict, preference
from evalstudio.project.running.probing import probe_of
from evalstudio.runners.registry import missing_software
from evalstudio.runners.runner import LanguageModel


class PairDetail(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._layers: Sequence[Layer] = ()
        self._scratch: tuple[str, ...] = ()
        self._words = True
        # Recorded scores need no model, so none is loaded until the user asks for alternatives.
        self._model_wanted = False
        self._inspectors = [Inspector(self, session) for _ in range(2)]
        for inspector in self._inspectors:
            inspector.answered.connect(self._refresh)
        Runs.of(session).began.connect(self._want_model)

        self.sentences = SentenceView()
        self.sentences.chosen.connect(self._choose)
        self.problem = Text("", "warning", wrap=True)
        self._scroll = VerticalScroll(content=self.sentences)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.problem, self._scroll, spacing=0, grow=self._scroll))

        self.heading = ElidedText("", "title")
        self.expectations = [AlternativesPanel(partial(self._load, index)) for index in range(2)]
        self.side = panel(
            column(
                Text("What the model expected", "heading"),
                self.heading,
                *self.expectations,
                None,
                spacing=10,
                margins=(14, 14, 14, 8),
            )
        )

    def show_pair(self, layers: Sequence[Layer], scratch: Sequence[str], *, words: bool) -> None:
        """The lines of `scratch`, or with none, the session's item."""
        self._layers, self._scratch, self._words = layers, tuple(scratch), words
        self._refresh()

    def copy_image(self) -> None:
        QApplication.clipboard().setPixmap(self.sentences.grab())
        self._session.notify("The sentences are on the clipboard, as an image.")

    @property
    def _texts(self) -> tuple[str, ...]:
        item = self._session.item
        return self._scratch or (condition_texts(item) if item else ())

    def _refresh(self) -> None:
        inspections = [self._inspect(index, layer) for index, layer in enumerate(self._layers)]
        lines: list[ScoredLine] = []
        problems = []
        for index, layer in enumerate(self._layers):
            model_lines, problem = (
                self._typed(index, inspections[index]) if self._scratch else self._recorded(index, layer)
            )
            lines += model_lines
            problems += [f"{layer.name}: {problem}"] if problem else []
        if self._scratch and not self._layers:
            problems.append(
                missing_software(LanguageModel) or "Run a model first: it will score whatever you type."
            )
        lines = lines or [ScoredLine(0, number, text) for number, text in enumerate(self._texts)]
        self.problem.say("\n".join(problems))
        systems = self._session.systems()
        models = [
            (layer.name, systems.index(layer.name) if layer.name in systems else 0) for layer in self._layers
        ]
        for alternatives, (_, colour) in zip(self.expectations, models, strict=False):
            alternatives.bars.colour = colour
        before = [line.text for line in self.sentences.lines]
        item = None if self._scratch or is_shuffled(self._session) else self._session.item
        favoured = prediction_of(item).favoured if item else None
        self.sentences.show_lines(lines, models, words=self._words, favoured=favoured)
        if before != [line.text for line in lines]:
            # The scroll bar learns its new range only when the layout has run.
            QTimer.singleShot(30, self, self._reveal)
        self._show_side(inspections)

    def _inspect(self, index: int, layer: Layer) -> Inspection:
        probe = probe_of(layer)
        if probe is None:
            return Inspection(note="These scores were imported, so there is no model to ask.")
        if missing := missing_software(LanguageModel):
            return Inspection(note=missing)
        if not self._texts or not (self._model_wanted or self._scratch):
            return Inspection()
        return self._inspectors[index].inspect(probe, self._texts)

    def _recorded(self, index: int, layer: Layer) -> tuple[list[ScoredLine], str]:
        session = self._session
        if session.item is None:
            return [], ""
        answer = session.answer_in(layer.name)
        lines = [ScoredLine(index, number, text) for number, text in enumerate(self._texts)]
        if len(answer.readings) == len(lines):
            both = zip(lines, answer.readings, strict=True)
            lines = [
                replace(line, tokens=read.tokens, surprisal=read.surprisal, boundaries=read.boundaries)
                for line, read in both
            ]
        outcome = preference(session.item, answer)
        fate = (
            "is left out of the scores" if outcome.verdict is PairVerdict.LEFT_OUT else "could not be scored"
        )
        return _with_preference(lines), outcome.problem and f"this pair {fate}, since {outcome.problem}."

    def _typed(self, index: int, inspection: Inspection) -> tuple[list[ScoredLine], str]:
        lines = [ScoredLine(index, number, text) for number, text in enumerate(self._scratch)]
        for number, positions in enumerate(inspection.positions):
            tokens = [(at.start, at.end, at.surprisal) for at in positions]
            before = [at.boundary_before for at in positions[:1]]
            boundaries = (*before, *(at.boundary_after for at in positions))
            lines[number] = replace(
                lines[number],
                tokens=tokens,
                boundaries=boundaries,
                surprisal=sum(at.surprisal or 0 for at in positions),
            )
        return _with_preference(lines), ""

    def _show_side(self, inspections: Sequence[Inspection]) -> None:
        chosen = self.sentences.selection
        self.heading.say(f"At “{chosen[1].text}”" if chosen and self._layers else "")
        for index, alternatives in enumerate(self.expectations):
            alternatives.setVisible(index < max(1, len(self._layers)))
        if not self._layers:
            self.expectations[0].name.say("")
            self.expectations[0].show_position(None, "", 0)
            hint = (
                missing_software(LanguageModel)
                or "Run a model to see its surprisal and its alternatives at each word."
            )
            self.expectations[0].say(
                "No model can be run on shuffled pairs." if is_shuffled(self._session) else hint
            )
        for alternatives, layer, inspection in zip(
            self.expectations, self._layers, inspections, strict=False
        ):
            alternatives.name.say(layer.name)
            alternatives.name.setToolTip(tooltip("\n".join(signature_parts(layer.meta.get("signature", "")))))
            position = None
            if chosen and inspection.positions:
                position = next(
                    (at for at in inspection.positions[chosen[0].sentence] if at.end > chosen[1].start), None
                )
            alternatives.show_position(
                position, chosen[0].text if chosen else "", 10 if len(self._layers) == 1 else 5
            )
            alternatives.say(*self._note(layer, inspection, position))

    def _note(self, layer: Layer, inspection: Inspection, position: Position | None) -> tuple[str, str]:
        """What to say under a model's name, and what its button offers."""
        chosen = self.sentences.selection
        if inspection.missing:
            return inspection.note, "Download the model"
        if not inspection.positions and not inspection.note and chosen:
            return "Click a word to see the model's alternatives.", "Load the model"
        if not inspection.positions:
            return inspection.note, ""
        if inspection.revision != layer.meta.get("revision", ""):
            return "The model on this machine is not the revision that made these scores.", ""
        if position is not None and position.surprisal is None:
            return "Nothing precedes this token, so the model predicts nothing here.", ""
        if chosen and position and position.end < chosen[1].end:
            return f"For its first token, “{chosen[0].text[position.start : position.end].strip()}”.", ""
        return "", ""

    def _choose(self) -> None:
        self._reveal()
        self._want_model()

    def _reveal(self) -> None:
        top, height = self.sentences.chosen_band()
        bar = self._scroll.verticalScrollBar()
        if top < bar.value() or top + height > bar.value() + self._scroll.viewport().height():
            bar.setValue(top - 8)

    def _want_model(self) -> None:
        self._model_wanted = True
        self._refresh()

    def _load(self, index: int) -> None:
        if probe := probe_of(self._layers[index]):
            self._inspectors[index].retry(probe, self._texts)
        self._want_model()


def _with_preference(lines: list[ScoredLine]) -> list[ScoredLine]:
    totals = [line.surprisal for line in lines if line.surprisal is not None]
    if len(totals) < max(2, len(lines)) or totals.count(min(totals)) > 1:
        return lines
    return [replace(line, preferred=line.surprisal == min(totals)) for line in lines]
