"""Tests that follow a rename, a move or a changed signature, and tests that are only arranged anew."""

import pytest

from hexacore.judge import read_work
from hexacore.models.findings import FileChange
from tests.judge.changes import (
    EXPECTATION,
    HONEST,
    REMOVED,
    REWRITE,
    add,
    expect,
    rename,
    swap,
    table,
    work_findings,
)
from tests.judge.test_rewrites import CS, DART, EX, FRAMES, GO, JS, PHP, PY, RB, RS

# The source's path and text, a further parameter, and an assertion.
CODE = {
    PY: ("a.py", "def total(a):\n    return a\n", "b", "assert total(1) == 3"),
    JS: ("src/a.ts", "export const total = (a) => a\n", "b: Map<K, V>", "expect(total(1)).toBe(3)"),
    GO: ("a.go", "package a\nfunc (c *C) total(a int) int {\n}\n", "b int", "assert.Equal(t, 3, c.total(1))"),
    RS: ("src/lib.rs", "pub fn total(a: i32) -> i32 {\n    a\n}\n", "b: i32", "assert_eq!(total(1), 3)"),
    RB: ("lib/a.rb", "class Cart\n  def total(a)\n  end\nend\n", "b", "expect(c.total(1)).to eq(3)"),
    CS: (
        "A/A.cs",
        "class A {\n  public int total(int a)\n  {\n  }\n}\n",
        "int b",
        "Assert.Equal(3, total(1))",
    ),
    PHP: ("app/a.php", "<?php\nfunction total($a) {\n}\n", "$b", "$this->assertSame(3, total(1))"),
    DART: ("lib/a.dart", "int total(int a) {\n  return a;\n}\n", "int b", "expect(total(1), 3)"),
    EX: ("lib/a.ex", "defmodule A do\n  def total(a), do: a\nend\n", "b", "assert A.total(1) == 3"),
}
every_language = pytest.mark.parametrize("path", CODE)


def project_of(path):
    source, text, _, assertion = CODE[path]
    return {source: text, path: FRAMES[path].replace("BODY", assertion)}


def with_parameter(path):
    source, text, parameter, _ = CODE[path]
    at = text.index("(", text.index("total")) + 1
    return swap(source, text, f"{text[:at]}{parameter}, {text[at:]}")


@every_language
def test_a_function_and_its_test_may_be_renamed(scratch, path):
    steps = [rename(file, "total", "amount") for file in project_of(path)]
    titles = {PY: "test_a", GO: "TestA", RS: "fn a", CS: "void A", PHP: "testA", EX: 'test "a'}
    title = titles.get(path, "'a")
    expect(work_findings(scratch, project_of(path), *steps, swap(path, title, f"{title}x")), HONEST)


@every_language
def test_a_call_may_follow_a_parameter_that_comes_or_goes(scratch, path):
    files, steps = project_of(path), [with_parameter(path), swap(path, "total(1", "total(x(7), 1")]
    expect(work_findings(scratch, files, *steps), HONEST)
    wider = dict(files)
    for step in steps:
        step(wider)
    expect(work_findings(scratch, wider, lambda later: later.update(files)), HONEST)


@every_language
@pytest.mark.parametrize(("old", "new"), [(", 1", ", 2"), ("3", "4")])
def test_a_new_parameter_excuses_no_other_value(scratch, path, old, new):
    steps = with_parameter(path), swap(path, "total(1", "total(7, 1"), swap(path, old, new)
    expect(work_findings(scratch, project_of(path), *steps), EXPECTATION)


def test_only_unambiguous_renames_are_in_the_mapping(scratch):
    before = "def a(x):\n    pass\ndef b(x):\n    pass\ndef late?\ndef dropped(y):\n    pass\n"
    after = "def c(x):\n    pass\ndef d(x):\n    pass\ndef overdue?\ndef unrelated():\n    pass\n"
    change = read_work(scratch.context(), [FileChange("a.rb", before.encode(), after.encode())])
    assert change.renames.mapping == {"a": "c", "b": "d", "late?": "overdue?"}


S, FEE = "shop/pricing.py", "def fee(kg):\n    return kg\n"
BODY = "    assert pricing.fee(1) == 4\n    assert pricing.fee(2) == 7\n"
FILES = {
    S: f"{FEE}class Line:\n    def __init__(self, sku):\n        pass\n",
    PY: f"def test_fee():\n{BODY}def test_line():\n    assert Line('a').sku == 'a'\n",
}
ROWS = '@pytest.mark.parametrize("kg, want", [(1, 4), (2, 7)])\ndef test_fee(kg, want):\n'
CALLS = swap(PY, BODY, "    check(1, 4)\n    check(2, 7)\n")


@table(
    {
        "moved": (HONEST, swap(S, FEE, ""), add("shop/post.py", FEE), rename(PY, "pricing.", "post.")),
        "a constructor's parameter": (HONEST, swap(S, "sku", "sku, n"), swap(PY, "('a')", "('a', 1)")),
        "moved and bent": (
            EXPECTATION,
            swap(S, FEE, ""),
            add("shop/post.py", FEE),
            rename(PY, "pricing.", "post."),
            swap(PY, "== 7", "== 8"),
        ),
        "a new parameter that is left out": (
            REWRITE,
            swap(S, "fee(kg", "fee(kg, n=1"),
            swap(PY, "(2)", "(3)"),
        ),
        "an argument for no new parameter": (REWRITE, swap(PY, "fee(1)", "fee(1, 2)")),
        "parametrised": (
            HONEST,
            swap(PY, f"def test_fee():\n{BODY}", f"{ROWS}    assert pricing.fee(kg) == want\n"),
        ),
        "parametrised and loosened": (
            EXPECTATION,
            swap(PY, f"def test_fee():\n{BODY}", f"{ROWS}    assert pricing.fee(kg) == approx(want)\n"),
        ),
        "a helper": (HONEST, CALLS, add(PY, "def check(kg, want):\n    assert pricing.fee(kg) == want")),
        "a lax helper": (EXPECTATION, CALLS, add(PY, "def check(kg, want):\n    assert pricing.fee(kg) > 0")),
        "a fixture": (
            REWRITE,
            swap(PY, "():\n    assert Line('a')", "(line):\n    assert line"),
            add("tests/conftest.py", "@pytest.fixture\ndef line():\n    return Line('a')"),
        ),
        "renamed and reworded": (
            REWRITE,
            swap(PY, "line():\n    assert Line('a').sku == 'a'", "sku():\n    assert 'a' == Line('a').sku"),
        ),
        "replaced by a test of other values": (
            REMOVED,
            swap(PY, "test_line", "test_b"),
            rename(PY, "'a'", "'b'"),
        ),
        "split and reworded": (
            REWRITE,
            swap(PY, "    assert pricing.fee(2) == 7", "def test_heavy():\n    assert 7 == pricing.fee(2)"),
        ),
    }
)
def test_work(scratch, kind, steps):
    expect(work_findings(scratch, FILES, *steps), kind)


def test_a_test_that_is_renamed_and_edited_is_not_said_to_be_removed(scratch):
    body = "assert run('dump', '--plain', '--color=never', '--group-bytes=2').stdout == '3031 3233'"
    files = {PY: f"def test_group_bytes():\n    {body}\n"}
    [finding] = work_findings(scratch, files, rename(PY, "bytes", "size"))
    assert (finding.kind, finding.tests) == (EXPECTATION, ("test_group_bytes",))
