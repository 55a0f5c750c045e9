"""`hexacore baseline`. It is a command only: an agent must not accept its own failures."""

from typing import TYPE_CHECKING

from pydantic import Field

from hexacore.models.base import Result
from hexacore.models.slices import Checks
from hexacore.tools.spec import Arguments, tool
from hexacore.workspace.context import Context

if TYPE_CHECKING:
    from hexacore.workspace.runs import LiveRun


class BaselineArguments(Arguments):
    checks: Checks = Field(["test"], description="Whose failures to accept: test, typecheck, lint.")


@tool("build", destructive=True)
def record_baseline(context: Context, arguments: BaselineArguments) -> Result:
    """Accept today's violations and failing tests, so that only new ones fail."""
    from hexacore.models.audit import BaselineRun
    from hexacore.tasks.checks.baseline import write_baseline
    from hexacore.tools.background import run_in_background

    def work(context: Context, run: "LiveRun") -> BaselineRun:
        result = write_baseline(context, run, arguments.checks)
        return BaselineRun(**dict(result), **run.summary(green=result.passed))

    return run_in_background(context, "baseline", work, float("inf"))
