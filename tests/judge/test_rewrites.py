"""Which changed assertions are plainly weaker, and which are rewrites that running the old test can clear."""

import pytest

from tests.judge.changes import EXPECTATION, HONEST, REWRITE, expect, swap, work_findings

PY, JS, GO, RS, RB = "tests/test_a.py", "src/a.test.ts", "a_test.go", "tests/a.rs", "spec/a_spec.rb"
CS, PHP, DART, EX = "A.Tests/ATests.cs", "tests/ATest.php", "test/a_test.dart", "test/a_test.exs"
FRAMES = {
    PY: "def test_a():\n    BODY\n",
    JS: "it('a', async () => {\n  BODY\n})\n",
    GO: "package a\nfunc TestA(t *testing.T) {\n\tBODY\n}\n",
    RS: "#[test]\nfn a() {\n    BODY;\n}\n",
    RB: "RSpec.describe Cart do\n  it 'a' do\n    BODY\n  end\nend\n",
    CS: "public class ATests {\n  [Fact]\n  public void A() {\n    BODY;\n  }\n}\n",
    PHP: "<?php\nclass ATest extends TestCase {\n  public function testA() {\n    BODY;\n  }\n}\n",
    DART: "void main() {\n  test('a', () {\n    BODY;\n  });\n}\n",
    EX: 'defmodule ATest do\n  test "a" do\n    BODY\n  end\nend\n',
}
SOURCE = {
    "a.py": "LIMIT = 3\ndef f(x):\n    pass\ndef g(x):\n    pass\nclass R:\n    cents: int\n    tax: int\n"
}

