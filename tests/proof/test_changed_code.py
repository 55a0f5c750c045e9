"""What counts as a change of the code, in every language. Nothing here is run."""

import textwrap
from typing import NamedTuple

import pytest

from hexacore.languages import all_languages
from hexacore.models.findings import FileChange
from hexacore.tasks.proof.changed_code import (
    MOST_MUTANTS,
    failure_cause,
    read_changed_code,
    with_inline_tests_of,
)
from tests.checkout.conftest import shop  # noqa: F401

BOM = b"\xef\xbb\xbf"


class Sample(NamedTuple):
    """A file with the value 10 at its top, a function `total` with `- 5`, and another with `* 2`."""

    path: str
    source: str
    reformatted: str
    """The same program, with other comments, imports and types, and its functions in another order."""
    total: str = "total"
    runs_on_loading: bool = True


SAMPLES = {
    "python": Sample(
        "shop.py",
        """
        LIMIT = 10
        def total(price):
            return price - 5
        def shipping(weight):
            return pay('post', weight * 2)
        """,
        '''
        """A shop."""
        from post import pay
        LIMIT = (10)
        def shipping(weight: int) -> int:
            """By weight."""
            return pay(
                "post",  # The cheapest.
                weight*2,
            )
        def total(price): return (price - 5)
        ''',
    ),
    "javascript": Sample(
        "shop.ts",
        """
        const LIMIT = 10
        export function total(price) {
          return price - 5
        }
        export const shipping = weight => pay('post', weight * 2)
        """,
        """
        import { pay } from "./post";
        interface Cart { size: number }
        const LIMIT: number = 10;
        /** By weight. */
        export const shipping = (weight: number) =>
          pay(
            "post",
            weight * 2,
          );
        export function total(price: number): number { return (price - 5); }
        """,
    ),
    "go": Sample(
        "shop.go",
        """
        package shop
        const Limit = 10
        func total(price int) int {
            return price - 5
        }
        func shipping(weight int) int { return post.Pay("post", weight * 2) }
        """,
        """
        // Package shop sells.
        package shop
        import "example.com/post"
        type Cart struct{ size int }
        const Limit = 10
        func shipping(weight int) int {
            return post.Pay(
                "post", // The cheapest.
                weight*2,
            )
        }
        func total(price int) int { return (price - 5) }
        """,
    ),
    "ruby": Sample(
        "shop.rb",
        """
        class Shop
          LIMIT = 10
          def total(price)
            price - 5
          end
          def shipping(weight) pay('post', :cost => weight * 2) end
        end
        """,
        """
        require "post"
        class Shop
          LIMIT = 10
          # By weight.
          def shipping(weight)
            pay "post",
                cost: weight * 2
          end
          def total(price); (price - 5); end
        end
        """,
        "Shop.total",
    ),
    "rust": Sample(
        "src/shop.rs",
        """
        const LIMIT: u32 = 10;
        fn total(price: u32) -> u32 {
            price - 5
        }
        fn shipping(weight: u32) -> u32 { pay("post", weight * 2) }
        """,
        """
        use post::pay;
        struct Cart { size: u32 }
        const LIMIT: u32 = 10;
        /// By weight.
        #[inline]
        fn shipping(weight: u32) -> u32 {
            pay(
                "post",
                weight * 2,
            )
        }
        fn total(price: u32) -> u32 { price-5 }
        #[cfg(test)]
        mod tests { #[test] fn totals() { assert_eq!(super::total(6), 1) } }
        """,
        runs_on_loading=False,
    ),
    "csharp": Sample(
        "Shop.cs",
        """
        namespace Sales {
        class Shop {
            const int Limit = 10;
            int total(int price) {
                return price - 5;
            }
            int Shipping(int weight) => Pay("post", weight * 2);
        }
        }
        """,
        """
        using static Post;
        namespace Sales;
        interface ICart { int Size(); }
        class Shop
        {
            const int Limit = 10;
            #region Costs
            /// <summary>By weight.</summary>
            int Shipping(int weight) =>
                Pay("post", weight*2);
            #endregion
            int total(int price) { return (price - 5); }
        }
        """,
        "Shop.total",
        runs_on_loading=False,
    ),
    "php": Sample(
        "shop.php",
        """
        <?php
        const LIMIT = 10;
        function total($price) {
            return $price - 5;
        }
        function shipping($weight) { return pay('post', $weight * 2); }
        """,
        """
        <?php
        use function Post\\pay;
        interface Cart { function size(); }
        const LIMIT = 10;
        /** By weight. */
        function shipping($weight)
        {
            return pay(
                "post",
                $weight*2,
            );
        }
        function total($price) { return ($price - 5); }
        """,
    ),
    "dart": Sample(
        "lib/shop.dart",
        """
        const limit = 10;
        int total(int price) {
          return price - 5;
        }
        int shipping(int weight) => pay('post', weight * 2);
        """,
        """
        import 'post.dart';
        typedef Price = int;
        const limit = 10;
        /// By weight.
        int shipping(int weight) => pay(
              "post",
              weight*2,
            );
        int total(int price) { return (price - 5); }
        """,
        runs_on_loading=False,
    ),
    "elixir": Sample(
        "lib/shop.ex",
        """
        defmodule Shop do
          @limit 10
          def total(price) do
            price - 5
          end
          def shipping(weight), do: pay("post", weight * 2)
        end
        """,
        """
        defmodule Shop do
          @moduledoc "A shop."
          import Post
          @limit 10
          @spec shipping(integer) :: integer
          def shipping(weight),
            # The cheapest.
            do: pay("post", weight*2)
          def total(price) do price - 5 end
        end
        """,
        "Shop.total/1",
        runs_on_loading=False,
    ),
}
every_language = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)


