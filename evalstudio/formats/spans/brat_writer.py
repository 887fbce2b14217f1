"""Writing a folder that brat can open."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.spans import Span
from evalstudio.core.items import Extent, Item, item_name
from evalstudio.core.portable_names import FileNames
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.format import Written
from evalstudio.formats.spans.brat_configuration import COREFERENCE, UNSURE, BratConfiguration
from evalstudio.formats.spans.brat_normalisations import normalisation_ids
from evalstudio.formats.spans.linking import joins_mentions
from evalstudio.formats.spans.marked_texts import left_out_note
from evalstudio.formats.spans.read_relations import RELATED, relation_values

MENTION = "Mention"
"""Stands for no label, which brat does not allow."""

_LINE = re.compile(r"[^\r\n]+")


def write_brat(corpus: Corpus, chains: bool) -> Written:
    writer = _BratWriter(chains, BratConfiguration(corpus.all_labels, corpus.attributes))
    names, files = FileNames(), {}
    for index, (item, answer) in enumerate(zip(corpus.items, corpus.first_answers, strict=True)):
        name = names.take(item_name(item, index))
        # A leading U+FEFF would be taken for a byte order mark, and shift every offset.
        files[f"{name}.txt"] = re.sub("^\ufeff+", lambda marks: "\u2060" * len(marks[0]), item.text)
        if answer.status is not Status.NOT_STARTED:
            files[f"{name}.ann"] = "".join(f"{line}\n" for line in writer.lines(item, answer))
    writer.losses["ids that cannot be file names"] += names.changed
    files |= writer.configuration.files(chains)
    return Written("", left_out_note(writer.losses, "brat could not hold"), files)


class _BratWriter:
    def __init__(self, chains: bool, configuration: BratConfiguration) -> None:
        self.configuration = configuration
        self.losses: Counter[str] = Counter()
        self._chains = chains

    def lines(self, item: Item, answer: Answer) -> Iterator[str]:
        self.losses["items' metadata and notes"] += bool(item.meta or answer.note)
        self.losses["documents' speakers, tags and parses"] += bool(item.parts)
        self.losses["the status of unfinished items, which will read as done"] += not answer.done
        self.losses["chains' names and split antecedents"] += sum(
            bool(c.name or c.antecedents) for c in answer.chains
        )
        attribute_numbers, note_numbers, link_numbers = count(1), count(1), count(1)
        members: dict[int | None, list[str]] = {}
        for number, span in enumerate(answer.spans, 1):
            members.setdefault(span.chain, []).append(f"T{number}")
            pieces = _pieces(item.text, span)
            offsets = ";".join(f"{start} {end}" for start, end in pieces)
            quote = " ".join(item.text[start:end] for start, end in pieces)
            yield f"T{number}\t{self._label(span)} {offsets}\t{quote}"
            for pair in (pair for pair in span.attributes if pair[1]):
                if kind := self.configuration.links.get(pair[0]):
                    for link in normalisation_ids(pair[1]):
                        yield f"N{next(link_numbers)}\t{kind} T{number} {link}\t{quote}"
                else:
                    name, value = self.configuration.attribute(*pair)
                    yield f"A{next(attribute_numbers)}\t{name} T{number} {value}"
            if span.unsure:
                yield f"A{next(attribute_numbers)}\t{UNSURE} T{number}"
            for line in _LINE.findall(span.note):
                yield f"#{next(note_numbers)}\tAnnotatorNotes T{number}\t{line}"
        yield from self._relation_lines(answer, attribute_numbers, note_numbers)
        for chain, names in members.items():
            if chain is not None and len(names) > 1:
                yield f"*\t{COREFERENCE} {' '.join(names)}"

    def _relation_lines(
        self, answer: Answer, attributes: Iterator[int], notes: Iterator[int]
    ) -> Iterator[str]:
        """`attributes` and `notes` give the next numbers for those lines."""
        numbers, values = {span.id: n for n, span in enumerate(answer.spans, 1)}, relation_values(answer)
        relations = sorted(answer.relations, key=lambda r: (numbers[r.source], numbers[r.target], r.label))
        for number, relation in enumerate(relations, 1):
            label = relation.label or RELATED
            self.losses["relations named like coreference, which will read as joining chains"] += (
                self._chains and joins_mentions(label, ReadOptions())
            )
            arguments = f"Arg1:T{numbers[relation.source]} Arg2:T{numbers[relation.target]}"
            yield f"R{number}\t{self.configuration.relation(label)} {arguments}"
            for name, value in (self.configuration.relation_attribute(*pair) for pair in values[relation.id]):
                yield f"A{next(attributes)}\t{name} R{number} {value}"
            for line in _LINE.findall(relation.note):
                yield f"#{next(notes)}\tAnnotatorNotes R{number}\t{line}"

    def _label(self, span: Span) -> str:
        self.losses[f"the lack of a label, now {MENTION}"] += not (span.label or self._chains)
        return self.configuration.label(span.label or MENTION)


def _pieces(text: str, span: Span) -> list[Extent]:
    """No piece may hold a line end."""
    pieces = [line.span() for start, end in span.pieces for line in _LINE.finditer(text, start, end)]
    return pieces or [(span.start, span.start)]
