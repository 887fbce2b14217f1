"""Bytes to text: recognising the encoding, and keeping out what is not text."""

import codecs
import re
from os import PathLike

from evalstudio.core.errors import InputError

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac Roman)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp874": "Thai (Windows-874)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
}
"""The encodings worth offering, with their titles. Any other that Python knows is accepted."""

_CHOOSE = "Save the file as UTF-8, or choose its encoding (--encoding)."
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"PK\x03\x04": ("a zip archive or an Office document", "Unpack it, or save it as plain text or CSV."),
    b"%PDF-": ("a PDF document", "Save its text as a plain text file."),
    b"\xd0\xcf\x11\xe0": ("an old or protected Office document", "Save it as .xlsx, CSV or plain text."),
    b"{\\rtf": ("a rich text document", "Save it as plain text."),
    b"SQLite format 3\0": ("a database or a project", "Open a project instead of importing it."),
    b"\x89PNG": ("a picture", "Choose a text file."),
    b"\xff\xd8\xff": ("a picture", "Choose a text file."),
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SAMPLE = 65_536


def storable(text: str) -> str:
    """The text with U+FFFD for each NUL and lone surrogate, so that its offsets stay as they were."""
    return _UNSTORABLE.sub("\ufffd", text)


def decode(data: bytes, file: str | PathLike[str], encoding: str = "") -> tuple[str, str]:
    """The text without a BOM, and a note if its encoding had to be assumed."""
    for signature, (kind, remedy) in _NOT_TEXT.items():
        if data.startswith(signature):
            raise InputError(f"This is {kind}, not a text file", file, remedy=remedy)
    known = encoding or _evident_encoding(data)
    note = ""
    try:
        text = data.decode(known or "utf-8")
    except UnicodeDecodeError as error:
        if known or b"\0" in data or _is_damaged_utf8(data) or (western := _as_western(data)) is None:
            raise _undecodable(data, file, known, error.start) from None
        text = western
        note = (
            "The file is not UTF-8, and was read as Windows-1252. If letters look wrong, choose its encoding."
        )
    except (LookupError, ValueError):
        remedy = f"Choose from {', '.join(ENCODINGS)}."
        raise InputError(f"There is no text encoding named {encoding!r}", file, remedy=remedy) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError("The file holds a NUL character, so it is not plain text", file, line, _CHOOSE)
    return (storable(text) if encoding else text).lstrip("\ufeff"), note


def _evident_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Unmarked UTF-16 shows by the zero byte of each ASCII character, always on the same side.
    even, odd = data[:_SAMPLE:2].count(0), data[1:_SAMPLE:2].count(0)
    if len(data) % 2 == 0 and max(even, odd) > max(min(len(data), _SAMPLE) // 40, 4 * min(even, odd), 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return ""


def is_garbled(text: str) -> bool:
    """Whether most of what is not ASCII is UTF-8 that was taken for Windows-1252."""
    text = text[:_SAMPLE]
    garbled = "".join(re.findall("Ã[\xa0-\xbfŸœ„–‰]|â€.", text))
    return 2 * len(garbled) > len(text) - len(text.encode("ascii", "ignore"))


def _is_damaged_utf8(data: bytes) -> bool:
    """Whether reading it in any one encoding would garble a good part of it."""
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return good >= bad


def _as_western(data: bytes) -> str | None:
    # Western languages scatter their accents among ASCII letters; other scripts come in runs.
    runs = re.findall(rb"[\x80-\xff]+", data[: 16 * _SAMPLE])
    if 2 * sum(len(run) for run in runs if len(run) > 3) > sum(map(len, runs)):
        return None
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None


def _undecodable(data: bytes, file: str | PathLike[str], known: str, position: int) -> InputError:
    line = data[:position].decode(known or "utf-8", "replace").count("\n") + 1
    if known:
        return InputError(f"The file is not valid {known.upper()} here", file, line, _CHOOSE)
    if b"\0" in data:
        return InputError("This is not a text file", file, remedy="Choose a text, CSV, JSON or Excel file.")
    if _is_damaged_utf8(data):
        cause = "The file is UTF-8, but this line holds bytes that are not"
        return InputError(cause, file, line, "Retype the damaged characters and save it as UTF-8.")
    from charset_normalizer import from_bytes

    guess = from_bytes(data[:_SAMPLE]).best()
    hint = f"; it may be {guess.encoding}" if guess else ""
    return InputError(f"The encoding is neither UTF-8 nor Windows-1252{hint}", file, line, _CHOOSE)
