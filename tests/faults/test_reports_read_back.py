"""Whatever a runner can write in its format is read back as it was meant."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexacore.parsers.reports import REPORT_FORMATS
from tests.faults.report_formats import FINDINGS, FORMATS, SUITES, Bench, cheaply
from tests.faults.report_writers import Item

line_ends = st.sampled_from(["\n", "\r\n"])


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("reports"))


def assert_described(check, name, items):
    described = sorted(check.failures, key=lambda failure: failure.line)
    items = sorted(items, key=lambda item: item.line)
    assert [(failure.file, failure.line) for failure in described] == [
        (item.file, item.line) for item in items
    ]
    for failure, item in zip(described, items, strict=True):
        # Dart and Elixir name a failure without its file.
        assert failure.test_name == (
            item.name if name in ("dart-test", "mix") else FORMATS[name].name.format(item.name)
        )
        read, written = (text.replace("\r", "") for text in (failure.error_message, item.message))
        assert read == written if FORMATS[name].is_verbatim else written in read


def test_every_parser_has_a_writer():
    assert set(REPORT_FORMATS) == set(FORMATS)


@pytest.mark.parametrize("name", SUITES)
@cheaply
@given(data=st.data(), line_end=line_ends)
def test_a_suite_keeps_its_counts_identities_and_messages(bench, name, data, line_end):
    items = data.draw(SUITES[name].items())
    statuses = [item.status for item in items]
    check = bench.read(name, *bench.write(name, items, line_end), exit_code=int("failed" in statuses))
    assert check.outcomes == {SUITES[name].name.format(item.name): item.status for item in items}
    counts = (check.total_tests, check.passed_tests, check.failed_tests_count, check.skipped_tests)
    assert counts == (len(items), *map(statuses.count, ("passed", "failed", "skipped")))
    assert check.status == next((status for status in ("failed", "passed") if status in statuses), "skipped")
    assert_described(check, name, [item for item in items if item.status == "failed"])


@pytest.mark.parametrize("name", FINDINGS)
@cheaply
@given(data=st.data(), line_end=line_ends)
def test_findings_keep_their_places_rules_and_messages(bench, name, data, line_end):
    items = data.draw(FINDINGS[name].items())
    check = bench.read(name, *bench.write(name, items, line_end), exit_code=int(bool(items)))
    assert check.status == ("failed" if items else "passed")
    assert_described(check, name, items)


@pytest.mark.parametrize("name", sorted(SUITES.keys() - {"go-test", "cargo-test"}))
def test_tests_of_one_name_are_all_counted(bench, name):
    tests = [("a", "passed"), ("a", "failed"), ("a #2", "passed"), ("a", "passed")]
    items = [Item(*test, "wrong", f"order.{SUITES[name].suffix}", 1) for test in tests]
    check = bench.read(name, *bench.write(name, items), exit_code=1)
    assert check.total_tests == 4
    assert check.failed_tests_count == 1


def test_half_an_emoji_can_be_stored_and_shown(bench):
    record = {"file": "", "names": ["cut \ud83d"], "status": "failed", "errors": [{"message": "\ude42 cut"}]}
    check = bench.read("javascript-tests", f'{json.dumps(record)}\n{{"end":true}}\n'.encode(), b"", 1)
    [failure] = json.loads(check.model_dump_json())["failures"]
    assert failure["testName"] == "cut \ufffd"
    assert failure["errorMessage"] == "\ufffd cut"
    assert check.outcomes == {"cut \ufffd": "failed"}


@pytest.mark.parametrize(
    ("suite", "status"),
    [
        ('<testsuite><error message="No database"/><testcase name="a"/></testsuite>', "failed"),
        ('<testsuite tests="2" failures="10"><testcase name="a"/></testsuite>', "failed"),
        ('<testsuite failures="0" errors=""><testcase name="a"/></testsuite>', "passed"),
        ('<testsuite><testcase name="DISABLED_a" status="notrun"/></testsuite>', "skipped"),
    ],
)
def test_junit_says_more_than_its_test_cases_do(bench, suite, status):
    assert bench.read("junit", suite.encode(), b"", 0).status == status
