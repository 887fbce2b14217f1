"""Questions about many answers that SQL can settle without reading them."""

from collections.abc import Iterable, Sequence

from evalstudio.annotations.answers import KINDS
from evalstudio.annotations.judgments import Protocol
from evalstudio.annotations.protocols import PROTOCOLS
from evalstudio.store.cells import SOME, pack
from evalstudio.store.store import Store


def effort(store: Store, layer: int) -> tuple[int, float]:
    """How many judgments a layer's author has made, and the seconds that all their answers took."""
    # Time is kept on the answer or on its judgments, and must not count twice.
    ((judgments, seconds),) = store.file.rows(
        """SELECT total(made), total(seconds) FROM (
            SELECT total(NOT (j.automatic OR j.skipped)) AS made, max(a.seconds, total(j.seconds)) AS seconds
            FROM answers a LEFT JOIN judgments j ON j.answer = a.id WHERE a.layer = ? GROUP BY a.item)""",
        layer,
    )
    return int(judgments), seconds


def verdicts_left(store: Store, judge: int, outputs: Sequence[int], protocol: Protocol) -> int:
    """How many pairs, or single outputs, of these layers a judge has yet to judge in their share.

    The judgments that count are those of `protocols.toward_completion`.
    """
    share = store.shares.items_given(judge)
    wanted = "count(*) * (count(*) - 1) / 2" if PROTOCOLS[protocol].paired else "count(*)"
    # An imported file may hold several verdicts of one judge on the same outputs.
    subject = "min(first, ifnull(second, 0)) || ' ' || max(first, ifnull(second, 0))"
    query = f"""SELECT total(max(0, wanted - (
            SELECT count(DISTINCT {subject}) FROM answers JOIN judgments ON answer = answers.id
            WHERE layer = ?1 AND item = asked AND protocol = ?2
            AND NOT repeat AND "check" = '' AND NOT (skipped AND judgments.seconds = 0)
            AND 1 + (second IS NOT NULL) = (
                SELECT count(*) FROM answers output WHERE output.item = asked
                AND output.layer IN (first, second) AND +output.layer IN (SELECT value FROM json_each(?3))
                AND EXISTS (SELECT 1 FROM answer_texts WHERE answer = output.id)))))
        FROM (SELECT item AS asked, {wanted} AS wanted FROM answers
            WHERE layer IN (SELECT value FROM json_each(?3))
            AND (?4 IS NULL OR item IN (SELECT value FROM json_each(?4)))
            AND EXISTS (SELECT 1 FROM answer_texts WHERE answer = answers.id) GROUP BY item)"""
    given = None if share is None else pack(share) or "[]"
    return int(store.file.value(query, judge, protocol.value, pack(outputs), given))


def done_only_by(store: Store, dataset: str, layers: Iterable[str], other: str) -> list[int]:
    """The ids of the items that are done in any of these layers and not in the `other`, in order."""
    done = "SELECT 1 FROM answers WHERE item = items.id AND status = 'done' AND layer"
    query = f"""SELECT id FROM items WHERE dataset = ?
        AND NOT EXISTS ({done} = ?) AND EXISTS ({done} {SOME}) ORDER BY position"""
    wanted = pack([store.layers.find(dataset, name) for name in layers]) or "[]"
    rows = store.file.rows(query, store.datasets.id(dataset), store.layers.find(dataset, other), wanted)
    return [item for (item,) in rows]


def has_judgments(store: Store, dataset: str) -> bool:
    query = """SELECT 1 FROM judgments CROSS JOIN answers ON answer = answers.id
        CROSS JOIN layers ON layer = layers.id WHERE dataset = ? LIMIT 1"""
    return bool(store.file.value(query, store.datasets.id(dataset)))


def has_finished_marks(store: Store, dataset: str) -> bool:
    """Whether any annotator has finished an answer that holds something which can be adjudicated."""
    tables = (kind.table for kind in KINDS if kind.identity)
    holds = " OR ".join(f"EXISTS (SELECT 1 FROM {table} WHERE answer = answers.id)" for table in tables)
    query = f"""SELECT 1 FROM layers JOIN answers ON layer = layers.id WHERE dataset = ?
        AND role = 'annotator' AND status = 'done' AND ({holds}) LIMIT 1"""
    return bool(store.file.value(query, store.datasets.id(dataset)))
