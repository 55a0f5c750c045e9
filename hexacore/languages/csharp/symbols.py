"""Where each C# namespace, type and extension method is declared, and which of them a file can see."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from hexacore.languages.base.codebase import Codebase, nearness
from hexacore.languages.csharp.declarations import inside
from hexacore.languages.csharp.visibility import ProjectScopes

_PLATFORM = ("System", "Microsoft")


def outwards(name: str) -> Iterator[str]:
    """A.B, then A, then the empty name."""
    yield name
    while name:
        yield (name := name.rpartition(".")[0])


class Symbols:
    def __init__(self, codebase: Codebase) -> None:
        self.projects = projects = ProjectScopes(codebase)
        self.project_of = {path: projects.of(path) for path in codebase.declarations}
        self.statics: set[str] = set()
        """The names of all static members, since a type may inherit another's."""
        self.extensions: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        """From a namespace and a method to each file and the type that is extended there."""
        self._types: dict[str, list[str]] = defaultdict(list)
        self._file_types: set[tuple[str, str]] = set()
        self._programs: dict[str, str] = {}
        self._files_in: dict[str, list[str]] = defaultdict(list)
        self._projects_in: dict[str, set[str]] = defaultdict(set)
        self._projects_below: dict[str, set[str]] = defaultdict(set)
        roots: dict[str, Counter[str]] = defaultdict(Counter)
        for path, declarations in codebase.declarations.items():
            project = self.project_of[path]
            for one in declarations:
                if one.kind == "namespace":
                    self._files_in[one.name].append(path)
                    self._projects_in[one.name].add(project)
                    roots[project][one.name.partition(".")[0]] += 1
                    for namespace in outwards(one.name):
                        self._projects_below[namespace].add(project)
                elif one.kind == "type":
                    self._types[inside(one.scope[0], one.name)].append(path)
                    self.statics.update(one.value.split())
                elif one.kind == "file type":
                    self._file_types.add((path, inside(one.scope[0], one.name)))
                elif one.kind == "program":
                    self._programs[project] = path
                elif one.kind == "extension":
                    self.extensions[one.scope[0], one.name].append((path, one.value))
                else:
                    projects.in_folder[project].usings.append(one)
        self.main_roots = {counts.most_common(1)[0][0] for counts in roots.values()} - set(_PLATFORM)
        self.main_roots.update(root for root, _ in sum(roots.values(), Counter[str]()).most_common(1))
        self._packages = {name for project in projects.in_folder.values() for name in project.packages}
        self._borrowed_roots = {*_PLATFORM, *(name.partition(".")[0] for name in self._packages)}

    def is_borrowed(self, namespace: str) -> bool:
        """Projects put their extension methods in other people's namespaces."""
        root = namespace.partition(".")[0]
        return root in self._borrowed_roots and root not in self.main_roots

    def is_expected(self, name: str) -> bool:
        """Whether a name that was not found should be the workspace's own."""
        root = name.partition(".")[0]
        is_packaged = not self._packages.isdisjoint(outwards(name))
        return root in self.main_roots and root not in _PLATFORM and not is_packaged

    def has_namespace(self, name: str, path: str, spelled: bool) -> bool:
        projects = self._projects_below.get(name)
        return bool(projects and (spelled or self._is_open(path) or projects & self._reach(path)))

    def files_in(self, namespace: str, path: str) -> list[str]:
        return self.visible(self._files_in.get(namespace, ()), namespace, path, spelled=True)

    def files_of(self, holder: str, name: str, path: str, spelled: bool) -> list[str]:
        """The files of a type: several if it is partial."""
        full = inside(holder, name)
        if (path, full) in self._file_types:
            return [path]
        if full == "Program" and (program := self._programs.get(self.project_of[path])):
            return [program]
        files = self._types.get(full, ())
        return [path] if path in files else self.visible(files, holder, path, spelled)

    def visible(self, files: Sequence[str], namespace: str, path: str, spelled: bool) -> list[str]:
        """The files, of one project, that a file means. `spelled`: it has written the namespace out."""
        if not files:
            return []
        reach = self._reach(path)
        found = [file for file in files if self.project_of[file] in reach]
        if not found:
            # A namespace that only an unreferenced project has comes from there, as a package or a DLL.
            is_elsewhere = spelled and not self._projects_in.get(namespace, set()) & reach
            is_elsewhere &= not self.projects.in_folder[self.project_of[path]].has_contracts
            if (is_elsewhere and not self.is_borrowed(namespace)) or (namespace and self._is_open(path)):
                found = list(files)
        own = self.project_of[path]
        best = max(found, key=lambda file: (self.project_of[file] == own, nearness(path, file)), default=path)
        return [file for file in found if self.project_of[file] == self.project_of[best]]

    def _reach(self, path: str) -> frozenset[str]:
        return self.projects.reach[self.project_of[path]]

    def _is_open(self, path: str) -> bool:
        return self.projects.in_folder[self.project_of[path]].is_open
