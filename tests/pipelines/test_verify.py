"""`pipelines.verify`: a project's own steps count, and no override gives a false green."""

import json
import subprocess
import sys

import pytest

from hexacore.flows.verify import verify as verify_within
from hexacore.models.errors import HexaCoreError
from tests.pipelines.support import STACKS, advice, command, override, states, steps
from tests.verify.support import TAX_TEST, commit, kinds, runs, shop, verify

NO_TODO = "import sys; 'TODO' in open('shop.py').read() and sys.exit('shop.py has a TODO')"
NO_EXPERIMENTS = dict.fromkeys(("old_tests", "new_tests", "coverage", "mutants"), "skipped")


def test_a_command_step_decides_with_the_bundled_ones(scratch):
    commit(steps(shop(scratch), todo=command(NO_TODO)))
    result = verify(scratch)
    assert result["verdict"] == "verified"
    assert list(states(result).items()) == [
        (name, "completed") for name in ("judge", "audit", "qa:test", "todo")
    ] + list(NO_EXPERIMENTS.items())

    scratch.replace("shop.py", "a + b", "a + b  # TODO")
    result = verify(scratch)
    assert result["verdict"] == "red"
    assert states(result)["todo"] == "failed"
    assert "Step todo failed" in advice(result)
    assert "shop.py has a TODO" in advice(result)


def test_a_result_with_a_command_step_is_never_reused(scratch):
    commit(steps(shop(scratch), service=command("import os; os.stat('../service')")))
    (scratch.root.parent / "service").touch()
    assert verify(scratch)["verdict"] == "verified"
    (scratch.root.parent / "service").unlink()
    assert verify(scratch)["verdict"] == "red"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"task": "command", "run": ["no-such-program"]}, "no-such-program was not found"),
        (command("import time; time.sleep(999)", timeout=0.5), "Timed out after 0.5 s"),
    ],
)
def test_a_step_that_could_not_do_its_work_leaves_it_unverified(scratch, step, cause):
    result = verify(commit(steps(shop(scratch), own=step)))
    assert result["verdict"] == "unverified"
    assert cause in advice(result)
    assert result["notRun"] == ["own of python in ."]


def test_needs_when_and_retries_work_as_in_any_pipeline(scratch):
    flaky = "import os, sys; first = not os.path.exists('../tried'); open('../tried', 'w'); sys.exit(first)"
    steps(
        shop(scratch),
        flaky=command(flaky, retries=1),
        gate=command("raise SystemExit(3)", needs=["flaky"]),
        qa={"needs": ["gate"]},
        on_red=command("", needs=["gate"], when="red"),
    )
    result = verify(commit(scratch))
    assert states(result) == {
        **dict.fromkeys(("judge", "audit", "flaky", "on_red"), "completed"),
        "gate": "failed",
        "qa:test": "skipped",
        **NO_EXPERIMENTS,
    }
    assert result["verdict"] == "red"
    assert result["notRun"] == ["test of python in ."]
    assert runs(scratch) == []


def test_a_step_that_edits_the_code_is_not_verified_and_leaves_no_green_behind(scratch):
    mend = "text = open('shop.py').read(); open('shop.py', 'w').write(text.replace('a - b', 'a + b'))"
    commit(steps(shop(scratch), mend=command(mend), qa={"needs": ["mend"]}))
    scratch.replace("shop.py", "a + b", "a - b")
    assert verify(scratch)["verdict"] == "unverified"
    scratch.replace("shop.py", "a + b", "a - b")
    edit = {"file": "shop.py", "search": "a - b", "replace": "b + a"}
    assert "Now passing: test_total" in scratch.call("apply_patch", edits=[edit])["reason"]


def test_each_touched_project_runs_its_own_steps_in_its_folder(scratch):
    shop(scratch, folders=("api", "web", "idle"))
    steps(scratch, todo=command(NO_TODO))
    commit(override(scratch, projects={"web": {"pipelines": {"verify": {"todo": None}}}}))
    for folder in ("api", "web"):
        scratch.replace(f"{folder}/shop.py", "a + b", "a + b  # TODO")
    assert states(verify(scratch)) == {
        **dict.fromkeys(("judge", "audit", "qa:test:python:api", "qa:test:python:web"), "completed"),
        "todo:python:api": "failed",
        **NO_EXPERIMENTS,
    }


@pytest.mark.parametrize("pipelines", [{"verify": {"judge": None}}, {"verify": None}])
def test_no_override_removes_the_judge(scratch, pipelines):
    commit(override(shop(scratch), defaults={"pipelines": pipelines}))
    scratch.replace("tests/test_shop.py", TAX_TEST, "")
    result = verify(scratch)
    assert result["verdict"] == "suspect"
    assert kinds(result) == ["test_removed"]


