"""A plan lists the files that a copy must hold, and what each is made from."""

import os
import stat
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from hexacore.copies.relocation import Relocation
from hexacore.workspace.checkpoints.trees import Item
from hexacore.workspace.disk import Signature, is_settled, signature

Kind = Literal["source", "installed", "built", "ignored"]
"""What a borrowed file is. This decides how old it looks to a build tool in the copy."""


class Borrowed(NamedTuple):
    """A real file. Its times and size are here so that a change makes it a different source."""

    path: str
    kind: Kind
    mode: int
    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, path: str, kind: Kind, status: os.stat_result) -> "Borrowed":
        return cls(path, kind, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Link(NamedTuple):
    target: str


Source = Item | Borrowed | Link | bytes
"""What a file is made from. An `Item` is a snapshot's file."""


@dataclass
class Plan:
    """Paths are relative to the copy's top, and a folder's ends with `/`."""

    files: dict[str, Source] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)

    def add(self, path: str, source: Source) -> None:
        self.files[path] = source
        self.add_folder(path[: path.rfind("/") + 1])

    def add_folder(self, folder: str) -> None:
        while folder not in self.folders:
            self.folders.add(folder)
            folder = folder[: folder.rfind("/", 0, -1) + 1]


def source_of(path: str, real: str, kind: Kind, relocation: Relocation) -> Borrowed | Link | None:
    """Return the source for a real file or link. None for a socket, a pipe or what has vanished."""
    try:
        status = os.lstat(real)
        if stat.S_ISLNK(status.st_mode):
            return Link(relocation.link(path, os.readlink(real)))
    except OSError:
        return None
    return Borrowed.of(real, kind, status) if stat.S_ISREG(status.st_mode) else None


def names_in(folder: str) -> Sequence[str]:
    """Return the names in a real folder, or none if it can't be read."""
    try:
        return list_folder(folder, os.stat(folder))
    except OSError:
        return []


def list_folder(folder: str, status: os.stat_result) -> Sequence[str]:
    """Return the names in a folder. Like git's untracked cache, this reads it only if its times changed."""
    mark = signature(status)
    return _remembered_names(folder, mark) if is_settled(mark, time.time_ns()) else os.listdir(folder)


@lru_cache(maxsize=20_000)
def _remembered_names(folder: str, _: Signature) -> Sequence[str]:
    return os.listdir(folder)


def is_real_folder(path: str) -> bool:
    """Return whether this is a folder, and not a link to one."""
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except OSError:
        return False