def encoded(source):
    return textwrap.dedent(source).lstrip("\n").encode() if isinstance(source, str) else source


@pytest.fixture
def compare(shop):  # noqa: F811
    """Reads changes, each given as a path, its old content and its new."""
    context = shop.context()
    return lambda *changes: read_changed_code(
        context, [FileChange(path, encoded(old), encoded(new)) for path, old, new in changes]
    )


def names(code):
    assert not code.unreadable
    return [function.name for function in code.functions]


def line_of(word, source):
    return source[: source.index(word)].count(b"\n") + 1


def test_each_language_has_a_sample():
    assert SAMPLES.keys() == all_languages().keys()


@every_language
def test_formatting_comments_imports_and_order_are_no_change(sample, compare):
    code = compare((sample.path, sample.source, sample.reformatted))
    assert (code.is_changed, names(code), code.mutants()) == (False, [], [])


@every_language
def test_line_ends_and_a_byte_order_mark_are_no_change(sample, compare):
    source = encoded(sample.reformatted)
    assert not compare((sample.path, source, BOM + source.replace(b"\n", b"\r\n"))).is_changed


@every_language
@pytest.mark.parametrize(("start", "line_end"), [(b"", b"\n"), (BOM, b"\r\n")], ids=["plain", "windows"])
def test_only_the_changed_function_gets_a_probe_and_mutants(sample, start, line_end, compare, tmp_path):
    new = start + encoded(sample.source).replace(b"- 5", b"- 6").replace(b"\n", line_end)
    code = compare((sample.path, sample.reformatted, new))

    assert [(found.name, found.line) for found in code.functions] == [(sample.total, line_of(b"total", new))]
    assert {mutant.line for mutant in code.mutants()} == {line_of(b"- 6", new)}
    assert any(b"+ 6" in mutant.content for mutant in code.mutants())
    probed = code.with_probes(tmp_path / "markers")[sample.path]
    assert probed.count(BOM) == probed.startswith(BOM) == bool(start)
    # C# has two more lines at the top, and `#line` takes them back.
    assert line_of(b"* 2", probed.split(b"#line 1\n")[-1]) == line_of(b"* 2", new)
    for content in (probed, *(mutant.content for mutant in code.mutants())):
        assert not compare((sample.path, None, content)).unreadable
    assert not code.reached(tmp_path / "markers")


@every_language
def test_a_value_outside_any_function_is_a_change(sample, compare):
    code = compare((sample.path, sample.source, sample.source.replace("10", "12")))
    assert code.is_changed
    assert names(code) == ["<module>"] * sample.runs_on_loading
    assert [mutant.change for mutant in code.mutants()] == ["replace `12` with `11`"]


@every_language
def test_moved_code_is_no_change_but_a_copy_or_an_edit_is(sample, compare):
    gone, other = (sample.path, sample.source, None), f"other/{sample.path}"
    assert not compare(gone).is_changed
    assert not compare(gone, (other, None, sample.reformatted)).is_changed
    assert names(compare(gone, (other, None, sample.source.replace("- 5", "- 6")))) == [sample.total]
    assert len(names(compare(gone, (other, None, sample.source), (f"a/{other}", None, sample.source)))) == 2


