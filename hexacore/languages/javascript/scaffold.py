"""Template variables for JavaScript and TypeScript: dialect, module system, test runner and libraries."""

import json
import re
from collections import Counter
from contextlib import suppress
from itertools import product
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.javascript.package_json import NodePackage
from hexacore.languages.javascript.scripts import RUNNER_OF, ScriptCall
from hexacore.languages.javascript.style import host_style
from hexacore.languages.javascript.test_discovery import RunnerSearch, existing_tests
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.disk import read_text
from hexacore.workspace.stacks import PACKAGE_DIR

_TEMPLATES = PACKAGE_DIR / "templates"
_SAMPLED_FILES = 40
# Stands for the slice's name in `test_folder`. The templates replace it.
_SLICE = "SLICE"
_TEST_IMPORTS = {"vitest": "vitest", "node": "node:test", "jest": "@jest/globals", "mocha": "mocha"}
_NOT_APPLICATION_CODE = re.compile(r"(^|/)\.|\.config\.|\.d\.ts$|\.min\.js$")
_RELATIVE_IMPORT = re.compile(
    r"""\bfrom ["']\.\.?/(?:[^"'\n]*/)?[\w.-]*?(\.[cm]?[jt]sx?|\.css|\.svg|\.png|\.json|\.vue)?["']"""
)


def host_facts(host: Host) -> dict[str, Any]:
    package = NodePackage(host)
    if host.is_new and (_TEMPLATES / host.stack).is_dir():
        # The new host's templates are JSON as they stand.
        manifest, config = (
            read_text(_TEMPLATES / host.stack / f"{name}.json.j2") for name in ("package", "tsconfig")
        )
        package.assume(json.loads(manifest), json.loads(config)["compilerOptions"])
    code = [name for name in host.sources if not _NOT_APPLICATION_CODE.search(name)]
    sample = _sample(host, sorted(set(code) - set(existing_tests(package))))
    facts = _dialect(package, code, sample)
    facts |= _libraries(package, facts["ts"], sample)
    facts |= _testing(package, facts)
    return facts | {"style": host_style(package, sample, typescript=facts["ts"])}


def _sample(host: Host, names: list[str]) -> str:
    """Return the beginnings of some of these files, from which the project's habits are read."""
    texts = []
    for name in sorted(names, key=lambda name: not name.startswith("src/"))[:_SAMPLED_FILES]:
        with suppress(HexaCoreError):  # A link that leaves the workspace.
            texts.append(host.read(name)[:5_000])
    return "\n".join(texts)


class _ModuleSettings:
    """What package.json and tsconfig.json say of the module system."""

    def __init__(self, package: NodePackage) -> None:
        self._package, self._options = package, package.compiler_options
        self._module = str(self._options.get("module", "")).lower()
        resolution = str(self._options.get("moduleResolution", "")).lower()
        uses_react = "react" in package.dependencies
        self.is_module = package.manifest.get("type") == "module"
        self.is_commonjs = not self.is_module and not uses_react
        self.is_bundled = uses_react or resolution == "bundler" or self._module == "preserve"
        is_node_module = re.match(r"node(1[6-9]|[2-9]\d|next)", self._module)
        self.resolves_like_node = bool(is_node_module) or resolution in ("node16", "nodenext")

    @property
    def forbids_esm_in_ts_files(self) -> bool:
        emits_commonjs = self.is_commonjs and (self.resolves_like_node or self._module == "commonjs")
        return emits_commonjs and bool(self._options.get("verbatimModuleSyntax"))

    @property
    def allows_default_imports(self) -> bool:
        return bool(
            self.resolves_like_node
            or self.is_bundled
            or self._options.get("esModuleInterop", (self._package.major("typescript") or 0) >= 6)
            or self._options.get("allowSyntheticDefaultImports")
        )

    def import_suffix(self, ts: bool, usual: str | None) -> str:
        """Return how a relative import ends. `usual` is the ending that the project's own imports have."""
        if self.is_module and self.resolves_like_node:
            keys = ("allowImportingTsExtensions", "rewriteRelativeImportExtensions")
            runs_sources = ts and any(map(self._options.get, keys))
            return usual or (".ts" if runs_sources else ".js")
        if usual is not None:
            return usual
        uses_jest = ts and "jest" in self._package.dependencies
        return ".js" if self.is_module and not self.is_bundled and not uses_jest else ""


