"""The triggers that record a step: the first image of each row that it touches, and what it has changed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from evalstudio.core.changes import Aspect
from evalstudio.core.errors import ProjectError, SaveError
from evalstudio.store import schema
from evalstudio.store.part import StorePart

TOUCHED_ANSWERS = "SELECT id FROM answers WHERE (layer, item) IN (SELECT * FROM touched)"
"""A query for the ids of the answers that the step has written so far."""
_LISTED = 2000
"""The most answers that a change lists."""
_MANY_ROWS = 500
_LAST = f"c{schema.IMAGE_WIDTH - 1}"
_ASPECTS = {
    "datasets": (Aspect.TITLE, "{}.id"),
    "items": (Aspect.ITEMS, "{}.dataset"),
    **dict.fromkeys(("layers", "rounds", "campaigns"), (Aspect.LAYERS, "{}.dataset")),
    "judging_pages": (Aspect.LAYERS, "(SELECT dataset FROM campaigns WHERE id = {}.campaign)"),
    "shares": (Aspect.LAYERS, "(SELECT dataset FROM rounds WHERE id = {}.round)"),
    **dict.fromkeys(("labels", "fields", "field_renamings"), (Aspect.SCHEME, "{}.dataset")),
    "rivals": (Aspect.ANSWERS, "(SELECT dataset FROM layers WHERE id = {}.layer)"),
}
"""By table: what its rows are part of, and the id of a row's dataset."""


def _notice(table: str, row: str, source: str = "WHERE true") -> str:
    """The statement, if any, that notes what a changed `row` is part of. A `source` gives many such rows."""
    if table == "answers":
        return f"INSERT INTO touched SELECT {row}.layer, {row}.item {source} ON CONFLICT DO NOTHING;"
    if table in _ASPECTS:
        aspect, dataset = _ASPECTS[table]
        return (
            f"INSERT INTO aspects SELECT {dataset.format(row)}, '{aspect}' {source} ON CONFLICT DO NOTHING;"
        )
    if table == "vocabularies":
        return f"""INSERT INTO aspects SELECT dataset, '{Aspect.SCHEME}' FROM fields
            WHERE json_extract(details, '$.vocabulary') = {row}.name ON CONFLICT DO NOTHING;"""
    return ""


def _triggers(table: str, columns: list[str]) -> Iterator[str]:
    # An edit's version must rise even when it is undone, so only a merge keeps versions in its history.
    when = "WHEN (SELECT merging FROM recording)" if table == "versions" else ""
    slots = "".join(f", c{n}" for n in range(len(columns)))
    image = "".join(f', OLD."{column}"' for column in columns)
    for event, row in (("INSERT", "NEW"), ("UPDATE", "OLD"), ("DELETE", "OLD")):
        kept = ("", "0") if event == "INSERT" else (slots, f"1{image}")
        body = f"""INSERT INTO step_rows (side, tbl, row, existed{kept[0]})
            SELECT side, '{table}', {row}.id, {kept[1]} FROM recording WHERE true ON CONFLICT DO NOTHING;"""
        body += _notice(table, row)
        yield f"CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON main.{table} {when} BEGIN {body} END;"


def last_row(image: str) -> str:
    """The last id that a row of `step_rows` covers. One stands for a whole run of rows that were added."""
    return f"iif({image}.existed, {image}.row, ifnull({image}.{_LAST}, {image}.row))"


