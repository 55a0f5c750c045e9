"""Tells what a file is to the checks: a test, a helper, settings, source code and so on.

Only its path and the project around it are looked at, never its contents.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from hexacore.judge.config_files import config_file_of
from hexacore.judge.project_view import ProjectView, below
from hexacore.languages import all_conventions, all_languages
from hexacore.languages.base.codebase import ancestors
from hexacore.models.stacks import Stack
from hexacore.parsers.globs import gitignore_matcher
from hexacore.parsers.syntax import suffix_of
from hexacore.workspace.stacks import is_test_file
from hexacore.workspace.tool_folders import tool_folders

Role = Literal["source", "test", "fixture", "settings", "docs", "other"]
FileKind = Literal[
    "own",  # HexaCore's or git's.
    "installed",  # An installed package, or a tool's output.
    "startup",  # Runs before the test runner, or in its place.
    "guarded",  # A stack lists it as `guarded`, or a check's command runs it.
    "settings",
    "snapshot",
    "data",  # The tests' data.
    "helper",  # Code that sets up or supports tests.
    "test",
    "source",
    "docs",
    "other",
]

ROLE_OF_KIND: dict[FileKind, Role] = {
    "own": "settings",
    "installed": "other",
    "startup": "settings",
    "guarded": "settings",
    "settings": "settings",
    "snapshot": "fixture",
    "data": "fixture",
    "helper": "fixture",
    "test": "test",
    "source": "source",
    "docs": "docs",
    "other": "other",
}
"""The coarser answer that code outside the judge gets."""

_CONVENTIONS = all_conventions()
_LANGUAGE_OF_SUFFIX = {
    suffix: language.name
    for language in all_languages().values()
    for suffix in (*language.suffixes, *language.stub_suffixes)
}
_OWN = r"/(\.git|\.hexagen)(/|$)|^/hexacore\.json$"
_DATA_FOLDER = r"/(test[_-]?data|__fixtures__|test[_-]?fixtures)/"
_MOCKS_FOLDER = r"/(?<!features/)(?<!slices/)(?<!modules/)mocks/"
_DOCS = (
    r"\.(md|mdx|markdown|rst|adoc)$|/(readme|licen[cs]e|copying|notice|authors|change(s|log))(\.txt)?$"
    r"|/docs?/.*\.(txt|png|jpe?g|gif|svg|pdf)$"
)


def language_of(path: str) -> str | None:
    return _LANGUAGE_OF_SUFFIX.get(suffix_of(path).lower())


def is_collected(path: str) -> bool:
    """Return whether a runner finds this file without being told to."""
    rooted = f"/{path}"
    return bool(re.search(_CONVENTIONS.collected, rooted)) and not re.search(_CONVENTIONS.passed_over, rooted)


def is_sample(path: str) -> bool:
    """Return whether a file belongs to the workspace's documentation or examples, and not to the product."""
    return bool(search_path(r"^/_?(docs?|examples?|samples?)/", path))


def kind_of(view: ProjectView, path: str) -> FileKind:
    """Return a file's kind. Where several would fit, the order of the tests here decides."""
    if kind := _kind_in_any_project(view, path):
        return kind
    owners = list(_owners(view, path))
    is_code = language_of(path) is not None or any(_matches(stack.sources, inner) for stack, inner in owners)
    if search_path(_MOCKS_FOLDER, path) or view.fixture_dirs.serves_tests(path):
        return "helper" if is_code else "data"
    if any(_matches(stack.guarded, inner) or _is_run_by(stack, inner) for stack, inner in owners):
        return "guarded"
    if config_file_of(path):
        return "settings"
    is_among_tests = _is_among_tests(path, owners)
    return _kind_of_code(view, path, is_among_tests) if is_code else _kind_of_text(path, is_among_tests)


def search_path(pattern: str, path: str) -> re.Match[str] | None:
    """Search a path as `Conventions` describes. On most desktops, letter case doesn't tell files apart."""
    return re.search(pattern, f"/{path.lower()}")


