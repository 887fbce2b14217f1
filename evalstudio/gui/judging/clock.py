"""The time spent on each turn. On a page of many, a judge may leave one and come back to it."""

import time
from collections.abc import Hashable

_LONGEST_STRETCH = 600.0
"""Seconds in which nothing was saved. Anything longer was a break."""


class TurnClock:
    def __init__(self) -> None:
        self._spent: dict[Hashable, float] = {}
        self._turn: Hashable = None
        self._since = time.monotonic()
        self._running = False

    def set_running(self, running: bool) -> None:
        """It runs only while the page is on screen."""
        self.record()
        self._running = running

    def switch_to(self, turn: Hashable) -> None:
        self.record()
        self._turn = turn

    def record(self) -> float:
        """Credit the time that has passed to the current turn, and return all that it has."""
        passed = min(time.monotonic() - self._since, _LONGEST_STRETCH) * self._running
        self._spent[self._turn] = self._spent.get(self._turn, 0.0) + passed
        self.restart()
        return self._spent[self._turn]

    def restart(self) -> None:
        """The time since the last `record` was spent on something else."""
        self._since = time.monotonic()

    def take(self) -> float:
        """The current turn's time, which the caller will save."""
        seconds = self.record()
        self.clear()
        return seconds

    def clear(self) -> None:
        """The current turn's time has been saved."""
        self._spent.pop(self._turn, None)
