"""The reports of Dart's and Flutter's tools: the analyzer and the test runners."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO
from urllib.parse import unquote

from hexacore.models.checks import TestStatus
from hexacore.parsers.reports.base import (
    MAX_FAILURES,
    MAX_MESSAGE_CHARS,
    FileLine,
    ParsedReport,
    RunnerOutput,
    json_object,
    shorten,
)

_DIAGNOSTIC = re.compile(
    r"(?P<severity>[A-Z]+)\|\w+\|(?P<code>\w+)\|(?P<file>(?:\\.|[^|\\])*)\|(?P<line>\d+)\|\d+\|\d+\|(?P<message>.*)"
)
_ESCAPES = {"n": "\n", "r": "\r"}
_MAX_EVENT_BYTES = 1 << 20
_MAX_TEXT_CHARS = 20_000
_CUT_EVENT = re.compile(r'\{"testID":(\d+),"error":"')
# The VM's `#0 main (file:///a.dart:1:2)`, and package:stack_trace's `a.dart 1:2  main`.
_FRAME = re.compile(r"^(?:#\d+ .*\()?(?P<file>[^\s#].*?\.dart)[ :](?P<line>\d+)", re.MULTILINE)
_COMPILER_ERROR = re.compile(
    r"(?:^|: )(?P<file>(?:(?!: ).)+?\.dart):(?P<line>\d+):\d+: Error: ", re.MULTILINE
)
# A widget test prints its exception, and then fails with this.
_SEE_ABOVE = "See exception logs above"
_WIDGET_EXCEPTION = "EXCEPTION CAUGHT BY"


def parse_analyze(
    output: RunnerOutput, severities: tuple[str, ...] = ("ERROR", "WARNING", "INFO")
) -> ParsedReport:
    """Read `dart analyze --format=machine`: SEVERITY|TYPE|CODE|FILE|LINE|COLUMN|LENGTH|MESSAGE."""
    report = ParsedReport()
    for line in output.lines():
        if (match := _DIAGNOSTIC.fullmatch(line)) and match["severity"] in severities:
            place = output.place([(_unescaped(match["file"]), match["line"])])
            report.add_failure(match["code"].lower(), _unescaped(match["message"]), place)
        if report.is_full:
            break
    return report


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)


def parse_errors(output: RunnerOutput) -> ParsedReport:
    """Read the analyzer's errors alone, without its warnings and lints."""
    return parse_analyze(output, ("ERROR",))


@dataclass
class _DartTest:
    suite: str
    name: str
    declared: list[tuple[str, int | None]]
    status: TestStatus | None = None
    hidden: bool = False
    printed: str = ""
    error: str = ""
    place: FileLine = (None, None)


def parse_test(output: RunnerOutput) -> ParsedReport:
    """Read the JSON reporter protocol of package:test, which `flutter test` speaks too."""
    run = _DartTestReader(output)
    for file in output.reports:
        for event in _events(file):
            run.read(event)
    return run.report()


