"""The choices that belong to one view."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from evalstudio.core.scores import MATCH
from evalstudio.gui.actions import Action
from evalstudio.gui.widgets import ActionButton, Choice, SearchField, Segmented, Text, button, row, tooltip
from evalstudio.project.views.dashboard import Outline
from evalstudio.project.views.scene import ERRORS, EVERYTHING, Drill, Panel
from evalstudio.project.views.scores import meaning

_TYPING_PAUSE = 150
"""Milliseconds."""


class Toolbar(QWidget):
    def __init__(self, change: Callable[..., Any], back: Action) -> None:
        """`change` is called with the fields of the query that the user has changed."""
        super().__init__()
        self.metric_choice, self.system, self.rival = (
            Choice("Metric"),
            Choice("System"),
            Choice("Other system"),
        )
        self.by, self.kind = Choice("Field to slice by"), Choice("Kind of finding")
        self.plot = Segmented("Kind of plot", {"intervals": "Intervals", "heat": "Heat map"})
        self.search = SearchField()
        self.search.setMinimumWidth(90)
        self._meanings: dict[str, str] = {}
        self._systems: Sequence[str] = ()
        self.back = ActionButton(back, "", "flat")
        self.part = button("", lambda: change(drill=Drill()), "close")
        self.part.setAccessibleName("Show all items again")
        self.metric_choice.chosen.connect(lambda value: change(metric=value))
        for name in ("system", "rival", "by", "kind", "plot"):
            getattr(self, name).chosen.connect(lambda value, name=name: change(**{name: value}))
        pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        pause.timeout.connect(lambda: change(search=self.search.text()))
        self.search.textChanged.connect(lambda: pause.start())  # noqa: PLW0108 - Qt would pass the text
        against, by, confusion = (Text(text, "muted") for text in ("against", "by", "Confusion matrix of"))
        self._shown: dict[str, list[QWidget]] = {
            "leaderboard": [self.metric_choice],
            "labels": [self.metric_choice, confusion, self.system],
            "slices": [self.metric_choice, by, self.by, self.plot],
            "duel": [self.metric_choice, self.system, against, self.rival],
            "errors": [self.system, self.kind, self.search],
            "gold": [self.kind, self.search],
            "items": [self.metric_choice, self.system, self.search],
        }
        self._pieces: list[QWidget] = [
            self.metric_choice,
            confusion,
            self.system,
            against,
            self.rival,
            by,
            self.by,
            self.plot,
            self.kind,
            self.search,
        ]
        self.setLayout(row(self.back, *self._pieces, self.part, None, margins=(14, 0, 14, 8)))
        for piece in (*self._pieces, self.back, self.part):
            piece.hide()

    def show_outline(self, outline: Outline) -> None:
        self._meanings = {name: meaning(metric) for name, metric in outline.metrics.items()}
        self.metric_choice.set_options({name: metric.title for name, metric in outline.metrics.items()})
        self.system.set_options(outline.systems)
        self.by.set_options(outline.slices)
        self._systems = outline.systems

    def show_panel(self, panel: Panel, can_go_back: bool) -> None:
        query = panel.query
        self.metric_choice.set_value(query.metric)
        self.metric_choice.setToolTip(tooltip(self._meanings.get(query.metric, "")))
        self.system.set_value(query.system)
        self.by.set_value(query.by)
        self.plot.set_value(query.plot or "intervals")
        # New options would close a list that the user has open, as the intervals arrive.
        if not self.rival.view().isVisible():
            self.rival.set_options([name for name in self._systems if name != query.system], query.rival)
        if not self.kind.view().isVisible():
            kinds = dict(panel.kinds)
            total = sum(kinds.values())
            options = {ERRORS: f"All errors ({total - kinds.get(MATCH, 0):,})"}
            options |= {kind: f"{kind} ({count:,})" for kind, count in kinds.items()}
            if MATCH in kinds or query.kind == EVERYTHING:
                options[EVERYTHING] = f"Errors and matches ({total:,})"
            self.kind.set_options(options, query.kind)
        for piece in self._pieces:
            piece.setVisible(piece in self._shown[query.view])
        about = query.drill.about
        self.part.setText((about if len(about) < 42 else about[:40] + "…").replace("&", "&&"))
        self.part.setToolTip(tooltip(f"Only {about}. Click to show all again."))
        self.part.setVisible(bool(about))
        self.back.setVisible(can_go_back)
