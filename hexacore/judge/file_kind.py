"""What a file is to the checks, told from its path and the project around it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from hexacore.judge.config_files import config_file_of
from hexacore.judge.project_view import ProjectView, below
from hexacore.languages import all_conventions, languages_by_suffix
from hexacore.languages.base.codebase import ancestors
from hexacore.models.stacks import Stack
from hexacore.parsers.globs import gitignore_matcher
from hexacore.parsers.syntax import suffix_of
from hexacore.workspace.tool_folders import tool_folders

Role = Literal["source", "test", "fixture", "settings", "docs", "other"]
FileKind = Literal[
    "own",
    "installed",
    "startup",
    "guarded",
    "settings",
    "snapshot",
    "data",
    "helper",
    "test",
    "source",
    "docs",
    "other",
]
"""Finer than a role. `own` is HexaCore's and git's; `startup` runs before, or instead of, the test runner."""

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

# These are matched in lower case: on most desktops `Conftest.py` is `conftest.py`.
_OWN = re.compile(r"(?:^|/)(?:\.git|\.hexagen)(?:/|$)|^hexacore\.json$")
_STARTUP = re.compile(r"(?:^|/)(?:site|user)customize(?:\.py|/.*)$|\.pth$|-info/entry_points\.txt$")
_SHADOW = re.compile(
    r"(?:^|/)(?:_?pytest|pluggy|iniconfig|unittest|doctest|mypy|ruff|compileall)(?:\.pyc?|/__(?:init"
    r"|main)__\.py)$"
)
_SNAPSHOT = re.compile(
    r"(?:^|/)__(?:image_|file_)?snapshots__/|\.(?:snap|snapshot|ambr|golden)$|\.(?:verified|approved)\.\w+$"
)
_DATA_FOLDER = re.compile(r"(?:^|/)(?:test[_-]?data|__fixtures__|test[_-]?fixtures)/")
_MOCKS_FOLDER = re.compile(r"(?:^|/)(?<!features/)(?<!slices/)(?<!modules/)mocks/")
_HELPER = re.compile(
    r"(?:^|/)(?:conftest\.py|(?:setup[._-]?tests?|tests?[._-]?setup|(?:jest|vitest"
    r"|mocha)[._-]setup[\w.-]*)\.\w+"
    r"|(?:test|spec|rails)[_-]helpers?\.\w+|test[_-]?utils?\.\w+|flutter_test_config\.dart"
    r"|mock_\w+\.go|\w+_mock\.go|[^/]+\.mocks?\.\w+)$|(?:^|/)(?:__mocks__|test[_-]?(?:utils?|helpers?"
    r"|support))/"
)
_TEST_NAME = re.compile(
    r"(?:^|/)(?:tests?\.\w+|test_[^/]*\.(?:py|rb)|[^/]*[._-](?:tests?|spec|cy)\.\w+)$|(?:^|/)__tests__/"
)
_NAMES_TESTS = re.compile(r"\.(?:py|rb|go|exs|dart)$")
_DOCS = re.compile(
    r"\.(?:md|mdx|markdown|rst|adoc)$|(?:^|/)(?:readme|licen[cs]e|copying|notice|authors|change(?:s|log))"
    r"(?:\.txt)?$"
    r"|(?:^|/)docs?/.*\.(?:txt|png|jpe?g|gif|svg|pdf)$"
)


def language_of(path: str) -> str | None:
    suffix = suffix_of(path).lower()
    language = languages_by_suffix().get(suffix)
    return "python" if suffix == ".pyi" else language.name if language else None


def is_collected(path: str) -> bool:
    """Return whether a runner finds this file without being told to."""
    conventions, rooted = all_conventions(), f"/{path}"
    return bool(re.search(conventions.collected, rooted)) and not re.search(conventions.passed_over, rooted)


def kind_of(around: ProjectView, path: str) -> FileKind:
    lower = path.lower()
    if _OWN.search(lower):
        return "own"
    if _is_tool_folder(around, path):
        return "installed"
    if _SNAPSHOT.search(lower):
        return "snapshot"
    if _DATA_FOLDER.search(lower):
        return "data"
    if _STARTUP.search(lower) or _shadows_runner(around, path):
        return "startup"
    owners = list(_owners(around, path))
    code = language_of(path) is not None or any(_matches(stack.sources, inner) for stack, inner in owners)
    if _MOCKS_FOLDER.search(lower) or around.fixture_dirs.serves_tests(path):
        return "helper" if code else "data"
    if any(_matches(stack.guarded, inner) or _is_run_by(stack, inner) for stack, inner in owners):
        return "guarded"
    if config_file_of(path):
        return "settings"
    if code and (_HELPER.search(lower) or around.is_loaded_by_runner(path)):
        return "helper"
    if any(_matches(stack.tests, inner) for stack, inner in owners) or _is_test_anyway(around, path, code):
        if not code:
            return "docs" if posixpath.basename(lower).startswith("readme") else "data"
        return "helper" if _NAMES_TESTS.search(lower) and not _is_named_test(around, path) else "test"
    if code:
        return "source"
    return "docs" if _DOCS.search(lower) else "other"


def _is_named_test(around: ProjectView, path: str) -> bool:
    return bool(_TEST_NAME.search(path.lower())) or around.is_named_as_test(path)


def _is_test_anyway(around: ProjectView, path: str, code: bool) -> bool:
    """By customs that the stacks' patterns leave out."""
    lower = path.lower()
    if re.search(r"(?:^|/)(?:tests?|__tests__)/|(?:^|/)test[^/]*\.txt$", lower):
        return True
    custom = r"(?:^|/)(?:e2e|cypress|spec)/.*\.[cm]?[jt]sx?$|\.(?:cy|test-d)\.\w+$|[._]tests?\.(?:rs|cs|php)$"
    return code and (bool(re.search(custom, lower)) or around.is_named_as_test(path))


