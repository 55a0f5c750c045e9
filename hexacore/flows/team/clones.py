"""A worker's clone of a repository, and the one branch that it may push."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from hexacore.models.errors import HexaCoreError
from hexacore.parsers.markdown import one_line
from hexacore.workspace import user_env
from hexacore.workspace.context import Context
from hexacore.workspace.disk import remove_tree
from hexacore.workspace.git import GIT_LOCATIONS, GitError, join_paths, split_paths
from hexacore.workspace.masking import environment_masker
from hexacore.workspace.paths import STATE_DIR
from hexacore.workspace.private_state import remove_state, roots_with_state
from hexacore.workspace.processes import child_environment, end_processes_of, run_process

# A child has no terminal, so ssh can't ask either.
_NON_INTERACTIVE = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
_USERINFO = re.compile(r"(?<=://)[^/\s]+@")
_IDENTITY = {"user.name": "HexaCore", "user.email": "hexacore@localhost"}


@contextmanager
def scratch_folder(run_id: str) -> Iterator[Path]:
    """Give a run a temporary folder. First remove what killed runs left, their processes included."""
    parent = user_env.home() / "clones"
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for other in [path for path in parent.iterdir() if path.is_dir()]:
        with suppress(Timeout), _lock_then_remove(other):
            pass
    with _lock_then_remove(folder := parent / run_id):
        folder.mkdir()
        yield folder


@contextmanager
def _lock_then_remove(folder: Path) -> Iterator[None]:
    lock = folder.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            end_processes_of(folder.name)
            remove_tree(folder, best_effort=True)
            for root in roots_with_state():
                if root.is_relative_to(folder):
                    remove_state(root)
    with suppress(OSError):
        lock.unlink()


def _folder_name(url: str) -> str:
    """Name the folder as `git clone` would, since a new project takes its name from it."""
    last = re.split(r"[/\\:]", url.rstrip("/\\").removesuffix(".git").rstrip("/\\"))[-1]
    return re.sub(r"[^\w.-]", "-", last)[:100].strip(".-") or "repository"


@dataclass
class Clone:
    """A clone in a scratch folder. Its URL, refs and branches were validated by `models.submissions`."""

    url: str
    scratch: Path
    base: str = ""

    @property
    def root(self) -> Path:
        return self.scratch / "tree" / _folder_name(self.url)

    def check_out(self, context: Context, ref: str) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        try:
            # Copying a local repository's files would race with the pushes of other runs.
            self._git(context, "clone", "-qn", "--no-local", "--origin=origin", "--", self.url, ".")
        except GitError as error:
            raise HexaCoreError(
                f"The repository can't be cloned ({error}); check its URL and the worker's git credentials."
            ) from None
        self.base = self._resolve(context, ref)
        self._git(context, "checkout", "-q", "--detach", self.base, "--")
        if (self.root / ".gitmodules").is_file():
            self._git(context, "submodule", "-q", "update", "--init", "--recursive")

    def refuse_existing(self, context: Context, branch: str) -> None:
        """Raise if the branch exists. This only spares the work: `push` makes sure."""
        if self._commit_at(context, f"refs/remotes/origin/{branch}"):
            raise _branch_exists_error(branch)

    def commit(self, context: Context, written: Iterable[str], message: str) -> str | None:
        """Commit the files that the run wrote and its records, but no test's leftovers. None: no change."""
        self._git(context, "read-tree", self.base)
        self._stage(context, written)
        if not self._git(context, "diff-index", "--cached", "--name-only", self.base, "--"):
            return None
        listed = self._git(context, "ls-files", "-zmo", "--exclude-standard", "--", STATE_DIR)
        self._stage(context, split_paths(listed))
        tree = self._git(context, "write-tree").decode().strip()
        known = self._git(context, "config", "--list", "--name-only").decode(errors="replace").split()
        identity = [f"{key}={value}" for key, value in _IDENTITY.items() if key not in known]
        text = message.encode(errors="replace")
        made = self._git(context, "commit-tree", "-p", self.base, tree, stdin=text, config=identity)
        return made.decode().strip()

    def push(self, context: Context, commit: str, branch: str) -> None:
        """Push with `--force-with-lease=BRANCH:`, so the remote rejects the push if the branch exists."""
        # Stopped half-way, nobody would know whether the branch is there.
        context = replace(context, cancelled=lambda: False)
        target = f"refs/heads/{branch}"
        options = ("-q", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
        try:
            lease = f"--force-with-lease={target}:"
            self._git(context, "push", *options, lease, "--", self.url, f"{commit}:{target}")
        except GitError as error:
            found = b""
            with suppress(GitError):
                found = self._git(context, "ls-remote", "--", self.url, target)
            if found.startswith(commit.encode()):  # Only the answer was lost.
                return
            if found:
                raise _branch_exists_error(branch) from None
            raise HexaCoreError(
                f"The push failed ({error}); see that the worker may create {branch}."
            ) from None

    def _resolve(self, context: Context, ref: str) -> str:
        names = [f"refs/remotes/origin/{ref}", f"refs/tags/{ref}"]
        if re.fullmatch("[0-9a-fA-F]{4,64}", ref):
            names.append(ref)
        for name in names:
            if commit := self._commit_at(context, name):
                return commit
        with suppress(GitError):  # Such as refs/pull/7/head, which a clone leaves out.
            self._git(context, "fetch", "-q", "--no-recurse-submodules", "--", "origin", ref)
            if commit := self._commit_at(context, "FETCH_HEAD"):
                return commit
        raise HexaCoreError(f"The repository has no branch, tag or commit {ref!r}; push it, or name another.")

    def _commit_at(self, context: Context, name: str) -> str | None:
        with suppress(GitError):
            return self._git(context, "rev-parse", "-q", "--verify", f"{name}^{{commit}}").decode().strip()
        return None

    def _stage(self, context: Context, paths: Iterable[str]) -> None:
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        self._git(context, "update-index", *options, stdin=join_paths(paths))

    def _git(
        self, context: Context, *arguments: str, stdin: bytes = b"", config: Iterable[str] = ()
    ) -> bytes:
        source, output, errors = (self.scratch / f"git.{name}" for name in ("in", "out", "err"))
        source.write_bytes(stdin)
        errors.unlink(missing_ok=True)
        settings = ("protocol.ext.allow=never", "core.fsmonitor=false", "gc.auto=0", *config)
        argv = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
        env = {name: value for name, value in child_environment().items() if name not in GIT_LOCATIONS}
        finished = run_process(
            context, argv, cwd=self.root, env=env | _NON_INTERACTIVE, log=errors, stdin=source, stdout=output
        )
        if finished.exit_code:
            raise GitError(f"git {arguments[0]}: {_without_credentials(errors.read_bytes()[-100_000:])}")
        return output.read_bytes()


def _without_credentials(output: bytes) -> str:
    """Return git's message, masked: the worker's settings may have put a token into a URL that it quotes."""
    text = _USERINFO.sub("***@", environment_masker()(output.decode(errors="replace")))
    return one_line(text)[-500:].rstrip(".")


def _branch_exists_error(branch: str) -> HexaCoreError:
    return HexaCoreError(f"The branch {branch} exists already, so nothing was pushed; name a new one.")
