"""Texts without answers: files, folders, pasted text, lines, and a table's text column."""

import re
from collections import Counter
from pathlib import Path

from evalstudio.core.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.decoding import storable
from evalstudio.formats.files.shapes import is_plain_text, is_table
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, peek_headers, read_table
from evalstudio.formats.format import Evidence, Format, ReadOptions
from evalstudio.formats.spans.marked_texts import MarkedTexts

TEXT_NAMES = ("text", "sentence", "content", "body", "tweet", "utterance", "paragraph", "passage", "document")
ID_NAMES = ("id", "key", "doc_id", "document_id", "sentence_id", "sent_id", "text_id", "item_id", "item")

_COLUMNS = {"text": TEXT_NAMES, "id": ID_NAMES}
_ANSWERS = re.compile(r"(?:ner|bio|iob|word)?(?:labels|tags)|(?:named)?entit(?:y|ies)|spans?|mentions?")
_TEXT_SUFFIXES = (".txt", ".text", ".md", "")


def document_key(folder: Source, file: Source) -> str:
    """A file's path within the folder that was chosen, without its ending."""
    within = file.path.parent.relative_to(folder.path) if folder.is_folder else Path()
    return storable((within / file.stem).as_posix())


def plain_evidence(source: Source) -> Evidence:
    """For a folder, most of its first few texts decide."""
    files = (
        [file for file in source.head_files(_TEXT_SUFFIXES) if file.head] if source.is_folder else [source]
    )
    return Evidence.PLAIN if 2 * sum(map(is_plain_text, files)) >= len(files) else Evidence.NONE


def _inputs(source: Source, options: ReadOptions) -> MarkedTexts:
    if options.role is Role.SYSTEM:
        remedy = "A system's file needs tags or spans; if it has them, choose its format (--format)."
        raise source.error("Only plain text was found in it, with no answers", remedy=remedy)
    return MarkedTexts(source, options)


def _read_documents(source: Source, options: ReadOptions) -> Corpus:
    texts = _inputs(source, options)
    files = source.files(_TEXT_SUFFIXES)
    others = Counter(file.suffix for file in source.files() if file.suffix not in _TEXT_SUFFIXES)
    for suffix, count in others.items() if source.is_folder else ():
        texts.leave_out(f"{suffix} files", count)
    for file in files:
        if not file.text.strip():
            texts.leave_out("empty files")
            continue
        key = "" if file.is_pasted else document_key(source, file)
        folder = key.rpartition("/")[0]
        texts.add(Item(file.text, key, {"folder": folder} if folder else {}), file=file.path)
    if source.is_folder:
        texts.notes += notes_of_files(files)
    return texts.corpus()


def notes_of_files(files: list[Source]) -> list[str]:
    """Each note on decoding once, with the files that it is about."""
    names: dict[str, list[str]] = {}
    for file in files:
        for note in file.notes:
            names.setdefault(note, []).append(file.name)
    return [
        f"{found[0]}{f' and {len(found) - 1:,} more' if len(found) > 1 else ''}: {note}"
        for note, found in names.items()
    ]


def _read_lines(source: Source, options: ReadOptions) -> Corpus:
    texts = _inputs(source, options)
    for number, line in enumerate(source.lines, 1):
        if line.strip():
            texts.add(Item(line), number)
    return texts.corpus()


def _table_evidence(source: Source) -> Evidence:
    tabular = is_table(source)
    if has_columns(source, _COLUMNS, ["text"]):
        headers = peek_headers(source, _COLUMNS)
        # Prose may well have the word "text" between two commas.
        if tabular or (len(headers) > 1 and all(len(header.split()) < 3 for header in headers)):
            return Evidence.PARTIAL
    return Evidence.TABLE if tabular else Evidence.NONE


def _read_text_column(source: Source, options: ReadOptions) -> Corpus:
    sheet = read_table(source, options, _COLUMNS, ["text"])
    texts = _inputs(source, options)
    seen = set()
    for row in sheet.rows:
        key, text = row["id"].strip(), row["text"]
        if not text.strip():
            texts.leave_out("rows without text")
        elif key and (key, text) in seen and sheet.others.keys() & {"system", "layer"}:
            texts.leave_out("rows that repeat an item for another layer")
        else:
            seen.add((key, text))
            texts.add(Item(text, key, row.meta), row.line)
    if unread := [header for header in sheet.others if _ANSWERS.fullmatch(plain_name(header))]:
        texts.notes.append(f"Read as metadata, since spans need offsets: {', '.join(unread)}.")
    return texts.corpus()


TEXT = Format(
    "text",
    "Plain text, a document in each file",
    (".txt", ".md"),
    plain_evidence,
    _read_documents,
    folders=True,
    plain=True,
)
TEXT_LINES = Format("lines", "Plain text, a document on each line", (".txt",), None, _read_lines, plain=True)
TEXT_TABLE = Format(
    "table",
    "Table with a text column",
    TABLE_SUFFIXES,
    _table_evidence,
    _read_text_column,
    columns=tuple(_COLUMNS),
)
TEXT_FORMATS = (TEXT_TABLE, TEXT, TEXT_LINES)
