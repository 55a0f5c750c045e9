"""From what a runner left behind to a check that is safe to show and to store."""

import os
import re
import shlex
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from hexacore.languages.base.project import Invocation
from hexacore.models.checks import Check, CheckName
from hexacore.models.stacks import Command
from hexacore.parsers.reports import parser_for
from hexacore.parsers.reports.base import ParsedReport, RunnerOutput, UnreadableReportError
from hexacore.tasks.checks.commands import log_lines, log_tail
from hexacore.tasks.checks.locate import Locator
from hexacore.tasks.checks.verdict import judge
from hexacore.workspace.checkout import Checkout
from hexacore.workspace.masking import Masker
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import Finished, MissingProgramError

_FAIL_FAST = re.compile(r"--?(bail|fail-?fast|stop-on-\w+|max-failures)(?!=(0|false)$)(=.*)?")


def read_outcome(
    invocation: Invocation,
    name: CheckName,
    command: Command,
    finished: Finished,
    reports: list[Path],
    log: Path,
) -> Check:
    project, tail = invocation.project, log_tail(log)
    complaint = command.missing and re.search(command.missing, tail, re.MULTILINE)
    if complaint and finished.exit_code and not reports:
        raise MissingProgramError(f"The tool is not installed: {complaint[0].strip().rstrip('.')}.")
    with ExitStack() as files:
        output = RunnerOutput(
            exit_code=finished.exit_code,
            reports=[files.enter_context(path.open("rb")) for path in reports],
            lines=partial(log_lines, log),
            locate=Locator(Workspace(project.root), project, invocation.host),
            root=str(project.path),
            pattern=command.pattern,
            variables=invocation.variables,
        )
        try:
            report = parser_for(command.report)(output)
        except UnreadableReportError as error:
            report = ParsedReport()
            if not finished.timed_out:
                message = f"The {command.report} report can't be read: {error}. The last output:\n{tail}"
                report.add_failure(name, message, output.place(output.frames(tail)))
    if report.outcomes and report.failures and not finished.timed_out:
        is_fail_fast = any(map(_FAIL_FAST.fullmatch, invocation.argv))
        if finished.exit_code < 0 or is_fail_fast or project.holds(command.stops_early):
            report.cut_short()
    check = Check(
        stack=project.stack,
        dir=project.dir,
        check=name,
        status="failed",
        command=shlex.join(invocation.argv).replace(f"{project.path}{os.sep}", ""),
        duration_ms=finished.duration_ms,
        scope=invocation.scopes,
    )
    return judge(check, command, finished, output, report, tail)


def as_in_workspace(check: Check, checkout: Checkout) -> Check:
    """Replace a scratch copy's paths in a check's texts with the workspace's."""
    rewrite = checkout.to_workspace
    check.command = rewrite(check.command)
    check.skip_reason = check.skip_reason and rewrite(check.skip_reason)
    for failure in check.failures:
        failure.test_name, failure.error_message = rewrite(failure.test_name), rewrite(failure.error_message)
    check.outcomes = {rewrite(name): status for name, status in check.outcomes.items()}
    return check


def masked(check: Check, mask: Masker) -> Check:
    """Mask a check as it is made, so that baselines and other runs are compared with the same test names."""
    check.command = mask(check.command)
    check.skip_reason = check.skip_reason and mask(check.skip_reason)
    for failure in check.failures:
        failure.test_name, failure.error_message = (
            mask.test_name(failure.test_name),
            mask(failure.error_message),
        )
    if mask(names := "\n".join(check.outcomes)) != names:
        renamed = ParsedReport()
        for name, status in check.outcomes.items():
            renamed.add_test(mask.test_name(name), status)
        check.outcomes = renamed.outcomes
    return check
