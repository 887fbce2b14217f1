"""The relations in brat's `annotation.conf`: what each may join, and whether it has a direction."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from evalstudio.core.datasets import Label
from evalstudio.formats.spans.read_relations import relation_label

_MACRO = re.compile(r"(<[A-Za-z_-]+>)=\s*(.*)")
_ARGUMENT = re.compile(r"([^\s:,]+):\s*([^\s,]+)")
_NOT_RELATIONS = ("<OVERLAP>", "ENTITY-NESTING")


@dataclass(slots=True)
class DeclaredRelations:
    labels: dict[str, Label] = field(default_factory=dict)
    source_roles: dict[str, str] = field(default_factory=dict)
    """By label, the role of its first argument, such as `Arg1` or `Anaphor`."""


def declared_relations(folder: Path, top: Path, names: Mapping[str, str]) -> DeclaredRelations:
    """From the nearest configuration, in `folder` or above it up to `top`. `names` gives original names."""
    for place in (folder, *(parent for parent in folder.parents if parent.is_relative_to(top))):
        with suppress(OSError):
            return _parsed((place / "annotation.conf").read_text("utf-8-sig", errors="replace"), names)
    return DeclaredRelations()


def _relation_lines(text: str) -> Iterator[str]:
    """The lines of the section on relations, with macros written out."""
    section, macros = "", dict[str, str]()
    for line in map(str.strip, text.splitlines()):
        if macro := _MACRO.fullmatch(line):
            macros[macro[1]] = macro[2]
        elif line.startswith("["):
            section = line.lower()
        elif section == "[relations]" and line and not line.startswith(("#", "!", *_NOT_RELATIONS)):
            yield re.sub(r"<[A-Za-z_-]+>", lambda name: macros.get(name[0], name[0]), line)


def _parsed(text: str, names: Mapping[str, str]) -> DeclaredRelations:
    declared = DeclaredRelations()
    for line in _relation_lines(text):
        written, *rest = line.split(None, 1)
        arguments = dict(_ARGUMENT.findall("".join(rest)))
        roles = [role for role in arguments if not role.startswith("<")]
        if len(roles) != 2:
            continue
        roles = sorted(roles) if set(roles) == {"Arg1", "Arg2"} else roles
        # <ENTITY> and <ANY> allow every label.
        sources, targets = (
            () if "<" in arguments[role] else tuple(names.get(n, n) for n in arguments[role].split("|"))
            for role in roles
        )
        label = relation_label(
            names.get(written, written), directed="symmetric" not in arguments.get("<REL-TYPE>", "")
        )
        if earlier := declared.labels.get(label.name):
            sources, targets = _either(earlier.sources, sources), _either(earlier.targets, targets)
        declared.labels[label.name] = replace(label, sources=sources, targets=targets)
        declared.source_roles[label.name] = roles[0]
    return declared


def _either(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first + second)) if first and second else ()
