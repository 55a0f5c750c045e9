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


def note_undone(workspace: Workspace, measurer: CheckRunner, attempt: Attempt, diff: str) -> None:
    # Masked before the diff is cut, since half of a secret is not recognised.
    attempt, diff = masked(workspace, attempt), masked(workspace, diff)
    entry = Undone(attempt=attempt, diff=diff[:_DIFF_CHARS], failing=sorted(_failing(measurer))[:_NAMES])
    record = _Record(undone=[*_read(workspace, measurer), entry][-_KEPT:])
    write_atomically(workspace.private_file(*_place(measurer)), record.to_bytes())


def undone_attempts(workspace: Workspace, measurer: CheckRunner) -> list[Undone]:
    """Those that were made at today's failures."""
    failing = _failing(measurer)
    return [one for one in _read(workspace, measurer) if not one.failing or failing.intersection(one.failing)]


def forget_attempts(workspace: Workspace, measurer: CheckRunner) -> None:
    workspace.private(*_place(measurer)).unlink(missing_ok=True)


def _failing(measurer: CheckRunner) -> set[str]:
    return {failure.test_name for _, failure in measurer.failures}


def _read(workspace: Workspace, measurer: CheckRunner) -> list[Undone]:
    with suppress(OSError, ValueError):
        return _Record.from_bytes(workspace.private(*_place(measurer)).read_bytes()).undone
    return []


def _place(measurer: CheckRunner) -> tuple[str, ...]:
    name = hashlib.sha256(ascii((measurer.project.dir, measurer.project.stack)).encode()).hexdigest()[:16]
    return "local", "attempts", f"{name}.json"
