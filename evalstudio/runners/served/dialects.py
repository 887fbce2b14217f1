"""How llama.cpp, vLLM and Ollama differ from the common interface, and which of them a server is."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from evalstudio.core.flags import flag
from evalstudio.runners.prompts import Decoding, FilledPrompt
from evalstudio.runners.runner import ModelError
from evalstudio.runners.served.connection import Connection, RequestFailed, understood
from evalstudio.runners.served.openai_api import (
    Completion,
    OpenAIApi,
    ScoringApi,
    fingerprint,
    sampling_settings,
)

_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_PLAIN_SAMPLING = {"top_k": 0, "min_p": 0, "typical_p": 1, "repeat_penalty": 1, "mirostat": 0}
_STAND_IN_TEMPLATE = "9a7a2efba181023c"
"""The fingerprint of the ChatML template that llama.cpp gives to a model with none of its own."""
_OLDEST_OLLAMA = (0, 12, 6)
"""The first that can be told not to cut a prompt."""


class LlamaCpp(ScoringApi):
    software = "llama.cpp"
    neutral_settings: ClassVar[Mapping[str, object]] = {
        **_PLAIN_SAMPLING,
        **_NO_THINKING,
        "samplers": ["temperature", "top_p"],
    }

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._partial_tokens: set[int] = set()
        """Those seen so far that hold only a part of a character."""

    def identity(self, connection: Connection) -> dict[str, str]:
        """It answers to any name and gives no digest, so the file's place and size have to do."""
        served = connection.ask("/props", model=self.name)
        self._context = served["default_generation_settings"]["n_ctx"]
        meta = self._listing(connection).get("meta") or {}
        adapters = connection.ask("/lora-adapters", model=self.name)
        file = (served.get("model_path"), meta.get("size"), meta.get("n_params"))
        template = served.get("chat_template")
        identity = {"revision": fingerprint(file, template, adapters)}
        # A model whose texts end as ChatML's turns do was trained on them, whether or not its file says so.
        is_base = fingerprint(template) == _STAND_IN_TEMPLATE and served.get("eos_token") != "<|im_end|>"
        return {**identity, "kind": "completion"} if is_base else identity

    def rendered(self, connection: Connection, prompt: FilledPrompt) -> str:
        body = {"model": self.name, "messages": prompt.messages(), **_NO_THINKING}
        return str(connection.ask("/apply-template", body)["prompt"])

    def _lacked_room(self, usage: Any, finish_reason: str | None, decoding: Decoding) -> bool:
        cut_early = finish_reason == "length" and usage["completion_tokens"] < decoding.max_tokens
        # With --context-shift it goes on past its context, and drops the prompt's beginning.
        return bool(cut_early or usage["total_tokens"] > self._context)

    def tokenize(self, connection: Connection, text: str, *, special: bool) -> list[int]:
        body = {"model": self.name, "content": text, "add_special": special, "parse_special": False}
        tokens = connection.ask("/tokenize", {**body, "with_pieces": True})["tokens"]
        self._partial_tokens.update(token["id"] for token in tokens if isinstance(token["piece"], list))
        return [token["id"] for token in tokens]

    def score(self, connection: Connection, ids: Sequence[int], places: Sequence[int]) -> list[float]:
        """It scores no prompt, so a bias makes it write each token. What it reports is without the bias."""

        def write(place: int, token: int, top: int) -> Any:
            body = {"model": self.name, "prompt": ids[:place], "n_predict": 1, "temperature": 0}
            forced = {"logit_bias": [[token, 1e4]], "n_probs": top, "post_sampling_probs": False}
            reply = connection.ask("/completion", {**body, **forced, **self.neutral_settings})
            return next(iter(reply.get("completion_probabilities") or ()), None)

        def score_at(place: int) -> float:
            written = None if ids[place] in self._partial_tokens else write(place, ids[place], 1)
            if written and written["id"] == ids[place]:
                return float(written["logprob"])
            # It cannot write a part of a character, so that is looked up among the alternatives.
            letter = self.tokenize(connection, "a", special=False)[-1]
            for top in (500, 10**6):
                for other in write(place, letter, top)["top_logprobs"]:
                    if other["id"] == ids[place]:
                        return float(other["logprob"])
            raise RequestFailed("The server gave no probability for a token.")

        return [score_at(place) for place in places]


