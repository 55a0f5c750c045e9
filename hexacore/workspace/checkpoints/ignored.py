"""The ignored files that only the user has, such as `.env` and a database: finding and keeping them.

A whole-tree checkpoint stores them beside its tree. What tools can make again is left out.
"""

import json
import os
import stat
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hexacore.workspace import user_env
from hexacore.workspace.checkpoints.scanning import TreeScan, read_content
from hexacore.workspace.checkpoints.snapshots import store_files
from hexacore.workspace.checkpoints.trees import Item, Tree, blob_id, is_unsafe_path
from hexacore.workspace.context import Context
from hexacore.workspace.disk import TEMPORARY_PREFIX, is_real_folder, is_settled, signature, write_atomically
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.tool_folders import is_regenerable

MAX_WALKED = 20_000
"""How many ignored files and folders one walk looks at."""
MAX_KEPT_FILE_BYTES = 10_000_000
MAX_KEPT_BYTES = 100_000_000

_RECORDS = (
    "acknowledgements",
    "handoffs",
    "history",
    "learning",
    "plans",
    "profile.json",
    "registry",
    "skills",
)
_HASHES_FILE = ("local", "ignored-hashes.json")
_NAMED_PER_FOLDER = 20


class IgnoredFile(NamedTuple):
    path: str
    """Relative to the workspace. It ends with `/` for a folder that the walk did not enter."""
    status: os.stat_result


def ignored_files(root: Path, tree: Tree) -> Iterator[IgnoredFile]:
    """Yield what is on disk and not in `tree`, less all that is regenerable.

    Files that stand beside the tree's own come first, then those in ignored folders, level by level.
    Repositories, unreadable folders and the folders past `MAX_WALKED` are yielded and not entered.
    """
    waiting = deque(folder for folder in tree.folders if STATE_DIR not in folder.split("/"))
    home, walked = user_env.home(), 0
    while waiting:
        folder = waiting.popleft()
        names, is_ignored = _names_in(root / folder), folder not in tree.folders
        if is_ignored and (names is None or ".git" in names or walked + len(names) > MAX_WALKED):
            yield from _if_present(root, folder)
            continue
        for name in _untracked(tree, folder, names or []):
            walked += 1
            path = root / folder / name
            if path == home or is_regenerable(path, is_folder=os.path.isdir(path), is_among_data=is_ignored):
                continue
            if is_real_folder(str(path)):
                waiting.append(f"{folder}{name}/")
            else:
                yield from _if_present(root, folder + name)


def _untracked(tree: Tree, folder: str, names: list[str]) -> Iterator[str]:
    """Yield those of a folder's names that are neither the tree's, nor git's or HexaCore's own."""
    for name in sorted(set(names).difference(tree.folders.get(folder, ()), (".git", STATE_DIR))):
        if f"{folder}{name}/" not in tree.folders and not name.startswith(TEMPORARY_PREFIX):
            yield name


def _if_present(root: Path, path: str) -> Iterator[IgnoredFile]:
    with suppress(OSError):
        yield IgnoredFile(path, os.lstat(root / path))


def record_files(root: Path, tree: Tree) -> Iterator[IgnoredFile]:
    """Yield the plans, lessons and other records in `.hexagen/`, which no tree holds."""
    waiting = [] if (root / STATE_DIR).is_symlink() else [f"{STATE_DIR}/{name}" for name in _RECORDS]
    for path in waiting:
        with suppress(OSError):
            status = os.lstat(place := os.path.join(root, path))
            if stat.S_ISDIR(status.st_mode):
                waiting += [f"{path}/{name}" for name in os.listdir(place) if not name.startswith(".")]
            elif path not in tree.files:
                yield IgnoredFile(path, status)


def _names_in(folder: Path) -> list[str] | None:
    try:
        return os.listdir(folder)
    except OSError:
        return None


class KeptFiles(NamedTuple):
    tree: str | None
    """The stored tree of the files that were kept. None if there are none."""
    not_kept: list[str]
    """Files over a limit or unreadable. A folder, which ends with `/`, stands for many."""
    folders: list[str]
    """The folders of the files that were kept."""


def keep_ignored_files(context: Context, found: TreeScan, ref: str) -> KeptFiles:
    """Store the records, and the ignored files that no tool makes again, as far as the limits allow."""
    workspace, nested = context.workspace, tuple(f"{folder}/" for folder in found.nested)
    files = [
        file
        for file in (*ignored_files(workspace.root, found.tree), *record_files(workspace.root, found.tree))
        if not file.path.startswith(nested) and not _is_special(file.status.st_mode)
    ]
    items = _hashed(workspace, _within_limits(files, found.tree))
    tree = store_files(context, Tree().with_changes(items), ref) if items else None
    not_kept = [file.path for file in files if file.path not in items]
    return KeptFiles(
        tree.hash if tree else None, _summarised(not_kept, found.tree), list(tree.folders) if tree else []
    )


def outermost_ignored(path: str, tree: Tree, below: str = "") -> str:
    """Return the highest folder under `below` that holds `path` and none of the tree's files, or `path`."""
    folders = (f"{parent}/" for parent in reversed(PurePosixPath(path).parents[:-1]))
    return next((name for name in folders if len(name) > len(below) and name not in tree.folders), path)


def _is_special(mode: int) -> bool:
    return not (stat.S_ISREG(mode) or stat.S_ISLNK(mode) or stat.S_ISDIR(mode))


def _within_limits(files: list[IgnoredFile], tree: Tree) -> list[IgnoredFile]:
    """Choose shallow files first and small ones next, so that a folder of uploads can't crowd out `.env`."""

    def priority(file: IgnoredFile) -> tuple[int, int]:
        top = outermost_ignored(file.path, tree)
        depth = 0 if top == file.path else 1 + file.path.count("/") - top.count("/")
        return depth, file.status.st_size

    chosen, room = [], MAX_KEPT_BYTES
    for file in sorted(files, key=priority):
        # A folder's path, which ends with `/`, counts as unsafe too.
        if file.status.st_size <= min(room, MAX_KEPT_FILE_BYTES) and not is_unsafe_path(file.path):
            chosen.append(file)
            room -= file.status.st_size
    return chosen


def _hashed(workspace: Workspace, files: list[IgnoredFile]) -> dict[str, Item]:
    """Return each readable file's item. One whose signature the last checkpoint saw is not read again."""
    known, settled, items = _known_hashes(workspace), {}, {}
    started = time.time_ns()
    for path, status in files:
        seen = signature(status)
        key = f"{seen} {path}"
        with suppress(OSError):
            blob = known.get(key) or blob_id(read_content(os.path.join(workspace.root, path), status.st_mode))
            items[path] = Item(stat.S_IFLNK if stat.S_ISLNK(status.st_mode) else status.st_mode, blob)
            if is_settled(seen, started):
                settled[key] = blob
    if settled != known:
        write_atomically(workspace.private_file(*_HASHES_FILE), json.dumps(settled).encode())
    return items


def _known_hashes(workspace: Workspace) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(workspace.private(*_HASHES_FILE).read_bytes()))
    return {}


def _summarised(paths: list[str], tree: Tree) -> list[str]:
    """Name an ignored folder in place of its files, where they are many."""
    groups = defaultdict(list)
    for path in paths:
        groups[outermost_ignored(path, tree)].append(path)
    names = ([top] if len(members) > _NAMED_PER_FOLDER else members for top, members in groups.items())
    return sorted(name for group in names for name in group)
