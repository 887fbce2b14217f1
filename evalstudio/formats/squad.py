"""SQuAD's files: its nested questions, and a system's predictions by id."""

import re
from typing import Any

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.questions import COLUMNS
from evalstudio.formats.translation.segments import JUDGING


def _evidence(source: Source) -> Evidence:
    if not re.match(r'\s*\{\s*"', source.head) or len(source.head_records) != 1:
        return Evidence.NONE
    ((_, record),) = source.head_records
    if '"qas"' in source.head:
        return Evidence.FORMAT
    columns = {plain_name(name) for names in COLUMNS.values() for name in names}
    by_id = all(isinstance(text, str) and plain_name(key) not in columns for key, text in record.items())
    return Evidence.PARTIAL if by_id else Evidence.NONE


def _read(source: Source) -> Corpus:
    record: Any = source.records[0][1] if len(source.records) == 1 else None
    if isinstance(record, dict) and all(isinstance(text, str) for text in record.values()):
        answers = [Answer(texts=(text,)) for text in record.values()]
        return Corpus([Item("", key) for key in record], [LayerAnswers(Layer(role=Role.SYSTEM), answers)])
    items, answers = [], []
    try:
        for article in record["data"]:
            for paragraph in article["paragraphs"]:
                meta = {"title": str(article.get("title", "")), "context": str(paragraph["context"])}
                for asked in paragraph["qas"]:
                    items.append(Item(str(asked["question"]), str(asked["id"]), meta))
                    texts = dict.fromkeys(str(answer["text"]) for answer in asked["answers"])
                    answers.append(Answer(texts=tuple(texts) or ("",)))
    except (KeyError, TypeError, AttributeError):
        raise source.error(
            f"After {len(items):,} questions, this is not laid out as SQuAD is",
            remedy="It needs data, paragraphs, context, qas, id, question and answers.",
        ) from None
    settings = {**JUDGING, "normalise": "squad"}
    return Corpus(items, [LayerAnswers(Layer(role=Role.GOLD), answers)], settings=settings)


SQUAD = Format("squad", "SQuAD questions or predictions", (".json",), _evidence, _read)