def _kind_in_any_project(view: ProjectView, path: str) -> FileKind | None:
    """Return the kind of a file about which the stacks' patterns have no say."""
    if search_path(_OWN, path):
        return "own"
    if _is_tool_folder(view, path):
        return "installed"
    if search_path(_CONVENTIONS.snapshots, path):
        return "snapshot"
    if search_path(_DATA_FOLDER, path):
        return "data"
    shadow = search_path(_CONVENTIONS.shadowing_files, path)
    beside = view.names(f"/{path}"[1 : shadow.start()]) if shadow else set()
    shadows_a_tool = shadow and beside.isdisjoint(_CONVENTIONS.package_markers)
    return "startup" if shadows_a_tool or search_path(_CONVENTIONS.startup_files, path) else None


def _is_among_tests(path: str, owners: list[tuple[Stack, str]]) -> bool:
    """Widen `is_test_file` by letter case and by custom, since a test that the judge misses is unguarded."""
    return bool(search_path(_CONVENTIONS.tests, path)) or any(
        is_test_file(stack, inner) or is_test_file(stack, inner.lower()) for stack, inner in owners
    )


def _kind_of_code(view: ProjectView, path: str, is_among_tests: bool) -> FileKind:
    if search_path(_CONVENTIONS.helpers, path) or view.is_loaded_by_runner(path):
        return "helper"
    if view.is_declared_test(path):
        return "test"
    if not is_among_tests and not search_path(_CONVENTIONS.test_code, path):
        return "source"
    needs_name = search_path(_CONVENTIONS.tests_by_name, path)
    return "helper" if needs_name and not search_path(_CONVENTIONS.test_names, path) else "test"


def _kind_of_text(path: str, is_among_tests: bool) -> FileKind:
    if is_among_tests:
        return "docs" if posixpath.basename(path).lower().startswith("readme") else "data"
    return "docs" if search_path(_DOCS, path) else "other"


def _owners(view: ProjectView, path: str) -> Iterator[tuple[Stack, str]]:
    """Yield the stacks whose patterns apply to a file, each with the path as its patterns see it."""
    for folder in ancestors(path):
        for stack in view.stacks(folder):
            yield stack, below(folder, path)
    # A test project may be beside the project that it tests, and a new project has no manifest yet.
    name = posixpath.basename(path)
    for stack in view.catalog.stacks.values():
        if _matches(stack.sources, name):
            yield stack, path


def _matches(patterns: Sequence[str], path: str) -> bool:
    # Only patterns in lower case match the lowered path, so `*Test.cs` leaves `Contest.cs` alone.
    matcher = gitignore_matcher(tuple(patterns))
    return bool(matcher(path) or matcher(path.lower()))


def _is_run_by(stack: Stack, path: str) -> bool:
    """Return whether a file is a script that one of the stack's checks or verify steps runs."""
    commands = [command for check in stack.checks.values() for command in (check, *check.variants.values())]
    runs = [command.run for command in commands] + [step.run for step in stack.pipelines.verify.values()]
    words = []
    for run in filter(None, runs):
        # Later words are what the program works on. A launcher and its `run` take up two more.
        words += run[:4] if run[1:2] in (["run"], ["exec"]) else run[:3]
    scripts = [word for word in words if "." in word or "/" in word]
    return (path in scripts or f"./{path}" in scripts) and not config_file_of(path)


def _is_tool_folder(view: ProjectView, path: str) -> bool:
    """Return whether a file is among installed packages or tools' output."""
    if any(name in tool_folders("unjudged") for name in path.lower().split("/")[:-1]):
        return True
    for folder in ancestors(path):
        holder, _, name = folder.rpartition("/")
        for row in tool_folders("unjudged", "top").get(name, ()):
            is_beside_manifest = any(stack.language == row.language for stack in view.stacks(holder))
            if is_beside_manifest and (row.holds is None or row.holds in view.names(folder)):
                return True
    return False
