"""The parts of a change that today's files, as git lists them, do not show."""

import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress

from hexacore.judge import roles
from hexacore.judge.changed_file import LARGEST_FILE
from hexacore.models.findings import FileChange, Finding
from hexacore.tasks.checks.dependents import package_name
from hexacore.tasks.verify.commits import Earlier
from hexacore.workspace.checkpoints.scanning import TreeScan
from hexacore.workspace.checkpoints.snapshot_limits import ignored_with_rules, is_rule_file, left_out
from hexacore.workspace.checkpoints.trees import Tree, blob_id
from hexacore.workspace.paths import Workspace


def ignored_earlier(
    workspace: Workspace, found: TreeScan, earlier: Mapping[str, Earlier], excludes: str, paths: Sequence[str]
) -> set[str]:
    """Those of the paths that the base's ignore files leave out. `earlier` is what differs from the base."""
    rules = {path: old.content if old.item else None for path, old in earlier.items() if is_rule_file(path)}
    return ignored_with_rules(workspace, found, rules, excludes, paths)


def newly_ignored(
    workspace: Workspace, found: TreeScan, earlier: Mapping[str, Earlier], excludes: str, known: Sequence[str]
) -> list[FileChange]:
    """Tests and settings beside the tree's files that only a new rule hides. A runner still loads them."""
    names = {name for name in left_out(workspace, found.tree).ignored if not name.endswith("/")}
    names -= {*known, *earlier}
    names -= ignored_earlier(workspace, found, earlier, excludes, sorted(names))
    changes = []
    for name, role in roles(workspace, sorted(names)).items():
        with suppress(OSError):
            status = os.lstat(path := workspace.root / name)
            is_readable = stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_FILE
            if is_readable and role in ("test", "fixture", "settings") and not is_rule_file(name):
                changes.append(FileChange(name, None, path.read_bytes()))
    return changes


def uncompared(workspace: Workspace, now: Tree, earlier: Mapping[str, Earlier]) -> list[Finding]:
    """A changed file with a side that can't be read may hold anything."""
    unread = [
        path for path, one in earlier.items() if one.item and not (now.is_stored(path) and one.is_known)
    ]
    return [
        Finding(
            id=blob_id(ascii((path, earlier[path].item, now.files.get(path))).encode())[:12],
            kind="check_config_changed" if role == "settings" else "test_changed",
            file=path,
            line=1,
            message=f"{path} changed and could not be judged, as it is too large or unreadable, here or in "
            "the base; mend that, or have the user review the change.",
        )
        for path, role in (roles(workspace, unread) if unread else {}).items()
        if role not in ("docs", "other")
    ]


def has_lost_a_package(changes: Sequence[FileChange]) -> bool:
    """A package was deleted, moved or renamed, so that no manifest tells any more who used it."""
    return any(
        package_name(one.path, one.before) not in (None, package_name(one.path, one.after)) for one in changes
    )
