"""The two sides of a change, its tests and its product, and the edits that take either one back."""

import posixpath
import re
import stat
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from hexacore.judge import Role, roles
from hexacore.judge.changed_file import ChangedFile
from hexacore.judge.config_files import canonical_key, check_settings, config_file_of
from hexacore.judge.judged_change import JudgedChange
from hexacore.models.findings import FileChange
from hexacore.tasks.proof.changed_code import ChangedCode, read_changed_code, with_inline_tests_of
from hexacore.tasks.verify.commits import EarlierFile
from hexacore.workspace.context import Context
from hexacore.workspace.stacks import OVERRIDES

Edits = dict[str, bytes | None]

_ABOUT_TESTS = re.compile("test|spec")


@dataclass
class Sides:
    """Sorts the changed files. Every `Edits` here applies to today's tree."""

    work: JudgedChange
    earlier: Mapping[str, EarlierFile]
    read_earlier: Callable[[Iterable[str]], Edits]
    """Returns the whole contents that these paths had in the base."""
    test_commands: str
    """The command lines that ran today's tests. They tell which tools' settings matter."""

    @cached_property
    def test_files(self) -> list[ChangedFile]:
        """The changed files that hold tests, and the source files whose inline tests changed."""
        return [file for file in self.work.files if file.kind == "test" or _has_other_inline_tests(file)]

    @cached_property
    def support_files(self) -> list[ChangedFile]:
        """The changed helpers, fixtures, scripts and settings that may bear on any test."""
        return [file for file in self.work.files if self._supports_old_tests(file)]

    @cached_property
    def code(self) -> ChangedCode:
        """What changed in the product's code."""
        sources = [file for file in self.work.files if file.kind == "source"]
        written = [file for file in sources if not file.is_generated(file.after)]
        changes = [FileChange(file.path, file.before.content, file.after.content) for file in written]
        return read_changed_code(Context(self.work.context.workspace), changes)

    @cached_property
    def source_paths(self) -> list[str]:
        return self._paths_of("source")

    @cached_property
    def unread_sources(self) -> list[str]:
        """The changed source files of which a version is too large, or can't be read."""
        return [path for path in self.source_paths if not self.earlier[path].is_known]

    @cached_property
    def old_tests(self) -> Edits:
        """Put back the base's tests and all that supports them, and keep today's code."""
        files = [*self.test_files, *self.support_files]
        edits = self.read_earlier(file.path for file in files if file.kind != "source")
        for file in files:
            if file.kind == "source" and file.before.content and file.after.content:
                edits[file.path] = self._spliced(file.path, file.after.content, file.before.content)
        return edits

    @cached_property
    def old_code(self) -> Edits:
        """Put back the base's code, and keep today's tests and settings."""
        edits = self.read_earlier(self._paths_of("source", "other"))
        for file in self.test_files:
            if file.kind == "source" and file.before.content and file.after.content:
                edits[file.path] = self._spliced(file.path, file.before.content, file.after.content)
        return edits

    @cached_property
    def base(self) -> Edits:
        """Put back everything."""
        return self.old_tests | self.read_earlier(self._paths_of("source", "other", "test", "fixture"))

    def is_product(self, path: str | None) -> bool:
        """Return whether a file holds the product's code, and no test that has changed."""
        if not path or any(file.path == path for file in self.test_files):
            return False
        return self.work.project.exists(path) and roles(self.work.context.workspace, [path])[path] == "source"

    def removed_names_in(self, message: str) -> set[str]:
        """Return the words of a message that are on a line which the product has lost, or in a lost path."""
        return self._removed_words.intersection(re.findall(r"[^\W\d]\w*", message))

    @cached_property
    def _removed_words(self) -> set[str]:
        words: set[str] = set()
        for file in self.work.files:
            if file.kind == "source":
                lost = set(file.before.lines) - set(file.after.lines)
                words.update(re.findall(r"\w+", " ".join([*lost, file.path if file.is_deleted else ""])))
        return words

    @cached_property
    def _roles(self) -> dict[str, Role]:
        return roles(self.work.context.workspace, self.earlier)

    def _paths_of(self, *wanted: Role) -> list[str]:
        # An edit is a file's content, so it can't put back a link.
        links = {path for path, old in self.earlier.items() if old.item and stat.S_ISLNK(old.item.mode)}
        return [path for path, role in self._roles.items() if role in wanted and path not in links]

    def _spliced(self, path: str, code: bytes, tests: bytes) -> bytes:
        return with_inline_tests_of(Context(self.work.context.workspace), path, code, tests)

    def _supports_old_tests(self, file: ChangedFile) -> bool:
        if file.kind in ("snapshot", "data"):
            return not file.is_new  # No old test can name a new one.
        if file.kind == "settings":
            return self._steers_tests(file)
        return file.kind in ("helper", "startup", "guarded") or file.path == OVERRIDES

    def _steers_tests(self, file: ChangedFile) -> bool:
        """Return whether a changed setting is the test runner's, or says that it is about tests."""
        config = config_file_of(file.path)
        if config is None or posixpath.dirname(file.path).startswith("."):
            return False  # A folder such as `.github` holds settings for runs elsewhere.
        old, new = (set(check_settings(config, side.outline)) for side in (file.before, file.after))
        keys = {canonical_key(file.path, entry.key) for entry in old ^ new}
        programs = set(re.findall(r"[a-z]+", self.test_commands.lower()))
        return any(_ABOUT_TESTS.search(key) or key.partition(".")[0] in programs for key in keys)


def _has_other_inline_tests(file: ChangedFile) -> bool:
    old, new = ([digest for _, digest in side.outline.inline] for side in (file.before, file.after))
    return file.kind == "source" and old != new
