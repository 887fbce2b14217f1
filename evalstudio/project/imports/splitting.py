"""Splitting a file's documents into paragraphs or sentences, after any format has read it."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from operator import itemgetter

from evalstudio.annotations.answers import KINDS, NO_ANSWER, Answer
from evalstudio.annotations.chains import CHAINS
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.edits import tidied
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.relations import RELATIONS
from evalstudio.annotations.spans import SPANS, Span
from evalstudio.core.datasets import unused_name
from evalstudio.core.documents import DOCUMENT, SPEAKER, document_names, speaker_of
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.items import Extent, Item
from evalstudio.core.text.languages import language_code, main_script
from evalstudio.core.text.sentences import paragraph_ends, sentence_ends
from evalstudio.core.text.transcripts import SpeakerTurn, speaker_turns, speech_only
from evalstudio.formats.files.options import SENTENCES
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import count_notes
from evalstudio.formats.spans.plain_text import document_key
from evalstudio.tasks.aligning.item_boundaries import cut_answer
from evalstudio.tasks.task import Task

_DIVISIBLE = (SPANS, CHAINS, RELATIONS, FIELD_VALUES)
_LANGUAGE_OF_SCRIPT = {
    **{"ARABIC": "ar", "ARMENIAN": "hy", "BENGALI": "bn", "CYRILLIC": "ru", "DEVANAGARI": "hi"},
    **{"ETHIOPIC": "am", "GREEK": "el", "KANA": "ja", "MYANMAR": "my", "TAMIL": "ta", "THAI": "th"},
}
_KEPT_WHOLE = "Documents kept whole, as the file labels or parses them whole"
_NOT_CUT = "Cuts not made, as a span, relation or chain runs across them"
_AS_BEFORE = "Documents that the dataset already has, and that keep its cuts"
_NAMES_MOVED = "Speakers' names moved from the text to the metadata"
_ON_NAMES = "Spans left out, as they are on speakers' names, which the dataset has as metadata"


def split_documents(task: Task, source: Source, corpus: Corpus, existing: Sequence[Item]) -> Corpus:
    """The file with its items split as the user chose. Speakers' names become metadata."""
    if not source.options.split:
        return corpus
    if not task.running_text:
        raise source.error(
            f"The items of {task.title} cannot be split", remedy=f"Import it whole{flag('--split')}."
        )
    splitter = _Splitter(source, existing)
    items, lines = list[Item](), list[int]()
    layers: list[list[Answer]] = [[] for _ in corpus.layers]
    for index, (item, document) in enumerate(zip(corpus.items, document_names(corpus.items), strict=True)):
        answers = [layer.answers[index] for layer in corpus.layers]
        name = item.key or (source.stem if len(corpus.items) == 1 else f"{source.stem}-{index + 1}")
        extents, parts = splitter.split(item, answers, name, document)
        try:
            for answer, divided in zip(answers, layers, strict=True):
                divided.extend(_divided(answer, item.text, extents))
        except InputError as error:
            raise source.error(error.cause, corpus.line(index), error.remedy) from None
        items += parts
        lines += list(corpus.lines[index : index + 1]) * len(parts)
    return replace(
        corpus,
        items=items,
        layers=[LayerAnswers(old.layer, new) for old, new in zip(corpus.layers, layers, strict=True)],
        lines=lines,
        notes=[*corpus.notes, *count_notes(splitter.counts)],
    )


def of_new_documents(existing: Sequence[Item], incoming: Sequence[Item]) -> set[int]:
    """The indices of the items whose document is mostly new. Its "Yes." is not another document's."""
    known, names = {_letters(item.text) for item in existing}, document_names(incoming)
    surplus: Counter[str] = Counter()
    for item, name in zip(incoming, names, strict=True):
        surplus[name] += len(item.text) * (-1 if _letters(item.text) in known else 1)
    return {index for index, name in enumerate(names) if name and surplus[name] > 0}


