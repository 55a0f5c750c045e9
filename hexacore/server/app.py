"""The MCP server: serving over stdio, and a handler for each request of the protocol.

It uses the SDK's low level, because the high level silently drops unknown arguments.
"""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any, TypeVar

import anyio
from mcp import MCPError, stdio_server, types
from mcp.server import NotificationOptions, Server

from hexacore import __version__
from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError, explain, print_traceback_if_debugging, unknown_error
from hexacore.models.text import sendable
from hexacore.server.budget import compact, fit
from hexacore.server.calls import Request, ToolCall, ToolCalls
from hexacore.server.lists import Lists
from hexacore.server.settings import NAME, ServerSettings
from hexacore.tools.catalog import call_tool, find_tool, not_offered
from hexacore.tools.spec import Tool, describe, refuse_excess
from hexacore.tools.workspaces import workspace_for
from hexacore.workspace.context import Context, in_background

_SHUTDOWN_SECONDS = 10
_LONGEST_NAME = 200
_MAX_URI_CHARS = 10_000

T = TypeVar("T")
ToolCaller = Callable[[Tool, Context, dict[str, Any]], dict[str, Any]]


def _call_in_process(tool: Tool, context: Context, arguments: dict[str, Any]) -> dict[str, Any]:
    return call_tool(tool, context, arguments).to_json()


