"""The base of a verification, which `since` names, and how today's tree differs from it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from hexacore.models.checkpoints import Checkpoint, WholeTree
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.parsers.syntax import LARGEST_TEXT
from hexacore.tasks.verify.commits import EarlierFile, Shorten, differences_from, is_compared
from hexacore.tasks.verify.local_settings import with_local_settings
from hexacore.workspace.checkpoints.history import all_checkpoints, find_checkpoint
from hexacore.workspace.checkpoints.scanning import TreeScan, is_setting
from hexacore.workspace.checkpoints.snapshots import has_snapshot, stored_tree, stream_on_disk, stream_stored
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.checkpoints.trees import (
    UNSTORED,
    Abridged,
    Item,
    abridge,
    abridge_if_unreadable,
    is_bulky_binary,
    item_of,
)
from hexacore.workspace.git import ask_git, find_commit, is_in_repository, is_unborn
from hexacore.workspace.paths import Workspace

_SMALL_FILE_BYTES = 20_000
_TEXTUAL_MEDIA = re.compile(r"(?i)\.(svg|eps|pdf|gltf|obj|stl|geojson|csv|tsv|jsonl|ndjson)\Z")

_NOTHING = (
    "There is no commit or checkpoint to compare with, so changes to the tests could not be seen. "
    "Call create_checkpoint before the next piece of work."
)


@dataclass(frozen=True)
class Base:
    """A commit or a stored tree, or neither, with perhaps a change set taken back on top of it."""

    label: str | None = None
    commit: str | None = None
    tree: str | None = None
    change_set: Checkpoint | None = None
    notes: tuple[str, ...] = ()
    whole: WholeTree | None = None

    @property
    def id(self) -> tuple[object, ...]:
        return self.commit, self.tree, self.change_set.changes if self.change_set else None


@dataclass(frozen=True)
class TreeDiff:
    earlier: dict[str, EarlierFile]
    """Every path that differs, in its content or its mode, as it was."""
    changes: list[FileChange]
    """The files whose content differs, less those over the size limit."""
    earlier_tree: str | None
    """The hash that the base had, or would have, on this disk. None if there is no base."""

    @property
    def paths(self) -> list[str]:
        return list(self.earlier)


def find_base(workspace: Workspace, scan: TreeScan, since: str | None) -> Base:
    if since is not None and (checkpoint := find_checkpoint(workspace, since)):
        return _of_checkpoint(workspace, scan, checkpoint)
    if since is not None and has_snapshot(workspace, since):
        return Base(f"snapshot {since[:12]}", tree=since)
    return _of_ref(workspace, scan, since)


def _of_ref(workspace: Workspace, scan: TreeScan, since: str | None) -> Base:
    if not scan.in_git and is_in_repository(workspace.root):
        # If git refuses the repository or can't read its index, its own words say why.
        ask_git(workspace.root, "ls-files", "--", ".gitignore")
    if scan.in_git and (commit := find_commit(workspace.root, since or "HEAD")):
        return _of_commit(workspace, since or "HEAD", commit)
    if since is None or (since == "HEAD" and scan.in_git):
        if scan.in_git and not is_unborn(workspace.root):
            raise HexaCoreError("git can't read the commit at HEAD; see `git fsck`, or pass a checkpoint.")
        return _newest_whole(workspace)
    if not scan.in_git:
        raise HexaCoreError(
            f"There is no checkpoint {since!r}, and the workspace is not in git; list_checkpoints shows "
            "those that exist."
        )
    raise HexaCoreError(
        f"{since!r} is neither a checkpoint nor a git ref; see list_checkpoints, or fetch the ref first."
    )


def compare(workspace: Workspace, scan: TreeScan, base: Base) -> TreeDiff:
    if base.label is None:
        return TreeDiff({}, [], None)
    now, earlier = scan.tree, _earlier_files(workspace, scan, base)
    earlier = {path: earlier[path] for path in sorted(earlier) if earlier[path].item != now.files.get(path)}
    readable = [path for path, old in earlier.items() if now.is_stored(path) and old.is_known]
    later = {
        path: _for_the_judge(workspace, path, content, has_both_sides=earlier[path].item is not None)
        for path, content in stream_on_disk(workspace, now, readable)
    }
    changes = [FileChange(path, earlier[path].content, later.get(path)) for path in readable]
    return TreeDiff(
        earlier=earlier,
        changes=[change for change in changes if change.before != change.after],
        earlier_tree=now.with_changes({path: old.item for path, old in earlier.items()}).hash,
    )


def earlier_contents(
    workspace: Workspace, scan: TreeScan, base: Base, diff: TreeDiff, paths: Iterable[str]
) -> dict[str, bytes | None]:
    """Return these paths' whole contents in the base, less those that are not stored. None: it was absent."""
    files = {path: diff.earlier.get(path, EarlierFile(None, None)) for path in paths}
    if abridged := {path for path, old in files.items() if isinstance(old.content, Abridged)}:
        again = _earlier_files(workspace, scan, base, whole=abridged)
        files |= {path: again[path] for path in abridged}
    return {path: old.content for path, old in files.items() if old.is_known}


