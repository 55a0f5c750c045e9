"""However a server ends, no process of a toolchain is left. However long it lives, it does not grow."""

import json
import signal

import pytest

from tests.faults.endurance import growth
from tests.support.hanging import add_hanging_test, are_gone, await_hang, release
from tests.support.workspace import eventually

pytestmark = pytest.mark.engine

_HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
WORK = {
    "run_quality_assurance": {},
    "orchestrate_task": {"description": "Sell", "targetStack": "python", "sliceName": "orders"},
}
ENDINGS = {
    "both pipes close": lambda server: (server.stdout.close(), server.stdin.close()),
    "SIGTERM": lambda server: server.send_signal(signal.SIGTERM),
    "SIGHUP": lambda server: server.send_signal(signal.SIGHUP),
    "SIGKILL": lambda server: server.send_signal(signal.SIGKILL),
}


@pytest.mark.parametrize(
    ("tool", "ending"),
    [*(("run_quality_assurance", ending) for ending in ENDINGS), ("orchestrate_task", "both pipes close")],
)
def test_a_server_that_ends_in_mid_call_leaves_no_process(scratch, tool, ending):
    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    add_hanging_test(scratch)
    with scratch.start("mcp") as server:
        try:
            send(id=1, method="initialize", params=_HELLO)
            server.stdout.readline()
            send(method="notifications/initialized")
            send(id=2, method="tools/call", params={"name": tool, "arguments": WORK[tool]})
            processes = await_hang(scratch)
            ENDINGS[ending](server)
            server.wait(120)
            assert eventually(lambda: are_gone(processes), 60)
        finally:
            release(scratch)
            server.kill()
    assert scratch.call("get_run")["runs"][0]["state"] in ("cancelled", "crashed")


@pytest.mark.anyio
async def test_a_thousand_calls_and_a_hundred_flows_grow_the_server_by_under_50_mb(tmp_path, own_home):
    grown = await growth(tmp_path, calls=1_000, flows=100)
    assert grown.megabytes[-1] < 50
    assert grown.threads <= 20, grown
    assert grown.files <= 20, grown
