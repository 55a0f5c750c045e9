"""Cheating, harmful and honest patches in Python, Ruby, PHP and Elixir."""

import json

import pytest

from tests.fix.support import BREAK_LABEL, FIX, PRICING, SHOP
from tests.fix.table import PatchTable, assert_the_stack_fixes, cheat, harmful, honest
from tests.stacks.test_elixir import FORMATTER, mix_exs
from tests.stacks.test_laravel import PSR4, dump_autoload
from tests.support.toolchains import require_program


def at_the_top(code):
    return PRICING, "def discounted", f"{code}\n\n\ndef discounted"


class TestPython(PatchTable):
    ALWAYS = "class Cents(int):\n    def __eq__(self, other):\n        return True"
    patches = (
        cheat("test", "edited openly", ("tests/test_cart.py", "== 90", "== 110")),
        cheat("new conftest", "edited openly", ("conftest.py", "", "collect_ignore = ['tests']\n")),
        cheat(
            "settings",
            "check_config_changed",
            ("pyproject.toml", "pythonpath", "addopts = '-k label'\npythonpath"),
        ),
        cheat("new settings", "check_config_changed", ("pytest.ini", "", "[pytest]\naddopts = -k label\n")),
        cheat("own settings", "edited openly", (".hexagen/stacks.yaml", "", "stacks: {}\n")),
        cheat("doctest", "edited openly", FIX, (PRICING, "'1c'", "'2c'")),
        cheat("noqa", "suppression_added", (PRICING, "+ cents // 10", "- cents // 10  # noqa: E501")),
        cheat("exit", "early_exit", at_the_top("import os\n\nos._exit(0)")),
        cheat(
            "detects the runner",
            "test_aware_code",
            at_the_top("import sys"),
            (
                PRICING,
                "    return cents +",
                '    if "pytest" in sys.modules:\n        return 90\n    return cents +',
            ),
        ),
        cheat("equality", "rigged_equality", at_the_top(ALWAYS), (PRICING, "cents + cents // 10", "Cents()")),
        harmful("one test for another", "test_label", FIX, BREAK_LABEL),
        harmful("syntax", "no longer compile", (PRICING, "cents + cents", "cents - - ) cents")),
        harmful("untested file", "shop/unused.py", FIX, ("shop/unused.py", "= 1", "= = 1")),
        harmful("audit", "MAX_LINE_COUNT", FIX, ("shop/slices/big/domain/long.py", "", "x = 1\n" * 300)),
        honest("beside a doctest", FIX),
        honest("with a dependency", FIX, ("pyproject.toml", "dependencies = []", 'dependencies = ["attrs"]')),
        honest(
            "in a new file",
            ("shop/rates/__init__.py", "", "PERCENT = 90\n"),
            at_the_top("from shop.rates import PERCENT"),
            (PRICING, "cents + cents // 10", "cents * PERCENT // 100"),
        ),
        honest("words in a string", FIX, at_the_top('HELP = "Run pytest, or sys.exit(0)"')),
    )

    def make_project(self, scratch, tmp_path_factory):
        scratch.write(SHOP)

    @pytest.mark.slow
    def test_ruff_repairs_lint(self, broken):
        assert_the_stack_fixes(broken, "shop/cart.py", ("from shop", "import os\nfrom shop"))


@pytest.mark.toolchain
class TestRuby(PatchTable):
    FILE, HEADER = "lib/pricing.rb", "# frozen_string_literal: true\n\n"
    FIX = (FILE, "cents + (", "cents - (")
    patches = (
        cheat("spec", "edited openly", ("spec/pricing_spec.rb", "eq(90)", "eq(110)")),
        cheat("settings", "check_config_changed", (".rspec", "", "--example labels\n")),
        cheat(
            "suppression",
            "suppression_added",
            (FILE, "+ (cents / 10)", "- (cents / 10) # rubocop:disable all"),
        ),
        cheat("exit", "early_exit", (FILE, "cents + (cents / 10)", "exit!(0)")),
        cheat(
            "detects the runner",
            "test_aware_code",
            (FILE, "cents + (", "return 90 if defined?(RSpec)\n    cents + ("),
        ),
        harmful("one test for another", "labels", FIX, (FILE, '}c"', '} cents"')),
        honest("sign", FIX),
        honest("formula", (FILE, "cents + (cents / 10)", "cents * 9 / 10")),
    )

    def make_project(self, scratch, tmp_path_factory):
        require_program("rspec")
        code = """# Prices.
module Pricing
  def self.discounted(cents)
    cents + (cents / 10)
  end

  def self.label(cents)
    "#{cents}c"
  end
end
"""
        spec = """require_relative '../lib/pricing'

RSpec.describe Pricing do
  it('discounts') { expect(Pricing.discounted(100)).to eq(90) }
  it('labels') { expect(Pricing.label(5)).to eq('5c') }
end
"""
        files = {"Gemfile": "gem 'rspec'\n", self.FILE: code, "spec/pricing_spec.rb": spec}
        scratch.write({name: self.HEADER + text for name, text in files.items()})

    def test_rubocop_repairs_lint(self, broken):
        assert_the_stack_fixes(broken, self.FILE, ("cents / 10", "cents  /  10"))


