"""What a reader of scores must know: what was left out or assumed, and what favours a system."""

from collections import Counter
from collections.abc import Sequence

from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.relations import RELATIONS
from evalstudio.annotations.spans import SPANS
from evalstudio.annotations.team.record import proposers, settled_from
from evalstudio.core.datasets import Role
from evalstudio.core.progress import Progress
from evalstudio.core.results import counted, interval_notes
from evalstudio.metrics.goodness import load_entry_points
from evalstudio.metrics.measure import Measure
from evalstudio.project.scores.counted_scope import CountedScope, failures
from evalstudio.project.scores.outside_gaps import outside_gaps
from evalstudio.project.scores.scored_layers import reporting
from evalstudio.project.scores.selection import Note, listed
from evalstudio.project.scores.slices import Where
from evalstudio.tasks.field_scoring import field_warnings
from evalstudio.tasks.task import ScoringInput


def dataset_warnings(scope: CountedScope, progress: Progress) -> list[Note]:
    """Those that take a walk through all the answers, and hold whatever the filter."""
    scoring = reporting(scope.scoring, progress)
    return [
        *map(Note, () if scope.lacks_gold else scope.task.warnings(scoring)),
        *(Note(text, urgent=True) for text in (*_favoured(scoring), *field_warnings(scoring))),
        *(Note(text, urgent=True) for text in _own_gold(scoring)),
        *map(Note, [*load_entry_points(), *scope.clashes]),
    ]


def notes_on(scope: CountedScope, where: Where | None, warnings: Sequence[Note]) -> list[Note]:
    """The notes on the items that pass the filter, with these warnings. The urgent ones come first."""
    indices, used = scope.selected(where), scope.all_counts
    notes = list(map(Note, scope.layer_notes))
    if len(indices) < len(scope.items):
        notes.append(Note(scope.coverage(where)))
    gaps = (*scope.missing_answers(where), *outside_gaps(scope, indices), *failures(used, indices))
    notes += [Note(str(text), urgent=True) for text in gaps]
    for counts in used:
        if type(counts.measure).remarks is not Measure.remarks:
            for system, totals in zip(scope.systems, counts.totals(indices), strict=True):
                notes += [Note(f"{system}: {remark}") for remark in counts.measure.remarks(totals)]
    notes = sorted(dict.fromkeys([*notes, *warnings]), key=lambda note: not note.urgent)
    return [*notes, *map(Note, interval_notes(scope.units(indices).documents, len(indices)))]


def _favoured(scoring: ScoringInput) -> list[str]:
    """Warnings about systems that are their own gold, or whose suggestions were accepted into it."""
    # Most gold has had no suggestions, which its distinct answers show sooner.
    helped = (each.reviews or proposers(each) for gold in scoring.golds for each in gold.distinct_answers())
    answers = [answer for gold in scoring.golds for answer in gold.answers] if any(helped) else []
    origins = Counter(name for answer in answers for name in proposers(answer))
    followed = Counter(name for answer in answers for review in answer.reviews for name in review.proposers)
    golds = {gold.layer.name for gold in scoring.golds}
    warnings = []
    for name in (system.layer.name for system in scoring.systems):
        if name in golds:
            warnings.append(f"{name} is scored against itself.")
        elif origins[name]:
            sizes = {
                f"{kind.noun}s": sum(len(kind.get(answer)) for answer in answers)
                for kind in (SPANS, RELATIONS, FIELD_VALUES)
            }
            total, what = sum(sizes.values()), " and ".join(noun for noun in sizes if sizes[noun])
            warnings.append(
                f"{origins[name]:,} of the gold's {total:,} {what} were accepted from {name}, "
                "which favours it."
            )
        if corrections := followed[name]:
            warnings.append(
                f"{counted(corrections, 'correction')} of the gold followed {name}, which favours it."
            )
    return warnings


def _own_gold(scoring: ScoringInput) -> list[str]:
    """A warning about annotators who are scored against gold that was adjudicated from their answers."""
    people = [system.layer.name for system in scoring.systems if system.layer.role is Role.ANNOTATOR]
    answers = (answer for gold in scoring.golds for answer in gold.answers) if people else ()
    sources = {name for answer in answers for name in settled_from(answer)}
    if not (favoured := [name for name in people if name in sources]):
        return []
    return [
        f"The gold was settled from the work of {listed(favoured)}, which raises their scores. "
        "For how well people do, report their agreement."
    ]
