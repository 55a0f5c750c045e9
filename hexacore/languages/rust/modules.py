"""The tree of modules of each crate, grown from its root file by the `mod` declarations."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from hexacore.languages.base.codebase import Codebase, ancestors, join, parent
from hexacore.languages.base.imports import Declaration
from hexacore.languages.rust.packages import CargoPackages


@dataclass(eq=False)
class Module:
    file: str | None
    """None for a folder that has no module file."""
    folder: str
    """Where the files of its submodules are."""
    outer: "Module | None" = None
    inline: bool = False
    test: bool = False
    children: "dict[str, list[Module]]" = field(default_factory=dict)
    """A name has several modules when `cfg` chooses among them, and none when the file is missing."""
    imports: dict[str, list[Declaration]] = field(default_factory=dict)
    marks: set[tuple[str, str]] = field(default_factory=set)
    """The kind and the name of each declaration."""
    macros: dict[str, str] = field(default_factory=dict)
    """The `macro_rules!` that are in scope here and below, with their files."""
    exported: dict[str, str] = field(default_factory=dict)
    lifts_macros: bool = False

    def lineage(self) -> "Iterator[Module]":
        module: Module | None = self
        while module:
            yield module
            module = module.outer

    @property
    def root(self) -> "Module":
        return [*self.lineage()][-1]


class Modules:
    def __init__(self, codebase: Codebase, packages: CargoPackages) -> None:
        self._codebase, self._packages = codebase, packages
        self.of_file: dict[str, Module] = {}
        self._inline: dict[tuple[str, tuple[str, ...]], Module] = {}
        self._of_folder: dict[str, Module] = {}
        self._waiting: deque[tuple[str, Module]] = deque()
        every = packages.in_folder.values()
        roots = [one.library for one in every] + [root for one in every for root in one.roots]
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

    def every(self) -> list[Module]:
        return [*self.of_file.values(), *self._inline.values()]

    def at(self, path: str, scope: tuple[str, ...]) -> Module:
        return self._inline.get((path, scope)) or self.of_file[path]

    def undeclared(self, module: Module, name: str) -> Module | None:
        """The submodule that the files suggest, where a macro declares it or nobody has yet."""
        found = self._of_folder.get(join(module.folder, name))
        return found if found and found.outer else None

    def _add(self, path: str, folder: str, outer: Module | None, test: bool = False) -> Module:
        if path not in self.of_file:
            module = self.of_file[path] = Module(path, folder, outer, test=test)
            self._of_folder.setdefault(folder, module)
            self._waiting.append((path, module))
        return self.of_file[path]

    def _adopt(self, path: str) -> None:
        """A file that no `mod` reaches still has the place that its path gives it."""
        folder = parent(path) if path.rpartition("/")[2] == "mod.rs" else path.removesuffix(".rs")
        outer = self._holder(parent(folder), self._packages.folder_of(path))
        self._add(path, folder, outer, outer.test)
        self._grow()

    def _holder(self, folder: str, top: str | None) -> Module:
        if folder not in self._of_folder:
            tops = (one for one in (folder, *ancestors(folder)) if one.rpartition("/")[2] == "src")
            is_root = folder in ("", top, next(tops, None))
            outer = None if is_root else self._holder(parent(folder), top)
            self._of_folder[folder] = Module(None, folder, outer, test=bool(outer and outer.test))
        return self._of_folder[folder]

    def _grow(self) -> None:
        while self._waiting:
            path, top = self._waiting.popleft()
            declarations = self._codebase.declarations.get(path, ())
            marked = {(one.kind, one.name, one.scope) for one in declarations}
            for one in declarations:
                module = self._inline.get((path, one.scope), top)
                module.marks.add((one.kind, one.name))
                if one.kind in ("mod", "inline"):
                    test = module.test or ("test", one.name, one.scope) in marked
                    children = module.children.setdefault(one.name, [])
                    if child := self._child(path, module, one, test):
                        child.lifts_macros |= ("macro_use", one.name, one.scope) in marked
                        children.append(child)
                elif one.kind.endswith("use") and one.kind != "macro_use":
                    module.imports.setdefault(one.name, []).append(one)
                elif one.kind in ("macro", "export"):
                    _define_macro(path, module, one)
                elif (one.kind, one.name) == ("test", ""):
                    module.test = True

    def _child(self, path: str, module: Module, declared: Declaration, test: bool) -> Module | None:
        usual = join(module.folder, declared.name)
        chosen = join(module.folder if module.inline else parent(path), declared.value)
        if declared.kind == "inline":
            child = Module(path, chosen if declared.value else usual, module, inline=True, test=test)
            self._of_folder.setdefault(child.folder, child)
            return self._inline.setdefault((path, (*declared.scope, declared.name)), child)
        for file in [chosen] if declared.value else [f"{usual}.rs", f"{usual}/mod.rs"]:
            if file in self._codebase.files:
                return self._add(file, parent(file) if declared.value else usual, module, test)
        return None


def _define_macro(path: str, module: Module, declared: Declaration) -> None:
    if declared.kind == "export":
        module.root.exported.setdefault(declared.name, path)
    for holder in module.lineage():
        holder.macros.setdefault(declared.name, path)
        if not holder.lifts_macros:
            break
