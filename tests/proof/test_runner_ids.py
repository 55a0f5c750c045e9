"""Reading the ids that the runners give their tests."""

import pytest

from hexacore.tasks.proof.runner_ids import container_of, ids_of


@pytest.mark.parametrize(
    ("test_id", "container"),
    [
        ("tests/test_cart.py::TestCart::test_total[a.js > b]", "tests/test_cart.py"),
        ("app/(shop)/cart.test.tsx > Cart > hides ::before", "app/(shop)/cart.test.tsx"),
        ("test/cart.js > total", "test/cart.js"),
        ("spec/cart_spec.rb::Shop::Cart is dear if total > 9", "spec/cart_spec.rb"),
        ("example.com/shop::TestTotal/empty", "example.com/shop"),
        ('Shop.CartTests.Compares("2 > 1")', ""),
    ],
)
def test_an_id_starts_with_its_container(test_id, container):
    assert container_of(test_id) == container


def test_a_test_is_told_from_its_namesake_in_another_file():
    ids = ["cart.test.ts > adds up", "bill.test.ts > adds up"]
    assert ids_of("bill.test.ts", "adds up", ids) == ["bill.test.ts > adds up"]
