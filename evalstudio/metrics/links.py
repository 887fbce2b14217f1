"""Scores for links, as HIPE's strict regime counts them: the edges and the link, whatever the label."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field
from evalstudio.core.link_ids import link_id, same_link
from evalstudio.core.scores import MATCH, Finding, Metric
from evalstudio.metrics.measure import Array, Case, CaseMeasure, precision_recall_f1

WRONG_LINK, MISSED_LINK, SPURIOUS_LINK = "wrong link", "missed link", "spurious link"
_FIELD = "link"
"""What ties these metrics to their findings, whatever the dataset calls its links."""

_metric = partial(Metric, undefined="neither the gold nor the system has a link", field=_FIELD)
LINK_METRICS = (
    _metric(
        "link_precision",
        "Link precision",
        "The share of the system's links that the gold has on the same words. NIL counts as a link.",
    ),
    _metric(
        "link_recall", "Link recall", "The share of the gold's links that the system has on the same words."
    ),
    _metric("link_f1", "Link F1", "The harmonic mean of link precision and recall (micro average)."),
)


class LinkVerdict(NamedTuple):
    kind: str
    span: Span
    gold: str
    """The gold's link there, or empty."""
    answer: str


def compare_links(case: Case, fields: Collection[Field], strict: bool) -> list[LinkVerdict]:
    """Each link of either side has one verdict. One that spans with the same edges repeat counts once.

    Where a field is only for some labels, the gold's label for the words decides, or else the system's.
    """
    by_name, gold_labels = {field.name: field for field in fields}, defaultdict(list)
    for span in case.gold.spans if any(field.labels for field in fields) else ():
        gold_labels[span.pieces].append(span.label)
    places: defaultdict[tuple[object, str], tuple[dict[str, Span], ...]] = defaultdict(lambda: ({}, {}))
    for side, answer in enumerate((case.gold, case.answer)):
        for span in (span for span in answer.spans if not (strict and span.malformed)):
            for name, value in span.attributes:
                if name in by_name and (link := link_id(value)):
                    labels = (side and gold_labels.get(span.pieces)) or [span.label]
                    if any(map(by_name[name].applies_to, labels)):
                        places[span.pieces, name][side].setdefault(link, span)
    verdicts = []
    for golds, answers in places.values():
        # Ids that are spelt alike pair first.
        for link in sorted(answers, key=lambda link: link not in golds):
            if same := link if link in golds else next((one for one in golds if same_link(one, link)), ""):
                verdicts.append(LinkVerdict(MATCH, answers.pop(link), same, link))
                del golds[same]
        for link, span in answers.items():
            expected = golds.popitem()[0] if golds else ""
            verdicts.append(LinkVerdict(WRONG_LINK if expected else SPURIOUS_LINK, span, expected, link))
        verdicts += [LinkVerdict(MISSED_LINK, span, link, "") for link, span in golds.items()]
    return verdicts


class SpanLinks(CaseMeasure):
    """Counts the gold's links, the system's and those that are right."""

    metrics = LINK_METRICS
    width = 3

    def __init__(self, fields: Sequence[Field], strict: bool = False) -> None:
        self.fields, self.strict = tuple(fields), strict
        tags = "strict" if strict else "conlleval"
        names = (field.name + f"({'+'.join(field.labels)})" * bool(field.labels) for field in fields)
        self.signature = f"links:{','.join(names)}|match:edges+link|nil:counted|tags:{tags}"

    def count_case(self, case: Case) -> Sequence[float]:
        verdicts = compare_links(case, self.fields, self.strict)
        gold, predicted = sum(bool(v.gold) for v in verdicts), sum(bool(v.answer) for v in verdicts)
        return gold, predicted, sum(verdict.kind == MATCH for verdict in verdicts)

    def findings(self, case: Case) -> list[Finding]:
        return [
            Finding(kind, span.start, span.end, gold, answer, field=_FIELD)
            for kind, span, gold, answer in compare_links(case, self.fields, self.strict)
        ]

    def score(self, totals: Array) -> Mapping[str, Array]:
        values = precision_recall_f1(*np.moveaxis(totals, -1, 0))
        return {metric.name: value for metric, value in zip(LINK_METRICS, values, strict=True)}