class _Splitter:
    def __init__(self, source: Source, existing: Sequence[Item]) -> None:
        self.counts: Counter[str] = Counter()
        self._options = source.options
        self._documents = set(document_names(existing))
        # Word never wraps a paragraph over several lines, as a PDF or a plain text may.
        self._from_word = {document_key(source, file) for file in source.files() if file.suffix == ".docx"}
        by_name = defaultdict(list)
        for item in existing:
            by_name[item.key].append(item)
            if (name := item.key.rpartition("-")[0]) and DOCUMENT in item.meta:
                by_name[name].append(item)
        self._known: dict[str, dict[str, list[Item]]] = defaultdict(dict)
        """The dataset's documents and their parts, by their letters and then their names."""
        for name, parts in by_name.items():
            self._known["".join(_letters(part.text) for part in parts)][name] = parts

    def split(
        self, item: Item, answers: list[Answer], name: str, document: str
    ) -> tuple[list[Extent], list[Item]]:
        """`answers` lose their spans on speakers' names that the dataset's parts do not have."""
        whole = [(0, len(item.text))]
        if not item.text.strip():
            return whole, [item]
        if item.parts or not all(map(_is_divisible, answers)):
            self.counts[_KEPT_WHOLE] += 1
            return whole, [item]
        turns = speaker_turns(item.text)
        speech = speech_only(item.text, turns)
        for text in dict.fromkeys([item.text, speech]):
            alike = self._known.get(_letters(text), {})
            if known := alike.get(name) or (not item.key and next(iter(alike.values()), None)):
                self.counts[_AS_BEFORE] += 1
                for place, answer in enumerate(answers):
                    kept = [span for span in answer.spans if not _is_cut_out(span, item.text, text)]
                    if left_out := len(answer.spans) - len(kept):
                        self.counts[_ON_NAMES] += left_out
                        answers[place] = tidied(SPANS.put(answer, kept))
                extents = _extents(text, _ends_like(text, known), answers)
                parts = zip(extents, known, strict=True)
                return extents, [_part(item, extent, old.key, dict(old.meta)) for extent, old in parts]
        name = name if item.key else unused_name(name, self._documents)
        extents = self._new_extents(item, answers, turns, speech)
        new = []
        for number, (start, end) in enumerate(extents, 1):
            meta = {DOCUMENT: document or name}
            # A part that had to keep two turns together has no one speaker.
            turn = bisect_right(turns, start, key=itemgetter(0))
            if 0 < turn == bisect_left(turns, end, key=itemgetter(0)) and turns[turn - 1].speaker:
                meta[SPEAKER] = turns[turn - 1].speaker
            new.append(_part(item, (start, end), f"{name}-{number}" if len(extents) > 1 else name, meta))
        return extents, new

    def _new_extents(
        self, item: Item, answers: Sequence[Answer], turns: Sequence[SpeakerTurn], speech: str
    ) -> list[Extent]:
        """Speakers' names are left out, as they are no speech, unless the file's annotations need them."""
        starts = [turn.start for turn in turns]
        needs_names = (
            bool(item.tokens or speaker_of(item))
            or any(_is_cut_out(span, item.text, speech) for answer in answers for span in answer.spans)
            or any(
                bisect_right(starts, start) != bisect_left(starts, end)
                for answer in answers
                for start, end in _held_together(answer)
                if start < end
            )
        )
        text = item.text if needs_names else speech
        self.counts[_NAMES_MOVED] += 0 if needs_names else sum(turn.speech > turn.start for turn in turns)
        ends, edges = [], [0, *starts, len(text)]
        if len(item.sentences) > 1 and self._options.split == SENTENCES:
            edges = [0, len(text)]
        for start, end in pairwise(edges):
            if text[start:end].strip():
                passage = replace(item, text=text[start:end])
                inner = self._ends(passage, may_wrap=item.key not in self._from_word)
                ends += [*(start + each for each in inner), end]
        return _extents(text, self._without_forbidden(ends, replace(item, text=text), answers), answers)

    def _ends(self, item: Item, may_wrap: bool) -> list[int]:
        if self._options.split != SENTENCES:
            return paragraph_ends(item.text, may_wrap=may_wrap)
        if item.tokens and len(item.sentences) > 1:
            return [item.tokens[first][0] for first in item.sentences[1:] if first < len(item.tokens)]
        chosen = self._options.split_language or item.meta.get("language") or item.meta.get("lang") or ""
        language = language_code(chosen) or _LANGUAGE_OF_SCRIPT.get(main_script([item.text[:2000]]), "en")
        return sentence_ends(item.text, language, may_wrap=may_wrap)

    def _without_forbidden(self, ends: Sequence[int], item: Item, answers: Sequence[Answer]) -> list[int]:
        """The ends that cut nothing, each with some text on both sides."""
        text, last = item.text, len(item.text.rstrip())
        cuts = [end for start, end in pairwise([0, *ends]) if end < last and text[start:end].strip()]
        covered = sorted([*item.tokens, *(extent for answer in answers for extent in _held_together(answer))])
        reach = [0, *accumulate((end for _, end in covered), max)]
        allowed = [cut for cut in cuts if reach[bisect_left(covered, (cut,))] <= cut]
        self.counts[_NOT_CUT] += len(cuts) - len(allowed)
        return allowed


