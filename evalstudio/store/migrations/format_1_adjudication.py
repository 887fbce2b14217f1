"""Format 1 kept adjudication's record as text, in a gold answer's `meta` and its spans' `origin`.

This turns it into rows. The tables already have their new shape.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.contributors import CONTRIBUTORS, Contributor
from evalstudio.annotations.decisions import DECISIONS, Decision
from evalstudio.annotations.kind import Kind
from evalstudio.annotations.link_decisions import LINK_DECISIONS, LinkDecision
from evalstudio.annotations.majority_requests import MAJORITY_REQUESTS, MajorityRequest
from evalstudio.annotations.spans import REJECTED, SPANS, Span, identity
from evalstudio.annotations.team.adjudication import Adjudication
from evalstudio.annotations.team.record import LEFT_OUT, changed_by
from evalstudio.store import rows, schema
from evalstudio.store.cells import pack_map, unpack_map

_SOURCE = "settled from "
_CHANGED = "changed since settled by "
_LINK = "link "
_CHAINS = "chains as adjudicated"
_MAJORITY = "links go by majority"
_HAS_RECORD = f"""LIKE '%"{_SOURCE}%'"""

_SPAN_KINDS = (SPANS, REJECTED)
_NEW_KINDS: tuple[Kind[Any], ...] = (DECISIONS, LINK_DECISIONS, CONTRIBUTORS, MAJORITY_REQUESTS)


def convert(sql: sqlite3.Connection) -> None:
    _drop_steps_with_old_records(sql)
    sides = defaultdict(list)
    for side, row in sql.execute("SELECT side, row FROM step_rows WHERE tbl = 'answers'"):
        sides[row].append(side)
    query = f"SELECT id, item, status, meta FROM answers WHERE meta {_HAS_RECORD}"
    for row, item, status, meta in sql.execute(query).fetchall():
        old = _answer(status, unpack_map(meta), _span_rows(sql, row))
        _write(sql, row, old, _converted(old, *_team(sql, item)), sides[row])
    query = f"SELECT id, item, answer FROM rivals WHERE answer {_HAS_RECORD}"
    for row, item, packed in sql.execute(query).fetchall():
        record = json.loads(packed)
        if _names(record["meta"], _SOURCE):
            new = _converted(_answer(record["status"], record["meta"], record), *_team(sql, item))
            tables = {kind.table: _cells(kind, new) for kind in (*_SPAN_KINDS, *_NEW_KINDS) if kind.get(new)}
            record |= {**tables, "meta": new.meta}
            sql.execute("UPDATE rivals SET answer = ? WHERE id = ?", (json.dumps(record), row))


# From text to rows


def _converted(gold: Answer, team: Mapping[str, Answer], counted: Collection[str]) -> Answer:
    """`team` has everyone's answers to the item, and `counted` the names of those whose work counts."""
    meta = gold.meta
    sources, changers = _names(meta, _SOURCE), _names(meta, _CHANGED)
    origins = {(name, identity(s)): s.origin for name in team for s in team[name].spans if s.origin}
    decisions = {}
    for kind in _SPAN_KINDS:
        spans = []
        for span in kind.get(gold):
            if not (decision := _decision(span.id, span.origin, sources)):
                spans.append(span)
                continue
            key = identity(span)
            proposers = [origins[name, key] for name in decision.supporters if (name, key) in origins]
            decisions[span.id] = replace(decision, proposers=tuple(sorted(set(proposers))))
            spans.append(replace(span, origin=max(proposers, key=proposers.count, default="")))
        gold = kind.put(gold, spans)
    gold = replace(
        gold,
        meta={
            k: v for k, v in meta.items() if not k.startswith((_SOURCE, _CHANGED, _LINK, _CHAINS, _MAJORITY))
        },
        link_decisions=LINK_DECISIONS.arranged(_link_decisions(meta, gold.spans, sources)),
        contributors=tuple(Contributor(n, n in sources, n in changers) for n in sorted(sources | changers)),
        majority_requests=(MajorityRequest(),) if _MAJORITY in meta else (),
    )
    gold = _with_chains_recorded(gold, decisions, gold.spans)
    if meta.get(_CHAINS) == _grouping(gold) or all(span.chain is None for span in gold.spans):
        return gold
    # The mentions have moved or been regrouped since the last decision. A finished item's chains all stand.
    # In any other, only what differs from the annotators and the decisions counts as edited by hand.
    if gold.done or changed_by(gold):
        return _with_chains_recorded(gold, decisions, ())
    finished = {name: team[name] for name in sorted(counted) if team[name].done}
    return _with_chains_recorded(gold, decisions, Adjudication(finished, gold).agreed.spans)


