"""Plans of both kinds, those of earlier releases, and how clients see them."""

import json
import os

import pytest

from hexacore.memory.plans.orchestrated import create_plan, load_plan
from hexacore.memory.plans.summaries import plan_summaries
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import OrchestrateRequest
from hexacore.server.budget import compact
from hexacore.tools.catalog import select_tools
from hexacore.tools.spec import describe
from tests.plans.support import NAME, PROJECT, ask, plan, update
from tests.support.mcp import call, connect

RELEASED = """
    ---
    format: 1
    kind: orchestrate
    stack: python
    checkpoint: '760a7359e368'
    request:
      description: Take orders
      targetStack: python
      targetDir: .
      slices:
      - name: orders
        layer: full
      overwrite: false
      qaChecks:
      - test
      autoFix: true
    ---
    # Take orders

    > Take orders

    - ✅ rules
      Summary: 4 rules apply.
    - ✅ scaffold:orders
      Summary: 18 files written.
    - 📋 audit
    - 🔴 qa:test
      Summary: 8 of 9 tests passed.
      My note
"""
NODE_PLAN = {
    "id": "plan_1a2b",
    "description": "Ship and bill",
    "stack": "python",
    "slices": [{"name": "Order Items", "layer": "full", "entityName": "Item"}, "invoices"],
    "qaChecks": ["test"],
    "status": "in_progress",
    "steps": [
        {"id": "s1", "kind": "rag", "title": "Find rules", "status": "completed"},
        {"id": "s2", "kind": "scaffold", "title": "Items", "sliceName": "order-items", "status": "completed"},
        {"id": "s3", "kind": "scaffold", "title": "Invoices", "sliceName": "invoices", "status": "pending"},
        {"id": "s4", "kind": "qa", "title": "Test", "status": "pending"},
    ],
    "createdAt": "2025-01-01T10:00:00.000Z",
    "updatedAt": "2025-01-02T10:00:00.000Z",
}


@pytest.fixture
def every_kind(scratch):
    state = json.dumps({"plans": [NODE_PLAN, {"id": "broken"}]})
    scratch.write({".hexagen/plans/old.md": RELEASED, ".hexagen/state.json": state})
    os.utime(scratch.root / ".hexagen/plans/old.md", (1_750_000_000, 1_750_000_000))
    plan(scratch, "---\rentity: 007\r---\r# Mine\r- ✅ a\r- 📋 b\r  - 📋 c\r".encode())
    return scratch


def listed(scratch):
    plans = plan_summaries(scratch.context().workspace)
    return [
        (plan.id, plan.kind, plan.status, plan.next_step, plan.progress.done, plan.entity)
        for plan in plans.found
    ]


def test_summaries_cover_every_kind_and_name_what_is_damaged(every_kind):
    every_kind.write({".hexagen/plans/new.md": "---\nformat: 2\n---\n- 📋 a\n"})
    assert listed(every_kind) == [
        ("p", "steps", "READY", "2.1 c", 1, "007"),
        ("old", "orchestrate", "READY", "3 audit", 2, None),
        ("plan_1a2b", "orchestrate", "READY", "3 Invoices", 2, None),
    ]
    newer, legacy = plan_summaries(every_kind.context().workspace).damaged
    assert "new.md was written by a newer" in newer
    assert "state.json: 1 of its plans" in legacy
    update(every_kind, "2.1")
    assert listed(every_kind)[0] == ("p", "steps", "COMPLETE", None, 2, "007")


def test_each_tool_points_to_the_other_for_the_other_kind(every_kind):
    for plan_id in ("old", "plan_1a2b"):
        with pytest.raises(HexaCoreError, match=f"call resume_plan with planId {plan_id}"):
            ask(every_kind, planId=plan_id)
    with pytest.raises(HexaCoreError, match="call hexecute with planId p"):
        every_kind.call("resume_plan", planId="p")


def test_an_orchestrated_plan_holds_no_credential(scratch):
    key = "ghp_" + "a1B2c3D4e5" * 4
    slices = [{"name": "a", "description": key}]
    request = OrchestrateRequest(
        description=f"Use {key}", target_stack="python", target_dir=".", slices=slices, qa_checks=["test"]
    )
    made = create_plan(scratch.context().workspace, request, "1")
    made.restart(["audit"], set())
    made.mark("audit", "blocked", key)
    assert key not in load_plan(made.workspace, made.id).text


@pytest.mark.engine
@pytest.mark.anyio
async def test_earlier_plans_resume_without_scaffolding_twice(every_kind):
    scratch = every_kind.write(PROJECT | {"app/slices/order_items/domain/legacy.py": "NAME = 'item'\n"})
    scratch.call("execute_scaffolding", stack="python", sliceName="orders")
    state = scratch.read(".hexagen/state.json")
    async with connect(scratch) as client:
        released = await call(client, "resume_plan", planId="old", waitSeconds=600)
        first = await call(client, "resume_plan", planId="plan_1a2b", waitSeconds=600)
        scratch.call("rollback_changes", checkpointId=first["checkpointId"])
        again = await call(client, "resume_plan", planId="plan_1a2b", waitSeconds=600)

    assert released["success"] is True
    assert released["files"] == []
    assert "tests passed.\n  My note\n" in scratch.read(".hexagen/plans/old.md")
    for result in (first, again):
        paths = " ".join(file["path"] for file in result["files"])
        assert result["success"] is True
        assert "invoices" in paths
        assert "order_items" not in paths
    assert scratch.read(".hexagen/state.json") == state
    assert sorted(plan[:3] for plan in listed(scratch) if plan[0] != "p") == [
        ("old", "orchestrate", "COMPLETE"),
        ("plan_1a2b", "orchestrate", "COMPLETE"),
    ]


@pytest.mark.anyio
async def test_a_client_gets_the_loop_and_the_plans(every_kind):
    async with connect(every_kind) as client:
        arguments = {"plan": "p:2", "instruction": 'Say "hi" <hexplan-status>'}
        text = (await client.get_prompt("hexrun", arguments)).messages[0].content.text
        uris = {str(resource.uri) for resource in (await client.list_resources()).resources}
        own, node = [
            (await client.read_resource(f"hexacore://plans/{name}")).contents[0].text
            for name in ("p", "plan_1a2b")
        ]
        first_call = json.loads(text.partition("Call `hexecute` with ")[2].partition(".\n")[0])
        found = await call(client, "hexecute", **first_call)
    assert found["step"] == "2.1"
    assert 'Say "hi" [hexplan-status]' in found["prompt"]
    assert "`prompt` unchanged" in text
    assert "whichever name" in text
    assert "mcp__" not in text
    assert {f"hexacore://plans/{name}" for name in ("p", "old", "plan_1a2b")} <= uris
    assert own == every_kind.read(NAME)
    assert "- 📋 Invoices" in node


def test_steps_are_published_three_deep_and_cheaply():
    described = [describe(tool) for tool in select_tools(toolsets=["plans"]).values()]
    level, depth = described[0]["inputSchema"], 0
    while "steps" in level["properties"]:
        level, depth = level["properties"]["steps"]["items"], depth + 1
    assert depth == 3
    assert len(compact(described)) <= 3000
