"""Ruby: a constant leads to the file that defines it, and a `require` to the file that it loads."""

from collections.abc import Iterator, Sequence
from functools import cache

from hexacore.languages.base.codebase import Codebase, ancestors, join, nearness, parent, shared_start
from hexacore.languages.base.imports import Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec, SliceLayout, SlicePosition
from hexacore.languages.ruby.constants import Constants, Definition, Name
from hexacore.languages.ruby.gems import Projects, is_test, plain, with_suffix

_GENERATED = ("db/schema.rb", "_pb.rb")
MAX_ALIASES = 8


def place(path: str, layout: SliceLayout) -> SlicePosition | None:
    """`billing.rb` beside `billing/` defines the slice's namespace, so it is its public module."""
    if path.endswith(".rb") and (found := layout.slice_at(path.removesuffix(".rb"))):
        return SlicePosition(found, public=True)
    return layout.locate(path)


class Program:
    """All that can be loaded together with a file."""

    def __init__(self, constants: Constants, foreign: frozenset[str], libraries: list[str]) -> None:
        self.constants, self.foreign, self.libraries = constants, foreign, libraries
        # A namespace is opened by many files and used by many, so each list is made once.
        self.sources = cache(self._sources)
        self.homes = cache(self._homes)

    def _sources(self, name: Name) -> list[Definition]:
        """The definitions that a constant may come from: not those that only reopen it."""
        definitions = self.constants.definitions.get(name, [])
        if plain(name[0]) in self.foreign:
            definitions = [item for item in definitions if _is_new(name, item)]
        return [item for item in definitions if item.kind != "namespace" or _named_after(name, item)]

    def _homes(self, name: Name) -> list[str]:
        """For a namespace that no file is named after: its folders, or else the only file that opens it."""
        opening = [item.path for item in self.constants.definitions.get(name, [])]
        files = {*self.constants.implied.get(name, []), *opening}
        files = {file for file in files if not is_test(file)} or files
        folders = {folder: _matching(name, folder) for file in files for folder in ancestors(file)}
        if best := max(folders.values(), default=0):
            return sorted(f"{folder}/" for folder, count in folders.items() if count == best)
        return list(files) if len(files) == 1 and opening else []


class RubyResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._projects = Projects(codebase)
        self._project_of = {path: self._projects.of(path) for path in codebase.declarations}
        self._programs: dict[tuple[frozenset[str], bool], Program] = {}
        self._subfolders: dict[str, list[str]] = {}
        for folder in sorted(codebase.folders):
            self._subfolders.setdefault(parent(folder), []).append(folder)

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        program = self._program(path)
        known: dict[Reference, list[str | None]] = {}
        for reference in references:
            if (key := reference._replace(line=0)) not in known:
                find = self._constant if reference.kind in ("constant", "superclass") else self._required
                known[key] = list(find(reference, path, program))
            yield from ((reference, target) for target in known[key])

    def _program(self, path: str) -> Program:
        projects, with_tests = key = self._projects.visible[self._projects.of(path)], is_test(path)
        if key not in self._programs:
            files = {
                file: declarations
                for file, declarations in self._codebase.declarations.items()
                if self._project_of[file] in projects and (with_tests or not is_test(file))
            }
            foreign = self._projects.foreign_names(projects)
            self._programs[key] = Program(Constants(files), foreign, self._projects.libraries(projects))
        return self._programs[key]

    def _required(self, reference: Reference, path: str, program: Program) -> Iterator[str | None]:
        name, project, files = reference.name, self._projects.of(path), self._codebase.files
        if reference.kind != "load_path":
            target = join(parent(path) if reference.kind == "relative" else project, name)
            if with_suffix(target) in files:
                yield with_suffix(target)
            elif target not in files and not target.startswith(("../", "/")):
                yield None
            return
        folders = [join(project, "lib"), *program.libraries]
        if is_test(path):
            folders += [join(folder, tests) for folder in ancestors(path) for tests in ("spec", "test")]
        if "/" in name and plain(name.partition("/")[0]) not in program.foreign:
            # Rails puts every folder of `app` on the load path. A single word is likelier to be a gem.
            folders += self._subfolders.get(join(project, "app"), [])
        candidates = (with_suffix(join(folder, name)) for folder in folders)
        if found := next((file for file in candidates if file in files), None):
            yield found

    def _constant(self, reference: Reference, path: str, program: Program) -> Iterator[str | None]:
        constants, scope = program.constants, reference.scope
        if reference.kind == "superclass":
            name, rest = constants.find(reference.name, scope[:-1], defining=scope[-1])
        else:
            name, rest = constants.find(reference.name, scope)
        name, rest = _through_aliases(name, rest, path, constants)
        if not name:
            return
        foreign = plain(name[0]) in program.foreign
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

    def _definition(self, name: Name, path: str, program: Program) -> Definition | None:
        """Of all the files that open a constant, the one that it comes from."""

        def rank(item: Definition) -> tuple[object, ...]:
            own = item.path == path
            return (
                own and (item.kind == "constant" or bool(item.value)),
                own or not is_test(item.path),
                self._project_of[item.path] in self._projects.loaded[self._projects.of(path)],
                _named_after(name, item),
                item.kind != "namespace",
                bool(item.value),
                *nearness(path, item.path),
            )

        return max(program.sources(name), key=rank, default=None)


def _through_aliases(name: Name, rest: Name, path: str, constants: Constants) -> tuple[Name, Name]:
    """Follow `Short = Long::Name` to reach `Short::Member`. A class renamed elsewhere is an export."""
    for _ in range(MAX_ALIASES):
        aliases = (d for d in constants.definitions.get(name, []) if d.kind == "constant" and d.value)
        if not rest or (alias := next(aliases, None)) is None:
            break
        original, missing = constants.find(alias.value, alias.scope, defining=name[-1])
        is_class = any(item.kind == "class" for item in constants.definitions.get(original, []))
        if missing or (is_class and alias.path != path):
            break
        name, rest = constants.descend(original, rest)
    return name, rest


def _matching(name: Name, path: str) -> int:
    """How many closing segments of a path spell the constant, as Zeitwerk names things."""
    segments = [plain(segment) for segment in reversed(path.split("/"))]
    return shared_start(segments, [plain(segment) for segment in reversed(name)])


def _named_after(name: Name, definition: Definition) -> int:
    return _matching(name, definition.path.removesuffix(".rb"))


def _is_new(name: Name, definition: Definition) -> bool:
    """Under a name that Ruby or a gem has too: the project's own constant, and not a patch to theirs."""
    if definition.kind == "constant" or definition.value:
        return True
    patches = ("initializers", "core_ext", "ext", "extensions", "patches", "monkey_patches")
    folders = definition.path.split("/")[:-1]
    if not _named_after(name, definition) or any(folder in patches for folder in folders):
        return False
    return len(name) > 1 or "app" in folders


RESOLVER = ResolverSpec(create=RubyResolver, generated_endings=_GENERATED, place=place)
