"""A project for each language and runner, with every way to write a function.

Its tests call each function but those with `idle` in their names, and check all that `total` does. Warnings
are errors wherever the toolchain allows it.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.checkout.layouts import Site, composer, link_packages, mix_exs, package_json
from tests.checkout.support import pyproject, run
from tests.stacks.dotnet import hosts
from tests.support.rust import manifest
from tests.support.toolchains import require_program


class ProbedProject(NamedTuple):
    source: str
    reached: str
    """The names of the functions that the tests call."""
    idle: str


PROJECTS: dict[str, Callable[[Site], ProbedProject]] = {}


def project(build):
    PROJECTS[build.__name__] = build
    return build


PYTHON = '''
    """A shop."""
    from __future__ import annotations

    import abc, contextlib

    def total(prices, seen):
        seen.append(1)
        if len(prices) > 2:
            return 0
        return sum(prices)

    def documented():
        "Says so."

    def loops(exec, globals):
        for number in 1, 2:
            yield number

    async def waits():
        try:
            with (contextlib.nullcontext(1) as one, contextlib.nullcontext()):
                return one
        finally:
            pass

    def decorates(function):
        def inner(): return function()
        return inner

    def branches(value):
        if(found := value): return found

    double = lambda number: number * 2

    class Cart(abc.ABC):
        __count = 3
        @property
        def count(self): return self.__count
        @abc.abstractmethod
        def abstract(self): ...
        def idle(self):
            while False: pass
'''
PYTHON_TEST = """
    import asyncio, os
    from unittest import mock
    import shop

    def test_total():
        seen = []
        assert (shop.total([1, 2], seen), shop.total([1, 2, 3], seen), seen) == (3, 0, [1, 1])

    def test_the_rest():
        assert shop.documented.__doc__ == "Says so."
        assert asyncio.run(shop.waits()) == 1
        with mock.patch("builtins.open") as opened, mock.patch("os.open", opened):
            with mock.patch.dict(os.environ, clear=True):
                assert shop.documented() is None
                assert list(shop.loops(0, 0)) == [1, 2]
                assert shop.decorates(lambda: 4)() == shop.double(2) == shop.branches(4)
                assert shop.Cart.count.fget(shop.Cart) == 3
        assert not opened.called
"""


@project
def python(site):
    settings = pyproject(extra='[tool.pytest.ini_options]\nfilterwarnings = ["error"]')
    site.shop.write({"pyproject.toml": settings, "shop.py": PYTHON, "test_shop.py": PYTHON_TEST})
    return ProbedProject(
        "shop.py",
        "total documented loops waits decorates decorates.inner branches double Cart.count",
        "Cart.idle",
    )


GO = """
    package shop // import "example.com/shop"

    import "sort"

    type Cart[T any] struct{ items []T }

    func Total(prices []int) int {
        sort.Ints(prices)
        if count := len(prices); count > 2 {
            return 0
        }
        return prices[0]
    }

    func (cart *Cart[T]) Count() (os int) { return len(cart.items) }

    var Double = func(number int) int { return number * 2 }

    var hooks = []func(){func() {}}

    func Empty() { hooks[0]() }

    func Idle() {}
"""
GO_TEST = """
    package shop

    import "testing"

    func TestTotal(t *testing.T) {
        if Total([]int{2, 1}) != 1 || Total([]int{1, 2, 3}) != 0 {
            t.Fatal("wrong total")
        }
    }

    func TestTheRest(t *testing.T) {
        Empty()
        if Double((&Cart[int]{items: []int{1}}).Count()) != 2 {
            t.Fatal("wrong count")
        }
    }
