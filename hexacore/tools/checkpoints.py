"""The tools that list checkpoints and roll back to one."""

from dataclasses import replace
from operator import attrgetter

from pydantic import Field

from hexacore.memory.registry.location import checkpoint_owner, outside_registry
from hexacore.models.base import Result
from hexacore.tools.spec import Arguments, tool
from hexacore.workspace.context import Context


class ListCheckpointsArguments(Arguments):
    limit: int = Field(20, ge=1, description="How many, newest first.")


class RollbackArguments(Arguments):
    checkpoint_id: str
    force: bool = Field(False, description="Discard later edits to the checkpoint's files.")
    paths: list[str] | None = Field(None, min_length=1, description="Undo only these files or folders.")
    dry_run: bool = Field(False, description="Only list what would change.")


@tool("fix", read_only=True)
def list_checkpoints(context: Context, arguments: ListCheckpointsArguments) -> Result:
    """List the changes that can be undone. Use it to find a checkpointId for rollback_changes."""
    from hexacore.tasks.rollback import checkpoint

    listed = checkpoint.list_checkpoints(context.workspace, arguments.limit)
    if registry := outside_registry(context.workspace):
        more = checkpoint.list_checkpoints(registry, arguments.limit)
        both = sorted([*listed.checkpoints, *more.checkpoints], key=attrgetter("created_at"), reverse=True)
        listed.checkpoints = both[: arguments.limit]
        listed.damaged = [*(listed.damaged or ()), *(more.damaged or ())] or None
    return listed


@tool("fix", destructive=True)
def rollback_changes(context: Context, arguments: RollbackArguments) -> Result:
    """Undo a checkpoint exactly, all or nothing. Use it to take back a scaffold, a run, or all since a
    create_checkpoint. Later edits are conflicts and need force; the rollback can itself be undone."""
    from hexacore.tasks.rollback.undo import rollback

    return rollback(
        replace(context, workspace=checkpoint_owner(context.workspace, arguments.checkpoint_id)),
        arguments.checkpoint_id,
        force=arguments.force,
        paths=arguments.paths,
        dry_run=arguments.dry_run,
    )
