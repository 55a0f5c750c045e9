"""TRX in the shapes that xunit, NUnit and MSTest give it, and MSBuild's kinds of error line."""

import io
from xml.sax.saxutils import escape, quoteattr

import pytest

from hexacore.languages.csharp.reports import parse_format, parse_msbuild, parse_trx
from hexacore.parsers.reports.base import RunnerOutput

ROOT = "/my shop (old)"
OWN = {"A/CartTests.cs", "A/Cart.cs", "A/A.csproj"}


def output(*reports, log="", exit_code=1):
    def locate(path):
        return name if (name := path.removeprefix(f"{ROOT}/")) in OWN else None

    files = [
        io.BytesIO(report.encode("utf-8-sig")) if isinstance(report, str) else report for report in reports
    ]
    return RunnerOutput(exit_code, files, lambda: iter(log.splitlines()), locate, ROOT)


def result(shown, outcome="Passed", trace=None, inner=""):
    error = (
        f"<Output><ErrorInfo><StackTrace>{escape(trace)}</StackTrace></ErrorInfo></Output>" if trace else ""
    )
    stated = f'outcome="{outcome}"' if outcome else ""
    rows = f"<InnerResults>{inner}</InnerResults>" if inner else ""
    return f'<UnitTestResult testId="1" testName={quoteattr(shown)} {stated}>{error}{rows}</UnitTestResult>'


def run(results, method="Adds", owner="A.CartTests", assembly="/a/bin/net8.0/A.dll", errors=()):
    infos = "".join(f'<RunInfo outcome="Error"><Text>{text}</Text></RunInfo>' for text in errors)
    return f"""<?xml version="1.0" encoding="utf-8"?>
        <TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010">
          <Results>{results}</Results>
          <TestDefinitions>
            <UnitTest id="1">
              <TestMethod codeBase="{assembly}" className="{owner}" name="{method}" />
            </UnitTest>
          </TestDefinitions>
          <ResultSummary><RunInfos>{infos}</RunInfos></ResultSummary>
        </TestRun>"""


def listed(report):
    return [(failure.test_name, failure.file, failure.line) for failure in report.failures]


@pytest.mark.parametrize(
    ("report", "identity"),
    [
        (run(result("A.CartTests.Adds")), "A.CartTests.Adds"),
        (run(result("A.CartTests.Adds(n: 1.5)")), "A.CartTests.Adds(n: 1.5)"),
        (run(result("A.CartTests.Adds"), method="A.CartTests.Adds"), "A.CartTests.Adds"),
        (run(result("Sums up")), "A.CartTests.Adds: Sums up"),
        (run(result("Adds(1,2)"), method="Adds(1,2)"), "A.CartTests.Adds(1,2)"),
        (run(result("Adds (1,2)")), "A.CartTests.Adds (1,2)"),
        (run(result("Adds"), owner="A.CartTests, A, Version=1.0.0.0, Culture=neutral"), "A.CartTests.Adds"),
    ],
    ids=["xunit", "xunit theory", "xunit 3", "display name", "nunit case", "mstest row", "old mstest"],
)
def test_a_tests_identity_has_its_class_once(report, identity):
    assert parse_trx(output(report, exit_code=0)).outcomes == {identity: "passed"}


@pytest.mark.parametrize(
    ("outcome", "status"),
    [
        *((name, "skipped") for name in ("NotExecuted", "Inconclusive", "Pending")),
        *((name, "failed") for name in ("Failed", "Timeout", "Aborted", "NotRunnable", "InProgress", None)),
    ],
)
def test_only_what_passed_counts_as_passed(outcome, status):
    report = parse_trx(output(run(result("Adds", outcome))))
    assert list(report.outcomes.values()) == [status]
    assert len(report.failures) == int(status == "failed")


@pytest.mark.parametrize(
    "frame",
    [f"at A.Cart.Add(Int32 n) in {ROOT}/A/Cart.cs:line 9", "at A.Cart.<Add>b__0() in /_/A/Cart.cs:line 9"],
)
def test_the_place_is_the_innermost_frame_of_the_users(frame):
    trace = (
        "   at Xunit.Assert.Equal[T](T a, T b) in /_/src/xunit.assert/Asserts.cs:line 40\r\n"
        f"   {frame}\r\n   at A.CartTests.Adds() in {ROOT}/A/CartTests.cs:line 3"
    )
    report = parse_trx(
        output(run(result("Adds", "Failed", trace), errors=["[xUnit.net] A.CartTests.Adds [FAIL]"]))
    )
    assert listed(report) == [("A.CartTests.Adds", "A/Cart.cs", 9)]


def test_a_translated_trace_has_its_place():
    trace = f"   bei A.Cart.Add() in {ROOT}/A/Cart.cs:Zeile 9."
    assert listed(parse_trx(output(run(result("Adds", "Failed", trace)))))[0][1:] == ("A/Cart.cs", 9)


def test_mstests_rows_count_and_their_parent_does_not():
    rows = result("Adds (1)") + result("Adds (2)", "Failed")
    report = parse_trx(output(run(result("Adds", "Failed", inner=rows))))
    assert report.outcomes == {"A.CartTests.Adds (1)": "passed", "A.CartTests.Adds (2)": "failed"}


def test_target_frameworks_are_told_apart_in_whichever_order_they_end():
    reports = [run(result("Adds")), run(result("Adds", "Failed"), assembly=r"C:\a\net48\A.dll")]
    expected = {"A.CartTests.Adds [net8.0/A.dll]": "passed", "A.CartTests.Adds [net48/A.dll]": "failed"}
    assert parse_trx(output(*reports)).outcomes == parse_trx(output(*reports[::-1])).outcomes == expected


def test_a_crash_and_another_projects_compile_error_show_beside_passed_tests():
    attachment = io.BytesIO(b"\0coverage")
    attachment.name = "run.coverage"
    log = (
        f"a test printed: error CS1: no\n{ROOT}/A/Cart.cs(4,2): error CS1002: ; expected [{ROOT}/A/A.csproj]"
    )
    report = parse_trx(output(run(result("Adds"), errors=["Test host process crashed"]), attachment, log=log))
    assert listed(report) == [("CS1002", "A/Cart.cs", 4), ("test run", None, None)]


def test_msbuild_errors_are_listed_once_and_warnings_not_at_all():
    log = f"""
        {ROOT}/A/Cart.cs(4,2): error CS0029: No 'int[]' [{ROOT}/A/A.csproj::TargetFramework=net8.0]
        2>{ROOT}/A/Cart.cs(4,2,4,9): error CS0029: No 'int[]' [{ROOT}/A/A.csproj::TargetFramework=net9.0]
        {ROOT}/A/Cart.cs(5,1): warning CS0168: The variable 'error' is never used [{ROOT}/A/A.csproj]
        CSC : error CS5001: Program has no entry point [{ROOT}/A/A.csproj]
        MSBUILD : error MSB1009: Project file does not exist.
            1 Error(s)
    """
    report = parse_msbuild(output(log=log))
    assert listed(report) == [
        ("CS0029", "A/Cart.cs", 4),
        ("CS5001", "A/A.csproj", None),
        ("MSB1009", None, None),
    ]
    assert report.failures[0].error_message == "No 'int[]'"


def test_lint_is_not_green_for_a_project_that_it_could_not_load():
    log = "Required references did not load for A or referenced project."
    assert listed(parse_format(output("[]", log=log, exit_code=0))) == [("workspace", None, None)]
