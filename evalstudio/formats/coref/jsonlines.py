"""The jsonlines of neural resolvers: a record for each document, with `sentences` and `clusters`."""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import item_of_words
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.coref.documents import (
    Losses,
    Tokenization,
    document_name,
    documents_to_write,
    heading,
    in_errors,
    unique_documents,
)
from evalstudio.formats.coref.token_columns import BLANK, SPEAKER, cell, token_columns, with_speakers
from evalstudio.formats.files.json_writer import json_lines
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, Written, count_notes
from evalstudio.formats.spans.record_values import offset_of
from evalstudio.formats.spans.span_fields import PREDICTED

_CLUSTERS = re.compile(r"(?:[a-z]+_)*clusters(?:_pred[a-z]*)?|coref_chains")
_GOLD = ("clusters", "mention_clusters", "gold_clusters", "coref_chains")
_READ = {"doc_key", "doc_id", "id", "sentences", "tokens", "document", "subtoken_map", "sentence_map"}
_SPECIAL_PIECES = ("[CLS]", "[SEP]")


def _evidence(source: Source) -> Evidence:
    record = source.head_records[0][1] if source.head_records else None
    return Evidence.FORMAT if isinstance(record, dict) and _fields(record, None) else Evidence.NONE


def _fields(names: Collection[str], role: Role | None) -> dict[str, Role | None]:
    """The fields to read. A resolver's copy of the gold's clusters must not be scored as its own."""
    gold = next((name for name in _GOLD if name in names), "")
    predicted = min(
        (n for n in names if _CLUSTERS.fullmatch(n) and PREDICTED.fullmatch(n)), key=len, default=""
    )
    if gold and predicted and role is None:
        return {gold: Role.GOLD, predicted: Role.SYSTEM}
    field = (predicted or gold) if role is Role.SYSTEM else (gold or predicted)
    return {field: None} if field else {}


def _read(source: Source) -> Corpus:
    names = dict.fromkeys(name for _, record in source.records if isinstance(record, dict) for name in record)
    fields = _fields(names, source.options.role) or {_GOLD[0]: None}
    if len(fields) > 1 and not any(
        isinstance(r, dict) and r.get(next(iter(fields))) for _, r in source.records
    ):
        # A resolver that ran on unmarked texts copies their empty lists, which are no gold.
        fields = _fields(names, Role.SYSTEM)
    collector = CorpusCollector()
    for line, record in source.records:
        try:
            document = _ClusterRecord(record)
            key = collector.add(document.item, line)
            for field, role in fields.items():
                collector.answers["", role][key] = document.answer(field)
        except InputError as error:
            raise source.error(error.cause, line, error.remedy) from None
        for name, value in record.items():
            if not (name in fields or name in document.read) and _filled(value):
                source.leave_out(f"values of the field {name!r}")
    return unique_documents(source, collector.corpus({"scorer": "conll"}))


def _filled(value: object) -> bool:
    """Whether a field holds anything but blanks, such as a dash for each speaker."""
    if isinstance(value, list):
        return any(map(_filled, value))
    return value not in BLANK if isinstance(value, str) else value is not None


def _is_list(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(type(element) is kind for element in value)


class _ClusterRecord:
    def __init__(self, record: Any) -> None:
        if not isinstance(record, dict):
            raise InputError("This record is not a JSON object", remedy="Write one object for each document.")
        key, meta = document_name(str(record.get("doc_key", record.get("doc_id", record.get("id", "")))))
        self._record, self._where = record, in_errors(key)
        sentences = record.get("sentences", [record.get("tokens", record.get("document"))])
        if not (_is_list(sentences, list) and all(_is_list(sentence, str) for sentence in sentences)):
            cause = f"There are no sentences in {self._where}"
            raise InputError(cause, remedy='Give "sentences" as lists of tokens.')
        words = [word for sentence in sentences for word in sentence]
        self._firsts = list(accumulate(map(len, sentences), initial=0))
        firsts = sorted(set(self._firsts))[:-1]
        self._word_of: Sequence[int] = range(len(words))
        if "subtoken_map" in record:
            words, firsts, self._word_of = _whole_words(record, words, self._where)
        self.item = item_of_words([" ".join(word.split()) or "_" for word in words], key, meta, firsts, "\n")
        self.read = _READ
        """The fields that the item holds."""
        speakers: Any = record.get("speakers")
        if _is_list(speakers, list):
            speakers = [name for sentence in speakers for name in sentence]
        if _is_list(speakers, str) and len(speakers) == len(self._word_of):
            names = {
                word: name for word, name in zip(self._word_of, speakers, strict=True) if name != "[SPL]"
            }
            self.item = with_speakers(self.item, (names.get(word, "") for word in range(len(words))))
            self.read = _READ | {"speakers"}

    def answer(self, field: str) -> Answer:
        if not _is_list(self._record.get(field), list):
            cause = f"There are no {field} in {self._where}"
            raise InputError(cause, remedy="Give a list, even if it is empty.")
        clusters = [cluster for cluster in self._record[field] if cluster]
        spans = []
        for number, cluster in enumerate(clusters, 1):
            for mention in cluster:
                first, last = (self.item.tokens[self._word_of[index]] for index in self._ends(mention))
                spans.append(Span(first[0], last[1], chain=number))
        return Answer(spans=ordered(spans), chains=tuple(map(Chain, range(1, len(clusters) + 1))))

    def _ends(self, mention: Any) -> Sequence[int]:
        """A mention's first and last token. PreCo gives a sentence, a start in it and an exclusive end."""
        if isinstance(mention, list) and not _is_list(mention, int):
            mention = [edge if (index := offset_of(edge)) is None else index for edge in mention]
        size = len(mention) if _is_list(mention, int) else 0
        if size == 3:
            sentence, start, end = mention
            if 0 <= sentence < len(self._firsts) - 1:
                first, following = self._firsts[sentence : sentence + 2]
                if 0 <= start < end <= following - first:
                    return first + start, first + end - 1
            raise InputError(
                f"The mention {str(mention)[:40]} does not lie in a sentence of {self._where}",
                remedy="Give its sentence, its first token and the one after its last, each counted from 0.",
            )
        if size == 2 and 0 <= mention[0] <= mention[1] < len(self._word_of):
            return mention[0], mention[1]
        tokens = f"the {len(self._word_of):,} tokens of {self._where}"
        raise InputError(
            f"The mention {str(mention)[:40]} does not lie in {tokens}",
            remedy="Give its first and last token, counting from 0 through the whole document.",
        )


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
    records = []
    for key, item, answer in documents_to_write(corpus, losses):
        tokenized = Tokenization(item, answer.spans)
        losses.count_chain_details(answer)
        losses.count_columns(item, SPEAKER)
        speakers = [cell(row, SPEAKER) or "-" for row in token_columns(item)] or ["-"] * len(tokenized.tokens)
        clusters: dict[int | None, list[tuple[int, int]]] = {chain.number: [] for chain in answer.chains}
        for span in answer.spans:
            if ends := tokenized.token_range(span, losses):
                clusters[span.chain].append(ends)
        record = {
            "doc_key": heading(item, key) if "part" in item.meta else key,
            "sentences": [[tokenized.word(token) for token in sentence] for sentence in tokenized.sentences],
            "speakers": [[speakers[token] for token in sentence] for sentence in tokenized.sentences],
            "clusters": [cluster for cluster in clusters.values() if cluster],
        }
        records.append(record)
    return Written(json_lines(records), count_notes(losses))


JSONLINES = Format("jsonlines", "Coreference jsonlines", (".jsonlines", ".jsonl"), _evidence, _read, _write)
