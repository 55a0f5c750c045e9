"""The tools for the registry of programs, projects, missions and actions."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Field

from hexacore.models.base import Result, problem
from hexacore.models.errors import HexaCoreError
from hexacore.tools.spec import Arguments, tool
from hexacore.workspace.context import Context

EntityType = Literal["program", "project", "mission", "action"]
AnyType = Literal[EntityType, "all"]
Status = Literal["active", "planned", "on-hold", "completed", "cancelled"]
Line = Annotated[str, Field(max_length=1000)]
Prose = Annotated[str, Field(max_length=100_000)]
Names = Annotated[list[Line], Field(max_length=200)]

_DATES = ("start_date", "due_date", "completion_date", "due_before", "due_after", "before", "after")


class RegistryArguments(Arguments):
    """Arguments that are published in snake_case, and cleaned as the values in an entity's file are."""

    model_config = ConfigDict(alias_generator=str)

    @classmethod
    def normalise(cls, data: Any) -> Any:
        data = super().normalise(data)
        for name, value in data.items() if isinstance(data, dict) else ():
            if isinstance(value, list):
                data[name] = [item.strip() if isinstance(item, str) else item for item in value]
            elif isinstance(value, str) and name in cls.model_fields:
                try:
                    data[name] = _cleaned(name, value)
                except HexaCoreError as error:
                    raise problem(str(error), name) from None
        return data


def _cleaned(name: str, value: str) -> str | None:
    from hexacore.memory.registry.entity import clean

    key = name.removeprefix("set_")
    if key in ("type", "entity_type"):
        return value.strip().lower().removesuffix("s")
    if name == "status" and value.strip().lower() in ("", "any", "all"):
        return None
    if key in (*_DATES, "status"):
        return clean("status" if key == "status" else "due_date", value) or ""
    return value.replace("\r\n", "\n") if key == "description" else value.strip()


class ListArguments(RegistryArguments):
    entity_type: AnyType = "all"
    status: Status | None = None
    tags: Names | None = Field(None, description="It must have all.")
    category: Line | None = None
    parent: Line | None = None
    due_before: Line | None = Field(None, description="YYYY-MM-DD, inclusive.")
    due_after: Line | None = None
    sort_by: Literal["title", "id", "due_date", "status", "created", "modified"] = "title"
    descending: bool = False
    max_items: int = Field(0, ge=0)
    offset: int = Field(0, ge=0)


class SearchArguments(RegistryArguments):
    query: Line
    entity_type: AnyType = "all"
    status: Status | None = None
    tags: Names | None = None
    category: Line | None = None
    max_items: int = Field(0, ge=0)


class EntityArguments(RegistryArguments):
    identifier: Line = Field(description="An id or uid.")
    # HoxCore's clients send it. A uid says the same, so it is not published.
    entity_type: AnyType | None = Field(None, exclude=True)


class PropertyArguments(EntityArguments):
    synonyms: ClassVar[dict[str, str]] = {"propertyName": "property"}

    property: Line = Field(description="Such as status or repositories, or `all`.")
    index: int | None = Field(None, ge=0)
    key: Line | None = Field(None, description="Picks from a list: `name:github`.")


class CreateArguments(RegistryArguments):
    type: EntityType
    title: Line
    description: Prose | None = None
    status: Status = "active"
    id: Line | None = Field(None, description="Unique. Default: from the title.")
    category: Line | None = None
    tags: Names | None = None
    parent: Line | None = None
    start_date: Line | None = Field(None, description="YYYY-MM-DD. Default: today.")
    due_date: Line | None = None


class EditArguments(EntityArguments):
    set_title: Line | None = None
    set_description: Prose | None = None
    set_status: Status | None = None
    set_id: Line | None = None
    set_category: Line | None = None
    set_parent: Line | None = None
    set_start_date: Line | None = None
    set_due_date: Line | None = None
    set_completion_date: Line | None = None
    add_tags: Names | None = None
    remove_tags: Names | None = None
    add_children: Names | None = None
    remove_children: Names | None = None
    add_related: Names | None = None
    remove_related: Names | None = None

    def given(self, prefix: str) -> dict[str, Any]:
        return {
            name.removeprefix(prefix): value
            for name, value in self
            if name.startswith(prefix) and value is not None
        }


