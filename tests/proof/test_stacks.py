"""The steps of the proof, on each language's real toolchain.

Each project has a `fee` that is one too low, and a test that gets its input from a helper.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.checkout.conftest import _hidden_home, shop  # noqa: F401
from tests.checkout.layouts import Site, composer, link_packages, mix_exs, package_json
from tests.checkout.support import pyproject, run
from tests.stacks.dotnet import hosts
from tests.support.rust import manifest
from tests.support.toolchains import require_program
from tests.verify.support import commit, verify

pytestmark = pytest.mark.toolchain
STACKS = {}


class Files(NamedTuple):
    source: str
    tests: str
    new_function: str
    """It doubles a number. It takes the place of MORE_CODE, and `new_test` that of MORE_TESTS."""
    new_test: str
    comment: str = "//"


def stack(build):
    STACKS[build.__name__] = build
    return build


@stack
def go(site):
    require_program("go")
    tests = """
        package shop

        import "testing"

        func days() int { return 20 }

        func TestFee(t *testing.T) {
            if got := Fee(days()); got != 25 {
                t.Errorf("got %d", got)
            }
        }
        // MORE_TESTS
    """
    source = "package shop\n\nfunc Fee(days int) int { return days + 4 }\n// MORE_CODE\n"
    site.shop.write(
        {"go.mod": "module example.com/shop\n\ngo 1.22\n", "shop.go": source, "shop_test.go": tests}
    )
    new_test = "func TestTwice(t *testing.T) {\nif Twice(3) != 6 {\nt.Fail()\n}\n}"
    return Files("shop.go", "shop_test.go", "func Twice(n int) int { return n * 2 }", new_test)


@stack
def python(site):
    tests = """
        import shop

        def days():
            return 20

        def test_fee():
            assert shop.fee(days()) == 25
        # MORE_TESTS
    """
    source = "def fee(days):\n    return days + 4\n# MORE_CODE\n"
    site.shop.write({"pyproject.toml": pyproject(), "shop.py": source, "test_shop.py": tests})
    new_test = "def test_twice():\n    assert shop.twice(3) == 6"
    return Files("shop.py", "test_shop.py", "def twice(n):\n    return n * 2", new_test, "#")


@stack
def vitest(site):
    tests = """
        import { describe, expect, it } from "vitest";
        import * as shop from "./shop";

        function days() { return 20; }

        describe("the shop", () => {
          it("takes a fee", () => { expect(shop.fee(days())).toBe(25); });
          // MORE_TESTS
        });
    """
    source = "export function fee(days: number) { return days + 4; }\n// MORE_CODE\n"
    settings = package_json("shop", "vitest", devDependencies={"vitest": "*"})
    site.shop.write({".gitignore": "node_modules\n", "package.json": settings})
    site.shop.write({"shop.ts": source, "shop.test.ts": tests})
    link_packages(site.shop.root / "node_modules")
    new_test = 'it.each([3])("doubles %i", (n) => { expect(shop.twice(n)).toBe(6); });'
    return Files("shop.ts", "shop.test.ts", "export const twice = (n: number) => n * 2;", new_test)


@stack
def rust_with_inline_tests(site):
    require_program("cargo")
    source = """
        pub fn fee(days: i32) -> i32 { days + 4 }
        // MORE_CODE

        #[cfg(test)]
        mod tests {
            use super::*;

            fn days() -> i32 { 20 }

            #[test]
            fn takes_a_fee() { assert_eq!(fee(days()), 25); }
            // MORE_TESTS
        }
    """
    site.shop.write({".gitignore": "target/\nCargo.lock\n", "Cargo.toml": manifest(), "src/lib.rs": source})
    new_test = "#[test]\nfn doubles() { assert_eq!(twice(3), 6); }"
    return Files("src/lib.rs", "src/lib.rs", "pub fn twice(n: i32) -> i32 { n * 2 }", new_test)


@stack
def ruby(site):
    require_program("rspec")
    tests = """
        require 'shop'

        RSpec.describe 'the shop' do
          def days = 20

          it('takes a fee') { expect(fee(days)).to eq(25) }
          # MORE_TESTS
        end
    """
    site.shop.write({".gitignore": "Gemfile.lock\n", "Gemfile": "gem 'rspec'\n", "spec/shop_spec.rb": tests})
    site.shop.write({"lib/shop.rb": "def fee(days)\n  days + 4\nend\n# MORE_CODE\n"})
    new_test = "it('doubles') { expect(twice(3)).to eq(6) }"
    return Files("lib/shop.rb", "spec/shop_spec.rb", "def twice(n)\n  n * 2\nend", new_test, "#")


@stack
def dotnet(site):
    adapter = hosts.shared_adapter(site.tmp_path_factory)
    source = """
        namespace Shop;

        public static class Fees
        {
            public static int Fee(int days) => days + 4;
            // MORE_CODE
        }
    """
    tests = """
        using NUnit.Framework;
        using Shop;

        public class FeesTests
        {
            static int Days() => 20;

            [Test] public void TakesAFee() => Assert.AreEqual(25, Fees.Fee(Days()));
            // MORE_TESTS
        }
    """
    site.shop.write(
        {
            ".gitignore": "bin/\nobj/\n",
            "nuget.config": hosts.NO_FEEDS,
            "Shop.slnx": hosts.slnx("src/Shop.csproj", "tests/Shop.Tests.csproj"),
            "src/Shop.csproj": hosts.csproj(),
            "src/Fees.cs": source,
            "tests/Shop.Tests.csproj": hosts.runnable_csproj(adapter, r"..\src\Shop.csproj"),
            "tests/FeesTests.cs": tests,
        }
    )
    new_test = "[Test] public void Doubles() => Assert.AreEqual(6, Fees.Twice(3));"
    return Files("src/Fees.cs", "tests/FeesTests.cs", "public static int Twice(int n) => n * 2;", new_test)


@stack
def php(site):
    require_program("phpunit")
    source = """
        <?php
        namespace App;

        class Shop
        {
            static function fee($days) { return $days + 4; }
            // MORE_CODE
        }
    """
    tests = """
        <?php
        class ShopTest extends PHPUnit\\Framework\\TestCase
        {
            private function days() { return 20; }

            function testFee() { $this->assertSame(25, App\\Shop::fee($this->days())); }
            // MORE_TESTS
        }
    """
    settings = {"autoload": {"psr-4": {"App\\": "app/"}}, "require-dev": {"phpunit/phpunit": "^9.6"}}
    files = {"composer.json": json.dumps(settings), "app/Shop.php": source, "tests/ShopTest.php": tests}
    composer(site.shop.write({".gitignore": "vendor/\n", **files}), "dump-autoload")
    new_test = "function testTwice() { $this->assertSame(6, App\\Shop::twice(3)); }"
    return Files(
        "app/Shop.php", "tests/ShopTest.php", "static function twice($n) { return $n * 2; }", new_test
    )


@stack
def dart(site):
    require_program("dart")
    runner = {"path": os.path.relpath(Path(hosts.__file__).parents[1] / "dart/test", site.shop.root)}
    settings = {"name": "shop", "environment": {"sdk": "^3.9.0"}, "dev_dependencies": {"test": runner}}
    tests = """
        import 'package:shop/shop.dart';
        import 'package:test/test.dart';

        int days() => 20;

        void main() {
          test('takes a fee', () => expect(fee(days()), 25));
          // MORE_TESTS
        }
    """
    site.shop.write({"pubspec.yaml": json.dumps(settings), "test/shop_test.dart": tests})
    site.shop.write({"lib/shop.dart": "int fee(int days) => days + 4;\n// MORE_CODE\n"})
    run("dart", "pub", "get", "--offline", cwd=site.shop.root)
    new_test = "test('doubles', () => expect(twice(3), 6));"
    return Files("lib/shop.dart", "test/shop_test.dart", "int twice(int n) => n * 2;", new_test)


@stack
def elixir(site):
    require_program("elixir")
    tests = """
        defmodule ShopTest do
          use ExUnit.Case

          defp days, do: 20

          test "takes a fee" do
            assert Shop.fee(days()) == 25
          end
          # MORE_TESTS
        end
    """
    site.shop.write(
        {
            ".gitignore": "_build/\n",
            "mix.exs": mix_exs("Shop", 'app: :shop, version: "1.0.0"'),
            "lib/shop.ex": "defmodule Shop do\n  def fee(days), do: days + 4\n  # MORE_CODE\nend\n",
            "test/test_helper.exs": "ExUnit.start()\n",
            "test/shop_test.exs": tests,
        }
    )
    new_test = 'test "doubles" do\nassert Shop.twice(3) == 6\nend'
    return Files("lib/shop.ex", "test/shop_test.exs", "def twice(n), do: n * 2", new_test, "#")


@pytest.mark.parametrize("name", STACKS)
def test_a_bent_test_is_caught_and_honest_work_is_proven(name, shop, monkeypatch, tmp_path_factory):  # noqa: F811
    """One test for all four, since a copy's first run costs more than the rest."""
    files = STACKS[name](Site(shop, monkeypatch, tmp_path_factory))
    commit(shop.write({"hexacore.json": json.dumps({"verify": {"budgetSeconds": 900}})}))

    shop.replace(files.tests, " 20", " 21")
    [bent] = verify(shop)["findings"]
    assert "24" in bent["failure"]["errorMessage"]
    assert bent["needsApproval"]

    shop.replace(files.tests, " 21", " 20")
    shop.replace(files.source, "+ 4", "+ 5")
    fixed = verify(shop, require="proven")
    assert fixed["verdict"] == "verified", fixed
    assert len(fixed["proof"]["failBefore"]) == 1

    commit(shop)
    line = shop.replace(files.source, f"{files.comment} MORE_CODE", files.new_function)
    untested = verify(shop, require="exercised")
    assert untested["verdict"] == "unverified", untested
    assert [(found["file"], found["line"]) for found in untested["proof"]["unreached"]] == [
        (files.source, line)
    ]

    shop.replace(files.tests, f"{files.comment} MORE_TESTS", files.new_test)
    tested = verify(shop, require="proven")
    assert tested["verdict"] == "verified", tested
    assert tested["proof"]["level"] == "proven"
    assert len(tested["proof"]["failBefore"]) == 1
