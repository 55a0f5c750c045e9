"""The tools that repair red checks."""

from pydantic import Field

from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError
from hexacore.models.fixes import MAX_EDITS, Edit, PatchText
from hexacore.models.stacks import MAX_ATTEMPTS
from hexacore.tools.qa import CheckArguments
from hexacore.tools.spec import always, tool
from hexacore.workspace.context import Context


class AutoFixArguments(CheckArguments):
    max_attempts: int | None = Field(None, ge=1, le=MAX_ATTEMPTS, description="3 unless stacks.yaml says.")


class PatchArguments(CheckArguments):
    edits: list[Edit] | None = Field(None, min_length=1, max_length=MAX_EDITS)
    diff: PatchText | None = Field(None, description="A unified diff, in place of edits.")


@tool("fix", destructive=True, loads_prefect=always)
def auto_fix(context: Context, arguments: AutoFixArguments) -> Result:
    """Repair red checks with the stack's fixers and any model at hand, keeping only patches that help. Use it
    when a check fails. On `needs_patch`, read the brief and answer with apply_patch."""
    from hexacore.flows import start_auto_fix
    from hexacore.tasks.fix.check_runner import CheckRunner
    from hexacore.tools.background import run_in_background

    checks = CheckRunner(arguments.project(context), arguments.checks)
    return run_in_background(
        context,
        "auto_fix",
        lambda context, run: start_auto_fix.auto_fix(context, run, checks, arguments.max_attempts),
        arguments.wait_seconds,
    )


@tool("fix", destructive=True)
def apply_patch(context: Context, arguments: PatchArguments) -> Result:
    """Apply your fix and run the checks. Use it to fix a red check safely: a patch that touches tests or
    cheats is rejected, and one that makes anything worse is rolled back."""
    from hexacore.flows.apply_patch import apply_patch
    from hexacore.tasks.fix.check_runner import CheckRunner
    from hexacore.tools.background import run_in_background

    patch = arguments.edits or arguments.diff
    if not patch or (arguments.edits and arguments.diff):
        raise HexaCoreError("Give either edits or diff.")
    checks = CheckRunner(arguments.project(context), arguments.checks)
    return run_in_background(
        context,
        "apply_patch",
        lambda context, run: apply_patch(context, run, checks, patch),
        arguments.wait_seconds,
    )
