"""Lending the installed packages to a copy.

One link to the whole folder would lead back to the workspace's code, through a sibling package's link, an
autoloader or an editable install. So packages are copied. A large `node_modules` and a Python environment
are too slow to copy: there each package is linked, and only what names the workspace is made anew.
Some tools for Node.js refuse such links, so a copy can be told to do without them.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from hexacore.copies.plan import Borrowed, Link, Plan, Source, is_real_folder, names_in, source_of
from hexacore.copies.relocation import Relocation

_MAX_COPIED_PACKAGES = 50
NODE_MODULES = "node_modules"
_NODE_CACHES = frozenset({".cache", ".tmp", ".vite", ".vite-temp", ".vitest"})
_NODE_STORES = (".pnpm", ".bun", ".store")

_SITE_PACKAGES = "site-packages"
# The folders of a virtual environment that lead to its scripts and its packages.
_ENVIRONMENT_FOLDER = re.compile(r"bin|Scripts|[Ll]ib|lib64|(python|pypy)\d[\w.]*|site-packages")
_EDITABLE_INSTALL = re.compile(r".*\.(pth|egg-link)|_.*editable.*\.py")
_LARGEST_SCRIPT_BYTES = 200_000
# Also a Python that gets none of our variables must leave no bytecode among the linked packages.
_NO_BYTECODE = b"import sys; sys.dont_write_bytecode = True\n"


def is_python_environment(real: str) -> bool:
    """Return whether this is an environment, or the ignored part of one that git sees in part."""
    folder, name = os.path.split(real)
    if _ENVIRONMENT_FOLDER.fullmatch(name) and os.path.exists(os.path.join(folder, "pyvenv.cfg")):
        return True
    return any(os.path.exists(os.path.join(real, mark)) for mark in ("pyvenv.cfg", "conda-meta"))


class Packages:
    """Adds installed packages to a plan. Paths are relative to the copy's top."""

    def __init__(self, plan: Plan, relocation: Relocation, *, may_link: bool) -> None:
        self._plan, self._relocation, self._may_link = plan, relocation, may_link
        self._prefix = os.path.join(relocation.real, "")
        self.shared: set[Path] = set()
        self.has_linked_modules = False

    def is_kept_outside(self, path: str) -> bool:
        """Return whether this is a link to a folder outside the repository."""
        real = Path(os.path.realpath(self._prefix + path))
        return not real.is_relative_to(self._relocation.real) and os.path.isdir(real)

    def add_installed(self, path: str) -> None:
        """Add a folder that a stack names as `installed`."""
        real = self._prefix + path
        # Behind a link, the caches among the packages would be shared with the workspace.
        top = os.path.realpath(real) if self.is_kept_outside(path) else real
        is_large = os.path.basename(path) == NODE_MODULES and _count_packages(top) > _MAX_COPIED_PACKAGES
        links_packages = is_large and self._may_link
        if links_packages:
            self.shared.add(Path(top))
            self.has_linked_modules = True
        self._add_package_files(path, top, top, links_packages=links_packages)

    def add_python_environment(self, path: str) -> None:
        """Add an environment whose interpreter finds the copy's code, even with `-I` or no variables."""
        real = self._prefix + path
        self.shared.add(Path(real).resolve())
        if os.path.exists(os.path.join(real, "conda-meta")) or not is_real_folder(real):
            self._plan.add(path, Link(real))  # Conda's interpreter finds its packages by its real place.
        else:
            self._add_environment_folder(path)

    def _add_package_files(self, path: str, real: str, top: str, *, links_packages: bool) -> None:
        """Add `real`, which is or lies in the folder of installed packages `top`."""
        if os.path.islink(real):
            self._add_package_link(path, real, top)
        elif os.path.isdir(real):
            self._add_package_folder(path, real, top, links_packages=links_packages)
        elif source := source_of(path, real, "installed", self._relocation):
            self._plan.add(path, source)

    def _add_package_folder(self, path: str, real: str, top: str, *, links_packages: bool) -> None:
        self._plan.add_folder(f"{path}/")
        caches = _NODE_CACHES if os.path.basename(path) == NODE_MODULES else ()
        for name in set(names_in(real)).difference(caches):
            child = real + os.sep + name
            holds_packages = name == ".bin" or name.startswith("@")
            if links_packages and not holds_packages and is_real_folder(child):
                self._plan.add(f"{path}/{name}", Link(child))
            else:
                self._add_package_files(f"{path}/{name}", child, top, links_packages=links_packages)

    def _add_package_link(self, path: str, real: str, top: str) -> None:
        with suppress(OSError):
            folder, target = os.path.dirname(real), os.readlink(real)
            destination = os.path.normpath(os.path.join(folder, target))
            if destination.startswith(top + os.sep):
                self._plan.add(path, Link(os.path.relpath(destination, folder)))
            else:
                self._plan.add(path, Link(self._relocation.link(path, target, Path(folder))))

    def _add_environment_folder(self, folder: str) -> None:
        self._plan.add_folder(f"{folder}/")
        holds_packages = os.path.basename(folder) == _SITE_PACKAGES
        if holds_packages:
            self._plan.add(f"{folder}/hexacore-copy.pth", _NO_BYTECODE)
        for name in set(names_in(self._prefix + folder)) - {"__pycache__"}:
            path, real = f"{folder}/{name}", f"{self._prefix}{folder}/{name}"
            if holds_packages and not _EDITABLE_INSTALL.fullmatch(name):
                self._plan.add(path, Link(real))
            elif _ENVIRONMENT_FOLDER.fullmatch(name) and is_real_folder(real):
                self._add_environment_folder(path)
            else:
                self._plan.add(path, self._environment_file(path, real))

    def _environment_file(self, path: str, real: str) -> Source:
        """Copy a script or an editable install, so that its paths are rewritten. Link anything else."""
        source = source_of(path, real, "installed", self._relocation)
        if isinstance(source, Link) and os.sep not in source.target:
            return source  # As from `python3` to `python`.
        # A `#!` line ends at a space, and installers quote the interpreter only if its real path has one.
        breaks_script = "/bin/" in path and " " in str(self._relocation.copy) and " " not in real
        # `pyvenv.cfg` names the interpreter, which stays where it is even if that is in the workspace.
        must_stay = breaks_script or path.endswith("/pyvenv.cfg")
        if isinstance(source, Borrowed) and source.size <= _LARGEST_SCRIPT_BYTES and not must_stay:
            return source
        return Link(os.path.realpath(real))


def _count_packages(node_modules: str) -> int:
    names = names_in(node_modules)
    groups = [name for name in names if name.startswith("@") or name in _NODE_STORES]
    return len(names) + sum(len(names_in(os.path.join(node_modules, group))) for group in groups)
