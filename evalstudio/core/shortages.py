"""Running out of memory or of disk space, which can happen anywhere and is no bug."""

import errno
import os

from evalstudio.core.errors import EvalStudioError

TEMPORARY_FOLDER = "the temporary folder is full. Make room there, or name another in the variable TMPDIR"


def shortage(error: BaseException) -> EvalStudioError | None:
    """The error in the user's words, if it is a shortage."""
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or number == errno.ENOMEM or _is_unloaded_library(error):
        return EvalStudioError(
            "Memory ran out. What was saved is safe. Close other programs, or work on less at a time."
        )
    # Writers of outputs and projects say so themselves when their own disk is full.
    # lxml, which writes workbooks by way of that folder, gives only a code, and tempfile only words.
    said = any(sign in str(error) for sign in ("IO_ENOSPC", "No usable temporary directory"))
    if number in (errno.ENOSPC, errno.EDQUOT) or said:
        return EvalStudioError(f"A disk is full, or {TEMPORARY_FOLDER}. What was saved is safe.")
    return None


def _is_unloaded_library(error: BaseException) -> bool:
    """Heavy libraries are loaded on first use, and the loader has no error of its own for a lack of room."""
    signs = ("failed to map segment", os.strerror(errno.ENOMEM))
    return isinstance(error, ImportError) and any(sign in str(error) for sign in signs)
