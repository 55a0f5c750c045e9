"""The copy's own git repository.

Programs ask git for a version or a list of files, and some commit or stash. So a copy gets the real
repository's branches, tags and index, and reads its objects as alternates, to which git adds nothing.
It has no remotes and no hooks. Without a repository of its own, git would find one above the copy.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from hexacore.copies.plan import Borrowed, Plan
from hexacore.workspace.listing import EMPTY_HEAD

_PER_WORKTREE = ("HEAD", "index", "sharedindex.*")
_REFS = ("refs/heads/**/*", "refs/remotes/**/*", "refs/tags/**/*")
_SHARED = ("packed-refs", "shallow", "info/exclude", "reftable/*", *_REFS)
_FORMAT_SETTING = re.compile(rb"^\s*(?:objectformat|refstorage)\s*=\s*\w+", re.IGNORECASE | re.MULTILINE)


def add_repository(plan: Plan, folder: str, real: Path) -> None:
    """Plan a `.git` in the copy's `folder`, like the `real` folder's. If that has none, it is empty."""
    inside = f"{folder}.git/"
    plan.add(f"{inside}HEAD", EMPTY_HEAD)
    plan.add_folder(f"{inside}refs/")
    plan.add_folder(f"{inside}objects/")
    own = _follow(real / ".git", real / ".git", "gitdir:")
    shared = _follow(own, own / "commondir", "")
    try:
        settings = _FORMAT_SETTING.findall((shared / "config").read_bytes())
    except OSError:
        return
    config = [b"[core]", b"repositoryformatversion = 1", b"[extensions]", *settings, b""]
    plan.add(f"{inside}config", b"\n".join(config))
    plan.add(f"{inside}objects/info/alternates", os.fsencode(shared / "objects") + b"\n")
    for base, patterns in ((own, _PER_WORKTREE), (shared, _SHARED)):
        for file in (file for pattern in patterns for file in base.glob(pattern) if file.is_file()):
            with suppress(FileNotFoundError):
                source = Borrowed.of(str(file), "installed", file.stat())
                plan.add(inside + file.relative_to(base).as_posix(), source)


def _follow(default: Path, pointer: Path, label: str) -> Path:
    """Return the folder that a pointer file names, as worktrees and submodules have them."""
    try:
        return (pointer.parent / os.fsdecode(pointer.read_bytes()).removeprefix(label).strip()).resolve()
    except OSError:
        return default
