"""The output of Cargo's commands with `--message-format=json`."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from hexacore.models.checks import TestStatus
from hexacore.parsers.reports.base import (
    MAX_FAILURES,
    FileLine,
    OutputExcerpt,
    ParsedReport,
    RunnerOutput,
    json_object,
)

_SUMMARY = re.compile(r"aborting due to|could not compile")
_STATUSES: dict[str, TestStatus] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_BINARY = re.compile(r" {5}Running (?:unittests )?(?P<source>.+?)(?: \((?P<program>.+)\))?$")
_DOCTESTS = re.compile(r" {3}Doc-tests (\S+)$")
_START = re.compile(r"running \d+ tests?$")
# A child process writes past the capture, so its output may come before, or in the middle of, a result.
_TEST = re.compile(r"test (?P<name>\S+|.+? \(line \d+\))(?: - [a-z ]+?)? +\.\.\. (?P<rest>.*)")
_STATUS = re.compile(r"^(ok|FAILED|ignored)|(ok|FAILED)$")
_SECTION = re.compile(r"---- (.+?) stdout ----$")
_DOCTEST = re.compile(r"(?P<item>(?P<file>.+?) - .*?) ?\(line (?P<line>\d+)\)")
_PANIC = re.compile(r"(?:panicked at (?:'.*', )?|as expected at )(.+?\.rs):(\d+)")
_FRAME = re.compile(r"^ +at (.+\.rs):(\d+)", re.MULTILINE)
_ARROW = re.compile(r"^error.*\n *--> (.+?):(\d+)", re.MULTILINE)
_BACKTRACE = re.compile(r"^(stack backtrace:(\n .*)*|note: .*RUST_BACKTRACE.*)\n", re.MULTILINE)


def _cargo_place(output: RunnerOutput, frames: list[tuple[str, Any]]) -> FileLine:
    """Locate frames whose paths start at the Cargo workspace's root, which may be above the project."""
    root = output.variables.get("cargoRoot", [output.root])[0]
    return output.place((os.path.join(root, file), line) for file, line in frames)


class _CargoDiagnostics:
    """The compiler's errors. Each is added once, though a file is compiled with and without its tests."""

    def __init__(self, output: RunnerOutput, report: ParsedReport) -> None:
        self._output, self._report = output, report
        self._seen: set[tuple[str, FileLine]] = set()

    def read(self, event: dict[str, Any]) -> None:
        if event.get("reason") != "compiler-message" or self._report.is_full:
            return
        diagnostic = event["message"]
        if not diagnostic["level"].startswith("error") or _SUMMARY.match(diagnostic["message"]):
            return
        place = _cargo_place(self._output, list(_span_frames(diagnostic["spans"])))
        if (diagnostic["message"], place) not in self._seen:
            self._seen.add((diagnostic["message"], place))
            name = (diagnostic.get("code") or {}).get("code") or "error"
            self._report.add_failure(name, diagnostic.get("rendered") or diagnostic["message"], place)


def _span_frames(spans: list[dict[str, Any]]) -> Iterator[tuple[str, int]]:
    """Yield the primary span first, and after one inside a macro, the places that called the macro."""
    for outermost in sorted(spans, key=lambda span: not span["is_primary"]):
        span: dict[str, Any] | None = outermost
        while span:
            yield span["file_name"], span["line_start"]
            span = (span.get("expansion") or {}).get("span")


def parse_build(output: RunnerOutput) -> ParsedReport:
    """Read the diagnostics of the compiler or of clippy."""
    report = ParsedReport()
    diagnostics = _CargoDiagnostics(output, report)
    for line in output.lines():
        if event := json_object(line):
            diagnostics.read(event)
    return report


