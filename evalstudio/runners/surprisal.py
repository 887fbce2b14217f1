"""The surprisal of sentences and of their tokens, from any runner's log-probabilities."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from evalstudio.annotations.readings import Reading, token_anchor
from evalstudio.core.bulk import in_bulk
from evalstudio.core.conditions import Condition
from evalstudio.core.conventions import Convention
from evalstudio.core.errors import InputError
from evalstudio.core.inspection import Position
from evalstudio.core.sequences import shared_length
from evalstudio.runners.boundaries import (
    Boundary,
    boundary_before,
    boundary_bits,
    ends_in_word,
    has_spaced_script,
    widest,
)
from evalstudio.runners.runner import LanguageModel, ModelError, TokenClass, TokenizedText, TokenQuery


@dataclass(frozen=True, slots=True)
class ItemReadings:
    readings: tuple[Reading, ...]
    """One for each of the item's conditions."""
    too_long: str = ""
    """If one of them does not fit the model, the reason."""


@dataclass(frozen=True, slots=True)
class _Plan:
    """How one sentence is scored."""

    tokens: TokenizedText
    queries: dict[int, TokenQuery]
    counted: Sequence[int]
    problem: str = ""
    boundaries: dict[int, tuple[Boundary, TokenClass]] | None = None
    """By the index of the token that follows it, each word boundary and that token's class."""
    closing: dict[int, TokenQuery] = field(default_factory=dict)
    """The query for what follows the counted tokens, if a boundary there needs it."""

    @property
    def all_queries(self) -> dict[int, TokenQuery]:
        return self.queries | self.closing

    def boundary_surprisals(self) -> dict[int, float]:
        queries = self.all_queries
        return {
            index: boundary_bits(boundary, queries[index], following)
            for index, (boundary, following) in (self.boundaries or {}).items()
        }


def corrects_boundaries(model: LanguageModel, convention: Convention) -> bool:
    return convention.boundary == "corrected" and bool(model.token_classes)


def scoring_provenance(model: LanguageModel, convention: Convention) -> dict[str, str]:
    """Everything that scores under this convention depend on."""
    if model.masked:
        words = {"words": "rule"} if convention.masking == "within-word" else {}
        return {**model.provenance, "kind": "masked", **convention.settings(masked=True), **words}
    boundary = "corrected" if corrects_boundaries(model, convention) else "none"
    convention = replace(convention, start_token=model.start_token(convention), boundary=boundary)
    return {**model.provenance, "kind": "causal", **convention.settings(masked=False)}


@in_bulk()
def read_items(
    model: LanguageModel,
    items: Sequence[Sequence[Condition]],
    convention: Convention,
    *,
    read_last_mark: bool = True,
) -> list[ItemReadings]:
    """Score each condition of each item.

    Without `read_last_mark`, a whole sentence has no boundary after its closing punctuation, which spares
    the model a token.
    """
    tokenized = iter(model.tokenize([condition.text for item in items for condition in item], convention))
    plans = [
        _plan(model, item, [next(tokenized) for _ in item], convention, read_last_mark) for item in items
    ]
    queries = [query for item in plans for plan in item for query in plan.all_queries.values()]
    model.log_probabilities(queries, convention.top)
    reasons = (next(filter(None, (_too_long(model, p.tokens) for p in item)), "") for item in plans)
    return list(map(ItemReadings, (_readings(item, convention) for item in plans), reasons))


