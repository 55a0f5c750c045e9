import os
import subprocess

import pytest
import yaml

from tests.support import mcp
from tests.support.workspace import REPOSITORY
from tests.verify.support import TAX_TEST, commit, shop

pytestmark = pytest.mark.slow

TESTS = "tests/test_shop.py"


def test_the_gate_exits_with_2_unless_it_passed_and_writes_sarif(scratch):
    commit(shop(scratch).write({"app/slices/orders/infrastructure/db.py": ""})).git("branch", "base")
    scratch.replace(TESTS, TAX_TEST, "")
    suspect = commit(scratch).cli("verify", "--since", "base", "--checks", "test", "--format", "json")
    assert suspect.code == 2
    assert suspect.json["verdict"] == "suspect"
    accepted = scratch.cli(
        "verify", "--since=base", "--acknowledge", suspect.json["findings"][0]["id"], "No tax"
    )
    assert accepted.code == 0
    assert accepted.json["verdict"] == "acknowledged"

    scratch.replace("shop.py", "a + b", "a - b")
    scratch.write({"app/slices/orders/domain/a.py": "from app.slices.orders.infrastructure import db\n"})
    red = scratch.cli("verify", "--since", "base", "--format", "sarif", "--fresh", "--cwd", ".")
    run = red.json["runs"][0]
    assert red.code == 2
    assert red.json["version"] == "2.1.0"
    assert run["properties"]["verdict"] == "red"
    rules = [run["tool"]["driver"]["rules"][item["ruleIndex"]]["id"] for item in run["results"]]
    assert rules == [item["ruleId"] for item in run["results"]]
    assert rules == ["test_removed", "test_failed", "LAYER_DEPENDENCY_VIOLATION"]
    assert run["results"][0]["suppressions"] == [{"kind": "external", "justification": "No tax"}]
    assert run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == TESTS
    unknown = scratch.cli("verify", "--since", "nope")
    assert unknown.code == 1
    assert unknown.stdout == ""
    assert "'nope' is neither" in unknown.stderr


def test_the_pre_commit_hook_works_inside_git_and_keeps_gits_variables_from_the_tests(scratch):
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    clean = "\n\ndef test_env():\n    import os\n    assert 'GIT_INDEX_FILE' not in os.environ\n"
    shop(scratch).replace(TESTS, TAX_TEST, TAX_TEST + clean)
    commit(scratch).write({".git/hooks/pre-commit": f"#!/bin/sh\nexec {hook['entry']}\n"})
    (scratch.root / ".git/hooks/pre-commit").chmod(0o755)
    scratch.git("worktree", "add", "-q", "../second")
    scratch.root = scratch.root.with_name("second")

    def commit_all():
        command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", "commit", "-qam", "Work"]
        return subprocess.run(command, cwd=scratch.root, env=os.environ, capture_output=True, text=True)

    scratch.replace("shop.py", "a + b", "b + a")
    done = commit_all()
    assert done.returncode == 0, done.stderr
    assert "Verdict: verified" in done.stderr, done.stderr
    assert scratch.git("show", "--name-only", "--format=") == "shop.py\n"
    scratch.replace(TESTS, TAX_TEST, "")
    done = commit_all()
    assert done.returncode == 1
    assert "Verdict: suspect" in done.stderr
    assert "test_removed" in done.stderr


@pytest.mark.anyio
async def test_over_mcp_it_goes_on_past_wait_seconds_and_needs_no_engine(scratch, tmp_path):
    scratch.env["HEXACORE_HOME"] = str(tmp_path / "home")
    async with mcp.connect(shop(scratch)) as client:
        made = await mcp.call(client, "create_checkpoint", label="Start")
        started = await mcp.call(client, "verify_work", waitSeconds=0)
        assert started["state"] == "running"
        assert "passed" not in started
        ended = (await mcp.call(client, "get_run", runId=started["runId"], waitSeconds=120))["result"]
    assert ended["verdict"] == "verified"
    assert ended["treeHash"] == made["treeHash"]
    experiments = ["old_tests", "new_tests", "coverage", "mutants"]
    assert [step["name"] for step in ended["steps"]] == ["judge", "audit", "qa:test", *experiments]
    assert not (tmp_path / "home/engine").exists()
