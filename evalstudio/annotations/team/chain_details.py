"""Disputes about a chain's type and its split antecedents.

They are put as if they were values of fields. The gold's chain holds what was decided, and its
rejected values hold what was turned down.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import CHAIN_TYPE, Chain
from evalstudio.annotations.edits import unused_ids
from evalstudio.annotations.field_values import FIELD_VALUES, FieldValue
from evalstudio.annotations.team.disputes import Alternative, Dispute, with_rejection

ANTECEDENTS = " split antecedents"
"""Its value is the ids of the gold's chains, with spaces between them."""
_NONE = " "
"""Stands for no antecedents, so that this can be rejected too."""

_Opinions = dict[tuple[str, int], dict[str, str]]
"""By the detail and the gold chain's id, each annotator's value."""


def chain_detail(dispute: object) -> str:
    """CHAIN_TYPE or ANTECEDENTS if the dispute is about that, or else nothing."""
    if not isinstance(dispute, Dispute) or dispute.kind is not FIELD_VALUES:
        return ""
    name: str = dispute.options[0].annotation.field
    return name if name in (CHAIN_TYPE, ANTECEDENTS) else ""


def settle_details(
    answers: Mapping[str, Answer],
    gold: Answer,
    before: Answer,
    gold_ids: Mapping[str, Mapping[int, int]],
    by_majority: bool,
) -> tuple[Answer, list[Dispute]]:
    """The gold with what has been decided, and the disputes. `before` is the gold before it was chained."""
    own_types, disputes = {chain.id: chain.type for chain in before.chains}, []
    for (detail, chain), opinions in _opinions(answers, gold_ids).items():
        given = list(opinions.values())
        if len(values := sorted(dict.fromkeys(given), key=given.count, reverse=True)) < 2:
            continue
        options = tuple(
            Alternative(FieldValue(detail, value, chain), tuple(n for n in opinions if opinions[n] == value))
            for value in values
            if value != _NONE
        )
        dispute = Dispute(FIELD_VALUES, options, tuple(name for name in opinions if opinions[name] == _NONE))
        rejected = {v.value for v in gold.rejected_values if (v.field, v.subject) == (detail, chain)}
        left = [value for value in values if value not in rejected]
        if by_majority and not rejected and 2 * given.count(values[0]) > len(given):
            left = values[:1]
        if len(left) < 2:
            own = own_types.get(chain, "") if detail == CHAIN_TYPE else ""
            value = left[0].strip() if left else "" if own in rejected else own
            gold = with_detail(gold, dispute, value)
            dispute = replace(
                dispute, chosen=FieldValue(detail, value, chain) if value else None, decided=True
            )
        disputes.append(dispute)
    return gold, disputes


def with_detail(gold: Answer, dispute: Dispute, value: str) -> Answer:
    """The gold with this value for the chain, or none if it is empty, and with the others rejected."""
    asked: FieldValue = dispute.options[0].annotation
    numbers = {str(chain.id): chain.number for chain in gold.chains}

    def decided(chain: Chain) -> Chain:
        if asked.field == CHAIN_TYPE:
            return replace(chain, type=value)
        return replace(chain, antecedents=tuple(sorted(numbers[part] for part in value.split())))

    offered = {option.annotation.value for option in dispute.options} | set(_NONE * bool(dispute.absent))
    turned_down = offered - {value or _NONE}
    earlier = [v for v in gold.rejected_values if (v.field, v.subject) == (asked.field, asked.subject)]
    gold = replace(
        gold,
        chains=tuple(decided(chain) if chain.id == asked.subject else chain for chain in gold.chains),
        rejected_values=tuple(v for v in gold.rejected_values if v not in earlier or v.value in turned_down),
    )
    for other in sorted(turned_down.difference(each.value for each in earlier)):
        gold = with_rejection(gold, FIELD_VALUES, replace(asked, value=other, id=next(unused_ids(gold))))
    return gold


def _opinions(answers: Mapping[str, Answer], gold_ids: Mapping[str, Mapping[int, int]]) -> _Opinions:
    """Someone who gave a chain no type has no view on it."""
    opinions: _Opinions = defaultdict(dict)
    for name, answer in answers.items():
        for detail, chain, value in _details(answer, gold_ids[name]):
            if opinions[detail, chain].get(name, _NONE) == _NONE:
                opinions[detail, chain][name] = value
    return opinions


def _details(answer: Answer, gold_ids: Mapping[int, int]) -> Iterator[tuple[str, int, str]]:
    in_gold = {chain.number: gold_ids[chain.id] for chain in answer.chains if chain.id in gold_ids}
    for chain in (chain for chain in answer.chains if chain.number in in_gold):
        whole = in_gold[chain.number]
        parts = {in_gold[number] for number in chain.antecedents if number in in_gold} - {whole}
        yield ANTECEDENTS, whole, " ".join(map(str, sorted(parts))) if len(parts) > 1 else _NONE
        if chain.type:
            yield CHAIN_TYPE, whole, chain.type