@every_language
def test_a_syntax_error_in_changed_code_makes_the_file_unreadable(sample, compare):
    code = compare((sample.path, sample.source, sample.source.replace("- 5", "- (5 ]")))
    assert (code.is_changed, code.unreadable, code.functions) == (True, [sample.path], [])


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f():\n  if a:\n    b()\n    c()", "def f():\n  if a:\n    b()\n  c()"),
        ("a.py", "def f(): return (a,)", "def f(): return (a)"),
        ("a.py", "def f(): return a,", "def f(): return a"),
        ("a.py", "def f(): return '{a}'", "def f(): return f'{a}'"),
        ("a.py", r"def f(): return '\n'", r"def f(): return r'\n'"),
        ("a.py", "def f(): return (a + b) * c", "def f(): return a + b * c"),
        ("a.py", "def f(): return not (a and b)", "def f(): return not a and b"),
        ("a.py", "def f(): return 'a  b'", "def f(): return 'a b'"),
        ("a.py", "def f(a=1): return a", "def f(a=2): return a"),
        ("a.py", "def f(): return 1", "@cache\ndef f(): return 1"),
        ("a.py", "def f():\n  a()\n  b()", "def f():\n  b()\n  a()"),
        ("a.py", "def f():\n  a()\n  b()", "def f():\n  a()"),
        ("a.js", "async function f() { (await a).b }", "async function f() { await a.b }"),
        ("a.js", "function f() { return '${a}' }", "function f() { return `${a}` }"),
        ("a.js", "function f() { return a }", "function f() { return\na }"),
        ("a.js", "function f() { if (a) b() }", "function f() { if (a); b() }"),
        ("a.js", "function f() { return /a b/ }", "function f() { return /a  b/ }"),
        ("a.go", "package a\nfunc f() { for ; a(); {} }", "package a\nfunc f() { for a(); ; {} }"),
        ("a.rb", "def f = '#{a}'", 'def f = "#{a}"'),
        ("a.rb", "def f\n  <<~A\n    one\n  A\nend", "def f\n  <<~A\n    two\n  A\nend"),
        ("a.rs", "fn f() -> u8 { (a + b) as u8 }", "fn f() -> u8 { a + b as u8 }"),
        ("a.rs", "fn f() { g(|| { h() }) }", "fn f() { g(|| { h(); }) }"),
        ("a.js", "function f() { a - (b - c) }", "function f() { a - b - c }"),
        ("a.js", "function f() { (a || b)() }", "function f() { a || b() }"),
        ("a.js", "function f() { (a ? b : c) ? d : e }", "function f() { a ? b : c ? d : e }"),
        ("a.js", "function f() { g((a, b)) }", "function f() { g(a, b) }"),
        ("a.js", "function f() { (a = b) || c }", "function f() { a = b || c }"),
        ("a.py", "def f(): return (a < b) < c", "def f(): return a < b < c"),
        ("a.py", "def f(): return (a, b), c", "def f(): return a, b, c"),
        ("a.dart", "f() => (a + b) * c;", "f() => a + b * c;"),
        ("a.dart", "f() => (a ?? b).c;", "f() => a ?? b.c;"),
        ("a.php", "<?php function f() { return '$a'; }", '<?php function f() { return "$a"; }'),
        ("a.php", r"<?php function f() { return '\n'; }", r'<?php function f() { return "\n"; }'),
        ("a.cs", 'string f() => "{a}";', 'string f() => $"{a}";'),
        ("a.cs", r'string f() => "\n";', r'string f() => @"\n";'),
        ("a.dart", "f() => r'$a';", "f() => '$a';"),
        ("a.dart", r"f() => r'\n';", r"f() => '\n';"),
        ("a.ex", "def f, do: 'a'", 'def f, do: "a"'),
    ],
)
def test_what_only_looks_like_formatting_is_a_change(path, old, new, compare):
    assert [name.removesuffix("/0") for name in names(compare((path, old, new)))] == ["f"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f():\n  for a, b in c: return a, b", "def f():\n  for (a, b) in c: return (a, b)"),
        ("a.py", "def f() -> A | B: g()", "def f() -> (\n  A | B\n): g()"),
        ("a.py", "def f(): return a or b and c", "def f(): return a or (b and c)"),
        ("a.js", "function f(a) { g(a); }", "function f(\n  a,\n) { g(a) }"),
        ("a.js", "function f() { return a ? b || c : d }", "function f() { return a ? (b || c) : d }"),
        ("a.rs", "fn f() { g(|a| match a { _ => h(), }) }", "fn f() { g(|a| { match a { _ => { h() } } }) }"),
    ],
)
def test_what_formatters_write_for_long_lines_is_no_change(path, old, new, compare):
    assert not compare((path, old, new)).is_changed


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        ("a.py", "def outer():\n  def inner(): return 1\n  return inner", "outer.inner"),
        ("a.py", "def outer():\n  key = lambda: 1\n  return key", "outer"),
        ("a.py", "class A:\n  class B:\n    def f(self): return 1", "A.B.f"),
        ("a.js", "function outer() { const inner = () => 1 }", "outer.inner"),
        ("a.js", "function outer() { load({ onError: () => { return 1 } }) }", "outer"),
        ("a.js", "const f = function named() { return 1 }", "f"),
        ("a.js", "app.get('/', () => { rows.map(() => { return 1 }) })", "<anonymous>"),
        ("a.js", "const sizes = rows.map(() => 1)", "<module>"),
        ("a.js", "(function () { Cart.prototype.size = function () { return 1 } })()", "Cart.size"),
        ("a.vue", "<template><p/></template>\n<script setup>function f() { return 1 }</script>", "f"),
        ("a.vue", "<template><p>1</p></template>\n<script setup>const a = 0</script>", "<module>"),
        ("a.go", "package a\nvar command = Command{Run: func() int { return 1 }}", "<anonymous>"),
        ("a.rb", "get '/' do\n  1\nend", "<anonymous>"),
        ("a.rb", "Point = Struct.new(:x) do\n  def size = 1\nend", "size"),
        ("a.rs", "fn outer() { fn inner() -> u8 { 1 } }", "outer.inner"),
        ("a.cs", "class A { void Outer() { int Inner() => 1; } }", "A.Outer.Inner"),
        ("a.cs", 'app.MapGet("/", () => { return 1; });', "<anonymous>"),
        ("a.php", "<?php Route::get('/', function () { return 1; });", "<anonymous>"),
        ("a.dart", "void outer() { int inner() => 1; }", "outer.inner"),
        ("a.dart", "final routes = {'/': () { return 1; }};", "<anonymous>"),
        ("a.ex", "defmodule A do\n def f([]), do: 0\n def f(_), do: 1\nend", "A.f/1"),
    ],
)
def test_a_change_belongs_to_the_innermost_function_that_counts(path, source, name, compare):
    assert names(compare((path, source, source.replace("1", "2")))) == [name]


