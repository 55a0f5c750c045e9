"""Scratch copies of a workspace, in which programs run without touching the user's files.

A `ScratchCopy` plans what it must hold: a snapshot's files, and what `borrowing` adds. `mirror` makes the
folder hold exactly that, `relocation` keeps paths in those files from leading back to the workspace, and
`guards` watches the programs that run there. What differs by language is in `languages/base/copying.py`.
"""

from hexacore.copies.scratch import Edits, ScratchCopy, scratch_copy

__all__ = ["Edits", "ScratchCopy", "scratch_copy"]
