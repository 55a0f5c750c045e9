"""The tree that is on disk now. A file is read only if its times, size or inode say that it may be new."""

import json
import os
import stat
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints.trees import UNSTORED, Item, Tree, blob_id
from hexacore.workspace.disk import KERNEL_TICK_NS, Signature, is_settled, write_atomically
from hexacore.workspace.listing import Listing, is_repository, list_tree
from hexacore.workspace.paths import STATE_DIR, Workspace

MAX_SNAPSHOT_FILE_BYTES = 50_000_000

# These decide what a check does, so they count even where git ignores them.
_SETTINGS_FILES = ("hexacore.json", f"{STATE_DIR}/stacks.yaml", f"{STATE_DIR}/baseline.json")
_SETTINGS_FOLDERS = (f"{STATE_DIR}/templates/", f"{STATE_DIR}/rules/")
_CACHE = ("cache", "tree.json")
_FORMAT = 1
_BYTES_WORTH_SAVING = 2_000_000
_COST_OF_OPENING = 20_000
_FILES_WORTH_A_THREAD = 500
# Positions in a signature, which here has the mode too. A named tuple would slow the scan.
_SIZE, _MODE = 2, 4


@dataclass(frozen=True)
class TreeScan:
    tree: Tree
    nested: list[str]
    """The folders that are repositories of their own. Their files are in the tree too."""
    in_git: bool


def is_setting(path: str) -> bool:
    return path in _SETTINGS_FILES or path.startswith(_SETTINGS_FOLDERS)


def scan(workspace: Workspace) -> TreeScan:
    """Return the tree of all that git would not ignore, and of HexaCore's settings. Nothing is written."""
    scanner = _scanner(workspace.root)
    with scanner.lock:
        return scanner.scan()


def save_scan(workspace: Workspace) -> None:
    """Cache the files' hashes, so that the next process need not read them again."""
    scanner = _scanner(workspace.root)
    with scanner.lock, suppress(OSError, HexaCoreError):
        if scanner.unsaved >= _BYTES_WORTH_SAVING:
            known = {
                path: (signature, scanner.tree.files[path]) for path, signature in scanner.trusted.items()
            }
            write_atomically(workspace.local(*_CACHE), json.dumps([_FORMAT, known]).encode())
            scanner.unsaved = 0


def read_content(path: str, mode: int) -> bytes:
    if stat.S_ISLNK(mode):
        return os.fsencode(os.readlink(path))
    with open(path, "rb", buffering=0) as file:
        return file.readall()


