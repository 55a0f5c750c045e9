"""HexaCore's settings where git ignores them, as after `init --local`.

No commit holds them, so they are compared with what the first verification against that commit saw.
One that was written after the commit is later work, and is compared with what was seen before.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from hexacore.models.base import Model
from hexacore.tasks.verify.commits import EarlierFile
from hexacore.workspace.checkpoints.scanning import TreeScan, is_setting
from hexacore.workspace.checkpoints.snapshot_limits import ignored_with_rules, is_rule_file
from hexacore.workspace.checkpoints.snapshots import read_on_disk
from hexacore.workspace.checkpoints.trees import Item
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.git import git, read_excludes
from hexacore.workspace.listing import ignored
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state import UnwritableHomeError
from hexacore.workspace.private_state.cache_files import keep_newest, salted_name

_FOLDER = ("local", "settings-seen")
_KEPT = 50


class _Seen(Model):
    format: Literal[1] = 1
    files: dict[str, tuple[Item, str]]
    """The content has a character for each byte."""


def with_local_settings(
    workspace: Workspace, found: TreeScan, commit: str, earlier: dict[str, EarlierFile]
) -> dict[str, EarlierFile]:
    """Return `earlier`, which is what differs from the commit, with the ignored settings as first seen."""
    record = workspace.private(*_FOLDER, f"{salted_name(workspace)}-{commit}.json")
    if (seen := _read(record)) is None:
        seen = _first_seen(workspace, found, commit, earlier)
        with suppress(UnwritableHomeError):
            write_atomically(workspace.private_file(*_FOLDER, record.name), seen.to_bytes())
            keep_newest(record.parent, _KEPT)
    return earlier | {
        path: EarlierFile(item, text.encode("latin-1"))
        for path, (item, text) in seen.files.items()
        if is_setting(path)
    }


def ignored_earlier(
    workspace: Workspace,
    found: TreeScan,
    earlier: Mapping[str, EarlierFile],
    excludes: str,
    paths: Sequence[str],
) -> set[str]:
    """Return the paths that the base's ignore files leave out. `earlier` is what differs from the base."""
    rules = {path: old.content if old.item else None for path, old in earlier.items() if is_rule_file(path)}
    return ignored_with_rules(workspace, found, rules, excludes, paths)


def _first_seen(workspace: Workspace, found: TreeScan, commit: str, earlier: dict[str, EarlierFile]) -> _Seen:
    root, tree = workspace.root, found.tree
    added = [path for path, file in earlier.items() if is_setting(path) and file.item is None]
    if not (ignored_now := sorted(ignored(root, added, in_git=True))):
        return _Seen(files={})
    # A rule that the change itself has brought makes nothing local.
    local = ignored_earlier(workspace, found, earlier, read_excludes(root), ignored_now)
    contents = read_on_disk(workspace, tree, filter(tree.is_stored, local))
    files = {path: (tree.files[path], content.decode("latin-1")) for path, content in contents.items()}
    records = workspace.private(*_FOLDER).glob(f"{salted_name(workspace)}-*.json")
    newest = max(records, key=os.path.getmtime, default=None)
    if newest and (last := _read(newest)):
        made = int(git("rev-list", "-1", "--timestamp", commit, "--", cwd=root).split()[0])
        later = {path for path in files if int(os.lstat(root / path).st_mtime) > made}
        files = {path: file for path, file in files.items() if path not in later}
        files |= {path: file for path, file in last.files.items() if path in later}
    return _Seen(files=files)


def _read(record: Path) -> _Seen | None:
    with suppress(OSError, ValueError):
        return _Seen.from_bytes(record.read_bytes())
    return None
