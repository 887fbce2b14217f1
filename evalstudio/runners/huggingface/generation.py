"""Sequence-to-sequence and causal models that continue a prompt."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    GenerationConfig,
    LogitsProcessorList,
    StoppingCriteriaList,
)

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.not_scored import unanswerable
from evalstudio.core.text.languages import language_code
from evalstudio.runners.huggingface.continuation import continue_prompts
from evalstudio.runners.huggingface.loading import Checkpoint, running
from evalstudio.runners.huggingface.optimised_pass import OptimisedPass
from evalstudio.runners.huggingface.sampling import Sampler
from evalstudio.runners.huggingface.verification import verified_pass
from evalstudio.runners.prompts import USUAL_LIMIT, Decoding, FilledPrompt
from evalstudio.runners.runner import ModelError, TextGenerator

_MOST_ROWS = 40
_GROWTH = 3
"""An automatic limit doubles until it is this many times the prompt's length, if the model has room."""
_TEMPLATE_DATE = date(2025, 1, 1)
"""For chat templates that tell the model the date, whose outputs would otherwise change from day to day."""
_ASKS_DATE = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


class TransformersGenerator(TextGenerator):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._config = checkpoint.config
        self.causal = not getattr(self._config, "is_encoder_decoder", False)
        if self.causal and checkpoint.is_masked():
            raise ModelError(f"{checkpoint.name} is a masked model, which writes no text. Choose another.")
        self.tokenizer = checkpoint.tokenizer(offsets=False)
        if getattr(self.tokenizer, "src_lang", None):
            raise ModelError(
                f"{checkpoint.name} is steered by language codes, not by a prompt, which is not supported. "
                "Run it elsewhere and import its output."
            )
        auto_class = AutoModelForCausalLM if self.causal else AutoModelForSeq2SeqLM
        self.network = checkpoint.network(auto_class, "a model that writes text")
        if self.causal:
            checkpoint.require_causal(self.network, self.tokenizer)
        self._longest_input = checkpoint.context(self.tokenizer, self.network, "encoder")
        self._longest_output = checkpoint.context(self.tokenizer, self.network, "decoder")
        chats = self.causal and bool(self.tokenizer.chat_template)
        self.kind = "chat" if chats else "completion" if self.causal else "seq2seq"
        self.provenance = {**checkpoint.provenance(), "kind": self.kind}
        ends = self.network.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id} - {None}
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token
        self.network.generation_config = self._plain_decoding(self.network.generation_config)

    @cached_property
    def optimised(self) -> OptimisedPass | None:
        optimised = verified_pass(self.network, self.tokenizer, self._longest_input, masked=False)
        return optimised if optimised and optimised.deepest_tree else None

    def _plain_decoding(self, given: Any) -> Any:
        """Of a model's own settings, only how its outputs begin and end. `generate` would inherit all
        the rest: penalties, banned words, least lengths, and an end forced on what was cut short."""
        padding = [given.pad_token_id]
        return GenerationConfig(
            bos_token_id=given.bos_token_id,
            decoder_start_token_id=given.decoder_start_token_id,
            forced_bos_token_id=given.forced_bos_token_id,
            eos_token_id=sorted(self._ends) or None,
            pad_token_id=self.tokenizer.pad_token_id,
            # Marian's padding was added after training, and has a score that means nothing.
            bad_words_ids=[padding] if padding in (given.bad_words_ids or ()) else None,
        )

    def translation_prompt(self, language: str) -> str:
        if self._config.model_type == "marian":
            # A model for several languages picks one by itself unless the text begins with a code.
            codes = self.tokenizer.supported_language_codes
            if len(codes) < 2:
                return "{text}"
            named = [code for code in codes if code == f">>{language}<<"]
            named = named or [code for code in codes if language_code(code) == language]
            return f"{named[0]} {{text}}" if len(named) == 1 else ""
        known = getattr(self._config, "task_specific_params", None) or {}
        fitting = [
            task["prefix"]
            for name, task in known.items()
            if name.startswith("translation_") and name.endswith(f"_to_{language}") and "prefix" in task
        ]
        return f"{fitting[0]}{{text}}" if len(fitting) == 1 else ""

    def generate(self, prompts: Sequence[FilledPrompt], decoding: Decoding) -> list[Answer]:
        """A prompt is never cut to fit: one that is too long is `unanswerable`."""
        usual_limit = min(
            decoding.max_tokens or USUAL_LIMIT, self._longest_output // (2 if self.causal else 1)
        )
        room = self._longest_input - (usual_limit if self.causal else 0)
        reserved = f", and {usual_limit:,} more are kept for the reply" * self.causal
        answers = [unanswerable(f"the prompt is longer than {room:,} tokens{reserved}")] * len(prompts)
        encoded = [self._encode(prompt) for prompt in prompts]
        alike = defaultdict(list)
        for index, ids in enumerate(encoded):
            if len(ids) <= room:
                limit = usual_limit if decoding.max_tokens else self._grown(usual_limit, len(ids))
                alike[limit, self.causal and not self._chats(prompts[index])].append(index)
        for (limit, completion), indices in alike.items():
            rows = [(index, sample) for index in indices for sample in range(decoding.samples)]
            outputs = []
            for first in range(0, len(rows), _MOST_ROWS):
                batch = rows[first : first + _MOST_ROWS]
                seeds = [decoding.seed_of(prompts[index], sample) for index, sample in batch]
                inputs = [encoded[index] for index, _ in batch]
                outputs += self._generate_batch(inputs, seeds, limit, decoding, completion)
            for place, index in enumerate(indices):
                texts, ended = zip(*outputs[place * decoding.samples :][: decoding.samples], strict=True)
                answers[index] = Answer(
                    texts=texts, note="" if all(ended) else f"Cut short at {limit:,} tokens."
                )
        return answers

    def sent(self, prompt: FilledPrompt) -> str:
        return str(self.tokenizer.decode(self._encode(prompt)))

    def _grown(self, limit: int, prompt_length: int) -> int:
        while limit < _GROWTH * prompt_length:
            limit *= 2
        return min(limit, self._longest_output - (prompt_length if self.causal else 0))

    def _chats(self, prompt: FilledPrompt) -> bool:
        return prompt.chat and self.kind == "chat"

    def _encode(self, prompt: FilledPrompt) -> list[int]:
        if not self._chats(prompt):
            return list(self.tokenizer(prompt.plain(), split_special_tokens=True).input_ids)
        template = self.tokenizer.get_chat_template()
        try:
            encoded = self.tokenizer.apply_chat_template(
                prompt.messages(),
                chat_template=_ASKS_DATE.sub(lambda call: repr(_TEMPLATE_DATE.strftime(call[2])), template),
                add_generation_prompt=True,
                # Whatever looks like a special token in the user's text is only text.
                sanitize_control_tokens=True,
                # A model's thinking aloud would be scored as its answer.
                enable_thinking=False,
            )
        except TemplateError as error:
            raise ModelError(f"The model's chat template refuses this prompt: {error}") from None
        return list(encoded.input_ids)

    def _decode(self, ids: Sequence[int], before: Sequence[int]) -> str:
        """Decoded after the prompt's last tokens, since SentencePiece drops a space that begins a text."""
        start = self.tokenizer.decode(before, skip_special_tokens=True)
        whole = self.tokenizer.decode([*before, *ids], skip_special_tokens=True)
        if whole.startswith(start):
            return str(whole[len(start) :])
        return str(self.tokenizer.decode(ids, skip_special_tokens=True))

    def _generate_batch(
        self, inputs: list[list[int]], seeds: list[int], limit: int, decoding: Decoding, completion: bool
    ) -> list[tuple[str, bool]]:
        """Each row's text, and whether it ended by itself."""

        def output(row: int, tokens: list[int]) -> tuple[str, bool]:
            text = self._decode(tokens, inputs[row][-2:] if completion else [])
            text, stopped = decoding.until_stop(text, completion)
            return text, stopped or not self._ends.isdisjoint(tokens)

        def has_ended(row: int, tokens: list[int]) -> bool:
            return output(row, tokens)[1] if completion or decoding.stop else tokens[-1] in self._ends

        def choose(row: int, logits: Any) -> int:
            return samplers[row].draw(logits) if decoding.temperature else int(logits.argmax())

        samplers = [Sampler(decoding, seed) for seed in seeds]
        optimised = self.optimised if self.causal and decoding.beams == 1 and all(inputs) else None
        with running():
            if optimised and max(map(len, inputs)) + limit <= optimised.deepest_tree:
                written = continue_prompts(optimised, list(map(tuple, inputs)), limit, choose, has_ended)
            else:
                written = self._generate_padded(inputs, limit, decoding.beams, choose, has_ended)
        return [output(row, tokens) for row, tokens in enumerate(written)]

    def _generate_padded(
        self,
        inputs: list[list[int]],
        limit: int,
        beams: int,
        choose: Callable[[int, Any], int],
        has_ended: Callable[[int, list[int]], bool],
    ) -> list[list[int]]:
        """As `continue_prompts`, by transformers' own loop, which suits every model and can search beams."""
        side = "left" if self.causal else "right"
        batch = self.tokenizer.pad({"input_ids": inputs}, padding_side=side, return_tensors="pt")
        first = batch.input_ids.shape[1] if self.causal else 1

        def only_chosen(_: Any, scores: Any) -> Any:
            chosen = [[choose(row, logits)] for row, logits in enumerate(scores)]
            return torch.full_like(scores, -torch.inf).scatter_(
                1, torch.tensor(chosen, device=scores.device), 0.0
            )

        def ended(rows: Any, *_: Any, **__: Any) -> Any:
            # A beam search asks about several candidates for each input.
            each, written = len(rows) // len(inputs), enumerate(rows[:, first:].tolist())
            return torch.tensor([has_ended(n // each, tokens) for n, tokens in written], device=rows.device)

        rows = self.network.generate(
            **batch.to(self.network.device),
            max_new_tokens=limit,
            num_beams=beams,
            logits_processor=LogitsProcessorList([only_chosen] if beams == 1 else []),
            stopping_criteria=StoppingCriteriaList([ended]),
        )
        return list(rows[:, first:].tolist())
