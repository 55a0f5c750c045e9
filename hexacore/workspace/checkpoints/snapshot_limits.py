"""What a snapshot leaves out: large files, empty folders, and what the ignore rules match."""

import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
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


class LeftOutPaths(NamedTuple):
    folders: list[str]
    """The empty ones, and those that hold only ignored files."""
    ignored: list[str]
    """Files, and with a closing `/` the folders that are ignored as a whole, as far as that shows."""


def entries_between(before: Tree, after: Tree) -> dict[str, Entry]:
    """Return the change of each path that differs, less those whose content is not stored."""
    old, new = before.files, after.files
    return {
        path: Entry(
            before=old[path].state if path in old else None, after=new[path].state if path in new else None
        )
        for path in before.differing_stored(after)
    }


def unstored(tree: Tree) -> list[str]:
    """Return the files that are too large or unreadable, whose content no snapshot has."""
    return sorted(path for path, item in tree.files.items() if item.mode == UNSTORED)


def left_out(workspace: Workspace, tree: Tree) -> LeftOutPaths:
    """Return what stands in a tree's folders and is not part of it."""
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
    return LeftOutPaths(sorted(folders), sorted(ignored))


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
    """Return a tree's `.gitignore` files. Links don't count, since git does not follow them."""
    paths = (f"{folder}.gitignore" for folder in tree.folders)
    return [path for path in paths if path in tree.files and stat.S_ISREG(tree.files[path].mode)]


def was_ignored(workspace: Workspace, tree: Tree, excludes: str, paths: Sequence[str]) -> set[str]:
    """Return those of the paths that the ignore files of a stored tree leave out."""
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
    rules = read_on_disk(workspace, found.tree, set(rule_files(found.tree)) - changed.keys())
    rules |= {path: content for path, content in changed.items() if content is not None}
    # In a sub-folder of a repository, the rules above apply too, and no change here includes them.
    prefix, all_rules = _rules_above(workspace.root) if found.in_git else ("", {})
    for path, content in rules.items():
        # They are written to a temporary folder, and a commit may hold any name.
        if not {"", ".."}.intersection(path.split("/")):
            all_rules[prefix + path] = content
    ignored = ignored_by(all_rules, excludes, [prefix + path for path in paths])
    return {path.removeprefix(prefix) for path in ignored}


def _rules_above(root: Path) -> tuple[str, dict[str, bytes]]:
    """Return the workspace's place in its repository, and the ignore files on the way down to it."""
    prefix, rules = "", {}
    below_top = list(takewhile(lambda folder: not (folder / ".git").exists(), (root, *root.parents)))
    for folder in reversed(below_top):
        with suppress(OSError):
            if not (above := folder.parent / ".gitignore").is_symlink():  # Git follows no such link.
                rules[f"{prefix}.gitignore"] = above.read_bytes()
        prefix += f"{folder.name}/"
    return prefix, rules
