"""What scaffolding a slice would write, however it was worked out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import Layer, Mention
from hexacore.workspace.checkpoints.files import File

LAYERS: tuple[Layer, ...] = get_args(Layer)
BUILDS_ON = {
    "application": {"domain"},
    "infrastructure": {"domain"},
    "presentation": {"domain", "application"},
}


@dataclass
class Draft:
    contents: dict[str, bytes] = field(default_factory=dict)
    existing: set[str] = field(default_factory=set)
    """Which of `contents` are on disk already."""
    own: set[str] = field(default_factory=set)
    """The files that belong to this slice alone."""
    shared: set[str] = field(default_factory=set)
    """New files that belong to the host, and not to this slice."""
    copies: dict[str, File] = field(default_factory=dict)
    """Those of `contents` that keep another file's mode, or are links."""
    mentions: list[Mention] | None = None
    next_actions: list[str] = field(default_factory=list)

    def add_copy(self, name: str, file: File) -> None:
        self.contents[name], self.copies[name] = file.content, file
        self.own.add(name)


def refuse_conflicts(names: Sequence[str]) -> None:
    if names:
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        raise HexaCoreError(
            f"Nothing was written, because these files already exist: {', '.join(names[:3])}{more}; "
            "pass overwrite to replace them, or use another name."
        )
