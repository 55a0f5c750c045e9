"""What a tool is: one typed function, with a docstring that tells an agent when to use it."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, TypeVar, get_args, get_origin

from pydantic import ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from hexacore.models.base import Result, Strict, dotted, first_problem, problem
from hexacore.models.errors import HexaCoreError
from hexacore.tools.limits import refuse_excess
from hexacore.workspace.context import Context

BuiltInToolset = Literal["build", "fix", "memory", "learning", "plans", "registry"]
TOOLSETS: tuple[str, ...] = get_args(BuiltInToolset)
Toolset = BuiltInToolset | Literal["custom"]


class Arguments(Strict):
    """A tool's input, as lenient as agents need and no more."""

    key_noun: ClassVar[str] = "argument"
    synonyms: ClassVar[dict[str, str]] = {}
    is_open: ClassVar[bool] = False
    """Takes arguments that it does not name."""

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
                field = fields[name]
                name = field.alias or name
                if isinstance(value, str) and _is_list(field.annotation):
                    refuse_excess(name, value := _as_list(name, value))
                if arguments.setdefault(name, value) != value:
                    raise problem("it is given twice, with different values; give it once.", name)
        return arguments

    @classmethod
    def parse(cls, owner: str, raw: dict[str, Any]) -> Self:
        refuse_excess(owner, raw)
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            path, message = first_problem(error)
            if message.startswith("unknown argument"):
                path = path[:-1]
            raise HexaCoreError(": ".join(filter(None, (owner, dotted(path), message)))) from None


class SnakeArguments(Arguments):
    """Published under their Python names."""

    model_config = ConfigDict(alias_generator=str)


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

    def parse(self, raw: dict[str, Any]) -> Arguments:
        return self.arguments.parse(self.name, raw)


def summary_of(function: Callable[..., Any]) -> str:
    return " ".join((inspect.getdoc(function) or "").split())


def tool(
    toolset: Toolset,
    *,
    read_only: bool = False,
    destructive: bool = False,
    loads_prefect: Callable[[Any], bool] | None = None,
) -> Callable[[Callable[[Context, A], Result]], Tool]:
    def describe(function: Callable[[Context, A], Result]) -> Tool:
        description = summary_of(function)
        arguments = function.__annotations__["arguments"]
        name = function.__name__
        return Tool(name, description, toolset, arguments, function, read_only, destructive, loads_prefect)

    return describe
