"""Guards that programs load when they run in a scratch copy, and the notes that those leave.

Installed packages that are used in place can lead back to the workspace. A language's guard (see `support/`)
refuses writes to the real tree and the shared packages, and notes which of the real tree's files were loaded.
"""

import json
import os
from pathlib import Path
from typing import Literal

from hexacore.copies.scratch import ScratchCopy
from hexacore.languages import all_languages
from hexacore.languages.base.copying import GuardSettings
from hexacore.languages.base.project import Invocation
from hexacore.workspace.disk import write_atomically

NoteKind = Literal["loaded", "installed", "refused"]
"""A real file was read, a package that was installed from the real tree was run, or a write was refused."""


def add_guards(copy: ScratchCopy, invocation: Invocation) -> None:
    """Make a command, and the programs that it starts, load the guards."""
    settings = GuardSettings(copy.real_top, set(copy.borrowings.shared))
    for language in all_languages().values():
        language.copying.add_guard(invocation, settings)
    content = {
        "real": str(copy.real_top),
        "copy": str(copy.top),
        "writable": str(copy.folder),
        "shared": sorted(map(str, settings.shared)),
        "installed": sorted(settings.installed),
        "notes": str(_notes_file(copy)),
    }
    # In a file, since the list of installed files can be too long for a variable.
    write_atomically(file := copy.folder / "guard.json", json.dumps(content).encode())
    invocation.env["HEXACORE_COPY"] = str(file)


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
