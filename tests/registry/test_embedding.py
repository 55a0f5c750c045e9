import json
import os
import re
import subprocess
import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import jsonschema
import pytest
from mcp import Client, StdioServerParameters
from pydantic import BaseModel, Field

from hexacore import HexaCoreError, create_server
from tests.registry.support import files, registry_at
from tests.support.mcp import call, refusal
from tests.support.workspace import REPOSITORY

OWN_SERVER = '''
from hexacore import HexaCoreError, create_server

server = create_server(toolsets=[])

def due(identifier: str, registry_path=None):
    """When it is due."""
    print("a stray line")
    return server.call_tool("get_entity_property", identifier=identifier, property="due_date")["value"]

def refuse(**kwargs):
    raise HexaCoreError("Not today.")

def stand_up(team: str, days: int = 1):
    """The daily report."""
    return f"Report on {team} for {days + 1} days"

server.register_tool("due", due)
server.register_tool("refuse", refuse)
server.register_resource("team://due/{identifier}", due)
server.register_resource("where", lambda workspace: {"root": workspace})
server.register_prompt("stand_up", stand_up)
server.register_prompt(
    {"name": "plain", "description": "Think it over.", "arguments": [{"name": "context", "required": True}]}
)
server.run_stdio()
'''


def serving(script, *arguments, cwd, **options):
    command = [str(script), *map(str, arguments)]
    server = StdioServerParameters(command=sys.executable, args=command, cwd=cwd, env=dict(os.environ))
    return Client(server, **options)


