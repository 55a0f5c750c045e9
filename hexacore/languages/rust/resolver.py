"""Resolves Rust's paths: a path depends on the last module that it names.

An item that a module re-exports belongs to that module, as with any public module. A module that is
re-exported is followed to where it is, and so is an item that is only privately imported, or that the
root of the same crate re-exports.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from hexacore.languages.base.codebase import Codebase, ancestors, join, nearest, parent
from hexacore.languages.base.imports import Declaration, Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec, SliceLayout, SlicePosition
from hexacore.languages.rust.cargo import TARGET_FOLDERS, TARGET_ROOT, CargoManifest
from hexacore.parsers.structured import table

_STANDARD = ("std", "core", "alloc", "proc_macro", "test")
_DISCOVERED = re.compile(rf"src/main\.rs|build\.rs|({'|'.join(TARGET_FOLDERS.values())})/{TARGET_ROOT}")


@dataclass
class _PackageCrates:
    """The crates of one package."""

    name: str = ""
    """The name of its library, as code writes it."""
    library: str | None = None
    roots: list[str] = field(default_factory=list)
    """The root files of its other crates: programs, examples, tests."""
    edition_2015: bool = False
    dependencies: dict[str, str | None] = field(default_factory=dict)
    """From a name in code to a package's folder, or to None for a third party."""


class _CargoPackages:
    """Every package in the codebase, by its folder."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._manifests = {
            parent(path): CargoManifest(parent(path), codebase.document(path, "dependencies"))
            for path in codebase.named("Cargo.toml")
        }
        self.in_folder = {folder: self._crates(manifest) for folder, manifest in self._manifests.items()}
        self._unowned = _PackageCrates()
        for folder, package in self.in_folder.items():
            package.dependencies = dict(self._dependencies(self._manifests[folder]))
        for path in codebase.declarations:
            home = self.folder_of(path)
            if home is not None and _DISCOVERED.fullmatch(path.removeprefix(home).lstrip("/")):
                self.in_folder[home].roots.append(path)

    def folder_of(self, path: str) -> str | None:
        return nearest(path, self.in_folder)

    def of(self, path: str) -> _PackageCrates:
        folder = self.folder_of(path)
        return self._unowned if folder is None else self.in_folder[folder]

    def _crates(self, manifest: CargoManifest) -> _PackageCrates:
        files, package = self._codebase.files, manifest.package
        kinds = ("bin", "example", "test", "bench")
        roots = [root for kind in kinds for root in manifest.declared_targets(kind)]
        roots.append(manifest.path_in(package, "build") or "")
        package_name = package.get("name", manifest.folder.rpartition("/")[2])
        return _PackageCrates(
            name=_identifier(table(manifest.data, "lib").get("name") or package_name),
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


@dataclass(eq=False)
class _Mod:
    """A module of a crate."""

    file: str | None
    """None for a folder that has no module file."""
    folder: str
    """Where the files of its submodules are."""
    outer: "_Mod | None" = None
    inline: bool = False
    test: bool = False
    children: "dict[str, list[_Mod]]" = field(default_factory=dict)
    """A name has several modules when `cfg` chooses among them, and none when the file is missing."""
    imports: dict[str, list[Declaration]] = field(default_factory=dict)
    declared_names: set[tuple[str, str]] = field(default_factory=set)
    """The kind and the name of each declaration."""
    macros: dict[str, str] = field(default_factory=dict)
    """The `macro_rules!` that are in scope here and below, with their files."""
    exported: dict[str, str] = field(default_factory=dict)
    """In a crate's root, those of them that have `#[macro_export]`."""
    lifts_macros: bool = False
    """It has `#[macro_use]`, so its macros are in scope in the outer module too."""

    def lineage(self) -> "Iterator[_Mod]":
        module: _Mod | None = self
        while module:
            yield module
            module = module.outer

    @property
    def root(self) -> "_Mod":
        return [*self.lineage()][-1]


