"""Resolves Dart's URIs: relative ones, and `package:` ones by each package's pubspec."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

from hexacore.languages.base.codebase import Codebase, ancestors, join, located, parent
from hexacore.languages.base.imports import Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec
from hexacore.parsers.structured import table

_GENERATORS = ("g", "freezed", "gr", "gen", "mocks", "chopper", "mapper", "pb", "pbenum", "pbgrpc", "pbjson")
_GENERATED = tuple(f".{mark}.dart" for mark in _GENERATORS)
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:")


class _Pubspec(NamedTuple):
    name: str
    dependencies: dict[str, str | None]
    """The folder of each one that is given by `path`, and None for those that are downloaded."""
    linked: bool
    """In a pub workspace or under melos, where a member stands in for the published package of its name."""


class DartResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._packages = {parent(path): self._package(path) for path in codebase.named("pubspec.yaml")}
        self._folders_named: dict[str, list[str]] = {}
        for folder, package in self._packages.items():
            self._folders_named.setdefault(package.name, []).append(folder)

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        home = self._home(path)
        for reference in references:
            target = self._target(unquote(reference.name), path, home)
            if target is None or target.startswith("../"):
                continue
            if target in self._codebase.files:
                yield reference, target
            elif not target.endswith(_GENERATED):
                yield reference, None
            elif parent(target) != parent(path) and parent(target) in self._codebase.folders:
                # Generated files are often not committed, but their folder still says whose they are.
                yield reference, f"{parent(target)}/"

    def _home(self, path: str) -> str:
        """Return the folder of the file's package; without a pubspec, the one that holds its `lib`."""
        folders = list(ancestors(path))
        with_lib = (folder for folder in reversed(folders) if join(folder, "lib") in self._codebase.folders)
        return next((folder for folder in folders if folder in self._packages), next(with_lib, ""))

    def _target(self, uri: str, path: str, home: str) -> str | None:
        if uri.startswith("package:"):
            name, _, rest = uri.removeprefix("package:").partition("/")
            folder = self._folder_of(name, rest, home)
            return None if folder is None else join(folder, "lib", rest.lstrip("/"))
        if _SCHEME.match(uri):
            return None
        lib = join(home, "lib")
        if path.startswith(f"{lib}/"):
            # A library's own URI is `package:name/…`, so `/` and any surplus `..` stop at `lib`.
            return lib + join(parent(path).removeprefix(lib) or "/", uri)
        return join(parent(path), uri)

    def _folder_of(self, name: str, rest: str, home: str) -> str | None:
        """Return the folder of the package that `package:name/rest` means, or None if it is downloaded."""
        package = self._packages.get(home, _Pubspec("", {}, False))
        if name == package.name:
            return home
        if (folder := package.dependencies.get(name)) is not None:
            return folder
        if name in package.dependencies and not package.linked:
            return None
        if members := self._folders_named.get(name):
            return _closest(members, home)
        # With no name to go by, only a path with folders is particular enough to be taken for our own.
        is_own = not package.name and "/" in rest and join(home, "lib", rest) in self._codebase.files
        return home if is_own else None

    def _package(self, path: str) -> _Pubspec:
        folder, pubspec = parent(path), self._codebase.document(path, "packages")
        overrides = self._codebase.document(join(folder, "pubspec_overrides.yaml"), "packages")
        dependencies: dict[str, str | None] = {}
        for section in (
            *(table(pubspec, key) for key in ("dev_dependencies", "dependencies", "dependency_overrides")),
            table(overrides, "dependency_overrides"),
        ):
            for name, source in section.items():
                local = table(source).get("path")
                is_relative = isinstance(local, str) and not PureWindowsPath(local).anchor
                dependencies[name] = located(folder, str(local)) if is_relative else None
        melos = any(join(above, "melos.yaml") in self._codebase.files for above in ancestors(path))
        linked = melos or "workspace" in pubspec or pubspec.get("resolution") == "workspace"
        return _Pubspec(str(pubspec.get("name") or ""), dependencies, linked)


def _closest(members: list[str], home: str) -> str:
    above = (f"{folder}/" if folder else "" for folder in ancestors(f"{home}/"))
    return next(member for start in above for member in members if member.startswith(start))


RESOLVER = ResolverSpec(create=DartResolver, generated_endings=_GENERATED, needs_declarations=False)
