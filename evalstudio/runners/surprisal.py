"""The surprisal of sentences and of their tokens, from any runner's log-probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.readings import Reading
from evalstudio.core.conditions import Condition
from evalstudio.core.conventions import Convention
from evalstudio.core.errors import InputError
from evalstudio.core.inspection import Position
from evalstudio.core.items import Extent
from evalstudio.core.sequences import shared_length
from evalstudio.runners.runner import LanguageModel, ModelError, TokenizedText, TokenQuery


@dataclass(frozen=True, slots=True)
class _Plan:
    """How one sentence is scored."""

    tokens: TokenizedText
    queries: dict[int, TokenQuery]
    counted: Sequence[int]
    problem: str = ""


def scoring_provenance(model: LanguageModel, convention: Convention) -> dict[str, str]:
    """Everything that scores under this convention depend on."""
    if model.masked:
        words = {"words": "rule"} if convention.masking == "within-word" else {}
        return {**model.provenance, "kind": "masked", **convention.settings(masked=True), **words}
    convention = replace(convention, start_token=model.start_token(convention))
    return {**model.provenance, "kind": "causal", **convention.settings(masked=False)}


def read_conditions(
    model: LanguageModel, items: Sequence[Sequence[Condition]], convention: Convention
) -> list[tuple[Reading, ...]]:
    """For each item, a reading of each of its conditions."""
    tokenized = iter(model.tokenize([condition.text for item in items for condition in item], convention))
    plans = [_plan(model, item, [next(tokenized) for _ in item], convention) for item in items]
    queries = [query for item in plans for plan in item for query in plan.queries.values()]
    model.log_probabilities(queries, convention.top)
    return [_readings(item, convention) for item in plans]


def inspect_texts(
    model: LanguageModel, texts: Sequence[str], convention: Convention
) -> list[tuple[Position, ...]]:
    """Each token of each text, with what the model expected in its place."""
    tokenized = model.tokenize(texts, convention)
    for tokens in tokenized:
        if problem := _too_long(model, tokens):
            raise InputError(f"This text cannot be inspected: {problem}")
    by_text = [token_queries(model, tokens, tokens.in_text) for tokens in tokenized]
    queries = [query for by_index in by_text for query in by_index.values()]
    for query in queries:
        query.wants_distribution = True
    model.log_probabilities(queries, convention.top)
    return [
        tuple(_position(model, tokens.extents[index], by_index.get(index)) for index in tokens.in_text)
        for tokens, by_index in zip(tokenized, by_text, strict=True)
    ]


def token_queries(
    model: LanguageModel, tokens: TokenizedText, indices: Sequence[int]
) -> dict[int, TokenQuery]:
    """A query for each of these tokens that can be predicted."""
    ids = tokens.ids
    if model.mask_token is None:
        seen = ids[: max(indices, default=0)]
        return {index: TokenQuery(seen, index - 1, ids[index]) for index in indices if index}
    queries = {}
    for index in indices:
        end = index + 1
        while end < len(ids) and tokens.words[end] == tokens.words[index]:
            end += 1
        hidden = (*ids[:index], *[model.mask_token] * (end - index), *ids[end:])
        queries[index] = TokenQuery(hidden, index, ids[index])
    return queries


def surprisal_bits(query: TokenQuery) -> float:
    if math.isnan(query.log_probability):
        raise ModelError("The model gave no number. Its weights are damaged, or its precision is too low.")
    return max(0.0, -query.log_probability / math.log(2))


def _plan(
    model: LanguageModel,
    conditions: Sequence[Condition],
    tokenized: list[TokenizedText],
    convention: Convention,
) -> list[_Plan]:
    first_difference = shared_length([tokens.ids for tokens in tokenized])
    targets = list(map(_target_tokens, conditions, tokenized))
    prefixes = {c.text[: c.target[0]].rstrip() for c in conditions if c.target}
    if all(targets) and len(prefixes) == 1:
        # A token may straddle the target's edge in one sentence only: all must start from the same place.
        start = min(first_difference, *(target[0] for target in targets))
        targets = [range(start, target[-1] + 1) for target in targets]
    plans = []
    for tokens, target in zip(tokenized, targets, strict=True):
        counted = target if convention.method == "target" else tokens.in_text
        if not model.masked and counted:
            tokens = replace(tokens, ids=tokens.ids[: counted[-1] + 1])  # noqa: PLW2901
        if problem := _problem(model, tokens, counted, target, convention):
            plans.append(_Plan(tokens, {}, (), problem))
            continue
        # A causal model has read the context anyway, and its surprisal there is worth showing.
        shown = counted if model.masked else range(tokens.in_text[0], counted[-1] + 1)
        queries = token_queries(model, tokens, shown)
        if (entropy_at := counted[0] if convention.method == "target" else first_difference) in queries:
            queries[entropy_at].wants_distribution = True
        plans.append(_Plan(tokens, queries, counted))
    return plans


def _target_tokens(condition: Condition, tokens: TokenizedText) -> Sequence[int]:
    """The tokens that spell the target and the space before it; all of them, if there is no target."""
    if condition.target is None:
        return tokens.in_text
    start, end = len(condition.text[: condition.target[0]].rstrip()), condition.target[1]
    extents = ((index, *tokens.extents[index]) for index in tokens.in_text)
    # Some tokenizers give a lone space no width.
    return [
        index for index, first, last in extents if first < end and (last > start or first == last == start)
    ]


def _problem(
    model: LanguageModel,
    tokens: TokenizedText,
    counted: Sequence[int],
    target: Sequence[int],
    convention: Convention,
) -> str:
    if not counted:
        return "the model finds no token to score"
    if any(tokens.ids[index] == model.unknown_token for index in target if index < len(tokens.ids)):
        return "the model's vocabulary cannot spell the target"
    if max(tokens.ids) >= model.vocabulary_size:
        return "the tokenizer gives a token that the model lacks"
    if not model.masked and counted[0] == 0 and (convention.method == "target" or len(counted) == 1):
        return "nothing precedes the first token, so it needs a start token"
    return _too_long(model, tokens)


def _too_long(model: LanguageModel, tokens: TokenizedText) -> str:
    length = len(tokens.ids)
    return (
        f"it has {length:,} tokens, and the model takes {model.context:,}" if length > model.context else ""
    )


def _position(model: LanguageModel, extent: Extent, query: TokenQuery | None) -> Position:
    if query is None:
        return Position(*extent, None)
    if (spread := query.distribution) is None:
        return Position(*extent, surprisal_bits(query))
    alternatives = tuple((model.spell(token), math.exp(value)) for token, value in spread.alternatives)
    return Position(*extent, surprisal_bits(query), spread.entropy, spread.certainty, alternatives)


def _readings(plans: Sequence[_Plan], convention: Convention) -> tuple[Reading, ...]:
    surprisal_by_input: dict[object, float] = {}
    readings = []
    for plan in plans:
        if plan.problem:
            readings.append(Reading(None, problem=plan.problem))
            continue
        bits = {index: surprisal_bits(query) for index, query in plan.queries.items()}
        counted = [bits[index] for index in plan.counted if index in bits]
        surprisal = math.fsum(counted) / (len(counted) if convention.reduction == "mean" else 1)
        # Sentences that the model cannot tell apart tie exactly, whichever batches they fell into.
        surprisal = surprisal_by_input.setdefault((plan.tokens.ids, tuple(plan.counted)), surprisal)
        spread = next((query.distribution for query in plan.queries.values() if query.distribution), None)
        # A millionth of a bit is below what float32 can tell, and halves what a project stores.
        tokens = tuple(
            (*plan.tokens.extents[index], round(bits[index], 6) if index in bits else None)
            for index in plan.tokens.in_text
        )
        entropy, certainty = (spread.entropy, spread.certainty) if spread else (None, None)
        readings.append(Reading(surprisal, entropy, certainty, tokens))
    return tuple(readings)
