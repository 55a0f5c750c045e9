"""Finding the client's root folder, and keeping the client's lists up to date with the registry in it."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import PromptsListChanged, ResourcesListChanged, ToolsListChanged
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from hexacore.memory.registry.location import named_registry
from hexacore.server.calls import Request
from hexacore.server.settings import ServerSettings
from hexacore.workspace.paths import named_workspace

_PATIENCE_SECONDS = 5
_KEY = "roots"


class _Roots:
    """Asks the client for its first root, in either era of the protocol.

    It asks at every call, since roots change. A client may advertise roots and then fail to answer.
    """

    def __init__(self) -> None:
        self._answered: anyio.Event | None = None
        self._is_silent = False

    async def first(
        self, request: Request, params: types.InputResponseRequestParams
    ) -> Path | types.InputRequiredResult | None:
        capabilities = request.session.client_capabilities
        if capabilities is None or capabilities.roots is None:
            return None
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return await self._through_a_second_round(params)
        if not self._is_silent:
            with anyio.move_on_after(_PATIENCE_SECONDS) as waiting, suppress(MCPError, ValidationError):
                return _folder(
                    await request.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
                )
            self._is_silent = waiting.cancelled_caught
        return None

    async def _through_a_second_round(
        self, params: types.InputResponseRequestParams
    ) -> Path | types.InputRequiredResult | None:
        if (answer := (params.input_responses or {}).get(_KEY)) is not None:
            if self._answered:
                self._answered.set()
            return _folder(answer) if isinstance(answer, types.ListRootsResult) else None
        if self._answered is None:
            self._answered = anyio.Event()
        elif not self._answered.is_set():
            # A refusal never reaches the server; all that shows is that the first question has no answer.
            with anyio.move_on_after(0 if self._is_silent else _PATIENCE_SECONDS):
                await self._answered.wait()
            if not self._answered.is_set():
                self._is_silent = True
                return None
        return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()})


def _folder(answer: types.ListRootsResult) -> Path | None:
    return Path(url2pathname(urlsplit(str(answer.roots[0].uri)).path)) if answer.roots else None


class Lists:
    """Decides whether the client's lists include the registry, and tells the client when that changes.

    A registry may be made while the server runs, or lie in a root that the client names only later.
    """

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._roots = _Roots()
        self._last_root: Path | None = None
        self._registry_is_listed: bool | None = None
        self._bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self._bus)

    async def root_for_a_list(self, request: Request) -> Path | None:
        """Return the client's root. In the newer protocol only a call may ask, so its answer is used."""
        if request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            await self._ask(request, types.InputResponseRequestParams())
        return self._last_root

    async def with_registry(self, request: Request) -> bool:
        settings = self._settings
        decided = "registry" not in settings.toolsets or named_registry(settings.options.registry)
        self._registry_is_listed = settings.has_registry(
            None if decided else await self.root_for_a_list(request)
        )
        return self._registry_is_listed

    async def root_for_a_call(
        self, request: Request, params: types.InputResponseRequestParams
    ) -> Path | types.InputRequiredResult | None:
        """Return the client's root, or the request for it that the call must return first."""
        root = await self._ask(request, params)
        if not isinstance(root, types.InputRequiredResult) and self._registry_is_listed is not None:
            await self._announce_a_change(request, self._settings.has_registry(root))
        return root

    async def _ask(
        self, request: Request, params: types.InputResponseRequestParams
    ) -> Path | types.InputRequiredResult | None:
        if named_workspace(self._settings.options.workspace):
            return None
        root = await self._roots.first(request, params)
        if not isinstance(root, types.InputRequiredResult):
            self._last_root = root
        return root

    async def _announce_a_change(self, request: Request, with_registry: bool) -> None:
        if with_registry == self._registry_is_listed:
            return
        self._registry_is_listed = with_registry
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            for event in (ToolsListChanged(), PromptsListChanged(), ResourcesListChanged()):
                await self._bus.publish(event)
        else:
            await request.session.send_tool_list_changed()
            await request.session.send_prompt_list_changed()
            await request.session.send_resource_list_changed()
