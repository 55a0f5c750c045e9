"""Work made of named steps, each decided when the one before has ended, with or without the engine."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from hexacore.models.errors import DeadlineError, HexaCoreError
from hexacore.models.stacks import Limits
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun


@dataclass(frozen=True)
class Artifact:
    key: str
    title: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    text: str = ""
    """Shown as it is, in place of a table."""
    language: str = ""


@dataclass(frozen=True)
class Outcome:
    summary: str
    green: bool = True
    retry: bool = False
    """The environment failed and not the code, so another attempt may help."""
    artifacts: list[Artifact] = field(default_factory=list)
    mended: tuple[str, ...] = ()
    """Steps that had failed, and that no longer count against the run."""


Perform = Callable[[Context], Outcome]


class StepRunner(Protocol):
    def step(self, name: str, perform: Perform, limits: Limits) -> Outcome:
        """Add a step to the run and wait for it. What its last try raised is raised here.

        A name is unique in its run, and reads `kind:which`.
        """
        ...


@dataclass
class StepAttempts:
    """The tries at one step."""

    context: Context
    run: LiveRun
    name: str
    perform: Perform
    limits: Limits
    runs_checks: bool
    ended: Outcome | Exception = field(default_factory=lambda: HexaCoreError("Prefect ended this step."))

    def once(self) -> None:
        try:
            with self.run.attempt(self.name):
                self.ended = self.perform(self.context.within(self.limits.timeout))
                if not self.ended.green:
                    self.run.update_step(self.name, state="failed", error=self.ended.summary)
        except Exception as error:
            self.ended = error

    @property
    def should_retry(self) -> bool:
        """A refusal would only be repeated, and tests that hang are red tests."""
        if self.run.cancelled():
            return False
        if isinstance(self.ended, Outcome):
            return self.ended.retry
        if isinstance(self.ended, DeadlineError):
            return not self.runs_checks
        return not isinstance(self.ended, HexaCoreError)

    def outcome(self) -> Outcome:
        if isinstance(self.ended, Exception):
            raise self.ended
        return self.ended


@dataclass
class InlineRunner:
    """For work that is not a flow."""

    context: Context
    run: LiveRun

    def step(self, name: str, perform: Perform, limits: Limits) -> Outcome:
        self.run.add_step(name)
        tries = StepAttempts(
            self.context, self.run, name, perform, limits, runs_checks=name.startswith("qa:")
        )
        tries.once()
        for _ in range(limits.retries):
            if tries.should_retry:
                time.sleep(limits.retry_delay)
                tries.once()
        return tries.outcome()
