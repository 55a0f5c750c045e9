"""The output of `go build`, `go vet` and `go test -json`."""

import re
import textwrap
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from hexacore.models.checks import TestStatus
from hexacore.parsers.reports.base import (
    MAX_FAILURES,
    MAX_MESSAGE_CHARS,
    FileLine,
    OutputExcerpt,
    ParsedReport,
    RunnerOutput,
    json_object,
)

_DIAGNOSTIC = re.compile(
    r"\s*(?:vet(?:\.exe)?: |go: )?(?P<file>(?:[A-Za-z]:)?[^:\s][^:]*\.(?:go|mod|work|[chs]|cc|cpp))"
    r":(?P<line>\d+)(?::\d+)?: (?!warning: |note: )(?P<message>.+)"
)
_NO_PACKAGES = "matched no packages"
_STATUSES: dict[str, TestStatus] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = re.compile(r"\s*(=== [A-Z]+ |--- (FAIL|PASS|SKIP): )|(FAIL|PASS|ok  )(\t|$)|coverage: ")
_CRASHES = ("panic: ", "fatal error: ", "WARNING: DATA RACE")
_LOGGED = re.compile(r"^ {4,}((?:[A-Za-z]:)?[^:\s][^:\n]*\.go):(\d+): ", re.MULTILINE)
_TESTIFY = re.compile(r"Error Trace:\s*(.+?\.go:\d+(?:\n\s+[^\t\n]+\.go:\d+$)*)", re.MULTILINE)
_FRAME = re.compile(r"^\s*(\S.*\.go):(\d+)(?: \+0x.*)?$", re.MULTILINE)
_CRASH_CHARS = 16_000
_UNFINISHED = "The test did not finish."


class _GoDiagnostics:
    """The compiler's messages. Each is kept once, though a package is compiled with and without tests."""

    def __init__(self) -> None:
        self._details: dict[tuple[str, str, str], str] = {}
        self._open: tuple[str, str, str] | None = None

    def read(self, line: str) -> None:
        if self._open and line.startswith("\t"):
            if len(self._details[self._open]) < MAX_MESSAGE_CHARS:
                self._details[self._open] += f"\n{line}"
            return
        self._open = None
        if (match := _DIAGNOSTIC.match(line)) and len(self._details) < MAX_FAILURES:
            self._open = (match["file"], match["line"], match["message"][:MAX_MESSAGE_CHARS])
            self._details[self._open] = ""

    def add_to(self, report: ParsedReport, output: RunnerOutput) -> None:
        for (file, line, message), details in self._details.items():
            report.add_failure("diagnostic", message + details, output.place([(file, line)]))


def parse_build(output: RunnerOutput) -> ParsedReport:
    """Read `go build` or `go vet`: `file:line:column: message`, continued on indented lines."""
    report, diagnostics = ParsedReport(), _GoDiagnostics()
    for line in output.lines():
        if line.startswith("go: warning:") and line.endswith(_NO_PACKAGES):
            report.is_empty = True
        elif output.exit_code:
            diagnostics.read(line)
    diagnostics.add_to(report, output)
    return report


