"""Files with a line for each segment: its text, or its document."""

import re
from collections.abc import Sequence
from itertools import groupby

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import Reply
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.names import is_named_source, named_role
from evalstudio.formats.files.shapes import is_plain_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, Written, count_notes
from evalstudio.formats.translation.languages import matching
from evalstudio.formats.translation.segments import JUDGING

WHOSE_LINES = (
    Reply("References", "role", Role.GOLD),
    Reply("A system's", "role", Role.SYSTEM),
    Reply("Source segments", "format", "lines"),
)
_DOCUMENTS = re.compile(r"(?i)(?<![a-z])doc(?:ument)?(?:s|ids?)?(?![a-z])")


def _read_lines(source: Source) -> Corpus:
    lines, numbers = source.lines, range(1, len(source.lines) + 1)
    if source.options.role is None:
        in_target = matching([source.suffix[1:]], source.options.settings.get("lang", ""))
        if in_target and not (source.options.format or is_named_source(source.name)):
            raise source.ask("Its name ends in the target language. Whose lines are these?", WHOSE_LINES)
        return Corpus([Item(line) for line in lines], settings=JUDGING, lines=numbers)
    layer = LayerAnswers(Layer(), [Answer(texts=(line,)) for line in lines])
    return Corpus([Item("")] * len(lines), [layer], lines=numbers)


def unfinished_note(layer: LayerAnswers, has_reasons: bool = True) -> list[str]:
    """For a format of texts, which holds no status. With `has_reasons`, it says what is not scored."""
    count = sum(
        bool(answer.texts) and not answer.done and not (has_reasons and layer.why_not_scored(index))
        for index, answer in enumerate(layer.answers)
    )
    return count_notes({"Unfinished answers, which will read as done": count})


def _write_lines(corpus: Corpus) -> Written:
    answers = corpus.layers[0].answers if corpus.layers else None
    texts = [answer.text for answer in answers] if answers else [item.text for item in corpus.items]
    notes = []
    if broken := sum("\n" in text for text in texts):
        notes.append(f"Line breaks became spaces in {broken:,} of the segments.")
    if missing := sum(not answer.texts for answer in answers or ()):
        notes.append(f"{missing:,} of the segments have no translation, and are blank lines.")
    for layer in corpus.layers[:1]:
        notes += unfinished_note(layer, has_reasons=False)
        if any(map(layer.why_not_scored, range(len(texts)))):
            notes.append("Lines cannot say which answers are not scored. The table of answers does.")
    return Written("".join(re.sub(r"\r?\n", " ", text) + "\n" for text in texts), notes)


def _names(line: str) -> list[str]:
    return [cell.strip().strip('"') for cell in line.rstrip().split("\t")]


def is_named_documents(name: str) -> bool:
    return _DOCUMENTS.search(name) is not None and named_role(name) is None


def _documents_evidence(source: Source) -> Evidence:
    """Ids without spaces: in a file named so, or after a domain and in runs of the same one."""
    rows = [tuple(_names(line)) for line in source.head_lines if line.strip()]
    if not rows or plain_name(rows[0][0]) in ("domain", "document", "id"):
        return Evidence.NONE
    if any(len(row) > 2 or re.search(r"[\s,]", "".join(row)) for row in rows):
        return Evidence.NONE
    runs = [row for row, _ in groupby(rows)]
    in_runs = len(runs) == len(set(runs)) < len(rows)
    if is_named_documents(source.name):
        # A sentence of Chinese has no spaces either.
        fits = source.head.isascii() or in_runs
    else:
        fits = in_runs and 2 * len(runs) <= len(rows) and all(len(row) == 2 for row in rows)
    return Evidence.PARTIAL if fits else Evidence.NONE


def documents_of(source: Source, lines: Sequence[str]) -> list[dict[str, str]]:
    """The metadata on each line: a segment's document, after its domain if there are two columns."""
    metas = []
    for number, line in enumerate(lines, 1):
        if len(cells := _names(line)) > 2:
            remedy = "Give a document, or a domain and one."
            raise source.error(f"This line has {len(cells)} cells", number, remedy)
        metas.append(
            {name: cell for name, cell in zip(("document", "domain"), cells[::-1], strict=False) if cell}
        )
    return metas


def _read_documents(source: Source) -> Corpus:
    last = max((number for number, line in enumerate(source.lines, 1) if line.strip()), default=0)
    items = [Item("", meta=meta) for meta in documents_of(source, source.lines[:last])]
    return Corpus(items, lines=range(1, len(items) + 1))


LINES = Format(
    "lines",
    "One segment on each line",
    (".txt",),
    lambda source: Evidence.PLAIN if is_plain_text(source) else Evidence.NONE,
    _read_lines,
    _write_lines,
    bare=True,
    plain=True,
)
DOCUMENTS = Format(
    "documents",
    "Each segment's domain and document",
    (".tsv",),
    _documents_evidence,
    _read_documents,
    bare=True,
)