def test_functions_that_swap_their_bodies_are_changed(compare):
    one, two = "def f(): return 1\n", "def f(): return 2\n"
    assert names(compare(("a.py", one, two), ("b.py", two, one))) == ["f", "f"]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.rs", "const fn f() -> u8 { 1 }"),
        ("a.py", "@njit\ndef f():\n  def g(): return 1\n  return g()"),
        ("a.py", "class Base:\n  def f(self): raise NotImplementedError(1)"),
    ],
)
def test_a_function_that_can_hold_no_probe_is_changed_and_not_listed(path, source, compare):
    code = compare((path, source, source.replace("1", "2")))
    assert (code.is_changed, names(code)) == (True, [])


def test_a_binary_file_is_unreadable(compare):
    assert compare(("a.py", None, bytes(range(32)) * 9)).unreadable == ["a.py"]


def test_mutants_are_few_and_spread_over_the_functions(compare):
    source = "".join(f"def f{number}(a):\n  a.add(3)\n  return a.size > 4\n" for number in range(9))
    mutants = compare(("a.py", None, source)).mutants()
    assert [mutant.change for mutant in mutants] == ["delete `a.add(3)`"] * MOST_MUTANTS
    assert len({mutant.line for mutant in mutants}) == MOST_MUTANTS


def test_inline_tests_are_taken_from_the_other_version(shop):  # noqa: F811
    template = b"fn f() -> u8 { %d }\n#[cfg(test)]\nmod tests { #[test] fn t() { assert_eq!(f(), %d) } }\n"
    old, new, context = template % (1, 1), template % (2, 2), shop.context()
    for code in (new, b"fn f() -> u8 { 2 }\n"):
        assert with_inline_tests_of(context, "a.rs", code, old).split() == (template % (2, 1)).split()


@pytest.mark.parametrize(
    ("path", "message", "cause"),
    [
        ("test_a.py", "ImportError: cannot import name 'total' from 'shop'", "missing_name"),
        ("test_a.py", "AttributeError: module 'shop' has no attribute 'total'", "missing_name"),
        ("test_a.py", "AttributeError: 'NoneType' object has no attribute 'total'", "behaviour"),
        ("test_a.py", "Failed: DID NOT RAISE <class 'ImportError'>", "behaviour"),
        ("test_a.py", "DeprecationWarning: use tally", "deprecation"),
        ("a.test.js", "TypeError: shop.total is not a function", "missing_name"),
        ("a.test.js", "TypeError: Cannot read properties of null (reading 'push')", "behaviour"),
        ("a_spec.rb", "NoMethodError: undefined method `total' for Shop:Class", "missing_name"),
        ("a_spec.rb", "NoMethodError: undefined method `push' for nil:NilClass", "behaviour"),
        ("a_spec.rb", "expected LoadError but nothing was raised", "behaviour"),
        ("", "FAIL example.com/shop [build failed]", "missing_name"),
    ],
)
def test_the_cause_of_a_failure(path, message, cause):
    assert failure_cause(path, message) == cause