@dataclass
class _TestOutput:
    """What one test, or a package outside its tests, has printed."""

    output: OutputExcerpt = field(default_factory=OutputExcerpt)
    crash: str = ""
    is_paused: bool = False

    def add(self, text: str) -> None:
        if _FRAMING.match(text):
            return
        if text.startswith(_CRASHES) and (not self.crash or len(self.crash) >= _CRASH_CHARS):
            self.crash = text
        elif self.crash and len(self.crash) < _CRASH_CHARS:
            self.crash += text
        else:
            self.output.add(text)

    @property
    def message(self) -> str:
        return textwrap.dedent(self.output.text) + self.crash[: MAX_MESSAGE_CHARS * 3 // 4]


class _GoTestReader:
    def __init__(self, output: RunnerOutput) -> None:
        self._output = output
        self._module = output.variables.get("module", [""])[0]
        self._report, self._diagnostics = ParsedReport(), _GoDiagnostics()
        self._running: dict[str, dict[str, _TestOutput]] = defaultdict(lambda: defaultdict(_TestOutput))
        self._builds: dict[str, _TestOutput] = defaultdict(_TestOutput)
        self._failed: dict[str, dict[str, _TestOutput]] = defaultdict(dict)

    def read(self) -> ParsedReport:
        for line in self._output.lines():
            if (event := json_object(line)) and "Action" in event:
                self._read_event(event)
            else:  # Before Go 1.24, the compiler's messages are plain text.
                self._diagnostics.read(line)
        unfinished = list(self._running)
        for package in unfinished:
            self._end_package(package, has_failed=False, was_cut_off=True)
        if unfinished and not (self._report.failures or self._output.exit_code):
            self._report.add_failure(unfinished[0], "The output ends before the package does.")
        if self._output.exit_code:
            self._diagnostics.add_to(self._report, self._output)
        return self._report

    def _read_event(self, event: dict[str, Any]) -> None:
        action, package, test = event["Action"], event.get("Package", ""), event.get("Test", "")
        if action == "build-output":
            for line in event["Output"].splitlines():
                self._diagnostics.read(line)
                if not line.startswith("# "):
                    self._builds[event["ImportPath"]].output.add(f"{line}\n")
        elif action == "output":
            self._running[package][test].add(event["Output"])
        elif action in ("run", "pause", "cont") and not test.startswith("Benchmark"):
            self._running[package][test].is_paused = action == "pause"
            self._report.outcomes.setdefault(f"{package}::{test}", "skipped")
        elif action in _STATUSES and test:
            self._end_test(package, test, _STATUSES[action])
        elif action in _STATUSES:
            self._end_package(package, has_failed=action == "fail", build=event.get("FailedBuild"))

    def _end_test(self, package: str, test: str, status: TestStatus) -> None:
        printed = self._running[package].pop(test, _TestOutput())
        # A package and its external test package may each have a test of one name; a failure stands.
        if self._report.outcomes.get(f"{package}::{test}") != "failed":
            self._report.outcomes[f"{package}::{test}"] = status
        if status == "failed":
            self._failed[package][test] = printed

    def _end_package(
        self, package: str, *, has_failed: bool, was_cut_off: bool = False, build: str | None = None
    ) -> None:
        outside = self._running[package].pop("", _TestOutput())
        if has_failed or was_cut_off:
            self._fail_unfinished_tests(package)
        del self._running[package]
        failed = self._failed.pop(package, {})
        self._add_failures(package, failed, outside)
        if has_failed and not failed:
            self._add_package_failure(package, self._builds[build] if build else outside, build)

    def _fail_unfinished_tests(self, package: str) -> None:
        running = self._running[package]
        for test, printed in list(running.items()):
            if self._report.outcomes.get(f"{package}::{test}") == "skipped" and not printed.is_paused:
                if not any(other.startswith(f"{test}/") for other in running if not running[other].is_paused):
                    printed.output.add(f"{_UNFINISHED}\n")
                self._end_test(package, test, "failed")

    def _add_failures(self, package: str, failed: dict[str, _TestOutput], outside: _TestOutput) -> None:
        parents = {test[: slash.start()] for test in failed for slash in re.finditer("/", test)}
        _move_crashes_to_subtests(failed, parents, outside)
        for test, printed in failed.items():
            if test not in parents or printed.crash or _LOGGED.search(printed.output.text):
                message = printed.message or "The test failed without a message."
                self._report.add_failure(f"{package}::{test}", message, self._place(package, printed))
                if printed.crash.startswith(_CRASHES[:2]) or _UNFINISHED in message:
                    self._report.cut_short()

    def _add_package_failure(self, package: str, printed: _TestOutput, build: str | None) -> None:
        """Add a failure outside any test: in `init`, in TestMain, or of a build that names no line."""
        is_diagnosed = build and re.search(r"\.\w+:\d+(:\d+)?: ", printed.message)
        if (printed.message.strip() and not is_diagnosed) or not self._output.exit_code:
            self._report.add_failure(package, printed.message, self._place(package, printed))

    def _place(self, package: str, printed: _TestOutput) -> FileLine:
        text = printed.output.text
        trace = _TESTIFY.search(text)
        frames = [
            *_FRAME.findall(printed.crash),
            *_FRAME.findall(trace[1] if trace else ""),
            # t.Log and t.Error look alike, and logs tend to come first.
            *reversed(_LOGGED.findall(text)),
        ]
        folder = package.removeprefix(self._module)
        return self._output.place(
            (path, line)
            for file, line in frames
            for path in (f"{self._output.root}{folder}/{file}", self._without_module(file))
        )

    def _without_module(self, file: str) -> str:
        # With -trimpath, a frame's path starts with the module's.
        return file.removeprefix(f"{self._module}/") if self._module else file


def _move_crashes_to_subtests(
    failed: dict[str, _TestOutput], parents: set[str], outside: _TestOutput
) -> None:
    """Give a subtest its panic, which Go prints after its parents' results, as theirs or the package's."""
    leaves = [test for test in failed if test not in parents]
    holders = {f"{test}/": printed for test, printed in failed.items() if test in parents}
    for prefix, printed in (holders | {"": outside}).items():
        below = [failed[test] for test in leaves if test.startswith(prefix)]
        if printed.crash and below and not below[-1].crash:
            below[-1].crash, printed.crash = printed.crash, ""


def parse_test(output: RunnerOutput) -> ParsedReport:
    """Read the events of `go test -json`, which `go doc cmd/test2json` and `go help buildjson` describe."""
    return _GoTestReader(output).read()
