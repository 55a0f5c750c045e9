"""The level of proof, and `require`."""

import json

import pytest

from hexacore.models.errors import HexaCoreError
from tests.proof.support import MEMBER, SOURCE, TEST_FILE, append, break_discount, project, step_states
from tests.verify.support import commit, verify

pytestmark = pytest.mark.slow

COUPON = """def coupon(total, percent):
    if percent > 50:
        percent = 50
    return total - total * percent // 100"""
EXPERIMENTS = ("old_tests", "new_tests", "coverage", "mutants")


def with_coupon(scratch, assertion=None):
    append(scratch, SOURCE, COUPON)
    return append(scratch, TEST_FILE, f"def test_coupon():\n    assert {assertion}") if assertion else scratch


def test_a_fix_for_a_red_test_is_proven(scratch):
    commit(break_discount(project(scratch))).replace(SOURCE, "DISCOUNT = 1", "DISCOUNT = 10")
    proof = verify(scratch)["proof"]
    assert proof["level"] == "proven"
    assert proof["failBefore"] == [MEMBER]


def test_a_refactoring_is_exercised_and_not_proven(scratch):
    project(scratch).replace(SOURCE, "2 * weight", "weight + weight")
    assert verify(scratch, require="exercised")["verdict"] == "verified"
    result = verify(scratch, require="proven")
    assert result["verdict"] == "unverified"
    assert result["proof"]["level"] == "exercised"
    assert "`proven` is required" in result["nextActions"][0]


def test_a_function_that_no_test_reaches_is_named_and_blocks_only_on_request(scratch):
    result = verify(with_coupon(project(scratch)))
    assert result["verdict"] == "verified"
    assert result["proof"]["level"] == "untested"
    assert result["proof"]["unreached"] == [{"file": SOURCE, "line": 12, "name": "coupon"}]
    assert result["nextActions"] == [f"No test reaches `coupon` ({SOURCE}:12); add a test for each."]
    assert verify(scratch, require="exercised")["verdict"] == "unverified"


def test_a_call_cannot_lower_the_level_that_the_project_requires(scratch):
    project(scratch, require="proven").replace(SOURCE, "2 * weight", "weight + weight")
    assert verify(scratch, require="exercised")["verdict"] == "unverified"
    with pytest.raises(HexaCoreError, match="`proven` is required"):
        verify(scratch, proof=False)


@pytest.mark.parametrize(
    "edit", [("README.md", "# Shop\n"), ("shop/__init__.py", '"""A shop."""\n# Small.\n')]
)
def test_a_change_to_no_statement_meets_any_level_and_runs_nothing_more(scratch, edit):
    result = verify(project(scratch).write(dict([edit])), require="proven")
    assert result["verdict"] == "verified"
    assert result["proof"]["level"] == "unchanged"
    assert {step_states(result)[name] for name in EXPERIMENTS} == {"skipped"}
    assert not list(scratch.private.root.rglob("prices.py"))


def test_without_proof_the_level_is_unavailable(scratch):
    result = verify(with_coupon(project(scratch)), proof=False)
    assert result["verdict"] == "verified"
    assert result["proof"]["level"] == "unavailable"
    assert verify(scratch)["proof"]["level"] == "untested"


def test_red_tests_prove_nothing(scratch):
    result = verify(break_discount(project(scratch)))
    assert result["verdict"] == "red"
    assert result["proof"]["reason"] == "The tests did not pass."


def test_a_test_that_only_fails_to_load_must_kill_a_mutant(scratch):
    with_coupon(project(scratch), "prices.coupon(80, 25) == 60")
    by_default = verify(scratch)
    assert by_default["proof"]["level"] == "exercised"
    assert step_states(by_default)["mutants"] == "skipped"
    proof = verify(scratch, require="proven")["proof"]
    assert proof["level"] == "proven"
    assert proof["failBefore"] == [f"{TEST_FILE}::test_coupon"]
    assert {survivor["line"] for survivor in proof["survivors"]} == {13, 14}


def test_a_test_that_notices_no_mutant_proves_nothing(scratch):
    result = verify(with_coupon(project(scratch), "prices.coupon(80, 25) != 'free'"), require="proven")
    assert result["proof"]["level"] == "exercised"
    assert not result["passed"]


def test_a_project_can_turn_mutants_on(scratch):
    steps = {"defaults": {"pipelines": {"verify": {"mutants": {"when": "always"}}}}}
    project(scratch, {".hexagen/stacks.yaml": json.dumps(steps)})
    scratch.replace(SOURCE, "    return 4 if", "    if weight > 99:\n        return 1\n    return 4 if")
    assert verify(scratch)["proof"]["survivors"]


def test_a_test_far_from_the_change_still_reaches_it(scratch):
    """The suite is too slow to be run whole at once, and only an unrelated file's test gets there."""
    slow = (
        "import time\n\nfrom shop import till\n\n\n"
        "def test_till():\n    time.sleep(2)\n    assert till.pay() == 1\n"
    )
    till = "from shop import prices\n\n\ndef pay():\n    return prices.fee()\n"
    project(scratch, {"tests/test_till.py": slow, "shop/till.py": till})
    commit(append(scratch, SOURCE, "def fee():\n    return 2")).replace(SOURCE, "return 2\n", "return 1\n")
    assert verify(scratch)["proof"]["level"] == "exercised"
    assert verify(scratch, require="proven")["proof"]["failBefore"] == ["tests/test_till.py::test_till"]


def test_one_projects_tests_can_reach_anothers_code(scratch):
    settings = '[project]\nname = "{}"\n\n[tool.pytest.ini_options]\npythonpath = [".", "../core"]\n'
    scratch.write(
        {
            "core/pyproject.toml": settings.format("core"),
            "core/rates.py": "def vat():\n    return 2\n\n\ndef tip():\n    return 1\n",
            "core/test_rates.py": "import rates\n\n\ndef test_tip():\n    assert rates.tip() == 1\n",
            "app/pyproject.toml": settings.format("app"),
            "app/bill.py": "import rates\n\n\ndef bill():\n    return 10 + rates.vat()\n",
            "app/test_bill.py": "import bill\n\n\ndef test_bill():\n    assert bill.bill() == 13\n",
            ".hexagen/stacks.yaml": json.dumps({"projects": {"app": {"dependsOn": ["core"]}}}),
        }
    )
    commit(scratch).replace("core/rates.py", "return 2", "return 3")
    assert verify(scratch)["proof"]["failBefore"] == ["app/test_bill.py::test_bill"]


def test_a_function_that_takes_no_probe_is_not_called_exercised(scratch):
    commit(append(project(scratch), SOURCE, "def njit(function):\n    return function"))
    proof = verify(append(scratch, SOURCE, f"@njit\n{COUPON}"))["proof"]
    assert proof["level"] == "unavailable"
    assert "coupon" in proof["reason"]
