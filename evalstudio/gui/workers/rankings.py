"""What the page of human scores asks of its worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evalstudio.core.figures import Block, Sentence
from evalstudio.gui.workers.process import Context
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.metrics.units import Units, documents_of
from evalstudio.project.judgments.ranking import correlate_metric
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.lineup import NothingToScore
from evalstudio.project.scores.slices import filtered
from evalstudio.project.views import rankings as views
from evalstudio.store.store import Store
from evalstudio.tasks import get_task
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.ranking import LANGUAGES, Ranking, rank_corpus

VIEWS = ("ranking", "pairs", "errors", "metrics", "judges", "judgments")


@dataclass(frozen=True, slots=True)
class Request:
    path: Path
    dataset: str
    version: int
    """Another whenever the project has changed."""
    view: str
    human: str
    metric: str
    part: str
    behind: views.Behind
    resampling: Resampling = USUAL


@dataclass(frozen=True, slots=True)
class Reply:
    blocks: Sequence[Block]
    view: str = "ranking"
    views: Sequence[str] = ("ranking",)
    humans: Mapping[str, str] = field(default_factory=dict)
    metrics: Mapping[str, str] = field(default_factory=dict)
    parts: Sequence[str] = ()
    """The language pairs, if there are several."""
    has_documents: bool = False
    """Whether segments share documents, so that there is a unit to choose."""


def build_view(context: Context, request: Request) -> Reply:
    kept, key = context.state, (request.dataset, request.version, request.part, request.resampling)
    if kept.get("key") != key:
        kept.clear()
        with Store(request.path) as store:
            corpus = store.corpus(request.dataset)
        parts = sorted(
            {corpus.items[e.segment].meta.get(LANGUAGES, "") for e in CorpusJudgments(corpus).counted} - {""}
        )
        if len(parts) > 1:
            corpus = filtered(corpus, {LANGUAGES: request.part if request.part in parts else parts[0]})
        kept.update(
            ranking=rank_corpus(corpus, request.dataset, resampling=request.resampling), parts=parts, key=key
        )
    ranking: Ranking = kept["ranking"]
    if not ranking.scores:
        advice = (
            "Judge some outputs on the Judge tab, or import judgments: MQM, ESA or a table of preferences."
        )
        return Reply([Sentence("Cannot tell yet: nothing has been judged.", "verdict"), Sentence(advice)])
    needs = {"pairs": "bradley_terry", "errors": "mqm"}
    offered = [name for name in VIEWS if name not in needs or needs[name] in ranking.scores]
    view = request.view if request.view in offered else "ranking"
    humans = {name: scores.metric.title for name, scores in ranking.scores.items()}
    human = request.human if request.human in humans else next(iter(humans))
    grouped = bool(Units.of(documents_of(ranking.judged.corpus.items)).documents)
    reply = Reply((), view, offered, humans, parts=kept["parts"], has_documents=grouped)
    if view == "metrics":
        return _against_people(context, request, ranking, human, reply)
    build = {
        "ranking": lambda: views.ranking_view(ranking, human),
        "pairs": lambda: views.pairs_view(ranking),
        "errors": lambda: views.errors_view(ranking),
        "judges": lambda: views.judges_view(ranking),
        "judgments": lambda: views.judgments_view(ranking, request.behind),
    }
    return replace(reply, blocks=build[view]())


def _against_people(context: Context, request: Request, ranking: Ranking, human: str, reply: Reply) -> Reply:
    with Store(request.path) as store:
        task = get_task(store.dataset(request.dataset).task)
        extra = {metric.name: metric.title for metric in task.extra_metrics}

        def compare(metrics: Sequence[str] = ()) -> Comparison:
            corpus, key = ranking.judged.corpus, ",".join(["comparison", *metrics])
            if key not in context.state:
                context.state[key] = Comparison(
                    task, corpus, request.dataset, metrics=metrics, store=store, progress=context.progress
                )
            comparison: Comparison = context.state[key]
            return comparison

        try:
            comparison = compare()
        except NothingToScore:
            advice = "The automatic metrics need references and the systems' outputs. Import them to compare."
            return replace(reply, blocks=[Sentence(advice, "verdict")])
        if request.metric in extra:
            comparison = compare([*comparison.metrics, request.metric])
        titles = {name: metric.title for name, metric in comparison.metrics.items()}
        matches = [correlate_metric(ranking, comparison, name, human) for name in titles]
        blocks = views.metrics_view(
            ranking, matches, request.metric if request.metric in titles else next(iter(titles))
        )
        warnings = [Sentence(warning, "warning") for warning in task.warnings(comparison.scoring)]
    scores = ranking.scores[human]
    best, *others = scores.order
    if not all(scores.ahead[best, other] for other in others):
        doubt = "The judgments do not yet settle which system is first, so these figures may well change."
        blocks = [blocks[0], Sentence(doubt, "warning"), *blocks[1:]]
    return replace(reply, blocks=[*blocks, *warnings], metrics=titles | extra)
