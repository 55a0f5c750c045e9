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


@dataclass(frozen=True)
class TreeScan:
    tree: Tree
    nested: list[str]
    """The folders that are repositories of their own. Their files are in the tree too."""
    in_git: bool


def is_setting(path: str) -> bool:
    return path in _SETTINGS_FILES or path.startswith(_SETTINGS_FOLDERS)


def scan(workspace: Workspace) -> TreeScan:
    """Every file that git would not ignore, and HexaCore's settings. Nothing is written."""
    scanner = _scanner(workspace.root)
    with scanner.lock:
        return scanner.scan()


def save_scan(workspace: Workspace) -> None:
    """Spare the next process from reading the files that this one has read."""
    scanner = _scanner(workspace.root)
    with scanner.lock, suppress(OSError, HexaCoreError):
        if scanner.unsaved >= _BYTES_WORTH_SAVING:
            known = {path: (mark, scanner.tree.files[path]) for path, mark in scanner.trusted.items()}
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
        """The files that can't change without their mark changing."""
        self.unsaved = 0
        self._root, self._prefix = root, os.path.join(root, "")
        self._listed: list[str] = []
        self._folders: set[str] = set()
        self._load()

    def scan(self) -> TreeScan:
        started = time.time_ns()
        listing, marks = self._look()
        nested, stale = list(listing.nested), self._stale(marks)
        for folder in [path for path in stale if stat.S_ISDIR(marks[path][4])]:
            # A repository that was added to the index with no .gitmodules is listed like a file.
            if is_repository(self._root / folder):
                nested.append(folder)
                marks |= self._marks(f"{folder}/{path}" for path in list_tree(self._root / folder).files)
                stale = self._stale(marks)
        changes: dict[str, Item | None] = dict.fromkeys(self.tree.files.keys() - marks.keys())
        changes |= {path: self._read(path, marks[path]) for path in stale}
        self.tree = self.tree.with_changes(changes)
        for path, item in changes.items():
            if item and is_settled(marks[path], started):
                self.trusted[path] = marks[path]
                self.unsaved += _COST_OF_OPENING + marks[path][2]
            else:
                self.trusted.pop(path, None)
        return TreeScan(self.tree, sorted(nested), listing.in_git)

    def _look(self) -> tuple[Listing, dict[str, Signature]]:
        marks = None
        if len(self._listed) < _FILES_WORTH_A_THREAD:
            listing = list_tree(self._root)
        else:
            # Most edits leave the list as it is, so git makes it while the last one's files are looked at.
            with ThreadPoolExecutor(1) as pool:
                coming = pool.submit(list_tree, self._root)
                marks = self._marks(self._listed)
            listing = coming.result()
        if listing.files != self._listed:
            kept = {path: marks[path] for path in listing.files if path in marks} if marks else {}
            marks = kept | self._marks(path for path in listing.files if path not in kept)
            self._listed, self._folders = listing.files, _folders_of(listing.files)
        elif marks is None:
            marks = self._marks(self._listed)
        # Git goes on listing the tracked files of a folder that a link has replaced.
        if links := tuple(f"{name}/" for name in self._folders if os.path.islink(self._prefix + name)):
            marks = {path: mark for path, mark in marks.items() if not path.startswith(links)}
        return listing, marks | self._marks(self._settings())

    def _marks(self, paths: Iterable[str]) -> dict[str, Signature]:
        marks: dict[str, Signature] = {}
        prefix, lstat = self._prefix, os.lstat
        for path in paths:
            try:
                one = lstat(prefix + path)
            except OSError:
                continue
            marks[path] = (one.st_mtime_ns, one.st_ctime_ns, one.st_size, one.st_ino, one.st_mode)
        return marks

    def _stale(self, marks: dict[str, Signature]) -> list[str]:
        trusted = self.trusted.get
        return [path for path, mark in marks.items() if trusted(path) != mark]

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

    def _read(self, path: str, mark: Signature) -> Item | None:
        size, mode = mark[2], mark[4]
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
        # Too large or unreadable: its mark stands for it, once no later write can get the same times.
        if 0 <= time.time_ns() - max(mark[:2]) < KERNEL_TICK_NS:
            time.sleep(KERNEL_TICK_NS / 1e9)
        return Item(UNSTORED, blob_id(repr(mark).encode()))

    def _load(self) -> None:
        """A mark holds an inode and a change time, so a cache that came with a clone matches nothing."""
        with suppress(
            OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError, HexaCoreError
        ):
            version, known = json.loads(Workspace(self._root).state(*_CACHE).read_bytes())
            if version == _FORMAT:
                trusted = {path: tuple(mark) for path, (mark, _) in known.items()}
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
