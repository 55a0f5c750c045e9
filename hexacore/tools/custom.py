"""Wrapping an embedding program's own function as a tool, prompt or resource, with checked arguments."""

import asyncio
import inspect
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Annotated, Any, ClassVar, get_args

from pydantic import Field, PydanticUserError, create_model
from pydantic.alias_generators import to_camel, to_snake
from pydantic_core import PydanticSerializationError, to_jsonable_python

from hexacore.memory.registry.location import find_registry, require_registry
from hexacore.models.base import Result, problem
from hexacore.models.errors import HexaCoreError
from hexacore.tools.spec import Arguments
from hexacore.tools.workspaces import NoProject, require_project
from hexacore.workspace.context import Context

# Parameters that the server fills in, and clients can't.
_INJECTED = ("workspace", "registry_path")
_REST = "**"


class CustomResult(Result):
    content: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return ({"recovered": self.recovered} if self.recovered else {}) | self.content


class OpenArguments(Arguments):
    """For a function with `**kwargs`. What it does not name is passed on as it was sent."""

    is_open: ClassVar[bool] = True

    rest: dict[str, Any] = Field(default_factory=dict, alias="**", exclude=True)

    @classmethod
    def normalise(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        named = {to_camel(field.alias or "") for name, field in cls.model_fields.items() if name != "rest"}
        rest = {key: value for key, value in data.items() if to_camel(key) not in named}
        for key in rest:
            if to_snake(key) in _INJECTED:
                raise problem("the server sets this itself; leave it out.", key)
        return super().normalise({key: data[key] for key in data if key not in rest}) | {_REST: rest}


class CustomFunction:
    def __init__(self, name: str, function: Callable[..., Any], calling: ContextVar[Context]) -> None:
        """`calling` holds the context while the function runs, for the tools that it calls in turn."""
        self.name, self._function, self._calling = name, function, calling
        try:
            self._parameters = inspect.signature(function, eval_str=True).parameters
        except (TypeError, ValueError, NameError) as error:
            raise HexaCoreError(f"{name}: its signature can't be read ({error}); pass a function.") from None
        for key, parameter in self._parameters.items():
            if parameter.kind is parameter.POSITIONAL_ONLY:
                raise HexaCoreError(f"{name}: arguments are passed by name; remove the / after {key}.")

    def arguments(self, declared: Iterable[Mapping[str, Any]] = ()) -> type[Arguments]:
        """Return the model of its parameters, and of the arguments that a prompt has `declared`."""
        fields = self._named_parameters()
        is_open = any(parameter.kind is parameter.VAR_KEYWORD for parameter in self._parameters.values())
        for argument in declared:
            name = argument["name"]
            if name not in fields and not is_open:
                raise HexaCoreError(f"{self.name}: the function takes no {name!r}; add that parameter.")
            kind, default = fields.get(name, (Any, argument.get("default")))
            described = Annotated[kind, Field(description=argument.get("description"))]  # type: ignore[valid-type]
            fields[name] = (described, ... if argument.get("required") else default)
        return self._model(fields, OpenArguments if is_open and not declared else Arguments)

    def _named_parameters(self) -> dict[str, tuple[Any, Any]]:
        """Return the type and the default of each parameter that a client gives by name."""
        fields = {}
        for name, parameter in self._parameters.items():
            is_variadic = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            if name not in _INJECTED and not is_variadic:
                kind = Any if parameter.annotation is parameter.empty else parameter.annotation
                fields[name] = (kind, ... if parameter.default is parameter.empty else parameter.default)
        return fields

    def _model(self, fields: dict[str, tuple[Any, Any]], base: type[Arguments]) -> type[Arguments]:
        # Under other names, since a parameter may well be called `schema`, `json` or `copy`.
        definitions: dict[str, Any] = {
            f"argument_{number}": (Annotated[kind, Field(alias=name)], default)
            for number, (name, (kind, default)) in enumerate(fields.items())
        }
        try:
            model = create_model(self.name, __base__=base, **definitions)
            model.model_json_schema()
        except PydanticUserError as error:
            cause = error.message.split(". ")[0].splitlines()[0]
            raise HexaCoreError(f"{self.name}: {cause}; use types that JSON can carry.") from None
        return model

    def __call__(self, context: Context, arguments: Arguments) -> Any:
        values = {
            field.alias or name: getattr(arguments, name)
            for name, field in type(arguments).model_fields.items()
        }
        values |= values.pop(_REST, {})
        values |= {name: self._injected(context, name) for name in _INJECTED if name in self._parameters}
        token = self._calling.set(context)
        try:
            value = self._function(**values)
            if not inspect.iscoroutine(value):
                return value
            # On a thread of its own, since the caller may be async too.
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(copy_context().run, asyncio.run, value).result()
        finally:
            self._calling.reset(token)

    def as_object(self, value: Any) -> dict[str, Any]:
        """Return the function's value as a JSON object, under `result` if it is not one."""
        try:
            data = to_jsonable_python(value, inf_nan_mode="null")
        except PydanticSerializationError as error:
            raise HexaCoreError(f"{self.name} returned what is not JSON ({error}); convert it.") from None
        return data if isinstance(data, dict) else {"result": data}

    def _injected(self, context: Context, name: str) -> Path | str | None:
        """Return the workspace's or the registry's path. If there is none, the default, or else raise."""
        parameter, workspace = self._parameters[name], context.workspace
        absent = isinstance(workspace, NoProject) if name == "workspace" else not find_registry(workspace)
        if absent and parameter.default is not parameter.empty:
            default: Path | str | None = parameter.default
            return default
        path = require_project(workspace).root if name == "workspace" else require_registry(workspace)
        return path if Path in (parameter.annotation, *get_args(parameter.annotation)) else str(path)
