"""Registering the server, and Claude Code's hooks, in a client's project settings."""

import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from hexacore.setup.hooks import DEFAULT_BUDGET_SECONDS
from hexacore.setup.init.files import JsonSettings, ProposedFiles, TomlSettings

_NAME = "hexacore"
_IN_THE_FOLDER = ("mcp", "--workspace", "${workspaceFolder}")


@dataclass(frozen=True)
class McpClient:
    file: str
    key: str
    """The key in `file` under which the client lists its servers."""
    arguments: tuple[str, ...]
    advice: str


CLIENTS = {
    "claude": McpClient(".mcp.json", "mcpServers", ("mcp",), "Restart Claude Code, and approve the server."),
    "cursor": McpClient(".cursor/mcp.json", "mcpServers", _IN_THE_FOLDER, "Enable the server in Cursor."),
    "vscode": McpClient(".vscode/mcp.json", "servers", _IN_THE_FOLDER, "Start the server in VS Code."),
    "codex": McpClient(".codex/config.toml", "mcp_servers", ("mcp",), "Trust this project in Codex."),
}
# With no matcher, SessionStart fires at the start, on resuming and clearing, and after compaction.
_HOOKS = {
    "SessionStart": ("session-start", [], 30),
    "UserPromptSubmit": ("prompt", [], 30),
    "Stop": ("stop", ["--budget", str(DEFAULT_BUDGET_SECONDS)], 2 * DEFAULT_BUDGET_SECONDS),
}
_SHARED_SETTINGS, _LOCAL_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"


def launcher(*, local: bool) -> list[str]:
    """Return the command that starts HexaCore. Shared settings hold a path only if nothing else works."""
    if not local and shutil.which(_NAME):
        return [_NAME]
    found = shutil.which(_NAME, path=str(Path(sys.executable).parent)) or shutil.which(_NAME)
    return [os.path.abspath(found)] if found else [sys.executable, "-P", "-m", _NAME]


def register_server(files: ProposedFiles, name: str) -> bool:
    """Add the server to a client's settings. Return False if it is there already, under any name."""
    client, (program, *first) = CLIENTS[name], launcher(local=files.local)
    entry: dict[str, Any] = {"command": program, "args": [*first, *client.arguments]}
    document: TomlSettings | JsonSettings
    if client.file.endswith(".toml"):
        document = files.open(TomlSettings, client.file)
    else:
        document = files.open(JsonSettings, client.file)
    servers = document.get(client.key)
    if _NAME in servers or any(map(_starts_hexacore, servers.values())):
        return False
    if isinstance(document, TomlSettings):
        document.add_table(client.key, _NAME, entry)
    else:
        document.set([client.key, _NAME], {"type": "stdio", **entry})
    return True


def register_hooks(files: ProposedFiles) -> None:
    shared, own = files.open(JsonSettings, _SHARED_SETTINGS), files.open(JsonSettings, _LOCAL_SETTINGS)
    for event, (hook, options, timeout) in _HOOKS.items():
        # Claude Code runs the hooks of both files.
        present = json.dumps([file.get("hooks", event, kind=list) for file in (shared, own)])
        if not re.search(rf'{_NAME}[^"]*(\\")?[^"]* hook {hook}\b', present, re.IGNORECASE):
            command = shlex.join([*launcher(local=files.local), "hook", hook, *options])
            group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
            (own if files.local else shared).add_item(["hooks", event], group)


def _starts_hexacore(server: Any) -> bool:
    if not isinstance(server, dict) or not isinstance(arguments := server.get("args", []), list):
        return False
    words = [PureWindowsPath(str(word).strip()).stem.lower() for word in (server.get("command"), *arguments)]
    return "hexacore-agent" in words or (_NAME in words and "mcp" in words[words.index(_NAME) + 1 :][:1])