def _with_chains_recorded(gold: Answer, decisions: Mapping[int, Decision], spans: Sequence[Span]) -> Answer:
    mentions = {span.id for span in gold.spans if span.chain is not None}
    chained = {
        s.id: replace(decisions.get(s.id, Decision(s.id)), chain=s.chain) for s in spans if s.id in mentions
    }
    return DECISIONS.put(gold, {**decisions, **chained}.values())


def _names(meta: Mapping[str, str], prefix: str) -> set[str]:
    return {key.removeprefix(prefix) for key in meta if key.startswith(prefix)}


def _decision(span: int, origin: str, sources: Collection[str]) -> Decision | None:
    """None if adjudication did not write this origin."""
    if supporters := _split(origin, sources):
        return Decision(span, supporters)
    verb, _, adjudicator = origin.partition(" by ")
    if adjudicator and verb in ("edited", "kept"):
        return Decision(span, adjudicator=adjudicator, edited=verb == "edited")
    return None


def _split(joined: str, names: Collection[str]) -> tuple[str, ...]:
    """The names that were joined by commas, which they may hold too; none if it is no such list."""
    if joined in names:
        return (joined,)
    for name in sorted(names):
        if joined.startswith(f"{name}, ") and (rest := _split(joined[len(name) + 2 :], names)):
            return (name, *rest)
    return ()


def _link_decisions(
    meta: Mapping[str, str], mentions: Sequence[Span], sources: Collection[str]
) -> Iterator[LinkDecision]:
    """From entries such as `link 16-19`: `9-13 from ben`. Those whose offsets fit no mention had lapsed."""
    ids = {_mention_name(span): span.id for span in mentions}
    for mention, number in ids.items():
        antecedent, _, who = meta.get(_LINK + mention, "").partition(" from ")
        if antecedent == "new" or antecedent in ids:
            supporters = _split(who, sources)
            yield LinkDecision(number, ids.get(antecedent), supporters, "" if supporters else who)


def _mention_name(span: Span) -> str:
    nodes = span.words if span.start == span.end else ()
    return "+".join(f"{start}-{end}" for start, end in span.pieces) + "".join(f"@{node}" for node in nodes)


def _grouping(gold: Answer) -> str:
    """The digest by which format 1 told that mentions had been changed outside adjudication."""
    chains: dict[int | None, int] = {}
    spans = sorted(gold.spans, key=lambda span: (span.pieces, span.words if span.start == span.end else ()))
    marks = [(span.pieces, chains.setdefault(span.chain, len(chains))) for span in spans]
    return sha256(repr(marks).encode()).hexdigest()[:12]


# Reading and writing. Labels stay ids, as text.


def _span_rows(sql: sqlite3.Connection, answer: int) -> dict[str, list[Any]]:
    columns = ", ".join(f'"{schema.column_name(column)}"' for column in SPANS.columns)
    return {
        kind.table: sql.execute(f"SELECT {columns} FROM {kind.table} WHERE answer = ?", (answer,)).fetchall()
        for kind in _SPAN_KINDS
    }


