"""A table with each word's surprisal, for any texts."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import item_name
from evalstudio.core.progress import Progress, silent
from evalstudio.core.signatures import signature_of
from evalstudio.core.tables import Cell, Table
from evalstudio.core.worded_texts import WordedText, WordedTexts
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.formats.worded_texts import read_worded_texts
from evalstudio.project.exports.tables import frame
from evalstudio.project.paths import as_path
from evalstudio.project.running.probing import convention_for
from evalstudio.runners.long_texts import WindowReader
from evalstudio.runners.predictors import Probe
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import Model, as_model
from evalstudio.runners.word_surprisal import WordSurprisal, word_surprisals
from evalstudio.store.store import Store

if TYPE_CHECKING:
    import pandas

PLACE_COLUMNS = ("text_index", "word_index", "word", "start", "end")
VALUE_COLUMNS = ("surprisal", "entropy", "tokens", "system", "signature")

Models = Model | str | Sequence[Model | str]


def file_texts(
    files: Sequence[Path], options: ReadOptions | None = None, *, whole: bool = False
) -> WordedTexts:
    return read_worded_texts([Source(file, options) for file in files], whole=whole)


def dataset_texts(store: Store, dataset: str) -> WordedTexts:
    items = store.items.all(dataset)
    return WordedTexts(
        [WordedText(item.text, {**item.meta, "id": item_name(item, n)}) for n, item in enumerate(items)]
    )


class WordTable:
    """Its rows are worked out as they are asked for, one model after another."""

    def __init__(
        self,
        texts: WordedTexts,
        models: Models,
        *,
        preset: str = "default",
        settings: Settings | None = None,
        window: int = 0,
        stride: int = 0,
        progress: Progress = silent,
    ) -> None:
        if not any(text.text.strip() for text in texts.texts):
            raise InputError("There is no text to read")
        self._texts, self._window, self._stride, self._progress = texts, window, stride, progress
        self._convention = convention_for(preset, settings)
        self._models = list(
            dict.fromkeys(map(as_model, [models] if isinstance(models, Model | str) else models))
        )
        self._given = texts.columns()
        taken = {*PLACE_COLUMNS, *VALUE_COLUMNS, *self._given}
        renamed = {name: f"{name}_given" for name in self._given if name in (*PLACE_COLUMNS, *VALUE_COLUMNS)}
        for name in renamed:
            while renamed[name] in taken:
                renamed[name] += "_"
        self.columns = [*PLACE_COLUMNS, *(renamed.get(name, name) for name in self._given), *VALUE_COLUMNS]
        self.signatures: dict[str, str] = {}
        """By the name of each model that has begun."""

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        for model in self._models:
            runner_of(model).fetch(self._progress)
        short_names = [model.short_name for model in self._models]
        for model in self._models:
            yield from self._rows_of(
                model, model.name if short_names.count(model.short_name) > 1 else model.short_name
            )

    def whole(self) -> Table:
        return Table(self.columns, list(self.rows()))

    def frame(self) -> "pandas.DataFrame":
        return frame(self.whole()).astype({"surprisal": float, "entropy": float})

    def _rows_of(self, model: Model, name: str) -> Iterator[tuple[Cell, ...]]:
        reader = WindowReader(Probe(model).load(self._progress), self._convention, self._window, self._stride)
        signature = self.signatures[name] = signature_of(reader.settings())
        texts = self._texts.texts

        def row(word: WordSurprisal, cells: Settings) -> tuple[Cell, ...]:
            spelling = texts[word.text_index].text[word.start : word.end]
            place = (word.text_index, word.word_index, spelling, word.start, word.end)
            values = (None if value is None else round(value, 6) for value in (word.surprisal, word.entropy))
            return (*place, *map(cells.get, self._given), *values, word.tokens, name, signature)

        words = word_surprisals(reader, texts, self._progress)
        if not self._texts.rows:
            return (row(word, texts[word.text_index].meta) for word in words)
        by_place = {(word.text_index, word.word_index): word for word in words}
        return (row(by_place[given.text_index, given.word_index], given.cells) for given in self._texts.rows)


def surprisal(
    texts: Sequence[str] | str | PathLike[str],
    model: Models,
    *,
    columns: Settings | None = None,
    preset: str = "default",
    settings: Settings | None = None,
    window: int = 0,
    stride: int = 0,
    progress: Progress = silent,
) -> "pandas.DataFrame":
    """As `Project.surprisal`, for some texts or the file at a `Path`. `columns` is as `--column`."""
    if isinstance(texts, PathLike):
        worded = file_texts([as_path(texts)], ReadOptions.of(columns))
    else:
        worded = WordedTexts([WordedText(text) for text in ([texts] if isinstance(texts, str) else texts)])
    return WordTable(
        worded, model, preset=preset, settings=settings, window=window, stride=stride, progress=progress
    ).frame()
