"""The registry: programs, projects, missions and actions as YAML files, in the format of HoxCore (`hxc`).

This module is what the briefing and the plans use. A server imports it as it starts, so it loads little.
"""

from datetime import date
from typing import TYPE_CHECKING

from hexacore.memory.registry.location import find_registry
from hexacore.models.errors import HexaCoreError, explain
from hexacore.workspace.paths import Workspace

if TYPE_CHECKING:
    from hexacore.memory.registry.index import EntityIndex
    from hexacore.memory.registry.results import Overdue


def overdue(workspace: Workspace) -> "list[Overdue]":
    """Return the overdue entities, most overdue first. Errors are left to `registry_problems`."""
    from hexacore.memory.registry.queries import overdue_in

    try:
        index = _index(workspace)
    except (HexaCoreError, OSError):
        return []
    return overdue_in(index, date.today()) if index else []


def registry_problems(workspace: Workspace) -> list[str]:
    try:
        index = _index(workspace)
    except (HexaCoreError, OSError) as error:
        return [explain(error)]
    return list(index.damaged) if index else []


def require_entity(workspace: Workspace, identifier: str) -> None:
    """Refuse a name that is not in the registry. Without a registry any will do: a teammate may have one."""
    if index := _index(workspace):
        index.find(identifier)


def _index(workspace: Workspace) -> "EntityIndex | None":
    if find_registry(workspace) is None:
        return None
    from hexacore.memory.registry.index import read_index

    return read_index(workspace)
