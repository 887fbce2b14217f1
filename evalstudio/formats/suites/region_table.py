"""A suite with a row for each region, and perhaps its surprisal: what the table of answers holds."""

from collections import defaultdict

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.annotations.region_values import GIVEN_BY_REGION, reading_of_regions
from evalstudio.core.conditions import conditions_of
from evalstudio.core.datasets import Layer, Role, unused_name
from evalstudio.core.items import Item
from evalstudio.core.suites import REGION_METRIC, REGION_METRICS
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.not_scored import with_reason
from evalstudio.formats.suites.rows import ConditionRow, suite_items
from evalstudio.formats.suites.table import COLUMNS

_COLUMNS = {
    "item": COLUMNS["item"],
    "condition": COLUMNS["condition"],
    "region_number": (),
    "content": ("words", "text"),
    "region": ("region_name",),
    "surprisal": (),
    "system": ("model",),
    REGION_METRIC: (),
    NOT_SCORED: (),
}
_REQUIRED = ("item", "condition", "region_number", "content")
Place = tuple[str, str, int]
"""An item, a condition and a region's number."""


def _read(source: Source) -> Corpus:
    sheet = read_table(source, _COLUMNS, _REQUIRED)
    words: dict[Place, Row] = {}
    by_system: defaultdict[str, dict[Place, Row]] = defaultdict(dict)
    names: dict[int, str] = {}
    for row in sheet.rows:
        if (number := row.integer("region_number")) is None or not row["item"].strip():
            raise row.error("This row lacks its item or its region_number", "Fill in both.")
        place, own = (
            (row["item"].strip(), " ".join(row["condition"].split()), number),
            by_system[row["system"].strip()],
        )
        if place in own or words.setdefault(place, row)["content"] != row["content"]:
            raise row.error(
                "This region came before", "Give it one row for each system, all with the same words."
            )
        own[place] = row
        if number not in names:
            names[number] = unused_name(row["region"].strip() or f"region {number}", names.values())
    if not words:
        raise source.error("The table has no sentences", remedy="Add a row for each region.")
    numbers, firsts = sorted(names), dict[tuple[str, str], Row]()
    for (key, condition, _), row in words.items():
        firsts.setdefault((key, condition), row)
    rows = [
        ConditionRow(
            *sentence,
            [words[*sentence, n].text("content") if (*sentence, n) in words else "" for n in numbers],
            row.line,
            _prefixed(sheet, row, "factor."),
            _prefixed(sheet, row, "meta."),
        )
        for sentence, row in firsts.items()
    ]
    items, lines = suite_items([names[number] for number in numbers], rows, source.error)
    metric = sheet.rows[0][REGION_METRIC].strip() or "sum"
    if metric not in REGION_METRICS or any(
        row[REGION_METRIC].strip() not in ("", metric) for row in sheet.rows
    ):
        raise source.error(
            "Its region_metric is unknown, or varies", remedy=f"Use one of {', '.join(REGION_METRICS)}."
        )
    layers = [
        LayerAnswers(Layer(system, Role.SYSTEM), [_answer(item, own, numbers, metric) for item in items])
        for system, own in by_system.items()
        if source.options.role is not Role.GOLD and any(row.number("surprisal") for row in own.values())
    ]
    return Corpus(items, layers, settings={REGION_METRIC: metric}, lines=lines)


def _prefixed(sheet: Sheet, row: Row, prefix: str) -> dict[str, str]:
    named = {header: index for header, index in sheet.spare.items() if header.lower().startswith(prefix)}
    return {
        header[len(prefix) :]: row[index].strip() for header, index in named.items() if row[index].strip()
    }


def _answer(item: Item, rows: dict[Place, Row], numbers: list[int], metric: str) -> Answer:
    def bits(place: Place) -> float | None:
        value = rows[place].number("surprisal") if place in rows else None
        if value is not None and not 0 <= value < 1e9:
            raise rows[place].error(f"A surprisal cannot be {value:g}", "Give it in bits, from 0 up.")
        return value

    readings = tuple(
        reading_of_regions(condition, [bits((item.key, condition.name, n)) for n in numbers], metric)
        for condition in conditions_of(item)
    )
    scored = any(token[2] is not None for reading in readings for token in reading.tokens)
    places = ((item.key, condition.name, n) for condition in conditions_of(item) for n in numbers)
    reason = next((rows[place][NOT_SCORED] for place in places if place in rows), "")
    return with_reason(
        Answer(readings=readings, meta={GIVEN_BY_REGION: metric}) if scored else NO_ANSWER, reason
    )


REGION_TABLE = Format(
    "suite-regions",
    "Table with a row for each region",
    TABLE_SUFFIXES,
    lambda source: Evidence.FORMAT if has_columns(source, _COLUMNS, _REQUIRED) else Evidence.NONE,
    _read,
    columns=_REQUIRED,
)
