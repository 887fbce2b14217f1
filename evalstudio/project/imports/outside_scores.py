"""Importing outside scores: each joins the answer that it is about, with fingerprints of what was scored.

A row whose source, output or reference is not the dataset's is left out and counted. A built-in metric's name
is refused, and an earlier import's name replaces its scores.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.outside_scores import OUTSIDE_SCORES, OutsideScore
from evalstudio.core.bulk import in_bulk
from evalstudio.core.errors import InputError, Reply
from evalstudio.core.flags import flag
from evalstudio.core.results import counted
from evalstudio.formats.files.columns import IGNORE, join_names
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import count_notes
from evalstudio.formats.outside.scores import ScoreFile, ScoreRow, usual_direction
from evalstudio.formats.outside.tools import score_format
from evalstudio.metrics.outside import answer_fingerprint, outside_metrics
from evalstudio.project.imports.file_report import FileReport
from evalstudio.project.imports.score_matching import ScoreMatcher
from evalstudio.project.scores.measures import reserved_names
from evalstudio.project.scores.selection import listed
from evalstudio.store.outside_scores import outside_metric_table
from evalstudio.store.store import Store

if TYPE_CHECKING:
    from evalstudio.project.imports.builder import ImportBuilder

Scores = dict[tuple[str, int], dict[str, OutsideScore]]
"""By system and the position of the item, and then by metric."""


class ScoreImport:
    """Adds files of scores to the answers that a builder has: those stored, and those of its other files."""

    def __init__(self, builder: "ImportBuilder") -> None:
        self._builder, self._task = builder, builder.task
        corpus = builder.corpus(with_stored=True)
        self._matcher = ScoreMatcher(builder.task, corpus)
        self._directions = {
            name: bool(m.higher_is_better) for name, m in outside_metrics(corpus.layers).items()
        }
        self._reserved = reserved_names(builder.task, corpus)
        self._scores: Scores = defaultdict(dict)
        self._choices_used: set[str] = set()

    @in_bulk()
    def add(self, source: Source) -> FileReport:
        format, matcher = score_format(source), self._matcher
        assert format
        source.check()
        if not (matcher.systems and matcher.items):
            raise source.error(
                "The dataset has no system to score", remedy="Import the systems' answers first."
            )
        file = format.read(source, lambda name: matcher.named(name) is not None)
        values: defaultdict[str, list[float]] = defaultdict(list)
        for row in file.rows:
            for metric, value in row.values.items():
                if value is not None:
                    values[metric].append(value)
        if not values:
            raise source.error(f"Read as {format.title}, it holds no scores", remedy="Check the file.")
        notes: list[str] = []
        scores, method = self._line_up(source, file, notes)
        names = self._names(source, list(values))
        for metric, name in names.items():
            self._directions[name] = higher = self._direction(source, file, metric, name, values[metric])
            notes.append(f"For {name}, {'higher' if higher else 'lower'} is better.")
        self._take(source, scores, names, notes)
        sizes = Counter(system for system, _ in scores)
        layers = tuple((matcher.layers[system].layer, size) for system, size in sizes.items())
        return FileReport(
            str(source.path), format.name, len({place for _, place in scores}), 0, method, layers,
            (*notes, *source.notes), matcher.noun, tuple(names.values()), format.title,
        )  # fmt: skip

    def _line_up(self, source: Source, file: ScoreFile, notes: list[str]) -> tuple[Scores, str]:
        matcher, noun = self._matcher, self._matcher.noun
        places, method = matcher.places(source, file.rows)
        systems = matcher.whose(source, file.rows, places)
        if unknown := [name for name, layers in systems.items() if not layers]:
            notes.append(f"Left out, as the dataset has no such system: {listed(unknown)}.")
        scores: Scores = defaultdict(dict)
        left_out: Counter[str] = Counter()
        for row, candidates in zip(file.rows, places, strict=True):
            if not systems[row.system] or all(value is None for value in row.values.values()):
                continue
            verdicts = {(s, p): self._fault(row, s, p) for s in systems[row.system] for p in candidates}
            if all(verdicts.values()):
                left_out[next(iter(verdicts.values()), f"the dataset has no such {noun}")] += 1
            for cell in (cell for cell, fault in verdicts.items() if not fault):
                for score in self._stamped(row, *cell, file.reference_free):
                    # Rows that go by their texts repeat where the texts do.
                    first = scores[cell].setdefault(score.metric, score)
                    if first.value != score.value and method != "text" and len(systems[row.system]) == 1:
                        raise source.error(
                            f"{cell[0]} has a second, different score for the {noun} "
                            f"{matcher.items[cell[1]].key!r}",
                            row.line,
                            "Keep one row for each, "
                            f"or choose the columns of systems and ids{flag('--column')}.",
                        )
        if not scores:
            fault = left_out.most_common(1)[0][0] if left_out else "its systems have no scores"
            remedy = (
                f"Score the dataset's present texts, or check what each column is read as{flag('--column')}."
            )
            raise source.error(f"No row can be used, since {fault}", remedy=remedy)
        notes += count_notes({f"Rows left out, since {fault}": count for fault, count in left_out.items()})
        return scores, method

    def _fault(self, row: ScoreRow, system: str, place: int) -> str:
        """Why a row is not about this answer; empty if it is."""
        matcher = self._matcher
        if not matcher.has_source(row, place):
            return "the source differs from the dataset's"
        if matcher.layers[system].answers[place].status is Status.NOT_STARTED:
            return "the system has no answer"
        if not matcher.has_output(row, place, system):
            return "the output differs from the system's"
        return "" if matcher.has_reference(row, place) else "the reference differs from the dataset's"

    def _stamped(
        self, row: ScoreRow, system: str, place: int, reference_free: bool
    ) -> Iterator[OutsideScore]:
        matcher, item, show = self._matcher, self._matcher.items[place], self._task.show
        golds = [g.answers[place] for g in matcher.golds if g.layer.name != system and not reference_free]
        if row.reference is not None:
            golds = [Answer(texts=(row.reference,))]
        against = " ".join(answer_fingerprint(item, gold, show) for gold in golds if gold.done)
        scored = answer_fingerprint(item, matcher.layers[system].answers[place], show)
        for metric, value in row.values.items():
            if value is not None:
                yield OutsideScore(metric, value, True, scored, against)

    def _names(self, source: Source, metrics: Sequence[str]) -> dict[str, str]:
        """What each of the file's metrics is to be called."""
        chosen = source.options.metric_names
        if "" in chosen and len(metrics) > 1:
            option = f"--metric-name {metrics[0]}={chosen['']}"
            remedy = f"Say which is to be renamed{flag(option)}."
            raise source.error(f"It has several metrics: {listed(metrics)}", remedy=remedy)
        names = {metric: chosen.get(metric) or chosen.get("") or metric for metric in metrics}
        self._choices_used.update(names, names.values())
        if len(set(names.values())) < len(names):
            raise source.error("Two of its metrics would have the same name", remedy="Give each its own.")
        if taken := [metric for metric, name in names.items() if name.casefold() in self._reserved]:
            new = f"outside_{names[taken[0]]}"
            replies = [
                Reply(f"Call it {new}", "metric-name", f"{taken[0]}={new}"),
                *_leaving_out(source, taken),
            ]
            raise source.ask(
                f"{names[taken[0]]} already names a score or a column of EvalStudio's own", replies
            )
        return names

    def _direction(
        self, source: Source, file: ScoreFile, metric: str, name: str, values: list[float]
    ) -> bool:
        better = source.options.better
        if word := better.get(name) or better.get(metric) or better.get(""):
            return word == "higher"
        for higher in (
            file.higher_is_better.get(metric),
            self._directions.get(name),
            usual_direction(name, values),
        ):
            if higher is not None:
                return higher
        replies = [Reply(f"{w.capitalize()} is better", "better", f"{name}={w}") for w in ("higher", "lower")]
        cause = f"{name} runs from {min(values):g} to {max(values):g}. Is a higher or a lower score better?"
        raise source.ask(cause, [*replies, *_leaving_out(source, [metric])])

    def _take(self, source: Source, scores: Scores, names: dict[str, str], notes: list[str]) -> None:
        """Keep a file's scores under their new names, and say which it replaces and which it lacks."""
        matcher, replaced, given = self._matcher, Counter[str](), Counter[tuple[str, str]]()
        for (system, place), by_metric in scores.items():
            stored = {s.metric: s.value for s in matcher.layers[system].answers[place].outside_scores}
            for metric, score in by_metric.items():
                name = names[metric]
                if self._scores[system, place].setdefault(name, score).value != score.value:
                    cause = f"An earlier file gave {system} other scores named {name}"
                    raise source.error(cause, remedy="Import them one at a time, each under its own name.")
                replaced[name] += stored.get(name, score.value) != score.value
                given[name, system] += 1
        for name in names.values():
            if replaced[name]:
                notes.append(
                    f"It replaces {counted(replaced[name], 'score')} of {name}. "
                    f"To keep both, give these another name{flag('--metric-name')}."
                )
            systems = dict.fromkeys(system for system, _ in scores)
            gaps = [f"{n:,} of {s}" for s in systems if (n := len(matcher.items) - given[name, s])]
            if gaps:
                notes.append(f"{matcher.noun.capitalize()}s without a score for {name}: {listed(gaps)}.")

    def finish(self, sources: Sequence[Source]) -> None:
        """Put the scores into the builder's answers. A metric has one direction, so old scores follow."""
        chosen = {
            name for source in sources for name in (*source.options.better, *source.options.metric_names)
        }
        if unknown := sorted(chosen - self._choices_used - {""}):
            raise InputError(f"The files have no metric {unknown[0]!r}", remedy="Check its spelling.")
        for system, layer in self._matcher.layers.items():
            for place, answer in enumerate(layer.answers):
                scores = {s.metric: s for s in answer.outside_scores} | self._scores.get((system, place), {})
                new = OUTSIDE_SCORES.arranged(
                    OutsideScore(name, s.value, self._directions[name], s.scored, s.against)
                    for name, s in scores.items()
                )
                if new != answer.outside_scores or (system, place) in self._scores:
                    pending = self._builder.layers.answers.setdefault(system, {})
                    pending[place] = replace(answer, outside_scores=new)


