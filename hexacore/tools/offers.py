"""What a server offers beside its tools: prompts and resources. Each is one typed function in a toolset."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from hexacore.models.base import Result
from hexacore.tools.spec import A, Arguments, Toolset, summary_of
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked, masked_errors

# Each has `OFFERS`. They are imported when a client first asks, so that they cost the start-up nothing.
_MODULES = ("memory_offers", "plans_offers", "runs_offers", "registry_offers")
_VARIABLE = re.compile(r"\{(\w+)\}")

Content = str | Result | dict[str, Any]


@dataclass(frozen=True)
class Prompt:
    name: str
    description: str
    toolset: Toolset
    arguments: type[Arguments]
    function: Callable[[Context, Any], str]
    read_only: bool
    """Asks only for tools that a read-only server has."""

    def render(self, context: Context, raw: dict[str, str]) -> str:
        # Clients send a field that the user left blank as an empty string.
        given = {name: value for name, value in raw.items() if value.strip()}
        with masked_errors(context.workspace):
            text = self.function(context, self.arguments.parse(self.name, given))
        return text if self.toolset == "custom" else masked(context.workspace, text)

    def describe(self) -> dict[str, Any]:
        """As `prompts/list` gives it."""
        arguments = [
            {"name": field.alias, "required": field.is_required()}
            | ({"description": field.description} if field.description else {})
            for field in self.arguments.model_fields.values()
            if not field.exclude
        ]
        return {"name": self.name, "description": self.description, "arguments": arguments}


class Listed(NamedTuple):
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
    listing: Callable[[Context], Iterable[Listed]] | None = None

    @property
    def variables(self) -> list[str]:
        return _VARIABLE.findall(self.uri)

    def read(self, context: Context, variables: dict[str, str]) -> Content:
        with masked_errors(context.workspace):
            content = self.function(context, **variables)
        return content if self.toolset == "custom" else masked(context.workspace, content)

    def match(self, uri: str) -> dict[str, str] | None:
        """The variables' values, decoded. They are the client's text, and may hold `..`."""
        *starts, end = map(re.escape, _VARIABLE.split(self.uri)[::2])
        pattern = "([^/]+)".join(starts) + ("(.*)" if starts else "") + end
        found = re.fullmatch(pattern, uri)
        return dict(zip(self.variables, map(unquote, found.groups()), strict=True)) if found else None

    def describe(self) -> dict[str, Any]:
        """As `resources/list` gives it, or `resources/templates/list` if it has variables."""
        address = "uriTemplate" if self.variables else "uri"
        kind = {"mimeType": self.mime_type} if self.mime_type else {}
        return {address: self.uri, "name": self.name, "description": self.description, **kind}

    def describe_listed(self, context: Context) -> list[dict[str, Any]]:
        described = []
        for variables, title in self.listing(context) if self.listing else ():
            uri = self.uri.format_map({name: quote(value) for name, value in variables.items()})
            described.append(
                {"uri": uri, "name": masked(context.workspace, title), "mimeType": self.mime_type}
            )
        return described


Offer = Prompt | Resource


def prompt(toolset: Toolset, *, read_only: bool = False) -> Callable[[Callable[[Context, A], str]], Prompt]:
    def describe(function: Callable[[Context, A], str]) -> Prompt:
        arguments = function.__annotations__["arguments"]
        return Prompt(function.__name__, summary_of(function), toolset, arguments, function, read_only)

    return describe


def resource(
    toolset: Toolset,
    uri: str,
    *,
    mime_type: str = "application/json",
    listing: Callable[[Context], Iterable[Listed]] | None = None,
) -> Callable[[Callable[..., Content]], Resource]:
    def describe(function: Callable[..., Content]) -> Resource:
        return Resource(function.__name__, summary_of(function), toolset, uri, mime_type, function, listing)

    return describe


@cache
def built_in_offers() -> tuple[Offer, ...]:
    return tuple(offer for name in _MODULES for offer in import_module(f"hexacore.tools.{name}").OFFERS)
