"""Whose answers a file holds.

The first of these that knows decides: the user, the file's content, the layer that it goes into or went
into before, its name, and whether people have answered its items. Where none of them does, the user is asked.
"""

from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import Question, Reply
from evalstudio.formats.files.names import names_both_roles
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.batches import Member
from evalstudio.project.imports.incoming import Incoming
from evalstudio.project.imports.layers import Layers
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.task import Task

_EITHER = (Reply("The gold", "role", Role.GOLD), Reply("A system's answers", "role", Role.SYSTEM))
_LEFT_OVER = "The {} layer {} still holds {} too. If that was a mistake, remove the layer."


def is_subject(layer: Layer, corpus: Corpus, incoming: Incoming) -> bool:
    """Whether the name and role that the user gave for a file are meant for this layer of it."""
    fitting = [found.layer for found in corpus.layers if found.layer.role in (None, incoming.options.role)]
    return len(corpus.layers) == 1 or fitting == [layer]


class Roles:
    def __init__(self, task: Task, layers: Layers) -> None:
        self._task = task
        self._layers = layers
        self._first_gold: Source | None = None
        """The file of this import that is gold only because it came first."""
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
                if names_both_roles(source.name) and not self._layers.has(Role.GOLD):
                    raise source.ask("Its name could be the gold's or a system's. Whose is it?", _EITHER)
                role = member.suggested
            elif (
                alone
                and not (asked or known.role)
                and (found.layer.role, member.suggested) == (Role.GOLD, Role.SYSTEM)
            ):
                raise source.ask(
                    "It is named like a system's, but laid out like the gold. Whose is it?", _EITHER
                )
            if alone and role and (holder := self._layers.holder(source)) and holder.role is not role:
                self._leftovers[holder.name] = _LEFT_OVER.format(holder.role, holder.name, source.name)
            name = found.layer.name or (known.name if known.role is role else "")
            layers.append(replace(found, layer=replace(found.layer, name=name, role=role)))
        return replace(corpus, layers=layers)

    def completed(self, source: Source, corpus: Corpus, alignment: Alignment, mostly_known: bool) -> Corpus:
        """With a role for every layer. `mostly_known` says whether the dataset has most of its items."""
        if all(found.layer.role for found in corpus.layers):
            return corpus
        role = self._by_items(source, alignment, mostly_known) if self._task.needs_gold else Role.SYSTEM
        layers = [replace(f, layer=replace(f.layer, role=f.layer.role or role)) for f in corpus.layers]
        return replace(corpus, layers=layers)

    def notes(self) -> list[str]:
        return list(self._leftovers.values())

    def _by_items(self, source: Source, alignment: Alignment, mostly_known: bool) -> Role:
        places = {p for each in alignment.layers for p, a in enumerate(each.answers) if a is not NO_ANSWER}
        # The gold may come as a file for each document, after the texts.
        if not mostly_known or (self._first_gold and not self._layers.has_gold_for(places)):
            self._first_gold = self._first_gold or source
            return Role.GOLD
        if self._first_gold:
            files = (self._first_gold, source)
            replies = [Reply(f"{file.name} is the gold", "role", Role.GOLD, str(file.path)) for file in files]
            replies += [Reply("All are systems'", "role", Role.SYSTEM)]
            replies += [Reply("All are annotators'", "role", Role.ANNOTATOR)]
            cause = f"{files[0].name} and {files[1].name} answer the same items. Which is the gold?"
            raise Question(cause, "", None, replies)
        if self._layers.people_answered():
            return Role.SYSTEM
        if self._layers.has(Role.SYSTEM):
            raise source.ask("The dataset has systems, and no gold yet. Whose answers are these?", _EITHER)
        self._first_gold = source
        return Role.GOLD
