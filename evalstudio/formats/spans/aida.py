"""AIDA's rows: a token alone, or with B or I, its whole mention, its entity and that entity's address."""

import re

from evalstudio.core.link_ids import bare_id
from evalstudio.formats.files.columns import SHOWN_ROWS, ColumnUses
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.conll_columns import cells
from evalstudio.formats.spans.token_rows import SentenceIds, TokenRows

_MENTION = re.compile(r"([^\t]+)\t[BI]\t[^\t]*\1[^\t]*\t(?:--NME--|[^\t]+\thttps?://)")
_DOCUMENT = re.compile(r"-DOCSTART-\s*\(?(.*?)\)?\s*")


def has_aida_rows(source: Source) -> bool:
    rows = [line for line in source.head_lines[:2000] if "\t" in line.strip()]
    return bool(rows) and 2 * sum(bool(_MENTION.match(line[:1000])) for line in rows) > len(rows)


def read_aida_rows(source: Source) -> TokenRows:
    rows, lines, starts = list[tuple[str, str, str]](), [], {0: SentenceIds()}
    document, documents = "", 0
    for number, line in enumerate(source.lines, 1):
        if opened := _DOCUMENT.fullmatch(line[:200]):
            documents += 1
            document = opened[1] or str(documents)
        if opened or not (row := cells(line)):
            starts[len(rows)] = SentenceIds("", document)
            continue
        if len(row) == 1:
            rows.append((row[0], "O", ""))
        elif len(row) > 3 and row[1] in ("B", "I"):
            # The address spells the title plainly, where the entity's name has escapes.
            rows.append((row[0], row[1], bare_id(row[4]) if row[4:] and "://" in row[4] else row[3]))
        else:
            remedy = "Give a token alone, or with B or I, its mention and its entity, with tabs between."
            raise source.error("This is not a line of AIDA's format", number, remedy)
        lines.append(number)
    starts.pop(len(rows), None)
    layout = ColumnUses(str(source.path), ["token", "ner", "link"], None, rows[:SHOWN_ROWS])
    return TokenRows(layout, list(zip(*rows, strict=True)), starts, lines)
