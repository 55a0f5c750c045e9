"""Resolves C# names, from the inside out: in each enclosing type and namespace, and its usings.

What a file takes through one of its own usings counts at that using. Any other type counts where it is
first named, and a qualified name wherever it is written.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple
from xml.etree.ElementTree import Element

from hexacore.languages.base.codebase import Codebase, ancestors, join, nearest, nearness, parent, reachable
from hexacore.languages.base.imports import Declaration, Reference, qualified
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec
from hexacore.languages.csharp.msbuild import SOURCE_ITEMS, MsBuildFile, is_enabled
from hexacore.models.audit import USUAL_LAYERS

_GENERATED = (".g.cs", ".g.i.cs", ".generated.cs", ".Generated.cs", ".Designer.cs", ".designer.cs")
_PLATFORM = ("System", "Microsoft")
_DIRECTIVES = ("using", "static", "alias")
_LIBRARY_WORDS = frozenset({"Async", "By", "If", "Or", "To", "Try"})
_LAYER_FILES = {f"{word}.cs" for layer, aliases in USUAL_LAYERS.items() for word in (layer, *aliases)}

_SHARED_BUILD_FILES = ("Directory.Build.props", "Directory.Build.targets")
# Of the SDK's implicit usings, those in which projects declare extension methods of their own.
_IMPLICIT = ("System", "System.Collections.Generic", "System.Linq", "System.Net.Http")
_HOSTING_PARTS = ("Configuration", "DependencyInjection", "Hosting", "Logging")
_HOSTED = [f"Microsoft.Extensions.{name}" for name in _HOSTING_PARTS]
_WEB = [f"Microsoft.AspNetCore.{name}" for name in ("Builder", "Http", "Routing")]
_IMPLICIT_BY_SDK = {"Microsoft.NET.Sdk.Worker": _HOSTED, "Microsoft.NET.Sdk.Web": _HOSTED + _WEB}
_OWN_FOLDER = re.compile(r"\$\(MSBuildThisFileDirectory\)/?")


@dataclass
class _ProjectScope:
    """What the code of one project can see."""

    references: set[str] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)
    usings: list[Declaration] = field(default_factory=list)
    """The global ones, from its code and its project files."""
    is_open: bool = False
    """Only MSBuild could tell all that it references."""
    has_contracts: bool = False
    """The build generates clients, in the namespaces of the services that they call."""


class _ProjectScopes:
    """Every project in the codebase, by its folder. Files outside all projects form one, at the root."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._parsed: dict[str, MsBuildFile] = {}
        manifests = codebase.named("*.csproj")
        self.in_folder = {parent(path): _ProjectScope() for path in manifests}
        self.in_folder.setdefault("", _ProjectScope(is_open=True))
        for path in manifests:
            self._read(path)
        links = {folder: project.references for folder, project in self.in_folder.items()}
        self.reach = {folder: frozenset(reachable([folder], links.get)) for folder in links}

    def of(self, path: str) -> str:
        return nearest(path, self.in_folder) or ""

    def _read(self, path: str) -> None:
        project = self.in_folder[parent(path)]
        shared = (join(folder, name) for folder in ancestors(path) for name in _SHARED_BUILD_FILES)
        files = [*(file for file in shared if file in self._codebase.files), path]
        for file in files:
            for item, include in self._parse(file).includes():
                self._add_item(path, file, item, include)
        project.is_open |= path in self._codebase.problems
        project.usings += [Declaration(name, "using") for name in self._implicit_usings(files)]

    def _implicit_usings(self, files: list[str]) -> tuple[str, ...]:
        """Return the namespaces that the SDK brings in. The project's own file is the last of `files`."""
        roots = [self._parse(file).root for file in files]
        switches = [switch.text or "" for root in roots for switch in root.iter("ImplicitUsings")]
        if not (switches and is_enabled(switches[-1])):
            return ()
        return (*_IMPLICIT, *_IMPLICIT_BY_SDK.get(roots[-1].get("Sdk", ""), ()))

    def _add_item(self, path: str, file: str, item: Element, include: str) -> None:
        """Add an item of `file`, which is the project file `path` or one that it shares with others."""
        project = self.in_folder[parent(path)]
        applies = file == path or not self._parse(file).has_conditional_items
        if item.tag in SOURCE_ITEMS:
            base = parent(file if _OWN_FOLDER.match(include) else path)
            target = join(base, _OWN_FOLDER.sub("", include))
            if applies and target in self._codebase.files:
                project.references.add(self.of(target))
            elif item.tag == "ProjectReference" or ".." in include:
                project.is_open = True
        elif item.tag in ("PackageReference", "GlobalPackageReference"):
            project.packages.add(include)
        elif item.tag in ("Protobuf", "OpenApiReference"):
            project.has_contracts = True
        elif item.tag == "Using" and applies:
            project.usings.append(_global_using(item, include))

    def _parse(self, path: str) -> MsBuildFile:
        if path not in self._parsed:
            try:
                self._parsed[path] = MsBuildFile(self._codebase.read(path) or "")
            except ValueError as error:
                self._codebase.problems[path] = f"not valid XML ({error}), so its references are not known"
                self._parsed[path] = MsBuildFile()
        return self._parsed[path]


