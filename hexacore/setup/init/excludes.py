"""Keeps the files of a local set-up out of `git status`."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hexacore.setup.init.files import SettingsFile
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.git import GitError, git
from hexacore.workspace.paths import STATE_DIR, Workspace

_HEADING = "# hexacore init --local"
_ALWAYS = (f"{STATE_DIR}/", ".claude/skills/hexacore-*/")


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
        content = self.path.read_bytes() if self.path and self.path.is_file() else None
        return SettingsFile("info/exclude", content)

    def _write(self, content: bytes) -> None:
        if self.path:
            self.path.parent.mkdir(exist_ok=True)
            write_atomically(self.path, content)
