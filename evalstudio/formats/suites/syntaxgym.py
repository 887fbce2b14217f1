"""SyntaxGym's JSON: a suite, with or without one model's results.

Beside SyntaxGym's fields it may hold an item's `id`, `meta` and `not_scored`, a condition's `levels` and
`reading`, and the settings of the `run`.
"""

import json
import math
import re
from collections.abc import Sequence
from typing import Any, TypeVar

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.annotations.readings import Reading
from evalstudio.annotations.region_values import GIVEN_BY_REGION, reading_of_regions, region_values
from evalstudio.core.conditions import Condition, conditions_of
from evalstudio.core.datasets import Layer, Role, unused_name
from evalstudio.core.items import Item
from evalstudio.core.suites import REGION_METRIC, REGION_METRICS, Design
from evalstudio.formats.files.records import as_key, as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, Written
from evalstudio.formats.not_scored import reason_fields, with_reason
from evalstudio.formats.pairs.scores import read_amount, read_reading, reading_record
from evalstudio.formats.suites.rows import ConditionRow, checked_predictions, suite_items

T = TypeVar("T")
Fields = dict[str, Any]

_DESCRIPTIONS = {name: f"suite_{name}" for name in ("name", "author", "reference", "comment")}
"""The fields of its `meta` that are kept, each with its setting."""
_OLD_RELATIONS = {"lessthan": "<", "greaterthan": ">", "equals": "="}
_REMEDY = (
    "A suite has region_meta, predictions and items, whose conditions have a condition_name and regions."
)


def _evidence(source: Source) -> Evidence:
    marks = re.findall(r'"(region_meta|condition_name|region_number)"\s*:', source.head)
    return Evidence.FORMAT if "region_meta" in marks or len(set(marks)) > 1 else Evidence.NONE


