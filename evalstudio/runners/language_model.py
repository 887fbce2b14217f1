"""Causal and masked language models: surprisal, alternatives and perplexity."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
)

from evalstudio.annotations.readings import Reading
from evalstudio.core.errors import InputError
from evalstudio.core.inspection import Perplexity, Position
from evalstudio.core.items import Extent
from evalstudio.core.pairs import Convention, Sentence
from evalstudio.core.progress import Progress, silent
from evalstudio.core.sequences import shared_length
from evalstudio.core.text.tokens import tokenize
from evalstudio.runners.fast import DEEPEST_TREE, FastPath
from evalstudio.runners.loading import Checkpoint, running
from evalstudio.runners.matmul import onednn_pays
from evalstudio.runners.model_cache import ModelError
from evalstudio.runners.queries import Query, answer_plainly
from evalstudio.runners.runner import signature
from evalstudio.runners.start_tokens import StartTokens
from evalstudio.runners.words import word_numbers

TOLERANCE = 0.0005
"""How far, in nats, the fast path may be from a plain pass on any token of the check."""
_SHORT = 44
"""Tokens in the longest input of the check at loading. A longer check waits until a longer text comes."""


@dataclass(frozen=True, slots=True)
class _Tokens:
    """A text as the model sees it."""

    ids: tuple[int, ...]
    extents: Sequence[Extent]
    words: Sequence[int | None]
    """A number for each token. A masked token is hidden together with the later ones of its number."""
    own: Sequence[int]
    """The indices of the text's own tokens, as against those put around it."""


