"""What the user can choose about a prompt and its decoding, and the values that come of those settings."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.runners.prompts import AUTOMATIC, Decoding, Example, Prompt, question_of
from evalstudio.runners.templates import check_template, names_in
from evalstudio.tasks.task import Option

SEND_AS = ("chat", "plain")
SYSTEM = Option("system", "System prompt", "What the model is told before anything else.")
TEMPLATE = Option("prompt", "Prompt", "{text} is the item, and {NAME} one of its fields. Or write Jinja.")
SENDING = Option(
    "send_as", "Send as", "chat uses the model's turns, if it has any; plain is one text.", "chat", SEND_AS
)
PROMPT_OPTIONS = (
    SYSTEM,
    TEMPLATE,
    Option("shots", "Examples", "How many solved items come first. None is ever the item itself.", "0"),
    Option("examples", "From", "The dataset whose first items with gold are the examples."),
    SENDING,
)
SAMPLES = Option("samples", "Samples", "How many programs to write for each problem, for pass@k.", "1")
BEAMS = Option("beams", "Beams", "1 is greedy decoding; more is beam search, which is slower.", "1")


def decoding_options(max_tokens: str) -> tuple[Option, ...]:
    longest = f"The longest that an output may be; {AUTOMATIC} allows for the length of its prompt."
    return (
        Option("stop", "Stop at", "An output ends before the first of these strings."),
        Option("temperature", "Temperature", "0 takes the likeliest token each time; more samples.", "0"),
        Option("top_p", "Top-p", "Samples only from the likeliest tokens that make up this share.", "1"),
        Option("seed", "Seed", "The same seed gives the same samples.", "0"),
        Option("max_tokens", "Most tokens", longest, max_tokens),
    )


def prompt_of(
    settings: Settings, items: Sequence[Item], examples: Iterable[Example] = (), extra: Sequence[str] = ()
) -> Prompt:
    """The first of the `examples` are taken. `extra` names fields that the predictor will add."""
    template, system = (_line_breaks(settings.get(name, "")) for name in ("prompt", "system"))
    for text in (template, system):
        check_template(text, items, extra)
    if template and "text" not in names_in(template):
        raise InputError("The prompt lacks {text}", remedy="Put it where each item's text belongs.")
    chat = (settings.get("send_as") or "chat") == "chat"
    if not chat and settings["send_as"] not in SEND_AS:
        raise InputError(f"A prompt cannot be sent as {settings['send_as']!r}", remedy="Give chat or plain.")
    source, shots = settings.get("examples", ""), _whole(settings, "shots", 0)
    if source and not shots:
        raise InputError(f"No examples are taken from {source}", remedy=f"Say how many{flag('--shots 5')}.")
    chosen: dict[str, Example] = {}
    for example in examples if shots else ():
        if example.item.text.strip() and example.answer.strip():
            chosen.setdefault(question_of(example.item), example)
        if len(chosen) > shots:
            break
    is_asked = bool(chosen) and any(question_of(item) in chosen for item in items)
    if len(chosen) < shots + is_asked:
        cause = f"{source or 'The dataset'} has gold for {counted(len(chosen), 'item')}, too few for {shots}"
        remedy = "An item is never its own example. " * is_asked + "Ask for fewer, or choose another dataset."
        raise InputError(f"{cause} as examples", remedy=remedy)
    return Prompt(template, system, chat, shots, tuple(chosen.values()), source)


def decoding_of(settings: Settings) -> Decoding:
    return Decoding(
        None if settings["max_tokens"] == AUTOMATIC else _whole(settings, "max_tokens", 1),
        _whole(settings, "beams", 1),
        stop_strings(settings["stop"]),
        _number(settings, "temperature"),
        _number(settings, "top_p"),
        _whole(settings, "seed", 0),
        _whole(settings, "samples", 1),
    )


def stop_strings(setting: str) -> tuple[str, ...]:
    """The setting is one string, or a JSON list of them."""
    strings = [setting]
    with suppress(ValueError, RecursionError):
        listed = json.loads(setting)
        if isinstance(listed, list) and all(isinstance(string, str) for string in listed):
            strings = listed
    return tuple(dict.fromkeys(map(_line_breaks, filter(None, strings))))


def _line_breaks(text: str) -> str:
    # A command line has no other easy way to hold one.
    return text.replace("\\n", "\n")


def _whole(settings: Settings, name: str, least: int) -> int:
    text = settings.get(name, str(least)).strip()
    if not text.isdecimal() or len(text) > 18 or int(text) < least:
        raise InputError(f"{name} cannot be {text!r}", remedy=f"Give a whole number of {least} or more.")
    return int(text)


def _number(settings: Settings, name: str) -> float:
    try:
        return float(settings[name].replace(",", "."))
    except ValueError:
        raise InputError(f"{name} cannot be {settings[name]!r}", remedy="Give a number, as in 0.8.") from None
