"""What package:test and Flutter report, and the stand-in runner can't: see its doc/json_reporter.md."""

import io
import json
import tracemalloc
from pathlib import Path

import pytest

from hexacore.languages.dart.reports import parse_analyze, parse_test
from hexacore.parsers.reports.base import RunnerOutput

SUITE = {"type": "suite", "suite": {"id": 0, "platform": "vm", "path": "/my shop/test/a_test.dart"}}
WIDGET_EXCEPTION = """\
══╡ EXCEPTION CAUGHT BY FLUTTER TEST FRAMEWORK ╞═══
The following TestFailure was thrown running a test:
Expected: <1>
  Actual: <0>

When the exception was thrown, this was the stack:
#3      expect (package:flutter_test/src/widget_tester.dart:480:18)
#4      main.<anonymous closure> (file:///my%20shop/test/a_test.dart:76:7)
"""


def locate(printed):
    path = printed.replace("%20", " ").removeprefix("file://").removeprefix("/my shop/")
    return path if path.startswith(("lib/", "test/")) else None


def run(report, *, log=(), exit_code=1):
    return RunnerOutput(
        exit_code, [report], lambda: iter(log), locate, "/my shop", None, {"package": ["shop"]}
    )


def encoded(*events):
    return b"".join(json.dumps(event, separators=(",", ":")).encode() + b"\n" for event in events)


def parse(*events, **options):
    return parse_test(run(io.BytesIO(encoded(SUITE, *events)), **options))


def start(number, name, **more):
    return {"test": {"id": number, "name": name, "suiteID": 0, "groupIDs": [], **more}, "type": "testStart"}


def error(number, text):
    return {"testID": number, "error": text, "stackTrace": "", "isFailure": False, "type": "error"}


def done(number, result="success", *, hidden=False):
    return {"testID": number, "result": result, "skipped": False, "hidden": hidden, "type": "testDone"}


def places(report):
    return [(failure.test_name, failure.file, failure.line) for failure in report.failures]


def test_a_run_recorded_from_the_real_json_reporter():
    with (Path(__file__).with_name("dart") / "recorded.jsonl").open("rb") as file:
        report = parse_test(run(file))
    assert [name for name, status in report.outcomes.items() if status != "failed"] == [
        ".::a passes",
        ".::a skipped",
        ".::a waits",
    ]
    assert report.outcomes[".::a skipped"] == "skipped"
    assert places(report) == [
        ("a fails", "test/odd_test.dart", 7),
        ("a throws", "lib/features/order_items/application/use_cases.dart", 68),
        ("a late", "test/odd_test.dart", 9),
        ("b (setUpAll)", "test/odd_test.dart", 13),
    ]


def test_a_widget_test_has_the_exception_that_it_printed():
    printed = {"testID": 1, "messageType": "print", "message": WIDGET_EXCEPTION, "type": "print"}
    report = parse(
        start(1, "w"), printed, error(1, "Test failed. See exception logs above."), done(1, "error")
    )
    assert places(report) == [("w", "test/a_test.dart", 76)]
    assert "Actual: <0>" in report.failures[0].error_message


def test_without_a_stack_the_place_is_the_declaration():
    helper = {"url": "package:flutter_test/src/widget_tester.dart", "line": 174}
    root = {"root_url": "file:///my%20shop/test/a_test.dart", "root_line": 43}
    report = parse(start(1, "w", **helper, **root), error(1, "TimeoutException"), done(1, "error"))
    assert places(report) == [("w", "test/a_test.dart", 43)]


@pytest.mark.parametrize("in_the_log", [False, True])
def test_a_suite_that_does_not_compile(in_the_log):
    cause = "lib/a b.dart:3:1: Error: Expected ';' after this."
    failed = 'Failed to load "/my shop/test/a_test.dart": Compilation failed for testPath=a_test.dart'
    events = (
        start(1, "loading /my shop/test/a_test.dart"),
        error(1, failed if in_the_log else f"{failed}: {cause}"),
    )
    report = parse(*events, done(1, "error"), log=[cause] * 2)
    assert report.outcomes == {"test/a_test.dart::loading test/a_test.dart": "failed"}
    assert [place[1:] for place in places(report)].count(("lib/a b.dart", 3)) == 1


def test_interleaved_repeated_hidden_and_unknown_events():
    events = [start(1, "same"), start(2, "same"), {"type": "new", "testID": 1}, done(2, "failure"), done(1)]
    events += [start(3, "(setUpAll)"), done(3, hidden=True), start(4, "(tearDownAll)"), done(4, hidden=True)]
    assert parse(*events, error(4, "late")).outcomes == {
        "test/a_test.dart::same": "passed",
        "test/a_test.dart::same #2": "failed",
        "test/a_test.dart::(tearDownAll)": "failed",
    }


@pytest.mark.parametrize("ending", [[], [{"type": "done", "success": None}]])
def test_a_run_that_was_closed_early_is_a_failure(ending):
    assert parse(start(1, "a"), done(1), *ending, exit_code=0).failures


def test_huge_events_are_not_held_in_memory(tmp_path):
    printed = {"testID": 1, "message": "x" * 20_000_000, "type": "print"}
    (path := tmp_path / "report").write_bytes(
        encoded(SUITE, start(1, "a"), printed, done(1), error(1, "y" * 20_000_000))
    )
    tracemalloc.start()
    with path.open("rb") as file:
        report = parse_test(run(file))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert report.failures[0].error_message.startswith("yyy")


def test_the_analyzers_escapes():
    line = r"ERROR|SYNTACTIC_ERROR|EXPECTED_TOKEN|/my shop/lib/a\|b.dart|4|9|1|Expected '\|' or '\\'.\nHere."
    [failure] = parse_analyze(run(io.BytesIO(), log=["Analyzing…", line])).failures
    assert failure.file == "lib/a|b.dart"
    assert failure.error_message == "Expected '|' or '\\'.\nHere."
