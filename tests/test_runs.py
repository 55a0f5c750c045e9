import shutil
import signal

import pytest

from hexacore.models.errors import HexaCoreError
from tests.support.engine import flow_run_id
from tests.support.hanging import add_hanging_test, are_gone, await_hang, release
from tests.support.workspace import eventually


@pytest.fixture
def hanging(scratch):
    """A flow whose tests hang: its process, its run and the tests' processes."""
    add_hanging_test(scratch)
    with scratch.start("orchestrate", "python", "orders,invoices") as process:
        processes = await_hang(scratch)
        [run] = scratch.call("get_run")["runs"]
        yield process, run, processes
        release(scratch)
        process.communicate()


@pytest.mark.engine
@pytest.mark.parametrize("way", ["cancel_run", "the UI", "Ctrl+C"])
def test_cancelling_ends_the_test_processes(scratch, engine, hanging, way):
    process, run, processes = hanging
    if way == "cancel_run":
        assert scratch.call("cancel_run", runId=run["runId"])["state"] == "cancelled"
    elif way == "the UI":
        engine.api(f"/flow_runs/{flow_run_id(run)}/set_state", {"state": {"type": "CANCELLING"}})
    else:
        process.send_signal(signal.SIGINT)
    assert process.wait(120) == 2
    assert are_gone(processes)
    ended = scratch.call("get_run", runId=run["runId"])
    assert ended["state"] == "cancelled"
    assert ended["result"]["success"] is False
    assert engine.flow_run(run)["state_type"] == "CANCELLED"
    assert engine.tasks(run, 5)["qa:test"]["state_type"] == "CANCELLED"


@pytest.mark.engine
def test_a_killed_run_shows_as_crashed_and_resumes_without_scaffolding_twice(scratch, engine, hanging):
    process, run, processes = hanging
    with pytest.raises(HexaCoreError, match="being run already"):
        scratch.call("resume_plan", planId=run["planId"])
    with pytest.raises(HexaCoreError, match="still adding"):
        scratch.call("rollback_changes", checkpointId=run["checkpointId"])
    eventually(
        lambda: len(engine.api("/task_runs/filter", {"flow_runs": {"id": {"any_": [flow_run_id(run)]}}})) == 5
    )
    process.kill()
    process.wait()

    crashed = scratch.call("get_run", runId=run["runId"], waitSeconds=60)
    assert crashed["state"] == "crashed"
    assert crashed["steps"][-2]["state"] == "crashed"
    assert run["planId"] in crashed["nextActions"][0]
    eventually(lambda: engine.flow_run(run)["state_type"] == "CRASHED")
    assert engine.tasks(run, 5)["qa:test"]["state_type"] == "CRASHED"
    assert are_gone(processes)

    # As if the kill had come between a scaffold and the saving of the plan.
    scratch.replace(f".hexagen/plans/{run['planId']}.md", "✅ scaffold:invoices", "📋 scaffold:invoices")
    scratch.replace("app/slices/invoices/domain/entity.py", "Validates itself", "Edited since")
    release(scratch)
    resumed = scratch.cli("resume", run["planId"]).json
    assert resumed["success"] is True
    assert resumed["files"] == []
    assert "Edited since" in scratch.read("app/slices/invoices/domain/entity.py")
    assert "📋" not in scratch.read(f".hexagen/plans/{run['planId']}.md")


@pytest.mark.slow
def test_a_projects_checks_queue_and_never_overlap_a_killed_runs(scratch):
    add_hanging_test(scratch)
    with scratch.start("qa") as first:
        processes = await_hang(scratch)
        with scratch.start("qa", "--checks", "build") as second:
            eventually(lambda: len(scratch.call("get_run")["runs"]) == 2)
            assert (
                scratch.call("get_run", runId=scratch.call("get_run")["runs"][0]["runId"], waitSeconds=2)[
                    "state"
                ]
                == "running"
            )
            first.kill()
            assert second.wait(120) == 0
    assert are_gone(processes)


@pytest.mark.parametrize(
    ("tool", "argument"), [("get_run", "runId"), ("cancel_run", "runId"), ("resume_plan", "planId")]
)
@pytest.mark.parametrize("name", ["abc123", "../../pyproject", "a\0b"])
def test_an_unknown_id_is_a_clear_error(scratch, tool, argument, name):
    with pytest.raises(HexaCoreError, match="There is no"):
        scratch.call(tool, **{argument: name})


@pytest.mark.engine
def test_a_run_is_not_green_for_a_slice_that_is_untested_or_gone(scratch):
    scratch.write(
        {
            "pyproject.toml": "",
            "pytest.ini": "[pytest]\naddopts = -k old\n",
            "test_old.py": "def test_old(): pass",
        }
    )
    result = scratch.cli("orchestrate", "python", "orders").json
    assert result["success"] is False
    assert result["qa"][0]["status"] == "passed"
    assert "none of those written for orders ran" in result["nextActions"][0]

    for folder in ("app", "tests"):
        shutil.rmtree(scratch.root / folder)
    (scratch.root / "pytest.ini").unlink()
    resumed = scratch.cli("resume", result["planId"]).json
    assert resumed["success"] is True
    assert resumed["qa"][0]["passedTests"] == 10


@pytest.mark.engine
def test_a_pipeline_that_checks_nothing_is_not_green(scratch):
    scratch.write({".hexagen/stacks.yaml": "defaults:\n  pipelines:\n    orchestrate:\n      qa:\n"})
    result = scratch.cli("orchestrate", "python", "orders").json
    assert result["success"] is False
    assert result["nextActions"][0].startswith("No check ran")


@pytest.mark.slow
def test_a_mistake_in_the_audits_settings_leaves_no_plan(scratch):
    scratch.write({"hexacore.json": '{"architecture": {"maxFileLines": "many"}}'})
    assert "maxFileLines" in scratch.cli("orchestrate", "python", "orders").stderr
    assert list(scratch.tree()) == ["hexacore.json"]
    assert not (scratch.root / ".hexagen/plans").exists()
