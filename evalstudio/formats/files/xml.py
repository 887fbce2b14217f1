"""XML files, parsed with no entities expanded and nothing fetched."""

import re
from typing import TYPE_CHECKING, TypeAlias

from evalstudio.formats.files.source import Source

if TYPE_CHECKING:
    from lxml.etree import _Element

Element: TypeAlias = "_Element"
"""For annotations, so that lxml is imported only when a file is parsed."""

_ROOT = re.compile(
    r"(?>\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^>\[]|\[.*?\])*+>)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL
)


def root_name(source: Source) -> str:
    """The name of the first element, in lower case; empty if the file starts otherwise. Never raises."""
    root = _ROOT.match(source.head)
    return root[1].lower() if root else ""


def parse(source: Source) -> Element:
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


def line_of(element: Element) -> int:
    line: object = element.sourceline
    return line if isinstance(line, int) else 0
