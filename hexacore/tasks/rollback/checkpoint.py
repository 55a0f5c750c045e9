"""Creates a checkpoint of the whole tree, and lists the checkpoints."""

from concurrent.futures import ThreadPoolExecutor

from hexacore.models.base import now
from hexacore.models.checkpoints import (
    Checkpoint,
    CheckpointList,
    CheckpointSummary,
    CreatedCheckpoint,
    WholeTree,
)
from hexacore.workspace import user_env
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.checkpoints.history import all_checkpoints, rollbacks_in_force, save_checkpoint
from hexacore.workspace.checkpoints.ignored import keep_ignored_files
from hexacore.workspace.checkpoints.pruning import prune_if_due
from hexacore.workspace.checkpoints.snapshot_limits import NOT_COVERED, closed_folders, left_out, unstored
from hexacore.workspace.checkpoints.snapshots import store_tree
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.git import read_excludes, read_head
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace

_LABEL_CHARS = 200
# Enough to hold the whole of a secret that the cut would split.
_MASKED_CHARS = 10_000


def create_checkpoint(context: Context, label: str, *, automatic: bool = False) -> CreatedCheckpoint:
    """Record the whole tree. When the store is full, an `automatic` checkpoint goes before any named one."""
    workspace, checkpoint_id = context.workspace, new_id()
    # Under the write lock, so that it never holds half of a change set.
    with changing(context), ThreadPoolExecutor(1) as pool:
        head = pool.submit(read_head, workspace.root)
        found = store_tree(context, f"checkpoints/{checkpoint_id}")
        kept = keep_ignored_files(context, found, f"ignored/{checkpoint_id}")
        others = left_out(workspace, found.tree)
        whole = WholeTree(
            tree=found.tree.hash,
            nested=found.nested,
            folders=others.folders,
            ignored=others.ignored,
            kept=kept.tree,
            not_kept=kept.not_kept,
            closed=closed_folders(workspace, {*found.tree.folders, *kept.folders}),
            excludes=read_excludes(workspace.root) if found.in_git else "",
        )
        label = " ".join(masked(workspace, label[:_MASKED_CHARS]).split())[:_LABEL_CHARS]
        save_checkpoint(
            workspace,
            Checkpoint(
                format=2,
                id=checkpoint_id,
                label=label,
                created_at=now(),
                head=head.result(),
                whole=whole,
                automatic=automatic or None,
            ),
        )
        with (store := Store(workspace)).locked(context):
            prune_if_due(store)
    not_covered = sorted([*(f"{folder}/" for folder in found.nested), *unstored(found.tree), *kept.not_kept])
    advice = [NOT_COVERED] if not_covered else []
    if user_env.home().is_relative_to(workspace.root):
        advice.append("HEXACORE_HOME is inside the workspace, so `git clean -fdx` would delete it; move it.")
    return CreatedCheckpoint(
        checkpoint_id=checkpoint_id,
        tree_hash=found.tree.hash,
        file_count=len(found.tree.files),
        not_covered=not_covered,
        next_actions=advice,
    )


def list_checkpoints(workspace: Workspace, limit: int) -> CheckpointList:
    checkpoints, damaged = all_checkpoints(workspace)
    undone = rollbacks_in_force(workspace, checkpoints)
    summaries = [
        CheckpointSummary(
            id=checkpoint.id,
            label=checkpoint.label,
            created_at=checkpoint.created_at,
            status="rolled_back" if checkpoint.id in undone else "applied",
            files=sorted(checkpoint.entries),
            tree_hash=checkpoint.whole.tree if checkpoint.whole else None,
        )
        for checkpoint in checkpoints[:limit]
    ]
    return CheckpointList(checkpoints=summaries, damaged=damaged or None)
