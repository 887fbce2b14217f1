"""Labels that two files spell differently: in another case, or as numbers in place of names."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from evalstudio.core.datasets import Settings
from evalstudio.core.errors import Reply
from evalstudio.core.flags import flag
from evalstudio.formats.files.records import as_text
from evalstudio.formats.files.source import Source

LABEL_NAMES, LABEL_CASE = "label_names", "label_case"
ASK, IGNORE_CASE, KEEP_CASE = "ask", "ignore", "keep"

_CLASS_NUMBER = re.compile(r"(?i:label_)?(-?[0-9]+)")
_SHAPE = "Write a label and its name on each line, with a tab or a comma between them."


def read_label_names(source: Source) -> str:
    """A file of names as lines of a label, a tab and its name.

    It may have such pairs, or only the names in the order of their numbers from 0, or be a model's
    `config.json`.
    """
    source.check()
    pairs = _json_pairs(source) if source.head.lstrip().startswith(("{", "[")) else _line_pairs(source)
    names: dict[str, str] = {}
    for line, *cells in pairs:
        label, name = (" ".join(cell.split()) for cell in cells)
        if not (label and name):
            raise source.error("A label or its name is missing", line, _SHAPE)
        if names.setdefault(label, name) != name:
            raise source.error(f"The label {label!r} is given two names", line, "Keep one of them.")
    if chained := [name for name in names.values() if names.get(name, name) != name]:
        cause = f"{chained[0]!r} is both a label and the name of another, so a file could mean either"
        raise source.error(cause, remedy="Use names that are not among the labels.")
    if not names:
        raise source.error("It names no labels", remedy=_SHAPE)
    return "\n".join(map("\t".join, names.items()))


def _json_pairs(source: Source) -> list[tuple[int | None, str, str]]:
    try:
        whole = json.loads(source.text)
    except (ValueError, RecursionError):
        raise source.error("This is not valid JSON", remedy=_SHAPE) from None
    names = dict(enumerate(whole)) if isinstance(whole, list) else whole.get("id2label", whole)
    if not isinstance(names, dict) or not all(isinstance(name, str | int) for name in names.values()):
        raise source.error("It holds no names of labels", remedy='Write {"0": "negative", "1": "positive"}.')
    return _numbers_first([(None, str(label), as_text(name)) for label, name in names.items()])


def _line_pairs(source: Source) -> list[tuple[int | None, str, str]]:
    lines = [(number, line.strip()) for number, line in enumerate(source.lines, 1) if line.strip()]
    for separator in (r"\t", r"(?<=^[0-9])[:,;=]? |(?<=^[0-9]{2})[:,;=]? ", "[,;=]"):
        rows = [(number, re.split(separator, line, maxsplit=1)) for number, line in lines]
        if all(len(cells) == 2 for _, cells in rows):
            return _numbers_first([(number, a.strip('" '), b.strip('" ')) for number, (a, b) in rows])
    if uneven := [number for number, line in lines if "\t" in line]:
        raise source.error("Only some lines have a label and a name", uneven[0], _SHAPE)
    return [(number, str(index), line) for index, (number, line) in enumerate(lines)]


def _numbers_first(pairs: list[tuple[int | None, str, str]]) -> list[tuple[int | None, str, str]]:
    """Names with their numbers, as in `label2id`, still name the numbers. The first row may be a header."""
    is_reversed = all(name.isdecimal() and not _CLASS_NUMBER.fullmatch(label) for _, label, name in pairs[1:])
    return [(line, name, label) for line, label, name in pairs] if is_reversed and pairs[1:] else pairs


def respelling(values: Iterable[str], known: Sequence[str], settings: Settings) -> dict[str, str]:
    """What the settings make of those values that they change. Where case is ignored, `known` ones win."""
    lines = settings.get(LABEL_NAMES, "").split("\n")[1:]
    names = {label: name for label, _, name in (line.partition("\t") for line in lines)}
    spelt = {value: names.get(value) or names.get(_class_number(value), value) for value in (*known, *values)}
    if settings.get(LABEL_CASE) == IGNORE_CASE:
        first: dict[str, str] = {}
        spelt = {value: first.setdefault(name.casefold(), name) for value, name in spelt.items()}
    return {value: name for value, name in spelt.items() if name != value}


def _class_number(value: str) -> str:
    """`2` for `2` or `LABEL_2`, which is how transformers names a class without a name."""
    return match[1] if (match := _CLASS_NUMBER.fullmatch(value)) else ""


def case_twins(values: Iterable[str], known: Iterable[str]) -> tuple[str, str] | None:
    """A value that is not known, and another that differs from it only in case."""
    known = list(known)
    first, are_known = {value.casefold(): value for value in known}, set(known)
    twins = ((v, first.setdefault(v.casefold(), v)) for v in values if v not in are_known)
    return next(((value, twin) for value, twin in twins if value != twin), None)


def check_spelling(source: Source, lines: dict[str, int], known: Sequence[str], is_system: bool) -> None:
    """Refuse labels that would be scored as wrong for their spelling. `lines` has where each first occurs."""
    if source.options.settings.get(LABEL_CASE, ASK) == ASK and (twins := case_twins(lines, known)):
        replies = [Reply("They are one", "label-case", IGNORE_CASE), Reply("Two", "label-case", KEEP_CASE)]
        cause = f"The labels {twins[0]!r} and {twins[1]!r} differ only in case. Are they one label, or two?"
        raise source.ask(cause, replies, lines[twins[0]])
    from_zero, from_one = ({str(n + start) for n in range(len(known))} for start in (0, 1))
    if (
        is_system
        and len(known) > 1
        and (set(lines), set(known)) in ((from_zero, from_one), (from_one, from_zero))
    ):
        cause = f"Its labels count from {min(lines)}, and the dataset's from {min(known)}"
        remedy = "Number them alike, or if both are meant, list every value in the dataset's scheme."
        raise source.error(cause, min(line for label, line in lines.items() if label not in known), remedy)
    if not (lines and known and lines.keys().isdisjoint(known)):
        return
    # People's files may each hold other labels, but a system that uses none of the gold's is misread.
    if _style(lines) != _style(known) or (is_system and len(lines) > 1):
        shown = (", ".join(map(repr, list(side)[:4])) for side in (lines, known))
        cause = "Its labels ({}) are not named as the dataset's are ({})".format(*shown)
        if beside := _names_beside(source):
            replies = [Reply(f"{file.name} names them", "label-names", str(file)) for file in beside]
            raise source.ask(f"{cause}. Which file names them?", replies, min(lines.values()))
        remedy = f"Give a file with a label and its name on each line{flag('--label-names FILE')}."
        raise source.error(cause, min(lines.values()), remedy)


def _style(labels: Iterable[str]) -> str:
    """How most of the labels are written."""
    styles = ["name" if not (n := _class_number(label)) else label.removesuffix(n) for label in labels]
    return max(set(styles), key=lambda style: (styles.count(style), style))


def _names_beside(source: Source) -> list[Path]:
    usual = ("mapping.txt", "label_names.txt", "classes.txt", "id2label.json", "config.json")
    return [] if source.is_pasted else [p for name in usual if (p := source.path.with_name(name)).is_file()]