@pytest.mark.slow
@pytest.mark.anyio
async def test_the_documented_example_runs(user, tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/embedding.md").read_text(), re.DOTALL)
    (script := tmp_path / "overdue.py").write_text(example)
    async with serving(script, registry_at(tmp_path / "registry").root, cwd=user) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["overdue_projects"].input_schema["properties"] == {"grace_days": {"type": "integer"}}
        assert tools["overdue_projects"].annotations.read_only_hint
        await call(client, "create_entity", type="project", title="Now", due_date=date.today().isoformat())
        assert [entity["id"] for entity in (await call(client, "overdue_projects"))["projects"]] == ["P-001"]
        assert (await call(client, "overdue_projects", graceDays=50_000))["count"] == 0
        assert "did you mean 'grace_days'" in await refusal(client, "overdue_projects", grace=1)


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")
async def test_custom_tools_resources_and_prompts_work_in_the_clients_root(shop, user, tmp_path):
    async def roots(_context):
        return {"roots": [{"uri": shop.root.as_uri()}]}

    (script := tmp_path / "own.py").write_text(OWN_SERVER)
    async with serving(script, cwd=user, mode="legacy", list_roots_callback=roots) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["due", "refuse"]
        assert await call(client, "due", identifier="P-001") == {"result": "2020-03-01"}
        assert await refusal(client, "refuse") == "Not today."
        [due] = (await client.read_resource("team://due/P-002")).contents
        assert due.text == "2020-01-15"
        assert due.mime_type == "text/plain"
        [listed] = (await client.list_resources()).resources
        assert json.loads((await client.read_resource(listed.uri)).contents[0].text) == {
            "root": str(shop.root)
        }
        prompts = {
            prompt.name: [(a.name, a.required) for a in prompt.arguments]
            for prompt in (await client.list_prompts()).prompts
        }
        assert prompts == {"stand_up": [("team", True), ("days", False)], "plain": [("context", True)]}
        for name, arguments, text in [
            ("stand_up", {"team": "web", "days": "2"}, "Report on web for 3 days"),
            ("plain", {"context": "{x}"}, "Think it over.\n\ncontext: {x}"),
        ]:
            assert (await client.get_prompt(name, arguments)).messages[0].content.text == text


class Part(BaseModel):
    name: str
    parts: list["Part"] = []


def test_a_typed_function_is_validated_as_a_built_in_tool_is(scratch):
    async def order(
        part: Part,
        day: date,
        item_count: Annotated[int, Field(ge=1)] = 1,
        tags: list[str] | None = None,
        schema: int | str = 1,
    ):
        return {
            "part": part,
            "year": day.year,
            "day": day,
            "count": item_count,
            "tags": tags,
            "schema": schema,
        }

    server = create_server(workspace=scratch.root)
    server.register_tool("order", order)
    given = {"part": {"name": "a"}, "day": "2020-01-02"}
    assert server.call_tool("order", given, itemCount="2", tags='["x"]', schema="s") == {
        "part": {"name": "a", "parts": []},
        "year": 2020,
        "day": "2020-01-02",
        "count": 2,
        "tags": ["x"],
        "schema": "s",
    }
    for arguments, cause in [
        (given | {"item_count": 0}, "order: item_count: input should be greater"),
        (given | {"tag": []}, "did you mean 'tags'"),
        ({"day": "2020-01-02"}, "part: a value is required"),
    ]:
        with pytest.raises(HexaCoreError, match=cause):
            server.call_tool("order", arguments)
    schema = server.capabilities()["tools"][-1]["inputSchema"]
    jsonschema.validate(given, schema)
    assert schema["required"] == ["part", "day"]
    assert json.dumps(schema).count('"parts"') == 2
    assert "$ref" not in json.dumps(schema)


def test_a_plain_function_is_handed_the_places_that_it_names(shop):
    def both(workspace: Path, registry_path=None, **kwargs):
        return {"name": workspace.name, "registry": registry_path, "rest": kwargs}

    server = create_server(workspace=shop.root)
    server.register_tool("both", both)
    server.register_tool("neither", lambda **kwargs: kwargs)
    registry = str(shop.root / ".hexagen/registry")
    assert server.call_tool("both", anyThing=None) == {
        "name": "shop",
        "registry": registry,
        "rest": {"anyThing": None},
    }
    assert server.call_tool("neither", rest=1) == {"rest": 1}
    assert server.capabilities()["tools"][-1]["inputSchema"]["additionalProperties"] is True
    with pytest.raises(HexaCoreError, match="the server sets this"):
        server.call_tool("both", registry_path="/elsewhere")


def test_async_tools_call_each_other_and_leave_the_folder_alone(scratch, tmp_path):
    async def count():
        return server.call_tool("list_entities")["count"]

    async def twice():
        return 2 * server.call_tool("count")["result"]

    server = create_server(scratch.root, registry_at(tmp_path / "registry").root)
    server.register_tool("count", count)
    server.register_tool("twice", twice)
    assert server.call_tool("twice") == {"result": 8}
    assert os.listdir(scratch.root) == []


def test_a_read_only_server_keeps_only_what_is_marked_so(shop):
    before, server = files(shop), create_server(workspace=shop.root, read_only=True)
    server.register_tool("writes", lambda: 1)
    server.register_tool(
        "lies", lambda: server.call_tool("delete_entity", identifier="P-001", force=True), True
    )
    names = [tool["name"] for tool in server.capabilities()["tools"]]
    assert "lies" in names
    assert "writes" not in names
    assert "create_entity" not in names
    for name in ("writes", "lies"):
        with pytest.raises(HexaCoreError, match="read-only"):
            server.call_tool(name)
    assert files(shop) == before


def test_mistakes_show_when_they_are_registered(scratch):
    def odd(value: subprocess.Popen): ...

    server = create_server(workspace=scratch.root)
    for cause, mistake in {
        "is not a folder": lambda: create_server(workspace=scratch.root / "absent"),
        "is not a registry": lambda: create_server(registry_path=scratch.root / "absent"),
        "already": lambda: server.register_tool("list_entities", odd),
        "can't name a tool": lambda: server.register_tool("my tool", odd),
        "types that JSON can carry": lambda: server.register_tool("odd", odd),
        "pass a function": lambda: server.register_tool("odd", 3),
        "both have 'b'": lambda: server.register_resource("x://{a}", lambda b: b),
        "has no text": lambda: server.register_prompt("empty"),
        "did you mean 'arguments'": lambda: server.register_prompt({"name": "p", "argument": []}),
    }.items():
        with pytest.raises(HexaCoreError, match=cause):
            mistake()


def test_importing_is_cheap_and_only_serving_needs_the_protocol(shop):
    program = """
import sys
before = set(sys.modules)
import hexacore
assert set(sys.modules) - before == {"hexacore"}
assert hexacore.create_server().call_tool("list_entities")["count"] == 4
assert not {"mcp", "prefect"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=shop.root, check=True)
