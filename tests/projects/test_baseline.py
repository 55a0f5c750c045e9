"""Old failures."""

import json
import shutil

import pytest

from hexacore.audit.report import accept_violations
from hexacore.setup.baseline import write_baseline
from hexacore.tasks.checks.baseline import only_preexisting, stale_failures
from hexacore.tasks.checks.run import run_check
from tests.projects.support import OVERRIDES, project_in

BASELINE = ".hexagen/baseline.json"
TESTS = "def test_old():\n    assert 1 == 2\n\ndef test_fine():\n    assert 3 == 3\n"
OLD = {"project": ".", "stack": "python", "check": "test", "name": "test_a.py::test_old"}


def checked(scratch, name="test"):
    return run_check(scratch.context(), project_in(scratch), name)


@pytest.mark.slow
def test_old_failures_are_labelled_and_a_mended_one_is_stale(scratch):
    released = '{"format": 1, "note": "ours", "violations": []}'
    scratch.write({"pyproject.toml": "", "test_a.py": TESTS, BASELINE: released})
    output = scratch.cli("baseline")
    assert output.code == 0
    assert output.json["failures"] == [OLD]
    assert output.json["baselineFile"] == BASELINE
    assert f"\n    {json.dumps(OLD)}\n" in (written := scratch.read(BASELINE))
    assert json.loads(written)["note"] == "ours"
    accept_violations(scratch.context())
    assert scratch.read(BASELINE) == written

    result = scratch.call("run_quality_assurance")
    assert result["passed"] is False
    assert result["results"][0]["failures"][0]["origin"] == "preexisting"
    assert scratch.call("verify_work")["passed"]

    scratch.write({"test_a.py": TESTS.replace("1 == 2", "1 == 1").replace("3 == 3", "3 == 4")})
    check = checked(scratch)
    assert not only_preexisting(check)
    assert stale_failures(scratch.context().workspace, check) == [OLD["name"]]


@pytest.mark.parametrize(
    "files",
    [
        {"test_b.py": "import missing\n"},
        {"pytest.ini": "[pytest]\naddopts = -x\n"},
        {"test_a.py": "import os\n\ndef test_old():\n    os._exit(3)\n"},
        {OVERRIDES: "stacks: {python: {checks: {test: {timeout: 0.01}}}}"},
    ],
)
def test_a_run_that_did_not_finish_is_never_known(scratch, files):
    scratch.write(
        {"pyproject.toml": "", "test_a.py": TESTS, BASELINE: json.dumps({"format": 1, "failures": [OLD]})}
    )
    result = write_baseline(scratch.write(files).context())
    assert result.failures == [OLD]
    assert "stays red" in result.next_actions[0]
    check = checked(scratch)
    assert check.status == "failed"
    assert only_preexisting(check) is False
    assert stale_failures(scratch.context().workspace, check) == []


def test_a_damaged_baseline_does_not_cost_a_check_its_result(scratch):
    settings = "projects: {.: {checks: {test: {run: [git, --version], report: exit-code}}}}"
    assert scratch.write({OVERRIDES: settings, BASELINE: "<<<<<<<"}).call("run_quality_assurance")["passed"]


def test_lint_findings_are_counted_and_survive_moving(scratch):
    scratch.write({"pyproject.toml": '[tool.ruff.lint]\nselect = ["F"]\n', "a.py": "print(nope)\n"})
    write_baseline(scratch.context(), checks=["lint"])
    assert only_preexisting(checked(scratch.write({"a.py": "\n\nx = 1\nprint(nope)\n"}), "lint"))
    assert not only_preexisting(checked(scratch.write({"a.py": "print(nope)\nprint(nope)\n"}), "lint"))
    write_baseline(scratch.write({"a.py": "def broken(:\n"}).context(), checks=["lint"])
    assert not only_preexisting(checked(scratch, "lint"))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_a_go_subtest_is_known_but_not_once_it_panics(scratch):
    test = 'package a\nimport "testing"\n'
    test += 'func TestA(t *testing.T) { t.Run("x", func(t *testing.T) { t.Error("no") }) }\n'
    scratch.write({"go.mod": "module a\ngo 1.22\n", "a_test.go": test})
    assert [failure["name"] for failure in write_baseline(scratch.context()).failures] == [
        "a::TestA",
        "a::TestA/x",
    ]
    assert only_preexisting(checked(scratch))
    scratch.replace("a_test.go", "t.Error", "panic")
    assert not only_preexisting(checked(scratch))
