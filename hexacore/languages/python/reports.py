"""The reports of Python's tools: pytest, mypy, Ruff and compileall."""

import re
from xml.etree.ElementTree import Element

from hexacore.parsers.reports.base import (
    FileLine,
    ParsedReport,
    RunnerOutput,
    json_object,
    last_output,
    read_json,
    without_colours,
)
from hexacore.parsers.reports.generic import parse_pattern
from hexacore.parsers.reports.junit import add_suite_failures, cases, documents

# A traceback's frame, a doctest's place, or the place that a SyntaxError names.
_PYTEST_FRAME = re.compile(
    r"^(?!E )(?P<path>\S.*?):(?P<line>\d+)(?:: (?:in \S+|\w+))?$"
    r'|^E +File "(?P<quoted>.+)", line (?P<number>\d+)$',
    re.MULTILINE,
)
_COMPILEALL_FILE = re.compile(r"\*\*\* Error compiling (['\"])(.+)\1\.\.\.")
_COMPILEALL_LINE = re.compile(r'File ".+", line (\d+)|, line (\d+)\)$')
_COMPILEALL_ERROR = re.compile(r"(?:\*\*\* )?(?:Sorry: )?(\w+Error): (.+)")


def parse_pytest(output: RunnerOutput) -> ParsedReport:
    """Read pytest's JUnit XML (family xunit1), with `--tb=short` tracebacks."""
    report, roots = ParsedReport(), documents(output)
    for case, status, problem in cases(roots):
        identity = _node_id(case, output)
        if _is_test(case, problem):
            report.add_test(identity, status)
        if problem is not None:
            report.add_failure(identity, *_describe_problem(case, problem, output))
    add_suite_failures(report, output, roots)
    if report.outcomes and report.failures and _has_stopped_early(output):
        report.cut_short()
    if not output.reports and output.exit_code:
        # A conftest.py that can't be imported stops pytest before it reports.
        text = last_output(output, 200, 4_000)
        if message := _error_lines(text):
            report.add_failure("collection", message, output.place(_innermost_first(text)))
    return report


def _describe_problem(case: Element, problem: Element, output: RunnerOutput) -> tuple[str, FileLine]:
    text = without_colours(problem.text or "")
    # The attribute is the line of the test's definition, counted from 0.
    declared = (case.get("file", ""), int(line) + 1 if (line := case.get("line")) else None)
    message = _error_lines(text) or problem.get("message") or text
    return message, output.place([*_innermost_first(text), declared])


def _is_test(case: Element, problem: Element | None) -> bool:
    # A module that failed to import, or an internal error, is listed like a test and is not one.
    if problem is not None and problem.get("message") in ("collection failure", "internal error"):
        return False
    return bool(case.get("name"))


def _has_stopped_early(output: RunnerOutput) -> bool:
    # -x and --maxfail end with 1, after a banner. Any code above that is an interruption.
    if output.exit_code != 1:
        return True
    return any(line.startswith("!") and "stopping after" in line for line in output.lines())


def _node_id(case: Element, output: RunnerOutput) -> str:
    file, name, classes = case.get("file", ""), case.get("name", ""), case.get("classname", "")
    module = file.removesuffix(".py").replace("\\", "/").replace("/", ".")
    path = output.locate(file) or file
    if not classes:
        return path or name
    if not f"{classes}.".startswith(f"{module}."):  # An inherited test: `file` is its base class's.
        return f"{classes}::{name}"
    return "::".join([path, *filter(None, classes.removeprefix(module).split(".")), name])


def _innermost_first(text: str) -> list[tuple[str, str]]:
    frames = reversed(list(_PYTEST_FRAME.finditer(text)))
    return [(frame["path"] or frame["quoted"], frame["line"] or frame["number"]) for frame in frames]


def _error_lines(text: str) -> str:
    return "\n".join(line[4:] for line in text.split("\n") if line.startswith("E   "))


def parse_mypy(output: RunnerOutput) -> ParsedReport:
    """Read `mypy --output json`, which prints an object a line."""
    report = ParsedReport()
    for line in output.lines():
        if (entry := json_object(line)) and entry.get("severity") == "error":
            place = output.place([(entry["file"], max(entry["line"], 0))])
            report.add_failure(entry.get("code") or "mypy", entry["message"], place)
    # Errors that stop mypy before it checks anything come as plain text.
    return report if report.failures else parse_pattern(output)


def parse_ruff(output: RunnerOutput) -> ParsedReport:
    """Read `ruff check --output-format json`."""
    report = ParsedReport(is_empty=any("No Python files found" in line for line in output.lines()))
    for entry in (entry for file in output.reports for entry in read_json(file, list)):
        place = output.place([(entry["filename"], entry["location"]["row"])])
        if output.exit_code:
            report.add_failure(entry.get("code") or "syntax", entry["message"], place)
    return report


def parse_compileall(output: RunnerOutput) -> ParsedReport:
    """Read `python -m compileall -q`, which prints a block for each file that does not compile."""
    report = ParsedReport()
    file, number = "", None
    for line in output.lines():
        if started := _COMPILEALL_FILE.match(line):
            file, number = started[2], None
        elif file:
            if placed := _COMPILEALL_LINE.search(line):
                number = placed[1] or placed[2]
            if error := _COMPILEALL_ERROR.match(line):
                report.add_failure(error[1], error[2], output.place([(file, number)]))
                file = ""
    return report
