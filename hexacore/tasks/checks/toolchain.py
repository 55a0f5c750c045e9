"""All that a check's outcome depends on besides the tree, as far as it shows without running a program."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hexacore import __version__
from hexacore.models.checks import CheckName
from hexacore.models.errors import HexaCoreError
from hexacore.tasks.checks.commands import tool_folders
from hexacore.workspace.disk import signature
from hexacore.workspace.env_files import declared_files
from hexacore.workspace.paths import Workspace, folders_up
from hexacore.workspace.processes import child_environment, find_program
from hexacore.workspace.projects import Project

# For each program, where its packages are, and where a version manager notes what its shim starts.
# `{prefix}` is the folder above the program's own; a relative place is in the project or above it.
_PLACES = {
    "python3": (
        "{prefix}/lib*/*/*-packages",
        "{prefix}/local/lib/*/*-packages",
        "{prefix}/Lib/site-packages",
        "{prefix}/version",
        "{prefix}/versions/*/lib/*/site-packages/.",
        "$UV_PROJECT_ENVIRONMENT/lib/*/site-packages",
        "~/.local/lib/python*/site-packages",
        "~/.cache/pypoetry/virtualenvs/*/lib/*/site-packages/.",
        "~/Library/Caches/pypoetry/virtualenvs/*/lib/*/site-packages/.",
        "~/.local/share/virtualenvs/*/lib/*/site-packages/.",
    ),
    "node": ("node_modules", "node_modules/@*", ".pnp.cjs", "~/.volta/tools/user/platform.json"),
    "go": ("go.work", "vendor/modules.txt", "~/.config/go/env"),
    "cargo": ("~/.rustup/settings.toml", "~/.rustup/toolchains/*/bin", "$RUSTUP_HOME/toolchains/*/bin"),
    "dotnet": ("{prefix}/dotnet/sdk", "{prefix}/dotnet/shared/*", "~/.dotnet/sdk"),
    "php": ("vendor/composer",),
    "dart": (".dart_tool/package_config.json", "{prefix}/version"),
    "ruby": (
        ".bundle/config",
        "vendor/bundle/*/*/specifications",
        "{prefix}/version",
        "{prefix}/lib/ruby/gems/*/specifications",
        "{prefix}/versions/*/lib/ruby/gems/*/specifications/.",
        "$GEM_HOME/specifications",
        "/var/lib/gems/*/specifications",
    ),
    "elixir": ("deps",),
}
_EVERYWHERE = (".tool-versions", "~/.tool-versions", "~/.config/mise/config.toml")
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
    settings, inherited = project.settings, child_environment()
    env = inherited | settings.env
    env["PATH"] = os.pathsep.join([*map(str, tool_folders(workspace, project)), *os.get_exec_path(env)])
    check = settings.checks.get(name)
    commands = check.commands() if check else []
    names = {*settings.toolchain, *(command.run[0] for command in commands if command.run)}
    programs = {one: find_program(one, project.path, env) for one in sorted(names)}
    prefixes = {
        Path(path).parent.parent for one in programs.values() if one for path in (one, os.path.realpath(one))
    }
    folders = folders_up(workspace.root, project.path)
    places = [*_EVERYWHERE, *(place for one in settings.toolchain for place in _PLACES.get(one, ()))]
    paths = {*(str(one) for one in programs.values() if one), *_expand(places, folders, prefixes, env)}
    env_files = {
        *(str(folder / one) for folder in folders for one in glob.glob(".env*", root_dir=folder)),
        *map(str, declared_files(workspace, project)),
    }
    variables = sorted(one for one in inherited.items() if not _INCIDENTAL.fullmatch(one[0]))
    described = settings.model_dump_json(exclude={"pipelines"}, warnings=False)
    return Toolchain(
        _digest(__version__, str(workspace.root), described, [_state(path) for path in sorted(paths)]),
        _digest(
            variables, [_env_file(workspace, path) for path in sorted(env_files) if os.path.isfile(path)]
        ),
    )


def _expand(
    places: list[str], folders: list[Path], prefixes: set[Path], env: dict[str, str]
) -> Iterator[str]:
    for place in places:
        start, _, rest = place.partition("/")
        if start == "{prefix}":
            bases = list(prefixes)
        elif start == "~":
            bases = [Path.home()]
        elif start.startswith("$"):
            bases = [folders[0] / env[start[1:]]] if start[1:] in env else []
        else:
            bases, rest = folders if start else folders[:1], place
        for base in bases:
            yield from glob.glob(os.path.join(glob.escape(str(base)), rest))


def _state(path: str) -> object:
    """A folder is known by its entries, or by its own times if its place ends with `/.`."""
    with suppress(OSError):
        if path.endswith("/.") or not os.path.isdir(path):
            return path, signature(os.stat(path))
        with os.scandir(path) as entries:
            # Running a check leaves caches among the packages and in them, so folders' times say nothing.
            found = sorted(
                (
                    entry.name,
                    (entry.inode(),) if entry.is_dir() else signature(entry.stat(follow_symlinks=False)),
                )
                for entry in entries
                if not (entry.is_dir() and entry.name.startswith((".", "__pycache__")))
            )
        return (path, found) if found else None
    return None


def _env_file(workspace: Workspace, path: str) -> object:
    """One outside the workspace is not read."""
    with suppress(OSError, HexaCoreError):
        return path, workspace.readable(path).read_bytes()
    return _state(path)


def _digest(*parts: object) -> str:
    kept = [[one for one in part if one] if isinstance(part, list) else part for part in parts]
    return hashlib.sha256(ascii(kept).encode()).hexdigest()[:32]
