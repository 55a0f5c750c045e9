"""Questions to the user's own repository, which is only ever read."""

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from hexacore.models.checkpoints import Entry, Head
from hexacore.workspace.disk import read_text
from hexacore.workspace.git import GitError, git, split_paths


def ask(root: Path, *arguments: str) -> str | None:
    """Git's answer, or None if it has none."""
    return git(*arguments, cwd=root, may_deny=True).decode(errors="surrogateescape").rstrip("\n") or None


def below_git(root: Path) -> bool:
    return any((folder / ".git").exists() for folder in (root, *root.parents))


def tracked_below(root: Path, folder: str) -> list[str]:
    """Return the tracked files in a folder, in any letter case and in submodules too."""
    with suppress(GitError):
        if below_git(root):
            pattern = folder if folder == "." else f":(icase,literal){folder}"
            return split_paths(git("ls-files", "-z", "--recurse-submodules", "--", pattern, cwd=root))
    return []


def committed_since(root: Path, head: Head | None, entries: Mapping[str, Entry]) -> list[str]:
    """Return those of the changed paths that have been committed since the repository stood at `head`."""
    by_repository: dict[Path, dict[str, str]] = defaultdict(dict)
    for name in entries:
        nested = (root / parent for parent in PurePosixPath(name).parents[:-1])
        top = next((folder for folder in nested if os.path.exists(folder / ".git")), root)
        by_repository[top][(root / name).relative_to(top).as_posix()] = name
    committed = []
    for top, names in by_repository.items():
        earlier = head.commit if head and top == root else None
        if earlier and below_git(top) and earlier == find_commit(top, "HEAD"):
            continue
        now = _committed_blobs(top, "HEAD")
        if earlier and find_commit(top, earlier):
            then = _committed_blobs(top, earlier)
            committed += [name for path, name in names.items() if now.get(path) != then.get(path)]
            # A change may have taken back an uncommitted edit, which leaves no trace between the commits.
            committed += sorted(_matching(now, entries).intersection(names.values()) - {*committed})
        else:
            # With no commit to compare with, HEAD holding the new content has to do.
            written = {path: after.blob for path, name in names.items() if (after := entries[name].after)}
            committed += [names[path] for path, blob in written.items() if now.get(path) == blob]
    return committed


def matching_head(root: Path, entries: Mapping[str, Entry]) -> set[str]:
    """Return the changed paths that the change leaves as HEAD has them. Empty if there is no commit."""
    return _matching(_committed_blobs(root, "HEAD"), entries)


def _matching(blobs: Mapping[str, str], entries: Mapping[str, Entry]) -> set[str]:
    if not blobs:
        return set()
    return {name for name, entry in entries.items() if blobs.get(name) == (entry.after and entry.after.blob)}


def _committed_blobs(folder: Path, commit: str) -> dict[str, str]:
    if not (below_git(folder) and find_commit(folder, commit)):
        return {}
    lines = (line.partition("\t") for line in split_paths(git("ls-tree", "-rz", commit, cwd=folder)))
    return {path: details.split()[2] for details, _, path in lines}


def find_commit(root: Path, ref: str) -> str | None:
    if ref.startswith(("-", "^")) or not ref.isprintable():
        return None
    try:
        return ask(root, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")
    except GitError:
        # Such as `@{upstream}` on a branch that has none.
        return None


def is_unborn(root: Path) -> bool:
    """HEAD names a branch that has no commit yet, and not one that is damaged."""
    with suppress(GitError):
        return bool(ask(root, "symbolic-ref", "-q", "HEAD")) and not ask(
            root, "rev-parse", "--quiet", "--verify", "HEAD"
        )
    return False


def read_head(root: Path) -> Head | None:
    """None outside a repository."""
    if not below_git(root):
        return None
    with suppress(GitError, ValueError):
        commit, branch = (ask(root, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD") or "").split("\n")
        return Head(commit=commit, branch=None if branch == "HEAD" else branch.removeprefix("refs/heads/"))
    with suppress(GitError):
        return Head(
            commit=find_commit(root, "HEAD"), branch=ask(root, "symbolic-ref", "-q", "--short", "HEAD")
        )
    return None


def read_excludes(root: Path) -> str:
    """The ignore rules that are in no `.gitignore`."""
    with suppress(OSError, GitError):
        if (root / ".git").is_dir():
            return read_text(root / ".git" / "info" / "exclude")
        if path := ask(root, "rev-parse", "--git-path", "info/exclude"):
            return read_text(root / path)
    return ""
