"""A dataset's labels and attributes, with the key and the colour of each. No widget is involved."""

from collections.abc import Collection, Iterable, Sequence
from string import ascii_uppercase

from evalstudio.core.datasets import Field, Label
from evalstudio.gui.keyboard_layouts import DIGITS
from evalstudio.gui.spanview.marks import Colour


class LabelSet:
    """Labels without a key of their own get the digit of their place, and after ten a letter.

    `reserved` are the keys of the window's commands, which no label may take.
    """

    def __init__(
        self,
        labels: Sequence[Label] = (),
        attributes: Sequence[Field] = (),
        reserved: Collection[str] = (),
    ) -> None:
        self.labels = {label.name: label for label in labels}
        self.attributes = {attribute.name: attribute for attribute in attributes}
        self.colours: dict[str, Colour] = {
            label.name: label.colour or index for index, label in enumerate(labels)
        }
        self.keys: dict[Label | Field, str] = {}
        self._reserved = set(reserved)
        everything: list[Label | Field] = [*labels, *attributes]
        for entry in everything:
            self._assign_key(entry, [entry.key.upper()] if entry.key else [])
        for label, digit in zip(labels, DIGITS, strict=False):
            self._assign_key(label, digit)
        for entry in [*everything[len(labels) :], *labels]:
            letters = [letter for letter in entry.name.upper() if letter in ascii_uppercase]
            self._assign_key(
                entry, [*(DIGITS if isinstance(entry, Label) else ""), *letters, *ascii_uppercase]
            )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LabelSet) and self._state() == other._state()

    def __hash__(self) -> int:
        return hash(self._state())

    def _state(self) -> tuple[object, ...]:
        return (*self.labels.values(), *self.attributes.values(), *self.keys.items())

    def _assign_key(self, entry: Label | Field, preferred: Sequence[str]) -> None:
        taken = {*self._reserved, *self.keys.values()}
        if entry not in self.keys and (key := next((key for key in preferred if key not in taken), "")):
            self.keys[entry] = key


def matching_names(names: Iterable[str], typed: str) -> list[str]:
    """Those that contain the typed letters: an exact match first, then those that begin so."""
    wanted = typed.strip().casefold()
    matches = [name for name in names if wanted in name.casefold()]
    return sorted(
        matches, key=lambda name: (name.casefold() != wanted, not name.casefold().startswith(wanted))
    )
