"""CoNLL-U rows in and out, for every task that starts from a treebank."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from evalstudio.annotations.words import Word
from evalstudio.core.items import Extent, Item
from evalstudio.formats.files.source import Source

_COLUMNS = 10
_ROW = re.compile(r"^\d+(?:[-.]\d+)?(?:\t[^\t\n]+){5}\t(?:\d+|_)(?:\t[^\t\n]+){3}\t*\r?$", re.MULTILINE)
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE = re.compile(r"([0-9]{1,9})\.[0-9]{1,9}")


@dataclass(frozen=True, slots=True)
class ConlluSentence:
    """A sentence as its file has it."""

    comments: Sequence[str]
    """Whole lines, with their `#`."""
    rows: Sequence[Sequence[str]]
    """Ten cells each. Words are numbered in order, and every multiword token has its words."""
    lines: Sequence[int]
    """The line of each row."""

    @property
    def line(self) -> int:
        return self.lines[0] - len(self.comments)

    def comment(self, name: str) -> str | None:
        return comment_value(self.comments, name)


@dataclass(frozen=True, slots=True)
class Passage:
    """One or more sentences, laid out as a text."""

    item: Item
    """It has one token for each word, and one line for each sentence."""
    words: tuple[Word, ...]
    lines: Sequence[int]
    """The line of each of `words`."""


def comment_value(comments: Iterable[str], name: str) -> str | None:
    """The value of `# name = value`: empty for a bare `# name`, None if there is no such comment."""
    for comment in comments:
        key, _, value = comment[1:].partition("=")
        if key.split() == name.split():
            return value.strip()
    return None


def has_space_after(misc: str) -> bool:
    """`CorrectSpaceAfter=No` says how the text should have been, and so does not count."""
    return "SpaceAfter=No" not in misc or "SpaceAfter=No" not in misc.split("|")


def is_conllu(source: Source) -> bool:
    """Whether the first row of the file has the shape of a CoNLL-U row."""
    rows = (line for line in source.head_lines if line.strip() and not line.startswith("#"))
    row = next(rows, "")
    return bool(_ROW.match(row if "\t" in row else "\t".join(row.split())))


def read_sentences(source: Source) -> Iterator[ConlluSentence]:
    """The file's sentences. Extra blank lines, or none at the end, do no harm."""
    comments: list[str] = []
    rows: list[list[str]] = []
    lines: list[int] = []
    for number, line in enumerate([*source.lines, ""], 1):
        if not line or line.isspace():
            if rows:
                yield check_numbering(ConlluSentence(comments, rows, lines), source)
                comments, rows, lines = [], [], []
        elif line[0] == "#":
            if rows:
                raise source.error(
                    "A comment stands inside a sentence", number, "End the sentence with a blank line first."
                )
            comments.append(line.rstrip("\t"))
        else:
            cells = line.split("\t")
            if len(cells) != _COLUMNS or "" in cells or line[-1] == " ":
                cells = _repaired_cells(line, number, source)
            rows.append(cells)
            lines.append(number)


def _repaired_cells(line: str, number: int, source: Source) -> list[str]:
    cells = line.rstrip(" ").split("\t") if "\t" in line else line.split()
    while len(cells) > _COLUMNS and not cells[-1].strip():
        cells.pop()
    if len(cells) != _COLUMNS:
        raise source.error(
            f"A row of CoNLL-U has {_COLUMNS} columns, but this one has {len(cells)}",
            number,
            "Separate columns with tabs, and write _ for an empty one.",
        )
    return [cell or "_" for cell in cells]


def check_numbering(sentence: ConlluSentence, source: Source) -> ConlluSentence:
    count = range_end = range_line = 0
    for row, line in zip(sentence.rows, sentence.lines, strict=True):
        if row[0] == str(count + 1):
            count += 1
        elif (match := _RANGE.fullmatch(row[0])) and range_end < int(match[1]) == count + 1 <= int(match[2]):
            range_end, range_line = int(match[2]), line
        elif not ((match := _EMPTY_NODE.fullmatch(row[0])) and int(match[1]) == count):
            raise source.error(
                f"The row is numbered {row[0]!r} where word {count + 1} should come",
                line,
                "Number the words of a sentence from 1, and put a blank line between sentences.",
            )
    if range_end > count:
        raise source.error(
            f"The multiword token reaches word {range_end}, but the sentence has {count}",
            range_line,
            "Correct its range.",
        )
    return sentence


