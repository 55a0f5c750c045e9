"""One small project in each language, with the same bug and the same failing test.

`total(price, count)` takes off 1 for ten or more, where it should take off a tenth.
"""

from collections.abc import Mapping
from typing import NamedTuple

import pytest


class Shop(NamedTuple):
    manifest: Mapping[str, str]
    source_path: str
    source: str
    """With the places `<START>`, in `total`, and `<END>`, for another function."""
    test_path: str
    tests: str
    """With the places `<TOP>`, after the imports, `<START>`, in the test, and `<END>`, for another test."""

    def files(self, start="", code="", top="", setup="", test=""):
        source = self.source.replace("<START>", start).replace("<END>", code)
        tests = self.tests.replace("<TOP>", top).replace("<START>", setup).replace("<END>", test)
        return {**self.manifest, self.source_path: source, self.test_path: tests}

    def edit(self, **texts):
        """Return the step that writes these texts at their places."""
        return lambda files: files.update(self.files(**texts))


SHOPS = {
    "python": Shop(
        {"pyproject.toml": '[project]\nname = "shop"\n'},
        "shop/cart.py",
        "def total(price, count):\n    <START>\n    return price * count - (count >= 10)\n\n<END>\n",
        "tests/test_cart.py",
        "import pytest\nfrom shop import cart\nfrom shop.cart import total, tax\n<TOP>\n"
        "def test_bulk():\n    <START>\n    assert cart.total(25, 12) == 270\n\n<END>\n",
    ),
    "javascript": Shop(
        {"package.json": '{"devDependencies": {"vitest": "3"}}'},
        "src/cart.ts",
        "export function total(price: number, count: number) {\n<START>\n"
        "return price * count - Number(count >= 10);\n}\n<END>\n",
        "src/cart.test.ts",
        'import * as cart from "./cart";\nimport { tax } from "./cart";\n<TOP>\n'
        'test("bulk", () => {\n<START>\nexpect(cart.total(25, 12)).toBe(270);\n});\n<END>\n',
    ),
    "go": Shop(
        {"go.mod": "module shop\n"},
        "cart.go",
        "package shop\n\nfunc Total(price, count int) int {\n<START>\n"
        "return price*count - min(count/10, 1)\n}\n<END>\n",
        "cart_test.go",
        'package shop\n\nimport "testing"\n<TOP>\nfunc TestBulk(t *testing.T) {\n<START>\n'
        'if got := Total(25, 12); got != 270 {\nt.Errorf("got %d", got)\n}\n}\n<END>\n',
    ),
    "rust": Shop(
        {"Cargo.toml": '[package]\nname = "shop"\n'},
        "src/lib.rs",
        "pub fn total(price: u32, count: u32) -> u32 {\n<START>\n"
        "price * count - u32::from(count >= 10)\n}\n<END>\n",
        "tests/cart.rs",
        "use shop::{tax, total};\n<TOP>\n#[test]\nfn bulk() {\n<START>\n"
        "assert_eq!(total(25, 12), 270);\n}\n<END>\n",
    ),
    "csharp": Shop(
        {"Shop/Shop.csproj": '<Project Sdk="Microsoft.NET.Sdk"></Project>'},
        "Shop/Cart.cs",
        "public class Cart {\npublic virtual int Total(int price, int count) {\n<START>\n"
        "return price * count - Math.Min(count / 10, 1);\n}\n<END>\n}\n",
        "Shop.Tests/CartTests.cs",
        "using Xunit;\npublic class CartTests {\nCart cart = new();\n<TOP>\n[Fact]\npublic void Bulk() {\n"
        "<START>\nAssert.Equal(270, cart.Total(25, 12));\n}\n<END>\n}\n",
    ),
    "php": Shop(
        {"composer.json": "{}"},
        "src/Cart.php",
        "<?php\nclass Cart {\npublic function total(int $price, int $count): int {\n<START>\n"
        "return $price * $count - (int) ($count >= 10);\n}\n<END>\n}\n",
        "tests/CartTest.php",
        "<?php\nclass CartTest extends TestCase {\n<TOP>\npublic function testBulk(): void {\n"
        "$cart = new Cart();\n<START>\n$this->assertSame(270, $cart->total(25, 12));\n}\n<END>\n}\n",
    ),
    "dart": Shop(
        {"pubspec.yaml": "name: shop\n"},
        "lib/cart.dart",
        "class Cart {\nint total(int price, int count) {\n<START>\n"
        "return price * count - min(count ~/ 10, 1);\n}\n}\n<END>\n",
        "test/cart_test.dart",
        "import 'package:shop/cart.dart';\n<TOP>\nvoid main() {\ntest('bulk', () {\nvar cart = Cart();\n"
        "<START>\nexpect(cart.total(25, 12), 270);\n});\n<END>\n}\n",
    ),
    "ruby": Shop(
        {"Gemfile": 'gem "rspec"\n'},
        "lib/cart.rb",
        "class Cart\ndef total(price, count)\n<START>\n"
        "price * count - [count / 10, 1].min\nend\n<END>\nend\n",
        "spec/cart_spec.rb",
        'RSpec.describe Cart do\nlet(:cart) { Cart.new }\n<TOP>\nit "discounts bulk" do\n<START>\n'
        "expect(cart.total(25, 12)).to eq(270)\nend\n<END>\nend\n",
    ),
    "elixir": Shop(
        {"mix.exs": "defmodule Shop.MixProject do\nend\n"},
        "lib/cart.ex",
        "defmodule Cart do\n<START>\ndef total(price, count) do\n"
        "price * count - min(div(count, 10), 1)\nend\n<END>\nend\n",
        "test/cart_test.exs",
        'defmodule CartTest do\nuse ExUnit.Case\n<TOP>\ntest "bulk" do\n<START>\n'
        "assert Cart.total(25, 12) == 270\nend\n<END>\nend\n",
    ),
}


def in_each_language(texts):
    """Parametrise a test with {language: [text, ...]}, which must have every language."""
    assert texts.keys() == SHOPS.keys()
    return in_some_languages(texts)


def in_some_languages(texts):
    cases = [
        pytest.param(SHOPS[language], text, id=f"{language}-{number}")
        for language in texts
        for number, text in enumerate(texts[language])
    ]
    return pytest.mark.parametrize(("shop", "text"), cases)
