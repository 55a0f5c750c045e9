"""The files of a workspace, as git sees them, whether or not it is a repository."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from hexacore.workspace.disk import TEMPORARY_PREFIX, read_text
from hexacore.workspace.git import GitError, git, is_in_repository, join_paths, split_paths
from hexacore.workspace.paths import STATE_DIR
from hexacore.workspace.tool_folders import unlisted_patterns

EMPTY_HEAD = b"ref: refs/heads/main\n"


class Listing(NamedTuple):
    files: list[str]
    nested: list[str]
    """The outermost folders that are repositories of their own."""
    in_git: bool
    """The folder is in a repository, and that one does not ignore it."""


def list_files(root: Path) -> list[str]:
    """Return the sorted paths of all that is tracked or not ignored, in nested repositories too.

    A tracked file that was deleted is still listed, and symbolic links are listed but not followed.
    """
    return list_tree(root).files


def list_tree(root: Path) -> Listing:
    entries, in_git = _entries(root)
    declared = root / ".gitmodules"
    submodules = read_text(declared) if declared.is_file() and not declared.is_symlink() else ""
    files: list[str] = []
    nested = []
    for entry in entries:
        if entry[-1] == "/" or (entry in submodules and is_repository(root / entry)):
            nested.append(folder := entry.rstrip("/"))
            files += (f"{folder}/{path}" for path in list_files(root / folder))
        elif not entry.startswith(f"{STATE_DIR}/"):
            files.append(entry)
    return Listing(sorted(files), nested, in_git)


def is_repository(folder: Path) -> bool:
    return (folder / ".git").exists() and not folder.is_symlink()


def ignored(root: Path, paths: Sequence[str], *, in_git: bool, even_tracked: bool = False) -> set[str]:
    """Return those of the paths that git ignores."""
    if not paths:
        return set()
    with nullcontext(()) if in_git else _empty_repository() as options:
        return _check_ignore(root, paths, *options, "check-ignore", *(["--no-index"] if even_tracked else []))


def ignored_by(rules: dict[str, bytes], excludes: str, paths: Sequence[str]) -> set[str]:
    """Return the paths that a listing would leave out, given these ignore files and this `info/exclude`."""
    if not paths:
        return set()
    never = "\n".join(_never_listed())
    with tempfile.TemporaryDirectory(prefix="hexacore-") as folder:
        for name, content in rules.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        with _empty_repository(f"{excludes}\n{never}\n") as options:
            return _check_ignore(Path(folder), paths, *options, "check-ignore")


def _check_ignore(cwd: Path, paths: Sequence[str], *command: str) -> set[str]:
    # With `./` in front, a name such as `:x` is no pattern.
    asked = join_paths(f"./{path}" for path in paths)
    answer = git(*command, "-z", "--stdin", cwd=cwd, stdin=asked, may_deny=True)
    return {path.removeprefix("./") for path in split_paths(answer)}


def _never_listed() -> list[str]:
    """Return the patterns of what is never the user's work, even where no .gitignore says so."""
    return [*unlisted_patterns(), f"{TEMPORARY_PREFIX}*"]


def _entries(root: Path) -> tuple[dict[str, None], bool]:
    """Return git's listing without the repeats of a merge conflict, and whether a repository gave it.

    Git's order is kept: it is nearly sorted.
    """
    excluded = (f"--exclude={pattern}" for pattern in (*_never_listed(), f"{STATE_DIR}/"))
    command = ("ls-files", "-zco", "--exclude-standard", *excluded)
    if is_in_repository(root):
        # Git refuses another user's repository, and lists nothing in a folder that a parent ignores.
        with suppress(GitError):
            entries = split_paths(git(*command, cwd=root))
            if entries or (root / ".git").exists():
                return dict.fromkeys(entries), True
    with _empty_repository() as options:
        return dict.fromkeys(split_paths(git(*options, *command, cwd=root))), False


@contextmanager
def _empty_repository(excludes: str = "") -> Iterator[tuple[str, str]]:
    """Yield the options that make git take its working directory for an empty repository's."""
    with tempfile.TemporaryDirectory(prefix="hexacore-") as empty:
        # All that git asks of a repository, for less than running `git init`.
        Path(empty, "HEAD").write_bytes(EMPTY_HEAD)
        for name in ("objects", "refs"):
            Path(empty, name).mkdir()
        if excludes:
            Path(empty, "info").mkdir()
            Path(empty, "info", "exclude").write_text(excludes, encoding="utf-8")
        yield f"--git-dir={empty}", "--work-tree=."
