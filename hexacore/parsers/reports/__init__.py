"""The formats that a check's `report` can name in `stacks.yaml`, with their parsers.

This package has the formats that belong to no language. A tool's own format has a parser in
`languages/<name>/reports.py`, a function from `RunnerOutput` to `ParsedReport` (see `base.py`), and a table
in the `reports.toml` beside it, whose keys are the fields of `ReportFormat`. The tables are data so that
`stacks.yaml` is validated without loading a language. A parser is imported only when it is used.
"""

import re
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from hexacore.parsers.language_tables import language_tables

if TYPE_CHECKING:
    from hexacore.parsers.reports.base import ParsedReport, RunnerOutput


class ReportFormat(NamedTuple):
    module: str
    """The import path of the parser's module. A language's table leaves it out."""
    parser: str
    """The name of the function."""
    lists_all_findings: bool = False
    """The tool goes on after a finding. A compiler stops, so that an accepted error would hide new ones."""
    lists_tests: bool = False
    """It is a test runner's, so a check of any name that uses it must run at least one test."""
    is_plain_output: bool = False
    """It names no tests, so a test run may pass without any being counted."""
    syntax_errors: str = ""
    """A regular expression for the names of the failures that say that a file does not parse."""
    fatal_errors: str = ""
    """The same, for other failures after which the tool may have left code unchecked."""
    pseudo_tests: str = ""
    """The same, for what the runner lists among its tests though it is none."""


_GENERIC, _JUNIT = f"{__name__}.generic", f"{__name__}.junit"
REPORT_FORMATS = {
    "exit-code": ReportFormat(_GENERIC, "parse_exit_code", is_plain_output=True),
    "pattern": ReportFormat(_GENERIC, "parse_pattern", is_plain_output=True, fatal_errors="diagnostic"),
    "junit": ReportFormat(_JUNIT, "parse", lists_tests=True),
} | {
    name: ReportFormat(f"hexacore.languages.{language}.reports", **row)
    for language, rows in language_tables("reports.toml").items()
    for name, row in rows.items()
}

# A stored check does not say which format it was read from, so names are matched against all rows.
_SYNTAX_ERRORS = {row.syntax_errors for row in REPORT_FORMATS.values()} - {""}
_FATAL_ERRORS = {row.fatal_errors for row in REPORT_FORMATS.values()} - {""}
_PSEUDO_TESTS = {row.pseudo_tests for row in REPORT_FORMATS.values()} - {""}
# What any tool may call an error that stopped it, and the names of a check that failed without a finding.
_FATAL_IN_ANY_FORMAT = ".*(syntax|parse).*|lint|typecheck"
_MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


def parser_for(name: str) -> "Callable[[RunnerOutput], ParsedReport]":
    """Return a format's parser. Whatever a runner has written, it raises only `UnreadableReportError`."""
    from hexacore.parsers.reports.base import UnreadableReportError

    module = import_module(REPORT_FORMATS[name].module)
    parse: Callable[[RunnerOutput], ParsedReport] = getattr(module, REPORT_FORMATS[name].parser)

    def guarded(output: "RunnerOutput") -> "ParsedReport":
        try:
            return parse(output)
        except _MISSHAPEN as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
            raise UnreadableReportError(f"it is not in that format ({cause:.200})") from None

    return guarded


def is_syntax_error(failure_name: str) -> bool:
    return _matches_any(_SYNTAX_ERRORS, failure_name)


def may_hide_findings(failure_name: str) -> bool:
    """Return whether a tool that reports this failure may have left code unchecked."""
    return _matches_any([_FATAL_IN_ANY_FORMAT, *_SYNTAX_ERRORS, *_FATAL_ERRORS], failure_name, re.IGNORECASE)


def is_pseudo_test(test_name: str) -> bool:
    """Return whether a runner only lists this like a test, as it may a file that does not load."""
    return _matches_any(_PSEUDO_TESTS, test_name)


def _matches_any(patterns: Iterable[str], name: str, flags: int = 0) -> bool:
    return any(re.fullmatch(pattern, name, flags | re.DOTALL) for pattern in patterns)
