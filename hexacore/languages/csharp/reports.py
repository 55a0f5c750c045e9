"""The reports of `dotnet build`, `dotnet format` and `dotnet test`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath
from xml.etree.ElementTree import Element

from hexacore.models.checks import TestStatus
from hexacore.parsers.reports.base import FileLine, ParsedReport, RunnerOutput, read_json, read_xml, shorten

_BUILD_ERROR = re.compile(
    r"\s*(?:\d+>)?(?P<file>\S.{0,1000}?)(?:\((?P<line>\d+)[\d,-]*\))? ?: "
    r"(?:\w+ )?error ?(?P<code>[A-Za-z]+\d+)? ?: "
    r"(?P<message>.*?)(?: \[(?P<project>(?:/|[A-Za-z]:\\).*?\.(?:\w*proj|slnx?))(?:::[^\]]*)?\])?"
)
_MAX_LINE_CHARS = 10_000
# With this, it has left out a project's analyzers and still exits with 0.
_NOT_LOADED = "Required references did not load"
# The other outcomes (Failed, Error, Timeout, Aborted, NotRunnable and so on) are failures.
_STATUS: dict[str, TestStatus] = {
    "Passed": "passed",
    "PassedButRunAborted": "passed",
    "Warning": "passed",
    "Completed": "skipped",
    "Inconclusive": "skipped",
    "NotExecuted": "skipped",
    "Pending": "skipped",
}
_FRAME = re.compile(r"^\s*at .*?\) in (.+):line (\d+)", re.MULTILINE)
# Where the runtime has no English: `bei A.B() in /a/B.cs:Zeile 3.`
_TRANSLATED_FRAME = re.compile(r"\) \S+ ((?:/|[A-Za-z]:\\).+?\.\w+):\S+ (\d+)")
# xunit logs each failed test as an error of the run too.
_ECHO = re.compile(r"\[FAIL\]\s*$|^Exit code indicates failure")


def parse_msbuild(output: RunnerOutput) -> ParsedReport:
    """Read MSBuild's canonical errors: `origin(line,column): error CODE: text [project]`."""
    report = ParsedReport()
    _add_build_errors(output, report, beside_tests=False)
    return report


def _add_build_errors(output: RunnerOutput, report: ParsedReport, *, beside_tests: bool) -> None:
    """Add the log's build errors. Where tests print too, a line counts only if it ends with its project."""
    seen = set()
    for line in output.lines() if output.exit_code else ():
        found = "error" in line and _BUILD_ERROR.fullmatch(line[:_MAX_LINE_CHARS].rstrip())
        if not found or (beside_tests and not found["project"]):
            continue
        # An error is printed for each target framework, and again in the summary.
        if (key := found.group("file", "line", "code", "message")) not in seen:
            seen.add(key)
            place = output.place([(found["file"], found["line"]), (found["project"] or "", None)])
            report.add_failure(found["code"] or "msbuild", found["message"], place)
        if report.is_full:
            break


def parse_format(output: RunnerOutput) -> ParsedReport:
    """Read `dotnet format --verify-no-changes --report`: the changes that it would make, by file."""
    if not output.reports:
        return parse_msbuild(output)
    report = ParsedReport()
    changes = {
        (document["FilePath"], change["LineNumber"], change["DiagnosticId"], change["FormatDescription"])
        for file in output.reports
        for document in read_json(file, list)
        for change in document["FileChanges"]
    }
    for path, line, rule, message in sorted(changes) if output.exit_code else ():
        report.add_failure(rule, message, output.place([(path, line)]))
    for complaint in output.lines():
        if _NOT_LOADED in complaint:
            report.add_failure("workspace", complaint)
    return report


@dataclass(frozen=True)
class _TrxResult:
    name: str
    assembly: str
    status: TestStatus
    message: str
    place: FileLine


def parse_trx(output: RunnerOutput) -> ParsedReport:
    """Read TRX, of which `dotnet test` writes one file for each test assembly and target framework."""
    report = ParsedReport()
    results: list[_TrxResult] = []
    run_errors: list[str] = []
    # Coverage files and other attachments are written beside the reports.
    files = [file for file in output.reports if str(getattr(file, "name", ".trx")).endswith(".trx")]
    for file in files:
        run = read_xml(file)
        results += _results(run, output)
        run_errors += _run_errors(run)

    # One project of a solution may fail to build while the others' tests run.
    _add_build_errors(output, report, beside_tests=bool(files))
    _add_results(report, results)
    for text in dict.fromkeys(run_errors) if output.exit_code else ():
        report.add_failure("test run", text, _place(text, output))
    return report


def _run_errors(run: Element) -> list[str]:
    texts = [info.findtext("Text", "") for info in run.iter("RunInfo") if info.get("outcome") == "Error"]
    return [text for text in texts if not _ECHO.search(text)]


def _add_results(report: ParsedReport, results: list[_TrxResult]) -> None:
    """Add the tests. A name that several assemblies have is followed by its assembly's."""
    assemblies = defaultdict(set)
    for result in results:
        assemblies[result.name].add(result.assembly)
    for result in sorted(results, key=lambda result: (result.name, result.assembly, result.status)):
        identity = result.name if len(assemblies[result.name]) == 1 else f"{result.name} [{result.assembly}]"
        report.add_test(identity, result.status)
        if result.status == "failed":
            report.add_failure(identity, result.message, result.place)


def _results(run: Element, output: RunnerOutput) -> Iterator[_TrxResult]:
    methods = {test.get("id"): test.find("TestMethod") for test in run.iter("UnitTest")}
    for result in run.iter("UnitTestResult"):
        outcome = result.get("outcome", "Error")  # The schema's default, which writers leave out.
        status = _STATUS.get(outcome, "failed")
        # MSTest sums up the rows of a data-driven test in a parent, which may also fail by itself.
        rows = [_STATUS.get(row.get("outcome", ""), "failed") for row in result.iterfind("InnerResults/*")]
        if rows and (status != "failed" or "failed" in rows):
            continue
        method = methods.get(result.get("testId"))
        declared = {} if method is None else method.attrib
        yield _TrxResult(
            name=_full_name(result.get("testName", ""), declared),
            assembly="/".join(PureWindowsPath(declared.get("codeBase", "")).parts[-2:]),
            status=status,
            message=shorten(result.findtext("Output/ErrorInfo/Message") or f"The outcome is {outcome}."),
            place=_place(result.findtext("Output/ErrorInfo/StackTrace", ""), output),
        )


def _full_name(shown: str, method: dict[str, str]) -> str:
    """Return `Class.Test`. xunit shows the class, NUnit and MSTest don't, and all allow a display name."""
    owner = re.sub(r", [^,]+, Version=.*", "", method.get("className", ""))
    name = method.get("name", "").removeprefix(f"{owner}.")
    shown = shown.removeprefix(f"{owner}.")
    return ".".join(filter(None, (owner, shown if shown.startswith(name) else f"{name}: {shown}")))


def _place(trace: str, output: RunnerOutput) -> FileLine:
    frames = _FRAME.findall(trace) or _TRANSLATED_FRAME.findall(trace)
    # A deterministic build writes the repository's root as `/_/`.
    return output.place((path.removeprefix("/_/"), line) for path, line in frames)
