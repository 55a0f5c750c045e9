"""Every tool, and the one way in which both front ends call one."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from hexacore.memory.registry.location import OutsideRegistry, journal_owner, require_registry
from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError, unknown_error
from hexacore.tools import (
    audit,
    checkpoints,
    fix,
    knowledge,
    learning,
    memory,
    orchestrate,
    plans,
    qa,
    registry,
    runs,
    scaffold,
    verify,
)
from hexacore.tools.places import NoProject
from hexacore.tools.spec import TOOLSETS, Arguments, Tool
from hexacore.workspace import user_env
from hexacore.workspace.context import Context, note_recovery, take_recovery_notes
from hexacore.workspace.paths import INTENT_FILE, TRIAL_FILE, Workspace
from hexacore.workspace.private_state import UnwritableHomeError
from hexacore.workspace.telemetry import span

TOOLS: dict[str, Tool] = {
    tool.name: tool
    for tool in (
        knowledge.search_knowledge_base,
        scaffold.execute_scaffolding,
        qa.run_quality_assurance,
        audit.check_architecture,
        orchestrate.orchestrate_task,
        orchestrate.resume_plan,
        runs.get_run,
        runs.cancel_run,
        *fix.TOOLS,
        *verify.TOOLS,
        checkpoints.list_checkpoints,
        checkpoints.rollback_changes,
        *memory.TOOLS,
        *learning.TOOLS,
        *plans.TOOLS,
        *registry.TOOLS,
    )
}


def select_tools(*, read_only: bool = False, toolsets: Collection[str] = TOOLSETS) -> dict[str, Tool]:
    for toolset in toolsets:
        if toolset not in TOOLSETS:
            raise unknown_error("toolset", toolset, TOOLSETS)
    return {
        name: tool
        for name, tool in TOOLS.items()
        if tool.toolset in toolsets and (tool.read_only or not read_only)
    }


def find_tool(name: str, offered: dict[str, Tool] = TOOLS, *, read_only: bool = False) -> Tool:
    if name in offered:
        return offered[name]
    if name not in TOOLS:
        raise unknown_error("tool", name, offered)
    if read_only and not TOOLS[name].read_only:
        raise HexaCoreError(f"{name} is not available on a read-only server; start it without --read-only.")
    raise HexaCoreError(f"{name} is switched off; add {TOOLS[name].toolset!r} to --toolsets.")


def call_tool(tool: Tool, context: Context, arguments: dict[str, Any]) -> Result:
    from hexacore.workspace.masking import masked, masked_errors

    keeper = replace(context, workspace=_keeper_of_the_books(tool, context.workspace))
    with span(keeper, "tool", tool.name) as fields, masked_errors(context.workspace):
        parsed = _fit_to_record(tool, context.workspace, tool.parse(arguments))
        keeper.workspace.check_format()
        try:
            settle_interrupted_change(context if tool.name == "resume_session" else keeper)
            result = tool.function(context, parsed)
        except HexaCoreError as error:
            if notes := take_recovery_notes(keeper.workspace):
                error.args = (" ".join([str(error), "Before that:", *notes]),)
            raise
        result.recovered.extend(take_recovery_notes(keeper.workspace))
        if not result.green:
            fields["status"] = "red"
    if tool.toolset != "custom" and not isinstance(keeper.workspace, NoProject | OutsideRegistry):
        _note_use(context, tool, parsed, result)
    # What a host's own function returns is the host's to decide.
    return result if tool.toolset == "custom" else masked(context.workspace, result)


def _fit_to_record(tool: Tool, workspace: Workspace, arguments: Arguments) -> Arguments:
    """Mask the arguments of a tool that stores them, before a file's name or YAML is made of them."""
    from hexacore.workspace.masking import masked

    if tool.read_only or tool.toolset not in ("memory", "learning", "plans", "registry"):
        return arguments
    # The other toolsets refuse text in the shape of a credential, and tell the caller.
    return masked(workspace, arguments, shapes=tool.toolset == "registry")


def _keeper_of_the_books(tool: Tool, workspace: Workspace) -> Workspace:
    """Where the call is logged, and where an interrupted change is settled first."""
    if tool.name == "resume_session":  # Agents call it in any folder, so it leaves no trace.
        return replace(workspace, read_only=True)
    if tool.toolset == "custom" and not workspace.state().is_dir():  # It may have no use for a workspace.
        return replace(workspace, read_only=True)
    if tool.toolset == "registry":  # The folder that one happens to be in is left alone.
        return journal_owner(workspace, require_registry(workspace))
    return workspace


def _note_use(context: Context, tool: Tool, arguments: Arguments, result: Result) -> None:
    from hexacore.memory.workspaces import remember_workspace
    from hexacore.tools.habits import count_use

    remember_workspace(context.workspace)
    count_use(context, tool.name, arguments, result)


def settle_interrupted_change(context: Context) -> None:
    """Undo a change set that a killed process left half applied, or a patch that it left unjudged."""
    workspace = context.workspace
    if workspace.read_only or not workspace.root.is_dir():
        return
    try:
        _settle(context)
    except UnwritableHomeError:
        waiting = "An interrupted change is still in the files. The next command that can write"
        note_recovery(workspace, f"{waiting} {user_env.home()} undoes it.")


def _settle(context: Context) -> None:
    if context.workspace.private(*INTENT_FILE).exists():
        from hexacore.workspace.checkpoints.changes import changing

        with changing(context):
            pass
    if context.workspace.private(*TRIAL_FILE).exists():
        from hexacore.tasks.fix.provisional import settle_abandoned

        settle_abandoned(context)
