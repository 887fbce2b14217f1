"""brat standoff: a text in `name.txt`, and its spans in `name.ann`.

An empty `.ann` is an answer with no spans, and a text without one is not started. Fragments that only a
line end separates are joined. An attribute with no value is `yes`, and `Unsure` is the unsure flag.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.spans import Span, ordered, span_order
from evalstudio.core.errors import Reply
from evalstudio.core.items import Item
from evalstudio.formats.collector import UNNAMED
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.brat_configuration import UNSURE, original_names
from evalstudio.formats.spans.brat_normalisations import with_normalisation
from evalstudio.formats.spans.brat_relations import DeclaredRelations, declared_relations
from evalstudio.formats.spans.brat_writer import MENTION, write_brat
from evalstudio.formats.spans.linking import LINKS, chains_from_links, joins_mentions
from evalstudio.formats.spans.links import link_field
from evalstudio.formats.spans.marked_texts import MarkedText, MarkedTexts, span_over
from evalstudio.formats.spans.offset_detection import RawSpan
from evalstudio.formats.spans.plain_text import document_key, notes_of_files
from evalstudio.formats.spans.read_relations import RelationCollector, relation_label

_OFFSETS = r"[0-9]{1,15} [0-9]{1,15}"
_SPAN = re.compile(rf"(T\S*)[\t ]+(\S+) ({_OFFSETS}(?:; ?{_OFFSETS})*)(?:[\t ](.*))?")
_CHAIN_LABEL = re.compile(r"(?:(.*)[-_])?[0-9]+")
_LINK = re.compile(r"^(?:\*|R\S*)\t(\S+)", re.MULTILINE)
_BY_LABEL, _NO_LINKS = "label", "none"
_NOT_A_DOCUMENT = re.compile(r"(?i)(?:readme|licen[cs]e)\b")


def _evidence(source: Source, chains: bool) -> Evidence:
    heads = [file.head for file in source.head_files([".ann"])]
    starts = (line for head in heads for line in head.split("\n")[:500])
    # Without the id and its tab, "Three sisters 1 3" would pass for a span.
    lines = [match for line in starts if re.match(r"T\d+\t", line) and (match := _SPAN.match(line))]
    if not (lines or (heads and (source.is_folder or source.suffix == ".ann"))):
        return Evidence.NONE
    kinds = (kind for head in heads for kind in _LINK.findall(head))
    has_chains = any(joins_mentions(kind, ReadOptions()) for kind in kinds) or any(
        _CHAIN_LABEL.fullmatch(line[2]) for line in lines
    )
    return Evidence.TASK if has_chains == chains else Evidence.FORMAT


def _link_choices(source: Source, key: str) -> dict[str, str]:
    kinds = {kind for file in source.head_files([".ann"]) for kind in _LINK.findall(file.head)}
    return {kind: f"{kind} relations" for kind in sorted(kinds)} | {_BY_LABEL: "The same label"}


def _read(source: Source, chains: bool) -> Corpus:
    texts = MarkedTexts(source)
    pairs, names_in = _file_pairs(source), cache(original_names)
    declared_in = cache(lambda folder: declared_relations(folder, source.path, names_in(folder)))
    first_folders: dict[tuple[str, str], Path] = {}
    for file, standoff in pairs:
        if not file.text:
            if standoff and standoff.text.strip():
                raise file.error(f"It is empty, but {standoff.name} marks it", remedy="Copy the text again.")
            texts.leave_out("empty files")
            continue
        if (first := first_folders.setdefault((file.name, file.text), file.path.parent)) != file.path.parent:
            cause = f"The folders {first.name} and {file.path.parent.name} both hold {file.name}"
            remedy = "If each is one person's or system's work, choose those folders. If not, remove a copy."
            raise source.error(cause, remedy=remedy)
        text = texts.add(Item(file.text, document_key(source, file)), file=(standoff or file).path)
        if standoff:
            names = names_in(standoff.path.parent) if not standoff.is_pasted else {}
            declared = declared_in(standoff.path.parent) if not standoff.is_pasted else DeclaredRelations()
            text.answers[UNNAMED] = _AnnReader(texts, text, standoff, chains, names, declared).read()
            texts.relation_labels |= {
                name: label
                for name, label in declared.labels.items()
                if not (chains and joins_mentions(name, source.options))
            }
    if blank := sum(not standoff.text.strip() for file, standoff in pairs if standoff and file.text):
        texts.notes.append(f"Texts whose .ann file is empty ({blank:,}) were taken as done, with no spans.")
    texts.notes += notes_of_files([file for pair in pairs for file in pair if file and file is not source])
    corpus = _without_line_breaks(texts.corpus())
    if chains and not source.options.columns.get(LINKS):
        _ask_about_links(source, corpus)
    return corpus


def _file_pairs(source: Source) -> list[tuple[Source, Source | None]]:
    """Each text, with its spans' file if it has one."""
    if not source.is_folder:
        standoff = _sibling(source, ".ann") if source.suffix == ".txt" else None
        return [(source, standoff) if standoff else (_text_file_of(source), source)]
    pairs = []
    for file in source.files():
        standoff = _sibling(file, ".ann") if file.suffix == ".txt" else None
        if standoff or (file.suffix == ".txt" and not _NOT_A_DOCUMENT.match(file.name)):
            pairs.append((file, standoff))
        elif file.suffix == ".ann" and file.text.strip():
            _text_file_of(file)
        elif file.suffix != ".conf" and not (file.suffix == ".ann" and _sibling(file, ".txt")):
            source.leave_out("files that are not brat's texts")
    return pairs


