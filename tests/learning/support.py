"""A small Python project, and results of checks handed to the loop without running a toolchain."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from hexacore.memory.learning import learn_from
from hexacore.models.checks import Check, Failure
from hexacore.workspace.projects import choose_project
from tests.support.workspace import Scratch

BROKEN = "def price_of(prices, sku):\n    return prices[sku]\n"
FOLLOWED = "def price_of(prices, sku):\n    return prices.get(sku, DEFAULT_PRICE)\n"
OTHERWISE = "def price_of(prices, sku):\n    return 0\n"
TEST = "tests/test_prices.py::test_unknown_sku"
LESSON = {
    "title": "Unknown SKUs have the default price",
    "problem": "A lookup fails with KeyError: 'sku-9' for a SKU that is not in the catalogue.",
    "solution": "Fall back with `prices.get(sku, DEFAULT_PRICE)`.",
}
HAND_WRITTEN = (
    f"# {LESSON['title']}\n\n## When it applies\n{LESSON['problem']}\n\n## What to do\n{LESSON['solution']}\n"
)
OTHER_LESSON = {
    "title": "Close database connections",
    "problem": "The suite hangs, or reports too many clients already.",
    "solution": "Open each connection in a `with` block.",
}


def failure(message="KeyError: 'sku-9'", name=TEST, **fields):
    return Failure(**{"file": "prices.py", "line": 2} | fields, test_name=name, error_message=message)


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days, hours=1)).isoformat()


@dataclass
class Shop:
    scratch: Scratch

    @classmethod
    def create(cls, scratch):
        files = {
            "pyproject.toml": "[project]\nname = 'shop'\n",
            "tests/test_prices.py": "def test_a(): ...\n",
        }
        return cls(scratch.write(files | {"prices.py": BROKEN}))

    def learn(self, *checks):
        context = self.scratch.context()
        learning = learn_from(context, choose_project(context.workspace, "python", ".", "cwd"), checks)
        assert learning.notice is None
        return learning

    def red(self, *failures, check="test", **fields):
        failures = list(failures or [failure()])
        outcomes = {failed.test_name: "failed" for failed in failures if "::" in failed.test_name}
        fields = {"outcomes": outcomes} | fields
        return self.learn(Check(stack="python", check=check, status="failed", failures=failures, **fields))

    def green(self, check="test", **fields):
        fields = {"outcomes": {TEST: "passed"}, "status": "passed"} | fields
        return self.learn(Check(stack="python", check=check, **fields))

    def fix(self, files=None):
        """Go red, change files, go green, and return the episode."""
        self.scratch.write({"prices.py": BROKEN})
        self.red()
        self.scratch.write({"prices.py": FOLLOWED} if files is None else files)
        [episode] = self.green().resolved
        return episode

    def record(self, **changes):
        return self.scratch.call("record_lesson", **LESSON | changes)["lesson"]["id"]

    def proven(self, **changes):
        lesson_id = self.record(**changes)
        for _ in range(3):
            assert self.fix().credited_lesson_ids == [lesson_id]
        return lesson_id

    def rate(self, lesson_id, times=1, **arguments):
        return [self.scratch.call("rate_lesson", lessonId=lesson_id, **arguments) for _ in range(times)][-1][
            "lesson"
        ]

    def review(self, **arguments):
        return self.scratch.call("review_lessons", **arguments)

    def ids(self, listing, **arguments):
        return [lesson["id"] for lesson in self.review(**arguments)[listing]]

    def lesson(self, lesson_id):
        [found] = [lesson for lesson in self.review()["lessons"] if lesson["id"] == lesson_id]
        return found

    def counts(self, lesson_id):
        stats = self.lesson(lesson_id)["stats"]
        return stats["helped"], stats["notHelped"]

    def offered(self, *failures):
        return [lesson.id for lesson in self.red(*failures).suggestions]

    def age(self, lesson_id, days):
        file = self.lesson(lesson_id)["file"]
        [line] = [line for line in self.scratch.read(file).splitlines() if line.startswith("updatedAt:")]
        self.scratch.replace(file, line, f"updatedAt: {json.dumps(days_ago(days))}")

    def commit(self):
        if not (self.scratch.root / ".git").exists():
            self.scratch.git("init", "-qb", "main")
        self.scratch.git("add", "-A")
        self.scratch.git("commit", "-qm", "Work")

    def neighbour(self, name):
        (root := self.scratch.root.with_name(name)).mkdir()
        return Shop.create(Scratch(root))
