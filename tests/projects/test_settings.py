"""`projects` entries and env files."""

import json
import sys
import threading
from dataclasses import replace

import pytest

from hexacore.models.errors import CancelledError, HexaCoreError
from hexacore.tasks.checks.run import run_check
from hexacore.workspace.masking import masker
from tests.projects.support import OVERRIDES, project_in
from tests.support.workspace import eventually

URL = "postgres://shop:Tr0ub4dor@db.internal:5432/orders_under_test"
LEAKY = """
    import os, pytest

    @pytest.mark.parametrize("word", [os.environ["GREETING"]])
    def test_leak(word):
        print(dict(os.environ), open(".env").read())
        assert os.environ["DATABASE_URL"] == "1 test", open(".env").read()

    def test_order():
        assert [os.environ[name] for name in ("MODE", "LATER", "BOTH")] == ["test", "2", "env"]
"""


def test_env_files_reach_the_tests_and_their_values_nothing_else(scratch):
    scratch.write(
        {
            OVERRIDES: "projects:\n  api:\n    envFile: [../base.env, .env.test]\n    env: {BOTH: env}\n",
            "base.env": f"\ufeffexport DATABASE_URL='{URL}'\r\nLATER=1\r\nBOTH=file\r\n".encode(),
            "api/.env.test": "GREETING=swordfish  # a comment\nMODE=test\nLATER=2\n",
            "api/.env": "PARTNER_ID=zq81-kk47-ordinary\n",
            "api/pyproject.toml": "",
            "api/test_it.py": LEAKY,
        }
    )
    result = scratch.call("run_quality_assurance")
    check = result["results"][0]
    assert check["passedTests"] == 1
    assert check["failedTestsCount"] == 1
    assert "'1 test'" in check["failures"][0]["errorMessage"]
    assert check["failures"][0]["testName"] == "api/test_it.py::test_leak[[env:GREETING]]"
    assert "[env:DATABASE_URL]" in scratch.read(check["logFile"])
    kept = [path.read_bytes() for path in (scratch.root / ".hexagen").rglob("*") if path.is_file()]
    everything = b"".join([json.dumps(result).encode(), *kept])
    for part in ("Tr0ub4dor", "postgres://s", "under_test", "swordfish", "zq81-kk47"):
        assert part.encode() not in everything


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("1 test failed on 5432 in the Laravel database", "1 test failed on 5432 in the Laravel database"),
        ("login Tr0ub4dor refused", "login [env:URL] refused"),
        ("'postgres://s...rs_under_test' == 'x'", "'[env:URL]...[env:URL]' == 'x'"),
        ('{"Output":"pin\\n4711\\n"} 47110', '{"Output":"pin\\n[env:CARD_PIN]\\n"} 47110'),
        ("with ghp_" + "a1B2" * 9, "with ***"),
    ],
)
def test_masking_spares_trivial_values(scratch, printed, shown):
    lines = f"ON=1\nMODE=test\nPORT=5432\nAPP=Laravel\nDRIVER=database\nURL={URL}\nCARD_PIN=4711\n"
    scratch.write({"pyproject.toml": "", ".env": lines})
    assert masker(scratch.context().workspace)(printed) == shown


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("api: {envFile: .env.test}", r"2: projects.api.envFile: .env.test is not a file \(looked for api/"),
        ("api: {envFile: [../../x]}", "projects.api.envFile: ../../x leads outside"),
        ("api: {envFile: bad.env}", r"projects.api.envFile: bad.env has a line \(3\) that is not NAME=value"),
        ("api: {envFile: 3}", "projects.api.envFile: input should be a valid list"),
        ("api: {envFiles: []}", "projects.api.envFiles: .*did you mean 'envFile'"),
        ("api: {requires: [pg_isready]}", "projects.api.requires.0: write the command as a list"),
        ("api: {dependsOn: [libs]}", "projects.api.dependsOn: there is no 'libs'"),
        ("api: {stack: pyhton}", "projects.api.stack: .*did you mean 'python'"),
        ("api: yes", "projects.api: input should be"),
        ("apis: {}", "projects.apis: there is no such folder; did you mean 'api'"),
        ("apis: null", "projects.apis: there is no such folder; did you mean 'api'"),
        ("notes: {env: {A: b}}", "projects.notes: no stack is detected"),
    ],
)
def test_a_mistake_names_its_key(scratch, entry, message):
    scratch.write({"api/pyproject.toml": "", "api/bad.env": "A=1\n\nhunter2 oops\n", "notes/a.txt": ""})
    scratch.write({OVERRIDES: f"projects:\n  {entry}\n"})
    with pytest.raises(HexaCoreError, match=message) as caught:
        scratch.call("run_quality_assurance", cwd="api")
    assert "hunter2" not in str(caught.value)


