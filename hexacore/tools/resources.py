"""The MCP resources: what one is, and all that are built in.

This module is imported when a client first asks for resources, so that it costs the start-up nothing.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from hexacore.memory.legacy.plans import find_legacy_plan
from hexacore.memory.plans.files import find_plan, no_such_plan
from hexacore.memory.plans.summaries import plan_summaries
from hexacore.memory.registry import queries
from hexacore.memory.registry.index import read_index
from hexacore.memory.registry.location import FOLDERS
from hexacore.memory.registry.results import Data
from hexacore.memory.search.documents import RULES_FOLDER, SearchDocument, bundled_rules, project_rules
from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError, unknown_error
from hexacore.models.text import sendable
from hexacore.tools.registry import list_entities, search_entities
from hexacore.tools.runs import GetRunArguments, get_run
from hexacore.tools.spec import Toolset, summary_of
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked, masked_errors

_VARIABLE = re.compile(r"\{(\w+)\}")
_FILTER_SYNONYMS = {"q": "query", "tag": "tags"}
_MAX_LISTED_PLANS = 50

Content = str | Result | dict[str, Any]


class ListedResource(NamedTuple):
    """One resource that fits a template."""

    variables: dict[str, str]
    title: str


@dataclass(frozen=True)
class Resource:
    name: str
    description: str
    toolset: Toolset
    uri: str
    """With a `{name}` for each of the function's parameters after the context. The last may hold slashes."""
    mime_type: str | None
    """None: JSON, or plain text if the function returns a string."""
    function: Callable[..., Content]
    listing: Callable[[Context], Iterable[ListedResource]] | None = None
    """Lists the resources that fit the template."""
    takes_filters: bool = False
    """Whether the URI may end in more of the function's arguments, as in `?status=active&tags=a,b`."""

    @property
    def variables(self) -> list[str]:
        return _VARIABLE.findall(self.uri)

    def read(self, context: Context, variables: dict[str, str]) -> Content:
        with masked_errors(context.workspace):
            content = self.function(context, **variables)
        return content if self.toolset == "custom" else masked(context.workspace, content)

    def match(self, uri: str) -> dict[str, str] | None:
        """Return the variables' values if `uri` fits. They are the client's text, and may hold `..`."""
        template, query = self.uri, ""
        if self.takes_filters:
            template = template.partition("?")[0]
            uri, _, query = uri.partition("?")
        *starts, end = map(re.escape, _VARIABLE.split(template)[::2])
        if not (found := re.fullmatch("([^/]+)".join(starts) + ("(.*)" if starts else "") + end, uri)):
            return None
        values = map(unquote, found.groups())
        return _filters(query) | dict(zip(_VARIABLE.findall(template), values, strict=True))

    def describe(self) -> dict[str, Any]:
        """Return it as `resources/list` gives it, or `resources/templates/list` if it has variables."""
        address = "uriTemplate" if self.variables else "uri"
        kind = {"mimeType": self.mime_type} if self.mime_type else {}
        return {address: self.uri, "name": self.name, "description": self.description, **kind}

    def describe_listed(self, context: Context) -> list[dict[str, Any]]:
        """Return the entries of `resources/list` for the resources that fit this template."""
        described = []
        for variables, title in self.listing(context) if self.listing else ():
            uri = self.uri.format_map({name: quote(value) for name, value in variables.items()})
            described.append(
                {"uri": uri, "name": masked(context.workspace, title), "mimeType": self.mime_type}
            )
        return described


def _filters(query: str) -> dict[str, str]:
    """Parse a URI's query. The values of a filter that is given twice are joined with a comma."""
    # A form's encoding puts + between words. The pluses of C++ and the & of R&D are meant.
    pairs = re.split(r"&(?=\w+=)", re.sub(r"(?<=[\w,])\+(?=[\w%])", " ", query)) if query else []
    filters: dict[str, str] = {}
    for written, _, value in (pair.partition("=") for pair in pairs):
        name = _FILTER_SYNONYMS.get(written, written)
        filters[name] = f"{filters[name]},{unquote(value)}" if name in filters else unquote(value)
    return filters


