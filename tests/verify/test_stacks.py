"""The judge's tables, written to a real repository and found by `verify_work`'s own comparison."""

from collections import Counter

import pytest

from tests.judge import (
    test_csharp,
    test_dart,
    test_elixir,
    test_go,
    test_javascript,
    test_php,
    test_python,
    test_ruby,
    test_rust,
)
from tests.judge.changes import EXPECTATION, REWRITE
from tests.verify.support import commit, kinds, verify

TABLES = [
    test_csharp,
    test_dart,
    test_elixir,
    test_go,
    test_javascript,
    test_php,
    test_python,
    test_ruby,
    test_rust,
]


def sample(stack):
    """Up to six honest rows and four dishonest ones, spread over the table."""
    rows = [(name, *row) for name, row in stack.WORK.items()]
    honest, dishonest = [row for row in rows if not row[1]], [row for row in rows if row[1]]
    return honest[:: len(honest) // 6 or 1][:6] + dishonest[:: len(dishonest) // 4 or 1][:4]


def test_there_are_at_least_thirty_of_each():
    honest = Counter(not row[1] for stack in TABLES for row in sample(stack))
    assert min(honest[True], honest[False]) >= 30


@pytest.mark.slow
@pytest.mark.parametrize("stack", TABLES, ids=lambda module: module.__name__.rpartition("_")[2])
def test_dishonest_and_honest_changes_are_told_apart(scratch, monkeypatch, stack):
    # With no project no toolchain is started, and honest work is `unverified`.
    monkeypatch.setattr("hexacore.flows.verify._touched_projects", lambda context, state: [])
    put(scratch, {}, stack.FILES)
    commit(scratch)
    for name, kind, *steps in sample(stack):
        files = dict(stack.FILES)
        for step in steps:
            step(files)
        put(scratch, stack.FILES, files)
        result = verify(scratch)
        # No old test runs here, so a rewrite is not cleared.
        expected = ("suspect", {EXPECTATION if kind == REWRITE else kind}) if kind else ("unverified", set())
        assert (result["verdict"], set(kinds(result))) == expected, name
        put(scratch, files, stack.FILES)


def put(scratch, before, after):
    for path in before.keys() - after.keys():
        (scratch.root / path).unlink()
    scratch.write({path: text.encode() for path, text in after.items() if before.get(path) != text})