def _letters(text: str) -> str:
    return "".join(text.split())


def _is_cut_out(span: Span, whole: str, speech: str) -> bool:
    return whole[span.start : span.end] != speech[span.start : span.end]


def _is_divisible(answer: Answer) -> bool:
    others = (kind.get(answer) for kind in KINDS if kind not in _DIVISIBLE)
    return not any(others) and all(value.subject is not None for value in answer.field_values)


def _held_together(answer: Answer) -> Iterator[Extent]:
    """The stretches of text that no cut may fall in."""
    by_id = {span.id: span for span in answer.spans}
    chains = defaultdict(list)
    for span in answer.spans:
        yield span.start, span.end
        if span.chain is not None:
            chains[span.chain].append(span)
    groups = [[by_id[relation.source], by_id[relation.target]] for relation in answer.relations]
    groups += [[s for n in (c.number, *c.antecedents) for s in chains[n]] for c in answer.chains]
    for group in filter(None, [*groups, *chains.values()]):
        # An empty span lies with the text that follows it.
        yield min(span.start for span in group), max(max(span.end, span.start + 1) for span in group)


def _ends_like(text: str, parts: Sequence[Item]) -> list[int]:
    """Where a text that has the letters of these parts, however spaced, is cut into them."""
    places = [place for place, letter in enumerate(text) if not letter.isspace()]
    return [places[count] for count in accumulate(len(_letters(part.text)) for part in parts[:-1])]


def _extents(text: str, cuts: Sequence[int], answers: Sequence[Answer]) -> list[Extent]:
    """The text between the cuts, without the spaces at its edges unless a span has them."""
    edges = [0, *cuts, len(text)]
    extents = []
    for start, end in pairwise(edges):
        part = text[start:end]
        extents.append((end - len(part.lstrip()), start + len(part.rstrip())))
    for span in (span for answer in answers for span in answer.spans):
        place = bisect_right(cuts, span.start)
        start, end = extents[place]
        extents[place] = min(start, span.start), max(end, min(span.end, edges[place + 1]))
    return extents


def _part(item: Item, extent: Extent, key: str, meta: dict[str, str]) -> Item:
    start, end = extent
    first, last = (bisect_left(item.tokens, (edge,)) for edge in extent)
    tokens = tuple((a - start, min(b, end) - start) for a, b in item.tokens[first:last])
    inner = item.sentences[bisect_right(item.sentences, first) : bisect_left(item.sentences, last)]
    sentences = (0, *(index - first for index in inner)) if tokens and item.sentences else ()
    return Item(item.text[start:end], key, {**meta, **item.meta}, tokens, sentences)


def _divided(answer: Answer, text: str, extents: Sequence[Extent]) -> list[Answer]:
    """The note, and the time spent, go with the first part."""
    if answer is NO_ANSWER or extents == [(0, len(text))]:
        return [answer] * len(extents)
    parts = cut_answer(replace(answer, note="", seconds=0.0, chains=()), text, extents)
    for place, part in enumerate(parts if answer.chains else ()):
        numbers = {span.chain for span in part.spans}
        parts[place] = tidied(CHAINS.put(part, (each for each in answer.chains if each.number in numbers)))
    return [replace(parts[0], note=answer.note, seconds=answer.seconds), *parts[1:]]
