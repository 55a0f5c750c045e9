"""What Cargo manifests say of a package, its workspace and its dependencies."""

import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError

_LEVELS_ABOVE = 6


@dataclass(frozen=True)
class Dependency:
    requirement: str
    features: frozenset[str]
    """With `default` among them unless it is switched off."""

    def has(self, *features: str) -> bool:
        return not self.features.isdisjoint(features)


class Package:
    def __init__(self, host: Host, folder: str) -> None:
        self._host = host
        self.folder = folder
        self.manifest = host.toml(self.path("Cargo.toml"))

    def path(self, name: str) -> str:
        """Relative to the project."""
        return posixpath.normpath(posixpath.join(self.folder, name))

    @cached_property
    def workspace(self) -> "Package | None":
        with suppress(HexaCoreError):  # Above what HexaCore may read.
            for level in range(_LEVELS_ABOVE):
                if "workspace" in (above := Package(self._host, self.path("../" * level))).manifest:
                    return above
        return None

    @property
    def members(self) -> list[str]:
        settings = self.manifest.get("workspace", {})
        folders = [posixpath.dirname(name) for name in self._host.glob("*/Cargo.toml")]
        excluded = {posixpath.normpath(name) for name in settings.get("exclude", [])}
        return [
            folder
            for folder in sorted(set(folders) - excluded)
            if any(PurePosixPath("/", folder).match(f"/{pattern}") for pattern in settings.get("members", []))
        ]

    @property
    def edition(self) -> str:
        edition = self.manifest.get("package", {}).get("edition", "2015")
        if isinstance(edition, dict):
            shared = self.workspace.manifest["workspace"].get("package", {}) if self.workspace else {}
            edition = shared.get("edition", "2021")
        return str(edition)

    @property
    def library(self) -> str | None:
        name = self.path(self.manifest.get("lib", {}).get("path", "src/lib.rs"))
        return name if self._host.exists(name) else None

    def targets(self, kind: str, folder: str) -> dict[str, str]:
        """The names of its binaries, tests, examples or benches, by their root files."""
        found = {}
        if kind == "bin" and self._host.exists(self.path("src/main.rs")):
            found[self.path("src/main.rs")] = self.manifest.get("package", {}).get("name", "")
        discovered = re.compile(rf"{re.escape(self.path(folder))}/([^/]+?)(\.rs|/main\.rs)")
        if self.manifest.get("package", {}).get("autobenches" if kind == "bench" else f"auto{kind}s", True):
            found |= {match[0]: match[1] for match in map(discovered.fullmatch, self._host.files) if match}
        declared = self.manifest.get(kind, [])
        return found | {self.path(one["path"]): one.get("name", "") for one in declared if "path" in one}

    def dependency(self, name: str) -> Dependency | None:
        """Only one that every build has, under its own name."""
        own = _as_table(self.manifest.get("dependencies", {}).get(name))
        shared: dict[str, Any] | None = {}
        if own and own.get("workspace"):
            settings = self.workspace.manifest["workspace"] if self.workspace else {}
            shared = _as_table(settings.get("dependencies", {}).get(name))
        if (
            own is None
            or shared is None
            or own.get("optional")
            or (shared | own).get("package", name) != name
        ):
            return None
        defaults = [one.get("default-features", one.get("default_features")) for one in (own, shared)]
        has_defaults = (defaults[0] or defaults[1] is not False) if shared else defaults[0] is not False
        features = {*own.get("features", []), *shared.get("features", []), *(["default"] * has_defaults)}
        return Dependency(str((shared | own).get("version", "")), frozenset(features))

    def version_of(self, name: str, dependency: Dependency) -> tuple[int, int] | None:
        """From the requirement where that settles it, else the newest in the lock file."""
        if match := re.fullmatch(r"\s*[=^~]?\s*(\d+)\.(\d+)[^,]*", dependency.requirement):
            return int(match[1]), int(match[2])
        lock = self._host.read((self.workspace or self).path("Cargo.lock"))
        locked = re.findall(rf'name = "{name}"\s+version = "(\d+)\.(\d+)', lock)
        below = re.search(r"<\s*(\d+)\.(\d+)(\.0)?\s*(,|$)", dependency.requirement)
        allowed = (int(below[1]), int(below[2]) - 1) if below else None
        return max(((int(major), int(minor)) for major, minor in locked), default=allowed)


def _as_table(entry: Any) -> dict[str, Any] | None:
    return {"version": entry} if isinstance(entry, str) else entry
