"""A script's arguments as sources. What is in memory becomes the text of the file that would hold it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, Question
from evalstudio.formats.files.json_writer import json_lines
from evalstudio.formats.files.names import is_named_source, named_role
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.records import as_text
from evalstudio.formats.files.source import PastedLines, Source
from evalstudio.formats.files.values import ID, ArgumentRows, is_pandas, value_rows
from evalstudio.store.store import Store
from evalstudio.tasks import get_task
from evalstudio.tasks.task import Task

Data = str | PathLike[str] | Iterable[Any]
"""A path, a DataFrame, a list with an element for each item, a list of these, or a dict of them by name."""

_COLUMNS: Mapping[str, tuple[str, str, str]] = {
    "translation": ("source", "reference", "translation"),
    "answers": ("question", "answers", "prediction"),
    "labels": ("text", "label", "label"),
    "ner": ("text", "spans", "spans"),
    "constituency": ("text", "tree", "tree"),
    "code": ("prompt", "canonical_solution", "completion"),
}
"""By task, what a table calls a column of inputs, of gold answers, and of a system's."""
_LIKE_A_PATH = re.compile(
    r"\S*[^\s.]\.[A-Za-z][A-Za-z0-9]{1,9}|[~.]{0,2}[/\\]\S+|[A-Za-z]:[/\\].+"
    r"|.*\w\.(?:txt|[ct]sv|jsonl?|xlsx|xml|conllu?|parquet|gz)"
)
_NOT_NAMES = ("id", "text", "label", "labels", "tokens", "tags", "question", "domain", "document")
"""Keys that show a dict to be a table's columns."""
_KEY = re.compile(r"(?i)(?:.*_)?id|text|source|question|tokens")
_BLANK_WORD = "_"
"""Stands for each word where even the gold has only tags."""


def _are_paths(values: Sequence[object]) -> bool:
    """Strings are paths if most name files or look as if they might, so that a mistyped one is an error."""
    texts = [value for value in values if isinstance(value, str)]
    if len(texts) < len(values) or not all(texts):
        return False
    if len(set(texts)) < len(texts):
        return all(map(os.path.isfile, texts))
    named = [text for text in texts if text.strip(".")]
    # Unlike `Path`, these raise nothing for a sentence that is too long for a file's name.
    existing = map(os.path.exists, map(os.path.expanduser, named))
    likely = sum(exists or bool(_LIKE_A_PATH.fullmatch(t)) for t, exists in zip(named, existing, strict=True))
    return 2 * likely >= len(texts) or (len(texts) == 1 and texts[0].isascii() and " " not in texts[0])


