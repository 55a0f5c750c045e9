"""The report of Mix's checks, and the errors that Elixir prints when it can't get that far."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from hexacore.parsers.reports.base import MAX_MESSAGE_CHARS, ParsedReport, RunnerOutput, read_records

_MAX_LINES = 60
_APP = re.compile(r"==> (\w+)$")
_START = re.compile(r"\*\* \((?P<exception>[\w.]+)\) |\s*error: ")
_OTHER = re.compile(r"\s*warning: |== Compilation error|Compiling \d+ file")
_PLACE = re.compile(
    r"(?:^\s*(?:└─ |\((?!elixir |mix |ex_unit )\w+ [^)]+\) )?|^\*\* \([\w.]+\) (?:.*? (?:on|in) )?)"
    r"(?P<file>(?:[A-Za-z]:)?[^\s:│*][^:│]*\.(?:exs?|h?eex)):(?P<line>\d+)"
)
# Since 1.15 the errors come first, and this line sums them up.
_SUMMARY = "(errors have been logged)"


def parse_mix(output: RunnerOutput) -> ParsedReport:
    """Read the JSON lines that `support/mix_checks.exs` and `support/ex_unit_formatter.exs` write."""
    report, finished = ParsedReport(), False
    for event in read_records(output):
        finished = event["event"] == "finished"
        _add_event(report, output, event)
    if finished or not (output.reports or output.exit_code):
        return report
    if report.outcomes or not any(failure.line for failure in report.failures):
        _add_printed_errors(report, output)
    if report.outcomes:
        report.cut_short()
    if not output.exit_code:
        report.add_failure("mix", "The run was halted before its end, with exit code 0.")
    return report


def _add_event(report: ParsedReport, output: RunnerOutput, event: dict[str, Any]) -> None:
    if event["event"] == "test":
        report.add_test(f"{output.locate(event['file']) or event['file']}::{event['name']}", event["status"])
    if "message" in event:
        frames = [(file, line) for file, line in event["frames"] if file]
        report.add_failure(event["name"], event["message"], output.place(frames))


@dataclass
class _PrintedError:
    name: str
    app: str | None
    """Paths are relative to the app that Mix announced last."""
    lines: list[str] = field(default_factory=list)


def _add_printed_errors(report: ParsedReport, output: RunnerOutput) -> None:
    """Add the errors in the log. A test file or mix.exs that does not compile reaches no formatter."""
    for error in _printed_errors(output):
        frames = [(match["file"], match["line"]) for line in error.lines if (match := _PLACE.search(line))]
        in_app = [(f"apps/{error.app}/{file}", line) for file, line in frames if error.app]
        place = output.place([*in_app, *frames])
        if place[0] and _SUMMARY not in error.lines[0]:
            report.add_failure(error.name, "\n".join(error.lines), place)
        if report.is_full:
            break


def _printed_errors(output: RunnerOutput) -> Iterator[_PrintedError]:
    app, current = None, None
    for whole in output.lines():
        line = whole[:MAX_MESSAGE_CHARS]
        announced, name = _APP.match(line), _error_started_by(line, current)
        if announced or name or _OTHER.match(line):
            if current:
                yield current
            app = announced[1] if announced else app
            current = _PrintedError(name, app) if name else None
        if current and len(current.lines) < _MAX_LINES:
            current.lines.append(line)
    if current:
        yield current


def _error_started_by(line: str, current: _PrintedError | None) -> str | None:
    """Return the name of the error that starts on this line, if one does."""
    if not (start := _START.match(line)):
        return None
    # A syntax error has an `error:` line of its own below its heading.
    is_continuation = current and current.name != "error"
    return start["exception"] or (None if is_continuation else "error")
