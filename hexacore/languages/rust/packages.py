"""The audit's view of Cargo's packages: the crates' root files, and their names for each other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hexacore.languages.base.codebase import Codebase, ancestors, nearest, parent
from hexacore.languages.rust.cargo import TARGET_FOLDERS, TARGET_ROOT, CargoManifest
from hexacore.parsers.structured import table

_DISCOVERED = re.compile(rf"src/main\.rs|build\.rs|({'|'.join(TARGET_FOLDERS.values())})/{TARGET_ROOT}")


@dataclass
class PackageCrates:
    """The crates of one package."""

    name: str = ""
    """The name of its library, as code writes it."""
    library: str | None = None
    roots: list[str] = field(default_factory=list)
    """The root files of its other crates: programs, examples, tests."""
    edition_2015: bool = False
    dependencies: dict[str, str | None] = field(default_factory=dict)
    """From a name in code to a package's folder, or to None for a third party."""


class CargoPackages:
    """Every package in the codebase, by its folder."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._manifests = {
            parent(path): CargoManifest(parent(path), codebase.document(path, "dependencies"))
            for path in codebase.named("Cargo.toml")
        }
        self.in_folder = {folder: self._crates(manifest) for folder, manifest in self._manifests.items()}
        self._unowned = PackageCrates()
        for folder, package in self.in_folder.items():
            package.dependencies = dict(self._dependencies(self._manifests[folder]))
        for path in codebase.declarations:
            home = self.folder_of(path)
            if home is not None and _DISCOVERED.fullmatch(path.removeprefix(home).lstrip("/")):
                self.in_folder[home].roots.append(path)

    def folder_of(self, path: str) -> str | None:
        return nearest(path, self.in_folder)

    def of(self, path: str) -> PackageCrates:
        folder = self.folder_of(path)
        return self._unowned if folder is None else self.in_folder[folder]

    def _crates(self, manifest: CargoManifest) -> PackageCrates:
        files, package = self._codebase.files, manifest.package
        roots = [
            root for kind in ("bin", "example", "test", "bench") for root in manifest.declared_targets(kind)
        ]
        roots.append(manifest.path_in(package, "build") or "")
        name = table(manifest.data, "lib").get("name") or package.get(
            "name", manifest.folder.rpartition("/")[2]
        )
        return PackageCrates(
            name=_identifier(name),
            library=manifest.library_root if manifest.library_root in files else None,
            roots=[root for root in roots if root in files],
            edition_2015=bool(package) and manifest.declared_edition == "2015",
        )

    def _workspace_of(self, manifest: CargoManifest) -> CargoManifest:
        if (named := manifest.path_in(manifest.package, "workspace")) is not None:
            return self._manifests.get(named) or CargoManifest(named, {})
        around = map(self._manifests.get, (manifest.folder, *ancestors(manifest.folder)))
        return next((outer for outer in around if outer and outer.is_workspace), manifest)

    def _dependencies(self, manifest: CargoManifest) -> Iterator[tuple[str, str | None]]:
        workspace = self._workspace_of(manifest)
        for key, entry in manifest.dependency_entries():
            declared_in = manifest
            if table(entry).get("workspace"):
                declared_in, entry = workspace, workspace.shared_dependency(key)
            renamed = table(entry).get("package")
            home = declared_in.path_in(entry)
            if home is None:
                home = workspace.path_in(workspace.patches.get(str(renamed or key)))
            if home is not None and home in self.in_folder:
                yield _identifier(key) if renamed else self.in_folder[home].name, home
            else:
                yield _identifier(key), None


def _identifier(name: object) -> str:
    return str(name).replace("-", "_")
