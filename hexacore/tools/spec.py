"""What a tool is: one typed function, with a docstring that tells an agent when to use it.

Here are the `tool` decorator, the base class of a tool's arguments, and the schema that clients are sent.
"""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal, Self, TypeVar, get_args, get_origin

from pydantic import Field, ValidationError
from pydantic.alias_generators import to_camel

from hexacore.models.base import Result, Strict, dotted, first_problem, is_unknown_key, problem
from hexacore.models.errors import HexaCoreError
from hexacore.models.values import MAX_SECONDS
from hexacore.workspace.context import Context

BuiltInToolset = Literal["build", "fix", "memory", "learning", "plans", "registry"]
TOOLSETS: tuple[str, ...] = get_args(BuiltInToolset)
Toolset = BuiltInToolset | Literal["custom"]
Schema = dict[str, Any]
_Flatten = Callable[[Schema], Schema | None]

# The limits on all of a call's arguments together. Single arguments have lower limits of their own.
MAX_DEPTH = 128
MAX_VALUES = 100_000
MAX_CHARACTERS = 20_000_000

# Arguments that several tools take.
STACK = Field(None, description="A name from `hexacore stacks`. Leave out if the workspace has one stack.")
TARGET_DIR = Field(None, description="The project's folder, if the workspace has several or it is new.")
WAIT_SECONDS = Field(
    45, ge=0, le=MAX_SECONDS, description="After this long it answers `running` and goes on."
)

# Limits are enforced with a clear message; publishing them would only cost the agent tokens.
_LIMITS = ("maxLength", "maxItems", "maximum", "minLength", "minItems", "minimum")
_UNPUBLISHED = ("title", "$defs", "additionalProperties", "discriminator", *_LIMITS)
# What an agent takes for granted of an argument that it leaves out.
_NOTHING: tuple[object, ...] = (None, False, "", [])
_DEEPEST = 3


class Arguments(Strict):
    """A tool's input. It accepts synonyms, snake_case, nulls, and a list written as a string."""

    key_noun: ClassVar[str] = "argument"
    synonyms: ClassVar[dict[str, str]] = {}
    """Other names that agents use, each with the argument that it means. Both are in camelCase."""
    is_open: ClassVar[bool] = False
    """Whether it takes arguments that it does not name."""

    @classmethod
    def normalise(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = {to_camel(field.alias or name): field for name, field in cls.model_fields.items()}
        arguments: dict[str, Any] = {}
        for spelling, value in data.items():
            name = cls.synonyms.get(to_camel(spelling), to_camel(spelling))
            if name not in fields:
                arguments[spelling] = value
            elif value is not None:
                alias = fields[name].alias or name
                parsed = _as_annotated(alias, value, fields[name].annotation)
                if arguments.setdefault(alias, parsed) != parsed:
                    raise problem("it is given twice, with different values; give it once.", alias)
        return arguments

    @classmethod
    def parse(cls, owner: str, raw: dict[str, Any]) -> Self:
        """Validate a call's input. An error names `owner`, which is the tool or prompt, and the argument."""
        refuse_excess(owner, raw)
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            path, message = first_problem(error)
            if is_unknown_key(error, cls.key_noun):  # The message names it.
                path = path[:-1]
            raise HexaCoreError(": ".join(filter(None, (owner, dotted(path), message)))) from None


def refuse_excess(owner: str, arguments: Any) -> None:
    """Raise if the arguments are too deep, too many or too long. The message begins with `owner`."""
    level, values, characters = [arguments], 0, 0
    for _ in range(MAX_DEPTH + 1):
        below: list[Any] = []
        for value in level:
            if isinstance(value, str):
                characters += len(value)
            elif isinstance(value, dict | list | tuple):
                values += len(value)
                if values > MAX_VALUES:
                    raise HexaCoreError(
                        f"{owner}: it is given over {MAX_VALUES:,} values; send less at once."
                    )
                below += [*value, *value.values()] if isinstance(value, dict) else value
        if characters > MAX_CHARACTERS:
            raise HexaCoreError(
                f"{owner}: it is given over {MAX_CHARACTERS:,} characters; send less at once."
            )
        if not (level := below):
            return
    raise HexaCoreError(f"{owner}: its arguments are nested over {MAX_DEPTH} deep; flatten them.")


def _as_annotated(name: str, value: Any, annotation: Any) -> Any:
    """Read a string as a list where the argument is one. Return any other value as it is."""
    if isinstance(value, str) and _is_list(annotation):
        value = _as_list(name, value)
        refuse_excess(name, value)
    return value


def _is_list(annotation: Any) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, get_args(annotation)))


