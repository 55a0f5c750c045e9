"""The reports of PHP's tools: PHPUnit and Pest, PHPStan, PHP_CodeSniffer and Pint."""

import json
import re
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element

from hexacore.models.checks import TestStatus
from hexacore.parsers.reports.base import (
    ParsedReport,
    RunnerOutput,
    UnreadableReportError,
    last_output,
    read_json,
    read_whole,
)
from hexacore.parsers.reports.junit import documents

# Pest puts `at` before a frame.
_FRAME = re.compile(r"^(?:at )?(\S.*\.php):(\d+)$\n?", re.MULTILINE)
# PHPUnit 9 lists these as errors, though they fail a run only if its settings say so.
_RISKY = re.compile(r"PHPUnit\\Framework\\(Risky|Output|Unintentionally|\w*Covers|CoveredCode)\w*")
_FIRST_HUNK = re.compile(r"^@@ -(?P<start>\d+).*\n(?P<unchanged>(?: .*\n)*)", re.MULTILINE)
_UNPARSABLE = re.compile(r"^\s*ERROR (?P<path>.+?\.php): (?P<message>.+)")
_PATH = r"(?P<file>(?:[A-Za-z]:)?[\\/].+)"
_FATAL = (
    # An uncaught exception, whose message may have several lines.
    rf"Fatal error: +(?P<message>Uncaught (?s:.+?)) in {_PATH}:(?P<line>\d+)\nStack trace:",
    rf"(?:Fatal|Parse) error: +(?P<message>.+?) in {_PATH} on line (?P<line>\d+)$",
    # PHPUnit 10 and later catch what is thrown while they load the tests.
    r"^Message: +(?P<message>.+)\nLocation: (?P<file>.+):(?P<line>\d+)$",
)


def parse_phpunit(output: RunnerOutput) -> ParsedReport:
    """Read the JUnit XML of PHPUnit 9 and later, and of Pest."""
    if not output.reports:
        return _fatal_error(output)
    report = ParsedReport()
    warnings: list[tuple[Element, Element]] = []
    for root in documents(output):
        for case in root.iter("testcase"):
            warnings += [(case, warning) for warning in _add_case(report, output, case)]
    if output.exit_code and not report.failures:
        for case, warning in warnings:
            _add_failure(report, output, case, warning)
    return report


def _add_case(report: ParsedReport, output: RunnerOutput, case: Element) -> list[Element]:
    """Add a test case, and return its warnings, which fail a run only if the settings say so."""
    faults = [child for child in case if child.tag in ("failure", "error", "warning")]
    failures = list(filter(_is_failure, faults))
    if failures:
        _add_failure(report, output, case, failures[0])
    # PHPUnit 9 lists an empty class or a broken data provider as a test without a class.
    if case.get("class") or case.get("name") not in ("Warning", "Error"):
        report.add_test(
            _identity(case, output), "failed" if failures else _status_unless_failed(case, faults)
        )
    return [fault for fault in faults if fault not in failures]


def _is_failure(fault: Element) -> bool:
    return fault.tag != "warning" and not _RISKY.match(fault.get("type", ""))


def _status_unless_failed(case: Element, warnings: list[Element]) -> TestStatus:
    proved_nothing = case.find("skipped") is not None or (warnings and case.get("assertions") == "0")
    return "skipped" if proved_nothing else "passed"


def _identity(case: Element, output: RunnerOutput) -> str:
    name = case.get("name", "")
    if owner := case.get("class"):
        return f"{owner}::{name}"
    return name.replace(f"{output.root}/", "")


def _add_failure(report: ParsedReport, output: RunnerOutput, case: Element, fault: Element) -> None:
    identity, text = _identity(case, output), fault.text or ""
    # Pest's attribute is `file::description`, and it has no line.
    declared = (case.get("file", "").partition("::")[0], case.get("line"))
    place = output.place([*_FRAME.findall(text), declared])
    message = _FRAME.sub("", text)
    heading = identity if message.startswith(identity) else case.get("name", "")
    report.add_failure(identity, message.removeprefix(heading), place)


