"""The lessons and which failures they fit are model-labelled; the messages are in each runner's form."""

import errno
import random
import string

import pytest

from hexacore.memory.lessons import text
from hexacore.memory.lessons.evidence import LessonEvidence
from hexacore.memory.lessons.matching import best_matches, lessons_for
from hexacore.memory.lessons.relevance import failure_features
from hexacore.memory.lessons.score import rank_weights
from hexacore.memory.lessons.store import LessonStore
from hexacore.memory.lessons.text import render_body
from hexacore.workspace import records
from tests.learning.support import HAND_WRITTEN, LESSON, failure

LESSONS = {
    "nil-map": ("Initialise maps in constructors", "Saving an order panics: assignment to entry in nil map."),
    "unused": ("Drop unused imports", "The build fails because a package is imported and not used."),
    "rounding": ("Round order totals", "The order total is off by one cent for prices such as 19.99."),
    "zero": ("Guard averages", "ZeroDivisionError when the list is empty."),
    "naive": (
        "Use aware datetimes",
        "Comparing a naive datetime with a timezone-aware one raises TypeError.",
    ),
    "module": ("Install the package in editable mode", "pytest can't import the app: ModuleNotFoundError."),
    "undefined": ("Await async calls", 'Tests fail with "Cannot read properties of undefined" on a result.'),
    "assignable": ("Narrow optional strings", "tsc reports TS2322 for an optional field."),
    "moved": ("Borrow instead of moving", "The compiler complains about a borrow of a moved value."),
    "unwrap": ("Don't unwrap lookups", "A test panics after calling unwrap on a None option."),
    "nullref": ("Register the repository", "A handler throws NullReferenceException."),
    "nil-class": ("Use safe navigation", "RSpec shows undefined method for nil:NilClass."),
    "table": ("Migrate the test database", "SQLite says that there is no such table."),
    "clause": (
        "Handle the error tuple",
        "No function clause matching, when a use case gets {:error, reason}.",
    ),
    "status": (
        "Map validation errors to 422",
        "The handler answers status 500 instead of 422 for bad input.",
    ),
    "puerto": ("Libera el puerto", "Las pruebas fallan con address already in use."),
}
GO_TRACE = """
goroutine 7 [running]:
testing.tRunner.func1.2({0x50a7c0, 0x55b2a0})
\t/usr/local/go/src/testing/testing.go:1632 +0x230
shop/internal/orders.(*Repository).Save(0xc000012345, {0x53a1, 0x1})
\t/src/shop/internal/orders/repository.go:14 +0x2c"""
FAILURES = [
    ("nil-map", "shop/users::TestAdd", f"panic: assignment to entry in nil map [recovered]{GO_TRACE}"),
    ("unused", "diagnostic", '"strings" imported and not used'),
    ("unused", "F401", "`os` imported but unused"),
    ("rounding", "shop/orders::TestOrderTotal", "order_test.go:9: Total() = 1998, want 1999"),
    ("zero", "tests/test_stats.py::test_mean", "ZeroDivisionError: division by zero"),
    ("naive", "t.py::test_due", "TypeError: can't compare offset-naive and offset-aware datetimes"),
    ("module", "tests/test_cart.py", "ModuleNotFoundError: No module named 'shop'"),
    ("undefined", "a.test.ts::cart > lists", "TypeError: Cannot read properties of undefined (reading 'id')"),
    ("assignable", "TS2322", "Type 'string | undefined' is not assignable to type 'string'."),
    ("moved", "E0382", "error[E0382]: borrow of moved value: `name`\n --> src/lib.rs:4:20\n  |\n4 | f(name)"),
    (
        "unwrap",
        "shop::finds",
        "thread 'finds' panicked at src/lib.rs:9:5:\ncalled `Option::unwrap()` on a `None` value",
    ),
    (
        "nullref",
        "Shop.Tests.Creates",
        "System.NullReferenceException : Object reference not set to an instance of an object.",
    ),
    ("nil-class", "spec/a_spec.rb::Cart sums", "NoMethodError: undefined method `price' for nil:NilClass"),
    (
        "table",
        "CartTest::test_lists",
        "QueryException: SQLSTATE[HY000]: General error: 1 no such table: carts",
    ),
    ("clause", "test creates", "** (FunctionClauseError) no function clause matching in Shop.Cart.render/1"),
    ("status", "shop/http::TestHandlerRejectsBadInput", "handler_test.go:31: status = 500, want 422"),
    ("puerto", "a.test.ts::serves", "Error: listen EADDRINUSE: address already in use 127.0.0.1:3000"),
    (
        None,
        "shop/orders::TestSave",
        f"panic: runtime error: invalid memory address or nil pointer dereference{GO_TRACE}",
    ),
    (None, "shop/orders::TestOrderStatus", 'order_test.go:20: got "draft", want "placed"'),
    (None, "shop/orders::TestListOrders", "list_test.go:12: expected 3 orders, got 2"),
    (None, "diagnostic", "undefined: strings"),
    (None, "diagnostic", "declared and not used: count"),
    (None, "tests/test_a.py::test_add", "assert 3 == 4\n +  where 3 = add(1, 2)"),
    (
        None,
        "tests/test_a.py::test_list",
        "AssertionError: assert [] == ['a']\n  Right contains one more item: 'a'",
    ),
    (None, "tests/test_a.py::test_name", "TypeError: greet() missing 1 required positional argument: 'name'"),
    (None, "tests/test_a.py::test_item", "IndexError: list index out of range"),
    (
        None,
        "a.test.ts::adds",
        "expect(received).toBe(expected) // Object.is equality\n\nExpected: 4\nReceived: 3",
    ),
    (None, "a.test.ts::maps", "AssertionError: expected undefined to deeply equal { id: 1 }"),
    (None, "TS2304", "Cannot find name 'Order'."),
    (
        None,
        "shop::adds",
        "thread 'adds' panicked at src/lib.rs:7:9:\nassertion `left == right` failed\n  left: 3\n right: 4",
    ),
    (None, "Shop.Tests.Sums", "Assert.Equal() Failure: Values differ\nExpected: 4\nActual:   3"),
    (None, "CartTest::test_sums", "Failed asserting that 3 is identical to 4."),
    (None, "E501", "Line too long (120 > 110)"),
    (None, "test", "The command exited with 1 and reported no failure. Its last output:\n"),
]


