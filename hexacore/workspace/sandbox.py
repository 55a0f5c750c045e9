"""Working where `$HEXACORE_HOME` can't be written, as in an agent's sandbox.

Records that only save time then go to a temporary folder that ends with the process. Those that undo
or judge later work are still read from the home, and writing one is refused.
"""

import atexit
import errno
import hashlib
import os
import secrets
import shutil
import tempfile
from functools import cache
from pathlib import Path

from hexacore.models.errors import HexaCoreError
from hexacore.workspace import origin
from hexacore.workspace.disk import make_private_folder, temporary_beside

_LASTING = (
    "checkpoints/",
    "local/plans/",
    "local/salt.json/",
    "local/settings-seen/",
    "local/turns/",
)
_writable: set[Path] = set()


class UnwritableHomeError(HexaCoreError):
    def __init__(self) -> None:
        super().__init__(
            f"HexaCore keeps checkpoints in {origin.home()}, which can't be written here, so nothing was "
            "changed; allow writing there, or set HEXACORE_HOME to a folder outside the workspace."
        )


def is_lasting(parts: tuple[str, ...]) -> bool:
    """Return whether a private record would be useless if it ended with the process."""
    return f"{'/'.join(parts)}/".startswith(_LASTING)


def is_refusal(error: OSError) -> bool:
    """Return whether a write failed for any reason other than a full disk."""
    return error.errno not in (errno.ENOSPC, errno.EDQUOT)


def can_write(folder: Path) -> bool:
    """Try a write, since `os.access` does not know a sandbox's rules."""
    if folder not in _writable:
        probe = temporary_beside(folder / "probe")
        try:
            probe.touch()
            probe.unlink()
        except OSError as error:
            return not is_refusal(error)
        _writable.add(folder)
    return True


def temporary_state(root: Path, *, create: bool) -> Path:
    """Return the folder that stands in for a workspace's private state in this process."""
    if create:
        make_private_folder(_process_folder())
    return _process_folder() / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


@cache
def _process_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"hexacore-{secrets.token_hex(8)}").resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
