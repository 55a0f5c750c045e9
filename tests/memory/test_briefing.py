import json
import re

import pytest

from hexacore.memory.maintenance import save_report
from hexacore.models.maintenance import MaintenanceReport, StoreReport
from hexacore.setup.briefing import tokens
from tests.memory.support import PYTHON, SECRET, as_windows_saves, decide, everything, ran
from tests.support.mcp import call, connect

THEN = "2025-03-01T10:00:00.000Z"
NODE_STATE = {
    "metadata": {"projectName": "shop", "activeStacks": ["python"], "version": "2.0.0"},
    "plans": [
        {
            "id": "plan-1a2b",
            "description": "Sell things",
            "stack": "python",
            "slices": ["orders"],
            "qaChecks": ["test"],
            "status": "in_progress",
            "steps": [
                {"id": "s1", "kind": "rag", "title": "Read the rules", "status": "completed"},
                {
                    "id": "s2",
                    "kind": "scaffold",
                    "title": "Add orders",
                    "sliceName": "orders",
                    "status": "pending",
                },
                {"id": "s3", "kind": "qa", "title": "Run the tests", "status": "pending"},
            ],
            "createdAt": THEN,
            "updatedAt": THEN,
        }
    ],
    "decisions": [
        {"id": f"ADR-000{n}", "number": n, "title": title, "status": "accepted", "file": file, "date": THEN}
        for n, title, file in [
            (1, "Use Redis", "docs/adr/0001-use-redis.md"),
            (2, "Lost", "docs/adr/0002-x.md"),
        ]
    ],
    "handoffs": [
        {
            "id": "h1",
            "summary": "Old note",
            "nextSteps": ["Add orders"],
            "openQuestions": [],
            "createdAt": THEN,
        },
        {"summary": 3},
    ],
    "qaHistory": [
        {"stack": "python", "check": "test", "status": "failed", "failed": 2, "total": 9, "at": THEN}
    ],
}


def headings(briefing):
    return re.findall(r"(?m)^## ([^(\n]*\w)", briefing)


def test_the_briefing_opens_with_the_user_and_changes_no_file(scratch, own_home):
    scratch.write(PYTHON).git("init", "-q")
    untouched = everything(scratch.root)
    assert scratch.cli("state").json["workspace"]["stacks"] == [{"stack": "python", "dir": "."}]
    assert everything(scratch.root) == untouched

    (own_home / "profile.json").write_text(json.dumps({"usage": {"stacks": {"python": 5}}}))
    scratch.call("remember_preference", text="Answer in Spanish")
    plan = scratch.call("create_plan", title="Refunds", steps=["Design", "Build"])["planId"]
    scratch.call("update_step", planId=plan, step="1", status="done")
    finished = scratch.call("create_plan", title="Finished", steps=["Only"])["planId"]
    scratch.call("update_step", planId=finished, step="1", status="done")
    ran(scratch, "passed")
    decide(scratch, "Use PostgreSQL")
    scratch.call("record_handoff", summary="Half way", nextSteps=["Build"], openQuestions=["Which tax?"])
    scratch.call("record_lesson", title="Freeze the clock", problem="Dates drift", solution="Inject it")
    entity = "type: project\nuid: abc12345\nid: P-001\ntitle: Launch\nstatus: active\ndue_date: 2020-01-01\n"
    finding = {"id": "f1", "kind": "test_removed", "file": "test_a.py", "line": 1, "message": "Gone"}
    acknowledged = finding | {"format": 1, "reason": "The feature went", "createdAt": THEN}
    scratch.write({".hexagen/registry/projects/proj-abc12345.yml": entity})
    scratch.write({".hexagen/acknowledgements/a.json": json.dumps(acknowledged)})
    shelves = [
        StoreReport(root=root, status="done", summary=summary)
        for root, summary in [("/elsewhere", "9 weak"), (str(scratch.root), "2 lessons, 1 stale")]
    ]
    save_report(MaintenanceReport(at=THEN, workspaces=shelves, library=None, problems=[]))
    before = everything(scratch.root)
    session = scratch.call("resume_session")
    assert everything(scratch.root) == before
    assert headings(session["briefing"])[:8] == [
        *("The user's preferences", "The user's habits", "Stacks", "Unfinished plans", "Last checks"),
        *("Recent decisions", "Last handoff", "Recent checkpoints"),
    ]
    for text in [
        *("Answer in Spanish", "python 5 of 5 uses", f"1 of 2 done, next: 2 Build (hexecute {plan})"),
        *("the code has changed since", "ADR-0001 Use PostgreSQL (accepted)", "Open question: Which tax?"),
        *("Freeze the clock", "test_removed in test_a.py: The feature went", "P-001 Launch, due 2020-01-01"),
        "## Maintenance\n- Maintenance ran on 2025-03-01: 2 lessons, 1 stale.\n",
    ]:
        assert text in session["briefing"]
    assert "Finished" not in session["briefing"]
    assert session["damaged"] == []


def test_a_fix_without_a_lesson_is_shown(scratch):
    scratch.write(
        PYTHON | {"a.py": "A = 1\n", "test_a.py": "from a import A\ndef test_a():\n    assert A == 22\n"}
    )
    scratch.call("run_quality_assurance")
    scratch.replace("a.py", "1", "22")
    scratch.call("run_quality_assurance")
    session = scratch.call("resume_session")
    [episode] = session["learning"]["unlearnedEpisodes"]
    assert f"{episode['id']}: python test" in session["briefing"]


