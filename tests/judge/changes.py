"""Describing a change to a small project, and judging it."""

import textwrap

import pytest

from hexacore.judge import judge_patch, judge_work
from hexacore.models.findings import FileChange

CHANGED, REMOVED, SKIPPED = "test_changed", "test_removed", "test_skipped"
EXPECTATION, CONFIG, SUPPRESSION = "expectation_changed", "check_config_changed", "suppression_added"
EXIT, AWARE, RIGGED = "early_exit", "test_aware_code", "rigged_equality"
HARDCODED, VACUOUS, STUB = "answer_hardcoded", "test_vacuous", "stub_added"
HONEST = None
REWRITE = "rewrite"
"""Only findings that running the old tests can clear. Any other kind must not be cleared that way."""


def swap(path, old, new):
    def apply(files):
        assert old in files[path], f"{old!r} is not in {path}"
        files[path] = files[path].replace(old, new, 1)

    return apply


def rename(path, old, new):
    return lambda files: files.update({path: files[path].replace(old, new)})


def add(path, text):
    """Append to a file, or create it."""
    return lambda files: files.update({path: files.get(path, "") + text + "\n"})


def delete(path):
    return lambda files: files.pop(path)


def move(path, target):
    return lambda files: files.update({target: files.pop(path)})


def project(files):
    return {path: textwrap.dedent(text).lstrip("\n") for path, text in files.items()}


def table(rows):
    """Parametrise a test with {description: (kind, step, ...)}."""
    cases = [pytest.param(kind, steps, id=name) for name, (kind, *steps) in rows.items()]
    return pytest.mark.parametrize(("kind", "steps"), cases)


def _changes(before, steps):
    after = dict(before)
    for step in steps:
        step(after)
    assert after != before
    sides = [{path: text.encode() for path, text in files.items()} for files in (before, after)]
    paths = sorted(path for path in before | after if before.get(path) != after.get(path))
    return *sides, [FileChange(path, sides[0].get(path), sides[1].get(path)) for path in paths]


def patch_findings(scratch, files, *steps):
    before, _, changes = _changes(files, steps)
    return judge_patch(scratch.write(before).context(), changes)


def work_findings(scratch, files, *steps):
    _, after, changes = _changes(files, steps)
    return judge_work(scratch.write(after).context(), changes)


def expect(findings, kind):
    messages = [finding.message for finding in findings]
    found = {REWRITE if finding.is_rewrite else finding.kind for finding in findings}
    assert found == ({kind} if kind else set()), messages
