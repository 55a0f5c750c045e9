"""Which files a JavaScript project's test runner would find.

A runner's configuration is a program, which must not be run for this: only its literal values are read.
"""

import glob
import json
import posixpath
import re
from contextlib import suppress

from hexacore.languages.base.codebase import join
from hexacore.languages.javascript.package_json import NodePackage
from hexacore.languages.javascript.scripts import (
    GRAMMARS,
    RUNNER_OF,
    TAKES_SUBCOMMAND,
    VITEST_COMMANDS,
    ScriptCall,
    name_of,
    values_of,
)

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
_COVERAGE_LIMIT = re.compile(r"coverageThreshold|thresholds|--test-coverage-(lines|branches|functions)")
_COVERAGE_ON = re.compile(r"--coverage\b|test-coverage|(collectCoverage|enabled)\W+true")
_GLOB_PART = re.compile(r"\*\*/|\*\*|[?*+@]?\(|\[[^\]]+\]|.")
_GLOB_MEANS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def existing_tests(package: NodePackage) -> list[str]:
    return [name for name in package.host.sources if _TEST_FILE.search(name)]


def collected(package: NodePackage, tests: list[str]) -> list[str] | None:
    """Return the files that a whole run would collect, or None if a coverage limit needs a whole run.

    Given files, a runner no longer sees the paths that the project's script gives it.
    """
    if (call := package.test_call) is None:
        return tests
    search, runner = RunnerSearch(package, call), RUNNER_OF[call.program]
    if search.has_coverage_threshold:
        return None
    # Mocha and node:test run whatever they are pointed at. The others pass over what is no test to them.
    picks_tests = runner in ("vitest", "jest")
    named = [*tests, *existing_tests(package)] if picks_tests else tests
    if search.has_own_patterns:
        candidates = package.host.sources
    else:
        candidates = [*named, *filter(_NODE_DEFAULT.search, package.host.sources if runner == "node" else ())]
    found = set(filter(search.finds, candidates))
    if picks_tests and not search.names_paths:
        # Their configuration still applies then, and they read it better than `finds` does.
        found.update(named)
    return sorted(found)


class RunnerSearch:
    """Where a test runner looks, going by the script that calls it and by its configuration."""

    def __init__(self, package: NodePackage, call: ScriptCall) -> None:
        self._runner = RUNNER_OF[call.program]
        self._options, paths = GRAMMARS[self._runner].split(call.arguments)
        if paths and (call.program in TAKES_SUBCOMMAND or paths[0] in VITEST_COMMANDS):
            del paths[0]
        self._paths = list(map(posixpath.normpath, paths))
        self._default_roots = ["src"] if call.program in TAKES_SUBCOMMAND else []
        self._folder, config = self._read_config(package)
        settings = f"{self._options} {config}"
        self.has_coverage_threshold = bool(_COVERAGE_LIMIT.search(settings) and _COVERAGE_ON.search(settings))
        self._config = _vitest_settings(config) if self._runner == "vitest" else config
        globs, roots, expressions = self._patterns()
        self.hints = [*globs, *roots, *self._paths]
        """The globs and folders that the project names."""
        expressions.append([f"^/{re.escape(root)}/" for root in roots])
        expressions.append([f"^/{_regex(pattern)}$" for pattern in globs])
        self._filters = [_any_of(group) for group in expressions if group]

    def finds(self, path: str) -> bool:
        return all(expression.search(f"/{path}") for expression in self._filters)

    @property
    def has_own_patterns(self) -> bool:
        """Whether the settings say which files are tests, and not only where they are."""
        keys = {"vitest": ["include"], "jest": ["testMatch", "testRegex"]}.get(self._runner)
        return any(map(self._setting, keys)) if keys else self._runner == "mocha" or bool(self._paths)

    @property
    def names_paths(self) -> bool:
        return bool(self._paths or self._option("testPathPattern") or self._option("testPathPatterns"))

    def _read_config(self, package: NodePackage) -> tuple[str, str]:
        """Return the folder that the configuration's paths start in, and its text."""
        named = map(posixpath.normpath, self._option("config") + self._option("c"))
        files = [name for name in named if not posixpath.isabs(name)]
        folder = posixpath.dirname(files[0]) if files and self._runner == "jest" else ""
        text = package.config(*map(glob.escape, files), *_CONFIGS[self._runner])
        return folder, text or json.dumps(package.manifest.get(self._runner, {}))

    def _patterns(self) -> tuple[list[str], list[str], list[list[str]]]:
        """Return globs, root folders and lists of regular expressions. A test matches one of each list."""
        if self._runner == "vitest":
            root = self._root("dir", "root")
            globs = [posixpath.join(root, pattern) for pattern in self._setting("include")]
            roots, expressions = [root], [list(map(re.escape, self._paths))]
        elif self._runner == "jest":
            globs, roots, expressions = self._jest_patterns()
        else:
            globs, roots, expressions = self._path_globs(), [], []
        globs = [posixpath.normpath(pattern) for pattern in globs if not pattern.startswith("!")]
        roots = list(map(posixpath.normpath, roots))
        return globs, [] if "." in roots else roots, expressions

    def _jest_patterns(self) -> tuple[list[str], list[str], list[list[str]]]:
        root = self._root("rootDir")
        globs = [pattern.replace("<rootDir>", root or ".") for pattern in self._setting("testMatch")]
        roots = [posixpath.join(root, folder.replace("<rootDir>", ".")) for folder in self._setting("roots")]
        chosen = self._paths + self._option("testPathPattern") + self._option("testPathPatterns")
        return globs, roots or self._default_roots or [root], [self._setting("testRegex"), chosen]

    def _path_globs(self) -> list[str]:
        """Return the paths that Mocha or node:test is given, as globs."""
        is_recursive = self._runner == "node" or "recursive" in f"{self._options}{self._config}"
        paths = self._paths + self._setting("spec") or (["test"] if self._runner == "mocha" else [])
        inside = "/**" if is_recursive else "/*"
        return [path if re.search(r"[*{]|\.\w+$", path) else path + inside for path in paths]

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


def _vitest_settings(config: str) -> str:
    start = re.search(r"\btest[\"']?\s*:", config)
    return _OTHER_TABLES.sub("", config[start.start() :]) if start else ""


def _any_of(expressions: list[str]) -> re.Pattern[str]:
    """Join regular expressions. If Python can't read one, the result matches anything."""
    with suppress(re.error):
        return re.compile("|".join(f"(?:{expression})" for expression in expressions))
    return re.compile("")


def _regex(pattern: str) -> str:
    """Translate a glob, which may have braces and `?(a|b)` groups."""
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