def parse_phpstan(output: RunnerOutput) -> ParsedReport:
    """Read PHPStan's `--error-format=json`."""
    if not output.reports:
        if output.exit_code == 0:
            raise UnreadableReportError("PHPStan wrote none, so it analysed nothing")
        return _fatal_error(output)
    report = ParsedReport()
    result = _json_after_notices(output.reports[0])
    # PHP writes an empty mapping as [].
    for name, file in (result["files"] or {}).items():
        # An error in a trait is listed once for each class that uses it.
        path = name.partition(" (in context of ")[0]
        for error in file["messages"]:
            place = output.place([(path, error.get("line"))])
            report.add_failure(error.get("identifier") or "phpstan", error["message"], place)
    for message in result["errors"]:
        report.add_failure("phpstan", message)
    return report


def parse_phpcs(output: RunnerOutput) -> ParsedReport:
    """Read PHP_CodeSniffer's JSON report."""
    if not output.reports:
        return _fatal_error(output)
    report = ParsedReport()
    files = read_json(output.reports[0], dict)["files"]
    if not files:
        report.add_failure("phpcs", "No file was checked; see the ruleset's <file> entries.")
    elif output.exit_code:  # A ruleset may tolerate warnings, and says so only by the exit code.
        for path, file in files.items():
            for found in file["messages"]:
                report.add_failure(found["source"], found["message"], output.place([(path, found["line"])]))
    return report


def parse_pint(output: RunnerOutput) -> ParsedReport:
    """Read Pint's `--format=json`, which is PHP CS Fixer's, or the shorter form that it gives agents."""
    if not output.reports:
        return _fatal_error(output)
    report = ParsedReport()
    result = _json_after_notices(output.reports[0])
    if result.keys().isdisjoint(("files", "result")):
        raise UnreadableReportError("it is JSON of another kind")
    for file in result.get("files", []):
        _add_unformatted_file(report, output, file)
    on_stderr = (match.groupdict() for match in map(_UNPARSABLE.match, output.lines()) if match)
    for error in result.get("errors") or on_stderr:
        number = re.search(r"on line (\d+)", error["message"])
        place = output.place([(error["path"], number[1] if number else None)])
        report.add_failure("parse error", error["message"], place)
    return report


def _add_unformatted_file(report: ParsedReport, output: RunnerOutput, file: dict[str, Any]) -> None:
    rules = ", ".join(file.get("appliedFixers") or file.get("fixers") or ["pint"])
    diff = file.get("diff", "")
    hunk = _FIRST_HUNK.search(diff)
    line = int(hunk["start"]) + hunk["unchanged"].count("\n") if hunk else None
    message = f"Pint would change this file ({rules}).\n{diff[hunk.start() :] if hunk else ''}"
    report.add_failure(rules, message, output.place([(file.get("name") or file["path"], line)]))


def _fatal_error(output: RunnerOutput) -> ParsedReport:
    """Report the error that stopped PHP before the tool could write its report."""
    report = ParsedReport()
    if output.exit_code:
        text = last_output(output, lines=300, width=4_000)
        if match := next(filter(None, (re.search(form, text, re.MULTILINE) for form in _FATAL)), None):
            callers = re.findall(r"^#\d+ (.+?)\((\d+)\): ", text[match.start() :], re.MULTILINE)
            place = output.place([(match["file"], match["line"]), *callers])
            report.add_failure("fatal error", match["message"], place)
    return report


def _json_after_notices(report: BinaryIO) -> Any:
    """Return the JSON in a tool's standard output, where PHP prints its own notices too."""
    text = read_whole(report).decode(errors="replace")
    if start := re.search(r'^\{\s*"', text, re.MULTILINE):
        return json.JSONDecoder().raw_decode(text, start.start())[0]
    raise UnreadableReportError(f"the tool printed this instead: {' '.join(text[-1_000:].split())}")