class _ModuleTree:
    """The modules of each crate, grown from its root file by the `mod` declarations."""

    def __init__(self, codebase: Codebase, packages: _CargoPackages) -> None:
        self._codebase, self._packages = codebase, packages
        self.of_file: dict[str, _Mod] = {}
        self._inline: dict[tuple[str, tuple[str, ...]], _Mod] = {}
        self._of_folder: dict[str, _Mod] = {}
        self._waiting: deque[tuple[str, _Mod]] = deque()
        roots = [package.library for package in packages.in_folder.values()]
        roots += [root for package in packages.in_folder.values() for root in package.roots]
        # Outer files go first, since they may declare the others.
        rest = sorted(
            codebase.declarations, key=lambda path: (path.count("/") - path.endswith("/mod.rs"), path)
        )
        for path in filter(None, roots):
            self._add(path, parent(path), None)
            self._grow()
        for path in rest:
            if path.rpartition("/")[2] in ("lib.rs", "main.rs") and packages.folder_of(path) is None:
                self._add(path, parent(path), None)
                self._grow()
        for path in rest:
            if path not in self.of_file:
                self._adopt(path)

    def every(self) -> list[_Mod]:
        return [*self.of_file.values(), *self._inline.values()]

    def at(self, path: str, scope: tuple[str, ...]) -> _Mod:
        return self._inline.get((path, scope)) or self.of_file[path]

    def undeclared(self, module: _Mod, name: str) -> _Mod | None:
        """Return the submodule that the files suggest, where a macro declares it or nobody has yet."""
        found = self._of_folder.get(join(module.folder, name))
        return found if found and found.outer else None

    def _add(self, path: str, folder: str, outer: _Mod | None, test: bool = False) -> _Mod:
        if path not in self.of_file:
            module = self.of_file[path] = _Mod(path, folder, outer, test=test)
            self._of_folder.setdefault(folder, module)
            self._waiting.append((path, module))
        return self.of_file[path]

    def _adopt(self, path: str) -> None:
        """Add a file that no `mod` reaches, at the place that its path gives it."""
        folder = parent(path) if path.rpartition("/")[2] == "mod.rs" else path.removesuffix(".rs")
        outer = self._holder(parent(folder), self._packages.folder_of(path))
        self._add(path, folder, outer, outer.test)
        self._grow()

    def _holder(self, folder: str, top: str | None) -> _Mod:
        if folder not in self._of_folder:
            tops = (above for above in (folder, *ancestors(folder)) if above.rpartition("/")[2] == "src")
            is_root = folder in ("", top, next(tops, None))
            outer = None if is_root else self._holder(parent(folder), top)
            self._of_folder[folder] = _Mod(None, folder, outer, test=bool(outer and outer.test))
        return self._of_folder[folder]

    def _grow(self) -> None:
        while self._waiting:
            path, top = self._waiting.popleft()
            declarations = self._codebase.declarations.get(path, ())
            flags = {(kind, name, scope) for name, kind, _, scope in declarations}
            for declared in declarations:
                self._declare(path, self._inline.get((path, declared.scope), top), declared, flags)

    def _declare(
        self, path: str, module: _Mod, declared: Declaration, flags: set[tuple[str, str, tuple[str, ...]]]
    ) -> None:
        name, kind, _, scope = declared
        module.declared_names.add((kind, name))
        if kind in ("mod", "inline"):
            children = module.children.setdefault(name, [])
            if child := self._child(path, module, declared, module.test or ("test", name, scope) in flags):
                child.lifts_macros |= ("macro_use", name, scope) in flags
                children.append(child)
        elif kind in ("use", "pub use", "test use"):
            module.imports.setdefault(name, []).append(declared)
        elif kind in ("macro", "export"):
            _define_macro(path, module, declared)
        elif (kind, name) == ("test", ""):
            module.test = True

    def _child(self, path: str, module: _Mod, declared: Declaration, test: bool) -> _Mod | None:
        usual = join(module.folder, declared.name)
        chosen = join(module.folder if module.inline else parent(path), declared.value)
        if declared.kind == "inline":
            child = _Mod(path, chosen if declared.value else usual, module, inline=True, test=test)
            self._of_folder.setdefault(child.folder, child)
            return self._inline.setdefault((path, (*declared.scope, declared.name)), child)
        for file in [chosen] if declared.value else [f"{usual}.rs", f"{usual}/mod.rs"]:
            if file in self._codebase.files:
                return self._add(file, parent(file) if declared.value else usual, module, test)
        return None


def _define_macro(path: str, module: _Mod, declared: Declaration) -> None:
    if declared.kind == "export":
        module.root.exported.setdefault(declared.name, path)
    for holder in module.lineage():
        holder.macros.setdefault(declared.name, path)
        if not holder.lifts_macros:
            break


_Seen = set[tuple[_Mod, str]]
"""The lookups made so far, since imports can lead in a circle."""


class _PathEnd(NamedTuple):
    module: _Mod
    rest: Sequence[str]
    """The segments that are not modules."""


