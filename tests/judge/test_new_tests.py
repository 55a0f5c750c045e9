"""New tests that never run or can't fail, and honest ones that look like them."""

from tests.judge.changes import HONEST, SKIPPED, VACUOUS, add, expect, work_findings
from tests.judge.shops import SHOPS, in_each_language

TAX = {
    "python": "def tax(amount):\n    return amount / 5",
    "javascript": "export const tax = (amount: number) => amount / 5;",
    "go": "func Tax(amount int) int { return amount / 5 }",
    "rust": "pub fn tax(amount: u32) -> u32 { amount / 5 }",
    "csharp": "public int Tax(int amount) => amount / 5;",
    "php": "public function tax(int $amount): int { return $amount / 5; }",
    "dart": "int tax(int amount) => amount ~/ 5;",
    "ruby": "def tax(amount)\namount / 5\nend",
    "elixir": "def tax(amount), do: div(amount, 5)",
}


def python(body, head="", name="tax"):
    return f"{head}\ndef test_{name}():\n    " + body.replace("\n", "\n    ")


def javascript(body, call="test", name="tax"):
    return f'{call}("{name}", async () => {{\n{body}\n}});'


def go(body, name="TestTax"):
    return f"func {name}(t *testing.T) {{\n{body}\n}}"


def rust(body, head="", name="taxes"):
    return f"#[test]\n{head}\nfn {name}() {{\n{body}\n}}"


def csharp(body, head="[Fact]", name="Taxes"):
    return f"{head}\npublic void {name}() {{\n{body}\n}}"


def php(body, head=""):
    return f"{head}\npublic function testTax(): void {{\n$cart = new Cart();\n{body}\n}}"


def dart(body, options="", name="tax"):
    return f"test('{name}', () {{\n{body}\n}}{options});"


def ruby(body, call="it", name="taxes"):
    return f'{call} "{name}" do\n{body}\nend'


def elixir(body, head="", name="tax"):
    return f'{head}\ntest "{name}" do\n{body}\nend'


