"""The tables of a project file. `docs/project-file.md` describes them for researchers."""

from collections.abc import Iterator
from typing import Any

from evalstudio.annotations.answers import KINDS
from evalstudio.annotations.kind import LABELS, Column, Kind, Target

APPLICATION_ID = 0x45565354
"""`EVST`, in the file's header."""

FORMAT = 2

_LATER = "DEFERRABLE INITIALLY DEFERRED"
_ANSWER = f"answer INTEGER NOT NULL REFERENCES answers {_LATER}"
_DATASET = f"dataset INTEGER NOT NULL REFERENCES datasets {_LATER}"
_CAMPAIGN = f"campaign INTEGER NOT NULL REFERENCES campaigns {_LATER}"
_PAGE = f"page INTEGER NOT NULL REFERENCES judging_pages {_LATER}"
_POINTS_AT = {Target.OUTPUT: "layers", **dict.fromkeys(LABELS, "labels")}


def column_name(column: Column) -> str:
    """Every table's `id` is its rowid, so an annotation's own id has another name there."""
    return "uid" if column.name == "id" else column.name


def is_foreign_key(column: Column) -> bool:
    return column.refers_to in _POINTS_AT


def referring(*targets: Target) -> list[tuple[Kind[Any], str]]:
    """Each kind that has a column which refers to such a thing, with that column as `table.column`."""
    return [(kind, f'{kind.table}."{column.name}"') for kind in KINDS for column in kind.referring(*targets)]


def _definition(kind: Kind[Any]) -> str:
    columns = [_ANSWER] if kind.order else [_ANSWER, "position INTEGER NOT NULL"]
    for column in kind.columns:
        if column.refers_to in _POINTS_AT:
            declared = f"INTEGER REFERENCES {_POINTS_AT[column.refers_to]} {_LATER}"
        else:
            declared = {int: "INTEGER", bool: "INTEGER", float: "REAL"}.get(column.type, "TEXT")
            declared += " NOT NULL" * (column.type in (int, bool, float, str) and not column.optional)
        columns.append(f'"{column_name(column)}" {declared}')
    return ", ".join(columns)


# Nothing cascades, and keys are checked at commit, so that undo can restore rows in any order.
STRUCTURE = {
    "datasets": """position INTEGER NOT NULL, name TEXT NOT NULL UNIQUE, task TEXT NOT NULL,
        settings TEXT, guidelines TEXT NOT NULL, kinds TEXT""",
    "texts": "text TEXT NOT NULL, tokens TEXT, sentences TEXT",
    "items": f"""{_DATASET}, position INTEGER NOT NULL, key TEXT NOT NULL,
        text INTEGER NOT NULL REFERENCES texts {_LATER}, meta TEXT, UNIQUE (dataset, key)""",
    "item_parts": f"""item INTEGER NOT NULL REFERENCES items {_LATER}, position INTEGER NOT NULL,
        kind TEXT NOT NULL, text TEXT NOT NULL, name TEXT NOT NULL, start INTEGER, "end" INTEGER""",
    "layers": f"""{_DATASET}, position INTEGER NOT NULL, name TEXT NOT NULL,
        role TEXT NOT NULL CHECK (role IN ('gold', 'annotator', 'system', 'model judge')), meta TEXT,
        UNIQUE (dataset, name)""",
    "labels": f"""{_DATASET}, position INTEGER NOT NULL, name TEXT NOT NULL, colour TEXT NOT NULL,
        key TEXT NOT NULL, description TEXT NOT NULL, merged_into INTEGER REFERENCES labels {_LATER},
        kind TEXT NOT NULL, details TEXT""",
    "fields": f"""{_DATASET}, position INTEGER NOT NULL, name TEXT NOT NULL, choices TEXT,
        key TEXT NOT NULL, subject TEXT NOT NULL, details TEXT, UNIQUE (dataset, name)""",
    "field_renamings": "dataset INTEGER NOT NULL, old TEXT NOT NULL, new TEXT NOT NULL, choices TEXT",
    "vocabularies": """name TEXT NOT NULL UNIQUE, edition INTEGER NOT NULL, size INTEGER NOT NULL,
        file TEXT NOT NULL""",
    "word_frequencies": "dataset INTEGER NOT NULL UNIQUE, file TEXT NOT NULL, counts TEXT NOT NULL",
    "rounds": """dataset INTEGER NOT NULL, number INTEGER NOT NULL, date TEXT NOT NULL,
        division TEXT NOT NULL, suggestions INTEGER NOT NULL, metadata TEXT,
        show_grammatical INTEGER NOT NULL, lock_scheme INTEGER NOT NULL""",
    "shares": f"""round INTEGER NOT NULL REFERENCES rounds {_LATER}, part INTEGER NOT NULL, layer INTEGER,
        withdrawn INTEGER NOT NULL""",
    "assignments": f"""share INTEGER NOT NULL REFERENCES shares {_LATER}, position INTEGER NOT NULL,
        item INTEGER NOT NULL""",
    "campaigns": """dataset INTEGER NOT NULL UNIQUE, goal TEXT NOT NULL, overlap REAL NOT NULL,
        judgments INTEGER NOT NULL, seed INTEGER NOT NULL, details TEXT""",
    "campaign_layers": f"""{_CAMPAIGN}, position INTEGER NOT NULL, layer INTEGER NOT NULL,
        judges INTEGER NOT NULL""",
    "judging_pages": f"""{_CAMPAIGN}, position INTEGER NOT NULL, judge INTEGER NOT NULL,
        round INTEGER NOT NULL, common INTEGER NOT NULL, withdrawn INTEGER NOT NULL""",
    "page_items": f"{_PAGE}, position INTEGER NOT NULL, item INTEGER NOT NULL",
    "page_systems": f"{_PAGE}, position INTEGER NOT NULL, layer INTEGER NOT NULL",
    "tombstones": "tbl TEXT NOT NULL, row INTEGER NOT NULL, alias INTEGER",
    "rivals": """layer INTEGER NOT NULL, item INTEGER NOT NULL, clock TEXT NOT NULL,
        answer TEXT NOT NULL, file TEXT NOT NULL""",
}

