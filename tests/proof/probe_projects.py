"""A project for each language and runner, with every way to write a function.

Its tests call each function but those with `idle` in their names, and check all that `total` does. Warnings
are errors wherever the toolchain allows it.
"""

from collections.abc import Callable
from typing import NamedTuple

from tests.checkout.layouts import Site
from tests.checkout.support import pyproject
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
        "shop.py", "total documented loops waits decorates branches double Cart.count", "Cart.idle"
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

    func Empty() {}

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
    return ProbedProject("shop.go", "Total Cart.Count Double Empty", "Idle")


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
    return ProbedProject("lib/shop.rb", names, "Shop.idle")
