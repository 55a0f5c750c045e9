"""The tool that runs a project's checks."""

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import Checks
from hexacore.tools.spec import STACK, WAIT_SECONDS, Arguments, tool
from hexacore.workspace.context import Context

if TYPE_CHECKING:
    from hexacore.workspace.projects import Project
    from hexacore.workspace.runs import LiveRun


class CheckArguments(Arguments):
    synonyms: ClassVar[dict[str, str]] = {"targetStack": "stack", "qaChecks": "checks", "targetDir": "cwd"}

    stack: str | None = STACK
    checks: Checks = Field(["test"])
    cwd: str | None = Field(None, description="The project's folder, if there are several.")
    wait_seconds: float = WAIT_SECONDS

    def project(self, context: Context) -> "Project":
        from hexacore.languages.base.project import Host
        from hexacore.workspace.projects import choose_project
        from hexacore.workspace.stacks import require_known_checks

        require_known_checks(context.workspace, self.checks)
        project = choose_project(context.workspace, self.stack, self.cwd, "cwd")
        if not project.exists and not Host(context.workspace, project).sources:
            raise HexaCoreError(
                f"There is no {project.stack} project in {project.dir}; name its folder with cwd."
            )
        return project


class QaArguments(CheckArguments):
    scope: str | None = Field(None, description="A test file or folder to run alone.")


@tool("build")
def run_quality_assurance(context: Context, arguments: QaArguments) -> Result:
    """Run the project's own tests, type checker, linter or build, and get each failure's file, line and
    message. Use it while you work. A skipped check is not green."""
    from hexacore.models.checks import all_green
    from hexacore.models.results import QaResult
    from hexacore.tasks.checks.advice import next_actions
    from hexacore.tasks.checks.check_steps import ProjectCheck, run_checks
    from hexacore.tasks.checks.run import resolve_scope
    from hexacore.tools.background import run_in_background

    project = arguments.project(context)
    scope = resolve_scope(context.workspace, project, arguments.scope)
    steps = {f"qa:{name}": ProjectCheck.of(project, name) for name in arguments.checks}

    def work(context: Context, run: "LiveRun") -> QaResult:
        checks, learning = run_checks(context, run, steps, scope)
        passed = all_green(checks)
        return QaResult(
            **run.summary(green=passed),
            passed=passed,
            results=checks,
            learning=learning,
            next_actions=next_actions(context.workspace, checks, learning),
        )

    return run_in_background(context, "run_quality_assurance", work, arguments.wait_seconds)
