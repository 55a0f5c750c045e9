import asyncio
import json
import os
import subprocess

import anyio
import pytest
from mcp import MCPError, types
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from hexacore.server.budget import MAX_CHARS, compact
from tests.support.hanging import add_hanging_test, are_gone, await_hang, release
from tests.support.mcp import call, connect, refusal
from tests.support.toolchains import TOOLCHAINS, require, require_program
from tests.support.workspace import HEXACORE, eventually

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]
both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])
READ_ONLY = {"search_knowledge_base", "check_architecture", "get_run", "list_checkpoints"}
READ_ONLY |= {"resume_session", "review_lessons"}
NODE_MODULES = TOOLCHAINS / "node" / "node_modules"


@pytest.mark.engine
@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("mode", "stack"), [("auto", "python"), ("legacy", "python"), ("auto", "node"), ("legacy", "go")]
)
async def test_the_main_job_and_its_rollback(scratch, mode, stack):
    if stack == "go":
        require_program("go")
    if stack == "node":
        require((NODE_MODULES / "vitest").exists(), "vitest")
        (scratch.root / "node_modules").symlink_to(NODE_MODULES)
    before, messages = scratch.tree(), []

    async def progress(number, _total, message):
        messages.append((number, message))

    async with connect(scratch, mode=mode) as client:
        assert (client.protocol_version == "2026-07-28") == (mode == "auto")
        result = await call(
            client,
            "orchestrate_task",
            progress,
            description="Sell things",
            targetStack=stack,
            slices=[{"name": "orders"}, "invoices"],
            waitSeconds=600,
        )
        assert result["success"] is True, result
        assert result["state"] == "completed", result
        assert result["qa"][0]["passedTests"] >= 8
        assert {rule["sourceDoc"] for rule in result["injectedRules"]} >= {f"{stack}.md"}
        assert (await call(client, "get_run", runId=result["runId"]))["result"] == result
        assert (await call(client, "rollback_changes", checkpointId=result["checkpointId"]))["applied"]
    assert scratch.tree() == before
    assert [number for number, _ in messages] == sorted({number for number, _ in messages})
    assert "scaffold:invoices: completed" in [message for _, message in messages]


@pytest.mark.parametrize("version", HANDSHAKE_PROTOCOL_VERSIONS)
def test_every_handshake_version_is_served_and_stdout_holds_only_the_protocol(scratch, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with scratch.start("mcp") as server:

        def ask(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return "id" in message and json.loads(server.stdout.readline())["result"]

        greeting = ask(id=1, method="initialize", params=hello)
        ask(method="notifications/initialized")
        answer = ask(id=2, method="tools/call", params={"name": "list_checkpoints"})
        assert server.communicate() == ("", "")
    assert greeting["protocolVersion"] == version
    assert server.returncode == 0
    assert "orchestrate_task" in greeting["instructions"]
    assert json.loads(answer["content"][0]["text"]) == {"checkpoints": []}


@pytest.mark.slow
async def test_read_only_lists_and_runs_only_reading_tools_and_writes_nothing(scratch, own_home):
    scratch.write({"pyproject.toml": "", "app/slices/orders/domain/order.py": "import os\n"})
    async with connect(scratch, "--read-only") as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == READ_ONLY
        assert "read-only" in await refusal(client, "execute_scaffolding", sliceName="x")
        assert "read-only" in await refusal(client, "run_quality_assurance")
        assert (await call(client, "check_architecture"))["passed"]
        assert (await call(client, "search_knowledge_base", query="ports"))["snippets"]
        assert (await call(client, "resume_session"))["briefing"]
        assert (await call(client, "review_lessons"))["lessons"] == []
        assert await call(client, "get_run") == {"runs": []}
        assert await call(client, "list_checkpoints") == {"checkpoints": []}
    assert sorted(os.listdir(scratch.root)) == ["app", "pyproject.toml"]


@pytest.mark.slow
async def test_toolsets_limit_listing_and_calling(scratch):
    async with connect(scratch, "--toolsets", "fix") as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"auto_fix", "rollback_changes"} < names
        assert len(names) == 6
        assert "--toolsets" in await refusal(client, "check_architecture")
    assert "did you mean 'build'" in scratch.cli("mcp", "--toolsets", "biuld").stderr


@pytest.mark.slow
async def test_bad_input_is_a_sentence_and_the_server_lives(scratch):
    async with connect(scratch) as client:
        assert "did you mean 'dryRun'" in await refusal(
            client, "execute_scaffolding", sliceName="a", dryrun=True
        )
        assert "did you mean 'get_run'" in await refusal(client, "get_runs")
        assert (await call(client, "execute_scaffolding", stack="python", slice_name="a", dry_run=True))[
            "files"
        ]
    assert scratch.tree() == {}


@pytest.mark.slow
@both_eras
async def test_the_clients_first_root_is_the_workspace_unless_one_is_named(scratch, tmp_path, mode):
    root = scratch.root / "día one"
    root.mkdir()

    async def roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()), types.Root(uri=tmp_path.as_uri())])

    async with connect(scratch, mode=mode, list_roots_callback=roots) as client:
        await asyncio.gather(
            *(call(client, "execute_scaffolding", stack="python", sliceName=n) for n in "ab")
        )
    assert sorted(os.listdir(root / "app/slices")) == ["__init__.py", "a", "b"]
    async with connect(scratch, "--workspace", ".", mode=mode, list_roots_callback=roots) as client:
        assert await call(client, "list_checkpoints") == {"checkpoints": []}


