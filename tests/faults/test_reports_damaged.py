"""A report that is cut off, garbled or of another shape never crashes a check, and never makes it green."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.faults.report_formats import FORMATS, SUITES, Bench, cheaply
from tests.faults.report_writers import Item

IN_A_FILE = ["junit", "pytest", "phpunit", "trx", "javascript-tests", "rspec", "mix", "dart-test"]
IN_A_FILE += ["ruff", "eslint", "rubocop", "phpcs", "phpstan", "pint", "dotnet-format"]
OTHER_SHAPES = [b"{}\n", b"null\n", b"7\n", b'""\n', b"[[]]\n", b'{"a": 1}\n', b"<html/>", b"\xff\xfe\0"]
OTHER_SHAPES += [
    b"[" * 100_000 + b"\n",
    b'{"a":' * 100_000 + b"\n",
    b'<?xml version="1.0" encoding="x"?><a/>',
]
ODD_VALUES = [None, True, -1, 1e999, 10**30, "", "x", "\ud800", "file://[", [], [[]], {}, {"a": None}]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("reports"))


def read(bench, name, written, content, exit_code):
    """With `content` in place of the report, or of the output where that is the report."""
    check = bench.read(name, *((None, content) if written[0] is None else (content, b"")), exit_code)
    assert json.loads(check.model_dump_json())["status"] == check.status
    assert check.failures or check.status != "failed"
    assert check.total_tests == check.passed_tests + check.failed_tests_count + check.skipped_tests
    return check


def a_red_run(name):
    statuses = ("passed", "failed", "passed") if name in SUITES else ("failed",)
    file = f"order.{FORMATS[name].suffix}"
    return [Item(f"TS{at}", status, "wrong", file, 1 + at) for at, status in enumerate(statuses)]


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted({*SUITES, *IN_A_FILE}))
@cheaply
@given(data=st.data())
def test_a_report_that_is_cut_off_is_not_green_whatever_the_exit_code(bench, name, data):
    items = data.draw(FORMATS[name].items(min_size=1))
    items = [*(replace(item, status="passed") for item in items[1:]), replace(items[0], status="failed")]
    written = bench.write(name, items)
    whole = (written[0] or written[1]).rstrip()
    line_ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")]
    for size in (data.draw(st.integers(1, len(whole) - 1)), *line_ends):
        assert read(bench, name, written, whole[:size], 0).status != "passed", whole[:size]


@pytest.mark.parametrize("name", SUITES)
def test_a_failed_test_is_red_whatever_the_exit_code_and_whichever_line_is_lost(bench, name):
    written = bench.write(name, a_red_run(name))
    lines = (written[0] or written[1]).splitlines(keepends=True)
    assert read(bench, name, written, b"".join(lines), 0).status == "failed"
    for at, line in enumerate(lines):
        damaged = [*lines[:at], b"<" + line[len(line) // 2 :], *lines[at + 1 :]]
        assert read(bench, name, written, b"".join(damaged), 0).status != "passed", line


@pytest.mark.parametrize("name", FORMATS)
@cheaply
@given(data=st.data())
def test_a_garbled_report_of_a_red_run_is_red(bench, name, data):
    written = bench.write(name, a_red_run(name))
    content = written[0] or written[1]
    noise = st.binary(max_size=8) | st.sampled_from([b"9" * 5_000, b"\r", b"\n", b"\x1b[", b'"', b"\\ud800"])
    for start, lost, added in data.draw(
        st.lists(st.tuples(st.integers(0, len(content)), st.integers(0, 20), noise), min_size=1, max_size=3)
    ):
        content = content[:start] + added + content[start + lost :]
    assert read(bench, name, written, content, 1).status == "failed"


@pytest.mark.parametrize("name", FORMATS)
def test_a_report_of_another_shape_is_not_green(bench, name):
    written = bench.write(name, [])
    for content in OTHER_SHAPES:
        assert read(bench, name, written, content, 1).status == "failed", content[:40]
        if name in (*SUITES, *IN_A_FILE):
            assert read(bench, name, written, content, 0).status != "passed", content[:40]


def test_other_xml_is_no_clean_bill_from_a_linter(bench):
    assert bench.read("junit", b"<checkstyle><error/></checkstyle>", b"", 0, "lint").status == "failed"
    assert bench.read("junit", b"<testsuites/>", b"", 0, "lint").status == "passed"


def test_an_entity_bomb_is_refused(bench):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    bomb = f'<!DOCTYPE a [<!ENTITY e0 "{"x" * 99}">{entities}]><testsuite><testcase/>&e12;</testsuite>'
    assert "can't be read" in bench.read("junit", bomb.encode(), b"", 0).failures[0].error_message


def with_an_odd_value(value):
    """Every copy of a JSON value in which one part is of another kind."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield from (value | {key: odd} for key in value for odd in with_an_odd_value(value[key]))
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], odd] for odd in with_an_odd_value(value[-1]))


@pytest.mark.parametrize("name", sorted({*IN_A_FILE[4:], "go-test", "cargo", "mypy"}))
def test_a_value_of_another_kind_never_crashes_a_check(bench, name):
    written = bench.write(name, a_red_run(name)[:2][-1:])
    text = (written[0] or written[1]).decode().removeprefix("Deprecated: a notice\n")
    records = [json.loads(line) for line in (text.splitlines() if text.endswith("\n") else [text])]
    for at, record in enumerate(records):
        for odd in with_an_odd_value(record):
            content = "".join(
                json.dumps(record) + "\n" for record in [*records[:at], odd, *records[at + 1 :]]
            )
            assert read(bench, name, written, content.encode(), 1).status == "failed"
