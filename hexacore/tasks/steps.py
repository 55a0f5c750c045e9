"""A step of a run: what it returns, its attempts, and running it without the engine."""

import queue
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hexacore.models.errors import DeadlineError, HexaCoreError
from hexacore.models.findings import Finding
from hexacore.models.stacks import Limits
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun


@dataclass(frozen=True)
class Artifact:
    """A table or a text that the engine's UI shows with a step."""

    key: str
    title: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    text: str = ""
    """Shown as it is, in place of a table."""
    language: str = ""


@dataclass(frozen=True)
class Outcome:
    """What a task returns."""

    summary: str
    green: bool = True
    skipped: bool = False
    """It did not do its work. If it is not green either, a verification is `unverified`, not `red`."""
    findings: Sequence[Finding] = ()
    """What a person must look at. One that is not acknowledged keeps the run from being green."""
    notes: Sequence[Finding] = ()
    """Findings that never change the verdict."""
    advice: Sequence[str] = ()
    """What the caller of a verification should do about it."""
    retry: bool = False
    """The environment failed and not the code, so another attempt may help."""
    artifacts: Sequence[Artifact] = ()
    mended: Sequence[str] = ()
    """Steps that had failed, and that no longer count against the run."""


class RunCheckpoint(NamedTuple):
    """The one checkpoint that undoes all that a run writes."""

    id: str
    label: str


Perform = Callable[[Context], Outcome]


@dataclass
class StepAttempts:
    """One step's attempts, each of which is noted in the run's record if there is one."""

    context: Context
    run: LiveRun | None
    name: str
    perform: Perform
    limits: Limits
    runs_checks: bool = False
    ended: Outcome | Exception = field(default_factory=lambda: HexaCoreError("Prefect ended this step."))
    """What the last attempt returned or raised."""

    def attempt(self) -> None:
        try:
            with self.run.attempt(self.name) if self.run else nullcontext():
                self.ended = self.perform(self.context.within(self.limits.timeout))
                self._record(self.ended)
        except Exception as error:
            self.ended = error

    @property
    def should_retry(self) -> bool:
        """Whether another attempt may end differently. A refusal would only be repeated."""
        if self.context.is_overdue() or self.context.cancelled():
            return False
        if isinstance(self.ended, Outcome):
            return self.ended.retry
        if isinstance(self.ended, DeadlineError):
            return not self.runs_checks
        return not isinstance(self.ended, HexaCoreError)

    def _record(self, outcome: Outcome) -> None:
        if self.run and outcome.skipped:
            self.run.update_step(self.name, state="skipped")
        elif self.run and not outcome.green:
            self.run.update_step(self.name, state="failed", error=outcome.summary)


class StepRunner:
    """Runs steps in the calling thread. `PrefectRunner` runs the same steps as Prefect tasks."""

    def __init__(self, context: Context, run: LiveRun | None, prefix: str = "") -> None:
        """`prefix` sets a subflow's steps apart in the run's record."""
        self.context, self.run, self._prefix = context, run, prefix
        self.ended: queue.SimpleQueue[StepAttempts] = queue.SimpleQueue()
        self._previous: list[str] = []

    def step(self, name: str, perform: Perform, limits: Limits, *, runs_checks: bool = False) -> Outcome:
        """Run a step after the previous one, and return its outcome or raise its error.

        A name is unique in its run, and reads `kind:which`.
        """
        name = self._prefix + name
        if self.run:
            self.run.add_step(name)
        self.start(StepAttempts(self.context, self.run, name, perform, limits, runs_checks), self._previous)
        self._previous = [name]
        if isinstance(ended := self.wait().ended, Exception):
            raise ended
        return ended

    def start(self, attempts: StepAttempts, after: Sequence[str]) -> None:
        """Start a step, and put it in `ended` when it is over. `after` names the steps that it follows."""
        attempts.attempt()
        for _ in range(attempts.limits.retries):
            if attempts.should_retry:
                time.sleep(attempts.limits.retry_delay)
                attempts.attempt()
        self.ended.put(attempts)

    def wait(self) -> StepAttempts:
        """Return the next step that ends."""
        return self.ended.get()
