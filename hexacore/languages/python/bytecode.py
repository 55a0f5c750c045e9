"""Bytecode that Python would run in place of an edited source.

It goes by the source's size and the whole second of its last change, so a quick edit can escape it.
"""

import os
import posixpath
import struct
from contextlib import suppress
from pathlib import Path

from hexacore.workspace.listing import list_files
from hexacore.workspace.paths import inside
from hexacore.workspace.processes import MissingProgramError

# Flags, then the source's time and size. pytest's rewritten modules have the same header.
_HEADER = struct.Struct("<4xIII")
_BY_TIME, _NEVER_CHECKED = 0, 1


def drop_stale_bytecode(root: Path) -> None:
    """In the whole workspace, since a project may import the others."""
    for folder in {posixpath.dirname(name) for name in list_files(root) if name.endswith(".py")}:
        cache = root / folder / "__pycache__"
        if not cache.is_dir():
            continue
        if inside(root, cache) != cache:
            raise MissingProgramError(f"{cache.relative_to(root).as_posix()} is a link; remove it.")
        for compiled in filter(_may_be_stale, cache.glob("*.pyc")):
            try:
                compiled.unlink(missing_ok=True)
            except OSError as error:
                name = compiled.relative_to(root).as_posix()
                raise MissingProgramError(
                    f"{name} may be out of date, and can't be deleted ({error.strerror}); delete it."
                ) from None


def _may_be_stale(compiled: Path) -> bool:
    with suppress(OSError, struct.error):
        source = os.stat(compiled.parent.parent / f"{compiled.name.partition('.')[0]}.py")
        if compiled.is_symlink() or not compiled.is_file():
            return compiled.is_symlink()
        with compiled.open("rb") as file:
            flags, second, size = _HEADER.unpack(file.read(_HEADER.size))
        is_trusted = flags == _BY_TIME and (second, size) == (int(source.st_mtime) % 2**32, source.st_size)
        has_changed = max(source.st_mtime_ns, source.st_ctime_ns) >= compiled.stat().st_mtime_ns
        return flags == _NEVER_CHECKED or (is_trusted and has_changed)
    return False
