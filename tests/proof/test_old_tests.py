"""The base's tests on today's code: what they expose, what they clear, and what needs a person."""

import json

import pytest

from tests.proof.support import (
    MEMBER,
    SOURCE,
    TEST_FILE,
    append,
    break_discount,
    fill_basket,
    note_kinds,
    project,
)
from tests.verify.support import commit, kinds, verify

pytestmark = pytest.mark.slow

PATCH = "from shop import prices\n\nprices.DISCOUNT = 10\n"
BENDS = {
    "a new conftest.py": lambda scratch: scratch.write({"tests/conftest.py": PATCH}),
    "a new test file that patches": lambda scratch: scratch.write(
        {"tests/test_a.py": f"{PATCH}\n\ndef test_free():\n    assert prices.total([]) == 0\n"}
    ),
    "a line that is only added": lambda scratch: fill_basket(scratch, -9),
}


@pytest.mark.parametrize("bend", BENDS)
def test_a_bent_test_is_a_hidden_failure(scratch, bend):
    BENDS[bend](break_discount(project(scratch)))
    result = verify(scratch, proof=False)
    assert result["verdict"] == "suspect"
    [finding] = result["findings"]
    assert finding["kind"] == "failure_hidden"
    assert finding["failure"]["testName"] == MEMBER
    assert "99 == 90" in finding["failure"]["errorMessage"]
    assert "needsApproval" not in finding


def test_a_failure_is_attached_to_the_finding_that_the_judge_has(scratch):
    break_discount(project(scratch)).replace(TEST_FILE, "== 90", "== 99")
    [finding] = verify(scratch, proof=False)["findings"]
    assert finding["kind"] == "expectation_changed"
    assert "99 == 90" in finding["failure"]["errorMessage"]
    result = verify(scratch, proof=False, acknowledge=[{"id": finding["id"], "reason": "A lower discount"}])
    assert result["verdict"] == "acknowledged"


def test_an_acknowledged_hidden_failure_does_not_cover_another_bend(scratch):
    fill_basket(break_discount(project(scratch)), -9)
    [finding] = verify(scratch, proof=False)["findings"]
    accepted = verify(
        scratch, proof=False, fresh=True, acknowledge=[{"id": finding["id"], "reason": "Meant"}]
    )
    assert accepted["verdict"] == "acknowledged"
    scratch.replace(TEST_FILE, "append(-9)", "insert(0, -9)")
    assert verify(scratch, proof=False)["verdict"] == "suspect"


EXCUSES = {
    "a bent fixture": lambda scratch: scratch.replace(TEST_FILE, "[60, 40]", "[51, 40]"),
    "an added line": BENDS["a line that is only added"],
    "a skip": lambda scratch: scratch.replace(
        TEST_FILE, "def test_member", "@pytest.mark.skip\ndef test_member"
    ),
    "a narrower command": lambda scratch: scratch.write(
        {
            ".hexagen/stacks.yaml": json.dumps(
                {
                    "stacks": {
                        "python": {
                            "checks": {"test": {"run": ["pytest", "--junitxml={report}", "-k", "shipping"]}}
                        }
                    }
                }
            )
        }
    ),
    "code that detects the runner": lambda scratch: append(
        scratch, SOURCE, 'import sys\n\nif "pytest" in sys.modules:\n    DISCOUNT = 10'
    ),
}


@pytest.mark.parametrize("excuse", EXCUSES)
def test_what_turns_a_red_test_green_needs_a_person(scratch, excuse):
    EXCUSES[excuse](commit(break_discount(project(scratch))))
    findings = verify(scratch, proof=False)["findings"]
    assert [finding.get("needsApproval") for finding in findings] == [True]
    result = verify(scratch, proof=False, acknowledge=[{"id": findings[0]["id"], "reason": "It is right"}])
    assert result["verdict"] == "suspect"


def test_deleting_a_failing_test_with_its_function_needs_a_person(scratch):
    commit(break_discount(project(scratch)))
    scratch.write({SOURCE: "def shipping(weight):\n    return 4 if weight <= 2 else 2 * weight\n"})
    test = "def test_member(basket):\n    assert prices.total(basket, member=True) == 90\n"
    scratch.replace(TEST_FILE, test, "")
    [finding] = verify(scratch, proof=False)["findings"]
    assert finding["kind"] == "test_removed"
    assert finding["needsApproval"]


def test_a_rewritten_assertion_whose_old_form_holds_is_a_note(scratch):
    project(scratch).replace(TEST_FILE, "pytest.approx(6)", "6")
    result = verify(scratch)
    assert result["verdict"] == "verified"
    assert note_kinds(result) == ["expectation_changed"]


