"""The judgments in a corpus, sorted for scoring and laid out as tables. It suits any task."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome
from evalstudio.annotations.protocols import PROTOCOLS
from evalstudio.core.datasets import Settings
from evalstudio.core.items import item_name
from evalstudio.core.scores import Metric, defined
from evalstudio.core.tables import Cell, Table
from evalstudio.metrics.human.consistency import consistency, winner
from evalstudio.metrics.human.preferences import Preferences
from evalstudio.metrics.human.ratings import MQM, MeanRatings, MqmWeights

_MEANS = (*sorted((spec.mean for spec in PROTOCOLS.values() if spec.mean), key=lambda mean: mean.name), MQM)
"""In the order in which they are reported."""
_WINNERS = {Outcome.FIRST: "left", Outcome.SECOND: "right", Outcome.TIE: "tie", Outcome.BOTH_BAD: "both bad"}


@dataclass(frozen=True, slots=True)
class JudgmentEntry:
    segment: int
    """The item's position in the corpus."""
    judge: str
    judgment: Judgment


def category_of(error: ErrorSpan) -> str:
    return error.category or f"{error.severity}, no category"


class CorpusJudgments:
    def __init__(self, corpus: Corpus, settings: Settings | None = None) -> None:
        self.corpus = corpus
        self.weights = MqmWeights({**corpus.settings, **(settings or {})}.get("mqm_weights", ""))
        self._answers = {layer.layer.name: layer.answers for layer in corpus.layers}
        self.entries = [
            JudgmentEntry(segment, judge, judgment)
            for judge, answers in self._answers.items()
            for segment, answer in enumerate(answers)
            for judgment in answer.judgments
        ]
        self.entries.sort(key=lambda entry: entry.segment)
        self.counted = [e for e in self.entries if not e.judgment.skipped and not e.judgment.repeat]
        """The entries that enter the scores."""
        named = (name for e in self.counted for name in (e.judgment.first, e.judgment.second) if name)
        self._names = list(dict.fromkeys([*self._answers, *named]))

    def text(self, layer: str, segment: int) -> str:
        return self._answers[layer][segment].text if layer in self._answers else ""

    @cached_property
    def preferences(self) -> Preferences | None:
        pairs = ((e.segment, e.judgment) for e in self.counted)
        rows = [(segment, j.first, j.second, j.outcome) for segment, j in pairs if j.outcome]
        return Preferences.of(self._names, rows) if rows else None

    @cached_property
    def ratings(self) -> dict[str, MeanRatings]:
        """By the metric's name."""
        rows: defaultdict[Metric, list[tuple[int, str, float]]] = defaultdict(list)
        for entry in self.counted:
            judgment, spec = entry.judgment, PROTOCOLS[entry.judgment.protocol]
            if judgment.value is not None and spec.mean:
                rows[spec.mean].append((entry.segment, judgment.first, judgment.value))
            if spec.marks_errors:
                rows[MQM].append((entry.segment, judgment.first, self.weights.penalty(judgment.errors)))
        return {m.name: MeanRatings.of(m, self._names, rows[m]) for m in _MEANS if m in rows}

    @cached_property
    def unweighted(self) -> str:
        """Why there is no MQM, if an error that counts has no weight."""
        errors = (error for entry in self.counted for error in entry.judgment.errors)
        lacking = sorted({error.severity for error in errors if self.weights.find(error) is None})
        if not lacking:
            return ""
        listed = " or ".join(map(repr, lacking))
        return f"the MQM weights have no rule for the severity {listed}; add one, as in {lacking[0]}=1"

    def categories(self, depth: int | None = 1) -> dict[str, MeanRatings]:
        """MQM for each category of error, cut to `depth` levels. The categories add up to the whole."""

        def name(error: ErrorSpan) -> str:
            return "/".join(category_of(error).split("/")[:depth])

        marked = [
            (e.segment, e.judgment) for e in self.counted if PROTOCOLS[e.judgment.protocol].marks_errors
        ]
        by_category = {}
        for category in sorted({name(error) for _, judgment in marked for error in judgment.errors}):
            rows = [
                (segment, j.first, self.weights.penalty(e for e in j.errors if name(e) == category))
                for segment, j in marked
            ]
            by_category[category] = MeanRatings.of(MQM, self._names, rows)
        return by_category

    def win_table(self) -> Table:
        """A row for each pair of systems that met."""
        rows: list[tuple[Cell, ...]] = []
        if preferences := self.preferences:
            wins, ties = preferences.wins(), preferences.ties()
            for a, system in enumerate(preferences.systems):
                for b, opponent in enumerate(preferences.systems[a + 1 :], a + 1):
                    if any(counts := (int(wins[a, b]), int(ties[a, b]), int(wins[b, a]))):
                        rows.append((system, opponent, *counts))
        return Table(("system", "opponent", "wins", "ties", "losses"), rows)

    def judge_table(self) -> Table:
        """For each judge: their pace, their consistency on repeats, and their leaning to the left."""
        by_judge: defaultdict[str, list[tuple[int, Judgment]]] = defaultdict(list)
        for entry in self.entries:
            if not entry.judgment.automatic:
                by_judge[entry.judge].append((entry.segment, entry.judgment))
        rows: list[tuple[Cell, ...]] = []
        for judge, asked in by_judge.items():
            given = [judgment for _, judgment in asked if not judgment.skipped]
            times = [judgment.seconds for judgment in given if judgment.seconds]
            checks = consistency(asked)
            counts = (len(given), len(asked) - len(given), median(times) if times else None, checks.repeats)
            rows.append((judge, *counts, checks.agreement, checks.left_share, checks.bias_p))
        columns = "judge judgments skipped median_seconds repeats consistency left_share side_bias_p"
        return Table(columns.split(), rows)

    def describe(self, error: ErrorSpan, layer: str, segment: int) -> str:
        """Such as `major, Accuracy/Mistranslation: “Bank” (12-16)`."""
        text = self.corpus.items[segment].text if error.in_source else self.text(layer, segment)
        place = "omission"
        if error.start is not None:
            words = f"“{text[error.start : error.end]}” " if text else ""
            place = f"{words}({'source ' * error.in_source}{error.start}-{error.end})"
        kind = ", ".join(filter(None, [error.severity, error.category]))
        return f"{kind}: {place}" + (f" [{error.comment}]" if error.comment else "")

    def judgment_table(self, entries: Iterable[JudgmentEntry] | None = None) -> Table:
        """A row for each judgment, with the texts judged. Columns that would be empty are left out."""
        records = list(self._records(self.entries if entries is None else entries))
        names = dict.fromkeys(name for record in records for name in record)
        columns = [name for name in names if any(record.get(name) not in (None, "") for record in records)]
        return Table(
            columns or ["id", "judge"], [[record.get(name) for name in columns] for record in records]
        )

    def _records(self, entries: Iterable[JudgmentEntry]) -> Iterator[dict[str, Cell]]:
        for entry in entries:
            j, segment, item = entry.judgment, entry.segment, self.corpus.items[entry.segment]
            record: dict[str, Cell] = {"id": item_name(item, segment), "judge": entry.judge}
            record |= {"protocol": str(j.protocol), "source": item.text}
            if PROTOCOLS[j.protocol].paired:
                record |= {"left": j.first, "right": j.second, "winner": j.outcome and _WINNERS[j.outcome]}
                record |= {
                    "left_text": self.text(j.first, segment),
                    "right_text": self.text(j.second, segment),
                }
            else:
                record |= {"system": j.first, "text": self.text(j.first, segment), "score": j.value}
            if PROTOCOLS[j.protocol].marks_errors and not j.skipped:
                record["mqm"] = defined(self.weights.penalty(j.errors))
                record["errors"] = "; ".join(self.describe(error, j.first, segment) for error in j.errors)
            record |= {"comment": j.comment, "seconds": j.seconds or None}
            flags = {"skipped": j.skipped, "automatic": j.automatic, "repeat": j.repeat}
            record |= {name: "yes" * flag for name, flag in flags.items()}
            yield record | {f"meta_{k}" if k in record else k: value for k, value in item.meta.items()}

    def columns(self) -> Mapping[tuple[int, str], Mapping[str, Cell]]:
        """What people said of each output, by the position of its segment and the name of its layer."""
        cells: defaultdict[tuple[int, str], dict[str, Cell]] = defaultdict(dict)
        outcomes: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        remarks: defaultdict[tuple[int, str, str], list[str]] = defaultdict(list)
        for entry in self.counted:
            j, segment = entry.judgment, entry.segment
            for layer in filter(None, (j.first, j.second)):
                if j.outcome:
                    outcomes[segment, layer].append({"": "ties", layer: "wins"}.get(winner(j), "losses"))
                remarks[segment, layer, "errors"] += [
                    self.describe(error, layer, segment) for error in j.errors
                ]
                remarks[segment, layer, "comments"] += [j.comment] * bool(j.comment)
        for key, results in outcomes.items():
            cells[key] |= {name: results.count(name) for name in ("wins", "ties", "losses")}
        for name, ratings in self.ratings.items():
            for segment, row in zip(ratings.segments, ratings.means.tolist(), strict=True):
                for system, mean in zip(ratings.systems, row, strict=True):
                    if mean == mean:
                        cells[segment, system][name] = mean
        for (segment, layer, name), texts in remarks.items():
            if texts:
                cells[segment, layer][name] = "; ".join(texts)
        return cells
