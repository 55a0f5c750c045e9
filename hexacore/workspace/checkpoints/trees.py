"""A tree of files as a value, named by its hash, in git's format.

A content that is only compared can be abridged to its hash, so that memory does not follow the total.
"""

import hashlib
import os
import re
import stat
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hexacore.models.checkpoints import FileState
from hexacore.parsers.syntax import LARGEST_TEXT, is_binary

# Git follows no entry of a submodule's kind, so it can stand for a file whose content is not stored.
UNSTORED = 0o160000
_ENTRY = re.compile(rb"([0-7]+) ([^\0/]+)\0(.{20})", re.DOTALL)
_UNSAFE_PATH = re.compile(
    r"(^|/)(\.{0,2}|\.git)(/|\Z)|\0" + (r"|[\\:]" if os.name == "nt" else ""), re.IGNORECASE
)

_SHORTEST_ABRIDGED = 256
_HEADER_BYTES = 4096
"""As far as the judge looks for the mark of a generated file."""


class Item(NamedTuple):
    """An entry of a tree: a file, a link or a folder."""

    mode: int
    """The kind, with all of a file's permissions. Git itself writes only two, but reads any."""
    id: str

    @property
    def state(self) -> FileState:
        return FileState(blob=self.id, mode=stat.S_IMODE(self.mode), link=stat.S_ISLNK(self.mode))


def object_hash(kind: bytes, size: int) -> "hashlib._Hash":
    """Return a hash that has been fed git's header, and awaits the object's content."""
    return hashlib.sha1(b"%s %d\0" % (kind, size), usedforsecurity=False)


def object_id(kind: bytes, content: bytes) -> str:
    digest = object_hash(kind, len(content))
    digest.update(content)
    return digest.hexdigest()


def blob_id(content: bytes) -> str:
    return object_id(b"blob", content)


def item_of(state: FileState) -> Item:
    return Item(stat.S_IFLNK if state.link else stat.S_IFREG | state.mode, state.blob)


def encode_folder(entries: Mapping[str, Item]) -> bytes:
    return b"".join(
        b"%o %s\0%s" % (item.mode, name.rstrip(b"/"), bytes.fromhex(item.id))
        for name, item in sorted((os.fsencode(name), item) for name, item in entries.items())
    )


def decode_folder(content: bytes) -> Iterator[tuple[str, Item]]:
    for mode, name, digest in _ENTRY.findall(content):
        if not is_unsafe_path(text := os.fsdecode(name)):
            item = Item(int(mode, 8), digest.hex())
            yield text + ("/" if stat.S_ISDIR(item.mode) else ""), item


def is_unsafe_path(path: str) -> bool:
    """Return whether a path, joined to a folder, might lead out of it or into `.git`. No tree has one."""
    return bool(_UNSAFE_PATH.search(path))


def _split(path: str) -> tuple[str, str]:
    cut = path.rfind("/", 0, -1) + 1
    return path[:cut], path[cut:]


@dataclass(frozen=True)
class Tree:
    hash: str = object_id(b"tree", b"")
    files: Mapping[str, Item] = field(default_factory=dict)
    folders: Mapping[str, Mapping[str, Item]] = field(default_factory=lambda: {"": {}})
    """Each folder's entries. The root is "", and any other folder's path or name ends with `/`."""

    def with_changes(self, changes: Mapping[str, Item | None]) -> "Tree":
        """Return this tree with files replaced, hashing only the folders above them. None removes one."""
        files, folders = dict(self.files), dict(self.folders)
        changed_by_depth: dict[int, dict[str, dict[str, Item]]] = {}

        def put(path: str, item: Item | None) -> None:
            folder, name = _split(path)
            level = changed_by_depth.setdefault(folder.count("/"), {})
            if folder not in level:
                level[folder] = dict(folders.get(folder, {}))
            if item:
                level[folder][name] = item
            else:
                level[folder].pop(name, None)

        for path, item in changes.items():
            if files.get(path) != item:
                put(path, item)
                if item:
                    files[path] = item
                else:
                    del files[path]
        if not changed_by_depth:
            return self
        for depth in range(max(changed_by_depth), 0, -1):
            for folder, entries in changed_by_depth.get(depth, {}).items():
                if entries:
                    folders[folder] = entries
                    put(folder, Item(stat.S_IFDIR, object_id(b"tree", encode_folder(entries))))
                else:
                    del folders[folder]
                    put(folder, None)
        folders[""] = changed_by_depth[0][""]
        return Tree(object_id(b"tree", encode_folder(folders[""])), files, folders)

    def folder_id(self, folder: str) -> str:
        parent, name = _split(folder)
        return self.folders[parent][name].id if folder else self.hash

    def differing(self, other: "Tree") -> list[str]:
        """Return the sorted paths of the files that differ between two trees."""
        changed = [path for path, item in self.files.items() if other.files.get(path) != item]
        return sorted([*changed, *(other.files.keys() - self.files.keys())])

    def differing_stored(self, other: "Tree") -> list[str]:
        """Return `differing`, less the files whose content either tree does not store."""
        return [path for path in self.differing(other) if self.is_stored(path) and other.is_stored(path)]

    def is_stored(self, path: str) -> bool:
        """Return whether a rollback can restore `path`. True for a path that does not exist."""
        return path not in self.files or self.files[path].mode != UNSTORED


class Abridged(bytes):
    """A content's header and its hash. Two are equal if their originals are, and each is binary."""

    size: int
    """The original's length."""


def abridge(content: bytes, *, keep_header: bool = False) -> Abridged:
    header = content[:_HEADER_BYTES] if keep_header else b""
    short = Abridged(header + b"\n\0\0\xff" + blob_id(content).encode())
    short.size = len(content)
    return short


def is_bulky_binary(content: bytes) -> bool:
    """Return whether a content is binary, not UTF-16 text, and long enough to be worth abridging."""
    is_utf16 = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return len(content) >= _SHORTEST_ABRIDGED and not is_utf16 and is_binary(content)


def abridge_if_unreadable(content: bytes) -> bytes:
    """Return a stand-in for a binary or overlong content, and any other as it is."""
    if is_bulky_binary(content):
        return abridge(content)
    return abridge(content, keep_header=True) if len(content) > LARGEST_TEXT else content


def original_size(content: bytes) -> int:
    return content.size if isinstance(content, Abridged) else len(content)