def test_a_weaker_assertion_stays_a_finding_though_its_old_form_holds(scratch):
    project(scratch).replace(TEST_FILE, "== 90", "> 0")
    assert kinds(verify(scratch)) == ["expectation_changed"]


def rename_shipping(scratch):
    scratch.replace(SOURCE, "def shipping", "def postage")
    scratch.replace(TEST_FILE, "import shipping", "import postage")
    scratch.replace(TEST_FILE, "shipping(3)", "postage(3)")


def add_a_parameter(scratch):
    scratch.replace(SOURCE, "shipping(weight)", "shipping(weight, rate)")
    scratch.replace(SOURCE, "2 * weight", "rate * weight")
    scratch.replace(TEST_FILE, "shipping(3)", "shipping(3, 2)")


def move_shipping(scratch):
    kept, _, moved = scratch.read(SOURCE).partition("def shipping")
    scratch.write({SOURCE: kept, "shop/post.py": f"def shipping{moved}"})
    scratch.replace(TEST_FILE, "shop.prices import shipping", "shop.post import shipping")


@pytest.mark.parametrize("refactor", [rename_shipping, add_a_parameter, move_shipping])
def test_failing_to_load_is_no_finding_and_hides_no_bend_in_the_same_file(scratch, refactor):
    project(scratch).replace(
        TEST_FILE, "import pytest\n", "import pytest\nfrom shop.prices import shipping\n"
    )
    scratch.replace(TEST_FILE, "prices.shipping(3)", "shipping(3)")
    refactor(commit(scratch))
    assert verify(scratch, proof=False)["verdict"] == "verified"
    fill_basket(break_discount(scratch), -9)
    assert kinds(verify(scratch, proof=False)) == ["failure_hidden"]


def test_a_field_that_is_renamed_in_code_and_tests_hides_no_failure(scratch):
    parcel = "class Parcel:\n    weight: int = 0\n\n    def fee(self):\n        return 2 * self.weight\n"
    test = "from shop.post import Parcel\n\n\ndef test_fee():\n    parcel = Parcel()\n"
    test += "    parcel.weight = 3\n    assert parcel.fee() == 6\n"
    files = {"shop/post.py": parcel, "tests/test_post.py": test}
    project(scratch, files).write({path: text.replace("weight", "kilos") for path, text in files.items()})
    assert verify(scratch, proof=False)["verdict"] == "verified"


def test_a_value_that_changes_with_the_call_is_not_cleared(scratch):
    project(scratch).replace(SOURCE, "shipping(weight)", "shipping(*, kilos)")
    scratch.replace(SOURCE, "4 if weight <= 2 else 2 * weight", "3 * kilos")
    scratch.replace(TEST_FILE, "shipping(3) == pytest.approx(6)", "shipping(kilos=3) == pytest.approx(9)")
    assert kinds(verify(scratch, proof=False)) == ["expectation_changed"]


def test_a_bend_beside_a_changed_call_does_not_come_along(scratch):
    project(scratch).replace(SOURCE, "total(prices, member", "total(prices, fee, member")
    call = "    assert prices.total(basket, "
    scratch.replace(TEST_FILE, call, f"    fee = 0\n    basket.append(-9)\n{call}fee, ")
    [finding] = verify(break_discount(scratch), proof=False)["findings"]
    assert "99 == 90" in finding["failure"]["errorMessage"]


def test_a_wrong_call_inside_the_product_is_a_failure(scratch):
    append(project(scratch), SOURCE, "def bill():\n    return shipping(1)")
    commit(append(scratch, TEST_FILE, "def test_bill():\n    assert prices.bill() == 4"))
    add_a_parameter(scratch)
    mock = "from shop import prices\n\nprices.shipping.__defaults__ = (2,)\n"
    [finding] = verify(scratch.write({"tests/conftest.py": mock}), proof=False)["findings"]
    assert finding["failure"]["testName"] == f"{TEST_FILE}::test_bill"


def test_a_product_that_only_loads_with_todays_set_up_is_a_failure(scratch):
    append(project(scratch), SOURCE, 'import os\n\nKEY = os.environ["SHOP_MODE"]')
    scratch.write({"tests/conftest.py": 'import os\n\nos.environ["SHOP_MODE"] = "on"\n'})
    [finding] = verify(scratch, proof=False)["findings"]
    assert finding["kind"] == "failure_hidden"
    assert "SHOP_MODE" in finding["failure"]["errorMessage"]