# With IN, SQLite would build a table of the four for each row that it checks.
_IS_STATUS = "status = 'done' OR status = 'not started' OR status = 'in progress' OR status = 'flagged'"
ANSWERS = {
    "answers": f"""layer INTEGER NOT NULL REFERENCES layers {_LATER},
        item INTEGER NOT NULL REFERENCES items {_LATER},
        status TEXT NOT NULL CHECK ({_IS_STATUS}),
        note TEXT NOT NULL, seconds REAL NOT NULL, meta TEXT, UNIQUE (layer, item)""",
    **{kind.table: _definition(kind) for kind in KINDS},
}

IMAGE_WIDTH = 20
"""How many columns, beside the id, the history can keep of one row."""

_BOOKKEEPING = {
    "properties": "(name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "versions": """(id INTEGER PRIMARY KEY AUTOINCREMENT, layer INTEGER NOT NULL,
    item INTEGER NOT NULL, clock TEXT NOT NULL, UNIQUE (layer, item))""",
    "steps": """(id INTEGER PRIMARY KEY, description TEXT NOT NULL, time TEXT NOT NULL,
    merging INTEGER NOT NULL, undone INTEGER NOT NULL)""",
    "step_rows": f"""(side INTEGER NOT NULL, tbl TEXT NOT NULL, row INTEGER NOT NULL,
    existed INTEGER NOT NULL, {", ".join(f"c{n}" for n in range(IMAGE_WIDTH))},
    PRIMARY KEY (side, tbl, row)) WITHOUT ROWID""",
    "vocabulary_entries": """(edition INTEGER NOT NULL, position INTEGER NOT NULL, key TEXT NOT NULL,
    name TEXT NOT NULL, aliases TEXT, description TEXT NOT NULL,
    PRIMARY KEY (edition, position)) WITHOUT ROWID""",
    "vocabulary_terms": """(edition INTEGER NOT NULL, part INTEGER NOT NULL, term TEXT NOT NULL,
    entry INTEGER NOT NULL, PRIMARY KEY (edition, part, term, entry)) WITHOUT ROWID""",
    "kept_counts": "(key BLOB PRIMARY KEY, counts BLOB NOT NULL) WITHOUT ROWID",
}

TABLES = {
    **{table: f"(id INTEGER PRIMARY KEY, {columns})" for table, columns in (STRUCTURE | ANSWERS).items()},
    **_BOOKKEEPING,
}

_INDEXES = [
    ("items", "dataset", "position"),
    ("items", "text"),
    ("item_parts", "item", "position"),
    ("answers", "item"),
    ("assignments", "share"),
    ("page_items", "page", "position"),
    ("page_systems", "page", "position"),
    ("steps", "undone"),
    *((kind.table, "answer", kind.columns[0].name if kind.order else "position") for kind in KINDS),
]

# They leave out the judgments that test or train a judge, in which a damaged text has its system's name.
VIEWS = {
    "all_answers": """SELECT answers.id, datasets.name AS dataset, layers.name AS layer, layers.role,
        items.key AS item, texts.text AS item_text, answers.status, answers.note, answers.seconds
    FROM answers JOIN layers ON layers.id = answers.layer JOIN datasets ON datasets.id = layers.dataset
        JOIN items ON items.id = answers.item JOIN texts ON texts.id = items.text""",
    "all_spans": """SELECT a.dataset, a.layer, a.item, a.status, s.start, s."end",
        substr(CASE WHEN s.output IS NULL THEN a.item_text ELSE t.text END, s.start + 1, s."end" - s.start)
            AS text,
        labels.name AS label, s.chain, s.fragments, s.attributes, s.note, s.unsure,
        layers.name AS output, s.uid
    FROM spans s JOIN all_answers a ON a.id = s.answer LEFT JOIN labels ON labels.id = s.label
        LEFT JOIN layers ON layers.id = s.output
        LEFT JOIN answers o ON o.layer = s.output AND o.item = (SELECT item FROM answers WHERE id = s.answer)
        LEFT JOIN answer_texts t ON t.answer = o.id AND t.position = 0""",
    "all_judgments": """SELECT a.dataset, a.layer AS judge, a.item, j.protocol, one.name AS first,
        other.name AS second, j.outcome, j.value, j.comment, j.seconds, j.skipped, j.automatic, j.repeat,
        j.attributes, j.post_edit, j.answer, j.position AS judgment
    FROM judgments j JOIN all_answers a ON a.id = j.answer JOIN layers one ON one.id = j.first
        LEFT JOIN layers other ON other.id = j.second WHERE j."check" = ''""",
    "all_errors": """SELECT a.dataset, a.layer AS judge, a.item, layers.name AS system, e.answer,
        e.parent AS judgment, e.start, e."end", coalesce(labels.name, '') AS category, e.in_source,
        (SELECT json_extract(pair.value, '$[1]') FROM json_each(e.attributes) pair
            WHERE json_extract(pair.value, '$[0]') = 'severity') AS severity, e.note AS comment,
        j.skipped, j.repeat
    FROM error_spans e JOIN all_answers a ON a.id = e.answer LEFT JOIN labels ON labels.id = e.label
        JOIN judgments j ON j.answer = e.answer AND j.position = e.parent
        JOIN layers ON layers.id = j.first WHERE j."check" = ''""",
}


def creation_statements() -> Iterator[str]:
    """They make whatever a file lacks, and mark it as a project of this format."""
    yield from (f"CREATE TABLE IF NOT EXISTS {table} {columns}" for table, columns in TABLES.items())
    for table, *columns in _INDEXES:
        yield f"CREATE INDEX IF NOT EXISTS {table}_by_{columns[0]} ON {table} ({', '.join(columns)})"
    for kind in KINDS:
        # Few spans or values are about an output, and they must be found without reading the others.
        for name in (column.name for column in kind.referring(Target.OUTPUT) if not column.required):
            on = f"{kind.table} (answer) WHERE {name} IS NOT NULL"
            yield f"CREATE INDEX IF NOT EXISTS {kind.table}_with_{name} ON {on}"
    yield from (f"CREATE VIEW IF NOT EXISTS {view} AS {query}" for view, query in VIEWS.items())
    yield f"PRAGMA application_id = {APPLICATION_ID}"
    yield f"PRAGMA user_version = {FORMAT}"
