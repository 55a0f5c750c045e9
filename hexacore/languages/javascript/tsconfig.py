"""`tsconfig.json` and `jsconfig.json`: the options that decide what an import means."""

from typing import Any, NamedTuple

from hexacore.languages.base.codebase import Codebase, ancestors, join, located, parent
from hexacore.languages.javascript.packages import Packages, split_name
from hexacore.parsers.structured import strings, table

_NAMES = ("tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json")
_OPTIONS = ("baseUrl", "paths", "rootDirs", "moduleSuffixes")

_Inherited = dict[str, tuple[str, Any]]
"""Each option, with the folder of the file that set it."""


class Options(NamedTuple):
    base_url: str | None
    paths: dict[str, list[str]]
    """With targets relative to the workspace."""
    root_dirs: list[str]
    module_suffixes: list[str]


class Configs:
    def __init__(self, codebase: Codebase, packages: Packages) -> None:
        self._codebase, self._packages = codebase, packages
        self._options: dict[str, list[Options]] = {}

    def nearest(self, path: str) -> list[Options]:
        """The nearest config, then those beside it that it refers to, which is where Vite keeps `paths`."""
        files = (join(folder, name) for folder in ancestors(path) for name in _NAMES)
        if (config := next((file for file in files if file in self._codebase.files), None)) is None:
            return []
        if config not in self._options:
            folder = parent(config)
            references = self._packages.document(config).get("references")
            referred = [located(folder, one) for one in strings(references) if one.endswith(".json")]
            beside = [one for one in referred if parent(one) == folder]
            self._options[config] = [self._read(one) for one in (config, *beside)]
        return self._options[config]

    def _read(self, config: str) -> Options:
        options = self._inherited(config, {})

        def place(folder: str, value: str) -> str:
            if value.startswith("${configDir}"):
                folder, value = parent(config), "." + value.removeprefix("${configDir}")
            return located(folder, value)

        def folders(key: str) -> list[str]:
            folder, value = options.get(key, ("", None))
            return [place(folder, one) for one in strings(value)]

        base_url = next(iter(folders("baseUrl")), None)
        folder, aliases = options.get("paths", ("", None))
        paths = {
            key: [place(folder if base_url is None else base_url, one) for one in strings(targets)]
            for key, targets in table(aliases).items()
        }
        suffixes = [one for one in strings(options.get("moduleSuffixes", ("", None))[1]) if one]
        return Options(base_url, paths, folders("rootDirs"), suffixes)

    def _inherited(self, config: str, known: dict[str, _Inherited]) -> _Inherited:
        """Files may extend each other in a circle, or one file by many ways, so each is read once."""
        if config not in known:
            known[config] = {}
            document = self._packages.document(config)
            options: _Inherited = {}
            for name in strings(document.get("extends")):
                if base := self._find_base(config, name.replace("\\", "/")):
                    options |= self._inherited(base, known)
            own = table(document, "compilerOptions")
            known[config] = options | {key: (parent(config), own[key]) for key in _OPTIONS if key in own}
        return known[config]

    def _find_base(self, config: str, name: str) -> str | None:
        if name.startswith("."):
            places = [join(parent(config), name)]
        else:
            package, inner = split_name(name)
            member = self._packages.find(config, package)
            places = [] if member is None else [*self._packages.entries(member, inner), join(member, inner)]
            places += [join(folder, "node_modules", name) for folder in ancestors(config)]
        files = (file for one in places for file in (one, f"{one}.json", f"{one}/tsconfig.json"))
        return next((one for one in files if one.endswith(".json") and self._codebase.read(one)), None)