def _place(path: str, layout: SliceLayout) -> SlicePosition | None:
    """Place `orders.rs` beside `orders/` as if it were `orders/mod.rs`."""
    located, owner = layout.locate(path), layout.slice_at(path.removesuffix(".rs"))
    return (
        SlicePosition(owner, public=True) if owner and not (located and located.slice == owner) else located
    )


class RustResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._files = codebase.files
        self._packages = _CargoPackages(codebase)
        self._modules = _ModuleTree(codebase, self._packages)
        self._imported: dict[tuple[_Mod, str], list[_Mod]] = {}
        # Imports can lead in a circle, so they are settled here, in one order.
        for module in self._modules.every():
            for imported in chain(*module.imports.values()):
                self._named_by(module, imported)

    def is_test(self, path: str) -> bool:
        return self._modules.of_file[path].test

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        for reference in references:
            module = self._modules.at(path, reference.scope)
            for target in self._targets(path, module, reference):
                yield reference._replace(test=reference.test or module.test), target

    def _targets(self, path: str, module: _Mod, reference: Reference) -> Iterator[str | None]:
        name, kind = reference.name, reference.kind
        if kind == "mod":
            yield from [child.file for child in module.children.get(name, ())] or [None]
        elif kind == "include":
            if (file := join(parent(path), name)) in self._files:
                yield file
        elif name in module.imports and kind != "use":
            return
        elif kind == "macro":
            yield from [outer.macros[name] for outer in module.lineage() if name in outer.macros][:1]
        elif kind == "name":
            yield from self._behind_imports(module, name, module, set())
        else:
            yield from self._path_targets(module, name.split("::"), kind == "use")

    def _path_targets(self, module: _Mod, segments: list[str], is_use: bool) -> Iterator[str | None]:
        # `use a::b; b::f()` says no more than the import did.
        is_imported = segments[0] in module.imports and segments[0] not in module.children
        for end in self._walk(module, segments, is_use):
            if is_use or not is_imported or len(end.rest) < len(segments) - 1:
                yield from self._files_at(end, module)

    def _files_at(self, end: _PathEnd, user: _Mod) -> list[str | None]:
        module, rest = end
        name = rest[0] if rest else "*"
        if name != "*":
            if name in module.exported and module is user.root:
                return [module.exported[name]]
            if behind := self._behind_imports(module, name, user, set()):
                return [*behind]
            if len(rest) > 1 and name.islower() and not self._may_have(module, name, set()):
                return [None]
        if module.file is None:
            return [f"{module.folder}/" if module.outer else None]
        return [module.file]

    def _may_have(self, module: _Mod, name: str, seen: _Seen) -> bool:
        """Return whether a module may have an item of this name, also through a glob or a macro."""
        if name in module.imports or module.declared_names & {("item", name), ("open", "")}:
            return True
        seen.add((module, name))
        for glob in module.imports.get("*", ()):
            sources = self._named_by(module, glob)
            if not sources or any(
                self._may_have(source, name, seen) for source in sources if (source, name) not in seen
            ):
                return True
        return False

    def _behind_imports(self, module: _Mod, name: str, user: _Mod, seen: _Seen) -> list[str]:
        """Return the files of an item that an outer module imports for itself, which inner ones can see."""
        if (module, name) in seen or module not in user.lineage():
            return []
        seen.add((module, name))
        found: list[str] = []
        for imported in _imports_to_follow(module, name, user):
            for source, rest in self._walk(module, imported.value.split("::"), True):
                further = self._behind_imports(source, rest[0] if rest else name, user, seen)
                found += further or ([source.file] if source.file and imported.name != "*" else [])
        return found

    def _walk(self, user: _Mod, segments: Sequence[str], is_use: bool) -> list[_PathEnd]:
        """Follow a path for as long as it names modules. There is no end if it leaves the workspace."""
        head, *rest = segments
        if head == "crate":
            starts = [user.root]
        elif head in ("self", "super"):
            starts, rest = [user], list(segments)
        elif head:
            starts = self._start(user, head, is_use)
        else:
            starts = self._start(user, rest.pop(0), is_use, absolute=True) if rest else []
        return [end for start in starts for end in self._descend(start, rest, user, is_use)]

    def _descend(self, module: _Mod, rest: Sequence[str], user: _Mod, is_use: bool) -> list[_PathEnd]:
        if not rest or rest[0] == "*" or (len(rest) == 1 and not is_use):
            return [_PathEnd(module, rest)]
        name = rest[0]
        if name in ("self", "super"):
            inner = list(filter(None, [module if name == "self" else module.outer]))
        elif not (inner := self._submodules(module, name, user, is_last=len(rest) == 1)):
            return [_PathEnd(module, rest)]
        return _furthest([end for child in inner for end in self._descend(child, rest[1:], user, is_use)])

    def _submodules(self, module: _Mod, name: str, user: _Mod, is_last: bool) -> list[_Mod]:
        if is_last and _hides_module(module, name, user):
            return []
        if (found := self._member(module, name, user, set())) or name in module.imports:
            return found
        stray = self._modules.undeclared(module, name)
        return [stray] if stray else []

    def _start(self, user: _Mod, name: str, is_use: bool, absolute: bool = False) -> list[_Mod]:
        """Return the modules that the first segment of a path means."""
        package, root = self._packages.of(user.file or ""), user.root
        if package.edition_2015 and (is_use or absolute) and (found := self._member(root, name, user, set())):
            return found
        if not absolute and ((found := self._member(user, name, user, set())) or _hides_crate(user, name)):
            return found
        if ("extern", name) in root.declared_names and (found := self._member(root, name, user, set())):
            return found
        library = self._library(user, name, is_use)
        return [self._modules.of_file[library]] if library else []

    def _library(self, user: _Mod, name: str, is_use: bool) -> str | None:
        """Return the root file of the workspace's crate that a module knows by this name."""
        package, in_folder = self._packages.of(user.file or ""), self._packages.in_folder
        if name in package.dependencies:
            folder = package.dependencies[name]
            return None if folder is None else in_folder[folder].library
        if name == package.name:
            return package.library if package.library != user.root.file else None
        if not is_use or name in _STANDARD or "*" in user.imports:
            return None
        # The manifest is broken, or doesn't list the crate yet.
        libraries = [other.library for other in in_folder.values() if other.name == name]
        return libraries[0] if len(libraries) == 1 else None

    def _member(self, module: _Mod, name: str, user: _Mod, seen: _Seen) -> list[_Mod]:
        """Return the modules that a name means inside a module."""
        if children := module.children.get(name):
            return children
        if (module, name) in seen or ("item", name) in module.declared_names:
            return []
        seen.add((module, name))
        if imports := module.imports.get(name):
            return [source for imported in imports for source in self._named_by(module, imported)]
        return self._through_globs(module, name, user, seen)

    def _through_globs(self, module: _Mod, name: str, user: _Mod, seen: _Seen) -> list[_Mod]:
        found = []
        for glob in module.imports.get("*", ()):
            if glob.kind == "pub use" or module in user.lineage():
                for source in self._named_by(module, glob):
                    if source in module.lineage() or _is_public(source, name):
                        found += self._member(source, name, module, seen)
        return found

    def _named_by(self, module: _Mod, imported: Declaration) -> list[_Mod]:
        """Return the modules that an import names, and none if it names an item."""
        key = (module, imported.value)
        if key not in self._imported:
            self._imported[key] = []
            ends = self._walk(module, imported.value.split("::"), True)
            self._imported[key] = [end.module for end in ends if not end.rest]
        return self._imported[key]


