"""The quick way to merge answers that clash with nothing: their rows are copied without being decoded."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any

from evalstudio.annotations.answers import KINDS
from evalstudio.annotations.edits import deduplicated, renamed
from evalstudio.annotations.kind import LABELS, Target
from evalstudio.core.datasets import Layer
from evalstudio.store.cells import SOME
from evalstudio.store.id_matching import IdMatching
from evalstudio.store.store import Store


def copy_answers(
    ours: Store, theirs: Store, match: IdMatching, target: Layer, rows: Mapping[int, int]
) -> None:
    """Replace the `target` layer's answers with theirs, given as their rows' ids by item."""
    if not rows:
        return
    ours.stale_gold.before_changing(target.id, rows)
    ours.answers.delete(f"layer = ? AND item {SOME}", target.id, json.dumps(list(rows)))
    ours.answers.forget()
    wanted, fresh = json.dumps(list(rows.values())), {row: ours.new_id() for row in sorted(rows.values())}
    heads = theirs.file.rows(
        f"SELECT id, item, status, note, seconds, meta FROM answers WHERE id {SOME}", wanted
    )
    ours.history.insert("answers", [(fresh[row], target.id, *rest) for row, *rest in heads])
    layers = {layer.id: layer for layer in theirs.layers.all(match.source.name)}
    labels: dict[int, int] = {}
    for kind in KINDS:
        columns = ours.recording.columns[kind.table]
        if not (cells := _columns_of(theirs, kind.table, columns, wanted)):
            continue
        ids = {"answer": fresh}
        for column in kind.referring(*LABELS, Target.OUTPUT):
            used: list[Any] = [old for old in dict.fromkeys(cells[column.name]) if old]
            if column.refers_to in LABELS:
                ids[column.name] = {old: match.labels.id_for(old) for old in used}
                labels |= ids[column.name]
            else:
                ids[column.name] = {old: match.layer(layers[old]).id for old in sorted(used)}
        cells |= {name: list(map(new.get, cells[name])) for name, new in ids.items()}
        ours.history.insert_columns(kind.table, [[None] * len(cells["answer"]), *cells.values()])
    copies, those = json.dumps(list(fresh.values())), "SELECT value FROM json_each(?)"
    if len(set(labels.values())) < len(labels):
        # Two of their labels have been merged here, and annotations that become identical become one.
        ours.answers.rewrite(match.dataset.name, those, deduplicated, copies)
    if match.authors:
        credit = partial(renamed, names={Target.AUTHOR: match.authors})
        ours.answers.rewrite(match.dataset.name, those, credit, copies)


def _columns_of(store: Store, table: str, columns: Sequence[str], answers: str) -> dict[str, Sequence[Any]]:
    """The cells of these answers' rows by column, if they have any. A constant column is fetched once."""

    def select(cells: Iterable[str], order: str = "", *values: object) -> list[Any]:
        query = f"SELECT {', '.join(cells)} FROM {table} WHERE answer {SOME} {order}"
        return store.file.rows(query, *values, answers)

    quoted = [f'"{column}"' for column in columns]
    if not (first := select(quoted, "LIMIT 1")):
        return {}
    ((size, *varies),) = select(
        ["count(*)", *(f"max({column} IS NOT ?)" for column in quoted)], "", *first[0]
    )
    fetched = zip(
        *select(compress(quoted, varies), "ORDER BY answer, id") if any(varies) else (), strict=True
    )
    each = zip(columns, first[0], varies, strict=True)
    return {column: next(fetched) if varying else (cell,) * size for column, cell, varying in each}
