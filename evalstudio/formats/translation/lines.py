"""Files with a line for each segment: its text, or its document."""

import re
from collections.abc import Sequence

from evalstudio.core.answers import Answer
from evalstudio.core.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.shapes import is_plain_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, ReadOptions, Written
from evalstudio.formats.translation.segments import JUDGING


def _read_lines(source: Source, options: ReadOptions) -> Corpus:
    lines, numbers = source.lines, range(1, len(source.lines) + 1)
    if options.role is None:
        return Corpus([Item(line) for line in lines], settings=JUDGING, lines=numbers)
    layer = LayerAnswers(Layer(), [Answer(texts=(line,)) for line in lines])
    return Corpus([Item("")] * len(lines), [layer], lines=numbers)


def unfinished_note(answers: Sequence[Answer]) -> list[str]:
    """For a format of texts, which holds no status."""
    count = sum(bool(answer.texts) and not answer.done for answer in answers)
    return [f"Unfinished answers, which will read as done: {count:,}."] if count else []


def _write_lines(corpus: Corpus) -> Written:
    answers = corpus.layers[0].answers if corpus.layers else None
    texts = [answer.text for answer in answers] if answers else [item.text for item in corpus.items]
    notes = []
    if broken := sum("\n" in text for text in texts):
        notes.append(f"Line breaks became spaces in {broken:,} of the segments.")
    if missing := sum(not answer.texts for answer in answers or ()):
        notes.append(f"{missing:,} of the segments have no translation, and are blank lines.")
    notes += unfinished_note(answers or ())
    return Written("".join(re.sub(r"\r?\n", " ", text) + "\n" for text in texts), notes)


def _names(line: str) -> list[str]:
    return [cell.strip().strip('"') for cell in line.rstrip().split("\t")]


def _documents_evidence(source: Source) -> Evidence:
    rows = [tuple(_names(line)) for line in source.head_lines if line.strip()]
    if not rows or plain_name(rows[0][0]) in ("domain", "document", "id"):
        return Evidence.NONE
    if any(len(row) > 2 or re.search(r"[\s,]", "".join(row)) for row in rows):
        return Evidence.NONE
    # A sentence of Chinese has no spaces either.
    signs = [2 * len(set(rows)) <= len(rows), "doc" in source.name.lower()]
    return Evidence.PARTIAL if (any(signs) if source.head.isascii() else all(signs)) else Evidence.NONE


def _read_documents(source: Source, options: ReadOptions) -> Corpus:
    """A line for each segment: its document, after its domain if there are two columns."""
    if options.role is not None and not options.format:
        return _read_lines(source, options)
    items = []
    last = max((number for number, line in enumerate(source.lines, 1) if line.strip()), default=0)
    for number, line in enumerate(source.lines[:last], 1):
        cells = _names(line)
        if len(cells) > 2:
            raise source.error(
                f"This line has {len(cells)} cells", number, "Give a document, or a domain and one."
            )
        meta = zip(("document", "domain"), reversed(cells), strict=False)
        items.append(Item("", meta={name: cell for name, cell in meta if cell}))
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
