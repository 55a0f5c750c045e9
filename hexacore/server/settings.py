"""Which tools, prompts and resources a server offers. This module does not import the MCP SDK."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexacore import __version__
from hexacore.memory.registry.location import check_is_registry, has_registry
from hexacore.models.errors import HexaCoreError
from hexacore.tools.catalog import select_tools
from hexacore.tools.spec import TOOLSETS, Tool, describe
from hexacore.tools.workspaces import WorkspaceOptions
from hexacore.workspace import user_env

if TYPE_CHECKING:
    from hexacore.tools.prompts import Prompt
    from hexacore.tools.resources import Resource

NAME = "hexacore"
# The server's instructions have a line for each of these tools that is listed.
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
    options: WorkspaceOptions
    toolsets: tuple[str, ...] = TOOLSETS
    tools: dict[str, Tool] = field(init=False)
    """Those that may be called. The registry's are listed only while there is a registry."""
    custom_prompts: "list[Prompt]" = field(default_factory=list)
    custom_resources: "list[Resource]" = field(default_factory=list)

    def __post_init__(self) -> None:
        self.tools = select_tools(read_only=self.options.read_only, toolsets=self.toolsets)
        if self.options.registry:
            check_is_registry(user_env.absolute(self.options.registry))

    def has_registry(self, client_root: Path | None = None) -> bool:
        try:
            return "registry" in self.toolsets and has_registry(self.options.open(client_root))
        except HexaCoreError:  # The first call says what is wrong with the workspace.
            return False

    def listed_tools(self, with_registry: bool) -> list[Tool]:
        return [tool for tool in self.tools.values() if with_registry or tool.toolset != "registry"]

    def prompts(self, with_registry: bool = True) -> "list[Prompt]":
        from hexacore.tools.prompts import PROMPTS

        built_in = [prompt for prompt in PROMPTS if self._offers(prompt.toolset, with_registry)]
        allowed = [prompt for prompt in built_in if prompt.read_only or not self.options.read_only]
        return allowed + self.custom_prompts

    def resources(self, with_registry: bool = True) -> "list[Resource]":
        from hexacore.tools.resources import RESOURCES

        built_in = [resource for resource in RESOURCES if self._offers(resource.toolset, with_registry)]
        return built_in + self.custom_resources

    def _offers(self, toolset: str, with_registry: bool) -> bool:
        return toolset in self.toolsets and (with_registry or toolset != "registry")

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
        resources = self.resources(with_registry)
        return {
            "name": NAME,
            "version": __version__,
            "readOnly": self.options.read_only,
            "toolsets": sorted({tool.toolset for tool in tools}),
            "instructions": self.instructions,
            "tools": [describe(tool) for tool in tools],
            "prompts": [prompt.describe() for prompt in self.prompts(with_registry)],
            "resources": [resource.describe() for resource in resources if not resource.variables],
            "resourceTemplates": [resource.describe() for resource in resources if resource.variables],
        }
