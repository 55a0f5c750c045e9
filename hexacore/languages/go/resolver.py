"""Resolves Go's imports: an import path is a module's path and a folder in it."""

import re
from collections.abc import Sequence
from functools import cache

from hexacore.languages.base.codebase import Codebase, ancestors, join, located, nearest, parent
from hexacore.languages.base.imports import Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec

_GENERATED = (".pb.go", ".pb.gw.go")
_MODULE = re.compile(r'^[ \t]*module\s*\(?\s*["`]?([^\s"`()]+)', re.MULTILINE)
_REPLACE = re.compile(
    r'^[ \t]*(?:replace\s+)?"?([^\s"]+)"?(?:\s+v\S+)?\s*=>\s*("\.[^"\n]*|\.\S*)', re.MULTILINE
)
_REQUIRE = re.compile(r'^[ \t]*(?:require\s+)?"?([^\s"]+)"?\s+v\d\S*[ \t]*$', re.MULTILINE)


class GoResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._packages = set(map(parent, codebase.declarations))
        self._texts = {
            path: re.sub(r"//.*", "", codebase.read(path) or "")
            for path in (*codebase.named("go.mod"), *codebase.named("go.work"))
        }
        self._modules: dict[str, str] = {}
        for path in codebase.named("go.mod"):
            if name := _MODULE.search(self._texts[path]):
                self._modules[parent(path)] = name[1]
            elif "testdata/" not in path and self._texts[path].strip():
                codebase.problems[path] = "it has no `module` line, so its packages are not known"
        self._view = cache(self._find_view)

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        own = nearest(path, self._modules)
        for reference in references:
            if (folder := self._folder(reference.name, path, own)) is not None:
                yield reference, f"{folder}/" if folder in self._packages else None

    def _folder(self, name: str, path: str, own: str | None) -> str | None:
        """Return the folder that an import means in a file of the `own` module, or None for a third party."""
        if name.startswith("."):
            return join(parent(path), name)
        modules = self._view(own)
        if module := nearest(f"{name}/", modules):
            root = modules[module]
            return None if root is None else join(root, name[len(module) + 1 :])
        return self._find_internal(path, name) if own is None else None

    def _find_internal(self, path: str, name: str) -> str | None:
        """Find a package without a go.mod, if it is `internal`: no one else's can be imported."""
        _, found, inner = name.partition("/internal/")
        folders = (join(folder, "internal", inner) for folder in ancestors(path) if found)
        return next((folder for folder in folders if folder in self._packages), None)

    def _find_view(self, own: str | None) -> dict[str, str | None]:
        """Return the folder of each module that a module can see, or None for one that is downloaded."""
        manifest = "" if own is None else join(own, "go.mod")
        modules: dict[str, str | None] = dict.fromkeys(_REQUIRE.findall(self._texts.get(manifest, "")))
        # A fixture may stand in for a real module.
        modules |= {name: folder for folder, name in self._modules.items() if "testdata/" not in f"{folder}/"}
        if own is not None:
            for file in (manifest, *(join(folder, "go.work") for folder in ancestors(manifest))):
                for name, target in _REPLACE.findall(self._texts.get(file, "")):
                    folder = located(parent(file), target.removeprefix('"'))
                    modules[name] = folder if folder in self._modules else None
            modules[self._modules[own]] = own
        return modules


RESOLVER = ResolverSpec(create=GoResolver, generated_endings=_GENERATED, needs_declarations=False)
