"""Writing spans as one column of IOB2 tags, after a column of their links if they have any."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.spans import Span
from evalstudio.core.items import Extent, Item
from evalstudio.core.text.sentences import sentence_ends
from evalstudio.core.text.tokens import tokenize, trim
from evalstudio.formats.format import Written
from evalstudio.formats.spans.links import link_fields
from evalstudio.formats.spans.marked_texts import left_out_note, started_answers

_SPACE = re.compile(r"[ \t\r\n]")


def write_tags(corpus: Corpus) -> Written:
    losses: Counter[str] = Counter()
    used = {name for answer in corpus.first_answers for span in answer.spans for name, _ in span.attributes}
    link = next(filter(used.__contains__, link_fields(corpus.attributes)), "")
    lines = ["# global.columns = TOKEN LINK NER"] if link else []
    last_document: str | int = ""
    for index, (item, answer) in enumerate(started_answers(corpus, losses)):
        sentences = list(_sentences(item, _flat_spans(item, answer, link, losses), bool(link), losses))
        # An item of several sentences is a document of its own.
        document = index if len(sentences) > 1 else item.meta.get("document", "")
        if sentences and document != last_document:
            lines += ["-DOCSTART-\t_\tO" if link else "-DOCSTART-\tO", ""]
            last_document = document
        for sentence in sentences:
            lines += [*sentence, ""]
        losses["items' ids and metadata"] += (not item.key.isdigit() and bool(item.key)) or bool(
            item.meta.keys() - {"document"}
        )
        losses["the spacing of texts"] += item.text != " ".join(item.text[a:b] for a, b in item.tokens)
        losses["notes on items"] += bool(answer.note)
    return Written("".join(f"{line}\n" for line in lines), left_out_note(losses, "CoNLL tags could not hold"))


def _flat_spans(item: Item, answer: Answer, link: str, losses: Counter[str]) -> list[Span]:
    """The outermost spans, without spaces at their edges, and with no attribute but the field `link`."""
    kept: list[Span] = []
    for span in answer.spans:
        start, end = trim(item.text, span.start, span.end)
        if span.fragments:
            losses["discontinuous spans"] += 1
        elif start == end:
            losses["empty spans"] += 1
        elif kept and start < kept[-1].end:
            losses["spans inside or across another"] += 1
        else:
            links = tuple(pair for pair in span.attributes if pair[0] == link)
            losses["spans' attributes, notes and unsure flags"] += bool(
                span.attributes != links or span.note or span.unsure
            )
            losses["spaces in labels, now _"] += bool(_SPACE.search(span.label))
            kept.append(
                Span(start, end, _SPACE.sub("_", span.label), attributes=links, malformed=span.malformed)
            )
    return kept


def _tokens(item: Item, spans: Sequence[Span], losses: Counter[str]) -> list[Extent]:
    edges = sorted({edge for span in spans for edge in (span.start, span.end)})
    tokens = []
    for start, end in item.tokens or tokenize(item.text):
        inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        losses["spans that end inside a token, which was split"] += bool(inside and item.tokens)
        tokens += [(a, b) for a, b in pairwise([start, *inside, end]) if item.text[a:b].strip(" \t\r\n")]
    return tokens


def _sentences(
    item: Item, spans: Sequence[Span], with_links: bool, losses: Counter[str]
) -> Iterator[list[str]]:
    tokens = _tokens(item, spans, losses)
    tags, links = ["O"] * len(tokens), ["\t_" if with_links else ""] * len(tokens)
    previous_end, previous_label = -1, ""
    for span in spans:
        first, last = bisect_left(tokens, (span.start,)), bisect_left(tokens, (span.end,))
        label = f"-{span.label}" if span.label else ""
        losses["spans outside every token"] += first == last
        tags[first:last] = [f"I{label}"] * (last - first)
        for _, link in span.attributes:
            links[first:last] = [f"\t{_SPACE.sub(' ', link)}"] * (last - first)
        # A malformed span keeps its I- tag where possible, so that export does not change strict scores.
        if first < last and (not span.malformed or (previous_end, previous_label) == (first, label)):
            tags[first] = f"B{label}"
        previous_end, previous_label = last, label
    sentence_starts = {item.tokens[index][0] for index in item.sentences if index < len(item.tokens)}
    if not sentence_starts and "\n" in item.text.strip():
        following = (bisect_left(tokens, (end,)) for end in sentence_ends(item.text))
        sentence_starts = {tokens[index][0] for index in following if index < len(tokens)}
    sentence: list[str] = []
    for (start, end), link, tag in zip(tokens, links, tags, strict=True):
        if start in sentence_starts and sentence and not tag.startswith("I"):
            yield sentence
            sentence = []
        sentence.append(f"{_SPACE.sub(' ', item.text[start:end])}{link}\t{tag}")
    if sentence:
        yield sentence
