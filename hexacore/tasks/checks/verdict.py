"""From a command's exit code, report and log to the result of a check. What was not verified never passes."""

import os
import re
import shlex
import signal
from collections import Counter, defaultdict
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from urllib.request import url2pathname

from hexacore.languages.base.project import Host, Invocation
from hexacore.models.checks import Check, CheckName, TestStatus
from hexacore.models.stacks import Command
from hexacore.parsers.reports import REPORT_FORMATS, parser_for
from hexacore.parsers.reports.base import ParsedReport, RunnerOutput, UnreadableReportError
from hexacore.tasks.checks.commands import check_kind, log_lines, log_tail
from hexacore.workspace.checkout import Checkout
from hexacore.workspace.masking import Masker
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.processes import Finished, MissingProgramError
from hexacore.workspace.projects import Project
from hexacore.workspace.tool_folders import tool_folders

_FAIL_FAST = re.compile(r"--?(bail|fail-?fast|stop-on-\w+|max-failures)(?!=(0|false)$)(=.*)?")
_KILLED_FROM_OUTSIDE = (-signal.SIGTERM, -9)


def read_outcome(
    invocation: Invocation,
    name: CheckName,
    command: Command,
    finished: Finished,
    reports: list[Path],
    log: Path,
) -> Check:
    """Return the result of a command that has run. Raise MissingProgramError if its tool is not installed."""
    project, tail = invocation.project, log_tail(log)
    complaint = command.missing and re.search(command.missing, tail, re.MULTILINE)
    if complaint and finished.exit_code and not reports:
        raise MissingProgramError(f"The tool is not installed: {complaint[0].strip().rstrip('.')}.")
    with ExitStack() as files:
        output = RunnerOutput(
            exit_code=finished.exit_code,
            reports=[files.enter_context(path.open("rb")) for path in reports],
            lines=partial(log_lines, log),
            locate=_FileLocator(Workspace(project.root), project, invocation.host),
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
    has_failed_tests = report.outcomes and report.failures and not finished.timed_out
    if has_failed_tests and _has_stopped_early(invocation, command, finished):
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
    return _decide(check, command, finished, output, report, tail)


def _has_stopped_early(invocation: Invocation, command: Command, finished: Finished) -> bool:
    """Return whether a run that failed may have left tests out."""
    is_fail_fast = any(map(_FAIL_FAST.fullmatch, invocation.argv))
    return finished.exit_code < 0 or is_fail_fast or invocation.project.holds(command.stops_early)


def _decide(
    check: Check, command: Command, finished: Finished, output: RunnerOutput, report: ParsedReport, tail: str
) -> Check:
    """Fill in a check from its report. It comes in as failed, and stays so unless nothing went wrong."""
    counts = Counter(report.outcomes.values())
    was_empty = finished.exit_code in command.empty_exit_codes or (report.is_empty and not finished.exit_code)
    if finished.timed_out:
        check.timed_out = True
        message = f"Timed out after {command.timeout:g} s and was ended. Its last output:\n{tail}"
        report.add_failure("timeout", message)
    elif not report.failures and (counts["failed"] or (finished.exit_code and not was_empty)):
        check.interrupted = finished.exit_code in _KILLED_FROM_OUTSIDE
        message = (
            f"The command exited with {finished.exit_code} and reported no failure. Its last output:\n{tail}"
        )
        report.add_failure(check.check, message, output.place(output.frames(tail)))
    elif not report.failures:
        check.skip_reason = _unverified(check, command, output, counts, was_empty=was_empty)
        check.status = "skipped" if check.skip_reason else "passed"
    check.total_tests = counts.total()
    check.passed_tests = counts["passed"]
    check.failed_tests_count = counts["failed"]
    check.skipped_tests = counts["skipped"]
    check.failures = report.failures
    check.outcomes = report.outcomes
    return check


def _unverified(
    check: Check, command: Command, output: RunnerOutput, counts: Counter[TestStatus], *, was_empty: bool
) -> str | None:
    if check_kind(check.check, command) != "test":
        return "There was nothing to check." if was_empty else None
    if not was_empty and (counts["passed"] or REPORT_FORMATS[command.report].is_plain_output):
        return None
    if counts["skipped"]:
        return f"No tests ran: all {counts['skipped']} were skipped."
    if was_empty or output.reports:
        return "No tests ran: the runner found zero tests."
    return (
        f"No tests ran, or the command wrote no {command.report} report. A command of your own must "
        "write one to {report}, or have `report: exit-code`."
    )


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
    """Mask the secrets in a new check, so that baselines and other runs hold the same test names."""
    check.command = mask(check.command)
    check.skip_reason = check.skip_reason and mask(check.skip_reason)
    for failure in check.failures:
        failure.test_name = mask.test_name(failure.test_name)
        failure.error_message = mask(failure.error_message)
    if mask(names := "\n".join(check.outcomes)) != names:
        renamed = ParsedReport()
        for name, status in check.outcomes.items():
            renamed.add_test(mask.test_name(name), status)
        check.outcomes = renamed.outcomes
    return check


class _FileLocator:
    """Turns a path in a runner's output into the user's file that it means. See `RunnerOutput.locate`."""

    def __init__(self, workspace: Workspace, project: Project, host: Host) -> None:
        self._workspace, self._project, self._host = workspace, project, host
        self._known: dict[str, str | None] = {}

    def __call__(self, printed: str) -> str | None:
        if printed not in self._known:
            address = re.match(r"file://[^/]*(/[^?#]*)", printed)
            name = url2pathname(address[1]) if address else printed
            self._known[printed] = self._find(name) if name and "\0" not in name else None
        return self._known[printed]

    def _find(self, name: str) -> str | None:
        for base in (self._project.path, self._workspace.root):
            if os.path.isfile(base / name):
                return self._own(Path(os.path.realpath(base / name)))
        # Some runners print only a file's name, or its path within a package.
        if os.path.isabs(name):
            return None
        name = name.replace(os.sep, "/")
        endings = self._by_name.get(PurePosixPath(name).name, [])
        matches = [file for file in endings if f"/{file}".endswith(f"/{name.removeprefix('./')}")]
        return self._own(self._project.path / matches[0]) if len(matches) == 1 else None

    def _own(self, path: Path) -> str | None:
        """Return the path relative to the workspace, unless it is outside or belongs to a dependency."""
        vendored = [self._project.path / folder for folder in tool_folders("unreported", "top")]
        if not path.is_relative_to(self._workspace.root) or any(map(path.is_relative_to, vendored)):
            return None
        relative = self._workspace.relative(path)
        return relative if {STATE_DIR, *tool_folders("unreported")}.isdisjoint(relative.split("/")) else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file in self._host.files:
            files[file.rpartition("/")[2]].append(file)
        return files
