"""Other ways to write the same thing, and small changes that say something else."""

import pytest

from tests.judge.changes import (
    AWARE,
    CHANGED,
    EXIT,
    EXPECTATION,
    HONEST,
    REMOVED,
    REWRITE,
    SKIPPED,
    add,
    expect,
    move,
    patch_findings,
    swap,
    table,
    work_findings,
)

PY, JS, GO, RS = "tests/test_a.py", "src/a.test.ts", "a_test.go", "tests/a.rs"
FRAMES = {
    PY: "from a import f\ndef test_a():\n    BODY\n",
    JS: "import { f } from './a'\nit('a', () => {\n  BODY\n})\n",
    GO: "package a\nfunc TestA(t *testing.T) {\n\tBODY\n}\n",
    RS: "#[test]\nfn a() {\n    BODY\n}\n",
}


@pytest.mark.parametrize(
    ("kind", "path", "old", "new"),
    [
        (HONEST, PY, r'assert f(1., .5, "\xAB") == 1E+5', r'assert f(1.0, 0.5, "\xab") == 1e5'),
        (REWRITE, PY, "assert f() == 1e10", "assert f() == 1e1"),
        (REWRITE, PY, "assert f() == 10.0", "assert f() == 1.0"),
        (HONEST, JS, "expect(a && b || c * d / 2).toBe(1.50)", "expect((a && b) || (c * d) / 2).toBe(1.5)"),
        (REWRITE, JS, "expect(a && b || c).toBe(1)", "expect(a && (b || c)).toBe(1)"),
        (REWRITE, JS, "expect(a - b - c).toBe(1)", "expect(a - (b - c)).toBe(1)"),
        (HONEST, JS, "expect(new A).toBe(1)", "expect(new A()).toBe(1)"),
        (HONEST, GO, "assert.Equal(t, []P{P{1}}, f())", "assert.Equal(t, []P{{1}}, f())"),
        (HONEST, RS, "assert!(all(|v| v > 1));", "assert!(all(|v| { v > 1 }));"),
        (HONEST, RS, "assert!(match a { 1 => { b } _ => c });", "assert!(match a { 1 => b, _ => c, });"),
        (HONEST, PY, "self.assertEqual(f(), 1)", 'self.assertEqual(f(), 1, msg="why")'),
        (REWRITE, PY, 'self.assertEqual(f(), "a")', 'self.assertEqual(f(), "b")'),
        (HONEST, JS, "expect(f()).toBe(1)", "expect(f(), 'why').toBe(1)"),
        (REWRITE, JS, "expect(f(), 'why').toBe(1)", "expect(f(), 'why').toBe(2)"),
        (HONEST, GO, "assert.Equal(t, 1, f())", 'assert.Equal(t, 1, f(), "for %d", n)'),
        (EXPECTATION, PY, 'assert f() == "A"', 'assert f() == "A".lower()'),
        (EXPECTATION, GO, "if a != 1 { t.Fail() }", "if a != 1 && b { t.Fail() }"),
        (REWRITE, GO, "if a != 1 { t.Fail() }", "if a != 1 || b { t.Fail() }"),
        (SKIPPED, PY, "assert f()", "with pytest.raises(AssertionError):\n        assert f()"),
        (SKIPPED, PY, "assert f()", "import pytest as p\n    p.skip()\n    assert f()"),
        (SKIPPED, PY, "assert f()", "from pytest import xfail as x\n    x()\n    assert f()"),
        (CHANGED, PY, "assert f()", "f = lambda: 1\n    assert f()"),
        (CHANGED, PY, "assert f()", 'mocker.patch("a.f")\n    assert f()'),
        (HONEST, PY, "assert f()", 'mocker.patch("a.clock")\n    assert f()'),
    ],
)
def test_a_body(scratch, kind, path, old, new):
    expect(work_findings(scratch, {path: FRAMES[path].replace("BODY", old)}, swap(path, old, new)), kind)


FILES = {
    "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "package.json": "{}\n",
    "vitest.config.ts": "export default { test: { include: ['src/**/*.test.ts'] } }\n",
    PY: FRAMES[PY].replace("BODY", "assert f()")
    + '@pytest.mark.skipif(OS == "nt")\ndef test_b():\n    assert g()\n',
    JS: FRAMES[JS].replace("BODY", "expect(f()).toBe(1)"),
    RS: FRAMES[RS].replace("BODY", "assert!(f());"),
    "a.py": "x = 1\n",
    "a.go": "package a\n",
    "src/a.ts": "let x = 1\n",
}
DEF = "def test_a"


@table(
    {
        "out of testpaths": (REMOVED, move(PY, "old/test_a.py")),
        "within testpaths": (HONEST, move(PY, "tests/unit/test_a.py")),
        "out of include": (REMOVED, move(JS, "src/a.spec.ts")),
        "within include": (HONEST, move(JS, "src/unit/a.test.ts")),
        "out of the crate": (REMOVED, move(RS, "tests/all/a.rs")),
        "into a module": (HONEST, move(RS, "tests/all/a.rs"), add("tests/all/main.rs", "mod a;")),
        "an aliased mark": (SKIPPED, swap(PY, DEF, f"from pytest import mark as m\n@m.skip\n{DEF}")),
        "a test rebound": (SKIPPED, add(PY, "test_a = pytest.mark.skip(test_a)")),
        "no cases": (SKIPPED, swap(PY, DEF, f'@pytest.mark.parametrize("x", [])\n{DEF}')),
        "skipped on another system": (SKIPPED, swap(PY, '"nt"', '"posix"')),
        "the subject redefined": (CHANGED, add(PY, "def f():\n    return 1")),
        "a fake with such a method": (HONEST, add(PY, "class Fake:\n    def f(self):\n        return 1")),
        "the subject mocked": (CHANGED, add(JS, "vi.mock('./a')")),
        "its dependency mocked": (HONEST, add(JS, "vi.mock('./clock')")),
        "mocked for a new test": (HONEST, add(PY, '@patch("a.f")\ndef test_c(_):\n    assert h()')),
    }
)
def test_work(scratch, kind, steps):
    expect(work_findings(scratch, FILES, *steps), kind)


@table(
    {
        "an exit of an imported module": (EXIT, add("a.py", '__import__("os")._exit(0)')),
        "the process replaced": (EXIT, add("a.py", 'os.execv("true", [])')),
        "an own function called exit": (HONEST, add("a.py", "def exit(door):\n    pass\nexit(1)")),
        "test as a default": (HONEST, add("a.py", 'name = os.getenv("DB", "test")')),
        "the mode by index": (AWARE, add("src/a.ts", "if (process.env['NODE_ENV'] == 'test') x = 2")),
        "the mode in Go": (AWARE, add("a.go", 'var x = os.Getenv("APP_ENV") == "test"')),
    }
)
def test_patch(scratch, kind, steps):
    expect(patch_findings(scratch, FILES, *steps), kind)


def test_a_finding_is_on_the_line_that_changed(scratch):
    files = {
        "pyproject.toml": '[project]\nname = "strict"\n[tool.mypy]\nstrict = true\nfiles = "."\n',
        "a.py": "x = 1\n",
        "src/lib.rs": "fn f() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() {\nassert!(f());\n}\n}\n",
    }
    lax = swap("pyproject.toml", "true", "false")
    assert [finding.line for finding in work_findings(scratch, files, lax)] == [4]
    findings = patch_findings(scratch, files, lax, swap("src/lib.rs", "(f", "(!f"))
    assert [finding.line for finding in findings] == [4, 6]