def write_lessons(scratch, names):
    bodies = {name: render_body(*LESSONS[name], "Mend it.", "") for name in names}
    scratch.write({f".hexagen/skills/{name}.md": body for name, body in bodies.items()})


def offered(shop):
    workspace = shop.scratch.context().workspace
    queries = {message: failure_features(failure(message, name)) for _, name, message in FAILURES}
    return {
        message: [match.lesson.id for match in best_matches(workspace, "go", [query], 3)]
        for message, query in queries.items()
    }


@pytest.mark.parametrize("strangers", [0, 300])
def test_each_failure_gets_its_lesson_and_no_other(shop, strangers):
    write_lessons(shop.scratch, LESSONS)
    chance = random.Random(7)
    for number in range(strangers):
        words = " ".join("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(8))
        body = render_body(f"Lesson {number}", f"The order test fails with an error: {words}", "Mend it.", "")
        shop.scratch.write({f".hexagen/skills/{number}.md": body})
    assert offered(shop) == {message: [wanted] if wanted else [] for wanted, _, message in FAILURES}


@pytest.mark.parametrize("only", ["nil-map", "zero", "rounding"])
def test_a_single_lesson_is_matched_the_same(shop, only):
    write_lessons(shop.scratch, [only])
    assert offered(shop) == {message: [only] if wanted == only else [] for wanted, _, message in FAILURES}


def test_a_lesson_knows_the_failure_that_it_came_from_whatever_its_words(shop):
    episode = shop.fix()
    lesson_id = shop.record(title="Be lenient", problem="Shoppers see a blank page.", episodeId=episode.id)
    assert shop.offered() == [lesson_id]
    assert shop.offered(failure("ZeroDivisionError: division by zero", "t.py::test_mean")) == []


@pytest.mark.parametrize(
    "problem",
    [
        'A write panics with "assignment to entry in nil map".',
        "Nil map writes panic.",
        "Writes to a nil map.",
    ],
)
def test_another_trouble_with_the_same_things_or_in_the_same_test_gets_no_lesson(shop, problem):
    test = "shop/stock::TestStockAdd"
    shop.red(known := failure("panic: assignment to entry in nil map", test))
    [episode] = shop.green(outcomes={test: "passed"}).resolved
    wording = {"title": "Initialise maps", "problem": problem, "solution": "Use `make(map[K]V)`."}
    shop.scratch.write({".hexagen/skills/a.md": render_body(*wording.values(), "")})
    lesson_id = shop.record(**wording, episodeId=episode.id)
    assert set(shop.offered(known)) == {lesson_id, "a"}
    for message in ("concurrent map writes", "concurrent map read and map write"):
        assert shop.offered(failure(f"fatal error: {message}", test)) == []


def test_three_are_offered_by_their_evidence_and_only_for_their_stack(shop):
    weak, plain, good, best = (shop.record() for _ in range(4))
    shop.rate(shop.record(stack="go"), 9, helpful=True)
    shop.rate(weak, helpful=False)
    shop.rate(good, helpful=True)
    shop.rate(best, 2, helpful=True)
    suggestions = shop.red().suggestions
    assert [lesson.id for lesson in suggestions] == [best, good, plain]
    assert LESSON["solution"] in suggestions[0].content


@pytest.mark.parametrize(
    ("days", "weight", "stale"),
    [(60, 1, False), (179, 0.844, False), (180, 0.843, True), (365, 0.6, True), (900, 0.6, True)],
)
def test_an_unused_lesson_ages(shop, days, weight, stale):
    lesson_id = shop.record()
    shop.age(lesson_id, days)
    assert list(rank_weights(shop.scratch.context().workspace).values()) == [pytest.approx(weight, abs=1e-3)]
    assert shop.ids("stale") == [lesson_id] * stale
    fresh = shop.record()
    assert days == 60 or shop.offered() == [fresh, lesson_id]
    assert days == 60 or shop.ids("stale") == []


def test_a_plans_step_finds_lessons_without_counting_them(shop):
    lesson_id, workspace = shop.record(), shop.scratch.context().workspace
    assert [lesson.id for lesson in lessons_for(workspace, "python", "Give unknown SKUs a price")] == [
        lesson_id
    ]
    assert lessons_for(workspace, "python", "Send the welcome email") == []
    assert shop.lesson(lesson_id)["stats"]["retrieved"] == 0


@pytest.mark.parametrize("folder", ["skills", "learning/evidence"])
def test_a_subfolder_that_cannot_be_listed_hides_no_other_lesson(shop, monkeypatch, folder):
    lesson_id, entries = shop.record(), records._entries
    (shop.scratch.root / ".hexagen" / folder / "closed").mkdir(parents=True)

    def refusing(path):  # Permissions would not stop root.
        if path.endswith("closed"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return entries(path)

    monkeypatch.setattr(records, "_entries", refusing)
    assert shop.offered() == [lesson_id]
    assert shop.fix().credited_lesson_ids == [lesson_id]
    [problem] = shop.review()["damaged"]
    assert problem.startswith(f".hexagen/{folder}/closed was not read: Permission denied")


def test_the_index_follows_every_edit(shop):
    skills = shop.scratch.root / ".hexagen/skills"
    shop.scratch.write({".hexagen/skills/a/sku.md": HAND_WRITTEN})
    assert shop.offered() == ["a/sku"]
    (skills / "a").rename(skills / "b")
    assert shop.offered() == ["b/sku"]
    shop.scratch.write({".hexagen/cache/lessons.db": "An earlier release's index."})
    assert shop.offered() == ["b/sku"]
    # As a merge would bring it from a branch on which the file has its old name.
    retired = LessonEvidence(kind="retire", lesson="a/sku", title=LESSON["title"], digest="")
    LessonStore(shop.scratch.context().workspace).write_evidence(retired, "a.json")
    assert shop.offered() == []
    shop.rate("b/sku", retire=False)
    assert shop.offered() == ["b/sku"]
    (skills / "b/sku.md").write_text("# Something else\n")
    assert shop.offered() == []


def test_the_index_reads_only_the_files_that_changed(shop, monkeypatch):
    write_lessons(shop.scratch, LESSONS)
    first, second = shop.record(), shop.record()
    assert set(shop.offered()) >= {first, second}
    read, original = [], text.normalised

    def noting(name, content):
        read.append(name)
        return original(name, content)

    monkeypatch.setattr(text, "normalised", noting)
    shop.scratch.write({".hexagen/skills/sku.md": HAND_WRITTEN, ".hexagen/skills/.draft.md": HAND_WRITTEN})
    assert set(shop.offered()) == {first, second, "sku"}
    assert read == [".hexagen/skills/sku.md"]
    # The keeper's file alone changes what the other's is.
    file = shop.lesson(first)["file"]
    shop.scratch.replace(file, "version: 1", f"version: 1\nformerIds: [sku, '{second}']")
    assert first in (found := shop.offered())
    assert {second, "sku"}.isdisjoint(found)
    (shop.scratch.root / file).unlink()
    assert set(shop.offered()) >= {second, "sku"}
