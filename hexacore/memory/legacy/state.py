"""Reading `.hexagen/state.json`, where the Node.js HexaCore kept decisions, hand-offs, checks and plans."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from pydantic import ValidationError

from hexacore.memory.json_records import parse_object, read_whole
from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.memory import CheckRecord, Decision, Handoff
from hexacore.workspace.paths import STATE_DIR, Workspace

STATE_FILE = f"{STATE_DIR}/state.json"

M = TypeVar("M", bound=Model)


@dataclass(frozen=True, eq=False)
class LegacyState:
    """The file's lists. Each comes with a sentence if any of it, or the whole file, is damaged."""

    data: dict[str, Any] = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)

    @cached_property
    def decisions(self) -> tuple[list[Decision], list[str]]:
        return self.entries("decisions", Decision)

    @cached_property
    def handoffs(self) -> tuple[list[Handoff], list[str]]:
        return self.entries("handoffs", Handoff)

    @cached_property
    def check_history(self) -> tuple[list[CheckRecord], list[str]]:
        return self.entries("qaHistory", CheckRecord)

    def entries(self, key: str, kind: type[M]) -> tuple[list[M], list[str]]:
        value = self.data.get(key) or []
        found, bad = [], 0
        for entry in value if isinstance(value, list) else [value]:
            try:
                found.append(kind.model_validate(entry))
            except ValidationError:
                bad += 1
        problems = [f"{STATE_FILE}: {bad} of its {key} could not be read; mend them."] if bad else []
        return found, self.damaged + problems


_ABSENT = LegacyState()


def read_state(workspace: Workspace) -> LegacyState:
    """Read the file, without ever raising. The result is the same object while its text is the same."""
    try:
        text = read_whole(workspace.state("state.json"), STATE_FILE)
        return _ABSENT if text is None else _parse(text)
    except (HexaCoreError, OSError) as error:
        return LegacyState(damaged=[explain(error)])


@lru_cache(maxsize=4)
def _parse(text: bytes) -> LegacyState:
    return LegacyState(parse_object(STATE_FILE, text))
