"""Env files: reading those that `envFile` names, and finding all that a workspace has."""

import io
import os
import re
import threading
import time
from collections import ChainMap, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hexacore.models.errors import HexaCoreError
from hexacore.parsers.language_tables import source_suffixes
from hexacore.workspace.disk import Signature, is_settled, read_text, signature
from hexacore.workspace.git import GitError, is_in_repository
from hexacore.workspace.listing import ignored
from hexacore.workspace.paths import STATE_DIR, Workspace, as_on_disk, inside, text_within
from hexacore.workspace.tool_folders import is_regenerable

# Projects and stacks are imported where they are needed, since every hook loads this module.
if TYPE_CHECKING:
    from hexacore.workspace.projects import Project

MAX_BYTES = 1_000_000
MAX_VARIABLES = 5_000
MAX_FOLDERS = 50_000
"""How many folders are searched for env files, the shallowest first."""

# .env, .env.local, .env-prod, .envrc, .flaskenv, prod.env, prod.env.bak, env.production and .dev.vars
_ENV_FILE = re.compile(
    r"(?i)\.env.*|\.flaskenv|\.dev\.vars.*|.+\.env([._-].*|rc|~)?"
    r"|env\.(local|dev(elopment)?|test|staging|prod(uction)?)"
)
_ENV_FOLDERS = frozenset({".envs", ".env.d"})
# Tools write into folders of these names, but people keep deployment files in them too.
_SEARCHED_ANYWAY = frozenset({"bin", "build", "cache", "dist", "out"})


class EnvFile(NamedTuple):
    name: str
    content: bytes
    is_declared: bool
    """Whether an `envFile` setting names it."""


class EnvSearch(NamedTuple):
    """What a search of the workspace for env files found."""

    files: tuple[EnvFile, ...]
    """Those that are declared come first, and then the shallowest."""
    file_names: frozenset[str]
    """The name of every file and folder that the search saw, with and without its suffix."""


