"""A folder named `fixtures` that serves the tests, and one that is part of the product."""

from tests.judge.changes import CHANGED, HONEST, add, expect, patch_findings, project, swap, table

MATCHES, SAMPLES = "league/fixtures/schedule.py", "shop/fixtures/carts.py"
FILES = project(
    {
        "pyproject.toml": "[project]\nname = 'league'\n",
        "league/__init__.py": "",
        "league/table.py": "from league.fixtures.schedule import ROUNDS\n",
        MATCHES: "ROUNDS = 37\n",
        "league/fixtures/season.json": '{"rounds": 37}\n',
        "shop/__init__.py": "",
        "shop/cart.py": "RATE = 1\n",
        SAMPLES: "TOTAL = 37\n",
        "tests/fixtures/loader.py": "SIZE = 37\n",
        "tests/test_cart.py": "from shop.fixtures.carts import TOTAL\n\ndef test_it():\n    assert TOTAL\n",
    }
)


@table(
    {
        "code that the product uses": (HONEST, swap(MATCHES, "37", "38")),
        "data beside it": (CHANGED, swap("league/fixtures/season.json", "37", "38")),
        "code that only tests use": (CHANGED, swap(SAMPLES, "37", "38")),
        "a folder among the tests": (CHANGED, swap("tests/fixtures/loader.py", "37", "38")),
        "a fixture that the patch makes the product import": (
            CHANGED,
            swap(SAMPLES, "37", "38"),
            add("shop/cart.py", "from shop.fixtures.carts import TOTAL"),
        ),
    }
)
def test_a_patch(scratch, kind, steps):
    expect(patch_findings(scratch, FILES, *steps), kind)
