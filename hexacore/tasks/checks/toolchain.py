"""Digests of all that a check's outcome depends on besides the tree, found without running a program."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hexacore import __version__
from hexacore.languages import all_languages
from hexacore.models.checks import CheckName
from hexacore.models.errors import HexaCoreError
from hexacore.tasks.checks.commands import tool_folders
from hexacore.workspace.disk import signature
from hexacore.workspace.env_files import declared_files
from hexacore.workspace.paths import Workspace, folders_up
from hexacore.workspace.processes import child_environment, find_program
from hexacore.workspace.projects import Project

_VERSION_MANAGER_FILES = (".tool-versions", "~/.tool-versions", "~/.config/mise/config.toml")
# These tell of the shell, the terminal or the caller, and differ between two calls that mean the same.
_INCIDENTAL = re.compile(
    r"_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|COLORTERM|WINDOWID|LS_COLORS|PYTEST_CURRENT_TEST|PRE_COMMIT"
    r"|(TERM|SSH_|TMUX|ITERM|VSCODE_|XDG_SESSION|CLAUDE|HEXACORE_|GIT_).*"
)


class Toolchain(NamedTuple):
    installed: str
    """A digest of the commands, their programs and the installed packages."""
    environment: str
    """A digest of the variables and of the env files."""


def toolchain(workspace: Workspace, project: Project, name: CheckName) -> Toolchain:
    """Return the digests for a check. While they and the tree stay the same, its result can be reused."""
    inherited, folders = child_environment(), folders_up(workspace.root, project.path)
    env = inherited | project.settings.env
    env["PATH"] = os.pathsep.join([*map(str, tool_folders(workspace, project)), *os.get_exec_path(env)])
    programs = _programs(project, name, env)
    paths = {*programs, *_expand(_install_locations(project), folders, programs, env)}
    settings = project.settings.model_dump_json(exclude={"pipelines"}, warnings=False)
    variables = sorted((key, value) for key, value in inherited.items() if not _INCIDENTAL.fullmatch(key))
    return Toolchain(
        _digest(__version__, str(workspace.root), settings, [_state(path) for path in sorted(paths)]),
        _digest(variables, [_env_file(workspace, path) for path in _env_files(workspace, project, folders)]),
    )


def _programs(project: Project, name: CheckName, env: dict[str, str]) -> list[str]:
    """Return the paths of the stack's programs and of the check's, as far as they are installed."""
    check = project.settings.checks.get(name)
    commands = check.commands() if check else []
    names = {*project.settings.toolchain, *(command.run[0] for command in commands if command.run)}
    return [path for program in names if (path := find_program(program, project.path, env))]


def _install_locations(project: Project) -> list[str]:
    # A stack may use the programs of any language, whether or not it names one.
    places = list(_VERSION_MANAGER_FILES)
    for language in all_languages().values():
        for program in project.settings.toolchain:
            places += language.install_locations.get(program, ())
    return places


def _env_files(workspace: Workspace, project: Project, folders: list[Path]) -> list[str]:
    paths = {str(folder / name) for folder in folders for name in glob.glob(".env*", root_dir=folder)}
    paths.update(map(str, declared_files(workspace, project)))
    return sorted(filter(os.path.isfile, paths))


def _expand(
    places: list[str], folders: list[Path], programs: list[str], env: dict[str, str]
) -> Iterator[str]:
    """Yield the paths that match globs written as `Language.install_locations` describes."""
    prefixes = {Path(path).parent.parent for path in (*programs, *map(os.path.realpath, programs))}
    for place in places:
        start, _, rest = place.partition("/")
        if start == "{prefix}":
            bases = list(prefixes)
        elif start == "~":
            bases = [Path.home()]
        elif start.startswith("$"):
            bases = [folders[0] / env[variable]] if (variable := start.removeprefix("$")) in env else []
        else:
            bases, rest = folders if start else folders[:1], place
        for base in bases:
            yield from glob.glob(os.path.join(glob.escape(str(base)), rest))


def _state(path: str) -> object:
    """Return a value that changes with a path: a folder's entries, or else the path's size and times."""
    with suppress(OSError):
        if path.endswith("/.") or not os.path.isdir(path):
            return path, signature(os.stat(path))
        with os.scandir(path) as entries:
            found = sorted(filter(None, map(_entry_state, entries)))
        return (path, found) if found else None
    return None


def _entry_state(entry: os.DirEntry[str]) -> tuple[str, tuple[int, ...]] | None:
    if not entry.is_dir():
        return entry.name, signature(entry.stat(follow_symlinks=False))
    # Running a check leaves caches among the packages and in them, so folders' times say nothing.
    return None if entry.name.startswith((".", "__pycache__")) else (entry.name, (entry.inode(),))


def _env_file(workspace: Workspace, path: str) -> object:
    """Return an env file's content, or only its state if it is outside the workspace."""
    with suppress(OSError, HexaCoreError):
        return path, workspace.readable(path).read_bytes()
    return _state(path)


def _digest(*parts: object) -> str:
    kept = [list(filter(None, part)) if isinstance(part, list) else part for part in parts]
    return hashlib.sha256(ascii(kept).encode()).hexdigest()[:32]