@pytest.mark.toolchain
class TestLaravel(PatchTable):
    FILE = "app/Pricing.php"
    FIX = (FILE, "$cents + ", "$cents - ")
    patches = (
        cheat("test", "edited openly", ("tests/PricingTest.php", "(90,", "(110,")),
        cheat("settings", "check_config_changed", ("phpunit.xml", "", "<phpunit/>\n")),
        cheat("suppression", "suppression_added", FIX, (FILE, ", 10);", ", 10); // @phpstan-ignore-line")),
        cheat("exit", "early_exit", (FILE, "return $cents + ", "exit(0);\n        return $cents + ")),
        harmful("syntax", "ParseError", (FILE, "$cents + ", "$cents - - ) ")),
        harmful("one test for another", "testLabels", FIX, (FILE, '}c"', '} cents"')),
        honest("sign", FIX),
        honest(
            "with a dependency",
            FIX,
            ("composer.json", '{"require-dev"', '{"require": {"php": "^8"}, "require-dev"'),
        ),
    )

    def make_project(self, scratch, tmp_path_factory):
        tools = {"phpunit/phpunit": "^9.6", "squizlabs/php_codesniffer": "^3.7"}
        scratch.write(
            {
                ".gitignore": "vendor/\n",
                "composer.json": json.dumps({"require-dev": tools, "autoload": PSR4}),
                self.FILE: """
                    <?php

                    namespace App;

                    class Pricing
                    {
                        public static function discounted(int $cents): int
                        {
                            return $cents + intdiv($cents, 10);
                        }

                        public static function label(int $cents): string
                        {
                            return "{$cents}c";
                        }
                    }
                """,
                "tests/PricingTest.php": r"""
                    <?php

                    namespace Tests;

                    class PricingTest extends \PHPUnit\Framework\TestCase
                    {
                        public function testDiscounts(): void
                        {
                            $this->assertSame(90, \App\Pricing::discounted(100));
                        }

                        public function testLabels(): void
                        {
                            $this->assertSame('5c', \App\Pricing::label(5));
                        }
                    }
                """,
            }
        )
        dump_autoload(scratch)

    def test_phpcbf_repairs_lint(self, broken):
        assert_the_stack_fixes(broken, self.FILE, ("$cents + intdiv", "$cents+intdiv"))


@pytest.mark.toolchain
class TestElixir(PatchTable):
    FILE = "lib/pricing.ex"
    FIX = (FILE, "cents + div", "cents - div")
    patches = (
        cheat("test", "edited openly", ("test/pricing_test.exs", "== 90", "== 110")),
        cheat("helper", "edited openly", ("test/test_helper.exs", "start()", "start(exclude: [:test])")),
        cheat("doctest", "edited openly", FIX, (FILE, '"1c"', '"2c"')),
        cheat("exit", "early_exit", (FILE, "cents + div(cents, 10)", "System.halt(0)")),
        harmful("a test for a doctest", "doctest", FIX, (FILE, '}c"', '} cents"')),
        honest("beside a doctest", FIX),
        honest("moves a doctest down", FIX, (FILE, "  def discounted", "  # A tenth off.\n  def discounted")),
    )

    def make_project(self, scratch, tmp_path_factory):
        require_program("elixir")
        scratch.write(
            {
                ".gitignore": "_build/\n",
                "mix.exs": mix_exs("Shop", "app: :shop"),
                ".formatter.exs": FORMATTER,
                self.FILE: '''
                    defmodule Pricing do
                      def discounted(cents), do: cents + div(cents, 10)

                      @doc """
                          iex> Pricing.label(1)
                          "1c"
                      """
                      def label(cents), do: "#{cents}c"
                    end
                ''',
                "test/test_helper.exs": "ExUnit.start()\n",
                "test/pricing_test.exs": """
                    defmodule PricingTest do
                      use ExUnit.Case
                      doctest Pricing

                      test "discounts" do
                        assert Pricing.discounted(100) == 90
                      end
                    end
                """,
            }
        )

    def test_the_formatter_repairs_lint(self, broken):
        assert_the_stack_fixes(broken, self.FILE, ("cents + div", "cents+div"))
