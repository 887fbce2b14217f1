"""The values of fields in a table whose rows are spans, mentions or relations."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.field_edits import values_of
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, FieldType, Subject
from evalstudio.formats.field_columns import (
    cell_values,
    field_cell,
    field_header,
    field_of_header,
    with_choices,
)
from evalstudio.formats.files.sheet import Row, Sheet


class FieldCellWriter:
    """A column for each field. The values of an item or a chain stand in each of its rows."""

    def __init__(self, fields: Iterable[Field], rows: Subject | None, taken: Collection[str] = ()) -> None:
        """Fields about the `rows` have no prefix, unless their plain name is `taken`."""
        self.fields = [field for field in fields if field.subject is not Subject.OUTPUT]
        self.headers = [field_header(field, rows, taken) for field in self.fields]

    def cells(self, answer: Answer, *subjects: Span | Chain | Relation | None) -> list[str]:
        """For a row about these annotations of the answer."""
        about = {_SUBJECTS[type(each)]: each for each in subjects if each}
        return [
            field_cell(field, values_of(answer, field.name, about.get(field.subject)))
            if field.subject in about or field.subject is Subject.ITEM
            else ""
            for field in self.fields
        ]


_SUBJECTS = {Span: Subject.SPAN, Chain: Subject.CHAIN, Relation: Subject.RELATION}


class FieldCellReader:
    def __init__(self, sheet: Sheet, rows: Subject | None) -> None:
        """Spare columns without a prefix are fields about the `rows`. With None, they are no fields."""
        known = {(field.name, field.subject): field.type for field in sheet.source.options.fields}
        self._fields: dict[int, Field] = {}
        for header, index in sheet.spare.items():
            if field := field_of_header(header, rows):
                stated = field.type is not FieldType.CHOICE
                type = field.type if stated else known.get((field.name, field.subject), field.type)
                self._fields[index] = replace(field, type=type)
        self._known = known.keys()
        self._met: dict[str, set[str]] = {field.name: set() for field in self._fields.values()}
        self._shared: dict[tuple[Subject, Hashable], dict[str, tuple[list[str], int]]] = {}

    def _values(self, row: Row, subject: Subject) -> dict[str, list[str]]:
        fields = ((index, field) for index, field in self._fields.items() if field.subject is subject)
        values = {field.name: given for i, field in fields if (given := cell_values(field, row[i]))}
        for name, given in values.items():
            self._met[name].update(given)
        return values

    def attributes(self, row: Row) -> tuple[tuple[str, str], ...]:
        values = self._values(row, Subject.SPAN)
        return tuple(sorted((name, value) for name, given in values.items() for value in given))

    def add(self, row: Row, subject: Subject, key: Hashable) -> None:
        """Take a row's values for the item, chain or relation with this key. Any of its rows will do."""
        for name, given in self._values(row, subject).items():
            earlier, line = self._shared.setdefault((subject, key), {}).setdefault(name, (given, row.line))
            if earlier != given:
                cause = f"Line {line} gives this {subject} another value for {name}"
                raise row.error(cause, "Make them the same, or empty one of the cells.")

    def values(self, subject: Subject, key: Hashable, id: int | None = None) -> list[FieldValue]:
        """What was added under the key, as values for the item or for the annotation with this id."""
        given = self._shared.get((subject, key), {})
        return [FieldValue(name, value, id) for name, (values, _) in given.items() for value in values]

    def fields(self, subjects: Sequence[Subject]) -> list[Field]:
        """Those about these subjects that were given a value, or whose emptied column removes the values."""
        fields = (field for field in self._fields.values() if field.subject in subjects)
        given = (f for f in fields if self._met[f.name] or (f.name, f.subject) in self._known)
        return [with_choices(field, self._met[field.name]) for field in given]
