"""Choosing what a copy gets besides the snapshot's files.

| In the real tree                              | In the copy                    |
|-----------------------------------------------|--------------------------------|
| installed packages and environments           | copied, or linked one by one   |
| caches, and the build output of a stack       | absent: the copy makes its own |
| other ignored files                           | copied, up to a limit          |
| the repository's files outside the workspace  | copied                         |
"""

import fnmatch
import os
import re
import stat
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from hexacore.copies.mirror import Borrowed, BorrowedKind, CopyPlan, CopySource, Link
from hexacore.copies.relocation import Relocation
from hexacore.languages import all_languages
from hexacore.languages.base.copying import CopySupport
from hexacore.models.stacks import Stack
from hexacore.workspace import user_env
from hexacore.workspace.checkpoints.trees import UNSTORED, Tree
from hexacore.workspace.disk import TEMPORARY_PREFIX, is_real_folder, names_in
from hexacore.workspace.listing import EMPTY_HEAD
from hexacore.workspace.paths import STATE_DIR
from hexacore.workspace.tool_folders import is_regenerable, tool_folders

MAX_IGNORED_BYTES = 500_000_000
"""For all ignored files together, less installed packages. The largest are left out."""
MAX_IGNORED_FILES = 5_000
"""An ignored folder with more files and folders is left out whole."""

_LARGEST_SCRIPT_BYTES = 200_000

# What a copy gets of `.git`.
_PER_WORKTREE = ("HEAD", "index", "sharedindex.*")
_REFS = ("refs/heads/**/*", "refs/remotes/**/*", "refs/tags/**/*")
_SHARED = ("packed-refs", "shallow", "info/exclude", "reftable/*", *_REFS)
_FORMAT_SETTING = re.compile(rb"^\s*(?:objectformat|refstorage)\s*=\s*\w+", re.IGNORECASE | re.MULTILINE)


@dataclass
class Borrowings:
    """What callers need to know of a copy's borrowed files. Relative paths start at the copy's top."""

    left_out: list[str] = field(default_factory=list)
    """Ignored files and folders that are over the limits."""
    built: dict[str, list[str]] = field(default_factory=dict)
    """The files of each ignored folder that was built from the workspace's code, such as `dist`."""
    shared: set[Path] = field(default_factory=set)
    """The real folders that the copy has links into."""
    linked_folders: set[str] = field(default_factory=set)
    """The names of those that hold installed packages."""


