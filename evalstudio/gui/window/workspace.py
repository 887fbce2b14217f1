"""An open project: the sidebar, the tabs with their pages, and the right-hand side."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSizePolicy, QSplitter, QStackedWidget, QWidget

from evalstudio.core.changes import Change
from evalstudio.gui import jobs, theme
from evalstudio.gui.actions import Action, bind
from evalstudio.gui.models.controls import PredictButton, RunBar
from evalstudio.gui.navigator import ITEM_PAGE
from evalstudio.gui.pane import Page, Pane, Tab, WindowAction, actions_for, pane_for, tabs_for
from evalstudio.gui.preferences import preference, remember
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Dialog, EmptyState, column, row
from evalstudio.gui.widgets.layout import order_tabs, panel
from evalstudio.gui.window.guidelines import Guidelines
from evalstudio.gui.window.handout import HandoutBar
from evalstudio.gui.window.itemframe import ItemFrame
from evalstudio.gui.window.page_tabs import PageTabs
from evalstudio.gui.window.plainpane import PlainPane
from evalstudio.gui.window.sidebar import Sidebar

_LEFT, _RIGHT = 250, 270


class Workspace(QSplitter):
    rearranged = Signal()
    """The actions on screen may have changed."""

    def __init__(self, session: Session, actions: Mapping[str, Action]) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.session = session
        self.frame: ItemFrame | None = None
        self.current = ""
        self._actions = actions
        self._tabs: list[Tab] = []
        self._unlisted: dict[str, Tab] = {}
        self._taken_up: set[object] = set()
        """The `in_use` of the tabs that a command has opened."""
        self._pages: dict[str, Page] = {}
        self._window_actions: list[Action] = []
        self._tab_order_timer = QTimer(self, singleShot=True, interval=100)
        self._tab_order_timer.timeout.connect(partial(order_tabs, self))

        self.sidebar = Sidebar(session, actions)
        self.sidebar.item_chosen.connect(self._show_chosen)
        self.sidebar.focus_released.connect(self.focus_page)
        self.tab_bar = PageTabs()
        self.tab_bar.currentChanged.connect(self.show_tab_at)
        tools = [ActionButton(actions[name], "", "flat") for name in ("undo", "redo", "palette", "keys")]
        self._bar = panel(
            row(self.tab_bar, None, PredictButton(session), *tools, spacing=0, margins=(8, 0, 8, 0)),
            "top-bar",
        )
        self._stack = QStackedWidget()
        self._blank = self._import_prompt(
            "This project is empty",
            "Drop texts, a folder, a table or annotations anywhere in this window. You see a preview first.",
            ActionButton(actions["dataset"], "New dataset"),
        )
        self._stack.addWidget(self._blank)
        above = [HandoutBar(session), self._bar] if session.annotator else [self._bar]
        centre = panel(column(*above, self._stack, RunBar(session), spacing=0, grow=self._stack), "surface")

        self._sides = QStackedWidget()
        self.guidelines = Guidelines(actions["settings"])
        self.right = theme.styled(QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False), "panel")
        self.right.setHandleWidth(1)
        self.right.setMinimumWidth(200)
        self.right.addWidget(self._sides)
        self.right.addWidget(self.guidelines)
        self.right.setStretchFactor(0, 1)
        self.guidelines.folded.connect(self._size_guidelines)
        self._size_guidelines(0)
        for index, part in enumerate((self.sidebar, centre, self.right)):
            self.addWidget(part)
            self.setStretchFactor(index, int(part is centre))
        self.setSizes([preference("left", _LEFT), 400, preference("right", _RIGHT)])
        self.splitterMoved.connect(self._remember_widths)

        session.dataset_leaving.connect(self.leave)
        session.dataset_changed.connect(self._show_dataset)
        session.changed.connect(self._follow)
        session.tab_wanted.connect(self.show_tab)

    def page(self, name: str) -> Page:
        """A tab's page, made now if it has not been opened yet."""
        if name not in self._pages:
            tab = next(tab for tab in self._tabs if tab.name == name)
            page = tab.make(self.session)
            assert isinstance(page, Page)
            self._pages[name] = page
            self._stack.addWidget(page)
            if page.side is not None:
                self._sides.addWidget(page.side)
        return self._pages[name]

    def _tabs_with(self, name: str) -> list[str]:
        """The names of the tabs, after listing this one if it was not in use."""
        if name in self._unlisted:
            self._taken_up.add(self._unlisted[name].in_use)
            self._list_tabs()
        return [tab.name for tab in self._tabs]

    def show_tab(self, name: str) -> None:
        names = self._tabs_with(name)
        if name == ITEM_PAGE:
            stays = any(tab.name == self.current and (tab.blind or tab.follows_item) for tab in self._tabs)
            name = self.current if stays else "pane"
        if name in names and name != self.current:
            if self.current in names:
                self.tab_bar.setCurrentIndex(names.index(self.current))
            self.after_unblinding(partial(self.open_tab, name))

    def after_unblinding(self, run: Callable[[], object]) -> None:
        """Do something that may name systems. In the midst of blind judging, only if the user insists."""
        page = self._pages.get(self.current)
        if page is None or not page.is_judging():
            run()
            return
        hint = "What you are opening can show which system wrote which output. That may sway your verdicts."
        dialog = Dialog(self.window(), "You are judging blind", "Show the systems", hint)
        dialog.cancel.setText("Stay blind")
        dialog.accepted.connect(run)
        dialog.ok.setFocus()
        dialog.open()

    def open_tab(self, name: str) -> None:
        """As `show_tab`, without asking."""
        names = self._tabs_with(name)
        if name not in names or name == self.current:
            return
        page = self.page(name)
        self.leave()
        self.current = name
        # The dataset reopens in a tab for blind judging, not in a pane that names the systems.
        self.session.bookmarks.put(self.session.bookmark("tab"), name if self._is_blind(name) else "")
        self.tab_bar.setCurrentIndex(names.index(name))
        # A stack is as wide as its widest page, which leaves a narrower one no room for its side.
        for each in self._pages.values():
            policy = QSizePolicy.Policy.Preferred if each is page else QSizePolicy.Policy.Ignored
            each.setSizePolicy(policy, QSizePolicy.Policy.Preferred)
        self._stack.setCurrentWidget(page)
        self.arrange()
        page.entered()
        self.focus_page()

    def _is_blind(self, name: str) -> bool:
        return any(tab.name == name and tab.blind for tab in self._tabs)

    def show_tab_at(self, index: int) -> None:
        if 0 <= index < len(self._tabs):
            self.show_tab(self._tabs[index].name)

    def focus_page(self) -> None:
        if self.current in self._pages:
            self._pages[self.current].setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """An Esc that nothing else wants brings the keyboard back from a list or a field to the page."""
        if event.key() == Qt.Key.Key_Escape:
            self.focus_page()
        else:
            super().keyPressEvent(event)

    def leave(self) -> None:
        if page := self._pages.get(self.current):
            page.leaving()

    def arrange(self) -> None:
        """Show the panels that the current page has, and that the user has not hidden."""
        session, page = self.session, self._pages.get(self.current)
        side = page.side if page else None
        guidelines = session.dataset.guidelines if session.dataset else ""
        on_pane = self.frame is not None and page is self.frame
        if self.frame is not None:
            self.sidebar.fit_pane(
                self.frame.pane.item_list and not session.is_rater, self.frame.pane.annotates
            )
            if on_pane and session.item is None and not self.frame.pane.shows_empty:
                side, guidelines = None, ""
        else:
            self.sidebar.fit_pane(False, False)
        if side is not None:
            self._sides.setCurrentWidget(side)
        self._sides.setVisible(side is not None)
        self.guidelines.show_text(guidelines)
        guided = page is not None and page.guided
        self.guidelines.setVisible(guided and bool(guidelines or not session.annotator))
        wanted = side is not None or (guided and bool(guidelines))
        self.right.setVisible(wanted and self._actions["side"].isChecked())
        self.sidebar.setVisible(self._actions["sidebar"].isChecked())
        self._tab_order_timer.start()
        self.rearranged.emit()

    def clear(self) -> None:
        """Destroy the dataset's pages. They are disconnected now, though Qt deletes them later."""
        for name in list(self._pages):
            self._discard(name)
        for action in self._window_actions:
            action.unbind()
        self._taken_up.clear()
        self.frame, self.current, self._tabs, self._window_actions = None, "", [], []

    def _discard(self, name: str) -> None:
        page = self._pages.pop(name)
        for stack, widget in ((self._stack, page), (self._sides, page.side)):
            if widget is not None:
                for listener in (widget, *widget.findChildren(QObject)):
                    self.session.disconnect(listener)
                    if isinstance(listener, jobs.Worker):
                        listener.close()
                stack.removeWidget(widget)
                widget.hide()
                widget.deleteLater()

    def _show_dataset(self) -> None:
        session = self.session
        self.clear()
        task = session.dataset.task if session.dataset else ""
        self._window_actions = [
            bind(self, extra.name, partial(self._run, extra)) for extra in actions_for(task)
        ]
        self._bar.setVisible(session.dataset is not None)
        if session.dataset is not None:
            empty = self._import_prompt(
                f"No {session.item_noun}s yet", f"Drop files here: {session.task.inputs}."
            )
            self.frame = ItemFrame(session, pane_for(task) or PlainPane, empty)
        self._list_tabs()

    def _applying_tabs(self) -> tuple[list[Tab], dict[str, Tab]]:
        """The tabs to list, and by name those that take no room until a command opens them."""
        session, frame = self.session, self.frame
        if frame is None or session.dataset is None:
            return [], {}
        pane: Pane = frame.pane
        listed, unlisted = [Tab("pane", pane.title, lambda _: frame, pane.icon, blind=pane.blind)], {}
        for tab in (tab for tab in tabs_for(session.dataset.task) if tab.applies(session)):
            if tab.name in self._pages or tab.in_use in self._taken_up or tab.in_use(session):
                listed.append(tab)
            else:
                unlisted[tab.name] = tab
        return listed, unlisted

    def _list_tabs(self) -> None:
        session = self.session
        self._tabs, self._unlisted = self._applying_tabs()
        names = [tab.name for tab in self._tabs]
        for name in self._pages.keys() - names:
            self._discard(name)
        keys = []
        for index, tab in enumerate(self._tabs):
            if action := self._actions.get(f"tab{index + 1}"):
                action.set_title(tab.title)
                keys.append(action.key)
        self.tab_bar.show_tabs(self._tabs, keys, names.index(self.current) if self.current in names else 0)
        for name, action in self._actions.items():
            if name.startswith("tab"):
                action.setVisible(int(name.removeprefix("tab")) <= len(names))
        if not names:
            self._stack.setCurrentWidget(self._blank)
        if names and self.current not in names:
            judged_in = session.bookmarks.get(session.bookmark("tab"), "")
            if not judged_in and session.annotator and session.systems():
                # Whoever is handed outputs is there to judge them.
                judged_in = next(filter(self._is_blind, names), "")
            self.open_tab(judged_in if judged_in in (*names, *self._unlisted) else "pane")
        else:
            self.arrange()

    def _follow(self, change: Change) -> None:
        if change.structure:
            self._list_tabs()
        elif any(layer != self.session.layer for _, layer, _ in change.answers):
            # Other people's answers, as from a merge, can make a tab apply.
            listed, self._unlisted = self._applying_tabs()
            if [tab.name for tab in listed] != [tab.name for tab in self._tabs]:
                self._list_tabs()

    def _run(self, action: WindowAction) -> None:
        def run() -> None:
            with self.session.guard():
                action.run(self.session)

        if action.names_systems:
            self.after_unblinding(run)
        else:
            run()

    def _show_chosen(self, item_id: int) -> None:
        session = self.session
        session.go_to(item_id)
        search = session.listing.search
        if search and session.item and (match := re.search(re.escape(search), session.item.text, re.I)):
            session.revealed.emit(*match.span())

    def _import_prompt(self, title: str, hint: str, *more: QWidget) -> EmptyState:
        files = ActionButton(self._actions["import"], "Import files", "primary")
        paste = ActionButton(self._actions["paste"], "Paste text")
        return EmptyState("tray-arrow-down", title, hint, files, paste, *more)

    def _size_guidelines(self, guidelines: int) -> None:
        self.right.setSizes([max(self.right.height(), 600) - guidelines, max(guidelines, 1)])

    def _remember_widths(self) -> None:
        left, _, right = self.sizes()
        for name, width in (("left", left), ("right", right)):
            if width:
                remember(name, width)
