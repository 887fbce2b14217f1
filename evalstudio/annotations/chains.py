"""Chains, which group the mentions of one entity."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from evalstudio.annotations.kind import Kind, id_field
from evalstudio.annotations.spans import Span


@dataclass(frozen=True, slots=True)
class Chain:
    """What is known of a chain beyond its mentions, which point at it by `number`."""

    number: int
    name: str = ""
    type: str = ""
    key: str = ""
    """The chain's id in the file that it came from."""
    antecedents: tuple[int, ...] = ()
    """For split antecedents, the numbers of the chains that this one is the union of."""
    id: int = id_field()


def _mentions(answer: Any) -> dict[int, list[Span]]:
    """By their chain's id. A chain without a row of its own gets a negative one."""
    ids, mentions = {chain.number: chain.id for chain in answer.chains}, defaultdict(list)
    for span in answer.spans:
        if span.chain is not None:
            mentions[ids.get(span.chain, -1 - span.chain)].append(span)
    return mentions


CHAIN_TYPE = " type"
"""A chain's type is renamed as if it were the value of a field with this name, which nobody can type."""


def _respelt(chain: Chain, respell: Callable[[str, str], tuple[str, str]]) -> Chain:
    name, value = respell(CHAIN_TYPE, chain.type)
    return replace(chain, type=value) if name == CHAIN_TYPE and value != chain.type else chain


CHAINS = Kind("chains", Chain, "chain", order=attrgetter("number"), members=_mentions, respell=_respelt)
