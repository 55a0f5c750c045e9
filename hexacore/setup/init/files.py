"""The files that `init` would write, and keeping them out of `git status` in a local set-up."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from hexacore.setup.init.documents import SettingsFile
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.git import GitError, git
from hexacore.workspace.paths import STATE_DIR, Workspace

_MAX_BYTES = 1_000_000
_HEADING = "# hexacore init --local"
_ALWAYS = (f"{STATE_DIR}/", ".claude/skills/hexacore-*/")

D = TypeVar("D", bound=SettingsFile)


@dataclass
class ProposedFiles:
    """Opens settings files for editing in memory, and collects those that change."""

    workspace: Workspace
    local: bool
    left_alone: list[str] = field(default_factory=list)
    """ProposedFiles that need a change that git would show, which a local set-up may not make."""
    _documents: list[SettingsFile] = field(default_factory=list)

    def open(self, kind: type[D], name: str) -> D:
        exists = self.workspace.resolve(name).exists()
        content = self.workspace.readable(name, _MAX_BYTES).read_bytes() if exists else None
        self._documents.append(document := kind(name, content))
        return document

    def settle(self) -> list[SettingsFile]:
        """Return the changed files that may be written, and note the others in `left_alone`."""
        changed = [file for file in self._documents if file.is_changed]
        self.left_alone = [file.name for file in changed if self.local and self._would_show(file.name)]
        return [file for file in changed if file.name not in self.left_alone]

    def _would_show(self, name: str) -> bool:
        """Return whether a file is tracked, or has a `!` line in a .gitignore, which outranks excludes."""
        root, real = self.workspace.root, self.workspace.relative(self.workspace.resolve(name))
        with suppress(GitError):
            if git("--literal-pathspecs", "ls-files", "--", real, cwd=root):
                return True
            rule = git("check-ignore", "--verbose", "--", real, cwd=root)
            return not name.startswith(f"{STATE_DIR}/") and bool(re.search(rb'\.gitignore"?:\d+:!', rule))
        return False


class GitExcludes:
    """The ignore file that belongs to one clone, `.git/info/exclude`. Outside git, it lists nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self.path: Path | None = None
        self._prefix = ""
        with suppress(GitError):
            answer = git("rev-parse", "--git-path", "info/exclude", "--show-prefix", cwd=workspace.root)
            path, prefix = os.fsdecode(answer).split("\n")[:2]
            self.path, self._prefix = workspace.root / path, re.sub(r"[][*?\\]", r"\\\g<0>", prefix)

    @property
    def is_local(self) -> bool:
        return _HEADING in self._read().text.splitlines() and self.lists(_ALWAYS[0])

    def lists(self, name: str) -> bool:
        return self._line(name) in self._read().text.splitlines()

    def missing(self, names: Iterable[str]) -> list[str]:
        """Return the lines to add so that git ignores these files and HexaCore's own."""
        return [self._line(name) for name in (*_ALWAYS, *names) if self.path and not self.lists(name)]

    def add(self, lines: list[str]) -> None:
        if lines:
            document = self._read()
            document.append("\n".join([_HEADING, *lines, ""]))
            self._write(document.content)

    def remove(self) -> None:
        """Take out this workspace's lines."""
        block = rf"(?m)^{re.escape(_HEADING)}\r?\n(?:/{re.escape(self._prefix)}(?:\.|hexacore\.json).*\n)+"
        document = self._read()
        document.text = re.sub(block, "", document.text)
        self._write(document.content)

    def _line(self, name: str) -> str:
        return f"/{self._prefix}{name}"

    def _read(self) -> SettingsFile:
        return SettingsFile(
            "info/exclude", self.path.read_bytes() if self.path and self.path.is_file() else None
        )

    def _write(self, content: bytes) -> None:
        if self.path:
            self.path.parent.mkdir(exist_ok=True)
            write_atomically(self.path, content)
