"""The reports of Ruby's tools: RSpec and RuboCop."""

import re
from collections.abc import Iterable
from typing import Any

from hexacore.models.checks import TestStatus
from hexacore.parsers.reports.base import (
    MAX_FAILURES,
    ParsedReport,
    RunnerOutput,
    UnreadableReportError,
    last_output,
    read_json,
    read_records,
    shorten,
)

# A backtrace's frame as Ruby, RSpec or Bundler prints it, or the place that a SyntaxError names.
_FRAME = re.compile(
    r"^\s*(?:# +)?(?:from |SyntaxError: )?((?:[A-Za-z]:)?[^:\n]+):(\d+)(?::in |: |$)", re.MULTILINE
)
_BACKTRACE = re.compile(r"^(?:# |\s+from ).*:\d+:in .*\n?", re.MULTILINE)
_ERROR_HEADING = re.compile(r"\s*(An error occurred|While loading)")


def parse_rspec(output: RunnerOutput) -> ParsedReport:
    """Read the JSON lines that `support/rspec_formatter.rb` writes."""
    reader = _RSpecReader(output)
    for record in read_records(output):
        reader.read(record)
    return reader.finish()


class _RSpecReader:
    def __init__(self, output: RunnerOutput) -> None:
        self._output, self._report = output, ParsedReport()
        self._examples: list[tuple[dict[str, Any], TestStatus]] = []
        self._errors: list[str] = []
        self._running: dict[str, Any] | None = None
        self._summary: dict[str, Any] | None = None

    def read(self, record: dict[str, Any]) -> None:
        event = record["event"]
        if event == "started":
            self._running = record
        elif event == "summary":
            self._summary = record
        elif event == "message":
            if _ERROR_HEADING.match(record["message"]) and len(self._errors) < MAX_FAILURES:
                self._errors.append(shorten(record["message"], 8_000))
        elif self._running:
            self._examples.append((self._running, event))
            if event == "failed":
                self._add_failure(self._running, record["message"], record["frames"])
            self._running = None

    def finish(self) -> ParsedReport:
        report = self._report
        if self._running:
            self._examples.append((self._running, "failed"))
            self._add_failure(self._running, f"RSpec ended in this example.\n{self._tail()}", [])
            report.cut_short()
        # Examples of one name are numbered, which must not depend on a random order.
        for example, status in sorted(self._examples, key=lambda pair: _position(pair[0])):
            report.add_test(self._identity(example), status)
        self._add_errors_outside_examples()
        if self._summary is None:
            if self._examples:
                report.cut_short()
            if self._output.reports and not report.failures:
                report.add_failure("rspec", f"RSpec did not run to its end.\n{self._tail()}")
        return report

    def _add_errors_outside_examples(self) -> None:
        has_crashed = self._output.exit_code and not self._report.failures
        # What .rspec requires is loaded before the formatter, and its errors are only in the log.
        if not self._errors and (self._summary["errors"] if self._summary else has_crashed):
            self._errors = [self._tail()]
        for message in self._errors:
            place = self._output.place(_FRAME.findall(message))
            self._report.add_failure("error outside of examples", _BACKTRACE.sub("", message), place)

    def _add_failure(self, example: dict[str, Any], message: str, frames: Iterable[str]) -> None:
        # A SyntaxError's backtrace starts at the `require`; only its message names the broken file.
        first = [message.partition("\n")[0]] if message.startswith("SyntaxError: ") else []
        place = self._output.place(_FRAME.findall("\n".join([*first, *frames, example["location"]])))
        self._report.add_failure(self._identity(example), message, place)

    def _identity(self, example: dict[str, Any]) -> str:
        file = example["id"].rpartition("[")[0]
        name = re.sub(r":0x[0-9a-f]{8,}", "", example["name"])  # An object's address differs in every run.
        return f"{self._output.locate(file) or file}::{name}"

    def _tail(self) -> str:
        return last_output(self._output, 100)


def _position(example: dict[str, Any]) -> tuple[str, list[int]]:
    file, _, indexes = example["id"].rpartition("[")
    return file, [int(index) for index in re.findall(r"\d+", indexes)]


def parse_rubocop(output: RunnerOutput) -> ParsedReport:
    """Read RuboCop's `--format json`."""
    report = ParsedReport()
    if not output.reports:
        if output.exit_code == 0:
            raise UnreadableReportError("RuboCop wrote none, so it inspected nothing")
        return report
    result = read_json(output.reports[0], dict)
    if not result["summary"]["inspected_file_count"] and output.exit_code == 0:
        report.add_failure("rubocop", "No file was inspected; see AllCops in .rubocop.yml.")
    for file in result["files"] if output.exit_code else []:
        for offence in file["offenses"]:
            if offence["severity"] != "info":
                place = output.place([(file["path"], offence["location"]["line"])])
                report.add_failure(offence["cop_name"], offence["message"], place)
    return report
