"""Guards that Python and Node.js load when they run in a scratch copy.

These two use their installed packages in place, and those can lead back to the workspace. The guards
(`support/copy_guard.cjs` and `support/python_copy`) refuse writes to the real tree and the shared packages,
and note which of the real tree's files were loaded. Python's also redirects editable installs to the copy.
"""

import csv
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

from hexacore.copies import ScratchCopy
from hexacore.languages.base.project import Invocation
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.processes import find_program
from hexacore.workspace.stacks import PACKAGE_DIR

NoteKind = Literal["loaded", "installed", "refused"]
"""A real file was read, a package that was installed from the real tree was run, or a write was refused."""

_SUPPORT = PACKAGE_DIR / "support"


def add_guards(copy: ScratchCopy, invocation: Invocation) -> None:
    """Make a command, and the programs that it starts, load the guards."""
    env, environment = invocation.env, _python_environment(copy, invocation)
    shared = {*copy.borrowings.shared, *filter(None, [environment])}
    # In a file, since the list of installed files can be too long for a variable.
    settings = json.dumps(
        {
            "real": str(copy.real_top),
            "copy": str(copy.top),
            "writable": str(copy.folder),
            "shared": sorted(map(str, shared)),
            "installed": sorted(_installed_from(copy.real_top, environment)) if environment else [],
            "notes": str(_notes_file(copy)),
        }
    )
    env["HEXACORE_COPY"] = str(copy.folder / "guard.json")
    write_atomically(Path(env["HEXACORE_COPY"]), settings.encode())
    env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(_SUPPORT / "python_copy"), env.get("PYTHONPATH"))))
    guard = json.dumps(str(_SUPPORT / "copy_guard.cjs"), ensure_ascii=False)
    env["NODE_OPTIONS"] = f"--require {guard} {env.get('NODE_OPTIONS', '')}".strip()


def clear_notes(copy: ScratchCopy) -> None:
    _notes_file(copy).unlink(missing_ok=True)


def noted_paths(copy: ScratchCopy, kind: NoteKind) -> list[Path]:
    """Return the paths that the guards have noted since `clear_notes`."""
    try:
        lines = os.fsdecode(_notes_file(copy).read_bytes()).splitlines()
    except FileNotFoundError:
        return []
    notes = (line.partition(" ") for line in dict.fromkeys(lines))
    return [Path(path) for noted, _, path in notes if noted == kind]


def _notes_file(copy: ScratchCopy) -> Path:
    return copy.folder / "guard-notes"


def _python_environment(copy: ScratchCopy, invocation: Invocation) -> Path | None:
    """Return the real virtual or conda environment of the `python` that the command would find."""
    python = find_program("python", invocation.project.path, invocation.env)
    for prefix in Path(python).parents[:2] if python else ():
        if (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists():
            return Path(copy.to_workspace(str(prefix))).resolve()
    return None


def _installed_from(top: Path, environment: Path) -> set[str]:
    """Return the modules that were built from the real tree and installed, not as editable."""
    found: set[str] = set()
    for site in (*environment.glob("lib/*/site-packages"), environment / "Lib" / "site-packages"):
        for origin in site.glob("*.dist-info/direct_url.json"):
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                found.update(_files_if_built_in(top, origin))
    return found


def _files_if_built_in(top: Path, origin: Path) -> Iterator[str]:
    """`origin` is a distribution's record of where it was installed from (PEP 610)."""
    source = json.loads(origin.read_bytes())
    address = urlsplit(source["url"])
    is_local = address.scheme == "file" and Path(url2pathname(address.path)).is_relative_to(top)
    # A wheel that is merely kept in the repository is a dependency like any other.
    if is_local and "dir_info" in source and not source["dir_info"].get("editable"):
        for name, *_ in csv.reader(origin.with_name("RECORD").read_text(encoding="utf-8").splitlines()):
            if name.endswith(".py") and not name.startswith(".."):
                yield str(origin.parent.parent / name)
