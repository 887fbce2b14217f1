"""How a part of the window plugs in. It is discovered by its package's name, so there is no registry.

`gui/panes/<task>/__init__.py` defines `PANE`, a subclass of `Pane`. That package, and any package directly
under `gui/`, may also define

    TABS = (Tab("dashboard", "Dashboard", make_dashboard, icon="chart-bar"),)
    ACTIONS = (WindowAction("team.merge", merge_files),)

A pane's package is imported when a dataset of its task is opened; the others as the window starts, so
their `__init__` imports anything heavy (numpy, pandas) inside `make` and `run`.

Panes and pages are made for one dataset and destroyed when another is opened. Connect the session's signals
to their methods, never to lambdas, so that the connections end with them. Work that must outlive a change of
dataset takes the session as its parent.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import ClassVar

from PySide6.QtWidgets import QWidget

from evalstudio.gui.session import Session


class Page(QWidget):
    """What a tab shows. It gives its own commands their meaning with `actions.bind(self, ...)`."""

    guided: ClassVar[bool] = False
    """True shows the dataset's guidelines beside the page, as they are beside the pane."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.side: QWidget | None = None
        """Set in `__init__` to a widget for the right-hand side, about 260 pixels wide."""

    def entered(self) -> None:
        """The tab has come to the front."""

    def leaving(self) -> None:
        """The tab is about to be hidden or destroyed, or its item changed: save anything half typed."""

    def is_judging(self) -> bool:
        """Whether the user is in the midst of blind judging here: they have begun, and more is to come."""
        return False


class RefreshedPage(Page):
    """Reads the project again after a change: at once if it is in view, and otherwise when it next is."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._stale = True
        session.changed.connect(self._outdate)

    def refresh(self) -> None:
        raise NotImplementedError

    def entered(self) -> None:
        if self._stale:
            self._stale = False
            self.refresh()

    def _outdate(self) -> None:
        self._stale = True
        if self.isVisible() and self.session.dataset is not None:
            self.entered()


class Pane(Page):
    """A task's view of one item. The window gives it the focus, so use `setFocusProxy`.

    Above it the window shows the item's name, its status and the choice of layers; below it, buttons for
    previous, next, flag and done; under `side`, the guidelines. With no items it shows a hint instead.
    """

    guided = True
    title: ClassVar[str] = "Annotate"
    icon: ClassVar[str] = "marker"
    annotates: ClassVar[bool] = True
    """False hides the choice of the layer being edited, the status, Flag and Done."""
    overlays: ClassVar[bool] = False
    """True offers a choice of a second layer, which arrives as `session.overlay`."""
    footer: ClassVar[bool] = True
    """False hides the row of buttons, for a pane with its own."""
    shows_empty: ClassVar[bool] = False
    """True keeps the pane on screen when the dataset has no items."""
    item_list: ClassVar[bool] = True
    """False hides the window's list of items, for a pane that is itself such a list."""
    blind: ClassVar[bool] = False
    """As for a `Tab`."""

    def show_item(self) -> None:
        """Show `session.item` afresh: it, the layer or the overlay is another, or the structure changed.

        `session.item` is None only if `shows_empty`. The window calls this; do not call it in `__init__`.
        """

    def show_answer(self) -> None:
        """An answer to the same item changed, in any layer, by an edit, an undo or another process."""
        self.show_item()

    def reveal(self, start: int, end: int) -> None:
        """Scroll to a range of the item's text and select it. Called after `show_item`."""

    def go_next(self) -> None:
        self.session.next_item()

    def go_previous(self) -> None:
        self.session.previous_item()

    def finish(self) -> None:
        self.session.done_and_next()


def _always(session: Session) -> bool:
    return True


@dataclass(frozen=True, slots=True)
class Tab:
    """A page beside the pane, made when it is first opened. `session.show_tab(name)` opens it."""

    name: str
    title: str
    make: Callable[[Session], QWidget]
    """It must return a `Page`."""
    icon: str = ""
    applies: Callable[[Session], bool] = _always
    """Whether the open dataset has this tab. Asked again whenever the project's structure changes."""
    order: int = 50
    """Lower is further left."""
    blind: bool = False
    """True for blind judging. Any other tab may name systems, so the user is asked before it opens."""
    follows_item: bool = False
    """True where choosing an item in the list keeps this tab in front, as a blind one always stays."""
    in_use: Callable[[Session], bool] = _always
    """While false, the tab takes no room until a command opens it, or another tab with the same function."""


@dataclass(frozen=True, slots=True)
class WindowAction:
    """A command that works on any tab, while a project is open. Dialogs take `session.window` as parent."""

    name: str
    """As declared in `resources/keys/`, which also says when it applies."""
    run: Callable[[Session], object]
    names_systems: bool = False
    """True asks first, in the midst of blind judging."""


def pane_for(task: str) -> type[Pane] | None:
    return getattr(_pane_package(task), "PANE", None)


def tabs_for(task: str) -> list[Tab]:
    packages = (*_packages(), _pane_package(task))
    tabs = {tab.name: tab for package in packages for tab in getattr(package, "TABS", ())}
    return sorted(tabs.values(), key=lambda tab: tab.order)


def actions_for(task: str) -> list[WindowAction]:
    """The actions for a dataset of this task; with an empty task, those that need no dataset."""
    packages = (*_packages(), _pane_package(task))
    return [action for package in packages for action in getattr(package, "ACTIONS", ())]


def _pane_package(task: str) -> ModuleType | None:
    name = f"evalstudio.gui.panes.{task}"
    return import_module(name) if task.isidentifier() and find_spec(name) else None


@cache
def _packages() -> tuple[ModuleType, ...]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)], "evalstudio.gui.")
    return tuple(import_module(module.name) for module in modules if module.ispkg)
