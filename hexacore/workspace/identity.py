"""Recognising a folder after it has been renamed or moved."""

import os
import struct
import sys
from functools import cache
from pathlib import Path
from typing import Any

# From statx(2).
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_BTIME_OFFSET = 80


def folder_identity(folder: Path) -> str | None:
    """Return a name that a folder keeps when it moves, and that no copy has. None if there is no folder.

    Inode numbers are reused, so the birth time is part of it. Where the file system records none, the
    path takes its place, and the identity does not survive a move.
    """
    try:
        status = folder.stat()
    except OSError:
        return None
    birth = getattr(status, "st_birthtime", None) or _linux_birth_time(folder)
    return f"{status.st_ino}:{birth or folder}"


def _linux_birth_time(path: Path) -> int | None:
    """Return the birth time in nanoseconds. Python's `os.stat` does not report it on Linux."""
    if not (statx := _statx()):
        return None
    import ctypes

    answer = ctypes.create_string_buffer(_STATX_SIZE)
    failed = statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer)
    if failed or not struct.unpack_from("I", answer)[0] & _STATX_BTIME:
        return None
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds)


@cache
def _statx() -> Any:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
