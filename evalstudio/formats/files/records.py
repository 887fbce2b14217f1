"""JSON and JSON Lines, as records that know their lines."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from os import PathLike
from typing import Any, NamedTuple

from evalstudio.core.errors import InputError
from evalstudio.formats.files import limits
from evalstudio.formats.files.decoding import storable


class Record(NamedTuple):
    line: int
    value: Any


_record: Callable[[tuple[int, Any]], Record] = partial(tuple.__new__, Record)
"""A third of the time that calling the class takes."""
_DECODER = json.JSONDecoder(strict=False)
# Comments and Markdown's fences are not JSON, but people and language models put them round it.
_BETWEEN = r"(?:[\s\ufeff]++|(?://|```)[^\n]*+)*+"
_skip: Callable[[str, int], Any] = re.compile(_BETWEEN).match
_OPENING = re.compile(rf'{_BETWEEN}(?:(?:\[\s*)?(\{{)|(?:\[\s*){{1,2}})\s*"')
_PRINTED = re.compile(r"""\s*+(?:(?:\[\s*+)*+\{\s*+(?:'[^']*+'|"[^"]*+")\s*+:|(?:\[\s*+)++['"])""")
_RISKY_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
# The list that wraps a whole file starts with a list or an object, or is alone in the file.
_LINE_OF_ITS_OWN = re.compile(r"\[[^\n]*\][ \t\r]*\n\s*[\[{]")


def opening(text: str) -> str:
    """`object` or `list`, for a text that starts like JSON records of that kind; otherwise nothing."""
    start = _OPENING.match(text)
    return "" if not start else "object" if start[1] else "list"


def is_printed_structure(text: str) -> bool:
    """Whether a text is an object or a list of texts, as JSON or Python prints it."""
    return _PRINTED.match(text) is not None and text.rstrip().endswith(("]", "}"))


class RecordParser:
    """Yields the elements of a file's one list, or else each value in the file."""

    def __init__(self, text: str, file: str | PathLike[str]) -> None:
        self._text = text
        self._file = file
        self.mended_lines: list[int] = []
        """Where a NUL or half of a surrogate pair became U+FFFD."""

    def __iter__(self) -> Iterator[Record]:
        text, line, counted = self._text, 1, 0
        may_need_mending = "\\" in text
        position = _skip(text, 0).end()
        in_list = text.startswith("[", position) and not _LINE_OF_ITS_OWN.match(text, position)
        position = _skip(text, position + in_list).end()
        while in_list or position < len(text):
            if in_list and text.startswith("]", position):
                in_list, position = False, _skip(text, position + 1).end()
                continue
            line, counted = line + text.count("\n", counted, position), position
            value, end = self._value(position, line)
            if may_need_mending and _RISKY_ESCAPE.search(text, position, end):
                value = self._storable(value, line)
            yield _record((line, value))
            position = _skip(text, end).end()
            if in_list and text.startswith(",", position):
                position = _skip(text, position + 1).end()
            elif in_list and not text.startswith("]", position):
                line += text.count("\n", counted, position)
                raise self._invalid("expecting a comma or the end of the list", line)

    def _value(self, start: int, line: int) -> tuple[Any, int]:
        text = self._text
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # In JSON Lines, a line that was cut short is only noticed on the next.
            whole_line = text[start : start + 2] == '{"' and text.startswith("{", text.find("\n", start) + 1)
            cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            raise self._invalid(cause, line if whole_line else error.lineno) from None
        except RecursionError:
            raise self._too_deep(line) from None
        except ValueError:
            raise self._invalid("a number is too long", line) from None
        opened = text.count("[", start, end) + text.count("{", start, end)
        if opened > limits.NESTING and _is_too_deep(value):
            raise self._too_deep(line)
        return value, end

    def _storable(self, value: Any, line: int) -> Any:
        if (mended := _mended(value)) != value:
            self.mended_lines.append(line)
        return mended

    def _invalid(self, cause: str, line: int) -> InputError:
        remedy = "Mend the line, or export the file again."
        return InputError(f"This is not valid JSON ({cause})", self._file, line, remedy)

    def _too_deep(self, line: int) -> InputError:
        cause = f"The JSON is nested more than {limits.NESTING} levels deep"
        return InputError(cause, self._file, line, "Check that this is the file you meant.")


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(limits.NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, list | dict)
        ]
        if not level:
            return False
    return True


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list):
        return [_mended(element) for element in value]
    if isinstance(value, dict):
        return {storable(name): _mended(element) for name, element in value.items()}
    return value


def as_key(value: Any) -> str:
    """A JSON value as an id. pandas writes 12 as 12.0 once a column has a gap."""
    if isinstance(value, str):
        return value
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_text(value: Any) -> str:
    """A JSON value as a table's cell or an item's metadata holds it."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
