"""What a snapshot can and cannot bring back."""

import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from hexacore.models.checkpoints import Entry
from hexacore.workspace.checkpoints.ignored import MAX_KEPT_BYTES, MAX_KEPT_FILE_BYTES
from hexacore.workspace.checkpoints.scanning import MAX_SNAPSHOT_FILE_BYTES, TreeScan
from hexacore.workspace.checkpoints.snapshots import read_on_disk
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.checkpoints.trees import UNSTORED, Tree
from hexacore.workspace.listing import ignored_by
from hexacore.workspace.paths import STATE_DIR, Workspace

NOT_COVERED = (
    f"Nested repositories, unreadable files, files over {MAX_SNAPSHOT_FILE_BYTES // 10**6} MB, and ignored "
    f"files over {MAX_KEPT_FILE_BYTES // 10**6} MB each or {MAX_KEPT_BYTES // 10**6} MB in all are not "
    "covered: a rollback can't bring back the paths in `notCovered`, and leaves them as they are."
)


class LeftOut(NamedTuple):
    folders: list[str]
    """The empty ones, and those that hold only ignored files."""
    ignored: list[str]
    """Files, and with a closing `/` the folders that are ignored as a whole, as far as that shows."""


def entries_between(before: Tree, after: Tree) -> dict[str, Entry]:
    """Each path that differs, less those whose content is not stored."""
    old, new = before.files, after.files
    return {
        path: Entry(
            before=old[path].state if path in old else None, after=new[path].state if path in new else None
        )
        for path in before.differing(after)
        if before.is_stored(path) and after.is_stored(path)
    }


def unstored(tree: Tree) -> list[str]:
    return sorted(path for path, item in tree.files.items() if item.mode == UNSTORED)


def left_out(workspace: Workspace, tree: Tree) -> LeftOut:
    """What stands in a tree's folders and is not part of it."""
    folders, ignored = [], []
    for folder, own in tree.folders.items():
        place = os.path.join(workspace.root, folder)
        with suppress(OSError):
            for name in set(os.listdir(place)).difference(own, (".git", STATE_DIR)):
                if f"{name}/" in own:
                    continue
                if os.path.islink(place + name) or not os.path.isdir(place + name):
                    ignored.append(folder + name)
                    continue
                folders.append(folder + name)
                # It ignores even its own rules, so the tree does not have them.
                if os.path.lexists(f"{place}{name}/.gitignore"):
                    ignored.append(f"{folder}{name}/")
    return LeftOut(sorted(folders), sorted(ignored))


def closed_folders(workspace: Workspace, folders: Iterable[str]) -> dict[str, int]:
    """Return the mode of each of these folders that other users can't enter."""
    modes = {}
    for folder in folders:
        with suppress(OSError):
            modes[folder] = stat.S_IMODE(os.lstat(os.path.join(workspace.root, folder)).st_mode)
    return {folder: mode for folder, mode in sorted(modes.items()) if not mode & stat.S_IXOTH}


def is_rule_file(path: str) -> bool:
    return f"/{path}".endswith("/.gitignore")


def rule_files(tree: Tree) -> list[str]:
    """Git follows no link to an ignore file."""
    paths = (f"{folder}.gitignore" for folder in tree.folders)
    return [path for path in paths if path in tree.files and stat.S_ISREG(tree.files[path].mode)]


def was_ignored(workspace: Workspace, tree: Tree, excludes: str, paths: Sequence[str]) -> set[str]:
    """Those of the paths that the ignore files of a stored tree leave out."""
    blobs = {path: tree.files[path].id for path in (rule_files(tree) if paths else ())}
    contents = Store(workspace).read(blobs.values())
    return ignored_by({path: contents[blob] for path, blob in blobs.items()}, excludes, paths)


def ignored_with_rules(
    workspace: Workspace,
    found: TreeScan,
    changed: Mapping[str, bytes | None],
    excludes: str,
    paths: Sequence[str],
) -> set[str]:
    """Return the paths that git would ignore if some ignore files had other contents. None removes one."""
    if not paths:
        return set()
    root = workspace.root
    rules = read_on_disk(workspace, found.tree, set(rule_files(found.tree)) - changed.keys())
    rules |= {path: content for path, content in changed.items() if content is not None}
    # In a sub-folder of a repository, the rules above apply too, and no change here includes them.
    inner = list(takewhile(lambda folder: not (folder / ".git").exists(), (root, *root.parents)))
    inner = inner if found.in_git else []
    names = [f"{folder.name}/" for folder in reversed(inner)]
    prefix = "".join(names)
    # They are written to a temporary folder, and a commit may hold any name.
    rules = {prefix + path: content for path, content in rules.items() if not {"", ".."} & {*path.split("/")}}
    for depth, folder in enumerate(reversed(inner)):
        # Git follows no link to an ignore file.
        with suppress(OSError):
            if not (above := folder.parent / ".gitignore").is_symlink():
                rules["".join(names[:depth]) + ".gitignore"] = above.read_bytes()
    return {path[len(prefix) :] for path in ignored_by(rules, excludes, [prefix + path for path in paths])}
