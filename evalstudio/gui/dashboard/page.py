"""The dashboard's page: it turns the user's choices into a query, and shows the answer."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from evalstudio.core.changes import Change
from evalstudio.core.errors import EvalStudioError
from evalstudio.gui import theme
from evalstudio.gui.actions import bind, key_for
from evalstudio.gui.dashboard import ask_for_results_table, ask_to_report
from evalstudio.gui.dashboard.bertscore import BertScoreDialog, has_model
from evalstudio.gui.dashboard.client import DashboardClient
from evalstudio.gui.dashboard.controls import Controls
from evalstudio.gui.dashboard.no_scores import NoScores
from evalstudio.gui.dashboard.numbers import NumbersDialog
from evalstudio.gui.dashboard.toolbar import Toolbar
from evalstudio.gui.jobs import Job
from evalstudio.gui.pane import Page
from evalstudio.gui.plots.blocks import Blocks
from evalstudio.gui.plots.listing import ListingView
from evalstudio.gui.plots.plot import Plot
from evalstudio.gui.session import Session
from evalstudio.gui.suspects import has_suspects
from evalstudio.gui.widgets import Segmented, button, column, row
from evalstudio.gui.widgets.layout import panel, stack
from evalstudio.gui.widgets.progress import DelayedProgress
from evalstudio.metrics.bertscore import BERTSCORE, BERTSCORES
from evalstudio.project.scores.selection import NothingToScore
from evalstudio.project.views.query import (
    AUTOMATIC_VIEWS,
    ERRORS,
    EVERYTHING,
    HUMAN_VIEWS,
    ItemLink,
    Query,
    QueryOptions,
    Subset,
    ViewContent,
)


def _place(query: Query) -> tuple[object, ...]:
    """A change of it puts other tables on the page, so that scrolling and sorting start afresh."""
    return query.view, query.aspect, query.subset.reason


class Dashboard(Page):
    def __init__(self, session: Session, human: bool = False) -> None:
        super().__init__(session)
        keys, views = ("human", HUMAN_VIEWS) if human else ("dashboard", AUTOMATIC_VIEWS)
        self.query = Query(views[0], human=human)
        self.content: ViewContent | None = None
        self.options: QueryOptions | None = None
        self._asked = session.choices
        self._origin: Query | None = None
        self._active, self._outdated, self._answered = False, True, False

        self._views = {view: bind(self, f"{keys}.{view}", partial(self.show_view, view)) for view in views}
        self._back = bind(self, "dashboard.back", self.go_back)
        self._unfilter = bind(self, "dashboard.unfilter", lambda: self.controls.choose(where=None))
        extras = []
        if BERTSCORE in session.task.extra_metrics and not human:
            extras.append(
                bind(self, "dashboard.bertscore", partial(self._choose_model, metric=BERTSCORE.name))
            )
        self.side = self.controls = Controls(session, self._unfilter, human, extras)
        numbers = bind(self, f"{keys}.numbers", lambda: NumbersDialog(session).open())
        bind(self, f"{keys}.scale", self._switch_scale)
        self.toolbar = Toolbar(self._choose, self._back, numbers, human)
        if not human:
            bind(self, "dashboard.metric", self._choose_metric)
            bind(self, "dashboard.aspect", self._next_aspect)
            bind(self, "dashboard.search", self.toolbar.search.setFocus)
            bind(self, "dashboard.gold", self._show_suspects)
        bind(self, "dashboard.plot", self._save_plot)
        bind(self, "dashboard.markdown", partial(self._copy, "md"))
        bind(self, "dashboard.latex", partial(self._copy, "tex"))
        self.views = Segmented("View", {view: action.command.title for view, action in self._views.items()})
        for view, action in self._views.items():
            self.views.buttons[view].setToolTip(action.toolTip())
        self.views.chosen.connect(self.show_view)
        self.controls.changed.connect(self._ask)

        self.blocks = Blocks(session, "Scores")
        self.blocks.opened.connect(self._open)
        self.empty = NoScores(session, self._ask)
        self._stack = stack(self.empty, self.blocks)
        report = button("Report", partial(ask_to_report, session), "file-chart-outline", "flat")
        report.setAccessibleName("Write a report")
        report.setToolTip(f"Write a report ({key_for('dashboard.report')})")
        paper = button(
            "" if human else "For a paper", partial(ask_for_results_table, session), "table-star", "flat"
        )
        paper.setAccessibleName("Table for a paper")
        paper.setToolTip(f"Table for a paper ({key_for('dashboard.paper')})")
        self._top = panel(
            column(row(self.views, None, paper, report, margins=(14, 10, 14, 0)), self.toolbar), "top-bar"
        )

        self._client = DashboardClient.of(session)
        self._job: Job | None = None
        self._working = theme.styled(DelayedProgress(self._stop, (14, 4, 8, 4)), "bottom-bar")
        self.setLayout(column(self._top, self._stack, self._working, spacing=0, grow=self._stack))
        self.setFocusProxy(self._stack)
        self._stack.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

        session.changed.connect(self._follow)
        self._show_message("Scoring…")

    @property
    def busy(self) -> bool:
        return self._job is not None

    def entered(self) -> None:
        self._active = True
        if self._outdated or self._asked != self.session.choices:  # Another page may have changed them.
            self.controls.refresh()
            self._ask()

    def leaving(self) -> None:
        self._active = False

    # Asking

    def show_view(self, view: str) -> None:
        self._origin = None
        self._go(replace(self.query, view=view, subset=Subset(), kind=ERRORS, search="", order=None))

    def _next_aspect(self) -> None:
        aspects = ["", *(self.content.aspects if self.content else ())]
        if self.query.view != "duel":
            self._views["duel"].trigger()
        elif self.query.aspect in aspects:
            self.change(
                aspect=aspects[(aspects.index(self.query.aspect) + 1) % len(aspects)], subset=Subset()
            )

    def _switch_scale(self) -> None:
        if self.query.view == "curve":
            self.change(scale="linear" if self.toolbar.scale.value == "log" else "log")

    def go_back(self) -> None:
        if self._origin is not None:
            origin, self._origin = self._origin, None
            self._go(origin)

    def _choose(self, **changes: Any) -> None:
        """The user's change, once any metric that it names has its model."""
        named = {changes.get("metric"), changes.get("automatic")}
        if any(metric.name in named for metric in BERTSCORES) and not has_model(self.session):
            self._choose_model(**changes)
        else:
            self.change(**changes)

    def _choose_model(self, **changes: Any) -> None:
        dialog = BertScoreDialog(self.session)
        dialog.accepted.connect(lambda: self.change(**changes))
        if self.content:  # The list must name the metric on screen, should the user cancel.
            self.toolbar.show_content(self.content, self._origin is not None)
        dialog.open()

    def change(self, **changes: Any) -> None:
        query = replace(self.query, **changes)
        if query.subset.between and changes.keys() & {"metric", "system"}:
            query = replace(query, subset=Subset())
        if query.subset.reason and changes.keys() & {"system", "rival"}:
            query = replace(query, subset=Subset())
        if query.view == "duel" and not query.subset.reason:
            self._origin = None
        if "by" in changes:
            self.session.choices = replace(self.session.choices, by=[changes["by"]])
        if query != self.query:
            self.query = query
            self._ask()

    def _go(self, query: Query) -> None:
        if query.view != self.query.view:
            self.blocks.show_blocks([])  # The last view must not stand under this one's name meanwhile.
        self.query = query
        self.views.set_value(query.view)
        self.toolbar.search.setText(query.search)
        self._ask()

    def _ask(self) -> None:
        self._outdated = self._answered = False
        self._unfilter.setEnabled(bool(self.session.choices.where))
        self._back.setEnabled(self._origin is not None)
        choices, options, metric = self.session.choices, self.options, self.query.metric
        if options and metric in options.metrics and metric not in options.counted:
            choices = replace(choices, metrics=[*options.counted, metric])
        self._asked = choices
        self._job = self._client.ask(replace(self.query, choices=choices))
        self._job.partial.connect(self._receive)
        self._job.failed.connect(self._show_failure)
        self._job.cancelled.connect(self._interrupt)
        self._job.ended.connect(self._finish)
        self._working.follow(self._job, "Scoring")

    def _stop(self) -> None:
        """However long the process takes to stop, it is not killed, since that would lose its counts."""
        if self._job is not None:
            self._job.cancel(timeout=None)

    def _follow(self, change: Change) -> None:
        if not self._client.affected_by(change):
            return
        self._outdated = True
        if change.structure:
            self.controls.prune()
        if self._active:
            self._ask()

    def _open(self, target: object) -> None:
        options = self.options
        if options is None:
            return
        if isinstance(target, ItemLink):
            gold = options.golds[0] if options.golds else None
            with self.session.guard():
                self.session.open_item(target.item, target.start, target.end, target.system, gold)
        elif isinstance(target, Subset) and target.reason:
            self._origin = self.query
            self._go(replace(self.query, subset=target))
        elif isinstance(target, Subset) and target.kind:
            self._origin = self.query
            self._go(replace(self.query, view="errors", system=target.system, kind=target.kind))
        elif isinstance(target, Subset):
            titled = {
                options.metrics[name].title: name for name in options.counted if name in options.metrics
            }
            metric = titled.get(self.blocks.column) or target.metric or self.query.metric
            # Spans lie behind a number where there are labels; otherwise whole items do.
            view = "errors" if "labels" in options.views and not target.between else "items"
            view = "judgments" if self.query.human else view
            if view != self.query.view:
                self._origin = self.query
            changes: dict[str, Any] = {"system": target.system, "metric": metric, "subset": target}
            self._go(replace(self.query, view=view, kind=EVERYTHING, search="", order=None, **changes))

    def _sort(self, section: int, order: Qt.SortOrder) -> None:
        """A listing that was cut must be sorted whole, which only the other process can do."""
        for view in self.blocks.of_kind(ListingView):
            listing = view.listing
            if view.view.horizontalHeader() is self.sender() and listing.details and self._answered:
                columns, downwards = listing.table.columns, order is Qt.SortOrder.DescendingOrder
                self.change(order=(columns[section], downwards) if 0 <= section < len(columns) else None)

    # Showing

    def _receive(self, reply: QueryOptions | ViewContent) -> None:
        if self.sender() is not self._job:
            return
        if isinstance(reply, QueryOptions):
            self.session.choices = replace(self.session.choices, metrics=self._asked.metrics)
            self.show_options(reply)
        else:
            self._show_content(reply)

    def show_options(self, options: QueryOptions) -> None:
        if options != self.options:
            self.options = options
            self.toolbar.show_options(options)
            for view, action in self._views.items():
                action.setVisible(view in options.views)
                self.views.buttons[view].setVisible(view in options.views)
            if "labels" in options.views:
                for titled in (self.views.buttons["labels"], self._views["labels"]):
                    titled.setText(f"{options.label_noun.capitalize()}s")
        self.controls.show_options(options)

    def _show_content(self, content: ViewContent) -> None:
        moved = self.content is None or _place(self.content.query) != _place(content.query)
        self.content, self._answered = content, False
        query, choices = content.query, self.session.choices
        self.session.choices = replace(choices, where=query.choices.where, baseline=query.choices.baseline)
        self._asked, self.query = self.session.choices, replace(self.query, view=query.view)
        self.views.set_value(query.view)
        self.toolbar.show_content(content, self._origin is not None)
        self._top.show()
        self._stack.setCurrentWidget(self.blocks)
        self.blocks.show_blocks(content.blocks)
        for view in self.blocks.of_kind(ListingView):
            header = view.view.horizontalHeader()
            if moved:
                header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            if not header.property("followed"):
                header.setProperty("followed", True)
                header.sortIndicatorChanged.connect(self._sort)
        if moved:
            self.blocks.verticalScrollBar().setValue(0)
            long = [view.view for view in self.blocks.of_kind(ListingView) if view.listing.details]
            if self._active:
                (long[0] if long else self.blocks).setFocus()
        self._answered = True

    def _show_failure(self, error: BaseException) -> None:
        self.content, self._answered = None, True
        if isinstance(error, NothingToScore):
            self._show_message("Nothing to score yet", str(error), importing=not self.query.human)
        elif isinstance(error, EvalStudioError):
            self._show_message("These choices cannot be scored", str(error), retry=True)
            if self._asked.metrics:
                self.session.choices = replace(self.session.choices, metrics=())
                self.query = replace(self.query, metric="")
        else:
            self._show_message("Scoring failed", retry=True)
            self.session.report(error)

    def _show_message(self, title: str, hint: str = "", importing: bool = False, retry: bool = False) -> None:
        self.empty.show_reason(title, hint, importing, retry)
        self._top.hide()
        self._stack.setCurrentWidget(self.empty)

    def _interrupt(self) -> None:
        self._outdated |= self.sender() is self._job

    def _finish(self) -> None:
        if self.sender() is not self._job:
            return
        self._job = None
        self._working.finish()
        if not self._answered:
            # What is on screen belongs to other choices, or to the time before an edit.
            self.content = None
            self._show_message("Scoring was stopped", "What was counted so far is kept.", retry=True)
            self._top.setVisible(self.options is not None)  # So that a quicker metric can be chosen.

    # Output

    def _show_suspects(self) -> None:
        if has_suspects(self.session):
            self.session.show_tab("suspects")
        else:
            self.session.notify("Finding likely gold errors here takes at least two systems.")

    def _choose_metric(self) -> None:
        if self.toolbar.metric_choice.isVisible():
            self.toolbar.metric_choice.showPopup()

    def _save_plot(self) -> None:
        plots = sorted(self.blocks.of_kind(Plot), key=lambda plot: plot.visibleRegion().isEmpty())
        if plots:
            plots[0].ask_to_save()
        else:
            self.session.notify("This view has no plot.")

    def _copy(self, format: str) -> None:
        tables = self.blocks.of_kind(ListingView) if self.content else []
        focus = QApplication.focusWidget()
        for table in sorted(tables, key=lambda table: table.view is not focus)[:1]:
            table.view.copy_as(format)
            self.session.notify(f"Copied: {table.listing.title}")
