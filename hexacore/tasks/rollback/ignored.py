"""What a rollback does about the files that git ignores.

It brings back those that are missing. And it exposes none to `git add` by restoring an older `.gitignore`.
"""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hexacore.models.checkpoints import Entry, WholeTree
from hexacore.models.errors import HexaCoreError
from hexacore.models.text import name_paths
from hexacore.workspace.checkpoints.changes import ChangeSet
from hexacore.workspace.checkpoints.files import FileContent, file_state, read_file
from hexacore.workspace.checkpoints.ignored import MAX_KEPT_FILE_BYTES, outermost_ignored
from hexacore.workspace.checkpoints.scanning import TreeScan
from hexacore.workspace.checkpoints.snapshot_limits import ignored_with_rules, is_rule_file
from hexacore.workspace.checkpoints.snapshots import stored_tree
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.checkpoints.trees import Tree, item_of
from hexacore.workspace.git import read_excludes
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.tool_folders import is_regenerable

_HEADING = b"# A HexaCore rollback added these lines, so that ignored files stay ignored."


class RollbackPlan(NamedTuple):
    """The changes that a rollback takes back."""

    entries: dict[str, Entry]
    """Each path is to get its `before`, and is deleted if that is None."""
    rule_files: dict[str, FileContent]
    """The `.gitignore` files to write in place of the recorded ones."""
    advice: list[str]

    @property
    def restored(self) -> list[str]:
        return [name for name, entry in self.entries.items() if entry.before]

    @property
    def deleted(self) -> list[str]:
        return [name for name, entry in self.entries.items() if not entry.before]

    def stage(self, changes: ChangeSet) -> None:
        for name, entry in self.entries.items():
            changes.put(name, self.rule_files.get(name, entry.before), is_ignored=entry.ignored)


class IgnoredChanges(NamedTuple):
    """How the ignored files that a checkpoint kept differ from those on disk."""

    missing: list[str]
    """What a rollback brings back unasked."""
    changed: list[str]
    """What it restores only if `paths` names it."""


def kept_tree(workspace: Workspace, whole: WholeTree, then: Tree) -> Tree:
    """Return the ignored files that a checkpoint kept, with the side files of the databases among them."""
    kept = stored_tree(workspace, whole.kept) if whole.kept else Tree()
    return kept.with_changes(
        {name: then.files[name] for name in side_files(kept.files) if name in then.files}
    )


def side_files(databases: Iterable[str]) -> list[str]:
    """Return the names of the files that SQLite keeps beside these."""
    return [f"{name}-{suffix}" for name in databases for suffix in ("wal", "shm", "journal")]


def is_record(name: str) -> bool:
    """Return whether a path is one of HexaCore's own records, such as a plan."""
    return name.startswith(f"{STATE_DIR}/")


def compare_kept(workspace: Workspace, kept: Tree) -> IgnoredChanges:
    """Return which of the kept files are missing from the disk, and which differ."""
    found, root = IgnoredChanges([], []), workspace.root
    for name in sorted(kept.files.keys() - set(side_files(kept.files))):
        if is_record(name):
            # Records move on with the work. Only a folder that is gone as a whole is surely a loss.
            if not os.path.lexists(root / name):
                is_swept = not os.path.lexists(root.joinpath(*name.split("/")[:2]))
                (found.missing if is_swept else found.changed).append(name)
        elif not os.path.lexists(root / name):
            found.missing.append(name)
        elif any(_differs(root, kept, part) for part in (name, f"{name}-wal", f"{name}-journal")):
            found.changed.append(name)
    return found


def _differs(root: Path, kept: Tree, name: str) -> bool:
    if name not in kept.files:
        return os.path.isfile(root / name) and os.path.getsize(root / name) > 0
    try:
        is_too_large = os.lstat(root / name).st_size > MAX_KEPT_FILE_BYTES
        return is_too_large or file_state(root / name) != kept.files[name].state
    except (OSError, HexaCoreError):
        return True


def restoring_entries(workspace: Workspace, kept: Tree, names: Collection[str]) -> dict[str, Entry]:
    """Return the changes that restore these kept files, and put each database's side files as they were.

    SQLite replays a log that it finds beside a database, and one from another time corrupts it.
    """
    entries = {}
    beside = [
        name for name in side_files(names) if name in kept.files or os.path.lexists(workspace.root / name)
    ]
    for name in (*names, *beside):
        before = kept.files[name].state if name in kept.files else None
        entry = Entry(before=before, after=file_state(workspace.root / name), ignored=not is_record(name))
        if entry.before != entry.after:
            entries[name] = entry
    return entries


