"""Choosing what a copy gets besides the snapshot's files.

| In the real tree                              | In the copy                                  |
|-----------------------------------------------|----------------------------------------------|
| installed packages (a stack's `installed`)    | copied                                       |
| the packages of a large `node_modules`        | linked one by one; its own links are remade  |
| a Python environment                          | linked, since it can't be moved              |
| caches, and the build output of a stack       | absent: the copy makes its own               |
| other ignored files                           | copied, up to a limit                        |
| the repository's files outside the workspace  | copied                                       |
"""

import fnmatch
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hexacore.models.stacks import Stack
from hexacore.workspace import origin
from hexacore.workspace.copies.mirror import Borrowed, Link, Plan
from hexacore.workspace.copies.relocation import Relocation
from hexacore.workspace.copies.repository import add_repository
from hexacore.workspace.disk import TEMPORARY_PREFIX
from hexacore.workspace.ignored import is_regenerable
from hexacore.workspace.paths import STATE_DIR
from hexacore.workspace.trees import UNSTORED, Tree

MAX_IGNORED_BYTES = 200_000_000
MAX_IGNORED_FILES = 5_000
"""The limits for each ignored file or folder that holds no installed packages."""
MAX_COPIED_PACKAGES = 50
"""A `node_modules` with more is too slow to copy and to check for changes, so its packages are linked."""

_NODE_MODULES = "node_modules"
_NODE_CACHES = frozenset({".cache", ".tmp", ".vite", ".vite-temp", ".vitest"})
_NODE_STORES = (".pnpm", ".bun", ".store")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass
class Borrowings:
    """What callers need to know of a copy's borrowed files. Relative paths start at the copy's top."""

    left_out: list[str] = field(default_factory=list)
    """Ignored files and folders that are over the limits."""
    built: list[str] = field(default_factory=list)
    """Folders that hold what was built from the workspace's code, such as `dist`."""
    local_packages: set[str] = field(default_factory=set)
    """Folders of the repository that are installed as packages, by a link."""
    shared: set[Path] = field(default_factory=set)
    """Real folders that the copy uses in place."""


class Rules:
    """What the stacks say about folders."""

    def __init__(self, stacks: Iterable[Stack]) -> None:
        self._stacks = list(stacks)
        self._installed = {f"/{place}/" for stack in self._stacks for place in stack.installed}

    def is_installed(self, path: str) -> bool:
        return any(place in f"/{path}/" for place in self._installed)

    def is_build_output(self, path: Path) -> bool:
        """Return whether this is a stack's build folder. A `bin` is one only beside the stack's manifest."""
        return any(
            path.name in stack.caches and any(any(path.parent.glob(name)) for name in stack.detect.files)
            for stack in self._stacks
            if not path.name.startswith((".", "__"))
        )

    def is_manifest(self, name: str) -> bool:
        return any(
            fnmatch.fnmatchcase(name, pattern)
            for stack in self._stacks
            for pattern in (*stack.detect.files, *stack.manifests)
        )


class _OverLimitError(Exception):
    pass


