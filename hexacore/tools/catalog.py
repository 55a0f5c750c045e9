"""The list of all tools, and `call_tool`, through which the server and the command line both call one."""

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
from hexacore.tools.spec import TOOLSETS, Arguments, Tool
from hexacore.tools.workspaces import NoProject
from hexacore.workspace import user_env
from hexacore.workspace.context import Context, note_recovery, take_recovery_notes
from hexacore.workspace.paths import INTENT_FILE, TRIAL_FILE, Workspace
from hexacore.workspace.private_state import UnwritableHomeError
from hexacore.workspace.telemetry import span

# In the order in which clients list their tools, after search_knowledge_base.
_MODULES = scaffold, qa, audit, orchestrate, runs, fix, verify, checkpoints, memory, learning, plans, registry


def _find_tools() -> dict[str, Tool]:
    found = [memory.search_knowledge_base]
    for module in _MODULES:
        found += [value for value in vars(module).values() if isinstance(value, Tool)]
    return {tool.name: tool for tool in found if not tool.command_only}


TOOLS = _find_tools()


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
    """Return an offered tool, or raise with the reason why it is not offered."""
    if name in offered:
        return offered[name]
    if name not in TOOLS:
        raise unknown_error("tool", name, offered)
    raise not_offered(name, TOOLS[name].toolset, needs_writing=read_only and not TOOLS[name].read_only)


def not_offered(name: str, toolset: str, *, needs_writing: bool) -> HexaCoreError:
    """Return the error for a built-in tool, prompt or resource that the server's flags leave out."""
    if needs_writing:
        return HexaCoreError(f"{name} is not available on a read-only server; start it without --read-only.")
    return HexaCoreError(f"{name} is switched off; add {toolset!r} to --toolsets.")


def call_tool(tool: Tool, context: Context, arguments: dict[str, Any]) -> Result:
    """Validate the arguments, undo any interrupted change, call the tool, and mask its result."""
    from hexacore.workspace.masking import masked, masked_errors

    bookkeeping = replace(context, workspace=_bookkeeping_workspace(tool, context.workspace))
    with span(bookkeeping, "tool", tool.name) as fields, masked_errors(context.workspace):
        parsed = _masked_if_stored(tool, context.workspace, tool.parse(arguments))
        bookkeeping.workspace.check_format()
        try:
            settle_interrupted_change(context if tool.name == "resume_session" else bookkeeping)
            result = tool.function(context, parsed)
        except HexaCoreError as error:
            if notes := take_recovery_notes(bookkeeping.workspace):
                error.args = (" ".join([str(error), "Before that:", *notes]),)
            raise
        result.recovered.extend(take_recovery_notes(bookkeeping.workspace))
        if not result.green:
            fields["status"] = "red"
    if tool.toolset != "custom" and not isinstance(bookkeeping.workspace, NoProject | OutsideRegistry):
        _record_use(context, tool, parsed, result)
    # What a host's own function returns is the host's to decide.
    return result if tool.toolset == "custom" else masked(context.workspace, result)


def _masked_if_stored(tool: Tool, workspace: Workspace, arguments: Arguments) -> Arguments:
    """Mask the arguments of a tool that stores them, before a file's name or YAML is made of them."""
    from hexacore.workspace.masking import masked

    if tool.read_only or tool.toolset not in ("memory", "learning", "plans", "registry"):
        return arguments
    # The other toolsets refuse text in the shape of a credential, and tell the caller.
    return masked(workspace, arguments, shapes=tool.toolset == "registry")


def _bookkeeping_workspace(tool: Tool, workspace: Workspace) -> Workspace:
    """Return the workspace where the call is logged, and where an interrupted change is undone first."""
    if tool.name == "resume_session":  # Agents call it in any folder, so it leaves no trace.
        return replace(workspace, read_only=True)
    if tool.toolset == "custom" and not workspace.state().is_dir():  # It may have no use for a workspace.
        return replace(workspace, read_only=True)
    if tool.toolset == "registry":  # The folder that the user happens to be in is left alone.
        return journal_owner(workspace, require_registry(workspace))
    return workspace


def _record_use(context: Context, tool: Tool, arguments: Arguments, result: Result) -> None:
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
