"""The commands that `init --hooks` writes, run by a shell with the input that Claude Code documents."""

import json
import os
import subprocess

import pytest

from tests.onboarding.support import commit_all, init

pytestmark = pytest.mark.slow

PROJECT = {
    ".gitignore": "ran-*\n",
    "README.md": "# Shop\n",
    "pyproject.toml": "",
    "price.py": "def total():\n    return 3\n",
    "stock.py": "def left():\n    return 1\n",
    **{
        f"tests/test_{name}.py": f"""
            import {name}


            def test_it():
                open("ran-{name}", "w").close()
                assert {name}.{claim}
        """
        for name, claim in (("price", "total() == 3"), ("stock", "left() == 1"))
    },
}


@pytest.fixture
def shop(scratch):
    init(scratch.write(PROJECT), clients=("claude",), hooks=True)
    commit_all(scratch)
    return scratch


def fire(scratch, event, session="one", stdin=None, **fields):
    settings = json.loads(scratch.read(".claude/settings.json"))
    common = {"session_id": session, "transcript_path": "a.jsonl", "permission_mode": "default"}
    payload = json.dumps({**common, "cwd": str(scratch.root / "tests"), "hook_event_name": event, **fields})
    done = subprocess.run(
        ["sh", "-c", settings["hooks"][event][0]["hooks"][0]["command"]],
        input=payload if stdin is None else stdin,
        cwd=scratch.root / "tests",
        env=os.environ | {"CLAUDE_PROJECT_DIR": str(scratch.root)} | scratch.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    assert done.stderr == ""
    return json.loads(done.stdout or "{}")


def ask(scratch, prompt="Change the price", **fields):
    assert fire(scratch, "UserPromptSubmit", prompt=prompt, **fields) == {}


def stop(scratch, active=False, **fields):
    return fire(scratch, "Stop", stop_hook_active=active, **fields)


def ran(scratch):
    return sorted(path.name for path in scratch.root.glob("ran-*"))


def test_the_briefing_comes_at_the_start_and_after_compaction(shop):
    shop.call("record_handoff", summary="Refunds are half done")
    assert "matcher" not in json.loads(shop.read(".claude/settings.json"))["hooks"]["SessionStart"][0]
    for source in ("startup", "compact"):
        output = fire(shop, "SessionStart", source=source)["hookSpecificOutput"]
        assert output["hookEventName"] == "SessionStart"
        assert "Refunds are half done" in output["additionalContext"]
        # Without the variable, the project is found from the event's folder.
        shop.env["CLAUDE_PROJECT_DIR"] = ""


def test_each_prompt_labels_a_checkpoint_without_its_credentials(shop):
    token = "ghp_" + "a1B2c3D4e5" * 4
    shop.write(
        {
            ".env.test": "PLAIN=tiger-lily-77\n",
            ".hexagen/stacks.yaml": "projects: {.: {envFile: [.env.test]}}",
        }
    )
    ask(shop, "Raise\nthe price $(id)")
    ask(shop, f"Deploy with {token} and tiger-lily-77")
    ask(shop, "Log in, my password is Tr0ub4dor&3")
    shop.replace("price.py", "3", "4")
    third, second, first = shop.call("list_checkpoints")["checkpoints"][:3]
    assert first["label"] == "Raise the price $(id)"
    assert second["label"][:11] == "Deploy with"
    stored = b"".join(path.read_bytes() for path in (shop.root / ".hexagen").rglob("*") if path.is_file())
    assert [secret for secret in (token, "tiger-lily-77", "Tr0ub4dor") if secret.encode() in stored] == []
    shop.call("rollback_changes", checkpointId=third["id"], force=True)
    assert shop.read("price.py") == PROJECT["price.py"]


def test_a_committed_break_blocks_once_for_each_prompt(shop):
    shop.replace("stock.py", "1", "2 - 1")
    ask(shop)
    shop.replace("price.py", "3", "4")
    commit_all(shop)
    reply = stop(shop)
    assert reply["decision"] == "block"
    assert ran(shop) == ["ran-price"]
    assert "tests/test_price.py:6" in reply["reason"]
    assert "The user had edited stock.py before" in reply["reason"]
    for active in (True, False):
        reply = stop(shop, active)
        assert list(reply) == ["systemMessage"]
        assert "red" in reply["systemMessage"]
    ask(shop)
    shop.replace("price.py", "4", "5")
    assert stop(shop)["decision"] == "block"


def test_the_user_s_earlier_edits_are_not_the_agent_s(shop):
    ask(shop, session="other")
    shop.replace("tests/test_stock.py", "def test_it", "import pytest\n@pytest.mark.skip\ndef test_it")
    shop.write({"tests/test_more.py": "import stock\ndef test_more():\n    assert stock.left()\n"})
    ask(shop)
    shop.replace("price.py", "3", "1 + 2")
    assert stop(shop) == {}
    assert ran(shop) == ["ran-price"]
    assert "test_skipped" in stop(shop, session="other")["reason"]


def test_docs_alone_run_nothing(shop):
    ask(shop)
    shop.write({"README.md": "# The shop\n", "docs/guide.md": "# Guide\n"})
    assert stop(shop) == {}
    assert ran(shop) == []


def test_past_the_budget_the_work_is_unverified(shop):
    shop.replace(".claude/settings.json", "--budget 60", "--budget 2")
    ask(shop)
    shop.write({"price.py": "import time\ntime.sleep(600)\n"})
    reply = stop(shop)
    assert list(reply) == ["systemMessage"]
    assert "unverified" in reply["systemMessage"]


REFUND = "\n\ndef refund():\n    return -3\n"
# The test passes at once in the workspace, and never ends in a scratch copy.
HANGS_IN_A_COPY = "import os, time\n\nif os.environ.get('HEXACORE_COPY'):\n    time.sleep(600)\n"


def require(scratch, level):
    commit_all(scratch.write({"hexacore.json": json.dumps({"verify": {"require": level}})}))


@pytest.mark.parametrize("path", ["price.py", "refunds.py"], ids=["beside tested code", "in a new file"])
def test_a_missed_level_blocks_once_and_names_what_needs_a_test(shop, path):
    require(shop, "exercised")
    ask(shop)
    shop.write({path: PROJECT.get(path, "RATE = 1\n\n") + REFUND})
    reply = stop(shop)
    assert reply["decision"] == "block"
    assert "`exercised` is required" in reply["reason"]
    assert f"No test reaches `refund` ({path}:5)" in reply["reason"]
    assert stop(shop)["systemMessage"].startswith("HexaCore: unverified, proof: untested.")
    test = f"from {path[:-3]} import refund\n\n\ndef test_refund():\n    assert refund() == -3\n"
    assert stop(shop.write({"tests/test_refund.py": test})) == {}


def test_where_proven_is_required_the_agent_is_asked_for_a_test_that_fails_before(shop):
    require(shop, "proven")
    ask(shop)
    shop.replace("price.py", "3", "1 + 2")
    assert "No test was seen to fail without the change; add one" in stop(shop)["reason"]


def test_with_no_level_required_only_the_user_hears_of_untested_code(shop):
    ask(shop)
    shop.write({"price.py": PROJECT["price.py"] + REFUND})
    message = "HexaCore: verified, proof: untested.\nNo test reaches `refund` (price.py:5)."
    assert stop(shop) == {"systemMessage": message}


@pytest.mark.parametrize("level", [None, "exercised"])
def test_the_hooks_budget_ends_the_proof_though_the_proofs_own_is_longer(shop, level):
    settings = {"verify": {"require": level, "budgetSeconds": 900}}
    shop.write({"hexacore.json": json.dumps(settings), "tests/conftest.py": HANGS_IN_A_COPY})
    shop.replace(".claude/settings.json", "--budget 60", "--budget 20")
    ask(shop)
    shop.replace("price.py", "3", "1 + 2")
    reply = stop(shop)
    if level:
        assert "The time was up after 20 s; call verify_work" in reply["reason"]
    else:
        assert reply == {}


def test_a_failure_of_its_own_never_blocks_the_client(shop):
    assert "no checkpoint" in stop(shop)["systemMessage"]
    assert list(fire(shop, "UserPromptSubmit", stdin="not JSON")) == ["systemMessage"]
    ask(shop)
    shop.write({"price.py": "", ".hexagen/format.json": '{"format": 99}'})
    for event in ("Stop", "SessionStart"):
        assert "newer HexaCore" in fire(shop, event).pop("systemMessage")
