"""Writing the baseline: the violations and failures that a team accepts for now."""

import os
from collections.abc import Sequence, Set

from hexacore.audit.baseline import BASELINE_FILE
from hexacore.audit.baseline_approval import entries_of, read_document, with_approval
from hexacore.audit.report import accept_violations
from hexacore.audit.settings import load_settings
from hexacore.judge import roles
from hexacore.models.approval import Approval
from hexacore.models.audit import BaselineResult, KnownFailure
from hexacore.models.checks import Check, CheckName
from hexacore.parsers.reports import REPORT_FORMATS
from hexacore.tasks.checks.baseline import (
    accepted_failures,
    accepting_entries,
    failed_tests,
    owner_of,
    ran_to_its_end,
)
from hexacore.tasks.checks.check_steps import ProjectCheck, run_checks
from hexacore.workspace.approver import new_approval
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.context import Context
from hexacore.workspace.git import GitError, git
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, detect_projects
from hexacore.workspace.runs import LiveRun


def write_baseline(
    context: Context,
    run: LiveRun | None = None,
    checks: Sequence[CheckName] = ("test",),
    *,
    checkpoint_id: str | None = None,
    is_first: bool = False,
) -> BaselineResult:
    """Accept today's violations and failures, in a checkpoint of its own or the one that is named.

    They count as approved if a person asked at a terminal, or if this is `init`'s first, of committed code.
    """
    workspace = context.workspace
    # A mistake in it should not come up only after the suites have run.
    load_settings(workspace)
    projects = detect_projects(workspace)
    present = {(project.dir, project.stack) for project in projects}
    # An entry stays if its check is not run, or gives no answer.
    failures = {entry for entry in accepted_failures(workspace) if entry[:2] in present}
    steps = {
        f"{name}:{project.stack}:{project.dir}": ProjectCheck.of(project, name)
        for project in projects
        for name in checks
    }
    results, _ = run_checks(context, run, steps, for_baseline=True)
    not_recorded = []
    for target, check in zip(steps.values(), results, strict=True):
        if cause := _accept(failures, target.project, check):
            not_recorded.append(f"{check.check} in {check.dir} ({check.stack}) {cause}")
    earlier = set(entries_of(read_document(workspace)))
    result = accept_violations(context, failures=failures, checkpoint_id=checkpoint_id)
    approval = None
    if context.at_terminal or (is_first and not _has_uncommitted_code(workspace)):
        approval = new_approval(workspace, "terminal" if context.at_terminal else "init")
    _record_approval(context, earlier, approval, result.checkpoint_id)
    entries = [entry.to_json() for entry in sorted(failures)]
    return BaselineResult(**dict(result), failures=entries, next_actions=not_recorded)


def _has_uncommitted_code(workspace: Workspace) -> bool:
    """Return whether tracked code has been edited, so that the failures may be the editor's own."""
    try:
        names = git("diff", "--name-only", "--relative", "-z", "HEAD", "--", cwd=workspace.root)
    except GitError:
        return False
    changed = roles(workspace, filter(None, os.fsdecode(names).split("\0")))
    return not {"source", "test", "fixture"}.isdisjoint(changed.values())


def _record_approval(
    context: Context, earlier: Set[str], approval: Approval | None, checkpoint_id: str | None
) -> None:
    if content := with_approval(context.workspace, earlier, approval):
        with changing(context) as changes:
            changes.write(BASELINE_FILE, content)
            changes.commit("Write the baseline", checkpoint_id=checkpoint_id)


def _accept(failures: set[KnownFailure], project: Project, check: Check) -> str | None:
    """Bring one check's entries in `failures` up to date. Return why not all could be accepted, if so."""
    if check.status == "skipped":
        return f"was skipped: {check.skip_reason}"
    if check.failures and not _reports_every_failure(project, check):
        return "stops at errors, so accepting them would hide new ones."
    entries = list(accepting_entries(check))
    is_complete = all(entries) and ran_to_its_end(check)
    if is_complete:
        failures -= {entry for entry in failures if entry[:3] == owner_of(check)}
    failures.update(*entries, failed_tests(check) if all(entries) else ())
    return None if is_complete else _why_it_stays_red(check, entries)


def _reports_every_failure(project: Project, check: Check) -> bool:
    if check.runs_tests:
        return True
    commands = project.settings.checks[check.check].commands()
    return check.check != "build" and any(
        REPORT_FORMATS[command.report].lists_all_findings for command in commands
    )


def _why_it_stays_red(check: Check, entries: list[list[KnownFailure]]) -> str:
    cause = "too many failures"
    for failure, accepting in zip(check.failures, entries, strict=True):
        if not accepting:
            cause = f"{failure.test_name}: {failure.error_message.splitlines()[0]:.200}"
            break
    return (
        "stays red, as only a finished test or a linter's finding can be accepted, and never "
        f"a compile error, crash, time-out or early stop ({cause}); see {check.log_file}."
    )