def _typed(value: Any, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        names = {dict: "an object", list: "a list", str: "a text"}
        raise ValueError(f"{what} is missing, or is not {names[kind]}")  # type: ignore[index]
    return value


def _texts(value: Any, what: str) -> dict[str, str]:
    return {name: as_text(cell) for name, cell in _typed(value or {}, dict, what).items()}


def _lines(source: Source, field: str, count: int) -> list[int]:
    """The line of each occurrence of a field, if it occurs as often as expected."""
    pattern = re.compile(rf'(?<!\\)"{field}"\s*:')
    lines = [number for number, line in enumerate(source.lines, 1) for _ in pattern.finditer(line)]
    return lines if len(lines) == count else [1] * count


def _read(source: Source) -> Corpus:
    if len(source.records) != 1:
        raise source.error("The file does not hold one suite", remedy="Save each suite in a file of its own.")
    line, suite = source.records[0]
    entries: dict[tuple[str, str], Fields] = {}
    rows = []
    try:
        meta = _typed(_typed(suite, dict, "The suite").get("meta") or {}, dict, "meta")
        regions, metric = _region_names(suite), _metric(meta.get("metric"))
        listed = [_typed(item, dict, "An item") for item in _typed(suite.get("items"), list, "items")]
        given = [
            (as_key(item.get("id", item.get("item_number", number))), item, entry)
            for number, item in enumerate(listed, 1)
            for entry in _typed(item.get("conditions"), list, f"conditions, in item {number},")
        ]
        if not given:
            raise ValueError("The suite has no sentences")
        formulas = [_formula(entry) for entry in _typed(suite.get("predictions") or [], list, "predictions")]
        for line, (key, item, entry) in zip(_lines(source, "condition_name", len(given)), given, strict=True):
            name = as_text(_typed(entry, dict, "A condition").get("condition_name"))
            entries[key.strip(), " ".join(name.split())] = entry
            contents = [region.get("content") or "" for region in _regions(entry, len(regions))]
            levels, described = _texts(entry.get("levels"), "levels"), _texts(item.get("meta"), "meta")
            words = [_typed(content, str, "A region's content") for content in contents]
            rows.append(ConditionRow(key, name, words, line, levels, described))
        if not all(row.item.strip() for row in rows):
            raise ValueError("An item_number is empty")
        run = _texts(meta.get("run"), "run")
    except ValueError as error:
        raise source.error(str(error), line, _REMEDY) from None
    items, lines = suite_items(regions, rows, source.error)
    answers, reasons = [], {key.strip(): as_text(item.get(NOT_SCORED)) for key, item, _ in given}
    for built, line in zip(items, lines, strict=True):
        try:
            answers.append(with_reason(_answer(built, entries, metric), reasons[built.key]))
        except ValueError as error:
            raise source.error(str(error), line, "Export the results again.") from None
    numbered = list(zip(_lines(source, "formula", len(formulas)), formulas, strict=True))
    settings = {**checked_predictions(source, items, numbered), REGION_METRIC: metric}
    settings |= {setting: as_text(meta[name]) for name, setting in _DESCRIPTIONS.items() if meta.get(name)}
    if (chosen := source.options.settings.get(REGION_METRIC, metric)) != metric:
        source.note(f"Its metric is {metric}, but regions are scored by their tokens' {chosen}.")
    scored = source.options.role is not Role.GOLD and any(answer is not NO_ANSWER for answer in answers)
    layers = [LayerAnswers(Layer("", Role.SYSTEM, run), answers)] if scored else []
    return Corpus(items, layers, settings=settings, lines=lines)


def _region_names(suite: Fields) -> list[str]:
    given, names = _texts(_typed(suite.get("region_meta"), dict, "region_meta"), "region_meta"), list[str]()
    for number in map(str, range(1, len(given) + 1)):
        if number not in given:
            raise ValueError(f"region_meta does not number its regions from 1 to {len(given)}")
        names.append(unused_name(" ".join(given[number].split()) or f"region {number}", names))
    return names


def _regions(entry: Fields, count: int) -> list[Fields]:
    """In the order of their numbers. One that is left out is empty."""
    regions: dict[str, Fields] = {}
    numbers = list(map(str, range(1, count + 1)))
    for region in _typed(entry.get("regions"), list, "regions"):
        number = as_key(_typed(region, dict, "A region").get("region_number"))
        if number not in numbers or number in regions:
            raise ValueError(f"The region_number {number[:20]!r} comes twice, or is not in region_meta")
        regions[number] = region
    return [regions.get(number, {}) for number in numbers]


def _metric(value: Any) -> str:
    """Of several metrics, predictions are about the sum."""
    names = value if isinstance(value, list) and value else [value or "sum"]
    if unknown := [name for name in names if name not in (*REGION_METRICS, "all")]:
        raise ValueError(f"The metric {as_text(unknown[0])[:20]!r} is none of {', '.join(REGION_METRICS)}")
    return "sum" if "all" in names or "sum" in names else str(names[0])


def _formula(entry: Any) -> str:
    if isinstance(entry, dict) and (relation := _OLD_RELATIONS.get(as_text(entry.get("relation")))):
        left, right = (
            f"({entry.get('region_number')};%{entry.get(side)}%)" for side in ("l_operand", "r_operand")
        )
        return f"{left} {relation} {right}"
    return _typed(entry.get("formula") if isinstance(entry, dict) else entry, str, "A prediction's formula")


def _answer(item: Item, entries: dict[tuple[str, str], Fields], metric: str) -> Answer:
    own = [(condition, entries[item.key, condition.name]) for condition in conditions_of(item)]
    if all("reading" in entry for _, entry in own):
        readings = [{**_typed(entry["reading"], dict, "reading"), "text": c.text} for c, entry in own]
        # Tokens' offsets are stale if the words were edited in the file since.
        if all(entry["reading"].get("text") == condition.text for condition, entry in own):
            return Answer(readings=tuple(map(read_reading, readings)))
        raise ValueError(f"The words of item {item.key} were changed after the model read them")
    regions = [_regions(entry, len(condition.regions)) for condition, entry in own]
    if not any(region.get("metric_value") for each in regions for region in each):
        return NO_ANSWER
    by_region = (_region_reading(c, each, metric) for (c, _), each in zip(own, regions, strict=True))
    return Answer(readings=tuple(by_region), meta={GIVEN_BY_REGION: metric})


def _region_reading(condition: Condition, regions: Sequence[Fields], metric: str) -> Reading:
    given = [_typed(region.get("metric_value") or {}, dict, "metric_value").get(metric) for region in regions]
    worded = (bits if words else None for bits, words in zip(given, condition.contents, strict=True))
    return reading_of_regions(condition, [read_amount(bits, "A surprisal", 1e9) for bits in worded], metric)


def _item_record(item: Item, number: int, answer: Answer, metric: str) -> Fields:
    values, conditions = region_values(item, answer, metric), []
    for place, condition in enumerate(conditions_of(item)):
        regions = [
            {"region_number": n, "content": content}
            | ({} if math.isnan(bits) else {"metric_value": {metric: bits}})
            for n, (content, bits) in enumerate(
                zip(condition.contents, values[condition.name], strict=True), 1
            )
        ]
        entry: Fields = {"condition_name": condition.name, "regions": regions}
        if condition.levels:
            entry["levels"] = dict(condition.levels)
        if place < len(answer.readings) and GIVEN_BY_REGION not in answer.meta:
            entry["reading"] = {"text": condition.text, **reading_record(answer.readings[place])}
        conditions.append(entry)
    record: Fields = {"item_number": number, "conditions": conditions}
    return (
        record
        | ({"id": item.key} if item.key != str(number) else {})
        | ({"meta": dict(item.meta)} if item.meta else {})
    )


def _write(corpus: Corpus) -> Written:
    design, settings = Design.of(corpus.items), corpus.settings
    metric = settings.get(REGION_METRIC, "sum")
    meta: Fields = {name: settings.get(setting, "") for name, setting in _DESCRIPTIONS.items()}
    meta |= {"name": meta["name"] or "suite", "metric": metric}
    for layer in (each.layer for each in corpus.layers[:1]):
        run = {name: value for name, value in layer.meta.items() if name not in ("file", "sha256")}
        meta |= {"model": layer.name, "run": run}
    numbered = all(re.fullmatch("[1-9][0-9]{0,8}", item.key) for item in corpus.items)
    items = [
        _item_record(item, int(item.key) if numbered else number, answer, metric)
        | reason_fields(corpus, number - 1)
        for number, (item, answer) in enumerate(zip(corpus.items, corpus.first_answers, strict=True), 1)
    ]
    head = {
        "meta": meta,
        "region_meta": {str(number): name for number, name in enumerate(design.regions, 1)},
        "predictions": [
            {"type": "formula", "formula": str(formula)} for formula in design.formulas(settings)
        ],
    }
    opening = json.dumps(head, ensure_ascii=False, indent=2).removesuffix("\n}")
    body = ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in items)
    odd = [name for name in design.conditions if not re.fullmatch("[A-Za-z0-9_-]+", name)]
    notes = [
        f"SyntaxGym's formulas take only A to Z, digits, _ and - in names, unlike “{n}”." for n in odd[:1]
    ]
    return Written(f'{opening},\n  "items": [\n{body}\n  ]\n}}\n', notes)


SYNTAXGYM = Format("syntaxgym", "SyntaxGym JSON", (".json",), _evidence, _read, _write)