class Borrower:
    """Adds the borrowed files to a plan that holds a snapshot's files."""

    def __init__(
        self, plan: Plan, relocation: Relocation, rules: Rules, list_files: Callable[[], list[str]]
    ) -> None:
        """`list_files` returns the real tree's files that are not ignored."""
        self._plan, self._relocation, self._rules, self._list_files = plan, relocation, rules, list_files
        self._prefix, self._home = os.path.join(relocation.real, ""), str(origin.home())
        self._found = Borrowings()

    def borrow(self, tree: Tree, workspace_folder: str) -> Borrowings:
        """`workspace_folder` is where the snapshot lies in the repository: empty, or ending with `/`."""
        add_repository(self._plan, "", self._relocation.real)
        if workspace_folder:
            self._add_rest_of_repository(workspace_folder)
        for folder, entries in tree.folders.items():
            self._replace_stand_ins(workspace_folder + folder, entries.items())
            if STATE_DIR not in folder.split("/"):
                for name in set(_names_in(self._prefix + workspace_folder + folder)).difference(entries):
                    self._add_if_ignored(workspace_folder + folder, name)
        return self._found

    @cached_property
    def _listed(self) -> set[str]:
        """The files that are not ignored, and their folders."""
        listed = set(self._list_files())
        folders = Plan()
        for folder in {path[: path.rfind("/") + 1] for path in listed}:
            folders.add_folder(folder)
        return listed | folders.folders

    def _add_rest_of_repository(self, workspace_folder: str) -> None:
        """Tools look above the workspace for settings and packages, and no snapshot holds those."""
        outside = sorted(path for path in self._listed if not path.startswith(workspace_folder))
        for path in outside:
            if not path.endswith("/") and path and not _is_real_folder(self._prefix + path):
                self._add(path, self._prefix + path, self._plan)
        for folder in outside:
            if folder in self._plan.folders:
                for name in _names_in(self._prefix + folder):
                    self._add_if_ignored(folder, name)

    def _replace_stand_ins(self, folder: str, entries: Iterable[tuple[str, tuple[int, str]]]) -> None:
        """Borrow the files that are too large for a snapshot, and packages that it has only as a link."""
        for name, (mode, _) in entries:
            if mode == UNSTORED:
                del self._plan.files[folder + name]
                self._add(folder + name, self._prefix + folder + name, self._plan)
            elif mode == stat.S_IFLNK and self._is_linked_installation(folder + name):
                del self._plan.files[folder + name]
                self._add_installed(folder + name)

    def _add_if_ignored(self, folder: str, name: str) -> None:
        path, real = folder + name, self._prefix + folder + name
        if f"{path}/" in self._plan.folders or path in self._plan.files:
            return
        if name == ".git":
            add_repository(self._plan, folder, Path(real).parent)
        elif path in self._listed or f"{path}/" in self._listed:
            return  # It is newer than the snapshot.
        elif self._rules.is_installed(path):
            self._add_installed(path)
        else:
            self._add_within_limits(path, real)

    def _add_within_limits(self, path: str, real: str) -> None:
        part = Plan()
        try:
            self._add_ignored(path, real, part, [MAX_IGNORED_FILES, MAX_IGNORED_BYTES])
        except _OverLimitError:
            self._found.left_out.append(path)
            return
        self._plan.files |= part.files
        self._plan.folders |= part.folders
        if f"{path}/" in part.folders and is_regenerable(Path(real), is_folder=True):
            self._found.built.append(path)

    def _add_ignored(self, path: str, real: str, plan: Plan, room: list[int]) -> None:
        """Add an ignored file or folder, less its caches. `room` is the files and bytes that are left."""
        name, is_folder = os.path.basename(real), os.path.isdir(real)
        if name == STATE_DIR or name.startswith(TEMPORARY_PREFIX) or real == self._home:
            return
        if is_folder and any(os.path.exists(os.path.join(real, mark)) for mark in _ENVIRONMENT_MARKS):
            self._share(path, real, plan)
        elif self._is_cache(Path(real), is_folder=is_folder):
            return
        elif not _is_real_folder(real):
            room[0] -= 1
            room[1] -= self._add(path, real, plan)
            if min(room) < 0:
                raise _OverLimitError
        elif not os.path.isfile(os.path.join(real, ".git")):  # A worktree is another checkout.
            plan.add_folder(f"{path}/")
            for child in _names_in(real):
                if child != ".git":
                    self._add_ignored(f"{path}/{child}", os.path.join(real, child), plan, room)

    def _is_cache(self, real: Path, *, is_folder: bool) -> bool:
        """Of what tools can make again, code loads only the plainly named: `dist`, but not `.next`."""
        if not is_regenerable(real, is_folder=is_folder):
            return False
        if not is_folder:
            return real.name.startswith(".") or real.suffix == ".pyc"
        is_marked = real.name.startswith((".", "__")) or (real / "CACHEDIR.TAG").exists()
        return is_marked or self._rules.is_build_output(real)

    def _is_linked_installation(self, path: str) -> bool:
        """Return whether this is a link to packages that are kept outside the repository."""
        real = Path(os.path.realpath(self._prefix + path))
        is_outside = not real.is_relative_to(self._relocation.real)
        return self._rules.is_installed(path) and is_outside and real.is_dir()

    def _add_installed(self, path: str) -> None:
        real = self._prefix + path
        # Behind a link, the caches among the packages would be shared with the workspace.
        moved = os.path.realpath(real) if self._is_linked_installation(path) else None
        links_packages = (
            os.path.basename(path) == _NODE_MODULES and _count_packages(real) > MAX_COPIED_PACKAGES
        )
        if links_packages:
            self._found.shared.add(Path(moved or real))
        self._add_package_files(path, moved or real, moved or real, links_packages=links_packages)

    def _add_package_files(self, path: str, real: str, top: str, *, links_packages: bool) -> None:
        """Add `real`, which is or lies in the folder of installed packages `top`."""
        if os.path.islink(real):
            self._add_package_link(path, real, top)
            return
        if not os.path.isdir(real):
            self._add(path, real, self._plan, is_installed=True)
            return
        self._plan.add_folder(f"{path}/")
        for name in _names_in(real):
            if name in _NODE_CACHES and os.path.basename(path) == _NODE_MODULES:
                continue
            child = os.path.join(real, name)
            holds_packages = name == ".bin" or name.startswith("@")
            if links_packages and not holds_packages and _is_real_folder(child):
                self._plan.add(f"{path}/{name}", Link(child))
            else:
                self._add_package_files(f"{path}/{name}", child, top, links_packages=links_packages)

    def _add_package_link(self, path: str, real: str, top: str) -> None:
        with suppress(OSError):
            folder, target = os.path.dirname(real), os.readlink(real)
            destination = os.path.normpath(os.path.join(folder, target))
            if destination.startswith(top + os.sep):
                self._plan.add(path, Link(os.path.relpath(destination, folder)))
                return
            target = self._relocation.link(path, target, Path(folder))
            self._plan.add(path, Link(target))
            if not os.path.isabs(target):
                package = os.path.normpath(os.path.join(os.path.dirname(path), target))
                self._found.local_packages.add(Path(package).as_posix())

    def _share(self, path: str, real: str, plan: Plan) -> None:
        plan.add(path, Link(real))
        self._found.shared.add(Path(real).resolve())

    def _add(self, path: str, real: str, plan: Plan, *, is_installed: bool = False) -> int:
        """Add a file or a link, and return its size. Sockets, pipes and what has vanished are passed over."""
        try:
            status = os.lstat(real)
            if stat.S_ISLNK(status.st_mode):
                plan.add(path, Link(self._relocation.link(path, os.readlink(real))))
            elif stat.S_ISREG(status.st_mode):
                plan.add(path, Borrowed.of(real, status, is_installed=is_installed))
        except OSError:
            return 0
        return status.st_size


def _count_packages(node_modules: str) -> int:
    names = _names_in(node_modules)
    groups = [name for name in names if name.startswith("@") or name in _NODE_STORES]
    return len(names) + sum(len(_names_in(os.path.join(node_modules, group))) for group in groups)


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
