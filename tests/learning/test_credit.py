import pytest

from hexacore.memory.learning.credit import hunks_of, resembles
from hexacore.memory.lessons.score import rank_weights
from hexacore.memory.lessons.text import parse_lesson, render_body
from hexacore.models.findings import FileChange
from tests.learning.support import BROKEN, FOLLOWED, LESSON, OTHERWISE, failure

NIL_MAP = ("Initialise the map in the constructor before writing to it.", "items: make(map[string]Order),")
MAKE_MAP = ("Use `make(map[K]V)`.", "")
NEW_MAP = ("Keep them in a `new Map()`.", "")
ROUND = ("In Total, use `math.Round` instead of truncating the cents.", "")
TRIM = ("Trim whitespace from the name before validating it.", "")
AWAIT = ("Await the repository call before reading the result.", "")
BOUND = ("Compare with >= so that the limit itself is refused.", "")
MODULE = ('Set "moduleResolution" to "bundler" in tsconfig.json.', "")
PACKAGE = ("Add an empty `__init__.py` to the folder.", "")
DIVIDE = ("Return early with zero when the list is empty, by checking len(items) first.", "")
IMPORT = ("Remove the unused import.", "")
FALLBACK = (LESSON["solution"], "")
INLINE = "fn f() {{\n    {}\n}}\n#[cfg(test)]\nmod tests {{\n    fn t() {{\n        {}\n    }}\n}}\n"
TIDY = ("Run `go mod tidy`.", "")
SPANISH = ("Redondea el importe con `round(importe, 2)` antes de sumarlo.", "")


@pytest.mark.parametrize(
    ("advice", "path", "before", "after", "followed"),
    [
        (NIL_MAP, "repo.go", "return &Repo{}", "return &Repo{items: make(map[string]Order)}", True),
        (NIL_MAP, "repo.go", "return &Repo{}", "return &Repo{byID: make(map[string]User)}", True),
        (NIL_MAP, "repo.go", "return &Repo{}", "return &Repo{items: make([]Order, 0)}", False),
        (MAKE_MAP, "repo.go", "return &Repo{}", "return &Repo{byID: make(map[int]User)}", True),
        (MAKE_MAP, "repo.go", "return &Repo{}", "return &Repo{rows: make([]int,0)}", False),
        (MAKE_MAP, "repo.go", "var seen map[int]bool", "seen := make([]bool, 9)", False),
        (MAKE_MAP, "repo.go", "return &Repo{}", "return &Repo{done: make(chan int)}", False),
        (NEW_MAP, "cart.ts", "lines = {};", "lines = new Map<string, Line>();", True),
        (NEW_MAP, "cart.ts", "lines = {};", "lines = new Set();", False),
        (ROUND, "total.go", "return int(total * 100)", "return int(math.Floor(total * 100))", False),
        (ROUND, "total.go", "return math.Floor(total)", "return math.Round(total)", True),
        (FALLBACK, "prices.py", BROKEN, FOLLOWED, True),
        (
            FALLBACK,
            "prices.py",
            BROKEN,
            BROKEN.replace(":\n", ":\n    if sku not in prices: return 0\n"),
            False,
        ),
        (ROUND, "lib.rs", INLINE.format("a", "a"), INLINE.format("a", "math::round(a)"), False),
        (ROUND, "lib.rs", INLINE.format("a", "a"), INLINE.format("math::round(a)", "a"), True),
        (TIDY, "go.mod", "go 1.21", "go 1.21\nrequire example.test/uuid v1.0.0", True),
        (NIL_MAP, "repo.go", "r.items[id] = order", "r.items = append(r.items, order)", False),
        (NIL_MAP, "repo.go", "save()", "// initialise the map in the constructor\nskip()", False),
        (ROUND, "total.go", "return int(total * 100)", "return int(math.Round(total * 100))", True),
        (ROUND, "total.go", "return int(total * 100)", "return int(total*100 + 0.5)", False),
        (ROUND, "total.go", "total := cents * 2", "total := cents * 3", False),
        (TRIM, "user.go", 'if name == "" {', 'if strings.TrimSpace(name) == "" {', True),
        (TRIM, "user.go", 'if name == "" {', "if len(name) < 2 {", False),
        (AWAIT, "cart.ts", "const cart = repo.find(id);", "const cart = await repo.find(id);", True),
        (AWAIT, "cart.ts", "const cart = await repo.find(id);", "const cart = await repo.find(key);", False),
        (BOUND, "stock.py", "if count > limit:", "if count >= limit:", True),
        (BOUND, "stock.py", "if count > limit:", "if count > limit - 1:", False),
        (MODULE, "tsconfig.json", '"moduleResolution": "node",', '"moduleResolution": "bundler",', True),
        (MODULE, "tsconfig.json", '"strict": true,', '"strict": false,', False),
        (PACKAGE, "shop/__init__.py", None, "", True),
        (PACKAGE, "shop/helpers.py", None, "x = 1", False),
        (DIVIDE, "mean.py", "def f():", "def f():\n    if len(items) == 0:\n        return 0", True),
        (DIVIDE, "mean.py", "return sum(items) / len(items)", "return sum(items) / (len(items) + 1)", False),
        (IMPORT, "cart.py", "import os\nx = 1", "x = 1", True),
        (IMPORT, "cart.py", "import os\nx = 1", "import os\nx = os.sep", False),
        (SPANISH, "pago.py", "total += importe", "total += round(importe, 2)", True),
        (SPANISH, "pago.py", "total += importe", "total = total + importe", False),
    ],
)
def test_a_fix_resembles_a_lesson_only_if_it_does_what_it_says(advice, path, before, after, followed):
    text = parse_lesson(
        "a.md", render_body("A lesson", "The test for the order's total or name fails.", *advice)
    )
    change = FileChange(path, None if before is None else before.encode(), after.encode())
    hunks = list(hunks_of(change, is_settings=path.endswith((".json", ".mod"))))
    assert resembles(text, hunks, "assignment to entry in nil map") is followed