"""


@project
def go(site):
    require_program("go")
    site.shop.write(
        {"go.mod": "module example.com/shop\n\ngo 1.22\n", "shop.go": GO, "shop_test.go": GO_TEST}
    )
    return ProbedProject("shop.go", "Total Cart.Count Double <anonymous> Empty", "Idle")


RUBY = """
    # frozen_string_literal: true

    class Shop < BasicObject
      def self.total(prices, seen)
        seen.push(:once)
        return 0 if prices.size > 2

        prices.sum
      end

      def endless(number) = number + 1
      def empty; end

      def heredoc
        <<~TEXT
          hello
        TEXT
      end

      def only_rescues
      rescue ::IOError
        1
      end

      define_method(:defined) { "a".frozen? }
      DOUBLE = ->(number) { number * 2 }
      def idle() end
      [1].each do |number|
      end
    end
"""
RUBY_TEST = """
    $VERBOSE = true
    def Warning.warn(message, **) = message.include?("lib/shop.rb") && raise(message)
    require "shop"

    RSpec.describe "Shop" do
      it "totals" do
        seen = []
        expect([Shop.total([1, 2], seen), Shop.total([1, 2, 3], seen), seen.size]).to eq([3, 0, 2])
      end

      it "does the rest" do
        expect(File).not_to receive(:open)
        expect(File).not_to receive(:write)
        shop = Shop.new
        values = [shop.endless(1), shop.empty, shop.heredoc, shop.only_rescues, shop.defined, Shop::DOUBLE[2]]
        expect(values).to eq([2, nil, "hello\\n", nil, true, 4])
      end
    end
"""


@project
def ruby(site):
    require_program("rspec")
    site.shop.write({"Gemfile": "gem 'rspec'\n", "lib/shop.rb": RUBY, "spec/shop_spec.rb": RUBY_TEST})
    names = "Shop.total Shop.endless Shop.empty Shop.heredoc Shop.only_rescues Shop.defined Shop.DOUBLE"
    return ProbedProject("lib/shop.rb", f"{names} Shop.<anonymous>", "Shop.idle")


TYPESCRIPT = """
    export function total(prices: number[] | null, seen: number[]): number {
      seen.push(7)
      if (!prices) return 0
      return prices.length
    }

    export const process = (name: string) => ({ name });
    export function strict(this: unknown) { "use strict"; return this }
    export async function* waits() { yield 1 }
    class Base { constructor(public size: number) {} }
    export class Cart extends Base {
      items: number[] = [];
      constructor() { super(2) }
      get count() { return this.items.length }
      add = (item: number) => this.items.push(item);
      idle(): never { throw new Error() }
    }
    export const table = { double: (number: number) => number * 2 };
"""
TYPESCRIPT_NAMES = "total process strict waits Base.constructor Cart.constructor Cart.count Cart.add double"
TYPESCRIPT_TEST = """
    import * as shop from "./shop";

    test("total", () => {
      const seen: number[] = [];
      expect([shop.total([1], seen), shop.total(null, seen), seen]).toEqual([1, 0, [7, 7]]);
    });

    test("the rest", async () => {
      const cart = new shop.Cart();
      cart.add(5);
      expect([cart.count, cart.size, shop.strict.call(1), shop.process("a").name]).toEqual([1, 2, 1, "a"]);
      expect((await shop.waits().next()).value).toBe(1);
      expect(new Function(`return ${shop.table.double}`)()(2)).toBe(4);
    });
