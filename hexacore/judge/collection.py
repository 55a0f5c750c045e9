"""Tells whether the runner still collects a test that has moved to another file."""

import posixpath
from collections import defaultdict
from functools import cache

from hexacore.judge.changed_file import ChangedFile, FileVersion, read_outlines
from hexacore.judge.config_files import canonical_key, configures_runner
from hexacore.judge.config_rules import ProjectFiles, key_means
from hexacore.judge.file_kind import is_collected
from hexacore.judge.project_view import ProjectView, below
from hexacore.languages import languages_by_suffix
from hexacore.languages.base.codebase import ancestors
from hexacore.languages.base.conventions import Direction, KeyTrait
from hexacore.parsers.syntax import suffix_of
from hexacore.workspace.context import Context


class Collection:
    """The files in which runners look for tests, by convention and by their settings."""

    def __init__(self, context: Context, view: ProjectView) -> None:
        self._context, self._view = context, view
        self.has_left = cache(self._has_left)

    def _has_left(self, old_path: str, file: ChangedFile) -> bool:
        """Return whether a test that moved from `old_path` to `file` is no longer collected."""
        view, new_path = self._view, file.path
        if old_path == new_path:
            return False
        language = languages_by_suffix().get(suffix_of(new_path))
        if language and (is_compiled := language.conventions.is_compiled):
            return file.is_new and not is_compiled(new_path, view.names, view.on_disk)
        if file.kind == "source":
            return False
        if is_collected(old_path) and not (is_collected(new_path) or view.is_declared_test(new_path)):
            return True
        return self._settings_drop(old_path, new_path)

    def _settings_drop(self, old_path: str, new_path: str) -> bool:
        """Return whether the settings of the paths' project take in the old path and not the new one."""
        folder = next(filter(self._view.stacks, ancestors(new_path)), "")
        if folder not in ancestors(old_path):
            return False
        old, new = below(folder, old_path), below(folder, new_path)
        both = ProjectFiles(self._view, folder, ())
        both.code = {old, new}
        for key, values in self._runner_settings(folder).items():
            if key_means(key, Direction.FEWER_TESTS) and both.matching(values) == {old}:
                return True
            if key_means(key, KeyTrait.SKIPS_COLLECTION) and both.matching(values) == {new}:
                return True
        return False

    def _runner_settings(self, folder: str) -> dict[str, list[str]]:
        files = []
        for name in filter(configures_runner, self._view.names(folder)):
            path = posixpath.join(folder, name)
            content = self._view.on_disk(path).encode()
            files.append(ChangedFile(path, "settings", FileVersion(None), FileVersion(content)))
        read_outlines(self._context, files)
        settings: dict[str, list[str]] = defaultdict(list)
        for file in files:
            for entry in file.after.outline.entries:
                settings[canonical_key(file.path, entry.key)].append(entry.value)
        return settings
