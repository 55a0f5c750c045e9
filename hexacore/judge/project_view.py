"""What the folders above a file say about it: whose project it is in, and what its runner loads."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from hexacore.judge.config_files import config_file_of
from hexacore.judge.fixture_dirs import FixtureDirs
from hexacore.languages.base.codebase import ancestors
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.models.stacks import Stack
from hexacore.workspace.context import Context
from hexacore.workspace.listing import list_files
from hexacore.workspace.stacks import CUSTOM, bundled_catalog, load_catalog

_LARGEST_SETTINGS = 256_000
_LOADED = re.compile(
    r"""\b(?:setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer|ResultsProcessor)"""
    r"""|snapshot(?:Serializers|Resolver)|reporters|runner|bootstrap(?:Files)?|require(?=["']?\s*:))"""
    r"""["']?\s*[:=]\s*(\[[^\]]{0,2000}\]|(?:\n\s*- .*)+|.*)"""
    r"""|(?<![\w-])(?:--require|--import|--file|-r)[ =]+([^\s"']+)"""
)
_PLUGIN = re.compile(r"""(?<![\w-])-p["', ]+([\w.]+)|\bpytest_plugins\s*=\s*([\[(][^\])]{0,2000}|.*)""")
_NAMED_TESTS = re.compile(r"""\b(?:python_files|testMatch)["']?\s*[:=]\s*(\[.{0,500}?\](?![\w?)*])|.*)""")
_TEST_PROJECT = re.compile(
    r'<IsTestProject>\s*true|"(?:Microsoft\.NET\.Test\.Sdk|xunit|nunit|mstest)["./]', re.I
)


def below(folder: str, path: str) -> str:
    return path[len(folder) + 1 :] if folder else path


class ProjectView:
    """Reads each folder once. For the changed paths it sees the earlier side too, whatever the disk holds."""

    def __init__(self, context: Context, changes: Sequence[FileChange] = ()) -> None:
        self.workspace = workspace = context.workspace
        self.fixture_dirs = FixtureDirs(context, changes)
        self._earlier = {change.path: change.before for change in changes if change.before is not None}
        self.names = cache(self._read_names)
        self.stacks = cache(self._detect_stacks)
        self._named_in = cache(self._read_named)
        self._is_test_project = cache(self._holds_test_project)
        try:
            self.catalog = load_catalog(workspace)
        except HexaCoreError:
            # The change may be what broke it, and that must still be judged.
            self.catalog = bundled_catalog()

    @cached_property
    def files(self) -> list[str]:
        return [path for path in list_files(self.workspace.root) if self.exists(path)]

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.workspace.root / path)

    def _read_names(self, folder: str) -> set[str]:
        found = {below(folder, path) for path in self._earlier if posixpath.dirname(path) == folder}
        with suppress(OSError, HexaCoreError):
            found.update(os.listdir(self.workspace.resolve(folder)))
        return found

    def _detect_stacks(self, folder: str) -> list[Stack]:
        """Those that have a project in this very folder."""
        names = self.names(folder)
        chosen = [
            name
            for name, stack in self.catalog.stacks.items()
            if any(fnmatch.filter(names, marker) for marker in stack.detect.files)
        ]
        entry = self.catalog.projects.get(folder or ".") or {}
        if entry.get("stack") or (entry and not chosen):
            chosen = [entry.get("stack") or CUSTOM]
        with suppress(HexaCoreError):  # Whatever runs that project's checks reports the mistake.
            return [self.catalog.settings(name, folder or ".") for name in chosen]
        return []

    def is_loaded_by_runner(self, path: str) -> bool:
        """A setup file, plugin or reporter that settings name."""
        stem = posixpath.splitext(path)[0]
        spellings = {path, stem, stem.removesuffix("/index"), stem.removesuffix("/__init__")}
        return any(spellings & self._named_in(folder)[0] for folder in ancestors(path))

    def is_named_as_test(self, path: str) -> bool:
        name = posixpath.basename(path)
        if any(fnmatch.fnmatch(name, one) for at in ancestors(path) for one in self._named_in(at)[1]):
            return True
        return path.endswith(".cs") and any(map(self._is_test_project, ancestors(path)))

    def _holds_test_project(self, folder: str) -> bool:
        texts = [self._text(folder, name) for name in self.names(folder) if name.endswith(".csproj")]
        # A project that references no other holds its own code beside its tests.
        return bool(texts) and all(
            _TEST_PROJECT.search(text) and "<ProjectReference" in text for text in texts
        )

    def _read_named(self, folder: str) -> tuple[set[str], list[str]]:
        names = [name for name in self.names(folder) if name == "conftest.py" or configures_tests(name)]
        if "tests" in self.names(folder):
            names.append("tests/conftest.py")
        text = "\n".join(self._text(folder, name) for name in names).replace("<rootDir>", ".")
        values = [
            word for found in _LOADED.findall(text) for word in re.findall(r"[\w./@-]+", " ".join(found))
        ]
        paths = [value for value in values if "/" in value or "." in value]
        for found in _PLUGIN.findall(text):
            modules = [name.replace(".", "/") for name in re.findall(r"[\w.]+", " ".join(found))]
            paths += [*modules, *(f"src/{module}" for module in modules)]
        globs = [one for found in _NAMED_TESTS.findall(text) for one in re.findall(r"""[^\s"',]+""", found)]
        return (
            {posixpath.normpath(posixpath.join(folder, path)) for path in paths},
            # `*.py` would make every file a test.
            [one for one in map(posixpath.basename, globs) if re.search(r"\w\w.*\.", one) and "*" in one],
        )

    def test_texts(self, folder: str = "") -> Iterator[tuple[str, str]]:
        """The unchanged and new files below a folder that are named as tests."""
        for path in self.files:
            named = path.startswith(folder) and re.search("test|spec", path, re.IGNORECASE)
            if named and path not in self._earlier:
                yield path, self.on_disk(path)

    def _text(self, folder: str, name: str) -> str:
        path = posixpath.join(folder, name)
        if (content := self._earlier.get(path)) is not None:
            return content[:_LARGEST_SETTINGS].decode(errors="replace")
        return self.on_disk(path)

    def on_disk(self, path: str) -> str:
        with suppress(OSError, HexaCoreError):
            return self.workspace.read_text(path, _LARGEST_SETTINGS)
        return ""


def configures_tests(name: str) -> bool:
    runners = (
        "vite",
        "jest",
        ".mocharc",
        "package.json",
        "py",
        ".pytest",
        "setup.cfg",
        "tox",
        "phpunit",
        ".rspec",
    )
    return name.startswith(runners) and config_file_of(name) is not None
