"""Scoring files without a project."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evalstudio.core.bulk import in_bulk
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import Results, joined
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.builder import builder_of
from evalstudio.project.scores.scoring import Choices, score_corpus
from evalstudio.project.scores.selection import NO_GOLD, NothingToScore, listed
from evalstudio.runners.sandbox import Limits
from evalstudio.tasks import get_task


@in_bulk()
def evaluate_files(
    task: str,
    golds: Sequence[Path | Source],
    systems: Sequence[Path | Source],
    choices: Choices,
    options: ReadOptions,
    *,
    scores: Sequence[Source] = (),
    limits: Limits | None = None,
    items: Path | None = None,
    verbatim: bool = False,
    progress: Progress = silent,
) -> Results:
    """Score system files against gold files, and write the table of items to `items` if it is given."""
    files = [*golds, *systems]
    if not files:
        raise InputError("There is nothing to score", remedy="Name a gold file and a system's file.")
    options, notes = replace(options, settings=choices.settings or {}), list[str]()
    given = [each if isinstance(each, Source) else Source(each, options) for each in systems]
    systems = get_task(task).with_logs_listed(given, notes)
    logs, others = get_task(task).by_benchmark(systems)
    if len(logs) > 1:
        if items or scores or others or golds:
            cause = f"The logs are of several tasks ({listed(list(logs))}), but another file is of one"
            raise InputError(cause, remedy="Give the logs of one task.")
        return joined([Results(notes=notes), _each_benchmark(task, logs, choices, options, progress)])
    builder = builder_of(get_task(task), golds, systems, options)
    if scores:
        from evalstudio.project.imports.importing import add_files

        add_files(builder, [source.with_options(outside_scores=True) for source in scores], progress)
    corpus = builder.corpus()
    if any(item.parts for item in corpus.items):  # Such as tests.
        from evalstudio.project.running.programs import run_corpus

        corpus = run_corpus(corpus, limits or Limits(), progress)
    first = files[0] if isinstance(files[0], Source) else Source(files[0])
    dataset = next(iter(logs), first.stem)
    try:
        scored = score_corpus(get_task(task), corpus, dataset, choices, None, progress)
    except NothingToScore as error:
        if golds or not str(error).startswith(NO_GOLD):
            raise
        cause = "There is no gold in the systems' files"
        raise InputError(
            cause, remedy=f"Name its file{flag('--gold')}." + str(error).removeprefix(NO_GOLD)
        ) from None
    if items and scored.comparison:
        from evalstudio.formats.files.table_writer import write_table
        from evalstudio.project.exports.tables import item_table

        notes += write_table(item_table(scored.comparison, choices.where), items, verbatim=verbatim)
    elif items:
        raise InputError("These files hold only judgments, so items have no scores", items)
    return joined([Results(notes=[*notes, *corpus.notes]), scored.results])


def _each_benchmark(
    task: str,
    logs: Mapping[str, Sequence[Source]],
    choices: Choices,
    options: ReadOptions,
    progress: Progress,
) -> Results:
    """A metric or a field that was asked for may belong to only some of the benchmarks."""
    parts, errors = [Results(notes=[f"The tasks {listed(list(logs))} are scored apart."])], []
    for name, sources in logs.items():
        try:
            results = evaluate_files(task, (), sources, choices, options, progress=progress)
            parts.append(replace(results, verdicts=[f"{name}: {verdict}" for verdict in results.verdicts]))
        except InputError as error:
            if error.file:
                raise
            errors.append(error)
            parts.append(Results(notes=[f"{name} is not scored: {error}"]))
    if len(errors) == len(logs):
        raise errors[0]
    return joined(parts)
