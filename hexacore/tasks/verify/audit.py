"""The task `audit` of a verification: which of the audit's errors the change has brought."""

import json
import shutil
import stat
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from hexacore import __version__
from hexacore.audit.baseline import Key, keys_of
from hexacore.audit.report import audit
from hexacore.audit.rules import AuditFinding
from hexacore.models.audit import LENGTH, Violation
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.parsers.syntax import LARGEST_TEXT
from hexacore.tasks.context import StepContext
from hexacore.tasks.steps import Outcome
from hexacore.tasks.verify.state import Verification
from hexacore.tasks.verify.tree_diff import TreeDiff
from hexacore.workspace.checkpoints.scanning import is_setting
from hexacore.workspace.checkpoints.snapshot_limits import is_rule_file
from hexacore.workspace.checkpoints.trees import Tree
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state.cache_files import keep_newest, salted_name

_KEPT = 20


def audit_change(step: StepContext[Verification]) -> Outcome:
    state = step.state
    violations = state.evidence.violations = _violations(step.context, state.request.scan.tree, state.diff)
    new = [found for found in violations if found.severity == "error" and found.origin == "new"]
    if not new:
        return Outcome("No new errors.")
    advice = f"Fix the audit's new errors, starting at {new[0].file}:{new[0].line}."
    return Outcome(f"{len(new)} new errors.", green=False, advice=[advice])


def _violations(context: Context, tree: Tree, diff: TreeDiff) -> list[Violation]:
    """Return the errors, new ones first, and the warnings in the files that changed."""
    changed = set(diff.paths)
    found = [
        entry for entry in audit(context).violations if entry.severity == "error" or entry.file in changed
    ]
    doubtful = [entry for entry in found if entry.severity == "error" and entry.origin != "preexisting"]
    known = _known_at_base(context, tree, diff, doubtful)
    for violation in doubtful:
        violation.origin = "preexisting" if known.issuperset(_keys([violation])) else "new"
    return sorted(found, key=lambda entry: (entry.origin == "preexisting", entry.severity))


def _known_at_base(context: Context, tree: Tree, diff: TreeDiff, errors: list[Violation]) -> set[Key]:
    if diff.earlier_tree is None or not errors:
        return set()
    if changes := [change for change in diff.changes if not is_setting(change.path)]:
        return _with_moves(_earlier_errors(context, tree, diff.earlier_tree, changes), changes)
    return _keys(errors)


def _keys(violations: Iterable[Violation]) -> set[Key]:
    keys: set[Key] = set()
    for found in violations:
        finding = AuditFinding(
            found.rule, found.severity, found.file, found.line, found.target, found.message
        )
        keys.update(keys_of(finding))
    return keys


def _with_moves(known: set[Key], changes: list[FileChange]) -> set[Key]:
    """Add the keys that old errors have after their files were renamed or split."""
    heirs = _heirs({path for _, file, target in known for path in (file, target)}, changes)
    return {
        (rule, new_file, new_target)
        for rule, file, target in known
        for new_file, new_target in product([file, *heirs[file]], [target, *heirs[target]])
    }


def _heirs(paths: set[str], changes: list[FileChange]) -> defaultdict[str, list[str]]:
    """Return, for each of these files, the new files that consist mostly of lines which it has lost."""
    losers: defaultdict[bytes, list[str]] = defaultdict(list)
    for change in changes:
        for line in _lines(change.before) - _lines(change.after) if change.path in paths else ():
            losers[line].append(change.path)
    heirs = defaultdict(list)
    for change in changes:
        lines = _lines(change.after) if change.before is None else set()
        for path, taken in Counter(path for line in lines for path in losers.get(line, ())).items():
            if taken >= len(lines) / 2:
                heirs[path].append(change.path)
    return heirs


def _lines(content: bytes | None) -> set[bytes]:
    return {line.strip() for line in (content or b"").splitlines()} - {b""}


def _earlier_errors(context: Context, tree: Tree, earlier_tree: str, changes: list[FileChange]) -> set[Key]:
    """Audit the earlier code by today's settings, so that a new rule does not make old errors new."""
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
        violations = audit(replace(context, workspace=copy)).violations
    # Outside a slice a long file is only a warning, and moving it into one makes it no longer.
    keys = _keys(found for found in violations if found.severity == "error" or found.rule == LENGTH)
    write_atomically(path := workspace.local(*place), json.dumps(sorted(keys)).encode())
    keep_newest(path.parent, _KEPT)
    return keys


def _write_earlier(context: Context, copy: Workspace, tree: Tree, changes: list[FileChange]) -> None:
    before = {change.path: change.before for change in changes}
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
            if name in before or source.stat().st_size > LARGEST_TEXT:
                target.write_bytes(before.get(name) or b"")
            else:
                shutil.copyfile(source, target)
