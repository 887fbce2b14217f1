"""XML files of translations, and the text of a segment that has inline markup."""

import re
from typing import TYPE_CHECKING

from evalstudio.formats.files.source import Source

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_ROOT = re.compile(
    r"(?>\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^>\[]|\[.*?\])*+>)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL
)
_CODES = frozenset({"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec"})
"""In TMX and XLIFF, the elements that stand for the original document's formatting and variables."""


def root_name(source: Source) -> str:
    """The name of the first element, in lower case; empty if the file starts otherwise. Never raises."""
    root = _ROOT.match(source.head)
    return root[1].lower() if root else ""


def parse(source: Source) -> "Element":
    from lxml import etree

    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    text = source.text.lstrip()
    skipped = source.text.count("\n", 0, len(source.text) - len(text))
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        fault = str(error.msg).partition(", line ")[0].strip()
        remedy = "Check that the file is whole, and that & and < in its texts are written &amp; and &lt;."
        raise source.error(f"It is not valid XML ({fault})", (error.lineno or 1) + skipped, remedy) from None
    for entity in root.iter(etree.Entity):
        raise source.error(
            f"The entity {entity.text} is not expanded", line_of(entity), "Write out its text."
        )
    return root


def line_of(element: "Element") -> int:
    line: object = element.sourceline
    return line if isinstance(line, int) else 0


def text_of(element: "Element", source: Source) -> str:
    """Codes are left out, and the text that other elements wrap is kept."""
    pieces = [element.text or ""]
    for child in element:
        name = child.tag.rpartition("}")[2]
        if name in _CODES:
            source.leave_out("inline codes")
            breaks_line = {"lb", "xlf:lb"} & {child.get(key) for key in ("type", "ctype", "subType")}
            pieces.append("\n" if breaks_line else "")
        elif name != "cp":  # XLIFF 2 writes control characters so.
            pieces.append(text_of(child, source))
        pieces.append(child.tail or "")
    return "".join(pieces)
