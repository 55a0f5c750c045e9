"""The attempts that did not stay, kept between calls so that a later brief can warn of them."""

import hashlib
from contextlib import suppress
from typing import Literal

from pydantic import Field

from hexacore.models.base import Model
from hexacore.models.fixes import Attempt
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace

_KEPT = 5
_DIFF_CHARS = 1_200
_NAMES = 200


class Undone(Model):
    attempt: Attempt
    diff: str
    failing: list[str]
    """What it was meant to fix. Empty where no check had run yet."""


class _Record(Model):
    format: Literal[1] = 1
    undone: list[Undone] = Field(default_factory=list)


def note_undone(workspace: Workspace, checks: CheckRunner, attempt: Attempt, diff: str) -> None:
    # Masked before the diff is cut, since half of a secret is not recognised.
    attempt, diff = masked(workspace, attempt), masked(workspace, diff)
    entry = Undone(attempt=attempt, diff=diff[:_DIFF_CHARS], failing=sorted(_failing(checks))[:_NAMES])
    record = _Record(undone=[*_read(workspace, checks), entry][-_KEPT:])
    write_atomically(workspace.private_file(*_record_path(checks)), record.to_bytes())


def undone_attempts(workspace: Workspace, checks: CheckRunner) -> list[Undone]:
    """Return the attempts that were made at today's failures."""
    failing = _failing(checks)
    return [
        undone
        for undone in _read(workspace, checks)
        if not undone.failing or failing.intersection(undone.failing)
    ]


def forget_attempts(workspace: Workspace, checks: CheckRunner) -> None:
    workspace.private(*_record_path(checks)).unlink(missing_ok=True)


def _failing(checks: CheckRunner) -> set[str]:
    return {failure.test_name for _, failure in checks.failures}


def _read(workspace: Workspace, checks: CheckRunner) -> list[Undone]:
    with suppress(OSError, ValueError):
        return _Record.from_bytes(workspace.private(*_record_path(checks)).read_bytes()).undone
    return []


def _record_path(checks: CheckRunner) -> tuple[str, ...]:
    name = hashlib.sha256(ascii((checks.project.dir, checks.project.stack)).encode()).hexdigest()[:16]
    return "local", "attempts", f"{name}.json"
