"""What the dashboard shows in place of scores: why there are none, and what would bring some."""

from collections.abc import Callable
from functools import partial

from evalstudio.core.datasets import Role
from evalstudio.gui.conditions import annotates, can_run
from evalstudio.gui.corpus import show_statistics
from evalstudio.gui.models import ask_to_run
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import EmptyState, button


class NoScores(EmptyState):
    def __init__(self, session: Session, retry: Callable[[], object]) -> None:
        system, gold = (partial(session.start_import, role) for role in (Role.SYSTEM, Role.GOLD))
        offers = {
            "statistics": button(
                "See the statistics", partial(show_statistics, session), "counter", "primary"
            ),
            "system": button("Import a system's answers", system, "tray-arrow-down"),
            "run": button("Run a model", partial(ask_to_run, session), "play-outline"),
            "items": button("Go to the items", partial(session.show_tab, "pane"), "arrow-left"),
            "gold": button("Import gold", gold, "tray-arrow-down"),
            "retry": button("Try again", retry, "refresh"),
        }
        super().__init__("chart-bar", "", "", *offers.values())
        self._session, self._offers = session, offers

    def show_reason(self, title: str, hint: str, importing: bool, retry: bool) -> None:
        """With `importing`, it offers ways to get the layer that is missing."""
        session = self._session
        needs_gold = importing and bool(session.systems()) and session.task.needs_gold
        needs_system = importing and not needs_gold
        shown = {
            "statistics": needs_system and annotates(session),
            "system": needs_system,
            "run": needs_system and can_run(session),
            "items": needs_gold,
            "gold": needs_gold,
            "retry": retry,
        }
        self.say(title, hint)
        for name, offer in self._offers.items():
            offer.setVisible(shown[name])
