"""Which system and which item each row of a file of outside scores is about. Nothing is guessed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import PureWindowsPath

from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.outside_scores import comparable
from evalstudio.core.datasets import Role
from evalstudio.core.errors import Reply
from evalstudio.core.flags import flag
from evalstudio.core.results import counted
from evalstudio.formats.files.options import NUMBERINGS
from evalstudio.formats.files.source import Source
from evalstudio.formats.outside.scores import ScoreRow
from evalstudio.project.exports.metric_input import file_names
from evalstudio.project.scores.selection import listed
from evalstudio.tasks.task import Task

Places = list[Sequence[int]]
"""For each row, the positions of the items that it may be about."""


class ScoreMatcher:
    def __init__(self, task: Task, corpus: Corpus) -> None:
        self.task, self.items, self.noun = task, corpus.items, task.noun(corpus.items)
        self.golds = corpus.with_role(Role.GOLD)
        # One reference may be scored against another.
        scored = [*corpus.with_role(Role.SYSTEM), *(self.golds if task.several_golds else ())]
        self.layers = {answers.layer.name: answers for answers in scored}
        self.systems = [answers.layer.name for answers in corpus.with_role(Role.SYSTEM)]
        self._comparable = cache(comparable)
        self.named = cache(self._named)

    def _named(self, name: str) -> str | None:
        """The layer that a file means by a name, which may be the path of the system's own file."""
        path, layers = PureWindowsPath(name), self.layers
        exported = file_names(self.systems)
        for fitting in (
            [layer for layer in layers if layer == name],
            [layer for layer in exported if exported[layer] == path.name],
            [layer for layer in layers if layers[layer].layer.meta.get("file") == path.name],
            [layer for layer in layers if layer.casefold() == name.casefold()],
            [layer for layer in layers if layer in (path.name, path.stem)],
            # WMT's file for Online-B is hyp.Online-B.de, and its tables of scores say Online-B.
            [layer for layer in self.systems if re.fullmatch(rf"(?:.+\.)?hyp\.{re.escape(name)}", layer)],
        ):
            if len(fitting) == 1:
                return fitting[0]
        return None

    def text(self, answers: LayerAnswers, place: int) -> str:
        answer = answers.answers[place]
        return self._comparable(answer.text if answer.texts else self.task.show(self.items[place], answer))

    def has_source(self, row: ScoreRow, place: int) -> bool:
        return row.source is None or self._comparable(row.source) == self._comparable(self.items[place].text)

    def has_output(self, row: ScoreRow, place: int, system: str) -> bool:
        return row.output is None or self._comparable(row.output) == self.text(self.layers[system], place)

    def has_reference(self, row: ScoreRow, place: int) -> bool:
        if row.reference is None:
            return True
        references = [self.text(gold, place) for gold in self.golds if gold.answers[place].done]
        return not references or self._comparable(row.reference) in references

    # Items

    def places(self, source: Source, rows: Sequence[ScoreRow]) -> tuple[Places, str]:
        """Also says how the rows were lined up."""
        if rows[0].segment:
            return self._by_segment(source, rows)
        seen: Counter[tuple[str, ...]] = Counter()
        in_order: Places = []
        for row in rows:
            in_order.append((seen[row.system, *row.values],))
            seen[row.system, *row.values] += 1
        uneven = [(block[0], size) for block, size in seen.items() if size != len(self.items)]
        if not uneven and all(self.has_source(r, place) for r, (place,) in zip(rows, in_order, strict=True)):
            return in_order, "position"
        if rows[0].source is not None:
            return [self._by_source.get(self._comparable(row.source or ""), ()) for row in rows], "text"
        if rows[0].reference is not None and rows[0].output is not None:
            return [self._by_reference.get(self._comparable(row.reference or ""), ()) for row in rows], "text"
        if not uneven:
            return in_order, "position"
        system, size = uneven[0]
        raise source.error(
            f"It has {counted(size, 'score')}{f' for {system}' if system else ''} in a row, "
            f"but the dataset has {counted(len(self.items), self.noun)}",
            remedy=f"Score every {self.noun}, or give each row a system and an id{flag('--column')}.",
        )

    @cached_property
    def _by_source(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, item in enumerate(self.items):
            places[self._comparable(item.text)].append(place)
        return places

    @cached_property
    def _by_reference(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place in range(len(self.items)):
            for text in {self.text(gold, place) for gold in self.golds}:
                places[text].append(place)
        return places

    def _by_segment(self, source: Source, rows: Sequence[ScoreRow]) -> tuple[Places, str]:
        """A number may be an id, or a position from 0 or from 1. The texts or the range must show which."""
        segments = list(dict.fromkeys(row.segment for row in rows))
        readings = {numbering: dict(self._read(segments, numbering)) for numbering in NUMBERINGS}
        possible = [numbering for numbering, reading in readings.items() if reading]
        if not possible:
            remedy = (
                f"Its ids are like {self.items[0].key!r}. Choose the column that has them{flag('--column')}."
            )
            raise source.error(f"The dataset has no {self.noun} {segments[0]!r}", rows[0].line, remedy)
        if source.options.segments:
            fitting = [source.options.segments]
        elif len(possible) == 1:
            fitting = possible
        elif rows[0].source is not None or rows[0].output is not None:
            agreeing = {numbering: self._agreeing(rows, readings[numbering]) for numbering in possible}
            fitting = [numbering for numbering in possible if agreeing[numbering] == max(agreeing.values())]
        else:
            fitting = [numbering for numbering in possible if len(readings[numbering]) == len(segments)]
        if not fitting or any(readings[numbering] != readings[fitting[0]] for numbering in fitting):
            replies = [
                Reply(
                    f"{NUMBERINGS[name]}: {len(readings[name]):,} of {len(segments):,} fit", "segments", name
                )
                for name in possible
            ]
            raise source.ask(
                f"Are its {self.noun}s named by their ids, or counted from 0 or from 1?", replies
            )
        reading = readings[fitting[0]]
        places: Places = [(reading[row.segment],) if row.segment in reading else () for row in rows]
        return places, "id" if fitting[0] == "ids" else f"number {fitting[0].replace('-', ' ')}"

    def _read(self, segments: Sequence[str], numbering: str) -> Iterator[tuple[str, int]]:
        ids = {item.key: place for place, item in enumerate(self.items)} if numbering == "ids" else {}
        for segment in segments:
            # A column of numbers with a gap in it is often saved as decimals.
            whole = re.fullmatch(r"([0-9]{1,9})(?:\.0)?", segment)
            if numbering == "ids":
                place = ids.get(segment, ids.get(whole[1], -1) if whole else -1)
            else:
                place = int(whole[1]) - (numbering == "from-1") if whole else -1
            if 0 <= place < len(self.items):
                yield segment, place

    def _agreeing(self, rows: Sequence[ScoreRow], reading: dict[str, int]) -> int:
        def agrees(row: ScoreRow, place: int) -> bool:
            systems = [system] if (system := self.named(row.system)) else self.layers
            return self.has_source(row, place) and any(self.has_output(row, place, s) for s in systems)

        return sum(agrees(row, reading[row.segment]) for row in rows if row.segment in reading)

    # Systems

    def whose(self, source: Source, rows: Sequence[ScoreRow], places: Places) -> dict[str, list[str]]:
        """For each name of a system in the file, the layers that its rows may be about."""
        names, chosen = list(dict.fromkeys(row.system for row in rows)), source.options.layer
        if chosen and chosen not in self.layers:
            remedy = (
                f"The layer{flag('--layer')} is the system that was scored. "
                f"Choose from {listed(self.systems)}."
            )
            raise source.error(f"There is no system {chosen!r}", remedy=remedy)
        if chosen and len(names) > 1:
            raise source.error("It scores several systems", remedy=f"Give it no layer{flag('--layer')}.")
        layers = {name: list(filter(None, [chosen or self.named(name)])) for name in names}
        for name in (name for name in names if not layers[name]):
            if rows[0].output is not None:
                own = [(row, at) for row, at in zip(rows, places, strict=True) if row.system == name]
                layers[name] = self._by_outputs(own, whole=bool(name))
            elif not name:
                layers[name] = self._by_file_name(source)
        if any(layers.values()):
            return layers
        if len(names) > 1:
            raise source.error(
                f"None of its systems is in the dataset: {listed(names, 4)}",
                remedy=f"Use the names {listed(self.systems)}, or rename the layers.",
            )
        replies = [Reply(system, "layer", system) for system in self.systems]
        raise source.ask(f"Which system {f'is {names[0]}' if names[0] else 'does it score'}?", replies)

    def _by_outputs(self, rows: Sequence[tuple[ScoreRow, Sequence[int]]], whole: bool) -> list[str]:
        """Those whose outputs these are. With `whole` they are one system's; else maybe several in a row."""
        owners = [
            [s for s in self.systems if any(self.has_output(row, place, s) for place in places)]
            for row, places in rows
        ]
        shared = Counter(system for systems in owners for system in systems)
        if not shared:
            return []
        most = max(shared.values())
        if whole:
            return [system for system in shared if shared[system] == most and 2 * most > len(rows)]
        # Systems agree on some outputs by chance, which shows nothing.
        covered = len({place for _, places in rows for place in places})
        alone = {systems[0] for systems in owners if len(systems) == 1}
        return [s for s, count in shared.items() if 2 * count > covered and (s in alone or count == most)]

    def _by_file_name(self, source: Source) -> list[str]:
        if len(self.systems) == 1:
            return self.systems
        fitting = [
            s for s in self.systems if re.search(rf"(?:^|[._ ]){re.escape(s)}(?:[._ ]|$)", source.name)
        ]
        return fitting if len(fitting) == 1 else []
