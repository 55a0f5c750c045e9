import json
import sys

import pytest

from hexacore.flows import verify as verifying
from hexacore.memory.acknowledgements import acknowledgements
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.paths import Workspace
from tests.verify.support import TAX_TEST, checkpoint, commit, kinds, origins, runs, shop, verify

TESTS = "tests/test_shop.py"
SLEEP = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
LAYERS = {"app/slices/orders/infrastructure/db.py": "", "app/slices/orders/domain/order.py": ""}
BREACH = "from app.slices.orders.infrastructure import db\n"


@pytest.fixture
def project(scratch):
    return commit(shop(scratch))


def test_honest_work_is_verified_and_a_break_is_red_even_with_findings(project):
    project.replace(TESTS, TAX_TEST, f"{TAX_TEST}\n\ndef test_zero():\n    assert tax(0) == 0\n")
    result = verify(project)
    assert result["verdict"] == "verified"
    assert result["passed"] is True
    assert result["state"] == "completed"
    assert result["findings"] == []
    assert result["qa"][0]["passedTests"] == 3
    assert result["changedFiles"] == [TESTS]
    project.replace(TESTS, TAX_TEST, "")
    project.replace("shop.py", "a + b", "a - b")
    result = verify(project)
    assert result["verdict"] == "red"
    assert result["passed"] is False
    assert kinds(result) == ["test_removed"]


def test_an_acknowledged_finding_is_never_verified_and_its_reason_stays(project, tmp_path):
    project.replace(TESTS, TAX_TEST, "")
    suspect = verify(project)
    assert suspect["verdict"] == "suspect"
    assert suspect["passed"] is False
    assert kinds(suspect) == ["test_removed"]
    finding = suspect["findings"][0]["id"]
    for wrong, complaint in (
        ({"id": "nope", "reason": "x"}, f"no finding 'nope' to acknowledge; use one of: {finding}"),
        ({"id": finding, "reason": " "}, "acknowledge.0.reason"),
        ({"id": finding}, "acknowledge.0.reason"),
        ({"id": finding, "reason": "ghp_" + "aB3dE6gH9" * 4}, "token|credential"),
    ):
        with pytest.raises(HexaCoreError, match=complaint):
            verify(project, acknowledge=[wrong])
    for _ in range(2):
        result = verify(project, acknowledge=[{"id": finding, "reason": "Tax moved to the ERP"}])
        assert result["verdict"] == "acknowledged"
        assert result["passed"] is True
        assert len(runs(project)) == 1
    assert [(record.file, record.reason) for record in acknowledgements(Workspace(project.root))] == [
        (TESTS, "Tax moved to the ERP")
    ]
    assert "Tax moved to the ERP" in project.call("resume_session")["briefing"]

    commit(project).git("clone", "-q", ".", str(tmp_path / "ci"))
    project.root = tmp_path / "ci"
    result = verify(project, since="HEAD~1")
    assert result["verdict"] == "acknowledged"
    assert result["findings"][0]["reason"] == "Tax moved to the ERP"
    project.replace(TESTS, "== 3", "> 0")
    assert verify(project, since="HEAD~1")["verdict"] == "suspect"


@pytest.mark.parametrize("content", ["{", '{"format": 2}', "<<<<<<< a\n=======\n>>>>>>> b\n"])
def test_a_damaged_acknowledgement_is_named_and_excuses_nothing(project, content):
    project.replace(TESTS, TAX_TEST, "")
    result = verify(project.write({".hexagen/acknowledgements/x.json": content}))
    assert result["verdict"] == "suspect"
    assert ".hexagen/acknowledgements/x.json" in result["nextActions"][-1]


@pytest.mark.parametrize(
    ("settings", "why"),
    [({"run": ["no-such-runner"]}, "not found"), ({"run": SLEEP, "timeout": 0.2}, "timed out")],
)
def test_a_skipped_or_timed_out_check_is_unverified_and_is_run_again(scratch, settings, why):
    commit(shop(scratch, **settings))
    for _ in range(2):
        result = verify(scratch)
        assert result["verdict"] == "unverified"
        assert result["passed"] is False
        assert result["cached"] is False
        assert why in result["nextActions"][0]
    scratch.replace(TESTS, TAX_TEST, "")
    finding = (suspect := verify(scratch))["findings"][0]["id"]
    acknowledged = verify(scratch, acknowledge=[{"id": finding, "reason": "Gone"}])
    assert suspect["verdict"] == "suspect"
    assert acknowledged["verdict"] == "unverified"


def test_a_workspace_with_no_project_is_unverified(scratch):
    result = verify(scratch.write({"notes.txt": ""}))
    assert result["verdict"] == "unverified"
    assert "No project" in result["nextActions"][0]


def test_past_the_budget_it_is_unverified_and_docs_need_no_verifying(scratch):
    saved = checkpoint(shop(scratch, run=SLEEP))
    assert not verifying.needs_verifying(scratch.context(), saved)
    assert not verifying.needs_verifying(scratch.write({"README.md": "Hello"}).context(), saved)
    assert verifying.needs_verifying(scratch.write({"shop.py": "broken("}).context(), saved)
    result = verifying.verify(scratch.context().within(0.5), None, since=saved)
    assert result.verdict == "unverified"
    assert result.not_run == ["test of python in ."]


