"""The snapshot store: file contents and whole trees, in a git directory that is HexaCore's own."""

import hashlib
import os
import re
import stat
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hexacore.models.checkpoints import FileState
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints.files import FileContent
from hexacore.workspace.checkpoints.trees import Item, Tree, blob_id, decode_folder, encode_folder, object_id
from hexacore.workspace.context import Context
from hexacore.workspace.disk import read_text, write_atomically
from hexacore.workspace.git import LOW_MEMORY, GitError, git, git_output, read_object
from hexacore.workspace.listing import EMPTY_HEAD
from hexacore.workspace.locks import workspace_lock
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state import STORE

TREE, BLOB = 2, 3
"""The kinds of object, as a pack numbers them."""

# The user's git settings must not reach the store.
_ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
}
_OPTIONS = ("--git-dir=.", "--bare", "-c", "core.fsync=all", "-c", "core.bigFileThreshold=1m", *LOW_MEMORY)
_PACK_BYTES = 16_000_000
_LARGEST_PACKED = 4_000_000
_OBJECTS_WORTH_A_PACK = 50


@dataclass
class Store:
    """A workspace's store. A ref is a file that keeps a tree from being pruned. Writers hold `locked`."""

    workspace: Workspace

    def locked(self, context: Context | None = None) -> AbstractContextManager[None]:
        self.create()
        return workspace_lock(context or Context(self.workspace), "store", "the snapshot store")

    def keep(self, contents: Iterable[bytes], ref: str, stored: Iterable[str] = ()) -> None:
        """Store contents one at a time. `ref` holds them, and the existing blobs in `stored`."""
        names = set(stored)

        def objects() -> Iterator[tuple[int, bytes]]:
            for content in contents:
                if (name := blob_id(content)) not in names:
                    names.add(name)
                    yield BLOB, content
                del content
            if names:
                yield TREE, folder()

        def folder() -> bytes:
            return encode_folder({name: Item(stat.S_IFREG | 0o644, name) for name in names})

        with self.locked():
            self.write(objects())
            if names:
                self.set_ref(ref, object_id(b"tree", folder()))

    def write(self, objects: Iterable[tuple[int, bytes]]) -> None:
        """Store objects, each a kind and a content, holding a bounded amount in memory."""
        entries: list[bytes] = []
        size = 0
        for kind, content in objects:
            # Building a pack would take several times a large file's size.
            if kind == BLOB and len(content) > _LARGEST_PACKED:
                self._save("hash-object", "-w", "--stdin", stdin=content)
            else:
                entries.append(_pack_entry(kind, content))
                size += len(entries[-1])
            del content
            if size > _PACK_BYTES:
                self._save_pack(entries)
                entries, size = [], 0
        if entries:
            self._save_pack(entries)

    def _save_pack(self, entries: list[bytes]) -> None:
        pack = b"".join([b"PACK\0\0\0\2", len(entries).to_bytes(4), *entries])
        pack += hashlib.sha1(pack, usedforsecurity=False).digest()
        few = len(entries) < _OBJECTS_WORTH_A_PACK
        self._save(*(("unpack-objects", "-q") if few else ("index-pack", "--stdin")), stdin=pack)

    def _save(self, *command: str, stdin: bytes) -> None:
        try:
            self.git(*command, stdin=stdin)
        except GitError as error:
            # What git had written would keep a full disk full.
            for leftover in self.directory.glob("objects/**/tmp_*"):
                leftover.unlink()
            raise GitError(f"Nothing could be saved ({error}); fix that and try again.") from None

    def lacking(self, names: Iterable[str]) -> set[str]:
        """Return those of the objects that the store does not have."""
        if not (asked := set(names)) or not self.exists():
            return asked
        answer = self.git("cat-file", "--batch-check=%(objectname)", "--buffer", stdin=_lines(asked))
        return asked - set(answer.decode().splitlines())

    def require(self, names: Iterable[str]) -> None:
        if self.lacking(names):
            raise _contents_gone()

    def read(self, objects: Iterable[str]) -> dict[str, bytes]:
        return dict(self.stream(set(objects)))

    def stream(self, objects: Iterable[str]) -> Generator[tuple[str, bytes], None, None]:
        """Yield each object's id and content, in the order given, holding one at a time."""
        if not (names := list(objects)):
            return
        if not self.exists():
            raise _contents_gone()
        command = (*_OPTIONS, "cat-file", "--batch", "--buffer")
        with git_output(*command, cwd=self.directory, stdin=_lines(names), env=_ISOLATED) as output:
            for name in names:
                content = read_object(output)
                # Git hands out whatever is filed under a name.
                if content is None or not _has_id(name, content):
                    raise _contents_gone()
                yield name, content
                del content

    def files(self, states: Iterable[FileState]) -> Iterator[FileContent]:
        """Yield the stored file of each state, in order, one at a time."""
        wanted = list(states)
        contents = self.stream(state.blob for state in wanted)
        with closing(contents):
            for state in wanted:
                yield FileContent(next(contents)[1], state.mode, state.link)

    def read_tree(self, name: str) -> Tree:
        files: dict[str, Item] = {}
        folders: dict[str, dict[str, Item]] = {}
        level = {"": name}
        while level:
            contents = self.read(level.values())
            found = {folder: dict(decode_folder(contents[tree_id])) for folder, tree_id in level.items()}
            paths = {folder + entry: item for folder in found for entry, item in found[folder].items()}
            folders |= found
            files |= {path: item for path, item in paths.items() if not path.endswith("/")}
            level = {path: item.id for path, item in paths.items() if path.endswith("/")}
        return Tree(name, files, folders)

    def ref_file(self, ref: str) -> Path:
        return self.directory / "refs" / ref

    def ref(self, ref: str) -> str | None:
        with suppress(OSError):
            if is_object_id(name := read_text(self.ref_file(ref)).strip()):
                return name
        return None

    def set_ref(self, ref: str, tree: str, *, sync: bool = True) -> None:
        path = self.ref_file(ref)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, f"{tree}\n".encode(), sync=sync)

    def refs(self, kind: str) -> list[str]:
        folder = self.ref_file(kind)
        return [f"{kind}/{name}" for name in os.listdir(folder) if name[0] != "."] if folder.is_dir() else []

    def exists(self) -> bool:
        return (self.directory / "objects").is_dir()

    def create(self) -> None:
        create_git_directory(self.workspace.private_file(*STORE))

    @cached_property
    def directory(self) -> Path:
        return self.workspace.private(*STORE)

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return git(*_OPTIONS, *arguments, cwd=self.directory, stdin=stdin, env=_ISOLATED)


def create_git_directory(directory: Path) -> None:
    """Make a git directory if there is none. `objects` comes last, so one that has it is whole."""
    if not (directory / "objects").is_dir():
        (directory / "refs").mkdir(parents=True, exist_ok=True)
        write_atomically(directory / "HEAD", EMPTY_HEAD, sync=True)
        (directory / "objects").mkdir(exist_ok=True)


def is_object_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}", text))


def _contents_gone() -> HexaCoreError:
    return HexaCoreError("The saved contents are gone from the snapshot store; nothing was changed.")


def _has_id(name: str, content: bytes) -> bool:
    return any(object_id(kind, content) == name for kind in (b"blob", b"tree"))


def _pack_entry(kind: int, content: bytes) -> bytes:
    """Encode an object as gitformat-pack(5) has it: kind and size in groups of seven bits, then the data."""
    header, rest = [kind << 4 | len(content) & 15], len(content) >> 4
    while rest:
        header[-1] |= 128
        header.append(rest & 127)
        rest >>= 7
    return bytes(header) + zlib.compress(content, 1)


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
