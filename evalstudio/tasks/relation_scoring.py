"""What relations add to a task's measures, warnings and findings. Entities and coreference share it."""

from collections.abc import Collection

from evalstudio.annotations.chain_edits import wording
from evalstudio.annotations.corpus import LayerAnswers
from evalstudio.annotations.relations import RELATIONS
from evalstudio.core.scores import Finding
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.ner import NO_LABEL
from evalstudio.metrics.relations import (
    RELATION_METRICS,
    WRONG_ARGUMENT_LABEL,
    JoinedSpans,
    RelationMeasure,
    RelationVerdict,
    compare_relations,
    joined_spans,
)
from evalstudio.tasks.task import ScoringInput

_LONGEST_PLACE = 200
"""Up to this many characters, a finding's place takes in both arguments. Beyond it, only the first."""


def _labels(layer: LayerAnswers) -> frozenset[str]:
    return layer.labels(RELATIONS)


def relation_measures(scoring: ScoringInput) -> list[Measure]:
    """None unless the gold has relations, or their metrics are asked for."""
    if not (scoring.asks_for(*RELATION_METRICS) or any(map(_labels, scoring.golds))):
        return []
    labels = set[str]().union(*map(_labels, (*scoring.golds, *scoring.systems)))
    return [RelationMeasure(labels, scoring.corpus.undirected)]


def relation_warnings(scoring: ScoringInput) -> list[str]:
    warnings = []
    for gold in scoring.golds[:1]:
        known = _labels(gold)
        for system in scoring.systems:
            name, used = system.layer.name, _labels(system)
            if known and not used:
                warnings.append(f"{name} has no relations, so it scores 0 on them.")
            elif used and not known:
                fate = "count as spurious" if scoring.asks_for(*RELATION_METRICS) else "are not scored"
                warnings.append(f"The gold has no relations, so all those of {name} {fate}.")
            elif unknown := sorted(used - known):
                listed = ", ".join(label or NO_LABEL for label in unknown[:8])
                warnings.append(f"{name} uses relation labels that the gold never does: {listed}.")
    return warnings


def relation_verdicts(case: Case, undirected: Collection[str]) -> list[RelationVerdict]:
    sides = (joined_spans(side, case.item.text, undirected) for side in (case.gold, case.answer))
    return compare_relations(*sides)


def relation_findings(case: Case, undirected: Collection[str]) -> list[Finding]:
    if not (case.gold.relations or case.answer.relations):
        return []

    def in_words(joined: JoinedSpans | None, with_labels: bool) -> str:
        if joined is None:
            return ""
        source, target = (
            wording(span, case.item.text) + (f" [{span.label or NO_LABEL}]" if with_labels else "")
            for span in (joined.source, joined.target)
        )
        return f"{source} {'↔' if joined.relation.label in undirected else '→'} {target}"

    findings = []
    for verdict in relation_verdicts(case, undirected):
        first, second = sorted(
            (span.start, span.end) for span in (verdict.joined.source, verdict.joined.target)
        )
        end = max(first[1], second[1]) if second[1] - first[0] <= _LONGEST_PLACE else first[1]
        sides = (verdict.gold, verdict.answer)
        texts = [in_words(side, verdict.kind == WRONG_ARGUMENT_LABEL) for side in sides]
        labels = [(side.relation.label or NO_LABEL) if side else "" for side in sides]
        findings.append(Finding(verdict.kind, first[0], end, *texts, *labels))
    return findings
