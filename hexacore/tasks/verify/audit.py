"""Which of the audit's errors the change has brought."""

import json
import shutil
import stat
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hexacore import __version__
from hexacore.audit.baseline import Key, keys_of
from hexacore.audit.report import audit
from hexacore.audit.rules import AuditFinding
from hexacore.audit.scans import MOST_BYTES
from hexacore.models.audit import Violation
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.tasks.verify.tree_diff import TreeDiff
from hexacore.workspace.checkpoints.scanning import is_setting
from hexacore.workspace.checkpoints.snapshot_limits import is_rule_file
from hexacore.workspace.checkpoints.trees import Tree
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state.cache_files import keep_newest, salted_name

_KEPT = 20


def violations_since(context: Context, tree: Tree, comparison: TreeDiff) -> list[Violation]:
    """The errors, new ones first, and the warnings in the files that changed."""
    changed = set(comparison.paths)
    found = [one for one in audit(context).violations if one.severity == "error" or one.file in changed]
    doubtful = [one for one in found if one.severity == "error" and one.origin != "preexisting"]
    if comparison.earlier_tree is None or not doubtful:
        known: set[Key] = set()
    elif changes := [one for one in comparison.changes if not is_setting(one.path)]:
        known = _with_moves(_earlier_errors(context, tree, comparison.earlier_tree, changes), changes)
    else:
        known = {key for one in doubtful for key in _keys(one)}
    for one in doubtful:
        one.origin = "preexisting" if known.issuperset(_keys(one)) else "new"
    return sorted(found, key=lambda one: (one.origin == "preexisting", one.severity))


def _keys(one: Violation) -> list[Key]:
    return keys_of(AuditFinding(one.rule, one.severity, one.file, one.line, one.target, one.message))


def _with_moves(known: set[Key], changes: list[FileChange]) -> set[Key]:
    """A file that was renamed, and not edited, keeps its old errors."""
    arrived = {one.after: one.path for one in changes if one.before is None and one.after}
    moved = {one.path: arrived[one.before] for one in changes if one.after is None and one.before in arrived}
    return known | {(rule, moved.get(file, file), moved.get(target, target)) for rule, file, target in known}


def _earlier_errors(context: Context, tree: Tree, earlier_tree: str, changes: list[FileChange]) -> set[Key]:
    """Those of the earlier code by today's settings, so that a new rule does not make old code new."""
    workspace = context.workspace
    settings = sorted((path, item) for path, item in tree.files.items() if is_setting(path))
    place = ("cache", "earlier-audits", f"{salted_name(workspace, __version__, earlier_tree, settings)}.json")
    with suppress(OSError, ValueError, TypeError):
        return {
            (rule, file, target) for rule, file, target in json.loads(workspace.state(*place).read_bytes())
        }
    context.progress("Auditing the earlier tree")
    with tempfile.TemporaryDirectory(prefix="hexacore-") as folder:
        copy = Workspace(Path(folder).resolve() / workspace.root.name, read_only=True)
        _write_earlier(context, copy, tree, changes)
        errors = [
            one for one in audit(replace(context, workspace=copy)).violations if one.severity == "error"
        ]
    keys = {key for one in errors for key in _keys(one)}
    write_atomically(path := workspace.local(*place), json.dumps(sorted(keys)).encode())
    keep_newest(path.parent, _KEPT)
    return keys


def _write_earlier(context: Context, copy: Workspace, tree: Tree, changes: list[FileChange]) -> None:
    before = {one.path: one.before for one in changes}
    unchanged = [path for path, item in tree.files.items() if stat.S_ISREG(item.mode) and path not in before]
    copy.root.mkdir()
    for name in [*unchanged, *(path for path, content in before.items() if content is not None)]:
        context.raise_if_stopped()
        # Every file here counts, also one that is tracked in spite of a rule.
        if is_rule_file(name):
            continue
        with suppress(OSError, HexaCoreError):
            source, target = context.workspace.resolve(name), copy.resolve(name)
            target.parent.mkdir(parents=True, exist_ok=True)
            if name in before or source.stat().st_size > MOST_BYTES:
                target.write_bytes(before.get(name) or b"")
            else:
                shutil.copyfile(source, target)
