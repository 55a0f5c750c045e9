"""What Cargo's manifests say: the root file of each crate, and the names by which crates know each other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from hexacore.languages.base.codebase import Codebase, ancestors, join, located, nearest, parent
from hexacore.parsers.structured import table

_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies")
_DISCOVERED = re.compile(r"src/main\.rs|build\.rs|(src/bin|examples|tests|benches)/[^/]+(\.rs|/main\.rs)")


@dataclass
class Package:
    name: str = ""
    """The name of its library, as code writes it."""
    library: str | None = None
    roots: list[str] = field(default_factory=list)
    """The root files of its other crates: programs, examples, tests."""
    edition_2015: bool = False
    dependencies: dict[str, str | None] = field(default_factory=dict)
    """From a name in code to a package's folder, or to None for a third party."""


def _path(folder: str, entry: Any, key: str = "path") -> str | None:
    value = table(entry).get(key)
    return located(folder, value) if isinstance(value, str) else None


def _identifier(name: object) -> str:
    return str(name).replace("-", "_")


class Packages:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._manifests = {
            parent(path): codebase.document(path, "dependencies") for path in codebase.named("Cargo.toml")
        }
        self.in_folder = {folder: self._package(folder, data) for folder, data in self._manifests.items()}
        self._unowned = Package()
        for folder, package in self.in_folder.items():
            package.dependencies = dict(self._dependencies(folder))
        for path in codebase.declarations:
            home = self.folder_of(path)
            if home is not None and _DISCOVERED.fullmatch(path[len(home) :].lstrip("/")):
                self.in_folder[home].roots.append(path)

    def folder_of(self, path: str) -> str | None:
        return nearest(path, self.in_folder)

    def of(self, path: str) -> Package:
        folder = self.folder_of(path)
        return self._unowned if folder is None else self.in_folder[folder]

    def _package(self, folder: str, data: dict[str, Any]) -> Package:
        about, files = table(data, "package"), self._codebase.files
        library = _path(folder, data.get("lib")) or join(folder, "src/lib.rs")
        listed = [data.get(kind) for kind in ("bin", "example", "test", "bench")]
        roots = [_path(folder, entry) for some in listed if isinstance(some, list) for entry in some]
        return Package(
            name=_identifier(table(data, "lib").get("name") or about.get("name", folder.rpartition("/")[2])),
            library=library if library in files else None,
            roots=[root for root in (*roots, _path(folder, about, "build")) if root and root in files],
            edition_2015=bool(about) and about.get("edition", "2015") == "2015",
        )

    def _dependencies(self, folder: str) -> Iterator[tuple[str, str | None]]:
        data = self._manifests[folder]
        holders = (one for one in (folder, *ancestors(folder)) if "workspace" in self._manifests.get(one, {}))
        top = _path(folder, data.get("package"), "workspace")
        top = next(holders, folder) if top is None else top
        workspace = self._manifests.get(top, {})
        patches = {
            name: entry for some in table(workspace, "patch").values() for name, entry in table(some).items()
        }
        sections = (data, *table(data, "target").values())
        for key, entry in (
            one for section in sections for kind in _DEPENDENCIES for one in table(section, kind).items()
        ):
            base = folder
            if table(entry).get("workspace"):
                base, entry = top, table(workspace, "workspace", "dependencies").get(key)
            renamed = table(entry).get("package")
            home = _path(base, entry)
            home = _path(top, patches.get(str(renamed or key))) if home is None else home
            if home is not None and home in self.in_folder:
                yield _identifier(key) if renamed else self.in_folder[home].name, home
            else:
                yield _identifier(key), None
