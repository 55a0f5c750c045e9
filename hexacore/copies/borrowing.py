"""Choosing what a copy gets besides the snapshot's files.

| In the real tree                              | In the copy                    |
|-----------------------------------------------|--------------------------------|
| installed packages and Python environments    | as `packages` lays them out    |
| caches, and the build output of a stack       | absent: the copy makes its own |
| other ignored files                           | copied, up to a limit          |
| the repository's files outside the workspace  | copied                         |
"""

import fnmatch
import os
import stat
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from hexacore.copies.packages import Packages, is_python_environment
from hexacore.copies.plan import Borrowed, Kind, Plan, Source, is_real_folder, names_in, source_of
from hexacore.copies.relocation import Relocation
from hexacore.copies.repository import add_repository
from hexacore.models.stacks import Stack
from hexacore.workspace import user_env
from hexacore.workspace.checkpoints.trees import UNSTORED, Tree
from hexacore.workspace.disk import TEMPORARY_PREFIX
from hexacore.workspace.paths import STATE_DIR
from hexacore.workspace.tool_folders import is_regenerable, tool_folders

MAX_IGNORED_BYTES = 500_000_000
"""For all ignored files together, less installed packages. The largest are left out."""
MAX_IGNORED_FILES = 5_000
"""An ignored folder with more files and folders is left out whole."""

_NEVER_BORROWED = frozenset({STATE_DIR, "__pycache__"})


@dataclass
class Borrowings:
    """What callers need to know of a copy's borrowed files. Relative paths start at the copy's top."""

    left_out: list[str] = field(default_factory=list)
    """Ignored files and folders that are over the limits."""
    built: dict[str, list[str]] = field(default_factory=dict)
    """The files of each ignored folder that was built from the workspace's code, such as `dist`."""
    shared: set[Path] = field(default_factory=set)
    """The real folders that the copy has links into."""
    has_linked_modules: bool = False
    """A `node_modules` is among those."""


class Rules:
    """What the stacks say about files and folders."""

    def __init__(self, stacks: Iterable[Stack]) -> None:
        self._stacks = list(stacks)
        self._installed = {f"/{place}/" for stack in self._stacks for place in stack.installed}

    def is_installed(self, path: str) -> bool:
        return any(place in f"/{path}/" for place in self._installed)

    def is_build_output(self, path: str) -> bool:
        """Return whether this is a stack's build folder. A `bin` is one only beside the stack's manifest."""
        folder, name = os.path.split(path)
        if name.startswith((".", "__")):
            return False
        manifests = (file for stack in self._stacks if name in stack.caches for file in stack.detect.files)
        return any(any(Path(folder).glob(manifest)) for manifest in manifests)

    def is_manifest(self, name: str) -> bool:
        return any(
            fnmatch.fnmatchcase(name, pattern)
            for stack in self._stacks
            for pattern in (*stack.detect.files, *stack.manifests)
        )


