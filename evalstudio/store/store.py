"""The project file as a whole."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Self

from evalstudio.annotations.checks import without_checks
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Role
from evalstudio.core.errors import ProjectError
from evalstudio.store.answer_reading import AnswerReader
from evalstudio.store.answers import Answers
from evalstudio.store.campaigns import Campaigns
from evalstudio.store.copies import new_file
from evalstudio.store.counts import KeptCounts
from evalstudio.store.datasets import Datasets
from evalstudio.store.fields import Fields
from evalstudio.store.file import ProjectFile
from evalstudio.store.history import History
from evalstudio.store.ids import fresh_ids
from evalstudio.store.items import Items
from evalstudio.store.labels import Labels
from evalstudio.store.layers import Layers
from evalstudio.store.notices import Notices
from evalstudio.store.recording import Recording
from evalstudio.store.shares import Shares
from evalstudio.store.stale_gold import StaleGoldCheck
from evalstudio.store.tombstones import Tombstones
from evalstudio.store.versions import Versions
from evalstudio.store.vocabularies import Vocabularies


class _ChangedMeanwhile(Exception):
    """Another program wrote between two of our reads."""


class Store:
    """An open project file, with an object for each sort of thing in it. Edits are saved at once."""

    def __init__(self, path: str | os.PathLike[str], *, timeout: float = 10.0, upgrade: bool = True) -> None:
        """The options are those of `ProjectFile`."""
        self.file = ProjectFile(path, timeout=timeout, upgrade=upgrade)
        self.path, self.new_id = self.file.path, fresh_ids().__next__
        self.history = History(self)
        self.recording = Recording(self)
        self.notices = Notices(self)
        self.datasets = Datasets(self)
        self.items = Items(self)
        self.layers = Layers(self)
        self.labels = Labels(self)
        self.fields = Fields(self)
        self.vocabularies = Vocabularies(self)
        self.answers = Answers(self)
        self.versions = Versions(self)
        self.tombstones = Tombstones(self)
        self.stale_gold = StaleGoldCheck(self)
        self.shares = Shares(self)
        self.campaigns = Campaigns(self)
        self.counts = KeptCounts(self)
        try:
            with self.file.explained(ProjectError, "cannot be opened"):
                self.prepare()
        except BaseException:
            self.file.close()
            raise

    def prepare(self) -> None:
        """Set up a new connection."""
        self.recording.prepare()
        self.notices.prepare()
        self.answers.forget()

    @classmethod
    def create(cls, path: str | os.PathLike[str]) -> Self:
        """Make an empty project."""
        with new_file(Path(path)):
            pass
        return cls(path)

    @classmethod
    @contextmanager
    def building(
        cls, path: str | os.PathLike[str], *, project_id: str = "", compact: bool = True
    ) -> Iterator[Self]:
        """A new project to fill. It appears at `path` only once complete, with no past.

        A `project_id` lets it be merged into that project.
        Unless `compact`, what was deleted meanwhile may be left in its free pages.
        """
        with new_file(Path(path), project_id) as scratch, cls(scratch) as store:
            # No reader can be locked out yet, and unsaved pages would push all others out of the cache.
            store.file.run("PRAGMA cache_spill = 1")
            yield store
            store.file.run("DELETE FROM tombstones")
            store.history.forget(compact)

    def close(self) -> None:
        """Close the project. Every edit has been saved already."""
        self.history.close()
        self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def step(self, description: str, *, merging: bool = False) -> AbstractContextManager[None]:
        """Make the edits inside all or nothing, and one undo step."""
        return self.history.step(description, merging=merging)

    @in_bulk()
    def corpus(self, dataset: str, layers: Sequence[str] | None = None, *, stored_ids: bool = True) -> Corpus:
        """A dataset as it stood at one moment, with the layers named, or else all but model judges.

        Without `stored_ids`, annotations that nothing refers to may get other ids, which is far quicker.
        """
        # One long transaction would lock the window's edits out, and a copy is seldom needed.
        with suppress(_ChangedMeanwhile):
            return self._corpus(dataset, layers, stored_ids)
        with self.file.explained(ProjectError, "cannot be read"), self.file.frozen():
            return self._corpus(dataset, layers, stored_ids)

    def _corpus(self, dataset: str, names: Sequence[str] | None, stored_ids: bool) -> Corpus:
        with self.file.reading():
            version, layers = self.file.value("PRAGMA data_version"), self.layers.all(dataset)
            if names is None:
                layers = [layer for layer in layers if layer.role is not Role.MODEL_JUDGE]
            else:
                layers = [self.layers.get(dataset, name) for name in names]
            owner, labels, fields = (
                self.datasets.get(dataset),
                self.labels.of_all_kinds(dataset),
                self.fields.all(dataset),
            )
            campaign, holders = self.campaigns.get(dataset), self.shares.holders(dataset)

        def check() -> None:
            if self.file.value("PRAGMA data_version") != version:
                raise _ChangedMeanwhile

        items = self.items.all(dataset)
        check()
        columns, undecided = [], {}
        # Every table, score and export is made from a corpus, and none may show a judge their checks.
        handed_out = bool(self.file.annotator)
        ids = [item.id for item in items]
        read = AnswerReader(self.file, stored_ids).read_layers([each.id for each in layers], ids)
        for layer in layers:
            try:
                answers = next(read)
                if waiting := self.versions.awaiting_choice(layer.id, zip(ids, answers, strict=True)):
                    undecided[layer.name] = waiting
            finally:
                # Also where rows did not fit together, which a change would explain.
                check()
            columns.append(LayerAnswers(layer, list(map(without_checks, answers)) if handed_out else answers))
        return Corpus(
            items, columns, settings=owner.settings, undecided=undecided, campaign=campaign, holders=holders
        ).with_scheme(labels, fields)
