"""The left-hand side: the datasets, and the open one's items with progress, search and a filter."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from PySide6.QtCore import QModelIndex, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QListWidget, QMenu, QProgressBar, QTableView

from evalstudio.annotations.answers import Status
from evalstudio.core.changes import Change
from evalstudio.core.datasets import usual_gold
from evalstudio.core.errors import ProjectError
from evalstudio.core.results import counted
from evalstudio.gui import jobs, theme
from evalstudio.gui.actions import Action
from evalstudio.gui.keyguard import ENTER
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Choice, ElidedText, SearchField, Text, column, row
from evalstudio.gui.widgets.layout import panel
from evalstudio.gui.widgets.rows import STATUS_ICONS, Index, ListRow, RowDelegate, add_row
from evalstudio.gui.widgets.table import ONLY
from evalstudio.gui.widgets.text import tooltip
from evalstudio.gui.workers import work
from evalstudio.tasks import get_task, task_names

_DATASET_HEIGHT = 30
_DATASETS_IN_VIEW = 7
_SEARCHED_HERE = 10_000
"""A dataset of more items is searched in another process."""


class _ItemTable(QTableView):
    """A table of one column, because a list view would ask Python about every row as it opens."""

    def keyboardSearch(self, search: str) -> None:
        """Qt's would ask for every row, and stall on a large dataset."""


