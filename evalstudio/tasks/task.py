"""What a task provides: a preset of a scheme, and its formats, measures and exported columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.edits import references
from evalstudio.annotations.kind import Kind, Target
from evalstudio.core.datasets import Settings
from evalstudio.core.documents import share_documents
from evalstudio.core.items import Item, item_name
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import Results
from evalstudio.core.scores import Finding, Metric
from evalstudio.core.tables import Cell, Table
from evalstudio.core.text.unicode_forms import AS_GIVEN, NFC
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Format
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.tasks.aligning.alignment import Alignment, align_items
from evalstudio.tasks.aligning.offset_mapping import carry_spans

SWITCH = ("no", "yes")


@dataclass(frozen=True, slots=True)
class Option:
    """A setting that changes scores. It becomes a flag, a keyword and a control on the dashboard."""

    name: str
    title: str
    help: str
    default: str = ""
    choices: tuple[str, ...] = ()
    """`SWITCH` for a switch, or empty for free text or a file."""
    read_file: Callable[[Source], str] | None = None
    """For an option that names a file: checks it, and returns the text that matters, never none."""
    metric: str = ""
    """The extra metric that alone it bears on. The window asks for it only when that metric is chosen."""
    belongs_to: str = ""
    """Another option. The dataset's value of this one does not hold when that is chosen otherwise."""
    consent: bool = False
    """It holds only where the user gives it, and never because a project's file says so."""
    bears_on: Callable[[Answer], bool] | None = None
    """For an option that few answers feel, whether this one does. An import offers it only for those."""

    def keeps(self, stored: Settings, chosen: Settings) -> bool:
        """Whether the dataset's value applies, beside these choices."""
        owner = stored.get(self.belongs_to)
        return not self.consent and (not owner or chosen.get(self.belongs_to, owner) == owner)

    def stored(self, value: str) -> str:
        """A choice as settings hold it. A file becomes its name, a line break and its text, so that
        scores do not depend on where the file is later."""
        if not (self.read_file and value) or "\n" in value:
            return value
        source = Source(Path(value).expanduser())
        return f"{source.name}\n{self.read_file(source).strip()}"


def stored_file(value: str) -> Source:
    """The file that `Option.stored` put into a setting."""
    name, _, text = value.partition("\n")
    return Source(Path(name), pasted=text)


UNICODE = Option(
    "unicode",
    "Unicode form",
    "NFC takes an accented letter for the same whether it is stored as one character or as two. "
    "With none, texts are compared as they are stored, as in sacrebleu and SQuAD's scorer.",
    NFC,
    (NFC, AS_GIVEN),
)


@dataclass(frozen=True, slots=True)
class ScoringInput:
    """What is about to be scored. Gold that is not done is `NO_ANSWER`, and its item is not scored."""

    corpus: Corpus
    golds: Sequence[LayerAnswers]
    systems: Sequence[LayerAnswers]
    settings: Settings
    """The options' defaults, overlaid by the dataset's settings, overlaid by the user's choices."""
    metrics: Sequence[str] = ()
    """The metrics asked for; empty for the task's usual ones."""
    progress: Progress = silent
    """For what must be done before a measure can be made, such as a download."""

    def asks_for(self, *metrics: Metric) -> bool:
        """Whether any of these is asked for by name."""
        return any(metric.name in self.metrics for metric in metrics)

    def table_cases(self) -> Iterator[tuple[int, list[Cell], Case]]:
        """For a table of answers, each system on each item: its index, its id, layer and role, and the case.

        The case has gold only where the answer is scored against it.
        """
        for system in self.systems:
            for index, (item, answer) in enumerate(zip(self.corpus.items, system.answers, strict=True)):
                compared = self.golds and system.is_scored_on(index)
                gold = self.golds[0].answers[index] if compared else NO_ANSWER
                lead: list[Cell] = [item_name(item, index), system.layer.name, str(system.layer.role)]
                yield index, lead, Case(item, (gold,), answer)


@dataclass(frozen=True, slots=True)
class TestSet:
    """What the names of files say when they are taken together."""

    outputs: Collection[str] = ()
    """The names of systems' files."""
    settings: Settings = field(default_factory=dict)


def _is_sentence(item: Item) -> bool:
    # Some files mark no sentence breaks at all. Characters are quicker to count than tokens.
    return len(item.sentences) == 1 and (len(item.text) < 300 or len(item.tokens) < 300)


