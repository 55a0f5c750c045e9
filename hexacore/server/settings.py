"""What a server offers. This module does not import the protocol's library."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexacore import __version__
from hexacore.memory.registry.location import check_is_registry, has_registry
from hexacore.models.errors import HexaCoreError
from hexacore.tools.catalog import select_tools
from hexacore.tools.places import Place
from hexacore.tools.schema import describe
from hexacore.tools.spec import TOOLSETS, Tool
from hexacore.workspace import user_env

if TYPE_CHECKING:
    from hexacore.tools.offers import Offer

NAME = "hexacore"
_ADVICE = {
    "resume_session": "Start with resume_session: it says where the work stands and what the user prefers.",
    "search_knowledge_base": "Before designing or writing code, get the rules with search_knowledge_base.",
    "orchestrate_task": "Start a feature with orchestrate_task: it scaffolds, audits and runs the tests.",
    "create_plan": "Split long work with create_plan, and take its steps one at a time from hexecute.",
    "check_architecture": "After changing imports or adding files, run check_architecture.",
    "run_quality_assurance": (
        "Run checks with run_quality_assurance. A skipped check verified nothing. Fix the code, not the test."
    ),
    "auto_fix": "When a check is red, call auto_fix; if it says needs_patch, send your fix with apply_patch.",
    "verify_work": "Call work done only when verify_work says passed.",
    "record_lesson": "After a fix that was not obvious, save what you learned with record_lesson.",
    "record_handoff": "Before you stop with work left, call record_handoff.",
    "list_entities": "The user's projects and their due dates are in the registry: see list_entities.",
    "resume_plan": "If a uiUrl asks for a password, the user signs in once by running `hexacore ui`.",
    "get_run": "When a tool answers `state: running`, call get_run with its runId and waitSeconds.",
    "rollback_changes": "Each write returns a checkpointId, and rollback_changes undoes it exactly.",
}


@dataclass
class ServerSettings:
    place: Place
    toolsets: tuple[str, ...] = TOOLSETS
    tools: dict[str, Tool] = field(init=False)
    """Those that may be called. The registry's are listed only while there is a registry."""
    custom_offers: "list[Offer]" = field(default_factory=list)

    def __post_init__(self) -> None:
        self.tools = select_tools(read_only=self.place.read_only, toolsets=self.toolsets)
        if self.place.registry:
            check_is_registry(user_env.absolute(self.place.registry))

    def has_registry(self, client_root: Path | None = None) -> bool:
        try:
            return "registry" in self.toolsets and has_registry(self.place.open(client_root))
        except HexaCoreError:  # The first call says what is wrong with the workspace.
            return False

    def listed_tools(self, with_registry: bool) -> list[Tool]:
        return [tool for tool in self.tools.values() if with_registry or tool.toolset != "registry"]

    def offers(self, with_registry: bool) -> "list[Offer]":
        from hexacore.tools.offers import Resource, built_in_offers

        return [
            offer
            for offer in (*built_in_offers(), *self.custom_offers)
            if offer.toolset in (*self.toolsets, "custom")
            and (with_registry or offer.toolset != "registry")
            and (isinstance(offer, Resource) or offer.read_only or not self.place.read_only)
        ]

    @property
    def instructions(self) -> str:
        names = {tool.name for tool in self.listed_tools(self.has_registry())}
        lines = ["HexaCore keeps your work on this project compliant, verified, reversible and remembered."]
        lines += [advice for name, advice in _ADVICE.items() if name in names]
        lines.append("Paths are relative to the workspace. Follow a result's nextActions.")
        return "\n".join(lines)

    def capabilities(self) -> dict[str, Any]:
        with_registry = self.has_registry()
        tools = self.listed_tools(with_registry)
        offers = [offer.describe() for offer in self.offers(with_registry)]
        return {
            "name": NAME,
            "version": __version__,
            "readOnly": self.place.read_only,
            "toolsets": sorted({tool.toolset for tool in tools}),
            "instructions": self.instructions,
            "tools": [describe(tool) for tool in tools],
            "prompts": [offer for offer in offers if "arguments" in offer],
            "resources": [offer for offer in offers if "uri" in offer],
            "resourceTemplates": [offer for offer in offers if "uriTemplate" in offer],
        }