class _ItemSearch(SearchField):
    """Enter keeps the keyboard here, since in the pane it would mark the match as done."""

    stepped = Signal(int)
    """To the next match (1) or the previous (-1)."""

    def __init__(self) -> None:
        super().__init__("Search the texts")
        self.opened = False
        """Whether a match has been opened. Esc then keeps the search, and leaves the field."""
        self.setClearButtonEnabled(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self.stepped.emit(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape and self.opened:
            self.opened = False
            event.ignore()
        else:
            super().keyPressEvent(event)


class Sidebar(QFrame):
    item_chosen = Signal(object)
    focus_released = Signal()
    """The user has chosen something and will want the keyboard in the pane."""

    def __init__(self, session: Session, actions: Mapping[str, Action]) -> None:
        super().__init__()
        theme.styled(self, "panel")
        self.setMinimumWidth(200)
        self._session = session
        self._actions = actions
        self._names: list[str] = []
        self._updating = False
        self._tracks_status = True
        self._searcher = jobs.Worker(self)
        self._step = 0
        self._counted_layer = ""

        self.datasets = theme.styled(QListWidget(), "bare")
        self.datasets.setAccessibleName("Datasets")
        names = self._dataset_rows = RowDelegate(self.datasets, height=_DATASET_HEIGHT)
        # Related datasets differ in how their names end.
        names.elide = Qt.TextElideMode.ElideMiddle
        self.datasets.setItemDelegate(names)
        self.datasets.currentRowChanged.connect(self._choose_dataset)
        self.datasets.clicked.connect(self.focus_released)
        self.datasets.customContextMenuRequested.connect(self._dataset_menu)

        self.search = _ItemSearch()
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._narrow)
        self.search.textChanged.connect(self._typed)
        self.search.stepped.connect(self._search)
        self.filter = Choice(
            "Status to show", {"": "All", **{status.value: status.capitalize() for status in Status}}
        )
        self.filter.chosen.connect(self._narrow)
        self.tally = ElidedText("", "muted")
        self.whose = Text("", "muted", wrap=True)
        self.whose.setContentsMargins(4, 0, 0, 0)
        self.whose.hide()
        self._golds: list[str] = []
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Items done")

        self.items = theme.styled(_ItemTable(), "bare")
        self.items.setAccessibleName("Items")
        self.items.setModel(session.listing)
        self.items.setItemDelegate(RowDelegate(self.items, self._describe))
        self.items.setShowGrid(False)
        self.items.setTabKeyNavigation(False)
        self.items.horizontalHeader().hide()
        self.items.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.items.verticalHeader().hide()
        self.items.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.items.verticalHeader().setDefaultSectionSize(RowDelegate.HEIGHT)
        self.items.selectionModel().currentChanged.connect(self._choose_item)
        self.items.clicked.connect(self._open_clicked)
        self.items.activated.connect(self._open_clicked)
        self.items.customContextMenuRequested.connect(self._item_menu)
        for view in (self.datasets, self.items):
            view.setMouseTracking(True)
            view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

        tally = column(self.tally, self.progress, spacing=3)
        tally_row = row(tally, self.filter, spacing=10, margins=(4, 0, 0, 0), grow=tally)
        self._lower = panel(column(self.search, tally_row, self.whose, self.items, grow=self.items))
        heading = row(8, Text("Datasets", "heading"), None, ActionButton(actions["dataset"], "", "flat"))
        heading.addStrut(_DATASET_HEIGHT + 4)
        layout = column(heading, self.datasets, 8, self._lower, spacing=2, margins=(8, 4, 8, 4))
        layout.setStretchFactor(self._lower, 1)
        layout.addStretch(0)
        verbs = [ActionButton(actions[name], name.capitalize(), key=False) for name in ("import", "export")]
        layout.addLayout(row(*verbs, margins=(0, 6, 0, 4)))
        self.setLayout(layout)

        session.changed.connect(self._follow)
        session.dataset_changed.connect(self._show_dataset)
        session.item_changed.connect(self._show_item)
        session.listing.counted.connect(self._count)
        session.listing.modelReset.connect(self._show_item)
        session.item_changed.connect(self._follow_layer)

    def fit_pane(self, lists_items: bool, tracks_status: bool) -> None:
        self._tracks_status = tracks_status
        self._lower.setVisible(lists_items and self._session.listing.total > 0)
        self.filter.setVisible(tracks_status)
        self.progress.setVisible(tracks_status)
        self._count()
        self._say_whose()

    def selected_ids(self) -> list[int]:
        selection = self.items.selectionModel().selectedIndexes()
        return [self._session.listing.item_id(index.row()) for index in selection]

    @property
    def _noun(self) -> str:
        return self._session.item_noun if self._session.dataset else "item"

    def _follow(self, change: Change) -> None:
        if change.structure:
            self._list_datasets()
        edited = change.answers_in(self._session.dataset_name)
        if change.structure or any(layer in self._golds for layer, _ in edited):
            self._say_whose()

    def _follow_layer(self) -> None:
        if self._session.layer != self._counted_layer:
            self._say_whose()

    def _say_whose(self) -> None:
        """Where there are other layers, say which the list counts, and how far the gold is."""
        session, sentences = self._session, []
        self._counted_layer = session.layer
        with suppress(ProjectError):
            layers = session.layers() if self._tracks_status and not session.annotator else []
            others = [layer for layer in layers if layer.name != session.layer]
            self._golds = [gold.name] if (gold := usual_gold(others)) else []
            if session.layer != session.own_layer and layers:
                sentences.append(f"In the layer {session.layer[:20]}.")
            elif others:
                sentences.append("In your own layer.")
            for name in self._golds:
                done = session.store.answers.status_counts(session.dataset_name, name)[Status.DONE]
                sentences.append(f"Gold: {done:,} of {session.listing.total:,}.")
            self.whose.say(" ".join(sentences))

    def _show_dataset(self) -> None:
        self._say_whose()
        self.search.clear()
        self._stop_searching()
        self.filter.set_value("")
        self._list_datasets()

    def _list_datasets(self) -> None:
        project = self._session.project
        datasets = project.datasets()
        self._names = self._dataset_rows.titles = [dataset.name for dataset in datasets]
        self._updating = True
        self.datasets.clear()
        for dataset in datasets:
            count = f"{project.store.items.count(dataset.name):,}"
            icon = get_task(dataset.task).icon if dataset.task in task_names() else "help-circle-outline"
            shown = ListRow(dataset.name, icon=icon, note=count)
            add_row(self.datasets, shown).setToolTip(tooltip(dataset.name))
        if self._session.dataset_name in self._names:
            self.datasets.setCurrentRow(self._names.index(self._session.dataset_name), ONLY)
        self._updating = False
        self.datasets.setFixedHeight(_DATASET_HEIGHT * min(len(datasets), _DATASETS_IN_VIEW) + 2)

    def _choose_dataset(self, index: int) -> None:
        if not self._updating and index >= 0:
            # Opening refills this list, which Qt is still in the middle of handling.
            name = self._names[index]
            QTimer.singleShot(0, self, lambda: self._open_dataset(name))

    def _open_dataset(self, name: str) -> None:
        if name != self._session.dataset_name:
            self._session.open_dataset(name)

    def _describe(self, index: Index) -> ListRow:
        entry = self._session.listing.entry(index.row())
        icon, ink = STATUS_ICONS[entry.status] if self._tracks_status else ("text", "faint")
        return ListRow(entry.preview.strip() or "(no text)", entry.key, icon, ink)

    def _show_item(self) -> None:
        item, listing = self._session.item, self._session.listing
        index = listing.row_of(item.id) if item else None
        self._updating = True
        if index is None:
            self.items.selectionModel().clear()
        elif index != self.items.currentIndex().row():
            self.items.selectionModel().setCurrentIndex(listing.index(index), ONLY)
            self.items.scrollTo(listing.index(index))
        self._updating = False

    def _choose_item(self, index: QModelIndex) -> None:
        if not self._updating and index.isValid():
            self._updating = True
            self.item_chosen.emit(self._session.listing.item_id(index.row()))
            self._updating = False

    def _open_clicked(self, index: QModelIndex) -> None:
        if len(self.items.selectionModel().selectedIndexes()) == 1:
            self._session.show_item_page()
            self.focus_released.emit()

    def _typed(self) -> None:
        self.search.opened = False
        self._stop_searching()
        self._pause.start(350 if self._session.listing.total > _SEARCHED_HERE else 120)

    def _stop_searching(self) -> None:
        self._pause.stop()
        self._searcher.cancel(timeout=None)

    def _narrow(self) -> None:
        self._search(step=0)

    def _search(self, step: int) -> None:
        self._stop_searching()
        self._step = step
        session, wanted = self._session, self.search.text().strip()
        if step and self.search.opened:
            self._open_match()
            return
        if not wanted or session.listing.total <= _SEARCHED_HERE:
            self._show_matches(None)
            return
        self.tally.setText("Searching…")
        job = self._searcher.submit(
            work.on_store, session.project.path, work.search, session.dataset_name, wanted
        )
        job.then(self._show_matches, session.report).failed.connect(self._count)

    def _show_matches(self, matches: Sequence[int] | None) -> None:
        listing = self._session.listing
        status = Status(self.filter.value) if self.filter.value else None
        with self._session.guard():
            listing.narrow(self.search.text().strip(), status, matches)
        if self._step:
            self._open_match()

    def _open_match(self) -> None:
        """The first match, and from then on the next or the previous, going round."""
        listing, item = self._session.listing, self._session.item
        if not listing.rowCount():
            return
        beside = listing.beside(item.id, self._step) if item and self.search.opened else None
        self.item_chosen.emit(beside or listing.item_id(0 if self._step > 0 else listing.rowCount() - 1))
        self._session.show_item_page()
        self.search.setFocus()
        if not self.search.opened:
            self._session.notify("Enter goes to the next match. Esc takes the keyboard to the text.")
        self.search.opened = True

    def _count(self) -> None:
        listing = self._session.listing
        done = listing.counts[Status.DONE]
        if listing.filtered:
            self.tally.setText(f"{listing.rowCount():,} of {listing.total:,} found")
        elif self._tracks_status:
            self.tally.setText(f"{done:,} of {listing.total:,} done")
        else:
            self.tally.setText(counted(listing.total, self._noun))
        self.progress.setRange(0, max(1, listing.total))
        self.progress.setValue(done)
        lines = [f"{listing.counts[status]:,} {status}" for status in Status]
        self.progress.setToolTip(tooltip("\n".join(lines)))

    def _dataset_menu(self, point: QPoint) -> None:
        names = ("settings", "layers", "import", "export", "dataset", "remove")
        if not self._session.annotator:
            self._pop_up([self._actions[name] for name in names], self.datasets.mapToGlobal(point))

    def _item_menu(self, point: QPoint) -> None:
        if not self._session.annotator and (ids := self.selected_ids()):
            remove = QAction(theme.icon("delete-outline"), f"Remove {counted(len(ids), self._noun)}")
            remove.triggered.connect(lambda: self._session.remove_items(ids))
            edit = self.window().findChildren(Action, "item.edit") if len(ids) == 1 else []
            hand_out = [a for a in self.window().findChildren(Action, "team.hand_out") if len(ids) > 1]
            remove.setParent(self._pop_up([*edit, *hand_out, remove], self.items.mapToGlobal(point)))

    def _pop_up(self, actions: list[QAction], where: QPoint) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(actions)
        menu.popup(where)
        return menu
