"""Errors in their context, and the places where it may be the gold that is wrong."""

from collections import Counter
from dataclasses import replace

from evalstudio.core.figures import Block, Listing, Sentence
from evalstudio.core.items import item_name
from evalstudio.core.results import counted
from evalstudio.core.scores import MATCH, Finding
from evalstudio.core.tables import Cell, Table
from evalstudio.project.scores.findings import confusion_cell, in_context
from evalstudio.project.views.items import MOST_ROWS, arranged
from evalstudio.project.views.scene import ERRORS, EVERYTHING, Panel, Place, Scene


def errors(scene: Scene) -> Panel:
    return _browser(scene, scene.system)


def gold_errors(scene: Scene) -> Panel:
    panel = _browser(scene, None)
    source = "gold" if scene.comparison.golds else scene.noun
    hint = Sentence(
        f"All {len(scene.comparison.systems)} systems make these same errors. Some are just hard; in others "
        f"the {source} is wrong. Open one with a double click. If you mend it, the scores follow."
    )
    return replace(panel, blocks=[hint, *panel.blocks]) if panel.kinds else panel


def _browser(scene: Scene, system: str | None) -> Panel:
    comparison, query, drill = scene.comparison, scene.query, scene.query.drill
    found = scene.findings.of(system, scene.drilled, scene.progress)
    if drill.label is not None:
        found = [pair for pair in found if drill.label in (pair[1].gold_label, pair[1].answer_label)]
    if drill.cell is not None:
        found = [
            (i, f) for i, f in found if confusion_cell(f.gold_label, f.answer_label, f.kind) == drill.cell
        ]
    kinds = Counter([finding.kind for _, finding in found])
    kind = query.kind if query.kind in (*kinds, EVERYTHING) else ERRORS
    if kind == ERRORS:
        found = [pair for pair in found if pair[1].kind != MATCH]
    elif kind != EVERYTHING:
        found = [pair for pair in found if pair[1].kind == kind]
    context = "In context" if any(finding.start is not None for _, finding in found) else "Text"
    columns = ["Item", "Kind", "Gold", "Answer", context]

    def cells(pair: tuple[int, Finding]) -> list[Cell]:
        index, finding = pair
        item = comparison.items[index]
        # The label goes first, so that sorting gathers each label's errors.
        sides = ((finding.gold_label, finding.gold), (finding.answer_label, finding.answer))
        texts = [(f"{label}: {text}" if label else text)[:2000] for label, text in sides]
        return [item_name(item, index), finding.kind, *texts, in_context(item.text, finding)]

    chosen = arranged(scene, found, columns, cells)
    noun = "finding" if kind in (EVERYTHING, MATCH) else "error"
    whose = "shared by all systems" if system is None else f"of {system}"
    title = f"{counted(len(chosen), noun)} {whose}, in {counted(len({i for i, _ in chosen}), scene.noun)}"
    shown = system or scene.system
    blocks: list[Block] = [
        Listing(
            title,
            Table(columns, [cells(pair) for pair in chosen[:MOST_ROWS]]),
            targets=[Place(comparison.items[i].id, shown, f.start, f.end) for i, f in chosen[:MOST_ROWS]],
            details=[context, "Gold", "Answer"],
            reference="Gold",
            total=len(chosen),
        )
    ]
    if not (chosen or query.search):
        blocks = [Sentence(f"There are no {noun}s {whose} in these {scene.noun}s.", "verdict")]
    return Panel(
        blocks, replace(query, metric=scene.metric.name, system=shown, kind=kind), kinds.most_common()
    )