class Task(ABC):
    name: str
    title: str
    icon: str = "folder-outline"
    """A name from Material Design Icons."""
    goal: str
    """What someone who needs this task wants to do, in their words. The window offers tasks by it."""
    description: str
    """One sentence that follows the goal."""
    inputs: str = "texts in Word, PDF or plain files, a table with a text in each row, or annotations"
    """The files that an empty dataset asks for."""
    item_noun: str = "item"
    """What an item is called; the plural adds an s."""
    label_noun: str = "label"
    """What its scores' labels are called."""
    kinds: tuple[Kind[Any], ...]
    """What its datasets' schemes start with. The first is what an answer consists of."""
    formats: tuple[Format, ...]
    options: tuple[Option, ...] = ()
    headline: str
    """The metric that ranks systems unless another is chosen."""
    spread: str = ""
    """The metric whose values on single items are plotted first, if not the headline."""
    running_text: bool = False
    """True where an item is just a text, which an import can split into paragraphs or sentences."""
    needs_gold: bool = True
    """False where the item itself says what is right."""
    several_golds: bool = False
    """True where all gold layers count at once, as references do."""
    slices: tuple[str, ...] = ()
    """Metadata that scores are broken down by without being asked, where the items have it."""
    derived_fields: Mapping[str, Callable[[Answer, Settings], str]] = MappingProxyType({})
    """Fields that are worked out from an item's gold when it is scored. They slice and filter like others."""
    extra_metrics: tuple[Metric, ...] = ()
    """Metrics that `measures` gives only when they are asked for."""

    @property
    def usual_options(self) -> tuple[Option, ...]:
        return tuple(option for option in self.options if not option.metric)

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        """Measures that between them give the metrics asked for. Others that they give are dropped.

        Those of the dataset's fields, and their findings, are added to any task's.
        """
        return []

    def offered_extras(self, scoring: ScoringInput) -> Sequence[Metric]:
        """Those of `extra_metrics` that suit these items."""
        return self.extra_metrics

    def settled(self, scoring: ScoringInput) -> Settings:
        """The settings as `findings` takes them, with whatever was left to depend on the gold."""
        return scoring.settings

    def headline_among(self, metrics: Collection[str]) -> str:
        return self.headline if self.headline in metrics else next(iter(metrics))

    def warnings(self, scoring: ScoringInput) -> list[str]:
        """What might make these scores other than the user expects."""
        return []

    def noun(self, items: Sequence[Item]) -> str:
        """What these items are called in a result: neither sentences nor a text's parts are documents."""
        if self.item_noun != "document" or not items:
            return self.item_noun
        if all(map(_is_sentence, items)):
            return "sentence"
        return "item" if share_documents(items) else "document"

    def answered(self, answer: Answer) -> bool:
        """Whether this answers the item, unlike an answer that only holds judgments of others."""
        kind = self.kinds[0]
        started = answer.status is not Status.NOT_STARTED
        return started and (
            kind.may_be_empty or bool(kind.get(answer)) or not references(answer, Target.OUTPUT)
        )

    def can_be_gold(self, answer: Answer, settings: Settings) -> bool:
        """Whether a finished answer gives something to score against."""
        return self.answered(answer)

    def with_analysis(self, corpus: Corpus) -> Corpus:
        """The corpus as `judged` takes it, once it is filtered: with what only all its judgments can tell."""
        return corpus

    def judged(
        self,
        corpus: Corpus,
        dataset: str,
        settings: Settings,
        *,
        by: Sequence[str] = (),
        baseline: str | None = None,
        resampling: Resampling = USUAL,
    ) -> Results:
        """Rows from the human judgments in a corpus, if any, to add to the summary and the report."""
        return Results()

    def judged_columns(
        self, corpus: Corpus, settings: Settings
    ) -> Mapping[tuple[int, str], Mapping[str, Cell]]:
        """Columns from human judgments for the table of items, by the item's position and the system."""
        return {}

    def test_set(self, names: Sequence[str]) -> TestSet | None:
        """If files of these names are plainly one test set of this task, though their content cannot tell."""
        return None

    def log_format(self, source: Source) -> Format | None:
        """The format of a harness's log, if the file is one and the task reads them."""
        return None

    def with_logs_listed(self, sources: Sequence[Source], notes: list[str]) -> list[Source]:
        """The sources, with its logs in the place of each output folder of a harness."""
        return list(sources)

    def by_benchmark(self, sources: Sequence[Source]) -> tuple[dict[str, list[Source]], list[Source]]:
        """The logs of each benchmark, and the other files."""
        return {}, list(sources)

    def reconcile(self, corpus: Corpus, incoming: Corpus) -> Corpus:
        """Fit a file's judgments to the layers that the dataset already has."""
        return incoming

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        """Line up a file's items and answers with the items that a dataset has (at least one)."""
        return align_items(items, incoming, self.carry)

    def align_file(self, source: Source, items: Sequence[Item], incoming: Corpus) -> Alignment:
        """As `align`, for a task that may have to ask how a file's answers refer to the dataset's items."""
        return self.align(items, incoming)

    def carry(self, answer: Answer, source: Item, target: Item) -> Answer:
        """Move an answer to an item whose text is spelt differently. Raises `AlignmentError` if it cannot."""
        return carry_spans(answer, source, target)

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        """Where the answer agrees with the gold and where it departs, in the order of the text."""
        return []

    @abstractmethod
    def show(self, item: Item, answer: Answer) -> str:
        """An answer as plain text, for a table's cell."""

    def unwritten(self, answers: Sequence[Answer], format: Format | None) -> list[str]:
        """Notes on what only some other format of the task holds. None stands for the table of answers."""
        return []

    def item_columns(self, case: Case) -> dict[str, Cell]:
        """Columns for the table of items, beyond the id, text, metadata, answers and scores."""
        return {}

    @abstractmethod
    def answer_table(self, scoring: ScoringInput) -> Table:
        """The answers of `scoring.systems` in full, with verdicts if there is gold. No JSON in cells."""