def read_env_files(workspace: Workspace, project: "Project", inherited: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that `envFile` sets. A later file wins, and may use an earlier one's."""
    from hexacore.workspace.stacks import load_catalog

    values: dict[str, str] = {}
    for name in project.settings.env_file:
        try:
            values |= variables_in(_locate(workspace, project, name), {**inherited, **values})
        except HexaCoreError as error:
            catalog = load_catalog(workspace)
            raise catalog.mistake(project.stack, project.dir, "envFile", f"{name} {error}") from None
    return values


def is_env_file_name(name: str) -> bool:
    """Return whether a file is named like an env file, and is neither code nor a document about one."""
    return bool(_ENV_FILE.fullmatch(name)) and not name.lower().endswith((*source_suffixes(), ".md"))


def declared_files(workspace: Workspace, project: "Project") -> Iterator[Path]:
    """Yield the files that a project's `envFile` names, without those that can't be read."""
    for name in project.settings.env_file:
        with suppress(HexaCoreError):
            yield _locate(workspace, project, name)


def variables_in(path: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    """Return a file's variables. No error quotes the file, since any line of it may be a secret."""
    try:
        text = read_text(path)
    except OSError as error:
        raise HexaCoreError(f"can't be read ({error.strerror}); fix that.") from None
    if "\0" in text:
        raise HexaCoreError("is UTF-16 or binary; save it as UTF-8.")
    return dict(assignments(text, inherited, strict=True))


def assignments(text: str, inherited: Mapping[str, str], *, strict: bool) -> Iterator[tuple[str, str]]:
    """Yield each name and expanded value in an env file's text. Unless `strict`, bad lines are skipped."""
    # Not `dotenv_values`: it would expand ${NAME} from HexaCore's own environment, and skip bad lines.
    from dotenv.parser import parse_stream
    from dotenv.variables import parse_variables

    values: dict[str, str] = {}
    known, room = ChainMap(values, dict(inherited)), MAX_BYTES
    for key, value, original, is_malformed in parse_stream(io.StringIO(text, newline=None)):
        blank = original.string[: -len(original.string.lstrip())]
        line = original.line + blank.count("\n")
        if strict and (is_malformed or "=" in (key or "")):
            raise HexaCoreError(f"has a line ({line}) that is not NAME=value; correct it.")
        if key and value is not None:
            if strict and "\ufffd" in key + value:
                raise HexaCoreError(f"has a line ({line}) that is not UTF-8; save it as UTF-8.")
            is_literal = re.match(r"[^=]*=\s*'", original.string)
            parts = [value] if is_literal else [part.resolve(known) for part in parse_variables(value)]
            if (room := room - sum(map(len, parts))) < 0:
                raise HexaCoreError(f"expands to over the limit of {MAX_BYTES:,} characters; shorten it.")
            values[key] = "".join(parts)
            if len(values) > MAX_VARIABLES:
                raise HexaCoreError(f"is over the limit of {MAX_VARIABLES:,} variables; shorten it.")
            yield key, values[key]


def find_env_files(workspace: Workspace) -> EnvSearch:
    """Return the workspace's env files, ignored or not, outside its dependencies and caches.

    Nothing is raised: a file that can't be read is left out, and a program could not print it either.
    """
    if workspace.is_in_home:  # It holds copies of other workspaces, and no project of its own.
        return EnvSearch((), frozenset())
    finder = _finder(workspace.root)
    with finder.lock:
        finder.refresh()
        paths, file_names = finder.paths, finder.file_names
    files = []
    for path, is_declared in paths.items():
        with suppress(OSError):
            if path.is_file():  # Opening a pipe would block.
                with path.open("rb") as file:
                    files.append(EnvFile(path.name, file.read(MAX_BYTES), is_declared))
    return EnvSearch(tuple(files), file_names)


class _Folder(NamedTuple):
    files: list[str]
    subfolders: list[str]
    """Those that are to be searched."""


class _Finder:
    """Remembers one workspace's folders, so that a later search lists only those that have changed."""

    def __init__(self, root: Path) -> None:
        self.lock = threading.Lock()
        self.paths: dict[Path, bool] = {}
        """Each env file, and whether it is declared."""
        self.file_names: frozenset[str] = frozenset()
        self._workspace = Workspace(root, read_only=True)
        self._folders: dict[str, _Folder] = {}
        self._signatures: dict[str, Signature] = {}
        self._settings = ""

    def refresh(self) -> None:
        root = self._workspace.root
        folders = self._walk()
        settings = text_within(root, root / STATE_DIR / "stacks.yaml")
        if folders == self._folders and settings == self._settings:
            return
        self._folders, self._settings = folders, settings
        names = {name for folder in folders.values() for name in (*folder.files, *folder.subfolders)}
        self.file_names = frozenset({root.name, *names, *(name.partition(".")[0] for name in names)})
        env_names = set(filter(is_env_file_name, names))
        try:
            self.paths = dict.fromkeys(self._declared(), True)
        except (HexaCoreError, OSError):
            # The settings are broken, so any file that they mention may be an env file.
            self.paths = {}
            env_names |= names.intersection(re.findall(r"[\w.-]+", settings))
        for path in filter(self._may_read, self._files_named(env_names)):
            self.paths.setdefault(path, False)

    def _files_named(self, names: set[str]) -> Iterator[Path]:
        """Yield the files that have one of these names, and all in a folder of env files."""
        for place, folder in self._folders.items():
            is_env_folder = _ENV_FOLDERS.intersection(place[len(str(self._workspace.root)) :].split(os.sep))
            yield from (Path(place, name) for name in folder.files if is_env_folder or name in names)

    def _walk(self) -> dict[str, _Folder]:
        started = time.time_ns()
        folders: dict[str, _Folder] = {}
        signatures: dict[str, Signature] = {}
        waiting = deque([str(self._workspace.root)])
        while waiting and len(folders) < MAX_FOLDERS:
            place = waiting.popleft()
            try:
                current = signature(os.stat(place))
                is_unchanged = self._signatures.get(place) == current
                folders[place] = self._folders[place] if is_unchanged else _list_folder(place)
            except OSError:
                continue
            if is_settled(current, started):
                signatures[place] = current
            waiting.extend(f"{place}{os.sep}{name}" for name in folders[place].subfolders)
        self._signatures = signatures
        return folders

    def _declared(self) -> list[Path]:
        # Finding the projects takes time, so it is done only if there is a setting to find.
        if "envfile" not in re.sub(r"[_\0]", "", self._settings.lower()):  # The NULs are UTF-16's.
            return []
        from hexacore.workspace.projects import detect_projects

        projects = detect_projects(self._workspace, strict=False)
        return [path for project in projects for path in declared_files(self._workspace, project)]

    def _may_read(self, path: Path) -> bool:
        """Return False for a link that leaves the workspace and that may have come with a clone.

        A link that git ignores is the user's own, as when worktrees share one `.env`.
        """
        root = self._workspace.root
        if inside(root, path):
            return True
        with suppress(GitError):
            return is_in_repository(root) and bool(
                ignored(root, [self._workspace.relative(path)], in_git=True)
            )
        return False


@lru_cache(maxsize=8)
def _finder(root: Path) -> _Finder:
    return _Finder(root)


def _list_folder(place: str) -> _Folder:
    files, subfolders = [], []
    with os.scandir(place) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                files.append(entry.name)
            elif _is_searched(Path(entry.path)):
                subfolders.append(entry.name)
    return _Folder(sorted(files), sorted(subfolders))


def _is_searched(folder: Path) -> bool:
    if folder.name in (".git", ".hexacore", STATE_DIR):
        return False
    return folder.name in _SEARCHED_ANYWAY or not is_regenerable(folder, is_folder=True)


def _locate(workspace: Workspace, project: "Project", name: str) -> Path:
    try:
        path = workspace.resolve(as_on_disk(project.path, name), project.path)
    except HexaCoreError:
        raise HexaCoreError("leads outside the workspace; name a file inside it.") from None
    if ".git" in workspace.relative(path).lower().split("/"):
        raise HexaCoreError("is git's own; name one of the project's files.")
    if not path.is_file():
        raise HexaCoreError(
            f"is not a file (looked for {workspace.relative(path)}); create it, or correct the path, "
            "which starts at the project's folder."
        )
    if path.stat().st_size > MAX_BYTES:
        raise HexaCoreError(f"is over the limit of {MAX_BYTES:,} bytes; shorten it.")
    return path
