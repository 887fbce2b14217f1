"""What links add to the measures and warnings of entities."""

from collections.abc import Collection

from evalstudio.annotations.corpus import LayerAnswers
from evalstudio.core.datasets import NIL, Field
from evalstudio.core.link_ids import bare_id, link_id
from evalstudio.core.scores import MATCH
from evalstudio.formats.spans.links import link_fields
from evalstudio.metrics.links import LINK_METRICS, WRONG_LINK, SpanLinks, compare_links
from evalstudio.metrics.measure import Case, Measure
from evalstudio.tasks.task import ScoringInput


def _links(layer: LayerAnswers, fields: Collection[str]) -> set[tuple[str, str]]:
    """Each field with each id that the layer gives it."""
    spans = (span for answer in layer.answers for span in answer.spans) if fields else ()
    return {pair for span in spans for pair in span.attributes if pair[0] in fields}


def _named(scoring: ScoringInput, names: Collection[str]) -> list[Field]:
    return sorted((f for f in scoring.corpus.attributes if f.name in names), key=lambda field: field.name)


def link_measures(scoring: ScoringInput, strict: bool) -> list[Measure]:
    """None unless the gold and a system have links, or their metrics are asked for."""
    declared = link_fields(scoring.corpus.attributes)
    fields = {name for gold in scoring.golds[:1] for name, _ in _links(gold, declared)}
    asked = scoring.asks_for(*LINK_METRICS)
    linked = any(_links(system, fields) for system in scoring.systems)
    return [SpanLinks(_named(scoring, fields), strict)] if asked or linked else []


def link_warnings(scoring: ScoringInput, strict: bool) -> list[str]:
    if not (declared := link_fields(scoring.corpus.attributes)):
        return []
    gold, warnings = scoring.golds[0], []
    expected, is_scored = _links(gold, declared), bool(link_measures(scoring, strict))
    fields = {name for name, _ in expected}
    scored = _named(scoring, fields)
    for system in scoring.systems:
        name, given = system.layer.name, _links(system, declared)
        if unscored := sorted({field for field, _ in given} - fields):
            warnings.append(f"The gold has no links in {unscored[0]!r}, so those of {name} are not scored.")
        if is_scored and (missing := sorted(fields - {field for field, _ in given})):
            warnings.append(f"{name} has no links in {missing[0]!r}, so it misses all of the gold's.")
        cases = map(Case, scoring.corpus.items, zip(gold.answers), system.answers) if given else ()
        verdicts = (verdict for case in cases for verdict in compare_links(case, scored, strict))
        paired = [v for v in verdicts if v.kind in (MATCH, WRONG_LINK) and NIL not in (v.gold, v.answer)]
        wrong = [(v.gold, v.answer) for v in paired if v.kind == WRONG_LINK]
        twins = [pair for pair in wrong if len({bare_id(link_id(link)).casefold() for link in pair}) == 1]
        if twins or (wrong and len(wrong) == len(paired)):
            ours, theirs = (twins or wrong)[0]
            warnings.append(
                f"{name} may spell ids in another way, or link to another vocabulary: "
                f"it has {theirs} where the gold has {ours}, which counts as wrong."
            )
    return warnings
