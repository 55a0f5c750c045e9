"""Template variables for JavaScript and TypeScript: dialect, module system, test runner and libraries."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.javascript.package import RUNNER_OF, Package
from hexacore.languages.javascript.placement import existing_tests, place_tests
from hexacore.languages.javascript.style import host_style
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.disk import read_text
from hexacore.workspace.stacks import PACKAGE_DIR

_TEMPLATES = PACKAGE_DIR / "templates"
_SAMPLED_FILES = 40
_NOT_APPLICATION_CODE = re.compile(r"(^|/)\.|\.config\.|\.d\.ts$|\.min\.js$")
_RELATIVE_IMPORT = re.compile(
    r"""\bfrom ["']\.\.?/(?:[^"'\n]*/)?[\w.-]*?(\.[cm]?[jt]sx?|\.css|\.svg|\.png|\.json|\.vue)?["']"""
)


def host_facts(host: Host) -> dict[str, Any]:
    package = Package(host)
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
    style = host_style(package, sample, typescript=facts["ts"])
    return facts | {"style": style}


def _sample(host: Host, names: list[str]) -> str:
    texts = []
    for name in sorted(names, key=lambda name: not name.startswith("src/"))[:_SAMPLED_FILES]:
        with suppress(HexaCoreError):  # A link that leaves the workspace.
            texts.append(host.read(name)[:5_000])
    return "\n".join(texts)


def _dialect(package: Package, code: list[str], sample: str) -> dict[str, Any]:
    options, is_module = package.compiler_options, package.manifest.get("type") == "module"
    typed = sum(bool(re.search(r"\.[cm]?tsx?$", name)) for name in code)
    # A tsconfig.json may be there only to check JavaScript.
    only_checks = bool(code) and (options.get("allowJs") or options.get("checkJs"))
    ts = 2 * typed >= len(code) > 0 or (not only_checks and package.host.exists("tsconfig.json"))
    ts = ts or package.host.is_new or (not code and "typescript" in package.dependencies)
    module, resolution = (str(options.get(key, "")).lower() for key in ("module", "moduleResolution"))
    like_node = re.match(r"node(1[6-9]|[2-9]\d|next)", module) or resolution in ("node16", "nodenext")
    is_bundled = "react" in package.dependencies or resolution == "bundler" or module == "preserve"
    imports = len(re.findall(r"^(?:import|export) ", sample, re.MULTILINE))
    requires = len(re.findall(r"\brequire\(|\bmodule\.exports\b", sample))
    esm = ts or is_module or is_bundled or imports > requires

    used = Counter(end.removesuffix("x").replace("m", "") for end in _RELATIVE_IMPORT.findall(sample))
    habit = next((end for end, _ in used.most_common() if end in ("", ".js", ".ts")), None)
    extension = "ts" if ts else "js"
    is_commonjs = not is_module and "react" not in package.dependencies
    if ts and options.get("verbatimModuleSyntax") and is_commonjs and (like_node or module == "commonjs"):
        # These settings forbid `import` and `export` in a .ts file.
        extension, suffix = "mts", ".mjs"
    elif not ts and is_commonjs and code and all(name.endswith(".mjs") for name in code):
        extension, suffix, esm = "mjs", ".mjs", True
    elif is_module and like_node:
        runs_sources = options.get("allowImportingTsExtensions") or options.get(
            "rewriteRelativeImportExtensions"
        )
        suffix = habit or (".ts" if ts and runs_sources else ".js")
    elif habit is not None:
        suffix = habit
    else:
        uses_jest = ts and "jest" in package.dependencies
        suffix = ".js" if is_module and not is_bundled and not uses_jest else ""
    return {
        "ts": ts,
        "esm": esm,
        "ext": extension,
        "jsx_ext": "tsx" if ts else "jsx",
        "suffix": suffix,
        "jsx_suffix": f"{suffix}x" if suffix == ".ts" or (suffix and not ts) else suffix,
        "default_imports": bool(
            not ts
            or like_node
            or is_bundled
            or options.get("esModuleInterop", (package.major("typescript") or 0) >= 6)
            or options.get("allowSyntheticDefaultImports")
        ),
    }


def _has_global_types(package: Package, name: str) -> bool:
    """Since TypeScript 6, only the packages that `types` lists are loaded."""
    listed = package.compiler_options.get("types", [] if (package.major("typescript") or 0) >= 6 else [name])
    return f"@types/{name}" in package.dependencies and bool({name, "*"} & set(listed or []))


def _libraries(package: Package, ts: bool, sample: str) -> dict[str, Any]:
    has, options = package.dependencies, package.compiler_options
    babel = package.config("babel.config.*", ".babelrc*") or str(package.manifest.get("babel", ""))
    imports_react = re.search(r"^import (\* as )?React\b", sample, re.MULTILINE)
    return {
        "packages": sorted(has),
        "express": "express" in package.own_dependencies and (not ts or "@types/express" in has),
        "node_types": not ts or _has_global_types(package, "node"),
        "classic_jsx": bool(
            options.get("jsx") == "react"
            or ("preset-react" in babel and "automatic" not in babel)
            or (package.major("react") or 17) < 17
            or (not ts and imports_react)
        ),
    }


def _testing(package: Package, facts: dict[str, Any]) -> dict[str, Any]:
    call, has, ts = package.test_call, package.dependencies, facts["ts"]
    runner = RUNNER_OF[call.program] if call else None
    runs_as_written = facts["ext"] == "mjs" or package.manifest.get("type") == "module" or not facts["esm"]
    is_only_the_default = call and call.program == "node" and not call.arguments
    if is_only_the_default and (ts or "react" in has or not runs_as_written):
        runner = None
    # Vitest can't be required.
    test_esm = facts["esm"] or runner == "vitest"
    extension = facts["ext"] if test_esm == facts["esm"] else "mjs"
    folder, kind, is_found = "", "", False
    if call and runner:
        folder, kind, is_found = place_tests(package, call, {extension})
        if "react" in has and (both := place_tests(package, call, {extension, facts["jsx_ext"]}))[2]:
            folder, kind, _ = both
    if ts:
        has_globals = _has_global_types(package, str(runner))
    else:
        # Jest's globals are there, but a linter knows that only where the host has told it.
        has_globals = any(
            "@jest/globals" not in _sample(package.host, [name]) for name in existing_tests(package)[:1]
        )
    is_old_jest = runner == "jest" and (package.major("jest") or 28) < 28
    test_imports = {"vitest": "vitest", "node": "node:test", "jest": "@jest/globals", "mocha": "mocha"}
    return {
        "runner": runner,
        "test_esm": test_esm,
        "test_folder": folder,
        "test_ending": f"{kind}.{extension}",
        "jsx_test_ending": f"{kind}.{facts['jsx_ext']}",
        "tests_are_found": is_found,
        "test_import": None
        if has_globals and runner in ("jest", "mocha")
        else test_imports.get(runner or ""),
        # Before 28, Jest knows neither `fetch` nor `node:` imports.
        "old_jest": is_old_jest,
        "async_render": (package.major("@testing-library/react-native") or 0) >= 14,
    }