def _leaving_out(source: Source, metrics: Sequence[str]) -> list[Reply]:
    """The reply that these columns are no metrics, if they are columns and the file has other scores."""
    layout, chosen = source.columns, source.options.columns
    if not layout or "scores" in chosen or not set(metrics) <= set(layout.headers):
        return []
    if list(layout.uses.values()).count("scores") <= len(metrics):
        return []
    names = join_names([*map(layout.name, layout.chosen(chosen, IGNORE)), *metrics])
    return [Reply(f"Leave out {listed(metrics, 3)}", "column", f"{IGNORE}={names}")]


def remove_outside_metric(store: Store, dataset: str, metric: str) -> None:
    """Remove every imported score of one metric, as one undo step."""
    if metric not in (known := [str(row[0]) for row in outside_metric_table(store, dataset).rows]):
        raise InputError(f"{dataset} has no outside metric {metric!r}", remedy=f"It has {listed(known)}.")
    with store.step(f"Remove {metric}"):
        for layer in store.layers.all(dataset):
            answers = {
                item: OUTSIDE_SCORES.put(answer, (s for s in answer.outside_scores if s.metric != metric))
                for item, answer in store.answers.all(dataset, layer.name).items()
                if answer.outside_scores
            }
            store.answers.put_many(dataset, layer.name, answers)