def _dialect(package: NodePackage, code: list[str], sample: str) -> dict[str, Any]:
    """Return the language, the module system, and the endings of files and of imports."""
    ts, modules = _is_typescript(package, code), _ModuleSettings(package)
    extension, suffix = _endings(modules, code, sample, ts)
    is_esm = ts or extension == "mjs" or modules.is_module or modules.is_bundled or _mostly_imports(sample)
    return {
        "ts": ts,
        "esm": is_esm,
        "ext": extension,
        "jsx_ext": "tsx" if ts else "jsx",
        "suffix": suffix,
        "jsx_suffix": f"{suffix}x" if suffix == ".ts" or (suffix and not ts) else suffix,
        "default_imports": not ts or modules.allows_default_imports,
    }


def _is_typescript(package: NodePackage, code: list[str]) -> bool:
    host, options = package.host, package.compiler_options
    if not code:
        return host.is_new or host.exists("tsconfig.json") or "typescript" in package.dependencies
    typed = sum(bool(re.search(r"\.[cm]?tsx?$", name)) for name in code)
    # A tsconfig.json may be there only to check JavaScript.
    only_checks = options.get("allowJs") or options.get("checkJs")
    return host.is_new or 2 * typed >= len(code) or (not only_checks and host.exists("tsconfig.json"))


def _endings(modules: _ModuleSettings, code: list[str], sample: str, ts: bool) -> tuple[str, str]:
    """Return the extension of new files, and the ending with which they import each other."""
    if ts and modules.forbids_esm_in_ts_files:
        return "mts", ".mjs"
    if not ts and modules.is_commonjs and code and all(name.endswith(".mjs") for name in code):
        return "mjs", ".mjs"
    return "ts" if ts else "js", modules.import_suffix(ts, _usual_import_suffix(sample))


def _usual_import_suffix(sample: str) -> str | None:
    used = Counter(ending.removesuffix("x").replace("m", "") for ending in _RELATIVE_IMPORT.findall(sample))
    return next((ending for ending, _ in used.most_common() if ending in ("", ".js", ".ts")), None)


def _mostly_imports(sample: str) -> bool:
    imports = re.findall(r"^(?:import|export) ", sample, re.MULTILINE)
    return len(imports) > len(re.findall(r"\brequire\(|\bmodule\.exports\b", sample))


def _has_global_types(package: NodePackage, name: str) -> bool:
    """Return whether `@types/NAME` is loaded. Since TypeScript 6, only what `types` lists is."""
    listed = package.compiler_options.get("types", [] if (package.major("typescript") or 0) >= 6 else [name])
    return f"@types/{name}" in package.dependencies and bool({name, "*"} & set(listed or []))


def _libraries(package: NodePackage, ts: bool, sample: str) -> dict[str, Any]:
    has_express_types = not ts or "@types/express" in package.dependencies
    return {
        "packages": sorted(package.dependencies),
        "express": "express" in package.own_dependencies and has_express_types,
        "node_types": not ts or _has_global_types(package, "node"),
        "classic_jsx": _needs_react_in_scope(package, ts, sample),
    }


def _needs_react_in_scope(package: NodePackage, ts: bool, sample: str) -> bool:
    babel = package.config("babel.config.*", ".babelrc*") or str(package.manifest.get("babel", ""))
    return bool(
        package.compiler_options.get("jsx") == "react"
        or ("preset-react" in babel and "automatic" not in babel)
        or (package.major("react") or 17) < 17
        or (not ts and re.search(r"^import (\* as )?React\b", sample, re.MULTILINE))
    )


