"""Answering multiple-choice questions by how likely a model finds each choice after the prompt."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.choices import (
    choice_letter,
    choice_letters,
    choice_probabilities,
    choice_texts,
    likeliest,
    likelihoods_of,
)
from evalstudio.annotations.not_scored import unanswerable
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.core.sequences import shared_length
from evalstudio.runners.predictors import RunnerPredictor, in_batches
from evalstudio.runners.prompts import Prompt
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import ModelError, TokenQuery, TokenScorer, failed

LIKELIHOOD, LETTER_LIKELIHOOD = "likelihood", "letter-likelihood"

_BATCH = 12_000
"""Characters of questions and choices: enough for the examples, read once a batch, to cost little."""


@dataclass(frozen=True, slots=True)
class ChoicePredictor(RunnerPredictor):
    """Sums the log-probabilities of each choice's tokens, as lm-eval does. The prompt is plain text."""

    prompt: Prompt
    letters: bool = False
    """Whether a choice's letter is scored, and not its text."""

    def prepare(self, progress: Progress = silent) -> dict[str, str]:
        score_by = LETTER_LIKELIHOOD if self.letters else LIKELIHOOD
        return {**self._load(progress).provenance, **self.prompt.provenance(), "score_by": score_by}

    def batches(self, items: Sequence[Item], provenance: Mapping[str, str]) -> Iterator[list[Item]]:
        def size(item: Item) -> int:
            return len(item.text) + len(item.meta.get("context", "")) + sum(map(len, choice_texts(item))) + 20

        # Questions about one passage, or that begin alike, share a batch.
        return in_batches(sorted(items, key=lambda i: (i.meta.get("context", ""), i.text)), size, _BATCH)

    def answer(self, items: Sequence[Item]) -> list[Answer]:
        model = self._load()
        asked = [_queries(model, self.prompt.render(item).plain(), self._scored(item)) for item in items]
        model.log_probabilities([query for choices, _ in asked for own in choices for query in own], 0)
        return [self._answer(item, *own) for item, own in zip(items, asked, strict=True)]

    def _answer(self, item: Item, choices: Sequence[Sequence[TokenQuery]], reason: str) -> Answer:
        if not choices:
            return unanswerable(reason)
        if failure := next((query.failure for own in choices for query in own if query.failure), ""):
            return failed(failure)
        sums = [math.fsum(query.log_probability for query in own) for own in choices]
        if any(map(math.isnan, sums)):
            raise ModelError(f"{self.model.name} gave no number for {item.key!r}. Run it in float32.")
        likelihoods = likelihoods_of(zip(self._scored(item), sums, strict=True))
        return Answer(texts=(choice_letter(likeliest(likelihoods)),), likelihoods=likelihoods)

    def preview(self, item: Item) -> tuple[str, str]:
        """The text sent, and each choice with its probability."""
        (answer,) = self.answer([item])
        shares = choice_probabilities(answer.likelihoods) if answer.likelihoods else []
        lines = [f"{share:.1%}  {text}" for share, text in zip(shares, self._scored(item), strict=False)]
        return self.prompt.render(item).plain(), "\n".join([*lines, answer.note]).strip()

    def _scored(self, item: Item) -> list[str]:
        return choice_letters(item) if self.letters else choice_texts(item)

    def _load(self, progress: Progress = silent) -> TokenScorer:
        model = runner_of(self.model).load(TokenScorer, progress)
        if model.masked:
            raise ModelError(
                f"{self.model.name} is a masked model. The choices' likelihoods need a causal one."
            )
        return model


def _queries(model: TokenScorer, prompt: str, choices: Sequence[str]) -> tuple[list[list[TokenQuery]], str]:
    """For each choice a query for each of its tokens, or none at all; and why there are none.

    As in generation, a prompt is never cut to fit: the score would be that of another question.
    """
    if not (choices and prompt.strip()):
        return [], "it has no question, or no choices"
    # White space at the end of the prompt belongs to the choice's first token.
    gap = "" if prompt[-1].isspace() else " "
    texts = [prompt.rstrip(), *(prompt + gap + choice for choice in choices)]
    context, *wholes = model.token_ids(texts)
    queries = []
    for whole in wholes:
        scored = len(whole) - max(1, shared_length((context, whole)))
        if not 0 < scored <= model.context:
            return [], "a choice is empty, or too long for the model"
        if len(whole) > model.context + 1:
            return [], f"the prompt with a choice is longer than {model.context + 1:,} tokens"
        # The last token is only predicted, so choices of one token share their whole input.
        read = whole[:-1]
        tokens = enumerate(whole[-scored:], len(read) - scored)
        queries.append([TokenQuery(read, position, token) for position, token in tokens])
    return queries, ""
