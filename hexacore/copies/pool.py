"""A workspace's scratch copies: handing out one that is free, and deleting those that take too much room."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hexacore.copies.mirror import disk_usage, remove
from hexacore.copies.scratch import Edits, ScratchCopy
from hexacore.models.errors import HexaCoreError, explain
from hexacore.workspace.checkout import CopyError
from hexacore.workspace.checkpoints.pruning import COPIES_FOLDER, COPY_SIZE_FILE, prune_copies
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.context import Context
from hexacore.workspace.disk import make_private_folder
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import end_processes_of

MAX_COPIES = 4
_SIZE_LASTS_SECONDS = 60
_LAST_USE = "last-use"
_HOLDER = "holder"


@contextmanager
def scratch_copy(
    context: Context, snapshot: str | None = None, edits: Edits | None = None
) -> Iterator[ScratchCopy]:
    """Yield a copy of a snapshot, or of the workspace as it is now. Nobody else uses it meanwhile."""
    with ExitStack() as stack:
        try:
            context.workspace.private_file(COPIES_FOLDER, "0.lock")
        except (OSError, HexaCoreError) as error:
            raise CopyError(f"No scratch copy can be made: {explain(error)}") from None
        # This runs last, once the copy is free and can be deleted too.
        pruning = stack.enter_context(ExitStack())
        folder = stack.enter_context(_free_folder(context))
        stack.enter_context(_held(context, folder))
        copy = ScratchCopy(context.workspace, folder)
        try:
            copy.update(context, snapshot, edits)
            yield copy
        finally:
            if _note_size(copy):
                pruning.callback(prune_copies, Store(context.workspace))


def evict_copies(workspace: Workspace, room_bytes: int) -> int:
    """Delete copies until they fit in `room_bytes`, and return the bytes that they still take.

    The least recently used goes first. A copy that is in use stays, and nothing waits for it.
    """
    sizes = {folder: disk_usage(folder) for folder in _folders(workspace) if folder.exists()}
    for folder in sorted(sizes, key=_last_use):
        if sum(sizes.values()) <= room_bytes:
            break
        # A file that we may not delete, such as a container's, must not stop the caller's checkpoint.
        with suppress(Timeout, OSError), _lock(folder):
            _end_leftovers(folder)
            _clear(folder)
            del sizes[folder]
    return sum(sizes.values())


def _note_size(copy: ScratchCopy) -> bool:
    """Note a copy's size, and return whether it did. Measuring costs more than a small update does."""
    note = copy.folder / COPY_SIZE_FILE
    with suppress(OSError):
        if copy.has_run or not note.exists() or note.stat().st_mtime < time.time() - _SIZE_LASTS_SECONDS:
            note.write_bytes(b"%d" % disk_usage(copy.folder))
            return True
    return False


def _folders(workspace: Workspace) -> list[Path]:
    parent = Path(os.path.realpath(workspace.private(COPIES_FOLDER)))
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
            lock = _lock(folder)
            try:
                lock.acquire()
            except Timeout:
                continue
            try:
                yield folder
            finally:
                lock.release()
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
    end_processes_of(run_id)
    return True


def _clear(folder: Path) -> None:
    """Delete a copy. If this is interrupted, the holder's file makes the next user start afresh too."""
    (folder / _HOLDER).write_bytes(b"")
    for name in os.listdir(folder):
        if name != _HOLDER:
            remove(folder / name)
    remove(folder)
