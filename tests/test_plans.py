import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hexacore.memory.plans.orchestrated import create_plan, load_plan
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import OrchestrateRequest

HAZARDS = [
    "---",
    "- ✅ audit",
    "```",
    "\n",
    "\r\n",
    "# x",
    "checkpoint: x",
    "<<<<<<< ",
    ": ",
    "'",
    "1e3",
    "\x85",
    "\u2028",
]


def new_plan(scratch, description="Orders"):
    request = OrchestrateRequest(
        description=description, target_stack="python", target_dir=".", slices=["no"], qa_checks=["test"]
    )
    plan = create_plan(scratch.context().workspace, request, "1234567890e1")
    plan.restart(["rules", "audit"], set())
    return plan


@settings(deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(HAZARDS) | st.text(max_size=5), max_size=8).map("".join))
def test_a_description_stays_text(scratch, description):
    plan = new_plan(scratch, description)
    plan.mark("rules", "done", "Fine.")
    loaded = load_plan(plan.workspace, plan.id)
    assert loaded.request == plan.request
    assert loaded.checkpoint_id == "1234567890e1"
    assert loaded.done_steps == {"rules"}


def test_a_persons_edits_survive_the_next_save(scratch):
    plan = new_plan(scratch)
    name = f".hexagen/plans/{plan.id}.md"
    edited = scratch.read(name).replace("- 📋 rules", "* [x] rules\n  My note") + "\n```\n- ✅ audit\n```\n"
    scratch.write({name: edited.replace("\n", "\r\n").encode("utf-8-sig")})
    before = scratch.read(name)
    assert load_plan(plan.workspace, plan.id).done_steps == {"rules"}
    plan.mark("audit", "blocked", "1 new error.\nA program's output")
    assert scratch.read(name) == before.replace("- 📋 audit\r\n", "- 🔴 audit\r\n  Summary: 1 new error.\r\n")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format: 1", "format: 2", "newer HexaCore"),
        ("- 📋 rules", "<<<<<<< HEAD\n- 📋 rules", "merge conflict"),
        ("targetDir: .", "targetDir: ..", "outside the workspace"),
        ("overwrite: false", "overwrite: maybe", r"\.md:13: request\.overwrite"),
    ],
)
def test_a_damaged_plan_is_refused_and_left_alone(scratch, old, new, cause):
    plan = new_plan(scratch)
    name = f".hexagen/plans/{plan.id}.md"
    scratch.replace(name, old, new)
    damaged = scratch.read(name)
    with pytest.raises(HexaCoreError, match=cause):
        scratch.call("resume_plan", planId=plan.id)
    assert scratch.read(name) == damaged