class _Scanner:
    def __init__(self, root: Path) -> None:
        self.lock = threading.Lock()
        self.tree = Tree()
        self.trusted: dict[str, Signature] = {}
        """The files that can't change without their signature changing."""
        self.unsaved = 0
        self._root, self._prefix = root, os.path.join(root, "")
        self._listed: list[str] = []
        self._folders: set[str] = set()
        self._load()

    def scan(self) -> TreeScan:
        started = time.time_ns()
        listing, signatures = self._look()
        nested, stale = list(listing.nested), self._stale(signatures)
        for folder in [path for path in stale if stat.S_ISDIR(signatures[path][_MODE])]:
            # A repository that was added to the index with no .gitmodules is listed like a file.
            if is_repository(self._root / folder):
                nested.append(folder)
                signatures |= self._signatures(
                    f"{folder}/{path}" for path in list_tree(self._root / folder).files
                )
                stale = self._stale(signatures)
        changes: dict[str, Item | None] = dict.fromkeys(self.tree.files.keys() - signatures.keys())
        changes |= {path: self._read(path, signatures[path]) for path in stale}
        self.tree = self.tree.with_changes(changes)
        for path, item in changes.items():
            if item and is_settled(signatures[path], started):
                self.trusted[path] = signatures[path]
                self.unsaved += _COST_OF_OPENING + signatures[path][_SIZE]
            else:
                self.trusted.pop(path, None)
        return TreeScan(self.tree, sorted(nested), listing.in_git)

    def _look(self) -> tuple[Listing, dict[str, Signature]]:
        """Return the listing, and the signatures of its files and of HexaCore's settings."""
        listing, signatures = self._list()
        # Git goes on listing the tracked files of a folder that a link has replaced.
        if links := tuple(f"{name}/" for name in self._folders if os.path.islink(self._prefix + name)):
            signatures = {
                path: signature for path, signature in signatures.items() if not path.startswith(links)
            }
        return listing, signatures | self._signatures(self._settings())

    def _list(self) -> tuple[Listing, dict[str, Signature]]:
        if len(self._listed) < _FILES_WORTH_A_THREAD:
            listing, signatures = list_tree(self._root), {}
        else:
            # Most edits leave the list as it is, so git makes it while the last one's files are looked at.
            with ThreadPoolExecutor(1) as pool:
                coming = pool.submit(list_tree, self._root)
                signatures = self._signatures(self._listed)
            listing = coming.result()
        if listing.files == self._listed:
            return listing, signatures or self._signatures(self._listed)
        self._listed, self._folders = listing.files, _folders_of(listing.files)
        kept = {path: signatures[path] for path in listing.files if path in signatures}
        return listing, kept | self._signatures(path for path in listing.files if path not in kept)

    def _signatures(self, paths: Iterable[str]) -> dict[str, Signature]:
        signatures: dict[str, Signature] = {}
        prefix, lstat = self._prefix, os.lstat
        for path in paths:
            try:
                status = lstat(prefix + path)
            except OSError:
                continue
            signatures[path] = (
                status.st_mtime_ns,
                status.st_ctime_ns,
                status.st_size,
                status.st_ino,
                status.st_mode,
            )
        return signatures

    def _stale(self, signatures: dict[str, Signature]) -> list[str]:
        trusted = self.trusted.get
        return [path for path, signature in signatures.items() if trusted(path) != signature]

    def _settings(self) -> list[str]:
        if os.path.islink(self._prefix + STATE_DIR):
            return [path for path in _SETTINGS_FILES if not path.startswith(STATE_DIR)]
        folders = [self._root / name for name in _SETTINGS_FOLDERS]
        return [
            *_SETTINGS_FILES,
            *(
                Path(folder, name).relative_to(self._root).as_posix()
                for top in folders
                if not top.is_symlink()
                for folder, _, names in os.walk(top)
                for name in names
            ),
        ]

    def _read(self, path: str, signature: Signature) -> Item | None:
        size, mode = signature[_SIZE], signature[_MODE]
        if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
            return None
        try:
            if size <= MAX_SNAPSHOT_FILE_BYTES:
                content = read_content(self._prefix + path, mode)
                return Item(stat.S_IFLNK if stat.S_ISLNK(mode) else mode, blob_id(content))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            pass
        # Too large or unreadable: its signature stands for it, once no later write can get the same times.
        if 0 <= time.time_ns() - max(signature[:2]) < KERNEL_TICK_NS:
            time.sleep(KERNEL_TICK_NS / 1e9)
        return Item(UNSTORED, blob_id(repr(signature).encode()))

    def _load(self) -> None:
        """Load the cached hashes. A signature holds an inode, so a clone's cache matches nothing."""
        with suppress(
            OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError, HexaCoreError
        ):
            version, known = json.loads(Workspace(self._root).state(*_CACHE).read_bytes())
            if version == _FORMAT:
                trusted = {path: tuple(signature) for path, (signature, _) in known.items()}
                self.tree = Tree().with_changes({path: Item(*item) for path, (_, item) in known.items()})
                self.trusted = trusted


def _folders_of(files: list[str]) -> set[str]:
    folders: set[str] = set()
    for folder in {path.rpartition("/")[0] for path in files}:
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return folders


@lru_cache(maxsize=4)
def _scanner(root: Path) -> _Scanner:
    return _Scanner(root)
