import json
import os
import tomllib

import pytest
from mcp import Client, StdioServerParameters

from hexacore.parsers.structured import parse_json
from tests.onboarding.support import init

FILES = {
    "claude": (".mcp.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
}


def keeps(before, after):
    remaining = iter(after)
    return all(character in remaining for character in before)


@pytest.mark.parametrize("client", FILES)
@pytest.mark.parametrize(
    "text",
    [
        "",
        "// nothing yet",
        "{}",
        '{"KEY": {"other": {"command": "a", "env": {"TOKEN": "s3cr3t"}}}, "inputs": []}',
        '{\n    /* } */ "KEY": {\n        "other": {"url": "http://a//b"}, // last\n    },\n}\n',
        '{\n  "inputs": [{"KEY": {}}] // "KEY": {\n}',
    ],
)
def test_the_server_is_added_and_all_else_is_kept(scratch, client, text):
    name, key = FILES[client]
    text = text.replace("KEY", key)
    result = init(scratch.write({name: text}), clients=(client,))
    after = parse_json(scratch.read(name))
    server = after[key].pop("hexacore")
    assert server["type"] == "stdio"
    assert server["command"] == "hexacore"
    assert server["args"][0] == "mcp"
    assert after == {key: {}} | (parse_json(text) if "{" in text else {})
    assert keeps(text, scratch.read(name))
    assert "s3cr3t" not in json.dumps(result)
    assert init(scratch, clients=(client,))["checkpointId"] is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        '# ours\nmodel = "a"',
        '[mcp_servers.other]\ncommand = "a" # why\n',
        'mcp_servers = { other = { command = "a" } }\n',
    ],
)
def test_codex_gets_a_table(scratch, text):
    init(scratch.write({".codex/config.toml": text}), clients=("codex",))
    after = tomllib.loads(scratch.read(".codex/config.toml"))
    assert after["mcp_servers"].pop("hexacore") == {"command": "hexacore", "args": ["mcp"]}
    assert after == {"mcp_servers": {}} | tomllib.loads(text)
    assert keeps(text, scratch.read(".codex/config.toml"))


def test_a_server_that_is_there_under_another_name_is_not_added_again(scratch):
    scratch.write({".mcp.json": '{"mcpServers": {"mine": {"command": "uvx", "args": ["hexacore-agent"]}}}'})
    assert init(scratch, clients=("claude",))["files"] == []


def test_hooks_go_beside_the_user_s_own(scratch):
    own = {"hooks": [{"type": "command", "command": "say done"}]}
    scratch.write({".claude/settings.json": json.dumps({"model": "a", "hooks": {"Stop": [own]}})})
    init(scratch, clients=("claude",), hooks=True)
    settings = json.loads(scratch.read(".claude/settings.json"))
    assert settings["model"] == "a"
    assert settings["hooks"]["Stop"][0] == own
    assert {event: groups[-1]["hooks"][0]["command"] for event, groups in settings["hooks"].items()} == {
        "SessionStart": "hexacore hook session-start",
        "UserPromptSubmit": "hexacore hook prompt",
        "Stop": "hexacore hook stop --budget 60",
    }
    scratch.replace(".claude/settings.json", "--budget 60", "--budget 20")
    assert init(scratch, clients=("claude",), hooks=True, local=True)["files"] == []


def test_hooks_are_refused_for_another_client(scratch):
    output = scratch.cli("init", "--client", "cursor", "--hooks", "--yes")
    assert output.code == 1
    assert "Claude Code" in output.stderr
    assert scratch.tree() == {}


@pytest.mark.slow
@pytest.mark.anyio
async def test_the_registered_command_serves_this_workspace(scratch):
    init(scratch.write({"go.mod": "module shop\n"}), clients=("vscode",), local=True)
    entry = json.loads(scratch.read(".vscode/mcp.json"))["servers"]["hexacore"]
    arguments = [word.replace("${workspaceFolder}", str(scratch.root)) for word in entry["args"]]
    server = StdioServerParameters(command=entry["command"], args=arguments, env=dict(os.environ), cwd="/")
    async with Client(server) as client:
        result = await client.call_tool("list_checkpoints", {})
    assert [checkpoint["label"] for checkpoint in result.structured_content["checkpoints"]] == [
        "Set HexaCore up"
    ]