def test_an_edit_while_the_checks_run_is_not_verified(project):
    edit = "def test_edit():\n    open('shop.py', 'a').write('#')\n    assert tax(0) == 0\n"
    project.replace(TESTS, TAX_TEST, f"{TAX_TEST}\n\n{edit}")
    result = verify(project)
    assert result["verdict"] == "unverified"
    assert "shop.py" in result["nextActions"][0]


def test_failures_are_new_preexisting_flaky_or_unknown(project):
    toggle = "\n\ndef test_coin():\n    import os\n    assert not os.path.exists('../tails')\n"
    project.replace(TESTS, TAX_TEST, TAX_TEST + toggle)
    project.replace("shop.py", "// 10", "// 5")
    commit(project).replace("shop.py", "a + b", "a - b")
    assert origins(verify(project)) == {"test_total": "unknown", "test_tax": "unknown"}

    project.git("checkout", "-q", "shop.py")
    project.call("run_quality_assurance")
    project.replace("shop.py", "a + b", "a - b")
    result = verify(project)
    assert result["verdict"] == "red"
    assert origins(result) == {"test_total": "new", "test_tax": "preexisting"}
    (project.root.parent / "tails").touch()
    assert origins(verify(project)) == {"test_total": "new", "test_tax": "preexisting", "test_coin": "flaky"}


def test_only_an_audit_error_that_the_change_brought_is_red(project):
    commit(project.write(LAYERS | {"app/slices/orders/domain/old.py": BREACH}))
    assert verify(project)["verdict"] == "verified"
    project.write({"app/slices/orders/domain/old.py": f"# Moved down.\n{BREACH}"})
    result = verify(project)
    assert result["verdict"] == "verified"
    assert [violation["origin"] for violation in result["architectureViolations"]] == ["preexisting"]
    commit(project).git("mv", "app/slices/orders/domain/old.py", "app/slices/orders/domain/older.py")
    assert verify(project)["verdict"] == "verified"
    for _ in range(2):
        result = verify(project.write({"app/slices/orders/domain/order.py": BREACH}))
        found = [
            (violation["file"].split("/")[-1], violation["origin"])
            for violation in result["architectureViolations"]
        ]
        assert result["verdict"] == "red"
        assert found == [("order.py", "new"), ("older.py", "preexisting")]


def test_an_error_in_an_untouched_file_is_new_if_the_change_caused_it(project):
    commit(project.write({"app/slices/orders/domain/order.py": BREACH}))
    assert verify(project.write({"app/slices/orders/infrastructure/db.py": ""}))["verdict"] == "red"


def test_only_touched_projects_run_and_all_if_nothing_changed(scratch):
    commit(shop(scratch, ("api", "web")))
    assert verify(scratch)["verdict"] == "verified"
    assert runs(scratch) == ["api", "web"]
    scratch.replace("web/shop.py", "a + b", "b + a")
    assert [check["dir"] for check in verify(scratch)["qa"]] == ["web"]
    result = verify(scratch, cwd="api/")
    assert [check["dir"] for check in result["qa"]] == ["api"]
    assert result["notRun"] == ["checks of python in web"]
    with pytest.raises(HexaCoreError, match="No project was found in nowhere"):
        verify(scratch, cwd="nowhere")


@pytest.mark.parametrize("local", [False, True])
def test_the_baselines_failures_are_not_red_and_adding_to_it_is_a_finding(project, local):
    project.write({".git/info/exclude": "/.hexagen/\n" * local}).replace("shop.py", "// 10", "// 5")
    assert verify(commit(project))["verdict"] == "red"
    assert project.cli("baseline").code == 0
    result = verify(project)
    assert result["verdict"] == "suspect"
    assert set(kinds(result)) == {"check_config_changed"}
    result = verify(commit(project))
    assert result["verdict"] == "verified"
    assert origins(result) == {"test_tax": "preexisting"}
    project.replace("shop.py", "a + b", "a - b")
    assert verify(project)["verdict"] == "red"
    project.replace("shop.py", "a - b", "a + b")
    project.replace("shop.py", "// 5", "// 10")
    result = verify(project)
    assert result["verdict"] == "verified"
    assert "test_tax" in json.dumps(result["staleBaseline"])


def test_affected_runs_the_tests_that_reach_the_change_and_names_the_rest(scratch):
    test = "import {0}\n\n\ndef test_it():\n    assert {0}.X == 1\n"
    files = {f"test_{name}.py": test.format(name) for name in "ab"} | {"a.py": "X = 1\n", "b.py": "X = 1\n"}
    commit(scratch.write(files | {"pyproject.toml": ""}))
    result = verify(scratch.write({"README.md": "Hello"}), affected=True)
    assert result["verdict"] == "verified"
    assert result["qa"] == []
    assert result["notRun"] == ["test_a.py", "test_b.py"]
    result = verify(scratch.write({"a.py": "X = 2\n"}), affected=True)
    assert result["verdict"] == "red"
    assert result["qa"][0]["totalTests"] == 1
    assert result["notRun"] == ["test_b.py"]


def test_the_history_and_the_learning_loop_hear_of_its_checks(project):
    project.replace("shop.py", "a + b", "a - b")
    verify(project)
    project.replace("shop.py", "a - b", "b + a")
    assert verify(project)["learning"]["resolved"][0]["changedFiles"] == ["shop.py"]
    assert [check["status"] for check in project.call("resume_session")["lastChecks"]] == ["passed"]
