"""Reading text, and replacing a file so that no reader or crash sees half of it."""

import os
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hexacore.models.errors import HexaCoreError

TEMPORARY_PREFIX = ".hexacore-tmp-"
LOG_CHUNK_BYTES = 1 << 20
# The coarsest clock among common file systems (FAT) ticks every two seconds.
_TICK_NS = 2_100_000_000
Signature = tuple[int, ...]
_PAUSES_FOR_A_READER = (0.01, 0.05, 0.2, 0.5, 1) if sys.platform == "win32" else ()


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def temporary_beside(path: Path) -> Path:
    return path.with_name(TEMPORARY_PREFIX + secrets.token_hex(6))


def make_private_folder(folder: Path) -> None:
    """Create a folder that only its owner may enter, or close one that exists."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)


def remove_folder(folder: Path) -> None:
    """Delete as much of a folder as we may. Git's objects are read-only, and so are Go's module folders."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def refuse_read_only(path: Path, name: str) -> None:
    """The system won't refuse: replacing a file takes only its folder's permission, and root needs none."""
    if path.is_file() and not path.stat().st_mode & 0o222:
        raise HexaCoreError(f"{name} is read-only, so nothing was changed; make it writable and try again.")


def make_folders(folder: Path) -> None:
    """Create a folder and those above it."""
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
    """Windows refuses while any process has the file open."""
    for pause in _PAUSES_FOR_A_READER:
        with suppress(PermissionError):
            return os.replace(temporary, path)
        time.sleep(pause)
    return os.replace(temporary, path)


def signature(status: os.stat_result) -> Signature:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def is_settled(mark: Signature, read_at: int) -> bool:
    """Whether any change after `read_at` is sure to give the file another signature."""
    return max(mark[:2]) < read_at - _TICK_NS
