"""File operations that all packages share: atomic writes, deleting, and telling whether a file changed."""

import os
import secrets
import stat
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from pathlib import Path

from hexacore.models.errors import HexaCoreError

TEMPORARY_PREFIX = ".hexacore-tmp-"
LOG_CHUNK_BYTES = 1 << 20
KERNEL_TICK_NS = 20_000_000
"""Two writes within this time can give a file the same times."""
# The coarsest clock among common file systems (FAT) ticks every two seconds.
_TICK_NS = 2_100_000_000
_JUNCTION = 0xA0000003  # The tag of a link to a folder on Windows, which `lstat` shows as a folder.
_PAUSES_FOR_A_READER = (0.01, 0.05, 0.2, 0.5, 1) if sys.platform == "win32" else ()

Signature = tuple[int, ...]
"""The times, size and inode of a file, which change whenever it does."""
signature: Callable[[os.stat_result], Signature] = attrgetter(
    "st_mtime_ns", "st_ctime_ns", "st_size", "st_ino"
)
"""Return a status's signature. Scans call this for every file, and a `def` would be slower."""


def read_text(path: Path) -> str:
    """Return a file's text as UTF-8, without a byte-order mark. Invalid bytes are replaced."""
    return path.read_text(encoding="utf-8-sig", errors="replace")


def temporary_beside(path: Path) -> Path:
    """Return an unused path in the same folder, from which a rename to `path` is atomic."""
    return path.with_name(TEMPORARY_PREFIX + secrets.token_hex(6))


def make_private_folder(folder: Path) -> None:
    """Create a folder that only its owner may enter, or close one that exists."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)


def remove_tree(path: str | Path, *, best_effort: bool = False) -> None:
    """Delete a file, a link or a whole folder, if it exists. No link is followed.

    Read-only ones go too, such as git's objects and downloaded packages. With `best_effort`, what we may not
    delete stays, and is no error.
    """
    with suppress(OSError if best_effort else FileNotFoundError):
        status = os.lstat(path)
        is_link = stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION
        if is_link or not stat.S_ISDIR(status.st_mode):
            if os.name == "nt" and not is_link:
                os.chmod(path, stat.S_IWRITE)
            os.unlink(path)
            return
        with suppress(PermissionError):  # Another user's folder may be open to us as it is.
            open_to_owner(path, status)
        for name in os.listdir(path):
            remove_tree(os.path.join(path, name), best_effort=best_effort)
        os.rmdir(path)


def open_to_owner(folder: str | Path, status: os.stat_result) -> None:
    """Let a folder's owner list, enter and change it."""
    if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
        os.chmod(folder, status.st_mode | stat.S_IRWXU)


def refuse_read_only(path: Path, name: str) -> None:
    """Raise an error for a read-only file.

    The system would not: replacing a file takes only its folder's permission, and root needs none.
    """
    if path.is_file() and not path.stat().st_mode & 0o222:
        raise HexaCoreError(f"{name} is read-only, so nothing was changed; make it writable and try again.")


def make_folders(folder: Path) -> None:
    """Create a folder and those above it, each with its parent's owner."""
    if not folder.is_dir():
        make_folders(folder.parent)
        folder.mkdir(exist_ok=True)
        take_owner(folder)


def take_owner(path: Path, replaces: Path | None = None) -> None:
    """Give a new file the owner of the one that it `replaces`, or else its folder's, if the system allows.

    Root in an agent's container would otherwise leave files that the user can't write.
    """
    model = replaces if replaces and os.path.lexists(replaces) else path.parent
    if sys.platform == "win32":
        return
    with suppress(OSError):
        wanted, own = model.lstat(), path.lstat()
        is_for_us = os.geteuid() != 0 and model == path.parent
        if is_for_us or (wanted.st_uid, wanted.st_gid) == (own.st_uid, own.st_gid):
            return
        # Anyone may set a group of their own, and only root an owner.
        os.lchown(path, -1, wanted.st_gid)
        os.lchown(path, wanted.st_uid, -1)


def write_atomically(
    path: Path,
    content: bytes,
    *,
    mode: int | None = None,
    sync: bool = False,
    last_check: Callable[[], None] = lambda: None,
) -> None:
    """Replace a file in one step, keeping its owner. Without `mode` it gets the permissions of a new file.

    `last_check` runs when only the rename is left, and may raise to prevent it.
    """
    temporary = temporary_beside(path)
    try:
        with open(temporary, "xb") as file:
            take_owner(temporary, replaces=path)
            if mode is not None:
                os.chmod(temporary, mode)
            file.write(content)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        last_check()
        _replace(temporary, path)
    except OSError as error:
        # A failed write names no file, and the temporary one's name would mean nothing to the user.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def rewrite_log(source: Path, target: Path, rewrite: Callable[[str, int], str]) -> None:
    """Replace `target` with a rewritten `source`, holding only a chunk of whole lines in memory.

    `rewrite` gets a chunk's text, and its distance in bytes from the nearer end of the log.
    """
    size, temporary = source.stat().st_size, temporary_beside(target)
    with source.open("rb") as reading, temporary.open("wb") as writing:
        while chunk := reading.read(LOG_CHUNK_BYTES) + reading.readline(LOG_CHUNK_BYTES):
            distance = min(reading.tell() - len(chunk), size - reading.tell())
            text = rewrite(chunk.decode(errors="surrogateescape"), distance)
            writing.write(text.encode(errors="surrogateescape"))
    os.replace(temporary, target)


def _replace(temporary: Path, path: Path) -> None:
    """Rename a file over another. Windows refuses while any process has that one open, so it is retried."""
    for pause in _PAUSES_FOR_A_READER:
        with suppress(PermissionError):
            return os.replace(temporary, path)
        time.sleep(pause)
    return os.replace(temporary, path)


def is_settled(file_signature: Signature, read_at: int) -> bool:
    """Return whether any change after `read_at` is sure to give the file another signature."""
    return max(file_signature[:2]) < read_at - _TICK_NS


def names_in(folder: str) -> Sequence[str]:
    """Return the names in a folder, or none if it can't be read."""
    try:
        return list_folder(folder, os.stat(folder))
    except OSError:
        return []


def list_folder(folder: str, status: os.stat_result) -> Sequence[str]:
    """Return the names in a folder. Like git's untracked cache, this reads it only if its times changed."""
    seen = signature(status)
    return _remembered_names(folder, seen) if is_settled(seen, time.time_ns()) else os.listdir(folder)


@lru_cache(maxsize=20_000)
def _remembered_names(folder: str, _: Signature) -> Sequence[str]:
    return os.listdir(folder)


def is_real_folder(path: str) -> bool:
    """Return whether this is a folder, and not a link to one."""
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except OSError:
        return False
