"""Each answer's version, and the rival versions that a merge has kept for a choice."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evalstudio.annotations.answers import KINDS, Answer, Status, assembled
from evalstudio.annotations.edits import references, renamed
from evalstudio.annotations.kind import LABELS, Target
from evalstudio.store import rows
from evalstudio.store.cells import SOME, pack
from evalstudio.store.clocks import MERGED, RENAMED, AnswerVersion, Clock, distinct, join
from evalstudio.store.labels import answers_using
from evalstudio.store.part import StorePart

if TYPE_CHECKING:
    from evalstudio.store.store import Store


@dataclass(frozen=True, slots=True)
class LayerVersions:
    """What one file holds of one layer, without the answers themselves. All by item id."""

    rows: Mapping[int, int]
    """The id of each answer's row."""
    clocks: Mapping[int, Clock]
    rivals: Mapping[int, list[AnswerVersion]]

    def has(self, item: int) -> bool:
        return item in self.rows or item in self.clocks

    def all_clocks(self, item: int) -> list[Clock]:
        own = [self.clocks.get(item, {})] if self.has(item) else []
        return own + [rival.clock for rival in self.rivals.get(item, ())]


class Versions(StorePart):
    def __init__(self, store: "Store") -> None:
        super().__init__(store)
        # Each opening counts as its own writer, so that plain copies of a file merge correctly too.
        self._writer, self._tick = secrets.token_hex(6), 0

    def of_layer(self, layer: int) -> LayerVersions:
        answers = self._file.rows("SELECT item, id FROM answers WHERE layer = ?", layer)
        return LayerVersions(dict(answers), self.clocks(layer), self.rivals(layer))

    def clocks(self, layer: int) -> dict[int, Clock]:
        """By item id. A deleted answer keeps its clock."""
        stored = self._file.rows("SELECT item, clock FROM versions WHERE layer = ?", layer)
        return {item: _clock(clock) for item, clock in stored}

    def put_clocks(self, layer: int, clocks: Mapping[int, Clock]) -> None:
        self._file.sql.executemany(
            """INSERT INTO versions (layer, item, clock) VALUES (?, ?, ?)
            ON CONFLICT (layer, item) DO UPDATE SET clock = excluded.clock""",
            [(layer, item, json.dumps(clock, separators=(",", ":"))) for item, clock in clocks.items()],
        )

    def own_edit(self, clocks: Iterable[Clock]) -> Clock:
        """The clock of an edit made here with all these versions in view."""
        self._tick += 1
        return join([*clocks, {self._writer: self._tick}])

    def count_edits(self) -> None:
        """Count this step in the clock of each answer by a person that it has touched."""
        self._tick += 1
        self._file.run(
            """INSERT INTO versions (layer, item, clock) SELECT layer, item, json_object(?, ?) FROM touched
            WHERE layer IN (SELECT id FROM layers WHERE role IN ('gold', 'annotator'))
                OR EXISTS (SELECT 1 FROM versions v WHERE v.layer = touched.layer AND v.item = touched.item)
            ON CONFLICT (layer, item) DO UPDATE SET clock = json_patch(clock, excluded.clock)""",
            *(self._writer, self._tick),
        )

    def count(self, prefix: str, where: str, *values: object, table: str = "versions") -> None:
        """Count an edit, or with a prefix a change of the scheme, in some clocks."""
        self._tick += 1
        change = f"UPDATE {table} SET clock = json_patch(clock, json_object(?, ?)) WHERE {where}"
        self._file.run(change, prefix + self._writer, self._tick, *values)

    def count_relabelling(self) -> None:
        """Raise the versions of the answers whose labels or fields this step or undo has renamed."""
        recording = self._store.recording
        rewritten = " UNION ".join(f"SELECT answer FROM {recording.images(kind.table)}" for kind in KINDS)
        in_answers = "(layer, item) IN (SELECT layer, item FROM answers WHERE id IN ({}))"
        for label, dataset, merged in self._file.rows(
            f"""SELECT id, now.dataset, was.merged_into IS NOT now.merged_into
            FROM {recording.images("labels")} was JOIN labels now USING (id)
            WHERE was.name != now.name OR (was.merged_into IS NULL) != (now.merged_into IS NULL)"""
        ):
            prefix, using = (MERGED, rewritten) if merged else (RENAMED, answers_using(label))
            self.count(prefix, in_answers.format(using))
            self.count(prefix, "layer IN (SELECT id FROM layers WHERE dataset = ?)", dataset, table="rivals")
        if self._file.value(
            "SELECT 1 FROM step_rows WHERE side = ? AND tbl = 'field_renamings'", recording.side
        ):
            self.count(RENAMED, in_answers.format(rewritten))

    def rivals(self, layer: int) -> dict[int, list[AnswerVersion]]:
        """The versions kept beside the one in use, by item id."""
        stored = self._file.rows(
            "SELECT item, clock, answer, file FROM rivals WHERE layer = ? ORDER BY id", layer
        )
        names: dict[int, str] = dict(
            self._file.rows(
                """SELECT label.id, coalesce(heir.name, label.name) FROM labels label
                LEFT JOIN labels heir ON heir.id = label.merged_into UNION ALL SELECT id, name FROM layers"""
            )
        )
        rivals = defaultdict(list)
        for item, clock, answer, file in stored:
            rivals[item].append(AnswerVersion(_clock(clock), _unpacked(json.loads(answer), names), file))
        return dict(rivals)

    def awaiting_choice(self, layer: int, answers: Iterable[tuple[int, Answer]]) -> int:
        """How many of these answers have a rival that differs. One that agrees is kept only for its clock."""
        if not self._file.value("SELECT 1 FROM rivals WHERE layer = ?", layer):
            return 0
        in_use = dict(answers)
        contested = ((in_use[item], rivals) for item, rivals in self.rivals(layer).items() if item in in_use)
        return sum(len(distinct([AnswerVersion({}, answer), *rivals])) > 1 for answer, rivals in contested)

    def put(self, dataset: str, layer: str, versions: Mapping[int, Sequence[AnswerVersion]]) -> None:
        """In a merging step: for each item, use the first version and keep the others as its rivals."""
        answers, number = self._store.answers, self._store.layers.id(dataset, layer)
        answers.put_many(dataset, layer, {item: first.answer for item, (first, *_) in versions.items()})
        self.put_clocks(number, {item: first.clock for item, (first, *_) in versions.items()})
        self._file.run(f"DELETE FROM rivals WHERE layer = ? AND item {SOME}", number, pack(list(versions)))
        ids = answers.ids(dataset)
        self._file.insert(
            "rivals",
            [
                (None, number, item, json.dumps(rival.clock), _packed(rival.answer, ids), rival.file)
                for item, (_, *rivals) in versions.items()
                for rival in rivals
            ],
        )


