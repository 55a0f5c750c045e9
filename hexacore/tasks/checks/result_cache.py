"""The cache of checks' results, by project, check and tree. It is private to this machine.

A result is reused while its `Toolchain` is unchanged: digests of all that the outcome depends on besides
the tree, found without running a program.
"""

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from hexacore import __version__
from hexacore.languages import all_languages
from hexacore.models.base import Model
from hexacore.models.checks import Check, CheckName, TestStatus
from hexacore.models.errors import HexaCoreError
from hexacore.tasks.checks.commands import search_path
from hexacore.workspace.checkpoints.scanning import save_scan
from hexacore.workspace.context import Context
from hexacore.workspace.disk import signature, write_atomically
from hexacore.workspace.env_files import declared_files
from hexacore.workspace.locks import workspace_lock
from hexacore.workspace.paths import Workspace, folders_up
from hexacore.workspace.private_state.cache_files import keep_newest, salted_name
from hexacore.workspace.processes import child_environment, find_program
from hexacore.workspace.projects import Project

_KEPT = 300
_VERSION_MANAGER_FILES = (".tool-versions", "~/.tool-versions", "~/.config/mise/config.toml")
# These tell of the shell, the terminal or the caller, and differ between two calls that mean the same.
_INCIDENTAL = re.compile(
    r"_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|COLORTERM|WINDOWID|LS_COLORS|PRE_COMMIT"
    r"|(TERM|SSH_|TMUX|ITERM|VSCODE_|XDG_SESSION|CLAUDE|HEXACORE_|GIT_).*"
    + "".join(f"|{name}" for language in all_languages().values() for name in language.incidental_variables)
)
_PACKAGE_CACHES = tuple(name for language in all_languages().values() for name in language.package_caches)


class Toolchain(NamedTuple):
    installed: str
    """A digest of the commands, their programs and the installed packages."""
    environment: str
    """A digest of the variables and of the env files."""


class CachedRun(Model):
    """One check of one project on one tree."""

    format: Literal[1] = 1
    toolchain: Toolchain
    whole: Check | None = None
    """The last run that was not limited to some tests."""
    is_current: bool = False
    """`whole` ran with `toolchain`, and no later run has contradicted it."""
    outcomes: dict[str, TestStatus] = Field(default_factory=dict)
    """Each test's status in `whole`."""
    partial: dict[str, TestStatus] = Field(default_factory=dict)
    """Each test's status in the narrower runs since."""
    flaky: list[str] = Field(default_factory=list)
    """The tests that have both passed and failed."""
    setbacks: int = 0
    """How many runs were not green."""


def remember(workspace: Workspace, project: Project, check: Check, tree: str) -> None:
    if workspace.read_only or check.status == "not_applicable":
        return
    tools = toolchain(workspace, project, check.check)
    with workspace_lock(Context(workspace), "ledger", "the record of checks"):
        cached = read_cached_run(workspace, project, check.check, tree) or CachedRun(toolchain=tools)
        # A test that a new version of a package breaks is not flaky.
        if cached.toolchain.installed != tools.installed:
            cached = CachedRun(toolchain=tools, setbacks=cached.setbacks)
        seen = cached.outcomes | cached.partial
        turned = {
            name for name, now in check.outcomes.items() if {now, seen.get(name)} == {"passed", "failed"}
        }
        cached.flaky = sorted({*cached.flaky, *turned})
        cached.setbacks += check.status != "passed"
        if check.scope or check.timed_out or check.interrupted or check.status == "skipped":
            cached.partial |= check.outcomes
            cached.is_current &= cached.toolchain == tools and not turned and bool(check.scope)
        else:
            cached.whole, cached.outcomes, cached.partial, cached.is_current = check, check.outcomes, {}, True
        cached.toolchain = tools
        path = workspace.private_file(*_cache_path(workspace, project, check.check, tree))
        write_atomically(path, cached.to_bytes())
        keep_newest(path.parent, _KEPT)
    save_scan(workspace)


def recall(workspace: Workspace, project: Project, name: CheckName, tree: str) -> Check | None:
    """Return a check's last whole run on a tree, if it ended and had today's command and toolchain."""
    cached = read_cached_run(workspace, project, name, tree)
    if (
        cached
        and cached.whole
        and cached.is_current
        and cached.toolchain == toolchain(workspace, project, name)
    ):
        return cached.whole.model_copy(update={"outcomes": cached.outcomes})
    return None


def read_cached_run(workspace: Workspace, project: Project, name: CheckName, tree: str) -> CachedRun | None:
    """Return what is known of a check on a tree. A damaged or newer record only costs a new run."""
    with suppress(OSError, ValueError):
        return CachedRun.from_bytes(
            workspace.private(*_cache_path(workspace, project, name, tree)).read_bytes()
        )
    return None


def _cache_path(workspace: Workspace, project: Project, name: CheckName, tree: str) -> tuple[str, ...]:
    return "local", "ledger", f"{salted_name(workspace, project.dir, project.stack, name, tree)}.json"


def toolchain(workspace: Workspace, project: Project, name: CheckName) -> Toolchain:
    """Return the digests for a check. While they and the tree stay the same, its result can be reused."""
    inherited, folders = child_environment(), folders_up(workspace.root, project.path)
    env = inherited | project.settings.env
    env["PATH"] = search_path(workspace, project, env)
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
    return None if entry.name.startswith((".", *_PACKAGE_CACHES)) else (entry.name, (entry.inode(),))


def _env_file(workspace: Workspace, path: str) -> object:
    """Return an env file's content, or only its state if it is outside the workspace."""
    with suppress(OSError, HexaCoreError):
        return path, workspace.readable(path).read_bytes()
    return _state(path)


def _digest(*parts: object) -> str:
    kept = [list(filter(None, part)) if isinstance(part, list) else part for part in parts]
    return hashlib.sha256(ascii(kept).encode()).hexdigest()[:32]
