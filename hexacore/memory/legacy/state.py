"""What the Node.js HexaCore kept in `.hexagen/state.json`. The file is read, and never written."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import ValidationError

from hexacore.memory.json_records import parse_object, read_whole
from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError, explain
from hexacore.workspace.paths import STATE_DIR, Workspace

STATE_FILE = f"{STATE_DIR}/state.json"

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class LegacyState:
    data: dict[str, Any] = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)
    """Why the file as a whole could not be read."""
    _validated: dict[str, Any] = field(default_factory=dict, compare=False)

    def entries(self, key: str, kind: type[M]) -> tuple[list[M], list[str]]:
        """One of its lists, and a sentence if any of it, or the file, is damaged."""
        if key not in self._validated:
            found, bad = [], 0
            for entry in self._listed(key):
                try:
                    found.append(kind.model_validate(entry))
                except ValidationError:
                    bad += 1
            problems = [f"{STATE_FILE}: {bad} of its {key} could not be read; mend them."] if bad else []
            self._validated[key] = found, self.damaged + problems
        result: tuple[list[M], list[str]] = self._validated[key]
        return result

    def _listed(self, key: str) -> list[Any]:
        value = self.data.get(key) or []
        return value if isinstance(value, list) else [value]


_ABSENT = LegacyState()


def read_state(workspace: Workspace) -> LegacyState:
    """Never raises. The same object for as long as the file's text is the same."""
    try:
        text = read_whole(workspace.state("state.json"), STATE_FILE)
        return _ABSENT if text is None else _parse(text)
    except (HexaCoreError, OSError) as error:
        return LegacyState(damaged=[explain(error)])


@lru_cache(maxsize=4)
def _parse(text: bytes) -> LegacyState:
    return LegacyState(parse_object(STATE_FILE, text))
