"""The table of pairs, worst first."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal

from evalstudio.core.datasets import SHUFFLED
from evalstudio.core.results import shown_number
from evalstudio.core.tables import Cell, Table
from evalstudio.gui.jobs import Job, start
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import TableView
from evalstudio.gui.workers.work import on_store
from evalstudio.metrics.pairs import PairVerdict
from evalstudio.project.running.pair_outcomes import PairOutcome, pair_outcomes

_AT_ONCE = 1500
"""More pairs than this are read in another process."""
_MARKS = {PairVerdict.CORRECT: "✓ correct", PairVerdict.WRONG: "✗ wrong", PairVerdict.UNSCORABLE: "no score"}
_DIFFERENCE = (
    "The strongest foil's surprisal minus the grammatical sentence's, in bits. "
    "Below 0, the model prefers a foil."
)


def is_shuffled(session: Session) -> bool:
    return session.dataset is not None and SHUFFLED in session.dataset.settings


def _brief(cell: Cell) -> str:
    """A few long foils must not take the sentences' room."""
    return str(cell) if len(str(cell)) <= 26 else f"{str(cell)[:25]}…"


class PairTable(TableView):
    chosen = Signal(object)
    """The user chose the pair with this id."""
    loaded = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__("Minimal pairs")
        self.outcomes: list[PairOutcome] = []
        """In the order of the table's rows."""
        self._session = session
        self._layers: Sequence[str] = ()
        self._by_id: dict[int, PairOutcome] = {}
        self._job: Job | None = None
        self._missed: set[int] = set()
        self.row_selected.connect(self._chosen)

    @property
    def loading(self) -> bool:
        return self._job is not None

    def verdict_counts(self) -> dict[str, Counter[PairVerdict]]:
        """Each model's verdicts."""
        return {
            layer: Counter(pair.preferences[place].verdict for pair in self.outcomes)
            for place, layer in enumerate(self._layers)
        }

    def load(self, layers: Sequence[str]) -> None:
        project, dataset = self._session.project, self._session.dataset_name
        if self._job is not None:
            self._job.cancel(0)
        self._wanted, self._job, self._missed = layers, None, set()
        if project.store.items.count(dataset) <= _AT_ONCE:
            self._take(pair_outcomes(project.store, dataset, layers))
            return
        self._job = start(self, on_store, project.path, pair_outcomes, dataset, layers).then(
            self._take, self._fail
        )

    def _fail(self, error: BaseException) -> None:
        self._job = None
        self._session.report(error)
        self.loaded.emit()

    def update_pairs(self, item_ids: set[int]) -> None:
        if self.loading:
            self._missed |= item_ids
        elif len(item_ids) > _AT_ONCE:
            self.load(self._layers)
        else:
            outcomes = pair_outcomes(
                self._session.store, self._session.dataset_name, self._layers, list(item_ids)
            )
            self._by_id |= {pair.item_id: pair for pair in outcomes}
            self._fill()

    def follow_item(self) -> None:
        """Select the session's item."""
        item = self._session.item
        row = self._rows_by_id.get(item.id) if item and self.outcomes else None
        if row is not None and row != self.current_row:
            with QSignalBlocker(self):
                self.select_row(row)

    def step(self, by: int) -> None:
        place = self.currentIndex().row() + by
        if 0 <= place < len(self.shown_rows):
            self.select_row(self.shown_rows[place])

    def _take(self, outcomes: list[PairOutcome]) -> None:
        self._job, self._layers, self._by_id = None, self._wanted, {pair.item_id: pair for pair in outcomes}
        self.update_pairs(self._missed)

    def _fill(self) -> None:
        def badness(pair: PairOutcome) -> float:
            difference = pair.preferences[0].difference if pair.preferences else None
            return math.inf if difference is None else difference

        self.outcomes = sorted(self._by_id.values(), key=badness)
        self._rows_by_id = {pair.item_id: row for row, pair in enumerate(self.outcomes)}
        named = len({pair.phenomenon for pair in self.outcomes}) > 1
        differences = [f"Δ {layer}" for layer in self._layers] if len(self._layers) > 1 else ["Δ bits"]
        scores = ["Verdict", *differences] if self._layers else []
        rows = [
            (
                *(
                    (_MARKS.get(pair.preferences[0].verdict, pair.preferences[0].verdict.value),)
                    if scores
                    else ()
                ),
                *(chosen.difference for chosen in pair.preferences),
                pair.sentence,
                pair.foils,
                *((pair.phenomenon,) if named else ()),
            )
            for pair in self.outcomes
        ]
        sides = (
            ("One sentence", "The other") if is_shuffled(self._session) else ("Grammatical sentence", "Foil")
        )
        header = [*scores, *sides, *(["Phenomenon"] if named else [])]
        scrolled = self.verticalScrollBar().value() if tuple(header) == tuple(self.table.columns) else None
        self.set_table(
            Table(header, rows),
            {sides[1]: _brief, **dict.fromkeys(differences, partial(shown_number, "+,.2f"))},
            dict.fromkeys(differences, _DIFFERENCE),
        )
        self.follow_item()
        if scrolled is not None:
            self.verticalScrollBar().setValue(scrolled)
        self.loaded.emit()

    def _chosen(self, row: int) -> None:
        self.chosen.emit(self.outcomes[row].item_id)