@pytest.mark.slow
@both_eras
async def test_a_client_that_fails_its_roots_still_gets_served(scratch, mode):
    async def roots(_context):
        return types.ErrorData(code=-32601, message="No roots after all")

    async with connect(scratch, mode=mode, list_roots_callback=roots) as client:
        if mode == "auto":  # This era's client fails the call itself, and the server never hears why.
            with pytest.raises(MCPError):
                await client.call_tool("list_checkpoints", {})
        assert await call(client, "list_checkpoints") == {"checkpoints": []}


@pytest.mark.engine
async def test_a_slow_run_goes_on_and_another_process_gets_its_result(scratch):
    add_hanging_test(scratch)
    async with connect(scratch) as client:
        started = await call(client, "orchestrate_task", description="", sliceName="orders", waitSeconds=0)
        assert started["state"] == "running"
        assert not {"success", "passed"} & started.keys()
        await anyio.to_thread.run_sync(await_hang, scratch)
        steps = (await call(client, "get_run", runId=started["runId"]))["steps"]
        assert {"name": "qa:test", "state": "running", "attempts": 1, "durationMs": 0} in steps
        release(scratch)
        ended = scratch.cli("runs", started["runId"], "--wait", "300").json
    assert ended["state"] == "completed"
    assert ended["result"]["success"] is True


@pytest.mark.slow
@both_eras
async def test_cancelling_the_request_ends_the_tests(scratch, mode):
    add_hanging_test(scratch)
    async with connect(scratch, mode=mode) as client:
        async with anyio.create_task_group() as group:
            group.start_soon(lambda: call(client, "run_quality_assurance", waitSeconds=600))
            processes = await anyio.to_thread.run_sync(await_hang, scratch)
            group.cancel_scope.cancel()
        [run] = (await call(client, "get_run"))["runs"]
        assert (await call(client, "get_run", runId=run["runId"], waitSeconds=120))["state"] == "cancelled"
        assert are_gone(processes)


@pytest.mark.slow
async def test_a_client_that_leaves_takes_its_tests_along(scratch):
    add_hanging_test(scratch)
    async with connect(scratch) as client:
        await call(client, "run_quality_assurance", waitSeconds=0)
        processes = await anyio.to_thread.run_sync(await_hang, scratch)
    assert eventually(lambda: are_gone(processes), 30)


@pytest.mark.slow
async def test_a_long_result_is_cut_for_agents_and_whole_on_the_command_line(scratch):
    test = """
        import pytest
        @pytest.mark.parametrize("n", range(300))
        def test_n(n):
            raise Exception("x" * 200)
    """
    scratch.write({"pyproject.toml": "", "test_many.py": test})
    async with connect(scratch) as client:
        result = await call(client, "run_quality_assurance", waitSeconds=600)
    assert len(compact(result)) <= MAX_CHARS
    assert result["truncated"] is True
    assert result["totals"] == {"results.0.failures": 300}
    assert result["results"][0]["failedTestsCount"] == 300
    assert result["results"][0]["failures"][0]["testName"] == "test_many.py::test_n[0]"
    assert len(scratch.cli("runs", result["runId"]).json["result"]["results"][0]["failures"]) == 300


@pytest.mark.engine
@pytest.mark.toolchain
@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_mcp_inspector_runs_the_main_job(scratch, era):
    inspector = NODE_MODULES / ".bin" / "mcp-inspector"
    require(inspector.exists(), "MCP Inspector")
    variables = {name: os.environ[name] for name in ("HEXACORE_HOME", "PATH")}
    server = {"command": HEXACORE, "args": ["mcp", "--workspace", str(scratch.root)], "env": variables}
    config = scratch.root.with_name("mcp.json")
    config.write_text(json.dumps({"mcpServers": {"hexacore": server}}))

    def inspect(*arguments):
        command = [
            inspector,
            "--cli",
            "--config",
            config,
            "--server",
            "hexacore",
            "--protocol-era",
            era,
            *arguments,
        ]
        quiet = {
            "MCP_INSPECTOR_SECRET_STORE": "memory",
            "MCP_AUTO_OPEN_ENABLED": "false",
            "HOME": str(config.parent),
        }
        return json.loads(subprocess.check_output(command, env=os.environ | quiet))

    scratch.cli("engine", "start")
    assert "orchestrate_task" in [
        tool["name"] for tool in inspect("--method", "tools/list", "--strict")["tools"]
    ]
    arguments = [
        "description=Orders",
        "targetStack=python",
        'slices=["orders","invoices"]',
        "waitSeconds=600",
    ]
    result = inspect("--method", "tools/call", "--tool-name", "orchestrate_task", "--tool-arg", *arguments)
    assert result["structuredContent"]["success"] is True