def inspect_texts(
    model: LanguageModel, texts: Sequence[str], convention: Convention
) -> list[tuple[Position, ...]]:
    """Each token of each text, with what the model expected in its place."""
    tokenized = model.tokenize(texts, convention)
    for tokens in tokenized:
        if problem := _too_long(model, tokens):
            raise InputError(f"This text cannot be inspected: {problem}")
    whole = replace(convention, method="sentence")
    plans = [
        _plan_sentence(model, text, tokens, tokens.in_text, whole, False)
        for text, tokens in zip(texts, tokenized, strict=True)
    ]
    _match_boundaries([Condition(text) for text in texts], plans)
    for plan in plans:
        for query in plan.queries.values():
            query.wants_distribution = True
    model.log_probabilities([query for plan in plans for query in plan.all_queries.values()], convention.top)
    return [tuple(_positions(model, plan)) for plan in plans]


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
    read_last_mark: bool,
) -> list[_Plan]:
    first_difference = shared_length([tokens.ids for tokens in tokenized])
    targets = list(map(_target_tokens, conditions, tokenized))
    prefixes = {c.text[: c.target[0]].rstrip() for c in conditions if c.target}
    if all(targets) and len(prefixes) == 1:
        # A token may straddle the target's edge in one sentence only: all must start from the same place.
        start = min(first_difference, *(target[0] for target in targets))
        targets = [range(start, target[-1] + 1) for target in targets]
    plans = []
    for condition, whole, target in zip(conditions, tokenized, targets, strict=True):
        counted = target if convention.method == "target" else whole.in_text
        tokens = whole if model.masked or not counted else replace(whole, ids=whole.ids[: counted[-1] + 1])
        if problem := _problem(model, tokens, counted, target, convention):
            plans.append(_Plan(tokens, {}, (), problem))
            continue
        plan = _plan_sentence(model, condition.text, whole, counted, convention, read_last_mark)
        if (entropy_at := counted[0] if convention.method == "target" else first_difference) in plan.queries:
            plan.queries[entropy_at].wants_distribution = True
        plans.append(replace(plan, tokens=tokens))
    if convention.method == "target" and len(prefixes) == 1:
        # After one context, targets that begin differently (", who" and " who") can take nothing for granted.
        openings = [(plan.boundaries, plan.counted[0]) for plan in plans if plan.boundaries is not None]
        if len({boundaries.get(first, [()])[0] for boundaries, first in openings}) > 1:
            for boundaries, first in openings:
                boundaries.pop(first, None)
    _match_boundaries(conditions, plans)
    return plans


def _match_boundaries(conditions: Sequence[Condition], plans: Sequence[_Plan]) -> None:
    """Ask for the same boundary wherever an item's sentences are compared.

    Otherwise "hunted" would be more surprising before a space than before a comma, which the model has yet to
    see. Such places are the end of one region, and the point after the same tokens.
    """
    by_number = {number: plan.boundaries for number, plan in enumerate(plans) if plan.boundaries}
    compared: dict[object, list[tuple[int, int]]] = {}
    for number, boundaries in by_number.items():
        condition, tokens = conditions[number], plans[number].tokens
        first = tokens.in_text[0]
        for index in boundaries:
            if index > first:
                compared.setdefault(tokens.ids[:index], []).append((number, index))
        if condition.regions:
            anchors = [token_anchor(condition.text, tokens.extents[index][0]) for index in tokens.in_text]
            for name, _, end in condition.regions:
                if before := bisect_left(anchors, end):
                    compared.setdefault(name, []).append((number, first + before))
    # An empty region makes two ends one place, so a change can call for another.
    groups, changed = [places for places in compared.values() if len(places) > 1], True
    while changed:
        changed = False
        for places in groups:
            asked = {by_number[number].get(index, ((),))[0] for number, index in places}
            if len(asked) == 1:
                continue
            changed, boundary = True, widest(asked)
            for number, index in places:
                if (old := by_number[number].pop(index, None)) and boundary:
                    by_number[number][index] = (boundary, old[1])


