"""The workspace: which folder it is, where its state lies, and the guarantee that no path leaves it."""

import json
import os
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath

from hexacore.models.errors import HexaCoreError, NotAProjectError, newer_format_error
from hexacore.workspace import private_state, user_env
from hexacore.workspace.disk import (
    TEMPORARY_PREFIX,
    make_folders,
    make_private_folder,
    read_text,
    write_atomically,
)

STATE_DIR = ".hexagen"
FORMAT_VERSION = 1
INTENT_FILE = ("checkpoints", "intent.json")
TRIAL_FILE = ("checkpoints", "trial.json")
MAX_FILE_BYTES = 20_000_000
MAX_YAML_BYTES = 1_000_000

LOCAL_FILES = ("cache/", "logs/", "telemetry.log*")
"""What stays under `.hexagen/` and is never committed."""

# It lists itself, so that a read-only tool leaves `git status` clean.
_LOCAL_STATE = (".gitignore", *LOCAL_FILES)
_LOCAL = frozenset(name.rstrip("/*") for name in _LOCAL_STATE)
_IGNORED = (*_LOCAL_STATE, f"{TEMPORARY_PREFIX}*")
_UNMIGRATED = (
    "runs",
    "local",
    *(f"checkpoints/{name}" for name in ("journal", "store.git", "intent.json", "trial.json")),
)


class DeletedWorkspaceError(HexaCoreError):
    def __init__(self, root: Path) -> None:
        super().__init__(
            f"The workspace {root} was deleted; list_checkpoints shows what rollback_changes can rebuild."
        )


