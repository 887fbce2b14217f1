"""The verdict when systems have not all done the same items."""

from collections.abc import Sequence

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

    def on_shared(systems: Sequence[str]) -> list[Score]:
        tally, positions = ledger.tally(metric.name), list(map(ledger.position, systems))
        values = tally.estimate(indices, [metric.name], systems=positions).values[:, 0]
        scores = [
            Score("", system, metric.name, ALL, defined(v)) for system, v in zip(systems, values, strict=True)
        ]
        order = [score.system for score in ranked(scores, metric)]
        e = tally.estimate(indices, [metric.name], inference, systems=list(map(ledger.position, order)))
        columns = (e.values, e.low, e.high, e.p, e.p_adjusted)
        return [
            Score(
                "",
                system,
                metric.name,
                ALL,
                value,
                low,
                high,
                p,
                adjusted,
                int(n),
                partial=len(done[system]) < len(indices),
            )
            for place, (system, n) in enumerate(zip(order, e.sizes[:, 0], strict=True))
            for value, low, high, p, adjusted in [[defined(column[place, 0]) for column in columns]]
        ]

    def said_of(scores: Sequence[Score]) -> str:
        units = ledger.units(ledger.shared([score.system for score in scores], indices))
        return verdict(scores, metric, ledger.noun, units.documents)

    leaders = on_shared(main)
    leader, sentences = leaders[0].system, [said_of(leaders)]
    for system in others[:_MOST_NAMED]:
        if shared := len(ledger.shared([leader, system], indices)):
            if said := said_of(on_shared([leader, system])):
                sentences.append(f"On the {counted(shared, ledger.noun)} that both have done, {said}")
        else:
            sentences.append(f"{leader} and {system} have no {ledger.noun} in common.")
    if len(others) > _MOST_NAMED:
        sentences.append(f"Not compared here: {counted(len(others) - _MOST_NAMED, 'other partial system')}.")
    return " ".join(filter(None, sentences))
