"""The tools that verify an agent's work, and record a checkpoint to verify it against."""

from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field, StringConstraints

from hexacore.models.acknowledge import Acknowledge
from hexacore.models.base import Result
from hexacore.models.proof import RequiredLevel
from hexacore.models.slices import Checks
from hexacore.tools.spec import WAIT_SECONDS, Arguments, tool
from hexacore.workspace.context import Context

if TYPE_CHECKING:
    from hexacore.models.runs import Run
    from hexacore.workspace.runs import LiveRun

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class VerifyArguments(Arguments):
    synonyms: ClassVar[dict[str, str]] = {"qaChecks": "checks", "targetDir": "cwd"}

    since: _Text | None = Field(
        None, description="A checkpoint or git ref. Default: HEAD, or without git the newest checkpoint."
    )
    checks: Checks | None = Field(None, description="Default: test, unless hexacore.json says.")
    cwd: str | None = Field(None, description="Run only this project's checks.")
    affected: bool = Field(False, description="Run only the tests that reach a changed file.")
    fresh: bool = Field(False, description="Run the checks even if this tree has passed.")
    require: RequiredLevel | None = Field(None, description="Below this level of proof, it is unverified.")
    proof: bool = Field(True, description="Measure the level of proof.")
    acknowledge: list[Acknowledge] = Field(
        [], description="Findings that are right, and why. People read it."
    )
    wait_seconds: float = WAIT_SECONDS


class CheckpointArguments(Arguments):
    label: _Text


@tool("fix")
def verify_work(context: Context, arguments: VerifyArguments) -> Result:
    """Judge all changes, however made: run the touched projects' checks and the audit, and find tests that
    were removed, skipped or weakened. Use it before you say that work is done, and report its verdict."""
    from hexacore.flows.verify import verify
    from hexacore.tools.background import run_in_background

    def work(context: Context, run: "LiveRun") -> "Run":
        return verify(
            context,
            run,
            since=arguments.since,
            checks=arguments.checks,
            cwd=arguments.cwd,
            affected=arguments.affected,
            fresh=arguments.fresh,
            require=arguments.require,
            proof=arguments.proof,
            acknowledged=arguments.acknowledge,
        )

    return run_in_background(context, "verify_work", work, arguments.wait_seconds)


@tool("fix")
def create_checkpoint(context: Context, arguments: CheckpointArguments) -> Result:
    """Record every file that git wouldn't ignore. Use it before risky edits: rollback_changes returns to it,
    and verify_work compares with it."""
    from hexacore.tasks.rollback.checkpoint import create_checkpoint

    return create_checkpoint(context, arguments.label)
