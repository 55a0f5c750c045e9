"""Choosing a folder and a file name for new tests that the project's runner will find.

A runner's configuration is a program, which scaffolding must not run: only its literal values are read.
"""

import glob
import json
import posixpath
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from hexacore.languages.base.codebase import join
from hexacore.languages.javascript.package import GRAMMARS, RUNNER_OF, Package
from hexacore.languages.javascript.scripts import Call, name_of, values_of

SLICE = "SLICE"
_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`$]*`"""
_CONFIGS = {
    "vitest": ("vitest.config.*", "vite.config.*"),
    "jest": ("jest.config.*",),
    "mocha": (".mocharc*",),
    "node": (),
}
# Tables of a Vite configuration whose `include` is not about tests.
_OTHER_TABLES = re.compile(
    r"\b(?!test\b)\w+[\"']?\s*[:(]\s*\{(?![^{}]*\btest[\"']?\s*:)"
    r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
)
_TEST_FILE = re.compile(r"\.(test|spec)\.[cm]?[jt]sx?$")
_NODE_DEFAULT = re.compile(r"(^|/)(test/.*|test(-[^/]*)?|[^/]*[-_.]test)\.[cm]?js$")
_GLOB_PART = re.compile(r"\*\*/|\*\*|[?*+@]?\(|\[[^\]]+\]|.")
_GLOB_MEANS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}

Filter = Callable[[str], object]


def existing_tests(package: Package) -> list[str]:
    return [name for name in package.host.sources if _TEST_FILE.search(name)]


def collected(package: Package, tests: list[str]) -> list[str] | None:
    """Given files, a runner no longer sees the paths that the project's script gives it."""
    if (call := package.test_call) is None:
        return tests
    search = _Search(package, call)
    if search.has_coverage_threshold:
        return None
    filters, _ = search.filters()
    runner = RUNNER_OF[call.program]
    # Mocha and node:test run whatever they are pointed at. The others pass over what is no test to them.
    named = tests if runner in ("mocha", "node") else [*tests, *existing_tests(package)]
    if search.has_own_patterns:
        candidates = package.host.sources
    else:
        candidates = [*named, *filter(_NODE_DEFAULT.search, package.host.sources if runner == "node" else ())]
    found = [name for name in candidates if all(holds(name) for holds in filters)]
    # Their configuration still applies then, and they read it better than the filters do.
    return sorted({*found, *(named if runner in ("vitest", "jest") and not search.names_paths else ())})


def place_tests(package: Package, call: Call, extensions: set[str]) -> tuple[str, str, bool]:
    """The folder, with SLICE for the slice's name; `test` or `spec`; and whether the runner looks there."""
    filters, hints = _Search(package, call).filters()
    existing = [name for name in existing_tests(package) if all(holds(name) for holds in filters)]
    own = [name for name in existing if not re.search("e2e|integration", name)]
    beside = [f"src/features/{SLICE}/__tests__", f"src/features/{SLICE}"]
    tops = Counter(re.sub(r"^([^/]+(/unit(?=/))?).*", r"\1", name) for name in own)
    usual = [top for top, _ in tops.most_common(1) if re.match(r"(tests?|__tests__|spec)\b", top)]
    prefixes = [re.sub(r"/?[^/]*([*?{(\[\\]|\w\.\w+$).*", "", hint.lstrip("^/")) for hint in hints]
    apart = [*filter(None, prefixes), "test", "tests", "__tests__", "test/unit", "tests/unit"]
    folders = [*(f"{top}/features" for top in usual), *beside, *(f"{top}/features" for top in apart), *apart]
    kinds = [kind for kind, _ in Counter(name.split(".")[-2] for name in existing).most_common()]
    kinds += ["test", "spec", *re.findall(r"\*\.(\w+\.(?:test|spec))\.", " ".join(hints))]
    for folder in folders:
        for kind in kinds:
            if all(holds(f"{folder}/a.entity.{kind}.{end}") for holds in filters for end in extensions):
                return folder, kind, True
    return folders[0], kinds[0], False


