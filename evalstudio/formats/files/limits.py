"""The sizes past which input is refused. All lie well above real use."""

from os import PathLike

from evalstudio.core.errors import InputError

MEGABYTE = 1024 * 1024

FILE_BYTES = 1024 * MEGABYTE
UNPACKED_BYTES = 1024 * MEGABYTE
"""Of a gzip file, an Office document or a Parquet file."""
DOCUMENT_CHARACTERS = 20_000_000
NESTING = 100
"""Levels of JSON lists and objects."""
FOLDER_FILES = 500_000


def too_long(file: str | PathLike[str], line: int | None) -> InputError:
    cause = f"A document is longer than {DOCUMENT_CHARACTERS:,} characters"
    return InputError(cause, file, line, "Split it into shorter documents.")


def unpacks_too_far(file: str | PathLike[str]) -> InputError:
    cause = f"The file unpacks to more than {UNPACKED_BYTES // MEGABYTE:,} MB"
    return InputError(cause, file, remedy="Split it into smaller files.")