@dataclass
class _TestBinary:
    """What one test binary has printed so far."""

    name: str
    """Its root source file in the Cargo workspace, or `<crate> doctests`."""
    folder: str
    """The folder of its package, which is where it runs."""
    results: list[tuple[str, TestStatus]] = field(default_factory=list)
    failed: dict[str, OutputExcerpt] = field(default_factory=dict)
    rest: OutputExcerpt = field(default_factory=OutputExcerpt)
    section: OutputExcerpt | None = None
    pending: str | None = None
    is_running: bool = False
    has_failed: bool = False

    def read(self, line: str) -> None:
        if (header := _SECTION.match(line)) and header[1] in self.failed:
            self.section = self.failed[header[1]]
        elif line == "failures:":
            self.section = None
        elif self.section:
            self.section.add(f"{line}\n")
        else:
            self._read_progress(line)

    def _read_progress(self, line: str) -> None:
        if _START.match(line) or line.startswith("test result: "):
            self.is_running = not line.startswith("test result: ")
            self.has_failed |= line.startswith("test result: FAILED")
        elif self.is_running and (test := _TEST.search(line)):
            self.pending = test["name"]
            self._end_test(test["rest"])
        elif self.pending and line.endswith(("ok", "FAILED")):
            self._end_test(line.rpartition(" ")[2])
        else:
            self.has_failed |= line.startswith(("error: test failed", "error: doctest failed"))
            self.rest.add(f"{line}\n")

    def _end_test(self, text: str) -> None:
        if self.pending and (word := _STATUS.search(text)):
            status = _STATUSES[word[1] or word[2]]
            self.results.append((self.pending, status))
            if status == "failed" and len(self.failed) < MAX_FAILURES:
                self.failed[self.pending] = OutputExcerpt()
            self.pending = None


class _CargoTestReader:
    def __init__(self, output: RunnerOutput) -> None:
        self._output, self._report = output, ParsedReport()
        self._root = output.variables.get("cargoRoot", [output.root])[0]
        self._diagnostics = _CargoDiagnostics(output, self._report)
        self._programs: dict[str, tuple[str, str]] = {}

    def read(self) -> ParsedReport:
        binary = None
        for line in self._output.lines():
            if started := self._started_by(line):
                self._end(binary)
                binary = started
            elif binary:
                binary.read(line)
            elif event := json_object(line):
                self._diagnostics.read(event)
                self._note_program(event)
        self._end(binary)
        return self._report

    def _note_program(self, event: dict[str, Any]) -> None:
        if event.get("executable") and event["profile"]["test"]:
            source = os.path.relpath(event["target"]["src_path"], self._root).replace(os.sep, "/")
            folder = os.path.dirname(event.get("manifest_path", "")) or self._root
            self._programs[os.path.basename(event["executable"])] = (source, folder)

    def _started_by(self, line: str) -> _TestBinary | None:
        if match := _DOCTESTS.match(line):
            return _TestBinary(f"{match[1]} doctests", self._root)
        if match := _BINARY.match(line):
            program = self._programs.get(os.path.basename(match["program"] or match["source"]))
            return _TestBinary(*program) if program else None
        return None

    def _end(self, binary: _TestBinary | None) -> None:
        if binary is None:
            return
        # A doctest's name holds its line, which any edit above it moves. Those of one item are numbered.
        for name, status in sorted(binary.results, key=lambda result: _without_line(result[0])):
            self._report.add_test(f"{binary.name}::{_without_line(name)[0]}", status)
        for name, printed in binary.failed.items():
            self._add_failure(binary, name, printed.text or binary.rest.text)
        if binary.is_running or (binary.has_failed and not binary.failed):
            text = f"The test binary ended before it had reported its tests.\n{binary.rest.text}"
            message = text if binary.is_running else binary.rest.text
            place = self._place(binary, message)
            place = place if place[0] else _cargo_place(self._output, [(binary.name, None)])
            self._report.add_failure(binary.name, _BACKTRACE.sub("", message), place)

    def _add_failure(self, binary: _TestBinary, name: str, text: str) -> None:
        if doctest := _DOCTEST.match(name):
            # A doctest's panic names a line of generated code.
            panics = [frame for frame in _PANIC.findall(text) if frame[0] != doctest["file"]]
            frames = [*_ARROW.findall(text), *panics, (doctest["file"], doctest["line"])]
            place = _cargo_place(self._output, frames)
        else:
            place = self._place(binary, text)
        identity = f"{binary.name}::{_without_line(name)[0]}"
        self._report.add_failure(identity, _BACKTRACE.sub("", text), place)

    def _place(self, binary: _TestBinary, text: str) -> FileLine:
        # The first panic is the cause; later ones come from threads that waited for it.
        callers = [(os.path.join(binary.folder, file), line) for file, line in _FRAME.findall(text)]
        return _cargo_place(self._output, [*_PANIC.findall(text)[:1], *callers])


def _without_line(name: str) -> tuple[str, int]:
    """Split the line number off a doctest's name. Any other test gets 0."""
    doctest = _DOCTEST.match(name)
    return (doctest["item"].removesuffix(" - "), int(doctest["line"])) if doctest else (name, 0)


def parse_test(output: RunnerOutput) -> ParsedReport:
    """Read `cargo test`, which prints JSON while it builds, and then the text of each test binary."""
    return _CargoTestReader(output).read()
