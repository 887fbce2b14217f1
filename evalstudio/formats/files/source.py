"""A file on its way in: the one place where bytes become text."""

import copy
import gzip
import hashlib
import io
import os
import re
import stat
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, wraps
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.core.text.ordering import natural_order
from evalstudio.formats.files import limits, parquet
from evalstudio.formats.files.columns import ColumnUses
from evalstudio.formats.files.decoding import as_utf8, is_garbled, storable
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.records import Record, RecordParser

_HEAD_CHARACTERS = 65_536
_HEAD_RECORDS = 20

_Part = TypeVar("_Part")


def _cache_errors(read: Callable[["Source"], _Part]) -> Callable[["Source"], _Part]:
    """Cache an error, which `cached_property` does not: finding it again may mean unpacking a gigabyte."""

    @wraps(read)
    def wrapper(source: "Source") -> _Part:
        if cached := source._errors.get(read.__name__):
            raise copy.copy(cached)
        try:
            return read(source)
        except InputError as error:
            # Not the error itself, whose traceback holds all that was read.
            source._errors[read.__name__] = copy.copy(error)
            raise

    return wrapper


class PastedLines(str):
    """Text that knows its lines, so that one of them can hold a line break."""

    lines: list[str]

    def __new__(cls, lines: Iterable[str]) -> Self:
        listed = list(map(storable, lines))
        text = super().__new__(cls, "".join(re.sub(r"[\r\n]+", " ", line) + "\n" for line in listed))
        text.lines = listed
        return text

    def __getnewargs__(self) -> tuple[Any]:
        return (self.lines,)


