"""The judge's view of the workspace around a change: its files, its projects, and what their runners load."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from hexacore.judge.config_files import configures_runner
from hexacore.judge.fixture_dirs import FixtureDirs
from hexacore.languages import all_conventions, all_languages, languages_by_suffix
from hexacore.languages.base.codebase import ancestors
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.models.stacks import Stack
from hexacore.parsers.syntax import suffix_of
from hexacore.workspace.context import Context
from hexacore.workspace.listing import list_files
from hexacore.workspace.stacks import CUSTOM, bundled_catalog, load_catalog

_LARGEST_SETTINGS = 256_000
_CONVENTIONS = all_conventions()
_SETUP_FILES = (
    rf"""\b{_CONVENTIONS.setup_keys}["']?\s*[:=]\s*(\[[^\]]{{0,2000}}\]|(?:\n\s*- .*)+|.*)"""
    rf"""|(?<![\w-]){_CONVENTIONS.setup_options}[ =]+([^\s"']+)"""
)
_TEST_GLOBS = rf"""\b{_CONVENTIONS.test_glob_keys}["']?\s*[:=]\s*(\[.{{0,500}}?\](?![\w?)*])|.*)"""
_FOLDER_MODULES = [
    name
    for language in all_languages().values()
    if language.conventions.runner_files
    for name in language.conventions.folder_modules
]


class _RunnerSettings(NamedTuple):
    loaded: set[str]
    """The setup files, plugins and reporters, with or without a suffix."""
    test_globs: list[str]


class ProjectView:
    """Reads each folder once. A changed file is seen as it was before the change, even if it is now gone."""

    def __init__(self, context: Context, changes: Sequence[FileChange] = ()) -> None:
        self.workspace = workspace = context.workspace
        self.fixture_dirs = FixtureDirs(context, changes)
        self._earlier = {change.path: change.before for change in changes if change.before is not None}
        self._created = {change.path for change in changes if change.before is None}
        self.names = cache(self._read_names)
        self.stacks = cache(self._detect_stacks)
        self._runner_settings = cache(self._read_runner_settings)
        self._ask_once = cache(lambda question, folder: question(folder, self.names, self._earlier_text))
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

    def on_disk(self, path: str) -> str:
        """Return a file's present text. It is empty if the file is unreadable or too large."""
        with suppress(OSError, HexaCoreError):
            return self.workspace.read_text(path, _LARGEST_SETTINGS)
        return ""

    def test_texts(self, folder: str = "") -> Iterator[tuple[str, str]]:
        """Yield the path and text of each unchanged or new file below a folder that may be a test."""
        for path in self.files:
            may_be_test = path.startswith(folder) and re.search("test|spec", path, re.IGNORECASE)
            if may_be_test and path not in self._earlier:
                yield path, self.on_disk(path)

    def base_texts(self, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
        """Yield the path and text of each wanted file, as it was before the change."""
        for path in dict.fromkeys((*self._earlier, *self.files)):
            if path not in self._created and is_wanted(path):
                yield path, self._earlier_text(path)

    def is_loaded_by_runner(self, path: str) -> bool:
        """Return whether a runner's settings name this file as a setup file, a plugin or a reporter."""
        stem = posixpath.splitext(path)[0]
        spellings = {path, stem, *(stem.removesuffix(f"/{name}") for name in _FOLDER_MODULES)}
        return any(spellings & self._runner_settings(folder).loaded for folder in ancestors(path))

    def is_declared_test(self, path: str) -> bool:
        """Return whether a runner's settings, or a project of tests around it, make this file a test."""
        globs = (glob for folder in ancestors(path) for glob in self._runner_settings(folder).test_globs)
        if any(fnmatch.fnmatch(posixpath.basename(path), glob) for glob in globs):
            return True
        language = languages_by_suffix().get(suffix_of(path))
        if not language or not (is_test_project := language.conventions.is_test_project):
            return False
        return any(self._ask_once(is_test_project, folder) for folder in ancestors(path))

    def _earlier_text(self, path: str) -> str:
        if (content := self._earlier.get(path)) is not None:
            return content[:_LARGEST_SETTINGS].decode(errors="replace")
        return self.on_disk(path)

    def _read_names(self, folder: str) -> set[str]:
        names = {below(folder, path) for path in self._earlier if posixpath.dirname(path) == folder}
        with suppress(OSError, HexaCoreError):
            names.update(os.listdir(self.workspace.resolve(folder)))
        return names

    def _detect_stacks(self, folder: str) -> list[Stack]:
        """Return the stacks that have a project in this very folder."""
        names, project_dir = self.names(folder), folder or "."
        chosen = [
            name
            for name, stack in self.catalog.stacks.items()
            if any(fnmatch.filter(names, marker) for marker in stack.detect.files)
        ]
        if entry := self.catalog.projects.get(project_dir):
            chosen = [entry["stack"]] if entry.get("stack") else chosen or [CUSTOM]
        with suppress(HexaCoreError):  # Whatever runs that project's checks reports the mistake.
            return [self.catalog.settings(name, project_dir) for name in chosen]
        return []

    def _read_runner_settings(self, folder: str) -> _RunnerSettings:
        names = self.names(folder)
        files = [*filter(configures_runner, names)]
        files += [path for path in _CONVENTIONS.plugin_files if path.partition("/")[0] in names]
        text = "\n".join(self._earlier_text(posixpath.join(folder, path)) for path in files)
        text = re.sub(_CONVENTIONS.root_placeholders, ".", text)
        paths = [word for word in _words_in(text, _SETUP_FILES, r"[\w./@-]+") if "/" in word or "." in word]
        modules = [name.replace(".", "/") for name in _words_in(text, _CONVENTIONS.plugin_modules, r"[\w.]+")]
        paths += [*modules, *(f"src/{module}" for module in modules)]
        loaded = {posixpath.normpath(posixpath.join(folder, path)) for path in paths}
        globs = map(posixpath.basename, _words_in(text, _TEST_GLOBS, r"""[^\s"',]+"""))
        # `*.py` would make every file a test.
        test_globs = [glob for glob in globs if "*" in glob and re.search(r"\w\w.*\.", glob)]
        return _RunnerSettings(loaded, test_globs)


def below(folder: str, path: str) -> str:
    """Return a path relative to a folder above it. The workspace's own folder is the empty text."""
    return path[len(folder) + 1 :] if folder else path


def _words_in(text: str, setting: str, word: str) -> Iterator[str]:
    """Yield the words of each value that a group of the pattern `setting` finds."""
    for match in re.finditer(setting, text):
        yield from re.findall(word, " ".join(match.groups("")))
