"""Resolves PHP's names: a class is where Composer's autoloader would find it, or where it is declared."""

from collections.abc import Iterator, Sequence
from typing import Any

from hexacore.languages.base.codebase import (
    Codebase,
    ancestors,
    join,
    located,
    nearest,
    nearness,
    parent,
    reachable,
)
from hexacore.languages.base.imports import Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec
from hexacore.parsers.structured import strings, table

# Editors' helpers declare other people's classes again, and the project's own too.
_GENERATED = ("_ide_helper.php", "_ide_helper_models.php", ".phpstorm.meta.php")
_STUBS = frozenset({"stubs", "stub", "fixtures", "fixture"})


def _roots(folder: str, manifest: Any) -> Iterator[tuple[str, str]]:
    """Yield each namespace prefix with the folder that it stands for."""
    for section in (table(manifest, "autoload"), table(manifest, "autoload-dev")):
        for standard in ("psr-4", "psr-0"):
            for name, paths in table(section, standard).items():
                prefix = name.strip("\\")
                below = prefix.replace("\\", "/") if standard == "psr-0" else ""
                for path in strings(paths):
                    yield prefix and f"{prefix}\\", located(folder, path, below)


def _requirements(manifests: dict[str, dict[str, Any]]) -> dict[str, set[str]]:
    """Return, for each project's folder, the folders of the workspace's projects that it requires."""
    folder_of = {str(manifest.get("name")): folder for folder, manifest in manifests.items()}
    required = {}
    for folder, manifest in manifests.items():
        names = table(manifest, "require") | table(manifest, "require-dev")
        required[folder] = {folder_of[name] for name in names if name in folder_of}
    return required


def _key(name: str, kind: str) -> tuple[str, str]:
    """Return the key by which a name is looked up. Only the last part of a constant's is case-sensitive."""
    namespace, _, last = name.rpartition("\\")
    return kind, f"{namespace.lower()}\\{last if kind == 'const' else last.lower()}"


class PhpResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        manifests = {
            parent(path): codebase.document(path, "PSR-4 roots") for path in codebase.named("composer.json")
        }
        self._roots = {folder: list(_roots(folder, data)) for folder, data in manifests.items()}
        self._roots.setdefault("", [])
        self._requires = _requirements(manifests)
        self._views: dict[str, tuple[frozenset[str], list[tuple[str, str]]]] = {}
        self._declared: dict[tuple[str, str], list[str]] = {}
        self._namespaces: dict[str, list[str]] = {}
        for path, declarations in codebase.declarations.items():
            for declared in () if path.endswith(_GENERATED) else declarations:
                self._declared.setdefault(_key(declared.name, declared.kind), []).append(path)
                self._namespaces.setdefault(declared.name.rpartition("\\")[0].lower(), []).append(path)

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        for reference in references:
            if reference.kind == "include":
                yield from ((reference, file) for file in self._included(path, reference.name))
            elif target := self._target(path, reference):
                yield reference, target
            elif not reference.scope and self._is_own(path, reference.name):
                yield reference, None

    def _project(self, path: str) -> str:
        return nearest(path, self._roots) or ""

    def _view(self, path: str) -> tuple[frozenset[str], list[tuple[str, str]]]:
        """Return the projects whose code a file can load, and their roots in the order to try them in."""
        project = self._project(path)
        if project not in self._views:
            # An application's autoloader also serves the modules inside it, which have manifests too.
            hosts = [project, *(folder for folder in ancestors(project) if self._roots.get(folder))]
            inside = [folder for folder in self._roots for host in hosts if host in ancestors(folder)]
            required = sorted(reachable(hosts, self._requires.get))
            projects = dict.fromkeys((*hosts, *required, *inside))
            roots = [root for folder in projects for root in self._roots[folder]]
            self._views[project] = frozenset(projects), sorted(roots, key=lambda root: -len(root[0]))
        return self._views[project]

    def _stems(self, path: str, name: str) -> Iterator[str]:
        """Yield the paths, without `.php`, at which the autoloader would look for a name."""
        for prefix, folder in self._view(path)[1]:
            if f"{name}\\".startswith(prefix):
                yield join(folder, name[len(prefix) :].replace("\\", "/"))

    def _is_own(self, path: str, name: str) -> bool:
        return any(prefix and name.startswith(prefix) for prefix, _ in self._view(path)[1])

    def _target(self, path: str, reference: Reference) -> str | None:
        name, kind = reference.name, "class" if reference.kind == "use" else reference.kind
        declared = [self._declared.get(_key(spelling, kind), []) for spelling in (name, *reference.scope)]
        if path in declared[0]:
            return path
        for stem in self._stems(path, name) if kind == "class" else ():
            if f"{stem}.php" in self._codebase.files:
                return f"{stem}.php"
        for files in declared:
            if file := self._nearest(path, files):
                return file
        return self._namespace_folder(path, name) if reference.kind == "use" else None

    def _namespace_folder(self, path: str, name: str) -> str | None:
        folder = next((stem for stem in self._stems(path, name) if stem in self._codebase.folders), None)
        if folder is not None and self._is_own(path, f"{name}\\"):
            return f"{folder}/"
        file = self._nearest(path, self._namespaces.get(name.lower(), []))
        is_mirrored = file and f"/{parent(file)}".lower().endswith("/" + name.rpartition("\\")[2].lower())
        return f"{parent(file)}/" if file and is_mirrored and "\\" in name else None

    def _nearest(self, path: str, files: Sequence[str]) -> str | None:
        projects, own = self._view(path)[0], set(path.lower().split("/"))
        loadable = (
            file
            for file in files
            if self._project(file) in projects and _STUBS.intersection(file.lower().split("/")) <= own
        )
        return max(loadable, key=lambda file: nearness(path, file), default=None)

    def _included(self, path: str, name: str) -> list[str | None]:
        anchored = name.startswith("__DIR__")
        bases = [parent(path)] if anchored else [parent(path), self._project(path)]
        files = [join(base, name.replace("__DIR__", ".")) for base in bases]
        found: list[str | None] = [file for file in files if file in self._codebase.files]
        # What is missing from a folder that isn't there either is installed or generated: vendor/, var/.
        return found[:1] or ([None] if anchored and parent(files[0]) in self._codebase.folders else [])


RESOLVER = ResolverSpec(create=PhpResolver, generated_endings=_GENERATED)
