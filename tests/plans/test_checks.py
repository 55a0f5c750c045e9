"""A step with checks is done only if they pass."""

import json

import pytest

from tests.plans.support import NAME, PROJECT, ask, marks, plan, update
from tests.support.mcp import call, connect
from tests.support.workspace import eventually


@pytest.fixture
def red(scratch):
    scratch.write(PROJECT).replace("prices.py", "a + b", "a - b")
    return scratch


@pytest.mark.slow
def test_failures_come_back_and_the_same_token_works_after_the_fix(red):
    plan(red, "- 📋 Add\n  Checks: test\n")
    arguments = {"planId": "p", "step": "1", "status": "done", "stepToken": ask(red)["stepToken"]}
    refused = red.cli("call", "update_step", json.dumps(arguments))
    assert refused.code == 2
    assert refused.json["accepted"] is False
    assert refused.json["status"] == "READY"
    [failure] = refused.json["qa"][0]["failures"]
    assert failure["file"] == "tests/test_prices.py"
    assert failure["line"] == 5
    assert marks(red) == "📋"
    red.write(PROJECT)
    accepted = red.call("update_step", **arguments)
    assert accepted["accepted"] is True
    assert accepted["status"] == "COMPLETE"
    assert accepted["qa"][0]["passedTests"] == 1


def test_neither_a_parents_mark_nor_an_expansion_dodges_them(red):
    plan(red, "- 📋 Parent\n  - 📋 Add\n    Checks: test\n")
    assert not update(red, "1")["accepted"]
    update(red, "1.1", addSteps=["First", "Last"])
    assert "qa" not in update(red, "1.1.1")
    assert "checks pass: test" in ask(red)["prompt"]
    assert update(red, "1.1.2")["reason"] == "The step's checks did not pass: test failed."
    assert marks(red) == "📋📋✅📋"

    red.replace(NAME, "📋 Last", "✅ Last")
    assert ask(red)["step"] == "1.1"
    assert not update(red, "1")["accepted"]
    red.write(PROJECT)
    assert update(red, "1.1")["status"] == "COMPLETE"
    assert marks(red) == "✅" * 4


def test_checks_that_cannot_run_are_no_pass(scratch):
    plan(scratch, "- 📋 Add\n  Checks: test\n")
    assert "No project was found" in update(scratch, "1")["reason"]
    scratch.write({"pyproject.toml": PROJECT["pyproject.toml"]})
    assert "test was skipped, which is not a pass" in update(scratch, "1")["reason"]
    assert marks(scratch) == "📋"


@pytest.mark.slow
def test_only_the_baselines_failures_do_not_block(red):
    assert red.cli("baseline").code == 0
    plan(red, "- 📋 One\n  Checks: test\n- 📋 Two\n  Checks: test\n")
    assert update(red, "1")["accepted"]
    red.write({"tests/test_new.py": "def test_new():\n    assert 1 == 2\n"})
    assert not update(red, "2")["accepted"]


def test_a_plan_checks_every_project_unless_it_names_one(scratch):
    scratch.write({f"{folder}/{name}": text for folder in ("api", "jobs") for name, text in PROJECT.items()})
    scratch.replace("jobs/prices.py", "a + b", "a - b")
    plan(scratch, "- 📋 Add\n  Checks: test\n")
    assert update(scratch, "1")["reason"].endswith("test in jobs failed.")
    made = scratch.call("create_plan", title="T", cwd="api", steps=[{"title": "Add", "checks": ["test"]}])
    assert update(scratch, "1", planId=made["planId"])["accepted"]


@pytest.mark.slow
@pytest.mark.anyio
async def test_slow_checks_go_on_behind_the_call_and_an_edit_meanwhile_is_noticed(scratch):
    waits = "import os, time\ndef test_wait():\n    while not os.path.exists('go'):\n        time.sleep(.1)\n"
    plan(scratch.write(PROJECT | {"tests/test_wait.py": waits}), "- 📋 Add\n  Checks: test\n")
    async with connect(scratch) as client:
        running = await call(client, "update_step", planId="p", step="1", status="done", waitSeconds=0)
        assert running["state"] == "running"
        assert "accepted" not in running
        eventually(lambda: scratch.call("get_run", runId=running["runId"])["steps"])
        scratch.replace(NAME, "- 📋 Add", "- 📋 Inserted\n- 📋 Add")
        scratch.write({"go": ""})
        result = (await call(client, "get_run", runId=running["runId"], waitSeconds=120))["result"]
    assert result["accepted"] is False
    assert result["qa"][0]["status"] == "passed"
    assert marks(scratch) == "📋📋"
    assert "is now step 2" in result["reason"]
