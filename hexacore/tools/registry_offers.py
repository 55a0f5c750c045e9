"""The registry's resources and prompts, at the addresses that HoxCore's clients know."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Any, Literal
from urllib.parse import unquote

from pydantic import Field

from hexacore.memory.registry import queries
from hexacore.memory.registry.index import read_index
from hexacore.memory.registry.location import FOLDERS
from hexacore.memory.registry.results import Data
from hexacore.models.base import Result
from hexacore.tools.offers import Listed, Offer, Resource, prompt, resource
from hexacore.tools.registry import AnyType, Line, RegistryArguments, list_entities, search_entities
from hexacore.workspace.context import Context

_MOST_IN_A_PROMPT = 100
_FILTERS = {"q": "query", "tag": "tags"}


class AnalyzeArguments(RegistryArguments):
    include_hierarchy: bool = Field(True, description="Also look at how entities are grouped (default true).")
    include_stats: bool = Field(True, description="Also look at the counts (default true).")
    include_integrations: bool = Field(False, description="Also look at repositories, tools and the like.")


class DateArguments(RegistryArguments):
    date_field: Literal["start_date", "due_date", "completion_date"] = Field(
        "due_date", description="start_date, due_date (the default) or completion_date."
    )
    before: Line | None = Field(None, description="YYYY-MM-DD, inclusive.")
    after: Line | None = Field(None, description="YYYY-MM-DD, inclusive.")
    type: AnyType = Field("all", description="program, project, mission, action or all.")


class _Filtered(Resource):
    """Its address may end in its tool's arguments, as in `?status=active&tags=a,b`."""

    def match(self, uri: str) -> dict[str, str] | None:
        path, _, query = uri.partition("?")
        variables = Resource.match(replace(self, uri=self.uri.partition("?")[0]), path)
        if variables is None:
            return None
        # A form's encoding puts + between words. The pluses of C++ and the & of R&D are meant.
        pairs = re.split(r"&(?=\w+=)", re.sub(r"(?<=[\w,])\+(?=[\w%])", " ", query)) if query else []
        filters: dict[str, str] = {}
        for written, _, value in (pair.partition("=") for pair in pairs):
            name = _FILTERS.get(written, written)
            filters[name] = f"{filters[name]},{unquote(value)}" if name in filters else unquote(value)
        return filters | variables


def _filtered(plain: Resource) -> Resource:
    return _Filtered(**vars(plain))


def _types(_context: Context) -> Iterator[Listed]:
    yield from (Listed({"type": kind}, f"All {folder}") for kind, folder in FOLDERS.items())


@resource("registry", "hxc://entity/{identifier}")
def entity(context: Context, identifier: str) -> Data:
    """An entity, by its id or uid."""
    return read_index(context.workspace).find_sound(identifier).data


@_filtered
@resource("registry", "hxc://entities/{type}", listing=_types)
def entities(context: Context, /, type: str, **filters: str) -> Result:
    """The entities of one type, or `all`."""
    return list_entities.function(context, list_entities.parse({"entity_type": type} | filters))


@resource("registry", "hxc://hierarchy/{identifier}")
def hierarchy(context: Context, identifier: str) -> Data:
    """An entity with its parent, its children and those related to it."""
    return queries.hierarchy(read_index(context.workspace), identifier)


@resource("registry", "hxc://registry/stats")
def registry_stats(context: Context) -> Data:
    """How many entities there are by type, status, category and tag."""
    return queries.stats(read_index(context.workspace))


@_filtered
@resource("registry", "hxc://search?q={query}")
def search(context: Context, /, query: str = "", type: str = "all", **filters: str) -> Result:
    """The entities whose title or description holds the query."""
    arguments = {"query": query, "entity_type": type} | filters
    return search_entities.function(context, search_entities.parse(arguments))


@prompt("registry", read_only=True)
def analyze_registry(context: Context, arguments: AnalyzeArguments) -> str:
    """Review the registry: what is late, stalled or out of place."""
    from hexacore.memory.registry.validation import validate

    index, today = read_index(context.workspace), date.today()
    checked = validate(index)
    parts = [
        f"Review this registry as of {today}. Say what needs attention first and why, name each entity "
        "by its id, and propose changes without making them. list_entities and get_entity give the details.",
        _section("Overdue", [one.model_dump(by_alias=False) for one in queries.overdue_in(index, today)]),
        _section("Problems", [*checked.errors, *checked.warnings]),
    ]
    if arguments.include_stats:
        counts = queries.stats(index)
        counts["tags"] = dict(list(counts["tags"].items())[:_MOST_IN_A_PROMPT])
        parts.append(_section("Counts", [{key: counts[key]} for key in counts if key != "damaged"]))
    if arguments.include_hierarchy:
        groups = [
            {"parent": one.label, "children": [child.label for child in children[:20]], "of": len(children)}
            for one in index.sound
            if (children := index.children(one))
        ]
        parts.append(_section("Hierarchy", groups))
    if arguments.include_integrations:
        parts.append(_section("Integrations", queries.integrations(index)))
    return "\n\n".join(parts)


@prompt("registry", read_only=True)
def query_by_date(context: Context, arguments: DateArguments) -> str:
    """Summarise the entities that start, are due or were completed between two dates."""
    index, key = read_index(context.workspace), arguments.date_field
    among = queries.select(index, entity_type=arguments.type)
    found = queries.ordered(index, queries.between(among, key, arguments.after, arguments.before), key)
    span = f"from {arguments.after or 'the beginning'} to {arguments.before or 'the end'}"
    rows = [{name: one.text(name) for name in (key, "type", "id", "uid", "title", "status")} for one in found]
    parts = [
        f"Today is {date.today()}. Summarise these entities, whose {key} is {span}, in order of date, "
        "and point out any that look late. get_entity gives the details.",
        _section("Entities", rows),
    ]
    if index.damaged:
        parts.append(_section("Left out, because their files are damaged", index.damaged))
    return "\n\n".join(parts)


def _section(title: str, rows: list[Any]) -> str:
    """JSON lines, so that no entity's text can pass for a part of the prompt."""
    lines = [json.dumps(row, ensure_ascii=False) for row in rows[:_MOST_IN_A_PROMPT]] or ["None."]
    shown = f" (the first {_MOST_IN_A_PROMPT} of {len(rows)})" if len(rows) > _MOST_IN_A_PROMPT else ""
    return "\n".join([f"## {title}{shown}", *lines])


OFFERS: tuple[Offer, ...] = (
    entity,
    entities,
    hierarchy,
    registry_stats,
    search,
    analyze_registry,
    query_by_date,
)