def _as_list(name: str, text: str) -> Any:
    if not text.lstrip().startswith(("[", "{")):
        return [item.strip() for item in text.split(",")]
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise problem(f"not a JSON list: {error}.", name) from None


A = TypeVar("A", bound=Arguments)


def always(_arguments: Arguments) -> bool:
    """Return True: the `loads_prefect` of a tool that runs a flow whatever its arguments."""
    return True


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    toolset: Toolset
    arguments: type[Arguments]
    function: Callable[[Context, Any], Result]
    read_only: bool
    """Runs no project code, and writes only git-ignored state."""
    destructive: bool
    """May replace or remove something that the user wrote."""
    loads_prefect: Callable[[Any], bool] | None = None
    """Whether a call with these arguments imports Prefect. If embedded, it then runs in a child process."""
    command_only: bool = False
    """Kept from agents: it is not in the catalog, so only its own command calls it."""

    def parse(self, raw: dict[str, Any]) -> Arguments:
        return self.arguments.parse(self.name, raw)


def summary_of(function: Callable[..., Any]) -> str:
    """Return a function's docstring on one line."""
    return " ".join((inspect.getdoc(function) or "").split())


def tool(
    toolset: Toolset,
    *,
    read_only: bool = False,
    destructive: bool = False,
    loads_prefect: Callable[[Any], bool] | None = None,
    command_only: bool = False,
) -> Callable[[Callable[[Context, A], Result]], Tool]:
    """Make a `Tool` of a function `(context, arguments)`. The catalog finds it in its module."""

    def decorate(function: Callable[[Context, A], Result]) -> Tool:
        name, arguments = function.__name__, function.__annotations__["arguments"]
        traits = read_only, destructive, loads_prefect, command_only
        return Tool(name, summary_of(function), toolset, arguments, function, *traits)

    return decorate


def describe(tool: Tool) -> dict[str, Any]:
    """Return a tool as `tools/list` gives it."""
    full = tool.arguments.model_json_schema()
    schema = _flatten(full, full.get("$defs", {}), ()) or {}
    for field in tool.arguments.model_fields.values():
        if field.exclude:
            schema["properties"].pop(field.alias, None)
    schema.pop("description", None)  # The class's docstring, which is for developers.
    if tool.arguments.is_open:
        schema["additionalProperties"] = True
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": schema,
        "annotations": {
            "title": tool.name.replace("_", " ").capitalize(),
            "readOnlyHint": tool.read_only,
            "destructiveHint": tool.destructive,
            "idempotentHint": tool.read_only,
            "openWorldHint": tool.toolset == "custom",
        },
    }


def _flatten(schema: Schema, definitions: Schema, within: tuple[str, ...]) -> Schema | None:
    """Return the schema without `$ref` and unions with null, each of which breaks some clients.

    `within` has the references that led here. The result is None where a model that holds itself has been
    shown often enough. Deeper input is still accepted.
    """
    own = {key: value for key, value in schema.items() if key not in _UNPUBLISHED}
    if own.get("default") in _NOTHING:
        own.pop("default", None)
    if reference := own.pop("$ref", None):
        if within.count(reference) == _DEEPEST:
            return None
        return _flatten(definitions[reference.rpartition("/")[2]] | own, definitions, (*within, reference))
    flatten = partial(_flatten, definitions=definitions, within=within)
    if choices := own.pop("anyOf", None) or own.pop("oneOf", None):
        return _flatten_union(choices, own, flatten)
    return _flatten_members(own, flatten)


def _flatten_union(choices: list[Schema], own: Schema, flatten: _Flatten) -> Schema | None:
    flattened = [flatten(choice) for choice in choices if choice.get("type") != "null"]
    if not (kept := [choice for choice in flattened if choice is not None]):
        return None
    return (kept[0] if len(kept) == 1 else {"anyOf": kept}) | own


def _flatten_members(schema: Schema, flatten: _Flatten) -> Schema | None:
    if "prefixItems" in schema:
        schema["prefixItems"] = [item for item in map(flatten, schema["prefixItems"]) if item is not None]
    if "items" in schema:
        schema["items"] = flatten(schema["items"])
        if schema["items"] is None:
            return None
    if "properties" in schema:
        properties = {name: flatten(member) for name, member in schema["properties"].items()}
        schema["properties"] = {name: member for name, member in properties.items() if member is not None}
    return schema
