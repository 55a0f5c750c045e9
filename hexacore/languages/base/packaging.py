"""How a language's packages refer to each other, and which programs install them.

Each language fills in a `Packaging` in its `project.py`. Verification uses the manifests to find the projects
that depend on a changed one. `init` and `doctor` use the managers to say how to install a missing tool.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hexacore.parsers.structured import table

FileTests = Mapping[str, str | None]
"""File names, each with a regular expression that the file must contain, or None if it need only exist."""
Launcher = Callable[[list[str]], dict[str, Any]]
"""Return the settings of a check that runs this command through the package manager."""


class ManifestLinks(NamedTuple):
    """What a package's manifest says of other packages, which may be in the same repository."""

    name: str = ""
    """The package's own name, as other manifests of the language write it."""
    names: Iterable[str] = ()
    """The packages that it depends on by name."""
    paths: Iterable[str] = ()
    """Those that it depends on by a path or a glob, relative to the manifest's folder."""


class PackageManager(NamedTuple):
    name: str
    install: str
    """The command that installs a project's dependencies."""
    shown_by: FileTests
    """Any of these shows that a project uses it."""
    launcher: Launcher | None = None
    """How to start the project's tools if a file matches the glob `needs_launcher`."""
    needs_launcher: str = ""


class Builder(NamedTuple):
    """A tool that builds packages, and of all `.gitignore` files heeds only the nearest at or above them."""

    manifest: str
    """A TOML file."""
    build_key: str
    """Is in the manifest if any tool builds a package from it."""
    name: str
    """Is in the manifest if this tool does."""
    table: tuple[str, str, str]
    """The manifest's table that takes an `exclude` list."""


@dataclass(frozen=True)
class Packaging:
    manifests: Mapping[str, Callable[[str], ManifestLinks]]
    """A reader for each glob of a manifest's name. It raises ValueError for a malformed text."""
    project_files: tuple[str, ...] = ()
    """Globs for the files that stand for their whole folder where a manifest's path names one."""
    managers: tuple[PackageManager, ...] = ()
    """The first that a project's files show is the project's."""
    workspace_files: FileTests = field(default_factory=dict)
    """Any of these shows that a folder installs the projects below it together."""
    builder: Builder | None = None
    """`init` keeps HexaCore's logs and caches out of what it builds."""


def values_under(data: Any, key_pattern: str) -> Iterator[Any]:
    """Yield the values, at any depth, whose keys match a regular expression."""
    if isinstance(data, list):
        for item in data:
            yield from values_under(item, key_pattern)
    for key, value in table(data).items():
        if re.fullmatch(key_pattern, str(key)):
            yield value
        else:
            yield from values_under(value, key_pattern)


def without_comment_lines(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*(#|//).*", "", text)
