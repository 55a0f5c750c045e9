"""The headless agents that `hexacore run` can start. Only the user's own settings name them."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from hexacore.models.base import Strict, problem
from hexacore.models.errors import HexaCoreError, unknown
from hexacore.workspace import user_env
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import child_environment, find_program
from hexacore.workspace.user_env import user_setting

# What an agent may call without being asked. None of these undoes work or changes the user's profile.
_ALLOWED_TOOLS = (
    "update_step",
    "get_run",
    "run_quality_assurance",
    "check_architecture",
    "search_knowledge_base",
    "execute_scaffolding",
    "define_contract",
    "record_decision",
    "verify_work",
)
_PASSED_ON = ("PATH", "VIRTUAL_ENV", "HEXACORE_PROFILE", "HEXACORE_LIBRARY")

Word = Annotated[str, Field(coerce_numbers_to_str=True)]


class AgentSettings(Strict):
    preset: Literal["claude", "codex"] | None = None
    command: Annotated[list[Word], Field(min_length=1)] | None = None
    """The program and its arguments. With a preset: in place of its program."""
    args: list[Word] = Field(default_factory=list)
    model: Word | None = None
    env: dict[str, Word] = Field(default_factory=dict)
    timeout: float = Field(default=1800, gt=0, le=43_200)

    @classmethod
    def normalise(cls, data: Any) -> Any:
        data = {"command": data} if isinstance(data, list | str) else data or {}
        if isinstance(data, dict) and isinstance(data.get("command"), str):
            raise problem("give the program and its arguments as a list; no shell is used.", "command")
        return data

    @model_validator(mode="after")
    def _refuse_a_model_without_a_place(self) -> Self:
        if self.model and self.command and not self.preset and not self.names_model:
            raise problem(
                "put {model} in `command`, or name a `preset`, so that it can be passed on.", "model"
            )
        return self

    @property
    def names_model(self) -> bool:
        return any("{model}" in word for word in [*(self.command or ()), *self.args, *self.env.values()])


@dataclass(frozen=True)
class Agent:
    name: str
    argv: list[str]
    env: dict[str, str]
    timeout: float


def find_agent(workspace: Workspace, name: str, model: str | None = None) -> Agent:
    config = user_env.home() / "config.yaml"
    known = {preset: AgentSettings() for preset in _PRESETS}
    known |= user_setting("agents", dict[str, AgentSettings]) or {}
    if name not in known:
        raise HexaCoreError(f"Agents are set under `agents` in {config}: {unknown('agent', name, known)}")
    settings = known[name]
    preset = settings.preset or (name if name in _PRESETS and not settings.command else None)
    model = model or settings.model
    _require_complete(name, settings, preset, model, config)

    def filled(words: list[str]) -> list[str]:
        return [word.replace("{model}", model or "") for word in words]

    env = child_environment() | dict(zip(settings.env, filled(list(settings.env.values())), strict=True))
    env |= {"HEXACORE_WORKSPACE": str(workspace.root), "HEXACORE_HOME": str(user_env.home())}
    program, *arguments = filled(settings.command or [str(preset)])
    extra = filled(settings.args)
    if preset:
        extra = _PRESETS[preset](_server(workspace, env), [*(["--model", model] if model else []), *extra])
    # From the settings' folder and not the workspace, so that a cloned repository can't supply the program.
    wanted = str(user_env.absolute(program)) if program.startswith("~") else program
    if (found := find_program(wanted, config.parent, env)) is None:
        raise HexaCoreError(f"{program} was not found; install it, or mend the agent {name!r} in {config}.")
    return Agent(name, [str(found), *arguments, *extra], env, settings.timeout)


def _require_complete(
    name: str, settings: AgentSettings, preset: str | None, model: str | None, config: Path
) -> None:
    if not preset and not settings.command:
        raise HexaCoreError(
            f"The agent {name!r} in {config} has neither a `command` nor a `preset`; give one."
        )
    if not preset and model and not settings.names_model:
        raise HexaCoreError(f"The agent {name!r} has no place for a model; put {{model}} in its `command`.")
    if settings.names_model and not model:
        raise HexaCoreError(
            f"The agent {name!r} needs a model; set its `model` in {config}, or pass --model."
        )


def _server(workspace: Workspace, env: dict[str, str]) -> dict[str, Any]:
    """Return the MCP settings for this installation, so that any agent reaches `update_step`."""
    return {
        "command": sys.executable,
        "args": ["-P", "-m", "hexacore", "mcp", "--workspace", str(workspace.root)],
        "env": {name: env[name] for name in ("HEXACORE_HOME", *_PASSED_ON) if name in env},
    }


def _claude(server: dict[str, Any], extra: list[str]) -> list[str]:
    return [
        *("-p", "--output-format", "json", "--permission-mode", "acceptEdits"),
        *("--mcp-config", json.dumps({"mcpServers": {"hexacore": server}}), "--strict-mcp-config"),
        *("--allowedTools", ",".join(f"mcp__hexacore__{tool}" for tool in _ALLOWED_TOOLS)),
        *extra,
    ]


def _codex(server: dict[str, Any], extra: list[str]) -> list[str]:
    # Codex cancels a call that it would have to ask about, so these tools are approved and no other is shown.
    settings = {"command": server["command"], "args": server["args"], "enabled_tools": _ALLOWED_TOOLS}
    settings |= {"default_tools_approval_mode": "approve"}
    settings |= {f"env.{name}": value for name, value in server["env"].items()}
    # These values are spelled the same in JSON and in TOML.
    pairs = [
        f"mcp_servers.hexacore.{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in settings.items()
    ]
    return [
        *("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "workspace-write"),
        *(word for pair in pairs for word in ("-c", pair)),
        *extra,
        "-",
    ]


_PRESETS = {"claude": _claude, "codex": _codex}
