"""The folders that hold scratch copies: handing out a free one, and deleting those that take too much room.

The package `copies` fills them.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hexacore.models.errors import HexaCoreError, explain
from hexacore.workspace.checkout import CopyError
from hexacore.workspace.context import Context
from hexacore.workspace.disk import make_private_folder, remove_tree
from hexacore.workspace.paths import Workspace

MAX_COPIES = 4
_SIZE_LASTS_SECONDS = 60
_COPIES = "copies"
_SIZE = "size"
_LAST_USE = "last-use"
_HOLDER = "holder"


@contextmanager
def hold_copy_folder(context: Context) -> Iterator[Path]:
    """Yield the folder of a copy, which nobody else uses meanwhile."""
    try:
        context.workspace.private_file(_COPIES, "0.lock")  # Creates the folder of the locks.
    except (OSError, HexaCoreError) as error:
        raise CopyError(f"No scratch copy can be made: {explain(error)}") from None
    with _free_folder(context) as folder, _held(context, folder):
        yield folder


def evict_copies(workspace: Workspace, room_bytes: int) -> int:
    """Delete copies until they fit in `room_bytes`, and return the bytes that they still take.

    The least recently used goes first. A copy that is in use stays, and nothing waits for it.
    """
    sizes = {folder: _disk_usage(folder) for folder in _folders(workspace) if folder.exists()}
    for folder in sorted(sizes, key=_last_use):
        if sum(sizes.values()) <= room_bytes:
            break
        # A file that we may not delete, such as a container's, must not stop the caller's checkpoint.
        with suppress(Timeout, OSError), _lock(folder):
            _end_leftovers(folder)
            _clear(folder)
            del sizes[folder]
    return sum(sizes.values())


def note_copy_size(folder: Path, *, has_run: bool) -> bool:
    """Note a copy's size if that is due, and return whether it was. Measuring costs more than an update."""
    note = folder / _SIZE
    with suppress(OSError):
        if has_run or not note.exists() or note.stat().st_mtime < time.time() - _SIZE_LASTS_SECONDS:
            note.write_bytes(b"%d" % _disk_usage(folder))
            return True
    return False


def noted_size_of_copies(workspace: Workspace) -> int:
    """Return the bytes that all copies took when they were last measured."""
    total = 0
    for note in workspace.private(_COPIES).glob(f"*/{_SIZE}"):
        with suppress(OSError, ValueError):
            total += int(note.read_bytes())
    return total


def _disk_usage(folder: str | Path) -> int:
    """Return the bytes that a folder's files take. No link is followed."""
    total = 0
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                total += _disk_usage(entry.path)
            else:
                with suppress(OSError):
                    total += entry.stat(follow_symlinks=False).st_size
    return total


def _folders(workspace: Workspace) -> list[Path]:
    parent = Path(os.path.realpath(workspace.private(_COPIES)))
    return [parent / str(number) for number in range(MAX_COPIES)]


def _lock(folder: Path) -> FileLock:
    """Return a lock that does not wait. It lies beside the folder, so that it outlasts an eviction."""
    return FileLock(folder.with_suffix(".lock"), timeout=0)


def _last_use(folder: Path) -> int:
    try:
        return (folder / _LAST_USE).stat().st_mtime_ns
    except OSError:
        return 0


@contextmanager
def _free_folder(context: Context) -> Iterator[Path]:
    """Lock the free copy that was used last, since its caches are the warmest. Wait if none is free."""
    has_told = False
    while True:
        for folder in sorted(_folders(context.workspace), key=_last_use, reverse=True):
            try:
                held = _lock(folder).acquire()
            except Timeout:
                continue
            with held:
                yield folder
            return
        if not has_told:
            context.progress("Waiting for a free scratch copy")
            has_told = True
        context.raise_if_stopped()
        time.sleep(0.1)


@contextmanager
def _held(context: Context, folder: Path) -> Iterator[None]:
    """Name the run that uses a copy, so that the next one knows if it was killed."""
    try:
        # A build that was killed may have left half-written output which its tool takes for whole.
        if _end_leftovers(folder):
            _clear(folder)
        make_private_folder(folder)  # It holds the ignored `.env`.
        (folder / _HOLDER).write_bytes(context.run_id.encode())
    except OSError as error:
        raise CopyError(f"No scratch copy can be made: {explain(error)}") from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / _HOLDER).replace(folder / _LAST_USE)
            os.utime(folder / _LAST_USE)


def _end_leftovers(folder: Path) -> bool:
    """End the programs of a run that was killed while it used this copy. Return whether there was one."""
    try:
        run_id = (folder / _HOLDER).read_bytes().decode(errors="replace")
    except FileNotFoundError:
        return False
    # Every snapshot imports this module, and few need psutil.
    from hexacore.workspace.processes import end_processes_of

    end_processes_of(run_id)
    return True


def _clear(folder: Path) -> None:
    """Delete a copy. If this is interrupted, the holder's file makes the next user start afresh too."""
    (folder / _HOLDER).write_bytes(b"")
    for name in os.listdir(folder):
        if name != _HOLDER:
            remove_tree(folder / name)
    remove_tree(folder)
