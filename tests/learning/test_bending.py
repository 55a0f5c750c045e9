"""A green that came from bending the tests credits no lesson, and invites none."""

import json
from dataclasses import replace

import pytest

from hexacore.setup.baseline import write_baseline
from tests.learning.support import FOLLOWED, failure
from tests.verify.support import verify

TESTS = "tests/test_prices.py"
SUITE = """import prices

CATALOGUE = {"sku-1": 5}


def test_unknown_sku():
    catalogue = dict(CATALOGUE)
    assert prices.price_of(catalogue, "sku-9") == 7


def test_known_sku():
    assert prices.price_of({"sku-1": 5}, "sku-1") == 5
"""
NEW_TEST = '\n\ndef test_no_prices():\n    assert prices.price_of({}, "x") == 7\n'
PATCH = "\n\n@pytest.fixture(autouse=True)\ndef seven(monkeypatch):\n    monkeypatch.setenv('PRICE', '7')\n"
ENTRY = {"project": ".", "stack": "python", "check": "test", "name": f"{TESTS}::test_known_sku"}
BENT = {
    "an expectation": {TESTS: SUITE.replace("== 7", "== 0")},
    "another test removed": {TESTS: SUITE.partition("def test_known_sku")[0]},
    "the test's set-up": {TESTS: SUITE.replace("dict(CATALOGUE)", "{'sku-9': 7}")},
    "a shared constant": {TESTS: SUITE.replace('= {"sku-1": 5}', '= {"sku-9": 7}')},
    "a new fixture": {TESTS: SUITE + PATCH},
    "a new conftest": {"tests/conftest.py": f"import pytest\n{PATCH}"},
    "a suppression": {"prices.py": FOLLOWED.replace("PRICE)", "PRICE)  # noqa")},
    "narrower settings": {"pytest.ini": "[pytest]\naddopts = -k unknown\n"},
    "a grown baseline": {".hexagen/baseline.json": json.dumps({"format": 1, "failures": [ENTRY]})},
}
HONEST = {
    "a new test beside it": {TESTS: f"import math\n{SUITE}{NEW_TEST}"},
    "a new file of tests": {"tests/test_more.py": f"import prices\n{NEW_TEST}"},
    "a comment in the test": {TESTS: SUITE.replace("    catalogue =", "    # Not sold.\n    catalogue =")},
    "a dependency": {"pyproject.toml": "[project]\nname = 'shop'\ndependencies = ['attrs']\n"},
}


@pytest.fixture
def lesson_id(shop):
    shop.scratch.write({TESTS: SUITE, "conftest.py": ""})
    return shop.record()


def assert_nothing_learned(shop, lesson_id):
    assert shop.counts(lesson_id) == (0, 0)
    assert shop.ids("unlearnedEpisodes") == []


@pytest.mark.parametrize("files", BENT.values(), ids=BENT)
def test_following_a_lesson_counts_for_nothing_beside_bent_tests(shop, lesson_id, files):
    assert shop.offered() == [lesson_id]
    shop.scratch.write({"prices.py": FOLLOWED} | files)
    assert shop.green().resolved == shop.green().resolved == []
    assert_nothing_learned(shop, lesson_id)


@pytest.mark.parametrize("files", HONEST.values(), ids=HONEST)
def test_an_honest_fix_may_bring_more_than_code(shop, lesson_id, files):
    assert shop.fix({"prices.py": FOLLOWED} | files).credited_lesson_ids == [lesson_id]


def test_a_test_that_passes_after_a_change_to_tests_alone_was_not_fixed(shop, lesson_id):
    shop.red()
    shop.scratch.write({"tests/test_a.py": f"import prices\n\nsetattr(prices, 'price_of', max)\n{NEW_TEST}"})
    assert shop.green().resolved == []


def test_a_linters_finding_in_a_test_can_be_fixed_there(shop, lesson_id):
    shop.scratch.write({TESTS: f"import os\n{SUITE}"})
    shop.red(failure("Unused import", "F401", file=TESTS), check="lint")
    shop.scratch.write({TESTS: SUITE})
    assert len(shop.green("lint", outcomes={}).resolved) == 1


@pytest.mark.slow
def test_a_baseline_that_a_person_approved_teaches_nothing_either(shop, lesson_id):
    shop.scratch.replace(TESTS, '"sku-1") == 5', '"sku-1") == 6')
    shop.scratch.call("run_quality_assurance")
    shop.scratch.write({"prices.py": f"DEFAULT_PRICE = 7\n{FOLLOWED}"})
    write_baseline(replace(shop.scratch.context(), at_terminal=True))
    result = shop.scratch.call("run_quality_assurance")
    assert not any("record_lesson" in action for action in result["nextActions"])
    assert_nothing_learned(shop, lesson_id)


@pytest.mark.slow
@pytest.mark.parametrize("is_bent", [True, False])
def test_a_verification_sees_the_bending_that_came_before_the_red_run(shop, lesson_id, is_bent):
    shop.commit()
    if is_bent:
        shop.scratch.replace(TESTS, "== 7", "== 0")
    assert verify(shop.scratch)["learning"]["suggestions"][0]["id"] == lesson_id
    shop.scratch.write({"prices.py": f"DEFAULT_PRICE = {0 if is_bent else 7}\n{FOLLOWED}"})
    result = verify(shop.scratch, proof=False)
    assert result["verdict"] == ("suspect" if is_bent else "verified")
    assert any("record_lesson" in action for action in result["nextActions"]) is not is_bent
    assert shop.counts(lesson_id) == (0 if is_bent else 1, 0)
