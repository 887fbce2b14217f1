"""Krippendorff's unitizing alpha for a corpus's spans, as result rows.

Each piece of a discontinuous span is a unit, and nested mentions are part of the outer one.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evalstudio.annotations.corpus import LayerAnswers
from evalstudio.core.results import Results, counted
from evalstudio.core.scores import ALL, Score
from evalstudio.metrics.human.agreement import COEFFICIENTS, beyond_chance
from evalstudio.metrics.human.unitizing import Unitizing, disjoint
from evalstudio.metrics.measure import Array
from evalstudio.metrics.resampling import Resampling
from evalstudio.metrics.units import Codes, Units, effective_number
from evalstudio.project.scores.slices import LABEL
from evalstudio.project.teamwork.coefficients import EVERYONE, UNDEFINED, estimated, estimates, resampled
from evalstudio.project.teamwork.span_agreement import SharedWork

_METRIC = COEFFICIENTS["alpha_unitizing"]
_NO_SPANS: Codes = np.zeros((0, 3), np.intp)


def unitizing_agreement(work: SharedWork, dataset: str, resampling: Resampling, units: Units) -> Results:
    """For each pair on the items that both finished, and for everyone; over all labels and for each."""
    people, done = work.corpus.layers, work.done
    lengths = np.array([len(item.text) for item in work.corpus.items])
    pieces = [_pieces(person) for person in people]
    labels = sorted(set[str]().union(*pieces))
    if not labels:
        return Results()

    def on_continuum(person: int, label: str, shared: NDArray[np.bool_]) -> Codes:
        offsets = (lengths * shared).cumsum() - lengths
        own = pieces[person].get(label, _NO_SPANS)
        own = own[shared[own[:, 0]]]
        return disjoint(own[:, 1:] + offsets[own[:, :1]])

    def disagreement_of(group: Iterable[int], shared: NDArray[np.bool_]) -> tuple[Array, Codes]:
        """Resampled for each label, and how many spans of each label each unit has."""
        used, codes = np.unique(units.codes[shared], return_inverse=True)
        spans = [[on_continuum(person, label, shared) for person in group] for label in labels]
        studies = [Unitizing(own, lengths[shared], codes, len(used)) for own in spans]
        marked = np.zeros((len(labels), units.count), np.intp)
        marked[:, used] = [study.marked for study in studies]
        return resampled(
            lambda w: np.array([s.disagreement(w) for s in studies]), used, units, resampling
        ), marked

    signature = f"continuum:characters|{resampling.signature(units)}"
    parts = {ALL: slice(None)} | {f"{LABEL}={name}": slice(i, i + 1) for i, name in enumerate(labels) if name}
    templates = [
        Score(dataset, "", _METRIC.name, part, None, signature=signature, reason=_METRIC.undefined)
        for part in parts
    ]

    def rows_of(system: str, n: int, by_label: Array, marked: Codes) -> list[Score]:
        values = np.array([beyond_chance(by_label[chosen].sum(axis=0)) for chosen in parts.values()])
        enough = np.array([effective_number(marked[chosen].sum(axis=0)) for chosen in parts.values()])
        figures = estimates(values, enough, [_METRIC]).tolist()
        return [estimated(like, system, n, own) for like, own in zip(templates, figures, strict=True)]

    rows = []
    pooled, marked = (
        np.zeros((len(labels), 2, 1 + resampling.resamples)),
        np.zeros((len(labels), units.count), np.intp),
    )
    for pair in work.pairs:
        if pair in work.items:
            by_label, spans = disagreement_of(pair, done[pair[0]] & done[pair[1]])
            pooled, marked = pooled + by_label, marked + spans
            rows += rows_of(work.name(pair), len(work.items[pair]), by_label, spans)
        else:
            rows.append(estimated(templates[0], work.name(pair), 0, UNDEFINED))
    if len(people) > 2 and done.all():
        rows += rows_of(EVERYONE, len(lengths), *disagreement_of(range(len(people)), done[0]))
    elif len(people) > 2:
        overall = rows_of(EVERYONE, len(lengths), pooled, marked)
        rows += [replace(row, signature=f"pairs:pooled|{signature}") for row in overall]
    joined = sum(
        len(own) - len(on_continuum(person, label, done[person]))
        for person, by_label in enumerate(pieces)
        for label, own in by_label.items()
    )
    note = (
        f"{dataset}: unitizing α joins {counted(joined, 'span')} to an overlapping one with the same label."
    )
    if any(answer.chains for answer in people[0].answers):
        note = f"{dataset}: unitizing α takes {counted(joined, 'nested mention')} as part of the outer one."
    return Results(rows, [note] * bool(joined), {_METRIC.name: _METRIC})


def _pieces(person: LayerAnswers) -> dict[str, Codes]:
    """By label, a row of item index, start and end for each piece of a span on the item's text.

    Mentions are all of one category.
    """
    pieces = defaultdict(list)
    for index, answer in enumerate(person.answers):
        for span in answer.spans if answer.done else ():
            for start, end in span.pieces:
                if start < end and not span.output:
                    pieces[span.label if span.chain is None else ""].append((index, start, end))
    return {label: np.array(rows, np.intp) for label, rows in pieces.items()}
