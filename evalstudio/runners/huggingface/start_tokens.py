"""What a causal model reads before a text, so that the text's first token can be predicted."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from evalstudio.core.conventions import Convention
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag

_TEXT_BOUNDARIES = ("<|begin_of_text|>", "<|endoftext|>", "<|end_of_text|>", "<bos>", "<s>", "</s>")
"""The usual names of the token that parts one text from the next in pretraining."""
_CHATML = ("<|im_start|>", "<|im_end|>")
"""These mark turns even in a folder that has lost its chat template."""


class StartTokens:
    def __init__(self, name: str, tokenizer: Any, config: Any) -> None:
        self._name, self._tokenizer, self._config = name, tokenizer, config
        self._vocabulary: dict[str, int] = tokenizer.get_vocab()
        wrapped = tokenizer("a 1.").encodings[0]
        self.added = tuple(wrapped.ids[: wrapped.sequence_ids.index(0)])
        """What the tokenizer puts before a text by itself, and so the model has always seen there."""

    def ids(self, convention: Convention) -> tuple[int, ...]:
        """The tokens that we put before a text under this convention."""
        if convention.start in ("no", "tokenizer"):
            return ()
        if convention.start_token:
            return self._named(convention.start_token)
        if convention.start == "yes":
            start = self._text_start
        else:
            start = _first_of([self._tokenizer.bos_token_id, self._tokenizer.eos_token_id])
        if not start:
            remedy = (
                f"In the Custom convention, name one{flag('--start-token')} "
                f"or do without{flag('--start no')}."
            )
            raise InputError(f"{self._name} has no token that starts a text", remedy=remedy)
        return start

    def spelling(self, convention: Convention) -> str:
        """The tokens' names in the vocabulary. Given as `start_token`, they choose the same tokens."""
        return " ".join(self._tokenizer.convert_ids_to_tokens(list(self.ids(convention))))

    @cached_property
    def _text_start(self) -> tuple[int, ...]:
        """Tuning for chat often declares the marker of a turn as the beginning or end of text. After
        that marker a model expects the name of a role, not a sentence."""
        tokenizer = self._tokenizer
        chatml = {self._vocabulary[name] for name in _CHATML if name in self._vocabulary}
        if self.added and chatml.isdisjoint(self.added):
            return self.added
        special = {token.content: n for n, token in tokenizer.added_tokens_decoder.items() if token.special}
        # GPT-2's default stays in the configuration of many a model with another vocabulary.
        configured = getattr(self._config, "bos_token_id", None)
        declared = [
            tokenizer.bos_token_id,
            configured if configured in special.values() else None,
            tokenizer.eos_token_id,
            tokenizer.cls_token_id,
        ]
        markers = chatml | self._turn_markers()
        unmarked = [token for token in declared if token not in markers]
        return _first_of([*unmarked, *map(special.get, _TEXT_BOUNDARIES)])

    def _turn_markers(self) -> set[int]:
        """The tokens that the chat template uses anywhere but at the very beginning of a conversation."""
        if not self._tokenizer.chat_template:
            return set()
        turns = [{"role": role, "content": "a"} for role in ("user", "assistant", "user")]
        try:
            text = self._tokenizer.apply_chat_template(turns, tokenize=False)
        # A template may be made for other turns than these, such as one question alone.
        except (TemplateError, ValueError):
            return set()
        return set(self._tokenizer(text, add_special_tokens=False).input_ids[1:])

    def _named(self, spelling: str) -> tuple[int, ...]:
        names = spelling.split(" ")
        if all(name in self._vocabulary for name in names):
            return tuple(self._vocabulary[name] for name in names)
        # A field of one line has no other way to hold a line break.
        ids = self._tokenizer(spelling.replace("\\n", "\n"), add_special_tokens=False).input_ids
        if len(ids) != 1 or ids[0] == self._tokenizer.unk_token_id:
            special = ", ".join(self._tokenizer.all_special_tokens[:8]) or "none"
            raise InputError(
                f"{spelling!r} is not a token of {self._name}",
                remedy=f"Give one token, or \\n for a line break. Its special tokens: {special}.",
            )
        return (ids[0],)


def _first_of(tokens: Sequence[int | None]) -> tuple[int, ...]:
    return next(((token,) for token in tokens if token is not None), ())