class Arguments:
    """Makes the sources of one call, and words what is said about them in terms of arguments and rows."""

    def __init__(self, task: Task | None = None, has_items: bool = False) -> None:
        """With no task, the sources are tables of ratings. `has_items` is said of their dataset."""
        self._task, self._has_items = task, has_items
        self._read: dict[str, ArgumentRows] = {}
        """By the name of the source."""

    @classmethod
    def for_import(cls, store: Store, dataset: str, task: str) -> Self:
        known = next((each for each in store.datasets.all() if each.name == dataset), None)
        if not (known or task):
            raise InputError("A new dataset needs a name and a task")
        return cls(get_task(known.task if known else task), bool(known and store.items.count(dataset)))

    def sources(self, value: Data, argument: str, options: ReadOptions) -> list[Source]:
        if isinstance(value, str | PathLike):
            return [Source(Path(value).expanduser(), options)]
        if isinstance(value, Mapping):
            return [s for name, each in value.items() for s in self._named(each, argument, name, options)]
        if isinstance(value, Iterator):
            value = list(value)
        if isinstance(value, list | tuple) and (self._are_parts(value, options) or _are_paths(value)):
            parts = enumerate(value)
            return [s for n, each in parts for s in self.sources(each, f"{argument}[{n}]", options)]
        return [self.in_memory(value, argument, options)]

    def _are_parts(self, values: Sequence[Any], options: ReadOptions) -> bool:
        """Whether each element is a whole file's worth, and not one item's."""
        if any(isinstance(each, PathLike) or is_pandas(each, "DataFrame", "Series") for each in values):
            return True
        # sacrebleu takes a list for each reference, and other tools a list for each segment.
        lengths = {len(each) if isinstance(each, list | tuple) else -1 for each in values}
        sizes = {len(read.rows) for read in self._read.values()}
        several = self._task is not None and self._task.several_golds and options.role is Role.GOLD
        return several and lengths == sizes and len(values) not in sizes

    def _named(self, value: Any, argument: str, key: object, options: ReadOptions) -> list[Source]:
        name, task, place = str(key), self._task, f"{argument}[{key!r}]"
        one_gold = options.role is Role.GOLD and not (task and task.several_golds)
        if one_gold or name.lower() in _NOT_NAMES or (is_named_source(name) and options.role):
            remedy = "Make a DataFrame of a dict of columns, or a Series of a dict of answers by id."
            raise InputError("A dict holds systems or references by name", place, remedy=remedy)
        if options.outside_scores and not options.metric_names and _is_table_of_systems(value):
            options = replace(options, metric_names={"": name})
        elif options.outside_scores:
            options = replace(options, layer=name)
        elif name.lower() not in ("source", "src"):
            options = replace(options, layer=name, role=options.role or named_role(name) or Role.SYSTEM)
        if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
            return [self.in_memory(value, place, options)]
        return self.sources(value, place, options)

    def in_memory(self, value: Any, argument: str, options: ReadOptions) -> Source:
        read = value_rows(value, argument, list(options.columns.values()))
        if self._task and self._task.name == "ner" and options.role and _are_tags(read.rows):
            needs_words = options.role is Role.GOLD and not self._has_items
            (text, read), suffix = _tag_column(read, f"{_BLANK_WORD}\t" * needs_words), ".conll"
        elif options.outside_scores and not any(isinstance(row, dict) for row in read.rows):
            keys = [{"segment": key} for key in read.ids] if read.ids else [{}] * len(read.rows)
            records = (key | {"score": row} for key, row in zip(keys, read.rows, strict=True))
            text, suffix = json_lines(records), ".jsonl"
        else:
            text, suffix = self._as_file(read, options.role)
        self._refuse_other_order(read)
        if suffix == ".txt" and self._task and any(each.name == "lines" for each in self._task.formats):
            options = replace(options, format=options.format or "lines", header=False)
        given = value.name if is_pandas(value, "Series") and isinstance(value.name, str) else ""
        stem = (
            options.layer or (given if options.role is not Role.GOLD else "") or str(options.role or argument)
        )
        stem = re.sub(r"[/\\]", "_", stem)
        names = (f"{stem}{f' {n}' * (n > 1)}{suffix}" for n in range(1, len(self._read) + 2))
        name = next(name for name in names if name not in self._read)
        self._read[name] = read
        return Source(Path(name), options, text)

    def _refuse_other_order(self, read: ArgumentRows) -> None:
        """pandas would pair rows by their numbers in the index, and scikit-learn by their places."""
        for other in self._read.values():
            if not (read.index and other.index) or (read.ids and other.ids) or read.index == other.index:
                continue
            if set(read.index) == set(other.index) and not _keys(read) & _keys(other):
                raise InputError(
                    f"{read.argument} and {other.argument} have the same index in different orders",
                    remedy="To pair rows by the index, give both with .sort_index(); "
                    "to pair them by their places, with .reset_index(drop=True).",
                )

    def _as_file(self, read: ArgumentRows, role: Role | None) -> tuple[str, str]:
        """The text, with a line for each row, and the ending of its name."""
        filled = [row for row in read.rows if row is not None]
        if any(isinstance(row, dict) for row in filled):
            for position, row in enumerate(read.rows):
                if not isinstance(row, dict):
                    raise read.error(position, "This is not a dict, as other rows are")
            ids = read.ids if read.ids and not read.is_table else [None] * len(read.rows)
            pairs = zip(ids, read.rows, strict=True)
            return json_lines(row if key is None else {ID: key} | row for key, row in pairs), ".jsonl"
        if self._task is None:
            return json_lines(_ratings(read)), ".jsonl"
        has_lists = any(isinstance(row, list) for row in filled)
        if read.ids is None and (not has_lists or self._task.name == "labels"):
            return PastedLines(map(as_text, read.rows)), ".txt"
        if self._task.name not in _COLUMNS:
            cause = f"For {self._task.name}, each row must be a record"
            raise InputError(cause, read.argument, remedy="Give a DataFrame, or a list of dicts.")
        inputs, gold, output = _COLUMNS[self._task.name]
        column = gold if role is Role.GOLD else output if role else inputs
        records = [{column: row} for row in read.rows]
        if has_lists and self._task.name == "ner":
            records = [_words(read, position) for position in range(len(read.rows))]
        elif has_lists and self._task.name == "translation" and role is not Role.GOLD:
            position = next(n for n, row in enumerate(read.rows) if isinstance(row, list))
            remedy = "Give a string for each segment, and several systems as a dict by name."
            raise read.error(position, "This is a list, where a text is needed", remedy)
        if read.ids:
            records = [{ID: key} | record for key, record in zip(read.ids, records, strict=True)]
        return json_lines(records), ".jsonl"

    def reworded(self, text: str) -> str:
        """A note or a cause, with arguments and rows in place of the files and lines that stood for them."""
        named = [read for name, read in self._read.items() if name in text]
        if len(named) == 1:
            text = _with_rows(text, named[0])
        for name in sorted(self._read, key=len, reverse=True):
            text = re.sub(rf"(?<![\w/\\]){re.escape(name)}", lambda m: self._read[m[0]].argument, text)
        return text

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Errors raised inside name the argument and the row."""
        try:
            yield
        except InputError as error:
            read = self._read.get(error.file)
            if not (read or any(name in str(error) for name in self._read)):
                raise
            place, line = read.argument if read else error.file, None if read else error.line
            if read and error.line:
                place += f", {read.place_of_line(error.line)}"
            cause = self.reworded(_with_rows(error.cause, read) if read else error.cause)
            if isinstance(error, Question):
                raise Question(cause, place, line, error.replies, in_python=True) from None
            raise InputError(cause, place, line, self.reworded(error.remedy)) from None


def _is_table_of_systems(value: Any) -> bool:
    """Whether scores in a dict are those of several systems, so that their key can only name the metric."""
    if not is_pandas(value, "DataFrame"):
        return False
    return "system" in value.columns or len(value.select_dtypes("float").columns) > 1


def _with_rows(text: str, read: ArgumentRows) -> str:
    def row(match: re.Match[str]) -> str:
        return ("R" if match[1] == "L" else "r") + read.place_of_line(int(match[2].replace(",", "")))[1:]

    return re.sub(r"\b([Ll])ine (\d+(?:,\d{3})*)", row, text)


def _keys(read: ArgumentRows) -> set[str]:
    """A table's columns by which its rows can be matched with another's."""
    return set(filter(_KEY.fullmatch, read.rows[0])) if read.is_table else set()


def _ratings(read: ArgumentRows) -> Iterator[dict[str, object]]:
    for position, row in enumerate(read.rows):
        if not isinstance(row, list) or len(row) != len(read.rows[0]):
            remedy = "Give each item a list with a rating, or None, from every rater."
            raise read.error(position, "This is not a list with a place for each rater", remedy)
        yield {f"rater {n}": rating for n, rating in enumerate(row, 1)}


def _are_tags(rows: Sequence[Any]) -> bool:
    """Whether each row is a tag, or a sentence's list of them."""
    tags = [tag for row in rows for tag in (row if isinstance(row, list) else [row])]
    return bool(tags) and not any(isinstance(tag, list | dict) for tag in tags)


