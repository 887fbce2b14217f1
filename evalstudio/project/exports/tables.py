"""The tables of items and of answers, for files and DataFrames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.annotations.readings import READINGS
from evalstudio.annotations.spans import SPANS
from evalstudio.annotations.texts import TEXTS
from evalstudio.core.datasets import Settings
from evalstudio.core.items import Item, item_name
from evalstudio.core.scores import MATCH, defined
from evalstudio.core.tables import Cell, StreamedRows, Table
from evalstudio.formats.field_columns import ITEM_NOTE
from evalstudio.formats.spans import span_table
from evalstudio.project.exports.relation_rows import relation_table
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.findings import Findings, in_context
from evalstudio.project.scores.selection import Names, as_gold, names, select_layers, settings_for
from evalstudio.project.scores.slices import SliceFields, Where, filtered
from evalstudio.tasks.task import ScoringInput, Task

if TYPE_CHECKING:
    import pandas

_OPTIONAL = ("start", "end", "gold_label", "answer_label", "field")


def item_table(comparison: Comparison, where: Where | None = None) -> Table:
    """A row for each scored item and system: the input, the answers, and the scores of that item alone."""
    task, indices = comparison.task, comparison.selected(where)
    values = {name: comparison.item_values(name, indices).tolist() for name in comparison.metrics}
    golds = ["gold"] if len(comparison.golds) == 1 else [f"gold_{name}" for name in comparison.golds]
    judged = task.judged_columns(comparison.scoring.corpus, comparison.settings)
    records, items = [], []
    for row, index in enumerate(indices.tolist()):
        item, cases = comparison.items[index], comparison.cases(index)
        expected = {
            column: task.show(item, gold) if gold.done else None
            for column, gold in zip(golds, cases[0].golds, strict=True)
        }
        for column, (system, case) in enumerate(zip(comparison.systems, cases, strict=True)):
            record: dict[str, Cell] = {"dataset": comparison.dataset, "id": item_name(item, index)}
            record |= {"system": system, "text": item.text, **expected}
            record["answer"] = task.show(item, case.answer) if task.answered(case.answer) else None
            record |= task.item_columns(case)
            for name, scores in values.items():
                record[name] = defined(scores[row][column])
            if reason := comparison.scoring.systems[column].why_not_scored(index):
                record[NOT_SCORED] = reason
            record.update(judged.get((index, system), {}))
            records.append(record)
            items.append(item)
    return _with_metadata(records, items, ("dataset", "id", "system", "text"))


def error_table(comparison: Comparison, where: Where | None = None) -> Table:
    """A row for each error of each system. Those that `all_systems` make may be errors of the gold."""
    findings, indices = Findings(comparison), comparison.selected(where)
    shared = set(findings.of(None, indices)) if len(comparison.systems) > 1 else set()
    records, items = [], []
    for system in comparison.systems:
        for index, finding in findings.of(system, indices):
            if finding.kind != MATCH:
                item = comparison.items[index]
                record = {"dataset": comparison.dataset, "id": item_name(item, index), "system": system}
                record |= asdict(finding) | {"context": in_context(item.text, finding)}
                records.append(record | {"all_systems": "yes" if (index, finding) in shared else "no"})
                items.append(item)
    # Most tasks have no labels, and some no offsets.
    unused = [name for name in _OPTIONAL if not where and all(row[name] in (None, "") for row in records)]
    unused += ["field"] * (not comparison.field_measures)
    records = [{name: cell for name, cell in row.items() if name not in unused} for row in records]
    return _with_metadata(records, items, ("dataset", "id", "system", "kind"))


def unscored_item_table(
    task: Task, corpus: Corpus, dataset: str, layers: Sequence[LayerAnswers], where: Where | None = None
) -> Table:
    """A row for each item and layer, for a dataset that has nothing to score yet."""
    records, items = [], []
    for index, passes in enumerate(SliceFields(corpus.items).passing(where)):
        item = corpus.items[index]
        start: dict[str, Cell] = {"dataset": dataset, "id": item_name(item, index), "text": item.text}
        answers = [(stored.layer.name, stored.answers[index]) for stored in layers]
        rows = [
            start
            | {"layer": name, "status": str(answer.status), "answer": task.show(item, answer)}
            | ({"note": answer.note} if answer.note else {})
            for name, answer in answers
        ] or [start]
        if passes:
            records += rows
            items += [item] * len(rows)
    return _with_metadata(records, items, ("dataset", "id", "text"))


def _with_metadata(
    records: Sequence[Mapping[str, Cell]], items: Iterable[Item], first: Sequence[str]
) -> Table:
    """Metadata goes after the first columns, renamed where it would hide one of ours."""
    items = list(items)
    rest = [
        name for name in dict.fromkeys(name for record in records for name in record) if name not in first
    ]
    fields = SliceFields(items).metadata
    headers: list[str] = []
    for field in fields:
        header = field
        while header in (*first, *rest, *headers) or (header != field and header in fields):
            header = f"meta_{header}"
        headers.append(header)
    rows = [
        (*map(record.get, first), *map(item.meta.get, fields), *map(record.get, rest))
        for record, item in zip(records, items, strict=True)
    ]
    return Table([*first, *headers, *rest], rows)


def answer_table(
    task: Task,
    corpus: Corpus,
    *,
    layers: Names = None,
    gold: Names = None,
    where: Where | None = None,
    settings: Settings | None = None,
    relations: bool = False,
) -> Table:
    """The answers of those layers, or else of the systems, with verdicts where there is gold.

    With `relations`, it has a row for each of their relations instead.
    """
    selection = select_layers(task, corpus, gold, layers)
    chosen = [stored.layer.name for stored in selection.systems or corpus.layers]
    golds = [stored.layer.name for stored in selection.golds]
    if set(golds) & set(chosen) and not names(gold):
        golds = []  # Comparing the gold with itself says nothing.
    if where:
        # Items keep the numbers that they have in the whole dataset.
        named = [replace(item, key=item_name(item, index)) for index, item in enumerate(corpus.items)]
        corpus = filtered(replace(corpus, items=named), where)
    settings = settings_for(task, corpus, settings)
    finished = [
        LayerAnswers(stored.layer, [as_gold(task, answer, settings) for answer in stored.answers])
        for stored in map(corpus.layer, golds)
    ]
    systems = [corpus.layer(name) for name in chosen]
    scoring = ScoringInput(corpus, finished, systems, settings)
    table = relation_table(task, scoring) if relations else task.answer_table(scoring)
    if SPANS in task.kinds and not relations:
        table = _with_item_notes(table, corpus.items, systems)
    if task.kinds[0] in (TEXTS, READINGS) and tuple(table.columns[:2]) == ("id", "system"):
        table = _with_reasons(table, corpus.items, systems)
    return span_table.with_metadata(table, corpus.items) if span_table.SPAN_TABLE in task.formats else table


def _with_reasons(table: Table, items: Sequence[Item], systems: Sequence[LayerAnswers]) -> Table:
    """For rows that start with an item and a system: why the answer is not scored, where it is not."""
    reasons: dict[tuple[Cell, ...], str] = {
        (item_name(item, index), system.layer.name): reason
        for system in systems
        for index, item in enumerate(items)
        if (reason := system.why_not_scored(index))
    }
    if not reasons:
        return table
    rows = [(*row, reasons.get(tuple(row[:2]))) for row in table.rows]
    shown, blanks = {row[:2] for row in rows}, [None] * (len(table.columns) - 2)
    rows += [(*lead, *blanks, reason) for lead, reason in reasons.items() if lead not in shown]
    return Table([*table.columns, NOT_SCORED], rows)


def _with_item_notes(table: Table, items: Sequence[Item], layers: Sequence[LayerAnswers]) -> Table:
    """For rows that start with an item and a layer. A note goes in its answer's first row."""
    notes: dict[tuple[Cell, ...], str] = {
        (item_name(items[index], index), stored.layer.name): answer.note
        for stored in layers
        for index, answer in enumerate(stored.answers)
        if answer.note
    }
    if not notes:
        return table

    def rows() -> Iterator[Sequence[Cell]]:
        unwritten = dict(notes)
        return ((*row, unwritten.pop(tuple(row[:2]), "")) for row in table.rows)

    return Table([*table.columns, ITEM_NOTE], StreamedRows(rows))


def frame(table: Table) -> "pandas.DataFrame":
    """A table as a DataFrame. Text stays text: `007` and `NA` are not converted."""
    import pandas

    data = pandas.DataFrame([list(row) for row in table.rows], columns=list(table.columns))
    empty = [name for name in ("value", "ci_low", "ci_high", "p_value", "p_adjusted") if name in data]
    return data.astype({name: float for name in empty if data[name].isna().all()})
