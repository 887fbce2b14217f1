"""Whose answers a file holds.

The first of these that knows decides: the user, the file's content, the layer that it goes into or went
into before, its name, and whether people have answered its items. The last two are guesses, and are told.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from evalstudio.core.answers import NO_ANSWER
from evalstudio.core.corpus import Corpus
from evalstudio.core.datasets import Layer, Role
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.batches import Member
from evalstudio.project.imports.incoming import Incoming
from evalstudio.project.imports.layers import Layers
from evalstudio.project.scores.lineup import listed
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.task import Task

_BY_NAME = {Role.GOLD: "Taken as gold, by name: {}.", Role.SYSTEM: "Taken as a system's, by name: {}."}
_CHOOSE = " If that is wrong, choose the role (--role)."
_BY_ITEMS = {
    Role.GOLD: "Taken as gold, since these items have none yet: {}." + _CHOOSE,
    Role.SYSTEM: "Taken as a system's, since the dataset has these items and people's answers: {}.",
}
_BY_ORDER = "No file is named as the gold, so the first was taken for it: {}." + _CHOOSE
_DESPITE_NAME = "Read as gold, though named like a system's: {}." + _CHOOSE
_LEFT_OVER = "The {} layer {} still holds {} too. If that was a mistake, remove the layer."


def is_subject(layer: Layer, corpus: Corpus, incoming: Incoming) -> bool:
    """Whether the name and role that the user gave for a file are meant for this layer of it."""
    fitting = [found.layer for found in corpus.layers if found.layer.role in (None, incoming.options.role)]
    return len(corpus.layers) == 1 or fitting == [layer]


class Roles:
    def __init__(self, task: Task, layers: Layers) -> None:
        self._task = task
        self._layers = layers
        self._guesses: defaultdict[str, dict[Path, str]] = defaultdict(dict)
        self._leftovers: dict[str, str] = {}

    def stated(self, source: Source, member: Member, corpus: Corpus) -> Corpus:
        """The roles that are known before the items are lined up, which they have a say in."""
        incoming, layers = member.incoming, []
        asked, alone = incoming.options.role, len(corpus.layers) == 1
        for found in corpus.layers:
            subject = is_subject(found.layer, corpus, incoming)
            name = incoming.layer if subject and incoming.layer else found.layer.name
            known = self._layers.known.get(name, Layer())
            if alone and not (name or asked):
                known = self._layers.holder(source) or known
            role = (asked if subject else None) or found.layer.role or asked or known.role
            if role is None and member.suggested and self._task.needs_gold:
                role = member.suggested
                self._guess(_BY_NAME[role], source)
            elif alone and not asked and (found.layer.role, member.suggested) == (Role.GOLD, Role.SYSTEM):
                self._guess(_DESPITE_NAME, source)
            if alone and role and (holder := self._layers.holder(source)) and holder.role is not role:
                self._leftovers[holder.name] = _LEFT_OVER.format(holder.role, holder.name, source.name)
            name = found.layer.name or (known.name if known.role is role else "")
            layers.append(replace(found, layer=replace(found.layer, name=name, role=role)))
        return replace(corpus, layers=layers)

    def completed(self, source: Source, corpus: Corpus, alignment: Alignment, mostly_known: bool) -> Corpus:
        """With a role for every layer. `mostly_known` says whether the dataset has most of its items."""
        if all(found.layer.role for found in corpus.layers):
            return corpus
        role = Role.SYSTEM
        if self._task.needs_gold:
            places = {p for f in alignment.layers for p, a in enumerate(f.answers) if a is not NO_ANSWER}
            # The gold may come as a file for each document, after the texts.
            goes_on = _BY_ITEMS[Role.GOLD] in self._guesses and not self._layers.has_gold_for(places)
            role = (
                Role.SYSTEM if mostly_known and self._layers.people_answered() and not goes_on else Role.GOLD
            )
            self._guess(_BY_ITEMS[role], source)
        layers = [replace(f, layer=replace(f.layer, role=f.layer.role or role)) for f in corpus.layers]
        return replace(corpus, layers=layers)

    def notes(self) -> list[str]:
        rivals = {_BY_ITEMS[Role.GOLD]: _BY_ORDER} if _BY_ITEMS[Role.SYSTEM] in self._guesses else {}
        told = ((rivals.get(note, note), list(names.values())) for note, names in self._guesses.items())
        return [*(note.format(listed(names, 6)) for note, names in told), *self._leftovers.values()]

    def _guess(self, note: str, source: Source) -> None:
        self._guesses[note][source.path] = source.name
