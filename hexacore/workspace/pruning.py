"""Keeping the snapshot store under its cap. The oldest goes first, and nothing that is pinned or in use."""

import math
import time
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from hexacore.models.checkpoints import Checkpoint
from hexacore.models.errors import HexaCoreError
from hexacore.workspace import origin
from hexacore.workspace.checkpoints import all_checkpoints, remove_checkpoint
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import INTENT_FILE
from hexacore.workspace.store import Store

CAP_VARIABLE = "HEXACORE_STORE_MB"
KEPT_TREE_CHECKPOINTS = 500
_DEFAULT_CAP_MB = 1000
_IN_USE_SECONDS = 3600
# Pruning rewrites the store, so it makes room for more than the next snapshot.
_SLACK = 0.1
_LAST_SIZE = "size-after-pruning"


def prune_store(context: Context) -> list[str]:
    """Drop the snapshots that nothing holds, and old checkpoints if the store is full. Returns their ids."""
    store = Store(context.workspace)
    if not store.exists():
        return []
    with store.locked(context):
        return _prune(store, None)


def prune_if_due(store: Store, newest: str, *, grown: bool) -> None:
    """For a caller that holds the store's lock and has just written the ref `newest`."""
    cap = _cap()
    crowded = len(store.refs("checkpoints")) > KEPT_TREE_CHECKPOINTS * (1 + _SLACK)
    if crowded or (grown and (size := _size(store)) > cap and size > _last_size(store) + cap * _SLACK):
        _prune(store, newest)


def _prune(store: Store, newest: str | None) -> list[str]:
    checkpoints, damaged = all_checkpoints(store.workspace)
    refs = {ref for kind in ("pins", "snapshots", "checkpoints", "changes") for ref in store.refs(kind)}
    owned = {one.id: refs.intersection(_refs_of(one)) for one in checkpoints}
    busy, since = _in_use(store)
    # A damaged record may be a newer HexaCore's, and an interrupted change set has no record yet.
    unsure = bool(damaged) or store.workspace.private(*INTENT_FILE).exists()
    expired = set()
    for ref in refs.difference(*owned.values()):
        with suppress(FileNotFoundError):
            loose = ref.startswith("snapshots/") or not (unsure or ref.startswith("pins/"))
            if loose and store.ref_file(ref).stat().st_mtime < min(since, time.time() - _IN_USE_SECONDS):
                expired.add(ref)
    pinned = {store.ref(ref) for ref in refs if ref.startswith("pins/")}
    whole = [one for one in checkpoints if one.whole]
    # The newest whole-tree checkpoint is what a verification compares with; a new one has no record yet.
    is_new = newest is not None and newest.startswith("checkpoints/")
    busy |= {one.id for one in ([] if is_new else [*checkpoints[:1], *whole[:1]])}
    candidates = [
        one
        for one in reversed(checkpoints)
        if owned[one.id] and one.id not in busy and datetime.fromisoformat(one.created_at).timestamp() < since
        if not (one.whole and one.whole.tree in pinned)
    ]

    def size_without(count: int) -> int:
        return _size_of(store, (refs - expired).difference(*(owned[one.id] for one in candidates[:count])))

    count, cap = 0, _cap()
    if candidates and _size(store) > cap and size_without(0) > cap * (1 - _SLACK):
        floor = size_without(len(candidates))
        goal = floor + cap * _SLACK if floor > cap else max(floor, cap * (1 - _SLACK))
        count = bisect_left(range(len(candidates)), True, key=lambda count: size_without(count) <= goal)
    surplus = {one.id for one in whole[KEPT_TREE_CHECKPOINTS - is_new :]}
    going = [one.id for number, one in enumerate(candidates) if number < count or one.id in surplus]
    for checkpoint_id in going:
        remove_checkpoint(store.workspace, checkpoint_id)
        expired |= owned[checkpoint_id]
    for ref in expired:
        store.ref_file(ref).unlink(missing_ok=True)
    store.git("-c", "repack.writeBitmaps=false", "repack", "-adnq", "--window=0")
    store.git("prune", "--expire=now")
    size = _size(store)
    write_atomically(store.directory / _LAST_SIZE, b"%d" % (size if size > cap else 0))
    return going


def _refs_of(checkpoint: Checkpoint) -> list[str]:
    return [f"checkpoints/{checkpoint.id}", *(f"changes/{change}" for change in checkpoint.changes)]


def _in_use(store: Store) -> tuple[set[str], float]:
    """The checkpoints of the runs that are on, and when the first of those runs began."""
    from hexacore.workspace.runs import running_runs

    runs = running_runs(store.workspace)
    starts = [datetime.fromisoformat(run.started_at).timestamp() for run in runs]
    return {run.checkpoint_id for run in runs if run.checkpoint_id}, min(starts, default=math.inf)


def _cap() -> float:
    text = origin.environment().get(CAP_VARIABLE) or _DEFAULT_CAP_MB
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
    """Not 0 if what may not be pruned is over the cap by itself."""
    with suppress(OSError, ValueError):
        return int((store.directory / _LAST_SIZE).read_bytes())
    return 0
