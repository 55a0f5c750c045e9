"""From an exit code and a report to a check's status. What was not verified is never `passed`."""

import signal
from collections import Counter

from hexacore.models.checks import Check, TestStatus
from hexacore.models.stacks import Command
from hexacore.parsers.reports import REPORT_FORMATS
from hexacore.parsers.reports.base import ParsedReport, RunnerOutput
from hexacore.workspace.processes import Finished

_KILLED_FROM_OUTSIDE = (-signal.SIGTERM, -9)


def judge(
    check: Check, command: Command, finished: Finished, output: RunnerOutput, report: ParsedReport, tail: str
) -> Check:
    counts = Counter(report.outcomes.values())
    was_empty = finished.exit_code in command.empty_exit_codes or (report.is_empty and not finished.exit_code)
    check.status = "failed"
    if finished.timed_out:
        check.timed_out = True
        message = f"Timed out after {command.timeout:g} s and was ended. Its last output:\n{tail}"
        report.add_failure("timeout", message, (None, None))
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
    if check.check != "test":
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
