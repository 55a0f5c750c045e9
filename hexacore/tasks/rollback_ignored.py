"""What a whole-tree rollback does about ignored files: it brings back the missing, and exposes none."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from hexacore.models.checkpoints import Entry, WholeTree
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.coverage import ignored_with_rules, is_rule_file
from hexacore.workspace.files import File, file_state, read_file
from hexacore.workspace.ignored import ignored_files, is_regenerable
from hexacore.workspace.kept_files import MAX_KEPT_FILE_BYTES, outermost_ignored
from hexacore.workspace.paths import Workspace
from hexacore.workspace.repository import read_excludes
from hexacore.workspace.scanning import Scan
from hexacore.workspace.snapshots import stored_tree
from hexacore.workspace.store import Store
from hexacore.workspace.trees import Tree, item_of

_SQLITE_SIDE_FILE = re.compile(r"(.+)-(wal|shm|journal)")
_HEADING = b"# A HexaCore rollback added these lines, so that ignored files stay ignored."


class IgnoredChanges(NamedTuple):
    missing: list[str]
    changed: list[str]


def kept_tree(workspace: Workspace, whole: WholeTree) -> Tree:
    """Return the ignored files that a checkpoint kept."""
    return stored_tree(workspace, whole.kept) if whole.kept else Tree()


def compare_kept(workspace: Workspace, kept: Tree) -> IgnoredChanges:
    """Return which of the kept files are missing from the disk, and which differ."""
    found = IgnoredChanges([], [])
    for name, item in sorted(kept.files.items()):
        path = workspace.root / name
        try:
            if os.path.lexists(path) and path.lstat().st_size > MAX_KEPT_FILE_BYTES:
                found.changed.append(name)
            elif (state := file_state(path)) != item.state:
                (found.changed if state else found.missing).append(name)
        except (OSError, HexaCoreError):
            found.changed.append(name)
    return found


def with_their_databases(chosen: Collection[str], kept: Tree, differing: IgnoredChanges) -> list[str]:
    """Return the files to restore, with SQLite's side files exactly where their database is among them.

    SQLite replays a log that it finds beside a database, and one from another time corrupts it.
    """
    restored = []
    for name in (*differing.missing, *differing.changed):
        side_file = _SQLITE_SIDE_FILE.fullmatch(name)
        leader = side_file[1] if side_file and side_file[1] in kept.files else name
        if leader in chosen:
            restored.append(name)
    return restored


def rules_against_exposure(
    workspace: Workspace, then: Tree, now: Scan, due: dict[str, Entry], once_ignored: Iterable[str]
) -> tuple[dict[str, File], list[str]]:
    """Return the `.gitignore` files that keep every ignored file ignored once `due` is restored.

    Also returns the paths that they had to add. `once_ignored` is what the checkpoint ignored, and that
    will be on disk.
    """
    root, nested = workspace.root, tuple(f"{folder}/" for folder in now.nested)
    private = {file.path for file in ignored_files(root, now.tree)} | set(once_ignored)
    private = {
        name
        for name in private - then.files.keys()
        if not name.startswith(nested) and not _is_regenerable(workspace, name, then)
    }
    rules = _rules_afterwards(workspace, due, private)
    excludes = read_excludes(root) if now.in_git else ""
    contents = {name: file.content if file else None for name, file in rules.items()}
    exposed = private - ignored_with_rules(workspace, now, contents, excludes, sorted(private))

    restored = {name: item_of(entry.before) if entry.before else None for name, entry in due.items()}
    afterwards = now.tree.with_changes({name: restored[name] for name in restored.keys() - private})
    additions: dict[str, set[str]] = defaultdict(set)
    for name in exposed:
        folder = _folder_with_rules(name, (then, now.tree), private)
        additions[folder].add(outermost_ignored(name, afterwards, below=folder))
    files = {}
    for folder, names in additions.items():
        rule_file = f"{folder}.gitignore"
        base = rules[rule_file] if rule_file in rules else read_file(root / rule_file)
        files[rule_file] = _with_lines(base, sorted(name.removeprefix(folder) for name in names))
    return files, sorted(name for names in additions.values() for name in names)


def _is_regenerable(workspace: Workspace, name: str, tree: Tree) -> bool:
    folders = (parent for parent in PurePosixPath(name).parents[:-1] if f"{parent}/" not in tree.folders)
    return is_regenerable(workspace.root / name, is_folder=name.endswith("/")) or any(
        is_regenerable(workspace.root / folder, is_folder=True) for folder in folders
    )


def _rules_afterwards(
    workspace: Workspace, due: dict[str, Entry], private: set[str]
) -> dict[str, File | None]:
    """Return the ignore files that today's tree lacks or the rollback changes. None for one that goes."""
    rules: dict[str, File | None] = {}
    for name in filter(is_rule_file, private):
        with suppress(OSError, HexaCoreError):
            rules[name] = read_file(workspace.root / name)
    states = {name: entry.before for name, entry in due.items() if is_rule_file(name)}
    contents = Store(workspace).read(state.blob for state in states.values() if state)
    for name, state in states.items():
        rules[name] = File(contents[state.blob], state.mode, state.link) if state else None
    return rules


def _folder_with_rules(name: str, trees: Iterable[Tree], private: set[str]) -> str:
    """Return the nearest folder above a path with a `.gitignore` in one of the trees, or else the root."""
    for parent in PurePosixPath(name).parents[:-1]:
        rule_file = f"{parent}/.gitignore"
        if rule_file not in private and any(rule_file in tree.files for tree in trees):
            return f"{parent}/"
    return ""


def _with_lines(base: File | None, names: list[str]) -> File:
    """Return an ignore file with a line added for each name. Git follows no link to an ignore file."""
    old = base.content if base and not base.link else b""
    # A pattern can't hold a line break, but `?` matches one.
    patterns = (re.sub(r"[\r\n]", "?", re.sub(r"[][*?\\ ]", r"\\\g<0>", name)) for name in names)
    lines = [_HEADING, *(b"/" + os.fsencode(pattern) for pattern in patterns), b""]
    separator = b"\n" if old and not old.endswith(b"\n") else b""
    mode = stat.S_IMODE(base.mode) if base and not base.link else 0o644
    return File(old + separator + b"\n".join(lines), mode)