class HexaCoreServer:
    def __init__(self, settings: ServerSettings, caller: ToolCaller = _call_in_process) -> None:
        self._settings = settings
        self._caller = caller
        self._lists = Lists(settings)
        self._calls = ToolCalls()
        self._server: Server[Any] = Server(
            NAME,
            version=__version__,
            instructions=settings.instructions,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            on_subscriptions_listen=self._lists.listen,
        )

    def run_stdio(self) -> None:
        """Serve as the whole program, which takes over the signal handlers and `sys.stdout`."""

        def leave(*_: object) -> None:
            _cancel_runs()
            os._exit(0)

        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), leave)
        try:
            anyio.run(self._serve)
        finally:
            sys.stdout = sys.stderr  # A call may print after the SDK has given the wire back.
            _cancel_runs()

    def run_embedded(self) -> None:
        """Serve inside another program, until the client leaves or one of its signal handlers raises."""
        loop = asyncio.new_event_loop()

        def serve() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(self._serve())

        # On the main thread asyncio would replace the SIGINT handler. A daemon thread's workers are daemons
        # too, so the one that is blocked reading stdin does not keep an interrupted program from exiting.
        variables = copy_context()
        serving = in_background(lambda: variables.run(serve))
        try:
            # With a time-out, since on Windows no signal interrupts an endless wait.
            while not wait([serving], timeout=0.2).done:
                pass
            serving.result()
        finally:
            with suppress(RuntimeError):  # The loop is closed if the client has left.
                loop.call_soon_threadsafe(loop.stop)
            wait([serving], timeout=_SHUTDOWN_SECONDS)
            _cancel_runs()
            self._calls.wait_for_workers(_SHUTDOWN_SECONDS)

    async def _serve(self) -> None:
        async with stdio_server() as (reader, writer):
            changing = NotificationOptions(prompts_changed=True, resources_changed=True, tools_changed=True)
            try:
                await self._server.run(reader, writer, self._server.create_initialization_options(changing))
            finally:
                # While the SDK points the descriptor at stderr. Later a buffered print would reach the wire.
                sys.stdout.flush()

    async def _list_tools(self, request: Request, _params: object) -> types.ListToolsResult:
        tools = self._settings.listed_tools(await self._lists.with_registry(request))
        return types.ListToolsResult(tools=[types.Tool.model_validate(describe(tool)) for tool in tools])

    async def _call_tool(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        settings = self._settings
        try:
            tool = find_tool(
                params.name[:_LONGEST_NAME], settings.tools, read_only=settings.options.read_only
            )
            if params.request_state:
                text = await self._calls.resume(request, params)
            else:
                text = await self._start_call(request, tool, params)
            if isinstance(text, types.InputRequiredResult):
                return text
        except Exception as error:
            return types.CallToolResult(
                content=[types.TextContent(text=_error_message(error))], is_error=True
            )
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=json.loads(text)
        )

    async def _start_call(
        self, request: Request, tool: Tool, params: types.CallToolRequestParams
    ) -> str | types.InputRequiredResult:
        root = await self._lists.root_for_a_call(request, params)
        if isinstance(root, types.InputRequiredResult):
            return root

        def work(call: ToolCall) -> str:
            context = call.context(workspace_for(self._settings.options.open(root), tool.toolset, tool.name))
            return compact(fit(self._caller(tool, context, params.arguments or {})))

        return await self._calls.start(request, tool.name, work)

    async def _list_prompts(self, request: Request, _params: object) -> types.ListPromptsResult:
        with_registry = await self._lists.with_registry(request)
        prompts = await _on_a_thread(lambda: self._settings.prompts(with_registry))
        return types.ListPromptsResult(
            prompts=[types.Prompt.model_validate(prompt.describe()) for prompt in prompts]
        )

    async def _get_prompt(
        self, request: Request, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        root = await self._lists.root_for_a_call(request, params)
        if isinstance(root, types.InputRequiredResult):
            return root

        def work() -> types.GetPromptResult:
            from hexacore.tools.prompts import PROMPTS

            offered = {prompt.name: prompt for prompt in self._settings.prompts()}
            if not (prompt := offered.get(params.name)):
                for built_in in PROMPTS:
                    if built_in.name == params.name:
                        raise self._not_offered(params.name, built_in.toolset)
                raise unknown_error("prompt", params.name[:100], offered)
            refuse_excess(prompt.name, params.arguments)
            text = sendable(prompt.render(self._context(prompt.toolset, root), params.arguments or {}))
            message = types.PromptMessage(role="user", content=types.TextContent(text=text))
            return types.GetPromptResult(description=prompt.description, messages=[message])

        return await _on_a_thread(work)

    async def _list_templates(self, request: Request, _params: object) -> types.ListResourceTemplatesResult:
        with_registry = await self._lists.with_registry(request)
        resources = await _on_a_thread(lambda: self._settings.resources(with_registry))
        described = [resource.describe() for resource in resources if resource.variables]
        templates = map(types.ResourceTemplate.model_validate, described)
        return types.ListResourceTemplatesResult(resource_templates=list(templates))

    async def _list_resources(self, request: Request, _params: object) -> types.ListResourcesResult:
        root = await self._lists.root_for_a_list(request)

        def work() -> types.ListResourcesResult:
            described = []
            for resource in self._settings.resources(self._settings.has_registry(root)):
                if not resource.variables:
                    described.append(resource.describe())
                    continue
                # Clients list as they connect, perhaps before there is a project. Reading says why.
                with suppress(HexaCoreError):
                    described += resource.describe_listed(self._context(resource.toolset, root))
            return types.ListResourcesResult(resources=list(map(types.Resource.model_validate, described)))

        return await _on_a_thread(work)

    async def _read_resource(
        self, request: Request, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        root = await self._lists.root_for_a_call(request, params)
        if isinstance(root, types.InputRequiredResult):
            return root

        def work() -> types.ReadResourceResult:
            from hexacore.tools.resources import RESOURCES

            if len(params.uri) > _MAX_URI_CHARS:
                raise HexaCoreError(
                    f"The URI is over the limit of {_MAX_URI_CHARS:,} characters; shorten it."
                )
            offered = self._settings.resources()
            # A fixed URI wins over a template that fits it too.
            for resource in sorted(offered, key=lambda resource: bool(resource.variables)):
                if (variables := resource.match(params.uri)) is not None:
                    content = resource.read(self._context(resource.toolset, root), variables)
                    return _contents(params.uri, resource.mime_type, content)
            for built_in in RESOURCES:
                if built_in.match(params.uri) is not None:
                    raise self._not_offered(params.uri, built_in.toolset)
            raise unknown_error("resource", params.uri[:200], [resource.uri for resource in offered])

        return await _on_a_thread(work)

    def _context(self, toolset: str, root: Path | None) -> Context:
        """Return the context for a prompt or a resource."""
        workspace = workspace_for(self._settings.options.open(root), toolset)
        workspace.check_format()
        return Context(workspace)

    def _not_offered(self, name: str, toolset: str) -> HexaCoreError:
        return not_offered(name, toolset, needs_writing=toolset in self._settings.toolsets)


def _contents(
    uri: str, mime_type: str | None, content: str | Result | dict[str, Any]
) -> types.ReadResourceResult:
    if isinstance(content, str):
        text, usual = sendable(content), "text/plain"
    else:
        # A copy, since fitting cuts in place what may be cached.
        data = content.to_json() if isinstance(content, Result) else json.loads(compact(content))
        text, usual = compact(fit(data)), "application/json"
    return types.ReadResourceResult(
        contents=[types.TextResourceContents(uri=uri, mime_type=mime_type or usual, text=text)]
    )


async def _on_a_thread(work: Callable[[], T]) -> T:
    try:
        return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    except Exception as error:
        code = types.INVALID_PARAMS if isinstance(error, HexaCoreError) else types.INTERNAL_ERROR
        raise MCPError(code, _error_message(error)) from None


def _error_message(error: Exception) -> str:
    print_traceback_if_debugging(error)
    return sendable(explain(error))[:2000]


def _cancel_runs() -> None:
    from hexacore.tools.background import cancel_all

    cancel_all(_SHUTDOWN_SECONDS)
