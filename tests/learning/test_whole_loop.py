"""The loop on real Go projects, each step in a process of its own."""

import json
import subprocess

import pytest

from tests.support.toolchains import require_program
from tests.support.workspace import Scratch

SOURCE = """
package {0}

type Book struct{{ entries map[string]int }}

func NewBook() *Book {{
	return &Book{{}}
}}

func (b *Book) Put(key string, amount int) {{
	b.entries[key] = amount
}}
"""
TEST = """
package {0}

import "testing"

func Test{1}(t *testing.T) {{
	NewBook().Put("a", 1)
}}
"""
LESSON = {
    "title": "Initialise maps in the constructor",
    "problem": "A write panics with: assignment to entry in nil map",
    "solution": "Create the map with `make(map[K]V)` where the struct is built.",
}
FOLLOWING = ("&Book{}", "&Book{entries: make(map[string]int)}")
UNRELATED = ("b.entries[key] = amount", "_, _ = key, amount")


def add_bug(scratch, name):
    files = {f"{name}/book.go": SOURCE.format(name), f"{name}/book_test.go": TEST.format(name, name.title())}
    scratch.write(files | {"go.mod": "module example.test/shop\n\ngo 1.21\n"})
    red = scratch.cli("qa")
    assert red.code == 2, red.stdout + red.stderr
    return [lesson["id"] for lesson in red.json["learning"]["suggestions"]]


def fix(scratch, name, edit):
    scratch.replace(f"{name}/book.go", *edit)
    green = scratch.cli("qa").json
    [episode] = green["learning"]["resolved"]
    assert any(episode["id"] in action for action in green["nextActions"])
    return episode


@pytest.mark.toolchain
def test_from_a_red_test_to_a_suggestion_in_another_project(scratch):
    require_program("go")
    assert add_bug(scratch, "orders") == []
    episode = fix(scratch, "orders", FOLLOWING)
    [failure] = episode["failures"]
    assert (failure["file"], failure["line"]) == ("orders/book.go", 10)
    assert failure["testName"].endswith("::TestOrders")
    assert episode["runsToResolve"] == 1
    assert episode["changedFiles"] == ["orders/book.go"]
    arguments = json.dumps(LESSON | {"episodeId": episode["id"]})
    lesson_id = scratch.cli("call", "record_lesson", arguments).json["lesson"]["id"]

    for name, edit in (("stock", FOLLOWING), ("users", FOLLOWING), ("taxes", UNRELATED)):
        assert add_bug(scratch, name) == [lesson_id]
        assert fix(scratch, name, edit)["creditedLessonIds"] == [lesson_id] * (edit == FOLLOWING)
    assert scratch.cli("export-skills").json["exported"] == []
    assert add_bug(scratch, "carts") == [lesson_id]
    assert fix(scratch, "carts", FOLLOWING)["creditedLessonIds"] == [lesson_id]
    [match] = scratch.cli("lessons", "nil", "map", "--stack", "go").json["matches"]
    assert match["stats"] == {"retrieved": 4, "helped": 3, "notHelped": 0}

    [skill] = scratch.cli("export-skills").json["exported"]
    subprocess.run(["agentskills", "validate", (scratch.root / skill["file"]).parent], check=True)
    assert len(scratch.cli("share-lessons").json["shared"]) == 1
    (second := scratch.root.with_name("second")).mkdir()
    assert add_bug(Scratch(second), "ledger") == [f"library:{lesson_id}"]
