"""Sequence-to-sequence and causal models that continue a prompt."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, StoppingCriteriaList

from evalstudio.core.answers import Answer
from evalstudio.runners.loading import Checkpoint, running
from evalstudio.runners.shelf import ModelError


class TextModel:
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
        self.provenance = checkpoint.provenance()
        self.context = checkpoint.context(self.tokenizer)
        chats = self.causal and bool(self.tokenizer.chat_template)
        self.kind = "chat" if chats else "completion" if self.causal else "seq2seq"
        ends = self.network.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id} - {None}
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token

    def own_prompt(self, language: str) -> str:
        """How a translation model expects to be asked for a language, if its configuration says."""
        if self._config.model_type == "marian":
            return "{text}"
        known = getattr(self._config, "task_specific_params", None) or {}
        fitting = [
            task["prefix"]
            for name, task in known.items()
            if name.startswith("translation_") and name.endswith(f"_to_{language}") and "prefix" in task
        ]
        return f"{fitting[0]}{{text}}" if len(fitting) == 1 else ""

    def write(self, prompts: Sequence[str], max_tokens: int, beams: int) -> list[Answer]:
        """A prompt is never cut to fit: one that is too long gets an empty answer, with a note."""
        encoded = [self._encode(prompt) for prompt in prompts]
        most = min(max_tokens, self.context // 2 if self.causal else self.context)
        room = self.context - most if self.causal else self.context
        fitting = [ids for ids in encoded if len(ids) <= room]
        written = iter(self._generate(fitting, most, beams) if fitting else ())
        return [
            next(written)
            if len(ids) <= room
            else Answer(texts=("",), note=f"Not answered: the prompt is longer than {room:,} tokens.")
            for ids in encoded
        ]

    def _encode(self, prompt: str) -> list[int]:
        if self.kind != "chat":
            return list(self.tokenizer(prompt, split_special_tokens=True).input_ids)
        asked = [{"role": "user", "content": prompt}]
        text = self.tokenizer.apply_chat_template(asked, tokenize=False, add_generation_prompt=True)
        return list(self.tokenizer(text, add_special_tokens=False).input_ids)

    def _decode(self, ids: Any) -> str:
        return str(self.tokenizer.decode(ids, skip_special_tokens=True)).lstrip()

    def _generate(self, inputs: list[list[int]], most: int, beams: int) -> list[Answer]:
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
                max_new_tokens=most,
                num_beams=beams,
                num_return_sequences=1,
                do_sample=False,
                pad_token_id=self.tokenizer.pad_token_id,
                stopping_criteria=StoppingCriteriaList([line_ended] if one_line else []),
            )
        answers = []
        for row in rows[:, first:].tolist():
            text = self._decode(row)
            ended = not self._ends.isdisjoint(row) or (one_line and "\n" in text)
            text = text.partition("\n")[0] if one_line else text
            answers.append(
                Answer(texts=(text.strip(),), note="" if ended else f"Cut short at {most:,} tokens.")
            )
        return answers