def plan_without_exposure(
    workspace: Workspace, then: Tree, now: TreeScan, entries: dict[str, Entry], ignored: Iterable[str]
) -> RollbackPlan:
    """Return a plan that takes back `entries`, and adds the rules that keep the `ignored` files ignored."""
    private = _worth_hiding(workspace, then, now, entries, ignored)
    rules = _rules_afterwards(workspace, entries, private)
    exposed = _exposed(workspace, now, rules, private)
    additions = _paths_to_ignore(then, now.tree, entries, exposed, private)
    entries, rule_files = dict(entries), {}
    for folder, paths in additions.items():
        name = f"{folder}.gitignore"
        base = rules[name] if name in rules else read_file(workspace.root / name)
        rule_files[name] = _with_lines(base, sorted(path.removeprefix(folder) for path in paths))
        entries[name] = Entry(before=rule_files[name].state, after=file_state(workspace.root / name))
        if entries[name].before == entries[name].after:
            del entries[name]
    added = name_paths(sorted(path for paths in additions.values() for path in paths))
    advice = f"Going back would expose {added} to `git add`, so a .gitignore gets a line for each."
    return RollbackPlan(dict(sorted(entries.items())), rule_files, [advice] if additions else [])


def _worth_hiding(
    workspace: Workspace, then: Tree, now: TreeScan, entries: dict[str, Entry], ignored: Iterable[str]
) -> set[str]:
    """Return the ignored files that outlast the rollback and may be private, unlike a cache."""
    nested = tuple(f"{folder}/" for folder in now.nested)
    deleted = {name for name, entry in entries.items() if not entry.before}
    return {
        name
        for name in set(ignored) - then.files.keys() - deleted
        if not (name.startswith(nested) or is_record(name) or _is_regenerable(workspace, name, then))
    }


def _exposed(
    workspace: Workspace, now: TreeScan, rules: dict[str, FileContent | None], private: set[str]
) -> set[str]:
    """Return the private files that git would not ignore once the ignore files are `rules`."""
    excludes = read_excludes(workspace.root) if now.in_git else ""
    contents = {name: file.content if file else None for name, file in rules.items()}
    return private - ignored_with_rules(workspace, now, contents, excludes, sorted(private))


def _paths_to_ignore(
    then: Tree, now: Tree, entries: dict[str, Entry], exposed: set[str], private: set[str]
) -> dict[str, set[str]]:
    """Return the fewest paths that cover the exposed files, by the folder whose `.gitignore` gets them."""
    restored = {name: item_of(entry.before) if entry.before else None for name, entry in entries.items()}
    afterwards = now.with_changes({name: restored[name] for name in restored.keys() - private})
    additions: dict[str, set[str]] = defaultdict(set)
    for name in exposed:
        folder = _folder_with_rules(name, (then, now), private)
        additions[folder].add(outermost_ignored(name, afterwards, below=folder))
    return additions


def _is_regenerable(workspace: Workspace, name: str, tree: Tree) -> bool:
    """Return whether a path is regenerable, or lies in an ignored folder that is."""
    path = PurePosixPath(name)
    parts = [*(folder for folder in reversed(path.parents[:-1]) if f"{folder}/" not in tree.folders), path]
    return any(
        is_regenerable(
            workspace.root / part, is_folder=part != path or name[-1] == "/", is_among_data=depth > 0
        )
        for depth, part in enumerate(parts)
    )


def _rules_afterwards(
    workspace: Workspace, entries: dict[str, Entry], private: set[str]
) -> dict[str, FileContent | None]:
    """Return the ignore files that today's tree lacks or the rollback changes. None for one that goes."""
    rules: dict[str, FileContent | None] = {}
    for name in filter(is_rule_file, private):
        with suppress(OSError, HexaCoreError):
            rules[name] = read_file(workspace.root / name)
    states = {name: entry.before for name, entry in entries.items() if is_rule_file(name)}
    contents = Store(workspace).read(state.blob for state in states.values() if state)
    for name, state in states.items():
        rules[name] = FileContent(contents[state.blob], state.mode, state.link) if state else None
    return rules


def _folder_with_rules(name: str, trees: Iterable[Tree], private: set[str]) -> str:
    """Return the nearest folder above a path with a `.gitignore` in one of the trees, or else the root."""
    for parent in PurePosixPath(name).parents[:-1]:
        rule_file = f"{parent}/.gitignore"
        if rule_file not in private and any(rule_file in tree.files for tree in trees):
            return f"{parent}/"
    return ""


def _with_lines(base: FileContent | None, names: list[str]) -> FileContent:
    """Return an ignore file with a line added for each name. Git follows no link to an ignore file."""
    old = base.content if base and not base.link else b""
    # A pattern can't hold a line break, but `?` matches one.
    patterns = (re.sub(r"[\r\n]", "?", re.sub(r"[][*?\\ ]", r"\\\g<0>", name)) for name in names)
    lines = [_HEADING, *(b"/" + os.fsencode(pattern) for pattern in patterns), b""]
    separator = b"\n" if old and not old.endswith(b"\n") else b""
    mode = stat.S_IMODE(base.mode) if base and not base.link else 0o644
    return FileContent(old + separator + b"\n".join(lines), mode)
