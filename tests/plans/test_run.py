"""`hexacore run`, with a scripted agent on a real project."""

import json
import signal
import sys
from pathlib import Path

import psutil
import pytest

from hexacore.flows.run_plan.agents import find_agent
from hexacore.models.errors import HexaCoreError
from tests.plans.support import NAME, PROJECT, marks, plan
from tests.support.workspace import REPOSITORY, eventually

AGENT = [sys.executable, str(Path(__file__).with_name("agent.py"))]


@pytest.fixture
def diary(scratch, own_home, tmp_path):
    path = tmp_path / "diary"
    scripted = {"command": AGENT, "env": {"DIARY": str(path)}}
    agents = {"script": scripted, "hasty": scripted | {"timeout": 2}}
    agents |= {name: scripted | {"preset": name, "model": "small"} for name in ("claude", "codex")}
    (own_home / "config.yaml").write_text(json.dumps({"agents": agents}))
    scratch.write(PROJECT)
    return path


def calls(diary):
    return [json.loads(line) for line in diary.read_text().splitlines()]


def run(scratch, *flags, agent="script"):
    return scratch.cli("run", "p", "--agent", agent, *flags)


def outcomes(result):
    return [(step["step"], step["outcome"], step["attempts"]) for step in result.json["worked"]]


def is_running(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.engine
def test_a_plan_is_worked_through_until_a_step_cannot_be_verified(scratch, diary, engine):
    plan(
        scratch, "# Tax\n- 📋 Split\n  Checks: test\n- 📋 Fumble\n- 📋 Cheat\n  Feedback: mine\n- 📋 Never\n"
    )
    result = run(scratch, "--instruction", "Be brief.", agent="claude")

    assert result.code == 2, result.stderr
    assert result.json["status"] == "BLOCKED", result.stderr
    assert result.json["state"] == "failed", result.stderr
    assert outcomes(result) == [
        *(("1", "expanded", 1), ("1.1", "done", 1), ("2", "done", 1), ("3", "done", 3), ("4", "blocked", 3))
    ]
    assert marks(scratch) == "✅✅✅✅🔴📋"
    _, _, inserted, _, crashed, red, _, suspect, silent = (call["prompt"] for call in calls(diary))
    assert "The rate is in tax.py." in inserted
    assert "Be brief." in inserted
    assert "exited with 1" in crashed.partition("## The goal")[0]
    assert "key ***" in crashed
    assert "tests/test_prices.py:5" in red.partition("## The goal")[0]
    assert "exited with" not in red
    assert "The verification was suspect." in suspect
    assert "ended without a report" in silent
    assert "  Feedback: mine\n" in scratch.read(NAME)
    assert "Attempt 2" not in scratch.read(NAME)
    assert "Summary: Rolled back after 3 attempts. The verification was suspect." in scratch.read(NAME)

    assert scratch.read("tax.py") == "RATE = 21\n"
    assert scratch.read("prices.py")[-6:] == "b + a\n"
    assert scratch.read("tests/test_prices.py") == PROJECT["tests/test_prices.py"]
    assert not (scratch.root / "junk.py").exists()
    expected = {f"step:{step}": "COMPLETED" for step in ("1", "1.1", "2", "3")} | {"step:4": "FAILED"}
    assert {name: task["state_type"] for name, task in engine.tasks(result.json, 5).items()} == expected

    again = run(scratch)
    assert again.code == 2
    assert again.json["worked"] == []
    assert "uiUrl" not in again.json
    assert len(calls(diary)) == 9


@pytest.mark.engine
def test_ctrl_c_and_kill_resume_without_believing_what_was_not_verified(scratch, diary):
    plan(scratch, "- 📋 Interrupted\n- 📋 Killed\n")

    def started(title):
        process, mark = scratch.start("run", "p", "--agent", "script"), diary.with_suffix(f".{title}")
        eventually(lambda: process.poll() is not None or (mark.exists() and mark.read_text()))
        assert process.poll() is None, process.communicate()
        return process, int(mark.read_text())

    process, agent = started("Interrupted")
    assert "is being run already" in run(scratch).stderr
    process.send_signal(signal.SIGINT)
    stopped = json.loads(process.communicate()[0])
    assert process.returncode == 2
    assert stopped["state"] == "cancelled"
    assert stopped["status"] == "READY"
    assert not is_running(agent)
    assert marks(scratch) == "📋📋"
    assert scratch.read("partial.py") == "PART = 1\n"

    process, agent = started("Killed")
    process.kill()
    process.communicate()
    assert is_running(agent)
    assert marks(scratch) == "✅✅"
    scratch.write({"mine.py": "MINE = 1\n"})

    result = run(scratch, "--retries", "0")
    assert outcomes(result) == [("2", "blocked", 2)]
    assert marks(scratch) == "✅🔴"
    assert not is_running(agent)
    assert "tests/test_prices.py:5" in calls(diary)[-1]["prompt"]
    assert scratch.read("mine.py") == "MINE = 1\n"
    before_the_step = result.json["worked"][0]["checkpointId"]
    assert f"hexacore rollback {before_the_step} --force" in " ".join(result.json["nextActions"])
    scratch.call("rollback_changes", checkpointId=before_the_step, force=True)
    assert scratch.read("prices.py") == PROJECT["prices.py"]
    assert scratch.read("partial.py") == "PART = 1\n"


@pytest.mark.engine
def test_acknowledgements_can_be_allowed_and_a_limit_ends_endless_expansion(scratch, diary):
    plan(scratch, "- 📋 Inserted\n- 📋 Loosen\n- 📋 Grow\n")
    result = run(scratch, "--max-steps", "4", "--allow-acknowledged", agent="codex")
    assert result.code == 2
    assert result.json["status"] == "READY"
    assert marks(scratch) == "✅✅📋📋📋"
    assert result.json["reason"] == "The limit of 4 steps (--max-steps) was reached."
    finished = scratch.cli("run", "p:1", "--agent", "script")
    assert finished.code == 0
    assert finished.json["status"] == "COMPLETE"


@pytest.mark.engine
@pytest.mark.parametrize(
    ("step", "agent", "told"),
    [
        ("Dodge\n  Checks: build", "script", "build failed"),
        ("Stuck", "script", "Summary: I need the bank's sandbox."),
        ("Hang", "hasty", "stopped after 2 s"),
    ],
    ids=["strikes its checks", "reports blocked", "hangs"],
)
def test_a_step_that_goes_wrong_is_rolled_back(scratch, diary, step, agent, told):
    plan(scratch, f"- 📋 {step}\n")
    before = {path.name for path in scratch.root.glob("*.py")}
    result = run(scratch, "--retries", "2" if step == "Stuck" else "0", agent=agent)
    assert outcomes(result) == [("1", "blocked", 1)]
    assert marks(scratch) == "🔴"
    assert told in scratch.read(NAME)
    assert {path.name for path in scratch.root.glob("*.py")} == before


def test_the_presets_keep_their_agents_safety(scratch, diary):
    claude, codex = (
        " ".join(find_agent(scratch.context().workspace, name).argv) for name in ("claude", "codex")
    )
    assert "-p --output-format json --permission-mode acceptEdits" in claude
    assert "--allowedTools mcp__hexacore__update_step," in claude
    assert claude.endswith("--model small")
    assert "exec --ephemeral --skip-git-repo-check --sandbox workspace-write" in codex
    assert codex.endswith("--model small -")
    assert not any(word in claude + codex for word in ("danger", "bypass", "rollback_changes", "Bash"))


def test_the_manuals_agents_can_be_started(scratch, own_home, tmp_path, monkeypatch):
    manual = (REPOSITORY / "docs/plans.md").read_text(encoding="utf-8")
    (own_home / "config.yaml").write_text(manual.partition("```yaml\n")[2].partition("```")[0])
    for program in ("claude", "codex", "my-agent"):
        (tmp_path / program).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    claude, quick, mine = (
        find_agent(scratch.context().workspace, name) for name in ("claude", "quick", "mine")
    )
    assert claude.argv[-4:] == ["--model", "sonnet", "--allowedTools", "Bash(npm test:*)"]
    assert quick.argv[:2] == [str(tmp_path / "codex"), "exec"]
    assert quick.timeout == 600
    assert mine.argv[1:] == ["--headless", "--model", "small"]
    assert mine.env["MY_AGENT_PROFILE"] == "ci"


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("agents: {mien: [x]}", "unknown agent 'mine'; did you mean 'mien'"),
        ("agents:\n  mine:\n    command: agent --fast", r"config.yaml:3: agents.mine.command: .* as a list"),
        ("agents: {mine: {command: [x], model: big}}", r"put \{model\} in `command`"),
        ("agents: {mine: [x, '{model}']}", "needs a model"),
        ("agents: {mine: {timeout: 5}}", "neither a `command` nor a `preset`"),
        ("agents: {mine: [./agent.sh]}", "agent.sh was not found"),
    ],
)
def test_agents_come_only_from_the_users_settings(scratch, own_home, config, cause):
    scratch.write({"agent.sh": "#!/bin/sh\n", ".hexagen/config.yaml": "agents: {mine: [sh]}"})
    (scratch.root / "agent.sh").chmod(0o755)
    (own_home / "config.yaml").write_text(config)
    with pytest.raises(HexaCoreError, match=cause):
        find_agent(scratch.context().workspace, "mine")
