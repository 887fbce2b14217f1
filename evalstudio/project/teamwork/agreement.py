"""Choosing whose work in a project to compare, and how."""

from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.chains import CHAINS
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import JUDGMENTS
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.spans import SPANS
from evalstudio.annotations.team.agreement import Agreement, most_disputed
from evalstudio.annotations.team.record import takes_part
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import Results, counted, interval_notes, joined
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.metrics.units import Units, documents_of
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.scores.selection import Names, NothingToScore, listed, names
from evalstudio.project.teamwork.field_agreement import field_agreement
from evalstudio.project.teamwork.judge_agreement import among_judges
from evalstudio.project.teamwork.rounds import dataset_of_round, round_scope
from evalstudio.project.teamwork.span_agreement import SharedWork, task_agreement, token_agreement
from evalstudio.project.teamwork.unitizing_agreement import unitizing_agreement
from evalstudio.store.store import Store
from evalstudio.tasks import get_task
from evalstudio.tasks.task import Task


def agree(
    store: Store,
    dataset: str | None = None,
    *,
    annotators: Names = None,
    metrics: Names = None,
    resampling: Resampling = USUAL,
    round: int | None = None,
    progress: Progress = silent,
) -> Results:
    """Agreement in one dataset, or in every dataset that two people have worked on; or in one round."""
    dataset = dataset_of_round(store, dataset, round) if round else dataset
    parts, reasons = [], []
    for name in [dataset] if dataset else [each.name for each in store.datasets.all()]:
        if dataset or set(names(annotators)) <= {layer.name for layer in store.layers.all(name)}:
            try:
                parts.append(
                    compare_annotators(
                        store, name, annotators, metrics, resampling, progress, round, disputed=False
                    ).results
                )
            except NothingToScore as reason:
                reasons.append(str(reason))
    if not parts:
        raise NothingToScore(" ".join(reasons) or "No dataset has these annotators.")
    results, wanted = joined(parts), names(metrics)
    if missing := [name for name in wanted if name not in results.metrics]:
        raise InputError(
            f"There is no {missing[0]!r} here", remedy=f"Choose from {listed([*results.metrics], 30)}."
        )
    return replace(results, rows=[row for row in results.rows if not wanted or row.metric in wanted])


@in_bulk()
def compare_annotators(
    store: Store,
    dataset: str,
    annotators: Names = None,
    metrics: Names = None,
    resampling: Resampling = USUAL,
    progress: Progress = silent,
    round: int | None = None,
    *,
    disputed: bool = True,
) -> Agreement:
    """Agreement among a dataset's annotators, or among any layers named. Its scheme decides how.

    With `round`, it is on that round's items, among its people; if it had only one, among everyone.
    Without `disputed`, the items on which people differ are not listed.
    """
    layers = [layer for layer in store.layers.all(dataset) if layer.role is Role.ANNOTATOR]
    chosen = list(dict.fromkeys(names(annotators))) or sorted(one.name for one in layers if takes_part(one))
    people, dealt = round_scope(store, dataset, round) if round else (set(), set())
    if len(people) > 1 and not annotators:
        chosen = [name for name in chosen if name in people]

    def read(layers: Sequence[str]) -> Corpus:
        whole = store.corpus(dataset, layers)
        return whole.subset([n for n, item in enumerate(whole.items) if item.id in dealt]) if round else whole

    corpus = read(chosen)
    scheme, task = scheme_of(store, dataset), get_task(store.datasets.get(dataset).task)
    judges = [person for person in corpus.layers if any(answer.judgments for answer in person.answers)]
    # Where people mark the text, that is their work, whatever they have also rated.
    marking = any(kind.identity for kind in task.kinds)
    parts = (
        [_among_annotators(task, scheme, corpus, dataset, resampling, progress, disputed)]
        if marking or not judges
        else []
    )
    if judges and (JUDGMENTS in scheme or not marking):
        judgments = (j for person in judges for answer in person.answers for j in answer.judgments)
        edited = sorted({j.first for j in judgments if j.post_edit is not None})
        outputs = read(edited).layers if edited else ()
        corpus_of_judges = replace(corpus, layers=judges)
        parts.append(among_judges(corpus_of_judges, outputs, dataset, names(metrics), resampling, disputed))
    notes = [f"{dataset}: only the items of round {round}."] if round else []
    if not annotators and (others := [layer.name for layer in layers if not takes_part(layer)]):
        notes.append(f"{dataset}: not counted, as chosen in the project: {', '.join(others)}.")
    notes += [f"{dataset}: {note}" for note in corpus.undecided_notes(corpus.layers)]
    return replace(parts[0], results=joined([Results(notes=notes), *(part.results for part in parts)]))


def _among_annotators(
    task: Task,
    scheme: Scheme,
    corpus: Corpus,
    dataset: str,
    resampling: Resampling,
    progress: Progress,
    disputed: bool,
) -> Agreement:
    people = [person for person in corpus.layers if any(answer.done for answer in person.answers)]
    finished = [
        sum(answer.done for answer in given)
        for given in zip(*(person.answers for person in people), strict=True)
    ]
    shared = [index for index, count in enumerate(finished) if count > 1]
    if not shared:
        raise NothingToScore(f"No item of {dataset} has been finished by two people yet.")
    noun, corpus = task.noun(corpus.items), replace(corpus, layers=people).subset(shared)
    note = f"{dataset}: each pair is compared on the items that both have finished."
    if alone := finished.count(1):
        note += f" Left out: {counted(alone, noun)} that only one person has finished."
    units, work = Units.of(documents_of(corpus.items), resampling.unit), SharedWork(corpus)
    parts = [
        Results(notes=[note, *interval_notes(units.documents)]),
        task_agreement(task, work, dataset, resampling, units, progress),
    ]
    if SPANS in scheme and any(a.spans for p in corpus.layers for a in p.answers):
        if CHAINS not in scheme:
            parts.append(token_agreement(corpus, dataset, resampling, units))
        parts.append(unitizing_agreement(work, dataset, resampling, units))
    parts.append(field_agreement(corpus, scheme, dataset, resampling, units))
    if not (results := joined(parts)).rows:
        raise NothingToScore(f"The items of {dataset} that two people have finished hold nothing to compare.")
    headline = task.headline if task.headline in results.metrics else results.rows[0].metric
    return Agreement(
        results, work.names, most_disputed(corpus.items, work.gaps(scheme), {}) if disputed else (), headline
    )
