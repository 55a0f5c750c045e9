"""Scratch copies of a workspace, in which programs run without touching the user's files.

`pool` hands out copies and deletes old ones. A `ScratchCopy` makes a `plan` of what it must hold: a
snapshot's files, and what `borrowing`, `packages` and `repository` add. `mirror` makes the folder hold
exactly that, and `relocation` keeps paths in those files from leading back to the workspace.
"""

from hexacore.copies.pool import evict_copies, scratch_copy
from hexacore.copies.scratch import Edits, ScratchCopy

__all__ = ["Edits", "ScratchCopy", "evict_copies", "scratch_copy"]
