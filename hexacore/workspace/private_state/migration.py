"""Moving the private state that format 1 kept in `.hexagen/` to `$HEXACORE_HOME`.

Everything is copied before anything is deleted, and both steps can be repeated, so a kill loses nothing.
Only the kinds of file that HexaCore wrote are copied. A repository can commit anything there, such as a
git config or a journal whose undoing deletes files.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hexacore.workspace.checkpoints.store import create_git_directory
from hexacore.workspace.disk import TEMPORARY_PREFIX, temporary_beside
from hexacore.workspace.git import tracked_below
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state import STORE, UnwritableHomeError, temporary_state
from hexacore.workspace.private_state.cache_files import SALT_FILE, save_salt

# In this order, nothing arrives before what it refers to.
_COPIED = (
    r"checkpoints/store\.git/objects/([0-9a-f]{2}/[0-9a-f]{38}|pack/pack-[0-9a-f]{40}\.(pack|rev))",
    r"checkpoints/store\.git/objects/pack/pack-[0-9a-f]{40}\.idx",
    r"checkpoints/store\.git/refs/(changes|checkpoints|pins|snapshots)/[0-9a-z]+",
    r"checkpoints/journal/[^/]+\.json|runs/[^/]+\.json|local/.+\.json",
)
_INTERRUPTED = ("checkpoints/intent.json", "checkpoints/trial.json")
# The Node.js HexaCore keeps its own journals directly in `checkpoints/`. They stay.
_OURS = re.compile(
    r"(runs|local)/.+|checkpoints/((journal|store\.git|spare-\w+)/.+|intent\.json|trial\.json|reserve)"
    rf"|checkpoints/{re.escape(TEMPORARY_PREFIX)}\w+",
    re.DOTALL,
)
_FOLDERS = ("runs", "local", "checkpoints")
_COPY_MARK = "local/this-copy"


def migrate_private_state(workspace: Workspace) -> None:
    """Move the old state to the home. It is only copied for a read-only server, or while it is in use."""
    if not workspace.has_unmigrated_state():
        return
    workspace.check_format()
    old, writable = workspace.state(), Workspace(workspace.root)
    try:
        lock = writable.private_file("checkpoints", "migration.lock")
    except UnwritableHomeError:
        # The state waits for a later command, and this one reads a copy, so that it finds its checkpoints.
        temporary = temporary_state(workspace.root, create=True)
        _copy_state(old, temporary, _own_files(workspace, old), with_interrupted=False)
        return
    with locked(lock):
        files = _own_files(workspace, old)
        with ExitStack() as held:
            is_idle = not workspace.read_only and _take_locks(held, old, files)
            _copy_state(old, lock.parents[1], files, with_interrupted=is_idle)
            if is_idle:
                _delete(old, [name for name in files if not name.endswith(".lock")])
        if is_idle:
            # Windows can't delete a lock that is held.
            _delete(old, files)
            _remove_empty_folders(old)


def _own_files(workspace: Workspace, old: Path) -> list[str]:
    """Return the regular files that an earlier release left, relative to `old`."""
    committed = {name.lower() for name in tracked_below(workspace.root, workspace.relative(old))}
    return [
        name
        for name in _regular_files(old)
        if _OURS.fullmatch(name) and workspace.relative(old / name).lower() not in committed
    ]


def _regular_files(old: Path) -> Iterator[str]:
    for top in _FOLDERS:
        if (old / top).is_symlink():
            continue
        for folder, _, names in os.walk(old / top):
            for name in names:
                with suppress(FileNotFoundError):
                    if stat.S_ISREG(os.lstat(path := Path(folder, name)).st_mode):
                        yield path.relative_to(old).as_posix()


def _take_locks(held: ExitStack, old: Path, files: list[str]) -> bool:
    """Take every lock of the old state. False if a process of the earlier release holds one."""
    try:
        for name in files:
            if name.endswith(".lock"):
                held.enter_context(FileLock(old / name).acquire(timeout=0))
    except (Timeout, OSError):
        return False
    return True


def _copy_state(old: Path, new: Path, files: list[str], *, with_interrupted: bool) -> None:
    if _COPY_MARK in files:
        # The names of some records were salted with this file's inode and change time.
        mark = (old / _COPY_MARK).stat()
        save_salt(new.joinpath(*SALT_FILE), (mark.st_ino, mark.st_ctime_ns))
    names = [name for pattern in _COPIED for name in files if re.fullmatch(pattern, name)]
    if with_interrupted:
        names += [name for name in _INTERRUPTED if name in files]
    create_git_directory(new.joinpath(*STORE))
    for name in names:
        with suppress(FileNotFoundError):  # The earlier release has pruned it meanwhile.
            _copy_if_newer(old / name, new / name)


def _copy_if_newer(source: Path, target: Path) -> None:
    """Copy a file durably, with its modification time, by which records are sorted and pruned."""
    status = source.stat()
    if target.exists() and target.stat().st_mtime_ns >= status.st_mtime_ns:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_beside(target)
    try:
        with source.open("rb") as reading, temporary.open("xb") as writing:
            shutil.copyfileobj(reading, writing)
            writing.flush()
            os.fsync(writing.fileno())
        os.utime(temporary, ns=(status.st_atime_ns, status.st_mtime_ns))
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _delete(old: Path, files: list[str]) -> None:
    """Delete the store last, so that no journal is ever without its contents."""
    for name in sorted(files, key=lambda name: "/store.git/" in name):
        with suppress(OSError):
            (old / name).chmod(0o600)  # Git's objects are read-only, which on Windows forbids deleting them.
            (old / name).unlink()


def _remove_empty_folders(old: Path) -> None:
    for top in _FOLDERS:
        for folder, _, _ in [] if (old / top).is_symlink() else os.walk(old / top, topdown=False):
            with suppress(OSError):
                os.rmdir(folder)
