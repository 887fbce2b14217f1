"""Chains from the links that annotation tools draw between spans."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.spans import Span, ordered, span_order
from evalstudio.formats.files.options import ReadOptions

LINKS = "links"
"""The key of `ReadOptions.columns` that names the kinds of relation which join mentions."""

_IDENTITY = re.compile(
    r"|(co-?ref|alias|equiv|ident|same|anaph|cataph|anteced|appos)[\w:-]*|ana|cata|pred|disc"
)


def joins_mentions(kind: str, options: ReadOptions) -> bool:
    """Whether a relation says that two mentions refer to the same thing. Bridging, for one, does not."""
    if chosen := options.columns.get(LINKS):
        return kind.casefold() in (name.strip().casefold() for name in chosen.split(","))
    return _IDENTITY.fullmatch(kind.casefold()) is not None


def chains_from_links(
    spans: Mapping[str, Span], links: Iterable[tuple[str, str]], named: Mapping[str, Chain] | None = None
) -> Answer:
    """Number the chains in the order of the text. `named` gives, by the id of a mention, its chain's name."""
    parents = {name: name for name in spans}

    def root(name: str) -> str:
        while parents[name] != name:
            parents[name] = parents[parents[name]]
            name = parents[name]
        return name

    for first, second in links:
        parents[root(first)] = root(second)
    groups: dict[str, list[str]] = {}
    for name in sorted(spans, key=lambda name: span_order(spans[name])):
        groups.setdefault(root(name), []).append(name)
    mentions: list[Span] = []
    chains = []
    for number, names in enumerate(groups.values(), 1):
        mentions += [replace(spans[name], chain=number) for name in names]
        kinds = {spans[name].label for name in names} - {""}
        chain = next((named[name] for name in names if named and name in named), Chain(number))
        chains.append(replace(chain, number=number, type=kinds.pop() if len(kinds) == 1 else ""))
    return Answer(spans=ordered(mentions), chains=tuple(chains))
