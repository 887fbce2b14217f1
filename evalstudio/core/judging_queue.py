"""The order in which outputs are put to a judge. It depends on ids, never on the names of systems."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import TypeVar

T = TypeVar("T")


def draw(seed: str, *about: object) -> float:
    """A number from 0 to 1 that is always the same for this seed and subject."""
    digest = hashlib.blake2b(repr((seed, *about)).encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


class JudgingQueue:
    """Every segment with every system, or with every pair of systems, once.

    Wherever a judge stops, the numbers of times that systems or pairs were drawn differ by one at most.
    With pairs, every segment comes up before any comes again. With single outputs, all systems are rated
    on one segment before the next, so that they are compared on the same ones.
    """

    def __init__(
        self, segments: Iterable[int], systems: Iterable[int], paired: bool, seed: str, judge: str = ""
    ) -> None:
        self._seed, self._paired, self._judge = seed, paired, judge
        self._segments = self.shuffled(segments, "segments")
        self._places = {segment: place for place, segment in enumerate(self._segments)}
        order = self.shuffled(systems, "systems")
        self._groups: Sequence[tuple[int, ...]] = (
            list(combinations(order, 2)) if paired else [(system,) for system in order]
        )
        self._blocks: dict[int, list[int]] = {}

    def __len__(self) -> int:
        return len(self._segments) * len(self._groups)

    def __getitem__(self, position: int) -> tuple[int, tuple[int, ...]]:
        """The segment, and the systems from left to right."""
        if not 0 <= position < len(self):
            raise IndexError(position)
        segments, groups = len(self._segments), len(self._groups)
        turn = self._block(position // groups)[position % groups]
        if not self._paired:
            return self._segments[turn // groups], self._groups[turn % groups]
        # Segments and pairs advance together. Each time that they would repeat, the pairs shift by one.
        group = self._groups[(turn + turn // math.lcm(segments, groups)) % groups]
        segment = self._segments[turn % segments]
        # Judges who saw the same sides would seem to agree wherever both lean to one side.
        return segment, tuple(self.shuffled(group, f"sides {segment} {sorted(group)}{self._judge}"))

    def positions(self, segment: int) -> list[int]:
        """Where in the queue a segment comes up."""
        if segment not in self._places:
            return []
        place, groups = self._places[segment], len(self._groups)
        turns = range(place * groups, (place + 1) * groups)
        if self._paired:
            turns = range(place, len(self), len(self._segments))
        return sorted(turn - turn % groups + self._block(turn // groups).index(turn) for turn in turns)

    def _block(self, number: int) -> list[int]:
        """A stretch with each system or pair once, shuffled so that a judge cannot tell which comes next."""
        if number not in self._blocks:
            size = len(self._groups)
            self._blocks[number] = self.shuffled(range(number * size, (number + 1) * size), "turns")
        return self._blocks[number]

    def shuffled(self, values: Iterable[T], purpose: str) -> list[T]:
        return sorted(values, key=lambda value: draw(self._seed, purpose, value))