class LanguageModel:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.masked, config = checkpoint.is_masked(), checkpoint.config
        known = self.masked or type(config) in MODEL_FOR_CAUSAL_LM_MAPPING
        if getattr(config, "is_encoder_decoder", False) or not known:
            raise ModelError(f"{checkpoint.name} is a {config.model_type} model: neither causal nor masked.")
        self.tokenizer = checkpoint.tokenizer()
        if self.masked and self.tokenizer.mask_token_id is None:
            raise ModelError(f"The tokenizer of {checkpoint.name} has no mask token.")
        auto_class = AutoModelForMaskedLM if self.masked else AutoModelForCausalLM
        self.network = checkpoint.network(auto_class, "a language model")
        if not self.masked:
            checkpoint.require_causal(self.network, self.tokenizer)
        self.context = checkpoint.context(self.tokenizer, self.network)
        self._provenance = checkpoint.provenance()
        self._starts = StartTokens(checkpoint.name, self.tokenizer, config.get_text_config())
        self._vocabulary = len(self.network.get_input_embeddings().weight)
        self.fast = self._checked_fast_path(_SHORT) if checkpoint.precision == "float32" else None
        self._checked_long = self.masked

    def provenance(self, convention: Convention) -> dict[str, str]:
        """Everything that scores under this convention depend on."""
        if self.masked:
            words = {"words": "rule"} if convention.masking == "within-word" else {}
            return {**self._provenance, "kind": "masked", **convention.settings(masked=True), **words}
        convention = replace(convention, start_token=self._starts.spelling(convention))
        return {**self._provenance, "kind": "causal", **convention.settings(masked=False)}

    def read(self, pairs: Sequence[Sequence[Sentence]], convention: Convention) -> list[tuple[Reading, ...]]:
        """For each pair, a reading of each of its sentences."""
        encoded = iter(self._encode([sentence.text for pair in pairs for sentence in pair], convention))
        plans = [self._plan(pair, [next(encoded) for _ in pair], convention) for pair in pairs]
        self._answer(
            [query for plan in plans for one in plan for query in one.queries.values()], convention.top
        )
        return [_readings(plan, convention) for plan in plans]

    def inspect(self, texts: Sequence[str], convention: Convention) -> list[tuple[Position, ...]]:
        """Each token of each text, with what the model expected in its place."""
        encoded = self._encode(texts, convention)
        for tokens in encoded:
            if problem := self._too_long(tokens):
                raise InputError(f"This text cannot be inspected: {problem}")
        asked = [self._queries(tokens, tokens.own) for tokens in encoded]
        queries = [query for found in asked for query in found.values()]
        for query in queries:
            query.wants_spread = True
        self._answer(queries, convention.top)
        return [
            tuple(self._position(tokens.extents[index], found.get(index)) for index in tokens.own)
            for tokens, found in zip(encoded, asked, strict=True)
        ]

    def perplexities(
        self,
        texts: Sequence[str],
        convention: Convention,
        window: int = 0,
        stride: int = 0,
        progress: Progress = silent,
    ) -> list[Perplexity]:
        """Each token is predicted once. A window moves over a long text by `stride`, or by half."""
        window = window or min(self.context, 2048)
        stride = stride or window // 2
        if not 4 <= window <= self.context or not 0 < stride < window:
            remedy = f"Choose a window of 4 to {self.context} tokens, and a stride below it."
            raise InputError(f"A window of {window} cannot move by {stride}", remedy=remedy)
        settings = {**self.provenance(convention), "window": str(window), "stride": str(stride)}
        encoded = self._encode(texts, convention)
        # The unknown token is easy to predict, so a model would seem best at the script that it cannot read.
        unknown = self.tokenizer.unk_token_id
        if skipped := sum(tokens.ids[index] == unknown for tokens in encoded for index in tokens.own):
            settings["unknown_tokens"] = f"{skipped} left out"
        idle = ("method", "reduction", "ties", "top")
        signed = signature({name: value for name, value in settings.items() if name not in idle})
        bits, counts = [0.0] * len(texts), [0] * len(texts)
        waiting: list[tuple[int, Query]] = []

        def settle() -> None:
            self._answer([query for _, query in waiting], 0)
            for index, query in waiting:
                bits[index] += _bits(query)
                counts[index] += 1
            waiting.clear()

        total = sum(len(tokens.own) for tokens in encoded)
        for index, tokens in enumerate(encoded):
            for part, indices in self._windows(tokens, window, stride):
                queries = self._queries(part, indices).values()
                waiting += [(index, query) for query in queries if query.token != unknown]
                if len(waiting) > (200 if self.masked else 2000):
                    progress(sum(counts), total, "Predicting tokens")
                    settle()
        settle()
        return [Perplexity(*found, signed) for found in zip(bits, counts, strict=True)]

    def _windows(self, tokens: _Tokens, window: int, stride: int) -> Iterator[tuple[_Tokens, Sequence[int]]]:
        """Stretches of a text that fit the window, each with the indices of the tokens to predict in it."""
        length = len(tokens.ids)
        if length <= window:
            yield tokens, tokens.own
            return
        # Every window has the special tokens that the model was never trained without.
        first = tokens.own[0] if self.masked or self._starts.added else 0
        last = tokens.own[-1] + 1
        closing = range(last, length) if self.masked else ()
        room = window - first - len(closing)
        step = min(stride, room)
        done = tokens.own[0]
        while done < last:
            # A masked model has context on both sides.
            ahead = (room - step) // 2 if self.masked else 0
            end = min(last, max(done + step + ahead, first + room))
            upto = last if end == last else end - ahead
            kept = [*range(first), *range(max(first, end - room), end), *closing]
            part = _Tokens(tuple(tokens.ids[i] for i in kept), (), [tokens.words[i] for i in kept], ())
            shift = max(0, end - room - first)
            yield part, range(done - shift, upto - shift)
            done = upto

    def _encode(self, texts: Sequence[str], convention: Convention) -> list[_Tokens]:
        if not texts:
            return []
        space = " " if convention.space == "yes" and not self.masked else ""
        batch = self.tokenizer(
            [space + text for text in texts],
            add_special_tokens=self.masked or convention.start == "tokenizer",
            # Whatever looks like a special token in the user's text is only text.
            split_special_tokens=True,
        )
        lead = () if self.masked else self._starts.ids(convention)
        by_word = self.masked and convention.masking == "within-word"
        encoded = []
        for text, encoding in zip(texts, batch.encodings, strict=True):
            extents = [
                (max(0, start - len(space)), max(0, end - len(space))) for start, end in encoding.offsets
            ]
            own = [index for index, part in enumerate(encoding.sequence_ids, len(lead)) if part is not None]
            ids = (*lead, *encoding.ids)
            words = word_numbers(text, tokenize(text), encoding) if by_word else range(len(ids))
            encoded.append(_Tokens(ids, [(0, 0)] * len(lead) + extents, words, own))
        return encoded

    def _queries(self, tokens: _Tokens, indices: Sequence[int]) -> dict[int, Query]:
        """A query for each of these tokens that can be predicted."""
        ids = tokens.ids
        if not self.masked:
            seen = ids[: max(indices, default=0)]
            return {index: Query(seen, index - 1, ids[index]) for index in indices if index}
        queries = {}
        for index in indices:
            end = index + 1
            while end < len(ids) and tokens.words[end] == tokens.words[index]:
                end += 1
            hidden = (*ids[:index], *[self.tokenizer.mask_token_id] * (end - index), *ids[end:])
            queries[index] = Query(hidden, index, ids[index])
        return queries

    def _plan(
        self, pair: Sequence[Sentence], encoded: list[_Tokens], convention: Convention
    ) -> list["_Plan"]:
        parting = shared_length([tokens.ids for tokens in encoded])
        targets = [_target_tokens(sentence, tokens) for sentence, tokens in zip(pair, encoded, strict=True)]
        if all(targets) and len({one.text[: one.target[0]].rstrip() for one in pair if one.target}) == 1:
            # A token may straddle the target's edge in one sentence only: all must start from the same place.
            start = min(parting, *(target[0] for target in targets))
            targets = [range(start, target[-1] + 1) for target in targets]
        plans = []
        for tokens, target in zip(encoded, targets, strict=True):
            counted = target if convention.method == "target" else tokens.own
            if not self.masked and counted:
                tokens = replace(tokens, ids=tokens.ids[: counted[-1] + 1])  # noqa: PLW2901
            if problem := self._problem(tokens, counted, target, convention):
                plans.append(_Plan(tokens, {}, (), problem))
                continue
            # A causal model has read the context anyway, and its surprisal there is worth showing.
            shown = counted if self.masked else range(tokens.own[0], counted[-1] + 1)
            plans.append(_Plan(tokens, self._queries(tokens, shown), counted))
        for plan in plans:
            index = plan.counted[0] if convention.method == "target" and plan.counted else parting
            if index in plan.queries:
                plan.queries[index].wants_spread = True
        return plans

    def _problem(
        self, tokens: _Tokens, counted: Sequence[int], target: Sequence[int], convention: Convention
    ) -> str:
        if not counted:
            return "the model finds no token to score"
        if any(
            tokens.ids[index] == self.tokenizer.unk_token_id for index in target if index < len(tokens.ids)
        ):
            return "the model's vocabulary cannot spell the target"
        if max(tokens.ids) >= self._vocabulary:
            return "the tokenizer gives a token that the model lacks"
        if not self.masked and counted[0] == 0 and (convention.method == "target" or len(counted) == 1):
            return "nothing precedes the first token, so it needs a start token"
        return self._too_long(tokens)

    def _too_long(self, tokens: _Tokens) -> str:
        length = len(tokens.ids)
        return (
            f"it has {length:,} tokens, and the model takes {self.context:,}" if length > self.context else ""
        )

    def _position(self, extent: Extent, query: Query | None) -> Position:
        if query is None or query.spread is None:
            return Position(*extent, None)
        spread = query.spread
        alternatives = tuple((self._spell(token), math.exp(value)) for token, value in spread.alternatives)
        return Position(*extent, _bits(query), spread.entropy, spread.certainty, alternatives)

    def _spell(self, token: int) -> str:
        text: str = self.tokenizer.decode([token])
        # Part of a character decodes to nothing legible, so it goes by its name in the vocabulary.
        name = str(self.tokenizer.convert_ids_to_tokens(token))
        return f"‹part of a character: {name}›" if "\ufffd" in text else text or name

    def _answer(self, queries: Sequence[Query], top: int) -> None:
        if self.fast and not self._checked_long and any(len(query.ids) > _SHORT for query in queries):
            # This shows an attention window that the configuration does not name.
            self.fast = None  # Frees its copy of the weights.
            self.fast, self._checked_long = self._checked_fast_path(DEEPEST_TREE), True
        with running():
            if self.fast:
                self.fast.answer(queries, top)
            else:
                answer_plainly(self.network, queries, top)

    def _checked_fast_path(self, longest: int) -> FastPath | None:
        """The fastest way that gives what a plain forward pass gives."""
        expected = self._check_queries(longest)
        with running():
            answer_plainly(self.network, expected, 0)
            for share in (True, False):
                for onednn in (True, False) if onednn_pays(self.network) else (False,):
                    queries = self._check_queries(longest)
                    try:
                        fast = FastPath(self.network, masked=self.masked, share=share, onednn=onednn)
                        fast.answer(queries, 0)
                    # Whatever an unfamiliar architecture raises, the next way is tried.
                    except Exception:
                        continue
                    both = zip(queries, expected, strict=True)
                    if all(abs(got.log_probability - want.log_probability) < TOLERANCE for got, want in both):
                        return fast
        return None

    def _check_queries(self, longest: int) -> list[Query]:
        """Inputs that branch and differ in length, some short enough for the narrowest window."""
        ordinary = sorted(set(range(min(self._vocabulary, 3000))) - set(self.tokenizer.all_special_ids))
        draw = random.Random(0).choices
        stem = draw(ordinary, k=3)
        lengths = (4, 4, 9) if self.masked else (4, 4, 6, 19, longest)
        inputs = [
            (*stem[: 1 + number % 3], *draw(ordinary, k=length))[: min(length, self.context)]
            for number, length in enumerate(lengths)
        ]
        return [
            Query(ids, position, ids[position - 1])
            for ids in inputs
            for position in range(1, len(ids))[-_SHORT:]
        ]


