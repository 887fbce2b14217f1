"""Entities as OntoNotes has them, in the eleventh column of CoNLL-2012: `(ORG*`, `*`, `*)`, `(GPE)`."""

import re

from evalstudio.formats.files.columns import SHOWN_ROWS, ColumnUses
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.token_rows import SentenceIds, TokenRows

_HEADERS = ("document", "part", "number", "word", "pos", "parse", "lemma", "frame", "sense", "speaker", "ner")
_BRACKETS = re.compile(r"((?:\([^()*]+)*)\*?(\)*)")


def has_bracket_tags(source: Source) -> bool:
    rows = (line.split() for line in source.head_lines if line.strip() and line[0] != "#")
    first = next(rows, [])
    entities = first[len(_HEADERS) - 1 : -1]
    return bool(entities and (first[1] + first[2]).isdecimal() and _BRACKETS.fullmatch(entities[0]))


def read_bracket_rows(source: Source) -> TokenRows:
    """With the brackets as IOB2 tags. The columns after them differ in number from sentence to sentence."""
    rows: list[list[str]] = []
    lines: list[int] = []
    sentence_starts: dict[int, SentenceIds] = {}
    open_entities: list[tuple[str, int]] = []
    for line, text in enumerate([*source.lines, ""], 1):
        if not (row := text.split()) or text[0] == "#":
            if open_entities:
                label, opened = open_entities[0]
                cause = f"The entity ({label[:40]} is never closed"
                raise source.error(cause, opened, "Write *) on its last token.")
            continue
        brackets = _BRACKETS.fullmatch(row[len(_HEADERS) - 1]) if len(row) > len(_HEADERS) else None
        open_entities += [(label, line) for label in brackets[1].split("(")[1:]] if brackets else []
        if not brackets or len(brackets[2]) > len(open_entities):
            remedy = "Write *, (ORG), or (ORG* and later *), and at least one column after it."
            raise source.error("The brackets of entities in column 11 are missing or unpaired", line, remedy)
        if not lines or lines[-1] != line - 1:
            sentence_starts[len(rows)] = SentenceIds()
        tag = "|".join(f"{'B' if opened == line else 'I'}-{label}" for label, opened in open_entities)
        rows.append([*row[: len(_HEADERS) - 1], tag or "O"])
        lines.append(line)
        del open_entities[len(open_entities) - len(brackets[2]) :]
    if all(row[-1] == "O" for row in rows):
        raise source.error("Column 11 marks no entities", remedy="For its chains, import it as coreference.")
    source.leave_out("other columns")
    layout = ColumnUses(str(source.path), _HEADERS, None, rows[:SHOWN_ROWS])
    return TokenRows(layout, list(zip(*rows, strict=True)), sentence_starts, lines)
