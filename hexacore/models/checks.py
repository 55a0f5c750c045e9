"""The outcome of running a project's own checks."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from hexacore.models.base import Model, optional, problem

STANDARD_CHECKS = ("test", "typecheck", "lint", "build")
"""Every stack has these names, with or without a command. `stacks.yaml` may add others."""


def _as_check_name(name: str) -> str:
    name = name.strip().lower()
    # A plan's `Checks:` line reads `and` and `none` as words of its own.
    if not re.fullmatch(r"[a-z0-9]+(?:[-_][a-z0-9]+)*", name) or len(name) > 64 or name in ("and", "none"):
        raise problem("a check's name is up to 64 letters and digits, with - or _ between words.")
    return name


CheckName = Annotated[str, AfterValidator(_as_check_name)]
CheckStatus = Literal["passed", "failed", "skipped", "not_applicable"]
TestStatus = Literal["passed", "failed", "skipped"]
Origin = Literal["new", "preexisting", "flaky", "unknown"]


class Failure(Model):
    file: str | None
    line: int | None
    test_name: str
    error_message: str
    origin: Origin | None = optional()


class Check(Model):
    stack: str
    dir: str = "."
    """The project's folder."""
    check: CheckName
    status: CheckStatus
    skip_reason: str | None = optional()
    timed_out: bool | None = optional()
    command: str = ""
    total_tests: int = 0
    passed_tests: int = 0
    failed_tests_count: int = 0
    skipped_tests: int = 0
    failures: list[Failure] = Field(default_factory=list)
    duration_ms: int = 0
    log_file: str | None = None
    outcomes: dict[str, TestStatus] = Field(default_factory=dict, exclude=True)
    """Every test by its identity. Too long for a result, so it is saved beside the log."""
    scope: tuple[str, ...] = Field(default=(), exclude=True)
    """The test files or folders that it was limited to, relative to the project. Empty: it ran whole."""
    interrupted: bool = Field(default=False, exclude=True)
    """The runner was killed from outside before it reported, so the code has not been judged."""

    @property
    def runs_tests(self) -> bool:
        """Whether it is the `test` check, or one of the project's own that has reported tests."""
        return self.check == "test" or (self.check not in STANDARD_CHECKS and self.total_tests > 0)


def in_check_order(names: Iterable[str]) -> list[str]:
    """Return the distinct names: the standard checks in their usual order, then the others by name."""
    wanted = set(names)
    return [name for name in STANDARD_CHECKS if name in wanted] + sorted(wanted.difference(STANDARD_CHECKS))


def place_of(file: str | None, line: int | None) -> str:
    return ":".join(str(part) for part in (file, line) if part)


def unnumbered(test_name: str) -> str:
    """Return a test's name without the number that tells it from others of that name."""
    return re.sub(r" #\d+$", "", test_name)


def all_green(checks: Sequence[Check]) -> bool:
    statuses = {check.status for check in checks} - {"not_applicable"}
    return statuses == {"passed"}
