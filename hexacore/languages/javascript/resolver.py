"""Resolves the specifiers of JavaScript and TypeScript, as the compiler, Node.js and the bundlers would."""

from collections.abc import Iterable, Iterator, Sequence

from hexacore.languages.base.codebase import Codebase, join, parent
from hexacore.languages.base.imports import Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec
from hexacore.languages.javascript.packages import NodePackages, split_name, substitute, with_sources
from hexacore.languages.javascript.tsconfig import TsConfigs
from hexacore.parsers.structured import table

_GENERATED = (
    *(".min.js", ".min.mjs", ".bundle.js", ".pnp.cjs", ".pnp.loader.mjs", "_pb.js", "_pb.ts", "_pb.d.ts"),
    *(".generated.ts", ".generated.tsx", ".generated.js", ".gen.ts"),
)

# No package can have such a name, so it is an alias that is set where the audit does not look.
_ALIASES = ("@/", "~/", "#", "$lib/", "/")
_TYPED = (".ts", ".tsx", ".mts", ".cts")
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")
_OTHER = (".d.ts", ".json", ".vue", ".svelte")
_COMPILED_FROM = {
    ".js": (".ts", ".tsx", ".js", ".jsx", ".d.ts"),
    ".jsx": (".tsx", ".ts", ".jsx"),
    ".mjs": (".mts", ".mjs", ".d.mts"),
    ".cjs": (".cts", ".cjs", ".d.cts"),
}
_PLATFORMS = (".ios", ".android", ".native", ".web", ".windows", ".macos")


class _FileFinder:
    """Finds the files that a path means, as an import spells it.

    `typed` is whether TypeScript does the importing; `platforms` have files beside the plain one.
    """

    def __init__(self, files: frozenset[str], *, typed: bool, platforms: Sequence[str]) -> None:
        self._files, self._typed, self._platforms = files, typed, platforms
        self._endings = (*_TYPED, *_PLAIN, *_OTHER) if typed else (*_PLAIN, *_TYPED, *_OTHER)

    def file(self, path: str) -> list[str]:
        stem, dot, ending = path.rpartition(".")
        sources = _COMPILED_FROM.get(dot + ending)
        if path in self._files and not (sources and self._typed):
            return [path]
        return (self._variants(stem, sources) if sources else []) or self._variants(path, self._endings)

    def index(self, folder: str) -> list[str]:
        return self._variants(f"{folder}/index" if folder else "index", self._endings)

    def _variants(self, stem: str, endings: Sequence[str]) -> list[str]:
        plain = self._first(stem, endings)
        # With nothing but platform files, it is plain what is meant, whatever the project says of itself.
        platforms = self._platforms if plain else (*self._platforms, *_PLATFORMS)
        return [*plain, *(file for platform in platforms for file in self._first(stem + platform, endings))]

    def _first(self, stem: str, endings: Sequence[str]) -> list[str]:
        for ending in endings:
            if stem + ending in self._files:
                return [stem + ending]
        return []


class JavaScriptResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._packages = NodePackages(codebase)
        self._configs = TsConfigs(codebase, self._packages)
        self._views: dict[tuple[str, bool], _FolderView] = {}

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        key = parent(path), path.endswith((*_TYPED, ".vue", ".svelte", ".astro"))
        if (view := self._views.get(key)) is None:
            view = self._views[key] = _FolderView(self._codebase, self._packages, self._configs, path, key[1])
        only_types = path.endswith((".d.ts", ".d.mts", ".d.cts"))
        for reference in references:
            targets: list[str] | None
            if reference.kind == "computed":
                targets = None if reference.name.startswith((".", *_ALIASES)) else []
            else:
                targets = view.resolve(reference.name)
            for target in [None] if targets is None else targets:
                yield (reference._replace(type_only=True) if only_types else reference), target


class _FolderView:
    """What specifiers mean in one folder: some files, none for third-party code, or None if unresolved."""

    def __init__(
        self, codebase: Codebase, packages: NodePackages, configs: TsConfigs, path: str, typed: bool
    ) -> None:
        self._packages, self._path = packages, path
        self._options = configs.nearest(path)
        platforms = [suffix for options in self._options for suffix in options.module_suffixes]
        if packages.requirement(path, "react-native") or packages.requirement(path, "expo"):
            platforms += _PLATFORMS
        self._files = _FileFinder(codebase.files, typed=typed, platforms=platforms)
        self._known: dict[str, list[str] | None] = {}

    def resolve(self, specifier: str) -> list[str] | None:
        if specifier not in self._known:
            # Bundlers take loaders before a path and options after it.
            name = specifier.rpartition("!")[2].partition("?")[0]
            is_relative = name in (".", "..") or name.startswith(("./", "../"))
            self._known[specifier] = self._relative(name) if is_relative else self._bare(name)
        return self._known[specifier]

    def _load(self, path: str, *, folder_only: bool = False) -> list[str]:
        found = [] if folder_only else self._files.file(path)
        if not found and path in self._packages.folders:
            mains = (self._files.file(main) or self._files.index(main) for main in self._packages.mains(path))
            found = next(filter(None, mains), [])
        return found or self._files.index(path)

    def _first(self, paths: Iterable[str]) -> list[str] | None:
        return next(filter(None, map(self._load, paths)), None)

    def _relative(self, name: str) -> list[str] | None:
        path = join(parent(self._path), name)
        if "node_modules/" in name:
            return []
        found = self._load(path, folder_only=name.rpartition("/")[2] in ("", ".", ".."))
        return found or self._first(
            join(other, path[len(root) :].lstrip("/"))
            for options in self._options
            for root in options.root_dirs
            if not root or path.startswith(root + "/")
            for other in options.root_dirs
        )

    def _bare(self, name: str) -> list[str] | None:
        if not name or ":" in name.partition("/")[0]:
            return []
        if found := self._first(self._configured_paths(name)):
            return found
        if name.startswith("#"):
            return self._private(name)
        package, inner = split_name(name)
        if (folder := self._packages.find(self._path, package)) is not None:
            return self._first(self._packages.entries(folder, inner))
        if name.startswith("$lib") and (around := self._packages.around(self._path)):
            return self._first([join(around[0], "src", name[1:])])
        return None if self._is_alias(name) and not self._packages.requirement(self._path, package) else []

    def _configured_paths(self, name: str) -> Iterator[str]:
        for options in self._options:
            yield from map(join, substitute(options.paths, name))
            if options.base_url is not None:
                yield join(options.base_url, name)

    def _is_alias(self, name: str) -> bool:
        for options in self._options:
            # A catch-all pattern matches every package's name too.
            specific = {key: value for key, value in options.paths.items() if not key.startswith("*")}
            if any("node_modules" not in target for target in substitute(specific, name)):
                return True
        return name.startswith(_ALIASES)

    def _private(self, name: str) -> list[str] | None:
        """Resolve `#name` by the `imports` of the nearest package.json."""
        for folder in self._packages.around(self._path)[:1]:
            targets = substitute(table(self._packages.manifest(folder), "imports"), name)
            local = [target for target in targets if target.startswith(".")]
            if found := self._first(with_sources(folder, local)):
                return found
            for target in targets:
                if not target.startswith((".", "#")):
                    return self._bare(target)
        return None


RESOLVER = ResolverSpec(create=JavaScriptResolver, generated_endings=_GENERATED, needs_declarations=False)
