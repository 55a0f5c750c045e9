"""Keeping the snapshot store and the scratch copies under their cap.

Copies go first, then automatic checkpoints, then named ones, and nothing goes that is pinned or in use.
"""

import math
import time
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import filterfalse

from hexacore.models.checkpoints import Checkpoint
from hexacore.models.errors import HexaCoreError
from hexacore.workspace import user_env
from hexacore.workspace.checkpoints.history import all_checkpoints, remove_checkpoint
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import INTENT_FILE
from hexacore.workspace.private_state.copy_pool import evict_copies, noted_size_of_copies

CAP_VARIABLE = "HEXACORE_STORE_MB"
KEPT_TREE_CHECKPOINTS = 500
_DEFAULT_CAP_MB = 1000
_IN_USE_SECONDS = 3600
# Pruning rewrites the store, so it makes room for more than the next snapshot.
_SLACK = 0.1
_REF_KINDS = ("pins", "snapshots", "checkpoints", "ignored", "changes", "results")
_LAST_SIZE = "size-after-pruning"


def prune_store(context: Context) -> list[str]:
    """Drop the snapshots that nothing holds, and old checkpoints if the store is full. Return their ids."""
    store = Store(context.workspace)
    if not store.exists():
        return []
    with store.locked(context):
        prune_copies(store)
        return _prune(store)


def prune_if_due(store: Store) -> None:
    """Prune a store that is full. The caller holds its lock, and has just added to it."""
    prune_copies(store)
    cap, size = _cap(), _size(store)
    if _has_too_many_checkpoints(store) or (size > cap and size > _last_size(store) + cap * _SLACK):
        _prune(store)


def prune_copies(store: Store) -> None:
    """Delete the scratch copies for which the store leaves no room, going by the sizes noted for them."""
    noted = noted_size_of_copies(store.workspace)
    if noted and noted > (room := int(_cap()) - _size(store)):
        evict_copies(store.workspace, room)


def _has_too_many_checkpoints(store: Store) -> bool:
    limit = KEPT_TREE_CHECKPOINTS * (1 + _SLACK)
    if len(store.refs("checkpoints")) <= limit:
        return False
    return any(len(kind) > limit for kind in _whole_trees_by_kind(all_checkpoints(store.workspace)[0]))


def _prune(store: Store) -> list[str]:
    """Delete expired refs, and the checkpoints that are over a limit. Return those checkpoints' ids."""
    checkpoints, damaged = all_checkpoints(store.workspace)
    refs = {ref for kind in _REF_KINDS for ref in store.refs(kind)}
    owned = {checkpoint.id: refs.intersection(_refs_of(checkpoint)) for checkpoint in checkpoints}
    busy, since = _in_use(store)
    # A damaged record may be a newer HexaCore's, and an interrupted change set has no record yet.
    unsure = bool(damaged) or store.workspace.private(*INTENT_FILE).exists()
    expired = _expired(store, refs.difference(*owned.values()), since, unsure=unsure)
    protected = busy | _protected(store, checkpoints, since)
    candidates = [old for old in reversed(checkpoints) if owned[old.id] and old.id not in protected]
    surplus = _over_the_cap(store, checkpoints, candidates, refs - expired) | _over_the_count(checkpoints)
    removed = [checkpoint.id for checkpoint in candidates if checkpoint.id in surplus]
    for checkpoint_id in removed:
        remove_checkpoint(store.workspace, checkpoint_id)
        expired |= owned[checkpoint_id]
    _delete_refs(store, expired)
    return removed


def _protected(store: Store, checkpoints: list[Checkpoint], since: float) -> set[str]:
    """Return the ids of the newest checkpoint, of those made at or after `since`, and of the pinned."""
    pinned = {store.ref(ref) for ref in store.refs("pins")}
    # The newest whole-tree checkpoint is what a verification compares with.
    whole = [checkpoint for checkpoint in checkpoints if checkpoint.whole]
    protected = {checkpoint.id for checkpoint in (*checkpoints[:1], *whole[:1])}
    for checkpoint in checkpoints:
        is_recent = datetime.fromisoformat(checkpoint.created_at).timestamp() >= since
        if is_recent or (checkpoint.whole and checkpoint.whole.tree in pinned):
            protected.add(checkpoint.id)
    return protected


def _over_the_count(checkpoints: list[Checkpoint]) -> set[str]:
    kinds = _whole_trees_by_kind(checkpoints)
    return {checkpoint.id for kind in kinds for checkpoint in kind[KEPT_TREE_CHECKPOINTS:]}