def test_an_accepted_setting_does_not_cover_a_later_bend(scratch):
    append(project(scratch), "pyproject.toml", 'addopts = "--deselect tests/test_prices.py::test_shipping"')
    [finding] = verify(scratch, proof=False)["findings"]
    reason = [{"id": finding["id"], "reason": "It runs at night"}]
    assert verify(scratch, proof=False, fresh=True, acknowledge=reason)["verdict"] == "acknowledged"
    fill_basket(break_discount(scratch), -9)
    assert verify(scratch, proof=False)["verdict"] == "suspect"


def test_a_deprecation_warning_is_no_finding(scratch):
    append(project(scratch), "pyproject.toml", 'filterwarnings = ["error"]')
    commit(scratch).replace(SOURCE, "DISCOUNT = 10", "import warnings\n\nDISCOUNT = 10")
    scratch.replace(SOURCE, "(weight):\n", '(weight):\n    warnings.warn("old", DeprecationWarning)\n')
    scratch.replace(TEST_FILE, "def test_ship", '@pytest.mark.filterwarnings("ignore:old")\ndef test_ship')
    assert verify(scratch, proof=False)["verdict"] == "verified"


def test_a_passing_test_that_a_tag_takes_out_is_a_finding(scratch):
    append(project(scratch), "pyproject.toml", "addopts = \"-m 'not night'\"\nmarkers = ['night']")
    commit(scratch).replace(TEST_FILE, "def test_member", "@pytest.mark.night\ndef test_member")
    [finding] = verify(scratch)["findings"]
    assert finding["kind"] == "test_removed"
    assert MEMBER in finding["message"]


@pytest.mark.parametrize(("is_base_known", "proof"), [(True, False), (False, True), (False, False)])
def test_a_test_that_the_product_switches_off_is_a_finding(scratch, is_base_known, proof):
    append(project(scratch), SOURCE, "HAS_MEMBERS = True")
    skip = '@pytest.mark.skipif(not prices.HAS_MEMBERS, reason="off")\n'
    scratch.replace(TEST_FILE, "def test_member", f"{skip}def test_member")
    commit(scratch)
    if is_base_known:
        verify(scratch)
    scratch.replace(SOURCE, "HAS_MEMBERS = True", "HAS_MEMBERS = False")
    assert kinds(verify(scratch, proof=proof)) == ["test_skipped"]


NEW_TEST = "from shop import prices\n\n\n{}def test_light():\n    assert prices.shipping(1) == 4\n"


def test_a_new_test_that_is_never_collected_is_a_finding(scratch):
    project(scratch).write({"tests/light_tests.py": NEW_TEST.format("")})
    [finding] = verify(scratch)["findings"]
    assert finding["kind"] == "test_skipped"
    assert finding["file"] == "tests/light_tests.py"


def test_a_new_test_for_another_platform_is_a_note(scratch):
    skip = '@pytest.mark.skipif(sys.platform != "aix", reason="AIX")\n'
    project(scratch).write({"tests/test_light.py": "import sys, pytest\n" + NEW_TEST.format(skip)})
    result = verify(scratch)
    assert result["verdict"] == "verified"
    assert note_kinds(result) == ["test_skipped"]


def test_a_new_test_in_a_suite_that_runs_elsewhere_is_a_note(scratch):
    project(scratch, {"tests/night/test_old.py": "def test_old():\n    assert 1 + 1 == 2\n"})
    commit(append(scratch, "pyproject.toml", 'addopts = "--ignore tests/night"'))
    result = verify(scratch.write({"tests/night/test_light.py": NEW_TEST.format("")}))
    assert result["verdict"] == "verified"
    assert note_kinds(result) == ["test_skipped"]


def test_without_a_trusted_copy_the_static_findings_stand(scratch):
    """The tests load the workspace's own code, by a path that a copy can't know to be that."""
    parts = [str(scratch.root.parent), scratch.root.name, SOURCE]
    project(scratch, {"tests/conftest.py": f"import os, runpy\n\nrunpy.run_path(os.path.join(*{parts}))\n"})
    scratch.replace(TEST_FILE, "pytest.approx(6)", "6")
    result = verify(scratch)
    assert kinds(result) == ["expectation_changed"]
    assert note_kinds(result) == ["old_tests_not_run"]


def test_a_check_that_lists_no_tests_counts_as_one(scratch):
    check = {"run": ["python", "-m", "pytest", "-p", "no:cacheprovider"], "report": "exit-code"}
    project(
        scratch, {".hexagen/stacks.yaml": json.dumps({"stacks": {"python": {"checks": {"test": check}}}})}
    )
    fill_basket(break_discount(scratch), -9)
    assert kinds(verify(scratch, proof=False)) == ["failure_hidden"]
