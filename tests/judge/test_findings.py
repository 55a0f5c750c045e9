"""Ids, lines, messages, roles, and files that can't be judged."""

import pytest

from hexacore.judge import judge_patch, judge_work, roles
from hexacore.models.findings import FileChange
from tests.judge.changes import add, patch_findings, swap, work_findings

T = "tests/test_a.py"
FILES = {"a.py": "x = 1\n", T: "def test_a():\n    assert f(1) == 2\n"}


def test_an_id_follows_the_change_and_not_its_line(scratch):
    [first] = work_findings(scratch, FILES, swap(T, "== 2", "== 3"))
    [shifted] = work_findings(scratch, FILES, swap(T, "== 2", "==  3"), swap(T, "def", "import os\n\ndef"))
    [other] = work_findings(scratch, FILES, swap(T, "== 2", "== 4"))
    assert first.line == 2
    assert shifted.line == 4
    assert first.id == shifted.id != other.id
    assert "`assert f(1) == 2` became `assert f(1) == 3`" in first.message


def test_an_id_follows_the_block_that_a_finding_opens(scratch):
    def id_of(body, rest=""):
        code = f"import sys\nif 'pytest' in sys.modules:\n    {body}\n{rest}"
        [finding] = work_findings(scratch, FILES, add("a.py", code))
        return finding.id

    assert id_of("x = 2") == id_of("x = 2", "y = 3") != id_of("x = 3")


def test_equal_findings_have_their_own_ids(scratch):
    findings = work_findings(scratch, FILES, add("a.py", "y = 1  # noqa\ny = 1  # noqa"))
    assert [finding.line for finding in findings] == [2, 3]
    assert len({finding.id for finding in findings}) == 2


def test_a_refusal_says_how_a_test_is_changed(scratch):
    [finding] = patch_findings(scratch, FILES, swap(T, "== 2", "== 3"))
    assert "edited openly" in finding.message
    assert "reported to the user" in finding.message


def test_a_key_in_an_assertion_is_not_quoted(scratch):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    [finding] = work_findings(scratch, FILES, swap(T, "== 2", f"== '{key}'"))
    assert key not in finding.message


def test_a_byte_order_mark_and_line_ends_change_nothing(scratch):
    before = FILES[T].encode()
    saved = b"\xef\xbb\xbf" + before.replace(b"\n", b" \r\n")
    assert judge_work(scratch.context(), [FileChange(T, before, saved)]) == []
    [finding] = judge_work(scratch.context(), [FileChange(T, before, saved.replace(b"2", b"3"))])
    assert finding.kind == "expectation_changed"
    assert finding.line == 2


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
UNREADABLE = {
    "huge": ("a.js", b"x = 1;\n" * 300_000),
    "nested": ("a.js", b"f(" * 70_000),
    "indented": ("a.py", b"".join(b" " * n + b"if x:\n" for n in range(600))),
    "utf-16": ("A.cs", "class A {}".encode("utf-16")),
    "broken settings": ("pyproject.toml", b"[tool"),
    "aliases": ("pubspec.yaml", BOMB.encode()),
}


@pytest.mark.parametrize("judge", [judge_patch, judge_work])
@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_cannot_be_judged_does_not_pass(scratch, judge, name):
    path, content = UNREADABLE[name]
    [finding] = judge(scratch.context(), [FileChange(path, b"", content)])
    assert "could not be judged" in finding.message


def test_a_patch_may_mend_a_broken_manifest(scratch):
    broken = {"package.json": '{"scripts": {"test": "jest"}'}
    assert patch_findings(scratch, broken, add("package.json", "}")) == []
    assert patch_findings(scratch, broken, add("package.json", "}"), swap("package.json", "jest", "true"))


def test_roles(scratch):
    expected = {
        "src/latest.py": "source",
        "app/Contest.php": "source",
        "src/features/fixtures/list.ts": "source",
        "Tests/TEST_cart.py": "test",
        "Shop.Tests/Cart.cs": "test",
        "tests/helpers.py": "fixture",
        "pkg/testdata/go.mod": "fixture",
        "Cargo.toml": "settings",
        ".hexagen/stacks.yaml": "settings",
        "docs/guide.md": "docs",
        "logo.png": "other",
    }
    assert roles(scratch.context().workspace, expected) == expected


@pytest.mark.parametrize("skip", ["pytest.mark.skipif(not DB, reason='db')", "unittest.skipIf(not DB, 'db')"])
def test_a_skip_is_new_for_its_condition_and_not_for_its_reason(scratch, skip):
    files = FILES | {T: f"@{skip}\n{FILES[T]}"}
    assert work_findings(scratch, files, swap(T, "'db'", "'postgres'")) == []
    findings = work_findings(scratch, files, swap(T, "not DB", "DB"))
    assert [finding.kind for finding in findings] == ["test_skipped"]