class Borrower:
    """Adds the borrowed files to a plan that holds a snapshot's files."""

    def __init__(
        self,
        plan: Plan,
        relocation: Relocation,
        rules: Rules,
        list_files: Callable[[], list[str]],
        *,
        may_link: bool,
    ) -> None:
        """`list_files` returns the real tree's files that are not ignored, sorted."""
        self._plan, self._relocation, self._rules, self._list_files = plan, relocation, rules, list_files
        self._prefix, self._home = os.path.join(relocation.real, ""), str(user_env.home())
        self._packages, self._found = Packages(plan, relocation, may_link=may_link), Borrowings()
        self._ignored: dict[str, Source] = {}

    def borrow(self, tree: Tree, workspace_folder: str) -> Borrowings:
        """Complete the plan. `workspace_folder` is the snapshot's place: empty, or ending with `/`."""
        add_repository(self._plan, "", self._relocation.real)
        if workspace_folder:
            self._add_rest_of_repository(workspace_folder)
        for path in [path for path, item in tree.files.items() if item.mode in (UNSTORED, stat.S_IFLNK)]:
            self._replace_stand_in(workspace_folder + path, tree.files[path].mode)
        for folder, entries in tree.folders.items():
            if STATE_DIR not in folder.split("/"):
                self._add_ignored_in(workspace_folder + folder, entries)
        self._add_smallest_ignored_files()
        self._found.shared = self._packages.shared
        self._found.has_linked_modules = self._packages.has_linked_modules
        return self._found

    def _add_rest_of_repository(self, workspace_folder: str) -> None:
        """Add what is outside the workspace: tools look there, and no snapshot holds it."""
        for path in self._list_files():
            if not path.startswith(workspace_folder):
                self._add_file(path)
        for folder in sorted(self._plan.folders):
            if not folder.startswith((workspace_folder, ".git/")):
                self._add_ignored_in(folder)

    def _replace_stand_in(self, path: str, mode: int) -> None:
        """Borrow a file that is too large for a snapshot, or packages that it has only as a link."""
        if mode == UNSTORED:
            del self._plan.files[path]
            self._add_file(path)
        elif self._rules.is_installed(path) and self._packages.is_kept_outside(path):
            del self._plan.files[path]
            self._packages.add_installed(path)

    def _add_file(self, path: str) -> None:
        if source := source_of(path, self._prefix + path, "source", self._relocation):
            self._plan.add(path, source)

    def _add_ignored_in(self, folder: str, known: Iterable[str] = ()) -> None:
        for name in set(names_in(self._prefix + folder)).difference(known, _NEVER_BORROWED):
            path = folder + name
            if path in self._plan.files or f"{path}/" in self._plan.folders:
                continue
            if name == ".git":
                add_repository(self._plan, folder, Path(self._prefix + folder))
            elif self._is_listed(path):
                continue  # It is newer than the snapshot.
            elif self._rules.is_installed(path):
                self._packages.add_installed(path)
            else:
                self._collect_ignored(path)

    def _is_listed(self, path: str) -> bool:
        """Return whether this is a file that is not ignored, or a folder that holds one."""
        listed = self._list_files()
        file, below = bisect_left(listed, path), bisect_left(listed, f"{path}/")
        return listed[file : file + 1] == [path] or "".join(listed[below : below + 1]).startswith(f"{path}/")

    def _collect_ignored(self, top: str) -> None:
        """Note the files of an ignored file or folder, which are added once all are known."""
        paths = list(islice(self._walk(top), MAX_IGNORED_FILES + 1))
        if len(paths) > MAX_IGNORED_FILES:
            self._found.left_out.append(top)
            return
        real = Path(self._prefix + top)
        is_folder = is_real_folder(str(real))
        if is_folder and real.name in tool_folders("loadable") and paths:
            self._found.built[top] = [path for path in paths if not path.endswith("/")]
        is_built = top in self._found.built or is_regenerable(real, is_folder=is_folder)
        kind: Kind = "built" if is_built else "ignored"
        for path in paths:
            if path.endswith("/"):
                self._plan.add_folder(path)
            elif source := source_of(path, self._prefix + path, kind, self._relocation):
                self._ignored[path] = source

    def _walk(self, path: str) -> Iterator[str]:
        """Yield an ignored file, or a folder and all in it, less caches. A folder's path ends with `/`."""
        real, name = self._prefix + path, os.path.basename(path)
        if name in _NEVER_BORROWED or name.startswith(TEMPORARY_PREFIX) or real == self._home:
            return
        if is_python_environment(real):
            self._packages.add_python_environment(path)
        elif self._is_cache(Path(real)):
            return
        elif not is_real_folder(real):
            yield path
        elif not os.path.isfile(os.path.join(real, ".git")):  # A worktree is another checkout.
            yield f"{path}/"
            for child in set(names_in(real)) - {".git"}:
                yield from self._walk(f"{path}/{child}")

    def _is_cache(self, real: Path) -> bool:
        """Return whether a copy does without this. Code may load `dist`, but not `.next` or `target`."""
        is_folder = os.path.isdir(real)
        if not is_regenerable(real, is_folder=is_folder):
            return is_folder and self._rules.is_build_output(str(real))
        if not is_folder:
            return real.name.startswith(".") or real.suffix == ".pyc"
        is_marked = real.name.startswith((".", "__")) or os.path.exists(real / "CACHEDIR.TAG")
        return is_marked or self._rules.is_build_output(str(real))

    def _add_smallest_ignored_files(self) -> None:
        sizes = {path: file.size if isinstance(file, Borrowed) else 0 for path, file in self._ignored.items()}
        room = MAX_IGNORED_BYTES
        for path in sorted(sizes, key=lambda path: (sizes[path], path)):
            room -= sizes[path]
            if room >= 0:
                self._plan.add(path, self._ignored[path])
            else:
                self._found.left_out.append(path)
