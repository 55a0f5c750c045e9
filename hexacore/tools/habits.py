"""Counting tool calls towards the user's habits. Only names of stacks and checks are kept, never text."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from hexacore.models.base import Result
from hexacore.workspace import user_env
from hexacore.workspace.context import Context

if TYPE_CHECKING:
    from hexacore.memory.profile import CounterPath

_CHOOSE_CHECKS = ("run_quality_assurance", "orchestrate_task", "auto_fix")
_CHOOSE_A_STACK = (*_CHOOSE_CHECKS, "execute_scaffolding")
_WRITE_NOTHING_NEW = ("create_checkpoint", "rollback_changes", "resume_plan")


def count_use(context: Context, tool_name: str, arguments: Any, result: Result) -> None:
    """Count a call, given its parsed arguments. It never raises, since the call has succeeded."""
    with suppress(Exception):
        if not context.workspace.read_only and (counters := _counters(context, tool_name, arguments, result)):
            from hexacore.memory.profile import count_usage, user_profile_is_on

            if user_profile_is_on():
                count_usage(context.workspace, counters)


def _counters(context: Context, tool_name: str, arguments: Any, result: Result) -> list["CounterPath"]:
    if tool_name == "resume_session":
        # It changes no file in the workspace, even where that holds the user's home.
        return [] if user_env.home().is_relative_to(context.workspace.root) else [("sessions",)]
    if tool_name == "execute_scaffolding" and arguments.dry_run:
        return [("scaffolds", "previewed")]
    counters = _choices(context, tool_name, arguments, result)
    if tool_name == "rollback_changes" and vars(result).get("applied"):
        counters.append(("rollbacks",))
    # An orchestration that is still running has no checkpoint to show yet.
    wrote = vars(result).get("checkpoint_id") or tool_name == "orchestrate_task"
    if wrote and tool_name not in _WRITE_NOTHING_NEW:
        counters.append(("writes",))
    return counters


def _choices(context: Context, tool_name: str, arguments: Any, result: Result) -> list["CounterPath"]:
    """Return the counters for what the call chose: to scaffold, a stack, a set of checks."""
    counters: list[CounterPath] = [("scaffolds", "written")] if tool_name == "execute_scaffolding" else []
    if tool_name in _CHOOSE_A_STACK:
        counters.append(("stacks", _stack(context, vars(arguments), result)))
    if tool_name in _CHOOSE_CHECKS:
        checks = vars(arguments).get("checks") or arguments.qa_checks
        counters.append(("qaCheckSets", ",".join(sorted(set(checks)))))
    return counters


def _stack(context: Context, given: dict[str, Any], result: Result) -> str:
    from hexacore.workspace.projects import choose_project
    from hexacore.workspace.stacks import load_catalog

    if named := given.get("stack") or given.get("target_stack"):
        return load_catalog(context.workspace).name_of(named)
    if checks := vars(result).get("results") or vars(result).get("qa"):
        return str(checks[0].stack)
    return choose_project(context.workspace, None, given.get("cwd") or given.get("target_dir"), "cwd").stack
