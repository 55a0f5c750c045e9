"""The stack catalog: the bundled `stacks.yaml` with the workspace's own merged over it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING, Any

import yaml
from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from hexacore.models.base import KeyPath, dotted, first_problem
from hexacore.models.checks import STANDARD_CHECKS, in_check_order
from hexacore.models.errors import HexaCoreError, unknown, unknown_error
from hexacore.models.stacks import Stack, StacksFile
from hexacore.parsers.globs import gitignore_matcher
from hexacore.parsers.reports import REPORT_FORMATS
from hexacore.workspace.paths import MAX_YAML_BYTES, STATE_DIR, Workspace, as_on_disk

if TYPE_CHECKING:
    from hexacore.workspace.yaml_file import YamlFile

PACKAGE_DIR = Path(__file__).resolve().parent.parent
OVERRIDES = f"{STATE_DIR}/stacks.yaml"
CUSTOM = "custom"
"""The stack of a folder that has its own `checks` under `projects`, and no stack's manifest."""
MAX_STACKS = 200
# The keys of these are the user's own names. Any other key may be in camelCase or in snake_case.
_BY_NAME = (
    "env",
    "copyEnv",
    "copy_env",
    "toolchain",
    "variants",
    "checks",
    "fixers",
    "orchestrate",
    "verify",
    "options",
)


def merge(base: Any, override: Any, *, by_name: bool = False) -> Any:
    """Return `override` merged over `base`: mappings merge, anything else replaces, and null removes."""
    if not isinstance(override, dict):
        return override
    merged = dict(base) if isinstance(base, dict) else {}
    spellings = {} if by_name else {_snake(key): key for key in merged}
    for typed, value in override.items():
        key = typed if typed in merged or by_name else spellings.get(_snake(typed), typed)
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(merged.get(key), value, by_name=not by_name and key in _BY_NAME)
    return merged


@lru_cache(maxsize=256)
def _snake(key: object) -> object:
    return to_snake(key) if isinstance(key, str) and key[:1].islower() else key


@dataclass
class Catalog:
    overrides: "YamlFile | None" = None
    stacks: dict[str, Stack] = field(default_factory=dict)
    merged: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each stack as written, after merging."""
    projects: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    check_names: list[str] = field(default_factory=list)
    """The standard checks, and those that any stack or project adds."""
    _project_keys: dict[str, str] = field(default_factory=dict)
    _custom: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        bundled = _bundled()
        try:
            own = StacksFile.model_validate((self.overrides and self.overrides.data) or {})
        except ValidationError as error:
            raise self._blame([()], *first_problem(error)) from None
        if len(own.stacks) > MAX_STACKS:
            raise self._blame([()], ("stacks",), f"this is over the limit of {MAX_STACKS} stacks; drop some.")
        self.check_names = _check_names(own)
        self._add_stacks(bundled, own)
        self._add_projects(own)
        self._custom = merge(merge(bundled.defaults, own.defaults), {"detect": {"files": ["*"]}})

    def _add_stacks(self, bundled: StacksFile, own: StacksFile) -> None:
        for name in bundled.stacks | own.stacks:
            # A null under a name in the wrong letter case would remove nothing.
            entry = own.stacks.get(name, {})
            is_misspelt = name.lower() in bundled.stacks if entry is None else "detect" not in entry
            if name not in bundled.stacks and is_misspelt:
                hint = unknown("stack", name, bundled.stacks)
                raise self._blame([()], ("stacks", name), f"{hint} A new stack needs `detect`.")
            if entry is None:
                continue
            data = merge(bundled.defaults, bundled.stacks.get(name) or {})
            self.merged[name] = merge(merge(data, own.defaults), own.stacks.get(name) or {})
            self.stacks[name] = self._validate(self.merged[name], [("stacks", name), ("defaults",)])

    def _add_projects(self, own: StacksFile) -> None:
        for key, settings in own.projects.items():
            folder = PurePosixPath(key.strip().replace("\\", "/"))
            if PureWindowsPath(folder).anchor or ".." in folder.parts:
                raise self._blame([()], ("projects", key), "name a folder inside the workspace.")
            if (twin := self._project_keys.setdefault(str(folder), key)) != key:
                raise self._blame([()], ("projects", key), f"this is the same folder as {twin!r}; keep one.")
            self.projects[str(folder)] = settings and self._checked(key, settings)

    def on_disk(self, root: Path) -> "Catalog":
        """Return the catalog with each folder of `projects` spelled as it is in this workspace."""
        spelled = {folder: as_on_disk(root, folder) for folder in self.projects}
        moved = {old: new for old, new in spelled.items() if new not in self.projects}
        if not moved:
            return self
        placed = copy(self)
        placed.projects = {moved.get(folder, folder): entry for folder, entry in self.projects.items()}
        placed._project_keys = {moved.get(folder, folder): key for folder, key in self._project_keys.items()}
        return placed

    def _checked(self, folder: str, settings: dict[str, Any]) -> dict[str, Any]:
        """Return a project's entry, checked as far as it can be before its stack is detected."""
        known = ["stack", *(info.alias or name for name, info in Stack.model_fields.items())]
        for key in settings:
            if key not in known and key not in Stack.model_fields:
                raise self._blame([()], ("projects", folder, key), unknown("key", str(key), known))
        if (stack := settings.get("stack")) is None or stack in [*self.stacks, CUSTOM]:
            return settings
        try:
            return settings | {"stack": self.name_of(str(stack))}
        except HexaCoreError as error:
            raise self._blame([()], ("projects", folder, "stack"), str(error)) from None

    def name_of(self, stack: str) -> str:
        """Return the catalog's spelling of a stack that a user named."""
        folded = "".join(filter(str.isalnum, stack.lower()))
        for name in self.stacks:
            if "".join(filter(str.isalnum, name.lower())) == folded:
                return name
        if folded == CUSTOM and any(self.projects.values()):
            return CUSTOM
        raise unknown_error("stack", stack, self.stacks)

    def settings(self, stack: str, folder: str) -> Stack:
        """Return a stack as it applies to one project's folder."""
        own = {key: value for key, value in (self.projects.get(folder) or {}).items() if key != "stack"}
        if not own and stack in self.stacks:
            return self.stacks[stack]
        data = merge(self.merged.get(stack, self._custom), own)
        return self._validate(data, [("projects", self._project_keys.get(folder, folder))])

    def mistake(self, stack: str | None, folder: str, key: str | None, message: str) -> HexaCoreError:
        """Return an error about a project's entry, or about one of its keys, wherever the user set that."""
        entry = ("projects", self._project_keys.get(folder, folder))
        sources: list[KeyPath] = [entry, ("stacks", stack), ("defaults",)] if stack else [entry]
        return self._blame(sources, (key,) if key else (), message)

    def _validate(self, data: dict[str, Any], sources: list[KeyPath]) -> Stack:
        try:
            stack = Stack.model_validate(data)
        except ValidationError as error:
            raise self._blame(sources, *first_problem(error)) from None
        for name, check in stack.checks.items():
            for command in check.commands():
                if command.report not in REPORT_FORMATS:
                    message = unknown("report format", command.report, sorted(REPORT_FORMATS))
                    raise self._blame(sources, ("checks", name, "report"), message)
        named: dict[KeyPath, list[str]] = {
            ("pipelines", "auto_fix", "guards"): stack.pipelines.auto_fix.guards
        }
        named |= {("fixers", name, "checks"): fixer.checks for name, fixer in stack.fixers.items()}
        for path, names in named.items():
            if misspelt := [name for name in names if name not in self.check_names]:
                raise self._blame(sources, path, unknown("check", misspelt[0], self.check_names))
        return stack

    def _blame(self, sources: list[KeyPath], path: KeyPath, message: str) -> HexaCoreError:
        """Point at the line of the user's file that caused a mistake in the merged result."""
        if (file := self.overrides) is None:
            return HexaCoreError(f"stacks.yaml: {dotted((*sources[0], *path))}: {message}")
        paths = [path]
        if path[:1] == ("pipelines",) and path[-1] == "needs":
            # A cycle or a dangling need may surface at a bundled step; the user's step is in the message.
            words = message.replace("'", " ").replace(".", " ").replace(";", " ").split()
            paths += [(*path[:2], word, "needs") for word in words]
        source, path = max(
            ((source, path) for source in sources for path in paths),
            key=lambda pair: len(file.find((*pair[0], *pair[1]))[0]) - len(pair[0]),
        )
        return file.error((*source, *path), message)


