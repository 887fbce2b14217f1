"""Agreement among judges: their verdicts on the same outputs, as tables of ratings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.field_values import FIELD_VALUES, FieldValue
from evalstudio.annotations.judgments import Judgment
from evalstudio.annotations.protocols import PROTOCOLS
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.team.agreement import Agreement, most_disputed
from evalstudio.annotations.team.ratings import Rating, RatingTable, Scale, written
from evalstudio.core.datasets import FieldType
from evalstudio.core.documents import document_names
from evalstudio.core.results import Results, joined
from evalstudio.core.scores import ALL
from evalstudio.metrics.human.consistency import winner_by_name
from evalstudio.metrics.human.post_edits import HTER
from evalstudio.metrics.human.questions import blank_means_no
from evalstudio.metrics.human.ratings import MQM, MqmWeights
from evalstudio.metrics.resampling import Resampling
from evalstudio.metrics.units import Units, documents_of
from evalstudio.project.scores.selection import NothingToScore
from evalstudio.project.teamwork.coefficients import pair_name, rating_agreement
from evalstudio.project.teamwork.field_agreement import field_agreement
from evalstudio.tasks.judged import CorpusJudgments, JudgmentEntry

_PREFERENCES = Scale(("first", "tie", "second"))
_PAIRED = {protocol for protocol, spec in PROTOCOLS.items() if spec.paired}


def among_judges(
    corpus: Corpus,
    outputs: Sequence[LayerAnswers],
    dataset: str,
    metrics: Sequence[str],
    resampling: Resampling,
    disputed: bool,
) -> Agreement:
    """The corpus has the judges' layers alone. `outputs` are the layers whose texts they have post-edited."""
    judged = CorpusJudgments(replace(corpus, layers=[*corpus.layers, *outputs]), everyone=True)
    judges = [person.layer.name for person in corpus.layers]
    verdicts: defaultdict[str, dict[tuple[int, str, str], dict[str, Rating]]] = defaultdict(dict)
    # Automatic ties would agree without anyone having judged them.
    for entry in (entry for entry in judged.counted if not entry.judgment.automatic):
        first, second = sorted((entry.judgment.first, entry.judgment.second))
        kind, rating = _rating(entry.judgment, judged.weights)
        if entry.judgment.post_edit is not None:
            kind, rating = HTER.name, judged.hter(entry)
        if kind == MQM.name and judged.unweighted:
            raise NothingToScore(f"The errors in {dataset} cannot be compared: {judged.unweighted}.")
        if rating is not None:
            verdicts[kind].setdefault((entry.segment, first, second), {})[entry.judge] = rating
    shared = {kind: units for kind, units in verdicts.items() if max(map(len, units.values())) > 1}
    on_questions = _on_questions(judged, corpus, dataset, resampling)
    if not shared and not any(row.n for row in on_questions.rows):
        raise NothingToScore(f"Nothing in {dataset} has been judged by two people yet.")
    parts, numbers = [], {judge: number for number, judge in enumerate(judges)}
    documents = {str(place): name for place, name in enumerate(document_names(corpus.items))}
    disputes: defaultdict[int, list[str]] = defaultdict(list)
    gaps: list[dict[str, float]] = [defaultdict(float) for _ in corpus.items]
    for kind, units in sorted(shared.items()):
        keys, scale = sorted(units), _PREFERENCES if kind in _PAIRED else Scale()
        rows = [{numbers[judge]: rating for judge, rating in units[key].items()} for key in keys]
        table = RatingTable(judges, [str(key[0]) for key in keys], rows, documents=documents)
        coefficients = partial(rating_agreement, table, dataset, scale, resampling=resampling)
        part = f"protocol={kind}" if len(shared) > 1 else ALL
        results = [coefficients(part=part)]
        if "alpha_ratio" in metrics and not scale.steps:
            results.append(coefficients(part=part, metrics=["alpha_ratio"]))
        how = f"protocol:{kind}|" + (f"weights:{judged.weights}|" if kind == MQM.name else "")
        parts += [
            replace(result, rows=[replace(row, signature=how + row.signature) for row in result.rows])
            for result in results
        ]
        for (index, first, second), given in units.items() if disputed else ():
            if len(set(given.values())) > 1:
                disputes[index].append(_describe(given, first, second))
            places = {j: scale.steps.index(r) if isinstance(r, str) else r for j, r in given.items()}
            for a, b in combinations(places, 2):
                gaps[index][pair_name(a, b)] += abs(places[a] - places[b])
    headline = "cohen_kappa" if _PAIRED & shared.keys() else "cohen_kappa_quadratic"
    for index, difference, pairs in _differing_answers(judged) if disputed else ():
        disputes[index].append(difference)
        for pair in pairs:
            gaps[index][pair] += 1
    headline = headline if shared else on_questions.rows[0].metric
    return Agreement(
        joined([*parts, on_questions]), judges, most_disputed(corpus.items, gaps, disputes), headline
    )


