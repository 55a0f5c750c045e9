"""What each of a client's sessions is working on: several may share one workspace."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import Workspace

_FORMAT = 1
_KEPT_SECONDS = 30 * 86_400


class Turn(Model):
    format: int = _FORMAT
    checkpoint_id: str
    """Of the tree when the user last wrote a prompt."""
    blocked: bool = False


def load_turn(workspace: Workspace, session: str) -> Turn | None:
    try:
        turn = Turn.from_bytes(workspace.private(*_place(session)).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if turn.format > _FORMAT:
        raise HexaCoreError("This session's record was written by a newer HexaCore; upgrade this one.")
    return turn


def save_turn(workspace: Workspace, session: str, turn: Turn) -> None:
    path = workspace.private_file(*_place(session))
    write_atomically(path, turn.to_bytes())
    _forget_old_sessions(path.parent)


def forget_turn(workspace: Workspace, session: str) -> None:
    workspace.private(*_place(session)).unlink(missing_ok=True)


def _place(session: str) -> tuple[str, ...]:
    return "local", "turns", hashlib.sha256(session.encode(errors="replace")).hexdigest()[:24] + ".json"


def _forget_old_sessions(folder: Path) -> None:
    for path in folder.glob("*.json"):
        with suppress(OSError):
            if path.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
