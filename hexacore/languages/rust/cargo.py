"""Reading Cargo.toml, for the checks, the templates, the audit and the links between projects."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from hexacore.languages.base.codebase import located
from hexacore.languages.base.packaging import ManifestLinks, values_under
from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.structured import parse_toml, strings, table

TARGET_FOLDERS = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
"""Where Cargo finds the targets of each kind by itself."""
TARGET_ROOT = r"([^/]+?)(?:\.rs|/main\.rs)"
"""The root file of a target in such a folder, with the target's name as a group."""
_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies")
_LEVELS_ABOVE = 6
_WORKSPACE_HEADER = re.compile(r"^\s*\[\s*workspace\s*[\].]", re.MULTILINE)


def manifest_links(text: str) -> ManifestLinks:
    sections = list(values_under(parse_toml(text), r"((dev|build)[-_])?dependencies|patch|replace"))
    return ManifestLinks(paths=list(strings(list(values_under(sections, "path")))))


def declared_names(text: str) -> list[str]:
    """Return the names of a manifest's package and targets. A malformed one has none."""
    with suppress(ValueError):
        return list(strings(list(values_under(parse_toml(text), "name"))))
    return []


def declares_workspace(text: str) -> bool:
    """Return whether a manifest is a workspace's. It isn't parsed, since Cargo may read newer TOML."""
    return bool(_WORKSPACE_HEADER.search(text))


class CargoManifest:
    """What one Cargo.toml says. Any value in it may have any shape. Paths start where `folder` does."""

    def __init__(self, folder: str, data: dict[str, Any]) -> None:
        self.folder, self.data = folder, data
        self.package = table(data, "package")
        self.is_workspace = "workspace" in data
        self.declared_edition = self.package.get("edition", "2015")

    def path(self, name: str) -> str:
        return located(self.folder, name)

    def path_in(self, entry: Any, key: str = "path") -> str | None:
        """Return the path that one of the manifest's tables gives, if it gives one."""
        value = table(entry).get(key)
        return self.path(value) if isinstance(value, str) else None

    @property
    def library_root(self) -> str:
        """The library's root file, whether or not it exists."""
        return self.path_in(self.data.get("lib")) or self.path("src/lib.rs")

    def declared_targets(self, kind: str) -> dict[str, str]:
        """Return the names of the targets of a kind that have a `path`, by their root files."""
        entries = listed if isinstance(listed := self.data.get(kind), list) else []
        return {root: entry.get("name", "") for entry in entries if (root := self.path_in(entry))}

    def dependency_entries(self) -> Iterator[tuple[str, Any]]:
        """Yield the key and the entry of every dependency, for any platform."""
        for section in (self.data, *table(self.data, "target").values()):
            for kind in _DEPENDENCY_TABLES:
                yield from table(section, kind).items()

    def sets_lint(self, name_pattern: str) -> bool:
        """Return whether it sets, for itself or its members, a lint whose name matches a pattern."""
        sections = [table(self.data, "lints"), table(self.data, "workspace", "lints")]
        return bool(list(values_under(sections, name_pattern)))

    def shared_dependency(self, name: str) -> Any:
        """Return the entry that members inherit with `workspace = true`."""
        return table(self.data, "workspace", "dependencies").get(name)

    @cached_property
    def patches(self) -> dict[str, Any]:
        sources = table(self.data, "patch").values()
        return {name: entry for source in sources for name, entry in table(source).items()}


@dataclass(frozen=True)
class CargoDependency:
    requirement: str
    features: frozenset[str]
    """The features that are on, including `default` unless it is switched off."""

    def has(self, *features: str) -> bool:
        """Return whether any of these features is on."""
        return not self.features.isdisjoint(features)


class CargoPackage(CargoManifest):
    """A manifest together with the project's files and the workspace above it."""

    def __init__(self, host: Host, folder: str) -> None:
        super().__init__(folder, host.toml(located(folder, "Cargo.toml")))
        self._host = host

    @cached_property
    def workspace(self) -> "CargoPackage | None":
        with suppress(HexaCoreError):  # Above what HexaCore may read.
            for level in range(_LEVELS_ABOVE):
                if (above := CargoPackage(self._host, self.path("../" * level))).is_workspace:
                    return above
        return None

    @property
    def members(self) -> list[str]:
        settings = table(self.data, "workspace")
        folders = [posixpath.dirname(name) for name in self._host.glob("*/Cargo.toml")]
        excluded = {posixpath.normpath(name) for name in settings.get("exclude", [])}
        return [
            folder
            for folder in sorted(set(folders) - excluded)
            if any(PurePosixPath("/", folder).match(f"/{pattern}") for pattern in settings.get("members", []))
        ]

    @property
    def edition(self) -> str:
        if not isinstance(self.declared_edition, dict):
            return str(self.declared_edition)
        shared = table(self.workspace.data, "workspace", "package") if self.workspace else {}
        return str(shared.get("edition", "2021"))

    @property
    def library(self) -> str | None:
        return self.library_root if self._host.exists(self.library_root) else None

    def targets(self, kind: str) -> dict[str, str]:
        """Return the names of the package's binaries, tests, examples or benches, by their root files."""
        found = {}
        if kind == "bin" and self._host.exists(self.path("src/main.rs")):
            found[self.path("src/main.rs")] = self.package.get("name", "")
        discovered = re.compile(f"{re.escape(self.path(TARGET_FOLDERS[kind]))}/{TARGET_ROOT}")
        if self.package.get("autobenches" if kind == "bench" else f"auto{kind}s", True):
            found |= {match[0]: match[1] for match in map(discovered.fullmatch, self._host.files) if match}
        return found | self.declared_targets(kind)

    def dependency(self, name: str) -> CargoDependency | None:
        """Return a dependency if every build has it, under its own name."""
        own = _as_table(table(self.data, "dependencies").get(name))
        if own is None or own.get("optional"):
            return None
        shared: dict[str, Any] | None = {}
        if own.get("workspace"):
            shared = _as_table(self.workspace and self.workspace.shared_dependency(name))
        if shared is None or (shared | own).get("package", name) != name:
            return None
        return CargoDependency(str((shared | own).get("version", "")), _features(own, shared))

    def version_of(self, name: str, dependency: CargoDependency) -> tuple[int, int] | None:
        """Return the version that the requirement settles, or else the newest in the lock file."""
        if match := re.fullmatch(r"\s*[=^~]?\s*(\d+)\.(\d+)[^,]*", dependency.requirement):
            return int(match[1]), int(match[2])
        lock = self._host.read((self.workspace or self).path("Cargo.lock"))
        locked = re.findall(rf'name = "{name}"\s+version = "(\d+)\.(\d+)', lock)
        below = re.search(r"<\s*(\d+)\.(\d+)(\.0)?\s*(,|$)", dependency.requirement)
        allowed = (int(below[1]), int(below[2]) - 1) if below else None
        return max(((int(major), int(minor)) for major, minor in locked), default=allowed)


def _as_table(entry: Any) -> dict[str, Any] | None:
    return {"version": entry} if isinstance(entry, str) else entry


def _features(own: dict[str, Any], shared: dict[str, Any]) -> frozenset[str]:
    here, inherited = (
        entry.get("default-features", entry.get("default_features")) for entry in (own, shared)
    )
    # A member can switch the default features on, but not off where the workspace has them on.
    has_defaults = (here or inherited is not False) if shared else here is not False
    features = frozenset([*own.get("features", []), *shared.get("features", [])])
    return features | {"default"} if has_defaults else features
