"""The snapshot store: file contents and whole trees, in a git directory that is HexaCore's own."""

import hashlib
import os
import re
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.context import Context
from hexacore.workspace.disk import read_text, write_atomically
from hexacore.workspace.git import GitError, git, git_output, read_object
from hexacore.workspace.listing import EMPTY_HEAD
from hexacore.workspace.locks import workspace_lock
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state import STORE
from hexacore.workspace.trees import Item, Tree, blob_id, decode_folder, encode_folder, object_id

TREE, BLOB = 2, 3
"""The kinds of object, as a pack numbers them."""

# The user's git settings must not reach the store.
_ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
}
_SETTINGS = (
    "core.fsync=all",
    # Git would hold a large file in memory, and map whole packs.
    "core.bigFileThreshold=1m",
    "core.packedGitLimit=32m",
    "core.packedGitWindowSize=8m",
)
_OPTIONS = ("--git-dir=.", "--bare", *(word for setting in _SETTINGS for word in ("-c", setting)))
_PACK_BYTES = 16_000_000
_OBJECTS_WORTH_A_PACK = 50


@dataclass
class Store:
    """A ref is a file that keeps a tree from being pruned. Whoever writes holds `locked`."""

    workspace: Workspace

    def locked(self, context: Context | None = None) -> AbstractContextManager[None]:
        self.create()
        return workspace_lock(context or Context(self.workspace), "store", "the snapshot store")

    def keep(self, contents: Iterable[bytes], ref: str) -> None:
        """Store contents, and pin them under `ref`."""
        if blobs := {blob_id(content): content for content in contents}:
            folder = encode_folder({name: Item(stat.S_IFREG | 0o644, name) for name in blobs})
            with self.locked():
                self.write([*((BLOB, content) for content in blobs.values()), (TREE, folder)])
                self.set_ref(ref, object_id(b"tree", folder))

    def write(self, objects: Iterable[tuple[int, bytes]]) -> None:
        for entries in _batches(objects):
            pack = b"PACK\0\0\0\2" + len(entries).to_bytes(4) + b"".join(entries)
            pack += hashlib.sha1(pack, usedforsecurity=False).digest()
            few = len(entries) < _OBJECTS_WORTH_A_PACK
            try:
                self.git(*(("unpack-objects", "-q") if few else ("index-pack", "--stdin")), stdin=pack)
            except GitError as error:
                # What git had written would keep a full disk full.
                for leftover in self.directory.glob("objects/**/tmp_*"):
                    leftover.unlink()
                raise GitError(f"Nothing could be saved ({error}); fix that and try again.") from None

    def lacking(self, names: Iterable[str]) -> set[str]:
        if not (asked := set(names)) or not self.exists():
            return asked
        answer = self.git("cat-file", "--batch-check=%(objectname)", "--buffer", stdin=_lines(asked))
        return asked - set(answer.decode().splitlines())

    def read(self, objects: Iterable[str]) -> dict[str, bytes]:
        return dict(self.stream(set(objects)))

    def stream(self, objects: Iterable[str]) -> Iterator[tuple[str, bytes]]:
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
                if content is None or not _is_named(name, content):
                    raise _contents_gone()
                yield name, content
                del content

    def read_tree(self, name: str) -> Tree:
        files: dict[str, Item] = {}
        folders: dict[str, dict[str, Item]] = {}
        level = {"": name}
        while level:
            contents = self.read(level.values())
            found = {folder: dict(decode_folder(contents[one])) for folder, one in level.items()}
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
        """Make the git directory if there is none. `objects` comes last, so one that has it is whole."""
        head = self.workspace.private_file(*STORE, "HEAD")
        if not self.exists():
            head.with_name("refs").mkdir(exist_ok=True)
            write_atomically(head, EMPTY_HEAD, sync=True)
            head.with_name("objects").mkdir(exist_ok=True)

    @cached_property
    def directory(self) -> Path:
        return self.workspace.private(*STORE)

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return git(*_OPTIONS, *arguments, cwd=self.directory, stdin=stdin, env=_ISOLATED)


def is_object_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}", text))


def _contents_gone() -> HexaCoreError:
    return HexaCoreError("The saved contents are gone from the snapshot store; nothing was changed.")


def _is_named(name: str, content: bytes) -> bool:
    return any(object_id(kind, content) == name for kind in (b"blob", b"tree"))


def _batches(objects: Iterable[tuple[int, bytes]]) -> Iterator[list[bytes]]:
    """The objects as entries of a pack, a bounded amount at a time."""
    entries: list[bytes] = []
    size = 0
    for kind, content in objects:
        header, rest = [kind << 4 | len(content) & 15], len(content) >> 4
        while rest:
            header[-1] |= 128
            header.append(rest & 127)
            rest >>= 7
        entries.append(bytes(header) + zlib.compress(content, 1))
        size += len(entries[-1])
        if size > _PACK_BYTES:
            yield entries
            entries, size = [], 0
    if entries:
        yield entries


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
