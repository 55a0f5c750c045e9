"""The task `judge`: finding what a change does to the tests and checks, without running anything."""

import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress

from hexacore.judge import findings_in, read_work, roles
from hexacore.judge.judged_change import LocatedCase
from hexacore.models.findings import FileChange, Finding
from hexacore.models.verification import ChangedTest
from hexacore.parsers.syntax import LARGEST_TEXT
from hexacore.tasks.context import StepContext
from hexacore.tasks.steps import Outcome
from hexacore.tasks.verify.commits import EarlierFile
from hexacore.tasks.verify.local_settings import ignored_earlier
from hexacore.tasks.verify.state import Verification
from hexacore.workspace.checkpoints.snapshot_limits import is_rule_file, left_out
from hexacore.workspace.checkpoints.trees import Tree, blob_id
from hexacore.workspace.paths import Workspace


def judge_change(step: StepContext[Verification]) -> Outcome:
    state = step.state
    hidden = _newly_ignored(state) if state.request.base.label else []
    work = state.work = read_work(step.context, [*state.diff.changes, *hidden])
    findings = findings_in(work)
    edited = [new for old, new in work.pairs.items() if old.case.digest != new.case.digest]
    state.evidence.tests_added, state.evidence.tests_changed = _tests(work.added_cases), _tests(edited)
    if not {change.path for change in hidden}.isdisjoint(finding.file for finding in findings):
        state.is_about_the_tree = False
    findings += _unreadable_changes(state.workspace, state.request.scan.tree, state.diff.earlier)
    return Outcome(f"{len(findings)} findings.", findings=findings)


def _tests(cases: Iterable[LocatedCase]) -> list[ChangedTest]:
    tests = sorted((test.file.path, test.case.line, test.case.name) for test in cases if test.case.is_test)
    return [ChangedTest(file=path, line=line, name=name) for path, line, name in tests]


def _newly_ignored(state: Verification) -> list[FileChange]:
    """Return the tests and settings that only a new ignore rule hides. A runner still loads them."""
    workspace, scan, earlier = state.workspace, state.request.scan, state.diff.earlier
    whole = state.request.base.whole
    names = {name for name in left_out(workspace, scan.tree).ignored if not name.endswith("/")}
    names -= {*(whole.ignored if whole else ()), *earlier}
    names -= ignored_earlier(workspace, scan, earlier, whole.excludes if whole else "", sorted(names))
    changes = []
    for name, role in roles(workspace, sorted(names)).items():
        if role in ("test", "fixture", "settings") and not is_rule_file(name):
            changes += _as_new_file(workspace, name)
    return changes


def _as_new_file(workspace: Workspace, name: str) -> list[FileChange]:
    with suppress(OSError):
        status = os.lstat(path := workspace.root / name)
        if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_TEXT:
            return [FileChange(name, None, path.read_bytes())]
    return []


def _unreadable_changes(workspace: Workspace, now: Tree, earlier: Mapping[str, EarlierFile]) -> list[Finding]:
    """Return a finding for each changed file with a side that can't be read, since it may hold anything."""
    unread = [
        path for path, old in earlier.items() if old.item and not (now.is_stored(path) and old.is_known)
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
