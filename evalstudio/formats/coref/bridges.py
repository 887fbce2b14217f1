"""CorefUD's `Bridge=e1<e2:part`, as a relation from a mention of e2 to a mention of e1.

The file names only the antecedent's chain. The relation ends at that chain's nearest earlier mention, or
else at its first.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote, unquote

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span
from evalstudio.formats.coref.documents import Losses
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.read_relations import RelationCollector, relation_values

BRIDGE = "bridging"
"""The label of a link without a type."""

_RESERVED = re.compile(r"[,|=<%\s]")


def _by_chain(spans: Sequence[Span]) -> dict[int | None, list[Span]]:
    mentions = defaultdict(list)
    for span in spans:
        mentions[span.chain].append(span)
    return mentions


def _antecedent(anaphor: Span, mentions: Sequence[Span]) -> Span:
    earlier = (span for span in reversed(mentions) if span.start <= anaphor.start and span is not anaphor)
    return next(earlier, mentions[0])


def with_bridges(answer: Answer, links: Sequence[tuple[str, int]], source: Source) -> Answer:
    """Each link comes with the index of its word."""
    by_number, relations = _by_chain(answer.spans if links else ()), RelationCollector()
    mentions = {chain.key: by_number[chain.number] for chain in answer.chains}
    for link, node in links:
        chains, _, label = link.partition(":")
        antecedent, _, own = chains.partition("<")
        here = [span for span in mentions.get(own, ()) if node in span.words]
        if not (here and mentions.get(antecedent)):
            # A system often copies the column from its input, and numbers the chains afresh.
            source.leave_out("bridging links whose chains are not there")
            continue
        anaphor = next((span for span in here if span.words[0] == node), here[-1])
        relations.add(anaphor, _antecedent(anaphor, mentions[antecedent]), unquote(label) or BRIDGE)
    return relations.added_to(answer)


def bridge_links(
    answer: Answer, first_nodes: Mapping[int, int], keys: Mapping[int | None, str], losses: Losses
) -> Iterator[tuple[int, str]]:
    """Each relation as a link, with its word's index. `first_nodes` has the written mentions', by id."""
    spans = {span.id: span for span in answer.spans if span.id in first_nodes}
    mentions, values = _by_chain(list(spans.values())), relation_values(answer)
    kept = [each for each in answer.relations if each.source in spans and each.target in spans]
    losses["Relations left out with their mentions"] += len(answer.relations) - len(kept)
    for relation in sorted(kept, key=lambda each: (spans[each.target].chain or 0, each.label)):
        source, target = spans[relation.source], spans[relation.target]
        losses["Relations that will read back as ending at another mention of the same chain"] += (
            _antecedent(source, mentions[target.chain]) is not target
        )
        losses["Relations whose note or fields were left out"] += bool(relation.note or values[relation.id])
        label = _RESERVED.sub(lambda character: quote(character[0]), relation.label)
        suffix = "" if label in ("", BRIDGE) else f":{label}"
        yield first_nodes[source.id], f"{keys[target.chain]}<{keys[source.chain]}{suffix}"
