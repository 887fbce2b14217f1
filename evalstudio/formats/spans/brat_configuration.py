"""brat's `annotation.conf` and `visual.conf`, and the names that they allow.

A type is ASCII letters, digits, `_` and `-`, but not hyphens alone. A value has no space and none of `,|<>`.
Any other name is written in an allowed form, and a comment keeps the original for our own reader.
"""

import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from evalstudio.core.datasets import Field, Label

UNSURE = "Unsure"
COREFERENCE = "Coreference"

_REFERENCE = "Reference"
_FILE = "annotation.conf"
_ORIGINALS = "# EvalStudio's names: "
_TYPE = re.compile(r"(?!-+$)[A-Za-z0-9_-]+")
_NOT_IN_VALUES = re.compile(r"[\s,|<>]")


class BratConfiguration:
    """The labels and attributes of one export, by the names that brat knows them by."""

    def __init__(self, labels: Sequence[Label], attributes: Sequence[Field]) -> None:
        self._labels: dict[str, None] = {}
        self._attributes: dict[str, dict[str, None]] = {}
        self._relations: dict[str, Label] = {}
        self._relation_attributes: set[str] = set()
        self._written: dict[tuple[str, str], str] = {}
        """By kind and original name."""
        self._originals = {UNSURE: UNSURE, COREFERENCE: COREFERENCE}
        # Names that brat allows come first, so that no substitute takes one of them.
        for label in sorted(labels, key=lambda label: not _TYPE.fullmatch(label.name)):
            if label.kind == "span":
                self.label(label.name)
            else:
                self._relations[self._name("relation", label.name)] = label
        links = [attribute.name for attribute in attributes if attribute.is_link]
        self.links = {name: self._name("link", name) for name in links}
        """The type of the normalisations that each field of links is written as."""
        for attribute in attributes:
            for value in filter(None, attribute.values):
                self.attribute(attribute.name, value)

    def label(self, name: str) -> str:
        written = self._name("label", name)
        self._labels[written] = None
        return written

    def relation(self, name: str) -> str:
        written = self._name("relation", name)
        self._relations.setdefault(written, Label(name, kind="relation"))
        return written

    def relation_attribute(self, name: str, value: str) -> tuple[str, str]:
        name, value = self.attribute(name, value)
        self._relation_attributes.add(name)
        return name, value

    def attribute(self, name: str, value: str) -> tuple[str, str]:
        name, value = self._name("attribute", name), self._name("value", value)
        self._attributes.setdefault(name, {})[value] = None
        return name, value

    def files(self, chains: bool) -> dict[str, str]:
        relations = ["<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"]
        if chains:
            relations.append(f"{COREFERENCE}\tArg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric-transitive")
        relations += [f"{written}\t{self._arguments(label)}" for written, label in self._relations.items()]
        subjects = dict.fromkeys(self._relation_attributes, "<RELATION>")
        renamed = {written: name for written, name in self._originals.items() if written != name}
        lines = [
            *([_ORIGINALS + json.dumps(renamed)] if renamed else []),
            *("[entities]", *self._labels, "[relations]", *relations, "[events]"),
            *("[attributes]", f"{UNSURE}\tArg:<ENTITY>"),
            *(
                f"{name}\tArg:{subjects.get(name, '<ENTITY>')}, Value:{'|'.join(values)}"
                for name, values in self._attributes.items()
            ),
        ]
        files = {_FILE: "\n".join([*lines, ""])}
        titles = [
            f"{written} | {' '.join(re.sub(r'[|<>!]', ' ', renamed[written]).split()) or written}"
            for written in (*self._labels, *self._relations, *self._attributes)
            if written in renamed
        ]
        return files | ({"visual.conf": "\n".join(["[labels]", *titles, "[drawing]", ""])} if titles else {})

    def _arguments(self, relation: Label) -> str:
        source, target = (
            "|".join(map(self.label, side)) or "<ENTITY>" for side in (relation.sources, relation.targets)
        )
        return f"Arg1:{source}, Arg2:{target}" + ("" if relation.directed else ", <REL-TYPE>:symmetric")

    def _name(self, kind: str, name: str) -> str:
        if (kind, name) not in self._written:
            stem = _NOT_IN_VALUES.sub("_", name) if kind == "value" else _as_type(name)
            stem = _REFERENCE if kind == "link" else stem
            reserved = (UNSURE, COREFERENCE) if kind != "value" else ()
            candidates = chain([stem], (f"{stem}_v{number}" for number in count(2)))
            written = next(
                c for c in candidates if c not in reserved and self._originals.get(c, name) == name
            )
            self._written[kind, name], self._originals[written] = written, name
        return self._written[kind, name]


def original_names(folder: Path) -> dict[str, str]:
    """What the names in a folder's files stand for, if it is one of our exports."""
    with suppress(OSError, ValueError, AttributeError):
        for line in (folder / _FILE).read_text("utf-8-sig").splitlines():
            if line.startswith(_ORIGINALS):
                names = json.loads(line.removeprefix(_ORIGINALS)).items()
                return {written: name for written, name in names if isinstance(name, str)}
    return {}


def _as_type(name: str) -> str:
    if _TYPE.fullmatch(name):
        return name
    bare = "".join(
        letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter)
    )
    return re.sub(r"[^A-Za-z0-9_-]+", "_", bare).strip("_-") or "Type"
