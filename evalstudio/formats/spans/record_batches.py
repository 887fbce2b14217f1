"""JSON records by the hundred, field by field. A field that none of them has then costs next to nothing."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, repeat
from typing import Any

from evalstudio.formats.files.records import Record, as_text
from evalstudio.formats.files.source import Source

_RECORDS = 200


class RecordBatch:
    def __init__(self, lines: list[int], records: list[dict[str, Any]]) -> None:
        self.lines, self.records = lines, records
        self.names = dict.fromkeys(chain.from_iterable(records))
        """The fields that any of them has, in order."""

    def __len__(self) -> int:
        return len(self.records)

    def has(self, *names: str) -> bool:
        return not self.names.keys().isdisjoint(names)

    def column(self, name: str) -> list[Any]:
        """With None where a record lacks the field."""
        return list(map(dict.get, self.records, repeat(name))) if name in self.names else [None] * len(self)

    def text_column(self, name: str) -> list[str]:
        return list(map(as_text, self.column(name))) if name in self.names else [""] * len(self)

    def filled(self, *names: str) -> set[int]:
        """The places of the records in which any of these fields is filled."""
        return {n for name in names if name in self.names for n in compress(count(), self.column(name))}

    def having(self, name: str, values: Sequence[object]) -> set[int]:
        """The places of the records in which a field has one of these values."""
        return {n for n in self.filled(name) if self.records[n][name] in values}

    def first_filled(self, names: Sequence[str], kinds: tuple[type, ...]) -> list[str | None]:
        """For each record, the first of these fields that is of a fitting type and filled, or else empty."""
        first: list[str | None] = [None] * len(self)
        for may_be_empty in (True, False):
            for name in reversed(names):
                pairs = zip(self.column(name), first, strict=True)
                first = [
                    name if isinstance(v, kinds) and (v or may_be_empty) else other for v, other in pairs
                ]
        return first

    def without(self, places: set[int]) -> "RecordBatch":
        if not places:
            return self
        kept = [n not in places for n in range(len(self))]
        return RecordBatch(list(compress(self.lines, kept)), list(compress(self.records, kept)))


def batches(source: Source, records: Iterable[Record]) -> Iterator[RecordBatch]:
    lines, values = [], []
    for line, value in records:
        if not isinstance(value, dict):
            raise source.error("This record is not a JSON object", line, 'Write {"text": "..."}.')
        lines.append(line)
        values.append(value)
        if len(lines) == _RECORDS:
            yield RecordBatch(lines, values)
            lines, values = [], []
    if lines:
        yield RecordBatch(lines, values)