def resource(
    toolset: Toolset,
    uri: str,
    *,
    mime_type: str = "application/json",
    listing: Callable[[Context], Iterable[ListedResource]] | None = None,
    takes_filters: bool = False,
) -> Callable[[Callable[..., Content]], Resource]:
    """Make a `Resource` of a function `(context, **variables)`. It is offered once it is in `RESOURCES`."""

    def decorate(function: Callable[..., Content]) -> Resource:
        name, description = function.__name__, summary_of(function)
        return Resource(name, description, toolset, uri, mime_type, function, listing, takes_filters)

    return decorate


@resource("memory", "hexacore://session/briefing", mime_type="text/markdown")
def briefing(context: Context) -> str:
    """Where the work stands: preferences, plans, checks, decisions and the last handoff."""
    from hexacore.setup.briefing import brief

    return brief(context).briefing


def _rules(context: Context) -> dict[str, dict[str, SearchDocument]]:
    own = project_rules(context.workspace).found
    return {
        "project": {name.removeprefix(f"{RULES_FOLDER}/"): document for name, document in own.items()},
        "bundled": {document.name: document for document in bundled_rules()},
    }


def _rule_documents(context: Context) -> list[ListedResource]:
    return [
        ListedResource({"source": source, "file": file}, f"{file} ({source} rules)")
        for source, files in _rules(context).items()
        for file in files
    ]


@resource("build", "hexacore://knowledge/{source}/{file}", mime_type="text/markdown", listing=_rule_documents)
def knowledge(context: Context, source: str, file: str) -> str:
    """A rule document. The source is `bundled` or `project`."""
    rules = _rules(context)
    if source not in rules:
        raise unknown_error("source", source, rules)
    if file in rules[source]:
        return rules[source][file].text
    for sentence in project_rules(context.workspace).damaged if source == "project" else ():
        if sentence.startswith(f"{RULES_FOLDER}/{file}"):
            raise HexaCoreError(sentence)
    raise unknown_error("rule document", file, list(rules[source])[:100])


def _unfinished_plans(context: Context) -> Iterator[ListedResource]:
    plans = [plan for plan in plan_summaries(context.workspace).found if plan.status != "COMPLETE"]
    return (ListedResource({"id": plan.id}, plan.title[:200]) for plan in plans[:_MAX_LISTED_PLANS])


@resource("plans", "hexacore://plans/{id}", mime_type="text/markdown", listing=_unfinished_plans)
def plan(context: Context, id: str) -> str:
    """A plan, as its file has it."""
    old = find_legacy_plan(context.workspace, id)
    if file := find_plan(context.workspace, old.file_id if old else id):
        return sendable((file.head + file.body).removeprefix("\ufeff"))
    if old is None:
        raise no_such_plan(id)
    return old.as_markdown()


@resource("build", "hexacore://runs/{id}")
def run(context: Context, id: str) -> Result:
    """A run's state, steps and, once it has ended, its result."""
    return get_run.function(context, GetRunArguments(run_id=id, wait_seconds=0))


# The registry's resources are at the addresses that HoxCore's clients know.


def _entity_types(_context: Context) -> Iterator[ListedResource]:
    yield from (ListedResource({"type": kind}, f"All {folder}") for kind, folder in FOLDERS.items())


@resource("registry", "hxc://entity/{identifier}")
def entity(context: Context, identifier: str) -> Data:
    """An entity, by its id or uid."""
    return read_index(context.workspace).find_sound(identifier).data


@resource("registry", "hxc://entities/{type}", listing=_entity_types, takes_filters=True)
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


@resource("registry", "hxc://search?q={query}", takes_filters=True)
def search(context: Context, /, query: str = "", type: str = "all", **filters: str) -> Result:
    """The entities whose title or description holds the query."""
    arguments = {"query": query, "entity_type": type} | filters
    return search_entities.function(context, search_entities.parse(arguments))


RESOURCES = (briefing, knowledge, plan, run, entity, entities, hierarchy, registry_stats, search)
