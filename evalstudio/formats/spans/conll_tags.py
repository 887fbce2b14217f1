"""CoNLL tag files: a token on each line with one or more tags, and a blank line after each sentence."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from evalstudio.core.answers import Answer
from evalstudio.core.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.spans import Span
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, ReadOptions
from evalstudio.formats.spans.conll_columns import Columns, sample_columns, sentences
from evalstudio.formats.spans.conll_tags_writer import write_tags
from evalstudio.formats.spans.marked_texts import UNNAMED, Author, MarkedTexts
from evalstudio.formats.spans.tags import OUTSIDE, TagScheme, not_a_tag, odd_tags, sentence_item, split_tag

_PHRASES = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}
_LONG_FILE = 20
"""With this many tokens, a column of nothing but O before the tags is a filler, not gold."""
_CHOOSE = "To choose otherwise, give column numbers (--column tags=2,3 or --column predicted=3)."
_NO_ENTITIES = Answer()


def _tag_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """The columns of prefixed tags; or, if there are none, those of bare labels among O."""
    prefixed, bare, any_marked = [], [], False
    for column in range(len(columns) > 1, len(columns)):
        counts, total = Counter(columns[column]), len(columns[column])
        marked = any(len(tag) > 2 and split_tag(tag) for tag in counts)
        tagged = sum(count for tag, count in counts.items() if tag in OUTSIDE or split_tag(tag))
        if (marked and 2 * tagged >= total) or (tagged == total and counts["O"]):
            prefixed.append(column)
            any_marked |= marked
        elif 5 * counts["O"] >= total:
            bare.append(column)
    return prefixed if any_marked else sorted(prefixed + bare)


def evidence(source: Source) -> Evidence:
    columns, regularity = sample_columns(list(sentences(source.head_lines)))
    if len(columns) <= 30 and regularity >= 0.5 and _tag_columns(columns):
        return Evidence.FITTING
    return Evidence.TABLE if source.suffix in (".conll", ".iob", ".iob2", ".bio") else Evidence.NONE


def read(source: Source, options: ReadOptions) -> Corpus:
    texts = MarkedTexts(source, options)
    found = list(sentences(source.lines))
    sample, _ = sample_columns(found)
    if not sample:
        raise source.error("There are no tokens in it", remedy="Put a token and its tag on each line.")
    chosen = {key: _numbers(source, options, key, len(sample)) for key in ("token", "tags", "predicted")}
    numbered = all(map(str.isdecimal, sample[0])) and min(_tag_columns(sample), default=0) > 1
    token = chosen["token"][0] if chosen["token"] else int(numbered)
    table = Columns(source, found, len(sample), token)
    columns = [*chosen["tags"], *chosen["predicted"]] or _entity_columns(texts, table.cells)
    if others := sorted(set(range(len(sample))) - {0, token, *columns}):
        texts.notes.append(
            f"Left out, as holding no entities: column{'s' * (len(others) > 1)} {_listed(others)}."
        )
    scheme = TagScheme(chain.from_iterable(_checked_tags(source, table, column) for column in columns))
    words = ["_"] * table.starts[-1] if token in columns else [word or "_" for word in table.cells[token]]
    spans: dict[int, list[tuple[Span, ...]]] = {column: [] for column in columns}
    for sentence, (start, end) in zip(found, pairwise(table.starts), strict=True):
        meta = {"document": str(sentence.document)} if sentence.document else {}
        item = sentence_item(words[start:end], sentence.key, meta)
        texts.add(item, sentence.line)
        for column, own in spans.items():
            own.append(scheme.spans(table.cells[column][start:end], item.tokens))
    for author, levels in _authors(texts, spans, chosen, numbered).items():
        for text, *parts in zip(texts.texts, *(spans[column] for column in levels), strict=True):
            text.answers[author] = Answer(spans=sum(parts, ())) if any(parts) else _NO_ENTITIES
    return texts.corpus()


def _column_choices(source: Source, key: str) -> dict[str, str]:
    columns, _ = sample_columns(list(sentences(source.head_lines)))
    choices = {
        str(number): f"{number}: {', '.join(cell[:20] for cell in list(dict.fromkeys(cells))[:3])}"
        for number, cells in enumerate(columns, 1)
    }
    if key == "tags" and len(tags := _tag_columns(columns)) > 1:
        choices[_listed(tags)] = f"{_listed(tags)}: nested levels"
    return choices


def _numbers(source: Source, options: ReadOptions, key: str, width: int) -> list[int]:
    numbers = options.columns.get(key, "").replace(",", " ").split()
    if not all(number.isdecimal() and len(number) < 5 and 1 <= int(number) <= width for number in numbers):
        cause = f"The {key} column cannot be {options.columns[key]!r}"
        raise source.error(cause, remedy=f"This file's columns go by number, from 1 to {width}.")
    return [int(number) - 1 for number in numbers]


def _entity_columns(texts: MarkedTexts, cells: Sequence[Sequence[str]]) -> list[int]:
    columns = _tag_columns(cells)
    if not columns:
        remedy = (
            "Put a token and a tag such as O or B-PER on each line, or name the column (--column tags=2)."
        )
        raise texts.source.error("No column holds entity tags", remedy=remedy)
    tags = {column: set(cells[column]) for column in columns}
    last = max((column for column in columns if tags[column] - OUTSIDE), default=0)

    def is_other(column: int) -> bool:
        labels = {parts[1] for tag in tags[column] if (parts := split_tag(tag))}
        filler = column < last and tags[column] <= OUTSIDE and len(cells[0]) >= _LONG_FILE
        return filler or 2 * len(labels & _PHRASES) > len(labels)

    return [column for column in columns if not is_other(column)] or columns


def _checked_tags(source: Source, table: Columns, column: int) -> set[str]:
    tags = set(table.cells[column])
    if odd := odd_tags(tags):
        index, tag = next(place for place in enumerate(table.cells[column]) if place[1] in odd)
        raise not_a_tag(source, tag, table.line(index))
    return tags


def _authors(
    texts: MarkedTexts, spans: dict[int, list[tuple[Span, ...]]], chosen: dict[str, list[int]], numbered: bool
) -> dict[Author, list[int]]:
    """Whose answers each column holds."""
    columns, role = list(spans), texts.options.role
    gold, predicted = chosen["tags"], chosen["predicted"]
    if not (gold or predicted):
        if len(columns) == 1:
            return {UNNAMED: columns}
        if _are_nested(list(spans.values()), likely=numbered or len(columns) > 2):
            texts.notes.append(
                f"Columns {_listed(columns)} were read as levels of nested entities. {_CHOOSE}"
            )
            return {UNNAMED: columns}
        gold, predicted = columns[:1], columns[1:]
        reading = f"Column {_listed(gold)} was taken as gold, and {_listed(predicted)} as predicted"
        if role is not None:
            gold, predicted = ([], predicted) if role is Role.SYSTEM else (gold, [])
            reading += f"; only the {'predicted' if predicted else 'gold'} tags were read"
        texts.notes.append(f"{reading}. {_CHOOSE}")
    authors: dict[Author, list[int]] = {("", Role.GOLD if predicted else None): gold} if gold else {}
    for column in predicted:
        name = f"{texts.source.stem} column {column + 1}" if len(predicted) > 1 else ""
        authors[name, Role.SYSTEM] = [column]
    return authors


def _are_nested(columns: Sequence[Sequence[Sequence[Span]]], likely: bool) -> bool:
    """Levels of nesting hold one another and hardly ever repeat a span, where predictions often do."""
    total = repeated = nested = 0
    for first, *others in zip(*columns, strict=True):
        for span in chain.from_iterable(others):
            total += 1
            repeated += span in first
            nested += any((span.start - other.start) * (span.end - other.end) <= 0 for other in first)
    return 10 * repeated <= total and (likely or (total >= 3 and 10 * nested >= 9 * total))


def _listed(columns: Sequence[int]) -> str:
    return ", ".join(str(column + 1) for column in columns)


CONLL_TAGS = Format(
    "conll",
    "CoNLL tags",
    (".conll", ".iob", ".bio", ".txt", ".tsv"),
    evidence,
    read,
    write_tags,
    columns=("token", "tags", "predicted"),
    column_choices=_column_choices,
)
