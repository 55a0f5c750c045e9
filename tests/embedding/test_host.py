"""Real programs that embed HexaCore and run flows on the real engine. None has a `__main__` guard."""

import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

import anyio
import psutil
import pytest
from mcp import Client, StdioServerParameters, types

from tests.faults.engine_stand_ins import answering, http
from tests.fix.support import FIX, SHOP, reply
from tests.support.engine import flow_run_id
from tests.support.hanging import add_hanging_test, are_gone, await_hang, release
from tests.support.mcp import call
from tests.support.workspace import Scratch, eventually

pytestmark = pytest.mark.engine

PRELUDE = """
import json, logging, os, signal, sys, threading, time
from host_state import unchanged

logging.getLogger("host").addHandler(logging.NullHandler())
ORDERS = {"description": "Orders", "sliceName": "orders", "targetStack": "python"}
"""
SERVING = """
with unchanged():
    from hexacore import create_server

    server = create_server(sys.argv[1])

    def add_orders():
        print("a stray line")
        return server.call_tool("orchestrate_task", ORDERS)

    server.register_tool("add_orders", add_orders)
    server.run_stdio()
open("unchanged", "w").close()
"""


class Host:
    """A program in a folder of its own. Its first argument is the workspace."""

    def __init__(self, folder, workspace):
        self.folder, self._workspace = folder, workspace
        folder.mkdir()
        shutil.copy(Path(__file__).with_name("host_state.py"), folder)

    def command(self, program, *arguments):
        (self.folder / "host.py").write_text(PRELUDE + textwrap.dedent(program))
        return [sys.executable, "host.py", *map(str, (self._workspace, *arguments))]

    def run(self, program, *arguments, **env):
        """Run the program to its end and return the JSON that it printed."""
        command = self.command(program, *arguments)
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | env, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    @contextmanager
    def started(self, program):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(self.command(program), cwd=self.folder, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def client(self, **options):
        program, *arguments = self.command(SERVING)
        server = StdioServerParameters(command=program, args=arguments, cwd=self.folder, env=dict(os.environ))
        return Client(server, **options)


@pytest.fixture
def host(scratch, tmp_path):
    return Host(tmp_path / "host", scratch.root)


def newest_run(scratch):
    return scratch.call("get_run")["runs"][0]


def flow_process(hanging):
    """Return the process that runs the flow, given the processes of its hanging test."""
    return hanging[0].parent()


def test_tools_and_flows_leave_the_hosts_state_alone(host, scratch, engine):
    scratch.write(SHOP)
    (host.folder / "pyproject.toml").write_text("[malformed")
    program = """
        logging.basicConfig(level=logging.WARNING)
        os.umask(0o027)
        signal.signal(signal.SIGTERM, lambda *_: None)
        with unchanged():
            from hexacore import create_server

            server = create_server(sys.argv[1])
            red = server.call_tool("orchestrate_task", ORDERS, autoFix=False)
            fix = server.call_tool("auto_fix")
            edit = dict(zip(("file", "search", "replace"), sys.argv[2:]))
            assert server.call_tool("apply_patch", edits=[edit])["success"]
            green = server.call_tool("resume_plan", planId=red["planId"])
            server.call_tool("create_plan", title="Ship", steps=[{"title": "Pack"}])
            for tool in ("check_architecture", "verify_work", "resume_session", "get_run"):
                server.call_tool(tool)
            server.call_tool("rollback_changes", checkpointId=red["checkpointId"])
        assert "prefect" not in sys.modules
        print(json.dumps([red, fix, green]))
    """
    red, fix, green = host.run(program, *FIX)
    assert red["success"] is False
    assert fix["status"] == "needs_patch"
    assert green["success"] is True
    assert engine.flow_run(green)["state_type"] == "COMPLETED"
    # The host's exit waits until the last flow has delivered its tasks' states.
    ran = {step["name"] for step in green["steps"] if step["state"] == "completed" and step["attempts"]}
    assert ran
    assert ran <= set(engine.tasks(green, len(ran)))


def test_a_host_keeps_its_own_prefect_and_its_server_hears_nothing(host, scratch, engine, tmp_path):
    requests = []
    program = """
        import prefect.main
        from prefect.client.orchestration import get_client
        from prefect.settings import Settings, get_current_settings

        def own_prefect():
            with get_client(sync_client=True) as client:
                return [str(client.api_url), get_current_settings().model_dump(), Settings().model_dump()]

        before = own_prefect()
        with unchanged():
            from hexacore import create_server

            result = create_server(sys.argv[1]).call_tool("orchestrate_task", ORDERS)
        assert own_prefect() == before
        print(json.dumps([result, before[0]]))
    """
    (host.folder / "prefect.toml").write_text("[client]\nmax_retries = 9\n")
    with answering(lambda request: requests.append(request) or http(500, b"")) as url:
        result, own_url = host.run(
            program,
            PREFECT_API_URL=f"{url}/api",
            PREFECT_HOME=str(tmp_path / "prefect"),
            PREFECT_SERVER_ANALYTICS_ENABLED="false",
        )
    assert result["success"] is True
    assert own_url == f"{url}/api/"
    assert requests == []
    assert engine.flow_run(result)["state_type"] == "COMPLETED"


def test_each_flow_gets_the_hosts_directory_and_environment_of_the_moment(host, scratch):
    test = """
        import os

        def test_environment():
            assert os.path.basename(os.getcwd()) == os.environ["PREFECT_SHOP"]
    """
    other = Scratch(scratch.root.with_name("other"))
    for workspace in (scratch, other):
        workspace.write({"pyproject.toml": "[project]\nname = 'shop'\n", "tests/test_it.py": test})
    program = """
        from hexacore import create_server

        server, statuses = create_server(), []
        for folder in sys.argv[1:]:
            os.chdir(folder)
            os.environ["PREFECT_SHOP"] = os.path.basename(folder)
            statuses.append(server.call_tool("auto_fix")["status"])
        print(json.dumps(statuses))
    """
    assert host.run(program, other.root) == ["already_green", "already_green"]
    assert [len(workspace.call("get_run")["runs"]) for workspace in (scratch, other)] == [1, 1]


def test_a_child_is_reused_only_while_a_new_one_would_be_the_same(host, scratch):
    test = """
        import os

        def test_report():
            with open(".hexagen/seen", "w") as seen:
                print(os.getppid(), os.umask(0), os.environ["COLOUR"], file=seen)
    """
    scratch.write({"pyproject.toml": "[project]\nname = 'shop'\n", "tests/test_it.py": test})
    program = """
        import psutil
        from hexacore import create_server

        server, seen = create_server(sys.argv[1]), []

        def flow():
            assert server.call_tool("auto_fix")["success"]
            seen.append(open(f"{sys.argv[1]}/.hexagen/seen").read().split())

        os.umask(0o22)
        flow()
        flow()
        os.environ["COLOUR"] = "blue"
        flow()
        os.umask(0o77)
        flow()
        os.kill(idle := int(seen[-1][0]), signal.SIGKILL)
        while psutil.pid_exists(idle):
            time.sleep(0.05)
        flow()
        if (fork := os.fork()) == 0:
            flow()
            sys.exit(seen[-1][0] == seen[-2][0])
        assert os.waitpid(fork, 0)[1] == 0
        flow()
        print(json.dumps(seen))
    """
    pids, umasks, colours = zip(*host.run(program, COLOUR="red"), strict=True)
    assert [pids.index(pid) for pid in pids] == [0, 0, 2, 3, 4, 4]
    assert [int(umask) for umask in umasks] == [0o22] * 3 + [0o77] * 3
    assert colours == ("red",) * 2 + ("blue",) * 4
    assert not any(psutil.pid_exists(int(pid)) for pid in pids)


def test_flows_run_side_by_side_in_several_workspaces(host, scratch):
    other = Scratch(scratch.root.with_name("other"))
    scratch.write(SHOP)
    other.write(SHOP).replace(*FIX)
    program = """
        from concurrent.futures import ThreadPoolExecutor
        from hexacore import create_server

        def fix(folder):
            return create_server(folder).call_tool("auto_fix")["status"]

        with unchanged(), ThreadPoolExecutor(2) as pool:
            print(json.dumps(list(pool.map(fix, sys.argv[1:] * 2))))
    """
    assert host.run(program, other.root) == ["needs_patch", "already_green"] * 2


def test_errors_and_a_teams_runs_come_back_without_prefect(host, scratch, engine):
    scratch.cli("engine", "start")
    program = """
        from hexacore import HexaCoreError, create_server

        server, messages = create_server(sys.argv[1]), []
        with unchanged():
            for tool, arguments in json.loads(sys.argv[2]):
                try:
                    server.call_tool(tool, arguments)
                except HexaCoreError as error:
                    messages.append(str(error))
        assert "prefect" not in sys.modules
        print(json.dumps(messages))
    """
    absent = {"runId": "0b0e5c1a-1111-4222-8333-444455556666"}
    calls = [
        ("auto_fix", {"maxAtempts": 1}),
        ("resume_plan", {"planId": "absent"}),
        ("get_run", absent),
        ("cancel_run", absent),
    ]
    scratch.env = {"HEXACORE_ENGINE_URL": f"{engine.url}/api", "HEXACORE_ENGINE_AUTH": engine.credentials}
    messages = host.run(program, json.dumps(calls), **scratch.env)
    at_the_command_line = [scratch.cli("call", tool, json.dumps(arguments)) for tool, arguments in calls]
    assert [f"error: {message}\n" for message in messages] == [done.stderr for done in at_the_command_line]


@pytest.mark.anyio
@pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_serving_host_relays_questions_and_progress(host, scratch, own_home, mode):
    messages = []

    async def model(_context, _params):
        content = types.TextContent(text=reply(FIX))
        return types.CreateMessageResult(role="assistant", model="scripted", content=content)

    async def progress(_done, _total, message):
        messages.append(message)

    scratch.write(SHOP)
    async with host.client(mode=mode, sampling_callback=model) as client:
        fixed = await call(client, "auto_fix", waitSeconds=600)
        assert fixed["status"] == "fixed"
        assert fixed["attempts"][0]["fixer"] == "sampling"
        assert (await call(client, "add_orders", progress))["success"]
        assert "scaffold:orders: completed" in messages
    assert (host.folder / "unchanged").exists()


@pytest.mark.anyio
async def test_a_flow_goes_on_after_its_call_and_ends_with_a_cancelled_call(host, scratch):
    add_hanging_test(scratch)
    async with host.client() as client:
        async with anyio.create_task_group() as calls:
            calls.start_soon(call, client, "add_orders")
            hanging = await anyio.to_thread.run_sync(await_hang, scratch)
            processes = [flow_process(hanging), *hanging]
            calls.cancel_scope.cancel()
        await anyio.to_thread.run_sync(eventually, lambda: are_gone(processes))
        assert newest_run(scratch)["state"] == "cancelled"

        started = await call(client, "auto_fix", waitSeconds=0)
        release(scratch)
        ended = await call(client, "get_run", runId=started["runId"], waitSeconds=600)
        assert started["state"] == "running"
        assert ended["result"]["status"] == "already_green"


@pytest.mark.parametrize("ending", ["exit", "kill", "kill with a fork left"])
def test_a_flow_does_not_outlive_its_host(host, scratch, engine, ending):
    add_hanging_test(scratch)
    program = f"""
        from hexacore import create_server

        server = create_server(sys.argv[1])
        threading.Thread(target=server.call_tool, args=["auto_fix"], daemon=True).start()
        sys.stdin.readline()
        if {"fork" in ending} and os.fork() == 0:
            sys.stdin.read()
            os._exit(0)
        if {"kill" in ending}:
            os.kill(os.getpid(), signal.SIGKILL)
    """
    with host.started(program) as process:
        hanging = await_hang(scratch)
        processes = [flow_process(hanging), *hanging]
        print(file=process.stdin, flush=True)
        process.wait(60)
        assert are_gone(processes) if ending == "exit" else eventually(lambda: are_gone(processes))
    run = newest_run(scratch)
    assert run["state"] == "cancelled"
    assert engine.api(f"/flow_runs/{flow_run_id(run)}")["state_type"] == "CANCELLED"


@pytest.mark.parametrize(
    ("victim", "error", "state"),
    [("host", "KeyboardInterrupt", "cancelled"), ("flow", "HexaCoreError", "crashed")],
)
def test_a_host_outlives_an_interrupted_or_killed_flow(host, scratch, victim, error, state):
    add_hanging_test(scratch)
    program = """
        from hexacore import create_server

        try:
            create_server(sys.argv[1]).call_tool("auto_fix")
        except BaseException as error:
            print(type(error).__name__, flush=True)
        sys.stdin.read()
    """
    with host.started(program) as process:
        hanging = await_hang(scratch)
        flow = flow_process(hanging)
        if victim == "host":
            process.send_signal(signal.SIGINT)
        else:
            flow.kill()
        assert process.stdout.readline().strip() == error
        eventually(lambda: are_gone([flow, *hanging]))
        assert newest_run(scratch)["state"] == state
        assert process.poll() is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_the_hosts_signal_handlers_stop_the_server(host, scratch, number):
    add_hanging_test(scratch)
    program = """
        from hexacore import create_server

        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        server = create_server(sys.argv[1])
        threading.Thread(target=server.call_tool, args=["auto_fix"], daemon=True).start()
        try:
            with unchanged():
                server.run_stdio()
        except (KeyboardInterrupt, SystemExit):
            print("The host has its stdout back.")
            sys.exit(7)
    """
    with host.started(program) as process:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["id"] == 1
        hanging = await_hang(scratch)
        process.send_signal(number)
        assert process.wait(60) == 7
        assert process.stdout.read() == "The host has its stdout back.\n"
    assert are_gone(hanging)
    assert newest_run(scratch)["state"] == "cancelled"