class DeleteArguments(EntityArguments):
    force: bool = False


@tool("registry", read_only=True)
def list_entities(context: Context, arguments: ListArguments) -> Result:
    """List the registry's programs, projects, missions and actions. Use it to see what is under way or
    due."""
    from hexacore.memory.registry import queries
    from hexacore.memory.registry.index import read_index

    index = read_index(context.workspace)
    filters = arguments.model_dump(exclude={"sort_by", "descending", "max_items", "offset"})
    found = queries.ordered(index, queries.select(index, **filters), arguments.sort_by, arguments.descending)
    return queries.listing(index, found, arguments.offset, arguments.max_items)


@tool("registry", read_only=True)
def get_entity(context: Context, arguments: EntityArguments) -> Result:
    """Get an entity with its plans and their progress. Use it before working on one."""
    from hexacore.memory.registry.index import read_index, shown_path
    from hexacore.memory.registry.queries import plans_of
    from hexacore.memory.registry.results import OneEntity

    index = read_index(context.workspace)
    entity = index.find_sound(arguments.identifier, arguments.entity_type)
    plans, unread_plans = plans_of(context.workspace, index, entity)
    return OneEntity(
        entity=entity.data,
        file_path=shown_path(context.workspace, index, entity.file),
        plans=plans,
        damaged=[*index.damaged, *unread_plans] or None,
    )


@tool("registry", read_only=True)
def search_entities(context: Context, arguments: SearchArguments) -> Result:
    """Search entities' titles and descriptions. Use it to find an id."""
    from hexacore.memory.registry import queries
    from hexacore.memory.registry.index import read_index

    index = read_index(context.workspace)
    among = queries.select(index, **arguments.model_dump(exclude={"query", "max_items"}))
    found = queries.ordered(index, queries.search(among, arguments.query), "title")
    return queries.listing(index, found, max_items=arguments.max_items)


@tool("registry", read_only=True)
def get_entity_property(context: Context, arguments: PropertyArguments) -> Result:
    """Get one property of an entity. Use it when one value is enough."""
    from hexacore.memory.registry.index import read_index, shown_path
    from hexacore.memory.registry.queries import property_of
    from hexacore.memory.registry.results import PropertyValue

    index = read_index(context.workspace)
    entity = index.find_sound(arguments.identifier, arguments.entity_type)
    if arguments.property.strip().lower() == "path" and not {arguments.property, "path"} & entity.data.keys():
        return PropertyValue(property="path", value=shown_path(context.workspace, index, entity.file))
    value = property_of(entity, arguments.property, arguments.index, arguments.key)
    return PropertyValue(property=arguments.property, value=value)


@tool("registry")
def create_entity(context: Context, arguments: CreateArguments) -> Result:
    """Add an entity to the registry. Use it to track new work."""
    from hexacore.memory.registry.edits import create

    return create(context, arguments.type, arguments.model_dump(), arguments.tags or ())


@tool("registry", destructive=True)
def edit_entity(context: Context, arguments: EditArguments) -> Result:
    """Change an entity. Use it when its status, dates or links change. An empty string removes a value."""
    from hexacore.memory.registry.edits import edit

    changes = map(arguments.given, ("set_", "add_", "remove_"))
    return edit(context, arguments.identifier, arguments.entity_type, *changes)


@tool("registry", destructive=True)
def delete_entity(context: Context, arguments: DeleteArguments) -> Result:
    """Delete an entity and the links to it. Use it first without `force`, which only shows what would go."""
    from hexacore.memory.registry.edits import delete, preview_deletion
    from hexacore.memory.registry.index import read_index

    if arguments.force:
        return delete(context, arguments.identifier, arguments.entity_type)
    index = read_index(context.workspace)
    return preview_deletion(context.workspace, index, index.find(arguments.identifier, arguments.entity_type))
