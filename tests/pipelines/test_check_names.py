"""Checks under names of a project's own, in the tools, plans and the baseline."""

import json
import sys

import pytest

from hexacore.models.errors import HexaCoreError
from tests.pipelines.support import STACKS, checks, override, python
from tests.verify.support import commit, kinds, runs, shop, verify

MIGRATED = {"run": python("import os; os.stat('migrated.txt')"), "report": "exit-code"}
E2E = {"run": [sys.executable, "-m", "pytest", "--junitxml={report}", "-o", "junit_family=xunit1", "e2e"]}


@pytest.fixture
def project(scratch):
    return checks(
        shop(scratch), **{"db-check": MIGRATED, "e2e": E2E | {"report": "pytest", "emptyExitCodes": [5]}}
    )


def statuses(results):
    return {check["check"]: check["status"] for check in results}


@pytest.mark.slow
def test_qa_verify_and_doctor_know_it(project):
    result = project.cli("qa", "--checks", "test,DB-Check").json
    assert statuses(result["results"]) == {"test": "passed", "db-check": "failed"}
    assert verify(project, checks=["test", "db-check"])["verdict"] == "red"
    sarif = project.cli("verify", "--checks", "db-check", "--format", "sarif").json
    assert [found["ruleId"] for found in sarif["runs"][0]["results"]] == ["db-check_failed"]
    assert verify(project.write({"migrated.txt": ""}), checks=["test", "db-check"])["verdict"] == "verified"
    assert statuses(project.cli("doctor").json["checks"])["db-check"] == "installed"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("run_quality_assurance", {}),
        ("verify_work", {}),
        ("auto_fix", {}),
        ("apply_patch", {"diff": "-"}),
        ("orchestrate_task", {"description": "Sell", "sliceName": "orders"}),
    ],
)
def test_a_name_that_nothing_has_is_refused(project, tool, arguments):
    with pytest.raises(HexaCoreError, match=r"hecks\.1: unknown check 'db-chek'; did you mean 'db-check'"):
        project.call(tool, checks=["test", "db-chek"], **arguments)
    assert runs(project) == []


def test_a_name_of_one_project_does_not_apply_to_another(scratch):
    override(shop(scratch, folders=("api", "web")), projects={"api": {"checks": {"db": MIGRATED}}})
    result = verify(scratch, checks=["db"])
    assert {check["dir"]: check["status"] for check in result["qa"]} == {
        "api": "failed",
        "web": "not_applicable",
    }


def test_hexacore_json_names_the_checks_of_a_verification(project):
    commit(project.write({"hexacore.json": json.dumps({"verify": {"checks": ["test", "db-check"]}})}))
    assert statuses(verify(project)["qa"]) == {"db-check": "failed", "test": "passed"}
    assert statuses(verify(project, checks=["test"])["qa"]) == {"test": "passed"}

    result = verify(project.write({"hexacore.json": "{}"}))
    assert result["verdict"] == "suspect"
    assert "`verify.checks` lost `db-check`" in result["findings"][0]["message"]
    with pytest.raises(HexaCoreError, match=r"hexacore.json: verify.checks.0: unknown check 'db'"):
        verify(project.write({"hexacore.json": '{"verify": {"checks": ["db"]}}'}))


def test_changing_its_command_is_a_finding(project):
    commit(project)
    assert kinds(verify(checks(project, **{"db-check": {"run": python("pass")}}))) == ["check_config_changed"]


@pytest.mark.slow
def test_a_suite_of_any_name_must_run_a_test_and_has_a_baseline(project):
    project.write({"e2e/test_none.py": ""})
    assert verify(project, checks=["e2e"])["verdict"] == "unverified"

    project.write({"e2e/test_old.py": "def test_old():\n    assert 1 == 2\n"})
    baseline = project.cli("baseline", "--checks", "e2e,db-check").json
    assert [(entry["check"], entry["name"]) for entry in baseline["failures"]] == [
        ("e2e", "e2e/test_old.py::test_old")
    ]
    assert "db-check in . (python) stops at errors" in baseline["nextActions"][0]
    assert verify(commit(project), checks=["e2e"])["verdict"] == "verified"
    project.write({"e2e/test_new.py": "def test_new():\n    assert 2 == 3\n"})
    assert verify(project, checks=["e2e"])["verdict"] == "red"


@pytest.mark.parametrize(
    "note",
    [
        "Checks: test, db-check",
        "Checks: `test` and `DB-Check`",
        "Checks: test,\n  db-check",
        "Checks:\n\n  - db-check",
    ],
)
def test_a_plans_step_waits_for_it(project, note):
    project.write({".hexagen/plans/p.md": f"# Plan\n\n- 📋 Migrate\n  {note}\n"})
    refused = project.call("update_step", planId="p", step="1", status="done")
    assert not refused["accepted"]
    assert "db-check failed" in refused["reason"]
    assert project.write({"migrated.txt": ""}).call("update_step", planId="p", step="1", status="done")[
        "accepted"
    ]


def test_a_plan_is_created_only_with_known_checks(project):
    made = project.call("create_plan", title="Plan", steps=[{"title": "Migrate", "checks": ["db-check"]}])
    assert "Checks: db-check" in project.read(made["file"])
    with pytest.raises(HexaCoreError, match="unknown check 'db'"):
        project.call("create_plan", title="Other", steps=[{"title": "Migrate", "checks": ["db"]}])
    assert len(list(project.root.glob(".hexagen/plans/*.md"))) == 1


@pytest.mark.parametrize("name", ["../x", "a b", "and", "Test", "type-check"])
def test_a_name_that_would_mislead_is_refused(project, name):
    with pytest.raises(HexaCoreError, match=f"{STACKS}:1: stacks.python.checks"):
        verify(checks(project, **{name: MIGRATED}))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"checks": {"db-check": {"run": python("pass")}}}, ["check_config_changed"]),
        ({"checks": {"db-check": {"run": None, "variants": {"a": MIGRATED}}}}, ["check_config_changed"]),
        ({"stack": "custom", "checks": {"lint": MIGRATED}}, ["check_config_changed"]),
        ({"checks": {"db-check": {"timeout": 900}, "more": MIGRATED}}, []),
    ],
)
def test_redefining_it_for_a_project_is_a_finding(project, settings, expected):
    assert kinds(verify(override(commit(project), projects={".": settings}))) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"checks": {"DB-Check": MIGRATED}}, "checks.DB-Check: this is the same check as 'db-check'"),
        ({"pipelines": {"auto_fix": {"guards": ["e2e", "tets"]}}}, "guards: unknown check 'tets'"),
        ({"fixers": {"own": {"run": ["fix"], "checks": ["db"]}}}, "fixers.own.checks: unknown check 'db'"),
    ],
)
def test_a_misspelling_in_stacks_yaml_is_refused(project, settings, message):
    with pytest.raises(HexaCoreError, match=message):
        verify(override(project, stacks={"python": settings}))
