"""Errors as Elixir 1.19 prints them, recorded from real runs; CI runs 1.14, which prints them differently."""

import pytest

from hexacore.languages.elixir.reports import parse_mix
from hexacore.parsers.reports.base import RunnerOutput

UNDEFINED = """\
    warning: variable "x" is unused (if the variable is not meant to be used, prefix it with an underscore)
    │
  3 │   def f(x), do: 1
    │         ~
    │
    └─ test/a_test.exs:3:9: ATest.f/1

Running ExUnit with seed: 386118, max_cases: 4
    error: undefined variable "y"
    │
  5 │   test "b", do: y
    │                 ^
    │
    └─ test/a_test.exs:5:17: ATest."test b"/1


== Compilation error in file test/a_test.exs ==
** (CompileError) test/a_test.exs: cannot compile module ATest (errors have been logged)
"""
UNCLOSED = """\
** (TokenMissingError) token missing on lib/a.ex:4:4:
    error: missing terminator: end
    │
  1 │ defmodule A do
    │             └ unclosed delimiter
  2 │   def f do
  3 │     1
  4 │ end
    │    └ missing closing delimiter (expected "end")
    │
    └─ lib/a.ex:4:4
    (elixir 1.19.5) lib/code.ex:1103: Code.format_string!/2
"""
RAISED = """\
== Compilation error in file lib/a.ex ==
** (RuntimeError) no
    lib/a.ex:3: (module)
"""


@pytest.mark.parametrize(
    ("log", "file", "line", "message"),
    [
        (UNDEFINED, "test/a_test.exs", 5, 'undefined variable "y"'),
        (UNCLOSED, "lib/a.ex", 4, "missing terminator: end"),
        (RAISED, "lib/a.ex", 3, "(RuntimeError) no"),
        (f"==> shop\n{RAISED}", "apps/shop/lib/a.ex", 3, "(RuntimeError) no"),
    ],
)
def test_each_error_is_reported_once_and_warnings_are_not(log, file, line, message):
    files = {name: name for name in ("test/a_test.exs", "lib/a.ex", "apps/shop/lib/a.ex")}
    [failure] = parse_mix(RunnerOutput(1, [], lambda: iter(log.splitlines()), files.get, "/shop")).failures
    assert (failure.file, failure.line) == (file, line)
    assert message in failure.error_message
