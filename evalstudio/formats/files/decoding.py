"""A file's bytes as UTF-8: as they are, by a byte order mark, or from the encoding that the user chose."""

import codecs
import re
from collections import deque
from os import PathLike

import webencodings

from evalstudio.core.errors import InputError, Question, Reply

ENCODINGS = {
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1256": "Arabic (Windows-1256)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp932": "Japanese (Shift JIS)",
    "mac-roman": "Western (Mac Roman)",
    "utf-16-le": "UTF-16 without a byte order mark",
    "iso-8859-2": "Central European (ISO 8859-2)",
    "cp1257": "Baltic (Windows-1257)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp874": "Thai (Windows-874)",
    "big5": "Traditional Chinese (Big5)",
    "cp949": "Korean (EUC-KR)",
}
"""The encodings worth offering, with their titles. Any other that Python knows is accepted."""

_TASKS = "Word (.docx) and PDF files are read for entities and coreference."
_NOT_TEXT = {
    b"PK\x03\x04": ("a zip archive or an Office document", f"Unpack it, or save it as text or CSV. {_TASKS}"),
    b"%PDF-": ("a PDF document", f"Save its text as a plain text file. {_TASKS}"),
    b"\xd0\xcf\x11\xe0": (
        "an old or protected Office document",
        "Save it as .docx, .xlsx, CSV or plain text.",
    ),
    b"{\\rtf": ("a rich text document", "Save it as .docx or plain text."),
    b"SQLite format 3\0": ("a database or a project", "Open a project instead of importing it."),
    b"\x89PNG": ("a picture", "Choose a text file."),
    b"\xff\xd8\xff": ("a picture", "Choose a text file."),
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MARKS = re.compile(b"(?:%b)++" % codecs.BOM_UTF8)
_BYTES_AT_ONCE = 32_768


def storable(text: str) -> str:
    """The text with U+FFFD for each NUL and lone surrogate, so that its offsets stay as they were."""
    return _UNSTORABLE.sub("\ufffd", text)


def as_utf8(data: bytes, file: str | PathLike[str], encoding: str = "") -> bytes:
    """Valid UTF-8 without a byte order mark. `encoding` is for a file that is not UTF-8.

    A file that is valid UTF-8 is read so all the same, since one `encoding` serves all of a command's files.
    """
    for signature, (kind, remedy) in _NOT_TEXT.items():
        if data.startswith(signature):
            raise InputError(f"This is {kind}, not a text file", file, remedy=remedy)
    replies = [Reply(title, "encoding", name) for name, title in ENCODINGS.items()]
    try:
        codec = codecs.lookup(encoding or "utf-8")
        b" ".decode(codec.name, "ignore")  # Refuses a codec that does not give text, such as hex.
    except (LookupError, ValueError):
        raise Question(f"There is no text encoding named {encoding!r}", file, None, replies) from None
    # Bytes beyond ASCII are hardly ever valid UTF-8 by chance.
    if (encoding and data.isascii()) or not _is_utf8(data):
        try:
            text = webencodings.decode(data, webencodings.Encoding(codec.name, codec), "strict")[0]
        except UnicodeDecodeError as error:
            line = error.object[: error.start].count(b"\n") + 1
            name = (encoding or error.encoding).upper()
            cause = f"The file is not valid {name} here. Which encoding is it in?"
            raise Question(cause, file, line, replies) from None
        data = _SURROGATE.sub("\ufffd", text).encode()
    if (nul := data.find(b"\0")) >= 0:
        cause = "The file holds a NUL character, so it is not text, or is UTF-16 without a byte order mark"
        line = data.count(b"\n", 0, nul) + 1
        raise Question(cause, file, line, [reply for reply in replies if reply.value.startswith("utf-16")])
    return data[marks.end() :] if (marks := _MARKS.match(data)) else data


def _is_utf8(data: bytes) -> bool:
    """In pieces, since one emoji makes a text take four bytes for every character."""
    pieces = (data[start : start + _BYTES_AT_ONCE] for start in range(0, len(data), _BYTES_AT_ONCE))
    try:
        deque(codecs.iterdecode(pieces, "utf-8"), 0)
    except UnicodeDecodeError:
        return False
    return True


def is_garbled(text: str) -> bool:
    """Whether most of what is not ASCII is UTF-8 that was taken for Windows-1252."""
    garbled = "".join(re.findall("Ã[\xa0-\xbfŸœ„–‰]|â€.", text))
    return 2 * len(garbled) > len(text) - len(text.encode("ascii", "ignore"))
