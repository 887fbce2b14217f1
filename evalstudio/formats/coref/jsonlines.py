"""The jsonlines of neural resolvers: a record for each document, with `sentences` and `clusters`."""

import json
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from evalstudio.core.answers import Answer
from evalstudio.core.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.spans import Chain, Span, ordered
from evalstudio.formats.coref.documents import (
    Grid,
    Losses,
    document_name,
    documents,
    heading,
    refuse_repeats,
    spell_out,
)
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, ReadOptions, Written

_GOLD, _PREDICTED = "clusters", "predicted_clusters"
_READ = {_GOLD, _PREDICTED, "doc_key", "doc_id", "id", "sentences", "tokens", "document"}
_READ |= {"subtoken_map", "sentence_map"}
_SPECIAL_PIECES = ("[CLS]", "[SEP]")


def _evidence(source: Source) -> Evidence:
    record = source.head_records[0][1] if source.head_records else None
    return (
        Evidence.FORMAT if isinstance(record, dict) and record.keys() & {_GOLD, _PREDICTED} else Evidence.NONE
    )


def _read(source: Source, options: ReadOptions) -> Corpus:
    items, answers, lines = [], [], []
    fields = {name for _, record in source.records if isinstance(record, dict) for name in record}
    # Resolvers copy the gold's clusters into their output, and those would score 100.
    predicted = _PREDICTED in fields and (options.role is Role.SYSTEM or _GOLD not in fields)
    field = _PREDICTED if predicted else _GOLD
    for line, record in source.records:
        try:
            item, answer = _document(record, field)
        except InputError as error:
            raise source.error(error.cause, line, error.remedy) from None
        items.append(item)
        answers.append(answer)
        lines.append(line)
    refuse_repeats(source, items, lines)
    notes = []
    if fields >= {_GOLD, _PREDICTED}:
        notes.append(f"The file has both {_GOLD} and {_PREDICTED}, and {field} were read.")
    records = [record for _, record in source.records]
    if others := [name for name in sorted(fields - _READ) if any(_filled(one.get(name)) for one in records)]:
        notes.append(f"Left out: {', '.join(f'the field {name!r}' for name in others)}.")
    layers = [LayerAnswers(Layer(), answers)]
    return Corpus(
        items, layers, settings={"scorer": "conll"}, notes=notes, file=str(source.path), lines=lines
    )


def _filled(value: object) -> bool:
    """Many files, and ours, have a dash or an underscore for each speaker."""
    return any(map(_filled, value)) if isinstance(value, list) else value not in (None, "", "-", "_")


def _is_list(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(type(element) is kind for element in value)


def _document(record: Any, field: str) -> tuple[Item, Answer]:
    if not isinstance(record, dict):
        raise InputError("This record is not a JSON object", remedy="Write one object for each document.")
    key, meta = document_name(str(record.get("doc_key", record.get("doc_id", record.get("id", "")))))
    where = f"the document {key!r}" if key else "the document"
    sentences = record.get("sentences", [record.get("tokens", record.get("document"))])
    if not (_is_list(sentences, list) and all(_is_list(sentence, str) for sentence in sentences)):
        raise InputError(f"There are no sentences in {where}", remedy='Give "sentences" as lists of tokens.')
    words = [word for sentence in sentences for word in sentence]
    firsts = list(accumulate(map(len, filter(None, sentences)), initial=0))[:-1]
    word_of: Sequence[int] = range(len(words))
    if "subtoken_map" in record:
        words, firsts, word_of = _whole_words(record, words, where)
    item = spell_out([" ".join(word.split()) or "_" for word in words], firsts, key, meta)

    if not _is_list(record.get(field), list):
        raise InputError(f"There are no {field} in {where}", remedy="Give a list, even if it is empty.")
    clusters = [cluster for cluster in record[field] if cluster]
    spans = []
    for number, cluster in enumerate(clusters, 1):
        for mention in cluster:
            if not (
                _is_list(mention, int) and len(mention) == 2 and 0 <= mention[0] <= mention[1] < len(word_of)
            ):
                raise InputError(
                    f"The mention {str(mention)[:40]} does not lie in the {len(word_of):,} tokens of {where}",
                    remedy="Give its first and last token, counting from 0 through the whole document.",
                )
            first, last = (item.tokens[word_of[index]] for index in mention)
            spans.append(Span(first[0], last[1], chain=number))
    return item, Answer(spans=ordered(spans), chains=tuple(map(Chain, range(1, len(clusters) + 1))))


def _whole_words(
    record: dict[str, Any], pieces: Sequence[str], where: str
) -> tuple[list[str], list[int], list[int]]:
    """Words, sentence starts and each piece's word, for a file whose tokens are BERT's word pieces."""
    word_of, sentence_of = record["subtoken_map"], record.get("sentence_map", [0] * len(pieces))
    fitting = all(_is_list(column, int) and len(column) == len(pieces) for column in (word_of, sentence_of))
    if not fitting or word_of != sorted(word_of) or not all(0 <= word < len(pieces) for word in word_of):
        cause = f"The subtoken_map or sentence_map of {where} does not fit its tokens"
        raise InputError(cause, remedy="Give each a number for every token, in order.")
    words = [""] * (word_of[-1] + 1 if word_of else 0)
    firsts: dict[int, int] = {}
    for piece, word, sentence in zip(pieces, word_of, sentence_of, strict=True):
        if piece not in _SPECIAL_PIECES:
            words[word] += piece.removeprefix("##")
            firsts.setdefault(sentence, word)
    return words, sorted({0, *firsts.values()}) if words else [], word_of


def _write(corpus: Corpus) -> Written:
    losses = Losses()
    lines = []
    for key, item, answer in documents(corpus, losses):
        grid = Grid(item, answer.spans)
        losses.of_bare_chains(answer)
        clusters: dict[int | None, list[tuple[int, int]]] = {chain.number: [] for chain in answer.chains}
        for span in answer.spans:
            if cover := grid.cover(span, losses):
                clusters[span.chain].append(cover)
        record = {
            "doc_key": heading(item, key) if "part" in item.meta else key,
            "sentences": [[grid.word(token) for token in sentence] for sentence in grid.sentences],
            "speakers": [["-"] * len(sentence) for sentence in grid.sentences],
            _GOLD: [cluster for cluster in clusters.values() if cluster],
        }
        lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    return Written("".join(lines), losses.notes())


JSONLINES = Format("jsonlines", "Coreference jsonlines", (".jsonlines", ".jsonl"), _evidence, _read, _write)
