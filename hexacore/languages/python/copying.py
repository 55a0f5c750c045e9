"""Python in a scratch copy: an environment of links to the real packages, and a guard.

The copy's interpreter finds the copy's code even with `-I` or no variables, because its scripts and editable
installs are rewritten. The guard redirects those that are installed elsewhere.
"""

import csv
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from hexacore.languages.base.copying import SUPPORT_FOLDER, CopySupport, GuardSettings, Lending
from hexacore.languages.base.project import Invocation
from hexacore.languages.python.project import site_folders
from hexacore.workspace.disk import is_real_folder, names_in
from hexacore.workspace.processes import find_program

# The folders of a virtual environment that lead to its scripts and its packages.
_ENVIRONMENT_FOLDER = re.compile(r"bin|Scripts|[Ll]ib|lib64|(python|pypy)\d[\w.]*|site-packages")
_EDITABLE_INSTALL = re.compile(r".*\.(pth|egg-link)|_.*editable.*\.py")
# Also a Python that gets none of our variables must leave no bytecode among the linked packages.
_NO_BYTECODE = b"import sys; sys.dont_write_bytecode = True\n"


class PythonCopySupport(CopySupport):
    never_copied = ("__pycache__",)
    cache_suffixes = (".pyc",)

    def is_environment(self, real: str) -> bool:
        folder, name = os.path.split(real)
        # Git may see a part of an environment, and ignore only its inner folders.
        is_inner = _ENVIRONMENT_FOLDER.fullmatch(name) and os.path.exists(os.path.join(folder, "pyvenv.cfg"))
        return bool(is_inner) or _is_prefix(real)

    def lend_environment(self, path: str, real_top: Path, copy_top: Path) -> Iterator[tuple[str, Lending]]:
        real = os.path.join(real_top, path)
        if os.path.exists(os.path.join(real, "conda-meta")) or not is_real_folder(real):
            yield path, "link"  # Conda's interpreter finds its packages by its real place.
        else:
            yield from _lend_folder(path, real, copy_top)

    def add_guard(self, invocation: Invocation, settings: GuardSettings) -> None:
        if environment := _real_environment(invocation):
            settings.shared.add(environment)
            settings.installed |= _installed_from(settings.real_top, environment)
        folders = (str(SUPPORT_FOLDER / "python_copy"), invocation.env.get("PYTHONPATH"))
        invocation.env["PYTHONPATH"] = os.pathsep.join(filter(None, folders))


def _is_prefix(folder: str | Path) -> bool:
    """Return whether a folder is a virtual or conda environment."""
    return any(os.path.exists(os.path.join(folder, marker)) for marker in ("pyvenv.cfg", "conda-meta"))


def _lend_folder(folder: str, real_folder: str, copy_top: Path) -> Iterator[tuple[str, Lending]]:
    yield folder, "folder"
    holds_packages = os.path.basename(folder) == "site-packages"
    if holds_packages:
        yield f"{folder}/hexacore-copy.pth", _NO_BYTECODE
    for name in set(names_in(real_folder)) - {"__pycache__"}:
        path, real = f"{folder}/{name}", f"{real_folder}/{name}"
        if holds_packages and not _EDITABLE_INSTALL.fullmatch(name):
            yield path, "link"
        elif _ENVIRONMENT_FOLDER.fullmatch(name) and is_real_folder(real):
            yield from _lend_folder(path, real, copy_top)
        else:
            yield path, "fixed" if _must_not_be_rewritten(path, real, copy_top) else "script"


def _must_not_be_rewritten(path: str, real: str, copy_top: Path) -> bool:
    # A `#!` line ends at a space, and installers quote the interpreter only if its real path has one.
    breaks_script = "/bin/" in path and " " in str(copy_top) and " " not in real
    # `pyvenv.cfg` names the interpreter, which stays where it is even if that is in the workspace.
    return breaks_script or path.endswith("/pyvenv.cfg")


def _real_environment(invocation: Invocation) -> Path | None:
    """Return the real environment of the `python` that the command would find."""
    python = find_program("python", invocation.project.path, invocation.env)
    for prefix in Path(python).parents[:2] if python else ():
        if _is_prefix(prefix):
            return Path(invocation.checkout.to_workspace(str(prefix))).resolve()
    return None


def _installed_from(top: Path, environment: Path) -> set[str]:
    """Return the modules that were built from the real tree and installed, not as editable."""
    found: set[str] = set()
    for site in site_folders(environment):
        for origin in site.glob("*.dist-info/direct_url.json"):
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                found.update(_files_if_built_in(top, origin))
    return found


def _files_if_built_in(top: Path, origin: Path) -> Iterator[str]:
    """Yield a distribution's modules, if its record of origin (PEP 610) names a folder below `top`."""
    source = json.loads(origin.read_bytes())
    address = urlsplit(source["url"])
    is_local = address.scheme == "file" and Path(url2pathname(address.path)).is_relative_to(top)
    # A wheel that is merely kept in the repository is a dependency like any other.
    if is_local and "dir_info" in source and not source["dir_info"].get("editable"):
        for name, *_ in csv.reader(origin.with_name("RECORD").read_text(encoding="utf-8").splitlines()):
            if name.endswith(".py") and not name.startswith(".."):
                yield str(origin.parent.parent / name)


COPYING = PythonCopySupport()
