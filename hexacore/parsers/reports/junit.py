"""JUnit XML, from any runner whose stack traces start at the innermost frame."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from hexacore.models.checks import TestStatus
from hexacore.parsers.reports.base import ParsedReport, RunnerOutput, UnreadableReportError, read_xml
from hexacore.parsers.reports.generic import parse_pattern

# `at app//com.shop.Order$Line.total(Order.java:12)`: loader and module, package, class, method, file, line.
_JVM_FRAME = re.compile(
    r"^\s*at (?:[^\s(]*/)?((?:[\w$]+\.)*)[\w$]+\.[^.(\n]+\(([^():\n]+):(\d+)\)", re.MULTILINE
)
_SUITES = ("testsuites", "testsuite")
_PROBLEMS, _COUNTS = ("failure", "error"), ("failures", "errors")


def documents(output: RunnerOutput) -> list[Element]:
    """Return the reports that are JUnit XML. Other XML, such as a coverage report, may be beside them."""
    tags = {*_SUITES, "testcase"}
    found = [root for root in map(read_xml, output.reports) if any(node.tag in tags for node in root.iter())]
    if output.reports and not found:
        raise UnreadableReportError("it is XML of another kind")
    return found


def cases(roots: list[Element]) -> Iterator[tuple[Element, TestStatus, Element | None]]:
    """Yield each test case with its status, and its `failure` or `error` if it has one."""
    for case in (case for root in roots for case in root.iter("testcase")):
        problem = next((child for child in case if child.tag in _PROBLEMS), None)
        if problem is not None:
            yield case, "failed", problem
        else:
            # GoogleTest and CTest mark a disabled test by an attribute alone.
            has_run = case.find("skipped") is None and case.get("status") not in ("notrun", "disabled")
            yield case, "passed" if has_run else "skipped", None


def add_suite_failures(report: ParsedReport, output: RunnerOutput, roots: list[Element]) -> None:
    """Add what failed outside the test cases, as in a suite's set-up, whatever the exit code says."""
    suites = [node for root in roots for node in root.iter() if node.tag in _SUITES]
    for suite in suites:
        for problem in suite:
            if problem.tag in _PROBLEMS:
                _add_problem(report, output, suite.get("name") or "suite", problem)
    if any(map(_counts_a_failure, suites)) and not (report.failures or output.exit_code):
        report.add_failure("suite", "The report counts a failure that it does not describe.")


def _counts_a_failure(suite: Element) -> bool:
    return any(suite.get(key, "").strip("0 ").isdigit() for key in _COUNTS)


def _add_problem(
    report: ParsedReport, output: RunnerOutput, name: str, problem: Element, *declared: tuple[str, str | None]
) -> None:
    text = problem.text or ""
    place = output.place([*(_jvm_frames(text) or output.frames(text)), *declared])
    report.add_failure(name, problem.get("message") or text, place)


def parse(output: RunnerOutput) -> ParsedReport:
    report, roots = ParsedReport(), documents(output)
    for case, status, problem in cases(roots):
        identity = ".".join(filter(None, (case.get("classname"), case.get("name"))))
        report.add_test(identity, status)
        if problem is not None:
            _add_problem(report, output, identity, problem, (case.get("file", ""), case.get("line")))
    # A module that does not compile leaves no report; the command's `pattern` finds why in the output.
    if output.pattern and not report.failures:
        report.failures = parse_pattern(output).failures
    add_suite_failures(report, output, roots)
    return report


def _jvm_frames(trace: str) -> list[tuple[str, int]]:
    """Return a JVM trace's frames. They name no folder, so the package tells files of one name apart."""
    frames = []
    for package, file, line in _JVM_FRAME.findall(trace):
        folders = package.split(".")[:-1]
        # Only Java's folders must follow the package. Kotlin and Scala often leave out its first parts.
        starts = [0] if file.endswith(".java") else range(len(folders) + 1)
        frames += [("/".join([*folders[start:], file]), int(line)) for start in starts]
    return frames
