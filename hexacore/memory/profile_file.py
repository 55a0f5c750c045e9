"""The user's or a project's `profile.json`. The Node.js HexaCore writes it too: unknown keys are kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hexacore.memory.stored import parse_object, read_whole
from hexacore.models.errors import HexaCoreError
from hexacore.models.memory import Scope
from hexacore.workspace import origin
from hexacore.workspace.disk import refuse_read_only, write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.records import as_json

_NAME = "profile.json"
MAX_PREFERENCES = 10_000
_KEYS = ("version", "preferences", "usage", "id", "text", "category", "scope")


def user_profile_is_on() -> bool:
    return not origin.is_off("HEXACORE_PROFILE")


def no_usage() -> dict[str, Any]:
    scaffolds = {"written": 0, "previewed": 0}
    return {
        "sessions": 0,
        "stacks": {},
        "qaCheckSets": {},
        "scaffolds": scaffolds,
        "writes": 0,
        "rollbacks": 0,
    }


@dataclass(frozen=True)
class ProfileFile:
    workspace: Workspace
    scope: Scope

    @property
    def name(self) -> str:
        return str(origin.home() / _NAME) if self.scope == "user" else f"{STATE_DIR}/{_NAME}"

    @property
    def path(self) -> Path:
        # The user's may be a link into their dotfiles.
        return Path(self.name).resolve() if self.scope == "user" else self.workspace.state(_NAME)

    def read(self) -> dict[str, Any]:
        text = read_whole(self.path, self.name)
        data: dict[str, Any] = _respelled({} if text is None else parse_object(self.name, text, "version"))
        data = {"version": 1, "preferences": [], "usage": no_usage()} | data
        if not isinstance(data["preferences"], list) or not isinstance(data["usage"], dict):
            raise HexaCoreError(f"{self.name} is damaged; mend it, or delete it.")
        self._refuse_too_many(data)
        return data | {"preferences": list(map(_respelled, data["preferences"]))}

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """One process at a time. The file is written only if the block changed something."""
        with locked(self._lock()):
            data = self.read()
            before, preferences = as_json(data), deepcopy(data["preferences"])
            yield data
            if (after := as_json(data)) != before:
                self._refuse_too_many(data)
                path = self.path if self.scope == "user" else self.workspace.record(_NAME)
                refuse_read_only(path, self.name)
                mode = path.stat().st_mode & 0o777 if path.exists() else None
                write_atomically(path, after, mode=mode, sync=data["preferences"] != preferences)

    def _refuse_too_many(self, data: dict[str, Any]) -> None:
        if len(data["preferences"]) > MAX_PREFERENCES:
            raise HexaCoreError(f"{self.name} may hold at most {MAX_PREFERENCES:,} preferences; remove some.")

    def _lock(self) -> Path:
        if self.scope == "project":
            return self.workspace.private_file("local", "locks", "profile.lock")
        origin.home().mkdir(parents=True, exist_ok=True)
        return origin.home() / "profile.lock"


def _respelled(data: Any) -> Any:
    """`"Text"` as `"text"`, unless both are there."""
    if not isinstance(data, dict):
        return data
    usual = {key: folded for key in data if (folded := key.strip().lower()) in _KEYS and folded not in data}
    return {usual.get(key, key): value for key, value in data.items()}


def profile_files(workspace: Workspace) -> list[ProfileFile]:
    """The project's first, since it is the more specific."""
    scopes: list[Scope] = ["project", "user"] if user_profile_is_on() else ["project"]
    return [ProfileFile(workspace, scope) for scope in scopes]