class _DartTestReader:
    def __init__(self, output: RunnerOutput) -> None:
        self._output = output
        self._suites: dict[int, str] = {}
        self._tests: dict[int, _DartTest] = {}
        self._done: dict[str, Any] | None = None
        self._errors = 0

    def read(self, event: dict[str, Any]) -> None:
        kind, test = event.get("type"), self._tests.get(event.get("testID", -1))
        if kind == "suite":
            self._suites[event["suite"]["id"]] = event["suite"].get("path") or ""
        elif kind == "testStart":
            self._start(event["test"])
        elif kind == "done":
            self._done = event
        elif test:
            self._update(test, kind, event)

    def _update(self, test: _DartTest, kind: str | None, event: dict[str, Any]) -> None:
        if kind == "print" and not test.printed and _WIDGET_EXCEPTION in event["message"]:
            test.printed = shorten(event["message"], _MAX_TEXT_CHARS)
        elif kind == "error":
            self._fail(test, shorten(event["error"], _MAX_TEXT_CHARS), event.get("stackTrace") or "")
        elif kind == "testDone":
            test.hidden, test.printed = event["hidden"], ""
            if test.status != "failed":
                passed: TestStatus = "skipped" if event.get("skipped") else "passed"
                test.status = passed if event["result"] == "success" else "failed"

    def _start(self, test: dict[str, Any]) -> None:
        path = self._suites.get(test["suiteID"], "")
        suite = self._output.locate(path) or path
        # The root is the call in the test file, where `test` is called by a helper such as `testWidgets`.
        declared = [(test.get("root_url"), test.get("root_line")), (test.get("url"), test.get("line"))]
        frames = [(self._path(url), line) for url, line in declared if url]
        name = test["name"].replace(path, suite) if test["name"] == f"loading {path}" else test["name"]
        self._tests[test["id"]] = _DartTest(suite, name, [*frames, (path, None)])

    def _fail(self, test: _DartTest, error: str, stack: str) -> None:
        """Record an error. One that comes after the test is done fails it all the same."""
        test.status = "failed"
        self._errors += not test.error
        if test.error or self._errors > MAX_FAILURES:
            return
        if _SEE_ABOVE in error and test.printed:
            error = stack = test.printed
        test.error = shorten(error)
        found = [*_COMPILER_ERROR.finditer(error), *_FRAME.finditer(shorten(stack, _MAX_TEXT_CHARS))]
        test.place = self._output.place((self._path(match["file"]), match["line"]) for match in found)

    def _path(self, printed: str) -> str:
        """Turn a `package:` address of the project's own into a path in its lib folder."""
        own = [f"package:{name}/" for name in self._output.variables.get("package", [])]
        if own and printed.startswith(own[0]):
            return f"lib/{unquote(printed.removeprefix(own[0]))}"
        return printed

    def report(self) -> ParsedReport:
        report = ParsedReport()
        for test in self._tests.values():
            if not test.hidden or test.status == "failed":
                self._add_test(report, test)
        if any(test.error and not test.place[0] for test in self._tests.values()):
            self._add_compiler_errors(report)
        succeeded = self._done and self._done.get("success")
        if self._output.reports and not (succeeded or report.failures or self._output.exit_code):
            report.add_failure("test", "The run ended without reporting success.")
        return report

    def _add_test(self, report: ParsedReport, test: _DartTest) -> None:
        report.add_test(f"{test.suite}::{test.name}", test.status or "failed")
        if test.status in ("failed", None):
            place = test.place if test.place[0] else self._output.place(test.declared)
            report.add_failure(test.name, test.error or "The test did not complete.", place)
            if test.status is None or test.name == f"loading {test.suite}" or "(setUpAll)" in test.name:
                report.cut_short()

    def _add_compiler_errors(self, report: ParsedReport) -> None:
        """Add the compiler's errors from the log, as Flutter may report only that compilation failed."""
        known = {(failure.file, failure.line) for failure in report.failures}
        for line in self._output.lines():
            if ": Error: " in line and (match := _COMPILER_ERROR.search(line[:MAX_MESSAGE_CHARS].strip())):
                place = self._output.place([(self._path(match["file"]), match["line"])])
                if place[0] and place not in known:
                    known.add(place)
                    report.add_failure("compile", line, place)


def _events(file: BinaryIO) -> Iterator[dict[str, Any]]:
    """Yield the report's events. Of an overlong one, only the start of an error is kept."""
    at_start = True
    while chunk := file.readline(_MAX_EVENT_BYTES):
        text = chunk.decode(errors="replace") if at_start else ""
        if event := json_object(text):
            yield event
        elif cut := _CUT_EVENT.match(text):
            yield {"type": "error", "testID": int(cut[1]), "error": text[cut.end() :][:MAX_MESSAGE_CHARS]}
        at_start = chunk.endswith(b"\n")
