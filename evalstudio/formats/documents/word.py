"""The text of a Word document, as it reads with its tracked changes accepted."""

import io
import zipfile
from typing import Any

from evalstudio.core.errors import InputError
from evalstudio.formats.files.source import Source

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_NOT_TEXT = frozenset({"pPr", "rPr", "sdtPr", "rt"})
"""Properties, and the small readings above ruby text."""
_LEFT_OUT = {
    "footnoteReference": "footnotes",
    "endnoteReference": "endnotes",
    "commentReference": "comments",
    "del": "tracked deletions",
    "moveFrom": "tracked deletions",
    "oMath": "equations",
    "sym": "characters of symbol fonts",
    "altChunk": "embedded documents",
}
_DRAWN = frozenset({"drawing", "pict", "object"})


def is_word(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"word/document" in data


def word_text(source: Source) -> str:
    """A line for each paragraph. A table has a line for each row, with tabs between its cells."""
    import docx

    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            source.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        document = docx.Document(io.BytesIO(source.data))
        margins = [rel for rel in document.part.rels.values() if rel.reltype.endswith(("/header", "/footer"))]
        filled = sum(_has(rel.target_part.element, ".//t") for rel in margins)
        text = _text(document.element.body, source)
    except InputError:
        raise
    except Exception as error:  # python-docx lets through whatever zipfile and lxml raise
        remedy = "Open it in Word and save it again, as a Word Document (.docx)."
        raise source.error("The Word document is damaged, or of another kind", remedy=remedy) from error
    source.leave_out("headers and footers", filled)
    return text.strip("\n")


def _text(element: Any, source: Source) -> str:
    name = str(element.tag).rpartition("}")[2]
    if name == "t":
        return str(element.text or "")
    if name in _CHARACTERS or name in _NOT_TEXT:
        return _CHARACTERS.get(name, "")
    if name in _LEFT_OUT:
        source.leave_out(_LEFT_OUT[name])
    elif name in _DRAWN:
        source.leave_out("text boxes" if _has(element, ".//txbxContent") else "pictures")
    elif name == "r" and _is_hidden(element):
        source.leave_out("pieces of hidden text")
    elif name == "AlternateContent":
        # The same thing for newer and for older programs.
        return "".join(_text(child, source) for child in element[:1])
    else:
        return _joined(name, element, "".join(_text(child, source) for child in element))
    return ""


def _joined(name: str, element: Any, text: str) -> str:
    if name == "p":
        # Where a paragraph's end is deleted, the next one runs on.
        return text if _has(element, "pPr/rPr/del") or _has(element, "pPr/rPr/moveFrom") else f"{text}\n"
    if name == "tc":
        return text.strip("\n") + "\t"
    if name == "tr":
        return "" if _has(element, "trPr/del") else text.removesuffix("\t") + "\n"
    return text


def _is_hidden(run: Any) -> bool:
    flag = run.find(f"{_W}rPr/{_W}vanish")
    return flag is not None and flag.get(f"{_W}val") not in ("0", "false", "off")


def _has(element: Any, path: str) -> bool:
    return (
        element.find("/".join(_W + step if step.isalpha() else step for step in path.split("/"))) is not None
    )
