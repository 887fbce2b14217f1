"""The ids that links hold. Files spell one id in several ways."""

import re
from urllib.parse import unquote

from evalstudio.core.datasets import NIL

_NO_LINK = frozenset({"", "_", "-"})
_NIL = re.compile(r"(?i:nil)|NIL[_-]?\d+|--NME--|<NIL>|CUI-less")
_WIKIDATA = re.compile(
    r"(?:(?:https?://)?(?:www\.|m\.)?wikidata\.org/(?:entity|wiki)/(?:Property:|Lexeme:)?|wd:|wikidata:)"
    r"([QPL]\d+)/?",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"https?://[^/]+/(?:.*[/#=])?([^/#=]+)/?")
_PAGE = re.compile(r"https?://[^/]*(?:wikipedia\.org/wiki|dbpedia\.org/(?:resource|page))/(.+)")
_PREFIXED = re.compile(r"[A-Za-z][\w.]*:(?![\s_/])(.+)")


def link_id(written: str) -> str:
    """The id as it is kept: `Q60` for its Wikidata address, `NIL` in any spelling, empty for no link."""
    written = written.strip()
    if written in _NO_LINK:
        return ""
    if _NIL.fullmatch(written):
        return NIL
    match = _WIKIDATA.fullmatch(written)
    return match[1].upper() if match else written


def bare_id(link: str) -> str:
    """Without the address or the prefix that names its knowledge base: `D003920` for `MESH:D003920`."""
    if match := _PAGE.fullmatch(link) or _ADDRESS.fullmatch(link):
        return unquote(match[1])
    return match[1] if (match := _PREFIXED.fullmatch(link)) else link


def same_link(one: str, other: str) -> bool:
    """Whether two ids are spellings of one, such as an address and its bare id. `A|B` is a set of two."""
    ones, others = (sorted(map(link_id, link.split("|")), key=bare_id) for link in (one, other))
    return len(ones) == len(others) and all(
        _spelling(a) in (_spelling(b), _spelling(bare_id(b)))
        or _spelling(bare_id(a)) == _spelling(b)
        or _folded_prefix(a) == _folded_prefix(b)
        for a, b in zip(ones, others, strict=True)
    )


def _folded_prefix(link: str) -> str:
    match = _PREFIXED.fullmatch(link)
    return link[: match.start(1)].casefold() + match[1] if match else link


def _spelling(link: str) -> str:
    return re.sub("[ :]", "_", unquote(re.sub(r"^https?://(?:www\.)?|/$", "", link)))
