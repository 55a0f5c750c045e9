"""Which files a change can affect: it is followed backwards through imports and implicit dependencies."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from hexacore.audit.graph import ImportGraph
from hexacore.languages import all_languages
from hexacore.languages.base.codebase import ancestors, join, parent, reachable
from hexacore.languages.base.impact import ImplicitDeps
from hexacore.workspace.context import Context
from hexacore.workspace.disk import read_text

_FOR_PEOPLE = re.compile(r"(?i)(^|/)(docs?/|\.|(readme|change|licen[cs]e)[^/]*$)")


@dataclass(frozen=True)
class Impact:
    files: set[str]
    """The changed files, and all that uses them."""
    global_file: str | None
    """One of them that acts on code which doesn't import it, so that the graph is no guide."""


class ImpactGraph:
    """The import graph with the languages' implicit dependencies added.

    It holds generated and ignored files too, since a change passes through those as well. A node is a file,
    or a folder with a closing `/`.
    """

    def __init__(self, context: Context, graph: ImportGraph) -> None:
        self._context = context
        self.sources = graph.inventory.sources
        self._reports = graph.reports | graph.unjudged
        self._texts: dict[str, str] = {}

    def is_understood(self, path: str) -> bool:
        """Return whether the file's imports could be read."""
        return path in self._reports and self.sources[path].language is not None

    def implicit_deps(self, path: str) -> ImplicitDeps:
        """Return the implicit dependencies of a source file's language."""
        language = self.sources[path].language
        return all_languages()[language].impact if language else ImplicitDeps()

    def used_by(self, starts: Iterable[str]) -> set[str]:
        """Return these files, and all that they are seen to use."""
        return reachable(starts, self._uses)

    def impact(self, starts: Iterable[str], changed: Collection[str], documents: Collection[str]) -> Impact:
        """Return what the `changed` code and `documents` affect, among `starts` and all that those use."""
        users, may_use_anything = self._users(starts)
        seeds = {*changed, *self._readers(documents, users)}
        if any(path not in self._reports or not self._reports[path].test for path in changed):
            for path in may_use_anything:
                seeds.update(self._callers(path, users))
        for path in changed:
            seeds.update(self._former_users(path, users))
        found = reachable(seeds, lambda node: (*users.get(node, ()), *self._global_name_users(node, users)))
        files = {path for path in found if path in self.sources}
        return Impact(files, next(filter(self._acts_everywhere, sorted(files)), None))

    def _users(self, starts: Iterable[str]) -> tuple[dict[str, set[str]], set[str]]:
        """Return who uses each node that `starts` lead to, and the files among them that may use anything."""
        users: dict[str, set[str]] = {path: set() for path in starts}
        pending, may_use_anything = list(users), set()
        while pending:
            self._context.raise_if_stopped()
            node = pending.pop()
            if node in self.sources and self._is_never_built(node):
                continue
            if node in self.sources and self._may_use_anything(node):
                may_use_anything.add(node)
            for used in self._uses(node):
                if used not in users:
                    pending.append(used)
                users.setdefault(used, set()).add(node)
        return users, may_use_anything

    def _uses(self, node: str) -> Iterator[str]:
        if node.endswith("/"):
            yield from (path for path in self._in_folder[node.strip("/")] if not self._is_package_test(path))
        if node in self._reports:
            yield from (edge.target for edge in self._reports[node].edges)
            yield from self._implicit_uses(node)

    def _implicit_uses(self, path: str) -> Iterator[str]:
        deps = self.implicit_deps(path)
        if self._is_package_test(path):
            yield from self._in_folder[parent(path)]
        elif deps.folder_is_package:
            yield f"{parent(path)}/"
        names = deps.enclosing_files + (deps.enclosing_test_files if self._is_test_code(path) else ())
        above = (join(folder, name) for folder in ancestors(path) for name in names)
        yield from filter(self.sources.__contains__, above)
        if deps.modules_in_strings:
            for dotted in deps.modules_in_strings(self._text(path)):
                yield from self._modules_named(dotted)

    def _modules_named(self, dotted: str) -> list[str]:
        """Return the modules that the longest start of a dotted name may mean, as in `patch("a.b.send")`."""
        parts = dotted.split(".")
        starts = (".".join(parts[:end]) for end in range(len(parts), min(2, len(parts)) - 1, -1))
        return next(filter(None, map(self._by_dotted_name.get, starts)), [])

    def _readers(self, documents: Iterable[str], nodes: Iterable[str]) -> Iterator[str]:
        """Yield the files that name one of the documents, and so may read it."""
        patterns = {re.compile(way) for document in documents for way in _ways_to_name(document)}
        for node in nodes:
            names_one = any(pattern.search(self._text(node)) for pattern in patterns)
            if names_one and not self._is_never_built(node):
                yield node

    def _global_name_users(self, node: str, nodes: Iterable[str]) -> list[str]:
        pattern = self.implicit_deps(node).global_names if node in self.sources else None
        if pattern is None:
            return []
        return self._mentioning(set(map("".join, pattern.findall(self._text(node)))), nodes)

    def _callers(self, path: str, nodes: Iterable[str]) -> list[str]:
        """Return the files through which a file that may use anything is run, or else the file itself.

        A helper that starts a program matters to those who call it, not to all who import its package.
        """
        deps, text = self.implicit_deps(path), self._text(path)
        if not text or self._has_lost_imports(path):
            return [path]
        others = [node for node in nodes if node != path]
        if deps.program_fixtures and path.rpartition("/")[2] in deps.enclosing_test_files:
            # If no file asks for them, a plug-in may.
            return self._mentioning(deps.program_fixtures(text), others) or [path]
        if not deps.entry_names or self._reports[path].test:
            return [path]
        names = deps.entry_names(text)
        return [path] if names is None else self._mentioning(names, others)

    def _mentioning(self, names: set[str], nodes: Iterable[str]) -> list[str]:
        patterns = [re.compile(rf"{name}(?<!\w{name})\b") for name in names]
        return [node for node in nodes if any(pattern.search(self._text(node)) for pattern in patterns)]

    def _former_users(self, path: str, nodes: Iterable[str]) -> Iterator[str]:
        """Yield the files that refer to what a file is named after, if it no longer declares that.

        Their references now lead nowhere, so the graph has no edge for them.
        """
        if not self.implicit_deps(path).found_by_name:
            return
        stem = _folded(path.rpartition("/")[2].partition(".")[0])
        if any(stem in _words(declared.name) for declared in self._reports[path].scan.facts.declarations):
            return
        for user in filter(self._reports.__contains__, nodes):
            if any(stem in _words(reference.name) for reference in self._reports[user].scan.facts.references):
                yield user

    def _may_use_anything(self, path: str) -> bool:
        if not self.is_understood(path):
            return True
        deps, text = self.implicit_deps(path), self._text(path)
        return bool(
            self._has_lost_imports(path)
            or deps.loads_anything(text)
            or (self._is_test_code(path) and deps.starts_programs(text))
        )

    def _has_lost_imports(self, path: str) -> bool:
        imports_nothing = self.implicit_deps(path).imports_nothing
        return not all(imports_nothing(name) for _, name in self._reports[path].unresolved)

    def _is_never_built(self, path: str) -> bool:
        return bool(self.implicit_deps(path).never_built(self._text(path)))

    def _acts_everywhere(self, path: str) -> bool:
        deps = self.implicit_deps(path)
        in_project = path.removeprefix(f"{self.sources[path].project}/")
        return bool(deps.preloaded(in_project) or deps.acts_everywhere(self._text(path)))

    def _is_test_code(self, path: str) -> bool:
        """Widen `is_test_file` to any path with `test` in it, since a missed test gives a false green."""
        return self._reports[path].test or "test" in path.removeprefix(self.sources[path].project).lower()

    def _is_package_test(self, path: str) -> bool:
        """Return whether the file is a test in its package's folder, and so no part of what others import."""
        return self.implicit_deps(path).folder_is_package and self.sources[path].test

    def _text(self, node: str) -> str:
        if node not in self._texts:
            is_read = node in self._reports
            self._texts[node] = read_text(self._context.workspace.root / node) if is_read else ""
        return self._texts[node]

    @cached_property
    def _in_folder(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self.sources:
            files[parent(path)].append(path)
        return files

    @cached_property
    def _by_dotted_name(self) -> dict[str, list[str]]:
        """The modules by each ending of their paths, as where the import path starts is not known here."""
        modules = defaultdict(list)
        for path in self.sources:
            if (deps := self.implicit_deps(path)).modules_in_strings:
                folder, _, name = path.rpartition("/")
                parts = (folder if name in deps.enclosing_files else path.rpartition(".")[0]).split("/")
                for start in range(len(parts)):
                    modules[".".join(parts[start:])].append(path)
        return modules


def _ways_to_name(document: str) -> Iterator[str]:
    """Yield regular expressions for the ways in which code may name a document.

    One among the code, such as a prompt or a template, may be read by its folder or a computed name.
    """
    *folders, name = document.split("/")
    yield re.escape(name)
    stem, _, suffix = name.rpartition(".")
    if folders and stem and not _FOR_PEOPLE.search(document):
        yield rf"""[}}*"']\.{re.escape(suffix)}\b"""
        yield rf"""(?:["'/]|embed ){re.escape(folders[-1])}(?:/?["'\n]|/[*{{$])"""


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _words(name: str) -> list[str]:
    return re.split(r"\W+", _folded(name))