def _answer(status: str, meta: Mapping[str, str], tables: Mapping[str, Any]) -> Answer:
    answer = Answer(Status(status), meta=meta)
    for kind in (kind for kind in _SPAN_KINDS if tables.get(kind.table)):
        columns = list(zip(*tables[kind.table], strict=True))
        labels = columns[[column.name for column in kind.columns].index("label")]
        answer = kind.put(answer, rows.decode(kind, columns, {n: str(n or "") for n in (None, *labels)}))
    return answer


def _cells(kind: Kind[Any], answer: Answer) -> list[tuple[Any, ...]]:
    return list(zip(*rows.encode(kind, kind.get(answer), lambda _, label: int(label)), strict=True))


def _team(sql: sqlite3.Connection, item: int) -> tuple[dict[str, Answer], list[str]]:
    query = """SELECT answers.id, status, name, role, layers.meta FROM answers
        JOIN layers ON layers.id = layer WHERE item = ? AND role = 'annotator'"""
    people = sql.execute(query, (item,)).fetchall()
    team = {name: _answer(status, {}, _span_rows(sql, row)) for row, status, name, *_ in people}
    return team, [name for _, _, name, _, meta in people if LEFT_OUT not in unpack_map(meta)]


def _write(sql: sqlite3.Connection, row: int, old: Answer, new: Answer, sides: Sequence[int]) -> None:
    """`sides` are the steps whose undoing or redoing takes the record away, and now also its rows."""
    sql.execute("UPDATE answers SET meta = ? WHERE id = ?", (pack_map(new.meta), row))
    for kind in _SPAN_KINDS:
        pairs = zip(kind.get(old), kind.get(new), strict=True)
        sql.executemany(
            f"UPDATE {kind.table} SET origin = ? WHERE answer = ? AND start = ? AND uid = ?",
            [(span.origin, row, span.start, span.id) for was, span in pairs if span.origin != was.origin],
        )
    for kind in _NEW_KINDS:
        for position, cells in enumerate(_cells(kind, new)):
            values = (None, row, *(() if kind.order else (position,)), *cells)
            sql.execute(f"INSERT INTO {kind.table} VALUES ({', '.join('?' * len(values))})", values)
        sql.executemany(
            f"""INSERT INTO step_rows (side, tbl, row, existed)
            SELECT ?, '{kind.table}', id, 0 FROM {kind.table} WHERE answer = ?""",
            [(side, row) for side in sides],
        )


def _drop_steps_with_old_records(sql: sqlite3.Connection) -> None:
    """Undo and redo stop short of the nearest step that would bring the old text back."""
    images = "FROM step_rows WHERE existed AND tbl"
    meta, packed, origin = "c5", "c3", f"c{1 + [column.name for column in SPANS.columns].index('origin')}"
    sides = set()
    sources = defaultdict[int, set[str]](set)
    for side, answer, cell in sql.execute(
        f"""SELECT side, row, {meta} {images} = 'answers' AND {meta} {_HAS_RECORD}
        UNION ALL SELECT NULL, id, meta FROM answers WHERE meta {_HAS_RECORD}"""
    ):
        sides.add(side)
        sources[answer] |= _names(unpack_map(cell), _SOURCE)
    query = f"SELECT DISTINCT side, c0, {origin} {images} IN ('spans', 'rejected_spans') AND {origin} != ''"
    sides.update(
        side
        for side, answer, text in sql.execute(query)
        if answer in sources and _decision(0, text, sources[answer])
    )
    query = f"SELECT side {images} = 'rivals' AND {packed} {_HAS_RECORD}"
    sides.update(side for (side,) in sql.execute(query))
    # A step's images lie under twice its number, or one more once it is undone.
    for undone, nearest, beyond in ((0, max, "<="), (1, min, ">=")):
        if side := nearest((side for side in sides if side and side % 2 == undone), default=0):
            sql.execute(f"DELETE FROM step_rows WHERE side % 2 = ? AND side {beyond} ?", (undone, side))
            sql.execute(f"DELETE FROM steps WHERE undone = ? AND id {beyond} ?", (undone, side // 2))