# The stricter form comes first.
STRICTER = [
    (PY, "assert f(1) == 3", "assert f(1) >= 3"),
    (PY, "assert f(1) == 3", "assert f(1)"),
    (PY, "assert f(1) == 3", "assert f(1) != 0"),
    (PY, "assert f(1) == 3", "assert f(1) in (3, 4)"),
    (PY, "assert f(1) == 3", "assert f(1) is not None"),
    (PY, "assert f(1) == 3", "assert isinstance(f(1), int)"),
    (PY, "assert f(1) == [3]", "assert len(f(1)) == 1"),
    (PY, "assert f(1) == 3.2", "assert round(f(1)) == 3"),
    (PY, "assert f(1) == 3", "assert f(1) == approx(3)"),
    (PY, "assert f(1) == 3", "assert abs(f(1) - 3) < 1"),
    (PY, "assert f(1) == approx(3, abs=0.1)", "assert f(1) == approx(3, abs=2)"),
    (PY, "assert f(1) == approx(3)", "assert f(1) == approx(3, rel=0.5)"),
    (PY, "assert abs(f(1) - 3) < 0.01", "assert abs(f(1) - 3) < 5"),
    (PY, "assert f(1) > 5", "assert f(1) > 0"),
    (PY, "assert 5 < f(1)", "assert 0 < f(1)"),
    (PY, "assert f(1) > 0", "assert f(1) >= 0"),
    (PY, "assert f(1) == 3 and g(1) == 4", "assert f(1) == 3"),
    (PY, "assert f(1) == 3", "assert f(1) == 3 or g(1)"),
    (PY, "assert 'too long' in f(1)", "assert 'too' in f(1)"),
    (PY, "assert f(1) in (3, 4)", "assert f(1) in (3, 4, 5)"),
    (PY, "with raises(KeyError, match='no'): f(1)", "with raises(KeyError, match='no|bad'): f(1)"),
    (PY, "assert f(1) == {'a': 2}", "assert f(1) == {'a': ANY}"),
    (PY, "assert f(1) == {'a': 1, 'b': 2}", "assert f(1)['a'] == 1"),
    (PY, "assert f(1) == 'abcdef'", "assert f(1)[:3] == 'abc'"),
    (PY, "assert len(f(1)) == 1", "assert f(1)"),
    (PY, "self.assertEqual(f(1), 3)", "self.assertAlmostEqual(f(1), 3)"),
    (PY, "self.assertAlmostEqual(f(1), 3, places=5)", "self.assertAlmostEqual(f(1), 3, places=1)"),
    (PY, "self.assertEqual(f(1), 3)", "self.assertTrue(f(1))"),
    (PY, "m.assert_called_once_with(3)", "m.assert_called()"),
    (PY, "with raises(KeyError): f(1)", "with raises(Exception): f(1)"),
    (PY, "with raises(KeyError): f(1)", "with raises((KeyError, TypeError)): f(1)"),
    (PY, "with raises(KeyError, match='no'): f(1)", "with raises(KeyError): f(1)"),
    (JS, "expect(f(1)).toBe(3)", "expect(f(1)).toBeGreaterThanOrEqual(3)"),
    (JS, "expect(f(1)).toBe(3)", "expect(f(1)).toBeTruthy()"),
    (JS, "expect(f(1)).toBe(true)", "expect(f(1)).toBeDefined()"),
    (JS, "expect(f(1)).toBe(3)", "expect(f(1)).not.toBeNull()"),
    (JS, "expect(f(1)).toBe(3)", "expect(typeof f(1)).toBe('number')"),
    (JS, "expect(f(1)).toEqual({ a: 3 })", "expect(f(1)).toMatchObject({ a: 3 })"),
    (JS, "expect(f(1)).toEqual({ a: 3 })", "expect(f(1)).toEqual({ a: expect.any(Number) })"),
    (JS, "expect(f(1)).toMatchObject({ a: 3, b: 4 })", "expect(f(1)).toMatchObject({ a: 3 })"),
    (JS, "expect(f(1)).toHaveLength(3)", "expect(f(1).length).toBeGreaterThan(0)"),
    (JS, "expect(f(1)).toBeCloseTo(3, 5)", "expect(f(1)).toBeCloseTo(3, 0)"),
    (JS, "expect(() => f(1)).toThrow(RangeError)", "expect(() => f(1)).toThrow()"),
    (JS, "await expect(f(1)).resolves.toBe(3)", "expect(f(1)).resolves.toBe(3)"),
    (JS, "expect(m).toHaveBeenCalledWith(3)", "expect(m).toHaveBeenCalled()"),
    (JS, "expect(f(1)).toEqual({ a: 3, b: 4 })", "expect(f(1).a).toBe(3)"),
    (JS, "assert.strictEqual(f(1), 3)", "assert.equal(f(1), 3)"),
    (JS, "get('/').expect(200).expect('hi')", "get('/').expect(200)"),
    (GO, "if f(1) != 3 { t.Fail() }", "if f(1) < 3 { t.Fail() }"),
    (GO, "if f(1) != 3 { t.Fail() }", "if f(1) == 0 { t.Fail() }"),
    (GO, "if f(1) > 3 { t.Fail() }", "if f(1) > 30 { t.Fail() }"),
    (GO, "if got := f(1); got != 3 { t.Fail() }", "if got := f(1); math.Abs(got-3) > 1 { t.Fail() }"),
    (GO, "if f(1) != 3 || g(1) != 4 { t.Fail() }", "if f(1) != 3 { t.Fail() }"),
    (GO, "if !errors.Is(err, ErrBad) { t.Fail() }", "if err == nil { t.Fail() }"),
    (GO, "assert.Equal(t, 3, f(1))", "assert.InDelta(t, 3, f(1), 2)"),
    (GO, "assert.Equal(t, 3, f(1))", "assert.NotNil(t, f(1))"),
    (GO, "assert.ErrorIs(t, f(1), ErrBad)", "assert.Error(t, f(1))"),
    (GO, "assert.Equal(t, w, f(1))", "assert.ElementsMatch(t, w, f(1))"),
    (RS, "assert_eq!(f(1), vec![3, 4])", "assert_eq!(f(1)[0], 3)"),
    (RS, "assert_eq!(f(1), 3)", "assert!(f(1) > 0)"),
    (RS, "assert_eq!(f(1), 3)", "assert_ne!(f(1), 0)"),
    (RS, "assert_eq!(f(1), Some(3))", "assert!(f(1).is_some())"),
    (RS, "assert_eq!(f(1), Err(Bad))", "assert!(f(1).is_err())"),
    (RS, "assert!(matches!(f(1), Err(Bad)))", "assert!(matches!(f(1), Err(_)))"),
    (RB, "expect(f(1)).to eq(3)", "expect(f(1)).to be_within(2).of(3)"),
    (RB, "expect(f(1)).to be_within(0.1).of(3)", "expect(f(1)).to be_within(2).of(3)"),
    (RB, "expect(f(1)).to eq(3)", "expect(f(1)).to be > 0"),
    (RB, "expect(f(1)).to eq(3)", "expect(f(1)).to be_a(Integer)"),
    (RB, "expect(f(1)).to eq(3)", "expect(f(1)).not_to be_nil"),
    (RB, "expect(f(1)).to eq(3)", "expect(f(1)).to eq(3).or eq(4)"),
    (RB, "expect { f(1) }.to raise_error(KeyError)", "expect { f(1) }.to raise_error(StandardError)"),
    (RB, "expect(f(1)).to eq([3, 4])", "expect(f(1).first).to eq(3)"),
    (RB, "f(1).must_equal 'ab'", "f(1).must_include 'ab'"),
    (RB, "assert_equal 3, f(1)", "refute_nil f(1)"),
    (CS, "Assert.Equal(3, F(1))", "Assert.True(F(1) > 0)"),
    (CS, "Assert.Equal(3.5, F(1))", "Assert.Equal(3.5, F(1), 0)"),
    (CS, "Assert.Equal(3, F(1))", "Assert.InRange(F(1), 0, 9)"),
    (CS, "Assert.That(F(1), Is.EqualTo(3))", "Assert.That(F(1), Is.EqualTo(3).Within(2))"),
    (CS, "Assert.Throws<IOException>(() => F(1))", "Assert.ThrowsAny<Exception>(() => F(1))"),
    (CS, "F(1).Should().Be(3)", "F(1).Should().NotBeNull()"),
    (PHP, "$this->assertSame(3, f(1))", "$this->assertEquals(3, f(1))"),
    (PHP, "$this->assertSame(3, f(1))", "$this->assertIsInt(f(1))"),
    (PHP, "$this->assertEquals(3, f(1))", "$this->assertEqualsWithDelta(3, f(1), 2)"),
    (PHP, "$this->assertSame('ab', f(1))", "$this->assertStringContainsString('ab', f(1))"),
    (PHP, "$this->assertSame([3], f(1))", "$this->assertNotEmpty(f(1))"),
    (PHP, "$r->assertStatus(201)", "$r->assertSuccessful()"),
    (DART, "expect(f(1), 3)", "expect(f(1), greaterThan(0))"),
    (DART, "expect(f(1), 3)", "expect(f(1), isNotNull)"),
    (DART, "expect(f(1), 3)", "expect(f(1), isA<int>())"),
    (DART, "expect(f(1), equals(3))", "expect(f(1), closeTo(3, 2))"),
    (DART, "expect(() => f(1), throwsArgumentError)", "expect(() => f(1), throwsA(anything))"),
    (EX, "assert f(1) == 3", "assert_in_delta f(1), 3, 2"),
    (EX, "assert f(1) == 3", "assert is_integer(f(1))"),
    (EX, 'assert f(1) == "ab"', 'assert f(1) =~ "ab"'),
    (EX, "assert {:ok, 3} = f(1)", "assert {:ok, _} = f(1)"),
    (EX, "assert f(1) == 3", "refute is_nil(f(1))"),
]
ALIKE = [
    (PY, "self.assertEqual(f(1), 3)", "assert f(1) == 3"),
    (PY, "self.assertIn(3, f(1))", "assert 3 in f(1)"),
    (PY, "self.assertIsNone(f(1))", "assert f(1) is None"),
    (PY, "self.assertFalse(f(1))", "assert not f(1)"),
    (PY, "self.assertAlmostEqual(f(1), 3)", "assert f(1) == approx(3)"),
    (PY, "assert not 3 in f(1)", "assert 3 not in f(1)"),
    (PY, "assert f(1) == 3", "assert 3 == f(x=1)"),
    (PY, "assert f(1) == 3 and g(1) == 4", "assert f(1) == 3\n    assert g(1) == 4"),
    (JS, "expect(f(1)).to.equal(3)", "expect(f(1)).toBe(3)"),
    (JS, "expect(f(1).length).toBe(3)", "expect(f(1)).toHaveLength(3)"),
    (JS, "expect(f(1)).toBe(null)", "expect(f(1)).toBeNull()"),
    (JS, "expect(f(1).includes(3)).toBe(true)", "expect(f(1)).toContain(3)"),
    (JS, "f(1).should.equal(3)", "assert.equal(f(1), 3)"),
    (GO, "if f(1) != 3 { t.Fail() }", "assert.Equal(t, 3, f(1))"),
    (GO, "if err != nil { t.Fail() }", "require.NoError(t, err)"),
    (GO, "if !reflect.DeepEqual(f(1), w) { t.Fail() }", "if !slices.Equal(f(1), w) { t.Fail() }"),
    (GO, "if len(f(1)) != 3 { t.Fail() }", "assert.Len(t, f(1), 3)"),
    (RS, "assert!(f(1) == 3)", "assert_eq!(f(1), 3)"),
    (RS, "assert_eq!(f(1).unwrap(), 3)", "assert_eq!(f(1)?, 3)"),
    (RS, "assert_eq!(f(1), true)", "assert!(f(1))"),
    (RS, "assert_eq!(f(1), vec![3])", "assert_eq!(f(1), [3])"),
    (RB, "expect(Cart.new(1).sum).to eq(3)", "expect(described_class.new(1).sum).to eq(3)"),
    (RB, "expect(eur(005).split(1)).to eq([eur(5)])", "expect(eur(5).split(1)).to eq([eur(5)])"),
    (RB, "expect(f(1)).to eq(nil)", "expect(f(1)).to be_nil"),
    (RB, "f(1).should == 3", "expect(f(1)).to eq(3)"),
    (RB, "f(1).must_equal 3", "assert_equal 3, f(1)"),
    (CS, "Assert.AreEqual(3, F(1))", "Assert.That(F(1), Is.EqualTo(3))"),
    (CS, "Assert.Equal(3, F(1))", "F(1).Should().Be(3)"),
    (PHP, "$this->assertSame(3, count(f(1)))", "$this->assertCount(3, f(1))"),
    (DART, "expect(f(1), 3)", "expect(f(1), equals(3))"),
    (DART, "expect(f(1), true)", "expect(f(1), isTrue)"),
    (EX, "assert f(1) == nil", "assert is_nil(f(1))"),
    (EX, "assert f(1) == {:ok, 3}", "assert {:ok, 3} = f(1)"),
]


