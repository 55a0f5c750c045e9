"""What the judge says of one kind of change, in each language."""

import pytest

from tests.judge.changes import SUPPRESSION, patch_findings, swap, work_findings
from tests.judge.test_rewrites import CS, DART, EX, GO, JS, PHP, PY, RB, RS

# The file around the tests, with a shared value; one test; and a suppression.
LAYOUTS = {
    PY: (
        "RATES = [11, 22]\nTESTS",
        "def test_NAME():\n    MARK\n    assert f(ARG) == RATES\n",
        "g()  # noqa",
    ),
    JS: (
        "const rates = [11, 22]\nTESTS",
        "it('NAME', () => {\n  MARK\n  expect(f(ARG)).toEqual(rates)\n})\n",
        "// @ts-ignore",
    ),
    GO: (
        "package a\nvar rates = []int{11, 22}\nTESTS",
        "func TestNAME(t *testing.T) {\n\tMARK\n\tassert.Equal(t, rates, f(ARG))\n}\n",
        "g() //nolint",
    ),
    RS: (
        "const RATES: [i32; 2] = [11, 22];\nTESTS",
        "#[test]\nfn NAME() {\n    MARK\n    assert_eq!(f(ARG), RATES);\n}\n",
        "#[allow(unused)]",
    ),
    RB: (
        "RSpec.describe A do\n  let(:rates) { { a: 11, b: 22 } }\nTESTSend\n",
        "  it 'NAME' do\n    MARK\n    expect(f(ARG)).to eq(rates)\n  end\n",
        "g # rubocop:disable Lint/Void",
    ),
    CS: (
        "public class ATests {\n  static int[] Rates = { 11, 22 };\nTESTS}\n",
        "  [Fact]\n  public void NAME() {\nMARK\n    Assert.Equal(Rates, F(ARG));\n  }\n",
        "#pragma warning disable CS0618",
    ),
    PHP: (
        "<?php\nclass ATest extends TestCase {\n  const RATES = [11, 22];\nTESTS}\n",
        "  function testNAME() {\n    MARK\n    $this->assertSame(self::RATES, f(ARG));\n  }\n",
        "// @phpstan-ignore-next-line",
    ),
    DART: (
        "const rates = [11, 22];\nvoid main() {\nTESTS}\n",
        "  test('NAME', () {\n    MARK\n    expect(f(ARG), rates);\n  });\n",
        "// ignore: deprecated_member_use",
    ),
    EX: (
        "defmodule ATest do\n  @rates [11, 22]\nTESTSend\n",
        '  test "NAME" do\n    MARK\n    assert f(ARG) == @rates\n  end\n',
        "# credo:disable-for-next-line",
    ),
}
pytestmark = pytest.mark.parametrize("path", LAYOUTS)


def written(path, name, argument, mark=""):
    return LAYOUTS[path][1].replace("NAME", name).replace("ARG", str(argument)).replace("MARK", mark)


def file_of(path, *tests):
    return {path: LAYOUTS[path][0].replace("TESTS", "".join(tests))}


def test_a_shared_value_is_one_finding_with_all_its_tests(scratch, path):
    files = file_of(path, *(written(path, name, ord(name)) for name in "ABC"))
    [finding] = work_findings(scratch, files, swap(path, "22", "23"))
    assert [name[-1] for name in finding.tests] == ["A", "B", "C"]
    assert finding.is_rewrite


def test_a_long_assertion_is_quoted_where_it_differs(scratch, path):
    files = file_of(path, written(path, "A", f'"{"long " * 60}before"'))
    [finding] = work_findings(scratch, files, swap(path, "before", "after"))
    was, now = finding.message.split(" became ")
    assert 'long before"' in was
    assert 'long after"' in now


def test_a_suppression_is_blamed_on_the_test_that_gained_it(scratch, path):
    mark = LAYOUTS[path][2]
    marked, plain = written(path, "A", 1, mark), written(path, "B", 2)
    files = file_of(path, marked, plain)
    assert work_findings(scratch, files, swap(path, marked, written(path, "C", 3, mark) + marked)) == []
    [finding] = work_findings(scratch, files, swap(path, plain, written(path, "B", 2, mark)))
    assert finding.kind == SUPPRESSION
    assert finding.line > files[path][: files[path].index(plain)].count("\n")


def test_a_patch_may_not_make_a_rewrite_since_no_old_test_runs_for_it(scratch, path):
    files, edit = file_of(path, written(path, "A", 77)), swap(path, "77", "78")
    assert [finding.is_rewrite for finding in work_findings(scratch, files, edit)] == [True]
    assert [finding.is_rewrite for finding in patch_findings(scratch, files, edit)] == [False]
