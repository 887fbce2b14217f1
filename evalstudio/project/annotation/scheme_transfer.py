"""Saving a scheme, and taking one over from a file, a preset or another dataset."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from evalstudio.annotations.scheme import Scheme, noun
from evalstudio.annotations.scheme_checks import CHOICE_TYPES, key_clash
from evalstudio.core.datasets import Field, Label, Subject
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table_writer import write_file
from evalstudio.formats.scheme_file import SchemeFile, keys_to, line_of, read_scheme, scheme_text
from evalstudio.project.annotation.field_changes import put_field
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.overwriting import check_output
from evalstudio.project.paths import Location, as_path
from evalstudio.resources import resource
from evalstudio.store.store import Store

Entry = Label | Field


def save_scheme(store: Store, dataset: str, path: Location, *, overwrite: bool = False) -> None:
    """Write a dataset's labels, relations and fields as a TOML file."""
    path = as_path(path)
    if not (text := scheme_text(scheme_of(store, dataset))):
        raise ProjectError(f"{dataset} has no labels, relations or fields to save.")
    check_output(path, store, overwrite=overwrite)
    write_file(path, text)


def load_scheme(store: Store, dataset: str, path: Location) -> list[str]:
    """Add what a scheme file has, and update what has the same name. Returns notes on differences."""
    source = Source(as_path(path))

    def located(error: InputError, entry: Entry) -> InputError:
        return source.error(error.cause, line_of(source, keys_to(entry)), error.remedy)

    with store.step(f"Load the scheme {source.name}"):
        return [*_take_over(store, dataset, read_scheme(source).scheme, located), *source.notes]


def copy_scheme(store: Store, dataset: str, source: str) -> list[str]:
    """As `load_scheme`, from the dataset named `source`."""
    with store.step(f"Copy the scheme of {source}"):
        return take_over_scheme(store, dataset, scheme_of(store, source))


def take_over_scheme(store: Store, dataset: str, scheme: Scheme) -> list[str]:
    """As `load_scheme`, from a scheme in hand. Call it within a step."""
    return _take_over(store, dataset, scheme, lambda error, _: error)


def with_values_of(field: Field, other: Field) -> Field:
    """A choice that also offers the other field's values. Any other field stays as it is."""
    values = tuple(dict.fromkeys(field.values + other.values))
    return replace(field, values=values) if field.type in CHOICE_TYPES else field


def additions(before: Scheme, after: Scheme) -> list[str]:
    """A note for each label, relation, field and value that imported files have added to a scheme."""
    old, notes = {keys_to(entry): entry for entry in before.entries}, []
    for entry in after.entries:
        if (was := old.get(keys_to(entry))) is None:
            notes.append(f"The {noun(entry)} {entry.name} is not in the scheme, and is added.")
        elif isinstance(entry, Field) and isinstance(was, Field) and entry.values != was.values:
            added = ", ".join(value for value in entry.values if value not in was.values)
            notes.append(f"The field {entry.name} gains values that are not in the scheme: {added}.")
    return notes


def reorder(store: Store, dataset: str, entries: Sequence[Entry]) -> None:
    """`entries` are all of the dataset's labels, relations and fields."""
    with store.step("Reorder the scheme"):
        store.labels.reorder(dataset, [entry for entry in entries if isinstance(entry, Label)])
        store.fields.put(dataset, [entry for entry in entries if isinstance(entry, Field)])


@cache
def label_presets() -> dict[str, SchemeFile]:
    """The bundled schemes by name, the smallest first."""
    presets = {path.stem: read_scheme(Source(path)) for path in resource("schemes").glob("*.toml")}
    return dict(sorted(presets.items(), key=lambda pair: (len(pair[1].scheme.entries), pair[0])))


def add_label_preset(store: Store, dataset: str, name: str) -> None:
    """Add those labels and fields of a bundled scheme that the dataset lacks, as one undo step."""
    if name not in label_presets():
        raise ProjectError(
            f"There is no preset named {name!r}. The presets are: {', '.join(label_presets())}."
        )
    preset, own = label_presets()[name], set(map(keys_to, scheme_of(store, dataset).entries))
    with store.step(f"Add the labels of {preset.title}"):
        for entry in preset.scheme.entries:
            if keys_to(entry) not in own:
                _put(store, dataset, entry, None)


def _take_over(
    store: Store, dataset: str, scheme: Scheme, located: Callable[[InputError, Entry], InputError]
) -> list[str]:
    own, notes = scheme_of(store, dataset), []
    if not own.subjects:
        raise ProjectError(f"The task of {dataset} has no labels, relations or fields.")
    before = {keys_to(entry): entry for entry in own.entries}
    taken = {keys_to(entry): entry for entry in scheme.entries if own.can_hold(entry)}
    for entry in scheme.entries:
        if keys_to(entry) not in taken:
            notes.append(f"The {noun(entry)} {entry.name} is left out: {dataset} has no {_subject(entry)}s.")
    for keys, old in before.items():
        if keys not in taken and key_clash(old, taken.values()):
            notes.append(f"The {noun(old)} {old.name} gives up its keys, which the new scheme needs.")
            _put(store, dataset, _without_keys(old), old)
    for keys, entry in taken.items():
        try:
            _check_labels(entry, {*before, *taken})
            _put(store, dataset, _updated(before.get(keys), entry, notes), before.get(keys))
        except InputError as error:
            raise located(error, entry) from None
    return notes


def _subject(entry: Entry) -> Subject:
    return entry.subject if isinstance(entry, Field) else Subject(entry.kind)


def _without_keys(entry: Entry) -> Entry:
    return replace(entry, key="", value_keys=()) if isinstance(entry, Field) else replace(entry, key="")


def _check_labels(entry: Entry, known: set[tuple[str, ...]]) -> None:
    """A misspelt label would silently keep a field or a relation from being offered. Chain types are free."""
    if isinstance(entry, Label):
        section, names = "labels", (*entry.sources, *entry.targets)
    else:
        section = "relations" if entry.subject is Subject.RELATION else "labels"
        names = () if entry.subject is Subject.CHAIN else entry.labels
    for name in (name for name in names if (section, name) not in known):
        cause = f"The {noun(entry)} {entry.name} names {name!r}, which is not among the {section}"
        raise InputError(cause, remedy="Correct the name, or add it.")


def _updated(old: Entry | None, new: Entry, notes: list[str]) -> Entry:
    """The new entry, with the old one's description, colour and values where it has none of its own."""
    if isinstance(old, Label) and isinstance(new, Label):
        return replace(new, description=new.description or old.description, colour=new.colour or old.colour)
    if not (isinstance(old, Field) and isinstance(new, Field)):
        return new
    kept = [value for value in old.values if value not in new.values and new.type in CHOICE_TYPES]
    if kept:
        notes.append(f"The field {new.name} keeps values that the new scheme lacks: {', '.join(kept)}.")
    return replace(
        new,
        values=(*new.values, *kept),
        description=new.description or old.description,
        value_descriptions=tuple(dict((*old.value_descriptions, *new.value_descriptions)).items()),
    )


def _put(store: Store, dataset: str, entry: Entry, old: Entry | None) -> None:
    if isinstance(entry, Label):
        store.labels.put(dataset, entry)
    else:
        put_field(store, dataset, entry, old.name if old else None, renamed={})
