"""A leaderboard in plain words."""

from collections.abc import Iterable, Sequence

from evalstudio.core.results import counted_in, shown, shown_interval, shown_p
from evalstudio.core.scores import Metric, Score
from evalstudio.metrics.intervals import SIGNIFICANCE


def ranked(rows: Iterable[Score], metric: Metric) -> list[Score]:
    """Best first. Partial scores, which rest on other items, come after the rest, and undefined ones last."""
    return sorted(rows, key=lambda row: (row.value is None, row.partial, -metric.sign * (row.value or 0)))


def _unit(metric: Metric) -> str:
    """What follows a number in a sentence: `F1`, `chrF`, `points of accuracy`."""
    first = metric.title.split(" ")[0]
    if not (first.isalpha() and first[1:].islower()):
        return metric.title
    return ("points of " if metric.proportion else "in ") + metric.title[0].lower() + metric.title[1:]


def verdict(rows: Sequence[Score], metric: Metric, noun: str, documents: int = 0) -> str:
    """`rows` are ranked, and any p-values in them compare with the first.

    `documents` is how many were resampled, or 0 if items were.
    """
    rows = [row for row in rows if row.value is not None]
    if not rows:
        return ""
    best, items = rows[0], counted_in(rows[0].n, metric.noun or noun, documents)
    if len(rows) == 1:
        interval = shown_interval(best.ci_low, best.ci_high, metric)
        within = f" (95% interval: {interval})" if interval else ""
        return f"{best.marked_system} scores {shown(best.value, metric)} {_unit(metric)} on {items}{within}."
    second = rows[1]
    gap = abs((best.value or 0) - (second.value or 0))
    if gap < 1e-12:
        both = f"{best.marked_system} and {second.marked_system}"
        return f"{both} are level at {shown(best.value, metric)} {_unit(metric)}."
    relation = "above" if metric.higher_is_better is None else "ahead of"
    amount = shown(gap, metric, like=best.value)
    if not float(amount):
        amount = f"less than {amount[:-1]}1"
    lead = f"{best.marked_system} is {relation} {second.marked_system} by {amount} {_unit(metric)}"
    if best.n < 2:
        return f"{lead}, but {items} cannot tell them apart."
    if second.p_adjusted is None:
        return f"{lead}."
    p = shown_p(second.p_adjusted)
    evidence = f"p {p.replace('<', '< ')}" if "<" in p else f"p = {p}"
    evidence = f"corrected {evidence}" if len(rows) > 2 else evidence
    close = [row for row in rows[2:] if row.p_adjusted is not None and row.p_adjusted >= SIGNIFICANCE]
    if second.p_adjusted < SIGNIFICANCE:
        sentence = f"{lead}, and {items} are enough to tell them apart ({evidence})."
        opening = "They cannot tell"
    else:
        sentence = f"{lead}, but {items} cannot tell them apart ({evidence})."
        opening = "Nor can they tell"
    if close:
        others = " or ".join(row.system for row in close) if len(close) < 3 else f"{len(close)} other systems"
        sentence += f" {opening} {best.marked_system} from {others}."
    return sentence
