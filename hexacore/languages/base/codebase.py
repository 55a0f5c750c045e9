"""What a language's resolver may know of the workspace, and helpers for its paths.

Paths are strings, relative to the workspace and with `/` between folders. The root is "".
"""

import os
import posixpath
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from hexacore.languages.base.imports import Declaration
from hexacore.parsers.structured import parse_json, parse_toml, parse_yaml, table
from hexacore.workspace.disk import read_text
from hexacore.workspace.paths import inside

T = TypeVar("T")

LARGEST_MANIFEST = 1_000_000
LEAVES = "it is a link that leaves the workspace"
_PARSERS: dict[str, Callable[[str], Any]] = {"json": parse_json, "toml": parse_toml, "yaml": parse_yaml}


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def ancestors(path: str) -> Iterator[str]:
    """Yield the folders that hold a path, nearest first, ending with the root."""
    while path:
        path = parent(path)
        yield path


def nearest(path: str, folders: Container[str]) -> str | None:
    """Return the innermost of these folders that holds the path."""
    return next((folder for folder in ancestors(path) if folder in folders), None)


def join(*parts: str) -> str:
    """Join and normalise a path. One that leaves the workspace starts with `..` or `/`, and names no file."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def located(folder: str, *written: str) -> str:
    """Return where a path in a manifest leads, which may have been written on Windows."""
    return join(folder, *(part.replace("\\", "/") for part in written))


def reachable(starts: Iterable[T], leads_to: Callable[[T], Iterable[T] | None]) -> set[T]:
    """Return the starts, and all that they lead to in any number of steps."""
    found = set(waiting := list(starts))
    while waiting:
        new = set(leads_to(waiting.pop()) or ()) - found
        found |= new
        waiting += new
    return found


def folders_of(files: frozenset[str]) -> frozenset[str]:
    """Return every folder above these files, with the root."""
    folders = {""}
    for path in files:
        while (path := parent(path)) not in folders:
            folders.add(path)
    return frozenset(folders)


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """Return how many leading segments two paths or names have in common."""
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def nearness(path: str, other: str) -> tuple[int, int]:
    """Return a key that is greater if `other` shares more folders with `path`, then if it is less deep."""
    return shared_start(path.split("/"), other.split("/")), -other.count("/")


class Codebase:
    """The files of a workspace, its manifests, and what the files of one language declare."""

    def __init__(
        self, root: Path, files: frozenset[str], declarations: Mapping[str, Sequence[Declaration]]
    ) -> None:
        self._root = root
        self._texts: dict[str, tuple[str | None, str | None]] = {}
        self.root_name = root.name
        self.files = files
        """Every file of any kind that is neither ignored by git nor vendored."""
        self.declarations = declarations
        """For each source file of this language, sorted by path."""
        self.problems: dict[str, str] = {}
        """Manifests that could not be understood, each with the reason. They are reported as skipped."""

    @cached_property
    def folders(self) -> frozenset[str]:
        return folders_of(self.files)

    def named(self, pattern: str) -> list[str]:
        """Return the files whose name matches a glob such as `*.toml`, sorted."""
        ending = re.split(r"[*?]", pattern)[-1]
        found = (path for path in self.files if path.endswith(ending))
        return sorted(path for path in found if fnmatchcase(path.rpartition("/")[2], pattern))

    def read(self, path: str) -> str | None:
        """Return a manifest's text, or None. The resolver is rebuilt when a file that it read changes."""
        if path not in self._texts:
            self._texts[path] = self._read(path)
        text, problem = self._texts[path]
        if problem:
            self.problems[path] = problem
        return text

    def document(self, path: str, lost: str) -> dict[str, Any]:
        """Return a manifest's top mapping. `lost` names what can't be known if it is not valid."""
        text, kind = self.read(path) or "", path.rpartition(".")[2]
        try:
            return table(_PARSERS[kind](text)) if text.strip() else {}
        except ValueError as error:
            self.problems[path] = f"not valid {kind.upper()} ({error}), so its {lost} are not known"
            return {}

    def is_current(self) -> bool:
        """Return whether every manifest that was read is still the same."""
        return all(self._read(path) == known for path, known in self._texts.items())

    def _read(self, path: str) -> tuple[str | None, str | None]:
        """Return the text, or why a file that is there was not read."""
        try:
            # By its spelling first: on Windows even a look at `//host/share` would connect to it.
            if not (whole := Path(os.path.abspath(self._root / path))).is_relative_to(self._root):
                return None, None
            if (real := inside(self._root, whole)) is None:
                return None, LEAVES if path in self.files else None
            if not real.is_file():
                return None, None
            if real.stat().st_size > LARGEST_MANIFEST:
                return None, f"it is too large (the limit is {LARGEST_MANIFEST / 1e6:g} MB)"
            return read_text(real), None
        except PermissionError as error:
            return None, f"it could not be read ({error.strerror})" if path in self.files else None
        except (OSError, ValueError):
            return None, None
