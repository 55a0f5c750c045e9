"""The files that `init` would write."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from hexacore.setup.init.documents import Document
from hexacore.workspace.git import GitError, git
from hexacore.workspace.paths import STATE_DIR, Workspace

MAX_BYTES = 1_000_000

D = TypeVar("D", bound=Document)


@dataclass
class Files:
    workspace: Workspace
    local: bool
    left_alone: list[str] = field(default_factory=list)
    """Files that need a change that git would show, which a local set-up may not make."""
    _documents: list[Document] = field(default_factory=list)

    def open(self, kind: type[D], name: str) -> D:
        exists = self.workspace.resolve(name).exists()
        content = self.workspace.readable(name, MAX_BYTES).read_bytes() if exists else None
        self._documents.append(document := kind(name, content))
        return document

    def settle(self) -> list[Document]:
        changed = [one for one in self._documents if one.is_changed]
        self.left_alone = [one.name for one in changed if self.local and self._would_show(one.name)]
        return [one for one in changed if one.name not in self.left_alone]

    def _would_show(self, name: str) -> bool:
        """It is tracked, or a `!` line in a .gitignore names it, which outranks the clone's own excludes."""
        root, real = self.workspace.root, self.workspace.relative(self.workspace.resolve(name))
        with suppress(GitError):
            if git("--literal-pathspecs", "ls-files", "--", real, cwd=root):
                return True
            rule = git("check-ignore", "--verbose", "--", real, cwd=root)
            return not name.startswith(f"{STATE_DIR}/") and bool(re.search(rb'\.gitignore"?:\d+:!', rule))
        return False
