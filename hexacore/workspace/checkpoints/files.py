"""The exact state of one of the user's files, and putting a file into such a state."""

import hashlib
import os
import stat
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from hexacore.models.checkpoints import FileState
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints.trees import blob_id, object_hash
from hexacore.workspace.disk import make_folders, take_owner, temporary_beside, write_atomically
from hexacore.workspace.paths import Workspace


class EditedError(HexaCoreError):
    """Someone else has changed a file that was about to be replaced."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} was edited while HexaCore was about to change it. The edit stays, and nothing was "
            "changed; try again."
        )


@dataclass(frozen=True)
class FileContent:
    """A file's content and permissions, or a link and its target."""

    content: bytes
    mode: int
    link: bool = False

    @property
    def state(self) -> FileState:
        return FileState(blob=blob_id(self.content), mode=self.mode, link=self.link)


def locate(workspace: Workspace, name: str, beside: Collection[str] = ()) -> Path:
    """Return where a recorded path is now. A link at its end is not followed.

    One on the way must stay inside, and is not followed if it is among `beside`, the paths that change too.
    """
    path = PurePosixPath(name)
    top = next((parent for parent in reversed(path.parents[:-1]) if str(parent) in beside), path)
    located = workspace.resolve(str(top.parent)) / top.name / path.relative_to(top)
    parts = located.relative_to(workspace.root).parts
    if not path.name or ".." in parts or ".git" in map(str.lower, parts):
        raise HexaCoreError(f"HexaCore does not change {name!r}; use a path among the project's own files.")
    return located


def read_file(path: Path) -> FileContent | None:
    """Return a file or a link. None where there is neither: nothing, a folder, or a link on the way."""
    if (status := _file_status(path)) is None:
        return None
    if stat.S_ISLNK(status.st_mode):
        return FileContent(os.fsencode(os.readlink(path)), 0, link=True)
    return FileContent(path.read_bytes(), stat.S_IMODE(status.st_mode))


def file_state(path: Path) -> FileState | None:
    """Return the state of what `read_file` would return, without holding the content in memory."""
    status = _file_status(path)
    if status is None or stat.S_ISLNK(status.st_mode):
        return state_of(read_file(path))
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: object_hash(b"blob", status.st_size))
    return FileState(blob=digest.hexdigest(), mode=stat.S_IMODE(status.st_mode))


def _file_status(path: Path) -> os.stat_result | None:
    if not _has_no_links(path.parent):
        return None
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(status.st_mode):
        return None
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
        raise HexaCoreError(f"{path} is a pipe or a device where a file belongs; move it away.")
    return status


def state_of(file: FileContent | None) -> FileState | None:
    return file.state if file else None


def is_folder(path: Path) -> bool:
    """Return whether this is a folder, with no link on the way to it."""
    return path.is_dir() and _has_no_links(path)


def _has_no_links(path: Path) -> bool:
    # Not by `realpath`, which returns a link to itself unchanged.
    return not any(map(os.path.islink, (path, *path.parents)))


def put_file(path: Path, file: FileContent | None, last_check: Callable[[], None] = lambda: None) -> None:
    """Put a file into a state, or remove it. `last_check` runs just before the old one goes, and may raise.

    The old modification time is never restored: git and build tools would miss the change.
    """
    if file is None:
        _refuse_linked_parent(path)
        last_check()
        path.unlink(missing_ok=True)
        return
    make_way(path)
    if file.link:
        last_check()
        temporary = temporary_beside(path)
        temporary.symlink_to(os.fsdecode(file.content))
        take_owner(temporary, replaces=path)
        temporary.replace(path)
    else:
        write_atomically(path, file.content, mode=file.mode, sync=True, last_check=last_check)


def refuse_if_edited(path: Path, expected: FileState | None) -> None:
    if file_state(path) != expected:
        raise EditedError(path)


def make_way(path: Path) -> None:
    """Prepare a file's place: create its folder, and remove empty folders that stand in its way."""
    _refuse_linked_parent(path)
    if is_folder(path):
        for folder, _, _ in os.walk(path, topdown=False):
            os.rmdir(folder)
    make_folders(path.parent)


def _refuse_linked_parent(path: Path) -> None:
    if not _has_no_links(path.parent):
        raise HexaCoreError(f"{path.parent} is a link where a folder belongs; move it.")