class StackRules:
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
        plan: CopyPlan,
        relocation: Relocation,
        rules: StackRules,
        list_files: Callable[[], list[str]],
        *,
        may_link: bool,
    ) -> None:
        """`list_files` returns the real tree's files that are not ignored, sorted."""
        self._plan, self._relocation, self._rules, self._list_files = plan, relocation, rules, list_files
        self._prefix, self._home = os.path.join(relocation.real, ""), str(user_env.home())
        self._found, self._supports = Borrowings(), _copy_supports()
        self._packages = _PackageLender(plan, relocation, self._found, may_link=may_link)
        self._never_borrowed = {STATE_DIR}.union(*(support.never_copied for support in self._supports))
        self._ignored: dict[str, CopySource] = {}

    def borrow(self, tree: Tree, workspace_folder: str) -> Borrowings:
        """Complete the plan. `workspace_folder` is the snapshot's place: empty, or ending with `/`."""
        _add_repository(self._plan, "", self._relocation.real)
        if workspace_folder:
            self._add_rest_of_repository(workspace_folder)
        for path in [path for path, item in tree.files.items() if item.mode in (UNSTORED, stat.S_IFLNK)]:
            self._replace_placeholder(workspace_folder + path, tree.files[path].mode)
        for folder, entries in tree.folders.items():
            if STATE_DIR not in folder.split("/"):
                self._add_ignored_in(workspace_folder + folder, entries)
        self._add_smallest_ignored_files()
        return self._found

    def _add_rest_of_repository(self, workspace_folder: str) -> None:
        """Add what is outside the workspace: tools look there, and no snapshot holds it."""
        for path in self._list_files():
            if not path.startswith(workspace_folder):
                self._add_file(path)
        for folder in sorted(self._plan.folders):
            if not folder.startswith((workspace_folder, ".git/")):
                self._add_ignored_in(folder)

    def _replace_placeholder(self, path: str, mode: int) -> None:
        """Borrow a file that is too large for a snapshot, or packages that it has only as a link."""
        if mode == UNSTORED:
            del self._plan.files[path]
            self._add_file(path)
        elif self._rules.is_installed(path) and self._packages.is_kept_outside(path):
            del self._plan.files[path]
            self._packages.add_installed(path)

    def _add_file(self, path: str) -> None:
        if source := _source_of(path, self._prefix + path, "source", self._relocation):
            self._plan.add(path, source)

    def _add_ignored_in(self, folder: str, known: Iterable[str] = ()) -> None:
        for name in set(names_in(self._prefix + folder)).difference(known, self._never_borrowed):
            path = folder + name
            if path in self._plan.files or f"{path}/" in self._plan.folders:
                continue
            if name == ".git":
                _add_repository(self._plan, folder, Path(self._prefix + folder))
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
        kind = self._classify(top, paths)
        for path in paths:
            if path.endswith("/"):
                self._plan.add_folder(path)
            elif source := _source_of(path, self._prefix + path, kind, self._relocation):
                self._ignored[path] = source

    def _classify(self, top: str, paths: list[str]) -> BorrowedKind:
        """Return whether an ignored path was built, and note it if it may hold code that a check loads."""
        real = Path(self._prefix + top)
        is_folder = is_real_folder(str(real))
        if is_folder and real.name in tool_folders("loadable") and paths:
            self._found.built[top] = [path for path in paths if not path.endswith("/")]
            return "built"
        return "built" if is_regenerable(real, is_folder=is_folder) else "ignored"

    def _walk(self, path: str) -> Iterator[str]:
        """Yield an ignored file, or a folder and all in it, less caches. A folder's path ends with `/`."""
        real, name = self._prefix + path, os.path.basename(path)
        if name in self._never_borrowed or name.startswith(TEMPORARY_PREFIX) or real == self._home:
            return
        if owner := next((support for support in self._supports if support.is_environment(real)), None):
            self._packages.add_environment(path, owner)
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
            return real.name.startswith(".") or any(
                real.suffix in support.cache_suffixes for support in self._supports
            )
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


class _PackageLender:
    """Adds installed packages to a plan. Paths are relative to the copy's top.

    One link to the whole folder would lead back to the workspace's code, through a sibling package's link, an
    autoloader or an editable install. So packages are copied. Where that is too slow, each is linked, and
    only what names the workspace is made anew. Some tools refuse such links, which is what `may_link` is for.
    """

    def __init__(self, plan: CopyPlan, relocation: Relocation, found: Borrowings, *, may_link: bool) -> None:
        self._plan, self._relocation, self._found, self._may_link = plan, relocation, found, may_link
        self._prefix = os.path.join(relocation.real, "")
        self._by_folder = {support.package_folder: support for support in _copy_supports()}

    def is_kept_outside(self, path: str) -> bool:
        """Return whether this is a link to a folder outside the repository."""
        real = Path(os.path.realpath(self._prefix + path))
        return not real.is_relative_to(self._relocation.real) and os.path.isdir(real)

    def add_installed(self, path: str) -> None:
        """Add a folder that a stack names as `installed`."""
        real, name = self._prefix + path, os.path.basename(path)
        # Behind a link, the caches among the packages would be shared with the workspace.
        top = os.path.realpath(real) if self.is_kept_outside(path) else real
        support = self._by_folder.get(name)
        linker = support if support and self._may_link and support.is_slow_to_copy(top) else None
        if linker:
            self._found.shared.add(Path(top))
            self._found.linked_folders.add(name)
        self._add_package_files(path, top, top, linker)

    def add_environment(self, top: str, support: CopySupport) -> None:
        """Add an interpreter's environment, as its language lays it out."""
        self._found.shared.add(Path(self._prefix + top).resolve())
        for path, lending in support.lend_environment(top, self._relocation.real, self._relocation.copy):
            if isinstance(lending, bytes):
                self._plan.add(path, lending)
            elif lending == "folder":
                self._plan.add_folder(f"{path}/")
            elif lending == "link":
                self._plan.add(path, Link(self._prefix + path))
            else:
                self._plan.add(path, self._environment_file(path, may_copy=lending == "script"))

    def _environment_file(self, path: str, *, may_copy: bool) -> CopySource:
        source = _source_of(path, self._prefix + path, "installed", self._relocation)
        if isinstance(source, Link) and os.sep not in source.target:
            return source  # Another name for a program beside it.
        if may_copy and isinstance(source, Borrowed) and source.size <= _LARGEST_SCRIPT_BYTES:
            return source
        return Link(os.path.realpath(self._prefix + path))

    def _add_package_files(self, path: str, real: str, top: str, linker: CopySupport | None) -> None:
        """Add `real`, which is or lies in the folder of packages `top`. With a `linker`, they are linked."""
        if os.path.islink(real):
            self._add_package_link(path, real, top)
        elif os.path.isdir(real):
            self._add_package_folder(path, real, top, linker)
        elif source := _source_of(path, real, "installed", self._relocation):
            self._plan.add(path, source)

    def _add_package_folder(self, path: str, real: str, top: str, linker: CopySupport | None) -> None:
        self._plan.add_folder(f"{path}/")
        support = self._by_folder.get(os.path.basename(path))
        for name in set(names_in(real)).difference(support.package_caches if support else ()):
            child = real + os.sep + name
            if linker and not linker.is_package_group(name) and is_real_folder(child):
                self._plan.add(f"{path}/{name}", Link(child))
            else:
                self._add_package_files(f"{path}/{name}", child, top, linker)

    def _add_package_link(self, path: str, real: str, top: str) -> None:
        with suppress(OSError):
            folder, target = os.path.dirname(real), os.readlink(real)
            destination = os.path.normpath(os.path.join(folder, target))
            if destination.startswith(top + os.sep):
                self._plan.add(path, Link(os.path.relpath(destination, folder)))
            else:
                self._plan.add(path, Link(self._relocation.link(path, target, Path(folder))))