def _check_names(own: StacksFile) -> list[str]:
    names = list(STANDARD_CHECKS)
    for settings in (own.defaults, *own.stacks.values(), *own.projects.values()):
        if isinstance(checks := (settings or {}).get("checks"), dict):
            names += [str(name).strip().lower() for name, check in checks.items() if check is not None]
    return in_check_order(names)


@cache
def _bundled() -> StacksFile:
    # libyaml reads this file twenty times as fast as ruamel, and every command pays for it.
    data = yaml.load((PACKAGE_DIR / "stacks.yaml").read_bytes(), yaml.CSafeLoader)
    return StacksFile.model_validate(data)


@cache
def bundled_catalog() -> Catalog:
    return Catalog()


@lru_cache(maxsize=8)
def _catalog_from(content: bytes) -> Catalog:
    from hexacore.workspace.yaml_file import YamlFile

    return Catalog(YamlFile.parse(content, OVERRIDES))


def load_catalog(workspace: Workspace) -> Catalog:
    path = workspace.state("stacks.yaml")
    if path.exists():
        return _catalog_from(workspace.readable(path, MAX_YAML_BYTES).read_bytes()).on_disk(workspace.root)
    if workspace.state("stacks.yml").exists():
        raise HexaCoreError(f"{STATE_DIR}/stacks.yml is not read; rename it to stacks.yaml.")
    return bundled_catalog()


def is_test_file(stack: Stack, path: str) -> bool:
    """Return whether a path, relative to its project, is a test or belongs to the tests.

    The judge's `kind_of` widens this answer, and then tells tests from their helpers and data.
    """
    return bool(gitignore_matcher(tuple(stack.tests))(path))


def unknown_check(workspace: Workspace, name: str) -> str | None:
    """Return the error for a name that no stack or project has. Its `not_applicable` would go unnoticed."""
    if name in STANDARD_CHECKS or name in (known := load_catalog(workspace).check_names):
        return None
    return unknown("check", name, known)


def require_known_checks(workspace: Workspace, names: Sequence[str], argument: str = "checks") -> None:
    for index, name in enumerate(names):
        if problem := unknown_check(workspace, name):
            raise HexaCoreError(f"{argument}.{index}: {problem}")
