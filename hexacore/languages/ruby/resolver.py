"""Resolves Ruby's constants to the files that define them, and its `require`s to the files that they load."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from hexacore.languages.base.codebase import (
    Codebase,
    ancestors,
    join,
    located,
    nearest,
    nearness,
    parent,
    reachable,
    shared_start,
)
from hexacore.languages.base.imports import Declaration, Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec, SliceLayout, SlicePosition

_GENERATED = ("db/schema.rb", "_pb.rb")
# The bundled stack's `tests`. `CONVENTIONS.collected` would leave out helpers such as those in spec/support.
_TEST = re.compile(r"(?:^|/)(?:spec|test)/|_(?:spec|test)\.rb$")
_MAX_ALIASES = 8
_DEFINING = ("class", "module", "namespace", "constant")
# Each other folder of `app` is a root from which Rails loads constants by their file names.
_NOT_ROOTS = "views|assets|javascript|admin|overrides|decorators"
_AUTOLOADED = re.compile(rf"(?:^|/)app/(?!(?:{_NOT_ROOTS})/)[^/]+/(?:concerns/)?([\w/]+)\.rb$")

# For Gemfiles and gemspecs.
_COMMENT = re.compile(r"^=begin.*?^=end|(?:^|\s)#[^\n]*", re.MULTILINE | re.DOTALL)
_LOCAL_PATH = re.compile(r"""\bpath(?::|\s*=>)?[\s(]*["']([^"'\n]+)["']""")
_GEM = re.compile(r"""(?:\bgem|\.add_\w*dependency)[\s(]+["']([\w.-]+)["']""")
_LOCKED_GEM = re.compile(r"^ {4}([\w.-]+) \(", re.MULTILINE)

# The top-level constants that Ruby and Rails define.
_BUILT_IN = """
    Array Base64 BasicObject Benchmark BigDecimal CGI CSV Class Comparable Complex Data Date DateTime Digest
    Dir ERB Encoding Enumerable Enumerator Errno Exception FalseClass File FileUtils Float Gem Hash IO IPAddr
    Integer JSON Kernel Logger Marshal Math Method Module Monitor Net NilClass Numeric Object OpenSSL
    OpenStruct Pathname Proc Process Psych Queue Rack Rake Random Range Rational Regexp SecureRandom Set
    Signal Singleton Socket StandardError String StringIO Struct Symbol Tempfile Thread Time Timeout TrueClass
    URI YAML Zlib
    AbstractController ActionCable ActionController ActionDispatch ActionMailer ActionView ActiveJob
    ActiveModel ActiveRecord ActiveStorage ActiveSupport Arel Rails
"""

_FullName = tuple[str, ...]
"""A constant's full name, in segments. The empty one is Object."""
_WrittenScope = tuple[str, ...]
"""The enclosing classes and modules as they are written, outermost first."""
_Lineage = Callable[[_FullName], list[_FullName]]


def _is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def _folded(name: str) -> str:
    """Return a form that is equal for a constant and its file: `HTMLParser` and `html_parser`."""
    return name.replace("_", "").lower()


def _with_suffix(path: str) -> str:
    return path if path.endswith(".rb") else f"{path}.rb"


class _GemProjects:
    """The Ruby projects of a workspace: which of them load which, and the names that belong to gems.

    A project is a folder with a Gemfile. Files under none belong to the workspace's root.
    """

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        gemfiles = codebase.named("gems.rb") + codebase.named("Gemfile")
        self._gemfiles = {parent(path): path for path in gemfiles}
        self._gemspecs = codebase.named("*.gemspec")
        self._loads: dict[str, set[str]] = {folder: set() for folder in ("", *self._gemfiles)}
        for project, loaded in (*self._gem_links(), *self._require_links()):
            self._loads[project].add(loaded)
        self.loaded = {project: reachable([project], self._loads.get) for project in self._loads}
        """For each project, itself and all that it loads."""
        self.visible = {
            project: frozenset().union(*(group for group in self.loaded.values() if project in group))
            for project in self.loaded
        }
        """Constants are global, so an engine also sees the application that loads it, and its siblings."""

    def of(self, path: str) -> str:
        return nearest(path, self._gemfiles) or ""

    def libraries(self, projects: frozenset[str]) -> list[str]:
        """Return the `lib` folders of these projects and of the gems inside them."""
        gems = {parent(path) for path in self._gemspecs if self.of(path) in projects}
        return sorted(join(folder, "lib") for folder in projects | gems)

    def foreign_names(self, projects: frozenset[str]) -> frozenset[str]:
        """Return the top-level constants of Ruby and of these projects' gems, in their folded form."""
        gems = self._gems(projects)
        own = {path.rpartition("/")[2].removesuffix(".gemspec") for path in self._gemspecs}
        names = {name for gem in gems - own for name in (gem.partition("-")[0], gem.replace("-", ""))}
        names -= {gem.partition("-")[0] for gem in own}
        foreign = set(map(_folded, (*names, *_BUILT_IN.split())))
        libraries = {join(parent(path), "lib") for path in self._gemspecs}
        entries = (path.rpartition("/") for path in self._codebase.declarations)
        own_names = {_folded(name.removesuffix(".rb")) for folder, _, name in entries if folder in libraries}
        return frozenset(foreign - own_names)

    def _gems(self, projects: frozenset[str]) -> set[str]:
        gems: set[str] = set()
        for path in (*self._gemfiles.values(), *self._gemspecs):
            if self.of(path) in projects:
                lock = self._codebase.read(join(parent(path), "Gemfile.lock")) or ""
                gems.update(_GEM.findall(self._code(path)), _LOCKED_GEM.findall(lock))
        return gems

    def _code(self, path: str) -> str:
        return _COMMENT.sub("", self._codebase.read(path) or "")

    def _gem_links(self) -> Iterator[tuple[str, str]]:
        """Yield each project with one that it loads as a gem."""
        for project, gemfile in self._gemfiles.items():
            for local in _LOCAL_PATH.findall(self._code(gemfile)):
                folder = located(project, local)
                inside = (self.of(path) for path in self._gemspecs if path.startswith(f"{folder}/"))
                yield from ((project, loaded) for loaded in (folder, *inside) if loaded in self._loads)
        for gem in map(parent, self._gemspecs):
            if gem and (host := self.of(gem)) in self._gemfiles:
                yield host, self.of(f"{gem}/")

    def _require_links(self) -> Iterator[tuple[str, str]]:
        """Yield each project with one from which it requires a file."""
        for path, declarations in self._codebase.declarations.items():
            for name, kind, *_ in declarations:
                if kind in ("relative", "project"):
                    target = _with_suffix(join(parent(path) if kind == "relative" else self.of(path), name))
                    if target in self._codebase.files:
                        yield self.of(path), self.of(target)


class _ConstantSource(NamedTuple):
    path: str
    kind: str
    value: str = ""
    """The superclass, or the constant that this is another name for."""
    scope: _WrittenScope = ()


class _ConstantTable:
    """The constants of a program, and Ruby's way of looking one up."""

    def __init__(self, files: Mapping[str, Sequence[Declaration]]) -> None:
        self.definitions: dict[_FullName, list[_ConstantSource]] = {}
        self.implied: dict[_FullName, list[str]] = {}
        """For each namespace, the files that define something in it. Zeitwerk needs no more than a folder."""
        self.mixins: dict[_FullName, list[Declaration]] = {}
        self._parents_of = cache(self._find_parents)
        declared = [(path, item) for path, items in files.items() for item in items]
        # What `class A::B` means inside a module depends on where `A` is, so the plain ones go first.
        declared.sort(key=lambda pair: sum("::" in name for name in (*pair[1].scope, pair[1].name)[1:]))
        for path, item in declared:
            if item.kind in _DEFINING:
                self._define(path, item)
        for path, items in files.items():
            if not items:
                self._define_by_file_name(path)
        for _, item in declared:
            if item.kind == "mixin":
                self.mixins.setdefault(self.nesting(item.scope)[-1], []).append(item)

    def _define_by_file_name(self, path: str) -> None:
        """Define what Zeitwerk expects of a file in which no definition can be seen."""
        if match := _AUTOLOADED.search(path):
            name = tuple("".join(map(str.capitalize, part.split("_"))) for part in match[1].split("/"))
            if name not in self.definitions:
                self._define(path, Declaration("::".join(name), "class"))

    def _define(self, path: str, item: Declaration) -> None:
        name = self.nesting((*item.scope, item.name))[-1]
        self.definitions.setdefault(name, []).append(_ConstantSource(path, item.kind, item.value, item.scope))
        for length in range(1, len(name)):
            self.implied.setdefault(name[:length], []).append(path)

    def _exists(self, name: _FullName) -> bool:
        return name in self.definitions or name in self.implied

    def nesting(self, scope: _WrittenScope) -> list[_FullName]:
        """Return Object, then the full name of each enclosing body. In `class A::B`, `A` is none."""
        names: list[_FullName] = [()]
        for written in scope:
            head, *rest = written.split("::")
            if not head:
                names.append(tuple(rest))
            elif not rest:
                names.append((*names[-1], head))
            else:
                outer = next((name for name in reversed(names) if self._exists((*name, head))), ())
                names.append((*outer, head, *rest))
        return names

    def find(
        self, written: str, scope: _WrittenScope, defining: str = "", ancestors: _Lineage | None = None
    ) -> tuple[_FullName, _FullName]:
        """Return the longest start of a constant path that is known, and the segments that are left.

        What is being defined does not exist yet: `class User < User` inherits from an outer one.
        """
        ancestors = ancestors or self._ancestors
        head, *rest = written.split("::")
        nesting = self.nesting(scope)
        if not head:
            head, *rest = rest
            nesting = [()]
        unborn = self.nesting((*scope, defining))[-1] if defining else None
        owners = (*nesting[:0:-1], *ancestors(nesting[-1]), *ancestors(()))
        candidates = ((*owner, head) for owner in owners)
        found = next((name for name in candidates if name != unborn and self._exists(name)), None)
        return self.descend(found, tuple(rest), ancestors) if found else ((), (head, *rest))

    def descend(
        self, name: _FullName, rest: _FullName, ancestors: _Lineage | None = None
    ) -> tuple[_FullName, _FullName]:
        while rest:
            members = ((*owner, rest[0]) for owner in (ancestors or self._ancestors)(name))
            member = next(filter(self._exists, members), None)
            if member is None:
                break
            name, rest = member, rest[1:]
        return name, rest

    def _ancestors(self, name: _FullName) -> list[_FullName]:
        """Return the class or module itself, then its mixins and superclasses, as far as they are known."""
        found: dict[_FullName, None] = {}
        waiting = [name]
        while waiting:
            if (current := waiting.pop()) not in found:
                found[current] = None
                waiting += reversed(self._parents_of(current))
        return list(found)

    def _find_parents(self, name: _FullName) -> list[_FullName]:
        written = [(item.name, item.scope, "") for item in reversed(self.mixins.get(name, []))]
        for definition in self.definitions.get(name, []):
            if definition.value and definition.kind != "constant":
                written.append((definition.value, definition.scope, "::" + "::".join(name)))
        # Parents are found by lexical scope alone, which cannot go round in a circle.
        found = (self.find(*parent, lambda owner: [owner]) for parent in written)
        return [parent for parent, rest in found if not rest]


def _place(path: str, layout: SliceLayout) -> SlicePosition | None:
    """Place `billing.rb` beside `billing/` as its public module, since it defines the slice's namespace."""
    if path.endswith(".rb") and (found := layout.slice_at(path.removesuffix(".rb"))):
        return SlicePosition(found, public=True)
    return layout.locate(path)


class _RubyProgram:
    """All that can be loaded together with a file."""

    def __init__(self, constants: _ConstantTable, foreign: frozenset[str], libraries: list[str]) -> None:
        self.constants, self.foreign, self.libraries = constants, foreign, libraries
        # A namespace is opened by many files and used by many, so each list is made once.
        self.sources = cache(self._sources)
        self.homes = cache(self._homes)

    def _sources(self, name: _FullName) -> list[_ConstantSource]:
        """Return the definitions that a constant may come from: not those that only reopen it."""
        definitions = self.constants.definitions.get(name, [])
        if _folded(name[0]) in self.foreign:
            definitions = [item for item in definitions if _is_new(name, item)]
        return [item for item in definitions if item.kind != "namespace" or _named_after(name, item)]

    def _homes(self, name: _FullName) -> list[str]:
        """Return the folders of a namespace that no file is named after, or else the only file opening it."""
        opening = [item.path for item in self.constants.definitions.get(name, [])]
        files = {*self.constants.implied.get(name, []), *opening}
        files = {file for file in files if not _is_test(file)} or files
        folders = {folder: _matching(name, folder) for file in files for folder in ancestors(file)}
        if best := max(folders.values(), default=0):
            return sorted(f"{folder}/" for folder, count in folders.items() if count == best)
        return list(files) if len(files) == 1 and opening else []


class RubyResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._projects = _GemProjects(codebase)
        self._project_of = {path: self._projects.of(path) for path in codebase.declarations}
        self._program = cache(self._load_program)
        self._subfolders: dict[str, list[str]] = {}
        for folder in sorted(codebase.folders):
            self._subfolders.setdefault(parent(folder), []).append(folder)

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        program = self._program(self._projects.visible[self._projects.of(path)], _is_test(path))
        known: dict[Reference, list[str | None]] = {}
        for reference in references:
            if (key := reference._replace(line=0)) not in known:
                known[key] = list(self._targets(reference, path, program))
            yield from ((reference, target) for target in known[key])

    def _load_program(self, projects: frozenset[str], with_tests: bool) -> _RubyProgram:
        files = {
            file: declarations
            for file, declarations in self._codebase.declarations.items()
            if self._project_of[file] in projects and (with_tests or not _is_test(file))
        }
        foreign = self._projects.foreign_names(projects)
        return _RubyProgram(_ConstantTable(files), foreign, self._projects.libraries(projects))

    def _targets(self, reference: Reference, path: str, program: _RubyProgram) -> Iterable[str | None]:
        if reference.kind in ("constant", "superclass"):
            return self._constant(reference, path, program)
        if reference.kind == "load_path":
            return self._on_load_path(reference.name, path, program)
        base = parent(path) if reference.kind == "relative" else self._projects.of(path)
        target = join(base, reference.name)
        if _with_suffix(target) in self._codebase.files:
            return [_with_suffix(target)]
        return [] if target in self._codebase.files or target.startswith(("../", "/")) else [None]

    def _on_load_path(self, name: str, path: str, program: _RubyProgram) -> Iterator[str]:
        project, files = self._projects.of(path), self._codebase.files
        folders = [join(project, "lib"), *program.libraries]
        if _is_test(path):
            folders += [join(folder, tests) for folder in ancestors(path) for tests in ("spec", "test")]
        if "/" in name and _folded(name.partition("/")[0]) not in program.foreign:
            # Rails puts every folder of `app` on the load path. A single word is likelier to be a gem.
            folders += self._subfolders.get(join(project, "app"), [])
        candidates = (_with_suffix(join(folder, name)) for folder in folders)
        if found := next((file for file in candidates if file in files), None):
            yield found

    def _constant(self, reference: Reference, path: str, program: _RubyProgram) -> Iterator[str | None]:
        constants, scope = program.constants, reference.scope
        if reference.kind == "superclass":
            name, rest = constants.find(reference.name, scope[:-1], defining=scope[-1])
        else:
            name, rest = constants.find(reference.name, scope)
        name, rest = _through_aliases(name, rest, path, constants)
        if not name:
            return
        foreign = _folded(name[0]) in program.foreign
        definition = self._definition(name, path, program)
        if rest:
            # A class may inherit constants from a gem, and a mixin may bring any.
            if definition and (definition.kind in ("class", "constant") or name in constants.mixins):
                if not foreign or len(name) > 1:
                    yield definition.path
            elif not foreign:
                yield None
        elif definition:
            yield definition.path
        elif not foreign and (homes := program.homes(name)):
            yield max(homes, key=lambda home: nearness(path, home))

    def _definition(self, name: _FullName, path: str, program: _RubyProgram) -> _ConstantSource | None:
        """Return, of all the definitions that open a constant, the one that it comes from."""

        def rank(item: _ConstantSource) -> tuple[object, ...]:
            own = item.path == path
            return (
                own and (item.kind == "constant" or bool(item.value)),
                own or not _is_test(item.path),
                self._project_of[item.path] in self._projects.loaded[self._projects.of(path)],
                _named_after(name, item),
                item.kind != "namespace",
                bool(item.value),
                *nearness(path, item.path),
            )

        return max(program.sources(name), key=rank, default=None)


def _through_aliases(
    name: _FullName, rest: _FullName, path: str, constants: _ConstantTable
) -> tuple[_FullName, _FullName]:
    """Follow `Short = Long::Name` to reach `Short::Member`. A class renamed elsewhere is an export."""
    for _ in range(_MAX_ALIASES):
        definitions = constants.definitions.get(name, [])
        aliases = (source for source in definitions if source.kind == "constant" and source.value)
        if not rest or (alias := next(aliases, None)) is None:
            break
        original, missing = constants.find(alias.value, alias.scope, defining=name[-1])
        is_class = any(item.kind == "class" for item in constants.definitions.get(original, []))
        if missing or (is_class and alias.path != path):
            break
        name, rest = constants.descend(original, rest)
    return name, rest


def _matching(name: _FullName, path: str) -> int:
    """Return how many closing segments of a path spell the constant, as Zeitwerk names things."""
    segments = [_folded(segment) for segment in reversed(path.split("/"))]
    return shared_start(segments, [_folded(segment) for segment in reversed(name)])


def _named_after(name: _FullName, definition: _ConstantSource) -> int:
    return _matching(name, definition.path.removesuffix(".rb"))


def _is_new(name: _FullName, definition: _ConstantSource) -> bool:
    """Return whether a name that Ruby or a gem has too is the project's own here, and no patch to theirs."""
    if definition.kind == "constant" or definition.value:
        return True
    patches = ("initializers", "core_ext", "ext", "extensions", "patches", "monkey_patches")
    folders = definition.path.split("/")[:-1]
    if not _named_after(name, definition) or any(folder in patches for folder in folders):
        return False
    return len(name) > 1 or "app" in folders


RESOLVER = ResolverSpec(create=RubyResolver, generated_endings=_GENERATED, place=_place)
