"""Finding a workspace's private state: a folder under `$HEXACORE_HOME/state/` (see docs/formats.md).

A state belongs to the workspace's folder itself, wherever that is moved. Once the folder is deleted, it
passes to whatever takes its path, so that a rollback can rebuild the workspace.

Where the home can't be written, as in an agent's sandbox, records that only save time go to a temporary
folder. Those that undo or judge later work are still read from the home, and writing one is refused.
"""

import atexit
import errno
import hashlib
import os
import secrets
import shutil
import struct
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError, newer_format_error
from hexacore.workspace import user_env
from hexacore.workspace.disk import make_private_folder, remove_tree, temporary_beside, write_atomically

MARKER = ("cache", "state-id")
"""A file under `.hexagen/` that names the state. A move to another disk keeps it, but not the identity."""
STORE = ("checkpoints", "store.git")

_FORMAT = 1
_OWNER_FILE = "workspace.json"
_ID_BYTES = 8

# From statx(2).
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_BTIME_OFFSET = 80

# The records that undo or judge later work.
_LASTING = (
    "checkpoints/",
    "local/plans/",
    "local/salt.json/",
    "local/settings-seen/",
    "local/turns/",
)
_writable: set[Path] = set()


class StateOwner(Model):
    """The workspace that a state belongs to."""

    format: int = _FORMAT
    root: str = ""
    identity: str | None = None
    device: int | None = None
    former: dict[str, float] = Field(default_factory=dict)
    """The identities of earlier owners that seemed deleted, and when each was replaced."""


@dataclass(frozen=True)
class PrivateState:
    folder: Path
    owner: StateOwner

    def locate_owner(self) -> Path | None:
        """Return the owner's folder, if it is at its recorded path or has been renamed beside it."""
        root = Path(self.owner.root)
        if not self.owner.identity:
            return None
        if folder_identity(root) == self.owner.identity:
            return root
        with suppress(OSError):
            for sibling in root.parent.iterdir():
                if not sibling.is_symlink() and folder_identity(sibling) == self.owner.identity:
                    return sibling
        return None


def find_state(root: Path, marker: Path) -> PrivateState | None:
    """Return the state that a workspace owns or would take over. Nothing is written."""
    if (identity := folder_identity(root)) and (own := _look_up(identity)):
        return own
    marked = _named_in(marker) if Path(os.path.realpath(marker)).is_relative_to(root) else None
    if marked and _has_moved_here(marked, root):
        return marked
    previous = _state_at(root)
    return previous if previous and previous.locate_owner() in (None, root) else None


def _has_moved_here(state: PrivateState, root: Path) -> bool:
    """Return whether a folder with a state's marker is its owner, and not a copy of it."""
    if os.path.exists(state.owner.root) or state.locate_owner():
        return False
    # On one disk a move keeps the inode. Between disks, nothing tells it from copying and deleting.
    status = root.stat()
    return status.st_dev != state.owner.device or str(state.owner.identity).startswith(f"{status.st_ino}:")


def claim_state(root: Path, marker: Path) -> PrivateState | None:
    """Return a workspace's state, after creating it or recording that the workspace has moved.

    None if the workspace has neither a folder nor a state.
    """
    state, identity = find_state(root, marker), folder_identity(root)
    if not identity or (state and (state.owner.root, state.owner.identity) == (str(root), identity)):
        return state
    with _index_lock():
        state = find_state(root, marker) or _new_state()
        if identity in state.owner.former and state.locate_owner():
            state = _split_off(state, identity)
        _take_over(state, root, identity)
    return state


def _take_over(state: PrivateState, root: Path, identity: str) -> None:
    """Make the folder at `root` a state's owner, in place of its earlier one and of any other state there."""
    if (displaced := _state_at(root)) and displaced.folder != state.folder:
        # A path that does not exist starts the 30 days after which maintenance removes the state.
        _bind(displaced, displaced.locate_owner() or Path(f"{root} (replaced {displaced.folder.name})"))
    if state.owner.identity not in (None, identity):
        state.owner.former[str(state.owner.identity)] = time.time()
    state.owner.former.pop(identity, None)
    state.owner.identity, state.owner.device = identity, root.stat().st_dev
    _bind(state, root)


def roots_with_state() -> list[Path]:
    """Return the last known path of every workspace that has a state."""
    states = (_read_state(path.parent) for path in _states_folder().glob(f"*/{_OWNER_FILE}"))
    return [Path(state.owner.root) for state in states if state and state.owner.root]