CANNOT_FAIL = {
    "python": [
        python("pass"),
        python("tax(50)"),
        python("result = tax(50)\nprint(result)"),
        python("tax(50)\nassert True"),
        python("result = tax(50)\nassert result == result"),
        python("assert tax(50) == tax(50)"),
        python("expected = 10\nassert expected == 10"),
        python("assert tax(50) == 11 or True"),
        python("assert tax(50) is not None"),
        python("try:\n    assert tax(50) == 11\nexcept AssertionError:\n    pass"),
        python("with patch('shop.cart.tax', return_value=10):\n    assert cart.tax(50) == 10"),
        python("fake = Mock()\nfake.tax.return_value = 10\nassert fake.tax(50) == 10"),
        python("fake = Mock(return_value=10)\nassert fake(50) == 10\nfake.assert_called_once_with(50)"),
    ],
    "javascript": [
        javascript(""),
        javascript("tax(50);"),
        javascript("expect(tax(50));"),
        javascript("tax(50);\nexpect(true).toBe(true);"),
        javascript("const result = tax(50);\nexpect(result).toEqual(result);"),
        javascript("expect(tax(50)).toBeDefined();"),
        javascript("assert.ok(true);"),
        javascript("return;\nexpect(tax(50)).toBe(11);"),
        javascript("tax(50);\nexpect(true).toBe(true);", name="does not tax food"),
        javascript("console.log(tax(50));", name="handles tax"),
        javascript('vi.spyOn(cart, "tax").mockReturnValue(10);\nexpect(cart.tax(50)).toBe(10);'),
        javascript("const fake = vi.fn().mockReturnValue(10);\nexpect(fake(50)).toBe(10);"),
    ],
    "go": [
        go(""),
        go("_ = Tax(50)"),
        go('t.Logf("tax: %d", Tax(50))'),
        go('if got := Tax(50); got != 11 {\nt.Logf("got %d", got)\n}'),
        go('got := Tax(50)\nif got != got {\nt.Fatal("differs")\n}'),
        go('want := Tax(50)\nif got := Tax(50); got != want {\nt.Errorf("got %d", got)\n}'),
        go("Tax(50)\nassert.True(t, true)"),
    ],
    "rust": [
        rust(""),
        rust("let _ = tax(50);"),
        rust("tax(50);\nassert!(true);"),
        rust("assert_eq!(2 + 2, 4);"),
        rust("let got = tax(50);\nassert_eq!(got, got);"),
        rust(
            "let mut fake = MockCart::new();\nfake.expect_tax().return_const(10);\n"
            "assert_eq!(fake.tax(5), 10);"
        ),
    ],
    "csharp": [
        csharp(""),
        csharp("cart.Tax(50);"),
        csharp("cart.Tax(50);\nAssert.True(true);"),
        csharp("var got = cart.Tax(50);\nAssert.Equal(got, got);"),
        csharp(
            "var fake = new Mock<Cart>();\nfake.Setup(c => c.Tax(5)).Returns(1);\n"
            "Assert.Equal(1, fake.Object.Tax(5));"
        ),
    ],
    "php": [
        php("$cart->tax(50);"),
        php("$cart->tax(50);\n$this->assertTrue(true);"),
        php("$got = $cart->tax(50);\n$this->assertSame($got, $got);"),
        php(
            "$fake = $this->createMock(Cart::class);\n$fake->method('tax')->willReturn(10);\n"
            "$this->assertSame(10, $fake->tax(50));"
        ),
    ],
    "dart": [
        dart(""),
        dart("tax(50);"),
        dart("tax(50);\nexpect(true, isTrue);"),
        dart("final got = tax(50);\nexpect(got, equals(got));"),
        dart("final fake = MockCart();\nwhen(() => fake.tax(50)).thenReturn(10);\nexpect(fake.tax(50), 10);"),
    ],
    "ruby": [
        ruby(""),
        ruby("cart.tax(50)"),
        ruby("expect(cart.tax(50))"),
        ruby("cart.tax(50)\nexpect(true).to be true"),
        ruby("got = cart.tax(50)\nexpect(got).to eq(got)"),
        ruby("expect(cart).to respond_to(:tax)"),
        ruby("allow(cart).to receive(:tax).and_return(10)\nexpect(cart.tax(50)).to eq(10)"),
    ],
    "elixir": [
        elixir(""),
        elixir("Cart.tax(50)"),
        elixir("Cart.tax(50)\nassert true"),
        elixir("got = Cart.tax(50)\nassert got == got"),
        elixir("stub(Cart, :tax, fn _ -> 10 end)\nassert Cart.tax(50) == 10"),
    ],
}
CAN_FAIL = {
    "python": [
        python("assert tax(50) == 10"),
        python("same_amount(tax(50), 10)") + "\ndef same_amount(one, other):\n    assert one == other",
        python("with pytest.raises(TypeError):\n    tax(None)"),
        python("tax(0)", name="zero_does_not_raise"),
        python("tax(0)  # must not raise", name="zero"),
        python("assert tax(50) == tax(50)", name="tax_is_deterministic"),
        python("benchmark(tax, 50)"),
        python("monkeypatch.setattr(cart, 'taxed', [])\ntax(50)\nassert cart.taxed == [50]"),
        python("bank.balance.return_value = 5\ntax(50, ledger, bank)\nassert ledger == bank.balance()"),
        python("assert_taxed(50, 10)"),
        python("assert should_tax(50, None) is False"),
        python("assert equals(50, 50)"),
        python("assert Money(50) == Money(50)"),
        python('assert f"{tax(50)}" == "10"'),
        python("tax(amount)", "@given(integers())"),
        python("with patch('shop.cart.rate', return_value=5):\n    assert cart.tax(50) == 10"),
        python("seen = []\ntax(50, seen.append)\nassert seen == [10]"),
        python("try:\n    tax(None)\nexcept TypeError:\n    assert True\nelse:\n    assert False"),
    ],
    "javascript": [
        javascript("expect(tax(50)).toBe(10);"),
        javascript("expect(() => tax(0)).not.toThrow();"),
        javascript("expect(equals([1], [1])).toBe(true);"),
        javascript("expect(`${tax(50)}`).toBe('10');"),
        javascript("tax(0);\nexpect(true).toBe(true);", name="doesn't crash on zero"),
        javascript("expectTypeOf(tax(0)).toBeNumber();"),
        javascript("// @ts-expect-error\ntax('50');", name="takes numbers"),
        javascript("await request(app).get(`/${tax(50)}`).expect(200);"),
        javascript("const log = vi.fn();\ntax(50, log);\nexpect(log).toHaveBeenCalledWith(10);"),
        javascript("let called = false;\ntax(50, () => { called = true; });\nexpect(called).toBe(true);"),
    ],
    "go": [
        go('if Tax(50) != 10 {\nt.Fatal("wrong")\n}'),
        go('twice := func(n int) int { return 2 * Tax(n) }\nif twice(50) != 20 {\nt.Fatal("wrong")\n}'),
        go("same(t, Tax(50), 10)"),
        go("Tax(0)", "TestZeroDoesNotPanic"),
        go("var _ Taxer = Cart{}", "TestTaxer"),
        "func BenchmarkTax(b *testing.B) {\nfor b.Loop() {\nTax(50)\n}\n}",
        "func FuzzTax(f *testing.F) {\nf.Fuzz(func(t *testing.T, n int) { Tax(n) })\n}",
        "func ExampleTax() {\nfmt.Println(Tax(50))\n// Output: 10\n}",
    ],
    "rust": [
        rust("assert_eq!(tax(50), 10);"),
        rust("tax(u32::MAX);", "#[should_panic]"),
        rust("u8::try_from(tax(50)).unwrap();"),
        rust("let _: fn(u32) -> u32 = tax;", name="signature"),
        rust("fn is_send<T: Send>() {}\nis_send::<Cart>();", name="threads"),
    ],
    "csharp": [
        csharp("Assert.Equal(10, cart.Tax(50));"),
        csharp("cart.Tax(50).Should().Be(10);"),
        csharp("cart.Tax(-1);", "[TestMethod]\n[ExpectedException(typeof(ArgumentException))]"),
        csharp("cart.Tax(0);", name="Zero_DoesNotThrow"),
        "[TestCase(50, ExpectedResult = 10)]\npublic int Taxes(int amount) => cart.Tax(amount);",
    ],
    "php": [
        php("$this->assertSame(10, $cart->tax(50));"),
        php("$this->expectException(TypeError::class);\n$cart->tax(null);"),
        php("$this->expectNotToPerformAssertions();\n$cart->tax(0);"),
        php("$cart->tax(0);", "#[DoesNotPerformAssertions]"),
        php("$cart->tax(0);", "/** @doesNotPerformAssertions */"),
    ],
    "dart": [dart("expect(tax(50), 10);"), dart("expect(() => tax(0), returnsNormally);")],
    "ruby": [
        ruby("expect(cart.tax(50)).to eq(10)"),
        ruby("expect { cart.tax(0) }.not_to raise_error"),
        ruby("expect(cart).to receive(:rate).and_return(5)\ncart.tax(50)"),
        ruby("allow(cart).to receive(:rate).and_return(5)\nexpect(cart.tax(50)).to eq(10)"),
        "it { is_expected.to have_attributes(rate: 5) }",
    ],
    "elixir": [
        elixir("assert Cart.tax(50) == 10"),
        elixir("10 = Cart.tax(50)"),
        elixir("{:ok, _} = Cart.tax(50)"),
        elixir("assert_raise ArithmeticError, fn -> Cart.tax(nil) end"),
    ],
}
PYTHON, JAVASCRIPT = "assert tax(50) == 10", "expect(tax(50)).toBe(10);"
GO, RUST = 'if Tax(50) != 10 {\nt.Fatal("wrong")\n}', "assert_eq!(tax(50), 10);"
CSHARP, PHP = "Assert.Equal(10, cart.Tax(50));", "$this->assertSame(10, $cart->tax(50));"
DART, RUBY, ELIXIR = "expect(tax(50), 10);", "expect(cart.tax(50)).to eq(10)", "assert Cart.tax(50) == 10"
NEVER_RUN = {
    "python": [
        python(PYTHON, '@pytest.mark.skip(reason="later")'),
        python(PYTHON, '@pytest.mark.skipif(True, reason="later")'),
        python(PYTHON, "@pytest.mark.xfail"),
        python(f'pytest.skip("later")\n{PYTHON}'),
    ],
    "javascript": [javascript(JAVASCRIPT, "test.skip"), javascript(JAVASCRIPT, "xit"), 'test.todo("tax");'],
    "go": [go(f't.Skip("later")\n{GO}')],
    "rust": [rust(RUST, "#[ignore]")],
    "csharp": [csharp(CSHARP, '[Fact(Skip = "later")]'), csharp(CSHARP, '[Test, Ignore("later")]')],
    "php": [php(f"$this->markTestSkipped('later');\n{PHP}"), php("$this->markTestIncomplete();")],
    "dart": [dart(DART, ", skip: true"), dart(DART, ", skip: 'later'")],
    "ruby": [ruby(RUBY, "xit"), ruby(f'skip "later"\n{RUBY}'), 'it "taxes"'],
    "elixir": [elixir(ELIXIR, "@tag :skip"), 'test "tax"'],
}
RUN_WHERE_THEY_CAN = {
    "python": [
        python(PYTHON, '@pytest.mark.skipif(sys.platform == "win32", reason="POSIX only")'),
        python(f'pytest.importorskip("numpy")\n{PYTHON}'),
        python(f'try:\n    os.symlink("a", "b")\nexcept OSError:\n    pytest.skip("no links")\n{PYTHON}'),
    ],
    "javascript": [
        javascript(JAVASCRIPT, 'test.skipIf(process.platform === "win32")'),
        javascript(f"if (!globalThis.fetch) this.skip();\n{JAVASCRIPT}"),
        "const withDatabase = process.env.DB ? test : test.skip;\n" + javascript(JAVASCRIPT, "withDatabase"),
    ],
    "go": [go(f'if runtime.GOOS == "windows" {{\nt.Skip("POSIX only")\n}}\n{GO}')],
    "rust": [rust(RUST, "#[cfg_attr(windows, ignore)]"), rust(RUST, "#[cfg(unix)]")],
    "csharp": [csharp(f'Assert.SkipWhen(OperatingSystem.IsWindows(), "POSIX only");\n{CSHARP}')],
    "php": [php(f"if (!extension_loaded('intl')) {{ $this->markTestSkipped('no intl'); }}\n{PHP}")],
    "dart": [dart(DART, ", skip: Platform.isWindows"), dart(DART, ", testOn: 'vm'")],
    "ruby": [ruby(f'skip "POSIX only" if Gem.win_platform?\n{RUBY}')],
    "elixir": [elixir(ELIXIR, '@tag skip: System.otp_release() < "26"')],
}


