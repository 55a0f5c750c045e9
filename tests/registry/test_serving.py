"""The registry, prompts and resources over the protocol."""

import json
import os

import anyio
import pytest
from mcp import MCPError, types

from tests.registry.support import REFUNDS, files, ids, registry_at
from tests.support.mcp import call, connect, refusal

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]
both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])
READING = {"list_entities", "get_entity", "search_entities", "get_entity_property"}


async def read(client, uri):
    [content] = (await client.read_resource(uri)).contents
    assert content.mime_type == "application/json"
    return json.loads(content.text)


async def text_of(client, prompt, **arguments):
    [message] = (await client.get_prompt(prompt, arguments)).messages
    return message.content.text


async def tool_names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


async def error_of(asking):
    with pytest.raises(MCPError) as caught:
        await asking
    assert caught.value.code == types.INVALID_PARAMS
    return caught.value.message


@both_eras
async def test_a_registry_in_the_clients_root(shop, user, mode):
    async def roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=shop.root.as_uri())])

    async with connect(shop, mode=mode, cwd=user, list_roots_callback=roots) as client:
        # The newer protocol tells the server of the root only with a call.
        assert ("list_entities" in await tool_names(client)) == (mode == "legacy")
        assert (await read(client, "hxc://entity/P-001"))["title"] == "Refunds"
        assert await tool_names(client) > READING
        assert {"analyze_registry", "query_by_date"} < {
            prompt.name for prompt in (await client.list_prompts()).prompts
        }
        templates = [
            resource.uri_template for resource in (await client.list_resource_templates()).resource_templates
        ]
        assert sum(uri.startswith("hxc://") for uri in templates) == 4
        listed = {resource.uri for resource in (await client.list_resources()).resources}
        assert {"hxc://registry/stats", "hxc://entities/project"} < listed

        assert ids(await read(client, "hxc://entities/project")) == ["P-002", "P-001"]
        for query in ("money%20back", "money+back", "C++", "caf%C3%A9"):
            assert ids(await read(client, f"hxc://search?q={query}")) == ["P-001"]
        tree = await read(client, "hxc://hierarchy/proj-bbbb0001")
        assert tree["root"]["id"] == "P-001"
        assert tree["parent"]["id"] == "PLATFORM"
        assert [entity["id"] for entity in tree["children"] + tree["related"]] == ["M-001", "P-002"]
        assert await read(client, "hxc://registry/stats") == {
            "total_entities": 4,
            "by_type": {"program": 1, "project": 2, "mission": 1, "action": 0},
            "by_status": {"active": 2, "completed": 1, "planned": 1},
            "by_category": {"uncategorized": 3, "payments": 1},
            "tags": {"api": 2, "money": 1},
        }

        review = await text_of(client, "analyze_registry", include_integrations="true", include_stats="")
        assert all(part in review for part in ('"id": "P-001"', "total_entities", "mission M-001", "github"))
        dated = await text_of(client, "query_by_date", after="2020-02-01", before="2021-01-01")
        assert "Refunds" in dated
        assert "redesign" not in dated
        assert "launch" not in dated

        assert "no entity 'nobody'" in await error_of(client.read_resource("hxc://entity/nobody"))
        assert "Unknown resource" in await error_of(client.read_resource("hxc://entitee/P-001"))
        assert "did you mean 'query_by_date'" in await error_of(client.get_prompt("query_by_day"))
        assert "Unknown prompt" in await error_of(client.get_prompt("entity"))  # A resource's name.
        assert "ambiguous" in await error_of(client.get_prompt("query_by_date", {"after": "1/2/2020"}))
        assert "unknown argument" in await error_of(client.get_prompt("query_by_date", {"until": "x"}))


@both_eras
async def test_a_registry_made_later_is_announced(scratch, mode):
    heard = anyio.Event()

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification):
            heard.set()

    async with connect(scratch, mode=mode, message_handler=hear) as client:
        assert not READING & await tool_names(client)
        assert "analyze_registry" not in {prompt.name for prompt in (await client.list_prompts()).prompts}
        assert "hexacore registry init" in await refusal(client, "list_entities")
        assert "hexacore registry init" in await error_of(client.read_resource("hxc://registry/stats"))
        registry_at(scratch.root / ".hexagen/registry")
        with anyio.fail_after(60):
            if mode == "legacy":
                await call(client, "list_checkpoints")
                await heard.wait()
            else:
                async with client.listen(tools_list_changed=True) as events:
                    await call(client, "list_checkpoints")
                    await anext(aiter(events))
        assert await tool_names(client) > READING


@pytest.mark.slow
async def test_read_only_and_toolsets_limit_what_is_offered(shop):
    before = files(shop)
    async with connect(shop, "--read-only", "--toolsets", "registry,plans") as client:
        assert await tool_names(client) == READING
        assert "read-only" in await refusal(client, "delete_entity", identifier="P-001", force=True)
        assert (await call(client, "get_entity", identifier="P-001"))["file_path"] == REFUNDS
        prompts = [prompt.name for prompt in (await client.list_prompts()).prompts]
        assert prompts == ["analyze_registry", "query_by_date"]
        assert "read-only" in await error_of(client.get_prompt("hexrun", {"plan": "x"}))
        assert "add 'build' to --toolsets" in await error_of(client.read_resource("hexacore://runs/abc"))
    assert files(shop) == before
    assert os.listdir(shop.root / ".hexagen") == ["registry"]
    offered = shop.cli("mcp", "--capabilities", "--read-only", "--toolsets", "registry,plans").json
    assert [prompt["name"] for prompt in offered["prompts"]] == prompts
    assert [resource["uri"] for resource in offered["resources"]] == ["hxc://registry/stats"]
    assert "hxc://entity/{identifier}" in [
        resource["uriTemplate"] for resource in offered["resourceTemplates"]
    ]


@pytest.mark.slow
async def test_a_server_with_no_workspace_serves_a_large_outside_registry(scratch, user, tmp_path):
    outside = registry_at(tmp_path / "outside")
    entity = "{{type: action, uid: a{0}, id: A-{0}, title: Number {0}, description: {1}}}"
    outside.write({f"actions/act-a{n}.yml": entity.format(n, "x" * 200) for n in range(300)})
    outside.write({"actions/act-bad.yml": "["})
    before = outside.tree()
    async with connect(scratch, "--registry", str(outside.root), cwd=user) as client:
        listed = await call(client, "list_entities")
        assert listed["truncated"] is True
        assert listed["total"] == 304
        assert len(listed["damaged"]) == 1
        assert (await read(client, "hxc://entities/all"))["truncated"]
        made = await call(client, "create_entity", type="project", title="New")
        assert (await call(client, "rollback_changes", checkpointId=made["checkpoint_id"]))["applied"]
        assert "not a project" in await refusal(client, "check_architecture")
        assert "hxc://registry/stats" in {
            resource.uri for resource in (await client.list_resources()).resources
        }
    assert outside.tree() == before
    assert os.listdir(user) == [".hexacore"]


@pytest.mark.slow
async def test_a_run_is_a_resource(scratch):
    scratch.write({"pyproject.toml": "", "test_one.py": "def test_one(): assert 1\n"})
    async with connect(scratch) as client:
        run_id = (await call(client, "run_quality_assurance", waitSeconds=600))["runId"]
        assert await read(client, f"hexacore://runs/{run_id}") == await call(client, "get_run", runId=run_id)
        assert "no run" in await error_of(client.read_resource("hexacore://runs/../../x"))
