"""Reading `tsconfig.json` and `jsconfig.json`: what they extend, and the options that the audit needs."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from hexacore.languages.base.codebase import Codebase, ancestors, join, located, parent
from hexacore.languages.base.packaging import ManifestLinks, values_under
from hexacore.languages.javascript.packages import NodePackages, split_name
from hexacore.parsers.structured import parse_json, strings, table

_NAMES = ("tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json")
_MAX_BASES = 200

File = TypeVar("File")


def inherited_options(
    config: File, read: Callable[[File], dict[str, Any]], find_base: Callable[[File, str], File | None]
) -> dict[str, tuple[File, Any]]:
    """Return a config's compiler options with those that it extends, each with the file that sets it.

    `find_base` is given a file and one name in its `extends`.
    """
    # Files may extend each other in a circle, or one file by many ways, so each is read once.
    known: dict[File, dict[str, tuple[File, Any]]] = {}

    def options_of(file: File, depth: int) -> dict[str, tuple[File, Any]]:
        if file not in known and depth <= _MAX_BASES:
            known[file] = {}
            document = read(file)
            options: dict[str, tuple[File, Any]] = {}
            for name in strings(document.get("extends")):
                if base := find_base(file, name.replace("\\", "/")):
                    options |= options_of(base, depth + 1)
            own = table(document, "compilerOptions")
            known[file] = options | {key: (file, value) for key, value in own.items()}
        return known.get(file, {})

    return options_of(config, 0)


def base_files(name: str) -> tuple[str, ...]:
    """Return the files that a name in `extends` may mean, in the order in which they are tried."""
    return name, f"{name}.json", f"{name}/tsconfig.json"


def manifest_links(text: str) -> ManifestLinks:
    # To tsc a file with nothing but comments is an empty config.
    document = parse_json(f"[{text}\n]")
    paths = strings(list(values_under(document, "path|extends")))
    return ManifestLinks(paths=[path for path in paths if path.startswith(".")])


class ImportOptions(NamedTuple):
    """The compiler options that decide what an import means."""

    base_url: str | None
    paths: dict[str, list[str]]
    """The aliases, with targets relative to the workspace."""
    root_dirs: list[str]
    module_suffixes: list[str]


class TsConfigs:
    """The configs in a codebase, for the audit's resolver."""

    def __init__(self, codebase: Codebase, packages: NodePackages) -> None:
        self._codebase, self._packages = codebase, packages
        self._options: dict[str, list[ImportOptions]] = {}

    def nearest(self, path: str) -> list[ImportOptions]:
        """Return the options of the config that is nearest to a file, and of its references beside it."""
        files = (join(folder, name) for folder in ancestors(path) for name in _NAMES)
        if (config := next((file for file in files if file in self._codebase.files), None)) is None:
            return []
        if config not in self._options:
            self._options[config] = [self._read(file) for file in (config, *self._references_beside(config))]
        return self._options[config]

    def _references_beside(self, config: str) -> list[str]:
        # Vite keeps `paths` in one of these.
        references = strings(self._packages.document(config).get("references"))
        files = [located(parent(config), name) for name in references if name.endswith(".json")]
        return [file for file in files if parent(file) == parent(config)]

    def _read(self, config: str) -> ImportOptions:
        inherited = inherited_options(config, self._packages.document, self._find_base)
        options = {key: (parent(file), value) for key, (file, value) in inherited.items()}

        def place(folder: str, value: str) -> str:
            if value.startswith("${configDir}"):
                folder, value = parent(config), "." + value.removeprefix("${configDir}")
            return located(folder, value)

        def folders(key: str) -> list[str]:
            folder, value = options.get(key, ("", None))
            return [place(folder, name) for name in strings(value)]

        base_url = next(iter(folders("baseUrl")), None)
        folder, aliases = options.get("paths", ("", None))
        paths = {
            key: [place(folder if base_url is None else base_url, target) for target in strings(targets)]
            for key, targets in table(aliases).items()
        }
        suffixes = list(filter(None, strings(options.get("moduleSuffixes", ("", None))[1])))
        return ImportOptions(base_url, paths, folders("rootDirs"), suffixes)

    def _find_base(self, config: str, name: str) -> str | None:
        if name.startswith("."):
            places = [join(parent(config), name)]
        else:
            package, inner = split_name(name)
            member = self._packages.find(config, package)
            places = [] if member is None else [*self._packages.entries(member, inner), join(member, inner)]
            places += [join(folder, "node_modules", name) for folder in ancestors(config)]
        files = (file for place in places for file in base_files(place))
        return next((file for file in files if file.endswith(".json") and self._codebase.read(file)), None)