class _Search:
    """Where a runner looks, as conditions on a path in the project."""

    def __init__(self, package: Package, call: Call) -> None:
        self._runner = RUNNER_OF[call.program]
        self._options, paths = GRAMMARS[self._runner].split(call.arguments)
        is_command = call.program in ("react-scripts", "craco") or paths[:1] in (["run"], ["watch"], ["dev"])
        self._paths = [posixpath.normpath(path) for path in paths[is_command:]]
        self._default_roots = ["src"] if call.program in ("react-scripts", "craco") else []
        named = [posixpath.normpath(name) for name in self._option("config") + self._option("c")]
        named = [name for name in named if not posixpath.isabs(name)]
        self._folder = posixpath.dirname(named[0]) if named and self._runner == "jest" else ""
        self._config = package.config(*map(glob.escape, named), *_CONFIGS[self._runner])
        self._config = self._config or json.dumps(package.manifest.get(self._runner, {}))
        settings = f"{self._options} {self._config}"
        self.has_coverage_threshold = bool(
            re.search(r"coverageThreshold|thresholds|--test-coverage-(lines|branches|functions)", settings)
            and re.search(r"--coverage\b|test-coverage|(collectCoverage|enabled)\W+true", settings)
        )
        if self._runner == "vitest":
            start = re.search(r"\btest[\"']?\s*:", self._config)
            self._config = _OTHER_TABLES.sub("", self._config[start.start() :]) if start else ""

    def filters(self) -> tuple[list[Filter], list[str]]:
        """The conditions, and the patterns that they come from."""
        if self._runner == "vitest":
            root = self._root("dir", "root")
            globs = [posixpath.join(root, one) for one in self._setting("include")]
            roots, expressions = [root], [[re.escape(path) for path in self._paths]]
        elif self._runner == "jest":
            root = self._root("rootDir")
            globs = [one.replace("<rootDir>", root or ".") for one in self._setting("testMatch")]
            roots = [posixpath.join(root, one.replace("<rootDir>", ".")) for one in self._setting("roots")]
            roots = roots or self._default_roots or [root]
            chosen = self._paths + self._option("testPathPattern") + self._option("testPathPatterns")
            expressions = [self._setting("testRegex"), chosen]
        else:
            deep = self._runner == "node" or "recursive" in f"{self._options}{self._config}"
            paths = self._paths + self._setting("spec") or (["test"] if self._runner == "mocha" else [])
            inside = "/**" if deep else "/*"
            globs = [one if re.search(r"[*{]|\.\w+$", one) else one + inside for one in paths]
            roots, expressions = [], []
        globs = [posixpath.normpath(one) for one in globs if not one.startswith("!")]
        roots = list(map(posixpath.normpath, roots))
        roots = [] if "." in roots else roots
        expressions += [[f"^/{re.escape(one)}/" for one in roots], [f"^/{_regex(one)}$" for one in globs]]
        return [_any_of(group) for group in expressions if group], [*globs, *roots, *self._paths]

    @property
    def has_own_patterns(self) -> bool:
        """Whether the filters say which files are tests, and not only where they are."""
        keys = {"vitest": ["include"], "jest": ["testMatch", "testRegex"]}.get(self._runner)
        return any(map(self._setting, keys)) if keys else self._runner == "mocha" or bool(self._paths)

    @property
    def names_paths(self) -> bool:
        return bool(self._paths or self._option("testPathPattern") or self._option("testPathPatterns"))

    def _root(self, *keys: str) -> str:
        found = [value for key in keys for value in self._setting(key)]
        root = join(self._folder, *found[:1])
        return "" if root.partition("/")[0] == ".." else root

    def _option(self, name: str) -> list[str]:
        given = [option for option in self._options if name_of(option).lstrip("-") == name]
        return [value for option in given for value in values_of(option)]

    def _setting(self, key: str) -> list[str]:
        value = rf"""\b{key}["']?\s*:\s*(?:-\s*)?({_STRING}|\[(?:{_STRING}|[^\]"'`])*\])"""
        literals = re.findall(_STRING, " ".join(re.findall(value, self._config)))
        bare = re.findall(rf"^{key}:\s*(?:- )?([\w./][^\s,]*)\s*$", self._config, re.MULTILINE)  # YAML
        return self._option(key) or [re.sub(r"\\(.)", r"\1", text[1:-1]) for text in literals] + bare


def _any_of(expressions: list[str]) -> Filter:
    with suppress(re.error):
        search = re.compile("|".join(f"(?:{one})" for one in expressions)).search
        return lambda path: search(f"/{path}")
    return lambda _path: True


def _regex(pattern: str) -> str:
    """A glob with braces and `?(a|b)` groups."""
    closers: list[str] = []
    parts = []
    for part in _GLOB_PART.findall(pattern):
        if part == "{" or (part.endswith("(") and part[0] != "["):
            closers.append(")" + part[:-1].strip("@"))
            parts.append("(?:")
        elif closers and part in ("}", ")", ",", "|"):
            parts.append("|" if part in ",|" else closers.pop())
        else:
            parts.append(_GLOB_MEANS.get(part) or (part if len(part) > 1 else re.escape(part)))
    return "".join(parts)
