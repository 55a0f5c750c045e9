"""Formats that belong to no tool: the exit code alone, or one diagnostic a line."""

import re

from hexacore.parsers.reports.base import ParsedReport, RunnerOutput

_DEFAULT_PATTERN = r"^(?P<file>(?:[A-Za-z]:(?=[\\/]))?[^:\s][^:]*):(?P<line>\d+)(?::\d+)?: (?P<message>.+)"


def parse_exit_code(_output: RunnerOutput) -> ParsedReport:
    """Report nothing, so that the exit code alone decides."""
    return ParsedReport()


def parse_pattern(output: RunnerOutput) -> ParsedReport:
    """Read diagnostics that are one line each, matched by the command's `pattern`."""
    report = ParsedReport()
    if output.exit_code == 0:
        return report
    search = re.compile(output.pattern or _DEFAULT_PATTERN).search
    seen = set()
    for line in output.lines():
        if (match := search(line)) and match[0] not in seen:
            found = match.groupdict("")
            place = output.place([(found.get("file", ""), found.get("line"))])
            if place[0] or output.pattern:
                seen.add(match[0])
                report.add_failure(found.get("name") or "diagnostic", found.get("message") or line, place)
        if report.is_full:
            break
    return report