def test_entries_may_come_before_their_folders(scratch):
    entry = {"checks": {"test": {"run": ["git", "--version"], "report": "exit-code"}}}
    scratch.write({OVERRIDES: json.dumps({"projects": {"api": entry, "web": entry}})})
    scratch.write({"old/pyproject.toml": ""})
    before = scratch.tree()
    made = [
        scratch.call("execute_scaffolding", stack="python", sliceName="orders", targetDir="api"),
        scratch.call("execute_scaffolding", sliceName="orders", targetDir="old"),
    ]
    assert scratch.call("run_quality_assurance", cwd="api")["passed"]
    assert scratch.call("check_architecture")["violations"] == []
    assert "no such folder" not in json.dumps(scratch.call("resume_session"))
    for result in reversed(made):
        scratch.call("rollback_changes", checkpointId=result["checkpointId"])
    assert scratch.tree() == before
    with pytest.raises(HexaCoreError, match=r"projects\.api: there is no such folder"):
        scratch.call("run_quality_assurance", cwd="old")


def test_a_folder_of_no_stack_runs_its_own_command_and_has_its_own_report(scratch):
    report = (
        '<testsuite><testcase name="a"/><testcase name="b"><failure message="no"/></testcase></testsuite>'
    )
    test = {"run": ["cp", "made.xml", "out.xml"], "report": "junit", "reportPath": "out.xml"}
    settings = {"projects": {"infra": {"checks": {"test": test}}, "generated": None}}
    scratch.write({OVERRIDES: json.dumps(settings), "infra/made.xml": report})
    check = scratch.call("run_quality_assurance")["results"][0]
    assert check["stack"] == "custom"
    assert check["dir"] == "infra"
    assert check["totalTests"] == 2
    assert check["status"] == "failed"


def test_a_failed_precondition_skips_with_its_masked_reason(scratch):
    probe = [sys.executable, "-c", "import os; exit('no answer from ' + os.environ['URL'])"]
    settings = {"projects": {".": {"envFile": "db.env", "requires": [probe]}}}
    scratch.write({OVERRIDES: json.dumps(settings), "pyproject.toml": "", "db.env": f"URL={URL}"})
    check = run_check(scratch.context(), project_in(scratch), "test")
    assert check.status == "skipped"
    assert check.skip_reason.endswith("no answer from [env:URL]")


def test_asking_poetry_can_be_cancelled(scratch):
    scratch.write(
        {
            "pyproject.toml": "[tool.poetry]\n",
            "venv/bin/poetry": "#!/bin/sh\ntouch asked\nsleep 50\ntouch waited\n",
        }
    )
    (scratch.root / "venv/bin/poetry").chmod(0o755)
    stop = threading.Event()
    threading.Thread(target=lambda: eventually((scratch.root / "asked").exists) and stop.set()).start()
    with pytest.raises(CancelledError):
        run_check(replace(scratch.context(), cancelled=stop.is_set), project_in(scratch), "test")
    assert not (scratch.root / "waited").exists()
