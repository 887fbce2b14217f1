"""The table with a row for each relation, and notes for the files that have no place for them."""

from collections.abc import Iterable, Iterator

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chains import CHAINS
from evalstudio.annotations.spans import SPANS, Span
from evalstudio.core.datasets import Subject
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.field_cells import FieldCellWriter
from evalstudio.formats.spans import relation_table as layout
from evalstudio.formats.spans.read_relations import RELATED
from evalstudio.formats.spans.span_table import fragments_text
from evalstudio.metrics.measure import Case
from evalstudio.metrics.relations import RelationVerdict, joined_spans
from evalstudio.tasks.relation_scoring import relation_verdicts
from evalstudio.tasks.task import ScoringInput, Task


def relation_table(task: Task, scoring: ScoringInput) -> Table:
    """An answer without relations has a row too, or it could not be told from one that was never given."""
    if SPANS not in task.kinds:
        raise InputError(f"The task {task.name} has no relations", remedy="Choose another table.")
    corpus = scoring.corpus
    own = layout.ARGUMENT_COLUMNS if CHAINS in task.kinds else layout.ARGUMENT_COLUMNS[:-1]
    about_relations = (field for field in corpus.fields if field.subject is Subject.RELATION)
    fields = FieldCellWriter(about_relations, Subject.RELATION, layout.TAKEN_NAMES)
    arguments = [f"{side}_{name}" for side in layout.SIDES for name in own]
    columns = [*layout.OPENING_COLUMNS, *arguments, *layout.CLOSING_COLUMNS, *fields.headers]
    texts, undirected = {index: item.text for index, item in enumerate(corpus.items)}, corpus.undirected

    def argument(span: Span, text: str) -> list[Cell]:
        cells: list[Cell] = [
            span.start,
            span.end,
            span.text(text),
            span.label,
            fragments_text(span),
            span.chain,
        ]
        return cells[: len(own)]

    def relation_cells(case: Case) -> Iterator[list[Cell]]:
        text = case.item.text
        given = [RelationVerdict("", None, each) for each in joined_spans(case.answer, text)]
        for verdict in relation_verdicts(case, undirected) if case.gold.done else given:
            joined, relation = verdict.joined, verdict.answer.relation if verdict.answer else None
            yield [
                *(
                    (relation.label or RELATED, "no" if relation.label in undirected else "yes")
                    if relation
                    else ("", "")
                ),
                *argument(joined.source, text),
                *argument(joined.target, text),
                *((relation.origin, relation.note) if relation else ("", "")),
                verdict.kind,
                verdict.gold.relation.label if verdict.gold else "",
                *fields.cells(case.answer, relation),
            ]

    rows: list[list[Cell]] = []
    for index, lead, case in scoring.table_cases():
        if case.answer.status is not Status.NOT_STARTED or case.gold.relations:
            start: list[Cell] = [*lead, case.answer.status.value]
            for cells in list(relation_cells(case)) or [[None] * (len(columns) - len(start))]:
                # Only an item's first row holds its text: that is enough to read the table back.
                rows.append([*start, *cells, texts.pop(index, "")])
    return Table([*columns, layout.TEXT_COLUMN], rows)


def unwritten_relations(answers: Iterable[Answer]) -> list[str]:
    """A note for a file that has no place for relations."""
    count = sum(len(answer.relations) for answer in answers)
    return (
        [f"Relations left out: {count:,}. They have a table of their own{flag('--table relations')}."]
        if count
        else []
    )