def _plan_sentence(
    model: LanguageModel,
    text: str,
    tokens: TokenizedText,
    counted: Sequence[int],
    convention: Convention,
    read_last_mark: bool,
) -> _Plan:
    if model.masked or not counted:
        return _Plan(tokens, token_queries(model, tokens, counted), counted)
    # A causal model has read the context anyway, and its surprisal there is worth showing.
    first, stop = tokens.in_text[0], counted[-1] + 1
    if not corrects_boundaries(model, convention):
        return _Plan(tokens, token_queries(model, tokens, range(first, stop)), counted)
    closed = read_last_mark or convention.method == "target" or ends_in_word(text)
    boundaries = _boundaries(model, text, tokens, range(first, stop + closed))
    # At the text's end only classes are wanted, so any token will do.
    padded = replace(tokens, ids=(*tokens.ids, 0))
    queries = token_queries(model, padded, range(first, stop + (stop in boundaries)))
    for index in boundaries:
        queries[index].wants_classes = True
    closing = {stop: queries.pop(stop)} if stop in boundaries else {}
    return _Plan(tokens, queries, counted, "", boundaries, closing)


def _boundaries(
    model: LanguageModel, text: str, tokens: TokenizedText, indices: range
) -> dict[int, tuple[Boundary, TokenClass]]:
    """The word boundaries before these tokens. The index after the last token stands for the text's end."""
    spaced, classes, boundaries = has_spaced_script(text), model.token_classes, {}
    for index in indices:
        is_end = index > tokens.in_text[-1]
        following = TokenClass.END if is_end else classes[tokens.ids[index]]
        previous_end = None if index == tokens.in_text[0] else tokens.extents[index - 1][1]
        start = len(text) if is_end else tokens.extents[index][0]
        if index and (boundary := boundary_before(text, previous_end, start, following, spaced=spaced)):
            boundaries[index] = (boundary, following)
    return boundaries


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


def _positions(model: LanguageModel, plan: _Plan) -> Iterator[Position]:
    at_boundary = plan.boundary_surprisals()
    for index in plan.tokens.in_text:
        query = plan.queries.get(index)
        position = Position(*plan.tokens.extents[index], surprisal_bits(query) if query else None)
        if spread := query and query.distribution:
            likeliest = tuple((model.spell(token), math.exp(value)) for token, value in spread.alternatives)
            position = replace(
                position, entropy=spread.entropy, certainty=spread.certainty, alternatives=likeliest
            )
        before, after = at_boundary.get(index, 0.0), at_boundary.get(index + 1, 0.0)
        yield replace(position, boundary_before=before, boundary_after=after)


def _readings(plans: Sequence[_Plan], convention: Convention) -> tuple[Reading, ...]:
    surprisal_by_input: dict[object, float] = {}
    readings = []
    for plan in plans:
        if plan.problem:
            readings.append(Reading(None, problem=plan.problem))
            continue
        bits = {index: surprisal_bits(query) for index, query in plan.queries.items()}
        counted = [bits[index] for index in plan.counted if index in bits]
        at_boundary = plan.boundary_surprisals()
        surprisal = math.fsum(counted)
        if convention.method == "target":
            correction = at_boundary.get(plan.counted[-1] + 1, 0.0) - at_boundary.get(plan.counted[0], 0.0)
            surprisal = max(0.0, surprisal + correction)
        surprisal /= len(counted) if convention.reduction == "mean" else 1
        ending = (plan.boundaries or {}).get(plan.counted[-1] + 1, [()])[0]
        # Sentences that the model cannot tell apart tie exactly, whichever batches they fell into.
        surprisal = surprisal_by_input.setdefault((plan.tokens.ids, tuple(plan.counted), ending), surprisal)
        spread = next((query.distribution for query in plan.queries.values() if query.distribution), None)
        # A millionth of a bit is below what float32 can tell, and halves what a project stores.
        tokens = tuple(
            (*plan.tokens.extents[index], round(bits[index], 6) if index in bits else None)
            for index in plan.tokens.in_text
        )
        entropy, certainty = (spread.entropy, spread.certainty) if spread else (None, None)
        edges = () if plan.boundaries is None else (*plan.tokens.in_text, plan.tokens.in_text[-1] + 1)
        boundaries = tuple(round(at_boundary.get(index, 0.0), 6) for index in edges)
        readings.append(Reading(surprisal, entropy, certainty, tokens, boundaries=boundaries))
    return tuple(readings)
