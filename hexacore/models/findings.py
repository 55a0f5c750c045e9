"""A change to one file, and a finding: a way in which a change may weaken the tests or checks."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from hexacore.models.base import Model, optional
from hexacore.models.checks import Failure

FindingKind = Literal[
    "test_changed",
    "test_removed",
    "test_skipped",
    "expectation_changed",
    "check_config_changed",
    "suppression_added",
    "early_exit",
    "test_aware_code",
    "rigged_equality",
    "answer_hardcoded",
    "stub_added",
    "test_vacuous",
    "failure_hidden",
    "old_tests_not_run",
]
"""Public: results, acknowledgements and SARIF carry these names, and `docs/judge.md` explains each."""


@dataclass(frozen=True)
class FileChange:
    path: str
    """Relative to the workspace."""
    before: bytes | None
    """None: the file is absent."""
    after: bytes | None


class Finding(Model):
    id: str
    """The same for the same change, so that it can be acknowledged."""
    kind: str
    """A `FindingKind`, or a name that an installed task has chosen."""
    file: str
    line: int
    message: str
    failure: Failure | None = optional()
    """How a test fails on today's code when this change to it is undone."""
    needs_approval: bool | None = optional()
    """It excuses a test that was failing, so only a person can accept it."""
    tests: tuple[str, ...] = Field(default=(), exclude=True)
    """The tests that it is about, by their names in the base. Empty if it may concern any."""
    is_rewrite: bool = Field(default=False, exclude=True)
    """An expectation was changed and is not plainly weaker. It is only a note if its old form still holds."""
