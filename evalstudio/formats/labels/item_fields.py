"""Declaring the fields about items that a file has values for, and fitting them to the dataset's."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.field_edits import value_origins
from evalstudio.annotations.field_values import FIELD_VALUES, FieldValue
from evalstudio.core.datasets import Field, FieldType, Role, Subject
from evalstudio.core.errors import Reply
from evalstudio.core.flags import flag
from evalstudio.core.text.unicode_forms import NFC, in_form
from evalstudio.formats.field_columns import cell_values, with_choices
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.headers import MISSING
from evalstudio.formats.files.records import as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.labels.spelling import check_spelling, respelling

UNNAMED_FIELD = "label"
"""What a field is called when its file does not say what it asks."""

_SEPARATORS = "|;,#"
_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_WHOLE = re.compile(r"(-?[0-9]+)(?:[.,]0*)?")
_NUMPY_WHOLE = re.compile(r"-?[0-9]\.[0-9]{1,6}0{12,}e\+0[0-5]")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")

Values = tuple[str, ...]
Lines = dict[Values, int]
"""Each different answer to a field, with the line where it is first given."""


@dataclass(frozen=True, slots=True)
class FieldEvidence:
    """What a file's layout says about one of its fields."""

    type: FieldType | None = None
    is_split: bool = True
    """False where a cell may still hold several choices."""
    is_exact: bool = False
    """True in our own exports, whose names and values are taken as they stand."""
    replies: Callable[[FieldType], Reply] | None = None
    """How the user says that it has a type."""


def item_values(values: Mapping[str, Sequence[str]], origins: object = None) -> tuple[FieldValue, ...]:
    """A file's values for one item, by their field, as they stand. `origins` may say who suggested each."""
    named = origins if isinstance(origins, dict) else {}
    return tuple(
        FieldValue(name, value, origin=as_text(named.get(name)).strip())
        for name, given in values.items()
        for value in given
    )


def with_item_fields(
    source: Source, corpus: Corpus, evidence: Mapping[str, FieldEvidence], *, checked: bool = True
) -> Corpus:
    """The corpus with a field for each name in `evidence`, and its values as the dataset spells them.

    Unless `checked`, labels that are spelt otherwise raise no question: only `labels` can settle one.
    """
    if not evidence:
        return corpus
    given: dict[str, Lines] = {name: {} for name in evidence}
    by_people: dict[str, set[Values]] = {name: set() for name in evidence}
    for layer in sorted(corpus.layers, key=lambda each: each.layer.role is Role.SYSTEM):
        is_system = (layer.layer.role or source.options.role) is Role.SYSTEM
        for index, answer in enumerate(layer.answers):
            for name, values in _by_field(answer).items():
                given[name].setdefault(values, corpus.line(index) or 0)
                if not is_system:
                    by_people[name].add(values)
    fields, read = [], {}
    for name, lines in given.items():
        known = _dataset_field(source, name, given, evidence[name])
        if not (lines or evidence[name].is_exact or (known and known.type is FieldType.CHOICES)):
            continue
        field = _typed(source, known or Field(name, subject=Subject.ITEM), lines, evidence[name], bool(known))
        if known and field.type is not known.type and not by_people[name]:
            field = known
        spelt = _spelt(source, field, lines, evidence[name], by_people[name], checked)
        # What only a system says is scored, but is not offered to annotators.
        offered = by_people[name] or (() if known else lines)
        if not known or known.values or known.type is not FieldType.CHOICE:
            field = with_choices(field, (value for values in offered for value in spelt[values]))
        fields.append(field)
        read[name] = field.name, spelt

    def fitted(answer: Answer) -> Answer:
        if not (by_field := _by_field(answer)):
            return answer
        values = {read[name][0]: read[name][1][values] for name, values in by_field.items()}
        others = (value for value in answer.field_values if value.subject is not None)
        origins = {read[name][0]: origin for name, origin in value_origins(answer).items()}
        return FIELD_VALUES.put(answer, [*item_values(values, origins), *others])

    # Items with the same label may share one answer, which is then fitted only once.
    distinct = {id(answer): answer for layer in corpus.layers for answer in layer.answers}
    new = {key: fitted(answer) for key, answer in distinct.items()}
    layers = [replace(layer, answers=[new[id(a)] for a in layer.answers]) for layer in corpus.layers]
    return replace(corpus, layers=layers, fields=[*fields, *corpus.fields])


