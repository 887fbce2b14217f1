"""One copy of a project, as handing out and merging see it: rows, clocks, rival versions and history."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from evalstudio.annotations.answers import Answer, Status
from evalstudio.store.cells import pack
from evalstudio.store.parts import PARTS, Ids
from evalstudio.store.versions import Clock, Sibling, distinct, join

if TYPE_CHECKING:
    from evalstudio.store.store import Store

SOME = "IN (SELECT value FROM json_each(?))"


class Replica:
    """The only way into a store from outside its own classes, whose public methods are the Python API.

    Whatever writes must be called inside a merging step.
    """

    def __init__(self, store: "Store") -> None:
        self.store = store
        self.rows, self.value, self.insert = store._rows, store._value, store._insert
        self.columns, self.reading = store._columns, store._reading
        self.dataset_id, self.layer_id = store._dataset_id, store._layer_id
        self.judged_items = store._judged_items
        self.next_position, self.flag_settled = store._next_position, store._flag_settled

    @property
    def writes(self) -> int:
        """Rises with every row written."""
        return self.store._sql.total_changes

    def new_id(self) -> int:
        return next(self.store._ids)

    def past(self, table: str, column: str) -> list[tuple[int, Any]]:
        """The id and a column of each row, as it was before each step that has not been undone."""
        return self.rows(
            f"""SELECT row, c{self.columns[table].index(column)} FROM step_rows
            WHERE side IN (SELECT 2 * id FROM steps) AND tbl = ? AND existed""",
            table,
        )

    def removed(self, table: str) -> set[int]:
        """The ids of the rows that the file once had."""
        once = pack([row for row, _ in self.past(table, "position")])
        query = f"SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM {table})"
        return {row for (row,) in self.rows(query, once)}

    def has_changed(self, table: str) -> bool:
        query = "SELECT 1 FROM step_rows WHERE side IN (SELECT 2 * id FROM steps) AND tbl = ? LIMIT 1"
        return bool(self.value(query, table))

    def clear_answers(self, layer: int, items: Collection[int]) -> None:
        """Make way for answers that are copied in as rows."""
        self.store._before_changing(layer, items)
        self.store._delete_answers(f"layer = ? AND item {SOME}", layer, pack(list(items)))
        self.store._forget()

    def settled_from(self, gold: int, item: int, answers: Mapping[int, Answer]) -> None:
        """Say which answers, by layer, lay beside a gold answer in the file that it came from."""
        self.store._bases[gold, item] = answers

    def clocks(self, layer: int) -> dict[int, Clock]:
        """By item id. A deleted answer keeps its clock."""
        rows = self.rows("SELECT item, clock FROM versions WHERE layer = ?", layer)
        return {item: _clock(clock) for item, clock in rows}

    def put_clocks(self, layer: int, clocks: Mapping[int, Clock]) -> None:
        self.store._sql.executemany(
            """INSERT INTO versions (layer, item, clock) VALUES (?, ?, ?)
            ON CONFLICT (layer, item) DO UPDATE SET clock = excluded.clock""",
            [(layer, item, json.dumps(clock, separators=(",", ":"))) for item, clock in clocks.items()],
        )

    def own_edit(self, clocks: Iterable[Clock]) -> Clock:
        """The clock of an edit made here with all these versions in view."""
        self.store._tick += 1
        return join([*clocks, {self.store._writer: self.store._tick}])

    def rivals(self, layer: int) -> dict[int, list[Sibling]]:
        """The versions kept beside the one in use, by item id."""
        rows = self.rows("SELECT item, clock, answer, file FROM rivals WHERE layer = ? ORDER BY id", layer)
        names: dict[int, str] = dict(
            self.rows(
                """SELECT label.id, coalesce(heir.name, label.name) FROM labels label
                LEFT JOIN labels heir ON heir.id = label.merged_into UNION ALL SELECT id, name FROM layers"""
            )
        )
        rivals = defaultdict(list)
        for item, clock, answer, file in rows:
            rivals[item].append(Sibling(_clock(clock), _unpacked(json.loads(answer), names), file))
        return dict(rivals)

    def awaiting_choice(self, layer: int, in_use: Mapping[int, Answer]) -> int:
        """How many of these answers have a rival that differs. One that agrees is kept only for its clock."""
        if not self.value("SELECT 1 FROM rivals WHERE layer = ?", layer):
            return 0
        contested = ((in_use[item], rivals) for item, rivals in self.rivals(layer).items() if item in in_use)
        return sum(len(distinct([Sibling({}, answer), *rivals])) > 1 for answer, rivals in contested)

    def put_siblings(self, dataset: str, layer: str, siblings: Mapping[int, Sequence[Sibling]]) -> None:
        """For each item, use the first version and keep the others as its rivals."""
        store = self.store
        number, ids = self.layer_id(dataset, layer), store._name_ids(dataset, self.dataset_id(dataset))
        store.put_answers(dataset, layer, {item: found[0].answer for item, found in siblings.items()})
        self.put_clocks(number, {item: found[0].clock for item, found in siblings.items()})
        self.rows(f"DELETE FROM rivals WHERE layer = ? AND item {SOME}", number, pack(list(siblings)))
        self.insert(
            "rivals",
            [
                (None, number, item, json.dumps(rival.clock), _packed(rival.answer, ids), rival.file)
                for item, found in siblings.items()
                for rival in found[1:]
            ],
        )


def _clock(cell: str) -> Clock:
    clock = json.loads(cell)
    if not isinstance(clock, dict) or not all(isinstance(tick, int) for tick in clock.values()):
        raise ValueError(f"{cell} is not a clock")
    return clock


def _packed(answer: Answer, ids: Ids) -> str:
    """Labels and layers go by id, to follow a renaming, with their names in case they are removed."""
    names = {ids.label(span.label): span.label for span in (*answer.spans, *answer.rejected) if span.label}
    names |= {ids.layer(name): name for j in answer.judgments for name in (j.first, j.second) if name}
    parts = {part.table: list(part.encode(getattr(answer, part.field), ids)) for part in PARTS}
    own = {"status": answer.status, "note": answer.note, "seconds": answer.seconds, "meta": dict(answer.meta)}
    return json.dumps({**own, "names": names, **{table: rows for table, rows in parts.items() if rows}})


def _unpacked(record: Mapping[str, Any], names: Mapping[int, str]) -> Answer:
    known: dict[int | None, str] = {None: ""}
    known.update((int(number), names.get(int(number), name)) for number, name in record["names"].items())
    fields: dict[str, Any] = {}
    for part in PARTS:
        if rows := record.get(part.table):
            fields[part.field] = part.decode(rows, known, fields.get(part.field))
    for field in {"spans", "rejected"} & fields.keys():
        if len(set(known.values())) < len(known):
            fields[field] = tuple(dict.fromkeys(fields[field]))
    status = Status(record["status"])
    return Answer(status, note=record["note"], seconds=record["seconds"], meta=record["meta"], **fields)
