"""Resolves Elixir's module names: each leads to the file that defines exactly that module."""

import re
from collections.abc import Iterator, Sequence

from hexacore.languages.base.codebase import Codebase, join, located, nearest, nearness, parent, reachable
from hexacore.languages.base.imports import Declaration, Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec, SliceLayout, SlicePosition

_NOT_CONTEXTS = re.compile(r"(?:^|/)lib/(?:mix|[^/]+_web)/")
_TEST = re.compile(r"(?:^|/)test/|_test\.exs$")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_LOCAL_PATH = re.compile(r'\b(apps_path|path):\s*"([^"\n]+)"')


def _place(path: str, layout: SliceLayout) -> SlicePosition | None:
    """Place `billing.ex` beside `billing/` as its public module. Web code and Mix tasks are no slices."""
    if layout.is_default and _NOT_CONTEXTS.search(path):
        return None
    if path.endswith(".ex") and (found := layout.slice_at(path.removesuffix(".ex"))):
        return SlicePosition(found, public=True)
    return layout.locate(path)


class ElixirResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._links: dict[str, set[str]] = {parent(path): set() for path in codebase.named("mix.exs")}
        for project in self._links:
            for user, used in self._dependencies(project):
                self._links[user].add(used)
        self._project_of = {path: self._project(path) for path in codebase.declarations}
        self._files: dict[str, list[str]] = {}
        self._quoted: dict[str, list[tuple[str, Declaration]]] = {}
        for path, declarations in codebase.declarations.items():
            for declared in declarations:
                if declared.kind == "module":
                    self._files.setdefault(declared.name, []).append(path)
                else:
                    self._quoted.setdefault(declared.scope[0], []).append((path, declared))

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        projects = frozenset(reachable([self._project(path)], self._links.get))
        scopes = {reference.scope for reference in references}
        injected = {uses: self._injected(uses, path, projects) for uses in scopes}
        for reference in references:
            head, dot, rest = reference.name.partition(".")
            name = injected[reference.scope].get(head, head) + dot + rest
            if name.endswith("Router.Helpers") and name not in self._files:
                name = name.removesuffix(".Helpers")  # Phoenix makes it from the router.
            if target := self._file(name, path, projects):
                yield reference, target
            elif reference.kind == "module" and self._is_ours(name, path, projects):
                yield reference, None

    def _file(self, module: str, path: str, projects: frozenset[str]) -> str | None:
        files = [file for file in self._files.get(module, []) if self._sees(path, file, projects)]
        return max(files, key=lambda file: nearness(path, file), default=None)

    def _sees(self, path: str, file: str, projects: frozenset[str]) -> bool:
        """Return whether `path` can use `file`. Compiled code sees neither scripts nor test support."""
        return self._project_of[file] in projects and (_is_compiled(file) or not _is_compiled(path))

    def _is_ours(self, name: str, path: str, projects: frozenset[str]) -> bool:
        """Return whether a name lies under a module of the workspace, or under one of its Mix projects."""
        while name := name.rpartition(".")[0]:
            manifests = self._files.get(f"{name}.MixProject", [])
            if self._file(name, path, projects) or any(parent(file) in projects for file in manifests):
                return True
        return False

    def _injected(self, uses: Sequence[str], path: str, projects: frozenset[str]) -> dict[str, str]:
        """Return the aliases that the `__using__` macros of the workspace's modules leave in their caller."""
        aliases: dict[str, str] = {}
        waiting, seen = list(reversed(uses)), set(uses)
        while waiting:
            module, _, argument = waiting.pop().partition(":")
            for file, declared in self._quoted.get(module, []):
                # `use MyAppWeb, :controller` expands `controller/0`, with the help of private functions.
                is_expanded = declared.scope[1] in ("__using__", argument, "")
                if not is_expanded or file != self._file(module, path, projects):
                    continue
                if declared.kind == "alias":
                    aliases[declared.name] = declared.value
                elif declared.name not in seen:
                    seen.add(declared.name)
                    waiting.append(declared.name)
        return aliases

    def _project(self, path: str) -> str:
        return nearest(path, self._links) or ""

    def _dependencies(self, project: str) -> Iterator[tuple[str, str]]:
        """Yield each pair of a project and one that it uses, as far as this project's manifest says."""
        manifest = _COMMENT.sub("", self._codebase.read(join(project, "mix.exs")) or "")
        for key, local in _LOCAL_PATH.findall(manifest):
            folder = located(project, local)
            if key == "path":
                yield project, folder
                continue
            # The apps of an umbrella run together, so one reaches another even without declaring it.
            for app in (app for app in self._links if parent(app) == folder):
                yield from ((project, app), (app, project))
        if "in_umbrella:" in manifest:
            yield from ((project, app) for app in self._links if parent(app) == parent(project))


def _is_compiled(path: str) -> bool:
    return not (path.endswith(".exs") or _TEST.search(path))


RESOLVER = ResolverSpec(create=ElixirResolver, place=_place)