def inside(root: Path, path: Path) -> Path | None:
    """Return a path's real location. None if it is outside `root`, or a link loops or enters `.git`."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        return None
    # At a loop or an overlong name `realpath` stops following links, and the system may not.
    place = str(root)
    for name in (names := real.parts[len(root.parts) :]):
        if os.path.islink(place := os.path.join(place, name)):
            return None
    if real == path:
        return real
    if os.path.exists(path) and not (os.path.exists(real) and os.path.samefile(path, real)):
        return None
    return None if ".git" in map(str.lower, names) and real != Path(os.path.abspath(path)) else real


@dataclass(frozen=True)
class Workspace:
    """The user's folder, with the paths of what HexaCore keeps in it and about it."""

    root: Path
    read_only: bool = False
    registry: str | None = None
    """The registry that the user named outright, with `--registry`."""

    def resolve(self, path: str | Path, base: Path | None = None) -> Path:
        """Return a path's real location, which must be inside the workspace."""
        if "\0" in str(path):
            raise HexaCoreError(f"The path {str(path)!r} holds a NUL character; remove it.")
        whole = (base or self.root) / path
        if real := inside(self.root, whole):
            return real
        if Path(os.path.realpath(whole)).is_relative_to(self.root):
            raise HexaCoreError(f"The path {str(path)!r} is a link that loops or enters .git; replace it.")
        raise HexaCoreError(
            f"The path {str(path)!r} leads outside the workspace {self.root}; use a path inside it."
        )

    def has_file(self, path: str | Path) -> bool:
        """Return whether a file exists. A link that leaves the workspace is no file."""
        try:
            return os.path.isfile(self.resolve(path))
        except HexaCoreError:
            return False

    def readable(self, path: str | Path, limit: int = MAX_FILE_BYTES) -> Path:
        """Return the real location of a file that is safe to read whole, or raise FileNotFoundError."""
        real = self.resolve(path)
        status, name = real.stat(), self.relative(real)
        if not stat.S_ISREG(status.st_mode):
            raise HexaCoreError(f"{name} is a folder, a pipe or a device where a file belongs; move it away.")
        if ".git" in name.lower().split("/") and real.is_relative_to(self.root):
            raise HexaCoreError(f"{name} is git's own; use a path among the project's files.")
        if status.st_size > limit:
            raise HexaCoreError(f"{name} is over the limit of {limit:,} bytes; shorten it.")
        return real

    def read_text(self, path: str | Path, limit: int = MAX_FILE_BYTES) -> str:
        return read_text(self.readable(path, limit))

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def state(self, *parts: str) -> Path:
        """Return a path under `.hexagen/`. Nothing is created."""
        path = Path(STATE_DIR, *parts)
        real = self.resolve(path)
        # Local state is replaced and pruned unasked, so a link in it must not even lead to the user's files.
        if real != self.root / path:
            folder = self.resolve(STATE_DIR)
            is_local = not _LOCAL.isdisjoint(path.parts[1:2])
            if folder == self.root or (is_local and real != folder.joinpath(*parts)):
                raise HexaCoreError(
                    f"{path.as_posix()} is HexaCore's own state, but behind a link; remove the link."
                )
        return real

    def local(self, *parts: str) -> Path:
        """Return a git-ignored path under `.hexagen/`, ready to be written."""
        path = self._writable(*parts)
        ignore_file = self.state(".gitignore")
        present = self.read_text(ignore_file).splitlines() if ignore_file.exists() else []
        if absent := [line for line in _IGNORED if line not in present]:
            write_atomically(ignore_file, "\n".join([*present, *absent, ""]).encode())
        return path

    def private(self, *parts: str) -> Path:
        """Return a path in the workspace's private state, which is under `$HEXACORE_HOME`."""
        folder, is_writable = self._private_folder()
        if folder and (is_writable or self.read_only or private_state.is_lasting(parts)):
            return folder.joinpath(*parts)
        return private_state.temporary_state(self.root, create=False).joinpath(*parts)

    def private_file(self, *parts: str) -> Path:
        """Return a path in the private state, ready to be written."""
        self._refuse_if_read_only()
        folder, is_writable = self._private_folder()
        if not (folder and is_writable):
            if private_state.is_lasting(parts):
                raise private_state.UnwritableHomeError
            folder = private_state.temporary_state(self.root, create=True)
        elif self.is_in_home:
            make_private_folder(folder)
        else:
            self._leave_marker(folder)
        path = folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    @property
    def is_in_home(self) -> bool:
        """Whether this is one of HexaCore's own folders, whose `.hexagen/` is private already."""
        home = user_env.home()
        return self.root == home or self.root.is_relative_to(home / "registries")

    def has_unmigrated_state(self) -> bool:
        """Return whether private state lies in the tree, as in format 1 (see `migration`)."""
        folder = self.root / STATE_DIR
        return not self.is_in_home and any(os.path.lexists(folder / name) for name in _UNMIGRATED)

    def _private_folder(self) -> tuple[Path | None, bool]:
        """Return the private state's folder, if there is one, and whether it can be written."""
        if self.is_in_home:
            with suppress(OSError):
                if (self.root / STATE_DIR).is_dir():  # Format 1 left it open to others.
                    make_private_folder(self.root / STATE_DIR)
            return self.root / STATE_DIR, True
        marker = self.root.joinpath(STATE_DIR, *private_state.MARKER)
        try:
            if not self.read_only and (state := private_state.claim_state(self.root, marker)):
                return state.folder, private_state.can_write(state.folder)
        except OSError as error:
            if not private_state.is_refusal(error):
                raise
        state = private_state.find_state(self.root, marker)
        return (state.folder if state else None), False

    def _leave_marker(self, state: Path) -> None:
        with suppress(OSError, HexaCoreError):
            is_there = (
                self.has_file(marker := self.state(*private_state.MARKER))
                and self.read_text(marker) == state.name
            )
            # A read-only server copies unmigrated state, and must leave the tree as it is.
            if not (is_there or self.has_unmigrated_state()):
                write_atomically(self.local(*private_state.MARKER), state.name.encode())

    def record(self, *parts: str) -> Path:
        """Return a path under `.hexagen/` that users commit, ready to be written."""
        path = self._writable(*parts)
        if not self.state("format.json").exists():
            write_atomically(self.state("format.json"), b'{"format": %d}\n' % FORMAT_VERSION)
        return path

    def check_format(self) -> None:
        """Refuse a `.hexagen/` that a newer HexaCore wrote."""
        path = self.state("format.json")
        if not path.exists():
            return
        try:
            newer = json.loads(self.read_text(path))["format"] > FORMAT_VERSION
        except (ValueError, LookupError, TypeError, RecursionError):
            raise HexaCoreError(f"{STATE_DIR}/format.json is damaged; restore it from git.") from None
        if newer:
            raise newer_format_error(f"{STATE_DIR}/")

    def _writable(self, *parts: str) -> Path:
        self._refuse_if_read_only()
        if not (self.root.is_dir() or self.is_in_home):
            raise DeletedWorkspaceError(self.root)
        path = self.state(*parts)
        make_folders(path.parent)
        return path

    def _refuse_if_read_only(self) -> None:
        if self.read_only:
            raise HexaCoreError("This server is read-only; start it without --read-only to write.")