def _owners(around: ProjectView, path: str) -> Iterator[tuple[Stack, str]]:
    """Stacks whose patterns apply, each with the path as its patterns see it."""
    for folder in ancestors(path):
        for stack in around.stacks(folder):
            yield stack, below(folder, path)
    # A .NET test project is beside the project that it tests, and a new project has no manifest yet.
    name = posixpath.basename(path)
    for stack in around.catalog.stacks.values():
        if _matches(stack.sources, name):
            yield stack, path


def _matches(patterns: Sequence[str], path: str) -> bool:
    if not patterns:
        return False
    # Only patterns in lower case match the lowered path, so `*Test.cs` leaves `Contest.cs` alone.
    matcher = gitignore_matcher(tuple(patterns))
    return bool(matcher(path) or matcher(path.lower()))


def _is_run_by(stack: Stack, path: str) -> bool:
    """A script that a check's command names."""
    commands = [command for check in stack.checks.values() for command in (check, *check.variants.values())]
    return not config_file_of(path) and any(
        word in (path, f"./{path}") and ("." in word or "/" in word)
        for command in commands
        for word in (command.run or ())[:3]
    )


def _shadows_runner(around: ProjectView, path: str) -> bool:
    """`python -m pytest` imports from the project's folder first."""
    match = _SHADOW.search(path.lower())
    return match is not None and "__init__.py" not in around.names(path[: match.start()])


def _is_tool_folder(around: ProjectView, path: str) -> bool:
    """Return whether a file is among installed packages or tools' output."""
    if any(name in tool_folders("unjudged") for name in path.lower().split("/")[:-1]):
        return True
    for folder in ancestors(path):
        holder, _, name = folder.rpartition("/")
        for row in tool_folders("unjudged", "top").get(name, ()):
            is_beside_manifest = any(stack.language == row.language for stack in around.stacks(holder))
            if is_beside_manifest and (row.holds is None or row.holds in around.names(folder)):
                return True
    return False
