import pytest

from tests.fix.support import BREAK_LABEL, FIX, PRICING, configure, patch, repaired
from tests.support.toolchains import require_program

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.slow
def test_it_has_the_failure_the_code_behind_it_the_rules_lessons_and_earlier_attempts(shop, own_home):
    shop.write({".hexagen/rules/money.md": "## A cart total is integer cents\n\nNever a float.\n"})
    shop.replace("tests/test_cart.py", "from shop.pricing import label", "from shop.cart import label")
    shop.replace("shop/cart.py", "import discounted", "import discounted, label")
    shop.call(
        "record_lesson",
        title="The cart total is too high",
        problem="test_total fails with `assert 110 == 90` in the cart's total",
        solution="Subtract the discount",
    )
    assert patch(shop, FIX, BREAK_LABEL)["outcome"] == "rolled_back"
    brief = repaired(shop).brief
    for part in (
        "test at tests/test_cart.py:6",
        "assert 110 == 90",
        f"### {PRICING}\n```\n{shop.read(PRICING)}```",
        "Never a float.",
        "Subtract the discount",
        "Newly failing: tests/test_cart.py::test_label",
        '+    return f"{cents} cents"',
    ):
        assert part in brief, brief
    assert "unused.py" not in brief


def test_it_holds_no_secret_and_no_ignored_file_and_none_is_stored(shop):
    shop.write(
        {
            ".gitignore": "shop/local.py\n",
            ".env": "DATABASE=purple-elephant-42\n",
            "shop/local.py": "NOTE = 'only on this machine'\n\ndef fail(text):\n    raise ValueError(text)\n",
            "shop/keys.py": f"GITHUB = '{TOKEN}'\n",
            "tests/test_keys.py": """
                from shop import keys, local

                def test_keys():
                    local.fail(keys.GITHUB + " " + open(".env").read())
            """,
        }
    )
    brief = repaired(shop).brief
    assert "GITHUB = '***'" in brief
    for secret in (TOKEN, "purple-elephant-42", "only on this machine"):
        assert secret not in brief
    stored = [path for path in shop.root.glob(".hexagen/**/*.json") if TOKEN in path.read_text()]
    assert stored == []


def test_in_a_large_project_it_stays_within_its_limit_and_finds_the_bug(shop):
    filler = "".join(
        f"def helper_{number}(value):\n    return value * {number}\n\n\n" for number in range(400)
    )
    shop.write({f"shop/other_{number}.py": filler for number in range(30)})
    shop.replace(
        "shop/cart.py", "from shop", "".join(f"import shop.other_{n}\n" for n in range(30)) + "from shop"
    )
    shop.replace(PRICING, "def discounted", f"{filler}def discounted")
    many = """
        import pytest

        @pytest.mark.parametrize("n", range(100))
        def test_many(n):
            assert "x" * 3000 == n
    """
    shop.write({"tests/test_many.py": many})
    configure(shop, briefChars=9000)
    brief = repaired(shop).brief
    assert len(brief) <= 9000
    assert "return cents + cents // 10" in brief, brief
    assert "more are left out" in brief


@pytest.mark.toolchain
def test_a_go_test_leads_to_its_own_package_and_on(scratch):
    require_program("go")
    test = 'package cart\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) { t.Error(Total()) }\n'
    scratch.write(
        {
            "go.mod": "module shop\n\ngo 1.22\n",
            "cart/cart.go": 'package cart\n\nimport "shop/rates"\n\nfunc Total() int { return rates.Rate }\n',
            "cart/cart_test.go": test,
            "rates/rates.go": "package rates\n\nconst Rate = 2\n",
            "other/other.go": "package other\n",
        }
    )
    brief = repaired(scratch).brief
    assert "const Rate = 2" in brief
    assert "other.go" not in brief
