"""Links as brat's normalisations, whose ids name their database: `N1 Reference T1 Wikipedia:534366`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote, unquote

from evalstudio.annotations.spans import Span
from evalstudio.core.link_ids import link_id

_NO_DATABASE = "id:"
"""We write it before an id that names no database."""


def with_normalisation(span: Span, field: str, arguments: Sequence[str]) -> Span:
    """A span's several normalisations are one link, with `|` between them, as in PubTator."""
    written = " ".join(arguments).removeprefix("Referent:")
    link = unquote(written[len(_NO_DATABASE) :]) if written.startswith(_NO_DATABASE) else written
    ids = {*dict(span.attributes).get(field, "").split("|"), link_id(link)} - {""}
    others = [pair for pair in span.attributes if pair[0] != field]
    return replace(span, attributes=tuple(sorted([*others, (field, "|".join(sorted(ids)))])))


def normalisation_ids(link: str) -> list[str]:
    return [
        f"Wikidata:{one}"
        if re.fullmatch(r"Q\d+", one)
        else one
        if re.fullmatch(r"(?!id:|Referent:)[\w.-]+:[^\s/]\S*", one)
        else _NO_DATABASE + re.sub(r"[\s%]", lambda match: quote(match[0]), one)
        for one in link.split("|")
    ]
