"""An engine of its own that is raced for, killed, moved, damaged and aged. Each test leaves it running."""

import json
import random
import socket
import sqlite3
from contextlib import closing, suppress

import psutil
import pytest

from hexacore.flows.engine import database
from hexacore.workspace.processes import is_alive
from tests.support.engine import Engine, flow_run_id
from tests.support.hanging import add_hanging_test, await_hang, release
from tests.support.mcp import call, connect
from tests.support.workspace import Scratch, eventually

ORDERS = {"description": "Sell", "targetStack": "python", "qaChecks": ["build"], "waitSeconds": 900}
PENDING_NAME = """
    SELECT task_run.id, json_extract(resource, '$."prefect.resource.name"') FROM task_run, events
    WHERE name = ? AND resource_id = 'prefect.task-run.' || task_run.id AND event = 'prefect.task-run.Pending'
"""


@pytest.fixture(scope="module")
def harmed_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("harmed")
    yield home
    Scratch(home, {"HEXACORE_HOME": str(home)}).cli("engine", "stop")


@pytest.fixture
def engine(harmed_home, monkeypatch):
    monkeypatch.setenv("HEXACORE_HOME", str(harmed_home))
    return Engine(harmed_home)


def kill(engine):
    record = engine.record
    psutil.Process(record["pid"]).kill()
    eventually(lambda: not is_alive(record["pid"], record["processStarted"]))
    eventually(lambda: is_free(record["port"]))  # Its last thread may hold the socket a little longer.


def is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def engine_processes(home):
    """Return the ids of the home's engines, including one that is still waiting to serve."""
    return [
        process.pid
        for process in psutil.process_iter(["cmdline", "cwd"])
        if process.info["cwd"] in (str(home / "engine"), str(home / "engine/empty"))
        and "hexacore.flows.engine.serve" in (process.info["cmdline"] or ())
    ]


def sql(statement, *values):
    with closing(sqlite3.connect(database.path(), timeout=60)) as connection, connection:
        return connection.execute(statement, values).fetchall()


@pytest.mark.engine
def test_eight_flows_at_once_share_one_engine(tmp_path, engine, harmed_home):
    shops = [Scratch(tmp_path / f"shop{number}").write({"README.md": ""}) for number in range(8)]
    processes = [shop.start("orchestrate", "python", "orders", "--checks", "build") for shop in shops]
    outputs = [process.communicate(timeout=900) for process in processes]
    assert [stderr for _, stderr in outputs] == [""] * 8
    results = [json.loads(stdout) for stdout, _ in outputs]
    assert [engine.flow_run(result)["state_type"] for result in results] == ["COMPLETED"] * 8
    assert all(result["uiUrl"].startswith(engine.url) for result in results)
    pid = engine.record["pid"]
    assert engine_processes(harmed_home) == [pid]

    (harmed_home / "engine/engine.json").write_text("{")
    assert shops[0].cli("engine", "start").json["pid"] == pid
    assert engine_processes(harmed_home) == [pid]


@pytest.mark.engine
def test_a_run_outlives_its_engine_and_the_next_one_hears_how_it_ended(scratch, engine):
    add_hanging_test(scratch)
    scratch.write({"tests/test_red.py": "def test_red():\n    assert 1 == 2\n"})
    with scratch.start("orchestrate", "python", "orders") as process:
        try:
            await_hang(scratch)
            [(task, first_name)] = eventually(lambda: sql(PENDING_NAME, "qa:test"))
            kill(engine)
            # As if the engine had died between hearing of the task and hearing of its start.
            sql("UPDATE task_run SET name = ? WHERE id = ?", first_name, task)
        finally:
            release(scratch)
        stdout, stderr = process.communicate(timeout=300)
    result = json.loads(stdout)
    assert process.returncode == 2
    assert stderr == ""
    assert result["fixStatus"] == "needs_patch"
    assert "The engine stopped answering" in result["nextActions"][0]
    assert scratch.call("get_run", runId=result["runId"])["result"] == result

    (scratch.root / "tests/test_red.py").unlink()
    resumed = scratch.cli("resume", result["planId"]).json
    assert resumed["success"] is True
    assert resumed["files"] == []
    assert engine.flow_run(resumed)["state_type"] == "COMPLETED"
    eventually(lambda: engine.flow_run(result)["state_type"] == "FAILED")
    assert {task["state_type"] for task in engine.tasks(result, 0).values()} <= {"COMPLETED", "FAILED"}
    assert engine.tasks(result, 0)[first_name]["state_type"] == "FAILED"


