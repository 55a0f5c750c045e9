"""The ignored files that a whole-tree checkpoint keeps beside its tree, such as `.env` and a database."""

import json
import os
import stat
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.ignored import IgnoredFile, ignored_files, record_files
from hexacore.workspace.listing import is_settled, signature
from hexacore.workspace.paths import Workspace
from hexacore.workspace.scanning import Scan, read_content
from hexacore.workspace.snapshots import store_files
from hexacore.workspace.trees import Item, Tree, blob_id, is_astray

MAX_KEPT_FILE_BYTES = 10_000_000
MAX_KEPT_BYTES = 100_000_000

_HASHES_FILE = ("local", "ignored-hashes.json")
_NAMED_PER_FOLDER = 20


class KeptFiles(NamedTuple):
    tree: str | None
    """The stored tree of the files that were kept. None if there are none."""
    not_kept: list[str]
    """Files over a limit or unreadable. A folder, which ends with `/`, stands for many."""
    folders: list[str]
    """The folders of the files that were kept."""


def keep_ignored_files(context: Context, found: Scan, ref: str) -> KeptFiles:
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
        # A folder's path, which ends with `/`, counts as astray too.
        if file.status.st_size <= min(room, MAX_KEPT_FILE_BYTES) and not is_astray(file.path):
            chosen.append(file)
            room -= file.status.st_size
    return chosen


def _hashed(workspace: Workspace, files: list[IgnoredFile]) -> dict[str, Item]:
    """Return each readable file's item. One whose signature the last checkpoint saw is not read again."""
    known, settled, items = _known_hashes(workspace), {}, {}
    started = time.time_ns()
    for path, status in files:
        mark = signature(status)
        key = f"{mark} {path}"
        with suppress(OSError):
            blob = known.get(key) or blob_id(read_content(os.path.join(workspace.root, path), status.st_mode))
            items[path] = Item(stat.S_IFLNK if stat.S_ISLNK(status.st_mode) else status.st_mode, blob)
            if is_settled(mark, started):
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
