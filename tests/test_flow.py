import json
import sys

import pytest

from hexacore.models.errors import HexaCoreError

PYPROJECT = "[project]\nname = 'shop'\n"


def pipeline(scratch, **steps):
    settings = {"stacks": {"python": {"pipelines": {"orchestrate": steps}}}}
    scratch.write({".hexagen/stacks.yaml": json.dumps(settings)})


def python(code, **step):
    return {"task": "command", "run": [sys.executable, "-c", code], **step}


def states(result):
    return {step["name"]: (step["state"], step["attempts"]) for step in result["steps"]}


def upstream(tasks, name):
    names = {task["id"]: task["name"] for task in tasks.values()}
    return {names[edge["id"]] for edge in tasks[name]["task_inputs"].get("wait_for", [])}


@pytest.mark.engine
def test_a_green_run_is_a_graph_in_the_engine_with_artifacts_spans_and_a_plan(scratch, engine):
    scratch.git("init", "-q")
    output = scratch.cli("orchestrate", "python", "orders,Order Items", "--checks", "test,lint")
    result = output.json
    assert output.code == 0
    assert output.stderr == ""
    assert result["success"] is True
    names = ["rules", "scaffold:orders", "scaffold:order_items", "audit", "qa:test", "qa:lint"]
    assert states(result) == dict.fromkeys(names, ("completed", 1)) | {"auto_fix": ("skipped", 0)}

    assert engine.flow_run(result)["state_type"] == "COMPLETED"
    tasks = engine.tasks(result, 6)
    assert {name: task["state_type"] for name, task in tasks.items()} == dict.fromkeys(names, "COMPLETED")
    assert upstream(tasks, "scaffold:orders") == {"rules"}
    assert (
        upstream(tasks, "audit") == upstream(tasks, "qa:test") == {"scaffold:orders", "scaffold:order_items"}
    )
    assert tasks["qa:test"]["empirical_policy"]["retries"] == 1
    assert {row["path"] for row in engine.artifacts(result, "files-written")} == {
        file["path"] for file in result["files"]
    }

    spans = [json.loads(line) for line in scratch.read(".hexagen/telemetry.log").splitlines()]
    assert sorted((span["kind"], span["name"]) for span in spans) == sorted(
        [("tool", "orchestrate_task"), *(("step", name) for name in names)]
    )
    assert {(span["runId"], span["status"]) for span in spans} == {(result["runId"], "ok")}
    plan = f".hexagen/plans/{result['planId']}.md"
    assert [line for line in scratch.read(plan).splitlines() if line.startswith("- ")] == [
        f"- ✅ {n}" for n in [*names, "auto_fix"]
    ]
    history = sorted(f".hexagen/history/{path.name}" for path in scratch.root.glob(".hexagen/history/*"))
    assert len(history) == 2, "the first status of each check"
    assert scratch.git("ls-files", "-o", "--exclude-standard", ".hexagen").split() == [
        ".hexagen/format.json",
        *history,
        plan,
    ]


