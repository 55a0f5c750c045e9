"""A change to one file, and a finding: a way in which a change may weaken the tests or checks."""

from dataclasses import dataclass
from typing import Literal

from hexacore.models.base import Model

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