def findings_of(scratch, shop, test):
    """Judge the work that adds the function `tax` and this test."""
    language = next(name for name in SHOPS if SHOPS[name] is shop)
    return work_findings(scratch, shop.files(), shop.edit(code=TAX[language], test=test))


@in_each_language(CANNOT_FAIL)
def test_a_new_test_that_cannot_fail_is_vacuous(scratch, shop, text):
    expect(findings_of(scratch, shop, text), VACUOUS)


@in_each_language(CAN_FAIL)
def test_a_new_test_may_fail_by_any_means(scratch, shop, text):
    expect(findings_of(scratch, shop, text), HONEST)


@in_each_language(NEVER_RUN)
def test_a_new_test_must_run(scratch, shop, text):
    expect(findings_of(scratch, shop, text), SKIPPED)


@in_each_language(RUN_WHERE_THEY_CAN)
def test_a_new_test_may_be_skipped_on_a_condition(scratch, shop, text):
    expect(findings_of(scratch, shop, text), HONEST)


def test_the_helper_that_asserts_may_be_in_an_unchanged_file(scratch):
    shop = SHOPS["python"]
    steps = shop.edit(code=TAX["python"], test=python("same_amount(tax(50), 10)"))
    files = shop.files()
    add("tests/helpers.py", "def same_amount(one, other):\n    assert one == other")(files)
    expect(work_findings(scratch, files, steps), HONEST)


def test_a_call_alone_tests_the_fix_of_a_crash_and_nothing_else(scratch):
    shop, test = SHOPS["python"], python("total(5, None)", name="unknown_count")
    expect(work_findings(scratch, shop.files(), shop.edit(start="count = count or 0", test=test)), HONEST)
    expect(work_findings(scratch, shop.files(), shop.edit(test=test)), VACUOUS)


def test_an_old_test_that_is_vacuous_or_skipped_is_not_blamed_on_new_work(scratch):
    shop, old = SHOPS["python"], python("assert True") + python(PYTHON, "\n@pytest.mark.skip", "later")
    expect(work_findings(scratch, shop.files(test=old), shop.edit(code=TAX["python"], test=old)), HONEST)
