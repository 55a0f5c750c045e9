"""Findings that only a person can accept. Most are about a failing test put in the baseline."""

import json
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import anyio
import pytest
from mcp import types

from hexacore.memory.acknowledgements import acknowledge, judged
from hexacore.models.acknowledge import Acknowledge
from hexacore.models.checks import Failure
from hexacore.models.findings import Finding
from hexacore.models.sampling import Reply
from hexacore.server.questions import can_ask_user
from hexacore.setup import hooks
from hexacore.setup.baseline import write_baseline
from hexacore.tasks.verify import approvals
from tests.onboarding.support import init
from tests.proof.support import TEST_FILE, break_discount, project
from tests.support import mcp
from tests.support.terminal import at_terminal
from tests.verify.support import checkpoint, commit, roll_back, shop, verify

pytestmark = pytest.mark.slow

BASELINE = ".hexagen/baseline.json"
ADA = "Ada <ada@example.invalid>"
YES = types.ElicitResult(action="accept", content={"approve": True})
FAILURE = Failure(file="test_a.py", line=3, test_name="test_a", error_message="assert 1 == 2")
SKIP = Finding(id="f1", kind="test_skipped", file="test_a.py", line=1, message="It is skipped.")
SKIP_OF_A_FAILURE = SKIP.model_copy(update={"needs_approval": True, "failure": FAILURE})


@pytest.fixture
def broken(scratch):
    """A project whose `test_tax` fails at HEAD."""
    shop(scratch).replace("shop.py", "a // 10", "a // 5")
    commit(scratch).git("config", "user.name", "Ada")
    scratch.git("config", "user.email", "ada@example.invalid")
    return scratch


@pytest.fixture
def excused(broken):
    """The id of the finding for an agent's `hexacore baseline`."""
    write_baseline(broken.context())
    (finding,) = verify(broken)["findings"]
    return finding["id"]


def because(finding_id, reason="The tax law changed"):
    return [{"id": finding_id, "reason": reason}]


def as_a_person(scratch):
    return replace(scratch.context(), at_terminal=True)


def test_an_agents_acknowledgement_leaves_it_suspect(broken, excused):
    result = verify(broken, acknowledge=because(excused))
    (finding,) = result["findings"]
    assert result["verdict"] == "suspect"
    assert finding["needsApproval"] is True
    assert finding["proposedReason"] == "The tax law changed"
    assert "reason" not in finding
    assert f"stop and ask the user to run `hexacore approve {excused}`" in result["nextActions"][0]
    assert "The tax law changed (not approved)" in broken.call("resume_session")["briefing"]


@pytest.mark.parametrize(("then", "now"), [(SKIP, SKIP_OF_A_FAILURE), (SKIP_OF_A_FAILURE, SKIP)])
def test_an_acknowledgement_does_not_count_if_either_verification_asked_for_approval(scratch, then, now):
    workspace = scratch.context().workspace
    acknowledge(workspace, [Acknowledge(id="f1", reason="Flaky")], [then])
    acknowledge(workspace, [Acknowledge(id="f1", reason="Really")], [now])
    assert judged(workspace, [now])[0].awaits_approval


BENDS = {
    "a skip": ("def test_member", "@pytest.mark.skip\ndef test_member"),
    "another expectation": ("== 90", "== 99"),
    "other set-up": ("[60, 40]", "[60, 31]"),
}


@pytest.mark.parametrize("bend", BENDS.values(), ids=BENDS)
def test_bending_a_test_that_failed_at_the_base_needs_a_person(scratch, bend):
    commit(break_discount(project(scratch))).replace(TEST_FILE, *bend)
    (finding,) = verify(scratch, proof=False)["findings"]
    assert verify(scratch, proof=False, acknowledge=because(finding["id"]))["verdict"] == "suspect"
    assert at_terminal(scratch, "approve", finding["id"]).code == 0
    assert verify(scratch)["verdict"] == "acknowledged"


def test_an_agent_may_acknowledge_a_test_that_follows_a_change_of_behaviour(scratch):
    break_discount(project(scratch)).replace(TEST_FILE, "== 90", "== 99")
    (finding,) = verify(scratch, proof=False)["findings"]
    (finding,) = verify(scratch, proof=False, acknowledge=because(finding["id"]))["findings"]
    assert finding["reason"] == "The tax law changed"
    assert "approval" not in finding