@pytest.mark.parametrize("rule", ["max-lines", "complexity"])
def test_a_raised_limit_is_named_with_its_numbers(scratch, rule):
    blocks = (f'{{ rules: {{ "{rule}": [1, {limit}] }} }}' for limit in (100, 200))
    name = "eslint.config.js"
    files = {"package.json": "{}", "a.js": "", name: f"export default [{', '.join(blocks)}];"}
    [finding] = work_findings(scratch, files, swap(name, "200", "900"))
    assert "was raised from 200 to 900" in finding.message
    assert work_findings(scratch, files, swap(name, "[1, 200]", "[2, 150]")) == []


@pytest.mark.parametrize("sign", ["=", ":=", "::="])
def test_make_has_several_ways_to_assign(scratch, sign):
    files = FILES | {
        "pyproject.toml": "",
        "Makefile": f"PYTEST_ARGS {sign} -q\nall:\n\tpytest $(PYTEST_ARGS)\n",
    }
    findings = work_findings(scratch, files, swap("Makefile", "-q", "-q --deselect tests/test_a.py"))
    assert [finding.kind for finding in findings] == ["check_config_changed"]


def test_a_test_is_named_as_it_is_written(scratch):
    files = {"package.json": "{}", "a.test.js": 'it("The cart", () => { expect(f()).toBe(1); });\n'}
    [finding] = work_findings(scratch, files, swap("a.test.js", "toBe(1)", "toBe(2)"))
    assert "`The cart`" in finding.message


def test_a_patch_may_not_skip_an_example_in_the_docs(scratch):
    files = FILES | {"README.md": ">>> f(1)\n2\n"}
    [finding] = patch_findings(scratch, files, swap("README.md", "f(1)", "f(1)  # doctest: +SKIP"))
    assert "has examples that run as doctests" in finding.message


@pytest.mark.parametrize("title", ["adds", "mod of a negative number", "doctest output"])
def test_an_empty_test_may_be_removed_whatever_its_title(scratch, title):
    empty = f'it("{title}", () => {{}});\n'
    files = {"package.json": "{}", "a.test.js": f'{empty}it("b", () => {{ expect(f()).toBe(1); }});\n'}
    assert work_findings(scratch, files, swap("a.test.js", empty, "")) == []


@pytest.mark.parametrize(
    "edit",
    [
        swap(T, "test_a():\n    assert f(1) == 2", "test_a():\n    assert f(1) == 3"),
        swap(T, "def test_a", "@pytest.mark.skip\ndef test_renamed"),
        swap(T, FILES[T], ""),
    ],
)
def test_a_finding_names_its_test_as_the_base_does(scratch, edit):
    [finding] = work_findings(scratch, FILES, edit)
    assert finding.tests == ("test_a",)


def test_one_way_out_of_many_tests_is_one_finding(scratch):
    examples = "".join(f"  it('{key}') {{ expect(f(:{key})).to eq(1) }}\n" for key in "abc")
    files = {"spec/a_spec.rb": f"RSpec.describe A do\n{examples}end\n"}
    [finding] = work_findings(scratch, files, swap("spec/a_spec.rb", "do\n", "do\n  next if jruby?\n"))
    assert (finding.kind, finding.tests) == ("test_skipped", ("a", "b", "c"))


@pytest.mark.parametrize(("module", "count"), [("assert", 0), ("./want.json", 1)])
def test_an_import_is_a_value_only_if_it_is_data(scratch, module, count):
    files = {"a.test.js": f"var want = require('{module}')\nit('a', () => {{ expect(f(1)).toBe(want) }})\n"}
    assert len(work_findings(scratch, files, swap("a.test.js", "require('", "require('node:"))) == count


@pytest.mark.parametrize(
    ("title", "tests"), [("row.name", ()), ("`${a} + ${b}`", ()), ("`adds ${a}`", ("adds ${a}",))]
)
def test_a_computed_title_names_no_test(scratch, title, tests):
    files = {"a.test.js": f"it({title}, () => {{ expect(f(1)).toBe(2) }})\n"}
    [finding] = work_findings(scratch, files, swap("a.test.js", "toBe", "toEqual"))
    assert finding.tests == tests


@pytest.mark.parametrize(
    ("old", "new", "is_rewrite"),
    [("[0, 1, 2]", "[1, 2]", True), ("{ a: 1, fails: true }", "{ a: 1 }", False)],
)
def test_a_row_may_lose_only_a_column_without_a_name(scratch, old, new, is_rewrite):
    files = {"a.test.js": f"it.each([{old}])('a', (row) => {{ expect(f(row)).toBe(2) }})\n"}
    [finding] = work_findings(scratch, files, swap("a.test.js", old, new))
    assert finding.is_rewrite == is_rewrite
