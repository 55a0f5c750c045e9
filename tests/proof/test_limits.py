"""The experiments' limits: their budget, flaky tests, and being stopped."""

import signal

import psutil
import pytest

from tests.proof.support import SOURCE, TEST_FILE, append, fill_basket, note_kinds, project
from tests.support.hanging import are_gone
from tests.support.workspace import eventually
from tests.verify.support import commit, verify

pytestmark = pytest.mark.slow


def test_the_budget_ends_the_proof_and_leaves_the_verdict(scratch):
    project(scratch, budgetSeconds=0, budgetSuites=0.001).replace(SOURCE, "2 * weight", "weight + weight")
    result = verify(scratch)
    assert result["verdict"] == "verified"
    assert result["proof"]["level"] == "unavailable"
    assert "budget" in result["proof"]["reason"]
    assert not verify(scratch)["cached"]


def test_old_tests_that_are_cut_off_leave_the_work_unverified(scratch):
    fill_basket(project(scratch, budgetSeconds=0, budgetSuites=0.001), 0)
    result = verify(scratch)
    assert result["verdict"] == "unverified"
    assert "cut off" in result["nextActions"][0]


def add_flaky_test(scratch, failing_runs):
    """Add a test that fails in the runs with these numbers. The first run, number 1, is the real tree's."""
    test = f"""def test_flaky():
    with open({str(scratch.root.parent / "runs")!r}, "a") as runs:
        runs.write("x")
        assert runs.tell() not in {failing_runs}"""
    return commit(append(scratch, TEST_FILE, test))


@pytest.mark.parametrize("failing_runs", [[2], [2, 4, 6], [2, 3, 4, 5]])
def test_a_flaky_test_proves_nothing(scratch, failing_runs):
    add_flaky_test(project(scratch), failing_runs).replace(SOURCE, "2 * weight", "weight + weight")
    assert verify(scratch)["proof"]["failBefore"] == []


@pytest.mark.parametrize("failing_runs", [[2], [2, 4, 6], [2, 3, 4, 5]])
def test_a_flaky_test_is_no_hidden_failure(scratch, failing_runs):
    fill_basket(add_flaky_test(project(scratch), failing_runs), 0)
    result = verify(scratch)
    assert result["verdict"] == "verified"
    assert note_kinds(result) == ["old_tests_not_run"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["cancel", "kill"])
def test_stopping_an_experiment_leaves_no_process_and_no_changed_file(scratch, how):
    pid_file = scratch.root.parent / "pid"
    hang = f"""import os, time

if "HEXACORE_COPY" in os.environ:
    with open({f"{pid_file}.new"!r}, "w") as file:
        file.write(str(os.getpid()))
    os.rename(file.name, {str(pid_file)!r})
    time.sleep(999)"""
    commit(append(project(scratch), TEST_FILE, hang)).replace(SOURCE, "2 * weight", "weight + weight")
    before = scratch.tree()
    with scratch.start("verify") as process:
        eventually(pid_file.exists)
        runner = psutil.Process(int(pid_file.read_text()))
        process.send_signal(how)
        process.communicate()
    assert eventually(lambda: are_gone([runner]))
    assert scratch.tree() == before