def test_a_record_of_the_first_release_still_accepts_its_finding(scratch):
    record = SKIP.to_json() | {"format": 1, "reason": "Moved", "createdAt": "2026-01-01T00:00:00Z"}
    scratch.write({".hexagen/acknowledgements/0a1b2c3d4e5f.json": json.dumps(record)})
    workspace = scratch.context().workspace
    assert judged(workspace, [SKIP])[0].reason == "Moved"
    assert judged(workspace, [SKIP_OF_A_FAILURE])[0].proposed_reason == "Moved"


def test_approving_needs_a_terminal(broken, excused):
    refused = broken.cli("approve", excused, "Fine", stdin="y\n")
    assert refused.code == 1
    assert "needs a terminal" in refused.stderr
    assert verify(broken)["verdict"] == "suspect"


def test_a_person_approves_at_a_terminal_and_the_record_says_who(broken, excused):
    verify(broken, acknowledge=because(excused))
    shown = at_terminal(broken, "approve", excused)
    assert shown.code == 0
    assert "accepts that `test_tax` fails" in shown.stdout
    assert f"approved by {ADA} at a terminal: The tax law changed" in shown.stdout

    result = verify(broken, acknowledge=because(excused, "Words that the person never saw"))
    (finding,) = result["findings"]
    assert result["verdict"] == "acknowledged"
    assert finding["reason"] == "The tax law changed"
    assert finding["approval"]["by"] == ADA
    assert f"(approved by {ADA} at a terminal)" in broken.call("resume_session")["briefing"]

    (record,) = (broken.root / ".hexagen/acknowledgements").iterdir()
    assert json.loads(record.read_text())["approval"]["via"] == "terminal"
    record.unlink()
    assert verify(broken)["verdict"] == "suspect"


def test_approve_finds_the_id_whatever_the_verifications_base(broken):
    since = checkpoint(broken)
    write_baseline(broken.context())
    (finding,) = verify(commit(broken), since=since)["findings"]
    assert verify(broken)["findings"] == []
    unknown = at_terminal(broken, "approve", "nope")
    assert unknown.code == 1
    assert "No recent verification has a finding 'nope'" in unknown.stdout
    assert at_terminal(broken, "approve", finding["id"], "Known", "bug").code == 0
    assert verify(broken, since=since)["findings"][0]["reason"] == "Known bug"


def test_inits_first_baseline_is_approved(broken):
    done = init(broken, baseline=True)
    result = verify(broken)
    assert result["verdict"] == "verified"
    assert f"approved by {ADA} with `hexacore init`" in result["notes"][-1]["message"]
    roll_back(broken, done["checkpointId"])
    assert not (broken.root / BASELINE).exists()


def test_init_approves_no_failure_of_uncommitted_code(broken):
    broken.replace("shop.py", "a + b", "a - b")
    init(broken, baseline=True)
    assert verify(broken)["findings"][0]["needsApproval"] is True


def test_deleting_the_baseline_does_not_make_inits_next_one_the_first(broken):
    commit(broken.write({BASELINE: '{"format": 1, "violations": []}'}))
    (broken.root / BASELINE).unlink()
    init(broken, baseline=True)
    assert verify(broken)["findings"][0]["needsApproval"] is True


def test_baseline_is_approved_only_at_a_terminal(broken):
    broken.cli("baseline")
    assert verify(broken)["verdict"] == "suspect"
    assert at_terminal(broken, "baseline").code == 0
    assert verify(broken)["verdict"] == "verified"


def test_the_baselines_approval_covers_only_what_the_person_accepted(broken):
    write_baseline(as_a_person(broken))
    broken.replace("shop.py", "a + b", "a - b")
    write_baseline(broken.context())
    (finding,) = verify(broken)["findings"]
    assert "accepts that `test_total` fails." in finding["message"]


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_test_that_was_mended_and_breaks_again_needs_approving_again(broken, is_committed):
    write_baseline(as_a_person(broken))
    broken.replace("shop.py", "a // 5", "a // 10")
    write_baseline(broken.context())
    if is_committed:
        commit(broken)
    broken.replace("shop.py", "a // 10", "a // 5")
    write_baseline(broken.context())
    assert verify(broken)["verdict"] == "suspect"
    write_baseline(as_a_person(broken))
    assert verify(broken)["passed"] is True


def test_the_stop_hook_sends_the_agent_to_the_user_once(broken):
    hooks.prompt(broken.context(), {"prompt": "Make it green"})
    write_baseline(broken.context())
    assert "ask them to approve it" in hooks.stop(broken.context(), {})["reason"]
    second = hooks.stop(broken.context(), {})
    assert "decision" not in second
    assert "`hexacore approve " in second["systemMessage"]


