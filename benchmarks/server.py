"""Start-up, and what a flow and a check cost beyond the toolchain: python -m benchmarks.server"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import psutil

PROGRAMS = Path(sys.executable).parent
HEXACORE = str(PROGRAMS / "hexacore")
ROUNDS = 9

EMPTY_SERVER = "from mcp.server.mcpserver import MCPServer; MCPServer('empty').run()"
SIX_TASKS = """
from prefect import flow, task

@task
def step(number):
    return number

@flow
def six():
    for future in [step.submit(number) for number in range(6)]:
        future.result()

six()
"""
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


class Client:
    """Bare JSON-RPC, so that no client library's time is in the figures."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method: str, **params: Any) -> Any:
        self.send(id=1, method=method, params=params)
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())["result"]

    def timed_call(self, tool: str, **arguments: Any) -> tuple[float, Any]:
        started = time.perf_counter()
        result = self.ask("tools/call", name=tool, arguments=arguments | {"waitSeconds": 600})
        assert result.get("structuredContent", {}).get("state") == "completed", result
        return time.perf_counter() - started, result["structuredContent"]


@contextmanager
def serving(command: list[str], folder: Path) -> Iterator[Client]:
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        client = Client(process)
        identity = {"name": "benchmark", "version": "1"}
        client.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=identity)
        client.send(method="notifications/initialized")
        yield client
        process.communicate()


def timed(command: list[str], folder: Path, **env: str) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - started


def report(what: str, figures: str, *, met: bool) -> None:
    print(f"{'met   ' if met else 'MISSED'} {what}: {figures}", flush=True)


def start_up(folder: Path) -> None:
    def spawn(command: list[str]) -> tuple[float, float]:
        started = time.perf_counter()
        with serving(command, folder) as client:
            client.ask("tools/list")
            return time.perf_counter() - started, psutil.Process(client.process.pid).memory_info().rss / 1e6

    rounds = [(spawn([HEXACORE, "mcp"]), spawn([sys.executable, "-c", EMPTY_SERVER])) for _ in range(ROUNDS)]
    ours, empty = (median(sample[side][0] for sample in rounds) for side in (0, 1))
    memory = max(sample[0][1] for sample in rounds)
    figures = f"{ours:.2f} s, empty server {empty:.2f} s, ratio {ours / empty:.2f} (at most 1.25)"
    report("spawn to tools/list", figures, met=ours <= 1.25 * empty)
    report("memory at tools/list", f"{memory:.0f} MB (under 100)", met=memory < 100)


def warm_flow(folder: Path) -> None:
    (folder / "baseline.py").write_text(SIX_TASKS)
    temporary_server = {
        "PREFECT_HOME": str(folder / "prefect-home"),
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300",
    }
    script = median(
        [timed([sys.executable, "baseline.py"], folder, **temporary_server) for _ in range(4)][1:]
    )
    (workspace := folder / "flows").mkdir()
    overheads = []
    with serving([HEXACORE, "mcp"], workspace) as client:
        for _ in range(ROUNDS + 1):
            arguments = {"description": "Sell", "targetStack": "python", "slices": ["orders", "invoices"]}
            seconds, result = client.timed_call("orchestrate_task", **arguments)
            overheads.append(seconds - result["qa"][0]["durationMs"] / 1000)
            client.ask(
                "tools/call", name="rollback_changes", arguments={"checkpointId": result["checkpointId"]}
            )
    ours = median(overheads[1:])
    figures = f"{ours:.2f} s, six-task script {script:.1f} s, ratio 1/{script / ours:.0f} (at most 1/20)"
    report("warm orchestrate_task less pytest", figures, met=ours <= script / 20)


def checks(folder: Path) -> None:
    (workspace := folder / "checks").mkdir()
    timed([HEXACORE, "scaffold", "python", "orders"], workspace)
    ours, bare = [], []
    with serving([HEXACORE, "mcp"], workspace) as client:
        for _ in range(2 * ROUNDS + 2):
            seconds, result = client.timed_call("run_quality_assurance")
            ours.append(seconds)
            bare.append(
                timed(shlex.split(result["results"][0]["command"]), workspace, PYTHONDONTWRITEBYTECODE="1")
            )
    through, alone = median(ours[1:]), median(bare[1:])
    figures = f"{through:.3f} s, bare command {alone:.3f} s (at most {1.05 * alone + 0.1:.3f} s)"
    report("run_quality_assurance over MCP", figures, met=through <= 1.05 * alone + 0.1)


@contextmanager
def own_home() -> Iterator[Path]:
    """A folder to work in, with none of the user's settings and an engine that ends with it."""
    for name in [name for name in os.environ if name.startswith(("PREFECT_", "HEXACORE_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
        os.environ.update(NO_TELEMETRY, HEXACORE_HOME=str(folder / "home"), PATH=path)
        try:
            yield folder
        finally:
            timed([HEXACORE, "engine", "stop"], folder)


def main() -> None:
    with own_home() as folder:
        start_up(folder)
        checks(folder)
        warm_flow(folder)


if __name__ == "__main__":
    main()
