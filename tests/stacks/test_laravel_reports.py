"""The PHP tools that can't be installed here. Each report has the shape that the tool's source gives it."""

import io
import json

import pytest

from hexacore.parsers.reports import parser_for
from hexacore.parsers.reports.base import RunnerOutput, UnreadableReportError

ROOT = "/home/a b/shop"


def parse(name, report=None, log="", exit_code=1):
    def locate(path):
        path = path.removeprefix(f"{ROOT}/")
        return path if path.startswith(("app/", "tests/")) else None

    text = report if isinstance(report, str) else json.dumps(report)
    reports = [] if report is None else [io.BytesIO(text.encode())]
    return parser_for(name)(RunnerOutput(exit_code, reports, lambda: iter(log.splitlines()), locate, ROOT))


def found(report):
    return [(failure.file, failure.line, failure.test_name) for failure in report.failures]


def test_pest_has_relative_frames_and_no_line_attribute():
    case = 'file="tests/CartTest.php::{0}" name="{0}" class="Tests\\CartTest" assertions="1"'.format
    report = parse(
        "phpunit",
        f"""<testsuites><testsuite name="Tests\\CartTest"><testcase {case("it is empty")}/>
        <testcase {case("it sums")}><failure type="ExpectationFailedException">it sums1 is not 2.
at vendor/pestphp/pest/src/Mixins/Expectation.php:62
at tests/CartTest.php:9</failure></testcase>
        <testcase {case("it throws")}><error type="Error">it throwsError: no frames</error></testcase>
        </testsuite></testsuites>""",
    )
    assert list(report.outcomes.values()) == ["passed", "failed", "failed"]
    assert found(report) == [
        ("tests/CartTest.php", 9, "Tests\\CartTest::it sums"),
        ("tests/CartTest.php", None, "Tests\\CartTest::it throws"),
    ]
    assert report.failures[0].error_message == "1 is not 2."


def test_phpunit_11_catches_what_stops_it_loading():
    log = f"An error occurred inside PHPUnit.\n\nMessage:  syntax error\nLocation: {ROOT}/tests/ATest.php:7\n"
    assert found(parse("phpunit", log=log, exit_code=255)) == [("tests/ATest.php", 7, "fatal error")]


@pytest.mark.parametrize(("exit_code", "failures"), [(0, []), (1, [("tests/A.php", 3, "A::testB")])])
def test_a_risky_test_fails_only_where_phpunit_says_so(exit_code, failures):
    xml = f"""<testsuites><testcase class="A" name="testB" assertions="0" file="{ROOT}/tests/A.php" line="3">
        <error type="PHPUnit\\Framework\\RiskyTestError">No assertions</error></testcase></testsuites>"""
    assert found(parse("phpunit", xml, exit_code=exit_code)) == failures


def test_phpstan_errors_in_files_traits_and_settings():
    files = {
        f"{ROOT}/app/A.php": {"messages": [{"message": "Wrong.", "line": 4, "identifier": "return.type"}]},
        f"{ROOT}/app/T.php (in context of class App\\A)": {"messages": [{"message": "Odd.", "line": None}]},
    }
    text = json.dumps({"totals": {}, "files": files, "errors": ["Ignored error pattern was not matched."]})
    assert found(parse("phpstan", f"Deprecated: something {{old}}\n{text}\n")) == [
        ("app/A.php", 4, "return.type"),
        ("app/T.php", None, "phpstan"),
        (None, None, "phpstan"),
    ]
    assert found(parse("phpstan", {"totals": {}, "files": [], "errors": []}, exit_code=0)) == []


@pytest.mark.parametrize("report", [None, "No files found to analyse."])
def test_phpstan_without_a_result_is_not_a_pass(report):
    with pytest.raises(UnreadableReportError):
        parse("phpstan", report, exit_code=0)


def test_pint_points_at_the_first_line_that_it_would_change():
    diff = "--- app/A.php\n+++ app/A.php\n@@ -4,5 +4,5 @@\n {\n \n-    \"a\";\n+    'a';\n }\n"
    files = [{"name": "app/A.php", "appliedFixers": ["single_quote"], "diff": diff}]
    log = f'  ERROR {ROOT}/app/B.php: Parse error: syntax error, unexpected token ";" on line 8.'
    assert found(parse("pint", {"files": files}, log)) == [
        ("app/A.php", 6, "single_quote"),
        ("app/B.php", 8, "parse error"),
    ]


def test_pints_summary_for_agents():
    result = {"tool": "pint", "result": "fail", "files": [{"path": "app/A.php", "fixers": ["elseif"]}]}
    result["errors"] = [{"path": "app/B.php", "message": "Parse error on line 2."}]
    assert found(parse("pint", result)) == [("app/A.php", None, "elseif"), ("app/B.php", 2, "parse error")]
    assert found(parse("pint", {"tool": "pint", "result": "passed"}, exit_code=0)) == []