def _ask_about_links(source: Source, corpus: Corpus) -> None:
    """If no two mentions are linked, ask whether equal labels or another relation should link them."""
    answers = corpus.first_answers
    if any(len(a.chains) < len(a.spans) or any(chain.key for chain in a.chains) for a in answers):
        return
    labels = ([span.label for span in answer.spans if span.label] for answer in answers)
    repeated = any(len(set(names)) < len(names) for names in labels)
    choices = {
        kind: title for kind, title in _link_choices(source, LINKS).items() if repeated or kind != _BY_LABEL
    }
    if choices:
        choices[_NO_LINKS] = "Nothing: each is on its own"
        replies = [Reply(title, "column", f"{LINKS}={kind}") for kind, title in choices.items()]
        raise source.ask("No relation is named like coreference. What puts mentions in one chain?", replies)


def _without_line_breaks(corpus: Corpus) -> Corpus:
    """Join the fragments into which brat cuts a span wherever it crosses a line end."""

    def joined(span: Span, text: str) -> Span:
        gaps = [(end, start) for (_, end), (start, _) in pairwise(span.fragments)]
        breaks = [gap for gap in gaps if re.fullmatch(r"[^\S\r\n]*[\r\n]\s*", text[slice(*gap)])]
        return replace(span, fragments=span_over([*span.fragments, *breaks]).fragments) if breaks else span

    answers = [
        replace(answer, spans=ordered(joined(s, item.text) for s in answer.spans)) if answer.spans else answer
        for item, answer in zip(corpus.items, corpus.first_answers, strict=True)
    ]
    return replace(corpus, layers=[replace(layer, answers=answers) for layer in corpus.layers])


def _sibling(file: Source, suffix: str) -> Source | None:
    endings = (suffix, suffix.upper(), f"{suffix}.gz")
    paths = (file.path.with_name(file.stem + ending) for ending in endings if not file.is_pasted)
    return next((Source(path, file.options) for path in paths if path.is_file()), None)


def _text_file_of(standoff: Source) -> Source:
    if text := _sibling(standoff, ".txt"):
        return text
    raise standoff.error(
        f"Its text, {standoff.stem}.txt, is missing", remedy="Put the two in the same folder."
    )


@dataclass(slots=True)
class _RelationLine:
    """A relation between the spans with these ids, with what later lines say of it."""

    source: str
    target: str
    label: str
    notes: list[str] = field(default_factory=list)
    values: list[tuple[str, str]] = field(default_factory=list)