def read_documents(source: Source) -> Iterator[tuple[str, list[ConlluSentence]]]:
    """The id and the sentences of each document. A file without `# newdoc` is one, with an empty id."""
    name = ""
    sentences: list[ConlluSentence] = []
    for sentence in read_sentences(source):
        opened = sentence.comment("newdoc id")
        if opened is None:
            opened = sentence.comment("newdoc")
        if opened is not None:
            if sentences:
                yield name, sentences
            name, sentences = opened, []
        sentences.append(sentence)
    if sentences:
        yield name, sentences


def named_documents(source: Source) -> list[tuple[str, list[ConlluSentence]]]:
    """As `read_documents`, but if there are several, one without an id is named by the file and a number."""
    documents = list(read_documents(source))
    return [
        (name or (f"{source.stem} {number}" if len(documents) > 1 else ""), sentences)
        for number, (name, sentences) in enumerate(documents, 1)
    ]


def lay_out(sentences: Sequence[ConlluSentence], key: str = "") -> Passage:
    """Build the sentences' text from their tokens and `SpaceAfter=No`, and give each row its offsets."""
    pieces: list[str] = []
    words: list[Word] = []
    tokens: list[Extent] = []
    firsts: list[int] = []
    length = 0
    for index, sentence in enumerate(sentences):
        firsts.append(len(tokens))
        if index:
            pieces.append("\n")
            length += 1
        gap, comments, last_end = "", "\n".join(sentence.comments), length
        inside: list[Extent] = []
        for position, row in enumerate(sentence.rows):
            number, form, misc = row[0], row[1], row[-1]
            if "." in number:
                start = end = last_end
            elif inside:
                start, end = inside.pop(0)
            else:
                start = length + len(gap)
                end = length = start + len(form)
                pieces.append(gap + form)
                gap = " " if has_space_after(misc) else ""
                if "-" in number:
                    inside = _split_multiword(start, end, _forms_within(sentence.rows, position))
            if number.isdigit():
                tokens.append((start, end))
                last_end = end
            # A word's fields are in the order of the ten cells, which mypy cannot count.
            words.append(Word(index, *row, start, end, comments))  # type: ignore[call-arg, arg-type]
            comments = ""
    item = Item("".join(pieces), key, tokens=tuple(tokens), sentences=tuple(firsts))
    return Passage(item, tuple(words), [line for sentence in sentences for line in sentence.lines])


def _forms_within(rows: Sequence[Sequence[str]], position: int) -> list[str]:
    first, last = map(int, rows[position][0].split("-"))
    return [row[1] for row in rows[position + 1 :] if row[0].isdigit()][: last - first + 1]


def _split_multiword(start: int, end: int, forms: Sequence[str]) -> list[Extent]:
    """Divide a multiword token's letters among its words, so that each has an extent: de|s, zu|m."""
    if len(forms) > end - start:
        return [(start, end)] * len(forms)
    wanted = accumulate(map(len, forms[:-1]), initial=start)
    cuts = [min(cut, end - (len(forms) - index)) for index, cut in enumerate(wanted)]
    return list(pairwise([*cuts, end]))


def write_words(words: Iterable[Word]) -> str:
    """Rows with their comments, and a blank line after each sentence."""
    lines: list[str] = []
    sentence = None
    for word in words:
        if word.sentence != sentence and sentence is not None:
            lines.append("")
        sentence = word.sentence
        if word.comments:
            lines.append(word.comments)
        lines.append(
            f"{word.number}\t{word.form}\t{word.lemma}\t{word.upos}\t{word.xpos}\t{word.feats}\t"
            f"{word.head}\t{word.deprel}\t{word.deps}\t{word.misc}"
        )
    return "\n".join(lines) + "\n\n" if lines else ""
