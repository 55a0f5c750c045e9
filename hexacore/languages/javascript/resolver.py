"""JavaScript and TypeScript: a specifier is resolved as the compiler, Node.js and the bundlers would."""

from collections.abc import Iterable, Sequence

from hexacore.languages.base.codebase import Codebase, join, parent
from hexacore.languages.base.imports import Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec
from hexacore.languages.javascript.files import PLATFORMS, Files
from hexacore.languages.javascript.packages import Packages, split_name, substitute, with_sources
from hexacore.languages.javascript.tsconfig import TsConfigs
from hexacore.parsers.structured import table

_GENERATED = (
    *(".min.js", ".min.mjs", ".bundle.js", ".pnp.cjs", ".pnp.loader.mjs", "_pb.js", "_pb.ts", "_pb.d.ts"),
    *(".generated.ts", ".generated.tsx", ".generated.js", ".gen.ts"),
)

# No package can have such a name, so it is an alias that is set where the audit does not look.
_ALIASES = ("@/", "~/", "#", "$lib/", "/")


class JavaScriptResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._packages = Packages(codebase)
        self._configs = TsConfigs(codebase, self._packages)
        self._views: dict[tuple[str, bool], _View] = {}

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        key = parent(path), path.endswith((".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro"))
        if (view := self._views.get(key)) is None:
            view = self._views[key] = _View(self._codebase, self._packages, self._configs, path, key[1])
        only_types = path.endswith((".d.ts", ".d.mts", ".d.cts"))
        for reference in references:
            targets: list[str] | None
            if reference.kind == "computed":
                targets = None if reference.name.startswith((".", *_ALIASES)) else []
            else:
                targets = view.resolve(reference.name)
            for target in [None] if targets is None else targets:
                yield (reference._replace(type_only=True) if only_types else reference), target


class _View:
    """What specifiers mean in one folder: some files, none for third-party code, or None if unresolved."""

    def __init__(
        self, codebase: Codebase, packages: Packages, configs: TsConfigs, path: str, typed: bool
    ) -> None:
        self._packages, self._path = packages, path
        self._options = configs.nearest(path)
        platforms = [suffix for options in self._options for suffix in options.module_suffixes]
        if packages.requirement(path, "react-native") or packages.requirement(path, "expo"):
            platforms += PLATFORMS
        self._files = Files(codebase.files, typed=typed, platforms=platforms)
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
            mains = (self._files.file(one) or self._files.index(one) for one in self._packages.mains(path))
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
        aliased = name.startswith(_ALIASES)
        for options in self._options:
            targets = [join(one) for one in substitute(options.paths, name) or ()]
            in_base = [] if options.base_url is None else [join(options.base_url, name)]
            if found := self._first(targets + in_base):
                return found
            # A catch-all pattern matches every package's name too.
            specific = {key: value for key, value in options.paths.items() if not key.startswith("*")}
            aliased |= any("node_modules" not in one for one in substitute(specific, name) or ())
        if name.startswith("#"):
            return self._private(name)
        package, inner = split_name(name)
        if (folder := self._packages.find(self._path, package)) is not None:
            return self._first(self._packages.entries(folder, inner))
        if name.startswith("$lib") and (around := self._packages.around(self._path)):
            return self._first([join(around[0], "src", name[1:])])
        return None if aliased and not self._packages.requirement(self._path, package) else []

    def _private(self, name: str) -> list[str] | None:
        for folder in self._packages.around(self._path)[:1]:
            targets = substitute(table(self._packages.manifest(folder), "imports"), name) or []
            local = [target for target in targets if target.startswith(".")]
            if found := self._first(with_sources(folder, local)):
                return found
            for target in targets:
                if not target.startswith((".", "#")):
                    return self._bare(target)
        return None


RESOLVER = ResolverSpec(
    create=JavaScriptResolver, generated_endings=_GENERATED, needs_declarations=False, folder_module="index"
)
