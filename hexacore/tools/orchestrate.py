"""The tools `orchestrate_task`, which adds slices end to end, and `resume_plan`, which continues its plan."""

from typing import ClassVar

from pydantic import Field

from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import Checks, Description, OrchestrateRequest, SliceRequest
from hexacore.tools.spec import STACK, TARGET_DIR, WAIT_SECONDS, Arguments, always, tool
from hexacore.workspace.context import Context

_AUTO_FIX = "Run auto_fix if a check is red."


class OrchestrateArguments(Arguments):
    synonyms: ClassVar[dict[str, str]] = {"stack": "targetStack", "checks": "qaChecks", "cwd": "targetDir"}

    description: Description = Field(description="What the slices are for. It selects the rules.")
    target_stack: str | None = STACK
    slices: list[SliceRequest] | None = Field(None, max_length=100, description="The slices to add.")
    slice_name: str | None = Field(None, description="Short for one slice with the defaults.")
    target_dir: str | None = TARGET_DIR
    overwrite: bool = Field(False, description="Replace the slices' existing files.")
    qa_checks: Checks = Field(["test"], description="Such as test, typecheck, lint or build.")
    auto_fix: bool = Field(True, description=_AUTO_FIX)
    wait_seconds: float = WAIT_SECONDS


class ResumeArguments(Arguments):
    plan_id: str
    auto_fix: bool | None = Field(None, description=_AUTO_FIX)
    wait_seconds: float = WAIT_SECONDS


@tool("build", destructive=True, loads_prefect=always)
def orchestrate_task(context: Context, arguments: OrchestrateArguments) -> Result:
    """Add slices end to end: find the rules, scaffold, audit the architecture and run the project's checks.
    Use it to start a feature. It returns a link to the run and one checkpoint that undoes all of it."""
    from hexacore.flows.start_orchestrate import prepare
    from hexacore.tools.background import run_in_background
    from hexacore.workspace.projects import choose_project

    if bool(arguments.slices) == (arguments.slice_name is not None):
        raise HexaCoreError("Give either slices, with at least one slice, or sliceName.")
    project = choose_project(context.workspace, arguments.target_stack, arguments.target_dir, "targetDir")
    request = OrchestrateRequest(
        description=arguments.description,
        target_stack=project.stack,
        target_dir=project.dir,
        slices=arguments.slices or [SliceRequest(name=arguments.slice_name or "")],
        overwrite=arguments.overwrite,
        qa_checks=arguments.qa_checks,
        auto_fix=arguments.auto_fix,
    )
    checked = prepare(context.workspace, project, request)
    return run_in_background(context, "orchestrate_task", checked.run, arguments.wait_seconds)


@tool("build", destructive=True, loads_prefect=always)
def resume_plan(context: Context, arguments: ResumeArguments) -> Result:
    """Go on with an orchestrate_task plan that failed, crashed or was cancelled. Use it after fixing the
    cause. Nothing is scaffolded twice; the audit and the checks run again."""
    from hexacore.flows.start_orchestrate import prepare_to_resume
    from hexacore.tools.background import run_in_background

    checked = prepare_to_resume(context.workspace, arguments.plan_id, arguments.auto_fix)
    return run_in_background(context, "resume_plan", checked.run, arguments.wait_seconds)
