"""Git's plumbing, used to list files and to keep snapshots."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from hexacore.models.errors import HexaCoreError
from hexacore.workspace import origin

# A folder of a clone can pose as a bare repository, whose settings git would heed.
_DISTRUST = ("-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")
LOW_MEMORY = ("-c", "core.packedGitLimit=32m", "-c", "core.packedGitWindowSize=8m")
"""Options that keep git from mapping whole packs."""


class GitError(HexaCoreError):
    pass


def git(
    *arguments: str,
    cwd: Path,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    may_deny: bool = False,
) -> bytes:
    """With `may_deny`, exit code 1 is an answer (no such ref, no match) and not an error."""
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
        for name, value in origin.environment().items()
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
