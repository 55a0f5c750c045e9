"""Resolves Python's imports: modules are found from the folders that would be on `sys.path`."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from hexacore.languages.base.codebase import Codebase, ancestors, located, parent
from hexacore.languages.base.imports import Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec

_GENERATED = ("_pb2.py", "_pb2_grpc.py")

_PACKAGED = ("pyproject.toml", "setup.py", "setup.cfg")
_MARKERS = (*_PACKAGED, "requirements.txt", "manage.py", "Pipfile")
_ROOT_KEYS = (
    "setuptools.packages.find.where",
    "setuptools.package-dir.",
    "poetry.packages.from",
    "pdm.build.package-dir",
    "maturin.python-source",
    "uv.build-backend.module-root",
    "pytest.pythonpath",
    "pytest.ini_options.pythonpath",
)


def _under(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def _values(data: Any, keys: Sequence[str]) -> Iterator[str]:
    if isinstance(data, list):
        yield from (value for item in data for value in _values(item, keys))
    elif keys and isinstance(data, dict):
        yield from _values(data.get(keys[0]), keys[1:])
    elif not keys and isinstance(data, str):
        yield data


class PythonResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._files = codebase.files
        self._folders = {folder for path in codebase.declarations for folder in ancestors(path)}
        self._roots = cache(self._find_roots)
        self._roots_at = cache(self._find_roots_at)
        self._bases_of = cache(self._find_bases)

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        for reference in references:
            dotted = reference.name.lstrip(".")
            if level := len(reference.name) - len(dotted):
                bases = list(ancestors(path))[level - 1 : level]
            else:
                top, _, dotted = dotted.partition(".")
                if not (bases := self._bases_of(parent(path), top)):
                    continue
            modules = [_under(base, dotted.replace(".", "/")) for base in bases]
            for name in reference.scope or ("*",):
                if target := self._target(modules, name):
                    yield reference, target
                elif (level or self._is_ours(bases, path)) and not self._is_compiled(modules, name):
                    yield reference, None

    def _module(self, stem: str) -> str | None:
        for file in (_under(stem, "__init__.py"), stem + ".py"):
            if file in self._files:
                return file
        return None

    def _target(self, modules: list[str], name: str) -> str | None:
        """Return what `from module import name` leads to, for the first of these modules that has it."""
        for module in modules:
            inner = _under(module, name)
            # A folder with no __init__.py is a package too, but it loses to any real module.
            if target := self._module(inner) or self._folder(inner) or self._module(module):
                return target
            if name == "*" and module in self._folders:
                return f"{module}/"
        return None

    def _folder(self, path: str) -> str | None:
        return f"{path}/" if path in self._folders else None

    def _is_ours(self, bases: list[str], path: str) -> bool:
        # A plain folder may only share its name with an installed package.
        return any(self._module(base) or base in ancestors(path) for base in bases)

    def _is_compiled(self, modules: list[str], name: str) -> bool:
        return any(module in self._compiled or _under(module, name) in self._compiled for module in modules)

    @cached_property
    def _compiled(self) -> set[str]:
        found = (path for path in self._files if path.endswith((".pyi", ".pyx", ".so", ".pyd", ".c")))
        return {_under(parent(path), path.rpartition("/")[2].partition(".")[0]) for path in found}

    def _find_bases(self, folder: str, top: str) -> list[str]:
        """Return where a top-level name leads from this folder. A namespace package has several places."""
        portions = []
        for root in self._roots(folder):
            base = _under(root, top)
            if self._module(base):
                return [base]
            if base in self._folders:
                portions.append(base)
        return [] if top in sys.stdlib_module_names else self._bases_off_path(folder, top, portions)

    def _bases_off_path(self, folder: str, top: str, portions: list[str]) -> list[str]:
        """Look further for a name that the known roots have only as these `portions` of a namespace."""
        elsewhere = self._published.get(top, [])
        if portions:
            return portions + [base for base in elsewhere if not self._module(base)]
        if self._module("") and top == self._codebase.root_name:
            return [""]
        if inferred := self._inferred_base(folder, top):
            return [inferred]
        return elsewhere if len(elsewhere) == 1 or not any(map(self._module, elsewhere)) else []

    def _inferred_base(self, folder: str, top: str) -> str | None:
        """Guess a name's place from the importer's path: in backend/app/x.py, `app` is backend/app."""
        roots = self._roots(folder)
        for holder in reversed([folder, *ancestors(folder)]):
            if self._is_package(holder) or holder.rpartition("/")[2] == "slices":
                return None
            base = _under(holder, top)
            if f"{folder}/".startswith(f"{base}/"):
                return base
            # Beside a script, or beside the package that holds the file, just below a known root.
            if parent(holder) in roots and self._module(base):
                own = _under(holder, folder[len(holder) :].lstrip("/").partition("/")[0])
                if holder == folder or (self._is_package(own) and not self._has_manifest(folder)):
                    return base
        return None

    def _is_package(self, folder: str) -> bool:
        return bool(folder) and f"{folder}/__init__.py" in self._files

    def _has_manifest(self, folder: str) -> bool:
        holders = ancestors(f"{folder}/_")
        return any(_under(holder, name) in self._files for holder in holders for name in _MARKERS)

    def _find_roots(self, folder: str) -> list[str]:
        holders = (folder, *ancestors(folder))
        return [root for holder in holders for root in self._roots_at(holder)]

    def _find_roots_at(self, folder: str) -> list[str]:
        # Inside a package, setup.py is just a module.
        markers = ("pyproject.toml",) if self._is_package(folder) else _MARKERS
        if folder:
            is_project = any(f"{folder}/{name}" in self._files for name in markers)
        else:
            is_project = "__init__.py" not in self._files or any(name in self._files for name in _MARKERS)
        names = (*self._configured(folder), "src", ".") if is_project else ()
        return list(dict.fromkeys(located(folder, name) for name in names))

    def _configured(self, folder: str) -> list[str]:
        """Return the source folders that a project's pyproject.toml names."""
        tool = self._codebase.document(_under(folder, "pyproject.toml"), "source folders").get("tool")
        packages = _values(tool, ["hatch", "build", "targets", "wheel", "packages"])
        return [
            *(value for key in _ROOT_KEYS for value in _values(tool, key.split("."))),
            *(parent(located("", package)) for package in packages),
        ]

    @cached_property
    def _published(self) -> dict[str, list[str]]:
        """The top-level packages of the workspace's installable projects, which can depend on each other."""
        projects = {parent(path) for name in _PACKAGED for path in self._codebase.named(name)}
        roots = {root for project in projects for root in self._roots_at(project)}
        found: dict[str, list[str]] = {}
        for folder in sorted(self._folders):
            holder, _, name = folder.rpartition("/")
            is_sample = not {"tests", "test", "fixtures", "examples", "docs"}.isdisjoint(folder.split("/"))
            if holder in roots and folder not in roots and name and not is_sample:
                found.setdefault(name, []).append(folder)
        return found


RESOLVER = ResolverSpec(create=PythonResolver, generated_endings=_GENERATED, needs_declarations=False)
