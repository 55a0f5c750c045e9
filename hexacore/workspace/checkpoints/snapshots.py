"""Snapshots: storing the whole tree at one moment, pinning it, and comparing two.

No function here needs the write lock, and all work while it is held.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.workspace.checkpoints.pruning import prune_if_due
from hexacore.workspace.checkpoints.scanning import TreeScan, read_content, save_scan, scan
from hexacore.workspace.checkpoints.store import BLOB, TREE, Store, is_object_id
from hexacore.workspace.checkpoints.trees import UNSTORED, Item, Tree, blob_id, encode_folder
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

_last_stored: dict[Path, tuple[str, Tree]] = {}
"""For each workspace, a tree with its ref. While the ref is there, the store lacks nothing of that tree."""


def current_tree(workspace: Workspace) -> str:
    """Return the hash of the tree that is on disk. Nothing is written."""
    return scan(workspace).tree.hash


def take_snapshot(context: Context) -> str:
    """Store the tree that is on disk, and return its hash.

    Unless it is pinned, it lasts an hour, or until the runs that are on have ended.
    """
    return store_tree(context).tree.hash


def store_tree(context: Context, ref: str | None = None) -> TreeScan:
    """Store the tree that is on disk, and keep it under `ref`."""
    workspace, store = context.workspace, Store(context.workspace)
    found = scan(workspace)
    with store.locked(context):
        last_ref, last = _last_stored.get(workspace.root, ("", None))
        last = last if last and store.ref(last_ref) == last.hash else None
        is_new = last is None or last.hash != found.tree.hash
        tree = _write(context, store, found.tree, last) if is_new else found.tree
        name = ref or f"snapshots/{tree.hash}"
        store.set_ref(name, tree.hash, sync=ref is not None)
        _last_stored[workspace.root] = name, tree
        # A whole-tree checkpoint prunes once it has its record, which says whether it is named.
        if is_new and not name.startswith("checkpoints/"):
            prune_if_due(store)
    save_scan(workspace)
    return replace(found, tree=tree)


def store_files(context: Context, tree: Tree, ref: str) -> Tree:
    """Store a tree of any files on disk under `ref`, and return it as it was stored."""
    store = Store(context.workspace)
    with store.locked(context):
        stored = _write(context, store, tree, None)
        store.set_ref(ref, stored.hash)
    return stored


def pin(workspace: Workspace, name: str, tree: str) -> None:
    """Keep a snapshot until `unpin`. A name, which may be any text, holds one snapshot at a time."""
    store = Store(workspace)
    with store.locked():
        if not has_snapshot(workspace, tree):
            raise _gone(tree)
        store.set_ref(_pin_ref(name), tree)


def unpin(workspace: Workspace, name: str) -> None:
    Store(workspace).ref_file(_pin_ref(name)).unlink(missing_ok=True)


def has_snapshot(workspace: Workspace, tree: str) -> bool:
    return is_object_id(tree) and not Store(workspace).lacking([tree])


def stored_tree(workspace: Workspace, tree: str) -> Tree:
    _, last = _last_stored.get(workspace.root, ("", None))
    if last and last.hash == tree:
        return last
    if not has_snapshot(workspace, tree):
        raise _gone(tree)
    return Store(workspace).read_tree(tree)


def changes_between(
    workspace: Workspace, before: str, after: str, shorten: Callable[[bytes], bytes] = lambda content: content
) -> list[FileChange]:
    """Return the files whose content differs, less those over the size limit.

    `after` need not be stored if it is the tree that is on disk. Each content goes through `shorten`.
    """
    if before == after:
        return []
    old, store = stored_tree(workspace, before), Store(workspace)
    is_stored = has_snapshot(workspace, after)
    new = stored_tree(workspace, after) if is_stored else scan(workspace).tree
    if new.hash != after:
        raise _gone(after)
    paths = old.differing_stored(new)
    earlier = {path: shorten(content) for path, content in stream_stored(store, old.files, paths)}
    sides = stream_stored(store, new.files, paths) if is_stored else stream_on_disk(workspace, new, paths)
    later = {path: shorten(content) for path, content in sides}
    changes = (FileChange(path, earlier.get(path), later.get(path)) for path in paths)
    return [change for change in changes if change.before != change.after]


def read_on_disk(workspace: Workspace, tree: Tree, paths: Iterable[str]) -> dict[str, bytes]:
    """Return the contents of those paths that a scan found and that are still there."""
    return dict(stream_on_disk(workspace, tree, paths))


def stream_on_disk(workspace: Workspace, tree: Tree, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Yield what `read_on_disk` returns, one file at a time."""
    for path in paths:
        if path in tree.files and (content := _content(workspace, path, tree.files[path])) is not None:
            yield path, content
            del content


def stream_stored(
    store: Store, items: Mapping[str, Item], paths: Iterable[str]
) -> Iterator[tuple[str, bytes]]:
    """Yield each path that is among `items` with its stored content, one file at a time."""
    present = [path for path in paths if path in items]
    contents = store.stream(items[path].id for path in present)
    with closing(contents):
        for path in present:
            yield path, next(contents)[1]


def _content(workspace: Workspace, path: str, item: Item) -> bytes | None:
    try:
        return read_content(os.path.join(workspace.root, path), item.mode)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _write(context: Context, store: Store, tree: Tree, last: Tree | None) -> Tree:
    """Write what the store lacks. A file that has changed since the scan goes in as it is now."""
    new = [path for path in (tree.differing(last) if last else tree.files) if path in tree.files]
    new = [path for path in new if tree.files[path].mode != UNSTORED]
    wanted = {tree.files[path].id for path in new}
    # After a few edits, asking the store would cost more than sending it a duplicate.
    lacking = wanted if last and len(new) < 20 else store.lacking(wanted)
    written = tree

    def objects() -> Iterator[tuple[int, bytes]]:
        nonlocal written
        moved: dict[str, Item | None] = {}
        sent = set()
        for path in new:
            if (item := tree.files[path]).id not in lacking or item.id in sent:
                continue
            context.raise_if_stopped()
            content = _content(context.workspace, path, item)
            moved[path] = None if content is None else Item(item.mode, name := blob_id(content))
            if content is not None and name not in sent:
                sent.add(name)
                yield BLOB, content
            del content
        written = tree.with_changes(moved)
        folders = {
            written.folder_id(folder): entries
            for folder, entries in written.folders.items()
            if last is None or last.folders.get(folder) != entries
        }
        for name in folders if last else store.lacking(folders):
            yield TREE, encode_folder(folders[name])

    store.write(objects())
    return written


def _pin_ref(name: str) -> str:
    return "pins/" + hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


def _gone(tree: str) -> HexaCoreError:
    return HexaCoreError(f"The snapshot {tree[:12]} is not in the store; take a new checkpoint.")