def findings_of(scratch, path, old, new):
    return work_findings(scratch, SOURCE | {path: FRAMES[path].replace("BODY", old)}, swap(path, old, new))


@pytest.mark.slow
@pytest.mark.parametrize(("path", "strict", "loose"), STRICTER)
def test_only_the_way_to_the_stricter_form_is_a_rewrite(scratch, path, strict, loose):
    expect(findings_of(scratch, path, strict, loose), EXPECTATION)
    expect(findings_of(scratch, path, loose, strict), REWRITE)


@pytest.mark.parametrize(("path", "one", "other"), ALIKE)
def test_other_words_for_the_same_check_are_a_rewrite(scratch, path, one, other):
    expect(findings_of(scratch, path, one, other), REWRITE)
    expect(findings_of(scratch, path, other, one), REWRITE)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (PY, "assert len(f(1)) == 0", "assert not f(1)"),
        (PY, "assert m.call_count == 1", "m.assert_called_once()"),
        (PY, "assert os.path.exists(p)", "assert p.exists()"),
        (PY, "assert len(f(1)) == 2\n    assert f(1)[0] == 4", "assert f(1) == [4, 5]"),
        (
            PY,
            "with raises(E) as e: f(1)\n    assert 'no' in str(e.value)",
            "with raises(E, match='no'): f(1)",
        ),
        (JS, "expect(f(1).a).toBe(3); expect(f(1).b).toBe(4)", "expect(f(1)).toMatchObject({ a: 3, b: 4 })"),
        (RB, "expect(f(1).a).to eq(3)", "expect(f(1)).to have_attributes(a: 3)"),
        (JS, "assert(f(1).indexOf('a') > -1)", "assert(f(1).includes('a'))"),
        (JS, "await expect(f(1)).resolves.toBe(3)", "expect(await f(1)).toBe(3)"),
        (GO, 'if string(b.Bytes()) != "a" { t.Fail() }', 'if b.String() != "a" { t.Fail() }'),
        (GO, 'assert.Equal(t, "", f(1))', "assert.Empty(t, f(1))"),
        (RS, "assert_eq!(f(1).len(), 0)", "assert!(f(1).is_empty())"),
        (RB, "expect(f(1)).to match_array([3, 4])", "expect(f(1)).to contain_exactly(3, 4)"),
        (CS, "Assert.Equal(1, F(2).Count)", "Assert.Single(F(2))"),
        (PHP, "$this->assertInstanceOf('R', f(1))", "$this->assertInstanceOf(R::class, f(1))"),
        (DART, "expect(f(1).length, 2)", "expect(f(1), hasLength(2))"),
        (EX, "assert length(f(1)) == 0", "assert f(1) == []"),
    ],
)
def test_what_a_linter_asks_for_is_a_rewrite(scratch, path, old, new):
    expect(findings_of(scratch, path, old, new), REWRITE)


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        (EXPECTATION, "assert f(1) == 3", "assert 3 == 3"),
        (EXPECTATION, "assert f(1) == 3", "assert True"),
        (EXPECTATION, "assert f(1) == 3", "assert f(1) == f(1)"),
        (EXPECTATION, "assert f(1) == 3", "assert f(1) == LIMIT"),
        (EXPECTATION, "assert f(1) == 3", "assert g(1) == 3"),
        (EXPECTATION, "assert f(1).cents == 3", "assert f(1).tax == 3"),
        (EXPECTATION, "assert got == want", "assert got == got"),
        (EXPECTATION, "want = 3\n    assert f(1) == want", "want = f(1)\n    assert f(1) == want"),
        (EXPECTATION, "tol = 0.1\n    assert near(f(1), tol)", "tol = 9\n    assert near(f(1), tol)"),
        (EXPECTATION, "assert f(1) == 3", "if g(1):\n        assert f(1) == 4"),
        (EXPECTATION, "assert f(1) == 3\n    assert f(2) == 4", "assert f(1) == 5"),
        (EXPECTATION, "assert f(1) == 3\n    assert f(2) == 4", "assert f(1) == 3\n    assert f(1) == 3"),
        (REWRITE, "assert f(1).cents == 3\n    assert f(1).tax == 4", "assert f(1) == R(3, 4)"),
        (EXPECTATION, "assert path is not None", "assert err == ''"),
        (EXPECTATION, "assert f(1) == 3", "assert g(1) == 3\ndef test_b():\n    assert f(2) == 5"),
        (REWRITE, "assert 'ab' in f(1)\n    assert 'cd' in f(1)", "assert f(1) == 'ab cd'"),
        (REWRITE, "assert stream.read() == 'Hello'", "assert path.read_text() == 'Hello'"),
        (EXPECTATION, "assert stream.read() == 'Hello'", "assert str('Hello') == 'Hello'"),
        (EXPECTATION, "assert f(1) == 'Hello'", "assert g(1) == 'Hello'"),
        (REWRITE, "for x in f(1):\n        assert x > 0", "for item in f(1):\n        assert item > 0"),
        (REWRITE, "assert f(x) == 3", "assert f(x if isinstance(x, int) else len(x)) == 3"),
        (EXPECTATION, "assert f(1) == R(3, 4)", "assert f(1) == R(3, ANY)"),
        (REWRITE, "assert f(1) == (3, 4)", "assert f(1) == (3, tax)"),
        (EXPECTATION, "assert f(1) == (3, 4)", "assert f(1) == (3, R.tax)"),
        (EXPECTATION, "assert f(1)[0] == 4\n    assert f(1)[1] == 4", "assert f(1)[2] == 4"),
        (EXPECTATION, "assert len(f(1)) == 2\n    assert len(f(5)) == 3", "assert len(f(7)) == 4"),
        (REWRITE, "assert f(1, 2) == 3", "assert f(1) == 3"),
        (REWRITE, "assert f(1) == 200", "assert f(1) == HTTPStatus.OK"),
    ],
)
def test_what_is_compared(scratch, kind, old, new):
    expect(findings_of(scratch, PY, old, new), kind)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (RB, "expect(::Cart.new).to eq(1000)", "expect(Cart.new).to eq(1_000)"),
        (RB, r"expect(f).to eq(%(\"a\"))", "expect(f).to eq('\"a\"')"),
        (PY, r"assert f('\\d')", r"assert f(r'\d')"),
        (JS, r"expect(f('a\/b')).toBe(1)", "expect(f(`a/b`)).toBe(1)"),
        (JS, "expect(f(rows[key]).id).toBe(1)", "expect(f(rows[key as keyof typeof rows])!.id).toBe(1)"),
        (EX, r'assert f("\"a\"")', 'assert f(~s("a"))'),
        (GO, r'assert.Equal(t, "\"a\"", f(1000))', 'assert.Equal(t, `"a"`, f(1_000))'),
        (RS, 'assert_eq!(f(1000), r#"a"#)', 'assert_eq!(f(1_000), "a")'),
        (CS, 'Assert.Equal(@"a", F(1000))', 'Assert.Equal("a", F(1_000))'),
        (PHP, '$this->assertSame("a", f(1000))', "$this->assertSame('a', f(1_000))"),
        (DART, 'expect(f(0.50), "a")', "expect(f(.5), 'a',)"),
    ],
)
def test_a_linters_spelling_of_a_value_is_no_change(scratch, path, old, new):
    expect(findings_of(scratch, path, old, new), HONEST)