class _AnnReader:
    def __init__(
        self,
        texts: MarkedTexts,
        text: MarkedText,
        source: Source,
        chains: bool,
        names: dict[str, str],
        declared: DeclaredRelations,
    ) -> None:
        self._names, self._declared = names, declared
        self._texts, self._text, self._source, self._chains = texts, text, source, chains
        self._spans: dict[str, Span] = {}
        self._links: list[tuple[str, str]] = []
        self._relations: list[_RelationLine] = []
        self._named_relations: dict[str, _RelationLine] = {}

    def read(self) -> Answer:
        lines = [(number, line) for number, line in enumerate(self._source.lines, 1) if line.strip()]
        for number, line in lines:
            if line[0] == "T":
                self._span(number, line)
        # Notes and attributes may come before the relations that they are on.
        for number, line in sorted(lines, key=lambda numbered: numbered[1][0] != "R"):
            if line[0] != "T":
                self._other_line(number, line)
        answer = self._as_chains() if self._chains else Answer(spans=tuple(self._spans.values()))
        relations = RelationCollector()
        for each in self._relations:
            source, target = self._spans[each.source], self._spans[each.target]
            relations.add(source, target, each.label, "\n".join(each.notes), each.values)
        return relations.added_to(answer)

    def _span(self, number: int, line: str) -> None:
        match = _SPAN.fullmatch(line)
        offsets = [int(offset) for offset in re.findall("[0-9]+", match[3])] if match else []
        pieces = tuple(zip(offsets[::2], offsets[1::2], strict=True))
        if not match or any(start > end for start, end in pieces):
            raise self._source.error("This is not a span", number, "Write it as T1<tab>Label 0 5<tab>words.")
        if match[1] in self._spans:
            raise self._source.error(f"The id {match[1]} is used twice", number, "Give each span its own id.")
        quote = match[4] if match[4] and match[4].strip() else None
        self._text.raw_spans.setdefault(UNNAMED, []).append(RawSpan(pieces, quote, number))
        self._spans[match[1]] = span_over(pieces, self._names.get(match[2], match[2]))

    def _other_line(self, number: int, line: str) -> None:
        name, *fields = line.split(None, 1)
        body, _, remark = "".join(fields).partition("\t")
        kind, *arguments = body.split() or [""]
        if name[0] == "E" and ":" in kind:
            self._texts.leave_out("events")
        elif name[0] not in "*RAMN#" or not arguments:
            remedy = "Each line starts with an id such as T1, R1, A1 or #1, and a tab."
            raise self._source.error("This is not a line of brat's format", number, remedy)
        elif name[0] in "*R":
            self._relation(number, name, self._names.get(kind, kind), arguments)
        elif name[0] == "N" and arguments[1:] and (on := arguments[0].rpartition(":")[2]) in self._spans:
            field = self._names.get(kind, kind)
            self._texts.declared[field] = link_field(field)
            self._spans[on] = with_normalisation(self._spans[on], field, arguments[1:])
        elif name[0] == "#" and arguments[0] in self._named_relations:
            self._named_relations[arguments[0]].notes.append(remark or " ".join(arguments[1:]))
        elif name[0] in "AM" and arguments[0] in self._named_relations:
            self._named_relations[arguments[0]].values.append(self._attribute(kind, arguments))
        elif (span := self._spans.get(arguments[0])) is None:
            self._texts.leave_out("notes and attributes that are on neither a span nor a relation")
        elif name[0] == "#":
            note = "\n".join(filter(None, [span.note, remark or " ".join(arguments[1:])]))
            self._spans[arguments[0]] = replace(span, note=note)
        elif kind == UNSURE and len(arguments) == 1:
            self._spans[arguments[0]] = replace(span, unsure=True)
        else:
            attributes = {*span.attributes, self._attribute(kind, arguments)}
            self._spans[arguments[0]] = replace(span, attributes=tuple(sorted(attributes)))

    def _attribute(self, kind: str, arguments: list[str]) -> tuple[str, str]:
        value = " ".join(arguments[1:]) or "yes"
        return self._names.get(kind, kind), self._names.get(value, value)

    def _relation(self, number: int, name: str, label: str, arguments: list[str]) -> None:
        first_role = self._declared.source_roles.get(label, "Arg1")
        arguments = sorted(arguments, key=lambda argument: not argument.startswith(f"{first_role}:"))
        ids = [argument.rpartition(":")[2] for argument in arguments]
        if missing := [each for each in ids if each not in self._spans and each[:1] not in ("E", "R")]:
            raise self._source.error(f"There is no span {missing[0]}", number, "Correct or remove the line.")
        spans = [each for each in ids if each in self._spans]
        self._texts.leave_out("relations to events", len(spans) < len(ids))
        if self._chains and joins_mentions(label, self._texts.options):
            self._links += pairwise(spans)
        elif name[0] == "*":
            # A set of equivalent spans has no order, so each is joined to the next in the text.
            spans.sort(key=lambda each: span_order(self._spans[each]))
            self._relations += [_RelationLine(*pair, label) for pair in pairwise(spans)]
            self._declared.labels.setdefault(label, relation_label(label, directed=False))
        elif len(ids) != 2:
            remedy = "Write it as R1<tab>Label Arg1:T1 Arg2:T2."
            raise self._source.error("A relation needs two arguments", number, remedy)
        elif spans == ids:
            self._relations.append(_RelationLine(ids[0], ids[1], label))
            self._named_relations[name] = self._relations[-1]

    def _as_chains(self) -> Answer:
        spans = {
            name: replace(span, label="") if span.label == MENTION else span
            for name, span in self._spans.items()
        }
        every_label = self._texts.options.columns.get(LINKS) == _BY_LABEL
        named = {
            name: span.label
            for name, span in spans.items()
            if every_label or (not self._links and _CHAIN_LABEL.fullmatch(span.label))
        }
        # LitBank writes each mention twice: once labelled with its chain, and once with its type.
        typed = {span.pieces: name for name, span in spans.items() if name not in named}
        first_with_label: dict[str, str] = {}
        chains = {}
        for name, label in named.items():
            duplicate = typed.pop(spans[name].pieces, None)
            spans[name] = spans.pop(duplicate) if duplicate else replace(spans[name], label="")
            self._links.append((first_with_label.setdefault(label, name), name))
            title = numbered[1] or "" if (numbered := _CHAIN_LABEL.fullmatch(label)) else label
            chains[name] = Chain(0, " ".join(title.replace("_", " ").split()), key=label)
        self._spans |= spans
        links = (link for link in self._links if link[0] in spans and link[1] in spans)
        return chains_from_links(spans, links, chains)


def _format(chains: bool) -> Format:
    return Format(
        "brat",
        "brat standoff",
        (".ann",),
        partial(_evidence, chains=chains),
        partial(_read, chains=chains),
        partial(write_brat, chains=chains),
        (LINKS,) if chains else (),
        _link_choices,
        offsets=True,
        relations=True,
        folders=True,
    )


BRAT = _format(chains=False)
BRAT_CHAINS = _format(chains=True)
