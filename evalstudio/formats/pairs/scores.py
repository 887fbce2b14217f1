"""A whole run as JSON Lines: pairs, targets, each token's surprisal and the model's provenance.

`boundaries` has the surprisal of a word boundary before each token and after the last. `run` is needed only
once.
"""

import json
import math
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.annotations.readings import Reading
from evalstudio.core.conditions import (
    Condition,
    conditions_of,
    join_pair,
    make_pair,
    names_targets,
    split_pair,
)
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Extent, Item
from evalstudio.formats.files.json_writer import json_lines
from evalstudio.formats.files.records import as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, Written
from evalstudio.formats.not_scored import reason_fields, with_reason

_SHAPE = (
    'Write each pair as {"sentences": [{"text": "...", "surprisal": 41.5}, ...]}, the grammatical one first.'
)


def _is_pair(value: Any) -> bool:
    sentences = value.get("sentences") if isinstance(value, dict) else None
    return (
        isinstance(sentences, list)
        and len(sentences) > 1
        and all(
            isinstance(entry, dict) and isinstance(entry.get("text"), str) and entry["text"]
            for entry in sentences
        )
    )


def _evidence(source: Source) -> Evidence:
    return Evidence.FORMAT if any(_is_pair(value) for _, value in source.head_records) else Evidence.NONE


def _read(source: Source) -> Corpus:
    items, answers, lines = [], [], []
    run: dict[str, str] = {}
    for line, value in source.records:
        try:
            if not _is_pair(value):
                raise ValueError("This is not a minimal pair")
            if run and _texts(value.get("run", run)) != run:
                raise ValueError("This pair is from another run, which needs a file of its own")
            run = run or _texts(value.get("run", {}))
            good, *foils = value["sentences"]
            entries = join_pair(good, foils)
            sentences = [_sentence(entry) for entry in entries]
            items.append(make_pair(sentences, as_text(value.get("id")), _texts(value.get("meta", {}))))
            scored = any("surprisal" in entry for entry in entries)
            meta = {"ties": "correct"} if run.get("ties") == "correct" else {}
            answer = Answer(readings=tuple(map(read_reading, entries)), meta=meta) if scored else NO_ANSWER
            answers.append(with_reason(answer, as_text(value.get(NOT_SCORED))))
        except ValueError as error:
            raise source.error(str(error), line, _SHAPE) from None
        lines.append(line)
    scored = source.options.role is not Role.GOLD and any(answer is not NO_ANSWER for answer in answers)
    if not scored and source.options.role is Role.SYSTEM:
        raise source.error("The file holds no model's scores", remedy=_SHAPE)
    layers = [LayerAnswers(Layer("", Role.SYSTEM, run), answers)] if scored else []
    return Corpus(items, layers, lines=lines)


def _texts(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError("meta and run must be JSON objects")
    return {name: as_text(cell) for name, cell in value.items()}


def _extent(value: Any, text: str, length: int) -> Extent:
    fits = isinstance(value, list) and len(value) == length and all(type(edge) is int for edge in value[:2])
    if not fits or not 0 <= value[0] <= value[1] <= len(text):
        raise ValueError(f"{as_text(value)[:40]} is not a start and an end within its sentence")
    return value[0], value[1]


def read_amount(value: Any, name: str, most: float = math.inf) -> float | None:
    if value is not None and (type(value) not in (int, float) or not 0 <= value <= most):
        raise ValueError(f"{name} must be a number from 0 to {most:g}, not {json.dumps(value)[:40]}")
    # By way of text, a whole number that is too large becomes infinite, as 1e999 does.
    return None if value is None else float(str(value))


def _sentence(entry: dict[str, Any]) -> Condition:
    target = None if entry.get("target") is None else _extent(entry["target"], entry["text"], 2)
    return Condition(entry["text"], target, as_text(entry.get("name")))


def read_reading(entry: dict[str, Any]) -> Reading:
    tokens = entry.get("tokens") or []
    if not isinstance(tokens, list):
        raise ValueError("tokens must be a list of starts, ends and surprisals")
    boundaries = entry.get("boundaries") or []
    if not isinstance(boundaries, list) or len(boundaries) not in (0, len(tokens) + 1):
        raise ValueError("boundaries must be a list of surprisals, one longer than the tokens")
    return Reading(
        read_amount(entry.get("surprisal"), "A surprisal"),
        read_amount(entry.get("entropy"), "An entropy", 1000),
        read_amount(entry.get("certainty"), "A certainty", 1),
        tuple(
            (*_extent(token, entry["text"], 3), read_amount(token[2], "A surprisal", 1e9)) for token in tokens
        ),
        as_text(entry.get("problem")),
        tuple(read_amount(bits, "A surprisal", 1e9) or 0.0 for bits in boundaries),
    )


def reading_record(reading: Reading) -> dict[str, Any]:
    names = ("entropy", "certainty", "tokens", "boundaries", "problem")
    given = {name: getattr(reading, name) for name in names if getattr(reading, name) not in (None, (), "")}
    return {"surprisal": reading.surprisal, **given}


def _record(item: Item, answer: Answer) -> dict[str, Any]:
    sentences: list[dict[str, Any]] = []
    for condition in conditions_of(item):
        given = {"target": condition.target if names_targets(item) else None, "name": condition.name}
        sentences.append({"text": condition.text} | {name: value for name, value in given.items() if value})
    for sentence, reading in zip(sentences, answer.readings, strict=False):
        sentence.update(reading_record(reading))
    good, foils = split_pair(sentences)
    return {"id": item.key, "meta": dict(item.meta), "sentences": [good, *foils]}


def _write(corpus: Corpus) -> Written:
    records = [
        _record(item, answer) | reason_fields(corpus, index)
        for index, (item, answer) in enumerate(zip(corpus.items, corpus.first_answers, strict=True))
    ]
    if records and corpus.layers:
        meta = corpus.layers[0].layer.meta
        records[0]["run"] = {name: value for name, value in meta.items() if name not in ("file", "sha256")}
    return Written(json_lines(records))


PAIR_SCORES = Format(
    "pair-scores", "Pairs with token scores (JSON Lines)", (".jsonl",), _evidence, _read, _write
)