def _copy_supports() -> list[CopySupport]:
    return [language.copying for language in all_languages().values() if language.links_packages]


def _source_of(path: str, real: str, kind: BorrowedKind, relocation: Relocation) -> Borrowed | Link | None:
    """Return the source for a real file or link. None for a socket, a pipe or what has vanished."""
    try:
        status = os.lstat(real)
        if stat.S_ISLNK(status.st_mode):
            return Link(relocation.link(path, os.readlink(real)))
    except OSError:
        return None
    return Borrowed.of(real, kind, status) if stat.S_ISREG(status.st_mode) else None


def _add_repository(plan: CopyPlan, folder: str, real: Path) -> None:
    """Plan a `.git` in the copy's `folder`, like the `real` folder's. If that has none, it is empty.

    Programs ask git for a version or a list of files, and some commit or stash. So a copy gets the real
    branches, tags and index, and reads the real objects as alternates, to which git adds nothing. It has no
    remotes and no hooks. Without a repository of its own, git would find one above the copy.
    """
    inside = f"{folder}.git/"
    plan.add(f"{inside}HEAD", EMPTY_HEAD)
    plan.add_folder(f"{inside}refs/")
    plan.add_folder(f"{inside}objects/")
    own = _follow(real / ".git", real / ".git", "gitdir:")
    shared = _follow(own, own / "commondir", "")
    try:
        settings = _FORMAT_SETTING.findall((shared / "config").read_bytes())
    except OSError:
        return
    config = [b"[core]", b"repositoryformatversion = 1", b"[extensions]", *settings, b""]
    plan.add(f"{inside}config", b"\n".join(config))
    plan.add(f"{inside}objects/info/alternates", os.fsencode(shared / "objects") + b"\n")
    for base, patterns in ((own, _PER_WORKTREE), (shared, _SHARED)):
        for file in (file for pattern in patterns for file in base.glob(pattern) if file.is_file()):
            with suppress(FileNotFoundError):
                source = Borrowed.of(str(file), "installed", file.stat())
                plan.add(inside + file.relative_to(base).as_posix(), source)


def _follow(default: Path, pointer: Path, label: str) -> Path:
    """Return the folder that a pointer file names, as worktrees and submodules have them."""
    try:
        return (pointer.parent / os.fsdecode(pointer.read_bytes()).removeprefix(label).strip()).resolve()
    except OSError:
        return default