class Source:
    """A file, a folder or pasted text, with the user's choices for it.

    `data`, `utf8`, `text`, `lines` and `records` raise `InputError`. The `head` properties are for
    recognising a format: they never raise, and are empty where the others would.
    """

    # `options` lies outside `__dict__`, which the results of `with_options` share.
    __slots__ = ("__dict__", "options")

    def __init__(
        self, path: Path, options: ReadOptions | None = None, pasted: str | None = None, folder: str = ""
    ) -> None:
        self.path = path
        self.options = (options or ReadOptions()).for_file(path)
        self.pasted = pasted
        self.folder = folder
        """The name of the folder that the user chose, if this is one of its files."""
        self.notes: list[str] = []
        """What was odd or had to be mended. The importer shows them."""
        self.left_out: Counter[str] = Counter()
        self.columns: ColumnUses | None = None
        """Set by the reader of a table or of columns, before it asks anything. The preview shows it."""
        self.sheet_tops: dict[str, Any] | None = None
        """The first rows of each sheet of a workbook, kept because every format looks at them."""
        self._state: tuple[int, int] | None = None
        """A regular file's size and time when it was first read."""
        self._is_worth_freeing = False
        self._errors: dict[str, InputError] = {}

    def with_options(self, options: ReadOptions | None = None, /, **changes: Any) -> "Source":
        """The same file with other choices. In the same encoding, the two share their content and notes."""
        other = Source(self.path, None, self.pasted, self.folder)
        other.options = replace(options or self.options, **changes)
        if other.options.encoding == self.options.encoding:
            other.__dict__ = self.__dict__
        return other

    def __reduce__(self) -> tuple[object, ...]:
        """Only the description goes to another process, and not what has been read."""
        return Source, (self.path, self.options, self.pasted, self.folder)

    def contains(self, file: str) -> bool:
        """Whether a path, as an error gives it, is this file or lies in this folder."""
        return bool(file) and Path(file).is_relative_to(self.path)

    @property
    def is_pasted(self) -> bool:
        return self.pasted is not None

    @cached_property
    def is_folder(self) -> bool:
        with suppress(OSError, ValueError):
            return not self.is_pasted and self.path.is_dir()
        return False

    @property
    def name(self) -> str:
        """The file's name without `.gz`."""
        return storable(re.sub(r"(?i)(?<=.)\.gz$", "", self.path.name))

    @property
    def stem(self) -> str:
        return Path(self.name).stem

    @property
    def stem_in_folder(self) -> str:
        """`crf/test` for `runs/crf/test.conll`."""
        return f"{storable(self.path.absolute().parent.name)}/{self.stem}"

    @property
    def suffix(self) -> str:
        """The ending before any `.gz`, in lower case."""
        return Path(self.name).suffix.lower()

    @cached_property
    @_cache_errors
    def data(self) -> bytes:
        """The content, unpacked if it is gzipped."""
        if self.pasted is not None:
            return storable(self.pasted).lstrip("\ufeff").encode()
        data = self._read()
        if data.startswith(b"\x1f\x8b"):
            return self._unpack(data)
        self._is_worth_freeing = (
            bool(self._state) and len(data) > limits.MEGABYTE and not parquet.is_parquet(data)
        )
        return data

    @cached_property
    @_cache_errors
    def utf8(self) -> bytes:
        """`text` as bytes, for searching or cutting up a large file without making a string of it."""
        if self.pasted is not None:
            data = self.data
        elif parquet.is_parquet(self.data):
            data = parquet.json_lines(self.data, self.path, self.left_out).encode()
        else:
            data = as_utf8(self.data, self.path, self.options.encoding)
        if is_garbled(_head(data)):
            self.note("Its accents look garbled, as in Ã© for é: it was once saved in a wrong encoding.")
        return data

    @cached_property
    def text(self) -> str:
        """The content without a BOM, with its line ends as they are. Parquet gives JSON Lines."""
        return self.utf8.decode()

    @cached_property
    def lines(self) -> list[str]:
        """The lines without their ends, split at LF or CRLF only. Blank lines stay.

        A lone CR is text, unless the file has no LF at all.
        """
        if isinstance(self.pasted, PastedLines):
            return list(self.pasted.lines)
        if "\n" not in self.text and "\r" in self.text[:-1]:
            self.note("The file has no line feeds, so its carriage returns were taken as line ends.")
        return _split_lines(self.text)

    @cached_property
    @_cache_errors
    def records(self) -> list[Record]:
        """The values of a JSON Lines file, or the elements of a JSON list, with their lines."""
        return list(self.each_record())

    def each_record(self) -> Iterator[Record]:
        """As `records`, one at a time, since together they take several times the file's size."""
        parser = RecordParser(self.text, self.path)
        self.free_content(keep_text=True)
        yield from parser
        if parser.mended_lines:
            self.note(
                "NULs or halves of surrogate pairs, which are not text, became \ufffd "
                f"(first on line {parser.mended_lines[0]})."
            )

    @cached_property
    def head(self) -> str:
        """The start of the text."""
        try:
            return _head(self.utf8)
        except InputError:
            return ""

    @cached_property
    def head_lines(self) -> list[str]:
        lines = _split_lines(self.head)
        return lines[:-1] if len(self.head) == _HEAD_CHARACTERS and len(lines) > 1 else lines

    @cached_property
    def head_records(self) -> list[Record]:
        """The first few records, as far as they are valid."""
        records: list[Record] = []
        if self.head.lstrip().startswith(("{", "[", "//", "```")):
            with suppress(InputError):
                records.extend(islice(RecordParser(self.text, self.path), _HEAD_RECORDS))
        return records

    @cached_property
    def is_workbook(self) -> bool:
        try:
            return self.data.startswith(b"PK\x03\x04") and b"xl/workbook" in self.data
        except InputError:
            return False

    @cached_property
    def sha256(self) -> str:
        """Of the unpacked content."""
        return hashlib.sha256(self.data).hexdigest()

    def free_memory(self) -> None:
        """Forget the lines and records, which take many times the file's size, until they are needed."""
        for name in ("lines", "records"):
            self.__dict__.pop(name, None)
        self.free_content()

    def free_content(self, keep_text: bool = False) -> None:
        """Forget the bytes and the text of a large, plain file. They are quick to read again."""
        if self._is_worth_freeing:
            _ = self.sha256  # While the bytes are at hand.
            for name in ("data", "utf8") if keep_text else ("data", "utf8", "text"):
                self.__dict__.pop(name, None)

    def check(self) -> None:
        """Raise the reason, if there is one, why no format could read this."""
        if not (self.is_folder or self.is_workbook or self.utf8):
            raise self.error("The file is empty", remedy="Check that it was saved or copied completely.")

    def files(self, suffixes: Collection[str] = ()) -> list["Source"]:
        """A folder's files at any depth, with `2` before `10`, without hidden ones. A file gives itself."""
        if not self.is_folder:
            return [self]
        files = (Source(path, self.options, folder=self.name) for path in self._paths)
        return [file for file in files if not suffixes or file.suffix in suffixes]

    def head_files(self, suffixes: Collection[str]) -> list["Source"]:
        """The first few of `files`."""
        try:
            return self.files(suffixes)[:_HEAD_RECORDS]
        except InputError:
            return []

    def note(self, sentence: str) -> None:
        if sentence and sentence not in self.notes:
            self.notes.append(sentence)

    def leave_out(self, what: str, count: int = 1) -> None:
        """Count something, named in the plural, that the file has and the dataset will not."""
        self.left_out[what] += count

    def ask(self, cause: str, replies: Sequence[Reply], line: int | None = None) -> Question:
        return Question(cause, self.path, line, replies)

    def error(self, cause: str, line: int | None = None, remedy: str = "") -> InputError:
        return InputError(cause, self.path, line, remedy)

    @cached_property
    @_cache_errors
    def _paths(self) -> list[Path]:
        def refuse(error: OSError) -> None:
            raise _unreadable(Path(error.filename), error)

        paths: list[Path] = []
        for folder, folders, names in os.walk(self.path, onerror=refuse):
            folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
            paths += [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
            if len(paths) > limits.FOLDER_FILES:
                cause = f"The folder holds more than {limits.FOLDER_FILES:,} files"
                raise self.error(cause, remedy="Choose a smaller folder.")
        return sorted(paths, key=lambda path: natural_order(str(path)))

    def _read(self) -> bytes:
        if self.is_folder:
            raise self.error("This is a folder, where a file is needed", remedy="Choose the files in it.")
        try:
            status = self.path.stat()
            if status.st_size <= limits.FILE_BYTES:
                with self.path.open("rb") as file:
                    # A pipe or a device does not know its size.
                    data = file.read(-1 if stat.S_ISREG(status.st_mode) else limits.FILE_BYTES + 1)
                state = (len(data), self.path.stat().st_mtime_ns) if stat.S_ISREG(status.st_mode) else None
                if self._state not in (None, state):
                    raise self.error("The file changed while it was being read", remedy="Try again.")
                if len(data) <= limits.FILE_BYTES:
                    self._state = state
                    return data
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise _unreadable(self.path, error) from None
        cause = f"The file is larger than {limits.FILE_BYTES // limits.MEGABYTE:,} MB"
        raise self.error(cause, remedy="Split it into smaller files.")

    def _unpack(self, packed: bytes) -> bytes:
        pieces: list[bytes] = []
        size = 0
        try:
            with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
                while size <= limits.UNPACKED_BYTES and (piece := file.read(limits.MEGABYTE)):
                    pieces.append(piece)
                    size += len(piece)
        except (OSError, EOFError, zlib.error):
            raise self.error("The gzip file is damaged or cut short", remedy="Copy it again.") from None
        self.check_unpacked_size(size)
        return b"".join(pieces)

    def check_unpacked_size(self, size: int) -> None:
        if size > limits.UNPACKED_BYTES:
            raise limits.unpacks_too_far(self.path)


def _head(utf8: bytes) -> str:
    return utf8[: 4 * _HEAD_CHARACTERS].decode("utf-8", "ignore")[:_HEAD_CHARACTERS]


def _split_lines(text: str) -> list[str]:
    lines = text.replace("\r\n", "\n").split("\n") if "\n" in text else text.split("\r")
    return lines if lines[-1] else lines[:-1]


def _unreadable(path: Path, error: Exception) -> InputError:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return InputError("There is no such file", path, remedy="Check its name and folder.")
    remedy = "Check that you may read it, and that no other program has locked it."
    return InputError(f"The file cannot be read ({getattr(error, 'strerror', error)})", path, remedy=remedy)