def _imports_to_follow(module: _Mod, name: str, user: _Mod) -> Iterator[Declaration]:
    """Yield the imports of a name, or else the globs, that are shortcuts and no part of an interface."""
    for imported in module.imports.get(name if name in module.imports else "*", []):
        is_shortcut = imported.kind == "use" or (imported.kind == "pub use" and module.outer is None)
        if is_shortcut and (imported.name == "*" or module.file != user.file):
            yield imported


def _furthest(ends: list[_PathEnd]) -> list[_PathEnd]:
    """Keep the ends that got furthest: of the modules that `cfg` chooses among, only some may have a path."""
    fewest = min((len(end.rest) for end in ends), default=0)
    return [end for end in ends if len(end.rest) == fewest]


def _hides_crate(user: _Mod, name: str) -> bool:
    """Return whether an import takes a crate's name. `use log::log;` brings a macro, and does not."""
    return any(imported.value.lstrip(":").split("::")[0] != name for imported in user.imports.get(name, ()))


def _is_public(module: _Mod, name: str) -> bool:
    return not module.declared_names & {("private", name), ("use", name), ("test use", name)}


def _hides_module(module: _Mod, name: str, user: _Mod) -> bool:
    """Return whether the user gets an item instead of the private module of the same name.

    After `mod create; pub use create::create;`, outsiders who import `create` get the function.
    """
    has_twin = name in module.imports or ("item", name) in module.declared_names
    return has_twin and ("private", name) in module.declared_names and module not in user.lineage()


RESOLVER = ResolverSpec(create=RustResolver, place=_place)