def named_workspace(flag: str | None) -> str | None:
    """Return the folder that the user named with a flag or a variable, if any."""
    return flag or os.environ.get("HEXACORE_WORKSPACE") or None


def find_workspace(flag: str | None, client_root: Path | None = None, read_only: bool = False) -> Workspace:
    """Return the folder that the user named, or else the client's or the current one."""
    named = named_workspace(flag)
    root = user_env.absolute(named or client_root or os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    is_deleted = not os.path.lexists(root) and Workspace(root, read_only=True).private("checkpoints").is_dir()
    if not (root.is_dir() or is_deleted):
        raise HexaCoreError(f"The workspace {root} is not a folder; create it or name another.")
    if not named and root in (Path.home().resolve(), Path(root.anchor)):
        raise NotAProjectError(
            f"{root} is a home or root folder, not a project; "
            "name the project with --workspace or HEXACORE_WORKSPACE."
        )
    return Workspace(root, read_only)


def repository_root(root: Path) -> Path:
    """Return the repository that holds the workspace, or else its root. A home under git doesn't count."""
    above = takewhile(lambda folder: folder != Path.home(), (root, *root.parents))
    return next((folder for folder in above if (folder / ".git").exists()), root)


def folders_up(root: Path, folder: Path) -> list[Path]:
    """Return a project's folder and those above it, up to the repository's."""
    folders = [folder, *folder.parents]
    return folders[: folders.index(repository_root(root)) + 1]


def text_within(root: Path, path: Path) -> str:
    """Return a file's text. Empty if it is absent, too large, or outside the workspace's repository."""
    with suppress(OSError, HexaCoreError):
        return Workspace(root if inside(root, path) else repository_root(root)).read_text(path)
    return ""


def glob_within(root: Path, folder: Path, pattern: str) -> Iterator[Path]:
    """Yield a glob's matches. It may start with `..`, but descends into no folder beyond the repository."""
    parts = PurePosixPath(pattern).parts
    up = len(list(takewhile("..".__eq__, parts)))
    base, rest = Path(os.path.normpath(folder.joinpath(*parts[:up]))), "/".join(parts[up:])
    is_one_name = "/" not in rest and "**" not in rest
    if rest and (not up or is_one_name or base.is_relative_to(repository_root(root))):
        yield from base.glob(rest)


def as_on_disk(folder: Path, name: str) -> str:
    """Return a typed path in the letter case and the form of accents that its files have."""
    if os.path.lexists(folder / name):
        return name
    spelled = []
    for part in PurePosixPath(name).parts:
        if not os.path.lexists(folder / part):
            with suppress(OSError, ValueError):
                alike = [entry for entry in os.listdir(folder) if _folded(entry) == _folded(part)]
                part = alike[0] if len(alike) == 1 else part
        spelled.append(part)
        folder /= part
    return str(PurePosixPath(*spelled))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())