def _asked(judged: CorpusJudgments) -> Iterator[JudgmentEntry]:
    """The judgments with which the dataset's questions were asked."""
    return (e for e in judged.counted if judged.questions and not (e.judgment.automatic or e.judgment.second))


def _on_questions(judged: CorpusJudgments, corpus: Corpus, dataset: str, resampling: Resampling) -> Results:
    """Agreement on the answers, as on the values of any other field."""
    values: defaultdict[tuple[str, int], set[FieldValue]] = defaultdict(set)
    used = {(entry.judge, name) for entry in _asked(judged) for name, _ in entry.judgment.attributes}
    for entry in _asked(judged):
        for field in judged.questions:
            no = ("",) * (blank_means_no(field) and (entry.judge, field.name) in used)
            given = entry.judgment.answers_to(field.name) or no
            values[entry.judge, entry.segment] |= {
                FieldValue(field.name, v, output=entry.judgment.first) for v in given
            }
    people = [
        replace(
            person,
            answers=[
                FIELD_VALUES.put(Answer(), own) if (own := values.get((person.layer.name, n))) else NO_ANSWER
                for n in range(len(corpus.items))
            ],
        )
        for person in corpus.layers
        if used
    ]
    if len(people) < 2:
        return Results()
    scheme, units = (
        Scheme((), fields=tuple(judged.questions)),
        Units.of(documents_of(corpus.items), resampling.unit),
    )
    return field_agreement(replace(corpus, layers=people), scheme, dataset, resampling, units)


def _differing_answers(judged: CorpusJudgments) -> Iterator[tuple[int, str, list[str]]]:
    """A segment, the answers to a question about one of its outputs, and the pairs of judges who differ."""
    answers: defaultdict[tuple[int, str, str], dict[str, str]] = defaultdict(dict)
    for entry in _asked(judged):
        for field in judged.questions:
            if field.type is not FieldType.TEXT and (given := entry.judgment.answers_to(field.name)):
                answers[entry.segment, entry.judgment.first, field.name][entry.judge] = " + ".join(given)
    for (segment, system, question), said in answers.items():
        if pairs := [pair_name(a, b) for a, b in combinations(said, 2) if said[a] != said[b]]:
            yield segment, f"{question} of {_describe(said, system, '')}", pairs


def _rating(judgment: Judgment, weights: MqmWeights) -> tuple[str, Rating | None]:
    """The kind of verdict, and its value."""
    if PROTOCOLS[judgment.protocol].marks_errors and judgment.value is None:
        return MQM.name, weights.penalty(judgment.errors)
    if judgment.outcome is None:
        return str(judgment.protocol), judgment.value
    return str(judgment.protocol), winner_by_name(judgment)


def _describe(given: Mapping[str, Rating], first: str, second: str) -> str:
    words: dict[Rating, str] = {
        "first": f"prefers {first}",
        "second": f"prefers {second}",
        "tie": "ties them",
    }
    phrases = (
        f"{judge} {words.get(rating) or f'gives {written(rating)}'}" for judge, rating in given.items()
    )
    return f"{' or '.join(filter(None, (first, second)))}: {', '.join(phrases)}"
