"""What this process did about work that a killed one left behind, until a front end has told the user."""

from collections.abc import Collection
from pathlib import Path

from hexacore.workspace.paths import Workspace

_LISTED = 20
_untold: dict[Path, list[str]] = {}


def note_recovery(workspace: Workspace, sentence: str) -> None:
    _untold.setdefault(workspace.root, []).append(sentence)


def take_recovery_notes(workspace: Workspace | None = None) -> list[str]:
    """Return the sentences about a workspace, or about all, that nobody has been told, and forget them."""
    roots = [workspace.root] if workspace else list(_untold)
    return [sentence for root in roots for sentence in _untold.pop(root, [])]


def listed(paths: Collection[str]) -> str:
    """Return the first few paths for use in a sentence."""
    more = f" and {len(paths) - _LISTED} more" if len(paths) > _LISTED else ""
    return ", ".join(sorted(paths)[:_LISTED]) + more
