"""Rust: a path depends on the last module that it names.

An item that a module re-exports belongs to that module, as with any public module. A module that is
re-exported is followed to where it is, and so is an item that is only privately imported, or that the
root of the same crate re-exports.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hexacore.languages.base.codebase import Codebase, join, parent
from hexacore.languages.base.imports import Declaration, Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec, SliceLayout, SlicePosition
from hexacore.languages.rust.modules import Module, Modules
from hexacore.languages.rust.packages import CargoPackages

_STANDARD = ("std", "core", "alloc", "proc_macro", "test")

_Seen = set[tuple[Module, str]]
"""The lookups made so far, since imports can lead in a circle."""


class _End(NamedTuple):
    module: Module
    rest: Sequence[str]
    """The segments that are not modules."""


def place(path: str, layout: SliceLayout) -> SlicePosition | None:
    """`orders.rs` beside `orders/` is the same as `orders/mod.rs`."""
    located, owner = layout.locate(path), layout.slice_at(path.removesuffix(".rs"))
    return (
        SlicePosition(owner, public=True) if owner and not (located and located.slice == owner) else located
    )


class RustResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._files = codebase.files
        self._packages = CargoPackages(codebase)
        self._modules = Modules(codebase, self._packages)
        self._imported: dict[tuple[Module, str], list[Module]] = {}
        # Imports can lead in a circle, so they are settled here, in one order.
        for module in self._modules.every():
            for imported in (one for some in module.imports.values() for one in some):
                self._named_by(module, imported)

    def is_test(self, path: str) -> bool:
        return self._modules.of_file[path].test

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        for reference in references:
            module = self._modules.at(path, reference.scope)
            for target in self._targets(path, module, reference):
                yield reference._replace(test=reference.test or module.test), target

    def _targets(self, path: str, module: Module, reference: Reference) -> Iterator[str | None]:
        name, kind = reference.name, reference.kind
        if kind == "mod":
            yield from [child.file for child in module.children.get(name, ())] or [None]
        elif kind == "include":
            if (file := join(parent(path), name)) in self._files:
                yield file
        elif name in module.imports and kind != "use":
            return
        elif kind == "macro":
            yield from [one.macros[name] for one in module.lineage() if name in one.macros][:1]
        elif kind == "name":
            yield from self._behind_imports(module, name, module, set())
        else:
            segments = name.split("::")
            for end in self._walk(module, segments, kind == "use"):
                # `use a::b; b::f()` says no more than the import did.
                imported = segments[0] in module.imports and segments[0] not in module.children
                if kind == "use" or not imported or len(end.rest) < len(segments) - 1:
                    yield from self._files_at(end, module)

    def _files_at(self, end: _End, user: Module) -> list[str | None]:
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

    def _may_have(self, module: Module, name: str, seen: _Seen) -> bool:
        if name in module.imports or module.marks & {("item", name), ("open", "")}:
            return True
        seen.add((module, name))
        for glob in module.imports.get("*", ()):
            sources = self._named_by(module, glob)
            if not sources or any(
                self._may_have(one, name, seen) for one in sources if (one, name) not in seen
            ):
                return True
        return False

    def _behind_imports(self, module: Module, name: str, user: Module, seen: _Seen) -> list[str]:
        """The files of an item that an outer module imports for itself, and inner ones can therefore see."""
        if (module, name) in seen or module not in user.lineage():
            return []
        seen.add((module, name))
        found: list[str] = []
        for one in module.imports.get(name if name in module.imports else "*", []):
            is_shortcut = one.kind == "use" or (one.kind == "pub use" and module.outer is None)
            if is_shortcut and (one.name == "*" or module.file != user.file):
                for source, rest in self._walk(module, one.value.split("::"), True):
                    further = self._behind_imports(source, rest[0] if rest else name, user, seen)
                    found += further or ([source.file] if source.file and one.name != "*" else [])
        return found

    def _walk(self, user: Module, segments: Sequence[str], is_use: bool) -> list[_End]:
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

    def _descend(self, module: Module, rest: Sequence[str], user: Module, is_use: bool) -> list[_End]:
        if not rest or rest[0] == "*" or (len(rest) == 1 and not is_use):
            return [_End(module, rest)]
        name = rest[0]
        if name in ("self", "super"):
            inner = [one for one in [module if name == "self" else module.outer] if one]
        elif len(rest) == 1 and _hides_module(module, name, user):
            return [_End(module, rest)]
        elif not (inner := self._member(module, name, user, set())):
            stray = None if name in module.imports else self._modules.undeclared(module, name)
            if stray is None:
                return [_End(module, rest)]
            inner = [stray]
        ends = [end for one in inner for end in self._descend(one, rest[1:], user, is_use)]
        # Of the modules that `cfg` chooses among, only some may have the rest of the path.
        return [end for end in ends if len(end.rest) == min(len(one.rest) for one in ends)]

    def _start(self, user: Module, name: str, is_use: bool, absolute: bool = False) -> list[Module]:
        package = self._packages.of(user.file or "")
        root = user.root
        if package.edition_2015 and (is_use or absolute) and (found := self._member(root, name, user, set())):
            return found
        if not absolute:
            if found := self._member(user, name, user, set()):
                return found
            # `use log::log;` brings a macro, and leaves the name of the crate as it was.
            if any(one.value.lstrip(":").split("::")[0] != name for one in user.imports.get(name, ())):
                return []
        if ("extern", name) in root.marks and (found := self._member(root, name, user, set())):
            return found
        if name in package.dependencies:
            folder = package.dependencies[name]
            libraries = [] if folder is None else [self._packages.in_folder[folder].library]
        elif name == package.name and package.library != root.file:
            libraries = [package.library]
        elif is_use and name not in _STANDARD and "*" not in user.imports:
            # The manifest is broken, or doesn't list the crate yet.
            libraries = [one.library for one in self._packages.in_folder.values() if one.name == name]
            libraries = libraries if len(libraries) == 1 and name != package.name else []
        else:
            libraries = []
        return [self._modules.of_file[file] for file in libraries if file]

    def _member(self, module: Module, name: str, user: Module, seen: _Seen) -> list[Module]:
        """The modules that a name means inside a module."""
        if children := module.children.get(name):
            return children
        if (module, name) in seen or ("item", name) in module.marks:
            return []
        seen.add((module, name))
        imports = module.imports.get(name, ())
        found = [source for one in imports for source in self._named_by(module, one)]
        for glob in () if imports else module.imports.get("*", ()):
            if glob.kind == "pub use" or module in user.lineage():
                for source in self._named_by(module, glob):
                    if source in module.lineage() or _is_public(source, name):
                        found += self._member(source, name, module, seen)
        return found

    def _named_by(self, module: Module, imported: Declaration) -> list[Module]:
        key = (module, imported.value)
        if key not in self._imported:
            self._imported[key] = []
            ends = self._walk(module, imported.value.split("::"), True)
            self._imported[key] = [end.module for end in ends if not end.rest]
        return self._imported[key]


def _is_public(module: Module, name: str) -> bool:
    return not module.marks & {("private", name), ("use", name), ("test use", name)}


def _hides_module(module: Module, name: str, user: Module) -> bool:
    """After `mod create; pub use create::create;`, outsiders who import `create` get the function."""
    has_twin = name in module.imports or ("item", name) in module.marks
    return has_twin and ("private", name) in module.marks and module not in user.lineage()


RESOLVER = ResolverSpec(create=RustResolver, place=place, folder_module="mod")