def _expired(store: Store, unowned: set[str], since: float, *, unsure: bool) -> set[str]:
    """Return the refs that belong to no checkpoint, and that no pin, run or recent call can need."""
    expired = set()
    for ref in unowned:
        with suppress(FileNotFoundError):
            may_expire = ref.startswith("snapshots/") or not (unsure or ref.startswith("pins/"))
            if may_expire and store.ref_file(ref).stat().st_mtime < min(since, time.time() - _IN_USE_SECONDS):
                expired.add(ref)
    return expired


def _over_the_cap(
    store: Store, checkpoints: list[Checkpoint], candidates: list[Checkpoint], refs: set[str]
) -> set[str]:
    """Return the candidates that must go. Named ones go only if they overfill the store by themselves."""
    if not candidates or _size(store) <= _cap():
        return set()
    named_refs = {ref for checkpoint in filter(_is_named, checkpoints) for ref in _refs_of(checkpoint)} & refs
    unnamed = list(filterfalse(_is_named, candidates))
    if _size_of(store, named_refs) > _cap() * (1 - _SLACK):
        surplus = unnamed + _oldest_to_drop(store, list(filter(_is_named, candidates)), named_refs)
    else:
        surplus = _oldest_to_drop(store, unnamed, refs)
    return {checkpoint.id for checkpoint in surplus}


def _oldest_to_drop(store: Store, candidates: list[Checkpoint], refs: set[str]) -> list[Checkpoint]:
    """Return the fewest candidates, from the oldest on, without which `refs` fit with room to spare."""

    def size_without(count: int) -> int:
        return _size_of(store, refs.difference(*map(_refs_of, candidates[:count])))

    cap, floor = _cap(), size_without(len(candidates))
    goal = floor + cap * _SLACK if floor > cap else max(floor, cap * (1 - _SLACK))
    fewest = bisect_left(range(len(candidates)), True, key=lambda count: size_without(count) <= goal)
    return candidates[:fewest]


def _delete_refs(store: Store, refs: set[str]) -> None:
    """Delete refs, and the contents that only they held."""
    for ref in refs:
        store.ref_file(ref).unlink(missing_ok=True)
    store.git("-c", "repack.writeBitmaps=false", "repack", "-adnq", "--window=0")
    store.git("prune", "--expire=now")
    size = _size(store)
    write_atomically(store.directory / _LAST_SIZE, b"%d" % (size if size > _cap() else 0))


def _is_named(checkpoint: Checkpoint) -> bool:
    return checkpoint.whole is not None and not checkpoint.automatic


def _whole_trees_by_kind(checkpoints: list[Checkpoint]) -> tuple[list[Checkpoint], list[Checkpoint]]:
    """Return the named and the automatic whole-tree checkpoints. Each kind is counted by itself."""
    automatic = [checkpoint for checkpoint in checkpoints if checkpoint.automatic]
    return list(filter(_is_named, checkpoints)), automatic


def _refs_of(checkpoint: Checkpoint) -> list[str]:
    of_changes = (f"{kind}/{change}" for change in checkpoint.changes for kind in ("changes", "results"))
    return [f"checkpoints/{checkpoint.id}", f"ignored/{checkpoint.id}", *of_changes]


def _in_use(store: Store) -> tuple[set[str], float]:
    """Return the checkpoints of the running runs, and when the first of those runs began."""
    from hexacore.workspace.runs import running_runs  # Slow to import, and seldom needed.

    runs = running_runs(store.workspace)
    starts = [datetime.fromisoformat(run.started_at).timestamp() for run in runs]
    return {run.checkpoint_id for run in runs if run.checkpoint_id}, min(starts, default=math.inf)


def _cap() -> float:
    text = user_env.environment().get(CAP_VARIABLE) or _DEFAULT_CAP_MB
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text) * 1e6
    raise HexaCoreError(f"{CAP_VARIABLE} is {text!r}; set it to a number of megabytes above 0.")


def _size(store: Store) -> int:
    counts = dict(line.split(": ", 1) for line in store.git("count-objects", "-v").decode().splitlines())
    return (int(counts["size"]) + int(counts["size-pack"])) * 1024


def _size_of(store: Store, refs: Iterable[str]) -> int:
    names = "".join(f"{name}\n" for ref in refs if (name := store.ref(ref))).encode()
    return int(store.git("rev-list", "--objects", "--disk-usage", "--stdin", stdin=names)) if names else 0


def _last_size(store: Store) -> int:
    """Return the store's size after the last pruning, if that left it over the cap, and else 0."""
    with suppress(OSError, ValueError):
        return int((store.directory / _LAST_SIZE).read_bytes())
    return 0
