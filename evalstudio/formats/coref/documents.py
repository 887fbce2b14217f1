"""What the coreference formats share: documents as rows of tokens, and mentions as brackets over them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chain_edits import chained
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.spans import Span
from evalstudio.core.items import Extent, Item
from evalstudio.core.text.sentences import sentence_ends
from evalstudio.core.text.tokens import tokenize, trim
from evalstudio.formats.coref.token_columns import has_others
from evalstudio.formats.files.source import Source

_HEADING = re.compile(r"\((.*)\)\s*(?:;\s*(?:part\s*([0-9]{1,9}))?)?")
_PART = re.compile(r"(.*); part ([0-9]{1,9})")


def document_name(heading: str) -> tuple[str, dict[str, str]]:
    """The key and metadata for `(name); part 001`. The key of part 0 is the name alone."""
    match = _HEADING.fullmatch(heading.strip())
    if not match:
        return heading.strip(), {}
    name, part = match.groups()
    if part is None:
        return name, {}
    return (f"{name}; part {int(part)}" if int(part) else name), {"part": part}


def name_and_part(key: str) -> tuple[str, int]:
    match = _PART.fullmatch(key)
    return (match[1], int(match[2])) if match else (key, 0)


def in_errors(key: str) -> str:
    """How an error names a document."""
    return f"the document {key!r}" if key else "the document"


def heading(item: Item, key: str) -> str:
    """The reverse of `document_name`. The part stays as given: the CoNLL scorer compares it as text."""
    name, part = name_and_part(key)
    given = item.meta.get("part", "")
    return f"({name}); part {given if re.fullmatch(f'0*{part}', given) else f'{part:03}'}"


def unique_documents(source: Source, corpus: Corpus) -> Corpus:
    """The corpus, unless two of its documents have the same name."""
    first: dict[str, int] = {}
    for index, item in enumerate(corpus.items):
        if item.key and first.setdefault(item.key, index) != index:
            cause = f"The document {item.key!r} was already given on line {corpus.line(first[item.key])}"
            raise source.error(cause, corpus.line(index), "Give each document its own name or part number.")
    return corpus


def documents_to_write(corpus: Corpus, losses: "Losses") -> Iterator[tuple[str, Item, Answer]]:
    """Each item with a name fit for one line of a file, and its answer.

    One that the layer has not started would read back as finished, with no mentions, so it is left out.
    """
    answers = corpus.first_answers
    begun = any(answer.status is not Status.NOT_STARTED for answer in answers)
    for number, (item, answer) in enumerate(zip(corpus.items, answers, strict=True), 1):
        if begun and answer.status is Status.NOT_STARTED and not answer.spans:
            losses["Documents left out because they are not started"] += 1
            continue
        losses["Unfinished documents, which will read as done"] += begun and not answer.done
        losses["Documents whose own note or metadata was left out"] += bool(
            answer.note or item.meta.keys() - {"part"}
        )
        yield " ".join(item.key.split()) or f"document_{number}", item, chained(answer)


class Losses(Counter[str]):
    """What a format could not hold: descriptions, and how often each happened."""

    def count_columns(self, item: Item, *written: int) -> None:
        what = "tags or parses" if written else "speakers, tags or parses"
        self[f"Documents whose {what} were left out"] += has_others(item, written)

    def count_chain_details(self, answer: Answer) -> None:
        self["Mentions whose note, unsure flag or attributes were left out"] += sum(
            bool(span.note or span.unsure or span.attributes) for span in answer.spans
        )
        self["Chains whose name or type was left out"] += sum(bool(c.name or c.type) for c in answer.chains)
        self["Chains whose split antecedents were left out"] += sum(
            bool(c.antecedents) for c in answer.chains
        )


class Tokenization:
    """An item's tokens and sentences: its file's, or else made by rule and split to fit the mentions."""

    def __init__(self, item: Item, spans: Sequence[Span]) -> None:
        self.text = item.text
        self.tokens: Sequence[Extent] = item.tokens or _split_at_edges(tokenize(item.text), spans)
        self._starts = [start for start, _ in self.tokens]
        self._ends = [end for _, end in self.tokens]
        firsts = item.sentences if item.tokens and item.sentences else self._sentences(spans)
        self.sentences = [range(*ends) for ends in pairwise([*firsts, len(self.tokens)]) if ends[0] < ends[1]]

    def _sentences(self, spans: Sequence[Span]) -> list[int]:
        firsts = {bisect_left(self._starts, end) for end in sentence_ends(self.text)}
        for span in spans:
            firsts.difference_update(self._touched(span.start, span.end)[1:])
        return sorted(firsts | {0})

    def _touched(self, start: int, end: int) -> range:
        return range(bisect_right(self._ends, start), bisect_left(self._starts, end))

    def word(self, index: int) -> str:
        start, end = self.tokens[index]
        return " ".join(self.text[start:end].split()) or "_"

    def token_range(self, span: Span, losses: Losses) -> Extent | None:
        """The first and last token of a mention, for a format that knows only whole runs of tokens."""
        start, end = trim(self.text, span.start, span.end)
        touched = self._touched(start, end)
        if start == end or not touched:
            losses["Zero mentions left out"] += 1
            return None
        losses["Discontinuous mentions written with their gaps filled"] += bool(span.fragments)
        exact = (self._starts[touched[0]], self._ends[touched[-1]]) == (start, end)
        losses["Mentions widened to whole tokens"] += not exact
        return touched[0], touched[-1]


def _split_at_edges(tokens: Sequence[Extent], spans: Sequence[Span]) -> list[Extent]:
    edges = sorted({edge for span in spans for piece in span.pieces for edge in piece})
    return [
        piece
        for start, end in tokens
        for piece in pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])
    ]


@dataclass(frozen=True, slots=True)
class Bracket:
    first: int
    last: int
    name: str
    """What the closing bracket repeats."""
    details: str = ""
    """What only the opening one has, after the name."""


def bracket_cells(brackets: Iterable[Bracket], losses: Losses) -> dict[int, list[str]]:
    """What to write at each row, in an order that reads back the same from left to right."""
    opening, single, closing = (defaultdict[int, list[str]](list) for _ in range(3))
    unclosed: defaultdict[str, list[int]] = defaultdict(list)
    for bracket in sorted(brackets, key=lambda bracket: (bracket.first, -bracket.last)):
        if bracket.first == bracket.last:
            single[bracket.first].append(f"({bracket.name}{bracket.details})")
            continue
        opening[bracket.first].append(f"({bracket.name}{bracket.details}")
        closing[bracket.last].insert(0, f"{bracket.name})")
        outer = unclosed[bracket.name] = [last for last in unclosed[bracket.name] if last > bracket.first]
        crossing = any(last < bracket.last for last in outer)
        losses["Mentions that cross another of their own chain, and will be read back as nested"] += crossing
        outer.append(bracket.last)
    return {
        row: [*closing[row], *opening[row], *single[row]] if opening[row] else [*single[row], *closing[row]]
        for row in {*opening, *single, *closing}
    }
