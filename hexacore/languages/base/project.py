"""The `project` part of a language: fitting a stack's commands to a project, and choosing what they run.

`stacks.yaml` gives the commands. A language's `project.py` subclasses `ProjectSupport` for what YAML can't
say, and exports an instance as `PROJECT`.
"""

import fnmatch
import json
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pathspec import GitIgnoreSpec

from hexacore.languages.base.packaging import FileTests, Packaging
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkout import Checkout
from hexacore.workspace.context import Context
from hexacore.workspace.listing import list_files
from hexacore.workspace.paths import Workspace, inside, text_within
from hexacore.workspace.projects import Project


class Host:
    """A read-only view of a project. Paths are relative to its folder. Templates get it as `host`."""

    def __init__(self, workspace: Workspace, project: Project) -> None:
        # For the languages' modules. The underscore keeps sandboxed templates away from real paths.
        self._workspace = workspace
        self._project = project
        self.stack = project.stack
        self.folder_name = project.path.name
        self.is_new = not project.exists

    @cached_property
    def files(self) -> list[str]:
        """The files that git would not ignore."""
        return list_files(self._project.path) if self._project.path.is_dir() else []

    @cached_property
    def sources(self) -> list[str]:
        """The files that match the stack's `sources`."""
        matching = GitIgnoreSpec.from_lines(self._project.settings.sources).match_files(self.files)
        return [str(name) for name in matching if (self._project.path / name).is_file()]

    def glob(self, pattern: str) -> list[str]:
        """Return the files that match a pattern, in which `*` matches `/` too."""
        return [name for name in fnmatch.filter(self.files, pattern) if self.exists(name)]

    def exists(self, name: str) -> bool:
        """Return whether a path exists. False outside the workspace, but true for a link that leads there."""
        path = self._project.path / name
        is_own = inside(self._workspace.root, path.parent) and path.name != ".."
        return bool(is_own or inside(self._workspace.root, path)) and os.path.exists(path)

    def read(self, name: str) -> str:
        """Return a file's text, which is empty if there is no such file."""
        path = self._workspace.resolve(name, self._project.path)
        return self._workspace.read_text(path) if os.path.isfile(path) else ""

    def _nearby(self, path: Path) -> str:
        """Read a file that the project's tools would read, which may be above the workspace in a monorepo."""
        return text_within(self._workspace.root, path)

    def search(self, name: str, pattern: str) -> str | None:
        """Return the first group of a regular expression's first match in a file, or else the whole match."""
        match = re.search(pattern, self.read(name), re.MULTILINE)
        return match[1 if match.re.groups else 0] if match else None

    def json(self, name: str) -> dict[str, Any]:
        return self.parsed(name, json.loads)

    def toml(self, name: str) -> dict[str, Any]:
        return self.parsed(name, tomllib.loads)

    def parsed(self, name: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        """Return a file's top mapping, or an empty one. `parse` raises ValueError for a malformed text."""
        try:
            data = parse(text) if (text := self.read(name)).strip() else {}
            if not isinstance(data, dict):
                raise ValueError("its top level is not a mapping")
        except (ValueError, RecursionError) as error:
            place = self._workspace.relative(self._project.path / name)
            raise HexaCoreError(f"{place} is malformed ({error}); fix it and try again.") from None
        return data


@dataclass
class Invocation:
    """A command that is about to run."""

    context: Context
    checkout: Checkout
    project: Project
    """The project, with its path in the checkout."""
    host: Host
    check: str
    """A standard check's name, `fix` for a stack's fixer, or `command` for what runs as it was typed.

    A check with a name of the user's own is `test` if its report lists tests, and otherwise `command`.
    """
    argv: list[str]
    """The command's words, which still hold placeholders such as `{scope}`."""
    env: dict[str, str]
    scopes: tuple[str, ...]
    """Existing files or folders, relative to the project."""
    variables: dict[str, list[str]] = field(default_factory=dict)
    """The placeholders' values. One that is a whole argument expands to all of them, or to none."""
    only_shown: bool = False
    """The command will not run, so preparing it starts no program and writes no file."""


Ask = Callable[[list[str]], bool | None]
"""Return whether a command succeeds away from the project, or None if its program is the project's own."""


class ProjectSupport:
    """The defaults suit a stack that names no language, whose commands run as they are written."""

    packaging = Packaging(manifests={})
    docs_sites: ClassVar[FileTests] = {}
    """Any of these shows that a folder builds a documentation site, which `init` takes for no project."""
    ask_env: ClassVar[dict[str, str]] = {}
    """Environment variables for the commands that `has_tool` asks about."""

    def prepare(self, invocation: Invocation) -> None:
        """Adjust a command before it runs. Raising MissingProgramError skips the check with that reason."""

    def has_tool(self, invocation: Invocation, ask: Ask) -> bool | None:
        """Return whether the command's tool is installed, or None if only the project's code could tell."""
        return None

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        """Return the files that a whole run would collect, given the files that count as tests.

        Return None if the runner's settings leave that open, or would fail a partial run.
        """
        return tests

    def scope_for(self, host: Host, tests: list[str], reached: list[str]) -> list[str]:
        """Return the files or folders to run for these tests. `reached` is all that a change may break."""
        return tests
