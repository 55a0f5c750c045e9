"""Keeps a Python that runs in a scratch copy out of the real tree. See `hexacore/copies/guards.py`.

This runs in the project's interpreter, so it uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import errno
import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import Any

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# For each audit event that changes a file: the positions of the path and of its `dir_fd`, and whether a
# link at that path is followed.
_CHANGES: dict[str, list[tuple[int, int | None, bool]]] = {
    "os.chmod": [(0, 2, True)],
    "os.link": [(0, 2, True), (1, 3, False)],
    "os.mkdir": [(0, 2, False)],
    "os.remove": [(0, 1, False)],
    "os.rename": [(0, 2, False), (1, 3, False)],
    "os.rmdir": [(0, 1, False)],
    "os.symlink": [(1, 2, False)],
    "os.truncate": [(0, None, True)],
    "os.utime": [(0, 3, True)],
    "shutil.rmtree": [(0, None, True)],
}
_WATCHED = frozenset({"exec", "open", *_CHANGES})


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


class CopyGuard:
    """An import hook that redirects the real tree to the copy, and an audit hook that watches it."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.real, self.copy = settings["real"], settings["copy"]
        self.writable, self.notes = settings["writable"], settings["notes"]
        self.shared, self.installed = settings["shared"], frozenset(settings["installed"])
        # Tests replace these, and must not see the guard's calls.
        self.realpath, self.lexists = os.path.realpath, os.path.lexists
        self.open, self.write, self.close = os.open, os.write, os.close

    def in_copy(self, path: str) -> str:
        """Return the copy's counterpart of a path to the real tree's code, and any other path as it is."""
        real = self.realpath(path) if os.path.isabs(path) else path
        return str(self.copy + real[len(self.real) :]) if self.is_real_code(real) else path

    def is_real_code(self, path: str) -> bool:
        # The interpreter, or HexaCore with this file, may be installed inside the real tree.
        tools = (self.writable, *self.shared, sys.prefix, sys.base_prefix, os.path.dirname(__file__))
        if not _is_within(path, self.real) or "site-packages" in path[len(self.real) :]:
            return False
        return not any(_is_within(path, folder) for folder in tools if not _is_within(self.real, folder))

    def path_hook(self, entry: str) -> Any:
        """Serve an entry of `sys.path` or of a package's `__path__` from the copy."""
        moved = self.in_copy(entry)
        if moved == entry:
            raise ImportError
        for hook in sys.path_hooks:
            try:
                return hook(moved)
            except ImportError:
                continue
        return None  # The copy has no such folder.

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Ask the finders after this one. An editable install may have its own, with the real paths."""
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            if not (spec.origin and spec.has_location) or self.in_copy(spec.origin) == spec.origin:
                return spec
            moved = self.in_copy(spec.origin)
            if not self.lexists(moved):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            folders = spec.submodule_search_locations
            return spec_from_file_location(
                name, moved, submodule_search_locations=folders and [self.in_copy(path) for path in folders]
            )
        return None

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED:
            return
        if event == "exec":
            self.note_code(getattr(arguments[0], "co_filename", ""))
        elif event == "open":
            if arguments[2] & _WRITE_FLAGS:
                self.refuse_if_real(arguments[0], follows_link=True)
        else:
            for path, dir_fd, follows_link in _CHANGES[event]:
                is_relative_to_descriptor = dir_fd is not None and arguments[dir_fd] not in (None, -1)
                is_no_change = event == "os.mkdir" and self.lexists(arguments[path])
                if not (is_relative_to_descriptor or is_no_change):
                    self.refuse_if_real(arguments[path], follows_link=follows_link)

    def note_code(self, file: str) -> None:
        if os.path.isabs(file):
            real = self.realpath(file)
            if real in self.installed:
                self.note("installed", real)
            elif self.is_real_code(real):
                self.note("loaded", real)

    def refuse_if_real(self, path: Any, *, follows_link: bool) -> None:
        if not isinstance(path, (str, bytes, os.PathLike)):
            return
        folder, name = os.path.split(os.fsdecode(path))
        real = self.realpath(os.fsdecode(path)) if follows_link else os.path.join(self.realpath(folder), name)
        is_protected = any(_is_within(real, folder) for folder in (self.real, *self.shared))
        if is_protected and not _is_within(real, self.writable):
            if "__pycache__" not in real:  # Python does without bytecode that it can't write.
                self.note("refused", real)
            raise PermissionError(errno.EACCES, "A scratch copy may not change the workspace", real)

    def note(self, kind: str, path: str) -> None:
        descriptor = self.open(self.notes, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self.write(descriptor, os.fsencode(f"{kind} {path}\n"))
        self.close(descriptor)


def _install(settings_file: str) -> None:
    with open(settings_file, encoding="utf-8") as file:
        guard = CopyGuard(json.load(file))
    sys.path[:] = [guard.in_copy(entry) for entry in sys.path]
    sys.path_hooks.insert(0, guard.path_hook)
    sys.path_importer_cache.clear()
    sys.meta_path.insert(0, guard)
    sys.addaudithook(guard.audit)
    # A .pth file may have imported some of the project already.
    for module in list(sys.modules.values()):
        guard.note_code(getattr(module, "__file__", None) or "")


def _run_hidden_sitecustomize() -> None:
    """Run the `sitecustomize` that Python would have found without this one."""
    others = [entry for entry in sys.path if os.path.basename(entry) != "python_copy"]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if os.environ.get("HEXACORE_COPY"):
    _install(os.environ["HEXACORE_COPY"])
_run_hidden_sitecustomize()
