"""The Corpus tab's page: it turns the controls into a query, and shows what the other process answers."""

from evalstudio.annotations.chains import CHAINS
from evalstudio.annotations.scheme import Scheme
from evalstudio.core.changes import Change
from evalstudio.core.datasets import Role
from evalstudio.core.figures import Block
from evalstudio.core.results import counted
from evalstudio.core.tables import Table
from evalstudio.core.text.patterns import Matching
from evalstudio.gui import jobs
from evalstudio.gui.actions import bind, key_for
from evalstudio.gui.corpus.client import CorpusClient
from evalstudio.gui.corpus.concordance import ConcordanceView
from evalstudio.gui.corpus.filters import Filters
from evalstudio.gui.corpus.statistics import StatisticsView
from evalstudio.gui.corpus.table import hit_columns
from evalstudio.gui.dialogs.saving import TABLES, ask_to_save_table, choose_output
from evalstudio.gui.pane import Page
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, JobProgress, Segmented, column, row
from evalstudio.gui.widgets.layout import panel, stack
from evalstudio.gui.widgets.progress import DelayedProgress
from evalstudio.gui.workers import corpus as work
from evalstudio.project.concordance.hits import Hit
from evalstudio.project.concordance.query import HitKind, SearchQuery, hit_nouns, usual_layer

_VIEWS = {"concordance": "Concordance", "statistics": "Statistics"}


class CorpusPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._client = CorpusClient(session, self)
        self._active = False
        self._edited_layer: str | None = None
        self._scheme = Scheme(())
        self._nouns = hit_nouns(self._scheme, "item")
        self._listed: SearchQuery | None = None
        """The query whose hits are in the table."""
        self.query: SearchQuery | None = None
        """The one that is on screen or on its way. None if an edit has outdated it."""
        self._arriving: list[Hit] | None = None
        """When a search is repeated after an edit, its hits so far. The old ones stay until all are here."""
        self._fresh = self._focus_hits = False
        self._counted: tuple[SearchQuery, str] | None = None

        self.views = Segmented("View", _VIEWS)
        for view, name in zip(self.views.buttons.values(), ("search", "statistics"), strict=True):
            view.setToolTip(key_for(f"corpus.{name}"))
        self.concordance, self.statistics = ConcordanceView(session), StatisticsView(session, self._ask)
        self._stack = stack(self.concordance, self.statistics)
        self.side = self.filters = Filters(session, bind(self, "corpus.unfilter", self._unfilter))
        bind(self, "corpus.filters", self.filters.setFocus)
        self._save, self._stop = bind(self, "corpus.save", self._export), bind(self, "corpus.stop", self.stop)
        self.working, self._writing = DelayedProgress(self.stop, (14, 2, 0, 8)), JobProgress()
        self.working.progress.stop.setToolTip(self._stop.toolTip())
        self.working.appeared.connect(self._show_searching)
        # At the top, where its coming and going moves no hit from under the pointer.
        export = ActionButton(self._save, "Export", "flat")
        top = panel(row(self.views, 16, self.working, self._writing, None, export, margins=(14, 4, 8, 0)))
        top.setFixedHeight(48)
        for bar in (self.working, self._writing):
            bar.setMinimumWidth(300)
        self.setLayout(column(top, self._stack, spacing=0, grow=self._stack))
        self.setFocusProxy(self.concordance.pattern)

        self.views.chosen.connect(self.show_view)
        self.filters.changed.connect(self._ask)
        self.concordance.changed.connect(self._ask)
        self.concordance.pattern.left.connect(self._go_to_hits)
        self.concordance.table.row_opened.connect(self._open_hit)
        self.concordance.editing.started.connect(self._follow_edit)
        self.statistics.blocks.opened.connect(self._open_count)
        self._client.metadata_read.connect(self.filters.offer_metadata)
        self._client.ended.connect(self._finish)
        session.changed.connect(self._follow)

    @property
    def busy(self) -> bool:
        return self._client.job is not None

    @property
    def _counting(self) -> bool:
        return self.views.value == "statistics"

    def entered(self) -> None:
        self._active = True
        self._offer()
        self._ask()
        self._set_focus_proxy()

    def leaving(self) -> None:
        self._active = False
        self.concordance.editing.picker.dismiss()
        self._cancel()

    def show_view(self, view: str) -> None:
        self._cancel()
        self.views.set_value(view)
        self.filters.set_counting(self._counting)
        self._offer()
        self._ask()
        self._set_focus_proxy()
        self.setFocus()

    def begin_search(self, words: str) -> None:
        if words:
            self._active = False
            self.filters.show_query(SearchQuery())
            if self.concordance.matching.value == Matching.REGEX:
                self.concordance.matching.choose(Matching.WORDS.value)
            self.concordance.pattern.setText(words)
            self._active = True
        self.show_view("concordance")
        self.concordance.pattern.selectAll()
        self.concordance.pattern.setFocus()

    def stop(self) -> None:
        if self._client.job is None:
            return
        self._cancel()
        if self._counting:
            self.statistics.say("Counting was stopped", retry=True)
        elif self._fresh:
            self.concordance.say("The search was stopped", "Change it to search again.")
        else:
            self.concordance.summary.setText(
                "The search was stopped, so this list may be short or out of date."
            )

    # Asking

    def _set_focus_proxy(self) -> None:
        concordance = self.concordance
        in_concordance = concordance.table if concordance.table.hits else concordance.pattern
        self.setFocusProxy(self.statistics if self._counting else in_concordance)

    def _offer(self) -> None:
        """The layer follows the one that is being edited, until the user chooses another."""
        session = self.session
        with session.guard():
            self._scheme = scheme = session.project.scheme(session.dataset_name)
            layer = None
            if session.layer != self._edited_layer or (
                self._counting and len(self.filters.scope().layers) > 1
            ):
                layer = usual_layer(session.store, session.dataset_name, session.layer)
            self._edited_layer = session.layer
            self._nouns = hit_nouns(scheme, session.item_noun)
            self.filters.offer(scheme, self._nouns, layer)
            self.concordance.editing.follow(scheme)
            self.concordance.link_button.setVisible(CHAINS in scheme)

    def _ask(self) -> None:
        if not self._active:
            return
        if self._counting:
            self._count()
        else:
            self._stack.setCurrentWidget(self.concordance)
            self._search()
        self._client.prepare()
        self._enable_export()

    def _search(self) -> None:
        query, view = self.concordance.completed(self.filters.query()), self.concordance
        if query == self.query:
            return
        self._cancel()
        self._focus_hits = False
        repeated = query == self._listed and bool(view.table.hits)
        self.query, self._fresh, self._arriving = query, not repeated, [] if repeated else None
        if not query.has_pattern and self.filters.query() == SearchQuery(layers=query.layers):
            view.say(
                "Search the corpus", "Type some words, or choose a label or another filter on the right."
            )
            return
        if not repeated:
            # Hits of the last query may stay for a moment, but must not be taken for this one's.
            view.table.clearSelection()
            self._listed = None
        view.summary.setText("Searching…")
        job = self._watch(self._client.search(query), "Searching")
        job.partial.connect(self._receive)
        job.finished.connect(self._searched)

    def _count(self) -> None:
        asked = (self.filters.scope(), self.filters.counted_by)
        self._stack.setCurrentWidget(self.statistics)
        if asked != self._counted:
            self._cancel()
            self._counted = asked
            self.statistics.say("Counting…")
            self._watch(self._client.count(*asked), "Counting").finished.connect(self._show_counts)

    def _watch(self, job: jobs.Job, doing: str) -> jobs.Job:
        job.failed.connect(self._fail)
        self.working.follow(job, doing)
        return job

    def _cancel(self) -> None:
        if self.busy and self._client.searching:
            self.query = None
        elif self.busy:
            self._counted = None
        self._client.cancel()
        self.working.finish()

    def _follow(self, change: Change) -> None:
        session = self.session
        if change.touches(session.dataset_id) or change.answers_in(session.dataset_name):
            self._cancel()
            self.query = self._counted = None
            if self._active:
                if change.structure:
                    self._offer()
                self._ask()

    def _go_to_hits(self) -> None:
        """If they have yet to come, once they are here."""
        if self.busy and self._fresh:
            self._focus_hits = True
        else:
            self.concordance.focus()

    def _unfilter(self) -> None:
        self.filters.show_query(SearchQuery())
        self._ask()

    # Showing

    def _receive(self, hits: list[Hit]) -> None:
        if self.sender() is not self._client.job or self.query is None:
            return
        view = self.concordance
        if self._arriving is not None:
            self._arriving += hits
        elif self._fresh:
            self._fresh, self._listed = False, self.query
            view.show_table()
            view.table.show_hits(hits, hit_columns(self.query, self._scheme))
            self._save.setEnabled(True)
            if self._focus_hits:
                self._focus_hits = False
                view.focus()
        else:
            view.table.add_hits(hits)

    def _searched(self, totals: work.HitTotals) -> None:
        if self.sender() is not self._client.job or self.query is None:
            return
        view = self.concordance
        if not totals.hits:
            filtered = self.filters.query() != SearchQuery(layers=self.query.layers)
            ways = ["other words"]
            if self.query.has_pattern and self.query.match_diacritics:
                ways.append(f"without matching diacritics ({key_for('corpus.diacritics')})")
            ways.append(
                f"clear the filters ({key_for('corpus.unfilter')})" if filtered else "a part of a word"
            )
            view.say("Nothing was found", f"Try {', or '.join(ways)}.")
            return
        if self._arriving is not None:
            view.table.show_hits(self._arriving, hit_columns(self.query, self._scheme), keep_choice=True)
        view.show_totals(totals, self._nouns)

    def _show_counts(self, result: tuple[list[Block], Table]) -> None:
        if self.sender() is self._client.job:
            self.statistics.show_counts(*result)

    def _fail(self, error: BaseException) -> None:
        if self.sender() is not self._client.job:
            return
        hint = self.session.explain(error)
        if self._counting:
            self._counted = None
            self.statistics.say("Counting failed", hint, retry=True)
        else:
            self.concordance.say("This cannot be searched for", hint)

    def _finish(self) -> None:
        self._focus_hits = False
        self._cancel()
        self._set_focus_proxy()
        self._enable_export()

    def _enable_export(self) -> None:
        listed = self._listed is not None and self.concordance.table.hits
        self._save.setEnabled(bool(self.statistics.counts.rows if self._counting else listed))

    def _show_searching(self) -> None:
        if self._client.searching and self._fresh:
            self.concordance.say("Searching…")

    def _follow_edit(self, job: jobs.Job) -> None:
        self._writing.follow(job, "Editing")

    # Opening and exporting

    def _open_count(self, query: SearchQuery) -> None:
        self._active = False
        self.concordance.pattern.clear()
        self.concordance.say("Searching…")
        self.filters.show_query(query)
        self._active, self.query = True, None
        self.show_view("concordance")
        self._focus_hits = True

    def _open_hit(self, row: int) -> None:
        """A system's or another person's answer is laid over the layer that is being edited."""
        session, hit = self.session, self.concordance.table.hits[row]
        gold = any(each.name == hit.layer and each.role is Role.GOLD for each in session.layers())
        edited = gold or hit.layer in (session.layer, session.own_layer)
        extent = hit.spans[0].pieces[0] if hit.kind is HitKind.RELATION else (hit.start, hit.end)
        start, end = extent if hit.text else (None, None)
        with session.guard():
            session.open_item(
                hit.item_id, start, end, None if edited else hit.layer, hit.layer if edited else None
            )
        self._edited_layer = session.layer

    def _export(self) -> None:
        session = self.session
        if self._counting:
            ask_to_save_table(session, f"{session.dataset_name} statistics", lambda: self.statistics.counts)
            return
        with session.guard():
            if (query := self._listed) and (
                path := choose_output(self, "Export the hits", f"{session.dataset_name} hits.csv", TABLES)
            ):
                job = jobs.start(session, work.export, self._client.texts, query, path)
                job.then(
                    lambda hits: session.notify(f"Wrote {counted(hits, 'hit')} to {path}"), session.report
                )
                self._writing.follow(job, "Exporting")