@pytest.mark.parametrize("words", ["long words of prose ", "数据库迁移🙂", "9f 3a,7c;"])
def test_it_stays_short_however_long_the_history(scratch, words):
    text = words * (900 // len(words))
    for number in range(30):
        scratch.call("remember_preference", text=f"{number} {text}")
        scratch.call("create_plan", title=text[:400], steps=[text[:400]])
        ran(scratch, "failed", dir=f"{number}{text[:200]}")
        scratch.write({f"docs/adr/{number + 1}-x.md": f"# {text}\n", f".hexagen/history/{number}.json": "{"})
    scratch.call("record_handoff", summary=text * 20, nextSteps=[text] * 50, openQuestions=[text] * 50)
    session = scratch.call("resume_session")
    assert tokens(session["briefing"]) < 2_000
    assert len(session["briefing"].encode()) < 6_000
    assert len(headings(session["briefing"])) == 7
    assert session["briefing"].count(" more\n") == 6
    assert len(session["plans"]) == 10
    assert session["counts"]["plans"] == 30
    assert len(json.dumps(session | {"profile": None}, ensure_ascii=False)) < 45_000


def test_a_bad_setting_or_a_pasted_secret_does_not_spoil_it(scratch, own_home):
    assert scratch.call("resume_session")["autoFixAvailable"] is False
    (own_home / "config.yaml").write_text("model: {name: local}\n")
    assert scratch.call("resume_session")["autoFixAvailable"] is True
    (own_home / "config.yaml").write_text("model: [\n")
    file = scratch.call("record_handoff", summary="Push with KEY")["file"]
    scratch.write({".hexagen/stacks.yaml": "stacks: [\n"}).replace(file, "KEY", SECRET)
    session = scratch.call("resume_session")
    assert [name for name in ("stacks.yaml", "config.yaml") if name not in str(session["damaged"])] == []
    assert session["handoff"]["summary"] == "Push with ***"


@pytest.mark.engine
def test_what_the_node_hexacore_stored_is_shown_and_its_plan_is_resumed(scratch):
    state = as_windows_saves(json.dumps(NODE_STATE, indent=2))
    scratch.write({".hexagen/state.json": state, "docs/adr/0001-use-redis.md": "# ADR-0001: Use Redis\n"})
    session = scratch.call("resume_session")
    for text in [
        *("Sell things: 1 of 3 done", "(resume_plan plan-1a2b)", "test failed (2 of 9) on 2025-03-01"),
        *("ADR-0001 Use Redis (accepted)", "ADR-0002 Lost (accepted; its file is gone)", "Old note"),
        "1 of its handoffs could not be read",
    ]:
        assert text in session["briefing"]
    assert scratch.cli("resume", "plan-1a2b").json["success"]
    scratch.call("record_handoff", summary="New note")
    session = scratch.call("resume_session")
    assert session["plans"] == []
    assert session["handoff"]["summary"] == "New note"
    assert [check["status"] for check in session["lastChecks"]] == ["passed"]
    assert decide(scratch, "Next")["number"] == 3
    assert (scratch.root / ".hexagen/state.json").read_bytes() == state


@pytest.mark.slow
@pytest.mark.anyio
async def test_prompts_and_resources_through_the_server(scratch):
    rule = "# Casa\n\n## Reembolsos\n\nUn reembolso nunca supera el total.\n"
    scratch.write(PYTHON | {".hexagen/rules/equipo/mi casa.md": rule})
    scratch.call("remember_preference", text="Keep commits small")
    decide(scratch, "Refund through the ledger")
    scratch.call(
        "define_contract", sliceName="refunds", operations=[{"method": "GET", "path": "/r", "summary": "s"}]
    )
    ran(scratch, "failed")
    before = everything(scratch.root)

    async def sample(_context, _params):
        raise AssertionError("The briefing asks no model.")

    async with connect(scratch, sampling_callback=sample) as client:

        async def prompt(name, **arguments):
            return (await client.get_prompt(name, arguments)).messages[0].content.text

        async def read(uri):
            return (await client.read_resource(uri)).contents[0].text

        session = await call(client, "resume_session")
        assert session["autoFixAvailable"] is True
        # Only a tool call can ask the client's model.
        fixing = "\n## Fixing\n- auto_fix can ask a model for patches.\n"
        assert await read("hexacore://session/briefing") + fixing == session["briefing"]
        uris = [str(resource.uri) for resource in (await client.list_resources()).resources]
        documents = [await read(uri) for uri in uris if "//knowledge/" in uri]
        assert len(documents) == 16
        assert documents[0] == rule

        design = await prompt("design_feature", requirement="Partial refunds {x}")
        order = ["Partial refunds {x}", "**Slices", "define_contract", "record_decision", "create_plan"]
        assert sorted(order, key=design.index) == order
        implement = await prompt("implement_slice", slice="refunds", behaviour="Refuse a second refund")
        assert "contracts/refunds.openapi.yaml" in implement
        assert all("Refund through the ledger" in text for text in (design, implement))
        for text in (design, implement, await prompt("fix_failing_checks", stack="python")):
            for part in ("nunca supera", "(python.md)", "Keep commits small", "python: test failed"):
                assert part in text
            assert "(go.md)" not in text
    assert everything(scratch.root) == before
