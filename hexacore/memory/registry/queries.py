"""Reading the registry: selecting, searching, ordering and summarising its entities."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any

from pydantic.alias_generators import to_snake

from hexacore.memory.registry.entity import INTEGRATIONS, LISTS, TEXTS, Entity, fold, name_key
from hexacore.memory.registry.index import EntityIndex
from hexacore.memory.registry.location import FOLDERS
from hexacore.memory.registry.results import Data, EntityList, Overdue
from hexacore.models.errors import HexaCoreError, unknown_error
from hexacore.workspace.paths import Workspace

_ENDED = ("completed", "cancelled")


def select(
    index: EntityIndex,
    *,
    entity_type: str = "all",
    status: str | None = None,
    tags: Sequence[str] | None = None,
    category: str | None = None,
    parent: str | None = None,
    due_before: str | None = None,
    due_after: str | None = None,
) -> list[Entity]:
    wanted_tags = set(map(fold, tags or ())) - {""}
    children = set(index.children(index.find(parent))) if parent else set()

    def is_wanted(entity: Entity) -> bool:
        return (
            entity_type in ("all", entity.type)
            and (not status or entity.text("status") == status)
            and (not wanted_tags or wanted_tags.issubset(map(fold, entity.items("tags"))))
            and (not category or fold(entity.text("category")) == fold(category))
            and (not parent or entity in children)
        )

    found = list(filter(is_wanted, index.sound))
    return between(found, "due_date", due_after, due_before) if due_before or due_after else found


def between(entities: list[Entity], key: str, first: str | None, last: str | None) -> list[Entity]:
    """Return the entities whose date `key` is in a range, both ends included. Those without it are not."""
    return [
        entity for entity in entities if (day := entity.text(key)) and (first or day) <= day <= (last or day)
    ]


def search(entities: list[Entity], query: str) -> list[Entity]:
    """Return the entities that hold the phrase or, if none does, all of its words."""
    if not (phrase := fold(query)):
        raise HexaCoreError("The query is empty; say what to look for, or use list_entities.")
    words = set(phrase.split())
    found = [entity for entity in entities if phrase in entity.searched]
    return found or [entity for entity in entities if all(word in entity.searched for word in words)]


def ordered(index: EntityIndex, entities: list[Entity], by: str, descending: bool = False) -> list[Entity]:
    """Sort entities by a field. Those that lack it come last, in either direction."""
    values: dict[Entity, Any]
    if file_time := {"created": "st_ctime", "modified": "st_mtime"}.get(by):
        values = {entity: getattr((index.root / entity.file).stat(), file_time) for entity in entities}
    else:
        values = {entity: fold(entity.text(by)) for entity in entities}
    having = sorted(filter(values.get, entities), key=values.__getitem__, reverse=descending)
    return having + [entity for entity in entities if not values[entity]]


def listing(index: EntityIndex, entities: list[Entity], offset: int = 0, max_items: int = 0) -> EntityList:
    page = entities[offset:][: max_items or None]
    data, damaged = [entity.data for entity in page], index.damaged or None
    return EntityList.model_construct(count=len(page), total=len(entities), entities=data, damaged=damaged)


def property_of(entity: Entity, name: str, position: int | None, key: str | None) -> Any:
    """Return one of an entity's values, or from a list the items with a `field:value` key or a position."""
    known = [*TEXTS, *LISTS, *INTEGRATIONS, "duration_estimate", "template"]
    if name not in entity.data:
        name = name.strip().lower()
    if name == "all":
        return entity.data
    if name not in entity.data and name not in known:
        raise unknown_error("property", name, dict.fromkeys([*entity.data, *known, "all", "path"]))
    value = entity.data.get(name, [] if name in (*LISTS, *INTEGRATIONS) else None)
    return value if position is None and key is None else _picked(name, value, position, key)


def _picked(name: str, value: Any, position: int | None, key: str | None) -> Any:
    if not isinstance(value, list):
        raise HexaCoreError(f"{name} is not a list; leave out index and key.")
    if key is not None:
        value = _items_with(name, value, key)
    if position is None:
        return value[0] if len(value) == 1 else value
    if position >= len(value):
        raise HexaCoreError(f"{name} has {len(value)} item(s), so no index {position}; they count from 0.")
    return value[position]


def _items_with(name: str, items: list[Any], key: str) -> list[Any]:
    field, colon, wanted = map(str.strip, key.partition(":"))
    if not colon:
        raise HexaCoreError(f"The key {key!r} has no colon; write it like name:github.")
    mappings = [item for item in items if isinstance(item, dict)]
    alike = [item for item in mappings if name_key(str(item.get(field))) == name_key(wanted)]
    if not alike:
        raise HexaCoreError(f"No item of {name} has {field} {wanted!r}; leave out key to see them all.")
    return [item for item in alike if str(item.get(field)) == wanted] or alike


def hierarchy(index: EntityIndex, identifier: str) -> Data:
    root = index.find_sound(identifier)
    listing_it = (other for other in index.all if root in index.children(other))
    parent = index.get(root.text("parent")) or next(listing_it, None)
    related = filter(None, map(index.get, root.items("related")))
    return {
        "root": root.data,
        "parent": parent.data if parent and not parent.flaws else None,
        "children": [other.data for other in index.children(root) if not other.flaws],
        "related": [other.data for other in related if not other.flaws],
    } | _damaged(index)


def stats(index: EntityIndex) -> Data:
    entities = index.sound
    return {
        "total_entities": len(entities),
        "by_type": dict.fromkeys(FOLDERS, 0) | Counter(entity.type for entity in entities),
        "by_status": dict(Counter(entity.text("status") or "unknown" for entity in entities)),
        "by_category": dict(Counter(entity.text("category") or "uncategorized" for entity in entities)),
        "tags": dict(Counter(tag for entity in entities for tag in entity.items("tags")).most_common()),
    } | _damaged(index)


def integrations(index: EntityIndex) -> list[Data]:
    return [
        {"entity": entity.label} | used
        for entity in index.sound
        if (used := {key: entity.data[key] for key in INTEGRATIONS if entity.data.get(key)})
    ]


def overdue_in(index: EntityIndex, today: date) -> list[Overdue]:
    unfinished = (entity for entity in index.sound if entity.text("status") not in _ENDED)
    late = [entity for entity in unfinished if "" < entity.text("due_date") < today.isoformat()]
    return [
        Overdue(
            **{key: entity.text(key) for key in ("uid", "type", "title", "status", "due_date")},
            id=entity.text("id") or entity.uid,
            days_overdue=(today - date.fromisoformat(entity.text("due_date"))).days,
        )
        for entity in ordered(index, late, "due_date")
    ]


def _damaged(index: EntityIndex) -> Data:
    return {"damaged": list(index.damaged)} if index.damaged else {}


def plans_of(workspace: Workspace, index: EntityIndex, entity: Entity) -> tuple[list[Data], list[str]]:
    """Return the workspace's plans that name an entity, and the plan files that could not be read."""
    from hexacore.memory.plans.summaries import plan_summaries  # Most registry calls need no plans.

    plans = plan_summaries(workspace)
    own = [plan for plan in plans.found if plan.entity and entity in index.matching(plan.entity)]
    return [{to_snake(key): value for key, value in plan.to_json().items()} for plan in own], plans.damaged