"""


@project
def jest_with_type_checks(site):
    strict = ("strict", "noUnusedLocals", "noUnusedParameters", "noImplicitReturns", "skipLibCheck")
    options = {**dict.fromkeys(strict, True), "allowUnreachableCode": False, "target": "es2020", "types": []}
    header = 'import { expect, jest, test } from "@jest/globals";\njest.mock("fs");\n'
    site.shop.write(
        {
            "package.json": json.dumps({"scripts": {"test": "jest"}, "jest": {"preset": "ts-jest"}}),
            "tsconfig.json": json.dumps({"compilerOptions": options}),
            "shop.ts": TYPESCRIPT,
            "shop.test.ts": header + TYPESCRIPT_TEST,
        }
    )
    link_packages(site.shop.root / "node_modules")
    return ProbedProject("shop.ts", TYPESCRIPT_NAMES, "Cart.idle")


@project
def vitest_in_jsdom(site):
    header = 'import { expect, test, vi } from "vitest";\nvi.mock("node:fs");\n'
    site.shop.write(
        {
            "package.json": package_json("shop", "vitest", devDependencies={"vitest": "*"}),
            "vitest.config.js": 'export default { test: { environment: "jsdom", pool: "threads" } };\n',
            "shop.ts": TYPESCRIPT,
            "shop.test.ts": header + TYPESCRIPT_TEST,
        }
    )
    link_packages(site.shop.root / "node_modules")
    return ProbedProject("shop.ts", TYPESCRIPT_NAMES, "Cart.idle")


JAVASCRIPT = """
    #!/usr/bin/env node
    "use strict";
    exports.total = function (prices, seen) {
      seen.push(7);
      return prices.length > 2 ? 0 : prices.length;
    };
    (function () {
      exports.faked = () => { const inner = () => 1; return inner(); };
    })();
    exports.apart = () => 2;
    exports.idle = () => 3;
"""
JAVASCRIPT_TEST = """
    const assert = require("assert"), fs = require("fs"), shop = require("../shop.js");

    it("total", () => {
      const seen = [];
      assert.deepEqual([shop.total([1], seen), shop.total([1, 2, 3], seen), seen], [1, 0, [7, 7]]);
    });

    it("the rest", () => {
      const real = { ...fs };
      for (const name of Object.keys(fs)) if (name.endsWith("Sync")) fs[name] = () => {};
      assert.equal(shop.faked(), 1);
      for (const name of Object.keys(fs)) if (name.endsWith("Sync")) fs[name] = real[name];
      const args = ["-e", "require('./shop.js').apart()"];
      require("child_process").execFileSync(process.execPath, args, { env: {} });
    });
