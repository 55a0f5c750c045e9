"""Auto-fix as a flow: sampling over real stdio in both protocol eras, and what the engine shows."""

import json
from itertools import pairwise

import anyio
import pytest
from mcp import MCPError, types

from tests.fix.support import BREAK_LABEL, FIX, PRICING, as_edits, configure, reply
from tests.support.engine import flow_run_id
from tests.support.mcp import call, connect
from tests.support.workspace import eventually

pytestmark = [
    pytest.mark.engine,
    pytest.mark.anyio,
    pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning"),
]


class ScriptedModel:
    def __init__(self):
        self.script, self.prompts = [], []

    async def __call__(self, _context, params):
        self.prompts.append(params.messages[0].content.text)
        if (step := self.script.pop(0)) == "refuse":
            return types.ErrorData(code=-1, message="The user said no.")
        if step == "silence":
            await anyio.sleep(4)
        return types.CreateMessageResult(
            role="assistant", model="scripted", content=types.TextContent(text=step)
        )


def summary(result, attempts="attempts"):
    return [(attempt["fixer"], attempt["outcome"]) for attempt in result[attempts]]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_sampling(shop, own_home, engine, mode):
    model, before = ScriptedModel(), shop.tree()
    async with connect(shop, mode=mode, sampling_callback=model) as client:
        model.script = [reply(("tests/test_cart.py", "90", "110")), reply(FIX, BREAK_LABEL), reply(FIX)]
        result = await call(client, "auto_fix", waitSeconds=600)
        assert result["status"] == "fixed"
        assert result["success"] is True
        assert result["state"] == "completed"
        assert summary(result) == [
            ("sampling", "rejected"),
            ("sampling", "rolled_back"),
            ("sampling", "kept"),
        ]
        assert "Newly failing: tests/test_cart.py::test_label" in model.prompts[2]
        # The attempt that was rolled back made the test pass too, and is no episode.
        assert [episode["changedFiles"] for episode in result["learning"]["resolved"]] == [[PRICING]]
        assert_the_engine_shows_each_attempt(engine, result)
        assert (await call(client, "auto_fix", waitSeconds=600))["status"] == "already_green"
        await call(client, "rollback_changes", checkpointId=result["checkpointId"])
        assert shop.tree() == before

        configure(shop, replyTimeout=2)
        for trouble, reason in (
            ("refuse", "said no" if mode == "legacy" else "no answer"),
            ("silence", "no answer"),
        ):
            model.script = [trouble]
            result = await ended(client, shop)
            assert result["status"] == "needs_patch"
            assert summary(result) == [("sampling", "rejected")]
            assert reason in result["attempts"][0]["reason"]
            assert PRICING in result["brief"]
            assert shop.tree() == before

        # The call has long answered `running`, and another server's get_run carries the question.
        configure(shop)
        started, other = await call(client, "auto_fix", waitSeconds=0), ScriptedModel()
        other.script = [reply(FIX)]
        async with connect(shop, mode=mode, sampling_callback=other) as second:
            run = await call(second, "get_run", runId=started["runId"], waitSeconds=600)
        assert started["state"] == "running"
        assert run["result"]["status"] == "fixed"
        assert len(other.prompts) == 1


async def ended(client, shop):
    """In the newer protocol a refusal ends the call on the client's side, and the run goes on."""
    try:
        return await call(client, "auto_fix", waitSeconds=600)
    except MCPError:
        newest = shop.call("get_run")["runs"][0]["runId"]
        return (await call(client, "get_run", runId=newest, waitSeconds=600))["result"]


def assert_the_engine_shows_each_attempt(engine, result):
    order = [
        "qa:before",
        "patch:1-sampling",
        "patch:2-sampling",
        "qa:2",
        "rollback:2",
        "patch:3-sampling",
        "qa:3",
    ]
    assert [step["name"] for step in result["steps"]] == order
    tasks = engine.tasks(result, len(order))
    assert [tasks[name]["state_type"][0] for name in order] == list("CFCFCCC")
    for earlier, later in pairwise(order):
        assert [needed["id"] for needed in tasks[later]["task_inputs"]["wait_for"]] == [tasks[earlier]["id"]]
    wanted = {"flow_run_id": {"any_": [flow_run_id(result)]}, "key": {"any_": ["diff"]}}
    diffs = [artifact["data"] for artifact in engine.api("/artifacts/filter", {"artifacts": wanted})]
    assert len(diffs) == 3
    assert (
        sum("+    return cents - cents // 10" in diff and diff.startswith("```diff") for diff in diffs) == 2
    )
    assert engine.flow_run(result)["state_type"] == "COMPLETED"


async def test_orchestrate_runs_it_as_a_subflow(shop, own_home, engine):
    after = {"task": "command", "run": ["python", "-c", "open('after.txt', 'w')"], "needs": ["qa"]}
    settings = {"stacks": {"python": {"pipelines": {"orchestrate": {"after": after}}}}}
    before = shop.write({".hexagen/stacks.yaml": json.dumps(settings)}).tree()
    model = ScriptedModel()
    async with connect(shop, sampling_callback=model) as client:
        request = {"description": "Orders", "sliceName": "orders", "waitSeconds": 600}
        red = await call(client, "orchestrate_task", autoFix=False, **request)
        states = {step["name"]: step["state"] for step in red["steps"]}
        assert red["success"] is False
        assert states["auto_fix"] == "skipped"
        assert states["after"] == "skipped"
        assert model.prompts == []
        assert "fixStatus" not in red
        assert red["qaAttempts"] == []

        model.script = [reply(FIX)]
        result = await call(client, "resume_plan", planId=red["planId"], autoFix=True, waitSeconds=600)
        assert result["success"] is True, result
        assert result["state"] == "completed", result
        assert result["fixStatus"] == "fixed", result
        assert summary(result, "qaAttempts") == [("sampling", "kept")]
        assert result["qa"][0]["status"] == "passed"
        assert (shop.root / "after.txt").exists()
        [episode] = result["learning"]["resolved"]
        assert episode["changedFiles"] == [PRICING]
        assert episode["failures"][0]["file"] == "tests/test_cart.py"
        assert any(episode["id"] in action for action in result["nextActions"])
        assert "🔴" not in shop.read(f".hexagen/plans/{red['planId']}.md")
        parent = {"flow_runs": {"parent_flow_run_id": {"any_": [flow_run_id(result)]}}}
        [subflow] = eventually(lambda: engine.api("/flow_runs/filter", parent))
        assert subflow["name"] == "python: fix test"
        assert subflow["state_type"] == "COMPLETED"
        assert engine.flow_run(result)["state_type"] == "COMPLETED"
        await call(client, "rollback_changes", checkpointId=result["checkpointId"])
        assert shop.tree() == before


def test_without_a_model_the_agent_gets_a_brief_and_answers_it(shop, own_home):
    output = shop.cli("fix")
    assert output.code == 2
    assert output.json["status"] == "needs_patch"
    assert output.json["state"] == "failed"
    assert "cents + cents // 10" in output.json["brief"]
    assert "apply_patch" in output.json["nextActions"][0]
    assert shop.call("apply_patch", edits=as_edits(FIX))["success"]
