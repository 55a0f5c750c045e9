"""Serving prompts and resources. What they are is in `tools/offers.py`."""

import json
import os
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError, explain, unknown_error
from hexacore.models.text import sendable
from hexacore.server.budget import compact, fit
from hexacore.server.lists import Lists
from hexacore.server.settings import ServerSettings
from hexacore.tools.limits import refuse_excess
from hexacore.tools.places import fit_for
from hexacore.workspace.context import Context

if TYPE_CHECKING:
    from hexacore.tools.offers import Offer

MAX_URI_CHARS = 10_000
T = TypeVar("T")
Request = ServerRequestContext[Any]


class Offering:
    def __init__(self, settings: ServerSettings, lists: Lists) -> None:
        self._settings, self._lists = settings, lists

    async def list_prompts(self, request: Request, _params: object) -> types.ListPromptsResult:
        described = await self._described(request, "arguments")
        return types.ListPromptsResult(prompts=list(map(types.Prompt.model_validate, described)))

    async def list_templates(self, request: Request, _params: object) -> types.ListResourceTemplatesResult:
        templates = map(types.ResourceTemplate.model_validate, await self._described(request, "uriTemplate"))
        return types.ListResourceTemplatesResult(resource_templates=list(templates))

    async def list_resources(self, request: Request, _params: object) -> types.ListResourcesResult:
        from hexacore.tools.offers import Resource

        root = await self._lists.root_for_a_list(request)

        def work() -> types.ListResourcesResult:
            described = []
            for offer in self._settings.offers(self._settings.has_registry(root)):
                if isinstance(offer, Resource) and not offer.variables:
                    described.append(offer.describe())
                elif isinstance(offer, Resource):
                    # Clients list as they connect, perhaps before there is a project. Reading says why.
                    with suppress(HexaCoreError):
                        described += offer.describe_listed(self._context(offer, root))
            return types.ListResourcesResult(resources=list(map(types.Resource.model_validate, described)))

        return await _on_a_thread(work)

    async def get_prompt(
        self, request: Request, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        from hexacore.tools.offers import Prompt, built_in_offers

        root = await self._lists.root_for_a_call(request, params)
        if isinstance(root, types.InputRequiredResult):
            return root

        def work() -> types.GetPromptResult:
            prompts = {one.name: one for one in self._settings.offers(True) if isinstance(one, Prompt)}
            if not (prompt := prompts.get(params.name)):
                built_in = (one for one in built_in_offers() if isinstance(one, Prompt))
                self._refuse([one for one in built_in if one.name == params.name], params.name)
                raise unknown_error("prompt", params.name[:100], prompts)
            refuse_excess(prompt.name, params.arguments)
            text = sendable(prompt.render(self._context(prompt, root), params.arguments or {}))
            message = types.PromptMessage(role="user", content=types.TextContent(text=text))
            return types.GetPromptResult(description=prompt.description, messages=[message])

        return await _on_a_thread(work)

    async def read_resource(
        self, request: Request, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        from hexacore.tools.offers import Resource, built_in_offers

        root = await self._lists.root_for_a_call(request, params)
        if isinstance(root, types.InputRequiredResult):
            return root

        def work() -> types.ReadResourceResult:
            if len(params.uri) > MAX_URI_CHARS:
                raise HexaCoreError(f"The URI is over the limit of {MAX_URI_CHARS:,} characters; shorten it.")
            offered = [one for one in self._settings.offers(True) if isinstance(one, Resource)]
            for resource in sorted(offered, key=lambda one: len(one.variables) > 0):
                if (variables := resource.match(params.uri)) is not None:
                    content = resource.read(self._context(resource, root), variables)
                    return _contents(params.uri, resource.mime_type, content)
            known = (one for one in built_in_offers() if isinstance(one, Resource))
            self._refuse([one for one in known if one.match(params.uri) is not None], params.uri)
            raise unknown_error("resource", params.uri[:200], [one.uri for one in offered])

        return await _on_a_thread(work)

    async def _described(self, request: Request, mark: str) -> list[dict[str, Any]]:
        with_registry = await self._lists.with_registry(request)
        offers = await _on_a_thread(lambda: self._settings.offers(with_registry))
        return [described for offer in offers if mark in (described := offer.describe())]

    def _context(self, offer: "Offer", root: Path | None) -> Context:
        workspace = fit_for(self._settings.place.open(root), offer.toolset)
        workspace.check_format()
        return Context(workspace)

    def _refuse(self, switched_off: "list[Offer]", name: str) -> None:
        for offer in switched_off:
            if offer.toolset not in self._settings.toolsets:
                raise HexaCoreError(f"{name} is switched off; add {offer.toolset!r} to --toolsets.")
            raise HexaCoreError(
                f"{name} is not available on a read-only server; start it without --read-only."
            )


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
        raise MCPError(code, sentence_for(error)) from None


def sentence_for(error: Exception) -> str:
    if os.environ.get("HEXACORE_DEBUG"):
        traceback.print_exception(error)
    return sendable(explain(error))[:2000]
