"""The layers that files go into: what they are called, and which of their answers may be replaced."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import AnswerColumn, LayerAnswers
from evalstudio.annotations.edits import canonical
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.judgments import unmatched_verdicts
from evalstudio.core.datasets import Field, Layer, Role
from evalstudio.core.errors import InputError, Reply
from evalstudio.core.flags import flag
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.added_relations import with_relations_of
from evalstudio.project.imports.kept_annotations import with_kept_annotations
from evalstudio.project.scores.selection import listed

Fetch = Callable[[str], Sequence[Answer]]
"""A stored layer's answers, which are read only if they are needed."""


class TargetLayers:
    def __init__(self, stored: Sequence[Layer], fetch: Fetch) -> None:
        self.known = {layer.name: layer for layer in stored}
        self.answers: dict[str, dict[int, Answer]] = {}
        """For each layer that a file went into, its new answers by the index of their item."""
        self._from_gold_file: set[str] = set()
        """Systems that came in the gold's file, which may be given again as a system's."""
        self._named_after_files: list[str] = []
        self._stored = dict(self.known)
        self._fetch = fetch

    def has(self, role: Role) -> bool:
        return any(layer.role is role for layer in self.known.values())

    def people_answered(self) -> bool:
        # Handing out makes a layer for someone who has answered nothing yet.
        annotators = (name for name, layer in self.known.items() if layer.role is Role.ANNOTATOR)
        return self.has(Role.GOLD) or any(
            self.answers.get(name) or self._stored_answers(name) for name in annotators
        )

    def has_gold_for(self, places: set[int]) -> bool:
        """Whether there is gold for any of these items, stored or from an earlier file."""
        golds = [name for name, layer in self.known.items() if layer.role is Role.GOLD]
        return any(places & {*self.answers.get(name, ()), *self._stored_answers(name)} for name in golds)

    def imported_from(self, source: Source) -> Layer | None:
        """The layer that this file went into when it was imported before."""
        return next((layer for layer in self._stored.values() if _holds(layer, source)), None)

    def with_answers(self, size: int, with_stored: bool) -> list[LayerAnswers]:
        layers = []
        for name, layer in self.known.items():
            if with_stored or name in self.answers:
                answers = (self._stored_answers(name) if with_stored else {}) | self.answers.get(name, {})
                layers.append(LayerAnswers(layer, AnswerColumn(size, answers)))
        return layers

    def refuse_split_system(self) -> None:
        """A system with a file for each document would be scored as many, each missing most of its items."""
        systems = [name for name in self._named_after_files if self.known[name].role is Role.SYSTEM]
        answered = len(set().union(*(self.answers[name] for name in systems)))
        parts = {name: set(self.answers[name]) for name in systems if 0 < len(self.answers[name]) < answered}
        least = min(parts.values(), key=len, default=set())
        if any(least.isdisjoint(places) for places in parts.values()):
            raise InputError(
                f"These files answer different items: {listed(list(parts), 4)}",
                remedy="If they are parts of one system, choose their folder, or give them one "
                f"layer name{flag('--layer')}. If they are different systems, import them one at a time.",
            )

    def name_after(self, source: Source, title: str, read: Layer, notes: list[str]) -> str:
        """A layer's name from its file's. Files that merely share a name must not overwrite each other."""
        same_name = self.known.get(title, read).meta.get("file") == source.name
        name = next(name for name in _names(source, title, same_name) if self._is_free(name, read, source))
        if name != title and title in self._stored:
            notes.append(f"It is named {name}, since {title} exists. Give that name to replace it.")
        self._named_after_files.append(name)
        return name

    def _is_free(self, name: str, read: Layer, source: Source) -> bool:
        known = self.known.get(name)
        if known is None:
            return True
        unused = name not in self.answers or name in self._from_gold_file
        return unused and known.role is read.role and _holds(known, source)

    def current(self, name: str) -> dict[int, Answer]:
        """A layer's answers, stored or from an earlier file."""
        return self._stored_answers(name) | self.answers.get(name, {})

    def _stored_answers(self, name: str) -> dict[int, Answer]:
        stored = self._fetch(name) if name in self._stored else ()
        return {place: answer for place, answer in enumerate(stored) if answer is not NO_ANSWER}

    def adding_relations(
        self,
        name: str,
        table: dict[int, Answer],
        fields: Collection[str],
        undirected: Collection[str],
        notes: list[str],
    ) -> dict[int, Answer]:
        """The layer's answers with a table's relations. They replace what earlier files gave it."""
        pending = self.answers.get(name, {})
        old = {p: a for p, a in (self._stored_answers(name) | pending).items() if a is not NO_ANSWER}
        answers = old | {
            place: with_relations_of(old[place], given, fields, undirected) if place in old else given
            for place, given in table.items()
        }
        if added := sum(len(answers[place].spans) - len(old.get(place, NO_ANSWER).spans) for place in table):
            notes.append(
                f"It adds {counted(added, 'span')} to the layer {name}. A table of relations has only the "
                "spans that they join: to have the others, import the table of answers into that layer first."
            )
        for place in answers:
            pending.pop(place, None)
        return answers

    def keeping_annotations(
        self, name: str, answers: dict[int, Answer], given: Sequence[Field], notes: list[str]
    ) -> dict[int, Answer]:
        """The answers with the stored relations and spans' values, if their file says nothing of those."""
        stored = self._stored_answers(name)
        if not stored or any(answer.relations for answer in answers.values()):
            return answers
        return with_kept_annotations(answers, stored, {field.name for field in given}, notes)

    def keeping_outside_scores(self, name: str, answers: dict[int, Answer]) -> dict[int, Answer]:
        """The answers with their predecessors' scores, which count wherever the text is the same."""
        return answers | {
            place: replace(answers[place], outside_scores=old.outside_scores)
            for place, old in self._stored_answers(name).items()
            if old.outside_scores and place in answers and not answers[place].outside_scores
        }

    def with_other_fields(
        self, name: str, answers: dict[int, Answer], given: Sequence[Field], notes: list[str]
    ) -> dict[int, Answer]:
        """The answers with the stored values of those fields about items of which their file says nothing."""
        names, kept = {field.name for field in given}, set[str]()
        answers = dict(answers)
        for place, old in self._stored_answers(name).items():
            if place not in answers:
                continue
            replaced = names.union(value.field for value in answers[place].field_values)
            if others := [v for v in old.field_values if v.subject is None and v.field not in replaced]:
                answers[place] = FIELD_VALUES.put(answers[place], [*answers[place].field_values, *others])
                kept.update(value.field for value in others)
        if kept:
            notes.append(f"It does not give {listed(sorted(kept))}, so the layer {name} keeps its values.")
        return answers

    def without_replacing(
        self, source: Source, name: str, answers: dict[int, Answer], has_systems: bool, notes: list[str]
    ) -> dict[int, Answer]:
        """The answers that change none of people's stored ones: a model's file can look like the gold's."""
        old = {place: answer for place, answer in self._stored_answers(name).items() if place in answers}
        lost = [
            v for place in old for v in unmatched_verdicts(old[place].judgments, answers[place].judgments)
        ]
        if lost:
            cause = f"It differs from {counted(len(lost), 'rating')} that {name} has already given"
            raise source.ask(cause, [Reply("Replace them", "role", Role.ANNOTATOR)])
        changed = {
            place for place in old if _differ(old[place], answers[place]) and not answers[place].judgments
        }
        if not changed:
            return answers
        what = f"{counted(len(changed), 'answer')} in the layer {name}"
        how = f"say that its role is {self.known[name].role}{flag('--role')}"
        if not has_systems:
            remedy = f"To replace them, {how}. If it holds predictions, say that its role is system."
            raise source.error(f"It would replace {what}", remedy=remedy)
        notes.append(f"It differs from {what}, which stayed. To replace them, {how}.")
        return {place: answer for place, answer in answers.items() if place not in changed}

    def add(
        self, source: Source, read: Layer, answers: dict[int, Answer], items: Sequence[Item], notes: list[str]
    ) -> None:
        name, known = read.name, self.known.get(read.name, replace(read, meta={}))
        if known.role is not read.role:
            raise source.error(
                f"The layer {name!r} has the role {known.role}, but this file was read as {read.role}",
                remedy="Choose another name for the layer, or that role.",
            )
        meta = known.meta
        origin = {"file": source.name} | ({} if source.is_folder else {"sha256": source.sha256})
        if name in self.answers and not _holds(known, source):
            origin = {key: f"{meta.get(key, '')} {value}" for key, value in origin.items()}
        pending = self.answers.setdefault(name, {})
        if twice := [p for p in answers if p in pending and _contradicts(answers[p], pending[p])]:
            raise source.error(
                f"An earlier file gave the layer {name!r} another answer to the item {items[twice[0]].key!r}",
                remedy="Put the files in separate layers.",
            )
        old = self._stored_answers(name) if answers else {}
        # Programs that are imported again unchanged keep the results of their tests.
        tested = {
            place
            for place, answer in old.items()
            if answer.trials and replace(answer, trials=()) == answers.get(place)
        }
        fresh = {p: answer for p, answer in answers.items() if p not in tested} if tested else answers
        if replaced := sum(
            _replaces(fresh[place], answer) for place, answer in old.items() if place in fresh
        ):
            notes.append(f"It replaces {counted(replaced, 'answer')} that the layer {name} already had.")
        run_here = "signature" in meta and "file" not in meta
        if read.role is Role.SYSTEM and (replaced or (run_here and answers)):
            # Anything kept of the earlier run, even its signature, would pass for part of this one.
            fresh, meta = answers, {key: meta[key] for key in meta if key == "description"}
            if stale := old.keys() - answers.keys() - pending.keys():
                pending |= dict.fromkeys(stale, NO_ANSWER)
                notes.append(f"The layer's {len(stale):,} other answers, from the earlier run, are removed.")
        pending |= fresh
        self._refuse_judged(source, name, {p for p, a in old.items() if a.texts != pending.get(p, a).texts})
        self.known[name] = replace(known, meta={**meta, **origin, **read.meta})
        if read.role is Role.SYSTEM and source.options.role is Role.GOLD:
            self._from_gold_file.add(name)

    def _refuse_judged(self, source: Source, name: str, reworded: set[int]) -> None:
        """A judgment names a layer and not its text, so it would pass to whatever took that text's place."""
        answers = (
            a
            for layer in self._stored
            if reworded
            for p, a in self._stored_answers(layer).items()
            if p in reworded
        )
        if judged := sum(
            sum(name in (j.first, j.second) for j in answer.judgments)
            + any(value.output == name for value in answer.field_values)
            for answer in answers
        ):
            raise source.error(
                f"It would change texts of the layer {name} that have {counted(judged, 'judgment')}",
                remedy="Import it as a layer of another name.",
            )


def _differ(first: Answer, second: Answer) -> bool:
    """Whatever their ids, which each reading of a file makes anew."""
    return first is not second and canonical(first) != canonical(second)


def _replaces(new: Answer, old: Answer) -> bool:
    """Verdicts that are added to a judge's earlier ones replace nothing."""
    return _differ(new, old) and not (old.judgments and all(j in new.judgments for j in old.judgments))


def _contradicts(new: Answer, earlier: Answer) -> bool:
    if new.judgments and earlier.judgments:
        return bool(unmatched_verdicts(earlier.judgments, new.judgments))
    return earlier != NO_ANSWER and _differ(earlier, new)


def _holds(layer: Layer, source: Source) -> bool:
    """Whether a file of this name and content was imported into the layer."""
    if source.is_folder or f" {source.name} " not in f" {layer.meta.get('file')} ":
        return False
    return source.sha256 in layer.meta.get("sha256", "").split()


def _names(source: Source, title: str, same_name: bool) -> Iterator[str]:
    yield title
    if not source.is_pasted:
        yield source.stem_in_folder if same_name else source.name
    yield from (f"{title} ({n})" for n in count(2))
