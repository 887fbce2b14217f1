"""Chains, which group the mentions of one entity."""

from dataclasses import dataclass
from operator import attrgetter

from evalstudio.annotations.kind import Kind, id_field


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


CHAINS = Kind("chains", Chain, "chain", order=attrgetter("number"))
