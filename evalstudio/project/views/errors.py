"""One system's errors in their context."""

from collections import Counter
from dataclasses import replace

from evalstudio.core.figures import Block, Listing, Paragraph
from evalstudio.core.items import item_name
from evalstudio.core.results import counted
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.project.scores.findings import confusion_cell, in_context, labelled_sides
from evalstudio.project.views.items import MOST_ROWS, arranged
from evalstudio.project.views.query import ERRORS, EVERYTHING, ItemLink, ViewContent
from evalstudio.project.views.sources import AutomaticScores
from evalstudio.project.views.why.chains import gains_in_words


def errors(source: AutomaticScores) -> ViewContent:
    system = source.system
    comparison, query, subset = source.comparison, source.query, source.query.subset
    findings = source.findings.of(system, source.subset_indices, source.progress)
    if subset.system:
        # The number that was clicked is about one field, or about none.
        findings = [pair for pair in findings if pair[1].field == source.metric.field]
    if subset.label is not None:
        findings = [pair for pair in findings if subset.label in (pair[1].gold_label, pair[1].answer_label)]
    if subset.cell is not None:
        findings = [
            (i, f) for i, f in findings if confusion_cell(f.gold_label, f.answer_label, f.kind) == subset.cell
        ]
    kinds = Counter([finding.kind for _, finding in findings])
    kind = query.kind if query.kind in (*kinds, EVERYTHING) else ERRORS
    if kind == ERRORS:
        findings = [pair for pair in findings if pair[1].kind != MATCH]
    elif kind != EVERYTHING:
        findings = [pair for pair in findings if pair[1].kind == kind]
    context = "In context" if any(finding.start is not None for _, finding in findings) else "Text"
    columns = ["Item", "Kind", "Gold", "Answer", context]

    def cells(pair: tuple[int, Finding]) -> list[Cell]:
        index, finding = pair
        item = comparison.items[index]
        shown = in_context(item.text, finding)
        return [item_name(item, index), finding.kind, *labelled_sides(finding), shown]

    chosen = arranged(source, findings, columns, cells)
    noun = "finding" if kind in (EVERYTHING, MATCH) else "error"
    title = (
        f"{counted(len(chosen), noun)} of {system}, in {counted(len({i for i, _ in chosen}), source.noun)}"
    )
    blocks: list[Block] = [
        Listing(
            title,
            Table(columns, [cells(pair) for pair in chosen[:MOST_ROWS]]),
            targets=[ItemLink(comparison.items[i].id, system, f.start, f.end) for i, f in chosen[:MOST_ROWS]],
            details=[context, "Gold", "Answer"],
            reference="Gold",
            total=len(chosen),
        )
    ]
    if not (chosen or query.search):
        blocks = [Paragraph(f"There are no {noun}s of {system} in these {source.noun}s.", "verdict")]
    blocks = [*gains_in_words(source), *blocks]
    return replace(source.content(blocks, system=system, kind=kind), kinds=kinds.most_common())