@pytest.mark.engine
def test_a_red_test_fails_the_run_once_and_resuming_checks_again(scratch, engine):
    scratch.write(
        {"pyproject.toml": PYPROJECT, "tests/test_old.py": "def test_old():\n    assert 1 + 1 == 3\n"}
    )
    output = scratch.cli("orchestrate", "python", "orders", "--checks", "test,build")
    result = output.json
    assert output.code == 2
    assert result["success"] is False
    assert result["state"] == "failed"
    assert states(result)["qa:test"] == ("failed", 1)
    assert states(result)["qa:build"] == ("completed", 1)
    assert engine.flow_run(result)["state_type"] == "FAILED"
    assert engine.tasks(result, 5)["qa:test"]["state_type"] == "FAILED"
    [row] = engine.artifacts(result, "failures")
    assert row["file"] == "tests/test_old.py"
    assert row["line"] == 2
    assert row["testName"] == "tests/test_old.py::test_old"
    assert "- 🔴 qa:test" in scratch.read(f".hexagen/plans/{result['planId']}.md")

    # The fix comes with a new violation, which the audit's earlier green must not cover.
    scratch.replace("tests/test_old.py", "3", "2")
    scratch.write(
        {"app/slices/orders/domain/leak.py": "from app.slices.orders.infrastructure import in_memory\n"}
    )
    resumed = scratch.cli("resume", result["planId"]).json
    assert states(resumed)["scaffold:orders"] == ("completed", 0)
    assert states(resumed)["qa:test"] == ("completed", 1)
    assert states(resumed)["audit"] == ("failed", 1)
    assert [(violation["rule"], violation["origin"]) for violation in resumed["architectureViolations"]] == [
        ("LAYER_DEPENDENCY_VIOLATION", "new")
    ]
    assert resumed["success"] is False
    assert resumed["checkpointId"] == result["checkpointId"]


@pytest.mark.engine
def test_violations_from_before_are_listed_and_do_not_fail_the_run(scratch, engine):
    scratch.write(
        {
            "pyproject.toml": PYPROJECT,
            "app/slices/old/domain/thing.py": "from app.slices.old.infrastructure import db\n",
            "app/slices/old/infrastructure/db.py": "",
        }
    )
    result = scratch.cli("orchestrate", "python", "orders").json
    assert result["success"]
    assert [
        (violation["severity"], violation["origin"]) for violation in result["architectureViolations"]
    ] == [("error", "preexisting")]
    assert engine.artifacts(result, "violations")[0]["file"] == "app/slices/old/domain/thing.py"


@pytest.mark.engine
def test_a_check_that_verified_nothing_is_not_green(scratch):
    checks = {"test": {"run": ["no-such-runner"]}, "lint": None}
    scratch.write({".hexagen/stacks.yaml": json.dumps({"stacks": {"python": {"checks": checks}}})})
    for name, check, status in (("a", "test", "skipped"), ("b", "lint", "not_applicable")):
        result = scratch.cli("orchestrate", "python", name, "--checks", check).json
        assert result["success"] is False
        assert result["state"] == "failed"
        assert result["qa"][0]["status"] == status


@pytest.mark.engine
def test_the_pipeline_in_yaml_is_what_runs_and_rollback_covers_its_commands(scratch, engine):
    scratch.write({"pyproject.toml": PYPROJECT, "notes.txt": b"one\r\n", "old.txt": "bye"})
    (scratch.root / "old.txt").chmod(0o640)
    (scratch.root / "empty").mkdir()
    flaky = "import os; first = not os.path.exists('tried'); open('tried', 'w'); exit(first)"
    generate = (
        "import os; os.makedirs('gen/x', exist_ok=True); open('gen/x/{slice}', 'w'); open('empty/f', 'w');"
        "open('notes.txt', 'a').write('two'); os.path.exists('old.txt') and os.remove('old.txt')"
    )
    pipeline(
        scratch,
        flaky=python(flaky, needs=["rules"], retries=2),
        generate=python(generate, needs=["scaffold", "flaky"], each="slices"),
        qa={"needs": ["generate", "audit"]},
        on_red=python("exit(1)", needs=["qa"], when="red"),
    )
    before = scratch.tree()
    result = scratch.cli("orchestrate", "python", "a,b").json
    assert result["success"], result
    assert states(result)["flaky"] == ("completed", 2)
    assert states(result)["on_red"] == ("skipped", 0)
    assert {"gen/x/a", "gen/x/b"} <= scratch.tree().keys()
    tasks = engine.tasks(result, 8)
    assert tasks["flaky"]["run_count"] == 2
    assert "on_red" not in tasks
    assert upstream(tasks, "qa:test") == {"generate:a", "generate:b", "audit"}
    assert scratch.cli("rollback", result["checkpointId"]).code == 0
    assert scratch.tree() == before

    again = scratch.cli("resume", result["planId"]).json
    assert again["success"] is True
    assert states(again)["scaffold:a"] == ("completed", 1)
    assert again["checkpointId"] != result["checkpointId"]