class Vllm(ScoringApi):
    software = "vLLM"
    # It would take these from the model's generation_config.json.
    neutral_settings: ClassVar[Mapping[str, object]] = {
        "top_k": -1,
        "min_p": 0,
        "repetition_penalty": 1,
        **_NO_THINKING,
    }

    def identity(self, connection: Connection) -> dict[str, str]:
        entry = self._listing(connection)
        return {"revision": fingerprint(entry.get("root"), entry.get("parent"))}

    def tokenize(self, connection: Connection, text: str, *, special: bool) -> list[int]:
        body = {"model": self.name, "prompt": text, "add_special_tokens": special}
        return list(connection.ask("/tokenize", body)["tokens"])

    def score(self, connection: Connection, ids: Sequence[int], places: Sequence[int]) -> list[float]:
        body = {"model": self.name, "prompt": ids, "echo": True, "logprobs": 1, "max_tokens": 1}
        reply = connection.ask("completions", {**body, "temperature": 0})
        echoed = (reply["choices"][0].get("logprobs") or {}).get("token_logprobs") or []
        # The first token has no probability. The one that it wrote may follow the prompt's.
        if len(echoed) - len(ids) not in (0, 1) or echoed[0] is not None:
            raise ModelError(f"The server gives no probabilities for a prompt's tokens. {use_letter()}")
        return [float(echoed[place]) for place in places]


class Ollama(OpenAIApi):
    """Its /v1 cuts a long prompt and reports nothing, so its own interface is used."""

    software = "Ollama"

    def identity(self, connection: Connection) -> dict[str, str]:
        version = tuple(map(int, re.findall(r"\d+", connection.ask("/api/version")["version"])[:3]))
        # One that was built from source may call itself 0.0.0.
        if any(version) and version < _OLDEST_OLLAMA:
            raise ModelError("This Ollama cuts long prompts without a word. Update it to 0.12.6 or later.")
        self._listing(connection)
        entry = {entry["name"]: entry for entry in connection.ask("/api/tags")["models"]}[self.name]
        if entry.get("remote_host") or entry.get("remote_model"):
            raise ModelError(
                f"Ollama would pass the texts for {self.name} on to another machine. "
                "Choose a model that it runs itself, or give that machine's address."
            )
        return {"revision": str(entry["digest"])[:16].encode().decode()}

    def complete(self, connection: Connection, prompt: FilledPrompt, decoding: Decoding) -> Completion:
        options = {**sampling_settings(decoding), **_PLAIN_SAMPLING, "num_predict": decoding.max_tokens}
        body = {
            "model": self.name,
            **({"messages": prompt.messages()} if prompt.chat else {"prompt": prompt.plain(), "raw": True}),
            # Stop strings would replace the model's own, which may be how its turn ends.
            "options": options if prompt.chat else {**options, "stop": decoding.stop},
            **dict.fromkeys(("stream", "think", "truncate", "shift"), False),
        }
        reply = connection.ask("/api/chat" if prompt.chat else "/api/generate", body)
        message = reply["message"] if prompt.chat else {"content": reply["response"]}
        reason = reply.get("done_reason") or "no reason"
        lacked_room = reason == "length" and reply.get("eval_count", 0) < decoding.max_tokens
        return Completion(message["content"], reason, bool(message.get("thinking")), lacked_room)


_BY_OWNER: dict[str, type[OpenAIApi]] = {"llamacpp": LlamaCpp, "vllm": Vllm}


def discover(connection: Connection) -> tuple[type[OpenAIApi], list[str]]:
    """What kind of server it is, and its models' names. No text of the user's is sent."""
    try:
        with understood():
            entries = connection.ask("models")["data"]
            names = [entry["id"].encode().decode() for entry in entries or ()]
            dialect = _BY_OWNER.get(entries[0].get("owned_by")) if names else OpenAIApi
    except RequestFailed as error:
        raise ModelError(f"{connection.server.address} lists no models. {error} Check the address.") from None
    if not names:
        raise ModelError(f"The server at {connection.server.host} has no models.")
    if dialect is LlamaCpp:
        try:
            connection.ask("/props")
        except RequestFailed:
            # It stands behind something that passes on only /v1.
            dialect = OpenAIApi
    with suppress(ModelError), understood():
        if not dialect and "digest" in connection.ask("/api/tags")["models"][0]:
            dialect = Ollama
    return dialect or OpenAIApi, names


def use_letter() -> str:
    """The remedy where a server cannot give likelihoods."""
    return f"Use the generated letter: set Score by{flag('--score-by')} to generated-letter."