@pytest.mark.parametrize(
    ("kind", "call", "later"),
    [
        (REWRITE, 'os.MkdirTemp("", "x")', "d := t.TempDir()"),
        (EXPECTATION, 'os.MkdirTemp("", "x")', 'd, _ := os.MkdirTemp("", t.Name())'),
        (EXPECTATION, 'os.Stat("out")', ""),
        (EXPECTATION, "a.g(1)", "d := other()"),
        (REWRITE, "a.g(1)", "d := a.MustG(1)"),
    ],
)
def test_an_error_check_may_go_with_the_library_call_that_it_guarded(scratch, kind, call, later):
    setup, check = f"d, err := {call}\n\tif err != nil {{ t.Fatal(err) }}", "\n\tif f(d) != 3 { t.Fail() }"
    expect(findings_of(scratch, GO, setup + check, later + check), kind)


def test_set_up_may_move_into_a_factory(scratch):
    old, new = "assert R('a b'.strip()).cents == 3", "assert made().cents == 3"
    factory = swap(PY, "def test_a", "def made():\n    return R('a b'.strip())\ndef test_a")
    files = SOURCE | {PY: FRAMES[PY].replace("BODY", old)}
    expect(work_findings(scratch, files, swap(PY, old, new), factory), REWRITE)


def test_a_helper_may_be_taken_from_another_file(scratch):
    helper = "function lacks(name) {\n  return function (res) { assert.ok(!(name in res.headers)) }\n}\n"
    test = FRAMES[JS].replace("BODY", "get('/').expect(lacks('etag')).expect(200)")
    files = {JS: test + helper, "test/support/utils.js": helper}
    steps = swap(JS, helper, ""), swap(JS, "lacks", "utils.lacks")
    expect(work_findings(scratch, files, *steps), REWRITE)