@pytest.mark.engine
@pytest.mark.anyio
async def test_a_server_follows_its_engine_to_another_port_and_old_runs_go(scratch, engine):
    def rows(result):
        where = dict.fromkeys(("task_run", "log", "artifact"), "flow_run_id") | {"flow_run": "id"}
        where["event_resources"] = "substr(resource_id, 18)"
        return [
            bool(sql(f"SELECT 1 FROM {table} WHERE {column} = ?", flow_run_id(result)))
            for table, column in where.items()
        ]

    async with connect(scratch) as client:
        old = await call(client, "orchestrate_task", sliceName="orders", **ORDERS)
        kept = await call(client, "orchestrate_task", sliceName="refunds", **ORDERS)
        eventually(lambda: all(rows(old) + rows(kept)))
        # Its logs are still to be sent when the engine dies.
        await call(client, "orchestrate_task", sliceName="carts", **ORDERS)
        kill(engine)
        for result, days in ((old, 31), (kept, 29)):
            when = f"datetime('now', '-{days} days')"
            sql(f"UPDATE flow_run SET end_time = {when} WHERE id = ?", flow_run_id(result))
        for table in ("events", "event_resources"):
            sql(f"UPDATE {table} SET occurred = datetime('now', '-8 days')")

        port = engine.record["port"]
        with socket.create_server(("127.0.0.1", port)) as other_program:
            moved = await call(client, "orchestrate_task", sliceName="invoices", **ORDERS)
            assert moved["success"] is True
            assert engine.record["port"] != port
            assert f"port {port}, so it moved to {engine.url}" in moved["nextActions"][0]
            assert len(engine.tasks(moved, 4)) == 4
            other_program.setblocking(False)
            with pytest.raises(BlockingIOError):
                other_program.accept()
    eventually(lambda: not any(rows(old)))
    assert rows(kept) == [True, True, True, True, False]
    assert sql("SELECT 1 FROM events WHERE occurred < datetime('now', '-7 days')") == []


@pytest.mark.engine
def test_a_database_that_is_damaged_under_the_engine_is_set_aside(scratch, engine):
    """Its header is whole, so that only the engine can find out, when it is asked to take the run."""
    before = scratch.cli("orchestrate", "python", "orders", "--checks", "build").json
    sql("DROP TABLE flow_run_state")
    output = scratch.cli("orchestrate", "python", "invoices", "--checks", "build")
    assert output.code == 0
    assert output.stderr == ""
    assert "The engine's database was damaged" in output.json["nextActions"][0]
    assert engine.flow_run(output.json)["state_type"] == "COMPLETED"
    assert database.path().with_name("prefect.db.damaged").exists()
    assert scratch.call("get_run", runId=before["runId"])["result"] == before


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("harm", "shows_in_use"),
    [
        (lambda whole, chance: chance.randbytes(len(whole)), True),
        (lambda whole, chance: whole[: chance.randrange(len(whole) - 4096)], True),
        (lambda whole, chance: whole[: 4096 * chance.randrange(5)], True),
        (lambda whole, chance: whole[:8192] + chance.randbytes(4096) + whole[12288:], False),
    ],
)
def test_each_kind_of_damage_is_found(tmp_path, monkeypatch, seed, harm, shows_in_use):
    monkeypatch.setenv("HEXACORE_HOME", str(tmp_path))
    assert not database.is_damaged(in_use=False)
    assert database.is_damaged(in_use=True)
    database.path().parent.mkdir()
    sql("PRAGMA journal_mode = WAL")
    sql("CREATE TABLE log AS SELECT zeroblob(500) FROM json_each(?)", json.dumps([0] * 200))
    assert not database.is_damaged(in_use=False)
    assert not database.is_damaged(in_use=True)
    database.path().write_bytes(harm(database.path().read_bytes(), random.Random(seed)))
    assert database.is_damaged(in_use=False)
    assert database.is_damaged(in_use=True) == shows_in_use
    database.set_aside()
    assert [path.name for path in database.path().parent.iterdir()] == ["prefect.db.damaged"]
