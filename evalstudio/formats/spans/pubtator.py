"""PubTator: a title and an abstract, and a line for each mention with its offsets, type and concept."""

import re

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.spans import Span
from evalstudio.core.items import Item
from evalstudio.formats.collector import UNNAMED
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.links import link_field
from evalstudio.formats.spans.marked_texts import MarkedTexts, span_over
from evalstudio.formats.spans.offset_detection import RawSpan
from evalstudio.formats.spans.tags import is_tag

_PASSAGE = re.compile(r"([^|\t]+)\|([a-z_]+)\|(.*)")
_MENTION = re.compile(r"([^|\t]+)\t([0-9]{1,9})\t([0-9]{1,9})\t([^\t]+)\t([^\t]+)(?:\t([^\t]*)(.*))?")
_RELATION = re.compile(r"[^|\t]+\t[^\d\t][^\t]*\t[^\t]+\t.+")
_CONCEPT = "concept"
_NO_CONCEPT = ("", "-", "-1", "None")


def _evidence(source: Source) -> Evidence:
    lines = [line for line in source.head_lines[:50] if line.strip()]
    if lines and (title := _PASSAGE.fullmatch(lines[0])) and title[2] == "t":
        return Evidence.FORMAT
    # A system may give its mentions alone.
    mentions = [parts for parts in map(_MENTION.fullmatch, lines) if parts and not is_tag(parts[5])]
    fitting = sum(int(parts[3]) - int(parts[2]) == len(parts[4]) for parts in mentions)
    return Evidence.FITTING if lines and fitting == len(lines) else Evidence.NONE


class _Article:
    def __init__(self, key: str, line: int) -> None:
        self.key, self.line = key, line
        self.passages: list[str] = []
        self.spans: list[Span] = []
        self.raw_spans: list[RawSpan] = []


def _read(source: Source) -> Corpus:
    texts = MarkedTexts(source)
    documents = _documents(source)
    answered = source.options.role is not None or any(document.spans for document in documents)
    for document in documents:
        # Offsets count one character between the title and the abstract.
        content = "\n".join(document.passages).removesuffix("\n")
        text = texts.add(Item(content, document.key, {"document": document.key}), document.line)
        if answered:
            text.answers[UNNAMED] = Answer(spans=tuple(document.spans))
            text.raw_spans[UNNAMED] = [_with_quotation_marks(span, content) for span in document.raw_spans]
    texts.declared[_CONCEPT] = link_field(_CONCEPT)
    return texts.corpus()


def _documents(source: Source) -> list[_Article]:
    documents: list[_Article] = []
    latest: dict[str, _Article] = {}
    for number, line in enumerate(source.lines, 1):
        if parts := _PASSAGE.fullmatch(line) or _MENTION.fullmatch(line):
            key, is_passage = parts[1].strip(), parts.re is _PASSAGE
            if key not in latest or (is_passage and parts[2] == "t"):
                if not is_passage and documents and documents[0].passages:
                    remedy = f"Put its title above it, as in {key[:40]}|t|The title."
                    raise source.error(f"There is no text with the id {key[:40]!r}", number, remedy)
                documents.append(_Article(key, number))
                latest[key] = documents[-1]
            if is_passage:
                latest[key].passages.append(parts[3])
            else:
                _add_mention(source, latest[key], parts, number)
        elif _RELATION.fullmatch(line):
            source.leave_out("relations")
        elif line.strip():
            remedy = (
                "Write ID|t|title, ID|a|abstract, or the id, start, end, words and type with tabs between."
            )
            raise source.error("This line is not a text, a mention or a relation", number, remedy)
    return documents


def _add_mention(source: Source, document: _Article, parts: re.Match[str], line: int) -> None:
    start, end, concept = int(parts[2]), int(parts[3]), (parts[6] or "").strip()
    if start >= end:
        raise source.error(f"A mention cannot run from {start} to {end}", line, "Correct its offsets.")
    attributes = {} if concept in _NO_CONCEPT else {_CONCEPT: concept}
    document.spans.append(span_over([(start, end)], parts[5].strip(), attributes))
    document.raw_spans.append(RawSpan(((start, end),), parts[4], line))
    source.leave_out("further fields of mentions", bool((parts[7] or "").strip()))


def _with_quotation_marks(span: RawSpan, text: str) -> RawSpan:
    """Some corpora have spaces for the quotation marks in a mention's words, or in their texts."""
    words = text[slice(*span.pieces[0])]
    same = words.replace('"', " ") == (span.quote or "").replace('"', " ")
    return span._replace(quote=words) if same else span


PUBTATOR = Format("pubtator", "PubTator", (".pubtator", ".txt"), _evidence, _read)
