"""The state of a run, which is one execution of a flow or of a project's checks, and of its steps."""

from typing import Any, Literal

from pydantic import Field

from hexacore.models.base import Model, Result, optional

RunState = Literal["running", "completed", "failed", "cancelled", "crashed"]
StepState = Literal["pending", "running", "completed", "failed", "skipped", "cancelled", "crashed"]


class StepRun(Model):
    name: str
    state: StepState = "pending"
    attempts: int = 0
    duration_ms: int = 0
    error: str | None = optional()
    log_file: str | None = optional()


class Run(Result):
    run_id: str
    state: RunState
    ui_url: str | None = optional()
    steps: list[StepRun] = Field(default_factory=list)

    @property
    def green(self) -> bool:
        return self.state in ("running", "completed")


class RunStatus(Run):
    """What `get_run` returns."""

    tool: str
    started_at: str
    plan_id: str | None = optional()
    checkpoint_id: str | None = optional()
    error: str | None = optional()
    result: dict[str, Any] | None = optional()
    next_actions: list[str] | None = optional()


class RunRecord(RunStatus):
    """A run on disk. Only its owner writes it."""

    format: Literal[1] = 1
    pid: int
    process_started: float


class CancelledRun(RunStatus):
    @property
    def green(self) -> bool:
        return self.state != "running"


class RunList(Result):
    runs: list[RunStatus]
