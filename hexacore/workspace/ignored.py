"""Telling the ignored files that only the user has (`.env`, a database) from those that tools make."""

import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hexacore.workspace import origin
from hexacore.workspace.disk import TEMPORARY_PREFIX
from hexacore.workspace.paths import STATE_DIR
from hexacore.workspace.trees import Tree

MAX_WALKED = 20_000
"""How many ignored files and folders one walk looks at."""

_RECORDS = (
    "acknowledgements",
    "handoffs",
    "history",
    "learning",
    "plans",
    "profile.json",
    "registry",
    "skills",
)
_DEPENDENCIES = (
    "node_modules bower_components jspm_packages .yarn .pnpm-store .venv venv site-packages __pypackages__ "
    ".eggs .tox .nox .pixi Pods .pub .m2"
)
_BUILD_OUTPUT = (
    "_build .build _site .next .nuxt .output .svelte-kit .angular .docusaurus storybook-static DerivedData "
    "htmlcov .nyc_output TestResults playwright-report"
)
_CACHES = "__pycache__ .dart_tool .gradle .turbo .nx .vite .hypothesis .elixir_ls .vs"
_FOLDERS = frozenset(f"{_DEPENDENCIES} {_BUILD_OUTPUT} {_CACHES}".split())
# Everyday words, which in a folder of uploads or data mean something else.
_BESIDE_SOURCES = frozenset({"build", "coverage", "dist", "obj", "target", "test-results"})
# People keep their own scripts and results under these names too.
_BESIDE_A_MANIFEST = {
    "bin": ("*.*proj", "go.mod", "pom.xml", "build.gradle*"),
    "cover": ("mix.exs",),
    "deps": ("mix.exs", "rebar.config"),
    "out": ("package.json", "pom.xml", "build.gradle*", "*.iml", "CMakeLists.txt"),
    "vendor": ("composer.json", "go.mod", "Gemfile", "Cargo.toml"),
}
_FOLDER_PATTERN = re.compile(r"(.*[._-])?caches?|.*\.egg-info|cmake-build-.*", re.IGNORECASE)
# What a folder of any name holds if it is a cache, a Python environment or a conda environment.
_FOLDER_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")
_FILE_PATTERN = re.compile(
    r".*\.(py[cod]|class|o|a|so|dylib|dll|exe|beam|tsbuildinfo|cache|sw[op]|pid)"
    r"|\.(eslint|stylelint)cache|\.coverage(\..*)?|\.DS_Store|Thumbs\.db"
)


class IgnoredFile(NamedTuple):
    path: str
    """Relative to the workspace. It ends with `/` for a folder that the walk did not enter."""
    status: os.stat_result


def is_regenerable(path: Path, *, is_folder: bool, is_among_data: bool = False) -> bool:
    """Return whether an ignored file or folder is a dependency, build output or a cache.

    `is_among_data` says that the folder which holds it is ignored as well.
    """
    if not is_folder:
        return bool(_FILE_PATTERN.fullmatch(path.name))
    return (
        path.name in _FOLDERS
        or bool(_FOLDER_PATTERN.fullmatch(path.name))
        or (path.name in _BESIDE_SOURCES and not is_among_data)
        or path.parent.name == ".terraform"  # Its folders are downloads, and its files are state.
        or any(any(path.parent.glob(name)) for name in _BESIDE_A_MANIFEST.get(path.name, ()))
        or any(os.path.lexists(path / mark) for mark in _FOLDER_MARKS)
    )


def ignored_files(root: Path, tree: Tree) -> Iterator[IgnoredFile]:
    """Yield what is on disk and not in `tree`, less all that is regenerable.

    Files that stand beside the tree's own come first, then those in ignored folders, level by level.
    Repositories, unreadable folders and the folders past `MAX_WALKED` are yielded and not entered.
    """
    waiting = deque(folder for folder in tree.folders if STATE_DIR not in folder.split("/"))
    home, walked = origin.home(), 0
    while waiting:
        folder = waiting.popleft()
        tracked = tree.folders.get(folder)
        names = _names_in(root / folder)
        if tracked is None and (names is None or ".git" in names or walked + len(names) > MAX_WALKED):
            with suppress(OSError):
                yield IgnoredFile(folder, os.lstat(root / folder))
            continue
        for name in sorted(set(names or ()).difference(tracked or (), (".git", STATE_DIR))):
            if f"{folder}{name}/" in tree.folders or name.startswith(TEMPORARY_PREFIX):
                continue
            walked += 1
            path = root / folder / name
            if path == home or is_regenerable(
                path, is_folder=os.path.isdir(path), is_among_data=tracked is None
            ):
                continue
            if os.path.isdir(path) and not os.path.islink(path):
                waiting.append(f"{folder}{name}/")
            else:
                with suppress(OSError):
                    yield IgnoredFile(folder + name, os.lstat(path))


def record_files(root: Path, tree: Tree) -> Iterator[IgnoredFile]:
    """Yield the plans, lessons and other records in `.hexagen/`, which no tree holds."""
    waiting = [] if (root / STATE_DIR).is_symlink() else [f"{STATE_DIR}/{name}" for name in _RECORDS]
    for path in waiting:
        with suppress(OSError):
            status = os.lstat(place := os.path.join(root, path))
            if stat.S_ISDIR(status.st_mode):
                waiting += [f"{path}/{name}" for name in os.listdir(place) if not name.startswith(".")]
            elif path not in tree.files:
                yield IgnoredFile(path, status)


def _names_in(folder: Path) -> list[str] | None:
    try:
        return os.listdir(folder)
    except OSError:
        return None
