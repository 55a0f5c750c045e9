"""HexaCore's server inside your own program, with tools, resources and prompts of your own.

Nothing here may change the state of the host's process. Tools that load Prefect run in a child process.
"""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from typing import Any

from hexacore.models.errors import HexaCoreError, unknown
from hexacore.server.budget import compact
from hexacore.server.settings import ServerSettings
from hexacore.tools.catalog import TOOLS, call_tool, find_tool
from hexacore.tools.child import call_in_child, stop_children
from hexacore.tools.custom import CustomFunction, CustomResult
from hexacore.tools.spec import TOOLSETS, Arguments, Tool, summary_of
from hexacore.tools.workspaces import WorkspaceOptions, workspace_for
from hexacore.workspace import user_env
from hexacore.workspace.context import Context, new_id

Location = str | os.PathLike[str] | None

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_PROMPT_KEYS = ("name", "description", "arguments")

# ruamel.yaml adds two warnings filters as it loads, which would otherwise stay in the host.
with warnings.catch_warnings():
    import_module("ruamel.yaml")


class EmbeddedServer:
    """An MCP server in the host's process. Register everything first, then call `run_stdio`."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._custom_tools: dict[str, Tool] = {}
        self._calling: ContextVar[Context] = ContextVar("calling")

    def register_tool(self, name: str, fn: Callable[..., Any], read_only: bool = False) -> None:
        """Add a tool, described by its docstring. A read-only server offers it only if `read_only`."""
        _check_name("tool", name, [*TOOLS, *self._custom_tools])
        function = CustomFunction(name, fn, self._calling)

        def run(context: Context, arguments: Arguments) -> CustomResult:
            return CustomResult(content=function.as_object(function(context, arguments)))

        tool = Tool(
            name, summary_of(fn) or name, "custom", function.arguments(), run, read_only, not read_only
        )
        self._custom_tools[name] = tool
        if read_only or not self._settings.options.read_only:
            self._settings.tools[name] = tool

    def register_resource(self, uri: str, fn: Callable[..., Any], mime_type: str | None = None) -> None:
        """Add a resource. Each `{name}` in the URI is a parameter of the function.

        A bare name is served as `hexacore://custom/<name>`.
        """
        from hexacore.tools.resources import RESOURCES, Content, Resource

        if ":" in uri:
            name = getattr(fn, "__name__", uri).strip("<>")
        else:
            name, uri = uri, f"hexacore://custom/{uri}"
        if any(resource.uri == uri for resource in (*RESOURCES, *self._settings.custom_resources)):
            raise HexaCoreError(f"There is a resource {uri} already; choose another URI.")
        function = CustomFunction(uri, fn, self._calling)
        model = function.arguments()

        def read(context: Context, /, **variables: str) -> Content:
            value = function(context, model.parse(uri, variables))
            return value if isinstance(value, str) else function.as_object(value)

        resource = Resource(name, summary_of(fn) or name, "custom", uri, mime_type, read)
        _check_variables(uri, resource.variables, model)
        self._settings.custom_resources.append(resource)

    def register_prompt(self, prompt: str | Mapping[str, Any], fn: Callable[..., Any] | None = None) -> None:
        """Add a prompt: a name or `{name, description, arguments}`, and a function that returns its text."""
        from hexacore.tools.prompts import PROMPTS, Prompt

        data: Mapping[str, Any] = {"name": prompt} if isinstance(prompt, str) else prompt
        name, declared = data.get("name", ""), data.get("arguments") or ()
        _check_name("prompt", name, [taken.name for taken in (*PROMPTS, *self._settings.custom_prompts)])
        _check_prompt_keys(name, data, declared)
        description = data.get("description") or (fn and summary_of(fn))
        if not (description or fn):
            raise HexaCoreError(f"{name}: the prompt has no text; give it a function or a description.")

        def described(**given: str | None) -> str:
            lines = [f"{key}: {value}" for key, value in given.items() if value is not None]
            return "\n".join([str(description), "", *lines]).strip()

        function = CustomFunction(name, fn or described, self._calling)

        def render(context: Context, arguments: Arguments) -> str:
            value = function(context, arguments)
            return value if isinstance(value, str) else compact(function.as_object(value))

        arguments = function.arguments(declared)
        self._settings.custom_prompts.append(
            Prompt(name, description or name, "custom", arguments, render, True)
        )

    def call_tool(
        self, name: str, arguments: Mapping[str, Any] | None = None, /, **more: Any
    ) -> dict[str, Any]:
        """Call any tool, offered or not, and wait for its whole result. Bad input raises HexaCoreError."""
        options = self._settings.options
        tool = find_tool(name, TOOLS | self._custom_tools)
        if options.read_only and not tool.read_only:
            raise HexaCoreError(f"{name} is not available on a read-only server; leave out read_only=True.")
        context = self._calling.get(None) or Context(options.open())
        workspace_for(context.workspace, tool.toolset, name)
        # A run of its own, which shares the caller's workspace, progress and cancellation.
        own_run = replace(context, always_wait=True, run_id=new_id())
        return _call(tool, own_run, {**(arguments or {}), **more})

    def capabilities(self) -> dict[str, Any]:
        """Return what `hexacore mcp --capabilities` prints."""
        return self._settings.capabilities()

    def run_stdio(self) -> None:
        """Serve until the client leaves, then cancel the runs that are still going."""
        from hexacore.server.app import HexaCoreServer

        try:
            HexaCoreServer(self._settings, _call).run_embedded()
        finally:
            stop_children()


def create_server(
    workspace: Location = None,
    registry_path: Location = None,
    read_only: bool = False,
    toolsets: Iterable[str] = TOOLSETS,
) -> EmbeddedServer:
    """Create a server. What is left out is found as `hexacore mcp` finds it."""
    root, registry = (
        str(user_env.absolute(os.fspath(path))) if path else None for path in (workspace, registry_path)
    )
    options = WorkspaceOptions(root, registry, read_only)
    if root:
        options.open()
    return EmbeddedServer(ServerSettings(options, tuple(toolsets)))


def _call(tool: Tool, context: Context, arguments: dict[str, Any]) -> dict[str, Any]:
    """Call a tool: in a child process if it would load Prefect, and otherwise in this one."""
    if tool.loads_prefect and tool.loads_prefect(parsed := tool.parse(arguments)):
        return call_in_child(tool, context, parsed)
    return call_tool(tool, context, arguments).to_json()


def _check_name(kind: str, name: str, taken: list[str]) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise HexaCoreError(f"{name!r} can't name a {kind}; use 1 to 64 letters, digits, _ and -.")
    if name in taken:
        raise HexaCoreError(f"There is a {kind} {name!r} already; choose another name.")


def _check_variables(uri: str, variables: list[str], model: type[Arguments]) -> None:
    """Raise unless a URI's variables and its function's parameters match."""
    parameters = {field.alias: field.is_required() for field in model.model_fields.values()}
    unfilled = [name for name, required in parameters.items() if required and name not in variables]
    unused = [] if model.is_open else [name for name in variables if name not in parameters]
    if unmatched := [*unfilled, *unused]:
        raise HexaCoreError(f"{uri}: the URI and the function must both have {unmatched[0]!r}; add it.")


def _check_prompt_keys(name: str, data: Mapping[str, Any], arguments: Iterable[Any]) -> None:
    for key in data.keys() - set(_PROMPT_KEYS):
        raise HexaCoreError(f"{name}: {unknown('key', key, _PROMPT_KEYS)}")
    if not all(isinstance(argument, Mapping) and argument.get("name") for argument in arguments):
        raise HexaCoreError(f"{name}: an argument has no name; write each as {{'name': ...}}.")
