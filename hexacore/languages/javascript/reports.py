"""The reports of JavaScript's tools: the test runners, ESLint and tsc."""

import re
from collections.abc import Iterator
from typing import Any

from hexacore.parsers.reports.base import (
    MAX_MESSAGE_CHARS,
    ParsedReport,
    RunnerOutput,
    last_output,
    read_json,
    read_records,
    without_colours,
)

# Paths may hold spaces and brackets, as in `app/(shop)/[id]/page.test.ts`.
_FRAME = re.compile(r"^\s*at (?:async )?(?:.*? \((.+):(\d+):\d+\)|(.+):(\d+):\d+)(?: \{)?$", re.MULTILINE)
_STACK_LINE = re.compile(r"\n\s+at .*(?::\d+:\d+\)?|<anonymous>\)?|\(index \d+\))(?=\n|$)")
_COMPILER_PLACES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"[╭,][─-]\[ ?(.+):(\d+):\d+ ?\]",  # oxc, swc
        r"^(?:\w*Error: )*(.+?): .*\((\d+):\d+\):?$",  # Babel
        r"^\s*(?:\w*Error: )?(.+?):(\d+):\d+(?: - error|: ERROR)",  # ts-jest, esbuild
        r"^At file: (.+):(\d+):\d+$",  # Vite, for plain JavaScript
        r"^At file: /(.+):(\d+):\d+$",  # The same, as a URL from the project's root
        r"^\s*(?:Exception during run: )?(\S.*?):(\d+)$",  # Node.js, also through Mocha
    )
]
_IMPORTER = re.compile(r"imported from '?([^'\n]+)|Cannot find module '.*' from '(.+)'")
_ESLINT_ERROR = 2
_TSC_DIAGNOSTIC = re.compile(
    r"(?:(?P<file>\S.*?)(?:\((?P<line>\d+),\d+\):|:(?P<pretty>\d+):\d+ -) )?"
    r"error (?P<code>TS\d+): (?P<message>.*)"
)


def parse_tests(output: RunnerOutput) -> ParsedReport:
    """Read the JSON lines that `support/js_report.cjs` writes for vitest, jest, mocha and node:test."""
    report, ended = ParsedReport(), False
    for record in read_records(output):
        if record.get("end"):
            ended = True
        else:
            _add_record(record, output, report)
    if output.reports and not ended and not output.exit_code:
        report.add_failure("test", "The runner exited before it had run all tests.")
    elif report.outcomes and not ended:
        report.cut_short()
    if not output.reports and output.exit_code:
        _add_load_error(output, report)
    return report


def _add_load_error(output: RunnerOutput, report: ParsedReport) -> None:
    # Mocha stops at a file that does not load, and every runner at a broken configuration.
    text = last_output(output, 60)
    if (place := output.place([*_load_places(text), *_frames(text)]))[0]:
        report.add_failure("load", _STACK_LINE.sub("", text), place)


def _add_record(record: dict[str, Any], output: RunnerOutput, report: ParsedReport) -> None:
    file = record.get("file") or ""
    path = output.locate(file) or file.removeprefix(f"{output.root}/")
    identity = " > ".join(filter(None, (path, *record["names"])))
    if record["status"]:
        report.add_test(identity, record["status"])
    for error in record["errors"]:
        message, stack = (without_colours(error.get(key) or "") for key in ("message", "stack"))
        # In a test's own failure, a place in the message is only the data that it compared.
        is_loading = not record["status"] or re.match(r"(Syntax|TS)Error|Error: Transform failed", message)
        places = [*(_load_places(f"{message}\n{stack}") if is_loading else ()), *_frames(stack)]
        if importer := _IMPORTER.search(message):
            places.append((importer[1] or importer[2], ""))
        place = output.place([*places, (file, record.get("line"))])
        report.add_failure(identity, _STACK_LINE.sub("", message), place)


def _frames(stack: str) -> Iterator[tuple[str, str]]:
    for match in _FRAME.finditer(stack):
        yield match[1] or match[3], match[2] or match[4]


def _load_places(text: str) -> Iterator[tuple[str, str]]:
    for pattern in _COMPILER_PLACES:
        yield from ((match[1], match[2]) for match in pattern.finditer(text))


def parse_eslint(output: RunnerOutput) -> ParsedReport:
    """Read `eslint --format json`."""
    report = ParsedReport()
    for file in output.reports:
        results = read_json(file, list)
        if not results:
            report.add_failure("lint", "ESLint checked no file; look at what it ignores.")
        blamed = _blamed_messages(results)
        for path, message in blamed if output.exit_code else ():
            name = message.get("ruleId") or ("syntax" if message.get("fatal") else "eslint")
            report.add_failure(name, message["message"], output.place([(path, message.get("line"))]))
    return report


def _blamed_messages(results: list[dict[str, Any]]) -> list[tuple[str, dict[str, Any]]]:
    found = [(result["filePath"], message) for result in results for message in result["messages"]]
    errors = [(path, message) for path, message in found if message["severity"] == _ESLINT_ERROR]
    # Without errors, ESLint fails only for having more warnings than --max-warnings allows.
    return errors or found


def parse_tsc(output: RunnerOutput) -> ParsedReport:
    """Read TypeScript's diagnostics, plain or pretty, in the output of `tsc` or of a build script."""
    report = ParsedReport()
    seen: set[str] = set()
    is_open = False
    for line in output.lines() if output.exit_code else ():
        if "error TS" in line and (match := _TSC_DIAGNOSTIC.match(line[:MAX_MESSAGE_CHARS])):
            # A file that two projects share is reported by both.
            if is_open := match[0] not in seen:
                seen.add(match[0])
                place = output.place([(match["file"] or "", match["line"] or match["pretty"])])
                where = f"{match['file']}: " if match["file"] and not place[0] else ""
                report.add_failure(match["code"], where + match["message"], place)
        elif is_open := is_open and line.startswith("  "):
            failure = report.failures[-1]
            failure.error_message = f"{failure.error_message}\n{line}"[:MAX_MESSAGE_CHARS]
        if report.is_full:
            break
    return report
