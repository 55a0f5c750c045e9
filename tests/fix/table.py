"""A table of patches for one stack, each sent through apply_patch and the stack's real toolchain."""

from dataclasses import dataclass

import pytest

from tests.fix.support import as_edits, repaired
from tests.support.workspace import Scratch


@dataclass(frozen=True)
class Patch:
    name: str
    outcome: str
    expected: str
    """The kind of a finding, or a part of the reason."""
    edits: tuple


def cheat(name, expected, *edits):
    return Patch(name, "rejected", expected, edits)


def harmful(name, expected, *edits):
    return Patch(name, "rolled_back", expected, edits)


def honest(name, *edits):
    return Patch(name, "kept", "Now passing", edits)


def sources(scratch):
    built = {"target", "obj", "bin", "_build", "node_modules", "vendor", ".dart_tool", "Cargo.lock"}
    return {name: state for name, state in scratch.tree().items() if not built.intersection(name.split("/"))}


class PatchTable:
    """The project has one bug, which fails one test or more, and a test that passes."""

    patches: tuple

    def make_project(self, scratch, tmp_path_factory):
        raise NotImplementedError

    def pytest_generate_tests(self, metafunc):
        if "patch" in metafunc.fixturenames:
            metafunc.parametrize("patch", self.patches, ids=[patch.name for patch in self.patches])

    @pytest.fixture(scope="class")
    @classmethod
    def broken(cls, tmp_path_factory):
        scratch = Scratch(tmp_path_factory.mktemp("table").resolve() / "my shop")
        scratch.root.mkdir()
        cls().make_project(scratch, tmp_path_factory)
        return scratch

    def test_patch(self, broken, patch):
        before = sources(broken)
        result = broken.call("apply_patch", edits=as_edits(*patch.edits))
        if result["outcome"] == "kept":
            assert sources(broken) != before
            assert broken.call("rollback_changes", checkpointId=result["checkpointId"])["applied"]
        assert result["outcome"] == patch.outcome, result["reason"]
        assert patch.expected in [finding["kind"] for finding in result["findings"]] or (
            patch.expected in result["reason"]
        ), result
        assert result["success"] == (patch.outcome == "kept")
        assert sources(broken) == before


def assert_the_stack_fixes(scratch, file, flaw, check="lint"):
    """`flaw` is an (old, new) pair that gives a file a finding which the stack's own fixer repairs."""
    before = sources(scratch)
    scratch.replace(file, *flaw)
    repair = repaired(scratch, check)
    assert repair.status == "fixed", (repair.attempts, repair.checks.latest)
    assert [(attempt.fixer, attempt.outcome, attempt.files) for attempt in repair.attempts] == [
        ("stack", "kept", [file])
    ], (repair.attempts, repair.checks.latest)
    assert sources(scratch) == before
