"""Result rows on standard output; notes and progress on standard error."""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby, zip_longest

import click

from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import Results, shown, shown_interval, shown_p
from evalstudio.core.scores import ALL, Metric, Score
from evalstudio.core.tables import Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_METRICS_ACROSS = 6


def printable(text: str) -> str:
    """The text with control characters replaced, so that it cannot send commands to the terminal."""
    return _CONTROL.sub("\ufffd", text)


def tell(notes: Iterable[str]) -> None:
    """Print warnings and remarks to standard error."""
    for note in notes:
        click.echo(printable(note), err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = [progress.TextColumn("{task.description}", markup=False), progress.BarColumn()]
    with progress.Progress(
        *columns, progress.TaskProgressColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("", total=None)

        def advance(done: int, total: int, doing: str) -> None:
            bar.update(task, completed=done, total=total or None, description=printable(doing))

        yield advance


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> None:
    """A table whose first `names` columns are names and whose others are figures. Nothing is cut short."""
    cells = []
    for index, column in enumerate(zip_longest(columns, *rows, fillvalue="")):
        distinct = list(set(column))
        texts = [c if c.isprintable() else printable(re.sub(r"[\t\n]", " ", c)) for c in distinct]
        widths, pad = list(map(_width, texts)), str.ljust if index < names else str.rjust
        widest = max(widths)
        padded = (pad(text, widest - width + len(text)) for text, width in zip(texts, widths, strict=True))
        cells.append(map(dict(zip(distinct, padded, strict=True)).__getitem__, column))
    header, *body = map("   ".join, zip(*cells, strict=True))
    rule = "─" if "utf" in (sys.stdout.encoding or "utf").lower() else "-"
    top = [click.style(line, bold=True) for line in (printable(title), header) if line]
    click.echo("\n".join([*top, rule * _width(header), *body, ""]))


def _width(text: str) -> int:
    """How many of a terminal's columns it takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def print_results(results: Results, as_json: bool) -> None:
    """Tables for a reader, or with `as_json` only the list of rows."""
    tell(results.notes)
    if as_json:
        _print_json(row.as_row() for row in results.rows)
        return
    for dataset, rows_of_dataset in groupby(results.rows, lambda row: row.dataset):
        _print_dataset(dataset, list(rows_of_dataset), results)
    for verdict in results.verdicts:
        click.echo(printable(verdict))


def _print_json(rows: Iterable[Mapping[str, object]]) -> None:
    click.echo(json.dumps([{name: _finite(cell) for name, cell in row.items()} for row in rows], indent=1))


def print_json_table(table: Table) -> None:
    _print_json(dict(zip(table.columns, row, strict=True)) for row in table.rows)


def _finite(cell: object) -> object:
    """JSON has no infinity."""
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _metric(results: Results, name: str) -> Metric:
    return results.metrics.get(name) or Metric(name, name, "", proportion=False)


def _print_dataset(dataset: str, rows: Sequence[Score], results: Results) -> None:
    metrics = list(dict.fromkeys(row.metric for row in rows))
    overall = sorted((row for row in rows if row.slice == ALL), key=lambda row: metrics.index(row.metric))
    if overall:
        _print_overall(dataset, overall, results)
    sliced = [row for row in rows if row.slice != ALL]
    # Spans, relations and each field of the scheme have their own labels and n, so each gets its own table.
    tables: dict[tuple[str, str, str], list[Score]] = {}
    first_metrics: dict[tuple[str, str], str] = {}
    for row in sliced:
        asked = _metric(results, row.metric).field
        first = first_metrics.setdefault((row.slice, asked), row.metric)
        tables.setdefault((row.slice.partition("=")[0], asked, first), []).append(row)
    for (field, *_), table in tables.items():
        _print_slices(field, table, results)
    remarks = [f"– {row.metric}: {row.reason}" for row in rows if row.value is None and row.reason]
    if any(_metric(results, name).proportion for name in metrics):
        remarks.append("Proportions are shown out of 100.")
    by_signature: dict[str, dict[str, None]] = {}
    for row in overall:
        by_signature.setdefault(row.signature, {})[row.metric] = None
    remarks += [f"{', '.join(names)}: {signature}" for signature, names in by_signature.items() if signature]
    click.echo(printable("\n".join(dict.fromkeys(remarks))) + "\n")


def _print_overall(dataset: str, rows: Sequence[Score], results: Results) -> None:
    tested = any(row.p_value is not None for row in rows)
    bounded = any(row.ci_low is not None for row in rows)
    lines = []
    for row in rows:
        metric = _metric(results, row.metric)
        tests = [shown_p(p) if row.p_value is not None else "" for p in (row.p_value, row.p_adjusted)]
        figures = [shown(row.value, metric), *[shown_interval(row.ci_low, row.ci_high, metric)] * bounded]
        lines.append([row.metric, row.marked_system, *figures, *(tests if tested else []), f"{row.n:,}"])
    columns = ["metric", "system", "value", *["95% interval"] * bounded, *["p", "p adjusted"] * tested, "n"]
    print_table(dataset, columns, lines, names=2)


def _print_slices(field: str, rows: Sequence[Score], results: Results) -> None:
    cells: dict[tuple[str, str], dict[str, Score]] = {}
    for row in rows:
        cells.setdefault((row.slice.partition("=")[2], row.marked_system), {})[row.metric] = row
    values = list(dict.fromkeys(value for value, _ in cells))
    order = {value: index for index, value in enumerate(values)}
    metrics = list(dict.fromkeys(row.metric for row in rows))
    for start in range(0, len(metrics), _METRICS_ACROSS):
        page = metrics[start : start + _METRICS_ACROSS]
        lines = [
            [
                *names,
                *(
                    shown(scores[name].value, _metric(results, name)) if name in scores else ""
                    for name in page
                ),
                f"{max(row.n for row in scores.values()):,}",
            ]
            for names, scores in sorted(cells.items(), key=lambda cell: order[cell[0][0]])
        ]
        print_table(f"By {field}", [field, "system", *page, "n"], lines, names=2)