def remove_state(root: Path) -> None:
    """Delete the state of a workspace that is gone. If it was only renamed, record its new path."""
    if not _state_at(root):
        return
    with _index_lock():
        if not (state := _state_at(root)):
            return
        if moved_to := state.locate_owner():
            _bind(state, moved_to)
            return
        # The owner file goes last, so that the next maintenance finishes a removal that was killed.
        for part in state.folder.iterdir():
            if part.is_dir():
                remove_tree(part, best_effort=True)
        shutil.rmtree(state.folder)
        for key in filter(None, (str(root), state.owner.identity, *state.owner.former)):
            _index_file(key).unlink(missing_ok=True)


def _states_folder() -> Path:
    return user_env.home() / "state"


def _index_file(key: str) -> Path:
    """Return the file that names the state of a path or an identity."""
    return _states_folder() / "index" / hashlib.sha256(os.fsencode(key)).hexdigest()[:32]


def _index_lock() -> AbstractContextManager[object]:
    from filelock import FileLock

    make_private_folder(states := _states_folder())
    (states / "index").mkdir(exist_ok=True)
    # The home may be inside a workspace, and no snapshot or commit should hold the states.
    if not (states / ".gitignore").exists():
        write_atomically(states / ".gitignore", b"*\n")
    return FileLock(states / "index.lock")


def _look_up(key: str) -> PrivateState | None:
    return _named_in(_index_file(key))


def _state_at(root: Path) -> PrivateState | None:
    state = _look_up(str(root))
    return state if state and state.owner.root == str(root) else None


def _named_in(file: Path) -> PrivateState | None:
    """Return the state whose id a file holds."""
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size == 2 * _ID_BYTES:
            return _read_state(_states_folder() / bytes.fromhex(file.read_text("ascii")).hex())
    return None


def _read_state(folder: Path) -> PrivateState | None:
    try:
        owner = StateOwner.from_bytes((folder / _OWNER_FILE).read_bytes())
    except OSError:
        return None
    except ValueError:
        # The index still leads the workspace here, and its next claim writes the file again.
        owner = StateOwner()
    if owner.format > _FORMAT:
        raise newer_format_error(folder)
    return PrivateState(folder, owner)


def _new_state() -> PrivateState:
    make_private_folder(folder := _states_folder() / secrets.token_hex(_ID_BYTES))
    return PrivateState(folder, StateOwner())


def _bind(state: PrivateState, root: Path) -> None:
    """Record where a state's owner is. The owner file comes last, so a claim that was killed is repeated."""
    state.owner.root = str(root)
    for key in filter(None, (state.owner.root, state.owner.identity)):
        write_atomically(_index_file(key), state.folder.name.encode(), sync=True)
    write_atomically(state.folder / _OWNER_FILE, state.owner.to_bytes(), sync=True)


def _split_off(state: PrivateState, identity: str) -> PrivateState:
    """Give a former owner, which had moved and was not deleted, the records from before it was replaced."""
    own = _new_state()
    older = list(_records_before(state, state.owner.former[identity]))
    objects = [path for path in state.folder.joinpath(*STORE).rglob("*") if path.is_file()]
    for path in (*objects, *older):
        target = own.folder / path.relative_to(state.folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, target)
    own.owner.identity = identity
    _bind(own, own.folder / "unclaimed")
    for path in older:
        path.unlink()
    return own


def _records_before(state: PrivateState, moment: float) -> Iterator[Path]:
    for pattern in ("checkpoints/journal/*.json", "runs/*.json", "local/**/*.json"):
        yield from (path for path in state.folder.glob(pattern) if path.stat().st_mtime < moment)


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


class UnwritableHomeError(HexaCoreError):
    def __init__(self) -> None:
        super().__init__(
            f"HexaCore keeps checkpoints in {user_env.home()}, which can't be written here, so nothing was "
            "changed; allow writing there, or set HEXACORE_HOME to a folder outside the workspace."
        )


def is_lasting(parts: tuple[str, ...]) -> bool:
    """Return whether a private record would be useless if it ended with the process."""
    return f"{'/'.join(parts)}/".startswith(_LASTING)


def is_refusal(error: OSError) -> bool:
    """Return whether a write failed for any reason other than a full disk."""
    return error.errno not in (errno.ENOSPC, errno.EDQUOT)


def can_write(folder: Path) -> bool:
    """Return whether a folder can be written, by trying: `os.access` does not know a sandbox's rules."""
    if folder not in _writable:
        probe = temporary_beside(folder / "probe")
        try:
            probe.touch()
            probe.unlink()
        except OSError as error:
            return not is_refusal(error)
        _writable.add(folder)
    return True


def temporary_state(root: Path, *, create: bool) -> Path:
    """Return the folder that stands in for a workspace's private state in this process."""
    if create:
        make_private_folder(_process_folder())
    return _process_folder() / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


@cache
def _process_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"hexacore-{secrets.token_hex(8)}").resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
