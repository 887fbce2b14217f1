"""The tab of model judges: how far each can be trusted, what it makes of the systems, and its replies."""

from collections.abc import Iterator, Sequence

from evalstudio.core.figures import Block, Listing, Paragraph
from evalstudio.core.results import DASH, Results, shown, shown_interval
from evalstudio.core.scores import ALL, Score, score_table
from evalstudio.core.tables import Table
from evalstudio.gui import jobs
from evalstudio.gui.actions import bind
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.model_judges import ask_to_judge
from evalstudio.gui.pane import RefreshedPage
from evalstudio.gui.plots.blocks import Blocks
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Segmented, button, column, row
from evalstudio.gui.workers.work import on_store
from evalstudio.project.judgments.model_agreement import ModelJudges, model_judges

_VIEWS = {"figures": "Against people", "replies": "Replies"}
_MOST_REPLIES = 5000


class ModelJudgesPage(RefreshedPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.result: ModelJudges | None = None
        self._worker = jobs.Worker(self)
        self.view = Segmented("View", _VIEWS, "figures")
        self.blocks = Blocks(session, "Model judges")
        self.blocks.show_blocks([Paragraph("Reading the verdicts…")])
        bind(self, "model_judges.view", self._switch)
        save = ActionButton(bind(self, "model_judges.save", self._save), "Save table", "flat")
        another = button("Run a judge…", lambda: ask_to_judge(session), "robot-outline", "flat")
        top = row(self.view, None, another, save, margins=(16, 8, 16, 6))
        self.setLayout(column(top, self.blocks, spacing=0, grow=self.blocks))
        self.setFocusProxy(self.blocks)
        self.view.chosen.connect(self._show)

    def entered(self) -> None:
        # A run changes the project with every batch, so one reading ends before the next begins.
        if not self._worker.busy:
            super().entered()

    def refresh(self) -> None:
        session = self.session
        job = self._worker.submit(on_store, session.project.path, model_judges, session.dataset_name)
        job.then(self._arrived, session.report).ended.connect(self._ended)

    def _arrived(self, result: ModelJudges) -> None:
        self.result = result
        self._show()

    def _ended(self) -> None:
        if self.isVisible():
            self.entered()

    def _switch(self) -> None:
        self.view.set_value("replies" if self.view.value == "figures" else "figures")
        self._show()

    def _show(self) -> None:
        if result := self.result:
            self.blocks.show_blocks(
                list(_figures(result) if self.view.value == "figures" else _replies(result))
            )

    def _save(self) -> None:
        if result := self.result:
            table = result.replies
            if self.view.value == "figures":
                table = score_table(result.results.rows)
            ask_to_save_table(
                self.session, f"{self.session.dataset_name} model {self.view.value}", lambda: table
            )


def _figures(result: ModelJudges) -> Iterator[Block]:
    yield from (Paragraph(note, "warning") for note in result.measured.notes)
    for results, who in ((result.measured, "Judge"), (result.systems, "System")):
        for part in dict.fromkeys(score.slice for score in results.rows):
            name = part.partition("=")[2]
            title = f"Against people: {name}" if who == "Judge" else f"The systems by {name}"
            rows = [score for score in results.rows if score.slice == part]
            yield _listing("Their replies" if part == ALL else title, who, rows, results)
    yield Paragraph("In brackets are 95% intervals. No other tab counts a model's verdicts.")


def _listing(title: str, who: str, rows: Sequence[Score], results: Results) -> Listing:
    """A row for each judge or system, and a column for each figure with its interval."""
    metrics = [results.metrics[name] for name in dict.fromkeys(score.metric for score in rows)]
    names, scores = list(dict.fromkeys(s.system for s in rows)), {(s.system, s.metric): s for s in rows}
    cells = [[name, *[DASH] * len(metrics)] for name in names]
    tips = {}
    for number, name in enumerate(names):
        for place, metric in enumerate(metrics, 1):
            if score := scores.get((name, metric.name)):
                interval = f"  ({shown_interval(score.ci_low, score.ci_high, metric)})"
                cells[number][place] = shown(score.value, metric) + interval * (score.ci_low is not None)
                tips[number, metric.title] = score.reason or f"From {score.n:,}"
    table = Table((who, *(metric.title for metric in metrics)), cells)
    return Listing(
        title, table, tips={metric.title: metric.description for metric in metrics}, cell_tips=tips
    )


def _replies(result: ModelJudges) -> Iterator[Block]:
    rows = result.replies.rows
    titles = ("Item", "Judge", "Shown first", "Second", "Question", "Verdict", "Reply")
    kept = [
        n for n, title in enumerate(titles) if title in ("Verdict", "Reply") or any(each[n] for each in rows)
    ]
    table = Table([titles[n] for n in kept], [[each[n] for n in kept] for each in rows[:_MOST_REPLIES]])
    total = len(rows) if len(rows) > _MOST_REPLIES else 0
    yield Listing("Every reply. A dash is one that holds no verdict.", table, details=["Reply"], total=total)
