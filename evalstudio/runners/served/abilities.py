"""Generating and scoring through a server. A request that fails never becomes an answer.

There is no beam search. Outputs can vary slightly with the number of requests at once.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.runners.prompts import USUAL_LIMIT, Decoding, FilledPrompt
from evalstudio.runners.runner import Ability, ModelError, TextGenerator, TokenQuery, TokenScorer, failed
from evalstudio.runners.served.connection import Asked, Connection, Given, RequestFailed, understood
from evalstudio.runners.served.dialects import use_letter
from evalstudio.runners.served.openai_api import OpenAIApi, ScoringApi
from evalstudio.runners.server import Server

_ROUNDING = 0.001
"""By so much a certain token's log-probability may exceed 0."""


class _ServedModel(Ability):
    def __init__(self, server: Server, api: OpenAIApi) -> None:
        self._server, self._api = server, api
        with Connection(server) as connection, understood():
            self._identity = api.identity(connection)
        where = {"server": server.address, "server_software": api.software}
        self.provenance = {"model": api.name, **self._identity, **where}

    def _each(
        self, ask: Callable[[Connection, Asked], Given], questions: Sequence[Asked]
    ) -> list[Given | RequestFailed]:
        with Connection(self._server, waits=True) as connection:
            outcomes = connection.each(lambda question: ask(connection, question), questions)
            # A server that was restarted may have come back with another model under the same name.
            with understood():
                if self._api.identity(connection) != self._identity:
                    raise ModelError(
                        f"The server's {self._api.name} is no longer the model that this run began with, "
                        "so the run has stopped. Serve that model again to resume it."
                    )
        return outcomes


class ServedGenerator(_ServedModel, TextGenerator):
    def sent(self, prompt: FilledPrompt) -> str:
        if not self._suited(prompt).chat:
            return prompt.plain()
        with Connection(self._server) as connection, understood():
            return self._api.rendered(connection, prompt).encode(errors="replace").decode()

    def generate(self, prompts: Sequence[FilledPrompt], decoding: Decoding) -> list[Answer]:
        asked = [
            (prompt, replace(decoding, max_tokens=_limit(prompt, decoding), seed=decoding.seed_of(prompt, n)))
            for prompt in map(self._suited, prompts)
            for n in range(decoding.samples)
        ]
        outcomes = iter(self._each(lambda connection, each: self._sample(connection, *each), asked))
        answers = []
        for _ in prompts:
            own = [next(outcomes) for _ in range(decoding.samples)]
            samples = [sample for sample in own if not isinstance(sample, RequestFailed)]
            if errors := [error for error in own if isinstance(error, RequestFailed)]:
                answers.append(failed(str(errors[0])))
            else:
                answers.append(Answer(texts=tuple(t for t, _ in samples), note=max(n for _, n in samples)))
        return answers

    def _suited(self, prompt: FilledPrompt) -> FilledPrompt:
        """A model that knows no turns gets plain text, as it would on this machine."""
        return replace(prompt, chat=False) if self._identity.get("kind") == "completion" else prompt

    def _sample(self, connection: Connection, prompt: FilledPrompt, decoding: Decoding) -> tuple[str, str]:
        """A text, and a note if it was cut short."""
        one_line = not (prompt.chat or decoding.stop)
        stop = ("\n",) if one_line else decoding.stop
        reply = self._api.complete(connection, prompt, replace(decoding, stop=stop))
        if one_line and not reply.text.strip():
            # The first line was blank, and the answer is the first that is not.
            reply = self._api.complete(connection, prompt, decoding)
        text, ended = decoding.until_stop(reply.text, completion=not prompt.chat)
        if reply.lacked_room and not (ended and reply.finish_reason == "length"):
            raise RequestFailed("The server's context, or its own limit, left no room for the whole reply.")
        if ended or reply.finish_reason != "length":
            return text, ""
        reasoning = ", while still reasoning" if reply.has_reasoning and not text.strip() else ""
        return text, f"Cut short at {decoding.max_tokens:,} tokens{reasoning}."


def _limit(prompt: FilledPrompt, decoding: Decoding) -> int:
    """Without a tokenizer at hand, the prompt's bytes stand in for three times its tokens."""
    return decoding.max_tokens or max(USUAL_LIMIT, 1 << len(prompt.text.encode()).bit_length())


class ServedScorer(_ServedModel, TokenScorer):
    context = 10**9
    """No prompt is cut to fit a server: what is too long fails, and can be resumed with more context."""

    def __init__(self, server: Server, api: OpenAIApi) -> None:
        if not isinstance(api, ScoringApi):
            raise ModelError(
                f"This {api.software} server gives no probabilities for a text that it did not write, "
                f"which likelihoods need. {use_letter()}"
            )
        super().__init__(server, api)
        self._scoring = api
        with Connection(server) as connection, understood():
            framed, bare = (api.tokenize(connection, "a", special=special) for special in (True, False))
            self._start = framed[: framed.index(bare[0])]

    def token_ids(self, texts: Sequence[str]) -> list[tuple[int, ...]]:
        with Connection(self._server, waits=True) as connection, understood():
            tokens = (self._scoring.tokenize(connection, text, special=False) for text in texts)
            return [tuple(map(operator.index, (*self._start, *own))) for own in tokens]

    def log_probabilities(self, queries: Sequence[TokenQuery], top: int) -> None:
        """The queries along one text are asked together."""
        last = {query.ids: query.token for query in queries if query.position == len(query.ids) - 1}
        by_text: dict[tuple[int, ...], list[TokenQuery]] = {}
        for query in queries:
            text, place = (*query.ids, last.get(query.ids, query.token)), query.position + 1
            if text[place] != query.token:
                text = (*text[:place], query.token)
            by_text.setdefault(text, []).append(query)

        def score(connection: Connection, text: tuple[int, ...]) -> list[float]:
            scores = self._scoring.score(connection, text, [query.position + 1 for query in by_text[text]])
            if not all(each <= _ROUNDING for each in scores):
                raise RequestFailed("The server gave a number that is no log-probability.")
            return scores

        for own, scores in zip(by_text.values(), self._each(score, list(by_text)), strict=True):
            for index, query in enumerate(own):
                if isinstance(scores, RequestFailed):
                    query.failure = str(scores)
                else:
                    query.log_probability = scores[index]