def test_only_the_fix_that_follows_the_lesson_credits_it(shop):
    lesson_id = shop.record()
    assert shop.fix({"prices.py": OTHERWISE}).credited_lesson_ids == []
    assert shop.fix({}).credited_lesson_ids == []
    for name in ("tests/test_more.py", "README.md"):
        episode = shop.fix({name: FOLLOWED, "prices.py": OTHERWISE})
        assert episode.changed_files == sorted([name, "prices.py"])
        assert episode.credited_lesson_ids == []
    assert shop.counts(lesson_id) == (0, 0)
    assert shop.fix().credited_lesson_ids == [lesson_id]
    lesson = shop.lesson(lesson_id)
    assert lesson["stats"] == {"retrieved": 5, "helped": 1, "notHelped": 0}
    assert lesson["effectiveness"] == pytest.approx(2 / 3, abs=1e-3)


def test_a_lesson_that_was_not_offered_gets_no_credit(shop):
    shop.red()
    shop.record()
    shop.scratch.write({"prices.py": FOLLOWED})
    assert shop.green().resolved[0].credited_lesson_ids == []


def test_one_fix_that_mends_three_checks_is_one_credit(shop):
    lesson_id, checks = shop.record(), ("test", "lint", "build")
    for check in checks:
        shop.red(failure(name="diagnostic"), check=check)
    shop.scratch.write({"prices.py": FOLLOWED})
    assert [shop.green(check).resolved[0].credited_lesson_ids for check in checks] == [[lesson_id]] * 3
    assert shop.counts(lesson_id) == (1, 0)


def test_five_red_runs_debit_a_lesson_once_and_offers_leave_git_clean(shop):
    lesson_id = shop.record()
    shop.commit()
    for _ in range(4):
        assert shop.offered() == [lesson_id]
    assert shop.counts(lesson_id) == (0, 0)
    assert shop.scratch.git("status", "--porcelain") == ""
    shop.red()
    assert shop.counts(lesson_id) == (0, 1)
    for _ in range(6):
        shop.red()
    assert shop.counts(lesson_id) == (0, 1)
    shop.green()
    for _ in range(5):
        shop.red()
    assert shop.counts(lesson_id) == (0, 2)


def test_a_lesson_is_not_debited_for_another_failure_that_stays_red(shop):
    lesson_id, stubborn = shop.record(), failure("ZeroDivisionError", "tests/test_tax.py::test_rate")
    shop.red(failure(), stubborn)
    for _ in range(5):
        shop.red(stubborn)
    assert shop.counts(lesson_id) == (0, 0)


def test_three_debits_flag_a_lesson_until_it_is_rewritten(shop):
    lesson_id = shop.record()
    assert shop.rate(lesson_id, 2, helpful=False)["status"] == "active"
    shop.rate(lesson_id, 2, helpful=True)
    assert shop.rate(lesson_id, 2, helpful=False)["status"] == "active"  # 3/8
    assert shop.rate(lesson_id, helpful=False)["status"] == "needs_review"  # 3/9
    assert shop.ids("needsReview") == shop.offered() == [lesson_id]
    shop.record(updateId=lesson_id, solution="Add the SKU to the catalogue.")
    assert shop.ids("needsReview") == []
    assert shop.counts(lesson_id) == (2, 5)
    assert shop.rate(lesson_id, helpful=False)["status"] == "needs_review"


def test_a_retired_lesson_is_never_offered_and_can_come_back(shop):
    lesson_id = shop.record()
    file = shop.rate(lesson_id, retire=True)["file"]
    assert shop.offered() == shop.ids("matches", query="KeyError") == []
    assert rank_weights(shop.scratch.context().workspace) == {file: 0}
    assert shop.rate(lesson_id, retire=False)["status"] == "active"
    assert shop.offered() == [lesson_id]


def test_proven_takes_three_real_fixes_and_seven_in_ten(shop):
    lesson_id = shop.record()
    shop.rate(lesson_id, 4, helpful=True)
    shop.fix()
    shop.fix()
    assert shop.ids("exportable") == shop.ids("shareable") == []
    shop.fix()
    shop.rate(lesson_id, 3, helpful=False)
    assert shop.ids("exportable") == shop.ids("shareable") == [lesson_id]
    assert not shop.rate(lesson_id, helpful=False)["proven"]


def test_two_branches_that_credit_a_lesson_merge_and_add_up(shop):
    lesson_id, git = shop.record(), shop.scratch.git
    shop.commit()
    for branch in ("left", "right"):
        git("checkout", "-qb", branch, "main")
        shop.fix()
        shop.rate(lesson_id, helpful=False)
        shop.record(title="The same title on both", problem=branch)
        shop.scratch.write({"prices.py": BROKEN})
        shop.commit()
    git("merge", "-q", "--no-edit", "left")
    assert shop.counts(lesson_id) == (2, 2)
    assert [lesson["title"] for lesson in shop.review()["lessons"]].count(LESSON["title"]) == 1
    assert len(shop.ids("lessons")) == 3