def _by_field(answer: Answer) -> dict[str, Values]:
    values: dict[str, Values] = {}
    for value in answer.field_values:
        if value.subject is None:
            values[value.field] = (*values.get(value.field, ()), value.value)
    return values


def _dataset_field(
    source: Source, name: str, given: Mapping[str, Lines], evidence: FieldEvidence
) -> Field | None:
    """The one of that name; or, where either side gave no name, the only one that these values can be for."""
    asked = [field for field in source.options.fields if field.subject is Subject.ITEM]
    if same := [f for f in asked if f.name == name] or [
        f for f in asked if plain_name(f.name) == plain_name(name) and f.name not in given
    ]:
        return same[0]
    if other := next((field for field in source.options.fields if field.name == name), None):
        cause = f"It gives {name} for whole items, but the dataset asks for it on each {other.subject}"
        raise source.error(cause, remedy="Rename it in the file, or in the dataset's scheme.")
    free = [field for field in asked if plain_name(field.name) not in map(plain_name, given)]
    values = {value.strip().casefold() for values in given[name] for value in values}
    fitting = [field for field in free if not values.isdisjoint(map(str.casefold, field.values))]
    if name != UNNAMED_FIELD:
        is_sole = len(given) == len(asked) == 1 and source.options.role is Role.SYSTEM
        unnamed = [field for field in (free if is_sole else fitting) if field.name == UNNAMED_FIELD]
        return unnamed[0] if unnamed and len(given) == 1 else None
    if len(free) > 1 and len(fitting) != 1 and values and not evidence.is_exact:
        raise source.error(
            f"Nothing says which field its labels are for: {', '.join(field.name for field in free)}",
            remedy="Give them in a table, in a column that is named after the field.",
        )
    return fitting[0] if len(fitting) == 1 else free[0] if len(free) == 1 else None


def _typed(source: Source, field: Field, lines: Lines, evidence: FieldEvidence, is_known: bool) -> Field:
    """Several values show several choices, and decimals a number. Whole numbers are labels."""
    several = evidence.type is FieldType.CHOICES or any(values[1:] for values in lines)
    if is_known:
        return replace(field, type=FieldType.CHOICES) if several and field.type is FieldType.CHOICE else field
    if several or evidence.type:
        return replace(field, type=FieldType.CHOICES if several else evidence.type or field.type)
    cells = {values[0].strip(): line for values, line in lines.items()}
    numbers = [cell for cell in cells if cell.lower() not in MISSING]
    if not evidence.is_split and evidence.replies and (joined := _joined_cell(cells)):
        replies = [evidence.replies(FieldType.CHOICES), evidence.replies(FieldType.CHOICE)]
        replies += [evidence.replies(FieldType.NUMBER)] * bool(_NUMBER.fullmatch(joined))
        raise source.ask(f"Is {joined[:60]!r} several labels, or one?", replies, cells[joined])
    if all(map(_NUMBER.fullmatch, numbers)) and not all(map(_WHOLE.fullmatch, numbers)):
        return replace(field, type=FieldType.NUMBER)
    return field


def _joined_cell(cells: Mapping[str, int]) -> str:
    """A cell with a separator, beside which stands something that another cell has too."""
    for separator in _SEPARATORS:
        parts = {cell: {part.strip() for part in cell.split(separator)} - {""} for cell in cells}
        counts = Counter(part for own in parts.values() for part in own)
        for cell, own in parts.items():
            if len(own) > 1 and (separator == "|" or any(counts[part] > 1 for part in own)):
                return cell
    return next((cell for cell in cells if " " in cell and cells.keys() >= set(cell.split())), "")


