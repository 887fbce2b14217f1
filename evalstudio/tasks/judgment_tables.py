"""The judgments in a corpus as tables: each judgment, each pair's wins, and what was said of an output."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from evalstudio.annotations.checks import DAMAGED
from evalstudio.annotations.judgments import ErrorSpan
from evalstudio.annotations.protocols import PROTOCOLS
from evalstudio.core.datasets import Settings
from evalstudio.core.items import item_name
from evalstudio.core.scores import defined
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.human.judgment_table import SEPARATOR, WINNERS, is_taken, scoring_cell, spans_cell
from evalstudio.metrics.human.consistency import winner
from evalstudio.tasks.judged import CorpusJudgments, JudgmentEntry, question_column


def win_table(judged: CorpusJudgments) -> Table:
    """A row for each pair of systems that met."""
    rows: list[tuple[Cell, ...]] = []
    if preferences := judged.preferences:
        wins, ties = preferences.wins(), preferences.ties()
        for a, system in enumerate(preferences.systems):
            for b, opponent in enumerate(preferences.systems[a + 1 :], a + 1):
                if any(counts := (int(wins[a, b]), int(ties[a, b]), int(wins[b, a]))):
                    rows.append((system, opponent, *counts))
    return Table(("system", "opponent", "wins", "ties", "losses"), rows)


def _describe(judged: CorpusJudgments, error: ErrorSpan, layer: str, segment: int) -> str:
    """Such as `major, Accuracy/Mistranslation: “Bank” (12-16)`."""
    text = judged.corpus.items[segment].text if error.in_source else judged.text(layer, segment)
    place = "omission"
    if error.start is not None:
        words = f"“{text[error.start : error.end]}” " if text else ""
        place = f"{words}({'source ' * error.in_source}{error.start}-{error.end})"
    kind = ", ".join(filter(None, [error.severity, error.category]))
    return f"{kind}: {place}" + (f" [{error.comment}]" if error.comment else "")


def judgment_table(
    judged: CorpusJudgments, entries: Iterable[JudgmentEntry] | None = None, settings: Settings | None = None
) -> Table:
    """A row for each judgment, with the texts judged. Columns that would be empty are left out.

    It can be imported again, and the first row carries the dataset's settings and these to that end.
    """
    records = list(_records(judged, judged.entries if entries is None else entries))
    questions = {question_column(field.name): field for field in judged.questions}
    for record in records[:1]:
        record["scoring"] = scoring_cell(questions, {**judged.settings, **(settings or {})})
    names = sorted(dict.fromkeys(name for record in records for name in record), key="scoring".__eq__)
    columns = [name for name in names if any(record.get(name) not in (None, "") for record in records)]
    return Table(columns or ["id", "judge"], [[record.get(name) for name in columns] for record in records])


def _records(judged: CorpusJudgments, entries: Iterable[JudgmentEntry]) -> Iterator[dict[str, Cell]]:
    questions = {question_column(field.name) for field in judged.questions}
    for entry in entries:
        j, segment, item = entry.judgment, entry.segment, judged.corpus.items[entry.segment]
        record: dict[str, Cell] = {"id": item_name(item, segment), "judge": entry.judge}
        record |= {"protocol": str(j.protocol), "source": item.text}
        if PROTOCOLS[j.protocol].paired:
            record |= {"left": j.first, "right": j.second, "winner": j.outcome and WINNERS[j.outcome]}
            record |= {
                "left_text": judged.text(j.first, segment),
                "right_text": judged.text(j.second, segment),
            }
        else:
            record |= {"system": j.first, "text": judged.text(j.first, segment), "score": j.value}
        if PROTOCOLS[j.protocol].marks_errors:
            # The words of a damaged output are not those of the layer.
            layer = "" if j.check == DAMAGED else j.first
            record["mqm"] = None if j.skipped else defined(judged.weights.penalty(j.errors))
            record["errors"] = "; ".join(_describe(judged, error, layer, segment) for error in j.errors)
            record["error_spans"] = spans_cell(j.errors)
        if j.post_edit is not None:
            record |= {"post_edit": j.post_edit, "hter": None if j.skipped else judged.hter(entry)}
        record |= {question_column(name): SEPARATOR.join(j.answers_to(name)) for name, _ in j.attributes}
        record |= {"comment": j.comment, "seconds": j.seconds or None}
        flags = {"skipped": j.skipped, "automatic": j.automatic, "repeat": j.repeat}
        record |= {name: "yes" * flag for name, flag in flags.items()} | {"check": j.check}
        record["left_out"] = "yes" * (entry.judge in judged.left_out)
        yield record | {f"meta_{k}" if is_taken(k, questions) else k: v for k, v in item.meta.items()}


def output_columns(judged: CorpusJudgments) -> Mapping[tuple[int, str], Mapping[str, Cell]]:
    """What people said of each output, by the position of its segment and the name of its layer."""
    cells: defaultdict[tuple[int, str], dict[str, Cell]] = defaultdict(dict)
    outcomes: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    remarks: defaultdict[tuple[int, str, str], list[str]] = defaultdict(list)
    scored = {score.question for score in judged.question_scores}
    for entry in judged.counted:
        j, segment = entry.judgment, entry.segment
        for layer in filter(None, (j.first, j.second)):
            if j.outcome:
                outcomes[segment, layer].append({"": "ties", layer: "wins"}.get(winner(j), "losses"))
            remarks[segment, layer, "errors"] += [
                _describe(judged, error, layer, segment) for error in j.errors
            ]
            remarks[segment, layer, "comments"] += [j.comment] * bool(j.comment)
            remarks[segment, layer, "post_edit"] += [j.post_edit] if j.post_edit else []
            for name, value in j.attributes:
                if name not in scored:
                    remarks[segment, layer, question_column(name)].append(value)
    for key, results in outcomes.items():
        cells[key] |= {name: results.count(name) for name in ("wins", "ties", "losses")}
    for name, ratings in judged.ratings.items():
        for segment, row in zip(ratings.segments, ratings.means.tolist(), strict=True):
            for system, mean in zip(ratings.systems, row, strict=True):
                if mean == mean:
                    cells[segment, system][name] = mean
    for (segment, layer, name), texts in remarks.items():
        if texts:
            cells[segment, layer][name] = "; ".join(texts)
    return cells
