"""Prompts: what a model is told about an item, and how its reply is decoded."""

import hashlib
import json
import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.runners.templates import fill, is_jinja

AUTOMATIC = "auto"
USUAL_LIMIT = 256
"""Tokens in a reply, unless the user sets a limit or the prompt is long."""


@dataclass(frozen=True, slots=True)
class FilledPrompt:
    """What a model is asked about one item."""

    text: str
    system: str = ""
    examples: tuple[tuple[str, str], ...] = ()
    """Each is a question with its answer."""
    chat: bool = True
    """False sends `plain()` even to a model that has a chat template."""

    def messages(self) -> list[dict[str, str]]:
        turns = [("system", self.system)] if self.system else []
        for question, answer in self.examples:
            turns += [("user", question), ("assistant", answer)]
        return [{"role": role, "content": text} for role, text in [*turns, ("user", self.text)]]

    def plain(self) -> str:
        """For a model without turns: blank lines between the parts, and a space before each answer."""
        solved = [
            question + ("" if question[-1:].isspace() else " ") + answer for question, answer in self.examples
        ]
        return "\n\n".join([*filter(None, [self.system]), *solved, self.text])


@dataclass(frozen=True, slots=True)
class Example:
    """A solved item, shown to the model before the one that it must answer."""

    item: Item
    answer: str


@dataclass(frozen=True, slots=True)
class Prompt:
    """How each item is put to a model. `templates.py` says what the template and system prompt can hold."""

    template: str = ""
    system: str = ""
    chat: bool = True
    shots: int = 0
    examples: tuple[Example, ...] = ()
    """One more than `shots` if possible, to stand in for an example that is the item itself."""
    examples_from: str = ""
    """The name of their dataset, if it is another."""

    def render(self, item: Item, extra: Mapping[str, object] | None = None) -> FilledPrompt:
        """The item's prompt, with `extra` as further fields. No example asks the item's own question."""
        asked = question_of(item) if self.shots else ""
        shown = [example for example in self.examples if question_of(example.item) != asked][: self.shots]
        solved = tuple((fill(self.template, example.item), example.answer) for example in shown)
        text, system = fill(self.template, item, extra), fill(self.system, item, extra)
        return FilledPrompt(text, system, solved, self.chat)

    def example_ends(self) -> tuple[str, ...]:
        """What follows an example's answer in plain text, if answers have several lines."""
        answers = [example.answer.strip() for example in self.examples]
        if not any("\n" in answer for answer in answers):
            return ()
        # A blank line, or the words that open the next question, unless an answer has those itself.
        ends = dict.fromkeys(["\n\n", "\n" + self.template.partition("{")[0].strip()])
        return tuple(end for end in ends if not any(end in answer for answer in answers)) or ("\n\n",)

    def provenance(self) -> dict[str, str]:
        """Whatever is at its default is left out, so that runs from before it could be chosen resume."""
        solved = [(fill(self.template, example.item), example.answer) for example in self.examples]
        keys = [example.item.key for example in self.examples]
        settings = {
            "prompt": self.template,
            "system": self.system,
            "syntax": "jinja" if is_jinja(self.template) or is_jinja(self.system) else "",
            "send_as": "" if self.chat else "plain",
            "shots": str(self.shots or ""),
            "examples": self.examples_from,
            "example_ids": ", ".join(keys[: self.shots]),
            "spare_example": "".join(keys[self.shots :]),
            "examples_hash": _digest(solved).hex()[:12] if self.shots else "",
        }
        return {name: value for name, value in settings.items() if value}


def question_of(item: Item) -> str:
    """An item's text without the differences of case, spacing and Unicode form that copies of it may have."""
    return " ".join(unicodedata.normalize("NFKC", item.text).casefold().split())


@dataclass(frozen=True, slots=True)
class Decoding:
    max_tokens: int | None = None
    """None lets the limit grow with the prompt."""
    beams: int = 1
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    """0 takes the likeliest token each time."""
    top_p: float = 1.0
    seed: int = 0
    samples: int = 1

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise InputError(f"The temperature cannot be {self.temperature:g}", remedy="Give 0 or more.")
        if not 0 < self.top_p <= 1:
            raise InputError(f"Top-p cannot be {self.top_p:g}", remedy="Give more than 0 and at most 1.")
        if self.temperature and self.beams > 1:
            raise InputError("Beam search does not sample", remedy="Give 1 beam, or a temperature of 0.")
        if self.samples > 1 and not self.temperature:
            remedy = "Give a temperature, such as 0.8, or ask for 1 sample."
            raise InputError(f"At a temperature of 0 all {self.samples} samples are the same", remedy=remedy)

    def seed_of(self, prompt: FilledPrompt, sample: int) -> int:
        """A sample's own seed, so that it does not depend on the batch or on where a run was resumed."""
        return int.from_bytes(_digest([self.seed, prompt.plain(), sample])[:4]) >> 1

    def until_stop(self, text: str, completion: bool) -> tuple[str, bool]:
        """The text before the first stop string, and whether it has one.

        A model that only completes text would run on for ever, so without stop strings it gets one line.
        """
        if completion and not self.stop:
            line, line_break, _ = text.lstrip().partition("\n")
            return line, bool(line_break)
        places = [place for stop in self.stop if (place := text.find(stop)) >= 0]
        return text[: min(places, default=None)], bool(places)

    def provenance(self) -> dict[str, str]:
        settings = {"max_tokens": str(self.max_tokens or AUTOMATIC), "beams": str(self.beams)}
        if self.stop:
            settings["stop"] = json.dumps(self.stop, ensure_ascii=False)
        if self.temperature:
            settings |= {"temperature": f"{self.temperature:g}", "top_p": f"{self.top_p:g}"}
            settings |= {"seed": str(self.seed), "samples": str(self.samples)}
        return {**settings, "penalties": "none"}


def _digest(values: Sequence[object]) -> bytes:
    return hashlib.sha256(json.dumps(values).encode()).digest()
