"""Labels: questions about whole items. The dataset's fields say which, and bring their own measures."""

from itertools import groupby

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.field_edits import values_of
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.core.datasets import Subject
from evalstudio.core.items import Item
from evalstudio.core.tables import Table
from evalstudio.formats.field_columns import field_cell, field_header
from evalstudio.formats.spans.plain_text import TEXT_FORMATS
from evalstudio.tasks.task import ScoringInput, Task


class ItemLabels(Task):
    name = "labels"
    title = "Labels"
    icon = "label-outline"
    description = "Give each text a label, a rating or several of them, and score classifiers against them."
    kinds = (FIELD_VALUES,)
    formats = TEXT_FORMATS
    headline = "macro_f1"

    def show(self, item: Item, answer: Answer) -> str:
        by_field = groupby(answer.field_values, lambda value: value.field)
        cells = {name: " | ".join(value.value for value in values) for name, values in by_field}
        return "; ".join(f"{name}: {cell}" for name, cell in cells.items())

    def answer_table(self, scoring: ScoringInput) -> Table:
        fields = [field for field in scoring.corpus.fields if field.subject is Subject.ITEM]
        rows = [
            [*lead, case.item.text, *(field_cell(f, values_of(case.answer, f.name)) for f in fields)]
            for _, lead, case in scoring.table_cases()
        ]
        return Table(["id", "layer", "role", "text", *(field_header(f, Subject.ITEM) for f in fields)], rows)


TASK = ItemLabels()