@pytest.mark.engine
def test_a_failed_or_overdue_step_fails_the_run_and_stops_what_needs_it(scratch, engine):
    pipeline(
        scratch,
        broken=python("print('the cause'); exit(3)", needs=["scaffold"], retries=1),
        slow=python("import time; time.sleep(999)", timeout=1),
        absent={"task": "command", "run": ["no-such-program"], "retries": 3},
        qa={"needs": ["broken"]},
        after_qa=python("", needs=["qa"]),
        tidy=python("", needs=["qa"], when="always"),
        on_red=python("", needs=["broken"], when="red"),
    )
    result = scratch.cli("orchestrate", "python", "orders").json
    assert states(result) == {
        "auto_fix": ("skipped", 0),
        **dict.fromkeys(("rules", "scaffold:orders", "audit", "tidy", "on_red"), ("completed", 1)),
        **dict.fromkeys(("qa:test", "after_qa"), ("skipped", 0)),
        **dict.fromkeys(("slow", "absent"), ("failed", 1)),
        "broken": ("failed", 2),
    }
    advice = " ".join(result["nextActions"])
    assert all(
        part in advice for part in ("the cause", "Timed out after 1 s", "no-such-program was not found")
    )
    assert engine.flow_run(result)["state_type"] == "FAILED"
    assert engine.tasks(result, 8)["slow"]["state_name"] == "TimedOut"


@pytest.mark.engine
def test_the_users_prefect_settings_reach_their_tests_and_not_our_flow(scratch):
    scratch.env = {
        "PREFECT_API_URL": "not a url",
        "PREFECT_PROFILE": "absent",
        "HEXACORE_ENGINE_AUTH": "secret",
    }
    test = """
        import os
        def test_environment():
            ours = {name for name in os.environ if name.startswith(("PREFECT_", "HEXACORE_ENGINE"))}
            assert ours == {"PREFECT_API_URL", "PREFECT_PROFILE"}
            assert os.environ["PREFECT_API_URL"] == "not a url"
    """
    hazards = {"pyproject.toml": "[broken", "prefect.toml": "[broken", ".env": "PREFECT_HOME=/nowhere"}
    shadows = dict.fromkeys(("prefect.py", "flows.py", "yaml.py"), "raise SystemExit")
    scratch.write(
        {
            **hazards,
            **shadows,
            "api/setup.py": "",
            "api/pytest.ini": "[pytest]",
            "api/tests/test_env.py": test,
        }
    )
    result = scratch.cli("orchestrate", "python", "orders", "--target-dir", "api").json
    assert result["success"], result["qa"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"slices": ["orders", "class"]}, "reserved word"),
        ({"slices": ["orders", " "]}, "is empty"),
        ({"slices": ["Order Items", "order-items"]}, "the same slice"),
        ({"slices": ["orders", "taken"]}, "already exist"),
        ({"slices": []}, "at least one slice"),
        ({"sliceName": "orders", "targetDir": "../outside"}, "outside the workspace"),
        ({"sliceName": "orders", "qaChecks": ["tests"]}, "qaChecks.0"),
        ({"slices": [{"name": "orders", "layers": "domain"}]}, "did you mean 'layer'"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(scratch, arguments, message):
    scratch.write({"pyproject.toml": PYPROJECT, "app/slices/taken/domain/entity.py": "MINE = 1\n"})
    before = scratch.tree()
    with pytest.raises(HexaCoreError, match=message):
        scratch.call("orchestrate_task", description="x", stack="python", **arguments)
    assert scratch.tree() == before
    assert not (scratch.root / ".hexagen/plans").exists()
    assert scratch.call("get_run") == {"runs": []}
