"""The formats that a check's `report` can name in `stacks.yaml`, with their parsers.

Each module holds the parsers for one family of tools. To add a format, write a function from `RunnerOutput`
to `ParsedReport` (see `base.py`), and give it a row in `REPORT_FORMATS`. Every command loads that table, so a
parser is imported only when it is used.
"""

import re
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hexacore.parsers.reports.base import ParsedReport, RunnerOutput


class ReportFormat(NamedTuple):
    module: str
    parser: str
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


REPORT_FORMATS = {
    "exit-code": ReportFormat("generic", "parse_exit_code", is_plain_output=True),
    "pattern": ReportFormat("generic", "parse_pattern", is_plain_output=True, fatal_errors="diagnostic"),
    "junit": ReportFormat("junit", "parse", lists_tests=True),
    "dart-analyze": ReportFormat("dart", "parse_analyze", lists_all_findings=True),
    "dart-errors": ReportFormat("dart", "parse_errors"),
    # A `setUpAll` that fails, or a file that does not load.
    "dart-test": ReportFormat(
        "dart",
        "parse_test",
        lists_tests=True,
        pseudo_tests=r".*\(setUpAll\)|((?:(?!::).)*)(?:::.*)?::loading \1",
    ),
    "dotnet-format": ReportFormat("dotnet", "parse_format", lists_all_findings=True),
    "msbuild": ReportFormat("dotnet", "parse_msbuild"),
    "trx": ReportFormat("dotnet", "parse_trx", lists_tests=True),
    "mix": ReportFormat("elixir", "parse_mix"),
    "go-build": ReportFormat("go", "parse_build"),
    "go-test": ReportFormat("go", "parse_test", lists_tests=True),
    "eslint": ReportFormat("javascript", "parse_eslint", lists_all_findings=True, syntax_errors="syntax"),
    "javascript-tests": ReportFormat("javascript", "parse_tests", lists_tests=True),
    "tsc": ReportFormat("javascript", "parse_tsc", lists_all_findings=True, syntax_errors=r"TS1\d{3}"),
    "phpcs": ReportFormat("php", "parse_phpcs", lists_all_findings=True),
    "phpstan": ReportFormat("php", "parse_phpstan", lists_all_findings=True, syntax_errors=r"phpstan\.parse"),
    "phpunit": ReportFormat("php", "parse_phpunit", lists_tests=True),
    "pint": ReportFormat("php", "parse_pint"),
    "compileall": ReportFormat("python", "parse_compileall"),
    "mypy": ReportFormat(
        "python", "parse_mypy", lists_all_findings=True, syntax_errors="syntax", fatal_errors="mypy"
    ),
    "pytest": ReportFormat("python", "parse_pytest", lists_tests=True),
    "ruff": ReportFormat(
        "python",
        "parse_ruff",
        lists_all_findings=True,
        syntax_errors="(invalid-)?syntax|E999",
        fatal_errors=r"E9\d\d",
    ),
    "rspec": ReportFormat("ruby", "parse_rspec", lists_tests=True),
    "rubocop": ReportFormat("ruby", "parse_rubocop", lists_all_findings=True, syntax_errors="Lint/Syntax"),
    "cargo": ReportFormat("rust", "parse_build"),
    "cargo-test": ReportFormat("rust", "parse_test", lists_tests=True),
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

    module = import_module(f"{__name__}.{REPORT_FORMATS[name].module}")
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