@dataclass(frozen=True, slots=True)
class _Plan:
    """How one sentence of a pair is scored."""

    tokens: _Tokens
    queries: dict[int, Query]
    counted: Sequence[int]
    problem: str = ""


def _target_tokens(sentence: Sentence, tokens: _Tokens) -> Sequence[int]:
    """The tokens that spell the target and the space before it; all of them, if there is no target."""
    if sentence.target is None:
        return tokens.own
    start, end = len(sentence.text[: sentence.target[0]].rstrip()), sentence.target[1]
    extents = ((index, *tokens.extents[index]) for index in tokens.own)
    # Some tokenizers give a lone space no width.
    return [
        index for index, first, last in extents if first < end and (last > start or first == last == start)
    ]


def _bits(query: Query) -> float:
    if math.isnan(query.log_probability):
        raise ModelError("The model gave no number. Its weights are damaged, or its precision is too low.")
    return max(0.0, -query.log_probability / math.log(2))


def _readings(plans: Sequence[_Plan], convention: Convention) -> tuple[Reading, ...]:
    readings: dict[Any, Reading] = {}
    found = []
    for plan in plans:
        if plan.problem:
            found.append(Reading(None, problem=plan.problem))
            continue
        bits = {index: _bits(query) for index, query in plan.queries.items()}
        counted = [bits[index] for index in plan.counted if index in bits]
        surprisal = math.fsum(counted) / (len(counted) if convention.reduction == "mean" else 1)
        spread = next((query.spread for query in plan.queries.values() if query.spread), None)
        # A millionth of a bit is below what float32 can tell, and halves what a project stores.
        tokens = tuple(
            (*plan.tokens.extents[index], round(bits[index], 6) if index in bits else None)
            for index in plan.tokens.own
        )
        entropy, certainty = (spread.entropy, spread.certainty) if spread else (None, None)
        reading = Reading(surprisal, entropy, certainty, tokens)
        # Sentences that the model cannot tell apart tie exactly, whichever batches they fell into.
        twin = readings.setdefault((plan.tokens.ids, tuple(plan.counted)), reading)
        found.append(replace(reading, surprisal=twin.surprisal))
    return tuple(found)
