"""Questions about the entities."""

from collections import Counter
from collections.abc import Callable, Sequence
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
    found = [one for one in index.sound if entity_type in ("all", one.type)]
    if status:
        found = [one for one in found if one.text("status") == status]
    if wanted := {fold(tag) for tag in tags or ()} - {""}:
        found = [one for one in found if wanted.issubset(map(fold, one.items("tags")))]
    if category:
        found = [one for one in found if fold(one.text("category")) == fold(category)]
    if parent:
        children = set(index.children(index.find(parent)))
        found = [one for one in found if one in children]
    return between(found, "due_date", due_after, due_before) if due_before or due_after else found


def between(entities: list[Entity], key: str, first: str | None, last: str | None) -> list[Entity]:
    """Both days count. What has no such date is in no range."""
    return [one for one in entities if (day := one.text(key)) and (first or day) <= day <= (last or day)]


def search(entities: list[Entity], query: str) -> list[Entity]:
    """What holds the phrase or, if nothing does, all of its words."""
    if not (phrase := fold(query)):
        raise HexaCoreError("The query is empty; say what to look for, or use list_entities.")
    words = set(phrase.split())
    found = [one for one in entities if phrase in one.searched]
    return found or [one for one in entities if all(word in one.searched for word in words)]


def ordered(index: EntityIndex, entities: list[Entity], by: str, descending: bool = False) -> list[Entity]:
    """What lacks the value comes last, in either direction."""
    of_the_file: dict[str, Callable[[Entity], Any]] = {
        "created": lambda one: (index.root / one.file).stat().st_ctime,
        "modified": lambda one: (index.root / one.file).stat().st_mtime,
    }
    values = {one: of_the_file[by](one) if by in of_the_file else fold(one.text(by)) for one in entities}
    having = sorted(filter(values.get, entities), key=values.__getitem__, reverse=descending)
    return having + [one for one in entities if not values[one]]


def listing(index: EntityIndex, entities: list[Entity], offset: int = 0, max_items: int = 0) -> EntityList:
    page = entities[offset:][: max_items or None]
    return EntityList.model_construct(
        count=len(page),
        total=len(entities),
        entities=[one.data for one in page],
        damaged=index.damaged or None,
    )


def property_of(entity: Entity, name: str, position: int | None, key: str | None) -> Any:
    known = [*TEXTS, *LISTS, *INTEGRATIONS, "duration_estimate", "template"]
    if name not in entity.data:
        name = name.strip().lower()
    if name == "all":
        return entity.data
    if name not in entity.data and name not in known:
        raise unknown_error("property", name, dict.fromkeys([*entity.data, *known, "all", "path"]))
    value = entity.data.get(name, [] if name in (*LISTS, *INTEGRATIONS) else None)
    if position is None and key is None:
        return value
    if not isinstance(value, list):
        raise HexaCoreError(f"{name} is not a list; leave out index and key.")
    if key is not None:
        field, colon, wanted = map(str.strip, key.partition(":"))
        if not colon:
            raise HexaCoreError(f"The key {key!r} has no colon; write it like name:github.")
        items = [item for item in value if isinstance(item, dict)]
        alike = [item for item in items if name_key(str(item.get(field))) == name_key(wanted)]
        value = [item for item in alike if str(item.get(field)) == wanted] or alike
        if not value:
            raise HexaCoreError(f"No item of {name} has {field} {wanted!r}; leave out key to see them all.")
    if position is None:
        return value[0] if len(value) == 1 else value
    if position >= len(value):
        raise HexaCoreError(f"{name} has {len(value)} item(s), so no index {position}; they count from 0.")
    return value[position]


def hierarchy(index: EntityIndex, identifier: str) -> Data:
    root = index.find_sound(identifier)
    parent = index.get(root.text("parent")) or next(
        (one for one in index.all if root in index.children(one)), None
    )
    related = filter(None, map(index.get, root.items("related")))
    return {
        "root": root.data,
        "parent": parent.data if parent and not parent.flaws else None,
        "children": [one.data for one in index.children(root) if not one.flaws],
        "related": [one.data for one in related if not one.flaws],
    } | _damaged(index)


def stats(index: EntityIndex) -> Data:
    entities = index.sound
    return {
        "total_entities": len(entities),
        "by_type": dict.fromkeys(FOLDERS, 0) | Counter(one.type for one in entities),
        "by_status": dict(Counter(one.text("status") or "unknown" for one in entities)),
        "by_category": dict(Counter(one.text("category") or "uncategorized" for one in entities)),
        "tags": dict(Counter(tag for one in entities for tag in one.items("tags")).most_common()),
    } | _damaged(index)


def integrations(index: EntityIndex) -> list[Data]:
    return [
        {"entity": one.label} | used
        for one in index.sound
        if (used := {key: one.data[key] for key in INTEGRATIONS if one.data.get(key)})
    ]


def overdue_in(index: EntityIndex, today: date) -> list[Overdue]:
    late = [
        one
        for one in index.sound
        if "" < one.text("due_date") < today.isoformat() and one.text("status") not in _ENDED
    ]
    return [
        Overdue(
            **{key: one.text(key) for key in ("uid", "type", "title", "status", "due_date")},
            id=one.text("id") or one.uid,
            days_overdue=(today - date.fromisoformat(one.text("due_date"))).days,
        )
        for one in ordered(index, late, "due_date")
    ]


def _damaged(index: EntityIndex) -> Data:
    return {"damaged": list(index.damaged)} if index.damaged else {}


def plans_of(workspace: Workspace, index: EntityIndex, entity: Entity) -> tuple[list[Data], list[str]]:
    """The workspace's plans for it, and the plan files that could not be read."""
    from hexacore.memory.plans import plan_summaries

    plans = plan_summaries(workspace)
    own = [plan for plan in plans.found if plan.entity and entity in index.matching(plan.entity)]
    return [{to_snake(key): value for key, value in plan.to_json().items()} for plan in own], plans.damaged