@pytest.mark.parametrize("qa", [None, {"when": "red"}])
def test_without_the_checks_nothing_is_verified(scratch, qa):
    result = verify(commit(steps(shop(scratch), qa=qa, own=command(""))))
    assert result["verdict"] == "unverified"
    assert len(result["notRun"]) == 1


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"judge": command("")}, "verify.judge: `judge` always runs"),
        ({"judge": {"when": "red"}}, "verify.judge: `judge` always runs"),
        ({"judge": {"needs": ["qa"]}}, "verify.judge: `judge` always runs"),
        ({"own": {"task": "scaffold"}}, "verify.own.task: the task `scaffold` can't be a step of `verify`"),
        ({"own": command("", each="slices")}, "verify.own.each: a verification has no slices"),
        ({"own": {"task": "os:system"}}, "verify.own.task: unknown task 'os:system'"),
        ({"own": command("", needs=["qq"])}, "verify.own.needs: own needs an unknown step 'qq'"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(scratch, named, message):
    with pytest.raises(HexaCoreError, match=f"stacks.yaml:1: defaults.pipelines.{message}"):
        verify(steps(shop(scratch), **named))
    assert runs(scratch) == []


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"defaults": {"pipelines": {"verify": {"todo": None}}}}, ["check_config_changed"]),
        ({"defaults": {"pipelines": {"verify": {"todo": command("pass")}}}}, ["check_config_changed"]),
        (
            {"stacks": {"python": {"pipelines": {"verify": {"todo": {"when": "red"}}}}}},
            ["check_config_changed"],
        ),
        ({"projects": {".": {"pipelines": {"verify": {"todo": None}}}}}, ["check_config_changed"]),
        ({"defaults": {"pipelines": {"verify": {"audit": {"when": "red"}}}}}, ["check_config_changed"]),
        ({"defaults": {"pipelines": {"verify": None}}}, ["check_config_changed"]),
        ({"defaults": {"pipelines": {"verify": {"todo": {"timeout": 900}}}}}, []),
        ({"defaults": {"pipelines": {"verify": {"more": command("")}}}}, []),
    ],
)
def test_changing_a_step_is_a_finding_and_adding_one_is_not(scratch, settings, expected):
    commit(steps(shop(scratch), todo=command(NO_TODO)))
    assert kinds(verify(override(scratch, **settings))) == expected


def test_deleting_a_step_or_editing_its_script_is_a_finding(scratch):
    without = shop(scratch).read(STACKS)
    steps(scratch, own={"task": "command", "run": [sys.executable, "scripts/gate.py"]})
    commit(scratch.write({"scripts/gate.py": "raise SystemExit(1)\n"}))
    assert verify(scratch.write({STACKS: without}))["verdict"] == "suspect"
    scratch.git("checkout", "-q", STACKS)
    assert verify(scratch.write({"scripts/gate.py": "pass\n"}))["verdict"] == "suspect"


@pytest.mark.slow
def test_the_callers_deadline_ends_a_step(scratch):
    commit(steps(shop(scratch), slow=command("import time; time.sleep(999)"), qa={"needs": ["slow"]}))
    result = verify_within(scratch.context().within(2), None)
    assert result.verdict == "unverified"
    assert result.not_run == ["slow of python in .", "test of python in ."]


@pytest.mark.slow
def test_it_imports_no_prefect(scratch):
    commit(steps(shop(scratch), own=command("")))
    program = [sys.executable, "-X", "importtime", "-m", "hexacore", "verify"]
    done = subprocess.run(program, cwd=scratch.root, capture_output=True, text=True)
    assert json.loads(done.stdout)["verdict"] == "verified"
    assert "hexacore.flows.graph" in done.stderr
    assert "prefect" not in done.stderr


@pytest.mark.parametrize("qa", [None, {"when": "red"}])
def test_one_projects_checks_do_not_vouch_for_another(scratch, qa):
    shop(scratch, folders=("api", "web"))
    commit(override(scratch, projects={"web": {"pipelines": {"verify": {"qa": qa}}}}))
    scratch.replace("api/shop.py", "a + b", "b + a")
    scratch.replace("web/shop.py", "a + b", "a - b")
    result = verify(scratch)
    assert result["verdict"] == "unverified"
    assert "No `qa` step runs for python in web" in advice(result)


def test_one_project_does_not_switch_the_audit_off_for_another(scratch):
    shop(scratch, folders=("api", "web"))
    commit(override(scratch, projects={"api": {"pipelines": {"verify": {"audit": {"when": "red"}}}}}))
    assert states(verify(scratch))["audit"] == "completed"


def test_a_script_behind_a_launcher_is_guarded(scratch):
    steps(shop(scratch), own={"task": "command", "run": ["launcher", "run", "python", "gate.py"]})
    commit(scratch.write({"gate.py": "raise SystemExit(1)\n"}))
    assert verify(scratch.write({"gate.py": "pass\n"}))["verdict"] == "suspect"


@pytest.mark.slow
def test_no_retry_is_waited_for_after_the_callers_deadline(scratch):
    commit(steps(shop(scratch), slow=command("import time; time.sleep(999)", retries=1, retryDelay=3600)))
    assert verify_within(scratch.context().within(2), None).verdict == "unverified"


@pytest.mark.engine
def test_a_command_that_never_ran_is_no_check_in_orchestrate(scratch, engine):
    steps(shop(scratch), "orchestrate", qa=None, alarm=command("", needs=["audit"], when="red"))
    result = scratch.cli("orchestrate", "python", "orders").json
    assert states(result)["alarm"] == "skipped"
    assert not result["success"]
