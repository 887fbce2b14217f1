"""Sequence-to-sequence and causal models that continue a prompt."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig, StoppingCriteriaList

from evalstudio.annotations.answers import Answer
from evalstudio.core.text.languages import language_code
from evalstudio.runners.huggingface.loading import Checkpoint, running
from evalstudio.runners.runner import ModelError, TextGenerator

_USUAL_LIMIT = 256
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

    def generate(self, prompts: Sequence[str], max_tokens: int | None, beams: int) -> list[Answer]:
        """A prompt is never cut to fit: one that is too long gets an empty answer, with a note."""
        encoded = [self._encode(prompt) for prompt in prompts]
        usual_limit = min(max_tokens or _USUAL_LIMIT, self._longest_output // (2 if self.causal else 1))
        room = self._longest_input - (usual_limit if self.causal else 0)
        limits = {
            index: usual_limit if max_tokens else self._grown(usual_limit, len(ids))
            for index, ids in enumerate(encoded)
            if len(ids) <= room
        }
        answers: dict[int, Answer] = {}
        for limit in set(limits.values()):
            alike = [index for index in limits if limits[index] == limit]
            answers |= zip(
                alike, self._generate_batch([encoded[i] for i in alike], limit, beams), strict=True
            )
        too_long = Answer(texts=("",), note=f"Not answered: the prompt is longer than {room:,} tokens.")
        return [answers.get(index, too_long) for index in range(len(prompts))]

    def _grown(self, limit: int, prompt_length: int) -> int:
        while limit < _GROWTH * prompt_length:
            limit *= 2
        return min(limit, self._longest_output - (prompt_length if self.causal else 0))

    def _encode(self, prompt: str) -> list[int]:
        if self.kind != "chat":
            return list(self.tokenizer(prompt, split_special_tokens=True).input_ids)
        template = self.tokenizer.get_chat_template()
        encoded = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}],
            chat_template=_ASKS_DATE.sub(lambda call: repr(_TEMPLATE_DATE.strftime(call[2])), template),
            add_generation_prompt=True,
            # Whatever looks like a special token in the user's text is only text.
            sanitize_control_tokens=True,
            # A model's thinking aloud would be scored as its answer.
            enable_thinking=False,
        )
        return list(encoded.input_ids)

    def _decode(self, ids: Any) -> str:
        return str(self.tokenizer.decode(ids, skip_special_tokens=True)).lstrip()

    def _generate_batch(self, inputs: list[list[int]], limit: int, beams: int) -> list[Answer]:
        side = "left" if self.causal else "right"
        batch = self.tokenizer.pad({"input_ids": inputs}, padding_side=side, return_tensors="pt")
        first = batch.input_ids.shape[1] if self.causal else 1
        # A model that only completes text would run on for ever, so its answer is its first line of text.
        one_line = self.kind == "completion"

        def line_ended(rows: Any, *_: Any, **__: Any) -> Any:
            return torch.tensor(["\n" in self._decode(row[first:]) for row in rows], device=rows.device)

        with running():
            rows = self.network.generate(
                **batch.to(self.network.device),
                max_new_tokens=limit,
                num_beams=beams,
                stopping_criteria=StoppingCriteriaList([line_ended] if one_line else []),
            )
        answers = []
        for row in rows[:, first:].tolist():
            text = self._decode(row)
            ended = not self._ends.isdisjoint(row) or (one_line and "\n" in text)
            text = text.partition("\n")[0] if one_line else text
            answers.append(
                Answer(texts=(text.strip(),), note="" if ended else f"Cut short at {limit:,} tokens.")
            )
        return answers