def _earlier_files(
    workspace: Workspace, scan: TreeScan, base: Base, whole: Collection[str] = ()
) -> dict[str, EarlierFile]:
    """Return the base's version of each path that may differ. Only those in `whole` are never abridged."""

    def shorten(path: str, content: bytes) -> bytes:
        if path in whole:
            return content
        return _for_the_judge(workspace, path, content, has_both_sides=path in scan.tree.files)

    earlier: dict[str, EarlierFile] = {}
    if base.commit:
        differences = differences_from(workspace, scan, base.commit, shorten)
        earlier = with_local_settings(workspace, scan, base.commit, differences)
    elif base.tree:
        then = stored_tree(workspace, base.tree)
        earlier = _stored(
            workspace, {path: then.files.get(path) for path in then.differing(scan.tree)}, shorten
        )
    if base.change_set:
        entries = base.change_set.entries
        items = {path: item_of(entry.before) if entry.before else None for path, entry in entries.items()}
        earlier |= _stored(workspace, {path: items[path] for path in items if is_compared(path)}, shorten)
    return earlier


def _for_the_judge(workspace: Workspace, path: str, content: bytes, *, has_both_sides: bool) -> bytes:
    """Return a file's content, or a short stand-in where the judge would only compare it."""
    if not has_both_sides and len(content) > _SMALL_FILE_BYTES and _TEXTUAL_MEDIA.search(path):
        return abridge(content)
    if len(content) > LARGEST_TEXT and not is_bulky_binary(content):
        from hexacore.judge import roles

        # The baseline and edited test data are read at any length.
        role = roles(workspace, [path])[path]
        if is_setting(path) or role == "settings" or (role == "fixture" and has_both_sides):
            return content
    return abridge_if_unreadable(content)


def _stored(workspace: Workspace, items: dict[str, Item | None], shorten: Shorten) -> dict[str, EarlierFile]:
    stored = {path: item for path, item in items.items() if item and item.mode != UNSTORED}
    contents = {
        path: shorten(path, content) for path, content in stream_stored(Store(workspace), stored, stored)
    }
    return {path: EarlierFile(item, contents.get(path)) for path, item in items.items()}


def _of_commit(workspace: Workspace, ref: str, commit: str) -> Base:
    """Return the commit where HEAD left the ref. What others have added since is not this branch's work."""
    if ref == "HEAD" or not find_commit(workspace.root, "HEAD"):
        return Base(f"{ref} ({commit[:10]})", commit)
    fork = ask_git(workspace.root, "merge-base", commit, "HEAD")
    if fork is None:
        note = (
            f"{ref} shares no history with HEAD here, so it was compared as it is now. In a shallow clone, "
            "fetch the whole history."
        )
        return Base(f"{ref} ({commit[:10]})", commit, notes=(note,))
    return Base(f"{ref} ({'' if fork == commit else 'branch point '}{fork[:10]})", fork)


def _of_checkpoint(workspace: Workspace, scan: TreeScan, checkpoint: Checkpoint) -> Base:
    label = f"checkpoint {checkpoint.id} ({checkpoint.label})"
    if checkpoint.whole:
        return Base(label, tree=checkpoint.whole.tree, whole=checkpoint.whole)
    # A change set knows only its own files. For the rest, the nearest earlier state has to do.
    head = checkpoint.head.commit if checkpoint.head else "HEAD"
    if scan.in_git and head and (commit := find_commit(workspace.root, head)):
        under = Base(f"commit {commit[:10]}", commit)
    else:
        under = _newest_whole(workspace, before=checkpoint.created_at)
    rest = f"were compared with {under.label}" if under.label else "could not be compared"
    note = f"Checkpoint {checkpoint.id} holds only the files that it changed; the others {rest}."
    return replace(under, label=label, change_set=checkpoint, notes=(note,))


def _newest_whole(workspace: Workspace, before: str | None = None) -> Base:
    checkpoints, damaged = all_checkpoints(workspace)
    for checkpoint in checkpoints:
        if checkpoint.whole and (before is None or checkpoint.created_at < before):
            return Base(
                f"checkpoint {checkpoint.id} ({checkpoint.label})",
                tree=checkpoint.whole.tree,
                whole=checkpoint.whole,
            )
    if damaged and before is None:
        raise HexaCoreError(
            f"{damaged[0]} is damaged or from a newer HexaCore, and there is no other checkpoint to compare "
            "with; create_checkpoint makes one."
        )
    return Base(notes=(_NOTHING,))