"""


def commonjs(site, runner, header=""):
    require_program("node")
    manifest = json.dumps({"scripts": {"test": runner}})
    site.shop.write(
        {"package.json": manifest, "shop.js": JAVASCRIPT, "test/shop.js": header + JAVASCRIPT_TEST}
    )
    return ProbedProject("shop.js", "total <anonymous> faked faked.inner apart", "idle")


@project
def node_test(site):
    return commonjs(site, "node --test", 'const { it } = require("node:test");\n')


@project
def mocha(site):
    link_packages(site.shop.root / "node_modules")
    return commonjs(site, "mocha --timeout 60000")


RUST = """
    #![no_std]
    #![forbid(warnings, unsafe_code, rust_2018_idioms, unused_results, unused_qualifications)]

    pub fn total(prices: &mut [u32]) -> u32 {
        prices.reverse();
        if prices.len() > 2 {
            return 0;
        }
        prices[0]
    }

    pub const fn at_compile_time() -> u32 { 1 }
    pub fn empty() { fn inner() {} inner() }
    pub fn attributed(number: &mut u32) { #![allow(clippy::all)] *number += 1 }
    pub async fn idle() {}

    pub trait Count {
        fn count(&self) -> u32;
        fn double(&self) -> u32 { self.count() * 2 }
    }
    pub struct Cart<T>(pub T);
    impl<T> Count for Cart<T> {
        fn count(&self) -> u32 { 2 }
    }

    #[cfg(test)]
    mod tests {
        #[test]
        fn inline() { super::empty() }
    }
"""
RUST_TEST = """
    use shop::Count;

    #[test]
    fn totals() {
        assert_eq!((shop::total(&mut [1, 2]), shop::total(&mut [1, 2, 3])), (2, 0));
    }

    #[test]
    fn the_rest() {
        let mut number = shop::Cart(()).double();
        shop::attributed(&mut number);
        assert_eq!(number, 5);
    }
"""


@project
def rust(site):
    require_program("cargo")
    site.shop.write({"Cargo.toml": manifest(), "src/lib.rs": RUST, "tests/shop.rs": RUST_TEST})
    return ProbedProject("src/lib.rs", "total empty empty.inner attributed Count.double Cart.count", "idle")


CSHARP = """
    \ufeffnamespace Shop;

    public interface ICart { int Count { get; } }

    public class Cart : ICart
    {
        private int size;
        public static readonly Func<int, int> Double = number => number * 2;

        public static int Total(List<int> prices)
        {
            prices.Reverse();
            if (prices.Count > 2) return 0;
            return prices[0];
        }

        public Cart(int size) => this.size = size;
        public int Count => size;
        public int Size { get => size; set => size = value; }
        public int this[int index] => index;
        public async Task Wait() => await Task.Yield();
        public async Task<int> Later() => await Task.FromResult(1);
        public IEnumerable<int> Items() { static int One() => 1; yield return One(); }
        public static Cart operator +(Cart left, Cart right) => left;
        public int Idle() => throw new NotSupportedException();
    }
"""
CSHARP_TEST = """
    using NUnit.Framework;
    using Shop;

    public class CartTests
    {
        [Test] public void Totals() => Assert.AreEqual((2, 0), (Cart.Total([1, 2]), Cart.Total([1, 2, 3])));

        [Test] public void TheRest()
        {
            var cart = new Cart(1) { Size = 2 };
            cart.Wait().Wait();
            var sum = (cart + cart).Count + cart.Size + cart[3] + cart.Later().Result + cart.Items().Sum();
            Assert.AreEqual(18, Cart.Double(sum));
        }
    }
"""


@project
def dotnet(site):
    adapter = hosts.shared_adapter(site.tmp_path_factory)
    site.shop.write(
        {
            ".gitignore": "bin/\nobj/\n",
            "nuget.config": hosts.NO_FEEDS,
            "Shop.slnx": hosts.slnx("src/Shop.csproj", "tests/Shop.Tests.csproj"),
            "src/Shop.csproj": hosts.csproj(),
            "src/Cart.cs": CSHARP,
            "tests/Shop.Tests.csproj": hosts.runnable_csproj(adapter, r"..\src\Shop.csproj"),
            "tests/CartTests.cs": CSHARP_TEST,
        }
    )
    members = "Double Total Cart Count Size.get Size.set this[] Wait Later Items Items.One operator_+"
    return ProbedProject("src/Cart.cs", " ".join(f"Cart.{name}" for name in members.split()), "Cart.Idle")


PHP = """
    <?php

    declare(strict_types=1);

    namespace App;

    function touch() { throw new \\Exception(); }

    abstract class Shop
    {
        public static function total(array $prices): int
        {
            sort($prices);
            if (count($prices) > 2) return 0;
            return $prices[0];
        }

        public function __construct(public int $size) {}
        public function items(): iterable { yield $this->size; }
        abstract public function price(): int;
    }

    array_map(function ($number) {}, [1]);
    $GLOBALS['double'] = fn($number) => $number * 2;
"""
PHP_TEST = """
    <?php
    class ShopTest extends PHPUnit\\Framework\\TestCase
    {
        function testTotal()
        {
            $this->assertSame([1, 0], [App\\Shop::total([2, 1]), App\\Shop::total([1, 2, 3])]);
        }

        function testTheRest()
        {
            $shop = new class(2) extends App\\Shop { function price(): int { return 1; } };
            $this->assertSame(4, $GLOBALS['double']([...$shop->items()][0]));
        }
    }
"""


@project
def php(site):
    require_program("phpunit")
    manifest = {"autoload": {"psr-4": {"App\\": "app/"}}, "require-dev": {"phpunit/phpunit": "^9.6"}}
    files = {"composer.json": json.dumps(manifest), "app/Shop.php": PHP, "tests/ShopTest.php": PHP_TEST}
    composer(site.shop.write({".gitignore": "vendor/\n", **files}), "dump-autoload")
    names = "Shop.total Shop.__construct Shop.items <anonymous> $GLOBALS['double']"
    return ProbedProject("app/Shop.php", names, "touch")


DART = """
    part of 'shop.dart';

    int total(List<int> prices) {
      prices.sort();
      if (prices.contains(3)) return 0;
      return prices.first;
    }

    final twice = (int number) { int factor() => 2; return number * factor(); };
    final idle = [() { return 1; }];

    class Cart {
      Cart(int size) : _size = size + 1;
      factory Cart.empty() => Cart(0)..size = 0;
      int _size;
      double get half => 1;
      set size(int value) => _size = value;
      void grow() => _size++;
      Future<List<int>> later() async => [await Future.value(_size)];
      Iterable<int> items() sync* { yield _size; }
      @override
      bool operator ==(Object other) => true;
      Never idle() => throw 1;
    }
"""
DART_TEST = """
    import 'dart:io';
    import 'package:shop/shop.dart';
    import 'package:test/test.dart';

    void main() {
      test('total', () => expect('${total([2, 1])} ${total([1, 2, 3])}', '1 0'));
      test('the rest', () => IOOverrides.runZoned(createFile: (_) => throw 1, () async {
        final cart = Cart.empty()..grow();
        expect('${await cart.later()} ${twice(cart.items().first)}', '[1] 2');
        expect('${cart.half} ${cart == cart}', '1.0 true');
      }));
    }
"""


@project
def dart_in_a_part_file(site):
    require_program("dart")
    runner = {"path": os.path.relpath(Path(hosts.__file__).parents[1] / "dart/test", site.shop.root)}
    manifest = {"name": "shop", "environment": {"sdk": "^3.9.0"}, "dev_dependencies": {"test": runner}}
    site.shop.write(
        {
            "pubspec.yaml": json.dumps(manifest),
            "lib/shop.dart": "/// A shop.\nlibrary;\n\npart 'cart.dart';\n",
            "lib/cart.dart": DART,
            "test/shop_test.dart": DART_TEST,
        }
    )
    run("dart", "pub", "get", "--offline", cwd=site.shop.root)
    members = " ".join(
        f"Cart.{name}" for name in ["Cart", "empty", "half", "size", "grow", "later", "items", "operator_=="]
    )
    return ProbedProject("lib/cart.dart", f"total twice twice.factor {members}", "Cart.idle <anonymous>")


ELIXIR = """
    defmodule Shop do
      @doc "Adds up."
      def total(prices) do
        send(self(), :seen)
        if length(prices) > 2, do: 0, else: Enum.sum(prices)
      end

      def size(list, extra \\\\ 0)
      def size([], extra), do: extra
      def size([_ | rest], extra) when is_list(rest), do: 1 + size(rest, extra)

      def empty do
      end

      def rescues do
        # A comment.
        raise "no"
      rescue
        _ -> :rescued
      end

      defguard is_small(number) when number < 3
      def idle, do: hidden()
      defp hidden, do: nil
    end
"""
ELIXIR_TEST = """
    defmodule ShopTest do
      use ExUnit.Case

      test "total" do
        assert {Shop.total([1, 2]), Shop.total([1, 2, 3])} == {3, 0}
        assert_received :seen
      end

      test "the rest", do: assert({Shop.size([]), Shop.empty(), Shop.rescues()} == {0, nil, :rescued})
    end
"""


@project
def elixir(site):
    require_program("elixir")
    settings = 'app: :shop, version: "1.0.0", elixirc_options: [warnings_as_errors: true]'
    site.shop.write(
        {
            ".gitignore": "_build/\n",
            "mix.exs": mix_exs("Shop", settings),
            "lib/shop.ex": ELIXIR,
            "test/test_helper.exs": "ExUnit.start()\n",
            "test/shop_test.exs": ELIXIR_TEST,
        }
    )
    names = "Shop.total/1 Shop.size/2 Shop.empty/0 Shop.rescues/0"
    return ProbedProject("lib/shop.ex", names, "Shop.idle/0 Shop.hidden/0")