def _global_using(item: Element, name: str) -> Declaration:
    if alias := item.get("Alias"):
        return Declaration(name, "alias", alias)
    return Declaration(name, "static" if item.get("Static", "").lower() == "true" else "using")


def _outwards(name: str) -> Iterator[str]:
    """Yield A.B, then A, then the empty name."""
    yield name
    while name:
        yield (name := name.rpartition(".")[0])


class _SymbolTable:
    """Where each namespace, type and extension method is declared, and which of them a file can see.

    In its methods, `spelled` means that the file has written the namespace out.
    """

    def __init__(self, codebase: Codebase) -> None:
        self.projects = projects = _ProjectScopes(codebase)
        self.project_of = {path: projects.of(path) for path in codebase.declarations}
        self.statics: set[str] = set()
        """The names of all static members, since a type may inherit another's."""
        self.extensions: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        """From a namespace and a method to each file and the type that is extended there."""
        self._types: dict[str, list[str]] = defaultdict(list)
        self._file_types: set[tuple[str, str]] = set()
        self._programs: dict[str, str] = {}
        self.files_in: dict[str, list[str]] = defaultdict(list)
        self._projects_in: dict[str, set[str]] = defaultdict(set)
        self._projects_below: dict[str, set[str]] = defaultdict(set)
        self._roots: dict[str, Counter[str]] = defaultdict(Counter)
        for path, declarations in codebase.declarations.items():
            for declared in declarations:
                self._declare(path, declared)
        self.main_roots = self._main_roots()
        self._packages = {name for project in projects.in_folder.values() for name in project.packages}
        self._borrowed_roots = {*_PLATFORM, *(name.partition(".")[0] for name in self._packages)}

    def _declare(self, path: str, declared: Declaration) -> None:
        name, kind, value, scope = declared
        project = self.project_of[path]
        if kind == "namespace":
            self.files_in[name].append(path)
            self._projects_in[name].add(project)
            self._roots[project][name.partition(".")[0]] += 1
            for namespace in _outwards(name):
                self._projects_below[namespace].add(project)
        elif kind == "type":
            self._types[qualified(scope[0], name)].append(path)
            self.statics.update(value.split())
        elif kind == "file type":
            self._file_types.add((path, qualified(scope[0], name)))
        elif kind == "program":
            self._programs[project] = path
        elif kind == "extension":
            self.extensions[scope[0], name].append((path, value))
        else:
            self.projects.in_folder[project].usings.append(declared)

    def _main_roots(self) -> set[str]:
        """Return the commonest first segment of the namespaces of each project, and of all together."""
        of_projects = {counts.most_common(1)[0][0] for counts in self._roots.values()} - set(_PLATFORM)
        return of_projects | {root for root, _ in sum(self._roots.values(), Counter[str]()).most_common(1)}

    def is_borrowed(self, namespace: str) -> bool:
        """Return whether a namespace is a library's. Projects put their extension methods in those too."""
        root = namespace.partition(".")[0]
        return root in self._borrowed_roots and root not in self.main_roots

    def is_expected(self, name: str) -> bool:
        """Return whether a name that was not found should be the workspace's own."""
        root = name.partition(".")[0]
        is_packaged = not self._packages.isdisjoint(_outwards(name))
        return root in self.main_roots and root not in _PLATFORM and not is_packaged

    def has_namespace(self, name: str, path: str, spelled: bool) -> bool:
        projects = self._projects_below.get(name)
        return bool(projects and (spelled or self._is_open(path) or projects & self._reach(path)))

    def files_of(self, holder: str, name: str, path: str, spelled: bool) -> list[str]:
        """Return the files of a type: several if it is partial."""
        full = qualified(holder, name)
        if (path, full) in self._file_types:
            return [path]
        if full == "Program" and (program := self._programs.get(self.project_of[path])):
            return [program]
        files = self._types.get(full, ())
        return [path] if path in files else self.visible(files, holder, path, spelled)

    def visible(self, files: Sequence[str], namespace: str, path: str, spelled: bool) -> list[str]:
        """Return those of a namespace's files that `path` can see, all of one project."""
        if not files:
            return []
        reach, own = self._reach(path), self.project_of[path]
        found = [file for file in files if self.project_of[file] in reach]
        if not found and self._sees_unreferenced(namespace, path, spelled):
            found = list(files)
        best = max(found, key=lambda file: (self.project_of[file] == own, nearness(path, file)), default=path)
        return [file for file in found if self.project_of[file] == self.project_of[best]]

    def _sees_unreferenced(self, namespace: str, path: str, spelled: bool) -> bool:
        # A namespace that only an unreferenced project has comes from there, as a package or a DLL.
        is_elsewhere = spelled and not self._projects_in.get(namespace, set()) & self._reach(path)
        is_elsewhere &= not self.projects.in_folder[self.project_of[path]].has_contracts
        return (is_elsewhere and not self.is_borrowed(namespace)) or bool(namespace and self._is_open(path))

    def _reach(self, path: str) -> frozenset[str]:
        return self.projects.reach[self.project_of[path]]

    def _is_open(self, path: str) -> bool:
        return self.projects.in_folder[self.project_of[path]].is_open


