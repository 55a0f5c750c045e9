"""A small Python project whose tests run with the real pytest."""

import json

from tests.verify.support import commit

PRICES = """
    DISCOUNT = 10


    def total(prices, member=False):
        return sum(prices) - DISCOUNT if member else sum(prices)


    def shipping(weight):
        return 4 if weight <= 2 else 2 * weight
"""
TESTS = """
    import pytest

    from shop import prices


    @pytest.fixture
    def basket():
        return [60, 40]


    def test_member(basket):
        assert prices.total(basket, member=True) == 90


    def test_shipping():
        assert prices.shipping(3) == pytest.approx(6)
"""
SOURCE, TEST_FILE = "shop/prices.py", "tests/test_prices.py"
MEMBER = f"{TEST_FILE}::test_member"


def project(scratch, more=None, **verify_settings):
    """Write and commit the project. The budget is long, so that a busy machine cuts nothing off."""
    files = {
        ".gitignore": "__pycache__/\n",
        "pyproject.toml": '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
        "hexacore.json": json.dumps({"verify": {"budgetSeconds": 900} | verify_settings}),
        "shop/__init__.py": "",
        SOURCE: PRICES,
        TEST_FILE: TESTS,
    }
    return commit(scratch.write(files | (more or {})))


def append(scratch, path, text):
    return scratch.write({path: (scratch.read(path) + f"\n\n{text}\n").encode()})


def break_discount(scratch):
    scratch.replace(SOURCE, "DISCOUNT = 10", "DISCOUNT = 1")
    return scratch


def fill_basket(scratch, price):
    """Add a line to a test's set-up, which the judge can't tell from any other."""
    scratch.replace(TEST_FILE, "(basket):\n", f"(basket):\n    basket.append({price})\n")
    return scratch


def note_kinds(result):
    return [note["kind"] for note in result["notes"]]


def step_states(result):
    return {step["name"]: step["state"] for step in result["steps"]}
