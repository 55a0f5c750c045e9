"""The MCP server. It uses the SDK's low level, whose high level silently drops unknown arguments."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from contextvars import copy_context
from typing import Any

import anyio
from mcp import stdio_server, types
from mcp.server import NotificationOptions, Server, ServerRequestContext

from hexacore import __version__
from hexacore.server.budget import compact, fit
from hexacore.server.calls import Call, Calls
from hexacore.server.lists import Lists
from hexacore.server.offering import Offering, sentence_for
from hexacore.server.settings import NAME, ServerSettings
from hexacore.tools.catalog import call_tool, find_tool
from hexacore.tools.places import fit_for
from hexacore.tools.schema import describe
from hexacore.tools.spec import Tool
from hexacore.workspace.context import Context, in_background

_SHUTDOWN_SECONDS = 10
_LONGEST_NAME = 200

ToolCaller = Callable[[Tool, Context, dict[str, Any]], dict[str, Any]]


def _call_in_process(tool: Tool, context: Context, arguments: dict[str, Any]) -> dict[str, Any]:
    return call_tool(tool, context, arguments).to_json()


class HexaCoreServer:
    def __init__(self, settings: ServerSettings, caller: ToolCaller = _call_in_process) -> None:
        self._settings = settings
        self._caller = caller
        self._lists = Lists(settings)
        self._calls = Calls()
        offering = Offering(settings, self._lists)
        self._server: Server[Any] = Server(
            NAME,
            version=__version__,
            instructions=settings.instructions,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=offering.list_prompts,
            on_get_prompt=offering.get_prompt,
            on_list_resources=offering.list_resources,
            on_list_resource_templates=offering.list_templates,
            on_read_resource=offering.read_resource,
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

    async def _list_tools(self, request: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        tools = self._settings.listed_tools(await self._lists.with_registry(request))
        return types.ListToolsResult(tools=[types.Tool.model_validate(describe(tool)) for tool in tools])

    async def _call_tool(
        self, request: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        settings = self._settings
        try:
            tool = find_tool(params.name[:_LONGEST_NAME], settings.tools, read_only=settings.place.read_only)
            if params.request_state:
                text = await self._calls.resume(request, params)
            else:
                text = await self._run(request, tool, params)
            if isinstance(text, types.InputRequiredResult):
                return text
        except Exception as error:
            return types.CallToolResult(content=[types.TextContent(text=sentence_for(error))], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=json.loads(text)
        )

    async def _run(
        self, request: ServerRequestContext[Any], tool: Tool, params: types.CallToolRequestParams
    ) -> str | types.InputRequiredResult:
        root = await self._lists.root_for_a_call(request, params)
        if isinstance(root, types.InputRequiredResult):
            return root

        def work(call: Call) -> str:
            context = call.context(fit_for(self._settings.place.open(root), tool.toolset, tool.name))
            return compact(fit(self._caller(tool, context, params.arguments or {})))

        return await self._calls.start(request, tool.name, work)


def _cancel_runs() -> None:
    from hexacore.tools.background import cancel_all

    cancel_all(_SHUTDOWN_SECONDS)