class _Symbol(NamedTuple):
    name: str
    files: Sequence[str] = ()
    """Empty for a namespace."""
    through: Reference | None = None
    """The file's own using that made it visible."""


class _Using(NamedTuple):
    kind: str
    alias: str
    meaning: _Symbol | None
    written: Reference | None
    """None for a global using, which another file has."""


class CSharpResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._symbols = _SymbolTable(codebase)

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        return _FileLookup(self._symbols, path).resolve(references)


class _FileLookup:
    """Looks up the names of one file."""

    def __init__(self, symbols: _SymbolTable, path: str) -> None:
        self._symbols, self._path = symbols, path
        self._usings: dict[str, list[_Using]] = defaultdict(list)

    def resolve(self, references: Sequence[Reference]) -> Resolved:
        directives = self._read_usings(references)
        taken: dict[Reference, list[str]] = defaultdict(list)
        counted: set[str] = set()
        for reference, symbol in self._symbols_used(references):
            if symbol.through:
                taken[symbol.through] += symbol.files
                continue
            head, dot, _ = reference.name.partition(".")
            is_qualified = bool(dot) and symbol.name.rpartition(".")[2] != head
            yield from ((reference, file) for file in symbol.files if is_qualified or file not in counted)
            counted.update(symbol.files)
        for using, meaning in directives:
            yield from ((using, target) for target in self._imported(using, meaning, taken[using]))

    def _symbols_used(self, references: Sequence[Reference]) -> Iterator[tuple[Reference, _Symbol]]:
        mentioned = {part.partition("`")[0] for reference in references for part in reference.name.split(".")}
        for reference in references:
            if reference.kind in _DIRECTIVES:
                continue
            is_call = reference.kind == "call"
            if symbol := self._extension(reference, mentioned) if is_call else self._type(reference):
                yield reference, symbol

    def _read_usings(self, references: Sequence[Reference]) -> list[tuple[Reference, _Symbol | None]]:
        """Record the usings of each namespace, and return the file's own with their meanings.

        A using is looked up without those beside it, but with those of the namespaces around it.
        """
        project = self._symbols.projects.in_folder[self._symbols.project_of[self._path]]
        own = [reference for reference in references if reference.kind in _DIRECTIVES]
        meanings: list[tuple[Reference, _Symbol | None]] = []
        for level in sorted({"", *(using.scope[0] for using in own)}, key=lambda name: (len(name), name)):
            here = [(using, self._whole(using.name, level)) for using in own if using.scope[0] == level]
            usings = [_Using(using.kind, using.scope[1], meaning, using) for using, meaning in here]
            for name, kind, alias, _ in () if level else project.usings:
                usings.append(_Using(kind, alias, self._whole(name, ""), None))
            self._usings[level] = usings
            meanings += here
        return meanings

    def _whole(self, name: str, namespace: str) -> _Symbol | None:
        """Return the type that a name leads to, or the namespace that it names in full."""
        symbol, rest = self._follow(name.split("."), (namespace, ""))
        return symbol if symbol and (symbol.files or not rest) else None

    def _type(self, reference: Reference) -> _Symbol | None:
        for suffix in ("Attribute", "") if reference.kind == "attribute" else ("",):
            *head, last = reference.name.split(".")
            name, mark, arity = last.partition("`")
            symbol, rest = self._follow([*head, name + suffix + mark + arity], reference.scope)
            if symbol and symbol.files:
                # `User.Claims` is an inherited property, whatever classes are called User.
                is_bare = reference.kind == "value" and len(rest) == len(head) > 0
                return None if is_bare and rest[0].partition("`")[0] not in self._symbols.statics else symbol
        return None

    def _follow(self, parts: list[str], scope: Sequence[str]) -> tuple[_Symbol | None, list[str]]:
        """Return the first type that a name reaches, or else the last namespace, and the parts left over."""
        head, *rest = parts
        symbol = _Symbol("") if head == "global::" else self._look_up(head, scope, bool(rest))
        while symbol and rest and not symbol.files:
            if not (inner := self._member(symbol.name, rest[0], spelled=True)):
                break
            symbol, rest = inner, rest[1:]
        return symbol, rest

    def _member(self, holder: str, name: str, spelled: bool) -> _Symbol | None:
        full = qualified(holder, name)
        files = self._symbols.files_of(holder, name, self._path, spelled)
        is_known = files or self._symbols.has_namespace(full, self._path, spelled)
        return _Symbol(full, files) if is_known else None

    def _look_up(self, name: str, scope: Sequence[str], is_prefix: bool) -> _Symbol | None:
        namespace, types = scope
        for holder in _outwards(qualified(namespace, types) if types else namespace):
            if found := self._member(holder, name, spelled=False):
                return found
            usings = self._usings.get(holder, ())
            for using in usings:
                if using.alias == name:
                    return using.meaning and using.meaning._replace(through=using.written)
            if found := self._through_usings(name, usings):
                return found
        return _Symbol(name) if self._symbols.has_namespace(name, self._path, is_prefix) else None

    def _through_usings(self, name: str, usings: Sequence[_Using]) -> _Symbol | None:
        # A type of a referenced project goes before one of any other.
        for spelled, using in product((False, True), usings):
            if using.meaning and using.kind != "alias":
                found = self._member(using.meaning.name, name, spelled and using.kind == "using")
                if found and found.files:
                    return found._replace(through=using.written)
        return None

    def _open_namespaces(self, innermost: str) -> Iterator[tuple[str, Reference | None]]:
        """Yield the namespaces whose extension methods are in scope, each with the file's using for it."""
        for level in _outwards(innermost):
            yield level, None
            for using in self._usings.get(level, ()):
                if using.kind == "using" and using.meaning:
                    yield using.meaning.name, using.written

    def _extension(self, call: Reference, mentioned: set[str]) -> _Symbol | None:
        """Return the extension method that a call means.

        The receiver's type is not known, so the file must name the extended type, or the name be rare.
        """
        for namespace, written in self._open_namespaces(call.scope[0]):
            methods = self._symbols.extensions.get((namespace, call.name), ())
            is_sure = _is_rare(call.name, namespace) or (written and not self._symbols.is_borrowed(namespace))
            files = [file for file, receiver in methods if is_sure or receiver in mentioned]
            if files := self._symbols.visible(files, namespace, self._path, bool(written)):
                return _Symbol("", files, written) if written or len(set(files)) == 1 else None
        return None

    def _imported(self, using: Reference, meaning: _Symbol | None, taken: list[str]) -> Sequence[str | None]:
        """Return the targets of a using, through which the `taken` files are used.

        A namespace leads to its folder; or to files, where the folder would say too little about the place.
        """
        if meaning is None:
            return [None] if self._symbols.is_expected(using.name.removeprefix("global::.")) else []
        if meaning.files:
            return meaning.files
        if taken:
            return [f"{parent(file)}/" if _stands_for(meaning.name, file) else file for file in taken]
        return [] if self._symbols.is_borrowed(meaning.name) else self._home_of(meaning.name)

    def _home_of(self, namespace: str) -> list[str]:
        declaring = self._symbols.files_in.get(namespace, ())
        files = self._symbols.visible(declaring, namespace, self._path, spelled=True)
        if folders := {parent(file) for file in files if _stands_for(namespace, file)}:
            return [f"{min(folders, key=lambda folder: (folder.count('/'), folder))}/"]
        if not files or namespace.partition(".")[0] not in self._symbols.main_roots:
            return []
        return files if len(files) == 1 else [f"{posixpath.commonpath([*map(parent, files)])}/"]


def _is_rare(method: str, namespace: str) -> bool:
    """Return whether no library is likely to have the name: AddOrders in Shop.Orders, but not AddRange."""
    words = re.findall(r"[A-Z][^A-Z]*", method)
    is_long = len(words) > 2 and _LIBRARY_WORDS.isdisjoint(words)
    return is_long or not set(words[1:]).isdisjoint(namespace.split("."))


def _stands_for(namespace: str, file: str) -> bool:
    """Return whether the file's folder is named after the namespace, and the file's own name is no layer."""
    folder, _, name = file.lower().rpartition("/")
    last = namespace.rpartition(".")[2].lower()
    return f"/{folder}".endswith((f"/{last}", f".{last}")) and name not in _LAYER_FILES


RESOLVER = ResolverSpec(create=CSharpResolver, generated_endings=_GENERATED)