def _testing(package: NodePackage, facts: dict[str, Any]) -> dict[str, Any]:
    call, runner = package.test_call, _usable_runner(package, facts)
    # Vitest can't be required.
    test_esm = facts["esm"] or runner == "vitest"
    extension = facts["ext"] if test_esm == facts["esm"] else "mjs"
    folder, kind, is_found = "", "", False
    if call and runner:
        folder, kind, is_found = _place_tests(package, call, extension, facts["jsx_ext"])
    return {
        "runner": runner,
        "test_esm": test_esm,
        "test_folder": folder,
        "test_ending": f"{kind}.{extension}",
        "jsx_test_ending": f"{kind}.{facts['jsx_ext']}",
        "tests_are_found": is_found,
        "test_import": _test_import(package, runner, facts["ts"]),
        # Before 28, Jest knows neither `fetch` nor `node:` imports.
        "old_jest": runner == "jest" and (package.major("jest") or 28) < 28,
        "async_render": (package.major("@testing-library/react-native") or 0) >= 14,
    }


def _usable_runner(package: NodePackage, facts: dict[str, Any]) -> str | None:
    """Return the project's runner. The default, node:test, counts only for code that needs no compiler."""
    if not (call := package.test_call):
        return None
    runs_as_written = facts["ext"] == "mjs" or package.manifest.get("type") == "module" or not facts["esm"]
    needs_compiler = facts["ts"] or "react" in package.dependencies or not runs_as_written
    is_only_the_default = call.program == "node" and not call.arguments
    return None if is_only_the_default and needs_compiler else RUNNER_OF[call.program]


def _test_import(package: NodePackage, runner: str | None, ts: bool) -> str | None:
    """Return the module that tests import `describe` from, or None if it is a global."""
    if ts:
        has_globals = _has_global_types(package, str(runner))
    else:
        # Jest's globals are there, but a linter knows that only where the host has told it.
        first_test = existing_tests(package)[:1]
        has_globals = bool(first_test) and "@jest/globals" not in _sample(package.host, first_test)
    return None if has_globals and runner in ("jest", "mocha") else _TEST_IMPORTS.get(runner or "")


def _place_tests(
    package: NodePackage, call: ScriptCall, extension: str, jsx_extension: str
) -> tuple[str, str, bool]:
    """Return the folder for new tests, `test` or `spec` for their names, and if the runner finds them."""
    search = RunnerSearch(package, call)
    existing = list(filter(search.finds, existing_tests(package)))
    places = list(product(_test_folders(existing, search.hints), _test_kinds(existing, search.hints)))
    wanted = [[extension, jsx_extension], [extension]] if "react" in package.dependencies else [[extension]]
    for extensions in wanted:
        for folder, kind in places:
            if all(search.finds(f"{folder}/a.entity.{kind}.{ending}") for ending in extensions):
                return folder, kind, True
    return *places[0], False


def _test_folders(existing: list[str], hints: list[str]) -> list[str]:
    """Return the folders that new tests could go in, best first."""
    unit_tests = [name for name in existing if not re.search("e2e|integration", name)]
    tops = Counter(re.sub(r"^([^/]+(/unit(?=/))?).*", r"\1", name) for name in unit_tests)
    usual = [top for top, _ in tops.most_common(1) if re.match(r"(tests?|__tests__|spec)\b", top)]
    beside = [f"src/features/{_SLICE}/__tests__", f"src/features/{_SLICE}"]
    prefixes = [re.sub(r"/?[^/]*([*?{(\[\\]|\w\.\w+$).*", "", hint.lstrip("^/")) for hint in hints]
    apart = [*filter(None, prefixes), "test", "tests", "__tests__", "test/unit", "tests/unit"]
    return [*(f"{top}/features" for top in usual), *beside, *(f"{top}/features" for top in apart), *apart]


def _test_kinds(existing: list[str], hints: list[str]) -> list[str]:
    """Return what could stand before a test file's extension, best first."""
    used = [kind for kind, _ in Counter(name.split(".")[-2] for name in existing).most_common()]
    return [*used, "test", "spec", *re.findall(r"\*\.(\w+\.(?:test|spec))\.", " ".join(hints))]