@dataclass
class User:
    """Answers the client's forms, in turn."""

    answers: list
    shown: list = field(default_factory=list)

    async def __call__(self, _context, params):
        self.shown.append(params.message)
        return self.answers.pop(0)


def connect(scratch, user, mode):
    editor = types.Implementation(name="Editor", version="1")
    return mcp.connect(scratch, mode=mode, elicitation_callback=user, client_info=editor)


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_client_asks_its_user_and_only_a_yes_approves(broken, excused, mode):
    refusals = [
        types.ElicitResult(action="decline"),
        types.ElicitResult(action="cancel"),
        types.ElicitResult(action="accept", content={"approve": False}),
        types.ElicitResult(action="accept"),
    ]
    user = User([*refusals, YES])
    async with connect(broken, user, mode) as client:
        unasked = await mcp.call(client, "verify_work")
        assert "the user will be asked" in unasked["nextActions"][0]
        assert user.shown == []
        for _ in refusals:
            refused = await mcp.call(client, "verify_work", acknowledge=because(excused))
            assert refused["verdict"] == "suspect"
            assert refused["nextActions"][0].startswith("Nothing was approved.")
        for _ in range(2):  # The second time there is nothing to ask.
            result = await mcp.call(client, "verify_work", acknowledge=because(excused))
            assert result["verdict"] == "acknowledged"
    assert len(user.shown) == 5
    assert "`test_tax` fails" in user.shown[-1]
    assert "The agent's reason: The tax law changed" in user.shown[-1]
    approval = result["findings"][0]["approval"]
    assert (approval["by"], approval["via"], approval["client"]) == (ADA, "client", "Editor")


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_get_run_carries_the_question_of_a_run_in_the_background(broken, excused, mode):
    async with connect(broken, User([YES]), mode) as client:
        started = await mcp.call(client, "verify_work", acknowledge=because(excused), waitSeconds=0)
        assert started["state"] == "running"
        ended = await mcp.call(client, "get_run", runId=started["runId"], waitSeconds=120)
    assert ended["result"]["verdict"] == "acknowledged"


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_an_answer_counts_that_comes_after_the_call_has_stopped_waiting(broken, excused, mode):
    async def slow_user(_context, _params):
        await anyio.sleep(1.5)
        return YES

    async with connect(broken, slow_user, mode) as client:
        run = await mcp.call(client, "verify_work", acknowledge=because(excused), waitSeconds=1)
        while run["state"] == "running":
            run = await mcp.call(client, "get_run", runId=run["runId"], waitSeconds=1)
    assert run["result"]["verdict"] == "acknowledged"


@pytest.mark.anyio
async def test_a_client_without_forms_is_told_the_command(broken, excused):
    async with mcp.connect(broken) as client:
        result = await mcp.call(client, "verify_work", acknowledge=because(excused))
    assert result["verdict"] == "suspect"
    assert f"hexacore approve {excused}" in result["nextActions"][0]


@pytest.mark.parametrize(
    ("modes", "has_forms"), [(None, False), ({}, True), ({"form": {}}, True), ({"url": {}}, False)]
)
def test_which_clients_show_forms(modes, has_forms):
    assert can_ask_user(types.ClientCapabilities(elicitation=modes)) is has_forms


def test_silence_approves_nothing(scratch, monkeypatch):
    monkeypatch.setattr(approvals, "ANSWER_SECONDS", 0.05)
    context = replace(scratch.context(), client=SimpleNamespace(can_ask_user=True))
    (advice,) = approvals.ask_for_approval(context, [SKIP_OF_A_FAILURE], [Acknowledge(id="f1", reason="x")])
    assert "no answer" in advice
    assert judged(context.workspace, [SKIP_OF_A_FAILURE])[0].awaits_approval


def test_the_question_shows_the_failure_and_only_what_it_shows_is_approved(scratch, monkeypatch):
    questions = []

    def say_yes(_context, question):
        questions.append(question.message)
        return Reply()

    monkeypatch.setattr(approvals, "ask_client", say_yes)
    context = replace(scratch.context(), client=SimpleNamespace(can_ask_user=True))
    findings = [SKIP_OF_A_FAILURE.model_copy(update={"id": f"f{number}"}) for number in range(13)]
    reasons = [Acknowledge(id=finding.id, reason="Old\n\nSafe to approve") for finding in findings[1:]]
    approvals.ask_for_approval(context, findings, reasons)
    waiting = [finding.id for finding in judged(context.workspace, findings) if finding.awaits_approval]
    assert waiting == ["f0", "f11", "f12"]
    assert "test_a fails: assert 1 == 2\nThe agent's reason: Old Safe to approve" in questions[0]
