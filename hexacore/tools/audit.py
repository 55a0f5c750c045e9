"""The tools for the architecture audit, its dependency graph and the baseline."""

from typing import TYPE_CHECKING

from pydantic import Field

from hexacore.models.base import Result
from hexacore.models.slices import Checks
from hexacore.tools.spec import Arguments, tool
from hexacore.workspace.context import Context

if TYPE_CHECKING:
    from hexacore.workspace.runs import LiveRun


class AuditArguments(Arguments):
    path: str | None = Field(None, description="Report only findings in this file or folder.")
    strict: bool = Field(False, description="Warnings and skipped files fail too.")


@tool("build", read_only=True)
def check_architecture(context: Context, arguments: AuditArguments) -> Result:
    """Audit imports between slices and layers, cycles and file sizes. Use it after changing imports or
    adding files. It needs no toolchain and runs no project code."""
    from hexacore.audit.report import audit

    return audit(context, arguments.path, strict=arguments.strict)


# The rest are commands only. In particular, an agent must not accept its own violations or failures.


class AcceptViolationsArguments(Arguments):
    strict: bool = False


@tool("build", destructive=True, command_only=True)
def write_baseline(context: Context, arguments: AcceptViolationsArguments) -> Result:
    """Accept today's violations, so that only new ones fail."""
    from hexacore.audit.report import accept_violations

    return accept_violations(context, strict=arguments.strict)


class GraphArguments(Arguments):
    path: str | None = Field(None, description="Only the edges that start in this file or folder.")


@tool("build", read_only=True, command_only=True)
def dependency_graph(context: Context, arguments: GraphArguments) -> Result:
    """Every dependency between files, and the same summed up by slice."""
    from hexacore.audit.report import describe_graph

    return describe_graph(context, arguments.path)


class BaselineArguments(Arguments):
    checks: Checks = Field(["test"], description="Whose failures to accept, such as test or lint.")


@tool("build", destructive=True, command_only=True)
def record_baseline(context: Context, arguments: BaselineArguments) -> Result:
    """Accept today's violations and failing tests, so that only new ones fail."""
    from hexacore.models.audit import BaselineRun
    from hexacore.setup.baseline import write_baseline
    from hexacore.tools.background import run_in_background
    from hexacore.workspace.stacks import require_known_checks

    require_known_checks(context.workspace, arguments.checks)

    def work(context: Context, run: "LiveRun") -> BaselineRun:
        result = write_baseline(context, run, arguments.checks)
        return BaselineRun(**dict(result), **run.summary(green=result.passed))

    return run_in_background(context, "baseline", work, float("inf"))