class Recording(StorePart):
    """A step's images lie under a `side`: twice the step's number for undo, and one more for redo."""

    _added: Counter[str]
    """How many rows each table has been given inside `adding`, which may be for many small layers."""
    _untriggered: set[str] | None = None
    """While `adding`, the tables that lack their trigger on insertion."""

    def prepare(self) -> None:
        self._has_triggers = False
        self.columns = {
            table: [row[1] for row in self._file.rows(f"PRAGMA table_info({table})")][1:]
            for table in (*schema.STRUCTURE, *schema.ANSWERS, "versions")
        }
        for table, columns in self.columns.items():
            if len(columns) > schema.IMAGE_WIDTH or not all(map(str.isidentifier, columns)):
                raise ProjectError(f"{self._file.path} is damaged: its table {table!r} has foreign columns.")

    def add_triggers(self) -> None:
        """Before the connection's first edit, so that readers open sooner. They last as long as it does."""
        if self._has_triggers:
            return
        script = (
            "CREATE TEMP TABLE recording (side, merging);"
            "CREATE TEMP TABLE touched (layer INT, item INT, PRIMARY KEY (layer, item)) WITHOUT ROWID;"
            "CREATE TEMP TABLE aspects (dataset INT, aspect, UNIQUE (dataset, aspect));"
            + "".join(trigger for pair in self.columns.items() for trigger in _triggers(*pair))
        )
        with self._file.explained(SaveError, "could not be saved"):
            try:
                self._file.sql.executescript(f"BEGIN; {script} COMMIT")
            finally:
                self._file.sql.rollback()
        self._has_triggers = True

    def start(self, side: int, merging: bool) -> None:
        self.side, self.merging = side, merging
        self._runs: list[tuple[str, int, int]] = []
        self._file.run("INSERT INTO recording VALUES (?, ?)", side, merging)

    @contextmanager
    def adding(self) -> Iterator[None]:
        """Inside, rows are only added through `insert`, so the triggers that it drops can stay away."""
        if self._untriggered is not None:
            yield
            return
        self._untriggered, self._added = set(), Counter()
        try:
            yield
        finally:
            tables, self._untriggered = self._untriggered, None
            # A failure may have rolled the whole transaction back, and the triggers are then in their place.
            for table in tables if self._file.sql.in_transaction else ():
                self._restore_trigger(table)

    def _restore_trigger(self, table: str) -> None:
        self._file.run(next(_triggers(table, self.columns[table])))

    def insert(self, table: str, columns: Sequence[Sequence[Any]]) -> None:
        """Add rows. Many in a row get one image between them, which spares running a trigger for each."""
        file, untriggered = self._file, self._untriggered
        if untriggered is None or not (run := self._free_run(table, columns[0])):
            if untriggered and table in untriggered:
                untriggered.remove(table)
                self._restore_trigger(table)
            file.insert_columns(table, columns)
            return
        if table not in untriggered:
            file.run(f"DROP TRIGGER {table}_INSERT")
            untriggered.add(table)
        file.insert_columns(table, columns)
        if notice := _notice(table, "new", f"FROM {table} new WHERE id BETWEEN ? AND ?"):
            file.run(notice, *run)
        image = f"INSERT INTO step_rows (side, tbl, existed, row, {_LAST}) VALUES (?, ?, 0, ?, ?)"
        file.run(image, self.side, table, *run)
        self._runs.append((table, *run))

    def _free_run(self, table: str, ids: Sequence[Any]) -> tuple[int, int] | None:
        """The first and last id of many new rows, unless undo would take other rows between them along."""
        self._added[table] += len(ids)
        if self._added[table] < _MANY_ROWS:
            return None
        highest = self._file.value(f"SELECT coalesce(max(id), 0) FROM {table}")
        run = (highest + 1, highest + len(ids)) if ids[0] is None else (min(ids), max(ids))
        others = f"""SELECT 1 FROM {table} WHERE id BETWEEN ?1 AND ?2 UNION ALL
            SELECT 1 FROM step_rows WHERE side = ?3 AND tbl = '{table}' AND row BETWEEN ?1 AND ?2 LIMIT 1"""
        return None if self._file.value(others, *run, self.side) else run

    def stop(self) -> None:
        for run in self._runs:
            # These rows were new, even if the step went on to change them.
            within = "side = ? AND tbl = ? AND row > ? AND row <= ?"
            self._file.run(f"DELETE FROM step_rows WHERE {within}", self.side, *run)
        self._file.run("DELETE FROM recording")

    def images(self, table: str) -> str:
        """A subquery for the rows of a table that this step has changed or deleted, as they were before."""
        cells = "".join(f', c{n} AS "{column}"' for n, column in enumerate(self.columns[table]))
        images = f"step_rows WHERE side = {self.side} AND tbl = '{table}' AND existed"
        return f"(SELECT row AS id{cells} FROM {images})"

    def has_changed(self, aspect: Aspect) -> bool:
        return bool(self._file.value("SELECT 1 FROM aspects WHERE aspect = ?", aspect))

    def rows_now(self, table: str) -> str:
        """A subquery for the rows of a table that this step has changed or added, as they are."""
        touched = f"SELECT row FROM step_rows WHERE side = {self.side} AND tbl = '{table}'"
        return f"(SELECT * FROM {table} WHERE id IN ({touched}) LIMIT -1)"  # The limit keeps it a subquery.

    def put_back(self, side: int) -> None:
        """Restore the images under a side, and drop them."""
        images = "FROM step_rows WHERE side = ? AND tbl = ?"
        tables = [name for name in self.columns if self._file.value(f"SELECT 1 {images} LIMIT 1", side, name)]
        labels = [row for (row,) in self._file.rows(f"SELECT row {images}", side, "labels")]
        for table in reversed(tables):
            covered = f"""SELECT t.id FROM step_rows i CROSS JOIN {table} t
                WHERE i.side = ? AND i.tbl = ? AND t.id BETWEEN i.row AND {last_row("i")}"""
            self._file.run(f"DELETE FROM {table} WHERE id IN ({covered})", side, table)
        for table in tables:
            slots = "".join(f", c{n}" for n in range(len(self.columns[table])))
            insert = "REPLACE" if table == "versions" else "INSERT"
            self._file.run(f"{insert} INTO {table} SELECT row{slots} {images} AND existed", side, table)
        self._file.run("DELETE FROM step_rows WHERE side = ?", side)
        self._store.answers.follow_undo(tables)
        if labels:
            self._store.labels.mend_after_undo(labels)

    def take_changes(self) -> tuple[frozenset[tuple[str, str, int]], dict[int, frozenset[Aspect]]]:
        """The `answers` and the `datasets` of the step's `Change`."""
        file, touched = self._file, "FROM touched CROSS JOIN items ON items.id = touched.item"
        answers = file.rows(
            f"""SELECT datasets.name, coalesce(layers.name, ''), touched.item {touched}
            JOIN datasets ON datasets.id = items.dataset LEFT JOIN layers ON layers.id = touched.layer
            LIMIT {_LISTED + 1}"""
        )
        changed = file.rows("SELECT * FROM aspects")
        if len(answers) > _LISTED:
            answers = []
            # One item of each layer tells its dataset, even if the layer is gone.
            changed += file.rows(
                f"""SELECT (SELECT dataset {touched} WHERE touched.layer = one.layer LIMIT 1), 'answers'
                FROM (SELECT DISTINCT layer FROM touched) one"""
            )
        file.run("DELETE FROM touched")
        file.run("DELETE FROM aspects")
        datasets: defaultdict[int, set[Aspect]] = defaultdict(set)
        for dataset, aspect in changed:
            datasets[dataset].add(Aspect(aspect))
            if aspect == Aspect.TITLE and not self._has_same_settings(dataset):
                datasets[dataset].add(Aspect.SETTINGS)
        return frozenset(answers), {key: frozenset(aspects) for key, aspects in datasets.items() if key}

    def _has_same_settings(self, dataset: int) -> bool:
        query = f"""SELECT 1 FROM {self.images("datasets")} was JOIN datasets now USING (id)
            WHERE id = ? AND (was.settings, was.kinds) IS (now.settings, now.kinds)"""
        return bool(self._file.value(query, dataset))