def _clock(cell: str) -> Clock:
    clock = json.loads(cell)
    if not isinstance(clock, dict) or not all(isinstance(tick, int) for tick in clock.values()):
        raise ValueError(f"{cell} is not a clock")
    return clock


def _packed(answer: Answer, ids: rows.Ids) -> str:
    """Labels and layers go by id, to follow a renaming, with their names in case they are removed."""
    names = {
        ids(to, name): name for to in (*LABELS, Target.OUTPUT) for name in sorted(references(answer, to))
    }
    tables = {kind.table: list(zip(*rows.encode(kind, kind.get(answer), ids), strict=True)) for kind in KINDS}
    head = {
        "status": answer.status,
        "note": answer.note,
        "seconds": answer.seconds,
        "meta": dict(answer.meta),
    }
    return json.dumps({**head, "names": names, **{table: cells for table, cells in tables.items() if cells}})


def _unpacked(record: Mapping[str, Any], names: Mapping[int, str]) -> Answer:
    # Decoded under the ids and then renamed, so that annotations whose labels were merged become one.
    known = {number: names.get(int(number), name) for number, name in record["names"].items()}
    as_ids: rows.Names = {None: "", **{int(number): number for number in known}}
    columns: dict[str, list[Any]] = {
        kind.name: [tuple(rows.decode(kind, zip(*record[kind.table], strict=True), as_ids))]
        for kind in KINDS
        if kind.table in record
    }
    columns |= {name: [record[name]] for name in ("note", "seconds", "meta")}
    (answer,) = assembled(1, {"status": [Status(record["status"])], **columns})
    return renamed(answer, dict.fromkeys((*LABELS, Target.OUTPUT), known))
