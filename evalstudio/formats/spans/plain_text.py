"""Texts without answers: files, folders, pasted text, lines, and a table's text column."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.items import Item
from evalstudio.formats.documents.elan import is_elan, tier_choices, utterances
from evalstudio.formats.documents.pdf import is_pdf, pdf_text
from evalstudio.formats.documents.word import is_word, word_text
from evalstudio.formats.files.columns import IGNORE, METADATA, plain_name
from evalstudio.formats.files.decoding import storable
from evalstudio.formats.files.shapes import is_plain_text, is_table
from evalstudio.formats.files.sheet import Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, peek_headers, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.marked_texts import MarkedTexts

TEXT_NAMES = ("text", "sentence", "content", "body", "tweet", "utterance", "paragraph", "passage", "document")
ID_NAMES = ("id", "key", "doc_id", "document_id", "sentence_id", "sent_id", "text_id", "item_id", "item")

_COLUMNS = {"text": TEXT_NAMES, "id": ID_NAMES}
_ANSWER_NAME = re.compile(
    r"(?:gold|pred(?:icted)?)?(?:ner(?:tags|labels)?|(?:bio|iob|word)(?:labels|tags)|(?:named)?entit(?:y|ies)"
    r"|spans?|mentions?|antecedents?)|.*(?:offsets?|coref)"
)
_ANSWER_CELL = re.compile(
    r"""["'](?:start|start_offset)["']\s*:|\bO['", ]+[BI][-_]\w|\b[BI][-_]\w+['", ]+O\b"""
)
_TEXT_SUFFIXES = (".txt", ".text", ".md", "")
_DOCUMENT_SUFFIXES = (".docx", ".pdf", ".eaf")
_SAMPLE_ROWS = 200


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


def _new_texts(source: Source) -> MarkedTexts:
    if source.options.role is Role.SYSTEM:
        remedy = f"A system's file needs tags or spans; if it has them, choose its format{flag('--format')}."
        raise source.error("Only plain text was found in it, with no answers", remedy=remedy)
    return MarkedTexts(source)


def _documents_evidence(source: Source) -> Evidence:
    if not source.is_folder:
        return Evidence.FORMAT if _is_document(source) else Evidence.NONE
    has_documents = any(map(_is_document, source.head_files(_DOCUMENT_SUFFIXES)))
    return plain_evidence(source) if has_documents else Evidence.NONE


def _is_document(file: Source) -> bool:
    with suppress(InputError):
        return is_word(file.data) or is_pdf(file.data) or is_elan(file)
    return False


def _read_files(suffixes: Sequence[str], source: Source) -> Corpus:
    texts = _new_texts(source)
    files = source.files(suffixes)
    others = Counter(file.suffix for file in source.files() if file.suffix not in suffixes)
    for suffix, count in others.items() if source.is_folder else ():
        texts.leave_out(f"{suffix} files", count)
    keys = ["" if file.is_pasted else document_key(source, file) for file in files]
    shared = {key for key, count in Counter(keys).items() if count > 1}
    for file, stem in zip(files, keys, strict=True):
        key = stem + file.suffix * (stem in shared)
        meta = {"folder": folder} if (folder := key.rpartition("/")[0]) else {}
        if ".eaf" in suffixes and (is_elan(file) or file.suffix == ".eaf"):
            spoken = utterances(file, source.options.columns.get("tiers", ""), alone=not source.is_folder)
            items = [
                Item(text, f"{key or 'utterance'}-{number}", {**meta, "document": key or file.stem, **extra})
                for number, (text, extra) in enumerate(spoken, 1)
            ]
        else:
            text = _text(file) if ".docx" in suffixes else file.text
            items = [Item(text, key, meta)] if text.strip() else []
        for item in items:
            texts.add(item, file=file.path)
        texts.leave_out("empty files", not items)
        if source.is_folder:
            source.left_out.update(file.left_out)
    if source.is_folder:
        texts.notes += notes_of_files(files)
    return texts.corpus()


def _text(file: Source) -> str:
    if is_pdf(file.data):
        return pdf_text(file)
    return word_text(file) if is_word(file.data) else file.text


def _tier_choices(source: Source, key: str) -> dict[str, str]:
    transcripts = (file for file in source.head_files([".eaf"]) if is_elan(file))
    return {names: title for file in transcripts for names, title in tier_choices(file).items()}


def notes_of_files(files: list[Source]) -> list[str]:
    """Each distinct note on decoding, with the first file that it is about and how many more."""
    names: dict[str, list[str]] = {}
    for file in files:
        for note in file.notes:
            names.setdefault(note, []).append(file.name)
    return [
        f"{listed[0]}{f' and {len(listed) - 1:,} more' if len(listed) > 1 else ''}: {note}"
        for note, listed in names.items()
    ]


def _read_lines(source: Source) -> Corpus:
    texts = _new_texts(source)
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


def _read_text_column(source: Source) -> Corpus:
    sheet = read_table(source, _COLUMNS, ["text"])
    texts = _new_texts(source)
    # With a role, the importer refuses a file that brings no answers.
    if source.options.role is None:
        _refuse_unread_answers(sheet)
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
    return texts.corpus()


def _refuse_unread_answers(sheet: Sheet) -> None:
    rows = sheet.rows[:_SAMPLE_ROWS]
    unread = [
        index
        for header, index in sheet.others.items()
        if (_ANSWER_NAME.fullmatch(plain_name(header)) and any(row[index].strip() for row in sheet.rows))
        or any(_ANSWER_CELL.search(row[index]) for row in rows)
    ]
    if not unread:
        return
    titles = {METADATA: "Only the texts, with that as metadata", IGNORE: "Only the texts"}
    replies = [sheet.adding(title, key, unread) for key, title in titles.items()]
    names = ", ".join(repr(sheet.headers[index]) for index in unread[:5])
    cause = (
        f"It seems to hold answers ({names}), but they cannot be read: that takes a row for each span, with "
        "its start, end and label, or for each token, with its tag. Are the texts to be read without them?"
    )
    raise sheet.question(cause, replies)


TEXT = Format(
    "text",
    "Plain text, a document in each file",
    (".txt", ".md"),
    plain_evidence,
    partial(_read_files, _TEXT_SUFFIXES),
    folders=True,
    only_texts=True,
    plain=True,
)
DOCUMENTS = Format(
    "document-files",
    "Word, PDF or ELAN",
    _DOCUMENT_SUFFIXES,
    _documents_evidence,
    partial(_read_files, (*_TEXT_SUFFIXES, *_DOCUMENT_SUFFIXES)),
    columns=("tiers",),
    column_choices=_tier_choices,
    folders=True,
    only_texts=True,
)
TEXT_LINES = Format(
    "lines", "Plain text, a document on each line", (".txt",), None, _read_lines, only_texts=True, plain=True
)
TEXT_TABLE = Format(
    "table",
    "Table with a text column",
    TABLE_SUFFIXES,
    _table_evidence,
    _read_text_column,
    columns=tuple(_COLUMNS),
)
TEXT_FORMATS = (TEXT_TABLE, DOCUMENTS, TEXT, TEXT_LINES)
