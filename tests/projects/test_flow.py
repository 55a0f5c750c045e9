"""What a project's settings and the baseline mean to a flow, to auto-fix and to the learning loop."""

import json
import sys

import pytest

from hexacore.setup.baseline import write_baseline
from hexacore.setup.doctor import check_readiness
from tests.fix.support import repaired
from tests.projects.support import OVERRIDES, project_in

VALUE = "purple-elephant-42"
FILES = {"api/pyproject.toml": "", "api/ci.vars": f"PARTNER={VALUE}\n"}
SHOW = [sys.executable, "-c", "import os; print('partner', os.environ['PARTNER'])"]


def configure(scratch, **entry):
    # The second entry is for a project that is still to come.
    projects = {"api": {"envFile": "ci.vars", **entry}, "web": {}}
    return scratch.write({OVERRIDES: json.dumps({"projects": projects})})


def records_with_the_value(scratch):
    files = [path for path in scratch.root.glob(".hexagen/**/*") if path.is_file()]
    return [path.name for path in files if VALUE.encode() in path.read_bytes() and path.name != "stacks.yaml"]


@pytest.mark.engine
def test_old_failures_leave_a_flow_green_and_its_commands_show_no_env_value(scratch):
    scratch.write(FILES | {"api/tests/test_old.py": "def test_old():\n    assert 1 == 2\n"})
    write_baseline(scratch.context())
    configure(scratch, pipelines={"orchestrate": {"show": {"task": "command", "run": [*SHOW, VALUE]}}})
    arguments = {"description": "Orders", "sliceName": "orders", "targetDir": "api"}
    output = scratch.cli("call", "orchestrate_task", json.dumps(arguments))
    result = output.json
    assert output.code == 0, result
    assert result["success"] is True, result
    assert result["qaAttempts"] == [], result
    [check] = result["qa"]
    assert check["status"] == "failed"
    assert [failure["origin"] for failure in check["failures"]] == ["preexisting"]
    steps = {step["name"]: step for step in scratch.call("get_run", runId=result["runId"])["steps"]}
    assert steps["auto_fix"]["state"] == "skipped"
    assert scratch.read(steps["show"]["logFile"]) == "partner [env:PARTNER]\n"
    assert VALUE not in output.stdout + output.stderr
    assert records_with_the_value(scratch) == []


@pytest.mark.slow
def test_a_failed_precondition_is_not_fixed_and_opens_no_episode(scratch):
    test = {"run": [sys.executable, "-c", "exit(open('ok').read() or None)"], "report": "exit-code"}
    configure(scratch.write(FILES), checks={"test": test}, requires=[[sys.executable, "-c", "open('up')"]])

    def run(files):
        result = scratch.write(files).call("run_quality_assurance")
        return result["results"][0]["status"], len(result["learning"]["resolved"])

    assert run({"api/ok": ""}) == ("skipped", 0)
    assert repaired(scratch).attempts == []
    assert run({"api/up": ""}) == ("passed", 0)
    assert run({"api/ok": "broken"}) == ("failed", 0)
    assert run({"api/ok": ""}) == ("passed", 1)


def test_neither_the_brief_nor_doctor_shows_an_env_value(scratch):
    test = "import os, app\n\ndef test_partner():\n    assert os.environ['PARTNER'] != app.PARTNER\n"
    configure(scratch.write(FILES | {"api/app.py": f"PARTNER = '{VALUE}'\n", "api/test_app.py": test}))
    brief = repaired(scratch).brief
    assert "PARTNER = '[env:PARTNER]'" in brief
    assert VALUE not in brief
    assert records_with_the_value(scratch) == []
    configure(scratch, checks={"build": {"run": [*SHOW, f"--partner={VALUE}"], "report": "exit-code"}})
    readiness = check_readiness(scratch.context(), project_in(scratch, "api"), "build")
    assert readiness.command.endswith("--partner=[env:PARTNER]")
