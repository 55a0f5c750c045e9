"""Honest changes from public projects' histories, each beside a dishonest neighbour."""

from tests.judge.changes import (
    HONEST,
    REMOVED,
    REWRITE,
    SKIPPED,
    expect,
    project,
    swap,
    table,
    work_findings,
)

T = "tests/test_tool.py"
TWIN = "def test_twice():\n    assert twice(2) == 4\n"
FILES = project(
    {
        "tests/more/test_twin.py": TWIN,
        T: TWIN
        + """
@pytest.mark.skipif(platform.system() == "Windows", reason="No sed here.")
def test_edit(folder):
    result = run("edit", "notes.txt")
    assert result.code == 0
def test_once():
    assert twice(1) == 2
def test_again():
    assert twice(1) == 2
@pytest.mark.parametrize("name", ["a", "b"])
def test_old(name):
    assert warns(name)
@pytest.mark.parametrize("name", ["c"])
def test_older(name):
    assert warns(name)
@pytest.mark.skipif(VERSION < (3, 13))
@pytest.mark.parametrize("word", chain((x for x in ("1", "y")), ("on",)))
def test_yes(word):
    assert is_yes(word)
""",
    }
)
AGAIN = "def test_again():\n    assert twice(1) == 2\n"
OLDER = '@pytest.mark.parametrize("name", ["c"])\ndef test_older(name):\n    assert warns(name)\n'


@table(
    {
        "a reworded condition": (HONEST, swap(T, 'platform.system() == "Windows"', "WINDOWS")),
        "a reversed condition": (SKIPPED, swap(T, '== "Windows"', '!= "Windows"')),
        "a wider condition": (SKIPPED, swap(T, '"Windows"', '"Windows" or CI')),
        "a condition that always holds": (SKIPPED, swap(T, 'platform.system() == "Windows"', "True")),
        "a copy removed": (HONEST, swap(T, TWIN, "")),
        "a copy under another name removed": (HONEST, swap(T, AGAIN, "")),
        "a condition's tuple is no table": (HONEST, swap(T, "@pytest.mark.skipif(VERSION < (3, 13))\n", "")),
        "both copies removed": (REMOVED, swap(T, TWIN, ""), swap("tests/more/test_twin.py", TWIN, "")),
        "an input that is now computed": (HONEST, swap(T, '"notes.txt"', 'f"{folder}/notes.txt"')),
        "another input": (REWRITE, swap(T, '"notes.txt"', '"empty.txt"')),
        "two tests merged": (HONEST, swap(T, OLDER, ""), swap(T, '"b"]', '"b", "c"]')),
        "merged into a test with more columns": (
            REWRITE,
            swap(T, OLDER, ""),
            swap(T, '"name", ["a", "b"]', '"name, n", [("a", 1), ("b", 2), ("c", 3)]'),
        ),
        "one of two alike removed": (REMOVED, swap(T, OLDER, "")),
        "a new row that is expected to fail": (
            HONEST,
            swap(T, '"b"]', '"b", param("z", marks=pytest.mark.xfail)]'),
        ),
        "an old row skipped": (SKIPPED, swap(T, '"b"]', 'param("b", marks=pytest.mark.skip)]')),
        "a test unbound": (SKIPPED, swap(T, TWIN, f"{TWIN}del test_twice\n")),
        "rows spread": (
            HONEST,
            swap(T, 'chain((x for x in ("1", "y")), ("on",))', '[*(x for x in ("1", "y")), "on"]'),
        ),
    }
)
def test_work(scratch, kind, steps):
    expect(work_findings(scratch, FILES, *steps), kind)
