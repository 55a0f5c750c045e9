"""Running git, and questions to the user's own repository, which is only ever read."""

import os
import signal
import subprocess
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from hexacore.models.checkpoints import Entry, Head
from hexacore.models.errors import HexaCoreError
from hexacore.workspace import user_env
from hexacore.workspace.disk import read_text

# A folder of a clone can pose as a bare repository, whose settings git would heed.
_DISTRUST = ("-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")
LOW_MEMORY = ("-c", "core.packedGitLimit=32m", "-c", "core.packedGitWindowSize=8m")
"""Options that keep git from mapping whole packs."""
GIT_LOCATIONS = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}
)
"""Variables that git sets for its hooks. With them, git in any other folder acts on the user's repository."""


class GitError(HexaCoreError):
    pass


def git(
    *arguments: str,
    cwd: Path,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    may_deny: bool = False,
) -> bytes:
    """Run git and return its output. With `may_deny`, exit code 1 (no such ref, no match) is no error."""
    with _started(arguments, cwd, env) as process:
        try:
            output, errors = process.communicate(stdin)
        finally:
            process.kill()
    if process.returncode and not (may_deny and process.returncode == 1):
        raise _failure(cwd, process.returncode, errors)
    return output


@contextmanager
def git_output(
    *arguments: str, cwd: Path, stdin: bytes, env: Mapping[str, str] | None = None
) -> Iterator[IO[bytes]]:
    """Run git, and give its output as a stream. The output ends early if git fails."""
    with _started(arguments, cwd, env, errors=subprocess.DEVNULL) as process:
        assert process.stdin
        assert process.stdout
        # Git answers while it is still being asked, so one thread would block on a full pipe.
        feeder = threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True)
        feeder.start()
        try:
            yield process.stdout
        finally:
            process.kill()
            feeder.join()


def _feed(pipe: IO[bytes], content: bytes) -> None:
    with suppress(OSError), pipe:
        pipe.write(content)


def _started(
    arguments: Iterable[str], cwd: Path, env: Mapping[str, str] | None, errors: int = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    # Inside a git hook, GIT_DIR and GIT_INDEX_FILE would redirect these commands to the user's repository.
    inherited = {
        name: value
        for name, value in user_env.environment().items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    try:
        return subprocess.Popen(
            ["git", *_DISTRUST, *arguments],
            cwd=cwd,
            env=inherited | dict(env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
        )
    except FileNotFoundError:
        if not cwd.is_dir():
            raise HexaCoreError(f"The folder {cwd} no longer exists.") from None
        raise HexaCoreError("git is not on PATH, and HexaCore needs it; install git.") from None


def _failure(cwd: Path, code: int, errors: bytes) -> GitError:
    detail = " ".join(errors.decode(errors="replace").split())
    ending = signal.strsignal(-code) if code < 0 else f"exit {code}"
    return GitError(f"git failed in {cwd}: {detail or ending}")


def split_paths(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def read_object(output: IO[bytes]) -> bytes | None:
    """Return the next object that `cat-file --batch` prints, or None if it did not find it."""
    header = output.readline().split()
    if not (header and header[-1].isdigit()):
        return None
    content = output.read(int(header[-1]))
    output.read(1)
    return content


def ask_git(root: Path, *arguments: str) -> str | None:
    """Run git and return its output as text, or None if it has no answer."""
    return git(*arguments, cwd=root, may_deny=True).decode(errors="surrogateescape").rstrip("\n") or None


def is_in_repository(root: Path) -> bool:
    return any((folder / ".git").exists() for folder in (root, *root.parents))


def tracked_below(root: Path, folder: str) -> list[str]:
    """Return the tracked files in a folder, in any letter case and in submodules too."""
    with suppress(GitError):
        if is_in_repository(root):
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
        if not (earlier and is_in_repository(top) and earlier == find_commit(top, "HEAD")):
            committed += _committed_in(top, earlier, names, entries)
    return committed


def _committed_in(
    top: Path, earlier: str | None, names: dict[str, str], entries: Mapping[str, Entry]
) -> list[str]:
    """Do `committed_since` for one repository. `names` maps its paths to the workspace's."""
    now = _committed_blobs(top, "HEAD")
    if earlier and find_commit(top, earlier):
        then = _committed_blobs(top, earlier)
        committed = [name for path, name in names.items() if now.get(path) != then.get(path)]
        # A change may have taken back an uncommitted edit, which leaves no trace between the commits.
        return committed + sorted(_matching(now, entries).intersection(names.values()) - {*committed})
    # With no commit to compare with, HEAD holding the new content has to do.
    return [
        name for path, name in names.items() if (new := entries[name].after) and now.get(path) == new.blob
    ]


def matching_head(root: Path, entries: Mapping[str, Entry]) -> set[str]:
    """Return the changed paths that the change leaves as HEAD has them. Empty if there is no commit."""
    return _matching(_committed_blobs(root, "HEAD"), entries)


def _matching(blobs: Mapping[str, str], entries: Mapping[str, Entry]) -> set[str]:
    if not blobs:
        return set()
    return {name for name, entry in entries.items() if blobs.get(name) == (entry.after and entry.after.blob)}


def _committed_blobs(folder: Path, commit: str) -> dict[str, str]:
    if not (is_in_repository(folder) and find_commit(folder, commit)):
        return {}
    lines = (line.partition("\t") for line in split_paths(git("ls-tree", "-rz", commit, cwd=folder)))
    return {path: details.split()[2] for details, _, path in lines}


def find_commit(root: Path, ref: str) -> str | None:
    """Return the id of the commit that a ref names, if there is one."""
    if ref.startswith(("-", "^")) or not ref.isprintable():
        return None
    try:
        return ask_git(root, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")
    except GitError:
        # Such as `@{upstream}` on a branch that has none.
        return None


def is_unborn(root: Path) -> bool:
    """Return whether HEAD names a branch that has no commit yet, and not one that is damaged."""
    with suppress(GitError):
        branch = ask_git(root, "symbolic-ref", "-q", "HEAD")
        return bool(branch) and not ask_git(root, "rev-parse", "--quiet", "--verify", "HEAD")
    return False


def read_head(root: Path) -> Head | None:
    """Return the current commit and branch, or None outside a repository."""
    if not is_in_repository(root):
        return None
    with suppress(GitError, ValueError):
        answer = ask_git(root, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD") or ""
        commit, branch = answer.split("\n")
        return Head(commit=commit, branch=None if branch == "HEAD" else branch.removeprefix("refs/heads/"))
    with suppress(GitError):
        return Head(
            commit=find_commit(root, "HEAD"), branch=ask_git(root, "symbolic-ref", "-q", "--short", "HEAD")
        )
    return None


def read_excludes(root: Path) -> str:
    """Return the repository's `info/exclude`: the ignore rules that are in no `.gitignore`."""
    with suppress(OSError, GitError):
        if (root / ".git").is_dir():
            return read_text(root / ".git" / "info" / "exclude")
        if path := ask_git(root, "rev-parse", "--git-path", "info/exclude"):
            return read_text(root / path)
    return ""
