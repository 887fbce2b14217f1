"""Writing only the rows in which new answers differ from the old."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress, filterfalse, islice, repeat
from typing import TYPE_CHECKING, Any

from evalstudio.annotations.answers import NO_ANSWER, Answer, kinds_in
from evalstudio.annotations.edits import all_tidied, canonical
from evalstudio.annotations.kind import Kind
from evalstudio.annotations.spans import SPANS, Span
from evalstudio.core.datasets import Layer
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.sequences import difference
from evalstudio.store import rows
from evalstudio.store.cells import SOME, pack, pack_map
from evalstudio.store.part import StorePart

if TYPE_CHECKING:
    from evalstudio.store.store import Store

AnswerEdit = tuple[int, int, Answer, Answer]
"""The ids of an answer's row and of its item, and the answer before and after."""

_AT_ONCE = 1000
"""How many answers are turned into rows at a time, which bounds the memory."""


class AnswerWriter(StorePart):
    """Writes to one dataset, inside a step. Answers wait until there are many, from whichever layers."""

    def __init__(self, store: "Store", dataset: str) -> None:
        super().__init__(store)
        self._dataset, self._owner, self._ids = (
            dataset,
            store.datasets.id(dataset),
            store.answers.ids(dataset),
        )
        self._present: set[int] = set()
        """The items that have been found in the dataset."""
        self._waiting: list[tuple[int, int, int | None, Answer, Answer]] = []
        """For each answer: its layer, its item, its row if it has one, the stored answer and itself."""

    def put(self, layer: str, answers: Mapping[int, Answer]) -> None:
        """Replace a layer's answers, given by item id. Call `flush` after the last layer."""
        layers, pairs = self._store.layers, iter(answers.items())
        while some := dict(islice(pairs, _AT_ONCE)):
            self._check_items(list(filterfalse(self._present.__contains__, some)))
            number = layers.find(self._dataset, layer) or layers.add(self._dataset, Layer(layer)).id
            self._store.stale_gold.before_changing(number, some)
            query = f"SELECT item, id FROM answers WHERE layer = ? AND item {SOME}"
            row_ids: dict[int, int] = dict(self._file.rows(query, number, pack(list(some))))
            old = self._store.answers.recall(number, list(row_ids))
            if reworded := [item for item, was in old.items() if was.texts and was.text != some[item].text]:
                self._refuse_judged(layer, number, reworded)
            stored = map(row_ids.get, some), map(old.get, some, repeat(NO_ANSWER))
            self._waiting += zip(repeat(number), some, *stored, some.values())
            if len(self._waiting) >= _AT_ONCE:
                self.flush()

    def flush(self) -> None:
        """Write the answers that wait."""
        if not self._waiting:
            return
        (layers, items, row_ids, befores, given), self._waiting = zip(*self._waiting, strict=True), []
        if any(isinstance(answer.texts, str) for answer in given):
            raise InputError("An answer's texts would be read letter by letter", remedy="Write (text,).")
        answers, heads, edits = all_tidied(given, befores), [], []
        for place, (layer, item, row, before, answer) in enumerate(
            zip(layers, items, row_ids, befores, answers, strict=True)
        ):
            if answer.status == before.status and _says_the_same(answer, before):
                answers[place] = before
            elif answer.status == NO_ANSWER.status and answer == NO_ANSWER:
                self._store.answers.delete("layer = ? AND item = ?", layer, item)
            else:
                cells = (str(answer.status), answer.note, answer.seconds, pack_map(answer.meta))
                if row:
                    change = "UPDATE answers SET (status, note, seconds, meta) = (?, ?, ?, ?) WHERE id = ?"
                    self._file.run(change, *cells, row)
                else:
                    heads.append((row := self._store.new_id(), layer, item, *cells))
                edits.append((row, item, before, answer))
        self._store.history.insert("answers", heads)
        # Also afterwards, since checking a span on an output reads an answer that may be half written.
        self._store.answers.forget_some(zip(layers, items, strict=True))
        self.write_annotations(edits)
        self._store.answers.forget_some(zip(layers, items, strict=True))
        if len(answers) == 1:
            self._store.answers.remember((layers[0], items[0]), answers[0])

    def write_annotations(self, edits: Sequence[AnswerEdit]) -> None:
        row_ids, items, befores, afters = zip(*edits, strict=True) if edits else ((), (), (), ())
        replaced = [place for place, before in enumerate(befores) if before is not NO_ANSWER]
        for kind in kinds_in([*afters, *(befores[place] for place in replaced)]):
            came: list[Sequence[Any]] = list(map(kind.get, afters))
            for place in replaced:
                if old := kind.get(befores[place]):
                    new = came[place]
                    came[place] = () if old is new else self._delete_outdated(kind, row_ids[place], old, new)
            if not (added := list(chain.from_iterable(came))):
                continue
            if kind is SPANS:
                self._check_extents(items, came)
            owners = [row for row, own in zip(row_ids, came, strict=True) for _ in own]
            positions = [] if kind.order else [[place for own in came for place in range(len(own))]]
            leading: list[Sequence[object]] = [[None] * len(added), owners, *positions]
            self._store.history.insert_columns(kind.table, [*leading, *rows.encode(kind, added, self._ids)])

    def _check_items(self, items: Sequence[int]) -> None:
        # The plus keeps SQLite from walking the whole dataset to find one item.
        present = f"SELECT count(*) FROM items WHERE +dataset = ? AND id {SOME}"
        if items and self._file.value(present, self._owner, pack(items)) != len(items):
            raise ProjectError(f"An item that was answered is not in the dataset {self._dataset!r}.")
        self._present.update(items)

    def _refuse_judged(self, layer: str, number: int, reworded: Sequence[int]) -> None:
        self.flush()  # Judgments that wait count too.
        if judged := self._store.answers.judged_items(number, reworded):
            key = self._store.items.get(min(judged)).key
            raise ProjectError(
                f"The text of {layer} for the item {key!r} has been judged, "
                "so it cannot change. Put the new text in another layer, or remove the judgments first."
            )

    def _delete_outdated(
        self, kind: Kind[Any], answer: int, old: Sequence[Any], new: Sequence[Any]
    ) -> Sequence[Any]:
        """Returns the annotations to insert. Only in a sorted kind can single rows come and go."""
        if not kind.order:
            if rows.cells_of(kind, old) == rows.cells_of(kind, new):
                return ()
            self._file.run(f"DELETE FROM {kind.table} WHERE answer = ?", answer)
            return new
        went, came = difference(old, new)
        if went:
            same = " AND ".join(f'"{column}" IS ?' for column in self._store.recording.columns[kind.table])
            self._file.sql.executemany(
                f"DELETE FROM {kind.table} WHERE id = (SELECT id FROM {kind.table} WHERE {same})",
                zip(repeat(answer), *rows.encode(kind, went, self._ids)),
            )
        return came

    def _has_texts(self) -> bool:
        query = """SELECT 1 FROM layers JOIN answers ON layer = layers.id
            JOIN answer_texts ON answer = answers.id WHERE dataset = ? LIMIT 1"""
        return bool(self._file.value(query, self._owner))

    def _check_extents(self, items: Sequence[int], spans: Sequence[Sequence[Span]]) -> None:
        """Refuse a new span that does not lie in its text. Each item has its list of them."""
        query = f"""SELECT items.id, length(texts.text) FROM items JOIN texts ON texts.id = items.text
            WHERE items.id {SOME}"""
        dataset, lengths = self._dataset, self._store.answers.text_lengths
        if unknown := list(filterfalse(lengths.__contains__, compress(items, spans))):
            lengths.update(self._file.rows(query, pack(unknown)))
        doubtful = (
            (number, span)
            for number, own in zip(items, spans, strict=True)
            for span in own
            if span.output or not 0 <= span.start <= span.end <= lengths[number]
        )
        for number, span in doubtful:
            item = self._store.items.get(number)
            lengths[number] = len(item.text)  # SQLite stops counting at a NUL.
            if span.output and not (self._store.recording.merging or self._has_texts()):
                # Among entities, it would be scored as one on the item's text.
                raise InputError(f"A span lies on the output of {span.output}, but {dataset} has no outputs")
            # As with a judgment, the project may lack this output.
            texts = (
                self._store.answers.get(dataset, span.output, number).texts if span.output else (item.text,)
            )
            if not 0 <= span.start <= span.end <= (len(texts[0]) if texts else span.end):
                what = f"the output of {span.output} for the item" if span.output else "the item"
                raise InputError(
                    f"The span from {span.start} to {span.end} does not fit {what} {item.key!r}, "
                    f"which has {len(texts[0] if texts else ''):,} characters",
                    remedy="Offsets start at 0 and leave out the end.",
                )


def _says_the_same(answer: Answer, other: Answer) -> bool:
    return answer.seconds == other.seconds and canonical(answer) == canonical(other)