def _spelt(
    source: Source, field: Field, lines: Lines, evidence: FieldEvidence, by_people: set[Values], checked: bool
) -> dict[Values, Values]:
    """What each of the file's answers becomes."""
    if field.type is FieldType.NUMBER:
        return {values: _number(source, field, values, line) for values, line in lines.items()}
    if field.type not in (FieldType.CHOICE, FieldType.CHOICES):
        return {values: ("\n".join(values),) for values in lines}
    spelt = {values: values for values in lines}
    if field.type is FieldType.CHOICES and not evidence.is_split:
        unknown = "".join(values[0] for values in lines if values[0].strip() not in field.values)
        separator = "|" if evidence.is_exact else next((s for s in _SEPARATORS if s in unknown), "|")
        cells = {values[0].strip(): 0 for values in lines} | dict.fromkeys(field.values, 0)
        if not evidence.is_exact and separator not in unknown and _joined_cell(cells):
            separator = " "
        spelt = {values: _split(field, values[0], separator) for values in lines}
    if not evidence.is_exact:
        spelt = {old: tuple(_label(value, field) for value in new) for old, new in spelt.items()}
        _refuse_scores(source, field, spelt, lines, evidence, by_people)
    values = [value for new in spelt.values() for value in new]
    names = respelling(values, field.values, source.options.settings)
    # The dataset's own values stay as they are stored, and are renamed when they are scored.
    stored = {names.get(value, value): value for value in reversed(field.values)}
    spelt = {old: tuple(sorted({names.get(v, v) for v in new} - {""})) for old, new in spelt.items()}
    known = list(reversed(stored))
    for answers in (
        (by_people, lines.keys() - by_people) if checked and (known or not evidence.is_exact) else ()
    ):
        first = {value: lines[old] for old in reversed(lines) if old in answers for value in spelt[old]}
        check_spelling(source, dict(reversed(first.items())), known, answers is not by_people)
        known += first
    return {old: tuple(stored.get(value, value) for value in new) for old, new in spelt.items()}


def _split(field: Field, cell: str, separator: str) -> Values:
    if cell.strip() in field.values:
        return (cell.strip(),)
    return tuple(cell_values(field, cell) if separator == "|" else cell.split(separator))


def _label(value: str, field: Field) -> str:
    """pandas writes 1 as 1.0 once a column has a gap, and NumPy always as 1.000000000000000000e+00."""
    if value in field.values:
        return value
    value = in_form(value.strip(), NFC)
    value = str(float(value)) if _NUMPY_WHOLE.fullmatch(value) else value
    return whole[1] if value not in field.values and (whole := _WHOLE.fullmatch(value)) else value


def _refuse_scores(
    source: Source,
    field: Field,
    spelt: Mapping[Values, Values],
    lines: Lines,
    evidence: FieldEvidence,
    by_people: set[Values],
) -> None:
    """A system's decimals are probabilities or a regression, and would all be scored as wrong labels."""
    known = {*field.values, *(value for old in by_people for value in spelt[old])}
    others = {value: lines[old] for old, new in spelt.items() for value in new if value not in known}
    decimals = [value for value in others if _NUMBER.fullmatch(value) and not _WHOLE.fullmatch(value)]
    if known and 2 * len(decimals) > len(others):
        how = (
            f" as numbers{flag('--column numbers=COLUMN')}" if evidence.replies else " as a field of numbers"
        )
        raise source.error(
            f"{decimals[0]} is not one of the labels of {field.name}",
            others[decimals[0]],
            f"If it is a probability, give the label itself. To score how far off it is, read the gold{how}.",
        )


def _number(source: Source, field: Field, values: Values, line: int) -> Values:
    cell = " ".join(values).strip().replace("−", "-")
    if cell.lower() in MISSING:
        return ()
    if _GROUPED.fullmatch(cell):
        remedy = f"Write {cell.replace(',', '.')} or {cell.replace(',', '')}."
        raise source.error(f"{cell!r} has a comma that could mark decimals or thousands", line, remedy)
    if not _NUMBER.fullmatch(cell) or len(cell) > 40:
        cause = f"{cell[:40]!r} is not a number, which {field.name} asks for"
        raise source.error(cause, line, "Write a number, or leave it empty.")
    return (cell.replace(",", "."),)