def _tag_column(read: ArgumentRows, word: str) -> tuple[str, ArgumentRows]:
    """A CoNLL file, which has no place for ids, and the rows with their lines in it."""
    lines: list[str] = []
    firsts = []
    for position, row in enumerate(read.rows):
        firsts.append(len(lines) + 1)
        for tag in row if isinstance(row, list) else [row]:
            if not (isinstance(tag, str) and tag.strip() and tag.isprintable()):
                raise read.error(position, f"{tag!r} is not a tag", "Give each word one, such as B-PER or O.")
            lines.append(word + tag)
        lines += [""] * isinstance(row, list)
    return "\n".join(lines) + "\n", replace(read, ids=None, first_lines=firsts)


def _words(read: ArgumentRows, position: int) -> dict[str, object]:
    """A sentence as a list of words, or of words with their tags; or as in spaCy, a text and its entities."""
    row = read.rows[position]
    if isinstance(row, list) and list(map(type, row)) == [str, dict]:
        return {"text": row[0], **row[1]}
    if isinstance(row, list) and all(isinstance(each, str) for each in row):
        return {"tokens": row}
    if isinstance(row, list) and all(isinstance(e, list) and e[1:] and isinstance(e[0], str) for e in row):
        return {"tokens": [each[0] for each in row], "tags": [each[-1] for each in row]}
    remedy = "Give a list of tags, a list of (word, tag) pairs, or a dict with the text and its spans."
    raise read.error(position, "This is not a sentence's tags", remedy)
