"""The verdict when systems have not all done the same items."""

from collections.abc import Sequence
from dataclasses import replace

from evalstudio.core.results import counted
from evalstudio.core.scores import ALL, Metric, Score, defined
from evalstudio.project.scores.inference import Inference
from evalstudio.project.scores.ledger import Ledger
from evalstudio.project.scores.slices import Indices
from evalstudio.project.scores.verdict import ranked, verdict

_MOST_NAMED = 3


def partial_verdict(
    ledger: Ledger, rows: Sequence[Score], metric: Metric, indices: Indices, inference: Inference | None
) -> str:
    """The verdict on the systems that have done most, then each other system against their leader.

    Scores on different items are never set against each other: a run takes the shortest items first.
    """
    done = {row.system: ledger.shared([row.system], indices) for row in rows}
    most = max(done.values(), key=len)
    main = [system for system, own in done.items() if own.tobytes() == most.tobytes()]
    others = [system for system in done if system not in main]

    def on_shared(systems: Sequence[str], inference: Inference | None) -> list[Score]:
        """Their scores on the items that they share, best first, and tested against the first named."""
        positions = list(map(ledger.position, systems))
        e = ledger.tally(metric.name).estimate(indices, [metric.name], inference, systems=positions)
        scores = []
        for row, system in enumerate(systems):
            value, low, high, p, adjusted = (
                defined(array[row, 0]) for array in (e.values, e.low, e.high, e.p, e.p_adjusted)
            )
            n = int(e.sizes[row, 0])
            scores.append(Score("", system, metric.name, ALL, value, low, high, p, adjusted, n))
        return ranked(scores, metric)

    def said_of(systems: Sequence[str]) -> tuple[str, str]:
        """The leader of these systems, and the verdict on them."""
        order = [score.system for score in on_shared(systems, None)]
        scores = [replace(s, partial=len(done[s.system]) < len(indices)) for s in on_shared(order, inference)]
        units = ledger.units(ledger.shared(systems, indices))
        return order[0], verdict(scores, metric, ledger.noun, units.documents)

    leader, said = said_of(main)
    sentences = [said]
    for system in others[:_MOST_NAMED]:
        if shared := len(ledger.shared([leader, system], indices)):
            if said := said_of([leader, system])[1]:
                sentences.append(f"On the {counted(shared, ledger.noun)} that both have done, {said}")
        else:
            sentences.append(f"{leader} and {system} have no {ledger.noun} in common.")
    if len(others) > _MOST_NAMED:
        sentences.append(f"Not compared here: {counted(len(others) - _MOST_NAMED, 'other partial system')}.")
    return " ".join(filter(None, sentences))
