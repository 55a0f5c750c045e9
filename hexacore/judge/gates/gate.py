"""`Gate`, and `TreeSide`: the files of one side of a change, in which gates are looked for."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from hexacore.judge.changed_file import FileVersion
from hexacore.judge.project_view import ProjectView
from hexacore.languages.base.conventions import GateTool, Purpose
from hexacore.parsers.automation.steps import AutomatedStep
from hexacore.parsers.structured import parse_json, parse_toml, parse_yaml

Stage = Literal["CI", "git hook", "agent hook", "script"]

_LARGEST_FILE = 256_000
_PURPOSE_WORDS: dict[Purpose, str] = {
    "types": r"typ(es?|ing)(-?check)?",
    "lint": r"\w*lint(s|ers?|ing)?|style|vet|analy[sz]e|analysis",
    "test": r"(run|unit)?tests?|specs?|cover(age)?",
    "any": r"ci|qa|checks?|verify|validate",
}


@dataclass(frozen=True)
class Gate:
    """One run of a checking tool."""

    name: str
    """The words that name the tool, such as a program and its subcommand."""
    tool: GateTool
    arguments: tuple[str, ...]
    line: str
    """The whole command, with whatever launches the tool."""
    step: AutomatedStep
    language: str = ""
    is_opaque: bool = False
    """Only its name tells what it checks, so its arguments say nothing either."""

    @property
    def program(self) -> tuple[GateTool, str]:
        """What is the same for all runs of one tool, whether a command or a hook's id names it."""
        name = "" if self.is_opaque else re.sub(r"\b(run|check)\b|[\W_]", "", self.name)
        return self.tool, name

    @property
    def job(self) -> tuple[str, str]:
        return self.step.files[0], self.step.job

    @property
    def identity(self) -> tuple[str, ...]:
        """All that must be the same for the gate to be unchanged."""
        return *self.job, self.line, *self.arguments, self.step.folder, self.step.flaw, *self.step.events


def purpose_in(names: Sequence[str]) -> Purpose | None:
    """Return what the names of scripts or tasks say that they check."""
    text = " ".join(names).lower()
    found = (
        name for name, words in _PURPOSE_WORDS.items() if re.search(rf"(?<![a-z])({words})(?![a-z])", text)
    )
    return next(found, None)


class TreeSide:
    """The workspace before a change, or after it."""

    def __init__(self, view: ProjectView, changed: dict[str, FileVersion]) -> None:
        self._view, self._changed = view, changed
        self.read = cache(self._read)
        self.load = cache(self._load)

    def paths_in(self, folder: str) -> list[str]:
        """Return the files and folders in a folder, also those that the change has deleted."""
        prefix = f"{folder}/" if folder else ""
        changed = (path.removeprefix(prefix) for path in self._changed if path.startswith(prefix))
        names = self._view.names(folder) | {path.partition("/")[0] for path in changed}
        paths = (prefix + name for name in sorted(names))
        return [path for path in paths if path not in self._changed or self.exists(path)]

    def exists(self, path: str) -> bool:
        return self._changed[path].exists if path in self._changed else self._view.exists(path)

    def _read(self, path: str) -> str:
        """Return a file's text. It is empty if the file is absent or too large."""
        text = self._changed[path].text if path in self._changed else self._view.on_disk(path)
        return text.replace("\r\n", "\n") if len(text) <= _LARGEST_FILE else ""

    def _load(self, path: str) -> Any:
        parse = {".json": parse_json, ".toml": parse_toml}.get(posixpath.splitext(path)[1], parse_yaml)
        with suppress(ValueError):
            return parse(self.read(path))
        return None
