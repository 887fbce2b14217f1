"""Running out of memory or of disk space, which can happen anywhere and is no bug."""

import errno
import os

from evalstudio.core.errors import EvalStudioError

TEMPORARY_FOLDER = "the temporary folder is full. Make room there, or name another in the variable TMPDIR"


def shortage(error: BaseException) -> EvalStudioError | None:
    """A message for the user if the error means that memory or disk space ran out; otherwise None."""
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or number == errno.ENOMEM or _is_unloaded_library(error):
        return EvalStudioError(
            "Memory ran out. What was saved is safe. Close other programs, or work on less at a time."
        )
    # A full disk under an output or a project is reported where that is written. This is for temporary
    # files, for which lxml (writing workbooks) and tempfile give no errno, only these messages.
    says_full = any(sign in str(error) for sign in ("IO_ENOSPC", "No usable temporary directory"))
    if number in (errno.ENOSPC, errno.EDQUOT) or says_full:
        return EvalStudioError(f"A disk is full, or {TEMPORARY_FOLDER}. What was saved is safe.")
    return None


def _is_unloaded_library(error: BaseException) -> bool:
    """Whether importing a library failed for lack of memory, which the loader reports as ImportError."""
    signs = ("failed to map segment", os.strerror(errno.ENOMEM))
    return isinstance(error, ImportError) and any(sign in str(error) for sign in signs)
