"""Whether the client's lists include the registry, and telling the client when that changes."""

from pathlib import Path
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import PromptsListChanged, ResourcesListChanged, ToolsListChanged
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from hexacore.memory.registry.location import named_registry
from hexacore.server.roots import Roots
from hexacore.server.settings import ServerSettings
from hexacore.workspace.paths import named_workspace


class Lists:
    """A registry may be made while the server runs, or lie in a root that the client names only later."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._roots = Roots()
        self._last_root: Path | None = None
        self._listed: bool | None = None
        self._bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self._bus)

    async def root_for_a_list(self, request: ServerRequestContext[Any]) -> Path | None:
        """The newer protocol lets only a call ask for the roots, so a list goes by the last answer."""
        if request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            await self._ask(request, types.InputResponseRequestParams())
        return self._last_root

    async def with_registry(self, request: ServerRequestContext[Any]) -> bool:
        settings = self._settings
        decided = "registry" not in settings.toolsets or named_registry(settings.place.registry)
        self._listed = settings.has_registry(None if decided else await self.root_for_a_list(request))
        return self._listed

    async def root_for_a_call(
        self, request: ServerRequestContext[Any], params: types.InputResponseRequestParams
    ) -> Path | types.InputRequiredResult | None:
        root = await self._ask(request, params)
        if not isinstance(root, types.InputRequiredResult) and self._listed is not None:
            await self._announce_a_change(request, self._settings.has_registry(root))
        return root

    async def _ask(
        self, request: ServerRequestContext[Any], params: types.InputResponseRequestParams
    ) -> Path | types.InputRequiredResult | None:
        if named_workspace(self._settings.place.workspace):
            return None
        root = await self._roots.first(request, params)
        if not isinstance(root, types.InputRequiredResult):
            self._last_root = root
        return root

    async def _announce_a_change(self, request: ServerRequestContext[Any], with_registry: bool) -> None:
        if with_registry == self._listed:
            return
        self._listed = with_registry
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            for event in (ToolsListChanged(), PromptsListChanged(), ResourcesListChanged()):
                await self._bus.publish(event)
        else:
            await request.session.send_tool_list_changed()
            await request.session.send_prompt_list_changed()
            await request.session.send_resource_list_changed()
